"""Layouts, path keys, flats and darks, angles, stated quantities, and the scan's identity."""

import os
import shutil

import h5py
import numpy as np
import pytest
from scan_forms import (
    ANGLES,
    DARKS,
    FLATS,
    FRAME_ANGLES,
    FRAMES,
    IMAGE_KEY,
    STEP,
    VIEW_COUNT,
    VIEWS,
    assert_refused,
    assert_usual,
    exchange,
    nxtomo,
    run,
    source_file,
    store,
    tiff_keys,
    usual_volume,
    write_pages,
)
from support import assert_same_voxels, relative_rms

INSTRUMENT = "measurement/instrument/"
ROTATION = "process/acquisition/rotation/"


def test_esrf(cpu, path):
    """A virtual stack, with an invalid frame mid-scan and alignment views that image_key calls views."""
    frames = np.concatenate([np.insert(FRAMES, 20, 0, axis=0), VIEWS[[20, 0]]])
    control = np.concatenate([np.insert(IMAGE_KEY, 20, 3), [-1, -1]])
    layout = h5py.VirtualLayout(frames.shape, frames.dtype)
    layout[:5], layout[5:] = (
        source_file(path.parent / "a.h5", frames[:5]),
        source_file(path.parent / "b.h5", frames[5:]),
    )
    nxtomo(path, frames=layout, key=np.maximum(control, 0), angles=[*np.insert(FRAME_ANGLES, 20, np.nan), 90, 0])
    store(path, "entry0000/instrument/detector/image_key_control", control)
    store(path, "latest", h5py.SoftLink("entry0000"))
    assert "leaves out 3" in assert_usual(cpu, path).stderr


@pytest.mark.parametrize("name", ["pco.hdf", "/dls/i12/gone/pco.hdf"])
def test_diamond(cpu, tmp_path, name):
    folder = tmp_path / "visit"
    folder.mkdir()
    source_file(folder / "pco.hdf", FRAMES)
    scan = nxtomo(folder / "1.nxs", "entry1/tomo_entry", h5py.SoftLink("/entry1/pco/data"), IMAGE_KEY.astype(float))
    store(scan, "entry1/pco/data", h5py.ExternalLink(name, "frames"))
    store(scan, "entry1/unrelated", h5py.ExternalLink("nowhere.h5", "x"))
    store(scan, "entry1/tomo_entry/instrument/detector/x_pixel_size", "unknown")
    store(scan, "entry1/tomo_entry/instrument/detector/distance", np.nan, units="mm")
    (tmp_path / "link.nxs").symlink_to(scan)
    assert_usual(cpu, scan)
    assert_usual(cpu, tmp_path / "link.nxs")
    shutil.move(folder / "pco.hdf", tmp_path)  # the working directory is no place to look
    assert_refused(cpu, scan, "pco.hdf", "missing")


def test_diad(cpu, path):
    store(path, "entry/imaging/data", FRAMES)
    store(path, "entry/instrument/imaging/image_key", IMAGE_KEY)
    assert "DIAD" in assert_usual(cpu, store(path, "entry/imaging/gts_theta_value", FRAME_ANGLES)).stderr


@pytest.mark.parametrize(
    "definition", [np.bytes_("NXtomo"), np.array([b"NXtomo "]), np.frombuffer(b"NXtomo\0", "i1")], ids=repr
)
def test_forms_of_text(cpu, path, definition):
    assert_usual(cpu, store(nxtomo(path), "entry0000/definition", definition))


def test_several_entries(cpu, path):
    nxtomo(nxtomo(path, "entry0000", FRAMES[:, ::-1]), "entry0001")
    assert_refused(cpu, path, "input.entry", "/entry0000, /entry0001")
    assert_refused(cpu, path, "entry0002", "/entry0000, /entry0001", keys={"input.entry": "/entry0002"})
    assert_usual(cpu, path, {"input.entry": "entry0001/"})
    assert_usual(cpu, path, {"input.data": "/entry0001/instrument/detector/data"})


def test_several_exchange_groups(cpu, path):
    store(exchange(path), "exchange_1/data", VIEWS[::-1])
    assert_refused(cpu, path, "/exchange, /exchange_1")
    assert_usual(cpu, path, {"input.entry": "/exchange"})


def test_path_keys(cpu, path):
    for name, value in {"raw/images": FRAMES, "raw/kind": IMAGE_KEY, "motors/omega": FRAME_ANGLES[:, None]}.items():
        store(path, name, value)
    assert_refused(cpu, path, "input.data", "/raw/images (45 x 10 x 45)")
    assert_usual(
        cpu, path, {"input.data": "/raw/images", "input.image_key": "/raw/kind", "input.angles": "/motors/omega"}
    )
    keys = {"input.entry": "/raw", "input.data": "images", "input.image_key": "kind", "input.angle_step_deg": STEP}
    assert_usual(cpu, path, keys)
    for key in ("data", "image_key", "flats", "darks"):
        assert_refused(cpu, path, "absent", keys=keys | {f"input.{key}": "/raw/absent"})


def test_parts_in_other_files(cpu, path):
    other = store(store(path.parent / "other.h5", "white", FLATS), "omega", ANGLES)
    store(exchange(path, angles=ANGLES[::-1], flats=FLATS // 2, darks=None), "extra/dark", DARKS)
    assert_usual(
        cpu, path, {"input.flats": f"{other}:/white", "input.darks": "/extra/dark", "input.angles": f"{other}:/omega"}
    )
    assert_usual(cpu, path, tiff_keys(path.parent))
    assert_refused(cpu, path, "input.flats", "other.h5:/exchange/data_white", keys={"input.flats": other})


def test_another_keyed_scan_lends_only_its_flats_and_darks(cpu, path):
    frames = f"{nxtomo(path.parent / 'other.nx')}:/entry0000/instrument/detector/data"
    assert_usual(cpu, exchange(path, flats=None, darks=None), {"input.flats": frames, "input.darks": frames})


@pytest.mark.parametrize(
    ("key", "words"),
    [
        (IMAGE_KEY[:-1], ["44 keys", "45 frames"]),
        (np.where(np.arange(45) == 9, 7, IMAGE_KEY), ["frame 9", "key 7"]),
        (np.where(np.arange(45) == 9, np.nan, IMAGE_KEY), ["frame 9", "nan"]),
        (np.ones(45), ["no frame keyed as a view"]),
    ],
    ids=["short", "unknown", "NaN", "no views"],
)
def test_bad_image_key(cpu, path, key, words):
    assert_refused(cpu, nxtomo(path, key=key), *words)


def test_flats_before_and_after_form_two_series(cpu, path):
    late = FLATS[:2] + 9
    keyed = nxtomo(
        path.parent / "keyed.nx", frames=np.concatenate([FRAMES, late]), key=[*IMAGE_KEY, 1, 1], angles=ANGLES
    )
    store(store(exchange(path, flats=None), "exchange/data_white_pre", FLATS), "exchange/data_white_post", late)
    volume = run(cpu, path).volume
    assert_same_voxels(volume, run(cpu, keyed).volume)
    together = run(cpu, exchange(path.parent / "together.h5", flats=np.concatenate([FLATS, late]))).volume
    assert_same_voxels(run(cpu, path, {"correction.flat_method": "mean"}).volume, together)
    assert relative_rms(volume, together) > 1e-3


@pytest.mark.parametrize("placeholder", [0 * DARKS[:1], 0 * DARKS[0], np.zeros((1, 1, 1)), DARKS[:0]], ids=np.shape)
def test_placeholders(cpu, path, placeholder):
    result = run(cpu, exchange(path, darks=placeholder))
    assert "placeholder" in result.stderr and "no darks" in result.stderr
    assert_same_voxels(result.volume, usual_volume(**{"input.darks": "none"}))
    assert_refused(cpu, exchange(path, flats=placeholder), "input.values", status=2)


def test_no_darks_means_zero_with_a_warning(cpu, path):
    result = run(cpu, exchange(path, darks=None))
    assert any("no darks" in warning for warning in result.record["warnings"])
    assert_same_voxels(result.volume, run(cpu, exchange(path, darks=0 * DARKS)).volume)


def test_flats_of_zeros_or_of_another_size(cpu, path):
    assert_refused(cpu, exchange(path, flats=0 * FLATS), "data_white", "zeros")
    assert_refused(cpu, exchange(path, flats=FLATS[:, :, :-1]), "data_white", "44", "45 columns")
    assert_refused(cpu, exchange(path, darks=DARKS[:, 1:]), "data_dark", "x 9 x", "10 rows")


def test_processed_values_ignore_flats(cpu, path):
    integrals, keys = -np.log(VIEWS / 128).astype("f4"), {"input.values": "line_integrals"}
    assert_refused(cpu, exchange(path, integrals, flats=None, darks=None), "input.values", status=2)
    bare = run(cpu, path, keys)
    assert "no darks" not in bare.stderr
    assert_same_voxels(run(cpu, exchange(path, integrals), keys).volume, bare.volume)


def test_all_needed_keys_are_named_at_once(cpu, path):
    assert_refused(cpu, exchange(path, angles=None, flats=None), "input.values", "input.angles", status=2)


@pytest.mark.parametrize(
    ("angles", "unit", "words"),
    [
        (np.deg2rad(ANGLES), None, "radians (no unit"),
        (np.deg2rad(ANGLES) + 92 * np.pi, None, "radians (no unit"),
        (ANGLES - 360, None, "degrees (no unit"),
        (np.deg2rad(ANGLES), "rad", "radians, from"),
        (ANGLES.astype("f4"), np.bytes_("Deg"), "degrees, from"),
    ],
    ids=["radians", "large radians", "degrees", "rad", "deg"],
)
def test_angle_units(cpu, path, angles, unit, words):
    result = run(cpu, store(exchange(path), "exchange/theta", angles, **({"units": unit} if unit else {})))
    assert words in result.stderr and relative_rms(result.volume, usual_volume()) < 1e-5


@pytest.mark.parametrize(
    ("angles", "label", "truth"),
    [(np.deg2rad(ANGLES), "degrees", "radians"), (ANGLES, "rad", "degrees")],
    ids=["rad", "deg"],
)
def test_a_wrong_unit_is_refused_until_the_key_mends_it(cpu, path, angles, label, truth):
    assert_refused(cpu, store(exchange(path), "exchange/theta", angles, units=label), "labelled", "input.angle_unit")
    assert relative_rms(run(cpu, path, {"input.angle_unit": truth}).volume, usual_volume()) < 1e-5


@pytest.mark.parametrize(
    ("angles", "words"),
    [
        (ANGLES[:-1], ["39 angles", "40 views"]),
        ([*ANGLES, 180], ["41 angles", "40 views"]),
        (0 * ANGLES, ["every view"]),
        (np.where(ANGLES == 9, np.nan, ANGLES), ["view 2", "nan"]),
        (ANGLES / 10, ["input.angle_unit"]),
        ("0 to 180", ["not a list of numbers"]),
    ],
    ids=["fewer", "more", "equal", "NaN", "either unit", "text"],
)
def test_bad_angles(cpu, path, angles, words):
    assert_refused(cpu, store(exchange(path), "exchange/theta", angles), "/exchange/theta", *words)
    assert_usual(cpu, path, {"input.angle_last_deg": ANGLES[-1]})


def test_angles_with_a_missing_virtual_source(cpu, path):
    layout = h5py.VirtualLayout(ANGLES.shape, ANGLES.dtype)
    layout[:20], layout[20:] = (
        source_file(path.parent / "a.h5", ANGLES[:20]),
        source_file(path.parent / "b.h5", ANGLES[20:]),
    )
    with h5py.File(exchange(path, angles=None), "a") as file:
        file.create_virtual_dataset("exchange/theta", layout)
    assert_usual(cpu, path)
    (path.parent / "b.h5").unlink()
    assert_refused(cpu, path, "b.h5", "missing")


def test_angle_file_and_its_title(cpu, path):
    text = path.parent / "angles.txt"
    np.savetxt(text, ANGLES)
    assert_usual(cpu, exchange(path, angles=None), {"input.angles": text})
    np.savetxt(text, np.deg2rad(ANGLES), header="angle (deg)", comments="")
    assert_refused(cpu, path, "angles.txt", "labelled as degrees", keys={"input.angles": text})


def test_planned_angles_stand_in_for_theta(cpu, path):
    exchange(path, angles=None)
    for name, value in {"rotation_start": 0.0, "rotation_step": STEP, "num_angles": VIEW_COUNT}.items():
        store(path, ROTATION + name, [value])
    assert "planned" in assert_usual(cpu, path).stderr
    assert_refused(cpu, store(path, ROTATION + "num_angles", [41]), "41 angles", "40 views")


def stated(runner, path):
    """Pixel size, energy and distance, as --inspect shows them."""
    lines = dict(
        line.lstrip("# ").split(" =")
        for line in runner.raw("--inspect", path).stdout.splitlines()
        if line.count(" =") == 1
    )
    return [
        float(lines[key]) if lines[key] else None for key in ("pixel_size_um", "energy_kev", "propagation_distance_mm")
    ]


@pytest.mark.parametrize(
    ("values", "units", "expected"),
    [
        (([1.5], [25.0], [60.0]), ("microns", "keV", "mm"), [1.5, 25, 60]),
        ((0.0015, np.full(40, 25000), 0.06), ("mm", "eV", "m"), [1.5, 25, 60]),
        ((1.5, [20.0, 30.0], -1.0), ("µm", "keV", "mm"), [1.5, None, None]),
        ((1.5, 25.0, 60.0), ("", "undefined", "pixel"), [None, None, None]),
    ],
    ids=["APS", "ALS", "unsteady", "no units"],
)
def test_exchange_quantities(cpu, path, values, units, expected):
    store(exchange(path), INSTRUMENT + "detector/pixel_size", 6.5, units="um")
    store(path, INSTRUMENT + "source/energy", 7e6, units="keV")
    names = [
        "detection_system/objective/resolution",
        "monochromator/energy",
        "camera_motor_stack/setup/camera_distance",
    ]
    for name, value, unit in zip(names, values, units, strict=True):
        store(path, INSTRUMENT + name, value, units=unit)
    assert stated(cpu, path) == expected


def test_nxtomo_quantities_prefer_the_sample(cpu, path):
    store(nxtomo(path), "entry0000/instrument/detector/x_pixel_size", 6.5e-6, units="m")
    store(path, "entry0000/instrument/detector/distance", 0.1, unit="m")
    store(path, "entry0000/beam/incident_energy", 19, units="keV")
    assert stated(cpu, path) == [6.5, 19, 100]
    assert stated(cpu, store(path, "entry0000/sample/x_pixel_size", 650, units="nm")) == [0.65, 19, 100]
    assert relative_rms(run(cpu, path, {"output.units": "per_cm"}).volume, usual_volume() / 0.65e-4) < 1e-5


def test_a_copy_is_the_same_scan(cpu, path):
    keys = {"output.path": path.parent / "out"}
    first = run(cpu, exchange(path, compression="gzip"), keys).folder / "slice_00000.tif"
    written = first.stat().st_mtime_ns
    os.utime(shutil.copy(path, path.parent / "copy.h5"), (1, 1))
    assert_usual(cpu, path.parent / "copy.h5", keys)
    assert first.stat().st_mtime_ns == written


@pytest.mark.parametrize("name", ["data", "data_white", "data_dark", "theta"])
def test_one_changed_number_makes_another_scan(cpu, path, name):
    keys = {"output.path": path.parent / "out"}
    run(cpu, exchange(path), keys)
    before = path.stat()
    with h5py.File(path, "a") as file:
        file["exchange"][name][(1,) * file["exchange"][name].ndim] += 1
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    run(cpu, path, keys, status=2)


def test_hdf5_keys_do_not_fit_tiff(cpu, tmp_path):
    assert_refused(cpu, write_pages(tmp_path / "a.tif", VIEWS), "input.data", keys={"input.data": "/x"}, status=2)
