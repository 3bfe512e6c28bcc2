"""Draws the pictures of docs/recipes.md with the keys that the page gives, and the README's. `make pictures` runs it.

python tests/recipes.py [NAME...]
"""

import configparser
import re
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from generator import recon_sample
from support import ROOT, Runner, read_volume, relative_rms

FOLDER = ROOT / "docs" / "recipes"
WIDTH, CENTER, GREYS, GAP = 192, 97.5, 32, 4
IN_THE_README = ["arcs", "rings", "white-spots", "streaks-from-few-views"]


@dataclass
class Defect:
    options: str  # of recon-sample
    keys: dict = field(default_factory=dict)  # of both runs, unless the page has the same key
    rows: int = 9
    row: int | None = 4  # the slice to show; None for a cut along the axis
    greys: tuple = (-0.3, 2.3)  # black and white, over the cylinder's value in each picture


DEFECTS = {
    "arcs": Defect("", {"geometry.center": CENTER + 5}),
    "doubled-edges": Defect("--span 360", {"geometry.center": CENTER + 4}),
    "blur-towards-the-rim": Defect("--source-distance 250", rows=161, row=104),
    "arcs-at-the-top-and-bottom": Defect("--tilt 4", rows=161, row=14),
    "blur-and-fine-streaks": Defect("--jitter 2", rows=33, row=16),
    "a-tall-drift": Defect("--vertical-drift 16", rows=161, row=None),
    "ghosts": Defect("--span 720 --views 1152 --shrink 0.55 --at-view 1008"),
    "rings": Defect("--stripes 0.04"),
    "white-spots": Defect("--zingers 0.002 --zinger-size 3"),
    "cupping": Defect("--hardening 2", greys=(0.5, 1.6)),
    "bright-bands": Defect("--dark-sum 100"),
    "a-bright-rim": Defect("--flat-exposure 1.5", {"reconstruction.padding": "zero"}),
    "a-mirror-image": Defect("--reverse"),
    "streaks-from-few-views": Defect("--views 30"),
    "grain": Defect("--noise 0.025"),
}


def recipes():
    """The keys of each section of the page, by the name of its picture."""
    found = {}
    page = (ROOT / "docs" / "recipes.md").read_text()
    for name, text in re.findall(r"\(recipes/([\w-]+)\.png\).*?```ini(.*?)```", page, re.S):
        keys = configparser.ConfigParser()
        keys.read_string(text)
        found[name] = {f"{section}.{key}": value for section in keys for key, value in keys[section].items()}
    return found


def before_and_after(name, mending):
    """Two grey pictures. Fails unless the keys bring the slice closer to the truth."""
    defect = DEFECTS[name]
    row = defect.rows // 2 if defect.row is None else defect.row
    with tempfile.TemporaryDirectory() as folder:
        scan = ("--width", WIDTH, "--rows", defect.rows, "--center", CENTER, "--flats", 100, *defect.options.split())
        recon_sample(folder, *scan, "s.h5", "--truth", row, "truth.tif")
        truth, run, volumes = tifffile.imread(Path(folder, "truth.tif")), Runner(folder, "cpu"), []
        for keys in (defect.keys, defect.keys | mending):
            output = run("s.h5", {"geometry.center": CENTER} | keys).folder
            volumes.append(read_volume(max(output.glob("t0*"), default=output)))
    before, after = (relative_rms(volume[row], truth) for volume in volumes)
    print(f"{name:28} error {before:.0%} before, {after:.0%} after")
    assert after < 0.7 * before
    (black, white), cylinder = defect.greys, truth == np.median(truth[truth > 0])
    volumes = [volume / np.median(volume[row][cylinder]) for volume in volumes]
    cuts = [volume[:, WIDTH // 2 - 20] if defect.row is None else volume[row] for volume in volumes]
    return [np.clip((cut - black) / (white - black), 0, 1) for cut in cuts]


def save(name, table):
    """Rows of pictures from 0 to 1, with white between them. Few greys keep the file small."""
    whole = np.block([[np.pad(picture, (0, GAP), constant_values=1) for picture in row] for row in table])[:-GAP, :-GAP]
    greys = np.rint(whole * (GREYS - 1)) * 255 // (GREYS - 1)
    (FOLDER / f"{name}.png").write_bytes(imagecodecs.png_encode(greys.astype(np.uint8), level=9, filter=8))


def draw(names):
    FOLDER.mkdir(exist_ok=True)
    pairs = {name: before_and_after(name, keys) for name, keys in recipes().items() if name in names}
    for name, pair in pairs.items():
        save(name, [pair])
    if pairs.keys() >= set(IN_THE_README):
        save("overview", [[pairs[name][mended] for name in IN_THE_README] for mended in (0, 1)])


if __name__ == "__main__":
    draw(sys.argv[1:] or DEFECTS)
