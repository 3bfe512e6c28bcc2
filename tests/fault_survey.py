"""The seeded scans of sound_scans.py, sound and with one geometric fault each.

python tests/fault_survey.py FIRST STOP     counts what recon makes of these seeds
"""

import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from divergent_survey import examine
from sound_scans import draw_recipe, write_recipe
from support import Runner

CODES = {
    "jitter": "sample_moved",
    "jump": "sample_moved",
    "drift": "sample_moved",
    "rise": "sample_moved",
    "tilt": "axis_tilted",
    "span": "angles_doubtful",
}
CLEAR_SAMPLES = ("ordinary", "dense", "grains")


def draw_faulty(fault, seed):
    """The recipe, and the stated angles over the true ones. A drift gets a full turn: half a turn hides it."""
    random = np.random.default_rng([seed, 3])
    fixed = {"rows": 32} if fault in ("rise", "tilt") else {}
    recipe = draw_recipe(
        seed, **(fixed | ({"turn": ("full", "half_acquisition")[seed % 2]} if fault == "drift" else {}))
    )
    time, sign = np.linspace(-0.5, 0.5, len(recipe.angles)), random.choice([-1, 1])
    changes = {
        "jitter": {"shifts": random.normal(0, random.uniform(0.7, 2), len(time))},
        "jump": {"shifts": sign * random.uniform(2, 6) * (time > random.uniform(-0.3, 0.3))},
        "drift": {"shifts": sign * random.uniform(4, 10) * time},
        "rise": {"rises": sign * random.uniform(4, 8) * time},
        "tilt": {"tilt_deg": sign * np.rad2deg(random.uniform(1.5, 4) / (recipe.width / 2))},
    }
    return replace(recipe, **changes.get(fault, {})), random.choice([0.5, 0.75, 1.25, 2]) if fault == "span" else 1


def survey_fault(cpu, path, fault, seeds):
    counts = {"clear": Counter(), "hard": Counter()}
    for seed in seeds:
        recipe, factor = draw_faulty(fault, seed)
        scan = write_recipe(path, recipe)
        scan.angles = scan.angles * factor
        given = examine(cpu, scan.save(), {"geometry.center": scan.center})[1]
        center, automatic, _ = examine(cpu, scan, {})
        outcomes = {"scans": 1, "named": CODES[fault] in given, "silent": not given}
        outcomes["silent with auto"] = center is not None and not automatic
        counts["clear" if recipe.sample in CLEAR_SAMPLES else "hard"].update({k: int(n) for k, n in outcomes.items()})
    return {samples: dict(tally) for samples, tally in counts.items()}


def survey_sound(cpu, path, seeds):
    """Also gives the errors over half a pixel that drew no warning."""
    counts, errors = {"clear": Counter(), "hard": Counter()}, []
    for seed in seeds:
        recipe = draw_recipe(seed)
        scan = write_recipe(path, recipe)
        center, automatic, _ = examine(cpu, scan, {})
        outcomes = {"scans": 1, "warned": bool(examine(cpu, scan, {"geometry.center": scan.center})[1])}
        outcomes |= {"refused with auto": center is None, "warned with auto": center is not None and bool(automatic)}
        counts["clear" if recipe.sample in CLEAR_SAMPLES else "hard"].update({k: int(n) for k, n in outcomes.items()})
        if center is not None and not automatic and not abs(center - scan.center) <= 0.5:
            errors.append(round(float(abs(center - scan.center)), 2))
    return {samples: dict(tally) for samples, tally in counts.items()}, errors


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        runner, file, chosen = Runner(scratch, "cpu"), Path(scratch) / "scan.h5", range(*map(int, sys.argv[1:3]))
        print("sound:", *survey_sound(runner, file, chosen), flush=True)
        for name in CODES:
            print(f"{name}:", survey_fault(runner, file, name, chosen), flush=True)
