"""Makes scans, runs the shipped programs on them, and keeps a time only if the result is right."""

import functools
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tensorstore
import tifffile
from scipy.ndimage import maximum_filter, minimum_filter

PROGRAM = Path(os.environ.get("RECON", Path(__file__).parents[2] / "build" / "recon")).resolve()
CORES = sorted(os.sched_getaffinity(0))
THREADS = len(CORES)
REPEATS = 3


def timed(*command):
    started = time.perf_counter()
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - started
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr}")
    return seconds, done


def arguments_of(keys):
    return [word for key, value in keys.items() for word in ("--set", f"{key}={value}")]


def remove(folder):
    if folder.exists():
        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(Path.unlink, [path for path in folder.rglob("*") if not path.is_dir()]))
        shutil.rmtree(folder)


def forget_cached(path):
    with open(path) as file:
        os.fsync(file)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@dataclass(frozen=True)
class Scan:
    """A generated scan with a little noise, so that nothing is timed on unusually regular data."""

    path: Path
    views: int
    rows: int
    width: int
    options: tuple = ()  # more of recon-sample's

    def generate(self, *arguments):
        shape = ["--views", self.views, "--rows", self.rows, "--width", self.width, "--center", self.center]
        timed(PROGRAM.with_name("recon-sample"), *shape, *self.options, "--overwrite", *arguments)

    def __enter__(self):
        self.generate("--noise", 0.001, self.path)
        return self

    def __exit__(self, *_):
        self.path.unlink()

    @property
    def center(self):
        return self.width / 2 + 3.3

    @functools.cache  # noqa: B019
    def truth(self, row):
        """NaN near edges and outside the circle."""
        self.generate("--truth", row, path := self.path.with_name("truth.tif"))
        truth, reach = tifffile.imread(path), self.width // 32 + 5
        x = np.arange(self.width) - (self.width - 1) / 2
        inside = np.hypot(x, x[:, None]) < 0.49 * self.width
        return np.where(inside & (maximum_filter(truth, reach) == minimum_filter(truth, reach)), truth, np.nan)


def read_slice(folder, record, row):
    if record["format"] != "zarr":
        return tifffile.imread(folder / f"slice_{row:05}.tif")
    level = {"driver": "zarr3", "kvstore": {"driver": "file", "path": f"{folder}/volume.ome.zarr/0"}}
    return tensorstore.open(level, read=True).result()[row - record["first_row"]].read().result()


def check(folder, row, record, truth):
    """Within 2% of the true slice away from edges, over blocks of 8 x 8 pixels that average the noise out."""
    pixels = read_slice(folder, record, row).astype(np.float64)
    if record["type"] != "float32":
        low, high = record["range"]
        pixels = low + pixels * (high - low) / np.iinfo(record["type"]).max
    side = len(pixels) // 8
    actual, expected = (a[: 8 * side, : 8 * side].reshape(side, 8, side, 8).mean((1, 3)) for a in (pixels, truth))
    clear = np.isfinite(expected)
    error = np.linalg.norm((actual - expected)[clear]) / np.linalg.norm(expected[clear])
    if not (error < 0.02 and record["complete"]):
        raise RuntimeError(f"slice {row} of {folder} is {error:.3g} from the true slice")


@dataclass
class Timing:
    runs: list  # the seconds of each
    stages: dict  # name: (the median call, the sum of all calls, the number of calls)
    device: str
    slices: int

    @property
    def seconds(self):
        return statistics.median(self.runs)

    def per_slice(self, slab, *stages):
        """From the median call. Filter and backprojection are called once per chunk of views in each slab."""
        chunks = self.stages["backproject"][2] * slab / self.slices
        return (
            sum(self.stages[stage][0] * (chunks if stage in ("filter", "backproject") else 1) for stage in stages)
            / slab
        )


def reconstruct(scan, keys, before=lambda: None, cores=CORES, repeats=REPEATS, after=lambda folder: None, truth=None):
    """The median of the runs, on `cores` alone. Each is checked at its middle row, against the scan's own `truth`."""
    folder, row = scan.path.with_name(f"out_{cores[0]}"), scan.rows // 2
    command = [PROGRAM] if cores == CORES else ["taskset", "-c", ",".join(map(str, cores)), PROGRAM]
    keys = {"input.path": scan.path, "output.path": folder, "geometry.center": scan.center} | keys
    truth, runs = scan.truth(row) if truth is None else truth, []
    for _ in range(repeats):
        before()
        seconds, done = timed(*command, "--verbose", *arguments_of(keys))
        record = json.loads((folder / "recon.json").read_text())
        if "steps" in record:
            for step in record["steps"]:
                record = json.loads((folder / step["name"] / "recon.json").read_text())
                check(folder / step["name"], row, record, truth)
        else:
            check(folder, row, record, truth)
        after(folder)
        remove(folder)
        table = re.findall(r"^(\w+) +(\d+) +([\d.]+) +([\d.]+)", done.stderr, re.M)
        runs.append(
            Timing(
                [seconds],
                {name: (float(ms) / 1e3, float(total), int(calls)) for name, calls, total, ms in table},
                record["devices"][0],
                record["shape"][0],
            )
        )
    stages = {
        name: tuple(statistics.median(run.stages[name][i] for run in runs) for i in range(3)) for name in runs[0].stages
    }
    return Timing([run.seconds for run in runs], stages, runs[0].device, runs[0].slices)


def slice_from_the_cpu(scan, keys):
    """The middle slice, for a geometry in which no method gives the true one. NaN outside the circle."""
    folder, row = scan.path.with_name("out"), scan.rows // 2
    keys = keys | {"input.path": scan.path, "output.path": folder, "geometry.center": scan.center, "input.rows": row}
    timed(PROGRAM, *arguments_of(keys | {"run.backend": "cpu"}))
    pixels = tifffile.imread(folder / f"slice_{row:05}.tif")
    remove(folder)
    return np.where(pixels == 0, np.nan, pixels)


def beside_copy(scan, sync="no", before=lambda: None, steps=1):
    """recon's timing and the plain copy's. They take turns, as the speed of a shared machine drifts."""
    folder, copies = scan.path.with_name("out"), []

    def copy():
        before()
        folder.mkdir()
        arguments = THREADS, scan.path, folder, steps * scan.rows, 4 * scan.width**2, sync
        copies.append(timed(PROGRAM.with_name("recon-bench"), "copy", *arguments)[0])
        remove(folder)
        before()

    keys = {"output.sync": sync} | ({"input.time_steps": scan.views // steps} if steps > 1 else {})
    return reconstruct(scan, keys, copy), Timing(copies, {}, "", scan.rows)


def beside_plain(scan, keys, other):
    """The timings of a run with these keys, and of one of the `other` scan with none. They take turns too."""
    plain = []
    timing = reconstruct(scan, keys, lambda: plain.extend(reconstruct(other, {}, repeats=1).runs))
    return timing, Timing(plain, {}, "", other.rows)


def run_peer(name, scan, *options, true_slice=None):
    """Yields (name, seconds) for each of the peer's settings that ran and came out right; says why of the others."""
    row, truth, folder = scan.rows // 2, scan.path.with_name("truth.npy"), scan.path.with_name("peer")
    np.save(truth, scan.truth(row) if true_slice is None else true_slice)
    folder.mkdir()
    try:
        output = timed(
            sys.executable,
            Path(__file__).with_name("peers.py"),
            name,
            scan.path,
            scan.center,
            row,
            truth,
            folder,
            *options,
        )[1]
        entries = json.loads(output.stdout.splitlines()[-1])
    except RuntimeError as failure:
        entries = [{"name": name, "skipped": str(failure)[-300:]}]
    remove(folder)
    for entry in entries:
        if "skipped" in entry or not entry["error"] < 0.25:
            print(entry["name"], "is left out:", entry.get("skipped") or f"its error is {entry['error']:.2f}")
        else:
            yield entry["name"], statistics.median(entry["seconds"])
