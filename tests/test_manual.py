"""The manual pages, config/recon.ini and the bash completion say what the program's own tables say."""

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


@pytest.fixture(scope="module")
def keys(usage):
    """name -> (default, keywords)"""
    entries = re.findall(r"^  (\w+\.\w+)(?: = (.*))?\n(?: {6}.*\n)+? {6}Takes (.*)\.$", usage, re.M)
    assert len(entries) == usage.count("      Takes ") > 60
    is_choice = re.compile(r"([\w-]+, )*[\w-]+ or [\w-]+").fullmatch
    return {name: (default, re.split(", | or ", takes) if is_choice(takes) else []) for name, default, takes in entries}


def page(name):
    return re.sub(r"\\f[BIRP]", "", (ROOT / "man" / name).read_text().replace("\\-", "-"))


def test_the_command_page_has_each_option(flags):
    assert re.findall(r"^\.TP\n\.B[IR]? (--[a-z-]+)", page("recon.1"), re.M) == flags


def test_the_command_page_has_each_launcher_variable():
    read = set(re.findall(r'"((?:SLURM|OMPI|PMI|MPI)_\w+)"', (ROOT / "src/cli/shard.c").read_text()))
    only_for_advice = {"SLURM_JOB_ID", "SLURM_NTASKS"}
    assert set(re.findall(r"\w+", page("recon.1"))) >= read - only_for_advice > {"PMI_RANK"}


def test_the_file_page_has_each_key_with_its_default_and_keywords(keys):
    entries = re.findall(r'^\.TP\n\.BR? (\w+\.\w+)(?: " = (.*)")?\n((?:[^.].*\n)+)', page("recon.ini.5"), re.M)
    assert [(name, default) for name, default, _ in entries] == [(name, default) for name, (default, _) in keys.items()]
    for name, default, text in entries:
        assert set(keys[name][1]) <= {default, *re.findall(r"[\w-]+", text)}, name


@pytest.mark.skipif(not shutil.which("groff"), reason="groff is not installed")
@pytest.mark.parametrize("name", ["recon.1", "recon.ini.5"])
def test_the_pages_format_without_warnings(name):
    done = subprocess.run(["groff", "-man", "-Tutf8", "-ww", "-z", ROOT / "man" / name], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_commented_file_has_each_key_with_its_default_and_keywords(keys):
    found, section, comment = [], None, ""
    for line in (ROOT / "config/recon.ini").read_text().splitlines():
        comment = f"{comment} {line}" if line else ""
        if heading := re.fullmatch(r"\[(\w+)\]", line):
            section = heading[1]
        elif entry := re.fullmatch(r"(# )?(\w+) = (.*)", line):
            name = f"{section}.{entry[2]}"
            found.append(name)
            default, keywords = keys[name]
            if entry[2] != "path":
                assert default == ("" if entry[1] else entry[3]), name
            assert set(keywords) <= set(re.findall(r"[\w-]+", comment)), name
    assert found == list(keys)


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


def test_completion_offers_each_option_and_key(flags, keys, tmp_path):
    assert complete("recon a.ini -", tmp_path) == flags
    assert complete("recon --set ", tmp_path) == [f"{name}=" for name in keys]


def test_completion_offers_values(keys, tmp_path):
    (tmp_path / "my scan.h5").touch()
    assert complete("recon --set reconstruction.filter=", tmp_path) == keys["reconstruction.filter"][1]
    assert complete("recon --set=input.rows=", tmp_path) == ["middle", "all"]
    assert complete("recon --set geometry.center=", tmp_path) == ["auto"]
    assert complete("recon --sweep correction.rings=none,w", tmp_path) == ["none,wavelet"]
    assert complete("recon --shard ar", tmp_path) == ["array"]
    assert complete("recon --set input.path=m", tmp_path) == ["my scan.h5"]
    assert complete("recon --quiet m", tmp_path) == ["my scan.h5"]
