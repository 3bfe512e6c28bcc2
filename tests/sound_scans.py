"""Seeded scans with nothing wrong in them, as varied as a beamline's. A warning on one is a false alarm."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from phantoms import Ball, Scan

TURNS = ("half", "full", "half_acquisition")
SAMPLES = ("ordinary", "cylinder", "faint", "dense", "wide", "grains")


@dataclass
class Recipe:
    """All that decides a scan. Tests put a fault in with `replace()`."""

    seed: int
    turn: str
    sample: str
    width: int
    rows: int
    center: float
    angles: np.ndarray = field(repr=False)
    photons: float
    decay: float  # the share of the beam that is lost during the scan
    flicker: float  # of each view's beam
    stripes: float  # the error of each pixel's flat
    tilt_deg: float = 0
    shifts: object = field(default=0, repr=False)  # per view, in columns
    rises: object = field(default=0, repr=False)  # per view, in rows


def draw_angles(random, turn, width):
    span, count = (180, 1) if turn == "half" else (360, 2)
    count *= int(width * random.uniform(0.6, 1.2))
    style = random.choice(["open", "end_view", "repeated_ends", "exposures"], p=[0.4, 0.3, 0.15, 0.15])
    angles = np.linspace(0, span, count, endpoint=style in ("end_view", "repeated_ends"))
    if style == "repeated_ends":
        angles = np.r_[0, 0, angles, span, span]
    if style == "exposures":
        angles = np.repeat(angles, random.integers(2, 4))
    return random.choice([1, 1, -1]) * angles + random.choice([0, 0, -90, 37.5])


def draw_recipe(seed, **fixed):
    """`fixed` sets members; those that depend on them follow."""
    random = np.random.default_rng(seed)
    turn = fixed.get("turn", random.choice(TURNS))
    width = fixed.get("width", int(random.choice([64, 96, 128, 161, 256])))
    offset = random.uniform(0.25, 0.38) if turn == "half_acquisition" else random.uniform(0, 0.04)
    recipe = Recipe(
        seed=seed,
        turn=turn,
        sample=random.choice(SAMPLES),
        width=width,
        rows=int(random.choice([1, 2, 6, 16, 24, 40] if width < 200 else [1, 4, 16])),
        center=round((width - 1) / 2 + random.choice([-1, 1]) * offset * width, 2),
        angles=draw_angles(random, turn, width),
        photons=10 ** random.uniform(3, 4.6),
        decay=random.choice([0, 0, 0.05, 0.15]),
        flicker=random.choice([0, 0.002, 0.01]),
        stripes=random.choice([0, 0.005, 0.02]),
    )
    return replace(recipe, **fixed)


def draw_balls(recipe):
    """A body with inclusions at every height, or loose grains."""
    random = np.random.default_rng([recipe.seed, 1])
    sides = (recipe.center, recipe.width - 1 - recipe.center)
    reach = max(sides) if recipe.turn == "half_acquisition" else min(sides)
    radius = reach * (random.uniform(1.3, 3) if recipe.sample == "wide" else random.uniform(0.55, 0.85))
    mu = {"faint": 0.15, "dense": 4}.get(recipe.sample, 1) * random.uniform(0.6, 1.2) / (2 * radius)
    x, y = random.uniform(-0.07, 0.07, 2) * reach
    balls = [] if recipe.sample == "grains" else [Ball(x, y, None, radius, mu)]
    if recipe.sample == "cylinder":
        return [*balls, Ball(x, y, None, 0.8 * radius, -mu * random.choice([0, 1]))]
    for _ in range(6 + recipe.rows // 4):
        size = random.uniform(0.06, 0.2) * min(radius, reach)
        distance, turn = (radius - size) * np.sqrt(random.uniform()), random.uniform(0, 2 * np.pi)
        contrast = random.choice([3, 5] if recipe.sample == "grains" else [-0.8, 1, 2])
        height = random.uniform(-1, recipe.rows)
        balls.append(Ball(x + distance * np.cos(turn), y + distance * np.sin(turn), height, size, contrast * mu))
    return balls


def project_moving(balls, recipe):
    """As phantoms.project(), on a stage that may lean and move."""
    theta, tilt = np.deg2rad(recipe.angles), np.deg2rad(recipe.tilt_deg)
    middle, edges = (recipe.rows - 1) / 2, np.arange(recipe.width + 1, dtype=np.float32) - 0.5
    total = np.zeros((len(theta), recipe.rows, recipe.width), np.float32)
    for ball in balls:
        across = ball.x * np.cos(theta) + ball.y * np.sin(theta)
        for row in range(recipe.rows):
            up = row - middle - recipe.rises if ball.z is None else ball.z - middle
            column = recipe.center + recipe.shifts + across * np.cos(tilt) + up * np.sin(tilt)
            height = middle + recipe.rises + up * np.cos(tilt) - across * np.sin(tilt)
            squared = ball.radius**2 - (0 * height if ball.z is None else (row - height) ** 2)
            if squared.max() > 0:
                radius = np.sqrt(np.maximum(squared, 1e-12), dtype=np.float32)[:, None]
                t = np.clip((edges - column.astype(np.float32)[:, None]) / radius, -1, 1)
                total[:, row] += np.float32(ball.mu) * radius**2 * np.diff(t * np.sqrt(1 - t * t) + np.arcsin(t))
    return total


def write_recipe(path, recipe, project=project_moving):
    """Counts with flats and darks, under a beam that is dimmer towards the sides."""
    random = np.random.default_rng([recipe.seed, 2])
    balls, views, shape = draw_balls(recipe), len(recipe.angles), (recipe.rows, recipe.width)
    integrals = project(balls, recipe)
    beam = recipe.photons * (1 - 0.3 * np.linspace(-1, 1, recipe.width) ** 2) * random.normal(1, 0.02, shape)
    levels = (1 - recipe.decay * np.arange(views) / views) * random.normal(1, recipe.flicker, views)

    def expose(mean):
        counts = 100 + mean + np.sqrt(mean + 4) * random.standard_normal(mean.shape, np.float32)
        return np.clip(np.rint(counts), 0, 65535).astype(np.uint16)

    response = (beam * random.normal(1, recipe.stripes, shape)).astype(np.float32)
    data = expose(response * levels.astype(np.float32)[:, None, None] * np.exp(-integrals))
    flats, darks = expose(np.tile(beam, (6, 1, 1))), expose(np.zeros((4, *shape)))
    return Scan(Path(path), recipe.center, recipe.angles, balls, integrals, data, flats, darks).save()


def write_sound_scan(path, seed, **fixed):
    return write_recipe(path, draw_recipe(seed, **fixed))
