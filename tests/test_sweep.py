"""--sweep: its slices, its scores, its sheet, and its page as a browser sees it."""

import re

import numpy as np
import pytest
import skimage.io
import tifffile
from browser import needs_chromium, open_page
from folders import the_error
from phantoms import INTEGRALS, Ball, add_noise, foam, write_ball_scan, write_integrals
from scipy.ndimage import gaussian_filter
from support import assert_same_voxels
from test_center import measured_scans
from test_report import pictures

SWEEPS = [
    ("geometry.center", "30:31.1:0.5", {"center_30.00": 30, "center_30.50": 30.5, "center_31.00": 31}, {}),
    (
        "correction.rings",
        "none,stripes",
        {"rings_none": "none", "rings_stripes": "stripes"},
        {"geometry.center": "auto"},
    ),
    ("input.binning", "1,2", {"binning_1": 1, "binning_2": 2}, {"output.type": "uint8"}),
    ("denoise.tv_iterations", "2,9", {"tv_iterations_2": 2, "tv_iterations_9": 9}, {"denoise.method": "tv"}),
]


@pytest.mark.parametrize(("key", "values", "files", "keys"), SWEEPS, ids=[sweep[0] for sweep in SWEEPS])
def test_sweep_equals_runs(recon, tmp_path, key, values, files, keys):
    scan = add_noise(write_ball_scan(tmp_path / "scan.h5", 64, 30), 5000)
    keys = keys | {"input.rows": "4:24"}
    recon(scan, keys | {"output.path": "out"}, "--sweep", f"{key}={values}")
    assert sorted(path.stem for path in (tmp_path / "out_try").glob("*.tif")) == sorted(files)
    assert not (tmp_path / "out").exists()
    for name, value in files.items():
        volume = recon(scan, keys | {key: value}).volume
        assert_same_voxels(tifffile.imread(tmp_path / "out_try" / f"{name}.tif"), volume[len(volume) // 2])


def sweep(runner, scan, *sweeps, keys=None, flags=(), **options):
    words = [word for text in sweeps for word in ("--sweep", text)]
    result = runner(scan, {"output.path": "out", "input.checks": "no"} | (keys or {}), *words, *flags, **options)
    result.folder = result.folder.with_name("out_try")
    return result


def scores(result):
    return {name: float(score) for name, score in re.findall(r"^(\S+) +([\d.]+)", result.stdout, re.M)}


def best(result):
    return re.findall(r"^Best: [\w.]+=(\S+)", result.stdout, re.M)


def sheet_of(result):
    return skimage.io.imread(result.folder / "contact_sheet.png")


def page_of(result):
    return (result.folder / "sweep.html").read_text()


def crop_areas(result):
    """Per trial and crop: first and stop column, first and stop row."""
    found = re.findall(r'alt="columns (\d+):(\d+), rows (\d+):(\d+)"', page_of(result))
    return np.array(found, int).reshape(-1, 3, 4)[:, 1:]


def assert_greys_are(picture, values):
    """But for rounding, wherever they are neither black nor white."""
    assert picture.shape == values.shape
    between = (picture > 0) & (picture < 255)
    line = np.polyfit(values[between], picture[between].astype(float), 1)
    assert between.mean() > 0.5 and line[0] > 0
    assert np.abs(np.clip(np.polyval(line, values), 0, 255) - picture).max() < 0.6


@pytest.fixture
def noisy(path):
    return add_noise(write_ball_scan(path, 96, 1, center=49.2, balls=foam(96, 5, 12)), 20000)


def test_two_keys_give_every_combination(cpu, noisy):
    result = sweep(cpu, noisy, "geometry.center=47:52", "reconstruction.filter=ramp,hann")
    names = {f"center_{c}.00_filter_{f}": (c, f) for f in ("ramp", "hann") for c in range(47, 52)}
    assert list(scores(result)) == list(names)
    for name in ("center_48.00_filter_ramp", "center_47.00_filter_hann"):
        volume = cpu(noisy, dict(zip(("geometry.center", "reconstruction.filter"), names[name], strict=True))).volume
        assert_same_voxels(tifffile.imread(result.folder / f"{name}.tif"), volume[0])
    assert result.stdout.splitlines()[-3:] == [
        "Sharpness cannot judge reconstruction.filter: choose it by eye.",
        "Best: geometry.center=49 (with reconstruction.filter=ramp)",
        "Best: geometry.center=49 (with reconstruction.filter=hann)",
    ]
    sheet = sheet_of(result)
    assert sheet.shape == (8 + 2 * 564, 8 + 5 * 520)
    framed = [[(sheet[300 + 564 * y, 3 + 520 * x :][[0, 521]] == 255).all() for x in range(5)] for y in range(2)]
    assert framed == [[False, False, True, False, False]] * 2


@pytest.mark.parametrize(
    ("sweeps", "message"),
    [
        (["geometry.center=1,2", "Geometry.Center=3,4"], "geometry.center is given twice"),
        (["geometry.center=1,2", "input.binning=1,2", "correction.rings=none,mean"], "at most two keys"),
        (["geometry.center=0:91", "input.binning=1:12"], "91 values times 11 are more than 1000"),
        (["geometry.center=1,2", "denoise.tv_weight=1,2"], "denoise.tv_weight has no effect"),
    ],
)
def test_bad_pairs_are_refused(cpu, scan, sweeps, message):
    result = sweep(cpu, scan, *sweeps, status=2)
    assert message in the_error(result) and not result.folder.exists()


@pytest.mark.parametrize("keys", [{}, {"output.type": "uint16"}])
def test_the_score_is_the_manuals_formula(cpu, noisy, keys):
    result = sweep(cpu, noisy, "geometry.center=45,49", keys=keys)
    inside = np.hypot(*np.mgrid[-47:48, -47:48]) <= 48 - 10
    assert len(scores(result)) == 2
    for name, score in scores(result).items():
        u = gaussian_filter(tifffile.imread(result.folder / f"{name}.tif").astype(float), 2, truncate=3)
        lengths = np.hypot(u[1:, 1:] - u[:-1, :-1], u[1:, :-1] - u[:-1, 1:])[inside]
        assert score == pytest.approx(np.sqrt(np.mean(lengths**2)) / lengths.mean(), abs=2e-4)


@pytest.mark.parametrize(
    ("span", "center", "sample_width"), [(180, 66.3, 128), (360, 61.8, 128), (180, 62.6, 170), (360, 20.4, 200)]
)
def test_the_best_centre_is_the_true_one(cpu, path, span, center, sample_width):
    angles, balls = np.arange(0, span, 1.2), foam(sample_width, 9)
    scan = add_noise(write_ball_scan(path, 128, 1, center=center, angles=angles, balls=balls), 5000)
    result = sweep(cpu, scan, f"geometry.center={int(center) - 3}:{int(center) + 4}:0.5")
    assert [float(value) for value in best(result)] == [pytest.approx(center, abs=0.5)]
    assert "sweep further" not in result.stdout


@pytest.mark.parametrize(
    ("name", "values", "center"),
    [
        ("aps-tooth", "294:298", 295.75),
        ("diamond-pin", "84:88", 85.75),
        ("diamond-dendrite", "627:632:2", 629.25),
        ("neutron-rods", "243:248", 245),
    ],
)
def test_the_best_centre_of_measured_scans(cpu, public_data, name, values, center):
    path, keys = measured_scans(public_data)[name]
    result = sweep(cpu, path, f"geometry.center={values}", keys=keys)
    assert [float(value) for value in best(result)] == [pytest.approx(center, abs=0.5)]


def test_two_judged_keys_have_one_best(cpu, noisy):
    result = sweep(cpu, noisy, "geometry.center=47:52", "input.angle_step_deg=1.15,1.25,1.35")
    assert result.stdout.splitlines()[-1] == "Best: geometry.center=49 input.angle_step_deg=1.25"
    assert result.stdout.count(" best\n") == 1


def test_a_best_value_at_an_end_is_called_so(cpu, noisy):
    assert "=48 (at an end of the range of center" in sweep(cpu, noisy, "geometry.center=44,48,46").stdout


def test_nothing_is_best_where_sharpness_cannot_tell(cpu, noisy, tmp_path):
    smoothed = sweep(cpu, noisy, "denoise.gaussian_sigma_px=0.5,2,4", keys={"denoise.method": "gaussian"})
    assert "cannot judge denoise.gaussian_sigma_px" in smoothed.stdout and "best" not in smoothed.stdout.lower()
    noise = np.random.default_rng(4).normal(0, 0.01, (150, 1, 128))
    empty = write_integrals(tmp_path / "empty.h5", noise, np.arange(150) * 1.2)
    result = sweep(cpu, empty, "geometry.center=58:70", keys=INTEGRALS)
    assert "No value stands out" in result.stdout and "best" not in result.stdout.lower()
    assert list(scores(result).values()) == [pytest.approx(2 / np.sqrt(np.pi), abs=0.04)] * 12
    tiny = sweep(cpu, noisy, "geometry.center=48,49", keys={"reconstruction.size": 12})
    assert tiny.stdout.count(" none\n") == 2 and not best(tiny)
    assert sweep(cpu, noisy, "geometry.center=48,49", flags=["--quiet"]).stdout == ""


@pytest.fixture
def two_wires(path):
    """In a faint rod, at columns and rows (533, 263) and (283, 513) of a slice of 768."""
    balls = [Ball(0, 0, None, 330, 1e-4), Ball(150, 120, None, 4, 0.03), Ball(-100, -130, None, 4, 0.02)]
    return add_noise(write_ball_scan(path, 768, 1, views=200, center=383.5, balls=balls), 1e5)


def test_overviews_are_means_and_crops_show_each_pixel_of_what_differs(cpu, two_wires):
    result = sweep(cpu, two_wires, "geometry.center=380,383.5")
    areas, shown = crop_areas(result), pictures(page_of(result))
    assert (areas[0] == areas[1]).all()
    assert areas[0].reshape(2, 2, 2).mean(2) == pytest.approx(np.array([[533, 263], [283, 513]]), abs=25)
    whole = tifffile.imread(result.folder / "center_383.50.tif").astype(float)
    assert_greys_are(shown[3], whole.repeat(2, 0).repeat(2, 1).reshape(512, 3, 512, 3).mean((1, 3)))
    sheet = sheet_of(result)
    assert np.mean(sheet[30:542, 528:1040] == shown[3]) > 0.99, "all but the crops' outlines"
    for index, (left, right, top, bottom) in enumerate(areas[1]):
        assert_greys_are(shown[4 + index], whole[top:bottom, left:right])
        assert np.array_equal(sheet[550:802, 528 + 260 * index :][:, :252], shown[4 + index].repeat(2, 0).repeat(2, 1))


def test_crops_show_the_same_place_at_any_binning_and_size(cpu, two_wires):
    areas = crop_areas(sweep(cpu, two_wires, "input.columns=all,64:704", "reconstruction.size=auto,600"))
    from_the_axis = areas - np.reshape([384, 320, 300, 300], (4, 1, 1))
    assert (from_the_axis[:, 0] == from_the_axis[0, 0]).all()
    two_wires.data, two_wires.flats, two_wires.darks = (
        frames.repeat(2, 1) for frames in (two_wires.data, two_wires.flats, two_wires.darks)
    )
    binned, fine = crop_areas(sweep(cpu, two_wires.save(), "input.binning=2,1"))
    assert np.abs(2 * binned - fine).max() <= 1 and fine[0, 1] - fine[0, 0] == 126


@needs_chromium
def test_the_sliders_choose_a_slice_and_html_stays_text(cpu, noisy, tmp_path):
    hostile = tmp_path / "<img src=x onerror=alert(1)><script>&amp;<!--.txt"
    np.savetxt(hostile, np.zeros(len(noisy.angles)))
    np.savetxt(tmp_path / "shaky.txt", np.random.default_rng(0).normal(0, 2, len(noisy.angles)))
    result = sweep(cpu, noisy, "geometry.center=47,49,51", f"geometry.shifts=shaky.txt,{hostile.name}")
    file = result.folder / "sweep.html"
    stored = pictures(page_of(result))

    page = open_page(file)
    assert page["text"].count(str(hostile)) == 2, "the verdict, and the heading of the best slice"
    assert re.findall(r"sharpness (.*)", page["text"]) == [f"{max(scores(result).values()):.4f} best"]
    assert [page["tags"].count(tag) for tag in ("script", "img", "input", "i")] == [1, 6, 2, 3 + 2]
    assert not [name for name, _ in page["attributes"] if name.startswith("on")] and not page["overflows"]
    assert all(value.startswith("data:image/png") for name, value in page["attributes"] if name == "src")
    for shown, picture in zip(page["images"], stored, strict=True):
        assert picture.std() > 0 and np.array_equal(shown["rgba"][::4], picture.ravel())

    move = """<script>document.querySelectorAll("input").forEach((slider, key) => {
        slider.value = [2, 0][key];
        slider.dispatchEvent(new Event("input", {bubbles: true}));
    })</script>"""
    file.write_text(file.read_text() + move)
    assert re.findall(r"in (center_\S+)\.tif", open_page(file)["text"]) == ["center_51.00_shifts_shaky.txt"]


def test_a_users_files_stay(cpu, scan):
    folder = sweep(cpu, scan, "geometry.center=14,15").folder
    (folder / "center_14.00.tif").rename(folder / "keep.tif")
    tifffile.imwrite(folder / "center_marked.tif", np.ones((4, 4), np.float32), imagej=True)
    for name in ("sweep.html", "download.partial"):
        (folder / name).write_text("mine")
    names = ("keep.tif", "center_marked.tif", "sweep.html", "download.partial")
    before = [(folder / name).read_bytes() for name in names]
    assert "sweep.html is not recon's" in sweep(cpu, scan, "input.binning=1,2").stderr
    assert [(folder / name).read_bytes() for name in names] == before
    assert {path.name for path in folder.iterdir()} == {*names, "binning_1.tif", "binning_2.tif", "contact_sheet.png"}

    (folder / "center_marked.tif").rename(folder / "binning_2.tif")
    assert "would replace" in the_error(sweep(cpu, scan, "input.binning=1,2", status=2))
    assert (folder / "binning_2.tif").read_bytes() == before[1] and (folder / "binning_1.tif").exists()
