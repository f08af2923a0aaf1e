"""What the tracker knows of a sighting, and how alike two sightings are."""

from typing import NamedTuple

import numpy as np

from rigd.compiled import compiled
from rigd.records import Floats
from rigd.times import SECOND_US


class Columns(NamedTuple):
    """A look is one row of floats, and this is where each of its measures stands."""

    x: int = 0  # m
    y: int = 1
    size: int = 2
    area: int = 3  # logarithms, from here to `fill`
    brightness: int = 4
    sharpness: int = 5
    fill: int = 6  # area over size squared
    smear: int = 7  # px
    cut: int = 8
    time: int = 9  # µs
    frame: int = 10
    fall: int = 11  # m/s, and NaN until measured


LOOK = Columns()

# Spreads of area, brightness and sharpness: among all particles, at the most, and between two
# sightings of one particle of which one is spoilt, by the border or by touching another particle.
WIDEST_SPREADS = 1.1, 0.28, 0.28
SPOILT_SPREADS = 0.25, 0.08, 0.10


@compiled
def seconds_between(earlier: Floats, later: Floats) -> float:
    return float((later[LOOK.time] - earlier[LOOK.time]) / SECOND_US)


@compiled
def likeness(one: Floats, other: Floats, spreads: tuple[float, ...], by_area: bool) -> float:
    """The density of their difference in appearance, as Student's t with 3 degrees of freedom."""
    scale, excess = 1.0, 1.0
    for measure in range(0 if by_area else 1, 3):
        scale *= 0.3676 / spreads[measure]
        change = one[LOOK.area + measure] - other[LOOK.area + measure]
        excess *= 1 + (change / spreads[measure]) ** 2 / 3
    return scale / excess**2


@compiled
def kinship(one: Floats, other: Floats) -> float:
    """From 0 to 1: how much the `other`'s fall speed says of this one's."""
    if one[LOOK.cut]:
        return 0.06  # its size is unknown, so it is a little like all
    apart = ((one[LOOK.area] - other[LOOK.area]) / 0.5) ** 2
    apart += ((one[LOOK.fill] - other[LOOK.fill]) / 0.2) ** 2
    apart += ((one[LOOK.smear] - other[LOOK.smear]) / 1.5) ** 2
    return float(1 / (1 + apart) ** 2)


@compiled
def touching(look: Floats, crowd: Floats, view: tuple[float, float]) -> float:
    """The chance that a particle touches one of the crowd, were they strewn over the view anew."""
    reach = 0.0
    for other in crowd:
        reach += (look[LOOK.size] + other[LOOK.size]) ** 2
    return float(-np.expm1(-0.6 * reach / (view[0] * view[1])))
