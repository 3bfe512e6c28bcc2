"""Shards, in any order or at once, give the files of one process."""

import pytest
from folders import CLIPPING, SHARED_FORMATS, assert_nothing_broken, assert_same_folder, small_scan, stamps, the_error
from injection import finish, interrupt, paused, start

AUTOMATIC = {"geometry.center": "auto", "output.type": "uint8", "denoise.method": "tv", "denoise.tv_iterations": 4}


def at_once(runner, scan, keys, count):
    for process in [start(runner, scan, keys, "--shard", f"{index}/{count}") for index in range(count)]:
        finish(process)


@pytest.mark.parametrize("keys", [{}, AUTOMATIC], ids=["plain", "automatic"])
@pytest.mark.parametrize("form", SHARED_FORMATS)
def test_one_after_another(recon, scan, out, form, keys):
    keys = keys | {"output.format": form}
    expected = recon(scan, keys).folder
    for shard in ("2/3", "0/3"):
        assert recon(scan, keys | {"output.path": out}, "--shard", shard).record["complete"] is False
        assert not (out / "preview.png").exists() and not (out / "volume.h5").exists()
        assert_nothing_broken(out, expected)
    record = recon(scan, keys | {"output.path": out}, "--shard", "1/3").record
    assert [process["slices"] for process in record["processes"]] == [[6, 10], [0, 3], [3, 6]]
    assert_same_folder(out, expected)


@pytest.mark.parametrize("form", SHARED_FORMATS)
def test_at_once_and_replacing_a_result(cpu, tmp_path, out, form):
    scan = small_scan(tmp_path, rows=70)
    for keys in (AUTOMATIC, CLIPPING, {"input.rows": "3:7"}):
        keys = keys | {"output.format": form, "output.overwrite": "yes", "run.threads": 1}
        at_once(cpu, scan, keys | {"output.path": out}, 6)
        assert_same_folder(out, cpu(scan, keys).folder)


@pytest.mark.parametrize("form", SHARED_FORMATS)
def test_a_new_count_takes_over(cpu, scan, out, form):
    keys = CLIPPING | {"output.format": form, "output.path": out}
    interrupt(cpu, scan, keys, "--shard", "0/2", slices=2)
    cpu(scan, keys, "--shard", "3/4")
    at_once(cpu, scan, keys, 3)
    assert sum(process["written"] for process in cpu(scan, keys).record["processes"]) <= 8
    assert_same_folder(out, cpu(scan, CLIPPING | {"output.format": form}).folder)


@pytest.mark.parametrize("form", SHARED_FORMATS)
def test_a_shard_without_slices_may_come_first_or_last(cpu, scan, out, form):
    keys = {"output.format": form, "input.rows": "4:6"}
    for index in (0, 1, 3, 2):
        cpu(scan, keys | {"output.path": out}, "--shard", f"{index}/4")
    assert_same_folder(out, cpu(scan, keys).folder)


@pytest.mark.parametrize("form", ["tiff-stack", "hdf5", "raw"])
def test_single_files_refuse_shards(cpu, scan, out, form):
    message = the_error(cpu(scan, {"output.format": form, "output.path": out}, "--shard", "0/2", status=2))
    assert "tiff or hdf5-parts" in message and not out.exists()


def test_a_live_shard_keeps_its_slices_and_its_parameters(cpu, scan, out):
    keys = {"output.path": out, "output.overwrite": "yes"}
    with paused(cpu, scan, keys, "--shard", "0/2"):
        before = stamps(out)
        for other, flags in [
            ({}, ("--shard", "0/2")),
            ({}, ("--shard", "1/3")),
            ({}, ("--shard", "1/3", "--dry-run")),
            ({}, ()),
            ({"reconstruction.filter": "hann"}, ("--shard", "1/2")),
        ]:
            assert "another recon process is running" in the_error(cpu(scan, keys | other, *flags, status=2))
        assert stamps(out) == before
        assert cpu(scan, keys, "--shard", "1/2").record["complete"] is False
    assert_same_folder(out, cpu(scan).folder)


def test_a_shard_that_planned_too_early_adopts_the_first_ones_values(cpu, scan, out):
    """Both found an older result to replace; the slower must not replace the faster's slices as well."""
    cpu(scan, {"output.path": out})
    keys = AUTOMATIC | {"output.path": out, "output.overwrite": "yes"}
    with paused(cpu, scan, keys, "--shard", "0/2", match="read */recon.json"):
        cpu(scan, keys, "--shard", "1/2")
        done = stamps(out, "slice_*")
    assert len(done) == 5 and done.items() <= stamps(out).items()
    assert_same_folder(out, cpu(scan, AUTOMATIC).folder)


def test_every_shards_warnings_reach_the_record(cpu, scan, out):
    cpu(scan, {"output.path": out}, "--shard", "0/2")
    (out / "slice_00001.tif").write_text("cut")
    cpu(scan, {"output.path": out}, "--shard", "0/2")
    warnings = cpu(scan, {"output.path": out}, "--shard", "1/2").record["warnings"]
    assert any("are redone" in warning for warning in warnings)
    assert len(set(warnings)) == len(warnings)


def test_nothing_is_sharded_without_the_flag(cpu, scan):
    env = {"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "2", "PMI_RANK": "1", "PMI_SIZE": "2"}
    assert cpu(scan, env=env).volume.shape == (10, 32, 32)
