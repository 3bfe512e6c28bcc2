"""The same bytes from any split of the work, in bounded memory."""

import os
import pty
import re
import subprocess

import h5py
import numpy as np
import pytest
from phantoms import add_noise, write_ball_scan
from support import PROGRAM, assert_same_voxels

STAGES = {
    "plain": {},
    "single": {"reconstruction.precision": "single"},
    "corrections": {
        "correction.zingers": 0.1,
        "correction.beam": "borders",
        "correction.rings": "stripes",
        "phase.unsharp_sigma_px": 1.5,
        "phase.unsharp_amount": 0.5,
        "output.type": "uint8",
    },
    "binned": {"input.binning": 3, "correction.zingers": 0.1, "correction.rings": "wavelet"},
    "stepped": {"input.rows": "2::3", "correction.zingers": 0.1, "correction.rings": "mean"},
    "tilted": {"geometry.tilt_deg": -3, "correction.zingers": 0.1, "input.binning": 2},
    "tv short": {"denoise.method": "tv", "denoise.tv_iterations": 3, "output.type": "uint16"},
    "tv long": {"denoise.method": "tv", "denoise.tv_iterations": 18},
    "gaussian": {"denoise.method": "gaussian", "denoise.gaussian_sigma_px": "1, 0.5, 2"},
}


def cap_key(recon):
    return "run.gpu_memory" if recon.backend == "cuda" else "run.host_memory"


def planned(recon, scan, keys):
    """The slab and the tiles of the plan, or None when the work does not fit."""
    result = recon(scan, keys, "--dry-run", status=None)
    if result.status:
        assert result.status == 1 and "not enough" in result.stderr and cap_key(recon) in result.stderr
        return None
    return tuple(int(re.search(pattern, result.stdout)[1]) for pattern in (r"slabs of (\d+)", r"tiles +(\d+)"))


def tight_caps(recon, scan, keys):
    """A cap for each different plan, down to the least memory that works."""
    text = recon(scan, keys, "--dry-run").stdout
    number, unit = re.search(
        r"([\d.]+) (\w)iB of GPU" if recon.backend == "cuda" else r"host memory +([\d.]+) (\w)iB", text
    ).groups()
    cap, caps = float(number) * 1024 ** "KMG".index(unit), {}
    while plan := planned(
        recon, scan, keys | {cap_key(recon): f"{int(cap := (0.7 if recon.backend == 'cuda' else 0.9) * cap)}K"}
    ):
        caps[plan] = f"{int(cap)}K"
    return caps


@pytest.mark.parametrize("name", STAGES)
def test_same_bytes_for_any_workers_threads_or_memory(recon, tmp_path, name):
    shape = (72, 150, 200) if recon.backend == "cuda" else (40, 70, 60)  # several slabs of either back end
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", *shape), 2000)
    scan.flats[:, [0, 15, 16, 63, 64, 65], 20] = 0
    scan.save()
    keys = STAGES[name] | {"run.threads": 2}
    whole = recon(scan, keys)
    caps = [cap for (_, tiles), cap in tight_caps(recon, scan, keys).items() if tiles < 5]
    assert caps
    for split in (
        {"run.threads": 1},
        {"run.threads": 5, "run.devices": "0,0,0"},
        *({cap_key(recon): cap} for cap in {caps[0], caps[-1]}),
    ):
        result = recon(scan, keys | split, env={"RECON_DEBUG": "1"} if cap_key(recon) in split else None)
        assert_same_voxels(result.volume, whole.volume)
        assert result.record["warnings"] == whole.record["warnings"]


def assert_tiles_give_the_same_bytes(recon, tmp_path, name, rows, views):
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", 40, rows, views), 2000)
    keys = STAGES[name] | {"reconstruction.size": 601 if recon.backend == "cuda" else 131, "run.threads": 2}
    whole = recon(scan, keys)
    cap = next(cap for (_, tiles), cap in tight_caps(recon, scan, keys).items() if tiles > 3)
    result = recon(scan, keys | {cap_key(recon): cap})
    assert "tiles" in result.stderr
    assert_same_voxels(result.volume, whole.volume)
    assert result.record["warnings"] == whole.record["warnings"]
    assert {path.name for path in result.folder.iterdir()} == {path.name for path in whole.folder.iterdir()}


@pytest.mark.parametrize("name", ["tv short", "gaussian"])
def test_tiles_give_the_same_bytes(recon, tmp_path, name):
    assert_tiles_give_the_same_bytes(recon, tmp_path, name, rows=11, views=8)


def test_tiles_keep_their_sums_between_chunks_of_views(cpu, tmp_path):
    assert_tiles_give_the_same_bytes(cpu, tmp_path, "gaussian", rows=2, views=260)


@pytest.mark.parametrize("views", [20, 530])  # on the CPU, thin and full slabs take many views in different chunks
def test_a_range_of_rows_equals_those_rows_of_the_whole(recon, tmp_path, views):
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", 40, 30, views), 2000)
    scan.flats[:, 9:11] = 0
    keys = STAGES["corrections"] | {"output.type": "float32"}
    whole = recon(scan.save(), keys).volume
    for rows, where in {"10:12": np.s_[10:12], "middle": np.s_[15:16], "29": np.s_[29:], "1::9": np.s_[1::9]}.items():
        assert_same_voxels(recon(scan, keys | {"input.rows": rows}).volume, whole[where])


@pytest.mark.parametrize("chunks", [(1, 200, 64), (8, 24, 32), (40, 5, 64)], ids=str)
@pytest.mark.parametrize("keys", [{}, {"run.host_memory": "2500K"}, {"run.devices": "0,0"}], ids=str)
def test_compressed_rows_come_through_bands(cpu, tmp_path, chunks, keys):
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", 64, 200, 40), 2000)
    keys = keys | {"run.threads": 2, "output.type": "uint16", "reconstruction.size": 16, "output.format": "raw"}
    plain = cpu(scan, keys).volume
    assert_same_voxels(cpu(scan.save(chunks=chunks, compression="gzip"), keys).volume, plain)


@pytest.mark.parametrize("storage", [{}, {"chunks": (1, 18, 4096), "compression": "lzf"}], ids=["plain", "compressed"])
def test_rows_of_a_large_scan_arrive_in_parts_of_the_views(recon, tmp_path, storage):
    """18 rows of these frames are more than one block holds, and one row is less."""
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", 32, 18, 701, dtype=np.float32), 2000)
    scan.data, scan.flats, scan.darks = (
        np.pad(frames, ((0, 0), (0, 0), (0, 4096 - 32)), "edge") for frames in (scan.data, scan.flats, scan.darks)
    )
    keys = {"input.columns": ":32", "input.checks": "no"}
    whole = recon(scan.save(**storage), keys).volume
    assert_same_voxels(recon(scan, keys | {"input.rows": 7}).volume, whole[7:8])
    scan.path.unlink()


def peak_memory(recon, scan, keys, *flags):
    command = ["/usr/bin/env", "-C", recon.folder, PROGRAM, *recon.arguments(recon.keys(scan, keys)), "--quiet"]
    with subprocess.Popen([*command, *flags]) as process:
        peak = 0
        while process.poll() is None:
            try:
                with open(f"/proc/{process.pid}/status") as file:
                    status = file.read()
            except OSError:
                break
            if (found := re.search(r"VmHWM:\s+(\d+)", status)) and f"Name:\t{PROGRAM.name}" in status:
                peak = int(found[1]) * 1024
    assert process.returncode == 0 and peak
    return peak


@pytest.mark.parametrize("keys", [{}, {"denoise.method": "tv", "denoise.tv_iterations": 10}], ids=["plain", "tv"])
def test_scan_ten_times_the_cap_stays_within_it(recon, tmp_path, keys):
    if b"san.so" in PROGRAM.read_bytes():
        pytest.skip("a sanitizer's own memory hides the program's")
    cap = 16 << 20
    small = add_noise(write_ball_scan(tmp_path / "small.h5", 256, 8, 128), 2000)
    with h5py.File(tmp_path / "tall.h5", "w") as file:
        for name, frames in {"data": small.data, "data_white": small.flats, "data_dark": small.darks}.items():
            file[f"exchange/{name}"] = np.tile(frames, (1, 320, 1))
        file["exchange/theta"] = small.angles
    assert (tmp_path / "tall.h5").stat().st_size >= 10 * cap
    keys = keys | {"geometry.center": small.center, "reconstruction.size": 64, "output.format": "raw", "run.threads": 2}
    constant = peak_memory(recon, small, keys | {"input.rows": "middle", "input.views": "::16"})
    assert peak_memory(recon, tmp_path / "tall.h5", keys | {"run.host_memory": cap}) < constant + cap + (4 << 20)
    capped = np.fromfile(tmp_path / f"{recon.backend}_{recon.runs}" / "volume.vol", "<f4").reshape(-1, 64, 64)
    assert_same_voxels(capped, recon(tmp_path / "tall.h5", keys).volume)


def test_dry_run_prints_the_plan_and_writes_nothing(recon, tmp_path):
    result = recon(
        write_ball_scan(tmp_path / "scan.h5"), {"output.type": "uint16", "denoise.method": "tv"}, "--dry-run"
    )
    assert "4 slices of 64 x 64" in result.stdout and re.search(r"disk +48.0 KiB", result.stdout)
    assert [path.name for path in tmp_path.iterdir()] == ["scan.h5"]


def test_fallback_to_the_cpu_is_said_and_cuda_never_falls_back(cpu, tmp_path):
    scan, no_cards = write_ball_scan(tmp_path / "scan.h5"), {"CUDA_VISIBLE_DEVICES": ""}
    result = cpu(scan, {"run.backend": "auto"}, env=no_cards)
    assert result.record["backend"] == "cpu" and any("running on the CPU" in text for text in result.record["warnings"])
    refused = cpu(scan, {"run.backend": "cuda"}, env=no_cards, status=1)
    assert "run.backend = cuda" in refused.stderr and not refused.folder.exists()


def test_verbose_times_every_stage_and_quiet_says_nothing(recon, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5")
    result = recon(scan, None, "--verbose")
    for stage in ("read", "normalise", "filter", "backproject", "write"):
        assert re.search(rf"^{stage} +\d+( +[\d.]+){{6}}$", result.stderr, re.M) and stage in result.record["seconds"]
    assert recon(scan, None, "--quiet").stderr == ""


def test_progress_bar_appears_only_on_a_terminal(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5")
    assert "\r" not in cpu(scan).stderr
    screen, terminal = pty.openpty()
    subprocess.run([PROGRAM, *cpu.arguments(cpu.keys(scan))], stderr=terminal, check=True)
    assert re.search(rb"\r\[#+ +\] 1 of 4 slices, [\d.]+ a second, 0:\d\d left", os.read(screen, 1 << 16))
    os.close(screen)
    os.close(terminal)
