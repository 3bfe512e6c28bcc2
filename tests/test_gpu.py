"""The GPU against the CPU, stage by stage, and what only a card can show."""

import shutil
import subprocess

import pytest
from divergent_scans import Beam
from phantoms import add_noise, write_ball_scan
from support import PROGRAM, assert_same_voxels, read_volume, relative_rms
from test_corrections import MENDING
from test_fast_backprojection import FAST
from test_phase import paganin

SINGLE = {"reconstruction.precision": "single"}
STAGES = {
    "mixed": ({}, 1e-3),
    "single": (SINGLE, 2e-4),
    "zingers": ({"correction.zingers": 0.05}, 2e-3),
    "wide zingers": ({"correction.zingers": 0.02, "correction.zinger_size_px": 11}, 2e-3),
    "flip": ({"input.flip": "vertical", "geometry.reverse_angles": "yes"}, 1e-3),
    "scales": ({"correction.flat_scale": 1.1, "correction.dark_scale": 0.5}, 1e-3),
    "hardening": ({"correction.beam_hardening": "0.3, -0.05", "correction.dark_level": 90}, 2e-3),
    "tilt": ({"geometry.tilt_deg": 4.5}, 2e-3),
    "binning": ({"input.binning": 3}, 2e-3),
    "beam": ({"correction.beam": "borders"}, 2e-3),
    "mean": ({"correction.rings": "mean"}, 2e-3),
    "stripes": ({"correction.rings": "stripes"}, 2e-3),
    "wavelet": ({"correction.rings": "wavelet"}, 2e-3),
    "paganin": (paganin(200) | {"phase.unsharp_sigma_px": 1, "phase.unsharp_amount": 0.7}, 2e-3),
    "cone": (Beam(900, center_row=-100.4).keys, 2e-3),
    "wide cone": (Beam(200).keys, 2e-3),
    "laminography": (Beam(lean_deg=-35).keys, 2e-3),
    "tv": ({"denoise.method": "tv", "denoise.tv_weight": 5e-4}, 1e-3),
    "gaussian": ({"denoise.method": "gaussian", "denoise.gaussian_sigma_px": "2, 1, 3"}, 1e-3),
}
EVERYTHING = {
    key: value for name in ("zingers", "beam", "stripes", "paganin", "tv") for key, value in STAGES[name][0].items()
}


@pytest.mark.parametrize("name", STAGES)
def test_gpu_agrees_with_cpu(gpu, cpu, tmp_path, name):
    keys, tolerance = STAGES[name]
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", 301, 83, 257), 1e4)
    assert relative_rms(gpu(scan, keys).volume, cpu(scan, keys).volume) < tolerance


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
@pytest.mark.parametrize(
    ("shape", "keys"),
    [
        ((33, 1, 7), {"reconstruction.mask": "none"}),
        ((65, 81, 131), {"reconstruction.size": 97, "reconstruction.region_x": "5:"}),
        (
            (65, 19, 37),
            SINGLE | {"reconstruction.interpolation": "nearest", "correction.rings": "wavelet"} | STAGES["gaussian"][0],
        ),
        ((45, 21, 23), EVERYTHING | {"input.binning": 2, "denoise.tv_iterations": 4, "output.type": "uint8"}),
        ((45, 21, 23), MENDING),
        ((9, 2, 7), MENDING | {"correction.zinger_size_px": 15}),
        ((45, 21, 23), {"geometry.tilt_deg": -5}),
        ((49, 17, 23), {"geometry.align": "both", "geometry.tilt_deg": 1}),
        ((67, 70, 19), Beam(150, center_row=20.3).keys | {"reconstruction.mask": "none"}),
        ((41, 37, 11), Beam(23).keys | {"input.rows": "1:"}),
        ((45, 39, 270), Beam(lean_deg=-60).keys | {"reconstruction.region_x": "5:"}),
        ((33, 9, 13), Beam(lean_deg=20).keys | {"input.rows": "::4"}),
        ((33, 9, 13), Beam(40).keys | SINGLE),
        ((9, 1, 4200), {"correction.rings": "stripes"}),
        ((65, 67, 31), {"reconstruction.method": "tv", "reconstruction.iterations": 2}),
        ((33, 1, 7), {"reconstruction.method": "sirt", "reconstruction.iterations": 1}),
        ((47, 19, 131), SINGLE | {"reconstruction.method": "cgls", "reconstruction.iterations": 2}),
        ((97, 67, 481), FAST | {"reconstruction.region_x": "90:", "reconstruction.region_y": ":50"}),
        ((97, 17, 481), FAST | SINGLE | {"reconstruction.mask": "none", "reconstruction.region_y": "96:"}),
    ],
    ids=[
        "one row",
        "two slabs",
        "single",
        "everything",
        "mending",
        "window past the detector",
        "tilt",
        "align",
        "cone",
        "source near the field",
        "laminography",
        "laminography of single slices",
        "cone in float32",
        "two chunks",
        "tv",
        "sirt",
        "cgls",
        "fast",
        "fast in single",
    ],
)
def test_compute_sanitizer_is_clean(gpu, tmp_path, tool, shape, keys):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not installed")
    arguments = gpu.arguments(gpu.keys(add_noise(write_ball_scan(tmp_path / "scan.h5", *shape), 1e4), keys))
    # The rounds of an alignment repeat the same kernels, each of which takes racecheck long.
    limit = ["--launch-count", "400"] if tool == "racecheck" and "geometry.align" in keys else []
    command = ["compute-sanitizer", "--tool", tool, *limit, "--error-exitcode", "99", PROGRAM, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0 and " 0 errors" in result.stdout.replace("(", " "), result.stdout + result.stderr


@pytest.mark.parametrize("kilobytes", [99, 163])
@pytest.mark.parametrize(("views", "keys"), [(333, {}), (481, FAST)], ids=["direct", "fast"])
def test_cards_with_less_shared_memory_give_the_same_bytes(gpu, tmp_path, views, keys, kilobytes):
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", 101, 40, views), 1e4)
    assert_same_voxels(gpu(scan, keys, env={"RECON_SHARED_KB": str(kilobytes)}).volume, gpu(scan, keys).volume)


def test_card_that_is_not_visible_is_refused(gpu, tmp_path):
    assert (
        "run.devices names GPU 60" in gpu(write_ball_scan(tmp_path / "scan.h5"), {"run.devices": 60}, status=2).stderr
    )


def test_run_goes_on_with_the_back_end_that_began_it(gpu, cpu, tmp_path):
    scan, keys = write_ball_scan(tmp_path / "scan.h5"), {"output.path": "out"}
    cpu(scan, keys, "--shard", "0/2")
    assert "begun on the cpu" in gpu(scan, keys, "--shard", "1/2", status=2).stderr
    assert_same_voxels(gpu(scan, keys | {"run.backend": "auto"}, "--shard", "1/2").volume, cpu(scan).volume)


def test_scans_of_one_call_reuse_buffers_without_a_trace(gpu, tmp_path):
    shapes = {"a": (64, 20), "b": (64, 20), "c": (90, 3), "d": (64, 20)}
    scans = {
        name: add_noise(write_ball_scan(tmp_path / f"{name}.h5", *shape, center=33), 1e3, ord(name))
        for name, shape in shapes.items()
    }
    (tmp_path / "list.txt").write_text("".join(f"{name}.h5\n" for name in shapes))
    gpu(None, EVERYTHING | {"geometry.center": 33, "output.path": "{name}_out"}, "--scans", "list.txt")
    for name, scan in scans.items():
        assert_same_voxels(read_volume(tmp_path / f"{name}_out"), gpu(scan, EVERYTHING).volume)
