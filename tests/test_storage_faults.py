"""A failing disk gives one message and the right status, breaks no file, and the same command then finishes the run."""

import collections
import errno
import os
import re
import resource
import shutil

import pytest
from folders import ALL_FORMATS, CLIPPING, assert_nothing_broken, assert_same_folder, contents, small_scan, the_error
from injection import fault, interrupt, operations, paused
from phantoms import write_ball_scan
from scan_forms import write_pages
from support import IMAGE, assert_same_voxels

CAUSES = {"write": errno.ENOSPC, "close": errno.EDQUOT, "truncate": errno.EFBIG, "mkdir": errno.EACCES}


@pytest.fixture
def scan(tmp_path):
    """With a dead pixel, so that its count is written too."""
    scan = small_scan(tmp_path, rows=3)
    scan.flats[:, 1, 1] = 0
    return scan.save()


def places(log):
    """(call, pattern for the path, occurrence) of each operation, with one slice or part standing for all of them."""
    seen, found = collections.Counter(), []
    for call, path in log:
        seen[call, path] += 1
        numbered = re.search(r"(slice|part)_(\d+)", path)
        if not numbered or int(numbered[2]) == 1:
            found.append((call, path, seen[call, path]))
    return found


def is_dispensable(call, path):
    """A run does not depend on looking for the lock or the report, removing the lock, or a hint to an NFS client."""
    return path.endswith((".recon.lock", "report.html", "/.", "/..")) or call == "lock"


def fail_everywhere(cpu, scan, keys, reset, calls, *also_whole):
    """With a Zarr image, only within that: the other files are as with any format."""
    out = keys["output.path"]
    reset()
    log = operations(cpu, scan, keys, f"* {out}*")[1]
    expected = out.rename(out.with_name("expected"))
    chosen = [place for place in places(log) if place[0] in calls and not is_dispensable(*place[:2])]
    chosen = [place for place in chosen if IMAGE in place[1]] or chosen
    assert {call for call, _, _ in chosen} >= calls - {"truncate"}
    for call, path, occurrence in chosen:
        reset()
        cause = CAUSES.get(call, errno.EIO)
        message = the_error(cpu(scan, keys, env=fault(f"{call} {path}", at=occurrence, errno=cause), status=1))
        assert path.removesuffix(".partial") in message and os.strerror(cause) in message, (call, path, occurrence)
        assert_nothing_broken(out, expected, *also_whole)
        cpu(scan, keys | {"output.sync": "no"})
        assert_same_folder(out, expected)


def restoring(out, source=None):
    def reset():
        shutil.rmtree(out, ignore_errors=True)
        if source:
            shutil.copytree(source, out)

    return reset


@pytest.mark.parametrize(
    ("form", "calls"),
    [
        ("tiff", {"mkdir", "open", "write", "close", "rename", "fsync"}),
        ("hdf5-parts", {"open", "write", "truncate", "close", "rename", "fsync"}),
        ("tiff-stack", {"write"}),
        ("hdf5", {"write", "rename"}),
        ("raw", {"write", "rename"}),
        ("zarr", {"mkdir", "open", "write", "close", "rename", "fsync"}),
    ],
)
def test_each_operation_of_a_new_run(cpu, scan, tmp_path, form, calls):
    keys = CLIPPING | {"output.format": form, "output.path": tmp_path / "out", "output.sync": "yes"}
    fail_everywhere(cpu, scan, keys, restoring(tmp_path / "out"), calls)


@pytest.mark.parametrize("form", ["tiff", "hdf5-parts"])
def test_each_read_of_a_resumed_run(cpu, scan, tmp_path, form):
    keys = {"output.format": form, "reconstruction.region_y": "15:17"}
    unfinished = cpu(scan, keys, "--shard", "0/2").folder
    cpu(scan, keys | {"output.path": unfinished}, "--shard", "1/3")
    keys["output.path"] = tmp_path / "out"
    fail_everywhere(cpu, scan, keys, restoring(tmp_path / "out", unfinished), {"read"})


def test_each_read_and_removal_of_a_resumed_zarr_run(cpu, tmp_path):
    scan, keys = small_scan(tmp_path, rows=33), {"output.format": "zarr"}
    unfinished = cpu(scan, keys, "--shard", "0/2").folder
    keys["output.path"] = tmp_path / "out"
    fail_everywhere(cpu, scan, keys, restoring(tmp_path / "out", unfinished), {"read", "remove"})


@pytest.mark.parametrize(("form", "calls"), [("tiff", {"remove", "rename"}), ("zarr", {"remove"})])
def test_each_removal_of_an_overwrite(cpu, scan, tmp_path, form, calls):
    older = cpu(scan, {"output.format": form}).folder
    keys = {"output.format": "raw", "output.path": tmp_path / "out", "output.overwrite": "yes"}
    fail_everywhere(cpu, scan, keys, restoring(tmp_path / "out", older), calls, older)


@pytest.mark.parametrize(("call", "cause"), [("write", errno.ENOSPC), ("read", errno.EIO)])
@pytest.mark.parametrize("form", ["tiff", "zarr"])
def test_the_scratch_file_for_tiles(cpu, scan, out, call, cause, form):
    keys = {"denoise.method": "tv", "denoise.tv_weight": 0.01, "denoise.tv_iterations": 2, "reconstruction.size": 256}
    keys |= {"output.format": form}
    expected = cpu(scan, keys).folder
    keys |= {"output.path": out, "run.host_memory": "4M", "run.threads": 1}
    message = the_error(cpu(scan, keys, env=fault(f"{call} {out}/* (deleted)", at=2, errno=cause), status=1))
    assert "scratch file" in message and os.strerror(cause) in message
    assert_nothing_broken(out, expected)
    cpu(scan, keys)
    assert_same_folder(out, expected)


def test_each_write_and_rename_of_a_sweep(cpu, scan, out):
    keys, flags, folder = {"output.path": out}, ("--sweep", "geometry.center=15,16"), out.with_name("out_try")
    log = operations(cpu, scan, keys, f"* {folder}/*", *flags)[1]
    expected = folder.rename(out.with_name("expected"))
    chosen = [place for place in places(log) if place[0] in ("write", "rename")]
    assert len(chosen) >= 6
    for call, path, occurrence in chosen:
        env = fault(f"{call} {path}", at=occurrence, errno=errno.EIO)
        assert path.removesuffix(".partial") in the_error(cpu(scan, keys, *flags, env=env, status=1))
        assert_nothing_broken(folder, expected)


@pytest.mark.parametrize("form", ["contiguous", "chunks", "pages", "compressed pages"])
@pytest.mark.parametrize("checks", ["no", "yes"])
def test_a_read_error_in_the_scan_is_never_taken_for_data(cpu, scan, form, checks):
    """A run can go on after a failed read of the examination."""
    keys = {"input.checks": checks}
    if form == "chunks":
        scan.save(chunks=(2, 2, 16), compression="gzip")
    elif form != "contiguous":
        keys |= {"input.values": "counts", "input.angle_step_deg": 7.5}
        compression = "zlib" if form == "compressed pages" else None
        scan.path = write_pages(scan.path.with_suffix(".tif"), scan.data, compression=compression)
    match = f"read {scan.path}"
    expected, log = operations(cpu, scan, keys, match)
    moments, failures = sorted({*range(1, len(log) + 1, max(len(log) // 16, 1)), len(log)}), 0
    for moment in moments:
        result = cpu(scan, keys, env=fault(match, at=moment, errno=errno.EIO), status=None)
        if result.status == 0:
            assert_same_voxels(result.volume, expected.volume)
            failures += os.strerror(errno.EIO) in result.stderr  # met by the examination, which goes on
        else:
            failures += 1
            assert result.status == 3 and scan.path.name in the_error(result), result.stderr
            assert_nothing_broken(result.folder, expected.folder)
    assert failures > (len(moments) / 2 if checks == "no" else 0)


@pytest.mark.parametrize("form", ALL_FORMATS)
def test_sync_flushes_each_file_before_it_counts(cpu, scan, tmp_path, form):
    keys = {"output.format": form, "run.threads": 1}
    assert operations(cpu, scan, keys, "fsync *")[1] == []
    log = operations(cpu, scan, keys | {"output.sync": "yes"}, f"* {tmp_path}/cpu_*")[1]
    unflushed = set()
    for call, path in log:
        if call == "write":
            unflushed.add(path)
        elif call == "fsync":
            unflushed.discard(path)
        elif call == "rename":
            assert path not in unflushed
            unflushed.add(os.path.dirname(path))
    assert not unflushed and len(log) > 20


@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
def test_free_space_is_checked_before_computing(cpu, scan, tmp_path, flags):
    keys = {"output.path": tmp_path / "out", "reconstruction.size": 1024}
    message = the_error(cpu(scan, keys, *flags, env=fault(free_bytes=8 << 20), status=1))
    assert "not enough disk space" in message and "need 15.0 MiB" in message and "8.0 MiB is free" in message
    assert list(tmp_path.glob("out/*")) == []
    cpu(scan, keys | {"output.type": "uint8"}, *flags, env=fault(free_bytes=8 << 20))


def test_the_space_that_is_asked_for_holds_the_largest_preview_and_report(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "tall.h5", width=512, rows=512, views=8)
    keys = {"output.format": "raw", "output.type": "uint8"}
    used = sum(path.stat().st_size for path in cpu(scan, keys).folder.iterdir())
    assert used > 512**3 + 1.5e6
    assert "not enough disk space" in the_error(cpu(scan, keys, env=fault(free_bytes=used - 1), status=1))


def test_space_is_needed_only_for_what_is_missing_or_not_replaced(cpu, scan, tmp_path):
    keys = {"output.path": tmp_path / "out", "reconstruction.size": 1024, "output.format": "raw"}
    interrupt(cpu, scan, keys, slices=2)
    cpu(scan, keys, env=fault(free_bytes=8 << 20))
    cpu(scan, keys, "--restart", "--dry-run", env=fault(free_bytes=4 << 20))


@pytest.mark.parametrize("form", ALL_FORMATS)
def test_a_file_size_limit(cpu, scan, form):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    result = cpu(scan, {"output.format": form, "reconstruction.size": 256}, preexec_fn=limit, status=1)
    assert "ulimit -f" in the_error(result) and contents(result.folder) == {}


def test_a_file_system_without_locks(cpu, scan):
    env = fault("lock */out*", at=0, errno=errno.ENOLCK)
    result = cpu(scan, {"output.path": "out"}, env=env)
    assert "has no locks" in result.stderr
    assert_same_folder(result.folder, cpu(scan).folder)
    assert "has no locks" in the_error(cpu(scan, {"output.path": "out2"}, "--shard", "0/2", env=env, status=1))


@pytest.mark.parametrize(("call", "at"), [("open", 1), ("lock", 2)])
def test_a_stale_lock_file_is_opened_again(cpu, scan, out, call, at):
    """NFS answers so once another shard has removed the file. A fault that lasts is still a failure."""
    match = f"{call} */.recon.lock"
    cpu(scan, {"output.path": out}, env=fault(match, at=at, errno=errno.ESTALE))
    assert_same_folder(out, cpu(scan).folder)
    assert os.strerror(errno.ESTALE) in the_error(cpu(scan, env=fault(match, at=0, errno=errno.ESTALE), status=1))


def test_a_slice_removed_during_the_run_is_not_passed_over(cpu, scan, tmp_path):
    keys = {"output.path": tmp_path / "out"}
    cpu(scan, keys, "--shard", "0/3")
    with paused(cpu, scan, keys, status=1):
        (tmp_path / "out" / "slice_00000.tif").unlink()
    assert cpu(scan, keys).record["processes"][-1]["written"] == 1
