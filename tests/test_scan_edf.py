"""Every form of EDF gives the HDF5 scan's volume; damage is refused by name."""

import gzip
import os
import resource
import shutil

import numpy as np
import pytest
import tifffile
from edf_files import edf_bytes, edf_series, motor_headers, write_edf
from injection import paused
from scan_forms import (
    ANGLES,
    CENTER,
    DARKS,
    FLATS,
    STEP,
    VIEWS,
    assert_refused,
    assert_usual,
    exchange,
    overwrite,
    run,
    usual_volume,
    write_pages,
)
from support import assert_same_voxels
from test_scan_public import assert_image_reads_as


@pytest.fixture
def keys(tmp_path):
    flats, darks = write_edf(tmp_path / "flats.edf", FLATS), edf_series(tmp_path / "darks", "d{}.edf", DARKS)
    return {"input.flats": flats, "input.darks": darks, "input.angle_step_deg": STEP}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "views.edf"


def write_views(path, frames=VIEWS, **items):
    path.write_bytes(b"".join(edf_bytes(frame, **items) for frame in frames))
    return path


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"])
def test_every_type_in_both_byte_orders(cpu, path, keys, dtype):
    fabio = pytest.importorskip("fabio")
    assert_usual(cpu, write_edf(path, VIEWS.astype(dtype)), keys)
    with fabio.open(str(path)) as image:
        write_views(path, VIEWS.astype(">" + dtype), DataType=image.header["DataType"], ByteOrder="HighByteFirst")
    with fabio.open(str(path)) as image:
        assert np.array_equal(image.data, VIEWS[0])
    assert_usual(cpu, path, keys)


@pytest.mark.parametrize("name", ["p_{}.edf", "scan7{:04}.EDF", "p_{:04}.edf.gz"])
def test_a_series(cpu, folder, keys, name):
    (edf_series(folder, name) / "scan.log").write_text("log")
    write_pages(folder / "preview.tif", VIEWS[0])
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))}
    assert_usual(cpu, folder, keys | {"run.threads": 2}, **limit)
    assert_usual(cpu, folder / "*", keys)


@pytest.mark.parametrize("extension", [".edf", ".edf.gz"])
@pytest.mark.parametrize("cube", [False, True])
def test_several_frames_in_a_file(cpu, tmp_path, folder, keys, extension, cube):
    def write(path, frames):
        content = edf_bytes(frames) if cube else write_edf(tmp_path / "plain.edf", frames).read_bytes()
        path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
        return path

    assert_usual(cpu, write(tmp_path / f"views{extension}", VIEWS), keys)
    folder.mkdir()
    for part, frames in enumerate(np.split(VIEWS, [15, 16])):
        write(folder / f"part_{part}{extension}", frames)
    assert_usual(cpu, folder, keys)


def test_a_long_gzip_file_is_read_from_its_restart_points(cpu, tmp_path):
    views = np.random.default_rng(2).random((36, 1400, 64), np.float32)
    content = b"".join(edf_bytes(view, DataType="FloatValue") for view in views)
    packed = tmp_path / "views.edf.gz"
    packed.write_bytes(gzip.compress(content[:5_000_001], 0) + gzip.compress(content[5_000_001:], 0) + bytes(100))
    assert_image_reads_as(cpu, packed, views, {"input.rows": "1390:1393"})


def test_headers_as_other_programs_write_them(cpu, path, keys):
    forms = [
        {"ending": " " * 700 + "}\r\n", "Size": None},
        {"Size": None, "EDF_BinarySize": VIEWS[0].nbytes, "datatype": "unsignedshortinteger", "Compression": "None"},
        {"Title": "a } b = {c}", "Dim_3": 1, "ending": "\0\0\0}\n"},
    ]
    path.write_bytes(b"".join(b"\r\n" + edf_bytes(view, **forms[i % 3]) for i, view in enumerate(VIEWS)) + bytes(9))
    assert_usual(cpu, shutil.copy(path, path.with_suffix("")), keys)
    for dtype in ("i4", "i8"):
        assert_usual(cpu, write_views(path, VIEWS.astype(dtype), DataType="SignedLong"), keys)
    path.write_bytes(b"".join(edf_bytes(view, Size=1024) + b"x" * (1024 - view.nbytes) for view in VIEWS))
    assert_usual(cpu, path, keys)


def test_flats_and_darks_of_an_hdf5_scan(cpu, tmp_path, keys):
    flats = edf_series(tmp_path / "flats", "f_{}.edf.gz", FLATS) / "f_*"
    scan = exchange(tmp_path / "scan.h5", flats=None, darks=None)
    assert_usual(cpu, scan, {"input.flats": flats, "input.darks": keys["input.darks"]})


@pytest.mark.parametrize("motor", ["srot", "somega"])
def test_angles_from_the_headers(cpu, path, keys, motor):
    keys |= {"input.angle_step_deg": None}
    assert f"the motor {motor}" in assert_usual(cpu, write_edf(path, VIEWS, motor_headers(ANGLES, motor)), keys).stderr
    for stale in (ANGLES // 9 * 9, np.arange(len(VIEWS)) % 2 * 1e-3):
        assert_refused(cpu, write_edf(path, VIEWS, motor_headers(stale, motor)), "no angles", keys=keys, status=2)


@pytest.mark.parametrize("name", ["p_{:04}.edf", "p_{:04}.edf.gz"])
def test_a_file_that_is_truncated_missing_or_of_another_size(cpu, folder, keys, name):
    victim = edf_series(folder, name) / name.format(23)
    for size in (victim.stat().st_size - 1, 300, 1, 0):
        os.truncate(victim, size)
        assert_refused(cpu, folder, victim.name, "truncated", keys=keys)
    for frame in (VIEWS[0, 1:], VIEWS[0].astype("f4")):
        assert_refused(cpu, write_edf(victim, frame).parent, victim.name, "does not belong", keys=keys)
    victim.unlink()
    assert_refused(cpu, folder, f"{victim.name} is missing", keys=keys)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_truncated_stack_is_not_just_shorter(cpu, path, keys, pack):
    content, last = write_views(path).read_bytes(), len(edf_bytes(VIEWS[-1]))
    for cut in (content[:-1], content[: 5 - last], edf_bytes(VIEWS)[:-1], content + b"rest"):
        path.write_bytes(pack(cut))
        assert_refused(cpu, path, path.name, "truncated", keys=keys)


def test_gzip_is_checked_to_its_end(cpu, folder, keys):
    victim = edf_series(folder, "p_{}.edf.gz") / "p_23.edf.gz"
    sound = gzip.compress(edf_bytes(VIEWS[23]), 0)
    victim.write_bytes(sound)
    overwrite(victim, len(sound) - 20, b"\x7e")
    assert_refused(cpu, folder, victim.name, "checksum", keys=keys | {"input.rows": "0:1"}, early=False)
    victim.write_bytes(2 * sound)
    assert_refused(cpu, folder, victim.name, "joined", keys=keys, early=False)


@pytest.mark.parametrize(
    ("items", "word"),
    [
        ({"Dim_1": 70000, "Size": None}, "limit"),
        ({"Dim_3": 2**40, "Size": None}, "limit"),
        ({"Dim_1": 65536, "Dim_2": 2**20, "Dim_3": 2**20, "Size": None}, "truncated"),
        ({"Dim_2": 0}, "empty"),
        ({"Dim_2": -10}, "Dim_2"),
        ({"Dim_2": None}, "Dim_2"),
        ({"dim_1": 44}, "twice"),
        ({"Size": 10}, "Size"),
        ({"Size": 90000}, "Size"),
        ({"DataType": "QuadrupleValue"}, "QuadrupleValue"),
        ({"ByteOrder": "Middle"}, "ByteOrder"),
        ({"Compression": "Gzip"}, "Compression"),
    ],
    ids=str,
)
def test_headers_that_cannot_be_read(cpu, path, keys, items, word):
    for pack in (bytes, gzip.compress):
        path.write_bytes(pack(edf_bytes(VIEWS[0], **items)))
        assert_refused(cpu, path, path.name, word, keys=keys)


@pytest.mark.parametrize("name", ["p_{}.edf", "p_{}.edf.gz"])
def test_a_file_that_is_written_during_the_run(cpu, folder, keys, out, name):
    victim = edf_series(folder, name) / name.format(37)
    with paused(cpu, folder, keys | {"geometry.center": CENTER, "output.path": out}, match=f"* {out}/*", status=3):
        overwrite(victim, 0, (folder / name.format(3)).read_bytes())
    for written in out.glob("slice_*.tif"):  # from rows that were unpacked before
        assert_same_voxels(tifffile.imread(written), usual_volume()[int(written.stem[6:])])


def test_other_pixels_are_another_scan(cpu, tmp_path, folder, keys):
    for name in ("p_{}.edf", "p_{}.edf.gz"):
        keys |= {"output.path": tmp_path / name.format("out")}
        assert_usual(cpu, edf_series(folder, name) / name.format("*"), keys)
        write_edf(folder / name.format(7), VIEWS[8])
        assert "input" in run(cpu, folder / name.format("*"), keys, status=2).stderr


def test_inspect_sorts_a_mixed_folder(cpu, tmp_path, folder):
    for name, frames in (("tomo_{}.edf", VIEWS), ("ref_{}.edf", FLATS), ("dark_{}.edf", DARKS)):
        edf_series(folder, name, frames, motor_headers(ANGLES))
    (tmp_path / "scan.ini").write_text(cpu.raw("--inspect", folder).stdout)
    result = cpu(None, {"geometry.center": CENTER}, "scan.ini")
    assert_same_voxels(result.volume, run(cpu, exchange(tmp_path / "scan.h5")).volume)


@pytest.mark.parametrize(
    ("name", "first", "total"), [("ID19_D2H2T2_0000.edf", 8519, 291819810), ("ID16_data.edf", 13851, 3406639693)]
)
def test_real_frames(cpu, public_data, name, first, total):
    path = public_data / "esrf-edf" / name
    pixels = pytest.importorskip("fabio").open(str(path)).data
    assert (pixels[0, 0], pixels.sum(dtype=np.int64)) == (first, total)
    assert_image_reads_as(cpu, path, pixels, {"reconstruction.size": 64})
