"""The error of backprojection = fast over the direct sum's on seeded scans: the table of docs/conventions.md.

python tests/fast_errors.py FIRST_SEED END_SEED
"""

import sys
import tempfile
from collections import defaultdict

import numpy as np
from phantoms import INTEGRALS, Ball, foam, project, smooth_volume, write_integrals
from support import Runner, relative_rms

SHAPES = [(128, 480), (200, 600), (257, 720), (400, 3200), (512, 800), (600, 5200), (1024, 1024)]  # columns, views
FILTERS = ["ramp", "ramp", "shepp-logan", "hann"]
NOISE = 0.01


def error_ratios(runner, samples, width, angles, keys, noise=0.0):
    """Each sample is a list of rods, and fills one row of the scan."""
    rows = np.concatenate([project(rods, angles, 1, width, keys["geometry.center"]) for rods in samples], axis=1)
    path = write_integrals(runner.folder / "rods.h5", rows + noise, angles)
    keys = INTEGRALS | {"input.checks": "no"} | keys
    volumes = [runner(path, keys | {"reconstruction.backprojection": name}).volume for name in ("fast", "direct")]
    truths = (smooth_volume(rods, 1, width)[0] for rods in samples)
    return np.array(
        [
            relative_rms(fast, true) / relative_rms(direct, true)
            for fast, direct, true in zip(*volumes, truths, strict=True)
        ]
    )


def cylinders_on_the_axis(width, whole_radius):
    """The hardest samples: all views meet such an edge alike, so at some radii the direct sum is unusually good."""
    return [[Ball(0, 0, None, whole_radius + eighths / 8, 1 / width)] for eighths in range(8)]


def try_seed(runner, seed):
    """Yields the ratios for each kind of sample, filter and noise."""
    random = np.random.default_rng(seed)
    (width, views), window = SHAPES[seed % len(SHAPES)], FILTERS[seed % len(FILTERS)]
    angles = np.linspace(0, random.choice([180, 360]), views, endpoint=False)
    center = width // 2 + 4 + random.choice([0, 0.5, random.uniform()])
    keys = {"geometry.center": center, "reconstruction.filter": window}
    samples = cylinders_on_the_axis(width, int(random.uniform(0.1, 0.45) * width))
    samples += [foam(width, random.integers(1 << 30), holes) for holes in (3, 25) * 4]
    for noise in (0, NOISE):
        ratios = error_ratios(
            runner, samples, width, angles, keys, random.normal(0, noise, (views, len(samples), width))
        )
        yield ("cylinders", window, noise), ratios[:8]
        yield ("foams", window, noise), ratios[8:]


def main(first, end):
    found = defaultdict(list)
    for seed in range(first, end):
        with tempfile.TemporaryDirectory() as folder:
            for case, ratios in try_seed(Runner(folder, "cpu"), seed):
                found[case].extend(ratios)
    for (kind, window, noise), ratios in sorted(found.items()):
        print(f"{len(ratios)} {kind}, {window}, noise {noise}: {np.min(ratios):.3f} to {np.max(ratios):.3f}")


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
