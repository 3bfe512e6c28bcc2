"""`geometry.center = auto` through the program. tests/unit/test_center.c has the wider range of geometries."""

import re

import numpy as np
import pytest
from generator import recon_sample
from phantoms import Ball, add_noise, asymmetric_balls, to_counts, write_ball_scan
from scipy.ndimage import gaussian_filter1d

AUTO = {"geometry.center": "auto", "input.rows": "middle"}
FULL_TURN = np.arange(720) / 2


@pytest.mark.parametrize(
    ("width", "views", "span", "center"),
    [
        (64, 90, 180, 30.4),
        (255, 300, 180, 139.75),
        (545, 400, -180, 250.1),
        (1024, 600, 180, 519.62),
        (256, 301, 360, 120.3),
        (256, 500, 900, 133.5),
        (256, 600, 360, 20.85),
        (256, 600, 360, 231.2),
    ],
)
def test_noise_stripes_and_zingers(cpu, tmp_path, width, views, span, center):
    geometry = ("--width", width, "--rows", 12, "--views", views, "--span", span, "--center", center)
    recon_sample(tmp_path, *geometry, "--noise", 0.01, "--stripes", 0.03, "--zingers", 0.001, "s.h5")
    record = cpu(tmp_path / "s.h5", AUTO | {"reconstruction.size": 16}).record
    assert abs(record["center"] - center) <= 0.25
    assert not [warning for warning in record["warnings"] if "centre" in warning]


def test_phase_fringes_on_a_faint_sample(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "s.h5", width=160, center=83.35)
    fringes = gaussian_filter1d(scan.line_integrals, 1.2, axis=2, order=2, mode="nearest")
    noise = np.random.default_rng(1).normal(0, 0.01, fringes.shape)
    scan.data = to_counts(0.02 * scan.line_integrals - 0.2 * fringes / np.abs(fringes).max() + noise)
    assert abs(cpu(scan.save(), AUTO).record["center"] - 83.35) <= 0.25


def test_periodic_sample(cpu, tmp_path):
    rods = [Ball(11.0 * i + 3, 11.0 * j - 2, None, 3.5, 0.02) for i in range(-4, 5) for j in range(-3, 4)]
    scan = write_ball_scan(tmp_path / "s.h5", width=160, rows=2, center=77.7, balls=rods)
    assert abs(cpu(scan, AUTO).record["center"] - 77.7) <= 0.25


@pytest.mark.parametrize(("first", "stop"), [(40, 216), (0, 190), (60, 256)])
@pytest.mark.parametrize("leak", [0, 0.002, 0.02])
def test_sides_shaded_by_slits(cpu, tmp_path, first, stop, leak):
    center = (first + stop) / 2 + 3.3
    scan = write_ball_scan(tmp_path / "s.h5", width=256, views=240, center=center)
    beam = np.full(256, 20000.0 * leak)
    beam[first:stop] = 20000
    random = np.random.default_rng(3)
    for frames, transmission in ((scan.data, np.exp(-scan.line_integrals)), (scan.flats, 1), (scan.darks, 0)):
        frames[:] = np.rint(random.poisson(beam * transmission, frames.shape) + random.normal(100, 2, frames.shape))
    result = cpu(scan.save(), AUTO | {"reconstruction.size": 16})
    assert abs(result.record["center"] - center) <= 0.25 and "is in doubt" not in result.stderr


def write_faint_half_acquisition(path, center):
    field = 2 * max(center, 255 - center)
    scan = write_ball_scan(path, width=256, center=center, angles=FULL_TURN, balls=asymmetric_balls(field, 4))
    scan.line_integrals *= 0.2 / scan.line_integrals.max()
    return scan


@pytest.mark.parametrize("center", [10.4, 15.15, 240.3, 244.8])
def test_a_faint_sample_with_a_short_overlap(cpu, tmp_path, center):
    scan = add_noise(write_faint_half_acquisition(tmp_path / "s.h5", center), 20000)
    assert abs(cpu(scan, AUTO | {"reconstruction.size": 16}).record["center"] - center) <= 0.25


def drifting_beam(seed):
    """A smooth pattern of up to 2% that comes and goes during a full turn."""
    random = np.random.default_rng(seed)
    pattern = gaussian_filter1d(random.normal(size=256), 12)
    strength = np.sin(np.deg2rad(FULL_TURN) * random.uniform(0.5, 5))
    return 0.02 * strength[:, None, None] * pattern / np.abs(pattern).max()


def test_a_drifting_beam_does_not_move_the_centre_in_silence(cpu, tmp_path):
    scan = write_faint_half_acquisition(tmp_path / "s.h5", 24.9)
    sample, errors = scan.line_integrals, []

    def search(line_integrals, seed):
        """The centre and whether it is in doubt. A refusal is NaN, in doubt."""
        scan.line_integrals = line_integrals + drifting_beam(seed)
        result = cpu(add_noise(scan, 50000, seed), AUTO | {"reconstruction.size": 16}, status=None)
        if result.status == 0:
            return result.record["center"], "is in doubt" in result.stderr
        assert result.status == 3 and "cannot find the rotation centre" in result.stderr
        return np.nan, True

    for seed in range(20):
        center, in_doubt = search(sample, seed)
        errors.append(abs(center - 24.9))
        assert in_doubt or errors[-1] <= 0.25, seed
        assert search(0 * sample, seed)[1], seed
    assert np.sum(np.array(errors) <= 0.25) >= 12


def test_the_sweep_for_a_full_turn_covers_the_detector(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "s.h5", width=256, angles=FULL_TURN)
    scan.line_integrals *= 0
    message = cpu(add_noise(scan, 20000), AUTO, status=3).stderr
    assert "geometry.center=0:255:" in message


def test_the_same_centre_on_any_back_end_rows_and_threads(recon, cpu, tmp_path):
    recon_sample(tmp_path, "--width", 96, "--noise", 0.03, "s.h5")
    expected = cpu(tmp_path / "s.h5", AUTO | {"run.threads": 1, "output.path": tmp_path / "first"}).record["center"]
    assert recon(tmp_path / "s.h5", AUTO | {"input.rows": "0:2", "run.threads": 5}).record["center"] == expected


def test_an_empty_field_is_refused_with_a_sweep_that_runs(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "s.h5")
    scan.data = to_counts(np.random.default_rng(2).normal(0, 0.01, scan.data.shape))
    message = cpu(scan.save(), AUTO, status=3).stderr
    assert not list(tmp_path.glob("**/slice_*"))
    cpu(scan, AUTO | {"output.path": tmp_path / "out"}, *re.search(r"--sweep \S+", message).group().split())
    assert len(list(tmp_path.glob("out_try/center_*.tif"))) >= 20


def measured_scans(data):
    pin = data / "diamond-pin"
    return {
        "aps-tooth": (data / "aps-tooth" / "tooth.h5", {}),
        "diamond-pin": (
            pin / "tiffs",
            {
                "input.flats": pin / "flat_00001.tiff",
                "input.darks": pin / "dark_00001.tiff",
                "input.angle_start_deg": -88.2,
                "input.angle_step_deg": 2,
            },
        ),
        "diamond-dendrite": (
            data / "diamond-dendrite" / "sinogram.tif",
            {"input.values": "line_integrals", "input.angles": data / "diamond-dendrite" / "angles.txt"},
        ),
        "neutron-rods": (
            data / "neutron-rods" / "sinogram.tif",
            {"input.values": "counts", "input.angle_last_deg": 360},
        ),
    }


@pytest.mark.parametrize(
    ("name", "center", "margin"),
    [
        ("aps-tooth", 295.75, 0.5),
        ("diamond-pin", 85.75, 0.5),
        ("diamond-dendrite", 629.25, 2),
        ("neutron-rods", 245, 0.5),
    ],
)
def test_measured_scans(cpu, public_data, name, center, margin):
    path, keys = measured_scans(public_data)[name]
    result = cpu(path, AUTO | keys | {"reconstruction.size": 16})
    assert abs(result.record["center"] - center) <= margin
    assert ("is in doubt" in result.stderr) == (name == "diamond-dendrite")
