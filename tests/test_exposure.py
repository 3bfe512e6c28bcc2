"""Findings about the light that the views, flats and darks saw."""

import re

import numpy as np
import pytest
from phantoms import Ball, asymmetric_balls, project, write_ball_scan, write_exchange
from sound_scans import write_sound_scan
from support import assert_same_voxels, relative_rms

VIEW_CODES = ("views_without_beam", "views_saturated", "views_repeated")
CODES = (*VIEW_CODES, "flats_saturated", "flats_not_empty", "exposure_mismatch")
OFFSET = 100


class Scan:
    """Noisy counts in a beam with a profile, on a detector with a pattern. Tests change the arrays, then run it."""

    def __init__(self, width=96, rows=4, views=120, span=180, center=0.52, beam=10000, balls=None, seed=0):
        self.random = np.random.default_rng(seed)
        self.angles, self.center = np.linspace(0, span, views, endpoint=False), center * width
        field = 2 * max(self.center, width - self.center) if span == 360 else width
        self.integrals = project(balls or asymmetric_balls(field, rows), self.angles, rows, width, self.center)
        profile = 1 - 0.15 * np.linspace(-1, 0.8, width) ** 2
        self.beam = beam * profile * self.random.normal(1, 0.02, (rows, width))
        self.data, self.flats, self.darks = self.expose(np.exp(-self.integrals)), self.blank(1), self.blank(0)
        self.keys = {}

    def expose(self, transmission):
        counts = self.random.poisson(self.beam * transmission)
        return np.rint(counts + self.random.normal(OFFSET, 2, counts.shape)).clip(0, 65535).astype(np.uint16)

    def blank(self, transmission, frames=4):
        return self.expose(np.full((frames, 1, 1), transmission))

    def dim(self, views, share):
        self.data[views] = self.expose(share * np.exp(-self.integrals[views]))

    def run(self, runner, keys=None, **options):
        path = write_exchange(runner.folder / "scan.h5", self.data, self.angles, self.flats, self.darks)
        return runner(path, {"geometry.center": self.center} | self.keys | (keys or {}), **options)

    def findings(self, runner, keys=None):
        return findings(self.run(runner, {"reconstruction.size": 8, "input.rows": "0"} | (keys or {})))


def findings(result):
    """For each code that was printed, the views that it names."""
    found = {}
    for message, code in re.findall(rf"warning: (.*) \[({'|'.join(CODES)})\]", result.stderr):
        ranges = re.search(r"views \((.*?)\)", message)[1].split(", ") if code in VIEW_CODES else []
        bounds = [[int(number) for number in item.split(":")] for item in ranges]
        found[code] = [view for item in bounds for view in (range(*item) if item[1:] else item)]
    return found


def named_value(result, key):
    """What a finding says to set the key to, or None."""
    found = re.search(rf"set {key} = ([\d.e+-]+)", result.stderr)
    return found and float(found[1])


KINDS = {
    "half turn": {},
    "small and noisy": {"width": 48, "rows": 3, "views": 60, "beam": 400},
    "full turn of one row": {"width": 200, "rows": 1, "views": 150, "span": 360, "beam": 30000},
    "half acquisition": {"width": 128, "rows": 12, "views": 180, "span": 360, "center": 0.85, "beam": 3000},
    "wide": {"width": 1100, "rows": 2, "views": 80, "beam": 2000},
}


@pytest.fixture(params=KINDS)
def scan(request):
    return Scan(**KINDS[request.param])


def places(scan):
    count = len(scan.data)
    return [[*range(20, 24)], [0, 1, 2, 30, count - 1], [*range(8, count - 8)]]


@pytest.mark.parametrize("share", [0.002, 0.6, "half of the frame"])
def test_views_without_beam(cpu, scan, share):
    sound = scan.data
    for views in places(scan):
        scan.data = sound.copy()
        scan.dim(views, np.arange(sound.shape[2]) < sound.shape[2] / 2 if isinstance(share, str) else share)
        assert scan.findings(cpu) == {"views_without_beam": views}


def test_shutter_that_closes_over_several_views(cpu):
    scan = Scan()
    scan.dim(np.s_[40:47], np.reshape([0.7, 0.3, 0, 0, 0, 0.4, 0.75], (-1, 1, 1)))
    assert scan.findings(cpu) == {"views_without_beam": [*range(40, 47)]}


def test_shutter_that_never_opened(cpu):
    scan = Scan()
    scan.dim(np.s_[:], 0.001)
    assert scan.findings(cpu) == {"views_without_beam": [*range(120)]}


@pytest.mark.parametrize("exposure", [1.5, 100])
def test_saturated_views(cpu, scan, exposure):
    sound, top = scan.data, int(1.25 * scan.flats.max())
    for views in places(scan):
        scan.data = sound.copy()
        scan.dim(views, exposure * 1.25)
        scan.data = scan.data.clip(0, top)
        assert scan.findings(cpu) == {"views_saturated": views}


@pytest.mark.parametrize(
    ("top", "dtype"), [(255, np.uint8), (4095, np.uint16), (65520, np.uint16), (65535, np.float32)]
)
def test_saturation_at_any_full_scale(cpu, top, dtype):
    scan = Scan(beam=0.4 * top)
    scan.data[50:53] = top
    scan.data, scan.flats, scan.darks = (
        frames.clip(0, top).astype(dtype) for frames in (scan.data, scan.flats, scan.darks)
    )
    assert scan.findings(cpu) == {"views_saturated": [50, 51, 52]}


def test_repeated_views(cpu, scan):
    sound, count = scan.data, len(scan.data)
    for runs in ([(20, 30)], [(0, 3), (30, 32), (count - 2, count)], [(6, count)]):
        scan.data = sound.copy()
        for first, end in runs:
            scan.data[first:end] = sound[first]
        assert scan.findings(cpu) == {"views_repeated": [view for first, end in runs for view in range(first + 1, end)]}


def test_older_frame_from_the_cameras_buffer(cpu):
    scan = Scan()
    scan.data[50] = scan.data[42]
    assert scan.findings(cpu) == {"views_repeated": [50]}


def test_same_frame_at_the_same_angle_is_sound(cpu):
    scan = Scan(span=360)
    scan.data, scan.angles = np.repeat(scan.data, 2, axis=0), np.repeat(scan.angles, 2)
    scan.data[-1], scan.angles[-1] = scan.data[0], 360
    assert scan.findings(cpu) == {}


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
@pytest.mark.parametrize("balls", [[Ball(0, 0, None, 25, 0.02)], [Ball(0, 6, None, 22, 0.02)], None])
def test_phantoms_without_noise_are_sound_until_damaged(cpu, path, balls, dtype):
    scan = write_ball_scan(path, views=45, balls=balls, dtype=dtype)
    scan.flats[0, 2, 30] = 65000
    assert findings(cpu(scan.save())) == {}
    scan.data[10:12], scan.data[20] = scan.darks, 65535
    scan.data[30:34] = scan.data[30]
    repeated = {} if balls and balls[0].y == 0 else {"views_repeated": [31, 32, 33]}
    assert findings(cpu(scan.save())) == {"views_without_beam": [10, 11], "views_saturated": [20]} | repeated


ALL_THREE = {"views_without_beam": [10, 11, 12], "views_saturated": [50, 51], "views_repeated": [81, 82, 83]}


def damage(scan):
    scan.dim(np.s_[10:13], 0.002)
    scan.data[50:52], scan.data[80:84] = 65535, scan.data[80]
    return scan


@pytest.mark.parametrize("form", ["no flats", "transmission", "line_integrals", "sinograms", "bad pixels"])
def test_views_are_examined_in_every_form(cpu, form):
    for scan, expected in ((Scan(), {}), (damage(Scan()), ALL_THREE)):
        if form == "no flats":
            scan.flats, scan.darks, scan.keys = None, None, {"input.values": "counts"}
        elif form == "sinograms":
            scan.data, scan.flats, scan.darks = (part.swapaxes(0, 1) for part in (scan.data, scan.flats, scan.darks))
            scan.keys = {"input.order": "sinograms"}
        elif form == "bad pixels":
            scan.data, scan.flats, scan.darks = (
                part.astype(np.float32) for part in (scan.data, scan.flats, scan.darks)
            )
            scan.data[:, 1], scan.data[:, 0, ::17], scan.flats[0, 0, 5] = 0, np.nan, np.nan
            scan.data[:, 2] = scan.flats[:, 2] = 65535
        else:
            transmission = (scan.data - float(OFFSET)).clip(0.1) / scan.beam
            scan.data = (transmission if form == "transmission" else -np.log(transmission)).astype(np.float32)
            scan.flats, scan.darks, scan.keys = None, None, {"input.values": form}
        assert scan.findings(cpu) == expected


def test_views_are_numbered_as_in_the_scan_on_any_number_of_threads(cpu):
    scan = damage(Scan())
    for threads in (1, 5):
        assert scan.findings(cpu, {"input.views": "5:", "input.exclude": "30:40", "run.threads": threads}) == ALL_THREE
    assert scan.findings(cpu, {"input.views": "30"}) == {}
    assert scan.findings(cpu, {"input.checks": "no"}) == {}


def test_exclude_auto_mends_the_volume(cpu):
    clean, scan = Scan().run(cpu).volume, damage(Scan())
    mended = scan.run(cpu, {"input.exclude": "auto"}).volume
    assert_same_voxels(mended, scan.run(cpu, {"input.exclude": "10:13, 50:52, 81:84"}).volume)
    assert relative_rms(mended, clean) < 0.1 < 0.3 < relative_rms(scan.run(cpu).volume, clean)


@pytest.mark.parametrize(("top", "excess"), [(65535, 1.25), (4095, 1.25), (4095, 0.98), (15000, 1.5)])
@pytest.mark.parametrize("kind", KINDS)
def test_saturated_flats(cpu, kind, top, excess):
    scan = Scan(**KINDS[kind] | {"beam": excess * top})
    scan.data, scan.flats = scan.data.clip(0, top), scan.flats.clip(0, top)
    assert scan.findings(cpu) == {"flats_saturated": []}


@pytest.mark.parametrize("flats", [2, 5])
def test_flat_with_the_sample_is_left_out(cpu, scan, flats):
    scan.flats = scan.blank(1, flats - 1)
    clean = scan.run(cpu, {"reconstruction.size": 40}).volume
    scan.flats = np.concatenate([scan.flats, scan.data[:1]])
    for checks in ("yes", "no"):
        result = scan.run(cpu, {"input.checks": checks, "reconstruction.size": 40})
        assert findings(result) == {"flats_not_empty": []} and f"(numbers {flats - 1})" in result.stderr
        assert_same_voxels(result.volume, clean)


@pytest.mark.parametrize("how", ["all", "most", "half withdrawn"])
def test_sample_in_the_flats(cpu, scan, how):
    shadow, width = scan.integrals[0], scan.data.shape[2]
    if how == "half withdrawn":
        shadow = np.pad(shadow, ((0, 0), (0, width)))[:, width // 2 :][:, :width]
    first = 1 if how == "most" else 0
    scan.flats[first:] = scan.expose(np.exp(-shadow) * np.ones((4 - first, 1, 1)))
    assert "flats_not_empty" in scan.findings(cpu)


def test_cylinder_in_the_flats(cpu):
    scan = Scan(balls=[Ball(0, 0, None, 35, 0.01)])
    scan.flats = scan.expose(np.exp(-scan.integrals[:4]))
    assert scan.findings(cpu) == {"flats_not_empty": []}


@pytest.mark.parametrize("exposure", [0.3, 0.7, 1.4])
@pytest.mark.parametrize("kind", KINDS)
def test_views_of_another_exposure(cpu, kind, exposure):
    """A dim open beam is told from a wide sample only if it is at least eight pixels wide."""
    scan = Scan(**KINDS[kind] | ({"width": 96} if kind == "small and noisy" else {}))
    scan.dim(np.s_[:], exposure)
    assert scan.findings(cpu, {"correction.beam": "borders"}) == {}
    assert scan.findings(cpu, {"correction.flat_scale": exposure}) == {}
    result = scan.run(cpu, {"reconstruction.size": 8, "input.rows": "0"})
    assert findings(result) == {"exposure_mismatch": []}
    assert named_value(result, "correction.flat_scale") == pytest.approx(exposure, rel=0.03)


def test_a_wrong_flat_scale_is_reported_with_the_right_one(cpu):
    scan = Scan()
    scan.dim(np.s_[:], 3)
    assert named_value(scan.run(cpu, {"correction.flat_scale": 2}), "correction.flat_scale") == pytest.approx(3, 0.01)


@pytest.mark.parametrize("exposure", [1e-3, 1e3])
def test_faults_are_found_with_flats_of_a_far_other_exposure(cpu, exposure):
    """Without the scale, the views would count as without beam, or the flats would."""
    scan = damage(Scan())
    scan.flats = (OFFSET + (scan.flats - float(OFFSET)) / exposure).astype(np.float32)
    assert scan.findings(cpu, {"correction.flat_scale": exposure, "correction.dark_level": OFFSET}) == ALL_THREE


def test_clipped_flats_are_found_under_a_scale(cpu):
    scan = Scan(beam=1.25 * 4095)
    scan.dim(np.s_[:], 0.5)
    scan.flats = scan.flats.clip(0, 4095)
    assert scan.findings(cpu, {"correction.flat_scale": 0.5}) == {"flats_saturated": []}


@pytest.mark.parametrize("how", ["multiplied", "summed", "above the views"])
@pytest.mark.parametrize("kind", KINDS)
def test_darks_that_are_too_bright(cpu, kind, how):
    scan = Scan(**KINDS[kind])
    frames = round((0.55 if how == "above the views" else 0.22) * scan.beam.mean() / OFFSET) + 1
    scan.darks = scan.darks * frames if how == "multiplied" else sum(scan.blank(0) for _ in range(frames))
    result = scan.run(cpu, {"reconstruction.size": 8, "input.rows": "0"})
    assert findings(result) == {"exposure_mismatch": []} and "correction.dark_scale" in result.stderr
    assert named_value(result, "correction.dark_scale") == (
        pytest.approx(1 / frames, 1e-5) if how == "multiplied" else None
    )
    assert scan.findings(cpu, {"correction.dark_scale": 1 / frames}) == {}


def test_a_dark_level_that_is_too_high(cpu):
    scan = Scan()
    assert scan.findings(cpu, {"correction.dark_level": OFFSET}) == {}
    assert "correction.dark_level is 6000, but parts" in scan.run(cpu, {"correction.dark_level": 6000}).stderr


def test_flats_without_beam_are_refused(cpu, scan):
    for flats in (scan.blank(0), scan.darks + 1):
        scan.flats = flats
        assert "taken without beam" in scan.run(cpu, status=3).stderr


@pytest.mark.parametrize("beam", [33000, 50000, 60000])
def test_counts_that_wrapped_around_are_refused(cpu, beam):
    scan = Scan(beam=beam)
    scan.data, scan.flats = scan.data.view(np.int16), scan.flats.view(np.int16)
    assert "signed 16-bit" in scan.run(cpu, status=3).stderr


def test_signed_counts_with_markers_are_sound(cpu):
    scan = Scan()
    scan.data, scan.flats, scan.darks = (part.astype(np.int16) - OFFSET for part in (scan.data, scan.flats, scan.darks))
    scan.data[:, :, 40] = scan.flats[:, :, 40] = -32768
    assert scan.findings(cpu) == {}


@pytest.mark.parametrize("seed", range(7000, 7012))
def test_sound_scans_draw_no_finding(cpu, path, seed):
    scan = write_sound_scan(path, seed, rows=3)
    assert findings(cpu(scan, {"reconstruction.size": 8, "input.rows": "0"})) == {}


def test_flats_that_flicker_or_hold_zingers_are_all_used(cpu):
    scan = Scan()
    scan.flats = scan.expose(scan.random.normal(1, 0.04, (30, 1, 1)))
    scan.flats[scan.random.random(scan.flats.shape) < 0.002] = 40000
    assert "left out" not in scan.run(cpu).stderr


def test_views_without_the_sample_do_not_condemn_the_others(cpu):
    scan = Scan()
    scan.data[-15:] = scan.blank(1, 15)
    assert scan.findings(cpu) == {}


def test_measured_scans(cpu, public_data):
    def found(path, keys):
        return findings(cpu(public_data / path, {"geometry.center": 12, "reconstruction.size": 8} | keys))

    pin = {f"input.{kind}s": public_data / "diamond-pin" / f"{kind}_00001.tiff" for kind in ("flat", "dark")}
    pin |= {"input.angle_step_deg": 2}
    assert found("diamond-pin/tiffs", pin) == {"exposure_mismatch": []}
    assert found("diamond-pin/tiffs", pin | {"correction.beam": "borders"}) == {}
    for path in ("aps-tooth/tooth.h5", "helsinki-walnut/walnut.h5", "diamond-diad/k11-18014.nxs"):
        assert found(path, {}) == {}
    assert found("neutron-rods/sinogram.tif", {"input.values": "counts", "input.angle_last_deg": 360}) == {}
    dendrite = {"input.values": "line_integrals", "input.angles": public_data / "diamond-dendrite" / "angles.txt"}
    assert found("diamond-dendrite/sinogram.tif", dendrite) == {}
