"""Filtered backprojection as the conventions page states it: slow direct sums in float64."""

import numpy as np
import scipy.ndimage
import scipy.sparse

WINDOWS = {
    "ramp": lambda q: (q <= 1) * 1.0,
    "shepp-logan": lambda q: (q <= 1) * np.sinc(q / 2),
    "cosine": lambda q: (q <= 1) * np.cos(np.pi * q / 2),
    "hamming": lambda q: (q <= 1) * (0.54 + 0.46 * np.cos(np.pi * q)),
    "hann": lambda q: (q <= 1) * (1 + np.cos(np.pi * q)) / 2,
    "parzen": lambda q: (q <= 1) * (1 - q) ** 3,
    "butterworth": lambda q: 1 / (1 + q**16),
}

# Long enough that the padding's far ends add under 1e-5 of an end value.
LENGTH = 1 << 16


def filter_views(sinogram, window=WINDOWS["ramp"], padding="edge"):
    """Column c of each view is at c + LENGTH / 2. Without a window there is no filter."""
    width = sinogram.shape[1]
    padded = np.pad(sinogram, ((0, 0), (LENGTH // 2, LENGTH // 2 - width)), "edge" if padding == "edge" else "constant")
    if window is None:
        return padded
    frequency = np.fft.rfftfreq(LENGTH)
    return np.fft.irfft(np.fft.rfft(padded) * frequency * window(2 * frequency))


def fbp(sinogram, angles_deg, center, size=None, nearest=False, mask=True, **filtering):
    """One slice from views that cover a half turn evenly."""
    size = size or sinogram.shape[1]
    x = np.arange(size) - (size - 1) / 2
    x, y = x[None, :], -x[:, None]
    total = np.zeros((size, size))
    views = filter_views(np.asarray(sinogram, np.float64), **filtering)
    for view, theta, axis in zip(views, np.deg2rad(angles_deg), np.broadcast_to(center, len(views)), strict=True):
        u = axis + x * np.cos(theta) + y * np.sin(theta) + LENGTH // 2
        u = np.floor(u + 0.5) if nearest else u
        below = np.floor(u).astype(int)
        total += view[below] + (u - below) * (view[below + 1] - view[below])
    return total * np.pi / len(views) * (np.hypot(x, y) <= size / 2 if mask else 1)


def fbp_volume(line_integrals, *arguments, **options):
    return np.stack([fbp(sinogram, *arguments, **options) for sinogram in line_integrals.swapaxes(0, 1)])


def joseph_matrix(angles_deg, width, center, size):
    """Rays (view, column) by pixels: a pixel d columns from a ray weighs (1 - |d|/m) / m, m = max(|cos|, |sin|)."""
    x = np.arange(size) - (size - 1) / 2
    pixels, blocks = np.tile(np.arange(size * size), 2), []
    for theta in np.deg2rad(angles_deg):
        spacing = max(abs(np.cos(theta)), abs(np.sin(theta)))
        place = np.tile((center + x * np.cos(theta) - x[:, None] * np.sin(theta)).ravel(), 2)
        columns = np.floor(place).astype(int) + np.repeat([0, 1], size * size)
        weights = np.maximum(1 - np.abs(place - columns) / spacing, 0) / spacing
        seen = (columns >= 0) & (columns < width)
        blocks.append(scipy.sparse.csr_array((weights[seen], (columns[seen], pixels[seen])), shape=(width, size**2)))
    return scipy.sparse.vstack(blocks).tocsr()


def sirt(matrix, data, iterations, nonnegative):
    """The slice, and |Au - b| before each iteration."""
    ray_sums, pixel_sums = matrix.sum(axis=1), matrix.sum(axis=0)
    slice_, residuals = np.zeros(matrix.shape[1]), []
    for _ in range(iterations):
        misfit = data - matrix @ slice_
        residuals.append(np.linalg.norm(misfit))
        slice_ += matrix.T @ (misfit / np.where(ray_sums > 0, ray_sums, np.inf)) / pixel_sums
        slice_ = np.maximum(slice_, 0) if nonnegative else slice_
    return slice_, residuals


def divergent_fbp(line_integrals, angles_deg, center, beam, slices, size=None):
    """These slices of a cone beam or of laminography, from views that cover a turn evenly."""
    views, rows, width = line_integrals.shape
    size, middle, lean = size or width, beam.central_row(rows), np.deg2rad(beam.lean_deg)
    x = np.arange(size) - (size - 1) / 2
    x, y, z = x[None, None, :], -x[None, :, None], np.reshape(slices, (-1, 1, 1)) - middle
    slant = np.hypot(np.arange(width) - center, np.arange(rows)[:, None] - middle) / beam.source
    weighted = line_integrals / 2 / np.sqrt(1 + slant**2)
    # The filter is linear, so its responses to each column make a matrix.
    responses = filter_views(np.eye(width))[:, LENGTH // 2 - 4 * size : LENGTH // 2 + width + 4 * size]
    total, inside = np.zeros((len(z), size, size)), np.hypot(x, y) <= size / 2
    for view, theta in zip(weighted, np.deg2rad(angles_deg), strict=True):
        s, d = inside * (x * np.cos(theta) + y * np.sin(theta)), inside * (y * np.cos(theta) - x * np.sin(theta))
        m = 1 / (1 + d / beam.source)
        places = np.broadcast_arrays(middle + m * z * np.cos(lean) + d * np.sin(lean), center + m * s + 4 * size)
        total += m**2 * scipy.ndimage.map_coordinates(view @ responses, places, order=1, mode="nearest")
    return total * inside * np.cos(lean) * np.deg2rad(abs(angles_deg[-1] - angles_deg[0])) / (views - 1)
