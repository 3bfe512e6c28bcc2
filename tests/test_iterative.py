"""SIRT, CGLS and TV-regularised reconstruction: against plain NumPy, against the truth, and under any division."""

import re

import numpy as np
import pytest
import reference
import scipy.sparse.linalg
import tifffile
from phantoms import (
    DARK,
    INTEGRALS,
    Ball,
    add_noise,
    asymmetric_balls,
    foam,
    project,
    smooth_volume,
    true_volume,
    write_ball_scan,
    write_integrals,
)
from support import assert_same_voxels, relative_rms

METHODS = ["sirt", "cgls", "tv"]
TV = {"reconstruction.method": "tv"}
DENOISED_FBP = {"denoise.method": "tv"}


def method(name, iterations=None, **keys):
    keys |= {"method": name, "iterations": iterations}
    return {f"reconstruction.{key}": value for key, value in keys.items()}


def turn(views, degrees=180):
    return np.arange(views) * degrees / views


def logged(result, key):
    return re.search(rf"^{key} = (.*)$", (result.folder / "recon.ini").read_text(), re.M)[1]


@pytest.fixture
def small(path):
    """An odd width, and centre shifts that no view shares."""
    return write_ball_scan(path, width=45, rows=3, views=30, dtype=np.float32)


@pytest.mark.parametrize("nonnegative", ["yes", "no"])
def test_sirt_is_the_textbook_iteration(recon, small, nonnegative):
    result = recon(small, method("sirt", 30, mask="none", field_size=45, nonnegative=nonnegative))
    matrix = reference.joseph_matrix(small.angles, 45, small.center, 45)
    squares = 0
    for row in range(3):
        expected, misfits = reference.sirt(matrix, small.line_integrals[:, row].ravel(), 30, nonnegative == "yes")
        assert relative_rms(result.volume[row].ravel(), expected) < recon.rounding
        squares += np.square(misfits)
    assert result.record["residuals"] == pytest.approx(np.sqrt(squares) / np.linalg.norm(small.line_integrals), 0.01)
    assert "Residual of each iteration" in (result.folder / "report.html").read_text()
    assert (result.volume.min() >= 0) == (nonnegative == "yes")


def test_cgls_takes_the_steps_of_lsqr(recon, small):
    volume = recon(small, method("cgls", 5, mask="none", field_size=45, precision="single")).volume
    matrix = reference.joseph_matrix(small.angles, 45, small.center, 45)
    for row in range(3):
        expected = scipy.sparse.linalg.lsqr(matrix, small.line_integrals[:, row].ravel(), 0, 0, 0, 0, 5)[0]
        assert relative_rms(volume[row].ravel(), expected) < 1e-3


def test_sirt_agrees_with_astra(recon, path):
    astra = pytest.importorskip("astra")
    scan = write_ball_scan(path, width=64, rows=1, views=40, center=31.5, dtype=np.float32)
    slice_geometry = astra.create_vol_geom(64, 64)
    geometry = astra.create_proj_geom("parallel", 1.0, 64, np.deg2rad(scan.angles))
    projector = astra.create_projector("linear", geometry, slice_geometry)
    _, expected = astra.create_reconstruction("SIRT", projector, scan.line_integrals[:, 0], 100)
    astra.clear()
    assert relative_rms(recon(scan, method("sirt", 100, mask="none", nonnegative="no")).volume[0], expected) < 0.02


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("degrees", [180, 360])
def test_flat_regions_keep_their_values(recon, path, name, degrees):
    scan = write_ball_scan(path, width=72, rows=1, angles=turn(61, degrees))
    truth, clear = scan.truth()
    volume = recon(scan, method(name)).volume
    for level in np.unique(truth[clear]):
        assert abs(volume[clear & (truth == level)].mean() - level) <= 0.02 * max(level, 1 / 72)


@pytest.mark.parametrize("name", METHODS)
def test_binning_units_and_a_region(recon, path, name):
    scan = write_ball_scan(path, width=96, rows=4, views=70)
    keys = {"input.binning": 2, "output.units": "per_cm", "geometry.pixel_size_um": 5}
    whole = recon(scan, keys | method(name)).volume
    truth, clear = true_volume(scan.balls, [0.5, 2.5], 48, pixel=2)
    assert whole[clear].sum() == pytest.approx(truth[clear].sum() / 5e-4, rel=0.01)
    part = recon(scan, keys | method(name, region_x="7:30", region_y="11:40")).volume
    assert_same_voxels(part, whole[:, 11:40, 7:30])


def write_foam(path, seed, angles, noise=0.0, width=192, rows=1):
    """The scan's keys, and the truth. `noise` is in pixels of foam."""
    balls = foam(width, seed, rows=rows if rows > 1 else None)
    integrals = project(balls, angles, rows, width, (width - 1) / 2)
    write_integrals(path, integrals + np.random.default_rng(seed).normal(0, noise / width, integrals.shape), angles)
    return INTEGRALS | {"geometry.center": (width - 1) / 2}, smooth_volume(balls, rows, width)


@pytest.mark.parametrize(
    ("angles", "noise", "best"),
    [(turn(24), 0, 0.07), (turn(48), 3, 0.12), (turn(48, 120), 1, 0.14), (turn(48, 120), 3, 0.14)],
    ids=["sparse", "noisy", "wedge", "noisy wedge"],
)
def test_tv_by_default_is_near_the_best_tuned_and_beats_denoised_fbp(recon, path, angles, noise, best):
    keys, truth = write_foam(path, 11, angles, noise)
    error = relative_rms(recon(path, keys | TV).volume, truth)
    assert error < 1.25 * best
    assert error < relative_rms(recon(path, keys | DENOISED_FBP).volume, truth)


def test_tv_recovers_the_tooth_from_every_eighth_view(recon, public_data):
    path, keys = public_data / "aps-tooth" / "tooth.h5", {"input.binning": 2, "geometry.center": 296}
    truth = recon(path, keys).volume
    keys |= {"input.views": "::8"}
    error = relative_rms(recon(path, keys | TV).volume, truth)
    assert error < 1.25 * 0.11
    assert error < relative_rms(recon(path, keys | DENOISED_FBP).volume, truth)


@pytest.mark.parametrize("weight", ["auto", 0.003])
def test_more_iterations_do_not_make_tv_worse(recon, path, weight):
    keys, truth = write_foam(path, 12, turn(30), noise=1.5, width=96)
    usual, more, most = (recon(path, keys | method("tv", count, tv_weight=weight)).volume for count in (50, 200, 600))
    assert relative_rms(most, more) < 0.5 * relative_rms(more, usual)
    assert relative_rms(most, truth) < 1.05 * relative_rms(usual, truth)


def test_neighbouring_slices_help_tv(recon, path):
    keys, truth = write_foam(path, 13, turn(30), noise=2, width=64, rows=9)
    alone = recon(path, keys | TV | {"input.rows": "4:5"}).volume[0]
    assert relative_rms(recon(path, keys | TV).volume[4], truth[4]) < 0.85 * relative_rms(alone, truth[4])


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("diameter", [1.2, 2.5])
def test_a_wide_sample_gets_no_bright_rim(recon, path, name, diameter):
    balls = [Ball(0, 0, None, diameter * 32, 0.01), Ball(8, -5, None, 9, 0.01)]
    scan = write_ball_scan(path, width=64, rows=1, views=80, center=31.5, balls=balls)
    result = recon(scan, method(name))
    radius, (truth, clear) = np.hypot(*(np.indices((64, 64)) - 31.5)), scan.truth()
    middle, rim = clear[0] & (truth[0] < 0.015) & (radius < 20), (radius > 29) & (radius < 32)
    volume, plain = result.volume[0], recon(scan).volume[0]
    level = volume[middle].mean()
    assert plain[rim].mean() - plain[middle].mean() < volume[rim].mean() - level < 0.15 * 0.01
    assert abs(volume[clear[0] & (truth[0] > 0.015)].mean() - level - 0.01) < 0.1 * 0.01
    assert int(logged(result, "field_size")) > 64


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("center", [7.3, 40.2])
def test_half_acquisitions(recon, path, name, center):
    scan = write_ball_scan(path, width=48, rows=1, center=center, angles=turn(120, 360), balls=asymmetric_balls(80, 1))
    result = recon(scan, method(name))
    truth, clear = scan.truth(result.volume.shape[1])
    assert relative_rms(result.volume, truth, clear) < 0.05
    assert int(logged(result, "field_size")) == result.volume.shape[1]


@pytest.mark.parametrize("name", METHODS)
def test_opaque_rays_carry_no_weight(recon, path, name):
    scan = write_ball_scan(path, width=80, rows=1, views=100)
    metal = [Ball(10, -18, None, 3, 1), Ball(-18, 2, None, 2, 1)]
    scan.data[project(metal, scan.angles, 1, 80, scan.center) > 0] = DARK
    truth, clear = true_volume([*scan.save().balls, *metal], [0], 80)
    assert relative_rms(recon(scan).volume, truth, clear & (truth < 1)) > 1
    assert relative_rms(recon(scan, method(name)).volume, truth, clear & (truth < 1)) < 0.15


@pytest.fixture
def tall(path):
    return add_noise(write_ball_scan(path, width=32, rows=150, views=12, balls=foam(32, 3, 8, rows=150)), 3000)


@pytest.mark.parametrize("name", METHODS)
def test_the_bytes_do_not_depend_on_caps_workers_or_shards(recon, tall, tmp_path, name):
    keys = method(name, 6) | {"correction.rings": "mean", "output.type": "uint16"}
    whole = recon(tall, keys)
    cap = "run.gpu_memory" if recon.backend == "cuda" else "run.host_memory"
    least = "1K"
    for _ in range(2):  # The first refusal does not know the output format yet.
        refusal = recon(tall, keys | {cap: least}, status=None).stderr
        least = re.search(r"needs ([\d.]+) (.)iB|$", refusal).expand(r"\1\2") or least
    assert_same_voxels(recon(tall, keys | {cap: least}).volume, whole.volume)
    shared = recon(tall, keys | {"run.threads": 1, "run.devices": "0,0"})
    for shard in (2, 0, 1):
        parts = recon(tall, keys | {"output.path": tmp_path / "shards"}, "--shard", f"{shard}/3")
    for other in (shared, parts):
        assert_same_voxels(other.volume, whole.volume)
        assert other.record["residuals"] == pytest.approx(whole.record["residuals"], 1e-6)


def test_the_memory_of_tv_does_not_grow_with_the_rows(recon, tmp_path):
    needed = set()
    for rows in (200, 400):
        scan = write_ball_scan(tmp_path / f"{rows}.h5", width=32, rows=rows, views=6)
        needed.add(re.search(r"slabs of \d+, (.*?) of GPU memory", recon(scan, TV, "--dry-run").stdout)[1])
    assert len(needed) == 1


def test_denoising_follows_an_iterative_method(recon, tall):
    keys = method("sirt", 5) | {"input.rows": "70:80"}
    plain = recon(tall, keys).volume
    smooth = recon(tall, keys | {"denoise.method": "gaussian", "denoise.gaussian_sigma_px": 1}).volume
    assert 0.01 < relative_rms(smooth, plain) < 0.2
    assert np.abs(np.diff(smooth, axis=0)).mean() < 0.8 * np.abs(np.diff(plain, axis=0)).mean()


def test_the_saved_parameters_repeat_the_run(recon, tall, tmp_path):
    first = recon(tall, method("tv", 4) | {"input.rows": "60:70"})
    assert float(logged(first, "tv_weight")) > 0
    assert_same_voxels(recon.repeat(first).volume, first.volume)


@pytest.mark.parametrize("name", METHODS)
def test_the_gpu_is_within_a_hundredth_of_the_cpu(gpu, cpu, path, name):
    keys, _ = write_foam(path, 14, turn(47), noise=1, width=139, rows=21)
    keys |= method(name)
    assert relative_rms(gpu(path, keys).volume, cpu(path, keys).volume) < 0.01


def test_a_sweep_over_the_weight(cpu, path, out):
    keys, _ = write_foam(path, 15, turn(20), noise=1, width=48)
    cpu(path, keys | TV | {"output.path": out}, "--sweep", "reconstruction.tv_weight=0.0005,0.01")
    files = sorted(out.with_name("out_try").glob("*.tif"))
    for file, weight in zip(files, (0.0005, 0.01), strict=True):
        assert_same_voxels(tifffile.imread(file), cpu(path, keys | method("tv", tv_weight=weight)).volume[0])


def test_missing_slices_are_made_again_with_the_same_bytes(cpu, tall, out):
    keys = method("tv", 5) | {"output.path": out}
    whole = cpu(tall, keys).volume
    for number in (0, 40, 41, 47, 120):
        (out / f"slice_{number:05}.tif").unlink()
    assert_same_voxels(cpu(tall, keys).volume, whole)


def test_cgls_cannot_be_kept_from_negative_values(cpu, small):
    assert "reconstruction.nonnegative" in cpu(small, method("cgls", nonnegative="yes"), status=2).stderr
