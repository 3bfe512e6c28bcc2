"""recon-sample, checked with independent readers and scikit-image, and its parameter files with recon."""

import re
import resource
import shlex

import h5py
import numpy as np
import pytest
import tifffile
from generator import recon_sample
from scipy.ndimage import maximum_filter, minimum_filter
from support import ROOT, read_volume, relative_rms

SMALL = ("--width", 65, "--rows", 3, "--views", 40)
ROUGH = ("--noise", 0.01, "--stripes", 0.02, "--zingers", 0.002)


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


def test_files_are_replaced_only_on_request(tmp_path):
    recon_sample(tmp_path, *SMALL, "series")
    assert "--overwrite" in recon_sample(tmp_path, *SMALL, "series", status=2).stderr
    assert "series.ini exists" in recon_sample(tmp_path, *SMALL, "series.h5", status=2).stderr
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
    assert set(re.findall(r"--\w+", recon_sample(tmp_path, "--help").stdout)) == set(re.findall(r"--\w+", page))
