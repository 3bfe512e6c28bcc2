"""recon(1) says what the program's own tables say, and config/recon.ini and the bash completion work."""

import re
import shutil
import subprocess

import pytest
from phantoms import write_ball_scan
from support import PROGRAM, ROOT


@pytest.fixture(scope="module")
def usage():
    return subprocess.run([PROGRAM, "--help"], capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def flags(usage):
    found = re.findall(r"^  (--[a-z-]+) ", usage, re.M)
    assert {"--set", "--version"} <= set(found)
    return found


def page(name):
    return re.sub(r"\\f[BIRP]", "", (ROOT / "man" / name).read_text().replace("\\-", "-"))


def test_the_command_page_has_each_option(flags):
    assert re.findall(r"^\.TP\n\.B[IR]? (--[a-z-]+)", page("recon.1"), re.M) == flags


def test_the_command_page_has_each_launcher_variable():
    read = set(re.findall(r'"((?:SLURM|OMPI|PMI|MPI)_\w+)"', (ROOT / "src/cli/shard.c").read_text()))
    only_for_advice = {"SLURM_JOB_ID", "SLURM_NTASKS"}
    assert set(re.findall(r"\w+", page("recon.1"))) >= read - only_for_advice > {"PMI_RANK"}


def test_the_commented_file_runs_as_the_defaults_do(cpu, tmp_path):
    scan = write_ball_scan(tmp_path / "scan.h5", rows=2)
    shutil.copy(ROOT / "config/recon.ini", tmp_path)
    result = cpu.raw("recon.ini", "--set", "run.backend=cpu", folder="scan_rec")
    assert "no effect" not in result.stderr
    assert (result.folder / "recon.ini").read_text() == (cpu(scan.path).folder / "recon.ini").read_text()


def complete(line, folder):
    """What bash would offer with the cursor at the end of `line`."""
    script = 'source "$1"; COMP_LINE=$3; COMP_POINT=${#3}; _recon "$2" "${3##*[ =]}"; printf "%s\\n" "${COMPREPLY[@]}"'
    command = ["bash", "-c", script, "bash", ROOT / "config/recon.bash", PROGRAM, line]
    return subprocess.run(command, capture_output=True, text=True, check=True, cwd=folder).stdout.splitlines()


def test_completion_offers_each_option_and_key(flags, usage, tmp_path):
    assert complete("recon a.ini -", tmp_path) == flags
    assert complete("recon --set ", tmp_path) == [f"{name}=" for name in re.findall(r"^  (\w+\.\w+)", usage, re.M)]


def test_completion_offers_values(tmp_path):
    (tmp_path / "my scan.h5").touch()
    assert complete("recon --set reconstruction.filter=h", tmp_path) == ["hamming", "hann"]
    assert complete("recon --set output.sync=", tmp_path) == ["yes", "no"]
    assert complete("recon --set=input.rows=", tmp_path) == ["middle", "all"]
    assert complete("recon --set geometry.center=", tmp_path) == ["auto"]
    assert complete("recon --sweep correction.rings=none,w", tmp_path) == ["none,wavelet"]
    assert complete("recon --shard ar", tmp_path) == ["array"]
    assert complete("recon --set input.path=m", tmp_path) == ["my scan.h5"]
    assert complete("recon --quiet m", tmp_path) == ["my scan.h5"]
