"""Analytic scans of balls and rods, with the true volume to compare against."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

FLAT, DARK = 40000.0, 100.0


@dataclass
class Ball:
    """Lengths in detector pixels: x and y from the axis, z the detector row. With z None it is a rod."""

    x: float
    y: float
    z: float | None
    radius: float
    mu: float

    def squared_radius_at(self, rows):
        rows = np.asarray(rows, float)
        return self.radius**2 - (0 * rows if self.z is None else (rows - self.z) ** 2)


def asymmetric_balls(field, rows):
    """A rod with inclusions, which no mirror or turn maps onto itself. The longest path attenuates by about 1."""
    mu, middle = 1 / field, (rows - 1) / 2
    return [
        Ball(0.03 * field, -0.02 * field, None, 0.40 * field, mu),
        Ball(0.17 * field, 0.09 * field, middle + 0.03 * field, 0.14 * field, mu),
        Ball(-0.15 * field, -0.14 * field, middle - 0.02 * field, 0.11 * field, -0.5 * mu),
        Ball(-0.10 * field, 0.20 * field, middle, 0.07 * field, 2 * mu),
    ]


def project(balls, angles_deg, rows, width, center):
    """Line integrals (view, row, column), averaged over each pixel's width. `center` may be one value per view."""
    theta = np.deg2rad(np.asarray(angles_deg, float))[:, None, None]
    edges = np.arange(width + 1) - 0.5 - np.reshape(center, (-1, 1, 1))
    total = np.zeros((len(theta), rows, width))
    for ball in balls:
        radius = np.sqrt(np.maximum(ball.squared_radius_at(np.arange(rows)), 1e-30))[None, :, None]
        t = np.clip((edges - ball.x * np.cos(theta) - ball.y * np.sin(theta)) / radius, -1, 1)
        total += ball.mu * radius**2 * np.diff(t * np.sqrt(1 - t * t) + np.arcsin(t), axis=2)
    return total


def true_volume(balls, rows, size, pixel=1, margin=2.5):
    """The attenuation at detector rows `rows`, and where it is `margin` output pixels clear of every edge."""
    x = (np.arange(size) - (size - 1) / 2) * pixel
    x, y = x[None, None, :], -x[None, :, None]
    volume = np.zeros((len(rows), size, size))
    clear = np.broadcast_to(np.hypot(x, y) < (size / 2 - margin) * pixel, volume.shape).copy()
    for ball in balls:
        height = ball.radius**2 - ball.squared_radius_at(rows)[:, None, None]
        distance = np.sqrt((x - ball.x) ** 2 + (y - ball.y) ** 2 + height)
        volume += ball.mu * (distance < ball.radius)
        clear &= np.abs(distance - ball.radius) > margin * pixel
    return volume, clear


def to_counts(line_integrals, dtype=np.uint16):
    counts = DARK + (FLAT - DARK) * np.exp(-line_integrals)
    return (np.rint(counts) if np.issubdtype(dtype, np.integer) else counts).astype(dtype)


def write_exchange(path, data, angles_deg, flats=None, darks=None, **storage):
    """A Data Exchange file. `storage` goes to h5py for the views."""
    with h5py.File(path, "w") as file:
        file.create_dataset("exchange/data", data=data, **storage)
        for name, frames in (("data_white", flats), ("data_dark", darks)):
            if frames is not None:
                file[f"exchange/{name}"] = frames
        if angles_deg is not None:
            file["exchange/theta"] = np.asarray(angles_deg, float)
            file["exchange/theta"].attrs["units"] = "degrees"
    return Path(path)


@dataclass
class Scan:
    path: Path
    center: float
    angles: np.ndarray
    balls: list
    line_integrals: np.ndarray
    data: np.ndarray
    flats: np.ndarray
    darks: np.ndarray

    def truth(self, size=None):
        _, rows, width = self.data.shape
        return true_volume(self.balls, np.arange(rows), size or width)

    def save(self, **storage):
        """Writes the file again, after a test has changed the arrays."""
        write_exchange(self.path, self.data, self.angles, self.flats, self.darks, **storage)
        return self


def write_ball_scan(path, width=64, rows=4, views=None, center=None, angles=None, balls=None, dtype=np.uint16):
    """Noise-free counts with flats and darks, over half a turn unless `angles` (degrees) says otherwise."""
    if angles is None:
        angles = np.linspace(0, 180, views or width * 3 // 2, endpoint=False)
    center = (width - 1) / 2 + 0.02 * width if center is None else center
    balls = balls or asymmetric_balls(width, rows)
    integrals = project(balls, angles, rows, width, center)
    flats, darks = (np.full((2, rows, width), level, dtype) for level in (FLAT, DARK))
    return Scan(
        Path(path), center, np.asarray(angles), balls, integrals, to_counts(integrals, dtype), flats, darks
    ).save()


def write_integrals(path, line_integrals, angles_deg):
    """A processed scan, to be run with INTEGRALS."""
    return write_exchange(path, np.asarray(line_integrals, np.float32), angles_deg)


INTEGRALS = {"input.values": "line_integrals"}


def add_noise(scan, photons, seed=0):
    """Poisson noise for an open beam of `photons`, at the scan's own flat level."""
    arrived = np.random.default_rng(seed).poisson(photons * np.exp(-scan.line_integrals))
    scan.data = np.clip(DARK + (FLAT - DARK) * arrived / photons, 0, 65535).astype(scan.data.dtype)
    return scan.save()


def foam(width, seed, holes=25, rows=None):
    """A rod with holes that do not touch. They are rods too, or balls among `rows` detector rows."""
    random, mu = np.random.default_rng(seed), 1 / width
    found = []
    while len(found) < holes:
        radius, (x, y) = random.uniform(0.015, 0.07) * width, random.uniform(-0.45, 0.45, 2) * width
        hole = Ball(x, y, None if rows is None else random.uniform(0, rows - 1), radius, -mu)
        apart = all(np.hypot(x - other.x, y - other.y) > radius + other.radius + 1 for other in found)
        if apart and np.hypot(x, y) + radius < 0.44 * width:
            found.append(hole)
    return [Ball(0, 0, None, 0.45 * width, mu), *found]


def smooth_volume(balls, rows, size):
    """The attenuation with each edge spread over one pixel, as a pixel's mean would be."""
    x = np.arange(size) - (size - 1) / 2
    volume = np.zeros((rows, size, size))
    for ball in balls:
        radius = np.sqrt(np.maximum(ball.squared_radius_at(np.arange(rows)), 0))[:, None, None]
        volume += ball.mu * (radius > 0) * np.clip(radius + 0.5 - np.hypot(x - ball.x, -x[:, None] - ball.y), 0, 1)
    return volume


def project_tilted(balls, angles_deg, rows, width, center, tilt_deg, shifts=0, rises=0):
    """As project(), with the axis tilted about (center, middle row) and each view then moved by `shifts` columns and
    `rises` rows. A ball's z is its row without any of that."""
    theta, tilt = np.deg2rad(np.asarray(angles_deg, float))[:, None, None], np.deg2rad(tilt_deg)
    middle, cosine, sine = (rows - 1) / 2, np.cos(tilt), np.sin(tilt)
    edges = (np.arange(width + 1) - 0.5 - center - np.reshape(shifts, (-1, 1, 1))).astype(np.float32)
    down = np.arange(rows)[:, None] - middle - np.reshape(rises, (-1, 1, 1))
    total = np.zeros((len(theta), rows, width), np.float32)
    for ball in balls:
        s = ball.x * np.cos(theta) + ball.y * np.sin(theta)
        if ball.z is None:
            column, squared, stretch = s / cosine + down * sine / cosine, ball.radius**2 + 0 * down, 1 / cosine
        else:
            z = ball.z - middle
            column, squared, stretch = s * cosine + z * sine, ball.radius**2 - (down - z * cosine + s * sine) ** 2, 1
        column, squared = (np.broadcast_to(value, (*total.shape[:2], 1)) for value in (column, squared))
        seen = squared[..., 0] > 0
        radius = np.sqrt(squared[seen], dtype=np.float32)
        offsets = np.broadcast_to(edges, (*total.shape[:2], width + 1))[seen] - column[seen].astype(np.float32)
        t = np.clip(offsets / (radius * np.float32(stretch)), -1, 1)
        total[seen] += np.float32(ball.mu * stretch) * radius**2 * np.diff(t * np.sqrt(1 - t * t) + np.arcsin(t))
    return total
