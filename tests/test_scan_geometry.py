"""Flips and the sense of the turn; and what an NXtomo scan states about flips, its source and its stage, which is
reported where the run does not use it."""

import h5py
import numpy as np
import pytest
import tifffile
from folders import lasting_record, the_error
from phantoms import add_noise, write_ball_scan
from reference import fbp_volume
from scan_forms import (
    ANGLES,
    CENTER,
    DARKS,
    FLATS,
    FRAMES,
    IMAGE_KEY,
    ROWS,
    VIEW_COUNT,
    VIEWS,
    WIDTH,
    assert_refused,
    exchange,
    nxtomo,
    run,
    store,
    usual_volume,
)
from support import assert_same_voxels, relative_rms

DETECTOR, SAMPLE = "entry0000/instrument/detector/", "entry0000/sample/"


def findings(runner, path, keys=None):
    lines = run(runner, path, keys, "--dry-run").stderr.splitlines()
    return [line for line in lines if line.endswith("[geometry_ignored]")]


def assert_one_finding(runner, path, *words, keys=None):
    (finding,) = findings(runner, path, keys)
    assert all(word in finding for word in words), finding
    return finding


FLIPS = {"horizontal": (2,), "vertical": (1,), "both": (1, 2)}
SELECTION = {"input.rows": "1:7", "input.columns": "3:", "input.binning": 2, "correction.zingers": 0.03}


@pytest.mark.parametrize(
    ("flip", "dtype", "form"),
    [("horizontal", np.uint8, "plain"), ("vertical", np.float32, "sinograms"), ("both", np.uint16, "chunks")],
)
def test_a_flip_gives_the_bytes_of_the_unflipped_scan(recon, tmp_path, flip, dtype, form):
    """Ten rows and 45 columns: the bins and the selection are not symmetric."""
    views, flats, darks = (np.flip(frames, FLIPS[flip]).astype(dtype) for frames in (VIEWS, FLATS, DARKS))
    keys = {"input.flip": flip}
    if form == "sinograms":
        views, flats, darks = (frames.swapaxes(0, 1) for frames in (views, flats, darks))
        keys["input.order"] = "sinograms"
    storage = {"chunks": (3, 4, 16), "compression": "gzip"} if form == "chunks" else {}
    flipped, plain = exchange(tmp_path / "a.h5", views, ANGLES, flats, darks, **storage), exchange(tmp_path / "b.h5")
    for more in ({}, SELECTION, {"input.rows": "2::3", "correction.flat_method": "median"}):
        assert_same_voxels(run(recon, flipped, keys | more).volume, run(recon, plain, more).volume)


def test_the_examination_sees_the_flipped_frames(cpu, tmp_path):
    """The centre moves from row to row, so a tilt is found, and its sign shows a single flip."""
    scan = write_ball_scan(tmp_path / "scan.h5", 96, 40, 90)
    for row in range(40):
        scan.line_integrals[:, row] = np.roll(scan.line_integrals[:, row], row // 10, axis=1)
    expected = cpu(add_noise(scan, 1e5), {"geometry.center": "auto", "input.rows": "5"})
    assert expected.record["findings"]
    for flip, axes in FLIPS.items():
        stored = (np.flip(frames, axes) for frames in (scan.data, scan.flats, scan.darks))
        path = exchange(tmp_path / "flipped.h5", next(stored), scan.angles, *stored)
        result = cpu(path, {"input.flip": flip, "input.rows": "5"})
        assert_same_voxels(result.volume, expected.volume)
        assert all(result.record[name] == expected.record[name] for name in ("center", "findings"))


def test_a_sweep_of_the_flip_reads_the_rows_anew(cpu, path):
    run(cpu, exchange(path), {"input.rows": "2", "output.path": "out"}, "--sweep", "input.flip=none,vertical")
    for flip, row in (("none", 2), ("vertical", ROWS - 3)):
        assert_same_voxels(tifffile.imread(cpu.folder / f"out_try/flip_{flip}.tif"), usual_volume()[row])


def test_an_unwritten_sinogram_is_named_by_its_flipped_row(cpu, path):
    sinograms = VIEWS.swapaxes(0, 1).copy()
    sinograms[-1] = 0
    keys = {"input.order": "sinograms", "input.flip": "vertical"}
    assert_refused(cpu, exchange(path, sinograms), "sinogram of row 0 ", keys=keys)
    assert_same_voxels(run(cpu, path, keys | {"input.rows": "4:"}).volume, usual_volume()[::-1][4:])


def nxtomo_that_states(path, flip):
    nxtomo(path, frames=np.flip(FRAMES, FLIPS[flip]))
    for name, axis in (("x_flipped", 2), ("y_flipped", 1)):
        store(path, DETECTOR + name, axis in FLIPS[flip])
    return path


@pytest.mark.parametrize("flip", FLIPS)
def test_a_stated_flip_is_reported_until_it_is_undone(cpu, path, flip):
    found = findings(cpu, nxtomo_that_states(path, flip))
    assert len(found) == len(FLIPS[flip]) and all("_flipped" in line and "input.flip = auto" in line for line in found)
    assert len(findings(cpu, path, {"input.flip": "horizontal"})) == (flip != "horizontal")
    assert findings(cpu, path, {"input.flip": flip}) == []
    result = run(cpu, path, {"input.flip": "auto"})
    assert "geometry_ignored" not in result.stderr and f"flip = {flip}\n" in (result.folder / "recon.ini").read_text()
    assert_same_voxels(result.volume, usual_volume())


def test_auto_flips_nothing_unless_it_is_stated(cpu, path):
    assert_same_voxels(run(cpu, nxtomo(path), {"input.flip": "auto"}).volume, usual_volume())


def test_a_folder_keeps_the_flip_that_auto_stood_for(cpu, path):
    keys = {"input.flip": "auto", "output.path": "out"}
    run(cpu, nxtomo_that_states(path, "vertical"), keys, "--shard", "0/3")
    run(cpu, path, keys | {"input.flip": "vertical"}, "--shard", "1/3")
    store(path, DETECTOR + "y_flipped", False)
    assert "input.flip (vertical there, none here)" in the_error(run(cpu, path, keys, status=2))
    result = run(cpu, store(path, DETECTOR + "y_flipped", True), keys)
    assert lasting_record(result.folder)["complete"]
    assert_same_voxels(result.volume, usual_volume())


def test_half_a_turn_of_the_angles_also_undoes_flipped_columns(cpu, path):
    keys = {"geometry.angle_offset_deg": 180, "geometry.center": WIDTH - 1 - CENTER}
    mended = run(cpu, nxtomo_that_states(path, "horizontal"), keys)
    assert "geometry_ignored" not in mended.stderr
    assert relative_rms(mended.volume, usual_volume()) < cpu.rounding


def test_angles_are_reversed_before_the_offset(recon, path):
    scan = write_ball_scan(path, 48, 1, 30, dtype=np.float32)
    volume = recon(scan, {"geometry.reverse_angles": "yes", "geometry.angle_offset_deg": 25}).volume
    assert relative_rms(volume, fbp_volume(scan.line_integrals, 25 - scan.angles, scan.center)) < recon.rounding


def test_the_suggested_step_is_the_one_to_give_with_reversed_angles(cpu, path):
    scan = add_noise(write_ball_scan(path, 96, 2, angles=np.arange(120) * 3.0), 1e4)
    result = cpu(scan, {"input.angle_step_deg": 1.5, "geometry.reverse_angles": "yes"}, "--dry-run")
    assert "try input.angle_step_deg = 3 " in result.stderr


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
    assert "geometry.shifts" not in assert_one_finding(cpu, path, "sample/z_translation", "assumed 1 um")
    assert_one_finding(cpu, path, keys={"geometry.pixel_size_um": 20})
    assert findings(cpu, path, {"geometry.pixel_size_um": 25}) == []
    assert findings(cpu, path, {"input.views": "0:2"}) == []


def test_shifts_answer_for_a_sideways_move(cpu, path, tmp_path):
    store(nxtomo(path), SAMPLE + "x_translation", np.arange(len(FRAMES)) % 3, units="um")
    assert_one_finding(cpu, path, "sample/x_translation", "geometry.shifts")
    np.savetxt(tmp_path / "shifts.txt", np.arange(VIEW_COUNT) % 3)
    assert findings(cpu, path, {"geometry.shifts": tmp_path / "shifts.txt"}) == []


@pytest.mark.parametrize(("axis", "count"), [("x", 1), ("y", 0), ("z", 0)])
def test_vertical_shifts_answer_for_a_vertical_move(cpu, path, tmp_path, axis, count):
    store(nxtomo(path), SAMPLE + axis + "_translation", np.arange(len(FRAMES)) % 2, units="um")
    np.savetxt(tmp_path / "shifts.txt", np.arange(VIEW_COUNT) % 2)
    assert len(findings(cpu, path, {"geometry.vertical_shifts": tmp_path / "shifts.txt"})) == count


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
