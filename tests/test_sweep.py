"""Each file of a sweep equals that slice of a run with the value in its name."""

import pytest
import tifffile
from phantoms import add_noise, write_ball_scan
from support import assert_same_voxels

SWEEPS = [
    ("geometry.center", "30:31.1:0.5", {"center_30.00": 30, "center_30.50": 30.5, "center_31.00": 31}, {}),
    (
        "correction.rings",
        "none,stripes",
        {"rings_none": "none", "rings_stripes": "stripes"},
        {"geometry.center": "auto"},
    ),
    ("input.binning", "1,2", {"binning_1": 1, "binning_2": 2}, {"output.type": "uint8"}),
    ("denoise.tv_iterations", "2,9", {"tv_iterations_2": 2, "tv_iterations_9": 9}, {"denoise.method": "tv"}),
]


@pytest.mark.parametrize(("key", "values", "files", "keys"), SWEEPS, ids=[sweep[0] for sweep in SWEEPS])
def test_sweep_equals_runs(recon, tmp_path, key, values, files, keys):
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", 64, 30), 5000)
    keys = keys | {"input.rows": "4:24"}
    recon(scan, keys | {"output.path": "out"}, "--sweep", f"{key}={values}")
    assert sorted(path.stem for path in (tmp_path / "out_try").glob("*.tif")) == sorted(files)
    assert not (tmp_path / "out").exists()
    for name, value in files.items():
        volume = recon(scan, keys | {key: value}).volume
        assert_same_voxels(tifffile.imread(tmp_path / "out_try" / f"{name}.tif"), volume[len(volume) // 2])
