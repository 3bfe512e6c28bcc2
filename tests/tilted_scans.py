"""How closely geometry.tilt_deg = auto finds the tilt of seeded scans: the table of docs/alignment.md.

python tests/tilted_scans.py FIRST_SEED END_SEED
"""

import re
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace

import numpy as np
from phantoms import project_tilted
from sound_scans import draw_recipe, write_recipe
from support import Runner

SHAPES = [(96, 64), (128, 128), (161, 40), (256, 96), (256, 24), (512, 48), (640, 16)]
MOST_VIEWS = 240


def draw_tilted(seed):
    """A sound scan. One in five is upright; the others lean by up to 5 degrees, and keep half of their slices whole."""
    random = np.random.default_rng([seed, 3])
    width, rows = SHAPES[random.integers(len(SHAPES))]
    recipe = draw_recipe(seed, width=width, rows=rows)
    most = min(5, np.rad2deg(rows / 2 / width)) * (random.uniform() > 0.2)
    angles = recipe.angles
    if len(angles) > MOST_VIEWS:
        angles = np.linspace(angles[0], angles[0] + np.round((angles[-1] - angles[0]) / 180) * 180, MOST_VIEWS + 1)
        angles = angles[: MOST_VIEWS + seed % 2]
    return replace(recipe, angles=angles, tilt_deg=round(random.uniform(-most, most), 3))


def project(balls, recipe):
    r = recipe
    return project_tilted(balls, r.angles, r.rows, r.width, r.center, r.tilt_deg, r.shifts, r.rises)


def pixels_out(recipe, found_deg):
    """At the detector's furthest corner."""
    arm = np.hypot(max(recipe.center, recipe.width - 1 - recipe.center), (recipe.rows - 1) / 2)
    return arm * abs(np.deg2rad(found_deg - recipe.tilt_deg))


def try_seed(runner, seed):
    """The outcome, and the pixels by which the tilt found leaves the furthest corner out."""
    recipe = draw_tilted(seed)
    scan = write_recipe(runner.folder / "scan.h5", recipe, project)
    result = runner(scan, {"geometry.tilt_deg": "auto", "input.rows": "middle"}, "--dry-run", status=None)
    if result.status == 3 and "cannot find the axis's tilt" in result.stderr:
        return recipe, "refused", np.nan
    assert result.status == 0, result.stderr
    found = float(re.search(r"tilt found: (\S+)", result.stderr)[1])
    return recipe, "doubted" if "tilt_doubtful" in result.stderr else "found", pixels_out(recipe, found)


def main(first, end):
    errors = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, end):
            recipe, outcome, error = try_seed(Runner(folder, "cpu"), seed)
            print(f"{seed}: {outcome}, {error:.3f} pixels; {recipe}", flush=True)
            errors[outcome].append(error)
    for outcome, values in sorted(errors.items()):
        print(f"{outcome}: {len(values)}; median {np.median(values):.3f}, largest {max(values):.3f} pixels;", end=" ")
        print(f"{np.count_nonzero(np.array(values) > 0.25)} beyond a quarter")


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
