"""Ice as a heap of small overlapping spheres, and the two ways in which such a heap grows.

A body is an array with one row a bead: x, y, z and radius in mm, then how strongly the bead
scatters light (1 for rime, less for clear crystal). Bodies fall towards +y.
"""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from rigd.compiled import compiled

Body = NDArray[np.float32]
Array = NDArray[np.float64]

RADIUS, SCATTER = 3, 4
DOWN = np.array([0.0, 1.0, 0.0])


def beads(centres_mm: Array, radius_mm: float | Array, scatter: float = 1.0) -> Body:
    body = np.empty((len(centres_mm), 5), np.float32)
    body[:, :3], body[:, RADIUS], body[:, SCATTER] = centres_mm, radius_mm, scatter
    return body


def rotation(vector: Array) -> Array:
    """The matrix that turns about `vector` by its length in radians."""
    return np.asarray(cv2.Rodrigues(vector)[0], np.float64)


def any_rotation(rng: Generator) -> Array:
    """Uniform over all orientations, as a normally drawn quaternion is."""
    real, *imaginary = rng.normal(size=4)
    length = np.linalg.norm(imaginary)
    return rotation(np.array(imaginary) / length * 2 * np.arctan2(length, real))


def turned(body: Body, matrix: Array) -> Body:
    result = body.copy()
    result[:, :3] = body[:, :3] @ matrix.T.astype(np.float32)
    return result


def centred(body: Body) -> Body:
    result = body.copy()
    result[:, :3] -= (body[:, :3].min(axis=0) + body[:, :3].max(axis=0)) / 2
    return result


def resized(body: Body, size_mm: float) -> Body:
    """Scaled to that maximum dimension, as found by walking to the furthest bead three times."""
    end = body[0]
    for _ in range(3):
        spans_mm = np.linalg.norm(body[:, :3] - end[:3], axis=1) + body[:, RADIUS] + end[RADIUS]
        end = body[spans_mm.argmax()]
    return scaled(body, size_mm / spans_mm.max())


def scaled(body: Body, factor: float) -> Body:
    result = body.copy()
    result[:, :SCATTER] *= factor
    return result


def rimed(
    body: Body, rng: Generator, count: int, radius_mm: float, wobble: float, spacing: float
) -> Body:
    """The body after `count` cloud droplets have flown at it in straight lines and frozen on.

    They come from below, give or take `wobble`: near 0.5 the rime fans out into a cone, and past 3
    the body tumbles and rimes all round. A droplet stops `spacing` times the touching distance
    from the bead it hits: 1 makes feathery rime, and less, as droplets spread, denser rime.
    """
    sources = DOWN + wobble * rng.normal(size=(count, 3))
    sources /= np.linalg.norm(sources, axis=1, keepdims=True)
    across = np.cross(sources, rng.normal(size=(count, 3)))
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    axes = np.stack([across, np.cross(sources, across), sources], axis=1).astype(np.float32)
    grown = np.concatenate([body, beads(np.zeros((count, 3)), radius_mm)])
    columns = np.ascontiguousarray(grown.T)
    targets = np.cumsum(np.square(grown[:, RADIUS] + radius_mm, dtype=np.float64))
    _deposit(columns, axes, targets, np.float32(spacing), rng)
    return np.ascontiguousarray(columns.T)


@compiled
def _deposit(
    columns: Body, axes: Body, targets: Array, spacing: np.float32, rng: Generator
) -> None:
    """Place the last beads, one for each set of axes: two across its flight, and one along it.

    `targets` is the running total of the beads' cross-sections.
    """
    x, y, z, radius = columns[0], columns[1], columns[2], columns[RADIUS]
    u, v, w = np.empty_like(x), np.empty_like(x), np.empty_like(x)
    first = len(x) - len(axes)
    for new in range(first, len(x)):
        a, b, c = axes[new - first]
        for i in range(new):
            u[i] = a[0] * x[i] + a[1] * y[i] + a[2] * z[i]
            v[i] = b[0] * x[i] + b[1] * y[i] + b[2] * z[i]
            w[i] = c[0] * x[i] + c[1] * y[i] + c[2] * z[i]
        while True:
            # Aim at any bead, and keep one shot in as many as it has beads in its way: that
            # spreads the droplets evenly over the silhouette, with no shots wasted on the gaps.
            aim, target = 0, rng.random() * targets[new - 1]
            for i in range(new):
                aim += targets[i] < target
            off = spacing * (radius[aim] + radius[new]) * np.sqrt(rng.random())
            shot_u, shot_v = np.float32(u[aim] + off), v[aim]
            in_way = 0
            for i in range(new):
                reach = spacing * (radius[i] + radius[new])
                in_way += (u[i] - shot_u) ** 2 + (v[i] - shot_v) ** 2 < reach**2
            if in_way and rng.random() * in_way < 1:
                break
        stop = w[aim]
        for i in range(new):
            reach = spacing * (radius[i] + radius[new])
            depth = reach**2 - (u[i] - shot_u) ** 2 - (v[i] - shot_v) ** 2
            if depth > 0:
                stop = max(stop, w[i] + np.sqrt(depth))
        for axis in range(3):
            columns[axis, new] = a[axis] * shot_u + b[axis] * shot_v + c[axis] * stop


def joined(body: Body, other: Body, rng: Generator, sink_mm: float) -> Body:
    """Two bodies after they meet in any orientation, and interlock by `sink_mm`."""
    body, other = turned(body, any_rotation(rng)), turned(other, any_rotation(rng))
    ours, theirs = (each[rng.permutation(len(each))[:150]] for each in (body, other))
    offsets = ours[:, None, :3] - theirs[None, :, :3]
    shift = offsets[0, 0].copy()  # lines one bead of each up along z, so that they cannot miss
    misses = np.hypot(offsets[..., 0] - shift[0], offsets[..., 1] - shift[1])
    touching = offsets[misses < 2 * (ours[0, RADIUS] + theirs[0, RADIUS])]
    shift = touching[touching[:, 2].argmax()]
    other[:, :3] += shift - np.array([0, 0, sink_mm], np.float32)
    return np.concatenate([body, other])
