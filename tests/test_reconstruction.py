"""Geometry, filters and absolute values, against analytic volumes and a direct sum."""

import numpy as np
import pytest
from phantoms import (
    INTEGRALS,
    Ball,
    add_noise,
    asymmetric_balls,
    project,
    true_volume,
    write_ball_scan,
    write_integrals,
)
from reference import WINDOWS, fbp_volume
from support import assert_same_voxels, relative_rms

PRECISIONS = ["mixed", "single"]


def half_turn(views):
    return np.linspace(0, 180, views, endpoint=False)


def noise_scan(tmp_path, views, rows, width):
    """White noise: every view, row and column then matters, and interpolation is at its hardest."""
    integrals = np.random.default_rng(width).normal(size=(views, rows, width)).astype(np.float32)
    return write_integrals(tmp_path / "noise.h5", integrals, half_turn(views)), integrals


def assert_is_the_phantom(volume, truth, clear):
    assert relative_rms(volume, truth, clear) < 0.02
    assert volume[clear].mean() == pytest.approx(truth[clear].mean(), rel=0.01)


def disc_value(volume):
    middle = volume.shape[-1] // 2
    return volume[:, middle - 2 : middle + 2, middle - 2 : middle + 2].mean()


@pytest.mark.parametrize("precision", PRECISIONS)
def test_asymmetric_phantom_in_absolute_units(recon, tmp_path, precision):
    scan = write_ball_scan(tmp_path / "scan.h5", width=160, rows=5)
    result = recon(scan, {"reconstruction.precision": precision})
    assert_is_the_phantom(result.volume, *scan.truth())
    assert result.record["backend"] == recon.backend and result.record["complete"]


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize(("views", "rows", "width"), [(31, 1, 33), (9, 65, 65), (21, 2, 545), (1, 1, 2), (530, 17, 8)])
def test_awkward_sizes_equal_the_direct_sum(recon, tmp_path, views, rows, width, precision):
    path, integrals = noise_scan(tmp_path, views, rows, width)
    center = (width - 1) / 2 + 0.07 * width
    keys = INTEGRALS | {"geometry.center": center, "reconstruction.precision": precision, "input.order": "projections"}
    volume = recon(path, keys, env={"RECON_DEBUG": "1"}).volume
    for row in {0, rows // 2, rows - 1}:
        expected = fbp_volume(integrals[:, row : row + 1], half_turn(views), center)[0]
        assert relative_rms(volume[row], expected) < (recon.rounding if precision == "mixed" else 2e-4)


@pytest.mark.parametrize("padding", ["edge", "zero"])
@pytest.mark.parametrize(
    ("name", "cutoff"),
    [*((name, 1) for name in [*WINDOWS, "none"]), ("hann", 0.4), ("butterworth", 0.5), ("ramp", 0.7)],
)
def test_filters_and_padding_equal_their_formulas(recon, tmp_path, name, cutoff, padding):
    path, integrals = noise_scan(tmp_path, 12, 1, 50)
    keys = {"reconstruction.filter": name, "reconstruction.padding": padding, "reconstruction.mask": "none"}
    keys |= {
        "geometry.center": 20.3,
        "reconstruction.size": 71,
        "reconstruction.cutoff": cutoff if cutoff < 1 else None,
    }
    window = (lambda q: WINDOWS[name](q / cutoff)) if name != "none" else None
    expected = fbp_volume(integrals, half_turn(12), 20.3, 71, mask=False, window=window, padding=padding)
    assert relative_rms(recon(path, INTEGRALS | keys).volume, expected) < recon.rounding


def test_filter_file_is_a_window_up_to_nyquist(cpu, tmp_path):
    path, integrals = noise_scan(tmp_path, 12, 1, 50)
    (tmp_path / "window.txt").write_text("1\n1.5\n0.2\n0.1\n")
    volume = cpu(path, INTEGRALS | {"geometry.center": 24, "reconstruction.filter_file": "window.txt"}).volume
    expected = fbp_volume(integrals, half_turn(12), 24, window=lambda q: np.interp(3 * q, range(4), [1, 1.5, 0.2, 0.1]))
    assert relative_rms(volume, expected) < cpu.rounding


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("rows", [1, 20])
def test_nearest_interpolation(recon, tmp_path, precision, rows):
    path, integrals = noise_scan(tmp_path, 14, rows, 41)
    keys = {"geometry.center": 19.21, "reconstruction.interpolation": "nearest", "reconstruction.precision": precision}
    volume = recon(path, INTEGRALS | keys).volume[-1:]
    assert relative_rms(volume, fbp_volume(integrals[:, -1:], half_turn(14), 19.21, nearest=True)) < recon.rounding


@pytest.mark.parametrize("width", [64, 65])
def test_centred_disc_is_symmetric(recon, tmp_path, width):
    scan = write_ball_scan(tmp_path / "scan.h5", width, 1, 96, (width - 1) / 2, balls=[Ball(0, 0, None, 20, 0.02)])
    volume = recon(scan).volume
    for mirrored in (volume[:, ::-1], volume[:, :, ::-1], volume.swapaxes(1, 2)):
        assert relative_rms(mirrored, volume) < recon.rounding


@pytest.mark.parametrize("name", WINDOWS)
@pytest.mark.parametrize(("binning", "views"), [(1, 100), (2, 37)])
def test_disc_has_its_attenuation(recon, tmp_path, name, binning, views):
    scan = write_ball_scan(tmp_path / "scan.h5", 800, 2, views, balls=[Ball(0, 0, None, 360, 0.004)])
    keys = {"reconstruction.filter": name, "input.binning": binning, "reconstruction.size": 16}
    assert disc_value(recon(scan, keys).volume) == pytest.approx(0.004, rel=0.01)


def test_tiny_and_huge_slices_are_equally_accurate(recon, tmp_path):
    integrals = np.random.default_rng(1).normal(size=(40, 1, 48)) * np.array([1e-6, 1e5, 1, 1e-20, 1e15])[:, None]
    path = write_integrals(tmp_path / "scan.h5", integrals, half_turn(40))
    volume = recon(path, INTEGRALS | {"geometry.center": 23}).volume
    for actual, expected in zip(volume, fbp_volume(integrals, half_turn(40), 23), strict=True):
        assert relative_rms(actual, expected) < recon.rounding


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("views", [1025, 4097, 20001])
def test_many_views(recon, tmp_path, views, precision):
    balls = [Ball(1.5, -1, None, 12, 0.03)]
    many = write_ball_scan(tmp_path / "many.h5", 32, 1, views, balls=balls, dtype=np.float32)
    few = write_ball_scan(tmp_path / "few.h5", 32, 1, 720, balls=balls, dtype=np.float32)
    keys = {"reconstruction.precision": precision}
    assert relative_rms(recon(many, keys).volume, recon(few, keys).volume) < 1e-3


def test_wide_sample_has_the_same_centre_at_any_size_or_region(recon, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", 64, 1, balls=[Ball(3, 2, None, 50, 0.01), Ball(5, 9, None, 6, 0.01)])
    middle = recon(scan).volume[:, 22:42, 24:44]
    assert relative_rms(recon(scan, {"reconstruction.size": 200}).volume[:, 90:110, 92:112], middle) < recon.rounding
    region = recon(scan, {"reconstruction.region_y": "22:42", "reconstruction.region_x": "24:44"}).volume
    assert relative_rms(region, middle) < recon.rounding


def test_mask_is_the_circle_of_the_whole_slice(recon, tmp_path):
    path, integrals = noise_scan(tmp_path, 10, 1, 150)
    keys = {"geometry.center": 80, "reconstruction.region_x": "100:", "reconstruction.region_y": ":70"}
    volume, expected = recon(path, INTEGRALS | keys).volume, fbp_volume(integrals, half_turn(10), 80)[:, :70, 100:]
    assert np.array_equal(volume == 0, expected == 0)
    assert relative_rms(volume, expected) < recon.rounding


ANGLE_SETS = {
    "repeated end view": np.linspace(0, 180, 181),
    "descending": np.linspace(90, -90, 180, endpoint=False),
    "golden": np.arange(400) * 180 * (np.sqrt(5) - 1) / 2,
    "full turn with its end": np.linspace(0, 360, 361),
    "three turns": np.linspace(0, 1080, 541),
    "crowded": np.concatenate([np.linspace(0, 40, 400, endpoint=False), np.linspace(40, 180, 140, endpoint=False)]),
}


@pytest.mark.parametrize("name", ANGLE_SETS)
def test_views_are_weighted_by_the_angle_they_cover(recon, tmp_path, name):
    scan = write_ball_scan(tmp_path / "scan.h5", 96, 1, angles=ANGLE_SETS[name])
    result = recon(scan)
    assert_is_the_phantom(result.volume, *scan.truth())
    assert "wedge" not in result.stderr
    assert ("input.views" in result.stderr) == (name == "three turns")


def test_views_of_one_direction_share_its_weight_equally(cpu, tmp_path):
    integrals = np.random.default_rng(2).normal(size=(3, 20, 1, 30))
    path = write_integrals(tmp_path / "scan.h5", integrals.reshape(60, 1, 30), np.tile(half_turn(20), 3))
    volume = cpu(path, INTEGRALS | {"geometry.center": 14}).volume
    assert relative_rms(volume, fbp_volume(integrals.mean(0), half_turn(20), 14)) < cpu.rounding


def test_missing_wedge_is_not_credited_to_its_edges(cpu, tmp_path):
    path, integrals = noise_scan(tmp_path, 60, 1, 30)
    result = cpu(path, INTEGRALS | {"geometry.center": 14, "input.views": ":40"})
    integrals[40:] = 0
    assert relative_rms(result.volume, fbp_volume(integrals, half_turn(60), 14)) < cpu.rounding
    assert "wedge of 60.0 degrees" in result.stderr


@pytest.mark.parametrize(("views", "wedge"), [("30", 180), ("::30", 90), ("::20", 60), ("7:9", 177), ("7:10", 171)])
def test_three_views_or_fewer_leave_a_missing_wedge(cpu, tmp_path, views, wedge):
    result = cpu(noise_scan(tmp_path, 60, 1, 30)[0], INTEGRALS | {"geometry.center": 14, "input.views": views})
    assert "[missing_wedge]" in result.stderr
    assert float(result.stderr.split("wedge of ")[1].split()[0]) == pytest.approx(wedge, abs=3)


def test_selected_views_rows_and_columns(recon, tmp_path):
    path, integrals = noise_scan(tmp_path, 40, 30, 60)
    keys = {"geometry.center": 31.4, "input.views": "::2", "input.rows": "3:29:7", "input.columns": "10:51"}
    result = recon(path, INTEGRALS | keys)
    expected = fbp_volume(integrals[::2, 3:29:7, 10:51], half_turn(20), 21.4)
    assert relative_rms(result.volume, expected) < recon.rounding
    assert sorted(file.name for file in result.folder.glob("slice*")) == [
        f"slice_{row:05}.tif" for row in (3, 10, 17, 24)
    ]


def test_excluded_views_leave_no_trace(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", 96, 1, 200)
    scan.data[[0, 10, 11, 12]] = 150
    assert_is_the_phantom(cpu(scan.save(), {"input.exclude": "0, 10:13"}).volume, *scan.truth())


def test_angle_offset_turns_the_slices(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", 48, 1)
    assert (
        relative_rms(cpu(scan, {"geometry.angle_offset_deg": 90}).volume[0], np.rot90(cpu(scan).volume[0]))
        < cpu.rounding
    )


def test_per_cm_divides_by_the_pixel(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", 48, 2)
    keys = {"output.units": "per_cm", "input.binning": 2}
    assert "geometry.pixel_size_um" in cpu(scan, keys, status=2).stderr
    per_cm = cpu(scan, keys | {"geometry.pixel_size_um": 2.5}).volume
    assert relative_rms(per_cm, 4000 * cpu(scan, {"input.binning": 2}).volume) < 1e-5


def test_shifts_move_each_views_centre(recon, tmp_path):
    shifts = np.random.default_rng(3).uniform(-4, 4, 180)
    scan = write_ball_scan(tmp_path / "scan.h5", 128, 2, 180, center=64.2 + shifts)
    np.savetxt(tmp_path / "shifts.txt", shifts)
    keys = {"geometry.center": 64.2, "geometry.shifts": "shifts.txt"}
    assert_is_the_phantom(recon(scan, keys).volume, *scan.truth())
    assert_is_the_phantom(recon(scan, keys | {"input.binning": 2}).volume, *true_volume(scan.balls, [0.5], 64, 2))


@pytest.mark.parametrize("binning", [2, 3])
def test_binning_keeps_geometry_and_values(recon, tmp_path, binning):
    scan = write_ball_scan(tmp_path / "scan.h5", 241, 14, 200)
    result = recon(scan, {"input.binning": binning, "input.rows": "1:13", "input.columns": "1:"})
    bins = np.arange(1, 13 // binning)
    assert sorted(file.name for file in result.folder.glob("slice*")) == [f"slice_{row:05}.tif" for row in bins]
    size = 241 // binning - 1
    assert_is_the_phantom(result.volume, *true_volume(scan.balls, (bins + 0.5) * binning - 0.5, size, binning))


def test_line_integrals_are_binned_without_their_exponential(recon, tmp_path):
    integrals = 500 + 100 * np.random.default_rng(4).normal(size=(16, 4, 40))
    path = write_integrals(tmp_path / "scan.h5", integrals, half_turn(16))
    volume = recon(path, INTEGRALS | {"geometry.center": 20.5, "input.binning": 2}).volume
    assert (
        relative_rms(2 * volume, fbp_volume(integrals.reshape(16, 2, 2, 20, 2).mean((2, 4)), half_turn(16), 10))
        < recon.rounding
    )


HALF_ACQUISITION = [Ball(4, -3, None, 80, 0.005), Ball(50, 20, None, 18, 0.005), Ball(-6, 3, None, 14, -0.002)]


@pytest.mark.parametrize("center", [17.3, 99.6])
@pytest.mark.parametrize("keys", [{}, {"geometry.blend_px": 6}, {"correction.rings": "stripes"}], ids=str)
def test_half_acquisition_fills_the_wide_field(recon, tmp_path, center, keys):
    scan = write_ball_scan(
        tmp_path / "scan.h5", 120, 1, center=center, angles=np.linspace(0, 360, 601), balls=HALF_ACQUISITION
    )
    volume = recon(scan, keys).volume
    size = int(np.ceil(2 * max(center + 0.5, 119.5 - center)))
    assert volume.shape == (1, size, size)
    truth, clear = scan.truth(size)
    if "correction.rings" in keys:
        ghost = clear & (truth[:, ::-1, ::-1] > 0.007)
        assert volume[ghost].mean() == pytest.approx(0.005, rel=0.02)
    else:
        assert_is_the_phantom(volume, truth, clear)


PART_TURNS = {
    "200": np.arange(200.0),
    "240": np.arange(0, 240, 0.7),
    "270": np.arange(270.0),
    "300, backwards": np.linspace(37, -263, 311),
    "320": np.arange(0, 320, 1.1),
    "two wedges": np.delete(np.arange(0, 360, 0.9), np.r_[20:51, 300:322]),
}


@pytest.mark.parametrize("name", PART_TURNS)
@pytest.mark.parametrize(("center", "choice"), [(78.2, "auto"), (48.6, "auto"), (48.6, "yes")])
def test_part_of_a_turn_with_an_offset_axis_counts_each_ray_once(recon, tmp_path, name, center, choice):
    balls = [Ball(0, 0, None, 44, 0.01), Ball(15, 10, None, 9, 0.01), Ball(-20, -8, None, 6, -0.01)]
    scan = write_ball_scan(tmp_path / "scan.h5", 128, 1, center=center, angles=PART_TURNS[name], balls=balls)
    result = recon(scan, {"geometry.half_acquisition": choice})
    truth, clear = scan.truth(result.volume.shape[1])
    assert relative_rms(result.volume, truth, clear & (truth > 0)) < 0.01
    assert "[missing_wedge]" not in result.stderr


@pytest.mark.parametrize("name", PART_TURNS)
@pytest.mark.parametrize("center", [40.3, 90.6])
def test_part_of_a_turn_lacks_directions_if_the_sample_leaves_the_detector(cpu, tmp_path, name, center):
    for radius, lacks in ((20, False), (60, True)):
        balls = [Ball(2, 1, None, radius, 0.3 / radius)]
        scan = write_ball_scan(tmp_path / "scan.h5", 128, 2, center=center, angles=PART_TURNS[name], balls=balls)
        assert ("[missing_wedge]" in cpu(add_noise(scan, 1e3)).stderr) == lacks


def test_half_acquisition_with_shifts(recon, tmp_path):
    angles, shifts = np.linspace(0, 360, 600, endpoint=False), np.random.default_rng(5).uniform(-2, 2, 600)
    path = write_integrals(tmp_path / "scan.h5", project(HALF_ACQUISITION, angles, 1, 120, 20 + shifts), angles)
    np.savetxt(tmp_path / "shifts.txt", shifts)
    volume = recon(path, INTEGRALS | {"geometry.center": 20, "geometry.shifts": "shifts.txt"}).volume
    assert_is_the_phantom(volume, *true_volume(HALF_ACQUISITION, [0], 199))


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"geometry.center": 70}, "geometry.center"),
        ({"input.columns": "40:"}, "geometry.center"),
        ({"input.rows": "2:9"}, "input.rows"),
        ({"input.views": "500"}, "input.views"),
        ({"input.exclude": "96"}, "input.exclude"),
        ({"input.exclude": "0:"}, "input.exclude"),
        ({"input.binning": 2, "input.rows": "1:3"}, "input.rows"),
        ({"input.columns": "31"}, "input.columns"),
        ({"reconstruction.region_x": "10:65"}, "reconstruction.region_x"),
        ({"reconstruction.region_x": ":3", "reconstruction.region_y": ":3"}, "mask"),
        ({"geometry.half_acquisition": "yes"}, "full turn"),
        ({"correction.beam": "borders", "correction.air_columns": "60:70"}, "correction.air_columns"),
    ],
    ids=str,
)
def test_keys_that_do_not_fit_the_scan_are_refused(cpu, tmp_path, keys, named):
    result = cpu(write_ball_scan(tmp_path / "scan.h5"), keys, status=2)
    assert named in result.stderr and not result.folder.exists()


def test_wrong_number_of_shifts_gives_both_counts(cpu, tmp_path):
    np.savetxt(tmp_path / "shifts.txt", np.zeros(7))
    assert (
        "7 shifts and the scan has 96"
        in cpu(write_ball_scan(tmp_path / "scan.h5"), {"geometry.shifts": "shifts.txt"}, status=3).stderr
    )


def test_every_vector_width_gives_the_same_bytes(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", 70, 18, 301)
    widest = cpu(scan).volume
    for name in ("avx2", "portable"):
        result = cpu(scan, env={"RECON_CPU_VECTORS": name})
        assert_same_voxels(result.volume, widest)
    assert result.record["devices"] == ["CPU (portable)"]


@pytest.mark.parametrize("keys", [{"input.exclude": "100:125"}, {"input.views": ":335"}], ids=str)
def test_half_acquisition_with_a_gap_is_still_one(cpu, tmp_path, keys):
    balls = [Ball(0, 0, None, 50, 0.01)]
    scan = write_ball_scan(tmp_path / "scan.h5", 80, 1, center=15, angles=np.arange(360), balls=balls)
    result = cpu(scan, keys)
    assert result.volume.shape == (1, 129, 129) and "wedge of 25.0 degrees" in result.stderr
    assert 0.01 * 335 / 360 < result.volume[0, 64, 64] < 0.01, "the wedge costs less than its share of the turn"
    assert "half_acquisition = yes" in cpu(scan, {"input.views": ":240"}).stderr


@pytest.mark.parametrize(("excluded", "degrees"), [("60:90, 91:120", 59), ("10:20, 22:50, 100:106", 44)])
def test_wedges_do_not_hide_each_other(cpu, tmp_path, excluded, degrees):
    scan = write_ball_scan(tmp_path / "scan.h5", 65, 1, 180, 32, balls=[Ball(0, 0, None, 25, 0.02)])
    result = cpu(scan, {"input.exclude": excluded})
    assert f"wedge of {degrees}.0 degrees" in result.stderr
    assert result.volume[0, 32, 32] == pytest.approx(0.02 * (1 - degrees / 180), rel=0.01)


@pytest.mark.parametrize(
    "angles",
    [
        1.8003 * np.arange(1000),
        (3 * np.arange(60)[:, None] + 0.1 * np.arange(6)).ravel(),
        np.random.default_rng(0).uniform(0, 180, 800),
    ],
    ids=["inexact turns", "bursts", "random"],
)
def test_clustered_directions_are_no_wedges(cpu, tmp_path, angles):
    result = cpu(write_ball_scan(tmp_path / "scan.h5", 65, 1, None, 32, angles, [Ball(0, 0, None, 25, 0.02)]))
    assert "wedge" not in result.stderr and disc_value(result.volume) == pytest.approx(0.02, rel=0.01)


def test_pixel_too_small_for_per_cm_is_refused(cpu, tmp_path):
    keys = {"output.units": "per_cm", "geometry.pixel_size_um": 1e-36}
    assert "geometry.pixel_size_um" in cpu(write_ball_scan(tmp_path / "scan.h5"), keys, status=2).stderr


def test_automatic_centre_falls_back_on_the_columns_in_use(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", 200, 4, 200, 97.3, balls=asymmetric_balls(140, 4))
    for frames in (scan.data, scan.flats):
        for shadow in (frames[..., :20], frames[..., -25:]):
            shadow[:] = np.random.default_rng(len(frames)).integers(100, 200, shadow.shape)
    result = cpu(scan.save(), {"geometry.center": "auto", "input.columns": "20:175"})
    assert result.record["center"] == pytest.approx(97.3, abs=0.25)
