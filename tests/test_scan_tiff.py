"""Every form of TIFF gives the same volume; folders are sorted out or refused; damage is refused by name."""

import os
import re
import resource
import struct

import numpy as np
import pytest
import tifffile
from scan_forms import (
    DARKS,
    FLATS,
    ROWS,
    STEP,
    VIEW_COUNT,
    VIEWS,
    WIDTH,
    assert_refused,
    assert_usual,
    exchange,
    overwrite,
    run,
    tiff_keys,
    tiff_series,
    usual_volume,
    write_pages,
)
from support import assert_same_voxels


@pytest.fixture
def keys(tmp_path):
    return tiff_keys(tmp_path)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "views.tif"


def set_tag(path, name, value, page=0):
    with tifffile.TiffFile(path, mode="r+b") as file:
        file.pages[page].tags[name].overwrite(value)


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("u2", {}),
        ("u1", {"rowsperstrip": 3}),
        ("f4", {"bigtiff": True, "byteorder": ">"}),
        ("i2", {"byteorder": ">", "rowsperstrip": 1}),
        ("u4", {}),
        ("f2", {}),
        ("f8", {"byteorder": ">"}),
        ("u2", {"imagej": True, "byteorder": ">"}),
        ("u2", {"imagej": True, "byteorder": ">", "truncate": True}),
        ("u2", {"truncate": True}),
        ("u2", {"ome": True}),
        ("u2", {"tile": (16, 16), "byteorder": ">"}),
        ("u2", {"compression": "zlib", "rowsperstrip": 4, "predictor": True, "byteorder": ">"}),
        ("f4", {"compression": "zlib", "tile": (16, 32)}),
        ("u2", {"compression": "lzma"}),
    ],
    ids=str,
)
def test_pages(cpu, path, keys, dtype, options):
    assert_usual(cpu, write_pages(path, VIEWS.astype(dtype), **options), keys)


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("u2", {"compression": "lzw", "predictor": True}),
        ("f4", {"compression": "zstd", "predictor": True, "rowsperstrip": 3}),
        ("u2", {"compression": "packbits"}),
        ("u2", {"bitspersample": 12, "rowsperstrip": 4}),
    ],
    ids=str,
)
def test_further_codecs(cpu, folder, keys, dtype, options):
    pytest.importorskip("imagecodecs")
    assert_usual(cpu, tiff_series(folder, frames=VIEWS.astype(dtype), **options), keys)


def test_strips_out_of_order(cpu, path, keys):
    write_pages(path, np.roll(VIEWS, 5, axis=1), rowsperstrip=5)
    with tifffile.TiffFile(path, mode="r+b") as file:
        for page in file.pages:
            page.tags["StripOffsets"].overwrite(page.dataoffsets[::-1])
    assert_usual(cpu, path, keys)


def test_thumbnails_are_skipped(cpu, path, keys):
    with tifffile.TiffWriter(path) as file:
        for frame in VIEWS:
            file.write(frame)
            file.write(frame[::2, ::2], subfiletype=1)
    assert_usual(cpu, path, keys)


def test_a_series_of_stacks(cpu, folder, keys):
    assert_usual(cpu, tiff_series(folder, frames=np.split(VIEWS, [15, 30])), keys)


def test_frames_that_kept_their_stack_description(cpu, folder, keys):
    assert_usual(cpu, tiff_series(folder, description="ImageJ=1.54\nimages=40\n", metadata=None), keys)


def test_sinograms(cpu, folder, keys):
    assert_usual(cpu, tiff_series(folder, frames=VIEWS.swapaxes(0, 1)), keys | {"input.order": "sinograms"})
    flats, darks = (
        write_pages(folder.parent / name, frames[:, 3]) for name, frames in (("f.tif", FLATS), ("d.tif", DARKS))
    )
    lone = run(cpu, folder / "p_0003.tif", keys | {"input.flats": flats, "input.darks": darks})
    assert_same_voxels(lone.volume, usual_volume()[3:4])


@pytest.mark.parametrize(
    ("name", "first"),
    [("p_{}.tif", 1), ("{}.TIF", 95), ("scan7_{:03}_x2.tiff", 0), ("white_oak é [1] {}.tif", 0), ("p_{}0.tif", 0)],
)
def test_numeric_order(cpu, tmp_path, keys, name, first):
    folder = tiff_series(tmp_path / "run [2]", name, first=first)
    (folder / f"._{name.format(first)}").write_bytes(b"\0\5\x16\7")
    (folder / "scan.log").write_text("log")
    assert_usual(cpu, folder, keys)
    assert_usual(cpu, folder / "*", keys)


def test_angles_in_the_names(cpu, folder, keys):
    folder.mkdir()
    for view, frame in enumerate(VIEWS):
        write_pages(folder / f"p_{90 - view * STEP:.2f}deg_{view}.tif", frame)
    assert_usual(cpu, folder, keys)


def test_a_series_over_several_folders(cpu, tmp_path, keys):
    tiff_series(tmp_path / "part1", frames=VIEWS[:25])
    tiff_series(tmp_path / "part2", frames=VIEWS[25:], first=25)
    assert_usual(cpu, tmp_path / "part*" / "*.tif", keys)


def test_more_files_than_may_be_open(cpu, folder, keys):
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))}
    assert_usual(cpu, tiff_series(folder), keys | {"run.threads": 2}, **limit)


def test_a_stray_is_named_and_a_gap_refused(cpu, folder, keys):
    write_pages(tiff_series(folder, "p_{}.tif", first=1) / "p_180deg.tif", VIEWS[0])
    for source in (folder, folder / "p_*.tif"):
        assert any("p_180deg.tif" in warning for warning in assert_usual(cpu, source, keys).record["warnings"])
    (folder / "p_17.tif").unlink()
    assert_refused(cpu, folder, "p_17.tif is missing", keys=keys)


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ("a2_{}.tif", ["same frame number"]),
        ("a1_{:02}.tif", ["same frame number"]),
        ("b_{}.tif", ["a1_*.tif", "b_*.tif"]),
    ],
)
def test_two_series_are_refused(cpu, folder, keys, second, words):
    assert_refused(cpu, tiff_series(tiff_series(folder, "a1_{}.tif"), second, VIEWS[:5]), *words, keys=keys)


@pytest.mark.parametrize(
    "names",
    [
        ("tomo_{}.tif", "flat_{}.tif", "dark_{}.tif"),
        ("white_oak_{}.tif", "white_oak_ff_{}.tif", "white_oak_dark_{}.tif"),
    ],
    ids=str,
)
def test_a_mixed_folder_is_refused_with_patterns_that_work(cpu, folder, names):
    for name, frames in zip(names, (VIEWS, FLATS, DARKS), strict=True):
        tiff_series(folder, name, frames)
    step = {"input.angle_step_deg": STEP}
    patterns = dict(re.findall(r"(input\.\w+) = ([^,]+)", assert_refused(cpu, folder, keys=step)))
    assert len(patterns) == 3
    assert not assert_usual(cpu, patterns.pop("input.path"), patterns | step).record["warnings"]
    assert_usual(cpu, folder, patterns | step)
    assert_refused(cpu, folder, "input.darks = ", keys=step | {"input.flats": patterns["input.flats"]})
    assert_refused(cpu, folder, "every file", keys=step | {"input.flats": folder})
    elsewhere = write_pages(folder.parent / "views.tif", VIEWS)
    assert_refused(cpu, elsewhere, f"input.flats = {patterns['input.flats']}", keys=step | {"input.flats": folder})
    (folder.parent / "link").symlink_to(folder)
    assert not assert_usual(cpu, folder.parent / "link", patterns | step).record["warnings"]


@pytest.mark.parametrize(
    "names", [("flat_after_{}.tif", "flat_before_{}.tif"), ("a_flat_{}.tif", "b_flat_{}.tif")], ids=str
)
def test_a_folder_of_flats_under_two_names(cpu, path, folder, keys, names):
    tiff_series(tiff_series(folder, names[0], FLATS[:2]), names[1], FLATS[2:])
    assert_usual(cpu, write_pages(path, VIEWS), keys | {"input.flats": folder})


def test_flats_numbered_among_the_views(cpu, folder, keys):
    tiff_series(folder, frames=[*VIEWS[:20], *FLATS, *VIEWS[20:]])
    assert_usual(cpu, folder, keys | {"input.flats": folder / "p_002[012].tif"})


def test_nothing_to_read(cpu, folder, keys):
    folder.mkdir()
    assert_refused(cpu, folder, folder, "no .tif", keys=keys)
    assert_refused(cpu, folder / "p_*.tif", "no file matches", keys=keys)
    assert_refused(cpu, tiff_series(folder), "input.flats", "f_*.tif", keys=keys | {"input.flats": folder / "f_*.tif"})


@pytest.mark.parametrize("options", [{}, {"compression": "zlib"}], ids=str)
@pytest.mark.parametrize("size", [0, 6, 100, -1])
def test_a_truncated_file_in_a_series(cpu, folder, keys, size, options):
    victim = tiff_series(folder, **options) / "p_0023.tif"
    os.truncate(victim, size % victim.stat().st_size)
    assert_refused(cpu, folder, "p_0023.tif", keys=keys)


@pytest.mark.parametrize(
    "options",
    [{"metadata": None}, {"metadata": None, "compression": "zlib"}, {"imagej": True, "truncate": True}],
    ids=str,
)
@pytest.mark.parametrize("share", [0.5, 0.97])
def test_a_truncated_stack_is_not_just_shorter(cpu, path, keys, options, share):
    os.truncate(write_pages(path, VIEWS, **options), int(share * path.stat().st_size))
    assert_refused(cpu, path, "views.tif", "truncated", keys=keys)


@pytest.mark.parametrize("circle", [False, True])
def test_a_broken_chain_of_pages(cpu, path, keys, circle):
    with tifffile.TiffFile(write_pages(path, VIEWS, metadata=None if circle else {})) as file:
        page, earlier = file.pages[30], file.pages[10].offset
        link = page.offset + 2 + 12 * len(page.tags)
    overwrite(path, link, struct.pack("<I", earlier if circle else 0))
    assert_refused(cpu, path, "views.tif", "damaged" if circle else "40 frames but has 31", keys=keys)


def test_a_damaged_strip(cpu, path, keys):
    with tifffile.TiffFile(write_pages(path, VIEWS, compression="zlib")) as file:
        offset = file.pages[7].dataoffsets[0]
    overwrite(path, offset + 30, b"\xff" * 8)
    assert_refused(cpu, path, "views.tif", "page 7", keys=keys, early=False)


@pytest.mark.parametrize(
    ("tag", "value", "word"),
    [
        ("StripOffsets", 0, "never written"),
        ("ImageWidth", 2**16 + 1, "limit"),
        ("Compression", 34712, "34712"),
        ("BitsPerSample", 24, "24-bit"),
    ],
)
def test_pages_that_cannot_be_read(cpu, folder, keys, tag, value, word):
    set_tag(tiff_series(folder) / "p_0005.tif", tag, value)
    assert_refused(cpu, folder, "p_0005.tif", word, keys=keys)


@pytest.mark.parametrize("frame", [VIEWS[5, 1:], VIEWS[5].astype("u1")], ids=["size", "type"])
def test_a_frame_that_does_not_belong(cpu, folder, keys, frame):
    write_pages(tiff_series(folder) / "p_0005.tif", frame)
    assert_refused(cpu, folder, "p_0005.tif", "does not belong", keys=keys)


def test_colour_is_refused(cpu, path, keys):
    assert_refused(cpu, write_pages(path, np.stack([VIEWS] * 3, -1), photometric="rgb"), "colour", keys=keys)


@pytest.mark.parametrize(
    ("options", "word"),
    [({"photometric": "miniswhite"}, "MinIsWhite"), ({"extratags": [(274, "H", 1, 4, False)]}, "Orientation")],
    ids=["MinIsWhite", "Orientation"],
)
def test_display_tags_are_not_applied_and_draw_a_warning(cpu, path, keys, options, word):
    assert word in " ".join(assert_usual(cpu, write_pages(path, VIEWS, **options), keys).record["warnings"])


def test_unknown_tags_print_nothing(cpu, path, keys):
    write_pages(path, VIEWS, compression="zlib", extratags=[(65000, "d", 1, 1.5, False)])
    assert "65000" not in assert_usual(cpu, path, keys).stderr


@pytest.mark.parametrize("options", [{"bigtiff": True}, {"imagej": True, "truncate": True}], ids=str)
def test_offsets_past_32_bits(cpu, path, options):
    """A sparse file of 5.4e9 pixels, of which only each view's first pixel and last row are written."""
    sinogram = np.pad(VIEWS[:, ROWS - 1 :], ((0, 0), (0, 0), (0, 128 - WIDTH))).astype("u1")
    offset, _ = tifffile.imwrite(path, shape=(VIEW_COUNT, 2**20, 128), dtype="u1", returnoffset=True, **options)
    for view, row in enumerate(sinogram):
        overwrite(path, offset + view * 2**27, b"\1")
        overwrite(path, offset + (view + 1) * 2**27 - 128, row.tobytes())
    keys = {"input.values": "line_integrals", "input.angle_step_deg": STEP}
    expected = run(cpu, exchange(path.parent / "small.h5", sinogram), keys).volume
    assert_same_voxels(run(cpu, path, keys | {"input.rows": 2**20 - 1}).volume, expected)
