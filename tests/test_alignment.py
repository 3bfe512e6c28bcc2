"""geometry.align, on scans that are moved analytically, and on a measured one."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile
from moving_scans import draw_motion, draw_moving, errors_of, read_shifts, without_rigid_part
from phantoms import INTEGRALS, Ball, foam, project_tilted, write_integrals
from scipy import ndimage
from sound_scans import draw_recipe, write_recipe
from support import assert_same_voxels, read_volume, relative_rms
from tilted_scans import project

BOTH = {"geometry.align": "both", "geometry.center": "auto"}
HORIZONTAL = BOTH | {"geometry.align": "horizontal"}


def moving(motion, turn="half", width=80, views=90, seed=100, **more):
    """Grains under a decaying beam, with noise and stripes. The motion has none of the parts that no scan can show."""
    angles = np.linspace(0, 180 if turn == "half" else 360, views, endpoint=False)
    random = np.random.default_rng(seed)
    shifts, rises = (draw_motion(random, motion, views) for _ in range(2))
    fixed = {"sample": "grains", "rows": 40, "photons": 5e3, "decay": 0.15, "stripes": 0.005, "angles": angles} | more
    recipe = draw_recipe(seed, turn=turn, width=width, **fixed)
    return replace(recipe, shifts=without_rigid_part(shifts, angles), rises=rises - rises.mean())


@pytest.fixture
def shaken(path):
    return write_recipe(path, moving("jitter", width=56, views=48), project)


def errors(result, recipe):
    return errors_of(read_shifts(result.folder), recipe.shifts, recipe.rises, recipe.angles)


@pytest.mark.parametrize(
    ("motion", "turn", "more", "keys"),
    [
        ("jitter", "half", {}, {}),
        ("drift", "half", {"seed": 101}, {}),
        ("drift", "full", {"seed": 102, "sample": "ordinary", "photons": 2e4}, {}),
        ("jitter", "full", {"seed": 103, "tilt_deg": 3}, {"geometry.tilt_deg": "auto"}),
        ("jitter", "half", {"seed": 104, "width": 128, "rows": 64}, {"input.binning": 2}),
    ],
)
def test_motion_is_recovered(recon, path, motion, turn, more, keys):
    recipe = moving(motion, turn, **more)
    result = recon(write_recipe(path, recipe, project), BOTH | keys, "--strict")
    assert all(error < 0.2 for error in errors(result, recipe))
    assert abs(result.record["center"] - recipe.center) < 0.25
    shifts, rises = read_shifts(result.folder)
    assert np.abs(shifts - without_rigid_part(shifts, recipe.angles)).max() < 1e-3 and abs(rises.mean()) < 0.01


def test_jitter_of_a_half_acquisition_is_recovered(cpu, path):
    recipe = replace(moving("jitter", "half_acquisition", 64, 160, sample="ordinary", photons=2e4), rises=0)
    assert errors(cpu(write_recipe(path, recipe, project), HORIZONTAL), recipe)[0] < 0.2


def test_one_row_is_enough_for_horizontal_shifts(cpu, path):
    recipe = replace(moving("jitter", rows=1), rises=0)
    assert errors(cpu(write_recipe(path, recipe, project), HORIZONTAL), recipe)[0] < 0.2


def test_a_holder_that_leaves_the_field_does_no_harm(cpu, path):
    recipe = moving("drift", rows=56, center=40.2)
    balls = [*foam(64, seed=1, rows=36), Ball(30, 12, 72, 34, 0.03)]
    views = project_tilted(balls, recipe.angles, 56, 80, 40.2, 0, recipe.shifts, recipe.rises)
    assert views[:, -4, 0].max() > 0.5 > views[:, -4, 0].min()
    views += np.random.default_rng(0).normal(0, 0.01, views.shape).astype(np.float32)
    assert all(
        error < 0.2 for error in errors(cpu(write_integrals(path, views, recipe.angles), INTEGRALS | BOTH), recipe)
    )


@pytest.mark.parametrize(
    ("turn", "sample"),
    [("half", "ordinary"), ("half", "wide"), ("full", "cylinder"), ("full", "faint"), ("half_acquisition", "grains")],
)
def test_a_still_scan_is_left_alone(cpu, path, turn, sample):
    scan = write_recipe(path, moving("still", turn, 64, sample=sample), project)
    result = cpu(scan, {"geometry.align": "both"})
    assert not np.any(read_shifts(result.folder))
    assert "no horizontal shifts" in result.stderr and "no vertical shifts" in result.stderr
    assert_same_voxels(result.volume, cpu(scan).volume)


def test_a_thin_tube_that_nearly_fills_the_field_is_left_alone(cpu, path):
    angles = np.linspace(0, 360, 120, endpoint=False)
    tube = [Ball(-1.1, 4, None, 53.6, 0.008), Ball(-1.1, 4, None, 42.9, -0.008)]
    views = project_tilted(tube, angles, 4, 128, 64, 0) + np.random.default_rng(3).normal(0, 0.01, (120, 4, 128))
    assert not np.any(read_shifts(cpu(write_integrals(path, views, angles), INTEGRALS | HORIZONTAL).folder))


@pytest.mark.parametrize(
    ("seed", "fixed", "direction"),
    [
        (16, {}, "vertical"),
        (5033, {"width": 96, "sample": "wide"}, "horizontal"),
        (5116, {"width": 96, "sample": "wide"}, "horizontal"),
    ],
    ids=["features cross the sides", "a band without features", "a band that is level by chance"],
)
def test_what_lies_outside_the_field_is_not_taken_for_a_drift(cpu, path, seed, fixed, direction):
    recipe = draw_moving(seed, "still", **fixed)
    assert recipe.sample == "wide"
    result = cpu(write_recipe(path, recipe, project), {"geometry.align": direction, "input.rows": "middle"})
    assert not np.any(read_shifts(result.folder))


@pytest.mark.parametrize(("seed", "center"), [(4001, {}), (4261, {"geometry.center": "auto"})])
def test_the_part_that_a_half_acquisition_misses_is_not_taken_for_a_drift(cpu, path, seed, center):
    recipe = draw_moving(seed, "still")
    assert recipe.turn == "half_acquisition"
    result = cpu(write_recipe(path, recipe, project), {"geometry.align": "vertical", "input.rows": "middle"} | center)
    assert not np.any(read_shifts(result.folder))


def test_blank_views_do_not_mislead_the_others(cpu, path):
    recipe = moving("jitter")
    scan = write_recipe(path, recipe, project)
    scan.data[40:43] = scan.darks[0]
    result = cpu(scan.save(), BOTH | {"input.exclude": "auto"})
    used, found = np.r_[:40, 43:90], np.array(read_shifts(result.folder))
    assert not found[:, 40:43].any()
    assert max(errors_of(found[:, used], recipe.shifts[used], recipe.rises[used], recipe.angles[used])) < 0.2
    assert "views_left_out" in result.stderr and "sample_moved" not in result.stderr


def test_the_files_and_recon_ini_each_give_the_same_volume(recon, shaken):
    first = recon(shaken, BOTH | {"output.type": "uint16"})
    files = {f"geometry.{name}": first.folder / f"{name}.txt" for name in ("shifts", "vertical_shifts")}
    assert np.all(np.std(read_shifts(first.folder), axis=1) > 0.5)
    assert_same_voxels(recon(shaken, files | {"geometry.center": "auto", "output.type": "uint16"}).volume, first.volume)
    assert_same_voxels(recon.repeat(first).volume, first.volume)


def test_same_bytes_for_any_shards_rows_threads_or_cap(recon, shaken, out):
    whole = recon(shaken, BOTH)
    parts = [recon(shaken, BOTH | {"output.path": out}, "--shard", f"{shard}/3") for shard in (2, 0, 1)]
    assert ["shifts of" in part.stderr for part in parts] == [True, False, False]
    assert_same_voxels(read_volume(out), whole.volume)
    assert_same_voxels(recon(shaken, BOTH | {"input.rows": "7:12"}).volume, whole.volume[7:12])
    cap = {"run.gpu_memory": "64M"} if recon.backend == "cuda" else {"run.host_memory": "8M"}
    assert_same_voxels(recon(shaken, BOTH | cap | {"run.threads": 3, "run.devices": "0,0"}).volume, whole.volume)


def test_gpu_agrees_with_cpu(gpu, cpu, shaken):
    assert relative_rms(gpu(shaken, BOTH).volume, cpu(shaken, BOTH).volume) < 2e-3


def test_aligned_sinograms_read_back_to_the_same_volume(cpu, shaken):
    stored = cpu(shaken, BOTH | {"output.content": "sinograms"}).folder
    assert_same_voxels(cpu(stored).volume, cpu(shaken, BOTH).volume)


def test_a_sweep_measures_once(cpu, shaken):
    result = cpu(shaken, BOTH | {"geometry.center": None}, "--sweep", "geometry.center=26:30:1")
    assert result.stderr.count("horizontal shifts of") == 1


def test_each_time_step_has_its_own_shifts(cpu, path):
    recipe = moving("jitter", "full", 64, 120)
    result = cpu(write_recipe(path, recipe, project), BOTH | {"input.time_steps": "half_turns"})
    for step, views in enumerate((np.s_[:60], np.s_[60:])):
        found = np.array(read_shifts(result.folder / f"t{step:04}"))[:, views]
        assert max(errors_of(found, recipe.shifts[views], recipe.rises[views], recipe.angles[views])) < 0.2


def test_the_files_belong_to_the_run_that_wrote_them(cpu, shaken, out):
    out.mkdir()
    (out / "shifts.txt").write_text("mine")
    keys = {"output.path": out, "output.overwrite": "yes"}
    assert "shifts.txt exists" in cpu(shaken, BOTH | keys, status=2).stderr
    cpu(shaken, keys)
    assert "shifts.txt exists" in cpu(shaken, BOTH | keys, status=2).stderr
    (out / "shifts.txt").unlink()
    cpu(shaken, BOTH | keys)
    assert "geometry.shifts" in cpu(shaken, keys | {"geometry.shifts": out / "shifts.txt"}, status=2).stderr
    cpu(shaken, keys)
    assert not list(out.glob("*shifts.txt"))


@pytest.mark.parametrize(
    ("keys", "status", "message"),
    [
        ({"geometry.shifts": "known.txt"}, 2, "align = vertical"),
        ({"geometry.vertical_shifts": "known.txt"}, 2, "align = horizontal"),
        ({"run.host_memory": "1500K"}, 1, "geometry.align needs"),
    ],
)
def test_refusals_come_before_anything_is_written(cpu, shaken, out, keys, status, message):
    np.savetxt(cpu.folder / "known.txt", np.zeros(48))
    assert message in cpu(shaken, BOTH | keys | {"output.path": out, "run.threads": 1}, status=status).stderr
    assert not out.exists()


@pytest.mark.parametrize("motion", ["jitter", "drift", "still"])
def test_motion_added_to_the_pin_is_recovered(cpu, public_data, path, motion):
    folder = public_data / "diamond-pin"
    flat, dark = (tifffile.imread(folder / f"{name}_00001.tiff") for name in ("flat", "dark"))
    views = np.stack([tifffile.imread(name) for name in sorted((folder / "tiffs").iterdir())[:90]])
    integrals = -np.log(np.clip((views - dark) / np.maximum(flat - dark, 1), 0.01, 1))
    angles, random = -88.2 + 2 * np.arange(90), np.random.default_rng(5)
    shifts, rises = (draw_motion(random, motion, 90) for _ in range(2))
    moved = [ndimage.shift(view, (v, h), mode="nearest") for view, v, h in zip(integrals, rises, shifts, strict=True)]
    found = read_shifts(cpu(write_integrals(path, moved, angles), INTEGRALS | BOTH).folder)
    assert all(error < (0.1 if motion == "still" else 0.2) for error in errors_of(found, shifts, rises, angles))
