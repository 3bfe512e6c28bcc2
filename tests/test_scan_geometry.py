"""What an NXtomo scan states about flips, its source and its stage is reported where the run does not use it."""

import h5py
import numpy as np
import pytest
from scan_forms import FRAMES, IMAGE_KEY, ROWS, VIEW_COUNT, WIDTH, nxtomo, run, store, usual_volume
from support import assert_same_voxels, relative_rms

DETECTOR, SAMPLE = "entry0000/instrument/detector/", "entry0000/sample/"


def findings(runner, path, keys=None):
    lines = run(runner, path, keys, "--dry-run").stderr.splitlines()
    return [line for line in lines if line.endswith("[geometry_ignored]")]


def assert_one_finding(runner, path, *words, keys=None):
    (finding,) = findings(runner, path, keys)
    assert all(word in finding for word in words), finding
    return finding


def test_flipped_columns_turn_the_slices_and_the_named_key_turns_them_back(cpu, path):
    store(nxtomo(path, frames=FRAMES[:, :, ::-1]), DETECTOR + "x_flipped", True)
    store(path, DETECTOR + "y_flipped", False)
    assert_one_finding(cpu, path, "detector/x_flipped", "geometry.angle_offset_deg = 180")
    keys = {"geometry.angle_offset_deg": 180, "geometry.center": WIDTH - 1 - 22.75}
    mended = run(cpu, path, keys)
    assert "geometry_ignored" not in mended.stderr
    assert relative_rms(mended.volume, usual_volume()) < cpu.rounding


def test_flipped_rows_mirror_the_volume(cpu, path):
    store(nxtomo(path, frames=FRAMES[:, ::-1]), DETECTOR + "y_flipped", True)
    assert "geometry." not in assert_one_finding(cpu, path, "detector/y_flipped", "mirror image")
    assert_same_voxels(run(cpu, path).volume[::-1], usual_volume())


@pytest.mark.parametrize(
    ("mcstas", "degrees", "expected"),
    [
        (True, (0, 0, 0), []),
        (True, (0, 180, 0), ["left to right"]),
        (True, (180, 0, 0), ["top to bottom"]),
        (True, (0, 0, 180), ["left to right", "top to bottom"]),
        (True, (0, 180, 180), ["top to bottom"]),
        (True, (0, 0, 90), ["turned by 90 degrees"]),
        (True, (0, 0, 0.5), []),
        (False, (0, 0, 180), ["left to right"]),
        (False, (0, 180, 0), ["top to bottom"]),
    ],
)
def test_detector_transformations(cpu, path, mcstas, degrees, expected):
    """As the nxtomo package writes them: from version 3 on, and before."""
    group = DETECTOR + "transformations/"
    store(nxtomo(path), group + "gravity", 9.80665, transformation_type="gravity", vector=[0, 0, -1])
    for name, angle, vector in zip(("rx", "ry", "rz"), degrees, np.eye(3, dtype=int), strict=True):
        store(path, group + name, angle, transformation_type="rotation", units="deg", vector=vector)
    if mcstas:
        with h5py.File(path, "a") as file:
            file["entry0000"].attrs["NeXus_Coordinate_System"] = "McStas"
    found = findings(cpu, path)
    assert len(found) == len(expected)
    assert all(words in line and group in line for words, line in zip(expected, found, strict=True))


@pytest.mark.parametrize("count", [len(FRAMES), VIEW_COUNT])
def test_a_moving_stage(cpu, path, count):
    store(nxtomo(path), SAMPLE + "z_translation", np.linspace(0, 0.012, count), units="mm")
    assert "shifts" not in assert_one_finding(cpu, path, "sample/z_translation", "assumed 1 um")
    assert_one_finding(cpu, path, keys={"geometry.pixel_size_um": 20})
    assert findings(cpu, path, {"geometry.pixel_size_um": 25}) == []
    assert findings(cpu, path, {"input.views": "0:2"}) == []


def test_shifts_answer_for_a_sideways_move(cpu, path, tmp_path):
    store(nxtomo(path), SAMPLE + "x_translation", np.arange(len(FRAMES)) % 3, units="um")
    assert_one_finding(cpu, path, "sample/x_translation", "geometry.shifts")
    np.savetxt(tmp_path / "shifts.txt", np.arange(VIEW_COUNT) % 3)
    assert findings(cpu, path, {"geometry.shifts": tmp_path / "shifts.txt"}) == []


def test_a_stage_that_stands_still_or_moves_for_the_flats(cpu, path):
    jitter = np.random.default_rng(0).normal(0, 3e-5, len(FRAMES))
    store(nxtomo(path), SAMPLE + "x_translation", 3 + 5 * (IMAGE_KEY == 1) + jitter, units="mm")
    store(path, SAMPLE + "y_translation", 7.0, units="mm")
    store(path, SAMPLE + "z_translation", np.full(len(FRAMES), np.nan), units="undefined")
    assert findings(cpu, path) == []


@pytest.mark.parametrize(("pixels", "count"), [(0.55, 1), (0.45, 0), (np.inf, 0)])
def test_a_source_that_is_near(cpu, path, pixels, count):
    """An infinite error is the distance 0, which programs write for an unknown one."""
    metres = WIDTH / 2 * max(ROWS / 2, WIDTH / 4) * 50e-6 / pixels
    store(nxtomo(path), "entry0000/instrument/source/distance", -metres, units="m")
    store(path, SAMPLE + "x_pixel_size", 50, units="um")
    assert ["source/distance" in line for line in findings(cpu, path)] == [True] * count
