"""A scan that draws no finding, and the same with one fault."""

import numpy as np
from phantoms import DARK, add_noise, write_ball_scan


def sound_scan(folder, name="sound.h5"):
    """A full turn, so that views have exact opposites."""
    return add_noise(write_ball_scan(folder / name, width=64, rows=8, angles=np.arange(0, 360, 2)), photons=40000)


def shutter_scan(folder, name="shutter.h5"):
    """Views 30 to 33 have no beam."""
    scan = sound_scan(folder, name)
    scan.data[30:34] = DARK + 20
    return scan.save()
