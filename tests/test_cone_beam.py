"""Cone beams and laminography: against a plain version, against analytic balls, and from any split of the work."""

import re

import h5py
import numpy as np
import pytest
from divergent_scans import Beam, scattered_balls, write_beam_scan
from phantoms import INTEGRALS, Ball, add_noise, true_volume, write_ball_scan, write_integrals
from reference import divergent_fbp
from support import PROGRAM, assert_same_voxels, read_volume, relative_rms
from test_streaming import cap_key, peak_memory

UNCHECKED = {"input.checks": "no"}
CONE = Beam(32 / np.tan(np.deg2rad(10)))  # a half cone of 10 degrees on 64 pixels
BEAMS = {
    "cone": CONE,
    "cone off the middle": Beam(150, center_row=11.3),
    "source near the field": Beam(36, center_row=40.6),
    "leaning": Beam(lean_deg=30),
    "leaning far back": Beam(lean_deg=-60, center_row=35.2),
}
WALNUT = {
    "geometry.beam": "cone",
    "geometry.source_distance_mm": 210.66,
    "geometry.detector_distance_mm": 553.74,
    "geometry.detector_pixel_um": 800,
}


def codes(result):
    return [finding["code"] for finding in result.record["findings"] if finding["severity"] == "warning"]


def assert_balls_read_true(volume, scan, slices=np.s_[:]):
    """Within 2%, away from edges: all of the sample, and each of its materials."""
    truth, clear = (array[slices] for array in scan.truth(volume.shape[1]))
    assert relative_rms(volume[slices], truth, clear & (truth > 0)) < 0.02
    for level in np.unique(truth[clear & (truth > 0)]):
        assert abs(volume[slices][clear & (truth == level)].mean() / level - 1) < 0.02


@pytest.mark.parametrize("name", BEAMS)
def test_agrees_with_a_plain_version(recon, path, name):
    beam, slices = BEAMS[name], [0, 13, 31, 32, 50, 63]
    scan = add_noise(write_beam_scan(path, beam, views=61), 1e3)
    integrals = -np.log((scan.data - scan.darks[0]) / (scan.flats[0] - scan.darks[0]))
    expected = divergent_fbp(integrals, scan.angles, scan.center, beam, slices)
    for precision, tolerance in ("mixed", 3e-3 if recon.backend == "cuda" else 2e-4), ("single", 2e-4):
        volume = recon(scan, beam.keys | UNCHECKED | {"reconstruction.precision": precision}).volume
        assert relative_rms(volume[slices], expected) < tolerance


@pytest.mark.parametrize("scale", [1e-7, 3e4])
def test_line_integrals_of_any_size_keep_their_precision(recon, path, scale):
    scan = write_beam_scan(path, CONE, rows=12, views=40)
    write_integrals(path, scale * scan.line_integrals, scan.angles)
    expected = divergent_fbp(scale * scan.line_integrals, scan.angles, scan.center, CONE, range(12))
    assert relative_rms(recon(scan, CONE.keys | INTEGRALS | UNCHECKED).volume, expected) < 2e-4


@pytest.mark.parametrize(
    "angles",
    [np.arange(0, 360, 2.5), np.arange(0, 202, 1.5), np.arange(30, -200, -1.5), np.arange(100, 450, 2)],
    ids=["full turn", "shortest scan", "backwards", "nearly a turn"],
)
def test_balls_read_true_on_both_sides_of_the_middle_row(recon, path, angles):
    scan = write_beam_scan(path, CONE, angles=angles)
    result = recon(scan, CONE.keys | UNCHECKED)
    assert not codes(result) and ("short scan" in result.stderr) == (len(angles) != 144)
    for half in np.s_[:32], np.s_[32:]:
        assert_balls_read_true(result.volume, scan, half)


def test_rod_reads_true_up_to_the_corners_of_the_cone(recon, path):
    scan = write_beam_scan(path, CONE, balls=[Ball(2, -1, None, 25, 1 / 64), Ball(-8, 9, None, 7, 1 / 64)])
    assert_balls_read_true(recon(scan, CONE.keys | UNCHECKED).volume, scan, [0, 63])


@pytest.mark.parametrize("columns", ["20:", ":44"])
def test_offset_detector_widens_the_field(recon, path, columns):
    scan = write_beam_scan(path, CONE, views=200, center=31.7)
    result = recon(scan, CONE.keys | UNCHECKED | {"input.columns": columns, "reconstruction.size": 64})
    assert "half acquisition" in result.stderr and not codes(result)
    assert_balls_read_true(result.volume, scan)


@pytest.mark.parametrize("last", [360, 235])
def test_single_row_is_a_fan_beam(recon, path, last):
    beam = Beam(70)
    balls = [Ball(ball.x, ball.y, None, ball.radius, ball.mu) for ball in scattered_balls(64, 1)]
    scan = write_beam_scan(path, beam, rows=1, angles=np.arange(0, last, 1.5), balls=balls)
    assert_balls_read_true(recon(scan, beam.keys | UNCHECKED).volume, scan)


@pytest.mark.parametrize("lean", [20, -45, 60])
def test_laminography_has_cos_a_at_the_middle_of_a_ball(recon, path, lean):
    """The cone of frequencies that no view holds is that share of all directions."""
    beam, ball = Beam(lean_deg=lean), Ball(9, -5, 35, 10, 0.02)
    scan = write_beam_scan(path, beam, width=65, balls=[ball])
    middle = recon(scan, beam.keys | UNCHECKED).volume[35, 32 + 5, 32 + 9]
    assert abs(middle / (ball.mu * np.cos(np.deg2rad(lean))) - 1) < 0.01


@pytest.mark.parametrize("last", [180, 180.1, 360])
@pytest.mark.parametrize("beam", [Beam(1e9), Beam(lean_deg=1e-4)], ids=["distant source", "upright axis"])
def test_limit_is_the_parallel_beam(recon, path, beam, last):
    scan = write_ball_scan(path, rows=6, angles=np.arange(0, last, 2))
    result = recon(scan, beam.keys)
    assert relative_rms(result.volume, recon(scan).volume) < recon.rounding and not codes(result)


def test_binning_cropping_shifts_and_units_keep_the_geometry(recon, path, tmp_path):
    beam, shifts = Beam(380, center_row=50.2), np.random.default_rng(1).uniform(-3, 3, 150)
    scan = write_beam_scan(path, beam, 128, 112, 150, center=66.4 + shifts, balls=scattered_balls(110, 112))
    np.savetxt(tmp_path / "shifts.txt", shifts)
    keys = {"geometry.center": 66.4, "geometry.shifts": "shifts.txt", "input.binning": 2, "input.columns": "8:"}
    volume = recon(scan, beam.keys | UNCHECKED | keys | {"output.units": "per_cm"}).volume
    truth, clear = true_volume(scan.balls, 2 * np.arange(56) + 0.5, 60, pixel=2)
    assert relative_rms(volume, 100 * truth, clear & (truth > 0)) < 0.02


def test_region_and_corners_are_those_of_the_whole_slice(recon, path):
    scan = add_noise(write_beam_scan(path, CONE, rows=9, views=50), 1e3)
    whole = recon(scan, CONE.keys | UNCHECKED | {"reconstruction.mask": "none"}).volume
    region = {"reconstruction.region_x": "21:50", "reconstruction.region_y": "7:30"}
    assert whole[:, 0, 0].all()
    assert relative_rms(recon(scan, CONE.keys | UNCHECKED | region).volume[:, 5:], whole[:, 12:30, 21:50]) < 1e-3


@pytest.mark.parametrize(
    ("beam", "angles", "keys", "wedge"),
    [
        (CONE, np.arange(0, 180, 2), {}, 20),
        (CONE, np.r_[0:100:2, 130:300:2], {}, 30),
        (CONE, np.arange(0, 300, 2), {"input.columns": "22:"}, 60),
        (Beam(lean_deg=25), np.arange(0, 200, 2), {}, 160),
    ],
    ids=["half a turn", "a gap", "offset detector", "laminography"],
)
def test_span_too_short_is_a_missing_wedge(cpu, path, beam, angles, keys, wedge):
    result = cpu(write_beam_scan(path, beam, rows=4, angles=angles), beam.keys | UNCHECKED | keys)
    assert set(codes(result)) == {"missing_wedge"}
    assert result.record["findings"][0]["value"] == pytest.approx(wedge, abs=0.5)


def plan_of(recon, scan, keys):
    """The slab and the views of a chunk, or None when the work does not fit."""
    result = recon(scan, keys, "--dry-run", status=None)
    if result.status:
        assert result.status == 1 and "not enough" in result.stderr
        return None
    chunks = re.search(r"chunks of (\d+)", result.stdout)
    return int(re.search(r"slabs of (\d+)", result.stdout)[1]), chunks and int(chunks[1])


def caps_by_plan(recon, scan, keys):
    """Down to the least memory that works."""
    cap, caps = 1 << (27 if recon.backend == "cuda" else 24), {}
    while plan := plan_of(recon, scan, keys | {cap_key(recon): (cap := cap * 5 // 6)}):
        caps[plan] = cap
    return caps


SPLIT = {
    "cone": (Beam(130, center_row=20.5), {"correction.rings": "stripes", "output.type": "uint16"}),
    "near source": (Beam(45), {"geometry.tilt_deg": 2, "input.views": "0:40", "output.format": "zarr"}),
    "leaning": (Beam(lean_deg=-40), {"denoise.method": "tv", "denoise.tv_iterations": 3, "correction.zingers": 0.1}),
    "stepped": (Beam(lean_deg=3), {"input.rows": "1::7", "reconstruction.precision": "single"}),
}


@pytest.mark.parametrize("name", SPLIT)
def test_same_bytes_for_any_cap_workers_or_shards(recon, path, name):
    beam, keys = SPLIT[name]
    scan = add_noise(write_beam_scan(path, beam, 72, 150 if recon.backend == "cuda" else 70, 53), 2000)
    scan.flats[:, [0, 15, 16, 63, 64], 20] = 0
    keys = keys | beam.keys | UNCHECKED | {"run.threads": 2}
    whole, caps = recon(scan.save(), keys), caps_by_plan(recon, scan, keys)
    chunked, held = ([cap for (_, chunk), cap in caps.items() if bool(chunk) == wanted] for wanted in (True, False))
    assert chunked or name == "stepped"
    for split in {"run.devices": "0,0,0"}, *({cap_key(recon): cap} for cap in {held[-1], *chunked[:1], *chunked[-1:]}):
        result = recon(scan, keys | split, env={"RECON_DEBUG": "1"})
        assert_same_voxels(result.volume, whole.volume)
        assert result.record["findings"] == whole.record["findings"]
        assert {path.name for path in result.folder.iterdir()} == {path.name for path in whole.folder.iterdir()}
    for shard in 2, 0, 1:
        result = recon(scan, keys | {"output.path": "shards"}, "--shard", f"{shard}/3")
    assert_same_voxels(result.volume, whole.volume)
    assert result.record["findings"] == whole.record["findings"]


@pytest.mark.parametrize("name", ["cone off the middle", "source near the field", "leaning"])
def test_a_range_of_rows_equals_those_slices_of_the_whole(recon, path, name):
    scan, keys = add_noise(write_beam_scan(path, BEAMS[name], views=43), 2000), BEAMS[name].keys | UNCHECKED
    whole = recon(scan, keys).volume
    for rows, where in {"3:44": np.s_[3:44], "middle": np.s_[32:33], "61:": np.s_[61:], "1::9": np.s_[1::9]}.items():
        assert_same_voxels(recon(scan, keys | {"input.rows": rows}).volume, whole[where])


def test_every_vector_width_gives_the_same_bytes(cpu, path):
    for beam in Beam(45), Beam(lean_deg=50), Beam(1e7):
        scan = add_noise(write_beam_scan(path, beam, rows=27, views=20), 2000)
        volumes = [
            cpu(scan, beam.keys | UNCHECKED, env={"RECON_CPU_VECTORS": name}).volume for name in ("portable", "")
        ]
        assert_same_voxels(*volumes)


def test_each_row_is_filtered_once_and_only_if_a_slice_needs_it(cpu, path):
    beam = Beam(lean_deg=20)
    scan = write_beam_scan(path, beam, 32, 160, 16)
    scan.flats[:, :, 5] = 0  # a bad pixel in each row, which the run counts

    def rows_and_calls(keys):
        result = cpu(scan.save(), beam.keys | UNCHECKED | keys, "--verbose")
        (bad,) = (finding for finding in result.record["findings"] if finding["code"] == "bad_pixels")
        return bad["value"], int(re.search(r"^filter +(\d+)", result.stderr, re.M)[1])

    all_rows, calls = rows_and_calls({})
    assert calls <= 160 / 16 + 1
    # Slice 80 falls on rows 80 +- 16 sin 20 degrees.
    assert rows_and_calls({"input.rows": 80})[0] / all_rows == pytest.approx(13 / 160)


def test_scan_ten_times_the_cap_stays_within_it(recon, tmp_path):
    """The rows that one slice needs are several times the cap too."""
    if b"san.so" in PROGRAM.read_bytes():
        pytest.skip("a sanitizer's own memory hides the program's")
    cap, beam = (48 if recon.backend == "cuda" else 6) << 20, Beam(lean_deg=20)
    views, rows, width = 128 * (8 if recon.backend == "cuda" else 1), 1024, 256
    frames = np.random.default_rng(0).integers(10000, 40000, (views, rows, width), np.uint16)
    with h5py.File(path := tmp_path / "tall.h5", "w") as file:
        file["exchange/data"], file["exchange/data_white"] = frames, np.full((1, rows, width), 40000, np.uint16)
        file["exchange/theta"] = np.arange(views) * 360 / views
    assert path.stat().st_size >= 10 * cap
    keys = beam.keys | UNCHECKED | {"geometry.center": 127.2, "output.format": "raw", "run.threads": 2}
    keys |= {"reconstruction.region_x": "100:116", "reconstruction.region_y": "5:21", "input.rows": "::16"}
    caps = {"run.host_memory": cap, "run.gpu_memory": cap}
    assert plan_of(recon, path, keys | caps)[1]
    constant = peak_memory(recon, path, keys | {"input.rows": "middle", "input.views": f"::{views // 8}"})
    assert peak_memory(recon, path, keys | caps) < constant + cap + (4 << 20)
    capped = read_volume(tmp_path / f"{recon.backend}_{recon.runs}")
    assert_same_voxels(capped, recon(path, keys).volume)


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"geometry.source_distance_mm": None}, "needs geometry.source_distance_mm"),
        ({"geometry.detector_distance_mm": None}, "needs geometry.detector_distance_mm"),
        ({"geometry.detector_pixel_um": None}, "needs geometry.detector_pixel_um"),
        ({"geometry.detector_distance_mm": 200}, "geometry.detector_distance_mm = 200 puts the detector nearer"),
        ({"geometry.detector_pixel_um": 20000}, "geometry.source_distance_mm = 210.66 puts the source inside"),
        ({"reconstruction.size": 1400}, "geometry.source_distance_mm = 210.66 puts the source inside"),
        ({"geometry.pixel_size_um": 300}, "geometry.pixel_size_um and geometry.detector_pixel_um"),
        ({"geometry.laminography_deg": 5}, "geometry.laminography_deg does not work with geometry.beam = cone"),
        ({"reconstruction.method": "sirt"}, "reconstruction.method does not work with geometry.beam = cone"),
        ({"geometry.align": "both"}, "geometry.align does not work with geometry.beam = cone"),
        ({"reconstruction.backprojection": "fast"}, "reconstruction.backprojection = fast does not work"),
        ({"reconstruction.interpolation": "nearest"}, "reconstruction.interpolation = nearest does not work"),
        (
            dict.fromkeys(WALNUT) | {"geometry.laminography_deg": 20, "reconstruction.method": "tv"},
            "reconstruction.method does not work with geometry.laminography_deg",
        ),
        (dict.fromkeys(WALNUT) | {"geometry.laminography_deg": 61}, "geometry.laminography_deg"),
    ],
)
def test_impossible_geometry_is_refused_by_name(cpu, path, keys, named):
    result = cpu(write_beam_scan(path, CONE, rows=2, views=12), WALNUT | keys, status=2)
    assert named in result.stderr and not result.folder.exists()


def test_distances_without_a_cone_are_said_to_have_no_effect(cpu, scan):
    result = cpu(scan, {"geometry.source_distance_mm": 200})
    assert "geometry.source_distance_mm has no effect without geometry.beam = cone" in result.stderr


def test_recon_ini_gives_the_same_volume(cpu, path):
    first = cpu(write_beam_scan(path, CONE, rows=5, views=30), WALNUT | UNCHECKED)
    assert first.record["voxel_size_um"][2] == pytest.approx(800 * 210.66 / 553.74)
    assert "already" in cpu.raw(first.folder / "recon.ini").stderr
    assert_same_voxels(cpu.repeat(first).volume, first.volume)


def write_nxtomo(scan, lengths_mm):
    with h5py.File(path := scan.path.with_suffix(".nx"), "w") as file:
        entry = file.create_group("entry")
        entry["definition"] = "NXtomo"
        entry["instrument/detector/data"] = np.concatenate([scan.darks, scan.flats, scan.data])
        entry["instrument/detector/image_key"] = [2, 2, 1, 1] + [0] * len(scan.data)
        entry["sample/rotation_angle"] = np.r_[0, 0, 0, 0, scan.angles]
        for name, value in lengths_mm.items():
            entry[name] = value
            entry[name].attrs["units"] = "mm"
    return path


@pytest.mark.parametrize(
    "lengths",
    [
        {"instrument/detector/x_pixel_size": 0.25, "instrument/detector/distance": 22.5},
        {"sample/x_pixel_size": 0.1, "instrument/detector/x_pixel_size": 0.25},
    ],
    ids=["pixel at the detector", "pixel at the sample"],
)
def test_nxtomo_states_the_distances(cpu, path, lengths):
    beam = Beam(150)
    scan = write_beam_scan(path, beam, rows=8, views=30)
    stated, keys = write_nxtomo(scan, lengths | {"instrument/source/distance": -15}), {"geometry.center": scan.center}
    result = cpu(stated, keys | UNCHECKED | {"geometry.beam": "cone"})
    assert relative_rms(result.volume, cpu(scan, beam.keys | UNCHECKED).volume) < 1e-6 and not result.record["warnings"]
    assert "geometry.beam = cone" in cpu(stated, keys | UNCHECKED).record["findings"][0]["message"]


def test_paganin_takes_the_distance_over_the_magnification(cpu, path):
    scan = write_beam_scan(path, CONE, rows=8, views=30)
    keys = CONE.keys | UNCHECKED | {"phase.method": "paganin"}
    source_mm, distance_mm, wavelength_um = keys["geometry.source_distance_mm"], 60, 1.239841984e-3 / 2
    length_um = np.sqrt(np.pi * wavelength_um * 1e3 * distance_mm * source_mm / (source_mm + distance_mm) * 1e4)
    material = {"phase.delta_beta": 1e4, "geometry.energy_kev": 2, "geometry.propagation_distance_mm": distance_mm}
    expected = cpu(scan, keys | {"phase.length_um": length_um}).volume
    assert relative_rms(cpu(scan, keys | material).volume, expected) < 1e-5
    assert relative_rms(cpu(scan, CONE.keys | UNCHECKED).volume, expected) > 0.02


@pytest.mark.parametrize("beam", [Beam(150, center_row=30.4), Beam(lean_deg=-25)], ids=["cone", "leaning"])
def test_stored_sinograms_bring_their_beam(cpu, path, beam):
    scan, binned = write_beam_scan(path, beam, views=40), {"input.binning": 2}
    stored = cpu(scan, beam.keys | UNCHECKED | binned | {"output.content": "sinograms", "input.rows": "4:56"})
    expected = cpu(scan, beam.keys | UNCHECKED | binned | {"input.rows": "24:36"}).volume
    assert relative_rms(cpu(stored.folder, UNCHECKED | {"input.rows": "10:16"}).volume, expected) < 1e-5


@pytest.mark.parametrize(("flip", "axes"), [("horizontal", (1, 2)), ("vertical", 0), ("both", (0, 1, 2))])
def test_flipping_stored_sinograms_mirrors_their_geometry(cpu, path, tmp_path, flip, axes):
    beam, shifts = Beam(lean_deg=25, center_row=9.3), np.random.default_rng(2).uniform(-2, 2, 30)
    scan = write_beam_scan(path, beam, 32, 24, 30, center=17.2 + shifts)
    np.savetxt(tmp_path / "shifts.txt", shifts)
    keys = {"geometry.center": 17.2, "geometry.shifts": "shifts.txt", "output.content": "sinograms"}
    stored = cpu(scan, beam.keys | UNCHECKED | keys).folder
    flipped = cpu(stored, UNCHECKED | {"input.flip": flip}).volume
    assert relative_rms(flipped, np.flip(cpu(stored, UNCHECKED).volume, axes)) < 1e-4


def walnut_integrals(public_data):
    with h5py.File(public_data / "helsinki-walnut" / "walnut.h5") as file:
        return -np.log(file["exchange/data"][:] / file["exchange/data_white"][:]), file["exchange/theta"][:]


def test_walnut_agrees_with_the_fdk_of_astra(gpu, public_data):
    """In the voxels that all views show. ASTRA weighs all views alike, so the repeated last one is left out."""
    pytest.importorskip("astra")
    from bench.astra_divergent import reconstruct

    integrals, angles = walnut_integrals(public_data)
    beam, keys = Beam(553.74 / 0.8), {"geometry.center": 63.5, "input.views": ":240", "reconstruction.padding": "zero"}
    _, theirs = reconstruct(integrals[:240].swapaxes(0, 1), np.deg2rad(angles[:240]), 63.5, 63.5, beam.source, 0, 128)
    ours = gpu(public_data / "helsinki-walnut" / "walnut.h5", WALNUT | keys).volume
    x = np.arange(128) - 63.5
    assert relative_rms(ours[7:-7], theirs.get()[7:-7], np.hypot(x, x[:, None]) < 62) < 0.02
