"""Writes the scan of scan_forms.py as beamline 8.3.2 of the ALS once did."""

import h5py
import numpy as np
from scan_forms import ANGLES, DARKS, FLATS, ROWS, VIEWS, WIDTH


def als_text(value):
    return np.bytes_(f"{value}\r")


def write_als(path, name="scan", views=VIEWS, flats=None, attributes=None, **storage):
    """Adds a group. `flats` maps a view's number to the flats taken there."""
    last = len(views) - 1
    stated = {"nangles": len(views), "arange": f"{ANGLES[-1]:f}", "nrays": WIDTH, "nslices": ROWS}
    stated |= {"pxsize": "0.000650", "senergy": "25000.000000"} | (attributes or {})
    frames = {f"_0000_{number:04}": view for number, view in enumerate(views)}
    frames |= {f"drk_{k:04}_{last:04}": dark for k, dark in enumerate(DARKS)}
    for at, series in (flats or {0: FLATS}).items():
        frames |= {f"bak_{k:04}_{at:04}": flat for k, flat in enumerate(series)}
    with h5py.File(path, "a") as file:
        group = file.create_group(name)
        group.attrs.update({key: als_text(value) for key, value in stated.items() if value is not None})
        for ending, frame in frames.items():
            group.create_dataset(f"{name}{ending}.tif", data=frame[None], **storage)
    return path
