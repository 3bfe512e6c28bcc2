"""output.content = sinograms, and a folder of them as the input."""

import shutil

import h5py
import numpy as np
import pytest
import tifffile
from folders import FORMATS, SHARED_FORMATS, assert_same_folder, edit_record, small_scan, stamps, the_error
from phantoms import DARK, FLAT, INTEGRALS, add_noise, write_ball_scan, write_integrals
from support import assert_same_voxels, read_volume, relative_rms

SINOGRAMS = {"output.content": "sinograms"}
BESIDE = ["angles.txt", "preview.png", "recon.ini", "recon.json", "report.html"]
FILES = {
    "tiff": ["sinogram_00002.tif", "sinogram_00003.tif"],
    "tiff-stack": ["sinograms.tif"],
    "hdf5": ["sinograms.h5"],
    "hdf5-parts": ["sinograms.h5", "sinograms_part_00.h5", "sinograms_part_01.h5"],
    "raw": ["sinograms.vol", "sinograms.vol.info"],
}


def read_sinograms(folder):
    return read_volume(folder, "sinograms", "sinogram")


def line_integrals(scan):
    return -np.log((scan.data - DARK) / (FLAT - DARK)).swapaxes(0, 1)


@pytest.mark.parametrize("form", FORMATS)
def test_each_format_holds_the_line_integrals_and_reads_back(recon, scan, form):
    keys = {"input.rows": "2:4", "input.exclude": "5"}
    stored = recon(scan, keys | SINOGRAMS | {"output.format": form})
    assert sorted(path.name for path in stored.folder.iterdir()) == sorted(FILES[form] + BESIDE)
    assert relative_rms(read_sinograms(stored.folder), np.delete(line_integrals(scan)[2:4], 5, axis=1)) < 1e-6
    assert list(np.loadtxt(stored.folder / "angles.txt")) == list(np.delete(scan.angles, 5))
    assert [stored.record[key] for key in ("content", "units", "shape")] == ["sinograms", "dimensionless", [2, 23, 32]]
    assert "2 sinograms of 32 &times; 23 pixels" in (stored.folder / "report.html").read_text()

    again, direct = recon(stored.folder), recon(scan, keys)
    assert_same_voxels(again.volume, direct.volume)
    assert stamps(again.folder).keys() == stamps(direct.folder).keys()


CORRECTIONS = {
    "found centre": {"geometry.center": None, "input.rows": "3:5", "correction.rings": "stripes"},
    "binned": {"input.binning": 3, "input.columns": "4:62", "geometry.angle_offset_deg": 1 / 3},
    "shifted": {"geometry.shifts": "shifts.txt", "input.views": "1::2", "input.binning": 2},
    "stepped": {"input.rows": "1::3", "correction.zingers": 0.1, "correction.min_transmission": 0.5},
}


@pytest.mark.parametrize(
    "before, after",
    [
        ("found centre", {}),
        ("binned", {"reconstruction.filter": "none"}),
        ("binned", {"output.units": "per_cm", "denoise.method": "tv", "denoise.tv_iterations": 3}),
        ("shifted", {"output.type": "uint16"}),
        ("stepped", {"reconstruction.method": "sirt", "reconstruction.iterations": 3}),
    ],
)
def test_the_folder_alone_gives_the_volume_of_the_scan(recon, path, before, after):
    scan = add_noise(write_ball_scan(path, rows=9, views=70), 1e4)
    np.savetxt(path.parent / "shifts.txt", np.random.default_rng(1).normal(0, 0.4, 70))
    keys = CORRECTIONS[before] | {"geometry.pixel_size_um": 0.7}
    again, direct = recon(recon(scan, keys | SINOGRAMS).folder, after), recon(scan, keys | after)
    assert_same_voxels(again.volume, direct.volume)
    for key in ("first_row", "row_step", "voxel_size_um", "units", "range", "tv_weight"):
        assert again.record[key] == direct.record[key]


def test_angles_come_back_to_the_last_bit(cpu, scan):
    keys = SINOGRAMS | {"geometry.angle_offset_deg": 0.1}
    first = cpu(scan, keys)
    exact = first.record["sinograms"]["angles_rad"]
    assert list(np.loadtxt(first.folder / "angles.txt") * (np.pi / 180)) != exact
    assert cpu(first.folder, SINOGRAMS).record["sinograms"] == first.record["sinograms"]


def test_phase_retrieval_can_follow_later(recon, scan):
    beam = {"geometry.pixel_size_um": 1, "geometry.energy_kev": 20, "geometry.propagation_distance_mm": 10}
    paganin = {"phase.method": "paganin", "phase.delta_beta": 50}
    later = recon(recon(scan, beam | SINOGRAMS).folder, paganin)
    assert relative_rms(later.volume, recon(scan, beam | paganin).volume) < recon.rounding
    stepped = recon(scan, beam | SINOGRAMS | {"input.rows": "::2"})
    assert "lie 2 rows apart" in the_error(recon(stepped.folder, paganin, status=2))


def test_keys_and_an_edited_angle_list_overrule_the_record(cpu, scan):
    folder = cpu(scan, SINOGRAMS).folder
    keys = {"geometry.center": 15, "input.angle_step_deg": -7.5}
    expected = cpu(scan, keys).volume
    assert_same_voxels(cpu(folder, keys).volume, expected)
    np.savetxt(folder / "angles.txt", -scan.angles)
    assert_same_voxels(cpu(folder, {"geometry.center": 15}).volume, expected)


@pytest.mark.parametrize("checks", ["yes", "no"])
def test_no_centre_is_needed(cpu, path, checks):
    noise = np.random.default_rng(0).normal(0, 0.01, (20, 2, 32)).astype(np.float32)
    write_integrals(path, noise, np.arange(20) * 3)
    cpu(path, INTEGRALS, status=3)
    stored = cpu(path, INTEGRALS | SINOGRAMS | {"input.checks": checks})
    assert_same_voxels(read_sinograms(stored.folder), noise.swapaxes(0, 1))
    assert stored.record["center"] is None and stored.record["sinograms"]["center"] is None
    assert "Centre used" not in (stored.folder / "report.html").read_text()
    assert "nothing to do" in cpu.raw(stored.folder / "recon.ini").stderr


def test_integer_sinograms_come_back_as_line_integrals(recon, scan):
    stored = recon(scan, SINOGRAMS | {"output.type": "uint16", "output.format": "hdf5"})
    low, high = stored.record["range"]
    step = (high - low) / 65535
    assert np.abs(low + step * read_sinograms(stored.folder) - line_integrals(scan)).max() < 0.51 * step
    with h5py.File(stored.folder / "sinograms.h5") as file:
        assert file["entry/data/data"].attrs["long_name"] == "line integral"
    assert relative_rms(recon(stored.folder).volume, recon(scan).volume) < recon.rounding


@pytest.mark.parametrize("form", SHARED_FORMATS)
def test_shards_caps_and_resumes_give_the_same_folder(recon, scan, out, form):
    keys = SINOGRAMS | {"geometry.center": None, "output.format": form, "output.type": "uint8"}
    whole = recon(scan, keys).folder
    keys |= {"output.path": out}
    recon(scan, keys | {"run.devices": "0,0"}, "--shard", "1/2")
    assert "is unfinished" in the_error(recon(out, status=3))
    recon(scan, keys | {"run.host_memory": "8M", "run.threads": 1}, "--shard", "0/2")
    assert_same_folder(out, whole)
    for lost in [min(out.glob("sinogram*_*")), out / "angles.txt"]:
        lost.unlink()
    recon(scan, keys)
    assert_same_folder(out, whole)


def test_a_range_of_rows_is_a_part_of_the_whole(recon, scan):
    keys = SINOGRAMS | {"correction.zingers": 0.01, "correction.rings": "mean"}
    part = recon(scan, keys | {"input.rows": "3:6"}).folder
    assert_same_voxels(read_sinograms(part), read_sinograms(recon(scan, keys).folder)[3:6])


def test_keys_of_later_steps_are_idle(cpu, scan):
    later = {"reconstruction.method": "tv", "denoise.method": "tv", "output.units": "per_cm"}
    result = cpu(scan, SINOGRAMS | later)
    for key in later:
        assert f"{key} has no effect with output.content = sinograms" in result.stderr
    assert_same_folder(result.folder, cpu(scan, SINOGRAMS).folder)


def test_each_content_owns_only_its_own_names(cpu, scan, out):
    out.mkdir()
    keys = {"output.path": out, "output.overwrite": "yes"}
    (out / "angles.txt").write_text("mine")
    tifffile.imwrite(out / "sinogram_00000.tif", np.ones((4, 4)))
    cpu(scan, keys)
    for name in ("angles.txt", "sinogram_00000.tif"):
        assert "is not overwritten" in the_error(cpu(scan, keys | SINOGRAMS, status=2))
        (out / name).unlink()
    assert_same_folder(cpu(scan, keys | SINOGRAMS).folder, cpu(scan, SINOGRAMS).folder)
    assert_same_folder(cpu(scan, keys).folder, cpu(scan).folder)


def test_a_result_does_not_outlive_a_change_of_its_sinograms(cpu, tmp_path, out):
    scan = small_scan(tmp_path, rows=2)
    np.savetxt(tmp_path / "shifts.txt", np.linspace(0, 1, 24))
    cpu(cpu(scan, SINOGRAMS).folder, {"output.path": out})
    for change in ({"geometry.center": 15}, {"geometry.shifts": "shifts.txt"}):
        other = cpu(scan, SINOGRAMS | change).folder
        assert "other parameters" in the_error(cpu(other, {"output.path": out}, status=2))


def test_what_does_not_fit_the_folder_is_refused(cpu, scan, out):
    folder = cpu(scan, SINOGRAMS).folder
    for keys in ({"input.values": "volume"}, {"input.values": "counts"}, {"input.order": "projections"}):
        assert "holds sinograms" in the_error(cpu(folder, keys, status=2))
    shutil.copytree(folder, out)
    edit_record(out, lambda record: record["sinograms"]["angles_rad"].pop())
    assert "recon.json is damaged" in the_error(cpu(out, status=3))
    (folder / "sinogram_00009.tif").unlink()
    assert "states 10 x 24 x 32" in the_error(cpu(folder, status=3))
