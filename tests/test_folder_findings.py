"""Findings, warnings and the report belong to the folder, whichever processes have worked in it."""

import errno
import os
import shutil
import signal

import h5py
import numpy as np
import pytest
from folders import CLIPPING, assert_same_folder, contents, edit_record, small_scan, stamps, the_error
from injection import fault, finish, interrupt, paused, start
from phantoms import DARK, add_noise, write_ball_scan

OVERWRITE = {"output.overwrite": "yes"}
COUNTED = CLIPPING | {"correction.zingers": 0.2, "correction.min_transmission": 0.01}


def codes(result):
    return [finding["code"] for finding in result.record["findings"]]


def values(result, code):
    return [finding["value"] for finding in result.record["findings"] if finding["code"] == code]


def touch(path):
    os.utime(path, ns=(0, path.stat().st_mtime_ns + 10**9))


@pytest.fixture
def flawed(tmp_path):
    """It lacks a wedge and its darks. Rows 1 and 8 have a dead pixel, row 0 an opaque one, and row 2 a zinger."""
    scan = small_scan(tmp_path, angles=np.linspace(0, 120, 24))
    scan.darks = None
    scan.flats[:, [1, 8], 1] = 0
    scan.data[3, 0, 15] = DARK
    scan.data[5, 2, 15] = 65000
    return scan.save()


def test_counts_are_findings_and_stay_warnings(cpu, flawed):
    result = cpu(flawed, COUNTED)
    assert values(result, "bad_pixels") == [2 * 24] and values(result, "opaque_pixels") == [1]
    assert values(result, "clipped_voxels") == [result.record["clipped_voxels"]] and values(result, "zingers")[0] >= 1
    findings = {finding["code"]: finding for finding in result.record["findings"]}
    assert findings["missing_wedge"]["severity"] == "warning" and "views" not in findings["bad_pixels"]
    for code in ("bad_pixels", "opaque_pixels", "clipped_voxels"):
        message = findings[code]["message"]
        assert findings[code]["severity"] == "note" and message in result.record["warnings"]
        assert result.stderr.count(message) == 1 and f"warning: {message}\n" in result.stderr


@pytest.mark.parametrize("keys", [{}, {"output.format": "hdf5-parts", "input.binning": 2}], ids=["tiff", "binned"])
def test_every_history_gives_the_same_findings_and_warnings(recon, flawed, out, keys):
    keys = COUNTED | keys
    expected = recon(flawed, keys)
    keys["output.path"] = out
    assert {"missing_wedge", "bad_pixels", "zingers"} <= set(codes(expected))

    def killed():
        early = interrupt(recon, flawed, keys, slices=3)
        assert "missing_wedge" in codes(early) and any("no darks" in text for text in early.record["warnings"])

    def killed_while_completing():
        env = fault("rename */report.html.partial", at=1, signal=signal.SIGKILL)
        recon(flawed, keys, env=env, status=-signal.SIGKILL)

    def shards_in_turn():
        for shard in ("2/3", "0/2", "0/3"):
            recon(flawed, keys, "--shard", shard)

    def shards_at_once():
        for process in [start(recon, flawed, keys, "--shard", f"{index}/4") for index in range(4)]:
            finish(process)

    def moved_scan():
        interrupt(recon, flawed, keys, slices=3)
        moved = flawed.path.rename(flawed.path.with_name("moved.h5"))
        recon(flawed, keys | {"input.path": moved})
        moved.rename(flawed.path)

    for history in (killed, killed_while_completing, shards_in_turn, shards_at_once, moved_scan):
        shutil.rmtree(out, ignore_errors=True)
        history()
        assert recon(flawed, keys).record["warnings"] == expected.record["warnings"], history.__name__
        assert_same_folder(out, expected.folder)


def test_views_left_out_and_the_axis_are_recorded_once_for_all(cpu, tmp_path, out):
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", rows=12), 1e4)
    scan.data[40:43] = DARK
    keys = {"geometry.center": "auto", "input.exclude": "auto"}
    expected = cpu(scan.save(), keys)
    assert [40, 41, 42] in [finding.get("views") for finding in expected.record["findings"]]
    assert 0 <= expected.record["center_deviation"] < 1
    early = interrupt(cpu, scan, keys | {"output.path": out}).record
    assert (early["findings"], early["warnings"]) == (expected.record["findings"], expected.record["warnings"])
    assert "resuming" in cpu(scan, keys | {"output.path": out, "input.checks": "no"}).stderr
    cpu.raw(out / "recon.ini")
    assert_same_folder(out, expected.folder)


def test_totals_outlast_a_slice_that_is_redone(cpu, flawed, out):
    expected = cpu(flawed, COUNTED | {"output.path": out}).record
    (out / "slice_00001.tif").unlink()
    record = cpu(flawed, COUNTED | {"output.path": out}).record
    assert (record["findings"], record["warnings"]) == (expected["findings"], expected["warnings"])


def test_a_kill_while_a_container_is_created_draws_no_warning(cpu, scan, out):
    keys = {"output.path": out, "output.format": "hdf5"}
    cpu(scan, keys, env=fault("write */volume.h5.partial", at=1, signal=signal.SIGKILL), status=-signal.SIGKILL)
    assert cpu(scan, keys).record["warnings"] == cpu(scan, {"output.format": "hdf5"}).record["warnings"]


def test_a_later_process_reports_what_only_the_first_found(cpu, scan, out):
    cpu(scan, {"output.path": out}, "--shard", "0/2")
    doubt = {"code": "center_doubtful", "severity": "warning", "message": "the rows disagree"}
    edit_record(out, lambda record: record["findings"].insert(0, doubt))
    for _ in ("completes", "has nothing to do"):
        result = cpu(scan, {"output.path": out})
        assert doubt in result.record["findings"] and "the rows disagree [center_doubtful]" in result.stderr


def test_an_input_that_was_written_again(cpu, scan, out):
    keys = {"output.path": out}
    first, times = cpu(scan, keys).record, scan.path.stat()
    slices = stamps(out, "slice_*")
    touch(scan.path)
    assert "[input_touched]" in cpu(scan, keys, "--dry-run").stderr
    for _ in range(2):
        assert codes(cpu(scan, keys)).count("input_touched") == 1 and stamps(out, "slice_*") == slices
    assert "input_touched" in (out / "report.html").read_text()
    os.utime(scan.path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert cpu(scan, keys).record == first
    touch(scan.path)
    result = cpu(scan, keys | OVERWRITE)
    assert "input_touched" not in codes(result) and "has been written again" in result.stderr
    assert not slices.items() & stamps(out, "slice_*").items()


@pytest.mark.parametrize("copy", [shutil.copy, shutil.copy2])
def test_a_copy_resumes_and_is_doubted_only_without_its_times(cpu, scan, out, tmp_path, copy):
    touch(scan.path)
    interrupt(cpu, scan, {"output.path": out})
    result = cpu(scan, OVERWRITE | {"output.path": out, "input.path": copy(scan.path, tmp_path / "copy.h5")})
    assert "resuming" in result.stderr and ("input_touched" in codes(result)) == (copy is shutil.copy)
    assert codes(cpu(scan, {"output.path": out})) == codes(result)


def test_shards_that_each_stage_a_copy_keep_one_anothers_slices(cpu, scan, out):
    for shard in range(3):
        touch(scan.path)
        result = cpu(scan, OVERWRITE | {"output.path": out}, "--shard", f"{shard}/3")
    assert result.record["complete"] and "input_touched" in codes(result)


def test_no_slice_is_kept_from_a_scan_that_changes_during_the_run(cpu, scan, out):
    with paused(cpu, scan, {"output.path": out}, match="rename */recon.ini.partial", status=3):
        with h5py.File(scan.path, "r+", locking=False) as file:
            file["exchange/data"][:12] = scan.data[12:]
        touch(scan.path)
    assert not list(out.glob("slice_*"))


def test_a_users_report_is_never_replaced_or_removed(cpu, scan, out):
    out.mkdir()
    (out / "report.html").write_text("<html>mine</html>")
    for keys, flags in [({}, ()), ({}, ("--restart",)), (OVERWRITE | {"input.rows": "2:5"}, ())]:
        assert cpu(scan, keys | {"output.path": out}, *flags).record["complete"] is True
        assert (out / "report.html").read_text() == "<html>mine</html>"


def test_recons_report_comes_back_and_goes_with_its_volume(cpu, scan, out):
    cpu(scan, {"output.path": out})
    (out / "report.html").unlink()
    assert "nothing to do" in cpu(scan, {"output.path": out}).stderr and (out / "report.html").exists()
    interrupt(cpu, scan, {"output.path": out}, "--restart")
    assert not (out / "report.html").exists()


@pytest.mark.parametrize("form", ["tiff", "hdf5"])
def test_a_complete_folder_may_be_read_only(cpu, flawed, out, form):
    keys = {"output.path": out, "output.format": form}
    read_only = fault("[ao]* */out*", at=0, errno=errno.EROFS, spare_reads=1)
    cpu(flawed, keys)
    before = contents(out), stamps(out)
    messages = cpu(flawed, keys, env=read_only).stderr
    assert "nothing to do" in messages and "[bad_pixels]" in messages and (contents(out), stamps(out)) == before
    assert os.strerror(errno.EROFS) in the_error(cpu(flawed, keys, "--restart", env=read_only, status=1))
    (out / ("volume.h5" if form == "hdf5" else "slice_00002.tif")).unlink()
    assert os.strerror(errno.EROFS) in the_error(cpu(flawed, keys, env=read_only, status=1))
