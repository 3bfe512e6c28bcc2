"""Makes recon's file operations fail, or signals it in the middle of one, through tests/faults/shim.c."""

import atexit
import contextlib
import functools
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import PROGRAM, ROOT


@functools.cache
def shim():
    compiler = shlex.split(os.environ.get("CC", "cc"))
    if not shutil.which(compiler[0]):
        pytest.skip("no C compiler to build the fault library")
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    library, source = Path(folder) / "shim.so", ROOT / "tests" / "faults" / "shim.c"
    subprocess.run([*compiler, "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", library, "-ldl"], check=True)
    return library


def fault(match=None, **settings):
    """The environment for a fault: `fault("fsync *", at=2, errno=errno.EIO)`. The shim's source lists the settings."""
    return {
        "LD_PRELOAD": str(shim()),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        **({"FAULT_MATCH": match} if match else {}),
        **{f"FAULT_{name.upper()}": str(int(v) if isinstance(v, int) else v) for name, v in settings.items()},
    }


def operations(runner, scan, keys, match, *flags):
    """Runs to the end, and returns the result with the (call, path) of each matching operation."""
    log = runner.folder / "operations.log"
    log.write_text("")
    result = runner(scan, keys, *flags, env=fault(match, log=log))
    return result, [tuple(line.split(" ", 1)) for line in log.read_text().splitlines()]


def interrupt(runner, scan, keys, *flags, slices=3):
    """Kills a new run in the middle of writing a slice, when `slices` are done."""
    form = keys.get("output.format", "tiff")
    match = "write */slice_*" if form == "tiff" else "write */volume.journal"
    at = 2 * slices + 2 if form == "tiff" else slices + 1  # a slice file takes two writes
    env = fault(match, at=at, signal=signal.SIGKILL)
    result = runner(scan, keys | {"run.threads": 1}, *flags, env=env, status=-signal.SIGKILL)
    assert result.record["complete"] is False
    return result


def start(runner, scan, keys, *flags, env=None):
    command = [PROGRAM, *runner.arguments(runner.keys(scan, keys)), *flags]
    return subprocess.Popen(command, cwd=runner.folder, env=os.environ | (env or {}), stderr=subprocess.PIPE, text=True)


def finish(process, status=0):
    _, messages = process.communicate(timeout=120)
    assert process.returncode == status, messages
    return messages


@contextlib.contextmanager
def paused(runner, scan, keys, *flags, match="write */slice_*", status=0):
    """A run that stands still at its first matching operation for the length of the block, and then goes on."""
    process = start(runner, scan, keys, *flags, env=fault(match, at=1, signal=signal.SIGSTOP))
    try:
        state = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        assert state.si_code == os.CLD_STOPPED, process.stderr.read()
        yield process
        process.send_signal(signal.SIGCONT)
        finish(process, status)
    finally:
        process.kill()
        process.communicate()
