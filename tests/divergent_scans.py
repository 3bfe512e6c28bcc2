"""Analytic scans in a cone beam or on a leaning axis, by the formulas of docs/cone-beam.md."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from phantoms import DARK, FLAT, Ball, Scan, to_counts

PIXEL_UM = 100


@dataclass(frozen=True)
class Beam:
    """`source` is in pixels from the axis. A `center_row` of None is the detector's middle."""

    source: float = np.inf
    lean_deg: float = 0
    center_row: float | None = None

    def central_row(self, rows):
        return (rows - 1) / 2 if self.center_row is None else self.center_row

    @property
    def keys(self):
        keys = {"geometry.laminography_deg": self.lean_deg or None, "geometry.center_row": self.center_row}
        if np.isfinite(self.source):
            distance_mm = self.source * PIXEL_UM / 1e3
            keys |= {"geometry.beam": "cone", "geometry.source_distance_mm": distance_mm}
            keys |= {"geometry.pixel_size_um": PIXEL_UM}
        return keys


def window(middles, reach, count):
    """Per view, equally many consecutive pixels of the detector, with all that are within `reach` of its middle."""
    length = int(min(2 * reach + 2, count))
    return np.clip(np.floor(middles - reach), 0, count - length).astype(int)[:, None] + np.arange(length)


def project_in_beam(balls, beam, angles_deg, rows, width, center):
    """Line integrals (view, row, column), each the mean of two rays within its pixel. A ball's z is its slice."""
    middle, lean, theta = beam.central_row(rows), np.deg2rad(beam.lean_deg), np.deg2rad(angles_deg)
    total = np.zeros((len(theta), rows, width))
    centers, views = np.broadcast_to(center, len(total)), np.arange(len(total))[:, None, None]
    for ball in balls:
        s, d = ball.x * np.cos(theta) + ball.y * np.sin(theta), ball.y * np.cos(theta) - ball.x * np.sin(theta)
        z = 0 if ball.z is None else ball.z - middle
        # No part of the ball is magnified more than its nearest point could be.
        near, scale = 1 - (np.hypot(ball.x, ball.y) + ball.radius) / beam.source, 1 / (1 + d / beam.source)
        reach = ball.radius * (1 + np.hypot(np.hypot(ball.x, ball.y), z) / beam.source) / max(near, 1e-3) ** 2 + 1
        c = window(centers + scale * s, reach, width)[:, None, :]
        r = window(middle + scale * (z * np.cos(lean) + d * np.sin(lean)), rows if ball.z is None else reach, rows)
        r, place = r[:, :, None], (s[:, None, None], d[:, None, None], z)[: 2 if ball.z is None else 3]
        for within in -0.25, 0.25:
            # A ray in the frame (s, d, z) of its view: a point on it, and its direction.
            u, v = c + within - centers[:, None, None], r - middle
            point = (u, v * np.sin(lean), v * np.cos(lean))
            along = (u / beam.source, np.cos(lean), v / beam.source - np.sin(lean))
            apart = [a - b for a, b in zip(place, point, strict=False)]
            squared = sum(part**2 for part in along[: len(place)])
            nearest = sum(a**2 for a in apart) - sum(a * b for a, b in zip(apart, along, strict=False)) ** 2 / squared
            stretch = sum(part**2 for part in along) / squared
            total[views, r, c] += ball.mu * np.sqrt(np.maximum(ball.radius**2 - nearest, 0) * stretch)
    return total


def scattered_balls(width, rows, middle=None):
    """A large ball with inclusions above and below its middle, which no mirror or turn maps onto itself."""
    mu, middle = 1 / width, (rows - 1) / 2 if middle is None else middle
    return [
        Ball(0.02 * width, -0.01 * width, middle, 0.38 * width, mu),
        Ball(0.15 * width, 0.08 * width, middle + 0.13 * width, 0.11 * width, mu),
        Ball(-0.13 * width, -0.12 * width, middle - 0.14 * width, 0.10 * width, -0.5 * mu),
        Ball(-0.10 * width, 0.20 * width, middle + 0.02 * width, 0.07 * width, 2 * mu),
    ]


def write_beam_scan(path, beam, width=64, rows=64, views=None, center=None, angles=None, balls=None):
    """Noise-free counts with flats and darks, over a full turn unless `angles` (degrees) says otherwise."""
    angles = np.linspace(0, 360, views or 2 * width, endpoint=False) if angles is None else np.asarray(angles)
    center = (width - 1) / 2 + 0.02 * width if center is None else center
    balls = balls or scattered_balls(width, rows, beam.central_row(rows))
    integrals = project_in_beam(balls, beam, angles, rows, width, center)
    flats, darks = (np.full((2, rows, width), level, np.uint16) for level in (FLAT, DARK))
    return Scan(Path(path), center, angles, balls, integrals, to_counts(integrals), flats, darks).save()
