"""Every way in which HDF5 stores frames gives the same volume, and every kind of damage is refused by name."""

import fcntl
import os
import resource
import shutil

import h5py
import numpy as np
import pytest
from scan_forms import (
    ANGLES,
    DARKS,
    FLATS,
    ROWS,
    VIEW_COUNT,
    VIEWS,
    WIDTH,
    assert_refused,
    assert_usual,
    exchange,
    exchange_without_views,
    overwrite,
    run,
    source_file,
    store,
    usual_volume,
    virtual_exchange,
    virtual_in_parts,
)
from support import assert_same_voxels, relative_rms

FRAME = (1, ROWS, WIDTH)
TYPES = ["u1", "i1"] + [
    order + kind for order in "<>" for kind in ["u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
]


@pytest.mark.parametrize("dtype", TYPES)
def test_types(cpu, path, dtype):
    assert_usual(cpu, exchange(path, VIEWS.astype(dtype), flats=FLATS.astype(dtype), darks=DARKS.astype(dtype)))


@pytest.mark.parametrize(
    "storage",
    [
        {"chunks": FRAME},
        {"chunks": (VIEW_COUNT, 1, WIDTH)},
        {"chunks": (3, 4, 7)},
        {"chunks": (64, 16, 64), "maxshape": (None, None, None)},
        {"chunks": FRAME, "compression": "gzip"},
        {"chunks": (7, 3, 16), "compression": "gzip", "shuffle": True, "fletcher32": True},
        {"chunks": (1, 3, WIDTH), "fletcher32": True},
        {"chunks": FRAME, "compression": "lzf", "shuffle": True},
        {"chunks": (1, 1, 4), "compression": "lzf"},  # too small to shrink, so the filter is skipped
        {"chunks": (3, 4, 16), "scaleoffset": 0},  # decoded by the library
        {"chunks": VIEWS.shape, "scaleoffset": 16, "compression": "lzf"},  # and with a codec lent to it
    ],
    ids=str,
)
def test_chunks_and_built_in_filters(cpu, path, storage):
    assert_usual(cpu, exchange(path, **storage))


@pytest.mark.parametrize("dtype", ["<u2", ">f4"])
@pytest.mark.parametrize(
    ("codec", "options"),
    [
        ("LZ4", {}),
        ("LZ4", {"nbytes": 300}),
        ("Zstd", {}),
        ("Bitshuffle", {"cname": "none"}),
        ("Bitshuffle", {"cname": "lz4"}),
        ("Bitshuffle", {"cname": "zstd", "nelems": 64}),
        ("Blosc", {"cname": "lz4"}),
        ("Blosc", {"cname": "zstd", "shuffle": 2}),
    ],
    ids=str,
)
def test_detector_codecs_need_no_plugin(cpu, path, codec, options, dtype):
    compression = getattr(pytest.importorskip("hdf5plugin"), codec)(**options)
    exchange(path, VIEWS.astype(dtype), chunks=(13, 9, 43), compression=compression)
    with h5py.File(path, "a") as file:  # as after h5repack, which compresses every data set
        del file["exchange/theta"]
        file.create_dataset("exchange/theta", data=ANGLES, compression=compression)
    assert_usual(cpu, path, env={"HDF5_PLUGIN_PATH": "/nonexistent"})


@pytest.mark.parametrize(
    "storage",
    [
        {},
        {"chunks": VIEWS.shape, "compression": "gzip"},
        {"chunks": FRAME},
        {"chunks": FRAME, "maxshape": (None, ROWS, WIDTH), "compression": "gzip"},
        {"chunks": (2, 4, WIDTH), "maxshape": (None, None, WIDTH)},
    ],
    ids=["contiguous", "single chunk", "fixed array", "extensible array", "B-tree 2"],
)
def test_new_chunk_indices_behind_a_user_block(cpu, path, storage):
    with exchange_without_views(path, libver=("v110", "v110"), userblock_size=1024) as file:
        file.create_dataset("exchange/data", data=VIEWS, **storage)
    assert_usual(cpu, path)


def create_views(file, creation, kind=h5py.h5t.STD_U16LE):
    space = h5py.h5s.create_simple(VIEWS.shape)
    return h5py.Dataset(h5py.h5d.create(file["exchange"].id, b"data", kind, space, creation))


def test_compact_storage(cpu, path):
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_layout(h5py.h5d.COMPACT)
    with exchange_without_views(path) as file:
        create_views(file, creation)[:] = VIEWS
    keys = {"output.path": assert_usual(cpu, path).folder}
    with h5py.File(path, "a") as file:
        file["exchange/data"][-1, -1, -1] += 1
    run(cpu, path, keys, status=2)


@pytest.mark.parametrize("packed", [False, True])
def test_twelve_bits_within_sixteen(cpu, path, packed):
    kind, creation = h5py.h5t.STD_U16LE.copy(), h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    kind.set_precision(12)
    kind.set_offset(3)
    if packed:
        creation.set_chunk(FRAME)
        creation.set_filter(h5py.h5z.FILTER_NBIT)
    with exchange_without_views(path) as file:
        create_views(file, creation, kind)[:] = VIEWS
    assert_usual(cpu, path)


def test_raw_files_beside_the_scan(cpu, tmp_path):
    folder = tmp_path / "scan"
    folder.mkdir()
    halves = np.split(VIEWS, 2)
    for number, half in enumerate(halves):
        (folder / f"{number}.edf").write_bytes(b"head" + half.tobytes())
    with exchange_without_views(folder / "scan.h5") as file:
        external = [(f"{number}.edf", 4, half.nbytes) for number, half in enumerate(halves)]
        file.create_dataset("exchange/data", VIEWS.shape, VIEWS.dtype, external=external)
    assert_usual(cpu, folder / "scan.h5")
    os.truncate(folder / "1.edf", 1000)
    assert_refused(cpu, folder / "scan.h5", "1.edf", "truncated")


@pytest.mark.parametrize("storage", [{}, {"chunks": (3, 7, WIDTH), "compression": "gzip"}], ids=str)
@pytest.mark.parametrize("axes", ["y:theta:x", np.array([b"y", b"theta", b"x"]), None], ids=str)
def test_sinogram_order(cpu, path, axes, storage):
    exchange(path, VIEWS.swapaxes(0, 1), flats=FLATS.swapaxes(0, 1), **storage)
    if axes is not None:
        with h5py.File(path, "a") as file:
            file["exchange/data"].attrs["axes"] = axes
    assert_usual(cpu, path, {"input.order": "sinograms" if axes is None else None})


def test_unlabelled_sinograms_are_refused_with_the_key(cpu, path):
    exchange(path, VIEWS.swapaxes(0, 1), flats=None, darks=None)
    assert_refused(cpu, path, "input.order = sinograms", keys={"input.values": "line_integrals"})


def test_columns_that_are_not_last_are_refused(cpu, path):
    assert_refused(cpu, store(exchange(path), "exchange/data", VIEWS.T, axes="x:y:theta"), "x:y:theta")


@pytest.mark.parametrize("storage", [{}, {"chunks": (3, 4, 16), "compression": "gzip"}], ids=str)
def test_selections_read_the_same_pixels(cpu, path, storage):
    keys = {"input.rows": "1:9:3", "input.views": "1::2", "input.exclude": "5:8"}
    exchange(path, VIEWS.astype(">i4"), **storage)
    assert_same_voxels(run(cpu, path, keys).volume, usual_volume(**keys))


@pytest.mark.parametrize("storage", [{}, {"chunks": (3, 4, WIDTH), "compression": "gzip"}, {"scaleoffset": 0}], ids=str)
def test_virtual_parts(cpu, tmp_path, storage):
    assert_usual(cpu, virtual_in_parts(tmp_path, **storage))


def test_virtual_sources_beyond_the_open_file_limit(cpu, tmp_path):
    scan = virtual_in_parts(tmp_path, 1)
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))}
    assert_usual(cpu, scan, {"run.threads": 2}, **limit)


def interleaved(folder, layout):
    for i in range(3):
        layout[i::3] = source_file(folder / f"{i}.h5", VIEWS[i::3], chunks=(2, ROWS, WIDTH), compression="gzip")


def scattered(folder, layout):
    for name, views in (("a", [0, 1, 5, 20]), ("b", [i for i in range(VIEW_COUNT) if i not in (0, 1, 5, 20)])):
        layout[views] = source_file(folder / f"{name}.h5", VIEWS[views])


def reversed_in_one_source(folder, layout):
    source = source_file(folder / "all.h5", VIEWS[::-1])
    for view in range(VIEW_COUNT):
        layout[view] = source[VIEW_COUNT - 1 - view]


def single_images(folder, layout):
    for view, frame in enumerate(VIEWS):
        layout[view] = source_file(folder / f"{view}.h5", frame if view % 2 else frame.astype("u1"))


def cropped(folder, layout):
    padded = np.pad(VIEWS, ((2, 1), (3, 1), (5, 2)))
    layout[:] = source_file(folder / "wide.h5", padded, chunks=(1, 4, 16))[2:-1, 3:-1, 5:-2]


def modules(folder, layout):
    for i, part in enumerate([np.s_[:, :4, :20], np.s_[:, :4, 20:], np.s_[:, 4:, :]]):
        layout[part] = source_file(folder / f"{i}.h5", VIEWS[part])


def nested(folder, layout):
    (folder / "inner").mkdir()
    virtual_in_parts(folder / "inner")
    layout[:] = h5py.VirtualSource("inner/scan.h5", "exchange/data", VIEWS.shape)


def moved(folder, layout):
    layout[:] = source_file(folder / "100%.h5", VIEWS, name="/gone/for/good/100%%.h5")


@pytest.mark.parametrize(
    "fill", [interleaved, scattered, reversed_in_one_source, single_images, cropped, modules, nested, moved]
)
def test_virtual_mappings(cpu, path, fill):
    layout = h5py.VirtualLayout(VIEWS.shape, VIEWS.dtype)
    fill(path.parent, layout)
    assert_usual(cpu, virtual_exchange(path, layout))


@pytest.mark.parametrize("numbered", [False, True])
def test_unlimited_virtual_mappings(cpu, path, numbered):
    unlimited, block = h5py.h5s.UNLIMITED, (10, ROWS, WIDTH)
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    space, source = (h5py.h5s.create_simple(block, (unlimited, ROWS, WIDTH)) for _ in range(2))
    if numbered:
        for part in range(4):
            source_file(path.parent / f"part_{part}.h5", VIEWS[10 * part :][:10])
        space.select_hyperslab((0, 0, 0), (unlimited, 1, 1), (10, 1, 1), block)
        creation.set_virtual(space, b"part_%b.h5", b"frames", h5py.h5s.create_simple(block))
    for part in range(0 if numbered else 2):
        source_file(path.parent / f"part_{part}.h5", VIEWS[part::2], maxshape=(None, ROWS, WIDTH))
        space.select_hyperslab((part, 0, 0), (unlimited, 1, 1), (2, 1, 1), FRAME)
        source.select_hyperslab((0, 0, 0), (1, 1, 1), None, (unlimited, ROWS, WIDTH))
        creation.set_virtual(space, f"part_{part}.h5".encode(), b"frames", source)
    with exchange_without_views(path) as file:
        h5py.h5d.create(file["exchange"].id, b"data", h5py.h5t.STD_U16LE, space, creation).close()
    assert_usual(cpu, path)
    (path.parent / "part_1.h5").unlink()
    assert_refused(cpu, path, "/exchange/data")


def test_gaps_between_modules_are_bad_pixels(cpu, path):
    layout, source = h5py.VirtualLayout(VIEWS.shape, VIEWS.dtype), source_file(path.parent / "all.h5", VIEWS)
    layout[:, :, :8], layout[:, :, 9:] = source[:, :, :8], source[:, :, 9:]
    holed = VIEWS.astype("f4")
    holed[:, :, 8] = np.nan
    expected = run(cpu, exchange(path.parent / "holed.h5", holed)).volume
    assert_same_voxels(run(cpu, virtual_exchange(path, layout)).volume, expected)


@pytest.mark.parametrize(
    ("damage", "word"),
    [
        (os.unlink, "missing"),
        (lambda part: os.truncate(part, 3000), "truncated"),
        (lambda part: source_file(part, VIEWS[:7]), "7 x"),
        (lambda part: h5py.File(part, "w").close(), "frames"),
    ],
    ids=["deleted", "truncated", "shorter", "emptied"],
)
def test_damaged_virtual_source(cpu, tmp_path, damage, word):
    (tmp_path / "scan").mkdir()
    scan = virtual_in_parts(tmp_path / "scan")
    shutil.copy(scan.parent / "part_2.h5", tmp_path)  # the working directory is no place to look
    damage(scan.parent / "part_2.h5")
    assert_refused(cpu, scan, "part_2.h5", word)


@pytest.mark.parametrize(
    ("parts", "word"),
    [([np.s_[:30]], "frame 30"), ([np.s_[:, :5]], "frame 0"), ([np.s_[:30], np.s_[20:]], "two sources")],
    ids=["frames", "rows", "overlap"],
)
def test_virtual_coverage(cpu, path, parts, word):
    layout, source = h5py.VirtualLayout(VIEWS.shape, VIEWS.dtype), source_file(path.parent / "all.h5", VIEWS)
    for part in parts:
        layout[part] = source[part]
    assert_refused(cpu, virtual_exchange(path, layout), word)


def test_circles_are_refused(cpu, path):
    layout = h5py.VirtualLayout(VIEWS.shape, VIEWS.dtype)
    layout[:] = h5py.VirtualSource(".", "exchange/data", VIEWS.shape)
    assert_refused(cpu, virtual_exchange(path, layout), "its own source")
    assert_refused(cpu, store(exchange(path), "exchange/data", h5py.SoftLink("data")), "circle")


@pytest.fixture(params=[{"chunks": FRAME}, {"chunks": (1, 4, 16), "compression": "gzip"}, {}], ids=str)
def broken_off(request, path):
    with exchange_without_views(path) as file:
        file.create_dataset("exchange/data", VIEWS.shape, VIEWS.dtype, **request.param)[:31] = VIEWS[:31]
    return path


def test_a_scan_that_broke_off(cpu, broken_off):
    assert_refused(cpu, broken_off, "/exchange/data", "frame 31", "never written")


@pytest.mark.parametrize("keys", [{"input.views": "0:31"}, {"input.exclude": "31:"}], ids=str)
def test_missing_views_can_be_left_out(cpu, broken_off, keys):
    assert_same_voxels(run(cpu, broken_off, keys).volume, usual_volume(**keys))


@pytest.mark.parametrize("name", ["data", "data_white", "data_dark", "theta"])
@pytest.mark.parametrize("chunks", [None, True])
def test_data_sets_that_were_never_written(cpu, path, name, chunks):
    with h5py.File(exchange(path), "a") as file:
        shape = file["exchange"].pop(name).shape
        file["exchange"].create_dataset(name, shape, "f4", chunks=chunks)
    assert_refused(cpu, path, f"/exchange/{name}", "never written")


def test_a_view_of_zeros(cpu, path):
    views = VIEWS.copy()
    views[17] = 0
    assert_refused(cpu, exchange(path, views), "view 17", "zeros", early=False)


def test_line_integrals_that_end_in_zeros(cpu, path):
    integrals = VIEWS / 100
    integrals[31:] = 0
    assert_refused(cpu, exchange(path, integrals), "view 31", "zeros", keys={"input.values": "line_integrals"})


def test_a_dead_row_is_no_missing_view(cpu, path):
    views = VIEWS.copy()
    views[:, 4] = 0
    assert np.isfinite(run(cpu, exchange(path, views), {"input.rows": 4}).volume).all()


def test_a_sinogram_of_zeros(cpu, path):
    sinograms = VIEWS.swapaxes(0, 1).copy()
    sinograms[6:] = 0
    assert_refused(cpu, exchange(path, sinograms), "row 6", "zeros", keys={"input.order": "sinograms"})


@pytest.mark.parametrize(
    ("storage", "word"),
    [({"compression": "gzip"}, "deflate"), ({"fletcher32": True}, "Fletcher32")],
    ids=str,
)
def test_damaged_chunk(cpu, path, storage, word):
    with h5py.File(exchange(path, chunks=FRAME, **storage)) as file:
        chunk = file["exchange/data"].id.get_chunk_info(12)
    overwrite(path, chunk.byte_offset + 20, b"\xfe" * 9)
    assert_refused(cpu, path, "scan.h5:/exchange/data", "frame 12", word, early=False)


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_truncated_file(cpu, path, share):
    os.truncate(exchange(path), int(share * path.stat().st_size))
    assert_refused(cpu, path, path, "copy the file again")


def test_damaged_number_type(cpu, path):
    content, sixteen_bits = exchange(path).read_bytes(), b"\x10\0\0\0\2\0\0\0\0\0\x10\0"
    overwrite(path, content.index(sixteen_bits) + len(sixteen_bits) - 1, b"\x2c")
    assert_refused(cpu, path, "data", "damaged")


def test_what_is_no_scan(cpu, tmp_path):
    assert_refused(cpu, tmp_path / "absent.h5", "absent.h5", "No such file")
    (tmp_path / "notes.txt").write_text("no scan\n" * 100)
    assert_refused(cpu, tmp_path / "notes.txt", "notes.txt", "not an HDF5 or TIFF")
    os.mkfifo(tmp_path / "pipe.h5")
    assert_refused(cpu, tmp_path / "pipe.h5", "not a regular file", timeout=60)


@pytest.mark.parametrize(
    ("views", "word"),
    [(VIEWS[:0], "empty"), (VIEWS[None], "4 dimensions"), (ANGLES, "1 dimension"), (VIEWS.astype("c8"), "neither")],
    ids=["empty", "4-D", "1-D", "complex"],
)
def test_what_are_no_frames(cpu, path, views, word):
    assert_refused(cpu, exchange(path, views), "/exchange/data", word)


def test_missing_filter_names_the_package(cpu, path):
    with exchange_without_views(path) as file:
        options = {"chunks": VIEWS.shape, "compression": 307, "allow_unknown_filter": True}
        views = file.create_dataset("exchange/data", VIEWS.shape, VIEWS.dtype, **options)
        views.id.write_direct_chunk((0, 0, 0), b"BZh")
    assert_refused(cpu, path, "307", "bzip2", "hdf5-filter-plugin", env={"HDF5_PLUGIN_PATH": "/nonexistent"})


def test_locked_and_read_only_files_are_read(cpu, tmp_path):
    scan = virtual_in_parts(tmp_path)
    before = scan.read_bytes()
    with open(scan) as master, h5py.File(tmp_path / "part_1.h5", "w", libver=("v110", "v110")) as writer:
        fcntl.flock(master, fcntl.LOCK_EX)
        writer["frames"] = VIEWS[10:20]
        writer.flush()
        scan.chmod(0o444)
        assert_usual(cpu, scan, env={"HDF5_USE_FILE_LOCKING": "TRUE"})
    assert scan.read_bytes() == before


@pytest.mark.parametrize(
    ("shape", "chunks", "word"),
    [
        ((VIEW_COUNT, 2, 2**16 + 1), None, "limit"),
        ((2**40, 2, 8), (1, 2, 8), "limit"),
        ((VIEW_COUNT, 2**20, 2**16), (1, 1, 8), "limit"),
        ((VIEW_COUNT, 2**20, 2**16), (1, 1, 2**16), "never written"),
    ],
    ids=str,
)
def test_giant_headers_are_refused(cpu, path, shape, chunks, word):
    with h5py.File(path, "w") as file:
        file.create_dataset("exchange/data", shape, "u2", chunks=chunks)
    assert_refused(cpu, path, word, keys={"input.values": "counts", "input.angle_step_deg": 1})


@pytest.mark.parametrize("chunks", [None, (1, 2**20, 128)], ids=str)
def test_offsets_past_32_bits(cpu, path, chunks):
    """A sparse file of 5.4e9 pixels, of which only each view's first and last rows are written."""
    sinogram = np.pad(VIEWS[:, :1], ((0, 0), (0, 0), (0, 128 - WIDTH))).astype("u1")
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
    with h5py.File(path, "w", rdcc_nbytes=0) as file:
        views = file.create_dataset("exchange/data", (VIEW_COUNT, 2**20, 128), "u1", chunks=chunks, dcpl=creation)
        views[:, :1], views[:, -1:] = 1, sinogram
        file["exchange/theta"] = ANGLES
    keys = {"input.values": "line_integrals"}
    expected = run(cpu, exchange(path.parent / "small.h5", sinogram), keys).volume
    assert relative_rms(run(cpu, path, keys | {"input.rows": 2**20 - 1}).volume, expected) == 0
