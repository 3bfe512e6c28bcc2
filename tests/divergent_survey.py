"""Seeded sound scans in a cone beam and in laminography, with noise and stripes.

python tests/divergent_survey.py FIRST STOP     counts what recon makes of these seeds, for each kind of scan
"""

import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from divergent_scans import Beam, project_in_beam
from phantoms import DARK, FLAT, Ball, Scan
from support import Runner

CONES = ("full turn", "short scan", "offset detector", "single row")
PLATES = ("plate", "wide plate", "offset plate")


def scattered(random, count, reach, radii, heights, mus):
    """Balls within `reach` of the axis."""
    places = (reach - radii) * np.sqrt(random.random(count)) * np.exp(2j * np.pi * random.random(count))
    return [Ball(*values) for values in zip(places.real, places.imag, heights, radii, mus, strict=True)]


def choose_cone(random, kind, width, center):
    """A rod with inclusions, in a half cone of 1 to 15 degrees. One in five is wider than the field."""
    rows, half_cone = 1 if kind == "single row" else int(random.choice([4, 16, 32])), random.uniform(1, 15)
    middle = (rows - 1) * random.uniform(0.3, 0.7)
    beam = Beam(width / 2 / np.tan(np.deg2rad(half_cone)), center_row=middle)
    short = kind == "short scan" or (kind == "single row" and random.random() < 0.5)
    edge = (max if kind == "offset detector" else min)(center, width - 1 - center)
    field = min(edge * random.uniform(0.6, 0.95) * random.choice([1, 1.7], p=[0.8, 0.2]), 0.6 * beam.source)
    mu, count = random.uniform(0.15, 0.75) / field, int(random.choice([8, 30, 100]))
    radii = random.uniform(0.2, 0.7, count) * field / np.sqrt(count) + 0.5
    heights, mus = middle + random.uniform(-1, 1, count) * (radii + rows / 4), mu * random.choice([-0.8, 1, 2], count)
    balls = [Ball(*random.uniform(-0.05, 0.05, 2) * field, None, 0.92 * field, mu)]
    balls += scattered(random, count, 0.88 * field, radii, heights, mus)
    return beam, rows, 180 + 2 * half_cone + random.uniform(0, 15) if short else 360, balls, 0


def choose_plate(random, kind, width, _):
    """Inclusions in a layer that leans by 10 to 60 degrees. A wide or offset plate fills the field."""
    rows, lean = int(width * random.uniform(0.5, 1)), random.uniform(10, 60)
    middle, sine = (rows - 1) * random.uniform(0.45, 0.55), np.sin(np.deg2rad(lean))
    reach = 0.42 * min(width, rows / sine) if kind == "plate" else 1.2 * width / np.sqrt(sine)
    count = int(random.choice([10, 40, 100]) * max(1, reach**2 * sine / (0.3 * width * rows)))
    depth, level = random.uniform(0.02, 0.12) * width, 0 if kind == "plate" else random.uniform(0.1, 0.8)
    radii = random.uniform(1.5, np.clip(depth, 2.5, 0.07 * width), count)
    heights = middle + random.uniform(-0.05, 0.05) * rows + random.uniform(-depth, depth, count)
    balls = scattered(random, count, reach, radii, heights, random.uniform(0.025, 0.15, count) / radii)
    return Beam(lean_deg=lean * random.choice([-1, 1]), center_row=middle), rows, 360, balls, level


def write_random_scan(path, kind, seed, width=None, drift=0):
    """Returns the scan and its beam. `drift` is in pixels, from the first view to the last."""
    random = np.random.default_rng([seed, (CONES + PLATES).index(kind)])
    width = width or int(random.choice([64, 96, 128, 192]))
    offset = random.uniform(0.2, 0.4) if "offset" in kind else random.uniform(0, 0.06)
    center = (width - 1) / 2 + offset * width * random.choice([-1, 1])
    beam, rows, span, balls, level = (choose_cone if kind in CONES else choose_plate)(random, kind, width, center)
    views = int(random.uniform(0.8, 1.6) * width) + 60
    angles = np.linspace(0, span, views, endpoint=random.random() < 0.3) * random.choice([-1, 1]) + random.uniform(
        0, 360
    )
    integrals = level + project_in_beam(
        balls, beam, angles, rows, width, center + drift * np.linspace(-0.5, 0.5, views)
    )
    noise = random.choice([0.003, 0.01, 0.03])
    gains = 1 + (random.random(width) < 0.2) * random.uniform(-1, 1, width) * random.choice([0, 0.01, 0.03])

    def counts(arrived):
        return (DARK + (FLAT - DARK) * (arrived + noise * random.normal(0, np.sqrt(arrived)))).clip(0).astype(np.uint16)

    data, flats = counts(gains * np.exp(-integrals)), counts(np.ones((8, rows, width)))
    return Scan(path, center, angles, balls, integrals, data, flats, np.full_like(flats[:2], DARK)).save(), beam


def examine(cpu, scan, keys):
    """The centre found or None, the codes of the warnings, and all messages."""
    result = cpu(scan, {"geometry.center": None} | keys, "--dry-run", status=None)
    assert result.status in (0, 3), result.stderr
    found = re.search(r"centre found at column (\S+)", result.stderr)
    return found and float(found[1]), set(re.findall(r"warning: .*\[(\w+)\]", result.stderr)), result.stderr


def survey(folder, kind, seeds):
    """Counts of the outcomes, and the errors of the centres that drew no doubt."""
    cpu, counts, errors = Runner(folder, "cpu"), Counter(), []
    for seed in seeds:
        scan, beam = write_random_scan(Path(folder) / "scan.h5", kind, seed)
        given = beam.keys | {"geometry.center": scan.center}
        found, codes, _ = examine(cpu, scan, beam.keys)
        outcome = "refused" if found is None else "doubted" if "center_doubtful" in codes else "sure"
        errors += [abs(found - scan.center)] if outcome == "sure" else []
        counts.update([outcome, *(codes - {"center_doubtful"} | examine(cpu, scan, given)[1])])
        reversed_angles = examine(cpu, scan, given | {"geometry.reverse_angles": "yes"})[2]
        counts["wrong sense seen"] += "geometry.reverse_angles = no" in reversed_angles
    return counts, np.array(errors)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in CONES + PLATES:
            tally, misses = survey(scratch, name, range(int(sys.argv[1]), int(sys.argv[2])))
            print(
                f"{name}: {dict(tally)}; error {np.sqrt(np.mean(misses**2)):.2f} RMS, {misses.max():.2f} at most",
                flush=True,
            )
