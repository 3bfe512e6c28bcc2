"""OME-Zarr: what readers find in it, and that it opens only when it is whole."""

import json
import os
import re
import shutil

import numpy as np
import pytest
from folders import (
    CLIPPING,
    SEVERAL_CHUNKS,
    assert_nothing_broken,
    assert_same_folder,
    contents,
    small_scan,
    stamps,
    the_error,
)
from injection import fault, finish, operations, paused, start
from support import IMAGE, PROGRAM, assert_same_voxels, read_level
from test_streaming import cap_key, peak_memory

ZARR = {"output.format": "zarr"}


@pytest.fixture
def scan(tmp_path):
    """Two whole blocks and a short one, with a dead pixel in each."""
    scan = small_scan(tmp_path, rows=69)
    scan.flats[:, [1, 40, 68], 1] = 0
    return scan.save()


def attributes(folder):
    return json.loads((folder / IMAGE / "zarr.json").read_text())["attributes"]


def means(volume):
    """Of the voxels that exist, in float64."""
    padded = np.pad(volume.astype(np.float64), [(0, side % 2) for side in volume.shape], constant_values=np.nan)
    return np.nanmean(padded.reshape([size for side in padded.shape for size in (side // 2, 2)]), (1, 3, 5))


def assert_is_pyramid(folder, finest):
    """Returns the levels."""
    paths = [dataset["path"] for dataset in attributes(folder)["ome"]["multiscales"][0]["datasets"]]
    assert paths == [str(number) for number in range(len(paths))]
    levels = [read_level(folder, path) for path in paths]
    assert [max(level.shape) <= 256 for level in levels] == [False] * (len(levels) - 1) + [True]
    assert_same_voxels(levels[0], finest)
    for fine, coarse in zip(levels, levels[1:], strict=False):
        if fine.dtype == np.float32:
            # Three additions in a row, each of which rounds by at most 2^-24 of the sum of magnitudes.
            assert coarse.dtype == fine.dtype and coarse.shape == means(fine).shape
            assert (np.abs(coarse - means(fine)) <= 3 * 2.0**-24 * means(np.abs(fine))).all()
        else:
            assert_same_voxels(coarse, np.rint(means(fine)).astype(fine.dtype))
    return levels


def opens(folder):
    return [path.relative_to(folder) for path in folder.rglob("zarr.json")] != []


def strip(width, height):
    """A region across the middle of a slice that is wider than the detector, so that no corner is empty."""
    first = (width - height) // 2
    return {
        "reconstruction.size": width,
        "reconstruction.region_y": f"{first}:{first + height}",
        "reconstruction.mask": "none",
    }


@pytest.mark.parametrize(("voxel", "compression"), [("float32", "auto"), ("uint16", "none"), ("uint8", "zstd")])
def test_the_levels_are_the_slices_and_their_means(recon, tmp_path, voxel, compression):
    """Every side is odd in two levels, and ends within a chunk."""
    scan = small_scan(tmp_path, rows=37)
    keys = strip(517, 261 if voxel == "uint8" else 69) | {"output.type": voxel}
    slices = recon(scan, keys)
    result = recon(scan, keys | ZARR | {"output.compression": compression}, env={"RECON_DEBUG": "1"})
    assert len(assert_is_pyramid(result.folder, slices.volume)) == 3
    assert (result.folder / "preview.png").read_bytes() == (slices.folder / "preview.png").read_bytes()
    assert result.record["findings"] == slices.record["findings"]
    assert result.record["clipped_voxels"] == slices.record["clipped_voxels"]
    stored = sum(map(len, contents(result.folder / IMAGE / "0" / "c" / "0" / "0").values()))
    assert (stored < 32 * 64 * 576 * slices.volume.itemsize) == (compression != "none")


@pytest.mark.parametrize(
    ("rows", "keys", "count"),
    [
        (1, {"reconstruction.region_x": 15, "reconstruction.region_y": 16}, 1),
        (1, strip(300, 3), 2),
        (2, strip(256, 2), 1),
        (257, strip(8, 5), 2),
        (65, strip(8193, 1), 7),  # which needs blocks of 64
    ],
)
def test_unusual_shapes(cpu, tmp_path, rows, keys, count):
    scan = small_scan(tmp_path, rows=rows)
    keys = keys | {"input.views": "::6"}
    expected = cpu(scan, keys | {"output.format": "raw"}).volume
    assert len(assert_is_pyramid(cpu(scan, keys | ZARR).folder, expected)) == count


@pytest.mark.parametrize(
    "keys",
    [{"geometry.pixel_size_um": 0.65, "output.units": "per_cm"}, CLIPPING | {"output.compression": "none"}],
    ids=["float32", "uint8"],
)
def test_other_libraries_read_and_validate_it(cpu, scan, keys):
    zarr, models = pytest.importorskip("zarr"), pytest.importorskip("ome_zarr_models.v05")
    result = cpu(scan, keys | SEVERAL_CHUNKS | {"input.rows": "1::2"})
    group = zarr.open_group(result.folder / IMAGE, mode="r")
    (multiscale,) = models.Image.from_zarr(group).attributes.ome.multiscales
    size, unit = (0.65, "micrometer") if "geometry.pixel_size_um" in keys else (1, None)
    assert [(axis.name, axis.type, axis.unit) for axis in multiscale.axes] == [(name, "space", unit) for name in "zyx"]
    voxel = np.array([2, 1, 1]) * size
    for dataset, (scale, shift) in zip(multiscale.datasets, [(1, 0), (2, 0.5)], strict=True):
        assert_same_voxels(group[dataset.path][:], read_level(result.folder, dataset.path))
        assert dataset.coordinateTransformations[0].scale == pytest.approx(scale * voxel)
        assert dataset.coordinateTransformations[1].translation == pytest.approx(shift * voxel)
    volume = result.volume
    assert_same_voxels(group["0"][31:34, 63:66, 127:130], volume[31:34, 63:66, 127:130])

    window, own = group.attrs["ome"]["omero"]["channels"][0]["window"], group.attrs["recon"]
    assert [window["start"], window["end"]] == result.record["display_range"]
    assert window["min"] <= window["start"] < window["end"] <= window["max"]
    shown = volume[volume != volume[17, 0, 0]]
    assert np.mean((shown >= window["start"]) & (shown <= window["end"])) > 0.9
    assert (own["units"], own["range"], own["first_row"]) == (result.record["units"], result.record["range"], 1)
    assert own["reconstruction"]["parameters"]["output.compression"] == keys.get("output.compression", "zstd")


@pytest.mark.parametrize("keys", [{}, CLIPPING | {"output.compression": "none"}], ids=["float32", "uint8"])
def test_the_same_bytes_for_any_shards_or_workers(recon, scan, out, keys):
    keys = keys | SEVERAL_CHUNKS
    expected = recon(scan, keys).folder
    assert_same_folder(recon(scan, keys | {"run.threads": 24, "run.devices": "0,0,0"}).folder, expected)
    keys["output.path"] = out
    for shard in ("2/3", "0/3"):
        assert recon(scan, keys, "--shard", shard).record["complete"] is False and not opens(out)
    record = recon(scan, keys, "--shard", "1/3").record
    assert [process["slices"] for process in record["processes"]] == [[64, 69], [0, 32], [32, 64]]
    assert_same_folder(out, expected)
    shutil.rmtree(out)
    for process in [start(recon, scan, keys, "--shard", f"{index}/5") for index in range(5)]:
        finish(process)
    assert_same_folder(out, expected)


def cap_for(recon, scan, keys, is_wanted):
    """The first of ever smaller caps whose plan is wanted."""
    for step in range(60):
        cap = {cap_key(recon): f"{int((600_000 if recon.backend == 'cuda' else 60_000) * 0.8**step)}K"}
        if is_wanted(recon(scan, keys | cap, "--dry-run").stdout):
            return cap
    return pytest.fail("no cap gives such a plan")


@pytest.mark.parametrize(
    ("keys", "plan"),
    [
        ({}, "scratch file"),
        (CLIPPING | {"denoise.method": "tv", "denoise.tv_weight": 0.01, "denoise.tv_iterations": 3}, r"tiles +[2-9]"),
        ({"reconstruction.method": "sirt", "reconstruction.iterations": 2, "output.type": "uint16"}, "scratch file"),
    ],
    ids=["plain", "tiles", "sirt"],
)
def test_the_same_bytes_where_no_block_fits_the_memory(recon, scan, keys, plan):
    keys = keys | ZARR | strip(517, 133) | {"input.rows": ":35", "input.views": "::4", "run.threads": 2}
    keys |= {"output.compression": "none"}
    expected = recon(scan, keys).folder
    cap = cap_for(recon, scan, keys, lambda text: re.search(plan, text))
    assert_same_folder(recon(scan, keys | cap).folder, expected)


def test_the_host_cap_holds_when_a_block_is_larger(cpu, tmp_path):
    if b"san.so" in PROGRAM.read_bytes():
        pytest.skip("a sanitizer's own memory hides the program's")
    scan, cap = small_scan(tmp_path, rows=33), 16 << 20
    keys = ZARR | {"input.views": "::6", "run.threads": 2}
    constant = peak_memory(cpu, scan, keys | {"input.rows": "middle", "output.sync": "yes"})
    assert peak_memory(cpu, scan, keys | {"reconstruction.size": 512, "run.host_memory": cap}) < constant + cap


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_only_a_damaged_block_is_redone(cpu, scan, out, compression):
    keys = CLIPPING | SEVERAL_CHUNKS | {"output.compression": compression, "input.views": "::4"}
    expected = cpu(scan, keys).folder
    keys["output.path"] = out
    image = cpu(scan, keys).folder / IMAGE
    fine, coarse, kept = image / "0/c/1/1/0", image / "1/c/1/0/0", stamps(image / "0/c/0/0")
    harms = [
        coarse.unlink,
        lambda: shutil.rmtree(image / "0/c/1"),
        lambda: os.truncate(fine, 3),
        lambda: os.truncate(fine, fine.stat().st_size - 1),
        lambda: fine.write_bytes(fine.read_bytes()[1:]),
        lambda: flip(fine, -10),  # the index
        lambda: flip(fine, -4 - 16 * 5 - 24),  # the count of clipped voxels
        lambda: shutil.copy(image / "0/c/0/1/0", fine),
    ]
    for count, harm in enumerate(harms, 2):
        harm()
        processes = cpu(scan, keys).record["processes"]
        assert len(processes) == count and processes[-1]["written"] == 32
        assert_same_folder(out, expected)
    assert stamps(image / "0/c/0/0") == kept


def test_it_stops_opening_as_soon_as_a_run_finds_a_loss(cpu, scan, out):
    keys = SEVERAL_CHUNKS | {"output.path": out}
    whole = cpu(scan, keys).folder.rename(out.with_name("whole"))

    def lose_a_file():
        shutil.rmtree(out, ignore_errors=True)
        (shutil.copytree(whole, out) / IMAGE / "0/c/1/0/0").unlink()

    lose_a_file()
    cpu(scan, keys, "--dry-run")
    assert opens(out)
    with paused(cpu, scan, keys, match="write */c/*"):
        assert not opens(out)
    assert_same_folder(out, whole)
    lose_a_file()
    assert cpu(scan, keys, "--shard", "0/3").record["complete"] is False and not opens(out)
    assert_nothing_broken(out, whole)
    lose_a_file()
    assert cpu(scan, keys, env=fault(free_bytes=0), status=1).record["complete"] is False and not opens(out)


def test_a_complete_image_is_left_alone_and_its_metadata_come_back_without_computing(cpu, scan, out):
    keys = SEVERAL_CHUNKS | {"output.path": out}
    expected = shutil.copytree(cpu(scan, keys).folder, out.with_name("expected"))
    log = operations(cpu, scan, keys | {"output.compression": "zstd"}, f"* {out / IMAGE}*")[1]
    assert {call for call, _ in log} == {"open", "read"}
    (out / IMAGE / "zarr.json").unlink()
    (out / IMAGE / "1/zarr.json").write_text("")
    assert len(cpu.raw(out / "recon.ini", folder=out).record["processes"]) == 1
    assert_same_folder(out, expected)


def test_a_chunk_that_cannot_be_decoded_is_named(cpu, scan, out):
    keys = SEVERAL_CHUNKS | {"output.path": out}
    cpu(scan, keys, "--shard", "1/2")
    flip(out / IMAGE / "0/c/1/0/0", 0)
    assert "0/c/1/0/0 is damaged" in the_error(cpu(scan, keys, "--shard", "0/2", status=1)) and not opens(out)
    (out / IMAGE / "0/c/1/0/0").unlink()
    assert_same_folder(cpu(scan, keys).folder, cpu(scan, SEVERAL_CHUNKS).folder)


def test_a_users_files_in_the_image_stay(cpu, scan, out):
    cpu(scan, SEVERAL_CHUNKS | {"output.path": out, "input.rows": ":40"})
    mine = [out / IMAGE / name for name in ("labels/zarr.json", "0/notes.txt", "0/c/2/0/0", "5/zarr.json")]
    for path in mine:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    keys, before = {"output.path": out, "output.overwrite": "yes"}, contents(out)
    assert f"{IMAGE}/0/c/2/0/0 exists" in the_error(cpu(scan, keys | SEVERAL_CHUNKS, status=2))
    assert contents(out) == before
    smaller = ZARR | {"input.rows": ":9"}
    assert_same_voxels(cpu(scan, keys | smaller).volume, cpu(scan, smaller).volume)
    cpu(scan, keys)
    assert {path: path.read_text() for path in (out / IMAGE).rglob("*") if path.is_file()} == dict.fromkeys(
        mine, "mine"
    )


def test_a_users_image_is_never_written_into_and_stops_no_other_format(cpu, scan, out):
    (out / IMAGE).mkdir(parents=True)
    (out / IMAGE / ".zattrs").write_text("mine")
    keys = {"output.path": out, "output.overwrite": "yes"}
    for _ in ("without a record", "with that of another format"):
        assert f"{IMAGE} exists" in the_error(cpu(scan, keys | ZARR, status=2))
        cpu(scan, keys)
    assert contents(out / IMAGE) == {".zattrs": b"mine"}


def test_only_zarr_is_compressed(cpu, scan, out):
    message = the_error(cpu(scan, {"output.format": "hdf5", "output.compression": "zstd"}, status=2))
    assert "output.compression = zstd needs output.format = zarr" in message
    cpu(scan, ZARR | {"output.path": out})
    other = ZARR | {"output.path": out, "output.compression": "none"}
    assert "output.compression" in the_error(cpu(scan, other, status=2))
