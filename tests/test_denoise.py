"""Total-variation and Gaussian denoising, against scikit-image and SciPy."""

import numpy as np
import pytest
from phantoms import INTEGRALS, add_noise, write_ball_scan, write_integrals
from scipy.ndimage import gaussian_filter
from skimage.restoration import denoise_tv_chambolle
from support import assert_same_voxels, relative_rms
from test_streaming import cap_key, tight_caps

SQUARE = {"reconstruction.mask": "none"}


def tv(weight, **keys):
    return {"denoise.method": "tv", "denoise.tv_weight": weight} | {
        f"denoise.{key}": value for key, value in keys.items()
    }


def gradient(u, inside=True, spacing=(1, 1, 1)):
    """Forward differences along z, y and x; zero wherever either voxel is outside."""
    inside = np.broadcast_to(inside, u.shape)
    return np.stack(
        [
            np.diff(u, axis=axis, append=u.take([-1], axis)) * (inside & np.roll(inside, -1, axis)) / spacing[2 - axis]
            for axis in range(3)
        ]
    )


def energy(u, f, weight):
    u = u.astype(np.float64)
    return weight * np.linalg.norm(gradient(u), axis=0).sum() + ((u - f) ** 2).sum() / 2


def minimiser(f, weight, inside, spacing):
    """By accelerated projected gradients on the dual: another method than the product's."""

    def primal(p):
        return f + weight * sum(np.diff(p[axis], axis=axis, prepend=0) / spacing[2 - axis] for axis in range(3))

    p = ahead = np.zeros((3, *f.shape))
    step = 1 / (weight * sum(4 / h**2 for h in spacing))
    for n in range(800):
        moved = ahead + step * gradient(primal(ahead), inside, spacing)
        moved /= np.maximum(np.linalg.norm(moved, axis=0), 1)
        p, ahead = moved, moved + n / (n + 3) * (moved - p)
    return primal(p)


def primal_dual(f, weight, iterations):
    """Chambolle and Pock's iterations on the whole volume at once. Zeros are outside the mask."""
    u, lead, p, tau = f, f, np.zeros((3, *f.shape)), 1
    for _ in range(iterations):
        p += gradient(lead, f != 0) / (tau * weight * (12 if len(f) > 1 else 8))
        p /= np.maximum(np.linalg.norm(p, axis=0), 1)
        divergence = sum(np.diff(p[axis], axis=axis, prepend=0) for axis in range(3))
        updated, theta = (u + tau * (f + weight * divergence)) / (1 + tau), 1 / np.sqrt(1 + tau)
        u, lead, tau = updated, updated + theta * (updated - u), tau * theta
    return u


def scan_of_noise(tmp_path, rows, size):
    """A scan and its keys. Each voxel differs much from its neighbours, so a wrong neighbour shows."""
    integrals = np.random.default_rng(0).normal(size=(12, rows, size))
    keys = INTEGRALS | {"geometry.center": size / 2, "reconstruction.precision": "single"}
    return write_integrals(tmp_path / "scan.h5", integrals, np.arange(12) * 15), keys


@pytest.fixture
def noisy(tmp_path):
    return add_noise(write_ball_scan(tmp_path / "scan.h5", 37, 14), 3000)


@pytest.mark.parametrize("rows", ["all", "middle"])
@pytest.mark.parametrize("weight", [0.001, 0.004])
def test_tv_reaches_scikit_images_minimiser(recon, noisy, rows, weight):
    keys = SQUARE | {"input.rows": rows}
    f = recon(noisy, keys).volume.astype(np.float64)
    expected = denoise_tv_chambolle(f.squeeze(), weight, eps=1e-12, max_num_iter=1500).reshape(f.shape)
    volume = recon(noisy, keys | tv(weight), env={"RECON_DEBUG": "1"}).volume
    assert relative_rms(f, expected) > 0.05
    assert relative_rms(volume, expected) < 0.02
    assert energy(volume, f, weight) == pytest.approx(energy(expected, f, weight), rel=0.02)


def test_tv_with_spacing_and_the_circles_rim_as_a_border(recon, noisy):
    keys = {"reconstruction.size": 25}  # the sample fills it, so zeros that bled in would show
    f = recon(noisy, keys).volume.astype(np.float64)
    volume = recon(noisy, keys | tv(0.003, spacing="1, 1.5, 3", tv_iterations=500)).volume
    assert relative_rms(volume, minimiser(f, 0.003, f != 0, (1, 1.5, 3))) < 1e-3
    assert np.array_equal(volume == 0, f == 0)


@pytest.mark.parametrize(("rows", "size"), [(1, 113), (2, 57), (5, 56), (66, 61)])
def test_tv_makes_exactly_the_iterations_asked_for(recon, tmp_path, rows, size):
    """A GPU runs four passes at once, on tiles of 56 x 24 pixels. There is one pass more than there are iterations."""
    scan, keys = scan_of_noise(tmp_path, rows, size)
    f = recon(scan, keys).volume.astype(np.float64)
    for iterations in (1, 2, 3, 4, 7, 8):
        volume = recon(scan, keys | tv(0.05, tv_iterations=iterations)).volume
        assert np.abs(volume - primal_dual(f, 0.05, iterations)).max() < 1e-5 * np.abs(f).max()


@pytest.mark.parametrize("iterations", [2, 5])
def test_tv_gives_the_same_bytes_in_thin_slabs_and_short_ranges(recon, tmp_path, out, iterations):
    scan, keys = scan_of_noise(tmp_path, 17, 130)
    keys |= tv(0.05, tv_iterations=iterations) | {"run.threads": 2}
    whole = recon(scan, keys).volume
    caps = {slab: cap for (slab, tiles), cap in tight_caps(recon, scan, keys).items() if tiles < 5}
    assert min(caps) <= 8
    for slab in sorted(caps)[:3]:
        assert_same_voxels(recon(scan, keys | {cap_key(recon): caps[slab]}).volume, whole)
    for index in range(9):
        result = recon(scan, keys | {"output.path": out}, "--shard", f"{index}/9")
    assert_same_voxels(result.volume, whole)


@pytest.mark.parametrize("kilobytes", [64, 99])
def test_tv_gives_the_same_bytes_with_less_shared_memory(gpu, tmp_path, kilobytes):
    scan, keys = scan_of_noise(tmp_path, 9, 130)
    keys |= tv(0.05, tv_iterations=9)
    assert_same_voxels(gpu(scan, keys, env={"RECON_SHARED_KB": str(kilobytes)}).volume, gpu(scan, keys).volume)


@pytest.mark.parametrize("factor", [1e-4, 1e4])
def test_tv_scales_with_data_and_weight(recon, tmp_path, factor):
    integrals, angles = np.random.default_rng(0).normal(size=(30, 6, 24)), np.arange(30) * 6
    keys = INTEGRALS | {"geometry.center": 11, "reconstruction.precision": "single"}
    plain = recon(write_integrals(tmp_path / "a.h5", integrals, angles), keys | tv(0.05)).volume
    scaled = recon(write_integrals(tmp_path / "b.h5", factor * integrals, angles), keys | tv(0.05 * factor)).volume
    assert relative_rms(scaled, factor * plain.astype(np.float64)) < 1e-5


@pytest.mark.parametrize(
    ("photons", "rows", "window"), [(500, 12, "ramp"), (5000, 12, "ramp"), (100, 12, "hann"), (1000, 1, "ramp")]
)
def test_automatic_weight_removes_noise_and_is_recorded(recon, tmp_path, photons, rows, window):
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", 96, rows), photons)
    truth, _ = scan.truth()
    keys = {"reconstruction.filter": window}
    result = recon(scan, keys | tv("auto"))
    assert relative_rms(result.volume, truth) < 0.75 * relative_rms(recon(scan, keys).volume, truth)
    weight = result.record["tv_weight"]
    assert f"TV weight {weight:g}" in result.stderr
    assert np.array_equal(recon(scan, keys | tv(weight)).volume, result.volume)


@pytest.mark.parametrize("sigmas", [(1.5, 1.5, 1.5), (0.4, 2, 5), (70, 9, 0.7)])
def test_gaussian_equals_scipys(recon, tmp_path, sigmas):
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", 45, 90, 20), 300)
    keys = {"denoise.method": "gaussian", "denoise.gaussian_sigma_px": ",".join(map(str, sigmas))}
    radii = [int(np.ceil(sigma * np.sqrt(-2 * np.log(1e-4)))) for sigma in sigmas]
    expected = gaussian_filter(
        recon(scan, SQUARE).volume.astype(np.float64), sigmas[::-1], mode="nearest", radius=radii[::-1]
    )
    assert relative_rms(recon(scan, keys | SQUARE, env={"RECON_DEBUG": "1"}).volume, expected) < 1e-5
    assert relative_rms(recon(scan, keys).volume, expected * (recon(scan).volume != 0)) < 1e-3


def test_gaussian_radius_follows_epsilon(cpu, noisy):
    keys = SQUARE | {"denoise.method": "gaussian", "denoise.gaussian_sigma_px": 2, "denoise.gaussian_epsilon": 0.4}
    assert (
        relative_rms(cpu(noisy, keys).volume, gaussian_filter(cpu(noisy, SQUARE).volume, 2, mode="nearest", radius=3))
        < 1e-5
    )


@pytest.mark.parametrize("rows", [8, 100])
def test_automatic_range_is_taken_after_denoising(recon, tmp_path, rows):
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", 40, rows), 50)
    denoised, result = recon(scan, tv(0.03)).volume, recon(scan, tv(0.03) | {"output.type": "uint16"})
    low, high = result.record["range"]
    assert high - low < 0.5 * np.ptp(recon(scan).volume)
    assert np.abs(result.volume - np.clip((denoised - low) / (high - low), 0, 1) * 65535).max() < 0.52
