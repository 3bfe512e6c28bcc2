"""The old layout of the ALS: a data set for each frame, and settings as text."""

import os

import h5py
import numpy as np
import pytest
from als_scans import als_text, write_als
from scan_forms import (
    ANGLES,
    DARKS,
    FLATS,
    STEP,
    VIEWS,
    assert_refused,
    assert_usual,
    exchange,
    nxtomo,
    run,
    store,
    usual_volume,
)
from support import assert_same_voxels


def remove(path, *names):
    with h5py.File(path, "a") as file:
        for name in names:
            del file["scan"][name]
    return path


@pytest.mark.parametrize("storage", [{}, {"compression": "gzip", "chunks": (1, 4, 45)}])
def test_it_gives_the_usual_volume(cpu, path, storage):
    log = assert_usual(cpu, write_als(path, **storage)).stderr
    assert "ALS 8.3.2 at /scan" in log and "0.65 um" in log and "25 keV" in log and "warning" not in log


def test_flats_take_their_place_among_the_views(cpu, path):
    series = {0: FLATS, 20: FLATS + 9, 39: FLATS + 4}
    frames = np.concatenate([series[0], VIEWS[:20], series[20], VIEWS[20:], series[39], DARKS])
    key = np.repeat([1, 0, 1, 0, 1, 2], [3, 20, 3, 20, 3, 2])
    keyed = nxtomo(path.with_name("keyed.nx"), frames=frames, key=key, angles=ANGLES)
    assert_same_voxels(run(cpu, write_als(path, flats=series)).volume, run(cpu, keyed).volume)


def test_logged_angles_win_unless_they_stand_still(cpu, path):
    write_als(path)
    for logged, expected in ((30 - ANGLES, 30 - ANGLES), (0 * ANGLES, ANGLES)):
        with h5py.File(path, "a") as file:
            for view, angle in enumerate(logged):
                file[f"scan/scan_0000_{view:04}.tif"].attrs["rot_angle"] = als_text(angle)
        plain = exchange(path.with_name("plain.h5"), angles=expected)
        assert_same_voxels(run(cpu, path).volume, run(cpu, plain).volume)


def test_settings_that_are_absent(cpu, path):
    write_als(path, attributes={"senergy": "Inf", "arange": None})
    assert_refused(cpu, path, "states no angles", status=2)
    assert "keV" not in assert_usual(cpu, path, {"input.angle_step_deg": STEP}).stderr


def test_a_missing_view_is_named_and_may_be_left_out(cpu, path):
    remove(write_als(path), "scan_0000_0007.tif", "scan_0000_0039.tif")
    assert_refused(cpu, path, path, "scan_0000_0007.tif")
    assert_refused(cpu, path, "scan_0000_0039.tif", keys={"input.exclude": 7})
    keys = {"input.exclude": "7, 39"}
    assert_same_voxels(run(cpu, path, keys).volume, usual_volume(**keys))


@pytest.mark.parametrize(
    ("nangles", "words"), [(39, ["39 angles", "40 views"]), ("many", ["nangles"]), (10**9, ["nangles"])]
)
def test_a_wrong_count_is_refused(cpu, path, nangles, words):
    assert_refused(cpu, write_als(path, attributes={"nangles": nangles}), path, *words)


@pytest.mark.parametrize("frame", [VIEWS[:1, :, :-1], np.ones((1, 11, 45), "u2"), VIEWS[:2]])
def test_a_frame_of_another_size_is_refused(cpu, path, frame):
    assert_refused(cpu, store(write_als(path), "scan/scan_0000_0005.tif", frame), path, "scan_0000_0005.tif")


def test_unwritten_and_truncated_frames_are_refused(cpu, path):
    with h5py.File(remove(write_als(path), "scan_0000_0005.tif"), "a") as file:
        file.create_dataset("scan/scan_0000_0005.tif", (1, *VIEWS.shape[1:]), "u2")
    assert_refused(cpu, path, "scan_0000_0005.tif")
    cut = write_als(path.with_name("cut.h5"))
    os.truncate(cut, cut.stat().st_size - 300)
    assert_refused(cpu, cut, cut)


def test_several_scans_in_a_file_and_flats_from_another(cpu, path):
    write_als(write_als(path, "one_bak", flats={0: FLATS + 9}), "two", VIEWS[::-1])
    assert_refused(cpu, path, "input.entry", "/one_bak, /two")
    assert_usual(cpu, path, {"input.entry": "one_bak", "input.flats": f"{path}:/two"})


def test_other_images_draw_a_warning(cpu, path):
    store(write_als(path), "scan/scan_0001_0003.tif", VIEWS[:1])
    assert "left out" in assert_usual(cpu, path).stderr


def test_the_real_file(cpu, public_data):
    """Its pixels are dummies, so only what it states can be checked."""
    text = cpu.raw("--inspect", public_data / "als-old-layout/read_stack.h5").stdout
    for words in ("20 of 10 rows x 10 columns", "0 to 180 degrees", "flats     4", "darks     2"):
        assert words in text
    assert "0.645 um" in text and "19.9996 keV" in text and "It runs as it is" in text
