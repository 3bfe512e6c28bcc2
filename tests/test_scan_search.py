"""Sound scans whose files or parts take some finding, and the hints where they cannot be found."""

import h5py
import numpy as np
import pytest
from scan_forms import (
    ANGLES,
    DARKS,
    FLATS,
    FRAME_ANGLES,
    ROWS,
    STEP,
    VIEWS,
    WIDTH,
    assert_refused,
    assert_usual,
    exchange,
    exchange_without_views,
    nxtomo,
    run,
    source_file,
    store,
    tiff_keys,
    tiff_series,
    virtual_in_parts,
    write_pages,
)
from support import assert_same_voxels


def with_virtual_angles(folder, angles):
    folder.mkdir()
    layout = h5py.VirtualLayout(angles.shape, angles.dtype)
    layout[:] = source_file(folder / "motors.h5", angles)
    with h5py.File(nxtomo(folder / "scan.h5"), "a") as file:
        del file["entry0000/sample/rotation_angle"]
        file.create_virtual_dataset("entry0000/sample/rotation_angle", layout)
    return folder / "scan.h5"


def with_unlimited_frames(folder, frames):
    folder.mkdir()
    block, unlimited = (10, ROWS, WIDTH), h5py.h5s.UNLIMITED
    for part in range(len(frames) // 10):
        source_file(folder / f"part_{part}.h5", frames[10 * part :][:10])
    creation, space = h5py.h5p.create(h5py.h5p.DATASET_CREATE), h5py.h5s.create_simple(block, (unlimited, ROWS, WIDTH))
    space.select_hyperslab((0, 0, 0), (unlimited, 1, 1), (10, 1, 1), block)
    creation.set_virtual(space, b"part_%b.h5", b"frames", h5py.h5s.create_simple(block))
    with exchange_without_views(folder / "scan.h5") as file:
        h5py.h5d.create(file["exchange"].id, b"data", h5py.h5t.STD_U16LE, space, creation).close()
    return folder / "scan.h5"


@pytest.mark.parametrize(
    ("write", "own", "other"),
    [
        (with_virtual_angles, FRAME_ANGLES, FRAME_ANGLES + 40),
        (with_unlimited_frames, VIEWS, VIEWS[:20]),
        (with_unlimited_frames, VIEWS, np.concatenate([VIEWS, VIEWS])),
    ],
)
def test_a_linked_scan_has_its_own_sources_from_any_folder(cpu, tmp_path, write, own, other):
    scan = write(tmp_path / "own", own)
    write(tmp_path / "other", other)
    (tmp_path / "linked.h5").symlink_to(scan)
    for path in (scan, tmp_path / "linked.h5"):
        for folder in (tmp_path, tmp_path / "other"):
            assert_usual(cpu, path, cwd=folder)


def test_sources_that_lie_only_beside_the_link(cpu, tmp_path):
    scan = with_virtual_angles(tmp_path / "own", FRAME_ANGLES)
    scan.symlink_to(scan.rename(tmp_path / "stored.h5"))
    assert_usual(cpu, scan)


@pytest.mark.parametrize("prefix", ["{}/raw", "/nowhere:{}/raw", "${{ORIGIN}}/raw", "raw"])
def test_sources_under_the_vds_prefix(cpu, tmp_path, prefix):
    (tmp_path / "raw").mkdir()
    scans = virtual_in_parts(tmp_path), with_virtual_angles(tmp_path / "own", FRAME_ANGLES).rename(tmp_path / "a.h5")
    for source in [*tmp_path.glob("part_*.h5"), tmp_path / "own" / "motors.h5"]:
        source.rename(tmp_path / "raw" / source.name)
    for scan in scans:
        assert_refused(cpu, scan, "is missing", "HDF5_VDS_PREFIX")
        assert_usual(cpu, scan, env={"HDF5_VDS_PREFIX": prefix.format(tmp_path)})


def test_a_writer_that_died_after_flushing(cpu, tmp_path, path):
    with exchange_without_views(tmp_path / "live.h5", libver=("v110", "v110")) as file:
        frame = (ROWS, WIDTH)
        stack = file.create_dataset("exchange/data", (0, *frame), "u2", maxshape=(None, *frame), chunks=(1, *frame))
        file.swmr_mode = True
        for view, pixels in enumerate(VIEWS):
            stack.resize(view + 1, 0)
            stack[view] = pixels
            stack.flush()
        content = (tmp_path / "live.h5").read_bytes()
    path.write_bytes(content)
    assert_usual(cpu, path)
    path.write_bytes(content[:-100])
    assert_refused(cpu, path, path)


def test_exchange1_is_the_scan_where_there_is_no_other(cpu, path):
    with h5py.File(exchange(path), "a") as file:
        file.move("exchange", "exchange1")
    assert_usual(cpu, path)
    with h5py.File(path, "a") as file:
        file.copy("exchange1", "exchange")
        file["exchange1/data"][:] = 1
    assert_usual(cpu, path)


def test_a_master_without_its_companions(cpu, path):
    store(path, "entry/data/data_000001", h5py.ExternalLink("scan_data_000001.h5", "/entry/data/data"))
    assert_refused(cpu, path, "scan_data_000001.h5 is missing")
    store(path, "entry/instrument/detector/pixel_mask", np.zeros((ROWS, WIDTH)))
    assert_refused(cpu, path, "scan_data_000001.h5 is missing", "input.data")


@pytest.mark.parametrize(("view", "angle"), [(7, np.nan), (0, np.nan), (39, np.inf)])
def test_an_unused_view_needs_no_angle(cpu, path, view, angle):
    expected = run(cpu, exchange(path), {"input.exclude": view}).volume
    exchange(path, angles=np.where(np.arange(len(ANGLES)) == view, angle, ANGLES))
    assert_refused(cpu, path, f"view {view}", "input.exclude")
    assert_same_voxels(run(cpu, path, {"input.exclude": view}).volume, expected)


def test_sinograms_without_their_order(cpu, tmp_path):
    scan, hint = write_pages(tmp_path / "sinograms.tif", VIEWS.swapaxes(0, 1)), "input.order = sinograms"
    assert_refused(cpu, scan, hint, keys=tiff_keys(tmp_path))
    assert_refused(cpu, scan, hint, keys={"input.values": "counts"}, status=2)
    assert hint in run(cpu, scan, {"input.values": "counts", "input.angle_step_deg": STEP}, "--dry-run").stderr
    assert hint not in assert_usual(cpu, write_pages(scan, VIEWS), tiff_keys(tmp_path)).stderr


@pytest.mark.parametrize(
    ("name", "first", "pages"), [("frames@{:04}.tif", 1, 12), ("frames_X{}.tif", 2, 4), ("frames_{}.tif", 1, 39)]
)
def test_a_split_stack_whose_first_part_has_no_number(cpu, tmp_path, name, first, pages):
    folder = tmp_path / "parts"
    tiff_series(folder, name, [VIEWS[at : at + pages] for at in range(pages, len(VIEWS), pages)], first)
    write_pages(folder / "frames.tif", VIEWS[:pages])
    for path in (folder, folder / "frames*.tif"):
        assert "left out" not in assert_usual(cpu, path, tiff_keys(tmp_path)).stderr


@pytest.mark.parametrize(("name", "stray"), [("p_{:04}.tif", "p.tif"), ("p_1.{:04}.tif", "p_1.tif")])
def test_a_snapshot_is_not_the_first_view(cpu, tmp_path, name, stray):
    folder = tiff_series(tmp_path / "views", name, first=1)
    write_pages(folder / stray, VIEWS[5])
    assert f"{stray} is left out" in assert_usual(cpu, folder, tiff_keys(tmp_path)).stderr


@pytest.mark.parametrize(
    ("name", "start", "step"),
    [("s_{:g}.tif", 0, 0.75), ("s2_{:g}deg.tif", -9, 4.5), ("s_{:.2f}.tif", 0, 1 / 3), ("s{:g}.tif", 0, 0.37)],
)
def test_angles_as_names(cpu, tmp_path, name, start, step):
    folder, keys = tmp_path / "views", tiff_keys(tmp_path)
    folder.mkdir()
    paths = [write_pages(folder / name.format(start + step * view), frame) for view, frame in enumerate(VIEWS)]
    assert_usual(cpu, folder, keys)
    paths[21].unlink()
    assert_refused(cpu, folder, paths[20].name, paths[22].name, "missing", keys=keys)


@pytest.mark.parametrize("references_in_folders", [False, True])
def test_inspect_finds_views_one_folder_down(cpu, tmp_path, references_in_folders):
    folder = tmp_path / "scan"
    folder.mkdir()
    tiff_series(folder / "tiffs")
    for name, frames in (("flat", FLATS), ("dark", DARKS)):
        tiff_series(folder / f"{name}s" if references_in_folders else folder, name + "_{}.tif", frames)
    expected = assert_usual(cpu, folder / "tiffs", tiff_keys(tmp_path) | {"output.path": folder / "result"}).volume
    assert_refused(cpu, folder, f"input.path = {folder}/tiffs", "input.flats = ", "input.darks = ")
    text = cpu.raw("--inspect", folder).stdout
    assert text.count("STILL NEEDED: ") == 1 and "STILL NEEDED: input.angles" in text
    (tmp_path / "scan.ini").write_text(text)
    keys = {"input.angle_step_deg": STEP, "geometry.center": 22.75, "output.path": "again", "run.backend": "cpu"}
    assert_same_voxels(cpu.raw("scan.ini", *cpu.arguments(keys), folder="again").volume, expected)


def test_inspect_of_the_pin_needs_only_its_angles(cpu, public_data):
    text = cpu.raw("--inspect", public_data / "diamond-pin").stdout
    assert "diamond-pin/tiffs\n" in text and "flat_00001.tiff\n" in text and "dark_00001.tiff\n" in text
    assert text.count("STILL NEEDED: ") == 1 and "STILL NEEDED: input.angles" in text
