"""Each format and type, read back by other people's libraries."""

import json
import os
import re
import struct
import subprocess
import sys
import zlib

import h5py
import numpy as np
import pytest
import tifffile
from folders import CLIPPING, FORMATS, assert_same_folder, contents, small_scan
from phantoms import Ball, write_ball_scan
from support import assert_same_voxels, read_volume

# Binned, with a step and a region: no two of the sizes, and no two of the voxel's sides, agree by accident.
GEOMETRY = {
    "geometry.pixel_size_um": 0.65,
    "input.binning": 2,
    "input.rows": "2:10",
    "reconstruction.region_x": "1:14",
    "reconstruction.region_y": "3:14",
}
STEPPED = {"geometry.pixel_size_um": 0.65, "input.rows": "1:10:3", "output.units": "per_cm"}
FILES = {
    "tiff": [f"slice_0000{row}.tif" for row in range(1, 5)],
    "tiff-stack": ["volume.tif"],
    "hdf5": ["volume.h5"],
    "hdf5-parts": ["volume.h5", *(f"volume_part_0{part}.h5" for part in range(4))],
    "raw": ["volume.vol", "volume.vol.info"],
}


def read_png(path):
    """An 8-bit grey PNG whose rows are not filtered."""
    data, at, chunks = path.read_bytes(), 8, {}
    assert data[:8] == b"\x89PNG\r\n\x1a\n"
    while at < len(data):
        (length,) = struct.unpack_from(">I", data, at)
        kind, body = data[at + 4 : at + 8], data[at + 8 : at + 8 + length]
        assert struct.unpack_from(">I", data, at + 8 + length) == (zlib.crc32(kind + body),)
        chunks[kind] = chunks.get(kind, b"") + body
        at += 12 + length
    width, height, depth, colour = struct.unpack_from(">IIBB", chunks[b"IHDR"])
    rows = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), np.uint8).reshape(height, width + 1)
    assert (depth, colour) == (8, 0) and not rows[:, 0].any() and b"IEND" in chunks
    return rows[:, 1:]


def assert_shows(picture, left, top, zoom, image):
    """The picture holds `image`, enlarged, from black to white."""
    height, width = image.shape
    shown = picture[top : top + zoom * height, left : left + zoom * width][zoom // 2 :: zoom, zoom // 2 :: zoom]
    assert np.corrcoef(shown.ravel(), image.ravel())[0, 1] > 0.99
    assert np.ptp(shown) > 100


@pytest.mark.parametrize("voxel", ["float32", "uint16", "uint8"])
def test_every_format_holds_the_same_voxels_after_a_move(cpu, scan, tmp_path, voxel):
    expected = None
    for form in FORMATS:
        result = cpu(scan, GEOMETRY | {"output.format": form, "output.type": voxel})
        assert contents(result.folder).keys() == {*FILES[form], "preview.png", "recon.ini", "recon.json", "report.html"}
        assert (result.record["shape"], result.record["type"], result.record["format"]) == ([4, 11, 13], voxel, form)
        volume = read_volume(result.folder.rename(tmp_path / f"moved {form}"))
        expected = volume if expected is None else expected
        assert volume.dtype == voxel and volume.shape == (4, 11, 13)
        assert_same_voxels(volume, expected)


@pytest.mark.parametrize("form", FORMATS)
def test_a_volume_of_one_voxel(cpu, scan, form):
    keys = {"input.rows": 4, "reconstruction.region_x": 15, "reconstruction.region_y": 16}
    assert_same_voxels(cpu(scan, keys | {"output.format": form}).volume, cpu(scan).volume[4:5, 16:17, 15:16])


@pytest.mark.parametrize("form", ["tiff-stack", "hdf5-parts"])
def test_more_slices_than_parts_or_one_batch_of_pages(cpu, tmp_path, form):
    scan = small_scan(tmp_path, rows=150)
    expected = cpu(scan, {"output.format": "raw"}).volume
    folder = cpu(scan, {"output.format": form}).folder
    assert_same_voxels(read_volume(folder), expected)
    if form == "tiff-stack":
        with tifffile.TiffFile(folder / "volume.tif") as file:
            assert file.is_bigtiff
            assert_same_voxels(np.stack([page.asarray() for page in file.pages]), expected)
    else:
        with h5py.File(folder / "volume_part_05.h5") as file:
            assert_same_voxels(file["entry/data/data"][:], expected[5::64])


def test_parts_open_under_a_low_limit_on_files_and_a_lost_one_reads_as_nan(cpu, tmp_path):
    folder = cpu(small_scan(tmp_path, rows=300), {"output.format": "hdf5-parts"}).folder
    (folder / "volume_part_07.h5").unlink()
    script = (
        "import h5py, numpy, resource, sys; resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128));"
        "print(*numpy.flatnonzero(numpy.isnan(h5py.File(sys.argv[1])['entry/data/data'][:]).any(axis=(1, 2))))"
    )
    lost = subprocess.check_output([sys.executable, "-c", script, folder / "volume.h5"], text=True)
    assert lost.split() == [str(number) for number in range(7, 300, 64)]


@pytest.mark.parametrize("form", ["hdf5", "hdf5-parts"])
def test_hdf5_states_its_source_and_parameters(cpu, tmp_path, form):
    scan = small_scan(tmp_path, "müller <1>.h5")
    result = cpu(scan, {"output.format": form, "output.type": "uint8", "reconstruction.filter": "hann"})
    with h5py.File(result.folder / "volume.h5") as file:
        process = file["entry/reconstruction"]
        assert process.attrs["NX_class"] == "NXprocess" and file["entry"].attrs["default"] == "data"
        assert (process["program"][()], process["version"].asstr()[()]) == (b"recon", result.record["version"])
        stated = {name: field.asstr()[()] for name, field in process["parameters"].items()}
    assert stated.pop("raw_file") == str(scan.path)
    assert stated.pop("raw_fingerprint") == result.record["input"]["fingerprint"]
    assert stated["reconstruction.filter"] == "hann" and stated["output.range"] != "auto"
    assert_same_voxels(cpu(scan, stated).volume, result.volume)


@pytest.mark.parametrize(("form", "name"), [("tiff", "slice_00004.tif"), ("tiff-stack", "volume.tif")])
def test_tiff_states_voxel_size_units_and_range(cpu, scan, form, name):
    folder = cpu(scan, STEPPED | {"output.format": form, "output.type": "uint16", "output.range": "-5, 700"}).folder
    with tifffile.TiffFile(folder / name) as file:
        metadata, tags = file.imagej_metadata, file.pages[0].tags
        for tag in ("XResolution", "YResolution"):
            assert tags[tag].value[1] / tags[tag].value[0] == pytest.approx(0.65, rel=1e-8)
    assert (metadata["unit"], metadata["spacing"], metadata["vunit"]) == ("micron", pytest.approx(1.95), "1/cm")
    assert (metadata["range_low"], metadata["range_high"]) == (-5, 700)
    assert metadata["c0"] + 65535 * metadata["c1"] == pytest.approx(700)


@pytest.mark.parametrize("form", ["hdf5", "hdf5-parts"])
def test_hdf5_is_nxdata(cpu, scan, form):
    folder = cpu(scan, STEPPED | {"output.format": form, "output.type": "uint8", "output.range": "-5, 700"}).folder
    with h5py.File(folder / "volume.h5") as file:
        entry = file[file.attrs["default"]]
        group = entry[entry.attrs["default"]]
        data = group[group.attrs["signal"]]
        assert (entry.attrs["NX_class"], group.attrs["NX_class"]) == ("NXentry", "NXdata")
        assert data.name == "/entry/data/data" and data.is_virtual == (form == "hdf5-parts")
        assert list(group.attrs["axes"]) == ["z", "y", "x"]
        for index, axis in enumerate("zyx"):
            assert group.attrs[f"{axis}_indices"] == index
            assert group[axis].shape == (data.shape[index],) and group[axis].attrs["units"] == "um"
        assert group["z"][:] == pytest.approx(0.65 * np.array([1, 4, 7]))
        assert np.diff(group["x"]) == pytest.approx(0.65)
        assert data.attrs["element_size_um"] == pytest.approx([1.95, 0.65, 0.65])
        assert (data.attrs["units"], list(data.attrs["range"])) == ("1/cm", [-5, 700])


def test_raw_can_be_read_from_its_header_alone(cpu, scan):
    result = cpu(scan, GEOMETRY | CLIPPING | {"output.format": "raw"})
    info = dict(line.split(" = ") for line in (result.folder / "volume.vol.info").read_text().splitlines()[1:])
    volume = np.fromfile(result.folder / "volume.vol", info["TYPE"]).reshape([int(info[f"NUM_{a}"]) for a in "ZYX"])
    assert_same_voxels(volume, cpu(scan, GEOMETRY | CLIPPING).volume)
    assert [float(info[key]) for key in ("voxelSize", "RANGE_LOW", "RANGE_HIGH")] == [1.3, 0.001, 0.04]
    assert (info["BYTEORDER"], info["UNITS"]) == ("LOWBYTEFIRST", "1/pixel")


def test_an_unknown_voxel_size_is_not_invented(cpu, scan):
    result = cpu(scan)
    with tifffile.TiffFile(result.folder / "slice_00000.tif") as file:
        assert file.imagej_metadata["unit"] == "pixel"
    assert result.record["voxel_size_um"] is None
    with h5py.File(cpu(scan, {"output.format": "hdf5"}).folder / "volume.h5") as file:
        assert "element_size_um" not in file["entry/data/data"].attrs
        assert file["entry/data/x"].attrs["units"] == "pixel"


@pytest.mark.parametrize("form", ["tiff", "hdf5"])
def test_clipped_voxels_are_counted(cpu, scan, form):
    keys = {"reconstruction.mask": "none", "output.format": form}
    values = cpu(scan, keys).volume
    result = cpu(scan, keys | CLIPPING)
    outside = np.count_nonzero((values < np.float32(0.001)) | (values > np.float32(0.04)))
    assert result.record["clipped_voxels"] == outside > 0
    assert result.record["range"] == [0.001, 0.04]
    assert any(f"{outside} voxels" in warning for warning in result.record["warnings"])
    assert f"{outside} voxels" in result.stderr


def test_the_record(cpu, scan):
    record = cpu(scan, STEPPED | {"denoise.method": "tv", "denoise.tv_weight": 2.5}).record
    assert record["version"] in cpu.raw("--version").stdout
    assert (record["format_version"], record["complete"], record["backend"]) == (1, True, "cpu")
    assert (record["center"], record["tv_weight"], record["range"]) == (scan.center, 2.5, None)
    assert (record["shape"], record["first_row"], record["row_step"]) == ([3, 32, 32], 1, 3)
    assert record["voxel_size_um"] == pytest.approx([1.95, 0.65, 0.65])
    assert record["devices"] and record["seconds"]["total"] > 0 and len(record["seconds"]) > 1
    assert [(process["slices"], process["written"]) for process in record["processes"]] == [([0, 3], 3)]


@pytest.mark.parametrize(
    ("name", "text"), [(b"caf\xe9 \xff.h5", "caf\\xe9 \\xff.h5"), ('é"\\ #;\t.h5'.encode(), 'é"\\ #;\t.h5')]
)
def test_any_file_name_stays_text(cpu, scan, tmp_path, name, text):
    scan.path = scan.path.rename(tmp_path / os.fsdecode(name))
    result = cpu(scan)
    assert json.loads((result.folder / "recon.json").read_bytes().decode())["input"]["path"].endswith("/" + text)
    before = contents(result.folder)
    cpu.raw(result.folder / "recon.ini")
    assert contents(result.folder) == before


@pytest.mark.parametrize("form", FORMATS)
def test_the_files_do_not_depend_on_threads_or_sync(cpu, scan, form):
    keys = {"output.format": form, "output.type": "uint16"}
    first = cpu(scan, keys | {"run.threads": 1})
    assert_same_folder(cpu(scan, keys | {"run.threads": 5, "output.sync": "yes"}).folder, first.folder)


@pytest.mark.parametrize("voxel", ["float32", "uint8"])
def test_the_preview_shows_three_cuts(cpu, tmp_path, voxel):
    balls = [Ball(0, 0, None, 13, 0.01), Ball(5, 1, 6, 5, 0.02), Ball(-1, -6, 10, 4, 0.01)]
    result = cpu(write_ball_scan(tmp_path / "balls.h5", width=32, rows=16, balls=balls), {"output.type": voxel})
    picture, volume = read_png(result.folder / "preview.png"), result.volume
    assert (result.folder / "preview.png").stat().st_size < picture.size / 4
    for panel, cut in enumerate([volume[8], volume[:, 16, :], volume[:, :, 16]]):
        assert_shows(picture, 8 + 520 * panel, 22, 16, cut)


def test_the_preview_of_a_large_slice_is_small(cpu, scan):
    result = cpu(scan, {"reconstruction.size": 1536, "input.rows": "4:6"})
    picture = read_png(result.folder / "preview.png")
    assert picture.shape == (556, 1568)
    assert_shows(picture, 8, 22, 1, result.volume[1, 1::3, 1::3].clip(*preview_limits(picture, result.volume[1])))


@pytest.mark.parametrize("voxel", ["float32", "uint8"])
def test_slices_written_in_strips_equal_those_written_whole(recon, scan, voxel):
    """Only the tiff format takes strips, and these slices need several, of which the last is shorter."""
    keys = {"reconstruction.size": 1501, "reconstruction.mask": "none", "input.rows": "3:6", "output.type": voxel}
    strips, whole = (recon(scan, keys | {"output.format": form}) for form in ("tiff", "raw"))
    assert np.ptp(whole.volume[:, -1]) > 0
    assert_same_voxels(strips.volume, whole.volume)
    assert np.array_equal(*(read_png(result.folder / "preview.png") for result in (strips, whole)))


def preview_limits(picture, image):
    """The values at which the first panel turns black and white."""
    shown, sampled = picture[22:534, 8:520], image[1::3, 1::3]
    return sampled[shown == 0].max(), sampled[shown == 255].min()


def test_a_sweep_replaces_its_folder_and_labels_its_sheet(cpu, scan, tmp_path):
    keys, folder = {"output.path": tmp_path / "out", "geometry.center": None}, tmp_path / "out_try"
    cpu(scan, keys, "--sweep", "geometry.center=10,11")
    (folder / "notes.txt").write_text("mine")
    cpu(scan, keys, "--sweep", "geometry.center=15,16,17")
    names = [f"center_{center}.00.tif" for center in (15, 16, 17)]
    assert sorted(contents(folder)) == [*names, "contact_sheet.png", "notes.txt", "sweep.html"]
    assert not (tmp_path / "out").exists()
    sheet, labels = read_png(folder / "contact_sheet.png"), set()
    for index, name in enumerate(names):
        left, top = 8 + 520 * (index % 2), 8 + 564 * (index // 2)
        assert_shows(sheet, left, top + 22, 16, tifffile.imread(folder / name))
        assert (sheet[top : top + 22, left : left + 512] == 255).sum() > 200
        labels.add(sheet[top : top + 22, left : left + 512].tobytes())
    assert len(labels) == 3


@pytest.mark.parametrize("form", ["tiff", "zarr"])
def test_the_plan_counts_headers_and_coarser_levels_on_the_disk(cpu, scan, form):
    result = cpu(scan, {"output.format": form, "reconstruction.size": 1000}, "--dry-run")
    planned = re.search(r"^disk +(([\d.]+) MiB)$", result.stdout, re.M)
    assert f"disk: {planned[1]} needed" in result.stderr and float(planned[2]) > 10 * 4e6 / 2**20


def test_a_dry_run_states_the_disk_need_and_writes_nothing(cpu, scan, tmp_path):
    keys = {"output.path": tmp_path / "a" / "b", "output.format": "raw", "reconstruction.size": 1024}
    assert re.search(r"disk: 40\.0 MiB needed", cpu(scan, keys, "--dry-run").stderr)
    assert not (tmp_path / "a").exists()
