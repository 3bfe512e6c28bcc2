"""geometry.tilt_deg and geometry.vertical_shifts, on scans that are tilted and moved analytically."""

import numpy as np
import pytest
from phantoms import INTEGRALS, foam, project_tilted, write_integrals
from support import assert_same_voxels, relative_rms

WIDTH, ROWS, CENTER = 96, 40, 49.3
ANGLES = np.linspace(0, 180, 120, endpoint=False)
BALLS = foam(WIDTH - 8, seed=1, rows=ROWS)
KEYS = INTEGRALS | {"geometry.center": CENTER}
INNER = {"input.rows": "10:30"}


def write_tilted(path, tilt_deg=0, shifts=0, rises=0):
    return write_integrals(path, project_tilted(BALLS, ANGLES, ROWS, WIDTH, CENTER, tilt_deg, shifts, rises), ANGLES)


def shift_keys(folder, shifts, rises):
    np.savetxt(folder / "across.txt", shifts)
    np.savetxt(folder / "down.txt", rises)
    return {"geometry.shifts": folder / "across.txt", "geometry.vertical_shifts": folder / "down.txt"}


@pytest.mark.parametrize(
    ("tilt", "jitter", "more"),
    [(-5, 0, {}), (2.2, 0, {}), (0, 2, {}), (4, 2, {"input.binning": 2, "input.columns": "4:94"})],
)
def test_the_correction_leaves_a_third_of_the_error(recon, tmp_path, tilt, jitter, more):
    shifts, rises = np.random.default_rng(0).uniform(-2, 2, (2, len(ANGLES))) * jitter
    keys = KEYS | INNER | more | shift_keys(tmp_path, shifts, rises)
    uncorrected = keys | {"geometry.vertical_shifts": None}
    upright = recon(write_tilted(tmp_path / "upright.h5", 0, shifts), uncorrected).volume
    path = write_tilted(tmp_path / "scan.h5", tilt, shifts, rises)
    result = recon(path, keys | {"geometry.tilt_deg": tilt})
    assert relative_rms(result.volume, upright) < relative_rms(recon(path, uncorrected).volume, upright) / 3
    assert result.record["tilt_deg"] == tilt


def test_shifts_of_whole_rows_are_undone_exactly(recon, tmp_path):
    rises = np.arange(len(ANGLES)) % 7 - 2
    views = project_tilted(BALLS, ANGLES, ROWS, WIDTH, CENTER, 0)
    moved = [np.roll(view, rise, axis=0) for view, rise in zip(views, rises, strict=True)]
    np.savetxt(tmp_path / "down.txt", rises)
    still = recon(write_integrals(tmp_path / "still.h5", views, ANGLES), KEYS).volume
    result = recon(
        write_integrals(tmp_path / "scan.h5", moved, ANGLES), KEYS | {"geometry.vertical_shifts": "down.txt"}
    )
    assert_same_voxels(result.volume[2:36], still[2:36])
    assert "the first 2 and the last 4 of the 40 slices" in result.stderr and "input.rows = 2:36" in result.stderr
