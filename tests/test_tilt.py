"""geometry.tilt_deg and geometry.vertical_shifts, on scans that are tilted and moved analytically."""

import numpy as np
import pytest
from phantoms import INTEGRALS, foam, project_tilted, write_integrals
from sound_scans import draw_recipe, write_recipe
from support import assert_same_voxels, relative_rms
from tilted_scans import pixels_out, project

WIDTH, ROWS, CENTER = 96, 40, 49.3
ANGLES = np.linspace(0, 180, 120, endpoint=False)
BALLS = foam(WIDTH - 8, seed=1, rows=ROWS)
KEYS = INTEGRALS | {"geometry.center": CENTER}
INNER = {"input.rows": "10:30"}
AUTO = {"geometry.tilt_deg": "auto", "geometry.center": "auto"}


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


def codes(result):
    return {finding["code"] for finding in result.record["findings"]}


def tilted_recipe(seed, turn, width, rows, tilt_deg, **more):
    angles = np.linspace(0, 180 if turn == "half" else 360, 200, endpoint=False)
    fixed = {"sample": "ordinary", "photons": 1e4, "angles": angles} | more
    return draw_recipe(seed, turn=turn, width=width, rows=rows, tilt_deg=tilt_deg, **fixed)


@pytest.mark.parametrize(
    ("turn", "width", "rows", "tilt"),
    [
        ("half", 128, 96, 5),
        ("half", 128, 96, -0.7),
        ("full", 96, 64, -5),
        ("half_acquisition", 128, 64, 2.2),
        ("half", 512, 32, 0.9),
        ("full", 512, 24, -0.4),
    ],
)
def test_the_tilt_is_found_to_a_quarter_of_a_pixel(cpu, path, turn, width, rows, tilt):
    recipe = tilted_recipe(1000 + width + rows, turn, width, rows, tilt)
    scan = write_recipe(path, recipe, project)
    result = cpu(scan, AUTO | {"input.rows": "middle"})
    assert codes(result) <= ({"tilt_doubtful"} if (turn, width) == ("half", 512) else set()), "one pair, of few rows"
    assert pixels_out(recipe, result.record["tilt_deg"]) < 0.25
    assert abs(result.record["center"] - recipe.center) < 0.25


def test_an_upright_scan_is_not_resampled(cpu, path):
    scan = write_recipe(path, tilted_recipe(7, "full", 96, 32, 0), project)
    result = cpu(scan, {"geometry.tilt_deg": "auto"})
    assert result.record["tilt_deg"] == 0
    assert_same_voxels(result.volume, cpu(scan).volume)


def test_a_sample_that_moves_does_not_mislead_the_tilt(cpu, path):
    shifts, rises = np.random.default_rng(1).normal(0, 1.5, (2, 200))
    recipe = tilted_recipe(8, "full", 128, 64, 3, shifts=shifts, rises=rises)
    result = cpu(write_recipe(path, recipe, project), {"geometry.tilt_deg": "auto", "input.rows": "middle"})
    assert pixels_out(recipe, result.record["tilt_deg"]) < 0.25


def test_a_tilt_left_in_the_scan_is_reported_and_proposed(cpu, path):
    scan = write_recipe(path, tilted_recipe(9, "half", 128, 48, 2), project)
    assert "axis_tilted" in codes(cpu(scan))
    assert "axis_tilted" not in codes(cpu(scan, {"geometry.tilt_deg": 2}))
    (left,) = (f for f in cpu(scan, {"geometry.tilt_deg": 0.5}).record["findings"] if f["code"] == "axis_tilted")
    assert abs(left["value"] - 1.5) < 0.1
    assert "\ntilt_deg = auto" in cpu.raw("--inspect", path).stdout


def test_every_part_of_a_run_has_the_same_tilt_and_bytes(recon, tmp_path, out):
    path = write_tilted(tmp_path / "scan.h5", 3)
    keys = KEYS | AUTO
    whole = recon(path, keys)
    for shard in ("1/3", "0/3", "2/3"):
        shared = recon(path, keys | {"output.path": out, "run.host_memory": "16M"}, "--shard", shard)
    assert_same_voxels(shared.volume, whole.volume)
    assert_same_voxels(recon(path, keys | INNER).volume, whole.volume[10:30])
    assert_same_voxels(recon.repeat(whole).volume, whole.volume)


@pytest.mark.parametrize(
    ("views", "angles", "cause"),
    [
        (project_tilted(BALLS, ANGLES[:80], ROWS, WIDTH, CENTER, 2), ANGLES[:80], "half a turn apart"),
        (project_tilted(BALLS, ANGLES, ROWS, WIDTH, CENTER, 2)[:, 19:21], ANGLES, "too few rows"),
        (np.random.default_rng(2).normal(0, 0.01, (len(ANGLES), ROWS, WIDTH)), ANGLES, "closely enough"),
    ],
)
def test_a_tilt_that_the_scan_cannot_tell_is_an_error(cpu, path, out, views, angles, cause):
    keys = KEYS | {"geometry.tilt_deg": "auto", "output.path": out}
    message = cpu(write_integrals(path, views, angles), keys, status=3).stderr
    assert "cannot find the axis's tilt" in message and cause in message
    assert not out.exists()


@pytest.mark.parametrize(
    ("keys", "status", "message"),
    [
        ({"geometry.tilt_deg": 40}, 2, "geometry.tilt_deg"),
        ({"geometry.tilt_deg": 40, "geometry.center": "auto"}, 2, "geometry.tilt_deg"),
        ({"geometry.vertical_shifts": "short.txt"}, 3, "has 119 shifts and the scan has 120 views"),
    ],
)
def test_no_rows_or_too_few_shifts_stop_the_run_before_it_writes(cpu, tmp_path, out, keys, status, message):
    np.savetxt(tmp_path / "short.txt", np.zeros(119))
    assert message in cpu(write_tilted(tmp_path / "scan.h5"), KEYS | keys | {"output.path": out}, status=status).stderr
    assert not out.exists()
