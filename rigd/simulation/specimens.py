"""Labelled crops of single particles, as many different cameras might have taken them."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from rigd.classes import GRAUPEL, LABELS, SNOWFLAKE
from rigd.records import Image
from rigd.simulation.beads import rotation
from rigd.simulation.growth import grow, log_uniform
from rigd.simulation.optics import Light, photograph

PIXEL_MM = 0.1

_SIZES_MM = {SNOWFLAKE: (1.8, 15.0), GRAUPEL: (1.2, 8.0)}
# Powers of a uniform draw. Much real snow is heavily rimed, and that is where the classes meet.
_RIMING_SKEW = {SNOWFLAKE: 0.5, GRAUPEL: 1.6}


def specimens(count: int, seed: int, margin_px: int = 6) -> Iterator[tuple[str, Image]]:
    """The classes take turns, and each crop is of a newly grown particle."""
    for index in range(count):
        rng = np.random.default_rng([seed, index])
        label = LABELS[index % 2]
        size_mm = log_uniform(rng, *_SIZES_MM[label])
        body = grow(label, size_mm, rng.random() ** _RIMING_SKEW[label], rng)
        picture = photograph(body, rng.random(), rng.random(), PIXEL_MM, _any_light(size_mm, rng))
        grey = np.pad(picture.grey, margin_px)
        ground = rng.normal(rng.uniform(0, 15), rng.uniform(0.3, 2.5), grey.shape)
        yield label, np.rint(grey + ground).clip(0, 255).astype(np.uint8)


def _any_light(size_mm: float, rng: Generator) -> Light:
    to_x, to_y, to_z = rotation(rng.normal(0, 0.6, 3))[2]
    return Light(
        brightness=log_uniform(rng, 100, 450),
        direction=(to_x, to_y, to_z),
        diffuse=rng.uniform(0.3, 0.85),
        half_bright_mm=log_uniform(rng, 0.02, 0.2),
        # Past a tenth of the particle's size, blur leaves nothing to learn from.
        blur_px=log_uniform(rng, 0.4, min(0.1 * size_mm / PIXEL_MM, 2.4)),
        smear_px=rng.uniform(0, 3),
    )
