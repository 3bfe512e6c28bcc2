"""Times another reconstruction program, where it is installed, on a scan from recon-sample.

The last line of standard output is a JSON list. An entry is {"name", "settings", "seconds", "unit", "error"}, or
{"name", "skipped"} with the reason. "seconds" are per "unit", a slice or the volume. "error" is the relative RMS
distance from the true slice, in the orientation and at the scale that suit the peer best.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import tifffile
from scipy import ndimage

REPEATS = 3
PROCESS_TIMEOUT_S = 90

ASTRA_PROJECTORS = {name: name for name in ("linear", "line")}
ASTRA_SLAB, ASTRA_DIVERGENT_SLAB = 16, 64

GRIDREC_PADDING = 1.5
GRIDREC_SLAB = 16

TOMOBAR_SLAB_PIXELS = 64 * 2048**2
TOMOBAR_MAX_SLICES = 64
TOMOBAR_SETTINGS = {
    "no padding, FFTs in large batches": {"min_mem_usage_filter": False, "min_mem_usage_ifft2": False},
    "no padding, filter in large batches": {"min_mem_usage_filter": False},
    "no padding": {},
}

TOMOCUPY_LOG_POLAR = "--reconstruction-algorithm lprec --fbp-filter ramp --nsino-per-chunk 16"


def relative_error(image, truth):
    """The least |a T(image) - truth| / |truth| over scales a and the 8 symmetries T, where truth is not NaN."""
    if image.shape != truth.shape:
        raise ValueError(f"the slice has shape {image.shape}, and the true one {truth.shape}")
    if not np.isfinite(image).all():
        raise ValueError("the slice has non-finite values")
    known = ~np.isnan(truth)
    expected = truth[known].astype(np.float64)
    errors = []
    for side in (image, image.T):
        for turns in range(4):
            found = np.rot90(side, turns)[known].astype(np.float64)
            if found.any():
                scale = (found @ expected) / (found @ found)
                errors.append(np.linalg.norm(scale * found - expected) / np.linalg.norm(expected))
    if not errors or not np.isfinite(errors).all():
        raise ValueError("the slice or the true one is zero wherever they can be compared")
    return float(min(errors))


def measure(name, unit, truth, run, settings, repeats=REPEATS):
    """One entry, for the fastest of the labelled settings. run(setting) gives the seconds and the slice to check."""
    trials, reasons = [], []
    for label, setting in settings.items():
        try:
            seconds, image = run(setting)
            trials.append((seconds, label, relative_error(image, truth)))
        except Exception as failure:  # A peer may raise anything.
            reasons.append(describe(failure))
    for first, label, error in sorted(trials):
        try:
            seconds = [first] + [run(settings[label])[0] for _ in range(repeats - 1)]
            return {"name": name, "settings": label, "seconds": seconds, "unit": unit, "error": error}
        except Exception as failure:
            reasons.append(describe(failure))
    return {"name": name, "skipped": "; ".join(dict.fromkeys(reasons))}


def describe(failure):
    return f"{type(failure).__name__}: {failure}"


def scan_shape(scan):
    """Views, rows, columns."""
    with h5py.File(scan, "r") as file:
        return file["exchange/data"].shape


def read_sinograms(scan, rows, arrays=np):
    """Line integrals as float32 [row, view, column], and the angles in radians. `arrays` is NumPy or CuPy."""
    with h5py.File(scan, "r") as file:
        counts, flats, darks = (
            arrays.asarray(file["exchange"][name][:, rows]).astype(np.float32)
            for name in ("data", "data_white", "data_dark")
        )
        angles = np.deg2rad(file["exchange/theta"][:])
    dark = darks.mean(axis=0)
    counts -= dark
    counts /= flats.mean(axis=0) - dark
    arrays.log(arrays.maximum(counts, np.float32(1e-6), out=counts), out=counts)
    return arrays.ascontiguousarray(arrays.negative(counts, out=counts).swapaxes(0, 1)), angles


def shift_to_middle(columns, center):
    """How far the axis must move to reach the middle of the detector."""
    return (columns - 1) / 2 - center


def ramp_filtered(sinogram):
    """Convolution with the band-limited ramp: 1/4 at 0, -1/(pi k)^2 at odd k."""
    columns = sinogram.shape[1]
    offsets = np.fft.ifftshift(np.arange(-columns, columns))
    kernel = -(offsets % 2) / (np.pi * np.maximum(np.abs(offsets), 1)) ** 2
    kernel[0] = 0.25
    spectrum = np.fft.rfft(sinogram, 2 * columns) * np.fft.rfft(kernel)
    return np.fft.irfft(spectrum)[:, :columns].astype(np.float32)


def run_astra(algorithm, sinogram, angles, projector_kind):
    import astra

    columns = sinogram.shape[1]
    volume = astra.create_vol_geom(columns, columns)
    geometry = astra.create_proj_geom("parallel", 1.0, columns, angles)
    try:
        config = astra.astra_dict(algorithm)
        config["ProjectorId"] = astra.create_projector(projector_kind, geometry, volume)
        config["ProjectionDataId"] = astra.data2d.create("-sino", geometry, sinogram)
        config["ReconstructionDataId"] = astra.data2d.create("-vol", volume, 0)
        job = astra.algorithm.create(config)
        start = time.perf_counter()
        astra.algorithm.run(job)
        return time.perf_counter() - start, astra.data2d.get(config["ReconstructionDataId"])
    finally:
        astra.clear()


def time_astra(args, truth):
    """One slice on one core. The CPU FBP takes no centre, so the sinogram is centred before the clock starts."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    (sinogram,), angles = read_sinograms(args.scan, slice(args.row, args.row + 1))
    sinogram = ndimage.shift(sinogram, (0, shift_to_middle(sinogram.shape[1], args.center)), mode="nearest")
    runs = {
        "ASTRA CPU FBP": partial(run_astra, "FBP", sinogram, angles),
        "ASTRA CPU backprojection": partial(run_astra, "BP", ramp_filtered(sinogram), angles),
    }
    return [measure(name, "slice", truth, run, ASTRA_PROJECTORS) for name, run in runs.items()]


def time_astra_gpu(args, truth):
    """The projector's slab stays on the GPU. SIRT takes only host arrays, so its copies and set-up are left out as the
    difference between a long and a short run."""
    import astra
    import cupy

    _, rows, columns = scan_shape(args.scan)
    first = max(min(args.row, rows - ASTRA_SLAB), 0)
    sinograms, angles = read_sinograms(args.scan, slice(first, first + ASTRA_SLAB))
    sinograms = ndimage.shift(sinograms, (0, 0, shift_to_middle(columns, args.center)), order=1, mode="nearest")
    slices = len(sinograms)
    grid = astra.create_vol_geom(columns, columns, slices)
    geometry = astra.create_proj_geom("parallel3d", 1.0, 1.0, slices, columns, angles)
    volume, sinograms = np.zeros((slices, columns, columns), np.float32), np.ascontiguousarray(sinograms, np.float32)

    def seconds(algorithm, role, arrays, iterations):
        ids = astra.data3d.link("-vol", grid, arrays[0]), astra.data3d.link("-sino", geometry, arrays[1])
        job = astra.algorithm.create(astra.astra_dict(algorithm) | {role: ids[0], "ProjectionDataId": ids[1]})
        start = time.perf_counter()
        astra.algorithm.run(job, iterations)
        cupy.cuda.Device().synchronize()
        elapsed = time.perf_counter() - start
        astra.clear()
        return elapsed / slices

    def iterate(_):
        short, long = (seconds("SIRT3D_CUDA", "ReconstructionDataId", (volume, sinograms), count) for count in (1, 5))
        return (long - short) / 4, volume[args.row - first]

    def project(_):
        on_card = cupy.asarray(volume), cupy.asarray(sinograms)
        return seconds("FP3D_CUDA", "VolumeDataId", on_card, 1), volume[args.row - first]

    seconds("SIRT3D_CUDA", "ReconstructionDataId", (volume, sinograms), 8)  # A slice good enough to be checked.
    runs = {"ASTRA SIRT": iterate, "ASTRA forward projection": project}
    return [measure(name, "slice", truth, run, {"3-D": None}) for name, run in runs.items()]


def time_astra_divergent(args, truth):
    """A slab about the row to check, from the rows that it needs. Both are on the GPU, and stay there."""
    import cupy
    from astra_divergent import reconstruct

    _, rows, columns = scan_shape(args.scan)
    slices, lean, middle = min(rows, ASTRA_DIVERGENT_SLAB), np.deg2rad(args.laminography), (rows - 1) / 2
    reach = int(slices + columns * abs(np.sin(lean)) / 2)
    first = max(args.row - reach, 0)
    sinograms, angles = read_sinograms(args.scan, slice(first, args.row + reach), cupy)

    def run(_):
        geometry = args.center, middle - first, args.source_distance, lean
        seconds, volume = reconstruct(sinograms, angles, *geometry, slices)
        return seconds / slices, volume[args.row - (rows - slices) // 2].get()

    name = "ASTRA backprojection" if lean else "ASTRA FDK"
    return [measure(name, "slice", truth, run, {"3-D": None})]


def time_gridrec(args, truth):
    """TomoPy's Fourier gridding of a slab on one core. Without padding it wraps round and shifts the values, so the
    views' ends are continued before the clock starts."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    import tomopy

    _, rows, columns = scan_shape(args.scan)
    first = max(min(args.row, rows - GRIDREC_SLAB), 0)
    sinograms, angles = read_sinograms(args.scan, slice(first, first + GRIDREC_SLAB))
    margin = round(columns * (GRIDREC_PADDING - 1) / 2)
    padded = np.pad(sinograms, ((0, 0), (0, 0), (margin, margin)), "edge")
    options = {"algorithm": "gridrec", "filter_name": "ramlak", "num_gridx": columns, "num_gridy": columns, "ncore": 1}

    def run(_):
        start = time.perf_counter()
        volume = tomopy.recon(padded, angles, args.center + margin, sinogram_order=True, **options)
        return (time.perf_counter() - start) / len(volume), volume[args.row - first]

    return [measure("TomoPy gridrec", "slice", truth, run, {f"padded to {GRIDREC_PADDING} widths": None})]


def time_tomobar(args, truth):
    """Filter and Fourier inversion of a slab that is already on the GPU, and stays there."""
    import cupy
    from tomobar.methodsDIR_CuPy import RecToolsDIRCuPy

    _, rows, columns = scan_shape(args.scan)
    slices = min(rows, TOMOBAR_MAX_SLICES, max(2, TOMOBAR_SLAB_PIXELS // columns**2))
    first = min(args.row, rows - slices)
    sinograms, angles = read_sinograms(args.scan, slice(first, first + slices))
    slab = cupy.asarray(sinograms)
    tools = RecToolsDIRCuPy(
        DetectorsDimH=columns,
        DetectorsDimH_pad=0,
        DetectorsDimV=slices,
        CenterRotOffset=shift_to_middle(columns, args.center),
        AnglesVec=angles,
        ObjSize=columns,
        projector="fourier",
    )

    def run(options):
        invert = partial(tools.FOURIER_INV, slab, filter_type="ramp", **options)
        invert()  # Compiles the kernels, plans the FFTs and fills the memory pool.
        cupy.cuda.Device().synchronize()
        start = time.perf_counter()
        volume = invert()
        cupy.cuda.Device().synchronize()
        return (time.perf_counter() - start) / slices, volume[args.row - first].get()

    return [measure("ToMoBAR Fourier", "slice", truth, run, TOMOBAR_SETTINGS)]


def run_tomocupy(args, options):
    if not shutil.which("tomocupy"):
        raise FileNotFoundError("tomocupy is not on the PATH")
    with tempfile.TemporaryDirectory(dir=args.workdir) as name:
        folder = Path(name)
        command = ["tomocupy", "recon", "--reconstruction-type", "full", *options.split()]
        command += ["--file-name", args.scan, "--rotation-axis", str(args.center), "--out-path-name", folder]
        # Keeps the user's own settings out of the run, and the logs out of their home folder.
        command += ["--config", folder / "absent.conf", "--logs-home", folder]
        start = time.perf_counter()
        process = subprocess.run(command, capture_output=True, errors="replace", timeout=PROCESS_TIMEOUT_S)
        seconds = time.perf_counter() - start

        # A writer thread that fails leaves the exit status at 0.
        slices, rows = sorted(folder.glob("recon_*.tiff")), scan_shape(args.scan)[1]
        if process.returncode != 0 or len(slices) != rows or len({path.stat().st_size for path in slices}) != 1:
            raise RuntimeError(
                f"exit status {process.returncode}, {len(slices)} of {rows} slices: {process.stderr.strip()[-600:]}"
            )
        image = tifffile.imread(slices[args.row])
        with ThreadPoolExecutor() as pool:
            list(pool.map(Path.unlink, slices))
    return seconds, image


def time_tomocupy(args, truth):
    """The whole process, file to files. On a new machine the first run also compiles kernels, so use the median."""
    args.workdir.mkdir(parents=True, exist_ok=True)
    run = partial(run_tomocupy, args)
    return [
        measure("tomocupy log-polar", "volume", truth, run, {TOMOCUPY_LOG_POLAR: TOMOCUPY_LOG_POLAR}),
        measure("tomocupy Fourier", "volume", truth, run, {"defaults": ""}, repeats=1),
    ]


PEERS = {
    "astra": time_astra,
    "astra-gpu": time_astra_gpu,
    "astra-divergent": time_astra_divergent,
    "gridrec": time_gridrec,
    "tomobar": time_tomobar,
    "tomocupy": time_tomocupy,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=PEERS)
    parser.add_argument("scan", type=Path, help="a Data Exchange file from recon-sample")
    parser.add_argument("center", type=float, help="the column of the rotation axis")
    parser.add_argument("row", type=int, help="the detector row to check")
    parser.add_argument("truth", type=Path, help="that row's true slice as .npy, NaN where it is not compared")
    parser.add_argument("workdir", type=Path, help="a folder for the peer's output, which is removed")
    parser.add_argument("--source-distance", type=float, default=np.inf, help="of a cone, in pixels from the axis")
    parser.add_argument("--laminography", type=float, default=0, help="the angle in degrees")
    args = parser.parse_args()
    if not 0 <= args.row < scan_shape(args.scan)[1]:
        parser.error(f"{args.scan} has no row {args.row}")
    truth = np.load(args.truth)
    try:
        entries = PEERS[args.name](args, truth)
    except Exception as failure:
        entries = [{"name": args.name, "skipped": describe(failure)}]
    print(json.dumps(entries, allow_nan=False))


if __name__ == "__main__":
    main()
