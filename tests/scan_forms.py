"""One noisy scan, and writers that store it in the forms that beamlines use."""

import functools
import tempfile
from pathlib import Path

import h5py
import numpy as np
import tifffile
from folders import the_error
from phantoms import asymmetric_balls, project, write_exchange
from support import Runner, assert_same_voxels

VIEW_COUNT, ROWS, WIDTH, CENTER, STEP = 40, 10, 45, 22.75, 4.5
ANGLES = np.arange(VIEW_COUNT) * STEP


def noisy_frames():
    """Counts below 128, which every stored type holds exactly. With noise, a misplaced pixel changes the volume."""
    random = np.random.default_rng(1)
    integrals = project(asymmetric_balls(WIDTH, ROWS), ANGLES, ROWS, WIDTH, CENTER)
    levels = (6 + 110 * np.exp(-integrals), np.full((3, ROWS, WIDTH), 116), np.full((2, ROWS, WIDTH), 6))
    return [(level + random.integers(-3, 4, level.shape)).astype(np.uint16) for level in levels]


VIEWS, FLATS, DARKS = noisy_frames()
FRAMES = np.concatenate([DARKS, FLATS, VIEWS])
IMAGE_KEY = np.repeat([2, 1, 0], [len(DARKS), len(FLATS), len(VIEWS)])
FRAME_ANGLES = np.concatenate([np.zeros(len(DARKS) + len(FLATS)), ANGLES])


def exchange(path, views=VIEWS, angles=ANGLES, flats=FLATS, darks=DARKS, **storage):
    return write_exchange(path, views, angles, flats, darks, **storage)


def exchange_without_views(path, **options):
    """An open file that lacks only /exchange/data."""
    file = h5py.File(path, "w", **options)
    file["exchange/data_white"], file["exchange/data_dark"], file["exchange/theta"] = FLATS, DARKS, ANGLES
    return file


def nxtomo(path, entry="entry0000", frames=FRAMES, key=IMAGE_KEY, angles=FRAME_ANGLES):
    """Adds an entry. `frames` may be an array, a link or a virtual layout."""
    with h5py.File(path, "a") as file:
        group = file.require_group(entry)
        group["definition"] = "NXtomo"
        detector = group.create_group("instrument/detector")
        if isinstance(frames, h5py.VirtualLayout):
            detector.create_virtual_dataset("data", frames)
        else:
            detector["data"] = frames
        detector["image_key"], group["sample/rotation_angle"] = key, angles
    return path


def store(path, name, value, **attributes):
    """Puts a data set or link into a file, in place of any of that name."""
    with h5py.File(path, "a") as file:
        if file.get(name, getlink=True) is not None:
            del file[name]
        file[name] = value
        for key, text in attributes.items():
            file[name].attrs[key] = text
    return path


def source_file(path, frames, name=None, **storage):
    """Writes frames and returns them as a source, named relative to its folder unless `name` says otherwise."""
    with h5py.File(path, "w") as file:
        file.create_dataset("frames", data=frames, **storage)
    return h5py.VirtualSource(name or path.name, "frames", frames.shape, frames.dtype)


def virtual_exchange(path, layout):
    with exchange_without_views(path) as file:
        file.create_virtual_dataset("exchange/data", layout)
    return path


def virtual_in_parts(folder, frames_per_file=10, **storage):
    layout = h5py.VirtualLayout(VIEWS.shape, VIEWS.dtype)
    for part, first in enumerate(range(0, VIEW_COUNT, frames_per_file)):
        frames = slice(first, first + frames_per_file)
        layout[frames] = source_file(folder / f"part_{part}.h5", VIEWS[frames], **storage)
    return virtual_exchange(folder / "scan.h5", layout)


def write_pages(path, frames, **options):
    tifffile.imwrite(path, frames, **{"photometric": "minisblack"} | options)
    return path


def tiff_series(folder, name="p_{:04}.tif", frames=VIEWS, first=0, **options):
    folder.mkdir(exist_ok=True)
    for number, frame in enumerate(frames, first):
        write_pages(folder / name.format(number), frame, **options)
    return folder


def tiff_keys(folder):
    """The keys that complete TIFF views."""
    flats, darks = write_pages(folder / "flats.tif", FLATS), write_pages(folder / "darks.tif", DARKS)
    return {"input.flats": flats, "input.darks": darks, "input.angle_step_deg": STEP}


def overwrite(path, offset, content):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(content)


def run(runner, path, keys=None, *flags, **options):
    return runner(path, {"geometry.center": CENTER} | (keys or {}), *flags, **options)


@functools.cache
def usual_volume(**keys):
    """Of the plain Data Exchange file."""
    with tempfile.TemporaryDirectory() as folder:
        return run(Runner(folder, "cpu"), exchange(Path(folder) / "scan.h5"), keys).volume


def assert_usual(runner, path, keys=None, **options):
    result = run(runner, path, keys, **options)
    assert_same_voxels(result.volume, usual_volume())
    return result


def assert_refused(runner, path, *words, keys=None, status=3, early=True, **options):
    """One message with all the words, and no slice. What is refused `early` is found by a dry run."""
    result = run(runner, path, keys, *["--dry-run"] * early, status=status, **options)
    message = the_error(result)
    assert "HDF5-DIAG" not in result.stderr, result.stderr
    assert not early or result.stderr.count("\n") == 1 + result.stderr.count("recon: warning:"), result.stderr
    assert all(str(word) in message for word in words), message
    return message
