"""pin_release.py NAME FOLDER [RUN...]: stores what a release writes and reads, as tests/releases/NAME.tar.gz.

RECON names the release's program. FOLDER must not exist yet; its path ends up in the stored records.
With RUNs, only their folders are stored: that is for the same release built with another library.
"""

import json
import shutil
import sys
import tarfile
from pathlib import Path

from folders import CLIPPING, FORMATS, SHARED_FORMATS, small_scan
from injection import interrupt
from phantoms import add_noise
from support import ROOT, Runner

AUTOMATIC = {"geometry.center": "auto", "denoise.method": "tv", "denoise.tv_iterations": 3, "output.type": "uint16"}
RUNS = {form: {"output.format": form} | (CLIPPING if "hdf5" in form else {}) for form in FORMATS} | {
    "automatic": AUTOMATIC,
    "corrected": {"correction.rings": "wavelet", "correction.zingers": 0.2, "input.rows": "1::2"},
}

PLAIN = "[input]\npath = ../scan.h5\nrows = 2:4\n[geometry]\ncenter = 16.25\n"
ODD_NAMES = ["run#3.h5", "run #3.h5", "a;b.h5", "back\\slash.h5", "müller.h5", "two words.h5", "it's.h5", "50%.h5"]


def naming(path):
    return PLAIN.replace("../scan.h5", path)


PARAMETER_FILES = {
    "plain": PLAIN.encode(),
    "bom-crlf": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": PLAIN.replace("\n", "\r").encode(),
    "dos-end-mark": PLAIN.encode() + b"\x1a",
    "no-last-newline": PLAIN.strip().encode(),
    **{encoding: naming("../müller.h5").encode(encoding) for encoding in ("utf-16", "utf-16-be", "utf-32", "cp1252")},
    "colons": PLAIN.replace(" = ", ": ").encode(),
    "case-and-dashes": b"[ INPUT ]\nPath=../scan.h5\n[Geometry]\nCENTER=16.25\nAngle-Offset-Deg=10\n",
    "dotted-keys": b"input.path = ../scan.h5\ngeometry.center = 16.25\ninput.rows = middle\n",
    "section-twice": (PLAIN + "[input]\nbinning = 2\n").encode(),
    "comments": b"; a\\\n[input] # b = c\npath = ../scan.h5 # d\nrows = 2:4;e\n  # f\\\n[geometry];\ncenter = 16.25#\n",
    "numbers": (PLAIN.replace("16.25", "16,25") + "angle_offset_deg = 1e1\n[reconstruction]\nsize = 030\n").encode(),
    "pasted-blanks": PLAIN.replace(" ", "\u00a0").replace("\nrows", "\u200b\n\trows").encode(),
    "long-line": (PLAIN + "[input]\nexclude = " + ", ".join(["3", "10:12"] * 300) + "\n").encode(),
    "double-quotes": naming('"../run #3.h5" ; comment').encode(),
    "single-quotes": naming("'../a;b.h5'").encode(),
    "curly-quotes": naming("\u201c../two words.h5\u201d").encode(),
    "shell-quotes": naming("$'../it\\'s.h5'").encode(),
    "quoted-backslash": naming('"../back\\slash.h5"').encode(),
    "two-encodings": b"# 20 \xb0C\n" + naming("../müller.h5 # 5 ").encode().replace(b"5 \n", b"5 \xb5m\n"),
    "cp1252-quoted": naming('"../müller.h5"').encode("cp1252"),
    "blanks-in-heading": PLAIN.replace("[input]", "[\u00a0input\u00a0]\u00a0; [geometry] = x").encode(),
    "dotted-key-in-a-section": (PLAIN + "input.binning:2\ninput.flats =\ninput.darks = ''\n").encode(),
    "brackets": (PLAIN + "[input]\nexclude = [3, 10:12]\n").encode(),
    "long-path": naming("./" * 246 + "../two words.h5").encode(),
    **{f"bare-name-{i}": naming(f"../{name}").encode() for i, name in enumerate(ODD_NAMES)},
}


def pin_folders(runner, scan, names):
    """finished/NAME, killed/NAME and first-shard/NAME, with the keys of each NAME in runs.json."""
    runs = {name: {"geometry.center": scan.center} | RUNS[name] for name in names}
    for name, keys in runs.items():
        runner(scan, keys | {"output.path": f"finished/{name}"})
        interrupt(runner, scan, keys | {"output.path": f"killed/{name}"}, slices=2)
        if keys.get("output.format", "tiff") in SHARED_FORMATS:
            runner(scan, keys | {"output.path": f"first-shard/{name}"}, "--shard", "0/2")
    (runner.folder / "runs.json").write_text(json.dumps(runs, indent=1))


def pin_parameter_files(runner, scan):
    """parameters/NAME.ini, and in NAME.meaning the recon.ini that the release made of it."""
    for name in ODD_NAMES:
        (runner.folder / name).symlink_to(scan.path.name)
    (runner.folder / "parameters").mkdir()
    for name, content in PARAMETER_FILES.items():
        path = runner.folder / "parameters" / f"{name}.ini"
        path.write_bytes(content)
        result = runner.raw(path, "--set", "output.path=scratch", "--set", "run.backend=cpu", folder="scratch")
        meaning = (result.folder / "recon.ini").read_text().replace(str(runner.folder), "FOLDER")
        path.with_suffix(".meaning").write_text(meaning)
        shutil.rmtree(result.folder)


def main(name, folder, *runs):
    folder = Path(folder).resolve()
    folder.mkdir(parents=True)
    runner, scan = Runner(folder, "cpu"), add_noise(small_scan(folder, rows=6), 1e4)
    pin_folders(runner, scan, runs or RUNS)
    if not runs:
        pin_parameter_files(runner, scan)
    with tarfile.open(ROOT / "tests" / "releases" / f"{name}.tar.gz", "w:gz") as archive:
        archive.add(folder, ".")


if __name__ == "__main__":
    main(*sys.argv[1:])
