"""What is known of a particle's velocity, as two histograms: to the right, and down.

A histogram can say "1 m/s or too fast to be seen twice", which a mean and a spread cannot. One
particle's pair is an array (2, BINS) whose rows each sum to 1.
"""

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
from rigd.records import Floats
from rigd.vision.looks import LOOK

Histograms = NDArray[np.float32]

BINS = 256
BIN_M_S = 0.04, 0.08  # so they reach ±5 m/s across and ±10 m/s down
_CENTRES = (np.arange(BINS) - (BINS - 1) / 2).astype(np.float32)


@compiled
def add_peak(histogram: Histograms, axis: int, mean: float, spread: float, weight: float) -> None:
    """Add `weight` to one axis's histogram, as Student's t about `mean`; speeds in m/s."""
    centre, width = np.float32(mean / BIN_M_S[axis]), np.float32(spread / BIN_M_S[axis])
    peak, total = np.empty(BINS, np.float32), np.float32(0)
    for speed in range(BINS):
        root = np.float32(3) * width * width + (_CENTRES[speed] - centre) * (
            _CENTRES[speed] - centre
        )
        peak[speed] = np.float32(1) / (root * root)
        total += peak[speed]
    for speed in range(BINS):
        histogram[speed] += np.float32(weight) / total * peak[speed]


@compiled
def accumulated(velocity: Histograms) -> Histograms:
    """The cumulative sum along each axis."""
    cumulative = velocity.copy()
    for speed in range(1, BINS):
        for axis in range(2):
            cumulative[axis, speed] += cumulative[axis, speed - 1]
    return cumulative


@compiled
def share_between(cumulative: Histograms, axis: int, low: float, high: float) -> float:
    """The chance of a speed between two limits in m/s, from one axis's cumulative sum."""
    share = 0.0
    for sign, speed in ((-1, low), (1, high)):
        place = min(max(speed / BIN_M_S[axis] + BINS / 2 - 1, 0), BINS - 1.001)
        below = cumulative[int(place)]
        share += sign * (below + (place - int(place)) * (cumulative[int(place) + 1] - below))
    return share


@compiled
def out_of_view(
    look: Floats, velocity: Histograms, seconds: float, view: tuple[float, float], unseen: float
) -> float:
    """The chance of no sighting of a particle `seconds` later, or earlier if that is negative.

    `view` is the width and height of the frame in m, and `unseen` the chance of no sighting within
    it. The velocity is narrowed, in place, to what it would be in that case.
    """
    inside, shares = np.empty((2, BINS), np.float32), np.empty(2)
    for axis in range(2):
        step, reach = (
            np.float32(BIN_M_S[axis] * seconds),
            np.float32(view[axis] / 2 + look[LOOK.size] / 4),
        )
        start, share = np.float32(look[axis] - view[axis] / 2), np.float32(0)
        for speed in range(BINS):
            inside[axis, speed] = velocity[axis, speed] * np.float32(
                abs(start + step * _CENTRES[speed]) < reach
            )
            share += inside[axis, speed]
        shares[axis] = share
    chance = 1 - (1 - unseen) * shares[0] * shares[1]
    for axis in range(2):
        seen, scale = np.float32((1 - unseen) * shares[1 - axis]), np.float32(1 / chance)
        for speed in range(BINS):
            velocity[axis, speed] = scale * (velocity[axis, speed] - seen * inside[axis, speed])
    return float(chance)


def any_precipitation() -> Histograms:
    """Before anything is learnt: mostly near 1 m/s, but from rising flakes to heavy rain."""
    velocity = np.zeros((2, BINS), np.float32)
    add_peak(velocity[0], 0, 0.0, 0.7, 1.0)
    add_peak(velocity[1], 1, 1.1, 0.5, 0.65)
    add_peak(velocity[1], 1, 3.5, 1.8, 0.35)
    return velocity
