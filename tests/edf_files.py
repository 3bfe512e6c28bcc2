"""Writers of EDF files and ESRF scan folders: by fabio, and byte by byte for what fabio does not write."""

import numpy as np
import pytest
from scan_forms import DARKS, FLATS, VIEWS


def write_edf(path, frames, headers=None):
    """A header for each of `frames`, which may be one image. A name that ends in .gz is compressed."""
    edfimage = pytest.importorskip("fabio.edfimage")
    frames = [frames] if isinstance(frames, np.ndarray) and frames.ndim == 2 else frames
    headers = headers or [{}] * len(frames)
    image = edfimage.EdfImage(data=frames[0], header=headers[0])
    for frame, header in zip(frames[1:], headers[1:], strict=True):
        image.append_frame(data=frame, header=header)
    image.write(str(path))
    return path


def edf_bytes(pixels, ending="}\n", **items):
    """One header and its pixels. An item set to None is left out."""
    usual = {f"Dim_{axis}": size for axis, size in enumerate(pixels.shape[::-1], 1)} | {"Size": pixels.nbytes}
    lines = [f"{key} = {value} ;\n" for key, value in (usual | items).items() if value is not None]
    return ("{\n" + "".join(lines) + ending).encode() + pixels.tobytes()


def motor_headers(angles, motor="srot"):
    """As a beamline writes them: among other motors, of which one of the two that can turn a sample is at rest."""
    resting = {"srot": "somega", "somega": "srot"}[motor]
    return [{"motor_mne": f"sx {resting} {motor} sz", "motor_pos": f"1.5 30 {angle:.6g} -2"} for angle in angles]


def edf_series(folder, name="p_{:04}.edf", frames=VIEWS, headers=None):
    folder.mkdir(exist_ok=True)
    for number, frame in enumerate(frames):
        write_edf(folder / name.format(number), frame, headers and [headers[number]])
    return folder


def info_text(**keys):
    return "".join(f"{key + '=':24}{value}\n" for key, value in keys.items() if value is not None)


def esrf_folder(folder, views=VIEWS, flats=FLATS, darks=DARKS, headers=None, extension=".edf", **keys):
    """As the beamline leaves it: raw flats before the views, summed darks, and two return views."""
    name = folder.name
    edf_series(folder, name + "{:04}" + extension, [*views, views[len(views) // 2], views[0]], headers)
    edf_series(folder, "ref{:04}_0000" + extension, flats)
    write_edf(folder / f"darkend0000{extension}", darks.sum(0, np.uint32))
    usual = {"Energy": 19.5, "Distance": 120, "Prefix": name, "ScanRange": 180, "TOMO_N": len(views)}
    usual |= {"REF_N": len(flats), "DARK_N": len(darks), "Dim_1": views.shape[2], "Dim_2": views.shape[1]}
    (folder / f"{name}.info").write_text(info_text(**usual | {"Optic_used": 7, "PixelSize": 0.65} | keys))
    return folder
