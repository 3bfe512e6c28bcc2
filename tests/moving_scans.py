"""How closely geometry.align recovers the motion of seeded scans: the table of docs/alignment.md.

python tests/moving_scans.py FIRST_SEED END_SEED
"""

import sys
import tempfile
from collections import defaultdict
from dataclasses import replace

import numpy as np
from sound_scans import draw_recipe, write_recipe
from support import Runner
from tilted_scans import project

MOTIONS = ("still", "jitter", "drift")


def draw_motion(random, motion, views):
    """Jitter of 1 to 2 pixels RMS, or a smooth path that covers 3 to 6 pixels."""
    if motion == "drift":
        path = np.polynomial.legendre.legval(np.linspace(-1, 1, views), random.normal(size=6) / np.arange(1, 7))
        return (path - path.mean()) / np.ptp(path) * random.uniform(3, 6)
    return random.normal(0, random.uniform(1, 2) * (motion == "jitter"), views)


def draw_moving(seed, motion, **fixed):
    random = np.random.default_rng([seed, 4])
    width = int(random.choice([96, 128, 161, 256]))
    recipe = draw_recipe(seed, **{"width": width, "rows": 48} | fixed)
    shifts, rises = (draw_motion(random, motion, len(recipe.angles)) for _ in range(2))
    return replace(recipe, shifts=shifts, rises=rises)


def read_shifts(folder):
    return np.loadtxt(folder / "shifts.txt"), np.loadtxt(folder / "vertical_shifts.txt")


def without_rigid_part(shifts, angles_deg):
    """A constant is the centre, and a part in cos or sin only moves the sample."""
    theta = np.deg2rad(angles_deg)
    rigid = np.c_[np.ones_like(theta), np.cos(theta), np.sin(theta)]
    return shifts - rigid @ np.linalg.lstsq(rigid, shifts, rcond=None)[0]


def errors_of(found, shifts, rises, angles_deg):
    """RMS, in pixels: horizontal and vertical."""
    return np.std(without_rigid_part(found[0] - shifts, angles_deg)), np.std(found[1] - rises)


def kind_of(recipe):
    if recipe.sample == "wide" or recipe.turn == "half_acquisition":
        return "not wholly in view"
    return "in view, " + {"faint": "faint", "cylinder": "the same in every row"}.get(recipe.sample, "with features")


def main(first, end):
    keys = {"geometry.align": "both", "input.rows": "middle"}
    errors = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(folder, "cpu")
        for seed in range(first, end):
            for motion in MOTIONS:
                recipe = draw_moving(seed, motion)
                found = read_shifts(runner(write_recipe(runner.folder / "scan.h5", recipe, project), keys).folder)
                left = errors_of(found, recipe.shifts, recipe.rises, recipe.angles)
                print(f"{motion}: {left[0]:.3f} and {left[1]:.3f} pixels; {recipe}", flush=True)
                for name, error in zip(("horizontal", "vertical"), left, strict=True):
                    errors[kind_of(recipe), name, motion].append(error)
    for kind, values in sorted(errors.items()):
        close = np.count_nonzero(np.array(values) < 0.2)
        print(f"{', '.join(kind)}: {close} of {len(values)} within 0.2 pixel;", end=" ")
        print(f"median {np.median(values):.3f}, largest {max(values):.3f}")


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
