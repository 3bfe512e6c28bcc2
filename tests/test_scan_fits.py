"""Every form of FITS gives the HDF5 scan's volume; damage is refused by name."""

import gzip
import os
import resource

import numpy as np
import pytest
from scan_forms import CENTER, DARKS, FLATS, STEP, VIEWS, assert_refused, assert_usual, usual_volume
from support import assert_same_voxels
from test_scan_public import assert_image_reads_as

fits = pytest.importorskip("astropy.io.fits")


def write_fits(path, pixels, **cards):
    fits.PrimaryHDU(pixels, fits.Header(cards)).writeto(path, overwrite=True)
    return path


def fits_series(folder, name="p_{:04}.fits", frames=VIEWS):
    folder.mkdir(exist_ok=True)
    for number, frame in enumerate(frames):
        write_fits(folder / name.format(number), frame)
    return folder


def set_card(path, key, card):
    """Replaces the first card of that key by any text."""
    content = path.read_bytes()
    at = next(at for at in range(0, len(content), 80) if content[at : at + 8] == key.ljust(8).encode())
    path.write_bytes(content[:at] + card.ljust(80).encode("latin-1") + content[at + 80 :])
    return path


@pytest.fixture
def keys(tmp_path):
    flats, darks = write_fits(tmp_path / "flats.fits", FLATS), fits_series(tmp_path / "darks", "d{}.fit", DARKS)
    return {"input.flats": flats, "input.darks": darks, "input.angle_step_deg": STEP}


@pytest.fixture
def path(tmp_path):
    """cfitsio's usual way to open a file would take the brackets for a part of it."""
    return tmp_path / "views[1].fits"


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"])
def test_every_type(cpu, path, keys, dtype):
    assert f"({np.dtype(dtype).name}, " in assert_usual(cpu, write_fits(path, VIEWS.astype(dtype)), keys).stderr


def test_unsigned_counts_over_their_whole_range(cpu, path):
    pixels = np.random.default_rng(3).integers(0, 65536, (20, 30), np.uint16)
    assert fits.getheader(write_fits(path, pixels))["BZERO"] == 32768
    assert_image_reads_as(cpu, path, pixels)


def test_scaled_and_undefined_pixels(cpu, path, keys):
    unit = fits.PrimaryHDU(VIEWS.astype("f4"))
    unit.scale("int16", bscale=0.25, bzero=1000)
    unit.writeto(path)
    assert_usual(cpu, path, keys)
    marked = VIEWS.astype("i2")
    marked[5, 2, 7] = 9999
    assert_image_reads_as(cpu, write_fits(path, marked, BLANK=9999), np.where(marked == 9999, np.nan, marked))


def test_a_series(cpu, folder, keys):
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))}
    assert_usual(cpu, fits_series(folder, "p_{}.FTS"), keys | {"run.threads": 2}, **limit)


def test_images_in_extensions(cpu, path, keys):
    table = fits.BinTableHDU.from_columns([fits.Column("time", "D", array=np.arange(5.0))])
    units = [fits.PrimaryHDU(), fits.ImageHDU(VIEWS[0]), table, fits.ImageHDU(VIEWS[None, 1:30])]
    fits.HDUList([*units, fits.CompImageHDU(VIEWS[30:])]).writeto(path)
    assert_usual(cpu, path, keys)
    with fits.open(path) as file:
        last = file.fileinfo(4)["hdrLoc"]
    for size in (path.stat().st_size - 2880, last + 400, last + 3):
        os.truncate(path, size)
        assert_refused(cpu, path, path.name, "truncated", keys=keys)


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("u2", {"compression_type": "RICE_1"}),
        ("i4", {"compression_type": "GZIP_2", "tile_shape": (3, 4, 16)}),
        ("f4", {"compression_type": "GZIP_1", "quantize_level": 0}),
    ],
    ids=str,
)
def test_compressed_tiles(cpu, path, keys, dtype, options):
    fits.CompImageHDU(VIEWS.astype(dtype), **options).writeto(path)
    assert_usual(cpu, path, keys | {"run.threads": 8})


def test_tiles_that_cfitsio_cannot_be_trusted_with(cpu, path, keys):
    fits.CompImageHDU(VIEWS).writeto(path)
    assert_refused(cpu, set_card(path, "ZTILE2", "ZTILE2  = 0"), path.name, "empty tiles", keys=keys)
    fits.CompImageHDU(VIEWS, compression_type="HCOMPRESS_1").writeto(path, overwrite=True)
    assert_refused(cpu, path, path.name, "funpack", keys=keys)


def test_malformed_cards_of_other_keys_are_skipped(cpu, path, keys):
    write_fits(path, VIEWS, A=1, B=2, C=3)
    for key, card in (("A", "HIERARCH angle = b'-0.001 deg'"), ("B", "note    = 'open \xb5m"), ("C", "=\t= /")):
        set_card(path, key, card)
    assert_usual(cpu, path, keys)
    assert_refused(cpu, set_card(path, "BZERO", "BZERO   = b'32768'"), path.name, "BZERO", keys=keys)


def test_rows_count_as_stored_and_a_stated_order_is_reported(cpu, path, keys):
    for order, reported in (("TOP-DOWN", False), ("BOTTOM-UP", True)):
        findings = assert_usual(cpu, write_fits(path, VIEWS, ROWORDER=order), keys).record["findings"]
        assert any("ROWORDER" in finding["message"] for finding in findings) == reported


def test_inspect_sorts_a_neutron_folder(cpu, tmp_path, folder):
    for name, frames in (("wood_{:04}.fits", VIEWS), ("ob_{:04}.fits", FLATS), ("dc_{:04}.fits", DARKS)):
        fits_series(folder, name, frames)
    (tmp_path / "scan.ini").write_text(cpu.raw("--inspect", folder).stdout)
    result = cpu(None, {"geometry.center": CENTER, "input.angle_step_deg": STEP}, "scan.ini")
    assert_same_voxels(result.volume, usual_volume())


def test_a_file_that_is_truncated_missing_or_of_another_size(cpu, folder, keys):
    victim = fits_series(folder) / "p_0023.fits"
    os.truncate(victim, 2880 + VIEWS[0].nbytes)
    assert_usual(cpu, folder, keys)  # only the padding is gone
    for size in (2880 + VIEWS[0].nbytes - 1, 2880, 300, 0):
        os.truncate(victim, size)
        assert_refused(cpu, folder, victim.name, "truncated", keys=keys)
    assert_refused(cpu, write_fits(victim, VIEWS[0, 1:]).parent, victim.name, "does not belong", keys=keys)
    victim.write_bytes(gzip.compress(victim.read_bytes()))
    assert_refused(cpu, folder, victim.name, "unpack", keys=keys)
    victim.unlink()
    assert_refused(cpu, folder, f"{victim.name} is missing", keys=keys)


@pytest.mark.parametrize(
    ("key", "value", "word"),
    [("NAXIS1", 2**32 + 45, "limit"), ("NAXIS3", 10**6, "truncated"), ("NAXIS2", 0, "empty"), ("BITPIX", 12, "BITPIX")],
)
def test_headers_that_cannot_be_read(cpu, path, keys, key, value, word):
    assert_refused(cpu, set_card(write_fits(path, VIEWS), key, f"{key:8}= {value:20}"), path.name, word, keys=keys)
