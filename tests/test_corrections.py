"""Flats, bad pixels, zingers, the beam, rings and phase retrieval."""

import h5py
import numpy as np
import pytest
from phantoms import DARK, FLAT, INTEGRALS, Ball, add_noise, to_counts, write_ball_scan, write_exchange, write_integrals
from scipy.ndimage import gaussian_filter
from support import assert_same_voxels, relative_rms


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


def add_stripes(scan, gains):
    scan.data = (DARK + (scan.data - DARK) * gains).astype(scan.data.dtype)
    return scan.save()


@pytest.mark.parametrize(
    ("method", "left", "harm"), [("mean", 0.5, 0.03), ("stripes", 0.5, 0.03), ("wavelet", 2 / 3, 0.06)]
)
@pytest.mark.parametrize("photons", [None, 1e5])
def test_ring_removal(recon, tmp_path, method, left, harm, photons):
    scan = write_ball_scan(tmp_path / "scan.h5", 256, 2, 300)
    scan = add_noise(scan, photons) if photons else scan
    keys = {"correction.rings": method}
    clean = recon(scan).volume
    assert relative_rms(recon(scan, keys).volume, clean) < harm
    random = np.random.default_rng(1)
    add_stripes(scan, 1 + (random.random((2, 256)) < 0.2) * random.normal(0, 0.03, (2, 256)))
    assert relative_rms(recon(scan, keys).volume, clean) < left * relative_rms(recon(scan).volume, clean)


@pytest.mark.parametrize("kind", ["large", "stuck", "flickering", "nonlinear"])
def test_stripes_method_removes_what_mean_cannot(recon, tmp_path, kind):
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", 400, 1, 300), 1e5)
    clean = recon(scan).volume
    if kind == "large":
        scan.data[:, :, 190:204] = scan.data[:, :, 190:204] * 0.85
    elif kind == "stuck":
        scan.data[:, :, 150] = 20000
    elif kind == "flickering":
        scan.data[:, 0, 150] = scan.data[:, 0, 150] * np.random.default_rng(0).uniform(0.7, 1.3, 300)
    else:
        scan.data[:, :, 150] = to_counts(2 * scan.line_integrals[:, :, 150] - 0.9)
    scan.save()
    errors = {name: relative_rms(recon(scan, {"correction.rings": name}).volume, clean) for name in ("mean", "stripes")}
    assert errors["stripes"] < 0.6 * errors["mean"]


DENSE_BODIES = {
    "pin": (160, 91, 180, [Ball(-11, 6, None, 9, 0.11)]),
    "pin over the axis": (256, 240, 180, [Ball(9, -7, None, 15, 0.08)]),
    "wires": (384, 400, 360, [Ball(40, 25, None, 6, 0.1), Ball(-70, 10, None, 4, 0.15)]),
}


@pytest.mark.parametrize(("method", "left"), [("mean", 0.5), ("stripes", 0.5), ("wavelet", 2 / 3)])
@pytest.mark.parametrize("name", DENSE_BODIES)
def test_ring_removal_invents_nothing_beside_a_dense_body(recon, tmp_path, name, method, left):
    width, views, span, bodies = DENSE_BODIES[name]
    balls, angles = [Ball(3, -2, None, 0.36 * width, 1.5 / width), *bodies], np.arange(views) * span / views
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", width, 2, angles=angles, balls=balls), 1e5)
    truth, clear = scan.truth()
    beside, keys = clear & (truth == balls[0].mu), {"correction.rings": method}
    clean = recon(scan).volume
    assert np.abs(recon(scan, keys).volume - clean)[beside].max() < 0.03 * bodies[0].mu
    random = np.random.default_rng(1)
    add_stripes(scan, 1 + (random.random((2, width)) < 0.2) * random.normal(0, 0.03, (2, width)))
    assert relative_rms(recon(scan, keys).volume, clean) < left * relative_rms(recon(scan).volume, clean)


@pytest.mark.parametrize("method", ["mean", "stripes", "wavelet"])
def test_ring_removal_invents_nothing_beside_the_measured_pin(recon, public_data, method):
    folder = public_data / "diamond-pin"
    keys = {"input.flats": folder / "flat_00001.tiff", "input.darks": folder / "dark_00001.tiff"}
    keys |= {
        "input.angle_start_deg": -88.2,
        "input.angle_step_deg": 2,
        "geometry.center": 85.75,
        "input.rows": "90:101",
    }
    plain, corrected = (recon(folder / "tiffs", keys | {"correction.rings": name}).volume for name in ("none", method))
    assert np.abs(corrected - plain)[plain < 0.04].max() < 0.08 * plain.max()


def test_stripes_method_with_more_views_than_a_block_sorts(recon, tmp_path):
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", 200, 1, 4500), 1e5)
    clean = recon(scan).volume
    add_stripes(scan, 1 + 0.1 * (np.arange(200) % 13 == 0))
    assert relative_rms(recon(scan, {"correction.rings": "stripes"}).volume, clean) < 0.3 * relative_rms(
        recon(scan).volume, clean
    )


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
