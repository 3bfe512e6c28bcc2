"""The examination of every scan: what it reads, input.exclude = auto, and its geometric findings."""

import os
import re
import subprocess
from dataclasses import replace

import h5py
import numpy as np
import pytest
import tifffile
from phantoms import write_ball_scan
from sound_scans import TURNS, draw_balls, draw_recipe, project_moving, write_recipe, write_sound_scan
from support import PROGRAM, assert_same_voxels
from test_streaming import peak_memory

CLEAR = {"sample": "ordinary", "photons": 1e4, "stripes": 0.005}
NOISY = {"sample": "grains", "photons": 1500, "stripes": 0.02}
QUICK = {"input.rows": "middle", "reconstruction.size": 16}
AUTO = {"geometry.center": "auto"}


def findings(cpu, scan, keys=None, status=0):
    """The messages of a dry run, by their code."""
    lines = re.findall(
        r"^(?:recon: warning|note): (.*) \[(\w+)\]$", cpu(scan, keys, "--dry-run", status=status).stderr, re.M
    )
    return {code: message for message, code in lines}


def number_after(words, message):
    return float(re.search(rf"{words} (-?[\d.]+\d|\d)", message)[1])


def recipe_of(turn, quality=CLEAR, views=120, seed=1, **fixed):
    angles = np.linspace(0, 180 if turn == "half" else 360, views, endpoint=False)
    return draw_recipe(seed, **({"turn": turn, "angles": angles, "width": 128, "rows": 6} | quality | fixed))


def with_closed_shutter(path, **fixed):
    scan = write_recipe(path, recipe_of("half", **fixed))
    scan.data[[20, 60, 61, 62, 119]] = scan.darks[0]
    return scan.save()


@pytest.mark.parametrize("quality", [CLEAR, NOISY], ids=["clear", "noisy"])
@pytest.mark.parametrize(
    ("turn", "factor"), [("full", 0.5), ("full", 0.75), ("full", 2), ("half", 2), ("half_acquisition", 0.5)]
)
def test_a_wrong_span_is_named(cpu, path, quality, turn, factor):
    scan = write_recipe(path, recipe_of(turn, quality, views=240))
    step = scan.angles[1]
    scan.angles = scan.angles * factor
    message = findings(cpu, scan.save())["angles_doubtful"]
    assert number_after("a span of", message) == 240 * step
    assert number_after("angle_step_deg =", message) == pytest.approx(step, rel=0.005)
    automatic = cpu(scan, AUTO, "--dry-run", status=None)
    assert ("likely cause: wrong angles" if automatic.status else "is in doubt") in automatic.stderr


def test_a_quarter_turn_given_as_a_half(cpu, path):
    scan = write_recipe(path, recipe_of("half", NOISY, angles=np.arange(120) * 0.75, photons=1e4))
    scan.angles = scan.angles * 2
    assert findings(cpu, scan.save()).keys() & {"angles_doubtful", "sample_moved"}


def test_bright_spots_do_not_pass_for_another_span(cpu, path):
    scan = write_ball_scan(path, width=128, rows=6, views=180)
    for view in range(0, 180, 6):
        scan.data[view, 1:4, 20 + view // 2 : 23 + view // 2] = 65000
    assert "angles_doubtful" not in findings(cpu, scan.save())


@pytest.mark.parametrize(("span", "end_view"), [(180, False), (360, False), (360, True), (270, False)])
def test_inspect_measures_the_step(cpu, path, span, end_view):
    angles = np.linspace(0, span, 200, endpoint=end_view)
    scan = write_recipe(path, recipe_of("full", angles=angles))
    scan.angles = None
    text = cpu.raw("--inspect", scan.save().path).stdout
    assert "a guess" not in text
    assert number_after("angle_step_deg =", text) == pytest.approx(angles[1], rel=0.01 if span == 270 else 1e-9)


def test_the_neutron_rods_are_a_full_turn(cpu, public_data):
    path = public_data / "neutron-rods" / "sinogram.tif"
    assert number_after("angle_step_deg =", cpu.raw("--inspect", path).stdout) == pytest.approx(360 / 458)
    found = findings(cpu, path, {"input.values": "counts", "input.angle_step_deg": 180 / 459})
    assert "a span of 360 degrees" in found["angles_doubtful"] and "center_doubtful" in found
    assert findings(cpu, path, {"input.values": "counts", "input.angle_last_deg": 360}) == {}


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize(("width", "rows", "tilt", "quality"), [(512, 48, 0.3, NOISY), (128, 64, -2.2, CLEAR)])
def test_a_tilt_is_measured_whatever_the_rows(cpu, path, turn, width, rows, tilt, quality):
    scan = write_recipe(
        path, recipe_of(turn, quality, views=180 if turn == "half" else 40, width=width, rows=rows, tilt_deg=tilt)
    )
    found = findings(cpu, scan, {"input.rows": "middle"})
    assert number_after("tilted by", found["axis_tilted"]) == pytest.approx(tilt, rel=0.15)
    assert found == findings(cpu, scan) and found.keys() == {"axis_tilted"}


def test_the_sign_of_a_tilt_and_one_too_small_to_matter(cpu, path):
    scan = write_ball_scan(path, width=96, rows=40, views=90)
    centers = scan.center + (np.arange(40) - 19.5) * np.tan(np.deg2rad(2))
    rod = [replace(ball, z=None) for ball in scan.balls]
    for row, center in enumerate(centers):
        scan.data[:, row] = write_ball_scan(path, width=96, rows=1, views=90, center=center, balls=rod).data[:, 0]
    assert number_after("tilted by", findings(cpu, scan.save())["axis_tilted"]) == pytest.approx(2, abs=0.2)
    assert findings(cpu, write_recipe(path, recipe_of("half", rows=32, tilt_deg=0.2))) == {}


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize(("width", "quality"), [(96, NOISY), (160, CLEAR)])
def test_a_vertical_drift(cpu, path, turn, width, quality):
    scan = write_recipe(path, recipe_of(turn, quality, views=72, width=width, rows=40, rises=np.linspace(0, 8, 72)))
    moved = number_after("along the axis by", findings(cpu, scan)["sample_moved"])
    assert moved == pytest.approx(8 if turn == "half" else 4, abs=0.5)


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize("shifts", [np.linspace(-5, 5, 120), 4.0 * (np.arange(120) > 40)], ids=["drift", "jump"])
def test_a_sideways_motion_unless_the_shifts_explain_it(cpu, path, turn, shifts):
    scan = write_recipe(path, recipe_of(turn, rows=16, shifts=shifts))
    assert "sideways" in findings(cpu, scan)["sample_moved"]
    np.savetxt(path.with_name("shifts.txt"), shifts)
    assert findings(cpu, scan, {"geometry.shifts": path.with_name("shifts.txt")}) == {}


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize("width", [128, 512])
def test_a_jump_and_a_jitter_show_in_a_sample_wider_than_the_field(cpu, path, turn, width):
    recipe = recipe_of(turn, views=360, width=width, rows=40, sample="wide", photons=4e4)
    jump, jitter = 3.0 * (np.arange(360) > 140), np.random.default_rng(1).normal(0, 0.7, 360)
    for shifts, largest in ((jump, 3), (jitter, np.ptp(jitter))):
        message = findings(cpu, write_recipe(path, replace(recipe, shifts=shifts)))["sample_moved"]
        assert 0.5 * largest < number_after("sideways by at least", message) < 1.2 * largest
        assert shifts is jitter or "between views 140 and 141" in message
    assert "sample_moved" not in findings(cpu, write_recipe(path, replace(recipe, shifts=jump / 5)))


def test_a_drift_shows_where_a_half_acquisition_ends(cpu, path):
    recipe = recipe_of("half_acquisition", views=240, sample="cylinder", shifts=np.linspace(-2, 2, 240))
    assert "sideways" in findings(cpu, write_recipe(path, recipe))["sample_moved"]


@pytest.mark.parametrize("views", [40, 400])
@pytest.mark.parametrize("order", ["even", "uneven", "golden"])
def test_flat_faces_and_a_flickering_beam_are_no_jumps(cpu, path, views, order):
    """A plate's edges are sharp in the one view that looks along it."""
    random, places = np.random.default_rng(2), np.arange(views)
    turns = {"even": places, "uneven": places + random.uniform(-0.4, 0.4, views), "golden": places * 0.382 * views}
    recipe = recipe_of("full", angles=turns[order] * 360 / views % 360, width=512, rows=2, photons=4e4)
    theta, columns = np.deg2rad(recipe.angles)[:, None], np.arange(512) - recipe.center
    across, along = 150 * abs(np.cos(theta)) + 1e-6, 12 * abs(np.sin(theta)) + 1e-6
    share = (across + along - abs(columns - 60 * np.sin(theta))) / (2 * np.minimum(across, along))
    plate = share.clip(0, 1) * 25 / np.maximum(across, along)
    flicker = random.normal(0, 0.01, (views, 3)) @ np.vander(columns / 256, 3).T
    scan = write_recipe(path, recipe, lambda *_: np.repeat((plate + flicker)[:, None], 2, 1))
    assert "sample_moved" not in findings(cpu, scan)


@pytest.mark.parametrize("turn", TURNS)
def test_a_wide_sample_is_a_note(cpu, path, turn):
    assert findings(cpu, write_recipe(path, recipe_of(turn, sample="wide"))).keys() == {"sample_wider_than_field"}
    assert findings(cpu, write_recipe(path, recipe_of(turn, decay=0.15))) == {}


@pytest.mark.parametrize("turn", TURNS)
def test_a_given_centre_that_the_views_contradict(cpu, path, turn):
    scan = write_recipe(path, recipe_of(turn))
    wrong = {"geometry.center": scan.center + 2}
    assert number_after("about column", findings(cpu, scan, wrong)["center_doubtful"]) == pytest.approx(
        scan.center, abs=0.25
    )
    assert findings(cpu, scan, {"geometry.center": scan.center + 0.5}) == {}
    assert findings(cpu, scan, wrong | {"input.checks": "no"}) == {}
    assert "doubt" not in cpu(scan, QUICK | {"geometry.center": None}, "--sweep", "geometry.center=50:70:10").stderr


def sound_seeds():
    """RECON_TEST_SEEDS=FIRST:END tries others."""
    return range(*map(int, os.environ.get("RECON_TEST_SEEDS", "0:20").split(":")))


def test_sound_scans_draw_few_warnings(cpu, path):
    seeds, alarms = sound_seeds(), {}
    for seed in seeds:
        found = findings(cpu, write_sound_scan(path, seed), {"run.threads": 1})
        if warnings := found.keys() - {"sample_wider_than_field"}:
            alarms[seed] = warnings
    print(alarms)
    assert len(alarms) <= len(seeds) // 100


def search_center(cpu, scan, keys=None):
    """The centre's error, or None if it is refused, and whether anything warns."""
    result = cpu(scan, AUTO | {"run.threads": 1} | (keys or {}), "--dry-run", status=None)
    if result.status:
        assert result.status == 3 and "cannot find the rotation centre" in result.stderr
        return None, False
    return abs(number_after("centre found at column", result.stderr) - scan.center), "warning:" in result.stderr


def test_sound_scans_draw_few_doubts_and_no_silent_error(cpu, path):
    seeds, doubted, refused = sound_seeds(), [], []
    for seed in seeds:
        error, warned = search_center(cpu, write_sound_scan(path, seed))
        assert error is None or warned or error <= 0.5, seed
        doubted += [seed] * warned
        refused += [seed] * (error is None)
    print(f"doubted {doubted}, refused {refused}")
    assert len(doubted) <= 0.05 * len(seeds) and len(refused) <= 0.2 * len(seeds)


@pytest.mark.parametrize(
    ("seed", "needs_whole_views"),
    [(138, False), (376, False), (171, False), (277, False), (142, True), (290, True)],
    ids=["faint", "wide", "short_overlap", "chance_peak", "faint_half_turn", "striped_half_turn"],
)
def test_a_weak_match_that_fixes_the_centre_is_not_doubted(cpu, path, seed, needs_whole_views):
    scan = write_sound_scan(path, seed)
    error, warned = search_center(cpu, scan)
    assert error <= 0.25 and not warned
    assert search_center(cpu, scan, {"input.checks": "no"}) == (error, needs_whole_views)


@pytest.mark.parametrize("seed", [26, 46, 60])
def test_a_centred_cylinder_with_stripes_shows_no_other_span(cpu, path, seed):
    recipe = draw_recipe(seed, sample="cylinder", stripes=0.005)
    centred = [replace(ball, x=0, y=0) for ball in draw_balls(recipe)]
    assert findings(cpu, write_recipe(path, recipe, lambda *_: project_moving(centred, recipe))) == {}


@pytest.mark.parametrize("seed", [5, 42, 335])
def test_a_weak_match_that_misses_the_centre_is_doubted(cpu, path, seed):
    error, warned = search_center(cpu, write_sound_scan(path, seed))
    assert warned or error <= 0.5


def test_odd_views_spoil_neither_the_checks_nor_the_centre(cpu, path):
    scan = with_closed_shutter(path, rows=24)
    assert findings(cpu, scan, AUTO).keys() == {"views_without_beam"}
    checked, unchecked = (cpu(scan, AUTO | {"input.checks": checks}) for checks in ("yes", "no"))
    assert checked.record["center"] == pytest.approx(scan.center, abs=0.25) and "beam" not in unchecked.stderr
    assert_same_voxels(checked.volume, unchecked.volume)


@pytest.mark.parametrize("case", ["plain", "unchecked", "compressed", "shifts"])
def test_exclude_auto_is_the_list_in_recon_ini(cpu, path, case):
    scan = with_closed_shutter(path)
    np.savetxt(path.with_name("shifts.txt"), np.linspace(0, 0.1, 120))
    keys = AUTO | {"unchecked": {"input.checks": "no"}, "shifts": {"geometry.shifts": "shifts.txt"}}.get(case, {})
    if case == "compressed":
        scan.save(chunks=(1, 6, 128), compression="gzip")
    result = cpu(scan, keys | {"input.exclude": "auto, 3"})
    assert "[views_left_out]" in result.stderr and "[views_without_beam]" not in result.stderr
    volume, listed = result.volume, "3, 20, 60:63, 119"
    assert_same_voxels(volume, cpu(scan, keys | {"input.exclude": listed}).volume)
    assert re.search("exclude = (.*)", (result.folder / "recon.ini").read_text())[1].replace(" ", "") == listed.replace(
        " ", ""
    )
    again = keys | {"input.exclude": "auto, 3", "output.path": result.folder}
    for rerun in (lambda: cpu.raw(result.folder / "recon.ini", "--set", "run.backend=cpu"), lambda: cpu(scan, again)):
        (result.folder / "slice_00002.tif").unlink()
        assert "resuming: 5 of 6" in rerun().stderr
        assert_same_voxels(result.volume, volume)


def test_many_scattered_views_are_listed_and_read_back(cpu, path):
    scan = write_recipe(path, recipe_of("half", views=2400, width=32, rows=1))
    closed = np.random.default_rng(1).random(2400) < 0.2
    scan.data[closed] = scan.darks[0]
    result = cpu(scan.save(), {"input.exclude": "auto"})
    assert f"leaves out {closed.sum()} of" in result.stderr
    assert "nothing to do" in cpu.raw(result.folder / "recon.ini", "--set", "run.backend=cpu").stderr


def test_a_failed_search_names_the_cause(cpu, path):
    scan = write_recipe(path, recipe_of("half"))
    scan.data[:] = np.resize(scan.darks, scan.data.shape)
    assert "likely cause: views without beam" in cpu(scan.save(), AUTO, status=3).stderr
    assert "leaves no view" in cpu(scan, {"input.exclude": "auto"}, status=3).stderr


@pytest.mark.parametrize("sweep", ["reconstruction.cutoff=0.5,1", "correction.min_transmission=0.001,0.002"])
def test_the_automatic_centre_stays_within_the_cap(cpu, path, sweep):
    if b"san.so" in PROGRAM.read_bytes():
        pytest.skip("a sanitizer's own memory hides the program's")
    scan = write_recipe(path, recipe_of("half", views=900, width=1024, rows=1))
    scan.data, scan.flats, scan.darks = (np.tile(part, (1, 12, 1)) for part in (scan.data, scan.flats, scan.darks))
    keys = QUICK | {"run.threads": 2, "run.host_memory": "44M"}
    constant = peak_memory(cpu, scan.save(), keys | {"input.views": "::100"})
    assert peak_memory(cpu, scan, keys | AUTO, "--sweep", sweep) < constant + (44 << 20)


def test_a_sweep_examines_again_only_when_its_input_changes(cpu, path):
    scan, keys = with_closed_shutter(path), QUICK | {"input.exclude": "auto"}
    for sweep, examinations in (("reconstruction.filter=ramp,hann,cosine", 1), ("input.views=0:120,1:120", 2)):
        messages = cpu(scan, keys, "--verbose", "--sweep", sweep).stderr
        assert messages.count("examining 6 rows") == examinations


def bytes_read(cpu, scan, keys):
    """A child's reads count for the shell that has waited for it."""
    command = ["sh", "-c", '"$@" && cat /proc/$$/io', "sh", PROGRAM, *cpu.arguments(cpu.keys(scan, keys))]
    return int(
        re.search(r"rchar: (\d+)", subprocess.run(command, capture_output=True, text=True, check=True).stdout)[1]
    )


@pytest.mark.parametrize("chunks", [(1, 32, 128), (1, 8, 128), (360, 1, 128), (30, 8, 64)], ids=str)
def test_a_compressed_scan_is_decoded_once(cpu, path, chunks):
    scan = with_closed_shutter(path, rows=32, views=360).save(chunks=chunks, compression="gzip")
    small = {"reconstruction.size": 16}
    unexamined = bytes_read(cpu, scan, small | {"input.checks": "no"})
    assert unexamined > 0.9 * path.stat().st_size
    # Choosing the flats for the views that are left reads nine of them again, which is much in deep chunks.
    for keys in ({}, AUTO | {"input.exclude": "none" if chunks[0] == 30 else "auto"}):
        assert bytes_read(cpu, scan, small | keys) < unexamined + 0.3 * path.stat().st_size


def test_samples_cost_no_pass_over_a_compressed_scan_that_exceeds_the_memory(cpu, path):
    """With their references, the rows take about as much as the cap."""
    scan = write_recipe(path, recipe_of("half", views=100, width=96, rows=1))
    scan.data, scan.flats, scan.darks = (np.tile(part, (1, 800, 1)) for part in (scan.data, scan.flats, scan.darks))
    scan.data += np.random.default_rng(1).integers(0, 20, scan.data.shape, np.uint16)
    scan.save(chunks=(1, 800, 96), compression="lzf")
    small, cap = {"reconstruction.size": 16, "run.threads": 2}, {"run.host_memory": "17M"}
    unexamined = bytes_read(cpu, scan, small | cap | {"input.checks": "no"})
    assert unexamined > 1.9 * path.stat().st_size
    for keys in (small, small | {"output.type": "uint16", "denoise.method": "tv"}, small | {"output.format": "zarr"}):
        assert bytes_read(cpu, scan, keys | cap) < unexamined + 0.3 * path.stat().st_size
        result = cpu(scan, keys | cap)
        assert "rows that are decoded already" in result.stderr
        assert_same_voxels(result.volume, cpu(scan, keys).volume)


def test_rows_outside_the_selection_may_be_damaged_or_unwritten(cpu, tmp_path, path):
    scan = write_recipe(path, recipe_of("half", rows=12))
    keys = {"input.rows": "0:2", "geometry.center": scan.center + 3}
    expected = cpu(scan, keys).volume
    scan.save(chunks=(120, 1, 128), compression="gzip", fletcher32=True)
    with h5py.File(path, "r+") as file:
        file["exchange/data"].id.write_direct_chunk((0, 9, 0), bytes(100))
    result = cpu(scan, keys)
    assert_same_voxels(result.volume, expected)
    assert "[center_doubtful]" in result.stderr

    sinograms = np.exp(-scan.line_integrals).swapaxes(0, 1)
    sinograms[5:] = 0
    tifffile.imwrite(tmp_path / "rows.tif", sinograms, photometric="minisblack")
    stored = {"input.order": "sinograms", "input.values": "transmission", "input.angle_step_deg": 1.5}
    assert "[center_doubtful]" in cpu(tmp_path / "rows.tif", keys | stored).stderr


@pytest.mark.parametrize(("views", "rows", "width"), [(1, 1, 2), (2, 1, 24), (13, 4, 24), (30, 1, 300)])
def test_tiny_scans_run(cpu, path, views, rows, width):
    assert np.isfinite(cpu(write_ball_scan(path, width=width, rows=rows, views=views)).volume).all()


def test_one_view_runs(cpu, path):
    assert np.isfinite(cpu(write_ball_scan(path, rows=8), {"input.views": 7}).volume).all()
