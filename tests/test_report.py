"""report.html as a browser sees it, and --strict."""

import base64
import html
import io
import re

import numpy as np
import pytest
import skimage.io
from browser import needs_chromium, open_page
from folders import CLIPPING, assert_same_folder, the_error
from report_scans import shutter_scan, sound_scan

HOSTILE_NAME = """<img src=x onerror="alert('&amp;')"><script>\u00b5<!--  \udcb5.h5"""
OWN_TAGS = """html head meta title style body header footer h1 h2 h3 p b code small span div figure figcaption img
    dl dt dd table tbody tr th td svg path text polyline polygon circle"""
OWN_ATTRIBUTES = "lang charset name content http-equiv class style alt src viewBox d x y transform points cx cy r"


def page_of(result):
    return (result.folder / "report.html").read_text()


def pictures(page):
    """The three cuts, the sinogram and the overlay."""
    found = re.findall('src="data:image/png;base64,(.*?)"', page)
    return [skimage.io.imread(io.BytesIO(base64.b64decode(text, validate=True))) for text in found]


def histogram(page):
    """The curve's points: their values, as the axis labels them, and their heights above it."""
    svg = re.search("<svg.*?</svg>", page, re.S)[0]
    places, labels = np.array(re.findall(r"<text x=(\S+) y=\d+>([-\d.e]+)<", svg), float).T
    x, y = np.array([pair.split(",") for pair in re.search("points='(.*?)'", svg)[1].split()], float).T
    return np.polyval(np.polyfit(places, labels, 1), x[2:]), y[0] - y[2:]


@needs_chromium
def test_a_browser_shows_a_name_that_is_html_as_text(cpu, tmp_path):
    result = cpu(shutter_scan(tmp_path, HOSTILE_NAME), {"output.path": "out"})
    page, name = open_page(result.folder / "report.html"), HOSTILE_NAME.replace("\udcb5", "\\xb5")
    assert page["title"] == " ".join(name.split())
    assert page["text"].count(name) == 3, "the heading, the path below it, and input.path"
    assert set(page["tags"]) <= set(OWN_TAGS.split())
    assert {name for name, _ in page["attributes"]} <= set(OWN_ATTRIBUTES.split())

    sources = [value for name, value in page["attributes"] if name == "src"]
    assert [source.split(",")[0] for source in sources] == ["data:image/png;base64"] * 5
    styles = page["style"] + "".join(value for name, value in page["attributes"] if name == "style")
    assert "body" in styles and not re.search(r"url\(|@import|image-set", styles)

    for shown, stored in zip(page["images"], pictures(page_of(result)), strict=True):
        rgb = np.reshape(shown["rgba"], (shown["height"], shown["width"], 4))[..., :3]
        assert stored.std() > 0 and (rgb == np.atleast_3d(stored)).all()
    assert re.search("may be wrong.*views_without_beam.*4 views: 30 to 33.*Three cuts", page["text"], re.S)
    assert page["tags"].count("circle") == 4 and not page["overflows"]


@pytest.mark.parametrize("keys", [{}, {"output.type": "uint8", "output.range": "-0.02, 0.08"}])
def test_the_cuts_are_the_volumes_at_the_stated_grey_scale(cpu, tmp_path, keys):
    result = cpu(sound_scan(tmp_path), keys)
    page, volume = page_of(result), result.volume
    volume = -0.02 + volume * (0.1 / 255) if keys else volume
    black, white = map(float, re.search(r"class=scale>(\S+) <span></span> (\S+)", page).groups())
    for picture, cut in zip(pictures(page)[:3], [volume[4], volume[:, 32], volume[:, :, 32]], strict=True):
        assert np.abs(picture - np.clip(255 * (cut - black) / (white - black), 0, 255)).max() < 1.5
    assert "No fault was found" in page and "class=absent" not in page


@pytest.mark.parametrize("keys", [{}, {"output.type": "uint16", "output.range": "-0.02, 0.08"}])
def test_the_histogram_peaks_at_the_bodys_attenuation(cpu, tmp_path, keys):
    values, heights = histogram(page_of(cpu(sound_scan(tmp_path), keys)))
    assert values[heights.argmax()] == pytest.approx(1 / 64, rel=0.05)


def test_the_histogram_keeps_air_that_has_the_masks_level(cpu, tmp_path):
    values, heights = histogram(page_of(cpu(sound_scan(tmp_path), {"output.type": "uint8", "output.range": "0, 0.05"})))
    assert values[0] == pytest.approx(0, abs=1e-5) and heights[0] > heights[values < 0.01][2:].max()


def test_a_wrong_centre_colours_the_overlay(cpu, tmp_path):
    scan = sound_scan(tmp_path)

    def colour(center):
        overlay = pictures(page_of(cpu(scan, {"geometry.center": center})))[4].astype(float)
        return np.abs(overlay[..., 0] - overlay[..., 1]).mean()

    assert colour(scan.center + 2) > 3 * colour(scan.center) > 0


def test_the_page_has_the_records_parameters_centre_and_times(cpu, tmp_path):
    result = cpu(sound_scan(tmp_path), {"geometry.center": "auto", "reconstruction.filter": "hann"})
    text, record = html.unescape(re.sub("(<[^>]*>)+", " ", page_of(result))), result.record
    assert " reconstruction.filter hann " in text
    assert re.search(rf"geometry.center auto \u2192 +{record['center']:g} ", text)
    assert float(re.search(r"standard error (\S+) \u00b1", text)[1]) == pytest.approx(record["center"], abs=0.1)
    assert f" total {record['seconds']['total']:.3f} " in text


def test_an_unexamined_scan_is_not_called_sound(cpu, tmp_path):
    page = page_of(cpu(shutter_scan(tmp_path), {"input.checks": "no"}))
    assert "was not examined" in page and "No fault" not in page and len(pictures(page)) == 3


def test_strict_changes_only_the_status_and_holds_with_nothing_to_do(cpu, tmp_path):
    scan, keys = shutter_scan(tmp_path), {"output.path": "out"}
    cpu(scan, keys, "--strict", "--dry-run", status=4)
    assert not (tmp_path / "out").exists()
    assert_same_folder(cpu(scan, keys, "--strict", status=4).folder, cpu(scan).folder)
    again = cpu(scan, keys, "--strict", status=4)
    assert "nothing to do" in again.stderr and "[views_without_beam]" in again.stderr
    cpu(scan, keys)


def test_strict_lets_notes_and_other_warnings_pass(cpu, tmp_path):
    result = cpu(sound_scan(tmp_path), CLIPPING | {"denoise.tv_iterations": 3}, "--strict")
    assert [finding["code"] for finding in result.record["findings"]] == ["clipped_voxels"]
    assert "has no effect" in result.stderr and "has no effect" in page_of(result)


def test_strict_fails_only_the_shard_that_completes_the_volume(cpu, tmp_path):
    scan = shutter_scan(tmp_path)
    for shard, status in [("1/2", 0), ("0/2", 4)]:
        cpu(scan, {"output.path": "out"}, "--strict", "--shard", shard, status=status)


@pytest.mark.parametrize("flag", [("--sweep", "geometry.center=1,2"), ("--inspect", "scan.h5")])
def test_strict_is_refused_where_no_volume_is_made(cpu, flag):
    assert f"{flag[0]} does not go with --strict" in the_error(cpu.raw(*flag, "--strict", status=2))
