"""Snowflakes and graupel, grown as a cloud grows them: from vapour, by riming and by collision."""

import numpy as np
from numpy.random import Generator

from rigd.labels import GRAUPEL
from rigd.simulation import beads
from rigd.simulation.beads import Array, Body


def grow(label: str, size_mm: float, rng: Generator) -> Body:
    """A particle of that class and maximum dimension, centred, in a likely attitude."""
    body = _graupel(size_mm, rng) if label == GRAUPEL else _snowflake(size_mm, rng)
    return beads.resized(beads.centred(body), size_mm)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def _graupel(size_mm: float, rng: Generator) -> Body:
    """Rime that has buried its embryo: a cone if it fell steadily, a lump if it tumbled."""
    droplet_mm = size_mm / 36
    embryo = beads.beads(rng.normal(size=(6, 3)) * size_mm * rng.uniform(0.02, 0.1), size_mm / 10)
    wobble = rng.uniform(0.4, 0.9) if rng.random() < 0.4 else log_uniform(rng, 1, 8)
    body = beads.rimed(embryo, rng, 900, droplet_mm, wobble, spacing=rng.uniform(0.5, 0.9))
    body[6:, beads.RADIUS] *= rng.uniform(1.2, 2.0)
    return beads.turned(body, beads.any_rotation(rng))


def _snowflake(size_mm: float, rng: Generator) -> Body:
    """Crystals of one habit, rimed to one degree, that have collided into an aggregate."""
    crystal_mm = min(log_uniform(rng, 1.0, 4.0), size_mm * rng.uniform(0.5, 0.8))
    count = int(np.clip(round(0.9 * (size_mm / crystal_mm) ** 1.9), 2, 40))
    habit = (_dendrite, _dendrite, _rosette, _needle)[rng.integers(4)]
    bead_mm = max(crystal_mm / 45, 0.05)
    crystal = beads.beads(habit(rng, bead_mm / crystal_mm) * crystal_mm, bead_mm, 0.5)
    droplets = int(len(crystal) * log_uniform(rng, 0.1, 2))
    crystal = beads.rimed(crystal, rng, droplets, 1.2 * bead_mm, wobble=2, spacing=0.7)
    clusters = [beads.scaled(crystal, rng.uniform(0.7, 1.2)) for _ in range(count)]
    while len(clusters) > 1:
        first, second = (clusters.pop(rng.integers(len(clusters))) for _ in range(2))
        clusters.append(beads.joined(first, second, rng, sink_mm=0.15 * crystal_mm))
    return beads.turned(clusters[0], beads.any_rotation(rng))


# Each habit gives the centres of beads, about `step` apart, of a crystal of diameter 1.


def _dendrite(rng: Generator, step: float) -> Array:
    arm = _arm(rng, step)
    turns = (beads.rotation(np.array([0, 0, sixth * np.pi / 3])) for sixth in range(6))
    return np.concatenate([arm @ turn for turn in turns])


def _rosette(rng: Generator, step: float) -> Array:
    arms = (_arm(rng, step) * rng.uniform(0.6, 1) for _ in range(rng.integers(4, 9)))
    return np.concatenate([arm @ beads.any_rotation(rng) for arm in arms])


def _needle(rng: Generator, step: float) -> Array:
    line = np.outer(np.arange(-0.5, 0.5, step / 3), [1, 0, 0])
    return line + rng.normal(size=line.shape) * rng.uniform(0.005, 0.04)


def _arm(rng: Generator, step: float) -> Array:
    """A spine along x, with pairs of side branches at 60 degrees."""
    spine = np.outer(np.arange(0, 0.5, 1.4 * step), [1, 0, 0])
    parts, fullness = [spine], rng.uniform(0.2, 1)
    for root in np.arange(0.12, 0.45, rng.uniform(0.07, 0.14)):
        along = np.arange(step, fullness * min(root, 0.5 - root), 1.4 * step)
        parts += [
            np.outer(along, [0.5, side, 0]) + np.array([root, 0, 0]) for side in (-0.87, 0.87)
        ]
    return np.concatenate(parts)
