"""--inspect and the presets: each runs as it is, or says which key is needed. --inspect also proposes keys."""

import re
import shutil
import zlib

import h5py
import numpy as np
import pytest
from als_scans import write_als
from scan_forms import (
    ANGLES,
    CENTER,
    DARKS,
    FLATS,
    FRAME_ANGLES,
    FRAMES,
    IMAGE_KEY,
    VIEWS,
    exchange,
    nxtomo,
    store,
    tiff_series,
    usual_volume,
)
from support import ROOT, assert_same_voxels, relative_rms
from test_exposure import Scan, damage


def inspect(runner, scan):
    """Saves the file in another folder, and returns it with the keys that it asks for."""
    text = runner.raw("--inspect", scan).stdout
    (runner.folder / "elsewhere").mkdir(exist_ok=True)
    (runner.folder / "elsewhere/scan.ini").write_text(text)
    return runner.folder / "elsewhere/scan.ini", re.findall(r"STILL NEEDED: (input\.\w+)", text)


def assert_runs(runner, file, keys=None):
    keys = {"geometry.center": CENTER, "run.backend": "cpu", "output.path": "out"} | (keys or {})
    assert_same_voxels(runner.raw(file, *runner.arguments(keys), folder="out").volume, usual_volume())


@pytest.mark.parametrize("name", ["scan.h5", "run #3; é.h5", 'a "b".h5'])
@pytest.mark.parametrize("write", [exchange, nxtomo])
def test_a_complete_scan_runs_as_it_is(cpu, tmp_path, write, name):
    write(tmp_path / name)
    file, needed = inspect(cpu, name)
    assert not needed and "40 of 10 rows x 45 columns" in file.read_text()
    assert_runs(cpu, file)


def test_a_mixed_folder_is_sorted_out(cpu, tmp_path):
    for name, frames in (("s_{}.tif", VIEWS), ("s_flat_{}.tif", FLATS), ("s_dark_{}.tif", DARKS)):
        tiff_series(tmp_path / "raw", name, frames)
    file, needed = inspect(cpu, "raw")
    assert needed == ["input.angles"]
    assert "input.angles" in cpu.raw(file, status=2).stderr
    file.write_text(file.read_text().replace("# angle_step_deg", "angle_step_deg"))
    assert_runs(cpu, file)


def test_flats_nearby_are_only_offered(cpu, tmp_path):
    tiff_series(tiff_series(tmp_path, "flat_{}.tif", FLATS), "dark_{}.tif", DARKS)
    file, needed = inspect(cpu, tiff_series(tmp_path / "views"))
    assert needed == ["input.values", "input.angles"]
    file.write_text(re.sub("# (flats|darks|angle_step_deg) =", r"\1 =", file.read_text()))
    assert_runs(cpu, file)


def test_several_entries(cpu, tmp_path):
    file, needed = inspect(cpu, nxtomo(nxtomo(tmp_path / "two.nx", "a\nb = c", FRAMES[::-1]), "second"))
    assert needed == ["input.entry"] and "/second" in file.read_text()
    assert_runs(cpu, file, {"input.entry": "/second"})


def test_other_needs(cpu, tmp_path):
    file, needed = inspect(cpu, store(tmp_path / "own.h5", "raw/images", VIEWS))
    assert needed == ["input.data"] and "/raw/images" in file.read_text()
    assert inspect(cpu, exchange(tmp_path / "unit.h5", angles=ANGLES / 57))[1] == ["input.angle_unit"]
    assert inspect(cpu, tiff_series(tiff_series(tmp_path / "two", "a_{}.tif"), "b_{}.tif"))[1] == ["input.path"]


def test_damage_is_an_error_and_prints_no_file(cpu, tmp_path):
    scan = nxtomo(tmp_path / "scan.nx", frames=h5py.ExternalLink("gone.h5", "frames"))
    result = cpu.raw("--inspect", scan, status=3)
    assert "gone.h5" in result.stderr and not result.stdout


def proposed(runner, scan, keys=None):
    """The keys that follow a comment marked PROPOSED, and the whole file, which is saved as scan.ini."""
    text = runner.raw("--inspect", scan, *runner.arguments(keys or {})).stdout
    (runner.folder / "scan.ini").write_text(text)
    return dict(re.findall(r"^# PROPOSED: .*\n(?:#.*\n)*(\w+) = (.*)", text, re.M)), text


def save(scan, path, angles=True):
    return exchange(path, scan.data, scan.angles if angles else None, scan.flats, scan.darks)


def test_nothing_is_proposed_for_a_sound_scan(cpu, path):
    keys, text = proposed(cpu, save(Scan(), path))
    assert keys == {} and "WARNING" not in text and "It runs as it is" in text


@pytest.mark.parametrize("fault", ["exposure", "darks"])
def test_the_proposed_keys_mend_the_scan(cpu, path, fault):
    scan = Scan()
    scan.dim(np.s_[:], 2.5 if fault == "exposure" else 1)
    scan.darks *= 25 if fault == "darks" else 1
    keys, text = proposed(cpu, save(damage(scan), path))
    assert keys.pop("exclude") == "auto" and "(10:13)" in text
    expected = {"flat_scale": 2.5} if fault == "exposure" else {"dark_scale": 0.04}
    assert {key: float(value) for key, value in keys.items()} == pytest.approx(expected, rel=0.005)
    more = {"run.backend": "cpu", "output.path": "out", "geometry.center": scan.center}
    volume = cpu.raw("scan.ini", "--strict", *cpu.arguments(more), folder="out").volume
    truth = {f"correction.{key}": value for key, value in expected.items()} | {"input.exclude": "10:13, 50:52, 81:84"}
    assert relative_rms(volume, scan.run(cpu, truth).volume) < 0.01


def test_proposals_respect_the_given_keys(cpu, path):
    scan = Scan()
    scan.dim(np.s_[:], 2)
    save(damage(scan), path)
    keys, _ = proposed(cpu, path, {"input.exclude": "30:33", "correction.beam": "borders"})
    assert keys == {"exclude": "auto, 30:33"}
    assert proposed(cpu, path, {"input.checks": "no"})[0] == {}


@pytest.mark.parametrize("span", [360, 100], ids=["step measured", "step unknown"])
def test_a_scan_without_angles_gets_its_proposals(cpu, path, span):
    scan = Scan(span=span)
    scan.dim(np.s_[:], 2)
    keys, text = proposed(cpu, save(damage(scan), path, angles=False))
    assert keys.keys() == {"exclude", "flat_scale"} and "STILL NEEDED: input.angles" in text and "WARNING" not in text
    assert ("a guess" in text) == (span == 100)


def test_a_stated_flip_is_proposed_unless_keys_count_in_the_stored_frames(cpu, path):
    store(nxtomo(path, frames=FRAMES[:, :, ::-1]), "entry0000/instrument/detector/x_flipped", True)
    keys, text = proposed(cpu, path, {"geometry.center": 21.25})
    assert keys == {} and re.search("WARNING: .*x_flipped", text)
    assert proposed(cpu, path)[0] == {"flip": "auto"}
    assert_runs(cpu, cpu.folder / "scan.ini")


def test_a_finding_without_a_sure_remedy_is_a_comment(cpu, path):
    scan = Scan()
    scan.dim(np.s_[:], 0.001)
    keys, text = proposed(cpu, save(scan, path))
    assert keys == {} and "# WARNING: 120 of the 120 views" in text


def test_a_scan_that_cannot_be_examined_still_gets_its_file(cpu, path):
    keys, text = proposed(cpu, exchange(path, flats=DARKS, darks=FLATS))
    assert keys == {} and "cannot be examined" in text and "It runs as it is" not in text and f"path = {path}" in text


@pytest.mark.parametrize(("together", "words"), [(1, "one view in 2 was examined"), (10, "were not examined")])
def test_little_is_decoded_of_a_large_compressed_scan(cpu, path, together, words):
    """Frames that are compressed whole, and hold just over 1 GiB. The flats have half the exposure."""
    views, side = 520, 1024
    line = 100 + 2000 * np.exp(-np.sqrt(np.maximum(1 - np.linspace(-1.5, 1.5, side) ** 2, 0)))
    chunk = zlib.compress(np.tile(line.astype("<u2"), (together, side, 1)).tobytes(), 1)
    with h5py.File(path, "w") as file:
        shape = {"shape": (views, side, side), "chunks": (together, side, side)}
        data = file.create_dataset("exchange/data", dtype="<u2", compression="gzip", **shape)
        for view in range(0, views, together):
            data.id.write_direct_chunk((view, 0, 0), chunk)
        file["exchange/data_white"] = np.full((1, side, side), 1100, np.uint16)
        file["exchange/theta"] = np.arange(views) * 180 / views
    keys, text = proposed(cpu, path, {"correction.dark_level": 100})
    assert words in text and keys == ({"flat_scale": "2"} if together == 1 else {})


def write_diad(folder):
    parts = {"imaging/data": FRAMES, "instrument/imaging/image_key": IMAGE_KEY, "imaging/gts_theta_value": FRAME_ANGLES}
    for name, value in parts.items():
        store(folder / "scan.nxs", f"entry/{name}", value)


def write_own_layout(folder):
    for name, value in {"views": VIEWS, "flats": FLATS, "angles": ANGLES}.items():
        store(folder / "scan.h5", f"raw/{name}", value)
    store(folder / "darks.h5", "raw/darks", DARKS)


def write_series(folder, views=VIEWS, name="tomo_{:04}.tif"):
    for pattern, frames in ((name, views), ("flat_{}.tif", FLATS), ("dark_{}.tif", DARKS)):
        tiff_series(folder / "raw", pattern, frames)
    (folder / "angles.txt").write_text("\n".join(map(str, ANGLES)))


PRESETS = {
    "data-exchange": lambda folder: exchange(folder / "scan.h5"),
    "nxtomo-esrf": lambda folder: nxtomo(folder / "scan.nx"),
    "nxtomo-diamond": lambda folder: nxtomo(folder / "scan.nxs", "entry1/tomo_entry"),
    "diad": write_diad,
    "als-old": lambda folder: write_als(folder / "scan.h5"),
    "other-hdf5": write_own_layout,
    "tiff-projections": write_series,
    "tiff-sinograms": lambda folder: write_series(folder, VIEWS.swapaxes(0, 1), "sino_{:04}.tif"),
}


@pytest.mark.parametrize("name", PRESETS)
def test_presets(cpu, tmp_path, name):
    assert {file.stem for file in (ROOT / "config").glob("layout-*.ini")} == {f"layout-{n}" for n in PRESETS}
    PRESETS[name](tmp_path)
    assert_runs(cpu, shutil.copy(ROOT / "config" / f"layout-{name}.ini", tmp_path))
