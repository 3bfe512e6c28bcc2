"""What users stored with a release opens, resumes and reruns today. pin_release.py makes the archives."""

import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
from folders import contents, lasting_record, stamps
from scan_forms import overwrite
from support import ROOT, read_volume, relative_rms

ARCHIVES = sorted((ROOT / "tests" / "releases").glob("*.tar.gz"))

# The stored runs that today's program computes differently.
REVISED = {"corrected"}


def members(pattern):
    """Parametrises a test by every archive's members that match."""
    found = []
    for archive in ARCHIVES:
        with tarfile.open(archive) as file:
            found += [(archive, str(Path(name))) for name in sorted(file.getnames()) if Path(name).match(pattern)]
    assert found
    ids = [f"{archive.name.split('.')[0]}-{name}" for archive, name in found]
    return pytest.mark.parametrize(("archive", "member"), found, ids=ids)


@pytest.fixture
def stored(tmp_path, archive, member):
    subprocess.run(["tar", "-xzf", archive, "-C", tmp_path], check=True)
    return tmp_path / member


def run_again(cpu, folder, *flags):
    keys = json.loads((cpu.folder / "runs.json").read_text())[folder.name]
    return cpu(cpu.folder / "scan.h5", keys | {"output.path": folder}, *flags)


def todays_result(cpu, name):
    """The finished folder that today's program must agree with."""
    if name not in REVISED:
        return cpu.folder / "finished" / name
    result = run_again(cpu, cpu.folder / "today" / name)
    assert result.record["arithmetic"]
    return result.folder


def assert_same_result(actual, expected):
    """FFTW rounds differently on other processors, which can move an integer voxel by one level."""
    assert contents(actual).keys() == contents(expected).keys() | {"report.html"}
    found, wanted = read_volume(actual), read_volume(expected)
    assert found.dtype == wanted.dtype and found.shape == wanted.shape
    if found.dtype == np.float32:
        assert relative_rms(found, wanted) < 1e-6
    else:
        assert wanted.any() and np.abs(found.astype(int) - wanted).max() <= 1


def assert_record_says(actual, expected, *ignored):
    found, wanted = lasting_record(actual), lasting_record(expected)
    names = [name for name in wanted if name not in ignored]
    assert {name: found[name] for name in names} == {name: wanted[name] for name in names}


@members("finished/*")
def test_finished_folder_is_left_alone(cpu, stored):
    before = stamps(stored)
    assert "nothing to do" in run_again(cpu, stored).stderr
    assert stamps(stored) == before


@members("finished/*")
def test_finished_folder_is_made_again_from_its_recon_ini(cpu, stored):
    text = (stored / "recon.ini").read_text()
    path = next(line for line in text.splitlines() if line.endswith("scan.h5")).split(" = ")[1]
    (cpu.folder / "again.ini").write_text(text.replace(path, "scan.h5"))
    result = cpu.raw("again.ini", "--set", "output.path=again", "--set", "run.backend=cpu", folder="again")
    assert_same_result(result.folder, todays_result(cpu, stored.name))


@members("finished/*")
def test_finished_folder_restarts_to_the_same_result(cpu, stored):
    original = shutil.copytree(todays_result(cpu, stored.name), cpu.folder / "original")
    assert "removing the earlier result" in run_again(cpu, stored, "--restart").stderr
    assert_same_result(stored, original)


def assert_resumes(cpu, stored):
    """With a revised arithmetic, no stored slice is kept."""
    whole, revised = stamps(stored, "slice_*.tif").items(), stored.name in REVISED
    result = run_again(cpu, stored)
    assert ("computed again from the start" if revised else "resuming") in result.stderr
    assert (result.record["processes"][-1]["written"] == result.record["shape"][0]) == revised
    assert whole & stamps(stored).items() == (set() if revised else set(whole))
    expected = todays_result(cpu, stored.name)
    assert_same_result(stored, expected)
    assert_record_says(stored, expected)


@members("killed/*")
def test_killed_run_resumes(cpu, stored):
    assert_resumes(cpu, stored)


@members("first-shard/*")
def test_run_with_one_shard_done_resumes(cpu, stored):
    assert_resumes(cpu, stored)


@members("finished/hdf5-parts")
def test_only_a_damaged_part_is_written_again_and_alike_with_any_hdf5(cpu, stored):
    part, original = stored / "volume_part_04.h5", shutil.copytree(stored, cpu.folder / "original")
    overwrite(part, 18, b"\x77")
    before = stamps(stored, "volume_part_*").items()
    assert run_again(cpu, stored).record["processes"][-1]["written"] == 1
    assert dict(before - stamps(stored).items()).keys() == {part.name}
    assert_same_result(stored, original)
    with tarfile.open(ROOT / "tests" / "releases" / "88be71e.tar.gz") as first:
        header = first.extractfile(f"./finished/hdf5-parts/{part.name}").read()[: -32 * 32]
    assert part.read_bytes()[: -32 * 32] == header


@members("parameters/*.ini")
def test_parameter_file_keeps_its_meaning(cpu, stored):
    result = cpu.raw(stored, "--set", "output.path=out", "--set", "run.backend=cpu", folder="out")
    today = (result.folder / "recon.ini").read_text().replace(str(cpu.folder), "FOLDER").splitlines()
    then = [line for line in stored.with_suffix(".meaning").read_text().splitlines() if not line.startswith("#")]
    assert len(then) > 20 and [line for line in then if line not in today] == []
