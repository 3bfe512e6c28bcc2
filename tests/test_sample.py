"""recon-sample, checked with independent readers and scikit-image, and its parameter files with recon."""

import re
import resource
import shlex

import h5py
import numpy as np
import pytest
import tifffile
from generator import recon_sample
from scipy.ndimage import find_objects, gaussian_filter, label, maximum_filter, minimum_filter
from support import ROOT, read_volume, relative_rms

SMALL = ("--width", 65, "--rows", 3, "--views", 40)
ROUGH = ("--noise", 0.01, "--stripes", 0.02, "--zingers", 0.02, "--zinger-size", 2, "--jitter", 1)


def frames(path):
    with h5py.File(path) as file:
        return [file[f"exchange/{name}"][:] for name in ("data", "data_white", "data_dark")]


def transmission(path):
    data, flats, darks = (stack.astype(float) for stack in frames(path))
    return (data - darks.mean(0)) / (flats.mean(0) - darks.mean(0))


def inside_away_from_edges(truth):
    return (truth > 0) & (maximum_filter(truth, 5) == minimum_filter(truth, 5))


@pytest.mark.parametrize("row", [60, 3])
def test_scikit_image_reconstructs_the_truth(tmp_path, row):
    iradon = pytest.importorskip("skimage.transform").iradon
    recon_sample(tmp_path, "--width", 129, "--rows", 121, "--center", 64, "s.h5", "--truth", row, "truth.raw")
    with h5py.File(tmp_path / "s.h5") as file:
        angles = file["exchange/theta"][:]
    truth = np.fromfile(tmp_path / "truth.raw", np.float32).reshape(129, 129)
    result = iradon(-np.log(transmission(tmp_path / "s.h5")[:, row]).T, angles)
    assert relative_rms(result, truth, inside_away_from_edges(truth)) < 0.02
    assert relative_rms(result[::-1], truth, inside_away_from_edges(truth)) > 0.1


@pytest.mark.parametrize("name", ["scan.h5", "series/", 'a "b" #c\'s; d.hdf5'])
def test_its_parameter_file_reconstructs_the_truth(cpu, tmp_path, name):
    recon_sample(tmp_path, "--width", 128, "--rows", 3, "--span", -180, name, "--truth", 1, "truth.tif")
    (parameters,) = tmp_path.glob("*.ini")
    volume = cpu.raw(parameters, "--set", "output.path=out", "--set", "run.backend=cpu", folder="out").volume
    truth = tifffile.imread(tmp_path / "truth.tif")
    assert relative_rms(volume[1], truth, inside_away_from_edges(truth)) < 0.02


def test_the_parameter_file_of_a_cone_reconstructs_the_truth(cpu, tmp_path):
    recon_sample(tmp_path, "--width", 128, "--rows", 33, "--source-distance", 363, "s.h5", "--truth", 16, "truth.tif")
    keys = {"output.path": "out", "run.backend": "cpu", "input.rows": "16:17"}
    volume = cpu.raw("s.ini", *cpu.arguments(keys), "--strict", folder="out").volume
    truth = tifffile.imread(tmp_path / "truth.tif")
    assert relative_rms(volume[0], truth, inside_away_from_edges(truth)) < 0.02


@pytest.mark.parametrize("example", sorted((ROOT / "samples").glob("*.ini")), ids=lambda path: path.stem)
def test_examples_run_as_their_comments_say(cpu, tmp_path, example):
    generate, reconstruct = (
        shlex.split(line) for line in re.findall(r"^#\s+(recon.*)", example.read_text(), re.M)[-2:]
    )
    recon_sample(tmp_path, *generate[1:], "--rows", 4)
    cpu.raw(example, *reconstruct[2:], "--set", "output.path=out", "--set", "run.backend=cpu")
    volume = read_volume(tmp_path / "out")
    middle = volume.shape[1] // 2
    assert np.isfinite(volume).all() and volume[:, middle, middle].min() > volume[:, 0, 0].max()


def test_format_and_threads_change_nothing_but_the_seed_does(tmp_path):
    recon_sample(tmp_path, *SMALL, *ROUGH, "--threads", 1, "one.h5")
    recon_sample(tmp_path, *SMALL, *ROUGH, "--threads=5", "series")
    recon_sample(tmp_path, *SMALL, *ROUGH, "--seed", 2, "other.h5")
    for prefix, expected in zip(("view", "flat", "dark"), frames(tmp_path / "one.h5"), strict=True):
        series = [tifffile.imread(path) for path in sorted(tmp_path.glob(f"series/{prefix}_*.tif"))]
        assert expected.dtype == np.uint16 and np.array_equal(series, expected)
    assert np.mean(frames(tmp_path / "one.h5")[0] != frames(tmp_path / "other.h5")[0]) > 0.9


def test_artefacts_have_their_stated_size(tmp_path):
    def ratio(*options):
        recon_sample(tmp_path, "--width", 500, "--rows", 2, "--views", 200, "--overwrite", "s.h5", *options)
        return frames(tmp_path / "s.h5")[0] - 100.0

    clean = ratio()
    assert np.std((ratio("--noise", 0.02) - clean) / np.sqrt(clean * 40000)) == pytest.approx(0.02, rel=0.02)
    assert np.mean(ratio("--zingers", 0.005) - clean > 10000) == pytest.approx(0.005, rel=0.1)
    gain = np.mean(ratio("--stripes", 0.04) / clean - 1, axis=(0, 1))
    assert np.mean(gain != 0) == pytest.approx(0.2, abs=0.05) and 0.035 < np.abs(gain).max() < 0.0401


def phantom(field):
    """x, y, z, radius and attenuation of the cylinder and of each ball, in pixels, from the tables of phantom.c."""
    source = (ROOT / "samples" / "phantom.c").read_text()
    body, *cell = np.array([text.split(",") for text in re.findall(r"\{((?:[-\d. ]+,){4}[-\d. ]+)\}", source)], float)
    balls = []
    for level in range(-3, 4):
        for x, y, z, radius, mu in cell:
            turned = complex(x, y) * np.exp(1j * level * np.pi * (3 - np.sqrt(5)))
            balls.append([turned.real, turned.imag, z + 0.7 * level, radius, mu])
    units = np.array([field] * 4 + [0.5 / field])
    return body * units, balls * units


def traced(angles_deg, tilt_deg=0, across=0, down=0, scale=1):
    """The line integrals of POSED. Four rays a pixel are each turned back into the sample's frame."""
    theta, across, down, scale = (np.reshape(x, (-1, 1, 1)) for x in (np.deg2rad(angles_deg), across, down, scale))
    columns, rows = (np.arange(4 * 48) - 1.5) / 4 - 22.25 - across, np.arange(31)[:, None] - 15 - down
    upright = (columns + 1j * rows) * np.exp(1j * np.deg2rad(tilt_deg))

    def chords(x, y, z, radius, mu):
        s = upright.real - x * np.cos(theta) - y * np.sin(theta)
        return 2 * mu * np.sqrt(np.maximum(radius**2 - s**2 - (upright.imag - z) ** 2, 0))

    (x, y, _, radius, mu), balls = phantom(22.75)
    total = chords(x, y, upright.imag, radius, mu) + sum(chords(*ball[:3], ball[3] * scale, ball[4]) for ball in balls)
    return total.reshape(len(theta), 31, 48, 4).mean(3)


POSED = ("--width", 48, "--rows", 31, "--views", 9, "--center", 22.25)
ANGLES, ELAPSED = np.arange(9) * 20, np.linspace(0, 1, 9)


@pytest.mark.parametrize(
    ("options", "pose"),
    [
        ("--tilt 4", {"tilt_deg": 4}),
        ("--tilt -40", {"tilt_deg": -40}),
        ("--drift 3", {"across": 3 * ELAPSED - 1.5}),
        ("--vertical-drift -4", {"down": 2 - 4 * ELAPSED}),
        ("--reverse", {"angles_deg": -ANGLES}),
        ("--shrink 0.6", {"scale": 1 - 0.6 * ELAPSED}),
    ],
)
def test_each_pose_equals_traced_rays(tmp_path, options, pose):
    recon_sample(tmp_path, *POSED, *options.split(), "s.h5")
    measured = -np.log(transmission(tmp_path / "s.h5"))
    assert np.abs(measured - traced(**{"angles_deg": ANGLES} | pose)).max() < 2e-4
    assert np.abs(measured - traced(ANGLES)).max() > 0.05
    with h5py.File(tmp_path / "s.h5") as file:
        assert np.array_equal(file["exchange/theta"], ANGLES)


@pytest.mark.parametrize("tilt", [0, 20])
def test_a_cone_equals_traced_rays(tmp_path, tilt):
    recon_sample(tmp_path, *POSED, "--source-distance", 60, "--center-row", 11, "--span", 180, "--tilt", tilt, "s.h5")
    (x, y, _, radius, mu), balls = phantom(22.75 * np.cos(np.arctan(22.75 / 60)))
    pixels = ((np.arange(4 * 48) - 1.5) / 4 - 22.25 + 1j * (np.arange(31)[:, None] - 15)) * np.exp(
        1j * np.deg2rad(tilt)
    )
    rays = np.stack([pixels.real, np.full(pixels.shape, 60), pixels.imag + 4], -1)
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)

    def chords(theta, x, y, z, radius, mu, axes=3):
        turned = complex(x, y) * np.exp(-1j * theta)
        apart, along = np.array([turned.real, turned.imag + 60, z])[:axes], rays[..., :axes]
        squared = np.sum(along**2, -1)
        return 2 * mu * np.sqrt(np.maximum(radius**2 - apart @ apart + (along @ apart) ** 2 / squared, 0) / squared)

    expected = [chords(t, x, y, 0, radius, mu, 2) + sum(chords(t, *b) for b in balls) for t in np.deg2rad(ANGLES)]
    assert np.abs(-np.log(transmission(tmp_path / "s.h5")) - np.reshape(expected, (9, 31, 48, 4)).mean(3)).max() < 2e-3
    assert (
        "beam = cone\nsource_distance_mm = 6\npixel_size_um = 100\ncenter_row = 11\n"
        in (tmp_path / "s.ini").read_text()
    )


@pytest.mark.parametrize("lean", [25, -60])
def test_a_plate_equals_its_true_slices_projected(tmp_path, lean):
    plate = (
        "--width",
        160,
        "--rows",
        140,
        "--views",
        5,
        "--laminography",
        lean,
        "--center-row",
        65.5,
        "--center",
        80.5,
    )
    recon_sample(tmp_path, *plate, "s.h5")
    y, x = np.mgrid[79.5:-80:-1, -79.5:80]
    expected, a = np.zeros((5, 140, 160)), np.deg2rad(lean)
    for row in range(55, 77):
        recon_sample(tmp_path, *plate, "--overwrite", "--truth", row, "t.tif")
        mu = tifffile.imread(tmp_path / "t.tif")
        for view, theta in zip(expected, np.deg2rad(np.arange(5) * 72), strict=True):
            s, d = x * np.cos(theta) + y * np.sin(theta), y * np.cos(theta) - x * np.sin(theta)
            r, c = 65.5 + (row - 65.5) * np.cos(a) + d * np.sin(a), 80.5 + s
            for i, j in np.ndindex(2, 2):
                near_r, near_c = np.floor(r).astype(int) + i, np.floor(c).astype(int) + j
                weights = mu * (1 - abs(r - near_r)) * (1 - abs(c - near_c))
                np.add.at(view, (near_r[mu != 0], near_c[mu != 0]), weights[mu != 0])
    measured = gaussian_filter(-np.log(transmission(tmp_path / "s.h5")), (0, 1, 1))
    expected = gaussian_filter(expected, (0, 1, 1))
    assert relative_rms(measured, expected) < 0.02 and relative_rms(measured, expected[::-1]) > 0.1
    assert f"laminography_deg = {lean}\ncenter_row = 65.5\n" in (tmp_path / "s.ini").read_text()


def test_the_shift_files_say_where_each_view_lies(tmp_path):
    motion = ("--jitter", 1.5, "--drift", 2, "--vertical-jitter", 0.5, "--vertical-drift", -3)
    recon_sample(tmp_path, *POSED, *motion, "--tilt", 10, "s.h5")
    across, down = (np.loadtxt(tmp_path / f"s_{key}.txt") for key in ("shifts", "vertical_shifts"))
    assert np.abs(-np.log(transmission(tmp_path / "s.h5")) - traced(ANGLES, 10, across, down)).max() < 2e-4
    recon_sample(tmp_path, "--width", 4, "--views", 4000, *motion, "long.h5")
    time = np.linspace(-0.5, 0.5, 4000)
    jitter = [
        np.loadtxt(tmp_path / f"long_{key}.txt") - d * time for key, d in (("shifts", 2), ("vertical_shifts", -3))
    ]
    assert np.sqrt(np.mean(np.square(jitter), 1)) == pytest.approx([1.5, 0.5], rel=0.05)
    assert abs(np.corrcoef(jitter)[0, 1]) < 0.06 and abs(np.corrcoef(jitter[0][1:], jitter[0][:-1])[0, 1]) < 0.06


def test_the_truth_of_a_time_series_is_that_of_its_view(tmp_path):
    recon_sample(tmp_path, *POSED, "--shrink", 0.8, "--tilt", 5, "--drift", 3, "--at-view", 4, "--truth", 17, "t.tif")
    (x, y, _, radius, mu), balls = phantom(22.75)
    points = np.arange(48) - 23.5 - 1j * (np.arange(48)[:, None] - 23.5)
    expected = mu * (np.abs(points - complex(x, y)) < radius)
    for x, y, z, radius, mu in balls:
        expected = expected + mu * (np.hypot(np.abs(points - complex(x, y)), 2 - z) < 0.6 * radius)
    assert relative_rms(tifffile.imread(tmp_path / "t.tif"), expected) < 1e-6


def test_hardening_is_undone_by_its_polynomial(tmp_path):
    recon_sample(tmp_path, *POSED, "--hardening", 0.7, "s.h5")
    measured = -np.log(transmission(tmp_path / "s.h5"))
    assert np.abs(measured + 0.7 * measured**2 - traced(ANGLES)).max() < 2e-4


def test_flips_exposures_and_sums_change_only_their_frames(tmp_path):
    def made(*options):
        recon_sample(tmp_path, *SMALL, "--overwrite", "s.h5", *options)
        return frames(tmp_path / "s.h5")

    plain = made(*ROUGH)
    for options, axes in (["--flip"], 2), (["--vertical-flip"], 1), (["--flip", "--vertical-flip"], (1, 2)):
        for flipped, stack in zip(made(*ROUGH, *options), plain, strict=True):
            assert np.array_equal(flipped, np.flip(stack, axes))
    (data, flats, darks), other = made(), made("--flat-exposure", 0.25, "--dark-sum", 16)
    assert np.array_equal(other[0], data) and np.array_equal(other[2], 16 * darks)
    assert np.abs(other[1] - 100.0 - 0.25 * (flats - 100.0)).max() <= 0.625


def test_large_zingers_are_squares(tmp_path):
    size = ("--width", 200, "--rows", 40, "--views", 100)
    recon_sample(tmp_path, *size, "clean.h5")
    recon_sample(tmp_path, *size, "--zingers", 0.01, "--zinger-size", 4, "s.h5")
    struck = frames(tmp_path / "s.h5")[0] != frames(tmp_path / "clean.h5")[0]
    assert [struck.mean(), struck[:, 0].mean()] == [pytest.approx(0.01, rel=0.15), pytest.approx(0.01, rel=0.5)]
    shapes = [frame[spot].shape for frame in struck for spot in find_objects(label(frame)[0])]
    assert shapes.count((4, 4)) > 0.75 * len(shapes), "the others are cut by an edge, or touch"


MENDED = [
    "--jitter 1.5 --drift 3",
    "--tilt 5 --drift 2 --vertical-jitter 1 --vertical-drift 4",
    "--flip --vertical-flip --reverse --hardening 0.5 --flat-exposure 0.5 --dark-sum 20",
]


@pytest.mark.parametrize("defects", MENDED)
def test_the_keys_left_off_in_its_parameter_file_mend_the_defects(cpu, tmp_path, defects):
    recon_sample(tmp_path, "--width", 96, "--rows", 32, *defects.split(), "s.h5", "--truth", 18, "truth.tif")
    (tmp_path / "mended.ini").write_text(re.sub("^; ", "", (tmp_path / "s.ini").read_text(), flags=re.M))
    truth, errors = tifffile.imread(tmp_path / "truth.tif"), []
    for name in ("s", "mended"):
        keys = {"output.path": name, "run.backend": "cpu", "input.rows": "18:19"}
        volume = cpu.raw(f"{name}.ini", *cpu.arguments(keys), folder=name).volume
        errors.append(relative_rms(volume[0], truth, inside_away_from_edges(truth)))
    assert errors[1] < 0.02 and errors[0] > 3 * errors[1]


def test_files_are_replaced_only_on_request(tmp_path):
    recon_sample(tmp_path, *SMALL, "series")
    assert "--overwrite" in recon_sample(tmp_path, *SMALL, "series", status=2).stderr
    assert "series.ini exists" in recon_sample(tmp_path, *SMALL, "series.h5", status=2).stderr
    (tmp_path / "moved_shifts.txt").write_text("mine")
    assert "moved_shifts.txt exists" in recon_sample(tmp_path, *SMALL, "--drift", 1, "moved.h5", status=2).stderr
    recon_sample(tmp_path, *SMALL, "--views", 10, "--overwrite", "series")
    assert len(list(tmp_path.glob("series/view_*"))) == 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name the scan"),
        ("a.h5 b.h5", "second scan"),
        ("a.h5 --wide 3", "unknown option --wide"),
        ("a.h5 --width", "needs a value"),
        ("a.h5 --width 64.5", "whole number"),
        ("a.h5 --noise nan", "from 0 to 1"),
        ("a.h5 --center 256", "off the detector"),
        ("--truth 256 t.raw", "off the detector"),
        ("a.h5 --views 10 --at-view 10", "past the last view"),
        ("a.h5 --tilt 46", "from -45 to 45"),
        ("a.h5 --source-distance 200", "at least the width"),
        ("a.h5 --source-distance 900 --laminography 30", "does not go with"),
        ("--truth 3", "a row and a file"),
    ],
)
def test_bad_usage_writes_nothing(tmp_path, arguments, message):
    assert message in recon_sample(tmp_path, *arguments.split(), status=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_failed_write_leaves_no_scan(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))

    assert "cannot write s.h5" in recon_sample(tmp_path, *SMALL, "s.h5", status=1, preexec_fn=limit).stderr
    assert not list(tmp_path.iterdir())


def test_the_manual_has_every_option(tmp_path):
    page = (ROOT / "man" / "recon-sample.1").read_text().replace("\\-", "-")
    assert set(re.findall(r"--[\w-]+", recon_sample(tmp_path, "--help").stdout)) == set(re.findall(r"--[\w-]+", page))
