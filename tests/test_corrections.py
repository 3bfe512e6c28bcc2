"""Flats, bad pixels, zingers, and the beam and its hardening."""

import re

import h5py
import numpy as np
import pytest
from folders import the_error
from numpy.lib.stride_tricks import sliding_window_view
from phantoms import DARK, FLAT, INTEGRALS, Ball, add_noise, write_ball_scan, write_exchange, write_integrals
from support import assert_same_voxels, relative_rms
from test_phase import paganin, volume_of_transmission
from test_rings import add_stripes
from test_streaming import cap_key, tight_caps


def test_counts_transmission_and_line_integrals_agree(recon, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", dtype=np.float32)
    gain = np.random.default_rng(0).uniform(0.5, 1.5, scan.flats.shape[1:]).astype(np.float32)
    scan.data, scan.flats, scan.darks = scan.data * gain, scan.flats * gain, scan.darks * gain
    center = {"geometry.center": scan.center}
    expected = recon(write_integrals(tmp_path / "p.h5", scan.line_integrals, scan.angles), INTEGRALS | center).volume
    transmission = write_exchange(tmp_path / "t.h5", np.exp(-scan.line_integrals), scan.angles)
    assert relative_rms(recon(scan.save()).volume, expected) < recon.rounding
    assert (
        relative_rms(recon(transmission, center | {"input.values": "transmission"}).volume, expected) < recon.rounding
    )


def test_eight_bit_counts(recon, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5")
    scan.data, scan.flats, scan.darks = (frames // 200 for frames in (scan.data, scan.flats, scan.darks))
    wide = recon(scan.save()).volume
    scan.data = scan.data.astype(np.uint8)
    assert_same_voxels(recon(scan.save()).volume, wide)


DEFECTS = {
    "pixel": ("flats", np.s_[:, 3, 40], DARK, 144),
    "column": ("flats", np.s_[:, :, 40], DARK, 7 * 144),
    "row": ("flats", np.s_[:, 3], DARK, 96 * 144),
    "corner": ("flats", np.s_[:, 0, 0], 0, 144),
    "NaN flat": ("flats", np.s_[0, 3, 40], np.nan, 144),
    "NaN": ("data", np.s_[::9, 2, 50], np.nan, 16),
    "infinite": ("data", np.s_[5, 2:4, 50:53], np.inf, 6),
    "zero counts": ("data", np.s_[::4, 4, 55], 0, 36),
    "zero patch": ("data", np.s_[:, 2:5, 54:57], 0, 9 * 144),
    "zero edge": ("data", np.s_[:, :, :2], 0, 14 * 144),
    "flat of noise": ("flats", np.s_[:, 3, 40], DARK + 0.5, 144),
    "zero column": ("data", np.s_[:, :, 55], 0, 7 * 144),
}


def filled(frames, bad):
    """Each bad pixel from the nearest good one in each direction, weighted by 1/distance."""
    padded, result = (
        np.pad(np.where(bad, np.nan, frames), ((0, 0), (8, 8), (8, 8)), constant_values=np.nan),
        frames.copy(),
    )
    for view, row, column in np.argwhere(bad):
        frame, y, x = padded[view], row + 8, column + 8
        sides = [frame[y, x - 8 : x][::-1], frame[y, x + 1 : x + 9], frame[y - 2 : y, x][::-1], frame[y + 1 : y + 3, x]]
        found = [(side[i], 1 / (i + 1)) for side in sides for i in np.flatnonzero(np.isfinite(side))[:1]]
        result[view, row, column] = np.average([value for value, _ in found], weights=[weight for _, weight in found])
    return result


@pytest.mark.parametrize("name", DEFECTS)
def test_bad_pixels_are_filled_and_counted(recon, tmp_path, name):
    frames, where, value, count = DEFECTS[name]
    scan = write_ball_scan(tmp_path / "scan.h5", 96, 7, dtype=np.float32)
    clean = np.exp(-scan.line_integrals)
    getattr(scan, frames)[where] = value
    bad = ~np.isfinite(scan.data) | (scan.data == 0) | ~(scan.flats.mean(0) > DARK + 1)
    result = recon(scan.save(), {"run.devices": "0,0,0"})
    assert relative_rms(result.volume, volume_of_transmission(recon, scan, filled(clean, bad))) < recon.rounding
    assert any(warning.startswith(f"{count} bad pixels") for warning in result.record["warnings"])


def test_view_of_nan_is_reported(recon, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", dtype=np.float32)
    scan.data[7] = np.nan
    result = recon(scan.save())
    assert (
        np.isfinite(result.volume).all() and "256 bad pixels" in result.stderr and "no good neighbour" in result.stderr
    )


@pytest.mark.parametrize("rings", ["none", "mean", "stripes", "wavelet"])
@pytest.mark.parametrize("x", [0, 14])
def test_opaque_rod_is_bright(recon, tmp_path, rings, x):
    scan = write_ball_scan(tmp_path / "scan.h5", 96, 3, balls=[Ball(0, 0, None, 40, 0.01), Ball(x, 0, None, 5, 50)])
    scan.data[(scan.line_integrals > 20) & (np.random.default_rng(0).random(scan.data.shape) < 0.5)] = DARK - 3
    result = recon(scan.save(), {"correction.rings": rings})
    assert np.isfinite(result.volume).all() and "opaque" in result.stderr
    assert result.volume[:, 46:50, 46 + x : 50 + x].mean() > 0.3


def test_frames_that_are_no_darks_or_flats_are_left_out(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5")
    clean = cpu(scan).volume
    scan.darks, scan.flats = np.concatenate([scan.flats, scan.darks[:1]]), np.concatenate([scan.flats, scan.darks[:1]])
    result = cpu(scan.save())
    assert_same_voxels(result.volume, clean)
    assert "2 of the 3 darks" in result.stderr and "1 of the 3 flats" in result.stderr


def test_good_frames_outvote_dim_ones_and_views_tell_lit_flats(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5")
    scan.data, scan.flats, scan.darks = (frames // 4 + 5000 for frames in (scan.data, scan.flats, scan.darks))
    clean = cpu(scan.save()).volume
    scan.flats = np.concatenate([scan.darks + 2, scan.darks + 1, scan.flats])
    scan.darks = np.concatenate([scan.darks, scan.darks])
    scan.darks[1, 2:], scan.darks[2] = 0, 0
    result = cpu(scan.save())
    assert_same_voxels(result.volume, clean)
    assert "2 of the 4 darks" in result.stderr and "4 of the 6 flats" in result.stderr


@pytest.mark.parametrize("size", [1e-6, 1e5])
def test_line_integrals_of_any_size_survive_zingers_and_beam(recon, tmp_path, size):
    scan = write_ball_scan(tmp_path / "scan.h5")
    keys = INTEGRALS | {"geometry.center": scan.center, "reconstruction.padding": "zero"}
    plain = recon(write_integrals(tmp_path / "a.h5", scan.line_integrals, scan.angles), keys).volume
    raised = write_integrals(tmp_path / "b.h5", size * (scan.line_integrals + 0.5), scan.angles)
    corrected = recon(raised, keys | {"correction.zingers": 0.1, "correction.beam": "borders"}).volume
    assert relative_rms(corrected, size * plain.astype(float)) < recon.rounding
    if size > 1:
        assert "no attenuation" in recon(raised, keys | paganin(10), status=2).stderr


def test_zingers_in_line_integrals_are_those_of_their_transmission(recon, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", dtype=np.float32)
    scan.data[::5, 2, 30] = 60000
    keys = {"correction.zingers": 0.1, "geometry.center": scan.center}
    path = write_integrals(tmp_path / "p.h5", -np.log((scan.data - DARK) / (FLAT - DARK)), scan.angles)
    assert relative_rms(recon(path, keys | INTEGRALS).volume, recon(scan.save(), keys).volume) < recon.rounding


def test_darks_that_are_all_bright_are_left_out(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5")
    scan.darks = None
    without = cpu(scan.save()).volume
    scan.darks = scan.flats
    result = cpu(scan.save())
    assert_same_voxels(result.volume, without)
    assert "2 of the 2 darks" in result.stderr


def test_swapped_flats_and_darks_are_refused(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5")
    scan.flats, scan.darks = scan.darks, scan.flats
    assert "not brighter than the darks" in cpu(scan.save(), status=3).stderr


def test_median_of_flats_ignores_a_zinger(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5")
    clean = cpu(scan).volume
    scan.flats = np.concatenate([scan.flats, scan.flats])
    scan.flats[1, 2, 30] = 65000
    assert relative_rms(cpu(scan.save()).volume, clean) > 0.05
    assert_same_voxels(cpu(scan, {"correction.flat_method": "median"}).volume, clean)


def test_flats_are_interpolated_between_their_series(recon, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", views=90, dtype=np.float32)
    patterns = np.random.default_rng(0).uniform(0.9, 1.1, (3, 4, 64)) * (FLAT - DARK)
    shares = np.stack([np.interp(np.arange(90), [-0.5, 29.5, 89.5], np.eye(3)[i]) for i in range(3)], axis=1)
    views = DARK + np.tensordot(shares, patterns, 1) * np.exp(-scan.line_integrals)
    flats = DARK + patterns[:, None].repeat(2, axis=1)
    with h5py.File(tmp_path / "drift.nxs", "w") as file:
        file["entry/definition"] = "NXtomo"
        file["entry/instrument/detector/data"] = np.concatenate(
            [scan.darks, flats[0], views[:30], flats[1], views[30:], flats[2]]
        )
        file["entry/instrument/detector/image_key"] = keys = np.repeat([2, 1, 0, 1, 0, 1], [2, 2, 30, 2, 60, 2])
        file["entry/sample/rotation_angle"] = scan.angles[np.maximum(np.cumsum(keys == 0) - 1, 0)]
    clean, center = recon(scan).volume, {"geometry.center": scan.center}
    assert relative_rms(recon(tmp_path / "drift.nxs", center).volume, clean) < recon.rounding
    assert relative_rms(recon(tmp_path / "drift.nxs", center | {"correction.flat_method": "mean"}).volume, clean) > 0.05


@pytest.mark.parametrize("air", [None, "0:3, 62:"])
def test_beam_correction_follows_a_drifting_beam(recon, tmp_path, air):
    scan = write_ball_scan(tmp_path / "scan.h5", dtype=np.float32)
    keys = {"reconstruction.padding": "zero"}
    clean = recon(scan, keys).volume
    scan.data = DARK + (scan.data - DARK) * np.linspace(0.9, 0.5, len(scan.data), dtype=np.float32)[:, None, None]
    assert relative_rms(recon(scan.save(), keys).volume, clean) > 0.1
    corrected = recon(scan, keys | {"correction.beam": "borders", "correction.air_columns": air}).volume
    assert relative_rms(corrected, clean) < recon.rounding


def test_counts_without_flats_take_the_beam_from_the_borders(recon, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", dtype=np.float32)
    keys = {"reconstruction.padding": "zero"}
    clean = recon(scan, keys).volume
    scan.data, scan.flats, scan.darks = (scan.data - DARK) * np.float32([1, 0.8, 0.6, 0.3])[:, None], None, None
    assert relative_rms(recon(scan.save(), keys | {"input.values": "counts"}).volume, clean) < recon.rounding


@pytest.mark.parametrize("rows", [1, 6])
def test_zinger_removal(recon, tmp_path, rows):
    scan = write_ball_scan(tmp_path / "scan.h5", 128, rows)
    keys = {"correction.zingers": 0.1}
    clean = recon(scan).volume
    assert relative_rms(recon(scan, keys).volume, clean) < 1e-3
    scan.data[np.random.default_rng(0).random(scan.data.shape) < 0.002] = 65000
    assert relative_rms(recon(scan.save(), keys).volume, clean) < relative_rms(recon(scan).volume, clean) / 3


def without_zingers(frames, size, threshold, transmission=lambda value: value):
    """Also returns how many there were."""
    reach = size // 2
    padded = np.pad(frames, ((0, 0), (reach, reach), (reach, reach)), "reflect")
    windows = sliding_window_view(padded, (size, size), axis=(1, 2)).reshape(*frames.shape, -1)
    median = np.median(np.delete(windows, size * size // 2, axis=-1), axis=-1)
    found = transmission(frames) - transmission(median) > threshold
    return np.where(found, median, frames), np.count_nonzero(found)


@pytest.mark.parametrize(
    ("size", "rows", "values"),
    [(3, 6, "transmission"), (5, 1, "transmission"), (7, 9, "line_integrals"), (15, 20, "transmission")],
)
def test_zingers_become_the_median_of_their_window(recon, tmp_path, size, rows, values):
    """In steps of 1/64, so that many neighbours are equal, and none is within rounding of the threshold."""
    scan, random = write_ball_scan(tmp_path / "scan.h5", 40, rows, 12), np.random.default_rng(size)
    exact = np.exp(-scan.line_integrals) + random.normal(0, 0.04, scan.data.shape)
    frames = np.round(64 * np.where(random.random(exact.shape) < 0.03, random.uniform(1, 900, exact.shape), exact)) / 64
    if values == "transmission":
        cleaned, count = without_zingers(frames, size, 0.05)
    else:
        frames = -np.log(frames)
        cleaned, count = without_zingers(frames, size, 0.05, lambda p: np.exp(-p))
        cleaned = np.exp(-cleaned)
    keys = {"input.values": values, "correction.zingers": 0.05, "correction.zinger_size_px": size}
    result = recon(
        write_integrals(tmp_path / "frames.h5", frames, scan.angles), keys | {"geometry.center": scan.center}
    )
    assert [found["value"] for found in result.record["findings"] if found["code"] == "zingers"] == [count]
    assert relative_rms(result.volume, volume_of_transmission(recon, scan, cleaned)) < recon.rounding


def test_a_wide_window_removes_the_spots_of_a_neutron_scan(recon, tmp_path):
    scan, random = add_noise(write_ball_scan(tmp_path / "scan.h5", 96, 12, 60), 1e4), np.random.default_rng(0)
    clean = recon(scan).volume
    for view, row, column in random.integers(0, (60, 9, 93), (60, 3)):
        scan.data[view, row : row + 4, column : column + 4] = 65000
    errors = {
        size: relative_rms(
            recon(scan.save(), {"correction.zingers": 0.15, "correction.zinger_size_px": size}).volume, clean
        )
        for size in (3, 9)
    }
    assert errors[9] < errors[3] / 5


@pytest.mark.parametrize("method", ["mean", "median"])
def test_flat_scale_and_dark_scale(recon, tmp_path, method):
    scan, random = write_ball_scan(tmp_path / "scan.h5", dtype=np.float32), np.random.default_rng(0)
    clean = recon(scan).volume
    dark, beam = (random.uniform(level, 1.2 * level, (4, 64)).astype(np.float32) for level in (2000, 900))
    scan.data = (dark + 8 * beam * np.exp(-scan.line_integrals)).astype(np.float32)
    scan.flats, scan.darks = np.stack([dark + beam] * 3), np.stack([20 * dark] * 2)
    keys = {"correction.flat_scale": 8, "correction.dark_scale": 0.05, "correction.flat_method": method}
    result = recon(scan.save(), keys)
    assert relative_rms(result.volume, clean) < recon.rounding and result.record["warnings"] == []


def test_dark_level_stands_in_for_the_darks(recon, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5")
    clean = recon(scan).volume
    for darks in (None, scan.darks * 30):
        scan.darks = darks
        result = recon(scan.save(), {"correction.dark_level": DARK})
        assert_same_voxels(result.volume, clean)
        assert result.record["warnings"] == []


def test_scales_without_their_frames(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5")
    bare, scales = {"input.flats": "none", "input.darks": "none", "input.values": "counts"}, ("flat", "dark")
    result = cpu(scan, bare | {f"correction.{kind}_scale": 3 for kind in scales})
    assert all(f"correction.{kind}_scale has no effect" in result.stderr for kind in scales)
    assert_same_voxels(result.volume, cpu(scan, bare).volume)
    message = the_error(cpu(scan, {"correction.dark_scale": 2, "correction.dark_level": 9}, status=2))
    assert "correction.dark_scale" in message and "correction.dark_level" in message
    assert "correction.dark_level" in the_error(cpu(scan, {"correction.dark_level": 2 * FLAT}, status=3))


@pytest.mark.parametrize(
    ("text", "b2", "b3", "more"),
    [("0.3", 0.3, 0, {}), ("0.2, 0.05", 0.2, 0.05, {"correction.rings": "mean"}), ("0,0.1", 0, 0.1, {})],
)
def test_beam_hardening_is_a_polynomial_before_the_rings(recon, tmp_path, text, b2, b3, more):
    scan = add_stripes(write_ball_scan(tmp_path / "scan.h5", dtype=np.float32), 1 - 0.2 * (np.arange(64) == 27))
    p = -np.log((scan.data.astype(float) - DARK) / (FLAT - DARK))
    path = write_integrals(tmp_path / "p.h5", p + b2 * p**2 + b3 * p**3, scan.angles)
    expected = recon(path, INTEGRALS | more | {"geometry.center": scan.center}).volume
    assert relative_rms(recon(scan, more | {"correction.beam_hardening": text}).volume, expected) < recon.rounding


def test_beam_hardening_holds_rays_where_the_polynomial_stops_rising(recon, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", dtype=np.float32)
    peak, p = max(np.roots([3 * -0.6, 2 * 0.1, 1])), scan.line_integrals
    assert peak < 0.9 * p.max()
    p = np.minimum(p, peak)
    result = recon(scan, {"correction.beam_hardening": "0.1, -0.6"})
    assert f"stops rising at a line integral of {peak:.3g}" in result.stderr
    expected = volume_of_transmission(recon, scan, np.exp(-(p + 0.1 * p**2 - 0.6 * p**3)))
    assert relative_rms(result.volume, expected) < recon.rounding


@pytest.mark.parametrize(("b2", "b3", "floor"), [(2, 0, 0.1), (-0.02, 0, 1e-6), (0.1, -0.02, 1e-6)])
def test_solvers_know_the_opaque_rays_after_beam_hardening(recon, tmp_path, b2, b3, floor):
    """The first polynomial lifts sound rays above the floor's line integral, and the others lower the opaque ones."""
    scan = write_ball_scan(tmp_path / "scan.h5", 32, 1, 24, dtype=np.float32)
    p = scan.line_integrals
    scan.data[::3, :, 8:20] = DARK
    keys = {"reconstruction.method": "sirt", "reconstruction.iterations": 5, "reconstruction.field_size": 32}
    volume = recon(
        scan.save(), keys | {"correction.beam_hardening": f"{b2}, {b3}", "correction.min_transmission": floor}
    ).volume
    corrected = np.where(scan.data == DARK, 0, np.exp(-(p + b2 * p**2 + b3 * p**3)))
    keys |= {"input.values": "transmission", "geometry.center": scan.center}
    expected = recon(write_integrals(tmp_path / "t.h5", corrected, scan.angles), keys).volume
    assert relative_rms(volume, expected) < recon.rounding


def test_beam_hardening_of_huge_line_integrals_stays_finite(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", 32, 1)
    path = write_integrals(tmp_path / "p.h5", 1e18 * scan.line_integrals, scan.angles)
    volume = cpu(path, INTEGRALS | {"geometry.center": 16, "correction.beam_hardening": "1, 1"}).volume
    assert np.isfinite(volume).all() and volume.any()


def test_beam_hardening_as_people_type_it(cpu, scan):
    def read(text):
        return cpu(scan, {"correction.beam_hardening": text}).record["parameters"]["correction.beam_hardening"]

    assert [read(text) for text in ("0.10, 0", "[0.1 -2e-3]", "0,1 0,25")] == ["0.1", "0.1, -0.002", "0.1, 0.25"]
    for text, words in (("0,1", "one number or two"), ("1, 2, 3", "not one or two numbers"), ("0.1, x", "'x'")):
        assert words in the_error(cpu(scan, {"correction.beam_hardening": text}, status=2))
    cpu(scan, {"output.path": "out"}, "--sweep", "correction.beam_hardening=0:0.3:0.1")
    assert len({file.read_bytes() for file in cpu.folder.glob("out_try/beam_hardening_*.tif")}) == 3


MENDING = {
    "input.flip": "both",
    "geometry.reverse_angles": "yes",
    "correction.flat_scale": 1.1,
    "correction.dark_scale": 0.9,
    "correction.zingers": 0.05,
    "correction.zinger_size_px": 9,
    "correction.beam_hardening": "0.2, 0.05",
}


def test_flips_scales_wide_zingers_and_hardening_give_the_same_bytes_for_any_split(recon, tmp_path):
    rows = 150 if recon.backend == "cuda" else 37
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", 40, rows, 200 if recon.backend == "cuda" else 40), 2000)
    scan.save(chunks=(1, 8, 40), compression="gzip")
    keys = MENDING | {"run.threads": 2}
    whole = recon(scan, keys)
    caps = list(tight_caps(recon, scan, keys).values())
    recon(scan, keys | {"output.path": "shards"}, "--shard", "1/3")
    for split in ({"output.path": "shards"}, {"run.devices": "0,0,0"}, *({cap_key(recon): caps[i]} for i in (0, -1))):
        result = recon(scan, keys | split)
        assert_same_voxels(result.volume, whole.volume)
        assert result.record["findings"] == whole.record["findings"]
    for text, part in {"0:2": np.s_[:2], "15:19": np.s_[15:19], "3::11": np.s_[3::11]}.items():
        assert_same_voxels(recon(scan, keys | {"input.rows": text}).volume, whole.volume[part])


def test_a_run_is_not_resumed_with_another_of_those_keys(cpu, scan):
    keys = MENDING | {"output.path": "out"}
    cpu(scan, keys, "--shard", "0/2")
    for key in MENDING.keys() - {"correction.zingers"}:
        assert re.search(rf"{key} \({MENDING[key]} there", the_error(cpu(scan, keys | {key: None}, status=2)))
    level = {"correction.dark_scale": None, "correction.dark_level": 90}
    assert "correction.dark_level (not given there, 90 here)" in the_error(cpu(scan, keys | level, status=2))
