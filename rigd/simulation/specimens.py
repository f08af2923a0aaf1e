"""Labelled crops of single particles, as many different cameras might have taken them."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from rigd.labels import GRAUPEL, LABELS, SNOWFLAKE
from rigd.records import Image
from rigd.simulation import beads
from rigd.simulation.beads import Body
from rigd.simulation.growth import grow, log_uniform
from rigd.simulation.optics import Light, photograph

PIXEL_MM = 0.1

_SIZES_MM = {SNOWFLAKE: (1.5, 14.0), GRAUPEL: (1.0, 8.0)}


def specimens(count: int, seed: int, margin_px: int = 6) -> Iterator[tuple[str, Image]]:
    """The classes take turns, and each crop is of a newly grown particle."""
    for index in range(count):
        rng = np.random.default_rng([seed, index])
        label = LABELS[index % 2]
        body = grow(label, log_uniform(rng, *_SIZES_MM[label]), rng)
        yield label, _crop(body, rng, margin_px)


def _crop(body: Body, rng: Generator, margin_px: int) -> Image:
    lamp = beads.rotation(rng.normal(0, 0.6, 3))[2]
    light = Light(
        brightness=log_uniform(rng, 80, 450),
        direction=(lamp[0], lamp[1], lamp[2]),
        diffuse=rng.uniform(0.4, 0.85),
        half_bright_mm=log_uniform(rng, 0.02, 0.2),
        blur_px=log_uniform(rng, 0.4, 1.8),
    )
    grey = np.pad(photograph(body, rng.random(), rng.random(), PIXEL_MM, light).grey, margin_px)
    ground = rng.normal(rng.uniform(0, 15), rng.uniform(0.3, 2.5), grey.shape)
    return np.asarray(np.rint(grey + ground).clip(0, 255), np.uint8)
