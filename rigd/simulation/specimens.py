"""Labelled crops of single particles, as many different cameras might have taken them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from rigd.classes import GRAUPEL, RAINDROP, SNOWFLAKE
from rigd.records import Image
from rigd.simulation.beads import Body, any_rotation, resized, rotation, turned
from rigd.simulation.drops import any_drop_look, photograph_drop
from rigd.simulation.growth import grow, grow_graupel_like_snow, grow_star, log_uniform, past
from rigd.simulation.optics import Light, Picture, photograph

PIXEL_MM = 0.1
VIEWS = 3

_SIZES_MM = {SNOWFLAKE: (1.8, 15.0), GRAUPEL: (1.2, 8.0)}
# Powers of a uniform draw. Much real snow is heavily rimed, and that is where the classes meet.
_RIMING_SKEW = {SNOWFLAKE: 0.5, GRAUPEL: 1.6}
# Shares of small snowflakes: those rimed nearly round, and those that look just like graupel.
_GRAUPEL_LIKE, _LOOKALIKES = 0.45, 0.07
_STARS = 0.04  # of snowflakes


def specimens(count: int, seed: int, margin_px: int = 6) -> Iterator[tuple[str, Image]]:
    """Snowflakes and graupel take turns, and each crop is of a newly grown particle."""
    for index in range(count):
        rng = np.random.default_rng([seed, index])
        label = (SNOWFLAKE, GRAUPEL)[index % 2]
        size_mm = log_uniform(rng, *_SIZES_MM[label])
        body = grow(label, size_mm, rng.random() ** _RIMING_SKEW[label], rng)
        picture = photograph(body, rng.random(), rng.random(), PIXEL_MM, _any_light(size_mm, rng))
        yield label, _exposed(picture, margin_px, rng)


def hard_specimens(
    bodies: int, seed: int, labels: Sequence[str] = (SNOWFLAKE, GRAUPEL, RAINDROP)
) -> Iterator[tuple[str, Image]]:
    """Crops to train on: every class at every size, blurred and smeared until nothing tells.

    Each body is photographed VIEWS times, in another attitude, size and light.
    """
    for index in range(bodies):
        rng = np.random.default_rng([seed, index])
        label, size_mm = labels[index % len(labels)], log_uniform(rng, 1, 12)
        body = None if label == RAINDROP else _any_body(label, size_mm, rng)
        for _ in range(VIEWS):
            light, x, y = _any_hard_light(label, rng), rng.random(), rng.random()
            if body is None:
                size_mm = log_uniform(rng, 0.5, 6)
                picture = photograph_drop(size_mm, x, y, PIXEL_MM, light, any_drop_look(rng))
            else:
                zoom = log_uniform(rng, *((0.25, 1) if size_mm < 1.5 else (0.8, 1.25)))
                posed = resized(turned(body, any_rotation(rng)), zoom * size_mm)
                if label == SNOWFLAKE and rng.random() < _STARS:
                    posed = grow_star(log_uniform(rng, 1.5, 25), rng)
                picture = photograph(posed, x, y, PIXEL_MM, light)
            yield label, _exposed(picture, 6, rng)


def _any_body(label: str, size_mm: float, rng: Generator) -> Body:
    """With the overlap that real classes have, which is widest at 2 to 4 mm."""
    has_rimed = rng.random() < past(size_mm, 2.05)
    is_small = rng.random() > past(size_mm, 3.8, steepness=8)
    if label == GRAUPEL or (is_small and rng.random() < _LOOKALIKES):
        riming = rng.random() ** (_RIMING_SKEW[GRAUPEL] if has_rimed else 5)
        return grow(GRAUPEL, min(max(size_mm, 1.2), 8), riming, rng)
    if not has_rimed:
        return grow(SNOWFLAKE, max(size_mm, 1.5), 0, rng)
    if is_small and rng.random() < _GRAUPEL_LIKE:
        return grow_graupel_like_snow(size_mm, rng.uniform(0.5, 1), rng)
    riming = rng.random() ** (_RIMING_SKEW[SNOWFLAKE] if is_small else 1.1)
    return grow(SNOWFLAKE, max(size_mm, rng.uniform(2.6, 4.5)), riming, rng)


def _exposed(picture: Picture, margin_px: int, rng: Generator) -> Image:
    grey = np.pad(picture.grey, margin_px)
    ground = rng.normal(rng.uniform(0, 15), rng.uniform(0.3, 2.5), grey.shape)
    return np.asarray(np.rint(grey + ground).clip(0, 255), np.uint8)


def _any_hard_light(label: str, rng: Generator) -> Light:
    light, is_fast = _any_light(5, rng), rng.random() < (0.7 if label == RAINDROP else 0.2)
    return replace(
        light,
        brightness=light.brightness * min(log_uniform(rng, 0.25, 25), 1),
        blur_px=log_uniform(rng, 0.25, 2) if rng.random() < 0.6 else rng.uniform(1, 4),
        smear_px=rng.uniform(2, 10) if is_fast else max(rng.uniform(-1, 3), 0),
    )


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
