"""Ring removal: each method removes stripes, and invents nothing."""

import numpy as np
import pytest
from phantoms import DARK, Ball, add_noise, to_counts, write_ball_scan
from support import relative_rms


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
