"""Snowflakes and graupel, grown as a cloud grows them: from vapour, by riming and by collision."""

import numpy as np
from numpy.random import Generator

from rigd.classes import GRAUPEL
from rigd.simulation import habits
from rigd.simulation.beads import (
    Body,
    any_rotation,
    beads,
    centred,
    joined,
    resized,
    rimed,
    rotation,
    scaled,
    turned,
)

_CRYSTALS = (habits.dendrite, habits.dendrite, habits.rosette, habits.rosette, habits.needle)
_CLEAR_ICE = 0.3  # how strongly it scatters, beside rime
_RIMING_BEGINS_MM = 2.6  # a smaller snowflake has fallen too slowly to catch many droplets
_ROUNDED_OFF_MM = 2.65  # larger graupel has buried the fragments that it began with


def grow(label: str, size_mm: float, riming: float, rng: Generator) -> Body:
    """A particle of that class and maximum dimension, centred, in any attitude.

    `riming` takes a snowflake from clean crystals at 0 to nearly graupel at 1, and graupel from
    an embryo that still shows at 0 to one buried deep at 1.
    """
    body = (_graupel if label == GRAUPEL else _snowflake)(size_mm, riming, rng)
    return resized(centred(turned(body, any_rotation(rng))), size_mm)


def grow_star(size_mm: float, rng: Generator) -> Body:
    """One clean dendrite, seen nearly face on: the only ice that is as symmetric as a drop."""
    step = log_uniform(rng, 0.004, 0.04)
    arms = habits.dendrite(rng, step) if step > 0.01 else habits.star(step)
    star = turned(beads(arms, step), rotation(rng.normal(0, (0.3, 0.3, 3))))
    return resized(star, size_mm)


def grow_graupel_like_snow(size_mm: float, riming: float, rng: Generator) -> Body:
    """One crystal with so much rime on its arms that it is nearly round, yet still a snowflake."""
    is_flat, step = rng.random() < 0.25, 1 / 45
    arms = habits.dendrite(rng, step) if is_flat else habits.rosette(rng, step, rng.choice(6) + 5)
    crystal = scaled(beads(arms, step, _CLEAR_ICE), size_mm)
    clumps, clump_mm = min(int(2.5 * riming * len(arms)), 700), step * size_mm * (1 + 5 * riming**2)
    crystal = rimed(crystal, rng, clumps, clump_mm, wobble=2, spacing=0.45)
    return resized(centred(turned(crystal, any_rotation(rng))), size_mm)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def _graupel(size_mm: float, riming: float, rng: Generator) -> Body:
    """Fresh clumps of rime on a solid core of old."""
    habit, wobble = (habits.cone, 1.5) if rng.random() < 0.35 else (habits.lump, 8.0)
    body = np.concatenate([beads(np.zeros((1, 3)), 0.27), beads(habit(rng), 0.12)])
    if rng.random() > 0.5 + riming:
        arms = habits.rosette(rng, 0.035, arms=int(rng.integers(8, 24))) * rng.uniform(1, 1.25)
        body = np.concatenate([body, beads(arms, 0.018, _CLEAR_ICE)])
    body = scaled(body, size_mm)

    clump_mm = log_uniform(rng, 0.04, 0.1) * size_mm**0.5
    clumps = min(int(log_uniform(rng, 0.2, 0.8) * (size_mm / clump_mm) ** 2), 600)
    body = rimed(body, rng, clumps, clump_mm, wobble, spacing=rng.uniform(0.6, 0.8))

    for _ in range(rng.binomial(3, (1 - riming) * (1 - past(size_mm, _ROUNDED_OFF_MM)))):
        centres, radius = rng.normal(0, 0.09, (10, 3)), rng.uniform(0.08, 0.16)
        fragment = scaled(beads(centres, radius, log_uniform(rng, _CLEAR_ICE, 1)), size_mm)
        body = joined(body, fragment, rng, sink_mm=-0.1 * size_mm)
    return body


def _snowflake(size_mm: float, riming: float, rng: Generator) -> Body:
    """Crystals of one habit, rimed to one degree, that have collided into an aggregate."""
    habit = _CRYSTALS[rng.integers(len(_CRYSTALS))]
    if habit is not habits.needle:  # which is narrow enough to catch droplets at any length
        riming *= past(size_mm, _RIMING_BEGINS_MM)
    crystal_mm = min(log_uniform(rng, 1.5, 5.0), size_mm * rng.uniform(0.55, 0.95))
    bead_mm = max(crystal_mm / 45, 0.03)
    crystal = beads(habit(rng, bead_mm / crystal_mm) * crystal_mm, bead_mm, _CLEAR_ICE)
    clumps, clump_mm = int(2.5 * riming * len(crystal)), bead_mm * (1 + 5 * riming**2)
    crystal = rimed(crystal, rng, clumps, clump_mm, wobble=2, spacing=0.45)

    count = min(max(round((size_mm / crystal_mm) ** 1.9), 1), 30)  # mass goes as D to the 1.9
    clusters = [scaled(crystal, rng.uniform(0.6, 1.2)) for _ in range(count)]
    sink_mm = crystal_mm * (0.05 + 0.5 * riming * rng.random())  # rime fills in the joints
    while len(clusters) > 1:
        first, second = (clusters.pop(rng.integers(len(clusters))) for _ in range(2))
        clusters.append(joined(first, second, rng, sink_mm))
    return clusters[0]


def past(size_mm: float, threshold_mm: float, steepness: float = 16) -> float:
    """A step from 0 to 1, by default spread over about 15% either side of the threshold."""
    return float(1 / (1 + (threshold_mm / size_mm) ** steepness))
