"""Other people's files: each is read as h5py or tifffile reads it, or is refused for the known reason."""

import shutil

import h5py
import numpy as np
import pytest
import tifffile
from phantoms import write_exchange
from scan_forms import assert_refused, nxtomo, run, store
from support import assert_same_voxels


def assert_reads_as(runner, scan, keys, views, angles, flats=None, darks=None):
    """The same volume as from a plain file of these arrays. Keys other than those that find the parts apply to both."""
    shared = {
        key: value
        for key, value in keys.items()
        if key in ("input.values", "input.rows") or not key.startswith("input.")
    }
    plain = write_exchange(runner.folder / "plain.h5", views, angles, flats, darks)
    result = run(runner, scan, keys)
    assert_same_voxels(result.volume, run(runner, plain, shared).volume)
    return result


def assert_image_reads_as(runner, scan, array, keys=None):
    views = array[:, None] if array.ndim == 2 else array
    keys = {
        "input.values": "line_integrals",
        "input.angle_step_deg": 45,
        "input.rows": "middle",
        "geometry.center": 9,
    } | (keys or {})
    assert_reads_as(runner, scan, keys, views, 45.0 * np.arange(len(views)))


def test_aps_tooth(cpu, public_data):
    scan = public_data / "aps-tooth/tooth.h5"
    with h5py.File(scan) as file:
        parts = [file["exchange"][name][:] for name in ("data", "theta", "data_white", "data_dark")]
    assert_reads_as(cpu, scan, {"geometry.center": 296, "input.rows": 0}, *parts)


def test_aps_metadata(cpu, public_data):
    scan = public_data / "aps-metadata/meta_mock.h5"
    assert_refused(cpu, scan, "6401 angles", "11 views")
    assert "1.18064 um" in run(cpu, scan, {"input.angle_last_deg": 180}, "--dry-run").stderr


def test_diamond_pin(cpu, public_data):
    folder = public_data / "diamond-pin"
    flat, dark = folder / "flat_00001.tiff", folder / "dark_00001.tiff"
    keys = {"input.flats": flat, "input.darks": dark, "geometry.center": 85.75, "input.rows": "60:64"}
    assert_refused(cpu, folder / "tiffs", "111 angles", "91 views", keys=keys | {"input.angles": folder / "angles.txt"})
    views = np.stack([tifffile.imread(file) for file in sorted((folder / "tiffs").iterdir())])
    keys |= {"input.angle_start_deg": -88.2, "input.angle_step_deg": 2}
    assert_reads_as(
        cpu, folder / "tiffs", keys, views, -88.2 + 2 * np.arange(91), tifffile.imread(flat), tifffile.imread(dark)
    )


def test_diamond_diad(cpu, public_data):
    scan = public_data / "diamond-diad/k11-18014.nxs"
    with h5py.File(scan) as file:
        names = ("imaging/data", "instrument/imaging/image_key", "imaging/gts_theta_value")
        frames, key, angles = (file["entry"][name][:] for name in names)
    result = run(cpu, scan, {"geometry.center": 12.5})
    assert "3001 of 22 rows x 26 columns" in result.stderr and result.stderr.count("100, by their key") == 2
    plain = nxtomo(cpu.folder / "plain.nx", frames=frames, key=key, angles=angles)
    assert_same_voxels(result.volume, run(cpu, plain, {"geometry.center": 12.5}).volume)


def test_diamond_i12_master(cpu, public_data, tmp_path):
    master = public_data / "diamond-i12-master/112482.nxs"
    assert_refused(cpu, master, "pco1-112482.hdf")
    with h5py.File(master) as file:
        key, angles = (
            file["entry1/tomo_entry"][name][:] for name in ("instrument/detector/image_key", "data/rotation_angle")
        )
    levels = np.choose(key.astype(int), [500, 1000, 50])[:, None, None]
    frames = (levels + np.random.default_rng(2).integers(0, 20, (len(key), 2, 16))).astype("u2")
    store(tmp_path / "pco1-112482.hdf", "entry/instrument/detector/data", frames)
    result = run(cpu, shutil.copy(master, tmp_path), {"geometry.center": 7.5})
    assert "3601 of 2 rows" in result.stderr and "0 to 360.015 degrees" in result.stderr
    plain = nxtomo(tmp_path / "plain.nx", frames=frames, key=key, angles=angles)
    assert_same_voxels(result.volume, run(cpu, plain, {"geometry.center": 7.5}).volume)


def test_diamond_dendrite(cpu, public_data):
    folder = public_data / "diamond-dendrite"
    keys = {"input.values": "line_integrals", "input.angles": folder / "angles.txt", "geometry.center": 629.25}
    keys["reconstruction.region_y"] = "600:640"
    views, angles = tifffile.imread(folder / "sinogram.tif")[:, None], np.loadtxt(folder / "angles.txt")
    assert "degrees (no unit" in assert_reads_as(cpu, folder / "sinogram.tif", keys, views, angles).stderr


def test_neutron_rods(cpu, public_data):
    scan = public_data / "neutron-rods/sinogram.tif"
    keys = {"input.angle_last_deg": 360, "geometry.center": 245}
    assert_refused(cpu, scan, "input.values", keys=keys, status=2)
    assert_reads_as(
        cpu, scan, keys | {"input.values": "counts"}, tifffile.imread(scan)[:, None], np.arange(459) * (360 / 458)
    )


@pytest.mark.parametrize("codec", ["blosc", "bshuf", "lz4", "lzf", "zstd"])
def test_hdf5_filters(cpu, public_data, codec):
    pytest.importorskip("hdf5plugin")
    scan = public_data / f"hdf5-filters/h5ex_d_{codec}.h5"
    with h5py.File(scan) as file:
        assert_image_reads_as(cpu, scan, file["DS1"][:], {"input.data": "/DS1"})


def test_blosc2_needs_its_plugin(cpu, public_data):
    scan, env = public_data / "hdf5-filters/h5ex_d_blosc2.h5", {"HDF5_PLUGIN_PATH": "/nonexistent"}
    assert_refused(cpu, scan, "Blosc2", "hdf5plugin", keys={"input.data": "/DS1"}, env=env)


@pytest.mark.parametrize(
    "name", ["minisblack-1c-8b.tiff", "minisblack-1c-16b.tiff", "test_float64_predictor2_be_lzw.tif"]
)
def test_grey_tiff_variants(cpu, public_data, name):
    pytest.importorskip("imagecodecs")
    scan = public_data / "tiff-variants" / name
    assert_image_reads_as(cpu, scan, tifffile.imread(scan))


@pytest.mark.parametrize("name", ["palette-1c-8b.tiff", "rgb-3c-16b.tiff"])
def test_colour_tiff_variants(cpu, public_data, name):
    assert_refused(cpu, public_data / "tiff-variants" / name, name, "colour")
