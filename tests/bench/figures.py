"""Draws the manual's pictures. Needs matplotlib.

python tests/bench/figures.py rings docs/rings.png
PYTHONPATH=tests python tests/bench/figures.py methods docs/methods.png
python tests/bench/figures.py speed docs/speed.png BENCH.json...
"""

import json
import re
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import tifffile
from harness import PROGRAM, timed


def rings():
    """Also prints each method's error on the striped scan and on the clean one."""
    figure, panels = plt.subplots(1, 4, figsize=(12, 3.45), layout="constrained")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for scan, stripes in (("clean", 0), ("striped", 0.04)):
            timed(
                PROGRAM.with_name("recon-sample"),
                "--width",
                512,
                "--noise",
                0.002,
                "--stripes",
                stripes,
                folder / f"{scan}.h5",
            )

        def middle_slice(scan, method):
            output = folder / f"{scan}_{method}"
            keys = ["input.rows=middle", f"correction.rings={method}", f"output.path={output}"]
            timed(PROGRAM, folder / f"{scan}.ini", *(word for key in keys for word in ("--set", key)))
            return tifffile.imread(next(output.glob("slice*")))

        clean = middle_slice("clean", "none")
        for panel, method in zip(panels, ("none", "mean", "stripes", "wavelet"), strict=True):
            striped, unstriped = middle_slice("striped", method), middle_slice("clean", method)
            errors = [np.linalg.norm(pixels - clean) / np.linalg.norm(clean) for pixels in (striped, unstriped)]
            print(f"{method:8} striped {errors[0]:.1%}, clean {errors[1]:.1%}")
            panel.imshow(striped, "gray", vmin=0, vmax=np.percentile(clean, 99))
            panel.set_title(f"rings = {method}")
            panel.axis("off")
    return figure


def methods():
    """Also prints each method's mean error on six foams. The picture is of the first."""
    from support import Runner, relative_rms
    from test_iterative import DENOISED_FBP, method, turn, write_foam

    scans = {
        "24 views": (turn(24), 0),
        "48 noisy views": (turn(48), 3),
        "48 views over 120°": (turn(48, 120), 1),
        "300 noisy views": (turn(300), 3),
    }
    keys = {"fbp": {}, "fbp, denoised": DENOISED_FBP} | {name: method(name) for name in ("cgls", "sirt", "tv")}
    figure, panels = plt.subplots(len(scans), len(keys), figsize=(9, 7.4), layout="constrained")
    with tempfile.TemporaryDirectory() as folder:
        recon, path = Runner(folder, "cpu"), Path(folder) / "foam.h5"
        for row, (label, scan) in zip(panels, scans.items(), strict=True):
            errors = []
            for seed in range(46, 40, -1):
                given, truth = write_foam(path, seed, *scan)
                volumes = [recon(path, given | more).volume for more in keys.values()]
                errors.append([relative_rms(volume, truth) for volume in volumes])
            print(f"{label:20}", np.mean(errors, 0).round(2))
            for panel, volume, name in zip(row, volumes, keys, strict=True):
                panel.imshow(volume[0], "gray", vmin=0, vmax=1.4 * truth.max())
                panel.set(xticks=[], yticks=[], title=name if row[0] is panels[0, 0] else "")
            row[0].set_ylabel(label)
    return figure


def speed(*files):
    rows = [row for path in files for row in json.loads(Path(path).read_text())]
    figure, panel = plt.subplots(figsize=(6, 3.6), layout="constrained")
    cubes = [(int(found[1]), row) for row in rows if (found := re.fullmatch(r"size (\d+) x \1 x \1", row["name"]))]
    sizes = [size for size, _ in cubes]
    panel.plot(sizes, [row["value"] for _, row in cubes], "o-", label="recon")
    panel.plot(
        sizes,
        [row["value"] / row["ratio"] for _, row in cubes],
        "s--",
        color="gray",
        label="plain copy of the same bytes",
    )
    for row in rows:
        if found := re.fullmatch(r"(\d+)\^3, (tomocupy.*)", row["name"]):
            panel.plot(int(found[1]), row["value"], "^", label=found[2])
    panel.set(xlabel="N, for N views of N x N pixels", ylabel="seconds, file to file on tmpfs", xticks=sizes, ylim=0)
    panel.legend()
    return figure


if __name__ == "__main__":
    {"rings": rings, "methods": methods, "speed": speed}[sys.argv[1]](*sys.argv[3:]).savefig(sys.argv[2], dpi=90)
