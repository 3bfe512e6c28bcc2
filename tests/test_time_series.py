"""input.time_steps: one scan of many turns, and a folder for each step."""

import json
import re
import shutil
import signal

import h5py
import numpy as np
import pytest
from folders import FORMATS, assert_same_folder, lasting_record, stamps, the_error
from generator import recon_sample
from injection import fault, operations, paused
from phantoms import DARK, FLAT, Ball, Scan, add_noise, asymmetric_balls, project, to_counts, true_volume
from support import assert_same_voxels, read_volume, relative_rms

WIDTH, ROWS, VIEWS, CENTER = 48, 3, 60, 24.4
HALF_TURNS = {"input.time_steps": "half_turns"}
AUTOMATIC = HALF_TURNS | {"geometry.center": "auto", "output.type": "uint16"}


def balls_at(step):
    """A rod in it grows denser."""
    return [*asymmetric_balls(WIDTH, ROWS), Ball(6, -9, None, 4, 0.01 * step)]


def series(folder, steps=4, extra=0, balls=balls_at, name="series.h5", centers=None):
    """Half turns of VIEWS views, and `extra` views more."""
    angles = np.arange(steps * VIEWS + extra) * 180 / VIEWS
    pieces = [angles[first : first + VIEWS] for first in range(0, len(angles), VIEWS)]
    integrals = np.concatenate(
        [project(balls(i), piece, ROWS, WIDTH, centers[i] if centers else CENTER) for i, piece in enumerate(pieces)]
    )
    flats, darks = (np.full((2, ROWS, WIDTH), level, np.uint16) for level in (FLAT, DARK))
    return add_noise(Scan(folder / name, CENTER, angles, [], integrals, to_counts(integrals), flats, darks), 40000)


@pytest.fixture
def long_scan(tmp_path):
    return series(tmp_path)


def step_folders(folder):
    return sorted(folder.glob("t[0-9]*"))


def record_of(folder):
    return json.loads((folder / "recon.json").read_text())


def views_of(result):
    return [step["views"] for step in result.record["steps"]]


def codes_of(result):
    """Each step's findings, which the series' record must repeat."""
    codes = [[finding["code"] for finding in record_of(step)["findings"]] for step in step_folders(result.folder)]
    assert codes == [step["findings"] for step in result.record["steps"]]
    return codes


def assert_same_series(actual, expected):
    assert [step.name for step in step_folders(actual)] == [step.name for step in step_folders(expected)] != []
    for step in step_folders(expected):
        assert_same_folder(actual / step.name, step)
    assert_same_folder(actual, expected)


def test_each_step_shows_the_sample_at_its_time(recon, long_scan):
    result = recon(long_scan, HALF_TURNS, "--strict")
    assert [step.name for step in step_folders(result.folder)] == ["t0000", "t0001", "t0002", "t0003"]
    for i, step in enumerate(step_folders(result.folder)):
        truth, clear = true_volume(balls_at(i), np.arange(ROWS), WIDTH)
        assert relative_rms(read_volume(step), truth, clear) < 0.1
        assert_same_voxels(
            read_volume(step), recon(long_scan, {"input.views": f"{i * VIEWS}:{(i + 1) * VIEWS}"}).volume
        )
    assert result.record["complete"] and result.stderr.count("Scan ") == 1 and "averaged" not in result.stderr


def test_steps_share_the_automatic_values_and_each_can_be_repeated_alone(recon, long_scan, tmp_path):
    result = recon(long_scan, AUTOMATIC | {"denoise.method": "tv", "denoise.tv_iterations": 3})
    records = [record_of(folder) for folder in (result.folder, *step_folders(result.folder))]
    (shared,) = {(record["center"], *record["range"], record["tv_weight"]) for record in records}
    assert shared[0] == pytest.approx(CENTER, abs=0.2) and np.isfinite(shared).all()
    step = result.folder / "t0002"
    alone = recon.raw(step / "recon.ini", "--set", "output.path=alone", "--set", f"run.backend={recon.backend}")
    assert_same_voxels(read_volume(tmp_path / "alone"), read_volume(step))
    assert "time step" not in alone.stderr
    before = stamps(result.folder, "**/*.*")
    recon.raw(step / "recon.ini")
    recon.raw(result.folder / "recon.ini")
    assert stamps(result.folder, "**/*.*") == before


def test_the_range_covers_a_step_that_is_briefly_dense(cpu, tmp_path):
    scan = series(tmp_path, steps=9, balls=lambda step: balls_at(20 if step == 3 else 0))
    result = cpu(scan, HALF_TURNS | {"output.type": "uint8"})
    assert [record_of(step)["clipped_voxels"] for step in step_folders(result.folder)] == [0] * 9
    assert 200 < read_volume(result.folder / "t0003").max() < 255


def test_a_step_that_is_blank_or_off_its_centre_does_not_decide_for_all(cpu, tmp_path):
    centers = [CENTER, CENTER, CENTER - 3, CENTER, CENTER]
    scan = series(tmp_path, steps=5, balls=lambda step: balls_at(step) if step else [], centers=centers)
    result = cpu(scan, AUTOMATIC, "--strict", status=4)
    assert result.record["center"] == pytest.approx(CENTER, abs=0.2)
    assert codes_of(result) == [[], [], ["center_doubtful"], [], []]


@pytest.mark.parametrize(
    ("keys", "expected", "left_over"),
    [
        ({"input.time_steps": "turns"}, ["0:120"], range(120, 200)),
        ({"input.time_steps": 90}, ["0:90", "90:180"], range(180, 200)),
        (HALF_TURNS | {"input.time_stride_views": 70}, ["0:60", "70:130", "140:200"], []),
        ({"input.time_steps": 120, "input.time_stride_views": 35}, ["0:120", "35:155", "70:190"], range(190, 200)),
        (HALF_TURNS | {"input.views": "15:150:2"}, ["15:74:2", "75:134:2"], range(135, 150, 2)),
        (HALF_TURNS | {"input.exclude": "0:3, 58:62, 190:"}, ["0:60", "60:120", "120:180"], range(180, 190)),
    ],
)
def test_where_the_steps_lie(cpu, tmp_path, keys, expected, left_over):
    scan = series(tmp_path, steps=3, extra=20)
    result = cpu(scan, keys, "--quiet")
    assert views_of(result) == expected
    assert [finding["views"] for finding in result.record["findings"]] == [list(left_over)] * bool(left_over)
    assert (f"{len(left_over)} views are left over" in result.stderr) == bool(left_over)
    alone = {key: value for key, value in keys.items() if "time" not in key} | {"input.views": expected[-1]}
    assert_same_voxels(read_volume(step_folders(result.folder)[-1]), cpu(scan, alone).volume)


HALF, WITH_END = np.arange(0, 180, 3.0), np.arange(0, 181, 3.0)
THREE = ["0:60", "60:120", "120:180"]
ROTATIONS = {
    "wrapped": (np.arange(180) * 3.0 % 360, THREE),
    "backwards": (-3.0 * np.arange(181), THREE),
    "noisy": (np.arange(180) * 3 + np.random.default_rng(1).uniform(-0.3, 0.3, 180), THREE),
    "wound back": (np.tile(HALF, 3), THREE),
    "wound back after the end view": (np.tile(WITH_END, 3), ["0:60", "61:121", "122:182"]),
    "to and fro": (np.concatenate([HALF, HALF[::-1], HALF]), THREE),
    "with pauses": (np.concatenate([HALF, HALF + 610, HALF + 1360]), THREE),
    "behind posts": (np.concatenate([HALF[:50] + 180 * i for i in range(3)]), ["0:50", "50:100", "100:150"]),
    "no whole number of views": (np.arange(242) * 180 / 60.4, ["0:60", "60:121", "121:181", "181:242"]),
    "with views on the way back": (np.concatenate([WITH_END, [180, 90, 0]]), ["0:60"]),
}


@pytest.mark.parametrize("name", ROTATIONS)
def test_half_turns_follow_the_stage(cpu, tmp_path, name):
    angles, expected = ROTATIONS[name]
    scan = series(tmp_path, steps=5)
    scan.angles, scan.data = angles, scan.data[: len(angles)]
    keys = HALF_TURNS | {"input.checks": "no", "input.rows": 0}
    assert views_of(cpu(scan.save(), keys)) == expected


def test_steps_that_cannot_be_are_refused_before_anything_is_written(cpu, tmp_path, out):
    scan = series(tmp_path, steps=1)
    for keys, words in [
        ({"input.time_steps": "turns"}, "half_turns"),
        ({"input.time_steps": 61}, "60 views"),
        ({"input.time_steps": 0}, "half_turns, turns, none, or a whole number"),
        ({"input.time_steps": -1}, "too small"),
        (HALF_TURNS | {"input.angle_step_deg": 137.508}, "number of views"),
        (HALF_TURNS | {"input.exclude": "0:"}, "input.exclude"),
    ]:
        assert words in the_error(cpu(scan, keys | {"output.path": out}, status=2))
    assert "host_memory" in the_error(
        cpu(scan, HALF_TURNS | {"output.path": out, "run.host_memory": "1M"}, status=None)
    )
    assert not out.exists()
    assert "has no effect without input.time_steps" in cpu(scan, {"input.time_stride_views": 5}).stderr


def test_shifts_and_interpolated_flats_count_in_the_whole_scan(cpu, long_scan, tmp_path):
    """The beam fades by a third, with flats before and after."""
    count = len(long_scan.angles)
    shifts, beam = np.sin(np.arange(count)), 1 - (np.arange(count) + 0.5) / count / 3
    np.savetxt(tmp_path / "shifts.txt", shifts)
    transmission = np.exp(-project(balls_at(0), long_scan.angles, ROWS, WIDTH, CENTER + shifts))
    flat = np.full((1, ROWS, WIDTH), FLAT)
    with h5py.File(tmp_path / "fading.nx", "w") as file:
        file["data"] = np.concatenate([flat, FLAT * beam[:, None, None] * transmission, flat * 2 / 3]).astype("u2")
        file["key"] = [1, *[0] * count, 1]
    keys = {"input.data": "/data", "input.image_key": "/key", "input.angle_step_deg": 180 / VIEWS}
    keys |= HALF_TURNS | {"geometry.center": CENTER, "geometry.shifts": tmp_path / "shifts.txt"}
    result = cpu(tmp_path / "fading.nx", keys, "--strict")
    truth, clear = true_volume(balls_at(0), np.arange(ROWS), WIDTH)
    assert max(relative_rms(read_volume(step), truth, clear) for step in step_folders(result.folder)) < 0.1
    np.savetxt(tmp_path / "shifts.txt", shifts[:VIEWS])
    assert "60 shifts" in the_error(cpu(tmp_path / "fading.nx", keys, status=3))


def test_a_step_is_examined_once_unless_its_own_centre_differs(cpu, long_scan):
    """All four steps are candidates for the series' values, and those print nothing."""
    long_scan.data[180:] = np.roll(long_scan.data[180:], 3, axis=2)
    result = cpu(long_scan.save(), HALF_TURNS | {"geometry.center": "auto"}, "--verbose")
    assert re.findall(r"(t\d+): examining", result.stderr) == ["t0003"]
    assert codes_of(result)[:3] == [[], [], []] and "center_doubtful" in codes_of(result)[3]


def test_steps_that_spare_threads_examine_ahead_keep_their_findings(cpu, tmp_path):
    """The candidates are steps 0, 2, 4, 6 and 9, so three more threads take 1, 3 and 5."""
    scan = series(tmp_path, steps=10, centers=[CENTER - 3 * (step == 3) for step in range(10)])
    scan.data[70:73] = DARK + 20
    scan.save()
    many, one = (cpu(scan, AUTOMATIC | {"run.threads": threads}, "--verbose") for threads in (8, 1))
    examined = [set(re.findall(r"t000(\d): examining", result.stderr)) for result in (many, one)]
    assert examined[1] - examined[0] == {"1", "5"}
    assert codes_of(many) == codes_of(one) and codes_of(many)[1] == ["views_without_beam"]
    assert "center_doubtful" in codes_of(many)[3]
    assert_same_series(many.folder, one.folder)


def test_steps_share_the_memory_only_if_each_takes_little_of_it(cpu, tmp_path):
    """Paganin's filter reaches over all rows here, so that a step needs more than an eighth of the smaller machine."""
    recon_sample(tmp_path, "--views", 180, "--span", 540, "--rows", 512, "--width", 192, "scan.h5")
    keys = HALF_TURNS | {"input.rows": "255:257", "input.checks": "no", "geometry.center": 96, "run.threads": 4}
    keys |= {"phase.method": "paganin", "phase.delta_beta": 3000, "geometry.propagation_distance_mm": 500}
    keys |= {"geometry.pixel_size_um": 1, "geometry.energy_kev": 20}
    small, large = (
        cpu(tmp_path / "scan.h5", keys, "--verbose", env=fault(meminfo=f"MemAvailable: {megabytes * 1000} kB"))
        for megabytes in (800, 8000)
    )
    assert "at once" not in small.stderr and "3 steps go through the devices at once" in large.stderr
    assert_same_series(small.folder, large.folder)


def test_findings_stay_with_their_step_and_number_the_views_of_the_scan(cpu, long_scan):
    long_scan.data[130:133] = DARK + 20
    cpu(long_scan.save(), HALF_TURNS, "--strict", "--dry-run", status=4)
    result = cpu(long_scan, HALF_TURNS, "--strict", status=4)
    assert codes_of(result) == [[], [], ["views_without_beam"], []]
    assert record_of(result.folder / "t0002")["findings"][0]["views"] == [130, 131, 132]
    assert [len(record_of(step)["warnings"]) for step in step_folders(result.folder)] == [0, 0, 1, 0]
    assert "recon: warning: t0002: 3 of the 60 views (130:133)" in result.stderr
    assert [re.split("  +", line) for line in result.stderr.splitlines()[-4:-1]] == [
        ["t0000 to t0001", "0:120", "done", "-"],
        ["t0002", "120:180", "done", "views_without_beam"],
        ["t0003", "180:240", "done", "-"],
    ]
    page = (result.folder / "report.html").read_text()
    assert "1 of 4 time steps may be wrong" in page and re.search("t0002/report.html.*views_without_beam", page)
    cpu(long_scan, HALF_TURNS | {"output.path": result.folder}, "--strict", status=4)

    mended = cpu(long_scan, AUTOMATIC | {"input.exclude": "auto"}, "--strict")
    assert codes_of(mended) == [[], [], ["views_left_out"], []]
    assert "exclude = 130:133" in (mended.folder / "t0002" / "recon.ini").read_text()


def test_a_sample_that_changes_within_a_step_casts_no_doubt_on_the_angles(cpu, long_scan):
    """Angles that are wrong in every step still do."""
    sound = long_scan.line_integrals.copy()
    long_scan.line_integrals[150:] += project(
        [Ball(-12, 8, None, 6, 0.08)], long_scan.angles[150:], ROWS, WIDTH, CENTER
    )
    add_noise(long_scan, 40000)
    assert "angles_doubtful" in cpu(long_scan, {"input.views": "120:180"}).stderr
    for keys in (HALF_TURNS, AUTOMATIC):
        assert codes_of(cpu(long_scan, keys, "--strict")) == [[]] * 4
    long_scan.line_integrals = np.tile(np.concatenate([sound[120:150], long_scan.line_integrals[150:180]]), (4, 1, 1))
    long_scan.angles = np.tile(HALF, 4)
    keys = HALF_TURNS | {"output.path": "wrong"}
    cpu(add_noise(long_scan, 40000), keys, "--strict", "--shard", "0/2")
    result = cpu(long_scan, keys, "--strict", "--shard", "1/2", status=4)
    assert codes_of(result) == [["angles_doubtful"]] * 4 and result.stderr.count("[angles_doubtful]") == 1


def test_a_stage_that_moves_between_steps_is_no_finding(cpu, long_scan, tmp_path):
    with h5py.File(tmp_path / "moved.nx", "w") as file:
        entry = file.create_group("entry")
        entry.attrs["NX_class"], entry["definition"] = "NXentry", "NXtomo"
        entry["instrument/detector/data"] = np.concatenate([long_scan.flats, long_scan.darks, long_scan.data])
        entry["instrument/detector/image_key"] = [1, 1, 2, 2] + [0] * 240
        entry["sample/rotation_angle"] = long_scan.angles
        entry["sample/z_translation"] = np.repeat([0.0, 1.0, 1.0, 2.0], [60, 60, 90, 30])
    result = cpu(tmp_path / "moved.nx", HALF_TURNS | {"geometry.center": CENTER})
    assert codes_of(result) == [[], [], [], ["geometry_ignored"]]


def test_a_step_without_beam_fails_alone_and_can_be_left_out(cpu, long_scan):
    long_scan.data[60:120] = DARK + 20
    result = cpu(long_scan.save(), AUTOMATIC | {"input.exclude": "auto"}, status=3)
    assert "t0001: input.exclude = auto leaves no view" in the_error(result)
    assert [step["complete"] for step in result.record["steps"]] == [True, False, True, True]
    assert result.record["complete"] is False
    result = cpu(long_scan, AUTOMATIC | {"input.exclude": "60:120"}, "--strict")
    assert [step.name for step in step_folders(result.folder)] == ["t0000", "t0002", "t0003"]
    assert result.record["complete"] and re.search("t0001 +60:120 +left out", result.stderr)


@pytest.mark.parametrize("form", FORMATS)
def test_shards_take_whole_steps_in_every_format(cpu, long_scan, out, form):
    keys = AUTOMATIC | {"output.format": form}
    cpu(long_scan, keys | {"output.path": out}, "--shard", "2/3")
    assert [step.name for step in step_folders(out)] == ["t0002", "t0003"] and not record_of(out)["complete"]
    for shard in ("0/3", "1/3"):
        cpu(long_scan, keys | {"output.path": out}, "--shard", shard)
    assert_same_series(out, cpu(long_scan, keys | {"run.threads": 4}).folder)


@pytest.mark.parametrize("form", ["tiff", "raw"])
def test_more_shards_than_steps(cpu, tmp_path, out, form):
    scan, keys = series(tmp_path, steps=2), HALF_TURNS | {"output.format": form}
    for shard in (4, 1, 0, 3, 2):
        cpu(scan, keys | {"output.path": out}, "--shard", f"{shard}/5")
    assert_same_series(out, cpu(scan, keys).folder)
    assert [len(record_of(step)["processes"]) for step in step_folders(out)] == ([2, 3] if form == "tiff" else [1, 1])


def test_shards_run_at_once_but_a_second_run_is_refused(cpu, long_scan, out):
    keys = AUTOMATIC | {"output.path": out}
    with paused(cpu, long_scan, keys | {"run.threads": 1}, "--shard", "0/2"):
        cpu(long_scan, keys, "--shard", "1/2")
        assert "another recon process" in the_error(cpu(long_scan, keys, status=2))
    assert_same_series(out, cpu(long_scan, AUTOMATIC).folder)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_series_resumes_with_the_values_that_it_began_with(recon, tmp_path, out, number):
    """Three steps are written at once, in any order, so the fourth begins only when one of them has all its slices."""
    long_scan, keys = series(tmp_path, steps=7), AUTOMATIC | {"output.path": out, "run.threads": 8}
    recon(long_scan, keys, env=fault("write */t0003/slice_*", at=3, signal=number), status=-number)
    assert not record_of(out)["complete"]
    before = stamps(out, "t*/slice_*.tif")
    recon(long_scan, keys)
    assert before.items() < stamps(out, "t*/slice_*.tif").items() and len(before) >= ROWS
    expected = recon(long_scan, AUTOMATIC).folder
    assert_same_series(out, expected)
    shutil.rmtree(out / "t0001")
    (out / "t0003" / "slice_00001.tif").unlink()
    _, written = operations(recon, long_scan, keys, "write */slice_*")
    assert len({path for _, path in written}) == ROWS + 1
    assert_same_series(out, expected)


def test_other_steps_replace_a_series_only_when_asked_and_leave_none_behind(cpu, long_scan, out):
    here, turns = {"output.path": out}, {"input.time_steps": "turns"}
    cpu(long_scan, HALF_TURNS | here)
    before = stamps(out, "**/*.*")
    for keys in (turns, HALF_TURNS | {"input.time_stride_views": 30}, {}):
        assert "input.time_st" in the_error(cpu(long_scan, keys | here, status=2))
    here |= {"output.overwrite": "yes"}
    cpu(long_scan, turns | here, "--dry-run")
    assert stamps(out, "**/*.*") == before
    cpu(long_scan, turns | here)
    assert_same_series(out, cpu(long_scan, turns).folder)
    cpu(long_scan, {"input.views": "0:60"} | here)
    assert_same_folder(out, cpu(long_scan, {"input.views": "0:60"}).folder)
    assert step_folders(out) == []
    cpu(long_scan, turns | here)
    assert_same_series(out, cpu(long_scan, turns).folder)
    before = stamps(out / "t0001", "slice_*")
    cpu(long_scan, turns | here, "--restart")
    assert stamps(out / "t0001", "slice_*").items().isdisjoint(before.items())


def test_a_users_files_in_a_step_are_kept(cpu, long_scan, out):
    keys = {"input.time_steps": "turns", "output.path": out, "output.overwrite": "yes"}
    cpu(long_scan, keys | HALF_TURNS)
    (out / "t0003" / "notes.txt").write_text("cracked here")
    edited = out / "t0002" / "recon.ini"
    edited.write_text(edited.read_text() + "# try rings\n")
    assert "t0002/recon.ini has been edited" in the_error(cpu(long_scan, keys, status=2))
    assert record_of(out)["complete"] and record_of(out / "t0000")["complete"]
    edited.unlink()
    assert "t0003 is no time step of this series" in cpu(long_scan, keys, "--quiet").stderr
    assert [path.name for path in (out / "t0003").iterdir()] == ["notes.txt"] and not (out / "t0002").exists()


def test_a_step_folder_of_another_run_is_not_adopted(cpu, long_scan, out):
    cpu(long_scan, {"input.views": "180:240", "geometry.center": 20, "output.path": out / "t0003"})
    result = cpu(long_scan, AUTOMATIC | {"output.path": out}, status=2)
    assert "geometry.center (20 there" in the_error(result) and result.record["complete"] is False


def test_a_dry_run_tells_the_size_of_all_steps_and_writes_nothing(cpu, long_scan, out):
    result = cpu(long_scan, AUTOMATIC | {"output.path": out}, "--dry-run")
    assert result.stdout.count("sinograms    60 views") == 1 and not out.exists()
    assert re.search(rf"time steps +4 of 4.* {4 * ROWS * WIDTH**2 * 2 / 1024:.1f} KiB", result.stdout)


def test_a_sweep_shows_the_middle_step_and_says_so(cpu, long_scan, tmp_path):
    sweep = "--sweep", "geometry.center=24,25"
    result = cpu(long_scan, HALF_TURNS | {"output.path": "steps"}, *sweep)
    assert result.stderr.count("sweeping t0002 of the 4 time steps, with views 120:180") == 1
    cpu(long_scan, {"input.views": "120:180", "output.path": "alone"}, *sweep)
    assert (tmp_path / "steps_try/center_25.00.tif").read_bytes() == (
        tmp_path / "alone_try/center_25.00.tif"
    ).read_bytes()


def test_inspect_proposes_steps_and_a_run_without_them_names_the_key(cpu, long_scan, tmp_path):
    def proposed(scan):
        return re.findall("^time_steps = (.*)", cpu.raw("--inspect", scan.path).stdout, re.M)

    assert proposed(long_scan) == ["turns"]
    assert "input.time_steps" in cpu(long_scan).stderr
    assert proposed(series(tmp_path, steps=2, extra=1, name="turn.h5")) == []
    long_scan.angles = np.tile(HALF, 4)
    assert proposed(long_scan.save()) == ["half_turns"]


def test_compressed_frames_give_the_same_steps(cpu, long_scan):
    plain = cpu(long_scan, AUTOMATIC).folder
    packed = cpu(long_scan.save(chunks=(1, ROWS, WIDTH), compression="gzip"), AUTOMATIC).folder
    assert lasting_record(packed)["range"] == lasting_record(plain)["range"]
    assert_same_voxels(read_volume(packed / "t0003"), read_volume(plain / "t0003"))
