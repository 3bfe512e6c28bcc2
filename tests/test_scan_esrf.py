"""An ESRF scan folder runs from its path alone."""

import shutil

import numpy as np
import pytest
from edf_files import edf_series, esrf_folder, info_text, motor_headers, write_edf
from phantoms import asymmetric_balls, project
from scan_forms import (
    ANGLES,
    CENTER,
    DARKS,
    FLATS,
    ROWS,
    STEP,
    VIEW_COUNT,
    VIEWS,
    WIDTH,
    assert_refused,
    assert_usual,
    exchange,
    nxtomo,
    run,
    tiff_keys,
    tiff_series,
)
from support import assert_same_voxels

XML = """<?xml version="1.0" encoding="UTF-8"?>
<!-- \xb5m -->
<tomo>
  <acquisition>
    <energy>19.5</energy> <distance>-1</distance> <pixelSize>0.65</pixelSize> <scanRange>180.0</scanRange>
    <tomo_N>
        40
    </tomo_N>
    <ref_On>-1</ref_On> <ref_N>3</ref_N> <dark_N>2</dark_N>
    <projectionSize><DIM_1>45</DIM_1><DIM_2>10</DIM_2></projectionSize>
    <listMotors><motor><energy>3</energy></motor></listMotors>
  </acquisition>
  <reconstruction><tomo_N>7</tomo_N></reconstruction>
</tomo>
"""


@pytest.fixture
def folder(tmp_path):
    """Its name ends in a digit, which runs into the views' numbers."""
    return esrf_folder(tmp_path / "oak_2")


def stated_keys(runner, path):
    lines = runner.raw("--inspect", path).stdout.splitlines()
    assert "# It runs as it is." in lines
    return {line.removeprefix("# ") for line in lines}


def test_a_raw_folder(cpu, tmp_path, folder):
    write_edf(folder / "oak_2slice_0005.edf", np.ones((4, 4), "f4"))
    (folder / "oak_2slice.xml").write_text("<par/>")
    tiff_series(folder, "slice_{}.tif", VIEWS[:2])
    result = assert_usual(cpu, folder)
    assert "2 return views left out" in result.stderr
    assert not [warning for warning in result.record["warnings"] if "oak_2" in warning]
    assert {"pixel_size_um = 0.65", "energy_kev = 19.5", "propagation_distance_mm = 120"} <= stated_keys(cpu, folder)
    assert_usual(cpu, folder.rename(tmp_path / "renamed"))
    assert_usual(cpu, esrf_folder(tmp_path / "packed", extension=".edf.gz"))


def test_the_xml_file_gives_what_the_info_file_lacks(cpu, folder):
    (folder / "oak_2.xml").write_text(XML, encoding="latin-1")
    (folder / "oak_2.info").write_bytes(b"\xef\xbb\xbfenergy = 30\r\nPixelSize= N.A.\r\n")
    assert {"pixel_size_um = 0.65", "energy_kev = 30", "propagation_distance_mm ="} <= stated_keys(cpu, folder)
    (folder / "oak_2.info").unlink()
    assert_usual(cpu, folder)
    (folder / "oak_2.xml").write_text(XML[:-20])
    assert_refused(cpu, folder, "oak_2.xml", "XML")


@pytest.mark.parametrize("dark", ["dark.edf", "darkHST0000.edf"])
def test_reduced_frames_come_before_raw_ones(cpu, tmp_path, folder, dark):
    flat, level = FLATS[:1].astype("f4") + 2, DARKS[:1].astype("f4") - 1
    write_edf(folder / "refHST0000.edf", flat[0])
    write_edf(folder / dark, level[0])
    expected = run(cpu, exchange(tmp_path / "scan.h5", flats=flat, darks=level))
    assert_same_voxels(run(cpu, folder).volume, expected.volume)


@pytest.mark.parametrize("reduced", [False, True])
def test_flats_are_interpolated_between_their_places(cpu, tmp_path, folder, reduced):
    series = {place: FLATS[: 1 if reduced else 3] + place // 4 for place in (0, 16, 32, 40)}
    for place, flats in series.items():
        edf_series(folder, f"refHST{place:04}.edf" if reduced else f"ref{{:04}}_{place:04}.edf", flats)
    parts = [(2, DARKS)]
    for place, flats in series.items():
        parts += [(1, flats), (0, VIEWS[place : place + 16])]
    frames, key = np.concatenate([part for _, part in parts]), [kind for kind, part in parts for _ in part]
    expected = run(cpu, nxtomo(tmp_path / "scan.nx", frames=frames, key=key, angles=ANGLES)).volume
    assert_same_voxels(run(cpu, folder).volume, expected)
    keys = {"input.flats": folder / ("refHST*" if reduced else "ref0*"), "input.angle_step_deg": STEP}
    keys["input.darks"] = write_edf(tmp_path / "darks.edf", DARKS)
    assert_same_voxels(run(cpu, folder / "oak_200[0-3]?.edf", keys).volume, expected)


def full_turn(steps, views=VIEW_COUNT, sign=1, contrast=1):
    """The beam fades by a tenth during the scan."""
    angles = sign * np.arange(views) * 360 / steps
    integrals = contrast * project(asymmetric_balls(WIDTH, ROWS), angles, ROWS, WIDTH, CENTER)
    beam = np.linspace(30000, 27000, views)[:, None, None]
    return angles, np.random.default_rng(steps).poisson(6 + beam * np.exp(-integrals)).astype("u2")


@pytest.mark.parametrize(
    ("steps", "sign", "headers", "reason"),
    [
        (40, 1, False, "TOMO_N steps, since the last view does not repeat the first"),
        (39, -1, False, "TOMO_N - 1 steps, since the last view repeats the first"),
        (40, -1, True, "TOMO_N steps, as the headers' angles show"),
        (39, 1, True, "TOMO_N - 1 steps, as the headers' angles show"),
    ],
)
def test_the_step_of_a_full_turn(cpu, tmp_path, steps, sign, headers, reason):
    angles, views = full_turn(steps, sign=sign)
    flats = np.full_like(FLATS, 30006)
    stated = motor_headers([*(angles + 100) % 360, 0, 0] if headers else np.zeros(VIEW_COUNT + 2))
    result = run(cpu, esrf_folder(tmp_path / "full", views, flats, headers=stated, ScanRange=360 * sign))
    assert reason in result.stderr
    assert_same_voxels(result.volume, run(cpu, exchange(tmp_path / "scan.h5", views, angles, flats)).volume)


def test_a_full_turn_whose_step_nothing_shows(cpu, tmp_path):
    folder = esrf_folder(tmp_path / "full", full_turn(39, contrast=0)[1], ScanRange=360)
    assert "TOMO_N steps, by default" in cpu.raw("--inspect", folder).stdout


def test_headers_that_contradict_the_range_draw_a_warning(cpu, tmp_path):
    folder = esrf_folder(tmp_path / "scan", headers=motor_headers([*2 * ANGLES, 0, 0]))
    assert any("input.angle_step_deg = 9" in warning for warning in assert_usual(cpu, folder).record["warnings"])


def test_keys_replace_their_part(cpu, tmp_path):
    folder = esrf_folder(tmp_path / "scan", flats=FLATS + 9, darks=DARKS + 2, ScanRange=90)
    assert_usual(cpu, folder, tiff_keys(tmp_path))


def test_tiffs_that_were_converted_in_place_are_the_scan(cpu, tmp_path):
    folder = tiff_series(esrf_folder(tmp_path / "scan", VIEWS[::-1]))
    assert_usual(cpu, folder, tiff_keys(tmp_path))


def test_two_scans_in_a_folder(cpu, tmp_path, folder):
    edf_series(folder, "elm{:04}.edf", VIEWS[::-1])
    shutil.copy(folder / "oak_2.info", folder / "elm.info")
    assert_usual(cpu, folder)
    both = folder.rename(tmp_path / "both")
    assert_refused(cpu, both, "several scans")
    assert_usual(cpu, both / "oak_2.info")


def test_a_missing_file_is_named(cpu, tmp_path):
    folder = esrf_folder(tmp_path / "s", REF_ON=20)
    for place in (20, 40):
        edf_series(folder, f"ref{{:04}}_{place:04}.edf", FLATS)
    for pattern in ("s0000", "s0017", "s0039", "ref0000_0000", "ref0001_0020", "ref0002_0040", "ref000?_0020"):
        hidden = {file: file.rename(folder / f".{file.name}") for file in folder.glob(f"{pattern}.edf")}
        assert_refused(cpu, folder, f"{pattern.replace('?', '0')}.edf is missing")
        for file, away in hidden.items():
            away.rename(file)
    for file in folder.glob("ref*_0040.edf"):
        file.unlink()
    assert any("no flats from after view 20" in warning for warning in run(cpu, folder).record["warnings"])


def test_a_description_that_does_not_fit(cpu, folder):
    for keys, word in [
        ({"TOMO_N": 4}, "too many for return views"),
        ({"TOMO_N": None}, "TOMO_N"),
        ({"TOMO_N": "4O"}, "'4O'"),
        ({"TOMO_N": 10**9}, "limits"),
        ({"tomo_n": 41}, "twice"),
        ({"ScanRange": "half"}, "ScanRange"),
        ({"DARK_N": None}, "DARK_N"),
        ({"Dim_1": 2048}, "2048 columns"),
    ]:
        (folder / "oak_2.info").write_text(info_text(**{"TOMO_N": 40, "ScanRange": 180, "DARK_N": 2} | keys))
        assert_refused(cpu, folder, "oak_2.info", word)
