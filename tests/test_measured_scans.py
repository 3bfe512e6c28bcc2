"""Reconstructions of public measured scans."""

import h5py
import numpy as np
import pytest
import tifffile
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


def test_pin_from_its_tiff_series_keeps_each_rows_attenuation(recon, public_data):
    """Every view of a slice sums to the slice's own sum."""
    folder = public_data / "diamond-pin"
    keys = {
        "input.flats": folder / "flat_00001.tiff",
        "input.darks": folder / "dark_00001.tiff",
        "correction.beam": "borders",
    }
    keys |= {"input.angle_start_deg": -88.2, "input.angle_step_deg": 2, "geometry.center": 85.75}
    result = recon(folder / "tiffs", keys)
    assert result.volume.shape == (135, 160, 160) and np.isfinite(result.volume).all() and "bad pixels" in result.stderr
    views = np.stack([tifffile.imread(path)[90:110] for path in sorted((folder / "tiffs").iterdir())])
    flat, dark = (tifffile.imread(keys[key])[90:110] for key in ("input.flats", "input.darks"))
    transmission = (views - dark) / (flat - dark)
    air = np.maximum(transmission[..., :5].mean(2), transmission[..., -5:].mean(2))[..., None]
    assert relative_rms(result.volume[90:110].sum((1, 2)), -np.log(transmission / air).sum(2).mean(0)) < 0.02
