"""Damage that a library lets pass or does not survive, and scans that change during a run."""

import re
import resource
import signal

import h5py
import numpy as np
import pytest
import tifffile
from injection import fault, paused
from scan_forms import (
    CENTER,
    FLATS,
    VIEWS,
    assert_refused,
    assert_usual,
    exchange,
    exchange_without_views,
    nxtomo,
    overwrite,
    run,
    tiff_keys,
    tiff_series,
    virtual_in_parts,
    write_pages,
)
from support import assert_same_voxels


def partly_written(path, fill, written, name="data", frames=VIEWS, **storage):
    with exchange_without_views(path) as file:
        if name != "data":
            file["exchange/data"] = VIEWS
            del file["exchange"][name]
        dtype = "u2" if fill == 65535 else "f4"
        stack = file["exchange"].create_dataset(name, frames.shape, dtype, fillvalue=fill, **storage)
        stack[written] = frames[written]
    return path


@pytest.mark.parametrize("fill", [65535, np.nan, -1])
@pytest.mark.parametrize("storage", [{}, {"chunks": (20, 10, 45), "compression": "gzip"}])
def test_frames_that_hold_the_fill_value(cpu, path, fill, storage):
    partly_written(path, fill, np.s_[:33], **storage)
    assert_refused(cpu, path, "frame 33", f"fill value {fill}")
    assert_refused(cpu, path, "frame 33", keys={"input.values": "line_integrals"})
    expected = run(cpu, exchange(path.with_name("whole.h5")), {"input.views": ":33"}).volume
    assert_same_voxels(run(cpu, path, {"input.views": ":33"}).volume, expected)
    partly_written(path, fill, np.r_[:12, 13:40], **storage)
    assert_refused(cpu, path, "frame 12", early=False)


def test_the_fill_value_in_a_flat_and_in_a_virtual_source(cpu, path):
    assert_refused(cpu, partly_written(path, 65535, np.s_[:2], "data_white", FLATS), "data_white", "frame 2")
    virtual_in_parts(path.parent)
    with h5py.File(path.with_name("part_3.h5"), "w") as file:
        file.create_dataset("frames", VIEWS[30:].shape, "u2", fillvalue=9)[:4] = VIEWS[30:34]
    assert_refused(cpu, path, "frame 34", "fill value 9")


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("dtype", ["u1", "u2", "i4", "f2", "f4", "f8"])
def test_deflate_with_a_predictor(cpu, tmp_path, dtype, byteorder):
    blocks = {"tile": (16, 16)} if byteorder == "<" else {"rowsperstrip": 4}
    options = {"compression": "zlib", "predictor": True, "byteorder": byteorder, **blocks}
    assert_usual(cpu, write_pages(tmp_path / "views.tif", VIEWS.astype(dtype), **options), tiff_keys(tmp_path))


@pytest.mark.parametrize("blocks", [{}, {"tile": (16, 48), "predictor": True}])
def test_deflated_tiff_with_a_wrong_checksum(cpu, tmp_path, blocks):
    folder, keys = tiff_series(tmp_path / "views", compression="zlib", **blocks), tiff_keys(tmp_path)
    damaged = folder / "p_0007.tif"
    sound = damaged.read_bytes()
    with tifffile.TiffFile(damaged) as file:
        start, size = file.pages[0].dataoffsets[0], file.pages[0].databytecounts[0]
    changes = [(start + size - tail, bytes(tail)) for tail in (4, 40, size // 2)]
    changes += [(at, bytes([sound[at] ^ 1 << at % 8])) for at in range(start + size // 3, start + size - 6, 13)]
    for offset, content in changes:
        damaged.write_bytes(sound)
        overwrite(damaged, offset, content)
        assert_refused(cpu, folder, "p_0007.tif", "checksum", keys=keys, early=False)


def scan_in_form(form, folder):
    """The scan, its keys, and a file that holds some of its views."""
    if form == "series":
        return tiff_series(folder / "views"), tiff_keys(folder), folder / "views" / "p_0037.tif"
    if form == "virtual":
        return virtual_in_parts(folder, 2), {}, folder / "part_17.h5"
    storage = {"contiguous": {}, "chunked": {"compression": "gzip"}, "library": {"scaleoffset": 0}}[form]
    return exchange(folder / "scan.h5", **storage), {}, folder / "scan.h5"


@pytest.mark.parametrize("form", ["contiguous", "chunked", "library", "virtual", "series"])
def test_a_scan_that_is_written_during_the_run(cpu, tmp_path, out, form):
    scan, keys, file = scan_in_form(form, tmp_path)
    keys |= {"geometry.center": CENTER, "output.path": out}
    with paused(cpu, scan, keys, match=f"* {out}/*", status=3):
        overwrite(file, 0, file.read_bytes())
    assert not list(out.glob("slice_*.tif"))


def test_a_scan_that_is_renamed_during_the_run(cpu, path, out):
    with paused(cpu, exchange(path), {"geometry.center": CENTER, "output.path": out}, match=f"* {out}/*"):
        path.rename(path.with_name("moved.h5"))
    assert len(list(out.glob("slice_*.tif"))) == VIEWS.shape[1]


def run_list(runner, *scans, **options):
    (runner.folder / "scans.txt").write_text("".join(f"{scan}\n" for scan in scans))
    keys = {"geometry.center": CENTER, "output.path": "{name}_rec", "run.backend": "cpu"}
    return runner.raw(*runner.arguments(keys), "--scans", "scans.txt", **options)


def test_a_crash_of_the_library_names_the_file_and_spares_the_list(cpu, tmp_path):
    scans = virtual_in_parts(tmp_path), exchange(tmp_path / "next.h5")
    result = run_list(cpu, *scans, env=fault("read */part_2.h5", at=2, signal=signal.SIGABRT), status=3)
    assert "part_2.h5 is damaged: the HDF5 library crashes" in result.stderr
    assert (tmp_path / "next_rec" / "slice_00000.tif").exists()


def test_a_crash_on_the_angles_of_a_tiff_scan(cpu, tmp_path, path):
    keys = tiff_keys(tmp_path) | {"input.angle_step_deg": None, "input.angles": f"{exchange(path)}:/exchange/theta"}
    views = tiff_series(tmp_path / "views")
    assert_usual(cpu, views, keys)
    assert_refused(cpu, views, path, "crashes", keys=keys, env=fault("read */scan.h5", at=2, signal=signal.SIGABRT))


def test_a_damaged_heap_of_strings_does_not_hang_the_list(cpu, tmp_path, path):
    """HDF5 1.10 loops for ever on an object of no size; later ones may refuse it, or do without the string."""
    overwrite(path, nxtomo(path).read_bytes().index(b"GCOL") + 16, bytes(16))
    result = run_list(
        cpu,
        path,
        exchange(tmp_path / "next.h5"),
        status=None,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (2, 60)),
    )
    assert result.status == 0 or (result.status == 3 and re.search(f"error: .*{path}", result.stderr)), result.stderr
    assert (tmp_path / "next_rec" / "slice_00000.tif").exists()
