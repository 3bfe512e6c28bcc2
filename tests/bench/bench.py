"""Times recon beside the machine's limits and its peers. docs/performance.md explains the rows."""

import argparse
import json
import statistics
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import tifffile
from harness import (
    CORES,
    PROGRAM,
    REPEATS,
    THREADS,
    Scan,
    beside_copy,
    beside_plain,
    forget_cached,
    reconstruct,
    remove,
    run_peer,
    slice_from_the_cpu,
    timed,
)

SQUARE, CUDA = {"reconstruction.mask": "none"}, {"run.backend": "cuda"}
GPU_SLAB = 64
CHAIN = "normalise", "filter", "backproject"
SMALLEST_SIDE = 128  # a smaller slice is all edges, and cannot be checked
PAGANIN = {"phase.method": "paganin", "phase.delta_beta": 20, "geometry.energy_kev": 20}
PAGANIN |= {"geometry.pixel_size_um": 1, "geometry.propagation_distance_mm": 50}
CORRECTIONS = PAGANIN | {"correction.zingers": 0.1, "correction.rings": "stripes"}
TV = {"denoise.method": "tv"}
SINGLE = {"reconstruction.precision": "single"}
FAST = {"reconstruction.backprojection": "fast"}


class Bench:
    def __init__(self, options, folder):
        self.options, self.folder, self.size, self.rows = options, folder, options.size, []
        self.has_gpu = True
        try:
            self.rates = timed(PROGRAM.with_name("recon-bench"), "device")[1].stdout.split()
        except RuntimeError:
            self.has_gpu = False

    def scan(self, views, rows, width, *options):
        return Scan(self.folder / f"scan_{views}_{rows}_{width}.h5", views, rows, width, options)

    def add(self, name, value, unit, against=None, runs=()):
        """`against` is (what, its value), for a ratio. `runs` are the values of which this is the median."""
        row = {"name": name, "value": value, "unit": unit} | ({"runs": runs} if runs else {})
        if against:
            row |= {"against": against[0], "ratio": value / against[1]}
        self.rows.append(row)
        ratio = f"{row['ratio']:7.2f} x {row['against']}" if against else ""
        scatter = f"({min(runs):.2f} to {max(runs):.2f})" if runs else ""
        print(f"{name:62} {value:9.3f} {unit:9} {ratio} {scatter}".rstrip(), flush=True)
        if self.options.json:
            self.options.json.write_text(json.dumps(self.rows, indent=1))

    def limits(self):
        for name, rate in zip(("copy within the GPU", "PCIe to the GPU", "PCIe from the GPU"), self.rates, strict=True):
            self.add(name, float(rate), "GB/s")

    def kernels(self):
        """Times between CUDA events in the running program: the median slab."""
        n = self.size
        for views, width in ((n, n), (2 * n, 2 * n), (n * 1500 // 2048, n * 2448 // 2048)):
            label, updates = f"{views} views of {width}", views * width**2
            with self.scan(views, (3 if width > 1.5 * n else 5) * GPU_SLAB, width) as scan:
                square, circle = reconstruct(scan, CUDA | SQUARE), reconstruct(scan, CUDA)
                print("on", circle.device)
                self.add(
                    f"backprojection, square, {label}",
                    updates / square.per_slice(GPU_SLAB, "backproject") / 1e12,
                    "TU/s",
                )
                chain = 1e3 * circle.per_slice(GPU_SLAB, *CHAIN)
                self.add(f"correction to backprojection, circle, {label}", chain, "ms/slice")
                for stage in CHAIN:
                    self.add(f"  {stage}", 1e3 * circle.per_slice(GPU_SLAB, stage), "ms/slice")
                if width == n:
                    single = reconstruct(scan, CUDA | SQUARE | SINGLE)
                    self.add(
                        f"backprojection in float32, square, {label}",
                        updates / single.per_slice(GPU_SLAB, "backproject") / 1e12,
                        "TU/s",
                    )
                for name, seconds in run_peer("tomobar", scan) if views == width else ():
                    self.add(f"{name}, {label}", 1e3 * seconds, "ms/slice", ("recon", chain))

    def fast(self):
        """Batches of cells differ in size, so their stages are sums over the run. The others are from the median slab,
        as the first also loads code and plans FFTs."""
        smaller = None
        for width, slabs in ((self.size, 5), (2 * self.size, 3), (4 * self.size, 3)):
            with self.scan(width, slabs * GPU_SLAB, width) as scan:
                # Integers let the largest slices fit beside their scan. A given range needs no sample reconstructed.
                top = 2 * np.nanmax(scan.truth(scan.rows // 2))
                integers = {"output.type": "uint16", "output.range": f"{-top}, {top}"}
                timing = reconstruct(scan, CUDA | FAST | (integers if width > 2 * self.size else {}))
            print("on", timing.device)
            stages = {name: timing.stages[name][0] * timing.stages[name][2] for name in ("normalise", "filter")}
            stages |= {name: timing.stages[name][1] for name in ("resample", "backproject") if name in timing.stages}
            chain = 1e3 * sum(stages.values()) / scan.rows
            self.add(f"correction to fast backprojection, {width} views of {width}", chain, "ms/slice", smaller)
            for name, seconds in stages.items():
                self.add(f"  {name}", 1e3 * seconds / scan.rows, "ms/slice")
            smaller = (f"{width} columns", chain)

    def stages(self):
        n = self.size
        with self.scan(n, 6 * GPU_SLAB, n) as scan:
            others = {
                "correction.beam": "borders",
                "phase.unsharp_sigma_px": 1,
                "phase.unsharp_amount": 0.5,
                "output.type": "uint16",
            }
            timing = reconstruct(
                scan, CUDA | CORRECTIONS | others | {"denoise.method": "gaussian", "denoise.gaussian_sigma_px": 2}
            )
            names = {"rings": "rings, stripes", "denoise": "Gaussian, sigma 2", "convert": "conversion to uint16"}
            for stage in ("zingers", "beam", "unsharp", "logarithm", "rings", "denoise", "convert"):
                self.add(names.get(stage, stage), 1e3 * timing.per_slice(GPU_SLAB, stage), "ms/slice")
            for method in ("mean", "wavelet"):
                self.add(
                    f"rings, {method}",
                    1e3 * reconstruct(scan, CUDA | {"correction.rings": method}).per_slice(GPU_SLAB, "rings"),
                    "ms/slice",
                )
            timing = reconstruct(scan, CUDA | SQUARE | TV)
            self.add("TV, square", 50 * n * n / timing.per_slice(GPU_SLAB, "denoise") / 1e9, "Gvoxel-it/s")

    def iterative(self):
        """SIRT's field is the whole square. An iteration is all of its stages, from one run of one slab."""
        n, iterations = self.size, 100
        for views in (n, n // 8):
            with self.scan(views, GPU_SLAB, n) as scan:
                keys = {"reconstruction.method": "sirt", "reconstruction.iterations": iterations}
                timing = reconstruct(scan, CUDA | keys, repeats=1)
                print("on", timing.device)
                projection = timing.stages["project"][0] / GPU_SLAB
                total = sum(timing.stages[stage][1] for stage in ("project", "filter", "backproject", "solve"))
                ours = {"projection": projection, "SIRT": total / iterations / GPU_SLAB}
                self.add(f"forward projection, {views} views of {n}", views * n * n / projection / 1e12, "TU/s")
                self.add(f"one SIRT iteration, {views} views of {n}", 1e3 * ours["SIRT"], "ms/slice")
                for name, seconds in run_peer("astra-gpu", scan):
                    self.add(f"  {name}", 1e3 * seconds, "ms/slice", ("recon", 1e3 * ours[name.split()[-1]]))
        with self.scan(n // 8, n, n) as scan:
            timing = reconstruct(scan, CUDA | {"reconstruction.method": "tv"}, repeats=1)
            self.add(f"method = tv, {n} slices from {n // 8} views", timing.seconds, "s")
            for stage in ("project", "precondition", "filter", "backproject", "solve"):
                self.add(f"  {stage}", timing.stages[stage][1], "s")

    def divergent(self):
        """The source is four widths away. The kernel's rate is that of the median slab among six in the middle."""
        n = self.size
        cone = {"geometry.beam": "cone", "geometry.source_distance_mm": 4 * n, "geometry.pixel_size_um": 1000}
        some = {"input.rows": f"{max(n // 2 - 3 * GPU_SLAB, 0)}:{min(n // 2 + 3 * GPU_SLAB, n)}"}
        for name, options, keys in (
            ("cone beam", ("--source-distance", 4 * n), cone),
            ("laminography at 20 degrees", ("--laminography", 20), {"geometry.laminography_deg": 20}),
        ):
            with self.scan(n, n, n, *options) as scan:
                truth = None if keys is cone else slice_from_the_cpu(scan, keys)
                square = reconstruct(scan, CUDA | SQUARE | keys | some, truth=truth, repeats=1)
                print("on", square.device)
                rate = n**3 / square.per_slice(GPU_SLAB, "backproject") / 1e12
                self.add(f"{name}, backprojection, square", rate, "TU/s")
                for peer, seconds in run_peer("astra-divergent", scan, *options, true_slice=truth):
                    self.add(f"  {peer}", n**3 / seconds / 1e12, "TU/s", ("recon", rate))
                one_slab = {"input.rows": f"{n // 2 - GPU_SLAB // 2}:{n // 2 + GPU_SLAB // 2}"}
                single = reconstruct(scan, CUDA | SQUARE | SINGLE | keys | one_slab, truth=truth, repeats=1)
                self.add("  in float32", n**3 / single.per_slice(GPU_SLAB, "backproject") / 1e12, "TU/s")
                whole = reconstruct(scan, CUDA | keys, truth=truth, repeats=REPEATS if keys is cone else 1)
                self.add(f"  {n}^3 to float32 TIFF", whole.seconds, "s", runs=whole.runs)
                for stage in ("filter", "backproject"):
                    self.add(f"    {stage}", whole.stages[stage][1], "s")

    def files(self):
        n = self.size
        with self.scan(n, n, n) as scan:
            timing, copy = beside_copy(scan)
            self.add(f"plain copy, {n}^3, {THREADS} threads", copy.seconds, "s", runs=copy.runs)
            print("on", timing.device)
            plain = ("float32", timing.seconds)
            self.add(f"{n}^3 to float32 TIFF", timing.seconds, "s", ("plain copy", copy.seconds), timing.runs)
            for name, keys in {
                "to uint16": {"output.type": "uint16"},
                "to uint8": {"output.type": "uint8"},
                "without the examination": {"input.checks": "no"},
                "with the centre search": {"geometry.center": "auto"},
                "with zingers, stripes and Paganin": CORRECTIONS,
                "with 50 iterations of TV": TV,
            }.items():
                timing = reconstruct(scan, keys)
                self.add(f"{n}^3 {name}", timing.seconds, "s", plain)
                if "phase" in timing.stages:
                    self.add("  Paganin", 1e3 * timing.stages["phase"][1] / n, "ms/slice")
            self.add(f"one slice of {n}", reconstruct(scan, {"input.rows": "middle"}).seconds, "s")
            for name, seconds in run_peer("tomocupy", scan):
                self.add(f"{n}^3, {name}", seconds, "s", ("recon", plain[1]))

    def alignment(self):
        """Each scan with a fault takes turns with a sound one."""
        n = self.size
        faults = {
            "with a tilt of 0.3 degrees": (("--tilt", 0.3), {"geometry.tilt_deg": 0.3}),
            "with align = both": (("--jitter", 1, "--vertical-jitter", 1), {"geometry.align": "both"}),
        }
        with self.scan(n, n, n) as sound:
            for name, (options, keys) in faults.items():
                with replace(sound, path=self.folder / "faulty.h5", options=options) as scan:
                    timing, plain = beside_plain(scan, keys, sound)
                print("on", timing.device)
                self.add(f"{n}^3, sound", plain.seconds, "s", runs=plain.runs)
                self.add(f"  {name}", timing.seconds, "s", ("sound", plain.seconds), timing.runs)
                if "align" in timing.stages:
                    self.add("  measuring the shifts", timing.stages["align"][1], "s")

    def zarr(self):
        """The plain encode takes as many bytes as the image has, all from copies of its middle block in memory."""
        n, sample, sizes = self.size, self.folder / "sample", []

        def measure(folder):
            sizes.append(sum(path.stat().st_size for path in folder.glob("*.zarr/*/c/*/*/0")))
            if not sample.exists():
                with sample.open("wb") as file:
                    file.writelines(path.read_bytes() for path in sorted(folder.glob(f"*.zarr/0/c/{n // 64}/*/0")))

        with self.scan(n, n, n) as scan:
            tiff = reconstruct(scan, {})
            plain, packed = (
                reconstruct(scan, {"output.format": "zarr", "output.compression": compression}, after=measure)
                for compression in ("none", "zstd")
            )
        command = PROGRAM.with_name("recon-bench"), "encode", THREADS, sample, sizes[0]
        encode = statistics.median(float(timed(*command)[1].stdout) for _ in range(REPEATS))
        sample.unlink()
        print("on", tiff.device)
        self.add(f"{n}^3 to TIFF", tiff.seconds, "s", runs=tiff.runs)
        self.add("  to Zarr, not compressed", plain.seconds, "s", ("TIFF", tiff.seconds), plain.runs)
        self.add("  one parallel zstd encode", encode, "s")
        limit = ("(1.5 TIFF + encode)", 1.5 * tiff.seconds + encode)
        self.add("  to Zarr with zstd", packed.seconds, "s", limit, packed.runs)
        self.add("  its size", sizes[-1] / 1e9, "GB", ("not compressed", sizes[0] / 1e9))

    def steps(self):
        """A start is a run of one slice."""
        n, steps = self.size // 4, 20
        with self.scan(steps * n, n, n, "--span", steps * 180) as scan:
            timing, copy = beside_copy(scan, steps=steps)
            start = reconstruct(scan, {"input.rows": "middle", "input.views": f"0:{n}"}).seconds
        print("on", timing.device)
        self.add(f"plain copy of {steps} time steps of {n}^3", copy.seconds, "s", runs=copy.runs)
        self.add("  one start", start, "s")
        limit = ("(2 copy + start)", 2 * copy.seconds + start)
        self.add(f"{steps} time steps of {n}^3", timing.seconds, "s", limit, timing.runs)

    def sizes(self):
        n = self.size
        cubes = [(side,) * 3 for side in (n // 4, n // 2, 3 * n // 4, n) if side >= SMALLEST_SIDE]
        for shape in (*cubes, (n * 1500 // 2048, n, n * 2448 // 2048)):
            views, rows, width = shape
            with self.scan(*shape) as scan:
                timing, copy = beside_copy(scan)
            seconds = timing.seconds
            self.add(f"size {views} x {rows} x {width}", seconds, "s", ("plain copy", copy.seconds), timing.runs)
            self.add("  bytes read and written", rows * width * (2 * views + 4 * width) / seconds / 1e9, "GB/s")

    def disk(self):
        """Nothing is read from the page cache, and a run ends when its files are on the disk."""
        n = self.size
        with (
            tempfile.TemporaryDirectory(dir=self.options.disk) as folder,
            Scan(Path(folder) / "scan.h5", n, n, n) as scan,
        ):
            timing, copy = beside_copy(scan, "yes", lambda: forget_cached(scan.path))
            self.add(f"plain copy on the disk, {n}^3", copy.seconds, "s", runs=copy.runs)
            self.add(f"{n}^3 on the disk", timing.seconds, "s", ("plain copy", copy.seconds), timing.runs)

    def compressed(self):
        n = self.size * 3 // 4
        with self.scan(n, n, n) as scan:
            packed = replace(scan, path=self.folder / "packed.h5")
            with (
                h5py.File(scan.path) as source,
                h5py.File(packed.path, "w") as file,
                ThreadPoolExecutor(THREADS) as pool,
            ):
                for name in ("data_white", "data_dark", "theta"):
                    source.copy(f"exchange/{name}", file, f"exchange/{name}")
                frames = np.memmap(scan.path, "u1", "r", source["exchange/data"].id.get_offset(), (n, n * n, 2))
                data = file.create_dataset(
                    "exchange/data", (n, n, n), "<u2", chunks=(1, n, n), compression="gzip", shuffle=True
                )
                for view, chunk in enumerate(
                    pool.map(lambda frame: zlib.compress(np.ascontiguousarray(frame.T), 1), frames)
                ):
                    data.id.write_direct_chunk((view, 0, 0), chunk)
                del frames
            keys = {"geometry.center": "auto"}
            plain = reconstruct(scan, keys).seconds
            decode = statistics.median(
                timed(PROGRAM.with_name("recon-bench"), "decode", THREADS, packed.path)[0] for _ in range(REPEATS)
            )
            self.add(f"{n}^3 with the centre search, not compressed", plain, "s")
            self.add("  one parallel decode of the deflated frames", decode, "s")
            self.add(
                "  from the deflated frames",
                reconstruct(packed, keys).seconds,
                "s",
                ("(1.5 plain + decode)", 1.5 * plain + decode),
            )
            packed.path.unlink()

    def edf(self):
        """The same views as one EDF file each."""
        n, folder = self.size, self.folder / "edf"
        with self.scan(n, n, n) as scan:
            folder.mkdir()
            with h5py.File(scan.path) as source, ThreadPoolExecutor(THREADS) as pool:
                frames = np.memmap(scan.path, "<u2", "r", source["exchange/data"].id.get_offset(), (n, n, n))
                header = f"{{\nDim_1 = {n} ;\nDim_2 = {n} ;\nDataType = UnsignedShort ;\n".ljust(1022).encode() + b"}\n"
                paths = [folder / f"p_{view:04}.edf" for view in range(n)]
                list(pool.map(lambda path, frame: path.write_bytes(header + frame.tobytes()), paths, frames))
                del frames
            parts = {"flats": "data_white", "darks": "data_dark", "angles": "theta"}
            keys = {f"input.{key}": f"{scan.path}:/exchange/{name}" for key, name in parts.items()}
            timing, plain = beside_plain(scan, keys | {"input.path": folder}, scan)
            print("on", timing.device)
            self.add(f"{n}^3 from EDF files", timing.seconds, "s", ("HDF5", plain.seconds), timing.runs)
            remove(folder)

    def frames(self):
        """Tiny frames, so that the cost per chunk, page or file is all that shows."""
        seconds = {}
        for views in (2000, 20000):
            with self.scan(views, 2, 128) as scan, h5py.File(scan.path) as source:
                data, folder = source["exchange/data"][:], self.folder / "series"
                folder.mkdir()
                with h5py.File(self.folder / "chunks.h5", "w") as file:
                    file.create_dataset("exchange/data", data=data, chunks=(1, 2, 128), compression="gzip")
                tifffile.imwrite(self.folder / "pages.tif", data, photometric="minisblack", metadata=None)
                for view, frame in enumerate(data):
                    tifffile.imwrite(folder / f"p_{view}.tif", frame)
                keys = {"input.angle_step_deg": 180 / views, "run.backend": "cpu"}
                keys |= {
                    "input.flats": f"{scan.path}:/exchange/data_white",
                    "input.darks": f"{scan.path}:/exchange/data_dark",
                }
                for name in ("chunks.h5", "pages.tif", "series"):
                    value = reconstruct(scan, keys | {"input.path": self.folder / name}).seconds
                    self.add(f"{views} frames in {name}", value, "s", ("2000 frames", seconds.setdefault(name, value)))
                remove(folder)

    def cpu(self):
        n, keys = self.size // 2, SQUARE | {"run.backend": "cpu"}
        with self.scan(n, 64, n) as scan:
            one = reconstruct(scan, keys, cores=CORES[:1])
            print("on", one.device)
            whole, backprojection = 1e3 * one.seconds / 64, 1e3 * one.stages["backproject"][1] / 64
            self.add(f"CPU, one core, whole process, {n} views of {n}", whole, "ms/slice")
            self.add("  backprojection", backprojection, "ms/slice")
            for name, seconds in run_peer("astra", scan):
                self.add(f"  {name}", 1e3 * seconds, "ms/slice", ("recon", whole if "FBP" in name else backprojection))
            for count in sorted({min(max(THREADS // 4, 2), THREADS), THREADS}):
                self.cpu_scaling(scan, keys, CORES[:count], ("one core", 1e3 / whole))

    def gridrec(self):
        """One core, in turns. recon is timed from file to file, and gridrec on line integrals in memory."""
        n, keys, peer = self.size, {"run.backend": "cpu"}, []
        with self.scan(n, 64, n) as scan:
            fast = reconstruct(
                scan,
                keys | FAST,
                lambda: peer.extend(1e3 * seconds for _, seconds in run_peer("gridrec", scan)),
                CORES[:1],
            )
            direct = reconstruct(scan, keys, cores=CORES[:1], repeats=1)
        print("on", fast.device)
        against = ("gridrec", statistics.median(peer)) if peer else None
        if against:
            self.add(f"TomoPy gridrec, padded, one core, {n} views of {n}", against[1], "ms/slice", runs=peer)
        for name, timing in {"fast": fast, "direct": direct}.items():
            runs = [1e3 * seconds / scan.rows for seconds in timing.runs]
            label = f"CPU, one core, whole process, {name}, {n} views of {n}"
            self.add(label, statistics.median(runs), "ms/slice", against, runs)

    def cpu_scaling(self, small, keys, cores, one_core):
        """Processes that share nothing show the machine's limit, as its cores may share units, caches or power."""
        with ThreadPoolExecutor(len(cores)) as pool:
            runs = list(pool.map(lambda core: reconstruct(small, keys, cores=[core]), cores))
        limit = sum(small.rows / run.seconds for run in runs)
        with self.scan(small.views, 48 * len(cores), small.width) as scan:
            rate = scan.rows / reconstruct(scan, keys, cores=cores).seconds
        self.add(f"CPU, {len(cores)} cores", rate, "slices/s", one_core)
        self.add("  a separate process on each", limit, "slices/s", one_core)


GPU_PARTS = ["limits", "kernels", "fast", "stages", "iterative", "divergent"]
PARTS = [*GPU_PARTS, "files", "alignment", "zarr", "steps", "sizes", "compressed", "edf", "frames"]
PARTS += ["cpu", "gridrec", "disk"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, help="N: 2048 with a GPU, which needs 70 GB in --folder; else 512")
    parser.add_argument("--folder", default="/dev/shm", help="for scans and slices (%(default)s)")
    parser.add_argument("--disk", help="a folder on a real disk; without it that part is left out")
    parser.add_argument("--only", type=lambda text: text.split(","), default=PARTS, help=f"some of {','.join(PARTS)}")
    parser.add_argument("--json", type=Path, help="where to write the rows")
    options = parser.parse_args()
    if unknown := set(options.only) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        bench = Bench(options, Path(folder))
        bench.size = options.size or (2048 if bench.has_gpu else 512)
        for part in options.only:
            if part in GPU_PARTS and not bench.has_gpu or part == "disk" and not options.disk:
                print(f"-- {part}: left out, as there is no {'--disk' if part == 'disk' else 'GPU'}")
                continue
            print(f"-- {part}", flush=True)
            getattr(bench, part)()


if __name__ == "__main__":
    main()
