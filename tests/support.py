"""Runs recon, reads what it wrote, and compares volumes."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import tifffile

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("RECON", ROOT / "build" / "recon")).resolve()
PUBLIC_DATA = Path(os.environ.get("RECON_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()
IMAGE = "volume.ome.zarr"


def read_level(folder, level, image=IMAGE):
    import tensorstore  # which takes a while, and few tests need

    store = {"driver": "file", "path": f"{folder}/{image}/{level}"}
    return tensorstore.open({"driver": "zarr3", "kvstore": store}, read=True).result().read().result()


def read_volume(folder, whole="volume", each="slice"):
    """The volume of an output folder in any format, as (z, y, x). The other arguments are its files' stems."""
    folder = Path(folder)
    if (folder / f"{whole}.ome.zarr/zarr.json").exists():
        return read_level(folder, 0, f"{whole}.ome.zarr")
    if (folder / f"{whole}.h5").exists():
        with h5py.File(folder / f"{whole}.h5") as file:
            return file["/entry/data/data"][:]
    if (folder / f"{whole}.tif").exists():
        volume = tifffile.imread(folder / f"{whole}.tif")
        return volume.reshape(-1, *volume.shape[-2:])
    if (folder / f"{whole}.vol").exists():
        record = json.loads((folder / "recon.json").read_text())
        return np.fromfile(folder / f"{whole}.vol", np.dtype(record["type"]).newbyteorder("<")).reshape(record["shape"])
    files = sorted(folder.glob(f"{each}_*.tif"), key=lambda path: int(path.stem.split("_")[1]))
    return np.stack([tifffile.imread(path) for path in files])


def relative_rms(actual, expected, where=None):
    """|actual - expected| / |expected|. Fails on a shape mismatch, a value that is not finite, or nothing compared."""
    actual, expected = np.asarray(actual, np.float64), np.asarray(expected, np.float64)
    assert actual.shape == expected.shape
    assert np.isfinite(actual).all() and np.isfinite(expected).all()
    if where is not None:
        where = np.broadcast_to(where, actual.shape)
        actual, expected = actual[where], expected[where]
    assert np.any(expected)
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def assert_same_voxels(actual, expected):
    assert actual.dtype == expected.dtype and actual.shape == expected.shape
    assert np.isfinite(expected).all() and expected.any()
    assert actual.tobytes() == expected.tobytes(), f"{np.count_nonzero(actual != expected)} voxels differ"


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    folder: Path

    @property
    def volume(self):
        return read_volume(self.folder)

    @property
    def record(self):
        return json.loads((self.folder / "recon.json").read_text())


class Runner:
    """`runner(scan, {"geometry.center": 31.5}, "--verbose")` reconstructs into a new folder and checks the status.

    `scan` is a path, or a phantoms.Scan, which also supplies its true centre. A key set to None is left out.
    """

    def __init__(self, folder, backend):
        self.folder, self.backend, self.runs = Path(folder), backend, 0

    def keys(self, scan, keys=None):
        self.runs += 1
        defaults = {
            "input.path": getattr(scan, "path", scan),
            "geometry.center": getattr(scan, "center", None),
            "output.path": self.folder / f"{self.backend}_{self.runs}",
            "run.backend": self.backend,
        }
        return {key: value for key, value in (defaults | (keys or {})).items() if value is not None}

    @staticmethod
    def arguments(keys):
        return [word for key, value in keys.items() for word in ("--set", f"{key}={value}")]

    def raw(self, *arguments, status=0, folder=None, env=None, **options):
        """Runs exactly these arguments in the test's folder. `status=None` accepts any."""
        command = [str(word) for word in (PROGRAM, *arguments)]
        options = {"cwd": self.folder, "timeout": 600, "env": os.environ | (env or {})} | options
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False, **options)
        assert status is None or done.returncode == status, f"status {done.returncode}\n{done.stderr}"
        return Result(done.returncode, done.stdout, done.stderr, folder and self.folder / folder)

    def __call__(self, scan, keys=None, *flags, **options):
        keys = self.keys(scan, keys)
        return self.raw(*self.arguments(keys), *flags, folder=keys.get("output.path"), **options)

    def repeat(self, result):
        """Runs a result's recon.ini into a new folder. That file names no back end, so this runner's is set."""
        keys = {"output.path": "again", "run.backend": self.backend}
        return self.raw(result.folder / "recon.ini", *self.arguments(keys), folder="again")

    @property
    def rounding(self):
        """The relative RMS error allowed against exact arithmetic, in the default precision."""
        return 1e-3 if self.backend == "cuda" else 2e-4
