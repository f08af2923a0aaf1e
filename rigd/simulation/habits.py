"""The forms that particles start from, as the centres of beads, each about 1 across."""

import numpy as np
from numpy.random import Generator

from rigd.simulation.beads import DOWN, Array, any_rotation, rotation


def dendrite(rng: Generator, step: float) -> Array:
    """Six equal arms in one plane. Beads are about `step` apart."""
    arm = _arm(rng, step)
    return np.concatenate([arm @ rotation(np.array([0, 0, i * np.pi / 3])) for i in range(6)])


def star(step: float) -> Array:
    """Six bare arms in one plane."""
    line = np.outer(np.arange(-0.5, 0.5, step), [1, 0, 0])
    return np.concatenate([line @ rotation(np.array([0, 0, i * np.pi / 3])) for i in range(3)])


def rosette(rng: Generator, step: float, arms: int = 5) -> Array:
    """Arms that radiate in any direction, as they do from a frozen droplet."""
    arm = _arm(rng, step)
    return np.concatenate([arm @ any_rotation(rng) * rng.uniform(0.6, 1) for _ in range(arms)])


def needle(rng: Generator, step: float) -> Array:
    """One needle, or a sheaf of them."""
    line = np.outer(np.arange(-0.5, 0.5, step / 3), [1, 0, 0])
    return line + rng.normal(0, rng.uniform(0.005, 0.04), line.shape)


def cone(rng: Generator) -> Array:
    """Old rime on a steady faller. It fans out downwards, and so fills a sector of a sphere."""
    half_angle = np.radians(rng.uniform(37, 50))
    points = rng.uniform(-1, 1, (3000, 3))
    distance = np.linalg.norm(points, axis=1)
    inside = (distance < 1) & (points @ DOWN > distance * np.cos(half_angle))
    sector = np.vstack([points[inside], np.zeros(3)])
    return np.asarray(sector * (0.4 / np.sin(half_angle)) - 0.3 * DOWN)


def lump(rng: Generator) -> Array:
    """Old rime on a tumbler: a ball, with a swelling wherever one side led for a while."""
    outward = rng.normal(size=(120, 3))
    outward /= np.linalg.norm(outward, axis=1, keepdims=True)
    swellings = np.exp(7 * (outward @ outward[:7].T - 1))
    radius = 1 + swellings @ rng.uniform(0, rng.uniform(0.2, 0.6), 7)
    return np.asarray(outward * radius[:, None] * 0.3 * rng.lognormal(0, 0.08, 3))


def _arm(rng: Generator, step: float) -> Array:
    """A spine along x, with pairs of side branches at 60 degrees."""
    parts = [np.outer(np.arange(0, 0.5, 1.4 * step), [1, 0, 0])]
    fullness = rng.uniform(0.2, 1)
    for root in np.arange(0.12, 0.45, rng.uniform(0.07, 0.14)):
        along = np.arange(step, fullness * min(root, 0.5 - root), 1.4 * step)
        for side in (-0.87, 0.87):
            parts.append(np.outer(along, [0.5, side, 0]) + np.array([root, 0, 0]))
    return np.concatenate(parts)
