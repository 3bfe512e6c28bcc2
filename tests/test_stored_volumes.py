"""input.values = volume: denoising, cropping, binning and converting a volume that is already stored."""

import shutil

import h5py
import numpy as np
import pytest
import tifffile
from folders import FORMATS, assert_same_folder, contents, edit_record, the_error
from phantoms import add_noise, write_ball_scan
from scipy import ndimage
from support import assert_same_voxels, relative_rms
from test_streaming import cap_key, tight_caps

VOLUME = {"input.values": "volume"}
TV = {"denoise.method": "tv", "denoise.tv_iterations": 6}
VOXEL_FILES = {"tiff": "slice_*.tif", "tiff-stack": "volume.tif", "hdf5": "volume.h5", "raw": "volume.vol"}


def write_volume(path, voxels, **storage):
    with h5py.File(path, "w") as file:
        file.create_dataset("entry/data/data", data=voxels, **storage)
    return path


def random_volume(shape=(11, 23, 18)):
    return np.random.default_rng(0).normal(1, 0.1, shape).astype(np.float32)


def physical(result):
    low, high = result.record["range"]
    return (low + result.volume * ((high - low) / np.iinfo(result.volume.dtype).max)).astype(np.float32)


@pytest.mark.parametrize("form", FORMATS)
def test_a_folder_comes_back_with_its_values_numbers_and_sizes(recon, scan, form):
    keys = {"output.format": form, "input.rows": "1::3", "geometry.pixel_size_um": 0.65, "output.units": "per_cm"}
    stored = recon(scan, keys)
    copy = recon(stored.folder, VOLUME)
    assert_same_voxels(copy.volume, stored.volume)
    for key in ("shape", "first_row", "row_step", "voxel_size_um", "units"):
        assert copy.record[key] == stored.record[key]
    assert copy.record["findings"] == [] and copy.record["center"] is None
    levels = recon(scan, keys | {"output.type": "uint8" if "hdf5" in form else "uint16"})
    assert_same_voxels(recon(levels.folder, VOLUME).volume, physical(levels))


@pytest.mark.parametrize("form", VOXEL_FILES)
def test_the_files_say_as_much_without_their_record(cpu, scan, form):
    keys = {"output.format": form, "output.type": "uint16", "input.rows": "::2"}
    stored = cpu(scan, keys | {"geometry.pixel_size_um": 0.65, "output.units": "per_cm"})
    expected = physical(stored)
    for _ in range(2):
        copy = cpu(stored.folder / VOXEL_FILES[form], VOLUME)
        assert_same_voxels(copy.volume, expected)
        assert copy.record["voxel_size_um"] == pytest.approx([1.3, 0.65, 0.65], rel=1e-6)
        assert copy.record["units"] == "1/cm"
        (stored.folder / "recon.json").unlink(missing_ok=True)


def test_the_same_range_keeps_the_levels(recon, scan):
    keys = {"output.type": "uint16", "output.range": "-0.02, 0.07"}
    stored = recon(scan, keys)
    assert_same_voxels(recon(stored.folder, VOLUME | keys | {"input.columns": "3:"}).volume, stored.volume[:, :, 3:])


def test_units_are_converted_through_any_binning(recon, scan):
    keys = {"geometry.pixel_size_um": 0.65, "input.binning": 2}
    halved = recon(recon(scan, keys).folder, VOLUME | {"input.binning": 2})
    assert halved.record["voxel_size_um"] == pytest.approx([2.6] * 3)
    per_cm = recon(halved.folder, VOLUME | {"output.units": "per_cm"})
    assert relative_rms(per_cm.volume, halved.volume * 1e4 / 0.65) < 1e-6


def test_foreign_volumes_keep_their_values(cpu, path, tmp_path):
    voxels = np.random.default_rng(0).integers(-900, 900, (5, 9, 12)).astype(np.int16)
    voxels[[0, 4]] = 0
    with h5py.File(path, "w") as file:
        data = file.create_dataset("a/b", data=voxels.astype(">f8"), chunks=(2, 4, 4), compression="gzip")
        data.attrs.update({"element_size_um": [3.0, 2.0, 2.0], "range": [0, 1]})
    (tmp_path / "series").mkdir()
    for z, image in enumerate(voxels):
        tifffile.imwrite(tmp_path / "series" / f"rec{z + 8}.tif", image)
    voxels.astype(">f4").tofile(tmp_path / "a.vol")
    info = "! PyHST_SLAVE VOLUME INFO FILE\r\nNUM_X =  12\r\nNUM_Y =  9\r\nNUM_Z = 5\r\nBYTEORDER = HIGHBYTEFIRST\r\n"
    (tmp_path / "a.vol.info").write_text(info)

    assert "/a/b (5 x 9 x 12)" in the_error(cpu(path, VOLUME, status=3))
    sources = [(path, {"input.data": "/a/b"}), (tmp_path / "series", {}), (tmp_path / "a.vol", {})]
    results = [cpu(source, VOLUME | keys) for source, keys in sources]
    for result in results:
        assert_same_voxels(result.volume, voxels.astype(np.float32))
    assert [result.record["voxel_size_um"] for result in results] == [[2, 2, 2], None, None]
    assert "lie 3 um apart" in results[0].stderr
    for wrong, named in [("= 5", "= 6"), ("= 5", "= 4"), ("NUM_Y", "NUM_W"), ("HIGHBYTE", "MIDDLE")]:
        (tmp_path / "a.vol.info").write_text(info.replace(wrong, named))
        assert "a.vol" in the_error(cpu(tmp_path / "a.vol", VOLUME, status=3))


def test_a_volume_of_pyhst_is_read(cpu, public_data):
    source = public_data / "pyhst" / "region.vol"
    result = cpu(source, VOLUME)
    assert_same_voxels(result.volume.ravel(), np.fromfile(source, "<f4"))


def test_rows_views_and_columns_are_z_y_and_x(recon, path):
    voxels = random_volume()
    write_volume(path, voxels)
    crop = {"input.rows": "1:10", "input.views": "4:22", "input.columns": "2:17"}
    assert_same_voxels(recon(path, VOLUME | crop).volume, voxels[1:10, 4:22, 2:17])
    binned = recon(path, VOLUME | crop | {"input.binning": 3})
    assert relative_rms(binned.volume, voxels[3:9, 6:21, 3:15].reshape(2, 3, 5, 3, 4, 3).mean((1, 3, 5))) < 1e-6
    assert binned.record["first_row"] == 1


def test_denoising_equals_that_of_the_run_which_made_the_volume(recon, path):
    noisy = add_noise(write_ball_scan(path, width=48, rows=12), 2000)
    unmasked = {"reconstruction.mask": "none"}
    stored = recon(noisy, unmasked).folder
    gaussian = {"denoise.method": "gaussian", "denoise.gaussian_sigma_px": 1.2}
    for keys in (TV | {"denoise.tv_weight": 0.002}, TV | {"output.type": "uint16"}, gaussian):
        later, direct = recon(stored, VOLUME | keys), recon(noisy, unmasked | keys)
        assert_same_voxels(later.volume, direct.volume)
        assert [later.record[key] for key in ("tv_weight", "range")] == [
            direct.record[k] for k in ("tv_weight", "range")
        ]


def test_a_mask_does_not_count_as_low_noise(cpu, path):
    scan = add_noise(write_ball_scan(path, width=160, rows=2), 2000)
    weight = cpu(cpu(scan).folder, VOLUME | TV).record["tv_weight"]
    assert weight == pytest.approx(cpu(scan, TV).record["tv_weight"], rel=0.1)


def test_any_split_gives_the_same_folder(recon, path, out):
    write_volume(path, random_volume((20, 810, 800) if recon.backend == "cuda" else (20, 170, 160)))
    keys = VOLUME | TV | {"input.binning": 2, "input.views": "3:", "output.type": "uint16"}
    whole = recon(path, keys)
    cap = next(cap for (_, tiles), cap in tight_caps(recon, path, keys).items() if tiles > 1)
    tiled = recon(path, keys | {cap_key(recon): cap})
    assert " tiles of " in tiled.stderr
    assert_same_folder(tiled.folder, whole.folder)
    for shard in (2, 0, 1):
        recon(path, keys | {"output.path": out, "run.devices": "0,0"}, "--shard", f"{shard}/3")
    assert_same_folder(out, whole.folder)
    (out / "slice_00004.tif").unlink()
    assert "wrote 1 slices" in recon.raw(out / "recon.ini").stderr
    assert_same_folder(out, whole.folder)
    binned = VOLUME | {"input.binning": 2}
    assert_same_voxels(recon(path, binned | {"input.rows": "6:14"}).volume, recon(path, binned).volume[3:7])


def test_voxels_that_are_no_numbers_become_zero_and_are_counted(recon, path):
    voxels = random_volume()
    voxels[2, 3, 4:7] = np.nan, -np.inf, 3e38
    voxels[7] = np.nan
    write_volume(path, voxels)
    result = recon(path, VOLUME | {"denoise.method": "gaussian", "denoise.gaussian_sigma_px": 1})
    expected = ndimage.gaussian_filter(np.where(np.abs(voxels) < 9, voxels, 0), 1, mode="nearest", truncate=5)
    assert relative_rms(result.volume, expected) < 1e-5
    (finding,) = result.record["findings"]
    assert (finding["code"], finding["value"]) == ("bad_pixels", 3 + 23 * 18) and "are NaN" in result.stderr


def test_keys_for_scans_are_idle(cpu, path):
    write_volume(path, random_volume())
    idle = {
        "input.flats": "absent.tif",
        "input.exclude": "auto, 3",
        "input.order": "projections",
        "geometry.center": 500,
        "correction.rings": "stripes",
        "reconstruction.method": "tv",
        "reconstruction.size": 8,
    }
    result = cpu(path, VOLUME | idle, "--strict")
    for key in idle:
        assert f"{key} has no effect with input.values = volume" in result.stderr
    assert_same_folder(result.folder, cpu(path, VOLUME).folder)
    assert "center" not in (result.folder / "recon.ini").read_text()
    assert "Rotation axis" not in (result.folder / "report.html").read_text()


@pytest.mark.parametrize(
    "key, value",
    [
        ("output.content", "sinograms"),
        ("reconstruction.region_y", "2:"),
        ("input.views", "::2"),
        ("input.views", "0:24"),
        ("input.views", "1:3"),
        ("output.units", "per_cm"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(cpu, path, key, value):
    write_volume(path, random_volume())
    keys = VOLUME | {"input.binning": 2, "geometry.pixel_size_um": 1, key: value}
    assert key.split(".")[1] in the_error(cpu(path, keys, status=2))


def test_a_folder_that_is_not_whole_is_refused(cpu, scan, out):
    keys = {"output.path": out}
    cpu(scan, keys, "--shard", "0/2")
    for source in (out, out / "slice_*.tif"):
        assert f"{out} is unfinished" in the_error(cpu(source, VOLUME, status=3))
    cpu(scan, keys)
    assert "set input.values = volume" in the_error(cpu(out, status=2))
    (out / "slice_00000.tif").unlink()
    assert "files were lost" in the_error(cpu(out, VOLUME, status=3))
    edit_record(out, lambda record: record.update(format_version=9))
    assert "newer recon" in the_error(cpu(out, VOLUME, status=3))
    (out / "recon.json").write_text("{")
    assert "recon.json is damaged" in the_error(cpu(out, VOLUME, status=3))
    shutil.rmtree(out)
    cpu(scan, keys | {"output.format": "hdf5-parts", "output.type": "uint8"})
    (out / "volume_part_03.h5").unlink()
    assert "volume_part_03.h5" in the_error(cpu(out, VOLUME, status=3))


@pytest.mark.parametrize("name", ["", "volume.h5"])
def test_the_input_folder_is_never_the_output(cpu, scan, name):
    folder = cpu(scan, {"output.format": "hdf5"}).folder
    before = contents(folder)
    result = cpu(folder / name, VOLUME | {"output.path": folder, "output.overwrite": "yes"}, status=2)
    assert "a folder of its own" in the_error(result) and contents(folder) == before
