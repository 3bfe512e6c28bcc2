"""The same command after an interruption, or after damage, does only what is missing."""

import os
import signal

import pytest
from folders import CLIPPING, FORMATS, assert_nothing_broken, assert_same_folder, small_scan, stamps
from injection import fault, interrupt
from scan_forms import overwrite

# A file of each format, and how many of the ten slices it holds.
VOXEL_FILES = {
    "tiff": ("slice_00004.tif", 1),
    "tiff-stack": ("volume.tif", 10),
    "hdf5": ("volume.h5", 10),
    "hdf5-parts": ("volume_part_04.h5", 1),
    "raw": ("volume.vol", 10),
}


def last_written(result):
    return result.record["processes"][-1]["written"]


@pytest.mark.parametrize("form", FORMATS)
def test_only_the_missing_slices_are_written(cpu, scan, tmp_path, form):
    keys = CLIPPING | {"output.format": form, "output.path": tmp_path / "out"}
    expected = cpu(scan, keys | {"output.path": tmp_path / "expected"})
    folder = interrupt(cpu, scan, keys, slices=3).folder
    assert_nothing_broken(folder, expected.folder)
    assert (folder / "volume.journal").exists() == (form != "tiff")
    before, kept = stamps(folder), stamps(folder, "slice_*.tif")
    announced = cpu(scan, keys, "--dry-run").stderr
    assert stamps(folder) == before
    result = cpu(scan, keys)
    assert 0 < last_written(result) <= 7 and f"for {last_written(result)} slices" in announced
    assert kept.items() <= stamps(folder).items()
    assert_same_folder(folder, expected.folder)


@pytest.mark.parametrize("form", FORMATS)
def test_a_damaged_file_of_a_complete_run_is_redone(cpu, scan, tmp_path, form):
    keys = CLIPPING | {"output.format": form}
    expected = cpu(scan, keys).folder
    keys["output.path"] = tmp_path / "out"
    name, slices = VOXEL_FILES[form]
    path = cpu(scan, keys).folder / name
    size = path.stat().st_size
    harms = [path.unlink, lambda: os.truncate(path, size - 1), lambda: os.truncate(path, size + 1)]
    harms += [lambda: overwrite(path, 18, b"\x77")] if form != "raw" else []
    for count, harm in enumerate(harms, 2):
        harm()
        result = cpu(scan, keys)
        assert len(result.record["processes"]) == count and last_written(result) == slices
        assert_same_folder(result.folder, expected)


@pytest.mark.parametrize(("form", "name"), [("hdf5-parts", "volume.h5"), ("raw", "volume.vol.info")])
def test_small_files_come_back_without_computing(cpu, scan, tmp_path, form, name):
    keys = CLIPPING | {"output.format": form, "output.path": tmp_path / "out"}
    folder = cpu(scan, keys).folder
    (folder / name).write_text("cut")
    (folder / "preview.png").unlink()
    (folder / "recon.ini").unlink()
    assert len(cpu(scan, keys).record["processes"]) == 1
    assert_same_folder(folder, cpu(scan, keys | {"output.path": tmp_path / "expected"}).folder)


def test_a_slice_of_another_range_is_redone(cpu, scan, tmp_path):
    keys = CLIPPING | {"output.path": tmp_path / "out"}
    other = cpu(scan, CLIPPING | {"output.range": "0.001, 0.05"}).folder
    (other / "slice_00002.tif").replace(cpu(scan, keys).folder / "slice_00002.tif")
    assert last_written(cpu(scan, keys)) == 1


@pytest.mark.parametrize("harm", ["voxels never stored", "no journal", "short journal", "no partial file"])
def test_a_journal_is_not_believed_against_the_evidence(cpu, scan, tmp_path, harm):
    keys = {"output.format": "raw", "output.path": tmp_path / "out"}
    folder = interrupt(cpu, scan, keys, slices=9).folder
    partial, journal = folder / "volume.vol.partial", folder / "volume.journal"
    {
        "voxels never stored": lambda: overwrite(partial, 0, bytes(partial.stat().st_size)),
        "no journal": journal.unlink,
        "short journal": lambda: os.truncate(journal, 50),
        "no partial file": partial.unlink,
    }[harm]()
    assert last_written(cpu(scan, keys)) == 10
    assert_same_folder(folder, cpu(scan, {"output.format": "raw"}).folder)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("form", ["tiff", "hdf5"])
def test_a_signal_stops_the_run_and_keeps_its_slices(cpu, tmp_path, form, number):
    scan, keys = small_scan(tmp_path, rows=200), {"output.format": form, "output.path": tmp_path / "out"}
    env = fault("write */slice_*" if form == "tiff" else "write */volume.journal", at=6, signal=number)
    stopped = cpu(scan, keys, env=env, status=-number)
    assert stopped.record["complete"] is False and number.name in stopped.stderr
    left = {path.name for path in stopped.folder.iterdir() if not path.match("slice_*.tif")}
    assert left - {"volume.h5.partial", "volume.journal"} == {"recon.ini", "recon.json"}
    assert 0 < last_written(cpu(scan, keys)) < 200
    assert_same_folder(stopped.folder, cpu(scan, {"output.format": form}).folder)
