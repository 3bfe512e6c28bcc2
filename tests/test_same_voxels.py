"""Today's program against another build, byte for byte. `make compare` builds that one and names it in RECON_OTHER.

The voxels must differ in exactly those cases in which the two records name different arithmetics.
"""

import os
import subprocess

import numpy as np
import pytest
from folders import FORMATS, lasting_record
from phantoms import INTEGRALS, add_noise, write_ball_scan, write_exchange, write_integrals
from support import assert_same_voxels, read_volume, relative_rms
from test_output_formats import read_png
from test_phase import paganin

pytestmark = pytest.mark.skipif("RECON_OTHER" not in os.environ, reason="no other build to compare: use make compare")

UNSHARP = {"phase.unsharp_sigma_px": 1.5, "phase.unsharp_amount": 0.7}
TV = {"denoise.method": "tv", "denoise.tv_iterations": 7}
GAUSSIAN = {"denoise.method": "gaussian", "denoise.gaussian_sigma_px": "2, 1, 3"}
FEATURES = {
    "plain": {},
    "single": {"reconstruction.precision": "single"},
    "nearest": {"reconstruction.interpolation": "nearest", "reconstruction.padding": "zero"},
    "hann": {"reconstruction.filter": "hann", "reconstruction.cutoff": 0.8},
    "butterworth": {"reconstruction.filter": "butterworth", "reconstruction.cutoff": 0.5},
    "unfiltered": {"reconstruction.filter": "none", "input.binning": 2},
    "window file": {"reconstruction.filter_file": "window.txt"},
    "region": {"reconstruction.size": 131, "reconstruction.region_x": "9:", "reconstruction.mask": "none"},
    "selection": {"input.rows": "3::4", "input.columns": "5:95", "input.views": "1::2", "input.exclude": "7, 31:36"},
    "shifts": {"geometry.shifts": "shifts.txt", "geometry.angle_offset_deg": 17},
    "per cm": {"output.units": "per_cm", "geometry.pixel_size_um": 2.5},
    "median flats": {"correction.flat_method": "median"},
    "no flats": {"input.flats": "none", "input.values": "counts"},
    "zingers": {"correction.zingers": 0.02},
    "binning": {"input.binning": 3},
    "beam": {"correction.beam": "borders"},
    "air columns": {"correction.beam": "borders", "correction.air_columns": "0:4, 97:", "input.binning": 2},
    **{f"rings {name}": {"correction.rings": name} for name in ("mean", "stripes", "wavelet")},
    "stripes on sparse rows": {"correction.rings": "stripes", "input.rows": "::3"},
    "paganin": paganin(200),
    "paganin on a range": paganin(50) | UNSHARP | {"input.rows": "20:70:2"},
    "unsharp": UNSHARP,
    "tv": TV,
    "tv in tiles": TV | {"denoise.tv_weight": 5e-4, "run.host_memory": "5M", "run.gpu_memory": "14M", "run.threads": 1},
    "gaussian": GAUSSIAN,
    "gaussian to uint8": GAUSSIAN | {"output.type": "uint8"},
    "three workers": TV | {"run.devices": "0, 0, 0"},
    "everything": {"correction.zingers": 0.02, "input.binning": 2, "correction.beam": "borders"}
    | {"correction.rings": "stripes", "output.type": "uint16"}
    | paganin(100)
    | UNSHARP
    | TV,
    **{form: {"output.format": form, "output.type": "uint16"} for form in FORMATS},
}
OTHER_SCANS = ["plain", "zingers", "binning", "beam", "rings stripes", "paganin", "unsharp", "everything"]


def counts(path):
    scan = add_noise(write_ball_scan(path, 101, 83, 157), 1e4)
    scan.data[:, :, 40] += 300
    scan.data[:, 10, 60] = 0
    return scan.save(), {}


def half_acquisition(path):
    return add_noise(write_ball_scan(path, 101, 83, center=80.4, angles=np.arange(0, 360, 2.5)), 1e4), {}


def three_quarters(path):
    return add_noise(write_ball_scan(path, 101, 83, center=62.4, angles=np.arange(0, 280, 2.5)), 1e4), {}


def line_integrals(path):
    scan = counts(path)[0]
    write_integrals(path, -np.log(np.maximum(scan.data / scan.flats[0], 1e-3)), scan.angles)
    return scan, INTEGRALS


def compressed(path):
    scan = counts(path)[0]
    write_exchange(path, scan.data, scan.angles, scan.flats, scan.darks, chunks=(1, 83, 101), compression="gzip")
    return scan, {}


def many_views(path):
    return add_noise(write_ball_scan(path, 33, 18, 4300), 1e4), {}


CASES = [(counts, name) for name in FEATURES] + [
    (make, name) for make in (half_acquisition, line_integrals, compressed, many_views) for name in OTHER_SCANS
]
CASES += [(three_quarters, "plain")]


@pytest.mark.parametrize(("make", "feature"), CASES, ids=[f"{make.__name__}-{name}" for make, name in CASES])
def test_same_bytes_as_the_other_build(recon, path, make, feature):
    scan, keys = make(path)
    np.savetxt(recon.folder / "window.txt", [1, 0.9, 0.4, 0])
    np.savetxt(recon.folder / "shifts.txt", np.sin(np.arange(len(scan.angles))))
    ours = recon(scan, keys | FEATURES[feature]).folder
    arguments = recon.arguments(recon.keys(scan, keys | FEATURES[feature] | {"output.path": "other"}))
    subprocess.run([os.environ["RECON_OTHER"], *arguments], cwd=recon.folder, check=True)
    theirs = recon.folder / "other"
    if lasting_record(ours).get("arithmetic", "") != lasting_record(theirs).get("arithmetic", ""):
        assert 0 < relative_rms(read_volume(ours), read_volume(theirs)) < 1
        return
    assert_same_voxels(read_volume(ours), read_volume(theirs))
    for name in ("center", "range", "tv_weight", "clipped_voxels", "resolved"):
        assert lasting_record(ours)[name] == lasting_record(theirs)[name]
    assert np.array_equal(read_png(ours / "preview.png"), read_png(theirs / "preview.png"))
