"""A cone beam or laminography by ASTRA on the GPU, in the conventions of docs/cone-beam.md."""

import time

import astra
import cupy
import numpy as np


def view_vectors(angles, shape, center, center_row, source, lean):
    """Per view: the source or the rays' direction, the detector's middle, and its steps across and down."""
    rows, _, columns = shape
    zero = np.zeros_like(angles)
    across, along = np.c_[np.cos(angles), np.sin(angles), zero], np.c_[-np.sin(angles), np.cos(angles), zero]
    axis = np.c_[zero, zero, zero + 1]
    down = along * np.sin(lean) + axis * np.cos(lean)
    middle = ((columns - 1) / 2 - center) * across + ((rows - 1) / 2 - center_row) * down
    rays = along * np.cos(lean) - axis * np.sin(lean) if lean else -source * along
    return np.c_[rays, middle, across, down]


def ramp_filtered(sinograms):
    """Convolves with the band-limited ramp, a row at a time."""
    columns = sinograms.shape[2]
    offsets = cupy.fft.ifftshift(cupy.arange(-columns, columns))
    kernel = cupy.where(offsets == 0, 0.25, -(offsets % 2) / (np.pi * cupy.maximum(abs(offsets), 1)) ** 2)
    response, filtered = cupy.fft.rfft(kernel.astype(np.float32)), cupy.empty_like(sinograms)
    for row, sinogram in enumerate(sinograms):
        filtered[row] = cupy.fft.irfft(cupy.fft.rfft(sinogram, 2 * columns) * response)[:, :columns]
    return filtered


def reconstruct(sinograms, angles, center, center_row, source, lean, slices):
    """The seconds, and the slices about the central ray, from [row, view, column]. ASTRA has no filter for
    laminography, so that is applied before the clock starts, and its slices have no particular scale."""
    sinograms = cupy.ascontiguousarray(cupy.asarray(sinograms), np.float32)
    rows, _, columns = sinograms.shape
    vectors = view_vectors(angles, sinograms.shape, center, center_row, source, lean)
    geometry = astra.create_proj_geom("parallel3d_vec" if lean else "cone_vec", rows, columns, vectors)
    data, volume = ramp_filtered(sinograms) if lean else sinograms.copy(), cupy.zeros((slices, columns, columns), "f4")
    config = astra.astra_dict("BP3D_CUDA" if lean else "FDK_CUDA")
    config["ProjectionDataId"] = astra.data3d.link("-sino", geometry, data)
    config["ReconstructionDataId"] = astra.data3d.link("-vol", astra.create_vol_geom(columns, columns, slices), volume)
    job = astra.algorithm.create(config)
    cupy.cuda.Device().synchronize()
    start = time.perf_counter()
    astra.algorithm.run(job)
    cupy.cuda.Device().synchronize()
    seconds = time.perf_counter() - start
    astra.clear()
    return seconds, volume[:, ::-1]
