"""Compares output folders, and makes the small scan that the tests of the output share."""

import json
from pathlib import Path

from phantoms import write_ball_scan

FORMATS = ["tiff", "tiff-stack", "hdf5", "hdf5-parts", "raw"]
SHARED_FORMATS = ["tiff", "hdf5-parts"]
ALL_FORMATS = [*FORMATS, "zarr"]  # with the one that takes no single slices

# Two levels, and two rows of five chunks in the first.
SEVERAL_CHUNKS = {"output.format": "zarr", "reconstruction.size": 259, "reconstruction.region_y": "97:162"}

# Leaves the brightest and the darkest voxels of small_scan() outside, so that there is a count to get right.
CLIPPING = {"output.type": "uint8", "output.range": "0.001, 0.04"}

# They hold times, so two ways to the same volume give other bytes.
TIMED_FILES = ("recon.json", "report.html")


def small_scan(folder, name="scan.h5", rows=10, **options):
    """Every slice differs from every other."""
    scan = write_ball_scan(Path(folder) / name, width=32, rows=rows, views=24, **options)
    for row in range(rows):
        scan.data[:, row, 10:20] -= 50 * row
    return scan.save()


def contents(folder):
    paths = [*Path(folder).iterdir(), *Path(folder).glob("*.zarr/**/*")]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths if path.is_file()}


def stamps(folder, pattern="*"):
    """Changes for a file that is written again, even with the same bytes."""
    paths = Path(folder).glob(pattern)
    return {str(path.relative_to(folder)): (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def lasting_record(folder):
    """The record without what may differ between two ways to the same volume."""
    record = json.loads((Path(folder) / "recon.json").read_text())
    return {key: value for key, value in record.items() if key not in ("seconds", "processes", "devices", "warnings")}


def edit_record(folder, change):
    record = json.loads((folder / "recon.json").read_text())
    change(record)
    (folder / "recon.json").write_text(json.dumps(record))


def assert_same_folder(actual, expected):
    """The same files and no others, byte for byte, and a record that says the same and is complete."""
    found, wanted = contents(actual), contents(expected)
    assert sorted(found) == sorted(wanted)
    assert len(list(Path(actual).rglob("*"))) == len(list(Path(expected).rglob("*"))), "an empty folder is left"
    assert [name for name in wanted if name not in TIMED_FILES and found[name] != wanted[name]] == []
    assert lasting_record(actual) == lasting_record(expected)
    assert lasting_record(actual)["complete"] is True


def assert_nothing_broken(actual, *expected):
    """Each file under a final name is whole: that of an expected folder. A complete record has all its files, and
    a Zarr image of which anything opens has all its chunks."""
    found = contents(actual) if Path(actual).exists() else {}
    wanted = [contents(folder) for folder in expected]
    record = json.loads(found.pop("recon.json", "{}"))
    final = {name for name in found if not name.endswith((".partial", ".journal", ".lock", *TIMED_FILES))}
    assert [name for name in final if all(found[name] != files.get(name) for files in wanted)] == []
    if any(name.endswith("zarr.json") for name in final):
        chunks = [{name: files[name] for name in files if "/c/" in name} for files in wanted]
        assert any(files and files.items() <= found.items() for files in chunks)
    if record.get("complete"):
        assert any(all(found.get(name) == files[name] for name in files.keys() - TIMED_FILES) for files in wanted)
        assert "report.html" in found


def the_error(result):
    """The one error message of a failed run."""
    errors = [line for line in result.stderr.splitlines() if line.startswith("recon: error: ")]
    assert len(errors) == 1, result.stderr
    return errors[0]
