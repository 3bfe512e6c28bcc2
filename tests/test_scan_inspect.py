"""--inspect and the presets: each runs as it is, or says which key is needed."""

import re
import shutil

import h5py
import pytest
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
from support import ROOT, assert_same_voxels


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
    "other-hdf5": write_own_layout,
    "tiff-projections": write_series,
    "tiff-sinograms": lambda folder: write_series(folder, VIEWS.swapaxes(0, 1), "sino_{:04}.tif"),
}


@pytest.mark.parametrize("name", PRESETS)
def test_presets(cpu, tmp_path, name):
    assert {file.stem for file in (ROOT / "config").glob("layout-*.ini")} == {f"layout-{n}" for n in PRESETS}
    PRESETS[name](tmp_path)
    assert_runs(cpu, shutil.copy(ROOT / "config" / f"layout-{name}.ini", tmp_path))
