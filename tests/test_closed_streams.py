"""A daemon may start recon with standard input, output and error closed."""

import os
import signal
import subprocess

import pytest
from folders import assert_same_folder
from injection import fault
from support import PROGRAM


@pytest.mark.parametrize("closed", [(0, 1, 2), (2,), (1, 2)])
def test_no_file_takes_the_number_of_a_closed_stream(cpu, scan, out, closed):
    keys = {"output.format": "raw"}
    command = [PROGRAM, "--verbose", *cpu.arguments(cpu.keys(scan, keys | {"output.path": out}))]
    env = os.environ | fault("write */volume.journal", at=1, signal=signal.SIGSTOP)
    with subprocess.Popen(command, env=env, preexec_fn=lambda: [os.close(stream) for stream in closed]) as process:
        try:
            assert os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code == os.CLD_STOPPED
            targets = {os.readlink(f"/proc/{process.pid}/fd/{stream}") for stream in closed}
        finally:
            process.send_signal(signal.SIGCONT)
    assert (process.returncode, targets) == (0, {"/dev/null"})
    assert_same_folder(out, cpu(scan, keys).folder)


def test_text_for_a_closed_standard_output_is_a_failure(cpu):
    assert "standard output" in cpu.raw("--version", status=1, preexec_fn=lambda: os.close(1)).stderr
