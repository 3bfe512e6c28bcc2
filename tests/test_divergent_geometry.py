"""The examination and the sweeps, in a cone beam and in laminography."""

import re

import h5py
import numpy as np
import pytest
from divergent_scans import Beam, write_beam_scan
from divergent_survey import CONES, PLATES, examine, write_random_scan
from generator import recon_sample
from phantoms import Ball, add_noise
from support import assert_same_voxels
from test_cone_beam import WALNUT, write_nxtomo

REVERSED = {"geometry.reverse_angles": "yes"}
CONE, PLATE = ("--source-distance", 250, "--rows", 40), ("--laminography", -35)
BOTH = pytest.mark.parametrize("shape", [CONE, PLATE], ids=["cone", "plate"])
CENTER = 49.3


def generate(folder, *options):
    """The scan, and the keys of its parameter file, with those that mend its defects but without the centre."""
    recon_sample(folder, "--width", 96, "--center", CENTER, "--noise", 0.005, "--overwrite", "s.h5", *options)
    lines = re.findall(r"^(?:; )?(\w+) = (.*)", (folder / "s.ini").read_text().split("[geometry]")[1], re.M)
    return folder / "s.h5", {f"geometry.{key}": value for key, value in lines if key != "center"}


def assert_found(cpu, scan, keys, center):
    found, codes, messages = examine(cpu, scan, keys)
    assert found == pytest.approx(center, abs=0.25) and not codes, messages


@pytest.mark.parametrize("kind", CONES + PLATES)
@pytest.mark.parametrize("seed", [1, 2])
def test_the_centre_and_the_sense_are_found(cpu, path, kind, seed):
    scan, beam = write_random_scan(path, kind, seed, width=96 if kind in CONES else 64)
    assert_found(cpu, scan, beam.keys, scan.center)
    found, codes, messages = examine(cpu, scan, beam.keys | REVERSED)
    assert codes == {"angles_doubtful", "center_doubtful"} and "geometry.reverse_angles = no" in messages
    assert found == pytest.approx(scan.center, abs=0.25)


def test_the_walnut_has_its_centre_and_shows_its_sense(cpu, public_data):
    walnut = public_data / "helsinki-walnut" / "walnut.h5"
    assert_found(cpu, walnut, WALNUT, 63.5)
    assert_found(cpu, walnut, WALNUT | {"input.views": ":130"}, 63.5)
    _, codes, messages = examine(cpu, walnut, WALNUT | REVERSED | {"geometry.center": 63.5})
    assert codes == {"angles_doubtful"} and "geometry.reverse_angles" in messages


def test_the_wrong_sign_of_the_lean_is_the_wrong_sense(cpu, tmp_path):
    scan, keys = generate(tmp_path, *PLATE)
    _, codes, messages = examine(cpu, scan, keys | {"geometry.laminography_deg": 35, "geometry.center": CENTER})
    assert codes == {"angles_doubtful"} and "geometry.laminography_deg = -35" in messages
    assert_found(cpu, scan, keys | {"geometry.laminography_deg": 35} | REVERSED, CENTER)


@BOTH
@pytest.mark.parametrize(
    "defects",
    ["--tilt 3", "--jitter 1.5 --drift 4", "--vertical-jitter 1 --vertical-drift 3", "--span 720 --views 300"],
)
def test_what_is_corrected_does_not_disturb_the_centre(cpu, tmp_path, shape, defects):
    assert_found(cpu, *generate(tmp_path, *shape, *defects.split()), CENTER)


@BOTH
def test_views_may_come_in_any_order(cpu, tmp_path, shape):
    scan, keys = generate(tmp_path, *shape)
    with h5py.File(scan, "r+") as file:
        for name in "exchange/data", "exchange/theta":
            file[name][:] = file[name][:][np.random.default_rng(0).permutation(144)]
    assert_found(cpu, scan, keys, CENTER)


@BOTH
def test_the_centre_rests_on_a_fixed_sample(cpu, tmp_path, shape):
    scan, keys = generate(tmp_path, *shape, "--noise", 0.03)
    others = {"input.rows": "3:5"}, {"run.threads": 1}, {"input.checks": "no"}, {"run.host_memory": "8M"}
    keys |= {"run.threads": 2}  # each takes memory
    logs = [cpu(scan, keys | other, "--dry-run", "--verbose").stderr for other in ({}, *others)]
    estimates = [re.findall("^centre .*", log, re.M) for log in logs]
    assert estimates[0] and estimates == [estimates[0]] * len(logs)


@BOTH
def test_a_wrong_centre_is_doubted(cpu, tmp_path, shape):
    scan, keys = generate(tmp_path, *shape)
    assert examine(cpu, scan, keys | {"geometry.center": CENTER + 2})[1] == {"center_doubtful"}


@pytest.mark.parametrize(
    ("shape", "code", "advice"),
    [(CONE, "angles_doubtful", "a span of 360"), (PLATE, "sample_moved", "check the angles")],
)
def test_a_wrong_span_is_not_passed_over(cpu, tmp_path, shape, code, advice):
    scan, keys = generate(tmp_path, *shape)
    _, codes, messages = examine(cpu, scan, keys | {"geometry.center": CENTER, "input.angle_step_deg": 2.75})
    assert code in codes and advice in messages


@pytest.mark.parametrize("kind", ["full turn", "wide plate"])
def test_a_drift_is_seen(cpu, path, kind):
    scan, beam = write_random_scan(path, kind, 1, width=64, drift=8)
    _, codes, messages = examine(cpu, scan, beam.keys)
    assert "sample_moved" in codes and "geometry.align" not in messages


@BOTH
def test_a_jitter_is_reported(cpu, tmp_path, shape):
    scan, keys = generate(tmp_path, *shape, "--jitter", 1)
    del keys["geometry.shifts"]
    _, codes, messages = examine(cpu, scan, keys | {"geometry.center": CENTER})
    assert codes == {"sample_moved"} and "with a jump between views" in messages


@BOTH
def test_what_jitters_outside_the_columns_in_use_is_not_the_sample(cpu, tmp_path, shape):
    scan, keys = generate(tmp_path, *shape)
    with h5py.File(scan, "r+") as file:
        frames = {name: file["exchange"].pop(name)[:] for name in ("data", "data_white", "data_dark")}
        frames = {name: np.pad(part, ((0, 0), (0, 0), (0, 40)), "edge") for name, part in frames.items()}
        for view, column in zip(
            frames["data"], np.random.default_rng(1).integers(112, 116, len(frames["data"])), strict=True
        ):
            view[:, column : column + 8] //= 4
        file["exchange"].update(frames)
    keys |= {"geometry.center": CENTER}
    assert "with a jump" in examine(cpu, scan, keys)[2]
    assert "sample_moved" not in examine(cpu, scan, keys | {"input.columns": ":96"})[1]


@pytest.mark.parametrize("beam", [Beam(150), Beam(lean_deg=30)], ids=["cone", "leaning"])
def test_an_empty_field_is_refused_and_a_round_body_doubted(cpu, path, beam):
    scan = add_noise(write_beam_scan(path, beam, rows=24, balls=[Ball(0, 0, 11.5, 11, 0)]), 1e4)
    found, codes, messages = examine(cpu, scan, beam.keys)
    assert found is None and not codes and "--sweep geometry.center" in messages
    scan = add_noise(write_beam_scan(path, beam, rows=24, balls=[Ball(0, 0, 11.5, 11, 0.05)]), 1e4)
    assert examine(cpu, scan, beam.keys)[:2] == (pytest.approx(scan.center, abs=0.25), {"center_doubtful"})


def test_a_cone_without_its_central_row_is_doubted(cpu, tmp_path):
    _, codes, messages = examine(cpu, *generate(tmp_path, *CONE, "--center-row", -9))
    assert "center_doubtful" in codes and "geometry.center_row" in messages


def test_laminography_over_half_a_turn_is_refused(cpu, tmp_path):
    found, _, messages = examine(cpu, *generate(tmp_path, *PLATE, "--span", 180))
    assert found is None and "opposite views all round" in messages


@pytest.mark.parametrize("beam", [Beam(150), Beam(lean_deg=30)], ids=["cone", "leaning"])
@pytest.mark.parametrize(
    ("width", "angles"),
    [(4, range(0, 360, 9)), (32, [0, 90]), (32, [0, 180]), (32, [0] * 9 + [40] * 9), (32, range(11))],
)
def test_a_scan_that_is_too_small_is_refused(cpu, path, beam, width, angles):
    found, codes, messages = examine(cpu, write_beam_scan(path, beam, width, rows=3, angles=angles), beam.keys)
    assert "cannot find the rotation centre" in messages if found is None else "center_doubtful" in codes, messages


def test_a_plate_in_the_flats_is_seen(cpu, path):
    scan, beam = write_random_scan(path, "wide plate", 1, width=64)
    scan.flats[:] = scan.data[0]
    assert "flats_not_empty" in examine(cpu, scan.save(), beam.keys | {"geometry.center": scan.center})[1]


@BOTH
def test_the_automatic_tilt_is_refused(cpu, tmp_path, shape):
    scan, keys = generate(tmp_path, *shape)
    assert "geometry.tilt_deg = auto does not work" in cpu(scan, keys | {"geometry.tilt_deg": "auto"}, status=2).stderr


def test_time_steps_share_a_centre(cpu, tmp_path):
    scan, keys = generate(tmp_path, *CONE, "--span", 1080, "--views", 360, "--shrink", 0.1)
    result = cpu(scan, keys | {"input.time_steps": "turns", "input.rows": "20:21"}, "--strict")
    center = re.search(r"^center = (\S+)", (result.folder / "t0002" / "recon.ini").read_text(), re.M)
    assert float(center[1]) == pytest.approx(CENTER, abs=0.25)


def test_inspect_proposes_the_cone_and_its_sense(cpu, path, tmp_path):
    scan = write_beam_scan(path, Beam(150), rows=16)
    scan.angles = -scan.angles
    stated = write_nxtomo(scan, {"sample/x_pixel_size": 0.1, "instrument/source/distance": -15})
    proposed = cpu.raw("--inspect", stated).stdout
    assert {"beam = cone", "reverse_angles = yes"} <= set(proposed.splitlines())
    (tmp_path / "proposed.ini").write_text(proposed)
    cpu.raw("proposed.ini", "--strict", "--set", "run.backend=cpu")
    without_pixel = cpu.raw("--inspect", write_nxtomo(scan, {"instrument/source/distance": -0.15})).stdout
    assert "WARNING" in without_pixel and "beam = cone" not in without_pixel.splitlines()


SWEPT_CONE = ("--source-distance", 400, "--rows", 64, "--center-row", 30)
AT_DETECTOR = {"geometry.pixel_size_um": None, "geometry.detector_pixel_um": 200, "geometry.detector_distance_mm": 80}


@pytest.mark.parametrize(
    ("shape", "more", "sweep", "best"),
    [
        (SWEPT_CONE, {}, "source_distance_mm=20,27,40,80,400", 40),
        (SWEPT_CONE, AT_DETECTOR, "detector_distance_mm=40,54,80,160,800", 80),
        (SWEPT_CONE, {}, "center_row=0:61:15", 30),
        (("--laminography", 30), {}, "laminography_deg=20:41:5", 30),
        (("--laminography", -30), {"geometry.center_row": None}, "laminography_deg=-30,0,30", -30),
    ],
)
def test_a_sweep_marks_the_true_beam(cpu, tmp_path, shape, more, sweep, best):
    scan, keys = generate(tmp_path, *shape, "--width", 192, "--center", 97.3)
    result = cpu(scan, keys | more, "--sweep", f"geometry.{sweep}", "--verbose")
    assert re.search(r"^Best: geometry.\w+=(\S+)", result.stdout, re.M)[1] == str(best)
    assert len(re.findall(r"^examining \d+ rows", result.stderr, re.M)) == 1
    assert not re.search(r"warning: .*\[\w+\]", result.stderr)
    (center,) = set(re.findall(r"centre found at column (\S+)", result.stderr))
    assert float(center) == pytest.approx(97.3, abs=0.25)


def test_a_sweep_of_the_scale_alone_names_the_key_to_sweep(cpu, tmp_path):
    scan, keys = generate(tmp_path, *CONE)
    result = cpu(scan, keys | AT_DETECTOR, "--sweep", "geometry.source_distance_mm=20,30", status=2)
    assert "sweep geometry.detector_distance_mm" in result.stderr


def test_a_distance_in_metres_is_named_before_the_centre_is_looked_for(cpu, tmp_path):
    scan, keys = generate(tmp_path, *CONE)
    result = cpu(scan, keys | {"geometry.source_distance_mm": 0.025}, status=2)
    assert "source_distance_mm = 0.025 puts the source inside the field, which is 9.6 mm wide" in result.stderr


def test_paganin_takes_its_distance_from_the_cone(cpu, tmp_path):
    scan, keys = generate(tmp_path, *CONE)
    keys |= {"geometry.center": CENTER, "input.rows": 20, "phase.method": "paganin", "phase.delta_beta": 1e4}
    keys |= {"geometry.energy_kev": 2}
    implied = cpu(scan, keys | {"geometry.detector_distance_mm": 85})
    assert_same_voxels(implied.volume, cpu(scan, keys | {"geometry.propagation_distance_mm": 60}).volume)


def test_the_messages_fit_the_beam(cpu, tmp_path):
    scan, keys = generate(tmp_path, *PLATE, "--rows", 16)
    keys |= {"geometry.center": CENTER, "input.rows": "0:9"}
    assert "laminography at -35 degrees, central row 7.5" in cpu(scan, keys, "--dry-run").stdout
    result = cpu(scan, keys | {"geometry.center_row": 75, "input.views": "0:40", "geometry.tilt_deg": 2})
    assert "warning: geometry.center_row = 75 lies outside the detector's 16 rows" in result.stderr
    assert "[missing_wedge]" in result.stderr and "method = tv" not in result.stderr
    assert "only the detector rows 2:14 have all their rays" in result.stderr
    assert "not checked in this beam" in (result.folder / "report.html").read_text()


def test_inspect_examines_stored_sinograms_in_their_beam(cpu, tmp_path):
    scan, keys = generate(tmp_path, *PLATE)
    stored = cpu(scan, keys | {"geometry.center": CENTER, "output.content": "sinograms"}).folder
    printed = cpu.raw("--inspect", stored).stdout
    assert "It runs as it is" in printed and "WARNING" not in printed and "PROPOSED" not in printed
    assert "PROPOSED: details circle" in cpu.raw("--inspect", stored, "--set", "geometry.reverse_angles=yes").stdout
