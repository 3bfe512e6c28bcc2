"""reconstruction.backprojection = fast, against the true phantom and the direct sum."""

import numpy as np
import pytest
from fast_errors import cylinders_on_the_axis, error_ratios
from phantoms import INTEGRALS, Ball, add_noise, foam, smooth_volume, write_ball_scan, write_integrals
from scipy.ndimage import uniform_filter
from support import assert_same_voxels, read_volume, relative_rms
from test_streaming import cap_key, tight_caps

FAST = {"reconstruction.backprojection": "fast"}
SINGLE = {"reconstruction.precision": "single"}
WIDTH, VIEWS = 200, 500  # three cells across, and enough views for two levels


def fast_volume(recon, scan, keys=None, **options):
    result = recon(scan, FAST | (keys or {}), "--verbose", **options)
    assert "\nresample " in result.stderr
    return result.volume


def foam_scan(tmp_path, width=WIDTH, views=VIEWS, **options):
    return write_ball_scan(tmp_path / "scan.h5", width, 1, views, balls=foam(width, 1, 10), **options)


def assert_as_accurate(fast, direct, truth):
    assert relative_rms(fast, truth) < 1.1 * relative_rms(direct, truth)


@pytest.mark.parametrize(("width", "views"), [(WIDTH, VIEWS), (385, 3100)], ids=["small cells", "large cells"])
def test_error_is_that_of_the_direct_sum(recon, tmp_path, width, views):
    """The rows have no noise, some, and so much that it is all of the error."""
    scan = foam_scan(tmp_path, width, views=views)
    noise = np.random.default_rng(0).normal(size=(views, 3, width)) * np.array([0, 0.01, 0.3])[:, None]
    path = write_integrals(tmp_path / "noisy.h5", scan.line_integrals + noise, scan.angles)
    keys, truth = INTEGRALS | {"geometry.center": scan.center}, smooth_volume(scan.balls, 1, width)[0]
    for fast, direct in zip(fast_volume(recon, path, keys), recon(path, keys).volume, strict=True):
        assert_as_accurate(fast, direct, truth)


@pytest.mark.parametrize(("center", "window"), [(103.5, "ramp"), (104, "ramp"), (103.5, "shepp-logan"), (104, "hann")])
def test_edges_around_the_axis_are_as_accurate_as_in_the_direct_sum(recon, tmp_path, center, window):
    cylinders = [rods for radius in (31, 57, 90) for rods in cylinders_on_the_axis(WIDTH, radius)]
    angles = np.linspace(0, 180, VIEWS, endpoint=False)
    keys = {"geometry.center": center, "reconstruction.filter": window}
    assert error_ratios(recon, cylinders, WIDTH, angles, keys).max() < 1.1
    noise = np.random.default_rng(0).normal(size=(VIEWS, 1, WIDTH))
    assert error_ratios(recon, cylinders[:1], WIDTH, angles, keys, noise).max() < 1.1


@pytest.mark.parametrize("precision", ["mixed", "single"])
def test_flat_regions_have_their_true_values(recon, tmp_path, precision):
    scan = write_ball_scan(tmp_path / "scan.h5", WIDTH, 2, VIEWS)
    truth, clear = scan.truth()
    errors = uniform_filter(fast_volume(recon, scan, {"reconstruction.precision": precision}) - truth, (1, 5, 5))
    flat = uniform_filter(clear * 1.0, (1, 5, 5)) > 0.999
    assert flat.mean() > 0.4 and np.abs(errors[flat]).max() < 0.01 / WIDTH


def test_noise_is_even_across_a_cell(recon, tmp_path):
    integrals = np.random.default_rng(0).normal(size=(VIEWS, 8, WIDTH))
    path = write_integrals(tmp_path / "noise.h5", integrals, np.linspace(0, 180, VIEWS, endpoint=False))
    keys = INTEGRALS | {"geometry.center": 99.2}
    fast, direct = fast_volume(recon, path, keys), recon(path, keys).volume
    x = np.arange(WIDTH) % 96 - 47.5
    from_middle = np.hypot(x, x[:, None])
    middle, corners = (fast[:, where].std() / direct[:, where].std() for where in (from_middle < 25, from_middle > 60))
    assert 0.95 * middle < corners < middle < 1.1


ANGLES = {
    "golden": np.arange(VIEWS) * 137.50776,
    "scattered": np.random.default_rng(0).uniform(-400, 400, 900),
    "full turn with its end": np.linspace(0, 360, 601),
    "backwards": np.linspace(123, -57, VIEWS),
    "wedge": np.linspace(130, 250, VIEWS),
    "crowded": np.r_[np.linspace(0, 180, 300, endpoint=False), np.linspace(40, 40.2, 300)],
    "few directions": np.repeat(np.arange(25) * 7.2, 20),
}


@pytest.mark.parametrize("name", ANGLES)
def test_any_angles(recon, tmp_path, name):
    scan = foam_scan(tmp_path, angles=ANGLES[name])
    assert_as_accurate(fast_volume(recon, scan), recon(scan).volume, smooth_volume(scan.balls, 1, WIDTH))
    smooth = {"reconstruction.filter": "hann", "reconstruction.cutoff": 0.3}
    assert relative_rms(fast_volume(recon, scan, smooth), recon(scan, smooth).volume) < 2e-3


def test_shifts(recon, tmp_path):
    shifts = np.random.default_rng(0).uniform(-4, 4, VIEWS)
    np.savetxt(tmp_path / "shifts.txt", shifts)
    scan = foam_scan(tmp_path, center=99.5 + shifts)
    keys = {"geometry.center": 99.5, "geometry.shifts": "shifts.txt"}
    truth = smooth_volume(scan.balls, 1, WIDTH)
    fast = fast_volume(recon, scan, keys)
    assert relative_rms(fast, truth) < 0.08
    assert_as_accurate(fast, recon(scan, keys).volume, truth)


@pytest.mark.parametrize("center", [20.3, 101.6])
def test_half_acquisition(recon, tmp_path, center):
    balls = foam(WIDTH, 1)
    scan = write_ball_scan(tmp_path / "scan.h5", 123, 1, center=center, angles=np.arange(720) / 2, balls=balls)
    fast = fast_volume(recon, scan)
    assert fast.shape[-1] > WIDTH
    assert_as_accurate(fast, recon(scan).volume, smooth_volume(balls, 1, fast.shape[-1]))


@pytest.mark.parametrize(
    "keys",
    [
        {"reconstruction.size": 97},
        {"reconstruction.size": 431, "reconstruction.mask": "none"},
        {"reconstruction.padding": "zero", "reconstruction.mask": "none"},
        {"reconstruction.filter": "none"},
        {"input.binning": 2},
    ],
    ids=str,
)
def test_other_keys_mean_what_they_do_in_the_direct_sum(recon, tmp_path, keys):
    balls = [*foam(WIDTH, 1), Ball(10, -5, None, 130, 0.002)]  # wider than the field
    scan = write_ball_scan(tmp_path / "scan.h5", WIDTH, 2, VIEWS, balls=balls)
    keys = {"reconstruction.filter": "hann", "reconstruction.cutoff": 0.3} | keys
    fast, direct = fast_volume(recon, scan, keys), recon(scan, keys).volume
    assert relative_rms(fast, direct) < 2e-3 and np.array_equal(fast == 0, direct == 0)


@pytest.mark.parametrize("mask", ["circle", "none"])
def test_a_region_is_part_of_the_whole(recon, tmp_path, mask):
    scan, keys = add_noise(foam_scan(tmp_path), 1e3), {"reconstruction.mask": mask}
    whole = fast_volume(recon, scan, keys)
    for x, y in ((np.s_[101:200], np.s_[7:99]), (np.s_[95:97], np.s_[130:131])):
        region = {"reconstruction.region_x": f"{x.start}:{x.stop}", "reconstruction.region_y": f"{y.start}:{y.stop}"}
        assert relative_rms(fast_volume(recon, scan, keys | region), whole[:, y, x]) < recon.rounding


def test_each_slice_keeps_its_accuracy_at_any_scale(recon, tmp_path):
    """Equal views of alternating signs give the largest filtered values, and their sums in each direction the largest
    resampled ones."""
    scales = np.array([1, 2.0**-60, 2.0**50])
    integrals = np.broadcast_to(scales[:, None] * (-1) ** np.arange(WIDTH), (5000, 3, WIDTH))
    path = write_integrals(tmp_path / "bars.h5", integrals, np.linspace(0, 1, 5000))
    keys = INTEGRALS | {"geometry.center": 99.2, "input.checks": "no", "input.angle_unit": "degrees"}
    expected = fast_volume(recon, path, keys | SINGLE)[0]
    for pixels, scale in zip(fast_volume(recon, path, keys), scales, strict=True):
        assert relative_rms(pixels / scale, expected) < 2 * recon.rounding


@pytest.mark.parametrize(("width", "views"), [(WIDTH, 479), (95, VIEWS)])
def test_few_views_and_small_slices_get_the_direct_sum(recon, tmp_path, width, views):
    scan = write_ball_scan(tmp_path / "scan.h5", width, 1, views)
    assert_same_voxels(recon(scan, FAST).volume, recon(scan).volume)


@pytest.mark.parametrize(
    ("backend", "keys"), [("cpu", {}), ("gpu", {}), ("gpu", SINGLE)], ids=["cpu", "gpu", "gpu single"]
)
def test_same_bytes_from_any_split(request, tmp_path, backend, keys):
    recon = request.getfixturevalue(backend)
    rows, size = (70, 900) if recon.backend == "cuda" else (18, 230)  # two slabs, and two batches in a thin one
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", 40, rows, VIEWS), 2000)
    keys = keys | FAST | {"reconstruction.size": size, "run.threads": 2}
    whole = fast_volume(recon, scan, keys)
    caps = list(tight_caps(recon, scan, keys).values())[:2]
    for split in ({"run.threads": 3, "run.devices": "0,0"}, {cap_key(recon): caps[-1]}):
        assert_same_voxels(fast_volume(recon, scan, keys | split, env={"RECON_DEBUG": "1"}), whole)
    for shard in ("1/2", "0/2"):
        recon(scan, keys | {"output.path": "shards"}, "--shard", shard)
    assert_same_voxels(read_volume(tmp_path / "shards"), whole)
    assert_same_voxels(fast_volume(recon, scan, keys | {"input.rows": 5, "run.threads": 1})[:1], whole[5:6])


def test_denoising_tiles_give_the_same_bytes(recon, tmp_path):
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", 40, 2, VIEWS), 2000)
    keys = FAST | {"denoise.method": "gaussian", "denoise.gaussian_sigma_px": "1, 1, 8", "run.threads": 2}
    keys["reconstruction.size"] = 4000 if recon.backend == "cuda" else 400
    cap = next(cap for (_, tiles), cap in tight_caps(recon, scan, keys).items() if tiles > 1)
    assert_same_voxels(fast_volume(recon, scan, keys | {cap_key(recon): cap}), fast_volume(recon, scan, keys))


def test_every_vector_width_gives_the_same_bytes(cpu, tmp_path):
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", 100, 16, VIEWS), 1e3)
    assert_same_voxels(fast_volume(cpu, scan, env={"RECON_CPU_VECTORS": "portable"}), fast_volume(cpu, scan))


def test_keys_that_do_not_go_with_it(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", 16, 1)
    refusal = cpu(scan, FAST | {"reconstruction.interpolation": "nearest"}, status=2).stderr
    assert "reconstruction.backprojection = fast" in refusal and "reconstruction.interpolation" in refusal
    sirt = {"reconstruction.method": "sirt", "reconstruction.iterations": 2}
    result = cpu(scan, FAST | sirt)
    assert "reconstruction.backprojection has no effect" in result.stderr
    assert_same_voxels(result.volume, cpu(scan, sirt).volume)


def test_a_folder_is_not_finished_by_the_other_method(cpu, tmp_path):
    scan, keys = write_ball_scan(tmp_path / "scan.h5", 16, 2), {"output.path": "out"}
    cpu(scan, keys, "--shard", "0/2")
    assert "reconstruction.backprojection" in cpu(scan, keys | FAST, "--shard", "1/2", status=2).stderr


def test_inspect_proposes_it_for_large_scans(cpu, tmp_path):
    def proposed(scan, *keys):
        text = cpu.raw("--inspect", scan.path, *cpu.arguments(dict(keys))).stdout
        assert "WARNING: at this size" not in text
        return "\nbackprojection = fast\n" in text

    assert not proposed(write_ball_scan(tmp_path / "few.h5", 1000, 1, 300))
    assert not proposed(write_ball_scan(tmp_path / "narrow.h5", 100, 1, 1000))
    scan = write_ball_scan(tmp_path / "scan.h5", 1000, 1, 1000)
    assert proposed(scan)
    assert not proposed(scan, ("reconstruction.interpolation", "nearest"))


@pytest.mark.parametrize(
    ("shape", "keys"),
    [((301, 83, 700), {}), ((301, 19, 700), SINGLE), ((1700, 2, 4300), {})],
    ids=["two slabs", "single", "batches of large cells"],
)
def test_gpu_agrees_with_cpu(gpu, cpu, tmp_path, shape, keys):
    width, rows, views = shape
    angles = np.linspace(0, 360, views, endpoint=False)
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", width, rows, angles=angles), 1e4)
    assert relative_rms(fast_volume(gpu, scan, keys), fast_volume(cpu, scan, keys)) < (2e-4 if keys else 2e-3)
