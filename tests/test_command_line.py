"""Options, several runs in one call, sweeps and shards, through the real program."""

import pytest
import tifffile
from phantoms import write_ball_scan
from support import ROOT, assert_same_voxels, read_volume

ON_CPU = ("--set", "run.backend=cpu")


@pytest.fixture
def scan(tmp_path):
    return write_ball_scan(tmp_path / "scan.h5", width=32, rows=3, center=16)


def test_help_and_version_go_to_standard_output(cpu):
    usage, version = cpu.raw("--help"), cpu.raw("--version")
    assert usage.stdout.startswith("Usage: recon") and max(map(len, usage.stdout.splitlines())) <= 100
    assert (ROOT / "VERSION").read_text().strip() in version.stdout
    assert usage.stderr == version.stderr == ""


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "no parameter file"),
        (["--dryrun"], "did you mean --dry-run?"),
        (["none.ini"], "none.ini: cannot be read"),
        (["scan.h5"], "--set input.path="),
        (["input.path=scan.h5"], "put --set before it"),
        (["--set", "input.rows=1"], "input.path is not given"),
        (["--set", "input.path=scan.h5", "--shard", "0/2", "--restart"], "does not go with"),
    ],
)
def test_bad_usage_is_one_message_and_status_2(cpu, scan, arguments, words):
    result = cpu.raw(*arguments, status=2)
    assert words in result.stderr and result.stderr.count("\n") == 1 and result.stdout == ""


def test_set_beats_the_file_and_starts_at_the_working_directory(cpu, scan, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/p.ini").write_text("[input]\npath = ../scan.h5\nrows = 0\n[geometry]\ncenter = 3\n")
    overrides = cpu.arguments({"geometry.center": 16, "input.rows": "", "output.path": "{name}_out"})
    assert_same_voxels(cpu.raw("sub/p.ini", *ON_CPU, *overrides, folder="scan_out").volume, cpu(scan).volume)


def test_a_parameter_file_may_be_a_pipe_that_serves_several_scans(cpu, scan, tmp_path):
    (tmp_path / "list.txt").write_text("scan.h5 output.path=a\nscan.h5 output.path=b\n")
    cpu.raw("/dev/stdin", "--scans", "list.txt", *ON_CPU, input="[geometry]\ncenter = 16\n")
    expected = cpu(scan).volume
    assert_same_voxels(read_volume(tmp_path / "a"), expected)
    assert_same_voxels(read_volume(tmp_path / "b"), expected)


def test_a_bad_parameter_file_does_not_stop_the_next(cpu, scan, tmp_path):
    (tmp_path / "bad.ini").write_text("[input\n")
    (tmp_path / "good.ini").write_text("[input]\npath = scan.h5\n[geometry]\ncenter = 16\n")
    result = cpu.raw("bad.ini", "good.ini", *ON_CPU, status=2, folder="scan_rec")
    assert "bad.ini:1:" in result.stderr
    assert_same_voxels(result.volume, cpu(scan).volume)


def test_each_line_of_a_list_has_its_own_keys(cpu, tmp_path):
    (tmp_path / "day").mkdir()
    scans = [write_ball_scan(tmp_path / f"day/s {i}.h5", width=32, center=15 + i) for i in range(2)]
    (tmp_path / "day/list.txt").write_text("# Tuesday\ns 0.h5\n's 1.h5'  geometry.center=16 # moved\n")
    cpu.raw("--scans", "day/list.txt", "--set", "geometry.center=15", *ON_CPU)
    for i, scan in enumerate(scans):
        assert_same_voxels(read_volume(tmp_path / f"s {i}_rec"), cpu(scan).volume)


@pytest.mark.parametrize(
    ("key", "values", "labels"),
    [
        ("geometry.center", "15.875:16.25:0.125", ["15.875", "16.00", "16.125"]),
        ("reconstruction.filter", "HANN,shepp_logan", ["hann", "shepp-logan"]),
        ("input.binning", "1,3", ["1", "3"]),
    ],
)
def test_each_file_of_a_sweep_equals_a_run_with_the_value_in_its_name(cpu, scan, tmp_path, key, values, labels):
    cpu(scan, {"output.path": "out"}, "--sweep", f"{key}={values}")
    files = sorted((tmp_path / "out_try").glob("*.tif"))
    assert [file.name for file in files] == [f"{key.split('.')[1]}_{label}.tif" for label in labels]
    for file, label in zip(files, labels, strict=True):
        volume = cpu(scan, {key: label}).volume
        assert_same_voxels(tifffile.imread(file), volume[len(volume) // 2])


def test_shards_come_from_the_launcher_only_when_asked(cpu, scan):
    def rank(index):
        return {"OMPI_COMM_WORLD_RANK": str(index), "OMPI_COMM_WORLD_SIZE": "3"}

    whole = cpu(scan, env=rank(1)).volume
    assert len(whole) == 3
    for done, index in enumerate([2, 0, 1], start=1):
        result = cpu(scan, {"output.path": "out"}, "--shard", "auto", env=rank(index))
        assert len(result.volume) == done
    assert_same_voxels(result.volume, whole)
