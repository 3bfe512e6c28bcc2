"""Real launchers, and the shipped job templates, give the files of one process."""

import os
import signal
from pathlib import Path

import pytest
from cluster import loopback_node, require, slurm_node, wait_until
from folders import assert_same_folder, lasting_record, small_scan
from injection import fault
from support import PROGRAM, ROOT, Result

AUTOMATIC = {"geometry.center": "auto", "output.type": "uint8", "denoise.method": "tv", "denoise.tv_iterations": 4}
CASES = [{"output.format": "tiff"}, AUTOMATIC | {"output.format": "hdf5-parts"}]
SMALL_JOB = ["--gres=none", "--cpus-per-task=1", "--mem=0", "--nodes=1"]


@pytest.fixture(scope="module")
def slurm():
    with slurm_node() as node:
        yield node


@pytest.fixture(scope="module")
def plain_node():
    with loopback_node() as node:
        yield node


def check_launch(cpu, scan, keys, shards, launch):
    """`launch` gets recon's arguments, and must run that many shards."""
    out = cpu.folder / f"launched_{cpu.runs}"
    launch(cpu.arguments(cpu.keys(scan, keys | {"output.path": out})))
    assert_same_folder(out, cpu(scan, keys).folder)
    assert len(Result(0, "", "", out).record["processes"]) == shards


def submit(slurm, folder, template, options, arguments, program=PROGRAM):
    script = ROOT / "config" / f"slurm-{template}.sbatch"
    command = ["sbatch", "--parsable", *SMALL_JOB, *options, script, *arguments]
    return slurm.run(*command, cwd=folder, env={"RECON": str(program)}).strip()


def run_job(slurm, folder, *job):
    number = submit(slurm, folder, *job)
    assert wait_until(lambda: not slurm.run("squeue", "-h"))
    states = slurm.run("squeue", "-h", "--states=all", f"--jobs={number}", "-o%T").split()
    assert set(states) == {"COMPLETED"}, [path.read_text() for path in folder.glob("slurm-*.out")]


@pytest.mark.parametrize("keys", CASES, ids=["plain", "automatic"])
def test_srun(slurm, cpu, scan, keys):
    check_launch(cpu, scan, keys, 2, lambda words: slurm.run("srun", "-n", 2, PROGRAM, "--shard", "auto", *words))


@pytest.mark.parametrize(
    ("template", "options", "shards"),
    [("one-node", [], 1), ("several-nodes", ["--ntasks-per-node=2"], 2), ("array-shards", ["--array=1-5:2"], 3)],
)
def test_templates_for_one_volume(slurm, cpu, scan, template, options, shards):
    check_launch(cpu, scan, AUTOMATIC, shards, lambda words: run_job(slurm, cpu.folder, template, options, words))


def test_the_template_for_many_scans(slurm, cpu, tmp_path):
    folder = tmp_path / "beam time"
    folder.mkdir()
    scans = [small_scan(folder, f"scan {rows}.h5", rows=rows) for rows in (2, 3, 4)]
    (folder / "scans.txt").write_text("# three scans\nscan 2.h5\n\nscan 3.h5\nscan 4.h5")
    (tmp_path / "template.ini").write_text(f"[geometry]\ncenter = {scans[0].center}\n")
    arguments = ["template.ini", "beam time/scans.txt", "--set", "run.backend=cpu"]
    run_job(slurm, tmp_path, "array-scans", ["--array=1-2"], arguments)
    for scan in scans:
        assert_same_folder(folder / f"{scan.path.stem}_rec", cpu(scan).folder)


def test_the_template_that_requeues(slurm, cpu, tmp_path):
    """The first start stands still among its slices until the warning of the time limit has arrived."""
    scan, out, wrapper = small_scan(tmp_path, rows=200), tmp_path / "out", tmp_path / "pausing-recon"
    pause = " ".join(f"{k}='{v}'" for k, v in fault("write */slice_*", at=9, signal=signal.SIGSTOP).items())
    wrapper.write_text(
        f'#!/bin/sh\n[ -z "$SLURM_RESTART_COUNT" ] && echo $$ > pid && export {pause}\nexec "{PROGRAM}" "$@"\n'
    )
    wrapper.chmod(0o755)
    job = submit(slurm, tmp_path, "requeue", [], cpu.arguments(cpu.keys(scan, {"output.path": out})), wrapper)
    assert wait_until(lambda: any(out.glob("slice_*.tif")))
    status = Path("/proc", (tmp_path / "pid").read_text().strip(), "status")
    assert wait_until(lambda: "(stopped)" in status.read_text())
    slurm.run("scancel", "--batch", "--signal=USR1", job)
    assert wait_until(lambda: f"ShdPnd:\t{1 << signal.SIGTERM - 1:016x}" in status.read_text())
    os.kill(int(status.parent.name), signal.SIGCONT)
    assert wait_until(lambda: slurm.run("squeue", "-h", "-o%T") == "PENDING\n")
    assert lasting_record(out)["complete"] is False
    # Slurm would wait two minutes. It drops a job that starts again within the second of its end.
    slurm.run("scontrol", "update", f"JobId={job}", "StartTime=now+2")
    assert wait_until(lambda: not slurm.run("squeue", "-h"))
    assert "resuming" in (tmp_path / f"slurm-{job}.out").read_text()
    assert_same_folder(out, cpu(scan).folder)


@pytest.mark.parametrize("keys", CASES, ids=["plain", "automatic"])
@pytest.mark.parametrize(
    "launcher",
    [["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe"], ["mpirun.mpich", "-launcher", "fork"]],
    ids=["openmpi", "mpich"],
)
def test_mpirun(plain_node, cpu, scan, launcher, keys):
    require(launcher[0])
    check_launch(
        cpu, scan, keys, 3, lambda words: plain_node.run(*launcher, "-n", 3, PROGRAM, "--shard", "auto", *words)
    )
