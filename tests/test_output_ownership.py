"""Which run an output folder belongs to, and what recon may replace there."""

import itertools
import resource
import shutil

import h5py
import numpy as np
import pytest
import tifffile
from folders import ALL_FORMATS, CLIPPING, assert_same_folder, contents, edit_record, small_scan, stamps, the_error
from injection import fault, finish, interrupt, paused, start
from support import assert_same_voxels

OTHER = {"reconstruction.filter": "hann"}
OVERWRITE = {"output.overwrite": "yes"}


@pytest.fixture
def refused(cpu, out):
    """Runs into `out`, which must stay as it is, and returns the message. A dry run must say the same."""

    def run(scan, keys=None, *flags):
        before = contents(out), stamps(out)
        keys = {"output.path": out} | (keys or {})
        message = the_error(cpu(scan, keys, *flags, status=2))
        assert the_error(cpu(scan, keys, *flags, "--dry-run", status=2)) == message
        assert (contents(out), stamps(out)) == before
        return message

    return run


@pytest.mark.parametrize("form", ALL_FORMATS)
def test_a_complete_run_is_left_alone(cpu, scan, out, form):
    keys = {"output.path": out, "output.format": form, "output.type": "uint8", "geometry.center": "auto"}
    cpu(scan, keys)
    before = stamps(out)
    cpu(scan, keys | OVERWRITE | {"run.threads": 3, "output.sync": "yes", "denoise.tv_iterations": 7})
    cpu.raw(out / "recon.ini")
    assert stamps(out) == before


def test_recon_ini_resumes_its_folder_and_gives_the_same_volume_elsewhere(cpu, scan, out, tmp_path):
    keys = {"geometry.center": "auto", "output.type": "uint16", "denoise.method": "tv", "denoise.tv_iterations": 3}
    expected = cpu(scan, keys)
    interrupt(cpu, scan, keys | {"output.path": out})
    moved = out.rename(tmp_path / "moved")
    assert "resuming" in cpu.raw(moved / "recon.ini", "--set", "run.backend=cpu").stderr
    assert_same_folder(moved, expected.folder)
    again = cpu.raw(moved / "recon.ini", "--set", "run.backend=cpu", "--set", "output.path=again", folder="again")
    assert_same_voxels(again.volume, expected.volume)
    assert (again.folder / "recon.ini").read_bytes() == (moved / "recon.ini").read_bytes()


def test_other_parameters_are_refused_by_name(cpu, scan, out, refused):
    cpu(scan, {"output.path": out})
    for flags in [(), ("--restart",)]:
        message = refused(scan, OTHER | {"input.rows": "2:5"}, *flags)
        assert "reconstruction.filter (ramp there, hann here)" in message and "input.rows (all there" in message
        assert "output.overwrite" in message and "geometry.center" not in message
    assert "geometry.center" in refused(scan, {"geometry.center": scan.center + 1e-9})


def test_another_scan_is_never_replaced(cpu, scan, out, refused, tmp_path):
    cpu(scan, {"output.path": out})
    other = small_scan(tmp_path, "other.h5", center=15)
    for keys, flags in [({}, ()), (OVERWRITE | OTHER, ()), (OVERWRITE, ("--restart",))]:
        message = refused(other, {"geometry.center": scan.center} | keys, *flags)
        assert "another scan" in message and str(scan.path) in message
    shutil.copy(other.path, scan.path)
    assert "another scan" in refused(scan, OVERWRITE)


def test_other_angles_or_darks_are_parameters_of_the_same_scan(cpu, scan, out, refused):
    cpu(scan, {"output.path": out})
    for keys in ({"input.angle_step_deg": 7.4}, {"input.darks": "none"}):
        assert next(iter(keys)) in refused(scan, keys)
        cpu(scan, keys | OVERWRITE | {"output.path": out})
        assert_same_folder(out, cpu(scan, keys).folder)


def test_moved_inputs_are_the_same_scan(cpu, scan, out, tmp_path):
    np.savetxt(tmp_path / "angles.txt", scan.angles)
    np.savetxt(tmp_path / "shifts.txt", np.linspace(-1, 1, len(scan.angles)))
    names = {"input.path": "scan.h5", "input.angles": "angles.txt", "geometry.shifts": "shifts.txt"}
    expected = cpu(scan, names)
    interrupt(cpu, scan, names | {"output.path": out})
    (tmp_path / "archive").mkdir()
    moved = {key: shutil.move(tmp_path / name, tmp_path / "archive") for key, name in names.items()}
    assert "resuming" in cpu(scan, moved | {"output.path": out}).stderr
    assert_same_folder(out, expected.folder)


@pytest.mark.parametrize("key", ["geometry.shifts", "reconstruction.filter_file", "input.angles"])
def test_a_changed_side_file_is_noticed(cpu, scan, out, refused, tmp_path, key):
    values = scan.angles.copy() if key == "input.angles" else np.linspace(1, 0, len(scan.angles))
    np.savetxt(tmp_path / "side.txt", values)
    cpu(scan, {"output.path": out, key: "side.txt"})
    values[5] += 0.25
    np.savetxt(tmp_path / "side.txt", values)
    assert str(out) in refused(scan, {key: "side.txt"})
    np.savetxt(tmp_path / "renamed.txt", values)
    assert str(out) in refused(scan, {key: "renamed.txt"})


@pytest.mark.parametrize(("old", "new"), [*itertools.pairwise([*ALL_FORMATS, "zarr", "tiff", "tiff"])])
def test_overwrite_removes_recons_files_and_nothing_else(cpu, scan, out, old, new):
    cpu(scan, {"output.path": out, "output.format": old})
    mine = ["notes.txt", "slice_00001_marked.tif", "volume.h5.bak", "volume_part_63.h5.txt", "download.partial"]
    mine += ["slice_00500.tif"] if old == "tiff" else []
    for name in mine:
        (out / name).write_text("mine")
    keys = OTHER | {"output.format": new, "input.rows": "2:5"}
    before = stamps(out)
    cpu(scan, keys | OVERWRITE | {"output.path": out}, "--dry-run")
    assert stamps(out) == before
    cpu(scan, keys | OVERWRITE | {"output.path": out})
    for name in mine:
        assert (out / name).read_text() == "mine"
        (out / name).unlink()
    assert_same_folder(out, cpu(scan, keys).folder)


def test_a_run_that_fails_while_planning_removes_nothing(cpu, scan, out):
    cpu(scan, {"output.path": out})
    before = stamps(out)
    cpu(scan, OVERWRITE | {"output.path": out, "input.rows": "500:600"}, status=2)
    assert stamps(out) == before


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("cause", ["host memory", "disk space", "ulimit -f", "run.backend"])
def test_every_check_comes_before_any_removal(cpu, scan, out, cause, restart):
    keys = {"output.path": out, "reconstruction.size": 256}
    cpu(scan, keys)
    before = stamps(out)
    lacking, options = {
        "host memory": ({"run.host_memory": "1M"}, {}),
        "disk space": ({}, {"env": fault(free_bytes=0)}),
        "ulimit -f": ({}, {"preexec_fn": limit_file_size}),
        "run.backend": ({"run.backend": "cuda"}, {"env": {"CUDA_VISIBLE_DEVICES": ""}}),
    }[cause]
    keys |= lacking if restart else lacking | OVERWRITE | OTHER
    assert cause in the_error(cpu(scan, keys, *["--restart"] * restart, status=1, **options))
    assert stamps(out) == before


@pytest.mark.parametrize(
    ("key", "path", "unit"),
    [
        ("geometry.pixel_size_um", "detector/actual_pixel_size_x", "um"),
        ("geometry.energy_kev", "monochromator/energy", "keV"),
        ("geometry.propagation_distance_mm", "camera_motor_stack/setup/camera_distance", "mm"),
    ],
)
def test_a_corrected_statement_of_the_scan_is_a_changed_key(cpu, scan, out, refused, key, path, unit):
    def state(value):
        scan.save()
        with h5py.File(scan.path, "r+") as file:
            file.create_dataset(f"measurement/instrument/{path}", data=value).attrs["units"] = unit

    keys = {"geometry.pixel_size_um": 20, "geometry.energy_kev": 20, "geometry.propagation_distance_mm": 20}
    keys |= {key: None, "phase.method": "paganin", "phase.delta_beta": 100}
    state(20.0)
    cpu(scan, keys | {"output.path": out}, "--shard", "0/2")
    state(25.0)
    assert f"{key} (20 there, 25 here)" in refused(scan, keys, "--shard", "1/2")
    assert cpu(scan, keys | {key: 20, "output.path": out}, "--shard", "1/2").record["complete"] is True


def of_another_arithmetic(record):
    record.update(arithmetic="earlier 1", format_version=2)


@pytest.mark.parametrize("form", ["tiff", "hdf5-parts"])
def test_an_unfinished_folder_of_another_arithmetic_is_computed_again(cpu, scan, out, form):
    keys = {"output.format": form, "output.type": "uint8"}
    expected = cpu(scan, keys).folder
    keys["output.path"] = out
    old = stamps(cpu(scan, keys, "--shard", "0/2").folder, "slice_*")
    edit_record(out, lambda record: (of_another_arithmetic(record), record.update(range=[0, 1])))
    assert "computed again from the start" in cpu(scan, keys, "--dry-run").stderr
    messages = [finish(process) for process in [start(cpu, scan, keys, "--shard", f"{i}/4") for i in range(4)]]
    assert "".join(messages).count("computed again from the start") == 1 and not old.items() & stamps(out).items()
    assert_same_folder(out, expected)


def test_a_whole_folder_of_another_arithmetic_is_left_alone_whatever_its_shape(cpu, scan, out):
    keys = {"output.path": out}
    cpu(scan, keys | {"reconstruction.size": 40})
    edit_record(out, lambda record: (of_another_arithmetic(record), record["parameters"].pop("reconstruction.size")))
    before = stamps(out)
    for flags in [(), ("--shard", "1/2")]:
        assert "is left alone" in cpu(scan, keys, *flags).stderr and stamps(out) == before
    (out / "slice_00003.tif").unlink()
    assert "computed again from the start" in cpu(scan, keys, "--shard", "1/2").stderr
    assert_same_folder(cpu(scan, keys).folder, cpu(scan).folder)


def test_only_a_revised_arithmetic_needs_a_newer_record(cpu, scan):
    """Releases that know no arithmetic refuse version 2, so they add no slices of their own."""
    plain, revised = cpu(scan).record, cpu(scan, {"correction.rings": "stripes"}).record
    assert (plain["format_version"], plain["arithmetic"]) == (1, "")
    assert revised["format_version"] == 2 and revised["arithmetic"]


@pytest.mark.parametrize(
    ("form", "name"),
    [
        ("tiff", "slice_00003.tif"),
        ("tiff", "recon.ini"),
        ("tiff", "recon.json"),
        ("tiff-stack", "volume.tif"),
        ("hdf5", "preview.png"),
        ("hdf5-parts", "volume.h5"),
        ("raw", "volume.vol.info"),
        ("zarr", "volume.ome.zarr"),
    ],
)
def test_files_without_a_record_are_not_overwritten(scan, out, refused, form, name):
    out.mkdir()
    (out / name).write_text("mine")
    assert name in refused(scan, OVERWRITE | {"output.format": form}, "--restart")


def test_overwrite_spares_a_users_file_under_a_name_that_it_needs(cpu, scan, out, refused):
    cpu(scan, {"output.path": out, "input.rows": "0:3"})
    (out / "volume.h5").write_text("converted by hand")
    assert "volume.h5" in refused(scan, OVERWRITE | {"output.format": "hdf5"})
    (out / "slice_00007.tif").write_text("mine")
    assert "slice_00007.tif" in refused(scan, OVERWRITE)


def test_an_edited_recon_ini_is_the_users(cpu, scan, out):
    cpu(scan, {"output.path": out})
    parameters = out / "recon.ini"
    original, before = parameters.read_text(), stamps(out, "recon.ini")
    cpu.raw(parameters, "--restart")
    assert stamps(out, "recon.ini") == before
    parameters.write_text(original + "# the best so far\n")
    cpu.raw(parameters)
    parameters.write_text(parameters.read_text().replace("= ramp", "= hann") + "overwrite = yes\n")
    before = contents(out)
    assert "recon.ini has been edited" in the_error(cpu.raw(parameters, status=2))
    assert contents(out) == before and "the best so far" in parameters.read_text()


def test_the_output_may_share_a_folder_with_an_hdf5_scan(cpu, scan, tmp_path):
    before = scan.path.read_bytes()
    cpu(scan, {"output.path": tmp_path, "output.format": "hdf5"})
    result = cpu(scan, OVERWRITE | OTHER | {"output.path": tmp_path})
    assert scan.path.read_bytes() == before and result.volume.shape == (10, 32, 32)


@pytest.mark.parametrize("through_link", [False, True])
def test_a_scan_with_an_outputs_name_is_safe(scan, out, refused, tmp_path, through_link):
    out.mkdir()
    scan.path = scan.path.rename(out / "volume.h5")
    if through_link:
        (tmp_path / "link.h5").symlink_to(scan.path)
        scan.path = tmp_path / "link.h5"
    assert "input.path" in refused(scan, OVERWRITE | {"output.format": "hdf5"})


@pytest.mark.parametrize("pattern", ["", "*.tif"])
def test_slices_never_join_a_series_of_views(scan, out, refused, pattern):
    out.mkdir()
    for number, view in enumerate(scan.line_integrals.astype(np.float32)):
        tifffile.imwrite(out / f"p_{number}.tif", view)
    keys = {"input.path": out / pattern, "input.values": "line_integrals", "input.angle_step_deg": 7.5}
    assert "input.path" in refused(scan, keys)


def test_an_input_among_recons_own_files_is_not_removed(cpu, scan, out, refused):
    cpu(scan, {"output.path": out, "output.format": "raw"})
    np.savetxt(out / "volume.vol.info", np.zeros(len(scan.angles)))
    assert "geometry.shifts" in refused(scan, OVERWRITE | {"geometry.shifts": out / "volume.vol.info"})


def test_a_sweep_does_not_remove_its_input(cpu, scan, out, tmp_path):
    (tmp_path / "out_try").mkdir()
    path = tmp_path / "out_try" / "sinogram.tif"
    tifffile.imwrite(path, scan.line_integrals[:, 0].astype(np.float32))
    keys = {"output.path": out, "input.values": "line_integrals", "input.angle_step_deg": 7.5}
    assert "input.path" in the_error(cpu(path, keys, "--sweep", "geometry.center=15,16", status=2))
    assert path.exists()


def test_a_partial_file_is_never_written_through_a_link(cpu, scan, out):
    interrupt(cpu, scan, {"output.path": out})
    before = scan.path.read_bytes()
    (out / "slice_00008.tif.partial").unlink(missing_ok=True)
    (out / "slice_00008.tif.partial").symlink_to(scan.path)
    cpu(scan, {"output.path": out})
    assert scan.path.read_bytes() == before


def test_an_output_path_that_is_a_file(cpu, scan):
    for path in (scan.path, scan.path / "below"):
        assert "is a file" in the_error(cpu(scan, {"output.path": path}, status=2))


@pytest.mark.parametrize("form", ["tiff", "hdf5"])
def test_restart_computes_everything_again(cpu, scan, out, form):
    keys = CLIPPING | {"output.format": form}
    interrupt(cpu, scan, keys | {"output.path": out})
    for _ in ("unfinished", "complete"):
        result = cpu(scan, keys | {"output.path": out}, "--restart")
        assert [process["written"] for process in result.record["processes"]] == [10]
    assert_same_folder(out, cpu(scan, keys).folder)


def test_newer_and_damaged_records_are_refused(cpu, scan, out, refused):
    cpu(scan, {"output.path": out})
    text = (out / "recon.json").read_text()
    edit_record(out, lambda record: record.update(format_version=2))
    assert "format version 2" in refused(scan, OVERWRITE, "--restart")
    for damaged in ["", text[: len(text) // 2], "[]", text.replace('"row_step": 1', '"row_step": 0')]:
        (out / "recon.json").write_text(damaged)
        assert "recon.json is damaged" in refused(scan, OVERWRITE)


def test_a_newer_journal_is_refused(cpu, scan, out, refused):
    interrupt(cpu, scan, {"output.path": out, "output.format": "raw"})
    (out / ".recon.lock").unlink()
    journal = out / "volume.journal"
    journal.write_bytes(journal.read_bytes().replace(b"recon journal 1", b"recon journal 2"))
    assert "volume.journal has format version 2" in refused(scan, {"output.format": "raw"})


def test_records_of_other_releases(cpu, scan, out, refused):
    """A key that the record lacks had its default; one that this release lacks may have changed the volume."""
    cpu(scan, {"output.path": out})
    edit_record(out, lambda record: (record["parameters"].pop("reconstruction.filter"), record.update(later=[1])))
    cpu(scan, {"output.path": out})
    assert "reconstruction.filter" in refused(scan, OTHER)
    edit_record(out, lambda record: record["parameters"].update({"phase.future": "on"}))
    assert "phase.future" in refused(scan)


def test_a_second_live_run_is_refused(cpu, scan, out, refused):
    with paused(cpu, scan, {"output.path": out}):
        for keys, flags in [({}, ()), ({}, ("--restart",)), (OVERWRITE | OTHER, ()), ({}, ("--shard", "1/2"))]:
            assert "another recon process is running" in refused(scan, keys, *flags)
    assert_same_folder(out, cpu(scan).folder)
