"""Reconstructions of public measured scans."""

import h5py
import numpy as np
import pytest
import tifffile
from reference import fbp_volume
from skimage.transform import iradon
from support import relative_rms


def test_tooth_equals_scikit_images_iradon(recon, public_data):
    path = public_data / "aps-tooth" / "tooth.h5"
    with h5py.File(path) as file:
        data, flats, darks, angles = (
            file[f"exchange/{name}"][:] for name in ("data", "data_white", "data_dark", "theta")
        )
    integrals = -np.log((data - darks.mean(0)) / (flats.mean(0) - darks.mean(0)))
    expected = np.stack([iradon(sinogram[:, 1:592].T, angles) for sinogram in integrals.swapaxes(0, 1)])
    inside = np.hypot(*np.mgrid[-295:296, -295:296]) < 280
    assert (
        relative_rms(recon(path, {"geometry.center": 296, "reconstruction.size": 591}).volume, expected, inside) < 0.01
    )
    first = recon(path, {"geometry.center": 296}).volume[0]
    assert first.sum() == pytest.approx(290.0, rel=0.005) and first.max() == pytest.approx(0.01145, rel=0.005)


def test_pin_from_its_tiff_series_equals_the_direct_sum(recon, public_data):
    folder = public_data / "diamond-pin"
    keys = {"input.flats": folder / "flat_00001.tiff", "input.darks": folder / "dark_00001.tiff", "input.views": ":90"}
    keys |= {"input.angle_start_deg": -88.2, "input.angle_step_deg": 2, "geometry.center": 85.75}
    result = recon(folder / "tiffs", keys)
    assert result.volume.shape == (135, 160, 160) and np.isfinite(result.volume).all() and "bad pixels" in result.stderr
    views = np.stack([tifffile.imread(path)[100:102] for path in sorted((folder / "tiffs").iterdir())[:90]])
    flat, dark = (tifffile.imread(keys[key])[100:102] for key in ("input.flats", "input.darks"))
    expected = fbp_volume(-np.log((views - dark) / (flat - dark)), -88.2 + 2 * np.arange(90), 85.75)
    assert relative_rms(result.volume[100:102], expected) < recon.rounding


def test_dead_pixels_of_the_neutron_scan_are_filled(recon, public_data):
    keys = {"input.values": "counts", "input.angle_last_deg": 360, "geometry.center": 245}
    result = recon(public_data / "neutron-rods" / "sinogram.tif", keys)
    assert "214 bad pixels" in result.stderr and "opaque" not in result.stderr
