"""Several parameter files, or a list of scans, in one call."""

import json
import re
import shutil

import numpy as np
import pytest
from folders import assert_same_folder, small_scan, stamps, the_error
from phantoms import Ball
from report_scans import shutter_scan, sound_scan


@pytest.fixture
def scans(tmp_path):
    """Of different heights and densities, so that nothing carried over from one run would fit the next."""
    return {
        name: small_scan(tmp_path, f"{name}.h5", rows=rows, balls=[Ball(2, 1, None, 9, mu)])
        for name, rows, mu in [("a", 4, 0.01), ("b", 7, 0.04), ("c", 2, 0.02)]
    }


def call(runner, scans, lines, *flags, output="", **options):
    center = scans["a"].center
    (runner.folder / "template.ini").write_text(
        f"[geometry]\ncenter = {center}\n[run]\nbackend = {runner.backend}\n[output]\n{output}\n"
    )
    (runner.folder / "scans.txt").write_text("\n".join(lines))
    return runner.raw("--scans", "scans.txt", "template.ini", *flags, **options)


def test_several_parameter_files(recon, scans, tmp_path):
    formats = {"a": "hdf5", "b": "tiff", "c": "hdf5-parts"}
    for name, form in formats.items():
        (tmp_path / f"{name}.ini").write_text(
            f"[input]\npath = {name}.h5\n[geometry]\ncenter = {scans[name].center}\n[output]\nformat = {form}\n"
        )
    recon.raw("a.ini", "b.ini", "c.ini", "--set", f"run.backend={recon.backend}")
    for name, form in formats.items():
        assert_same_folder(tmp_path / f"{name}_rec", recon(scans[name], {"output.format": form}).folder)


def test_a_time_series_from_one_scan(cpu, scans, tmp_path):
    call(cpu, scans, [f"b.h5 input.views={start}::2 output.path=step{start}" for start in (0, 1)])
    for start in (0, 1):
        assert_same_folder(tmp_path / f"step{start}", cpu(scans["b"], {"input.views": f"{start}::2"}).folder)


def test_a_shared_folder_is_refused_before_any_scan_starts(cpu, scans, tmp_path):
    message = the_error(call(cpu, scans, ["c.h5", "a.h5", "a.h5 input.rows=1"], status=2))
    assert "a_rec" in message and "scans.txt:2" in message and "scans.txt:3" in message
    assert list(tmp_path.glob("*_rec")) == []


def test_a_failed_scan_does_not_stop_the_rest(cpu, scans, tmp_path):
    lines, away = ["a.h5", "b.h5", "c.h5"], scans["b"].path.rename(tmp_path / "away")
    table = call(cpu, scans, lines, status=3).stderr.splitlines()[-3:]
    assert [f"scans.txt:{number}" in line for number, line in enumerate(table, 1)] == [True] * 3
    assert [line.split("  ")[0] for line in table] == ["done", "bad input (exit 3)", "done"]
    before = stamps(tmp_path / "a_rec")
    away.rename(scans["b"].path)
    call(cpu, scans, lines)
    assert stamps(tmp_path / "a_rec") == before
    for name, scan in scans.items():
        assert_same_folder(tmp_path / f"{name}_rec", cpu(scan).folder)


def test_automatic_ranges_that_differ_draw_a_warning(cpu, scans):
    def warned(output):
        lines = call(cpu, scans, ["a.h5", "b.h5"], output=f"type = uint8\n{output}").stderr.splitlines()
        return any("warning" in line and "output.range" in line and "clipped" not in line for line in lines)

    assert warned("path = {name}_automatic")
    assert not warned("path = {name}_fixed\nrange = -1, 1")


def test_each_record_has_only_its_own_warnings(cpu, scans, tmp_path):
    call(cpu, scans, ["a.h5 output.type=uint8 output.range=0,0.001", "b.h5"])
    assert "were clipped" in (tmp_path / "a_rec" / "recon.json").read_text()
    assert "were clipped" not in (tmp_path / "b_rec" / "recon.json").read_text()


def test_each_scan_of_a_list_is_sharded(cpu, scans, tmp_path):
    for shard in ("1/2", "0/2"):
        call(cpu, scans, ["a.h5", "b.h5"], "--shard", shard)
    for name in "ab":
        assert_same_folder(tmp_path / f"{name}_rec", cpu(scans[name]).folder)


@pytest.fixture
def night(tmp_path):
    """Scans a, with a fault, and b, without."""
    return {"a": shutter_scan(tmp_path, "a.h5"), "b": sound_scan(tmp_path, "b.h5")}


def test_the_table_has_each_scans_findings_and_report(cpu, night, tmp_path):
    lines = [
        "a.h5",
        "b.h5",
        "b.h5 output.path=c output.type=uint8 output.range=0,0.001 denoise.tv_iterations=3",
        "d.h5",
    ]
    for _ in ("computed", "nothing to do"):
        table = call(cpu, night, lines, "--strict", status=3).stderr.splitlines()[-4:]
        rows = [re.fullmatch(r"(.+?) +[\d.]+  (.+?) +scans.txt:\d \(.*\) -> (.*)", line).groups() for line in table]
        assert rows == [
            ("doubtful (exit 4)", "views_without_beam", f"{tmp_path}/a_rec/report.html"),
            ("done", "-", f"{tmp_path}/b_rec/report.html"),
            ("done", "(clipped_voxels), 1 other warning", f"{tmp_path}/c/report.html"),
            ("bad input (exit 3)", "-", f"{tmp_path}/d_rec"),
        ]
    assert "report.html" not in call(cpu, night, ["b.h5 output.path=e", "b.h5 output.path=f"], "--shard", "0/2").stderr


def test_a_failure_outranks_status_4_in_any_order(cpu, night):
    for lines, status in [(["a.h5", "b.h5"], 4), (["none.h5", "a.h5"], 3), (["a.h5", "b.h5 input.rows=99"], 2)]:
        call(cpu, night, lines, "--strict", status=status)
    call(cpu, night, ["a.h5", "b.h5"])


def test_quiet_warnings_name_their_scan_but_the_record_does_not(cpu, night, tmp_path):
    lines = call(cpu, night, ["b.h5", "a.h5"], "--quiet").stderr.splitlines()
    assert lines and all(line.startswith("recon: warning: scans.txt:2 (a.h5): ") for line in lines)
    assert "scans.txt" not in (tmp_path / "a_rec" / "recon.json").read_text()


SHARED = "type = uint16\nrange = shared\n"


def ranges(folder, pattern="*_rec"):
    return [json.loads(path.read_text())["range"] for path in sorted(folder.glob(f"{pattern}/recon.json"))]


def test_a_shared_range_spans_the_scans_own_whatever_the_shards(cpu, scans, tmp_path):
    lines = ["a.h5", "b.h5", "c.h5"]
    own = [cpu(scan, {"output.type": "uint16"}).record["range"] for scan in scans.values()]
    expected = [min(low for low, _ in own), max(high for _, high in own)]
    assert "warning" not in call(cpu, scans, lines, output=SHARED).stderr
    assert ranges(tmp_path) == [expected] * 3 and own[0] != expected
    for shard in ("1/2", "0/2"):
        call(cpu, scans, lines, "--shard", shard, output=SHARED + "path = {name}_sharded")
    for name in scans:
        assert_same_folder(tmp_path / f"{name}_sharded", tmp_path / f"{name}_rec")
    cpu.raw("a_rec/recon.ini", "--set", "output.path=again")
    assert ranges(tmp_path, "again") == [expected]


def test_a_shared_range_stays_when_the_list_changes(cpu, scans, tmp_path):
    call(cpu, scans, ["a.h5", "none.h5", "c.h5"], output=SHARED, status=3)
    first = ranges(tmp_path)[0]
    shutil.rmtree(tmp_path / "a_rec")
    assert "clipped" in call(cpu, scans, ["a.h5", "b.h5", "c.h5"], output=SHARED).stderr
    assert ranges(tmp_path) == [first] * 3
    call(cpu, scans, ["a.h5", "b.h5", "c.h5"], "--restart", output=SHARED)
    assert ranges(tmp_path) == [ranges(tmp_path)[0]] * 3 and ranges(tmp_path)[0][1] > first[1]


def test_folders_with_different_shared_ranges_are_not_passed_as_one_list(cpu, scans):
    for name in "ab":
        call(cpu, scans, [f"{name}.h5"], output=SHARED)
    assert "b_rec was begun with the range" in the_error(call(cpu, scans, ["a.h5", "b.h5"], output=SHARED, status=2))
    lines = ["a.h5", "b.h5 output.units=per_cm geometry.pixel_size_um=1"]
    assert "output.units" in the_error(call(cpu, scans, lines, output=SHARED, status=2))


def test_the_steps_of_a_series_in_a_list_share_the_range_too(cpu, scans, tmp_path):
    small_scan(tmp_path, "d.h5", rows=2, angles=np.arange(0, 360, 7.5), balls=[Ball(2, 1, None, 9, 0.08)])
    lines = ["a.h5", "d.h5 input.time_steps=half_turns"]
    table = call(cpu, scans, lines, output=SHARED).stderr.splitlines()[-1]
    assert table.startswith("done") and table.endswith("d_rec/report.html")
    shared = ranges(tmp_path, "a_rec")
    assert ranges(tmp_path, "d_rec/t*") == shared * 2 and shared[0][1] > 0.08
    shutil.rmtree(tmp_path / "a_rec")
    call(cpu, scans, lines, output=SHARED)
    assert ranges(tmp_path, "a_rec") == shared
