"""Phase retrieval and the unsharp mask."""

import numpy as np
import pytest
from phantoms import DARK, FLAT, INTEGRALS, Ball, add_noise, to_counts, write_ball_scan, write_integrals
from scipy.ndimage import gaussian_filter
from support import assert_same_voxels, relative_rms

OPTICS = {"geometry.energy_kev": 20, "geometry.propagation_distance_mm": 30, "geometry.pixel_size_um": 2}
WAVELENGTH_DISTANCE = 1.239841984e-3 / 20 * 30e3 / 2**2  # in square pixels


def paganin(delta_beta):
    return OPTICS | {"phase.method": "paganin", "phase.delta_beta": delta_beta}


def filter_frames(frames, response, pad=128):
    padded = np.pad(frames, ((0, 0), (pad, pad), (pad, pad)), "edge")
    squared = np.fft.fftfreq(padded.shape[1])[:, None] ** 2 + np.fft.fftfreq(padded.shape[2]) ** 2
    return np.fft.ifft2(np.fft.fft2(padded) * response(squared))[:, pad:-pad, pad:-pad]


def volume_of_transmission(recon, scan, transmission):
    path = write_integrals(scan.path.with_name("filtered.h5"), -np.log(transmission), scan.angles)
    return recon(path, INTEGRALS | {"geometry.center": scan.center}).volume


def test_paganin_returns_the_attenuation_behind_fresnel_fringes(recon, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", 128, 1, 4, center=63.5, balls=[Ball(0, 0, None, 35, 0.002)])
    wave = np.exp(-gaussian_filter(scan.line_integrals[:1], (0, 0, 0.5)) / 2 * (1 + 300j))
    image = np.abs(filter_frames(wave, lambda squared: np.exp(-1j * np.pi * WAVELENGTH_DISTANCE * squared))) ** 2
    assert image.max() > 1.05, "the fringes are brighter than the open beam"
    scan.angles = np.arange(180.0)
    scan.data = to_counts(-np.log(image)).repeat(180, axis=0)
    volume = recon(scan.save(), paganin(300)).volume
    truth, clear = scan.truth()
    assert relative_rms(volume, truth, clear & (truth > 0)) < 0.03


@pytest.mark.parametrize("delta_beta", [5, 400])
def test_paganin_equals_a_whole_frame_filter_for_any_slab(recon, tmp_path, delta_beta):
    scan = add_noise(
        write_ball_scan(
            tmp_path / "scan.h5",
            48,
            150,
            12,
            balls=[Ball(3, 2, 60, 19, 0.04), Ball(-5, 0, 95, 14, 0.05)],
            dtype=np.float32,
        ),
        1e3,
    )
    transmission = filter_frames(
        (scan.data - DARK) / (FLAT - DARK), lambda f2: 1 / (1 + np.pi * WAVELENGTH_DISTANCE * delta_beta * f2)
    )
    whole = recon(scan, paganin(delta_beta)).volume
    assert relative_rms(whole, volume_of_transmission(recon, scan, transmission.real)) < 2e-3
    assert (
        relative_rms(recon(scan, paganin(delta_beta) | {"run.host_memory": "1200K", "run.threads": 1}).volume, whole)
        < 1e-3
    )
    assert_same_voxels(recon(scan, paganin(delta_beta) | {"run.devices": "0,0"}).volume, whole)


@pytest.mark.parametrize("delta_beta", [1, 3, 10, 300])
def test_paganin_behind_a_dense_body_does_not_depend_on_the_range_or_the_cap(recon, tmp_path, delta_beta):
    scan = write_ball_scan(tmp_path / "scan.h5", 96, 200, 40, balls=[Ball(2, 1, None, 42, 0.074)], dtype=np.float32)
    scan.data[:, :45] = scan.data[:, 150:] = FLAT
    assert (scan.save().data.min() - DARK) / (FLAT - DARK) < 0.002
    keys = paganin(delta_beta) | {"run.threads": 1}
    whole = recon(scan, keys).volume
    for rows, part in (("70:83", whole[70:83]), ("5::45", whole[5::45]), ("117", whole[117:118])):
        assert_same_voxels(recon(scan, keys | {"input.rows": rows}).volume, part)
    capped = recon(scan, keys | {"run.host_memory": "5M", "run.gpu_memory": "40M"}).volume
    assert recon.backend == "cuda" or not np.array_equal(capped, whole), "the cap lowers the blocks"
    assert max(relative_rms(capped[row], whole[row]) for row in range(45, 150)) < 1e-3


@pytest.mark.parametrize("key", OPTICS)
def test_paganin_names_the_missing_key(cpu, tmp_path, key):
    assert key in cpu(write_ball_scan(tmp_path / "scan.h5"), paganin(100) | {key: None}, status=2).stderr


def test_unsharp_mask(recon, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", 48, 80, 20, dtype=np.float32)
    transmission = np.exp(-scan.line_integrals)
    sharpened = 1.6 * transmission - 0.6 * gaussian_filter(transmission, (0, 2, 2), mode="nearest", truncate=4.5)
    volume = recon(scan, {"phase.unsharp_sigma_px": 2, "phase.unsharp_amount": 0.6}).volume
    assert relative_rms(volume, volume_of_transmission(recon, scan, sharpened)) < recon.rounding
