"""What the tracker knows of a sighting, and how alike two sightings are."""

import numpy as np

from rigd.compiled import compiled
from rigd.records import Floats
from rigd.times import SECOND_US

# A look is one row of floats. Lengths are in m, and TIME in µs. AREA, BRIGHTNESS, SHARPNESS and
# FILL, which is area over size squared, are logarithms. FALL is in m/s, and NaN until measured.
LOOK = X, Y, SIZE, AREA, BRIGHTNESS, SHARPNESS, FILL, SMEAR, CUT, TIME, FRAME, FALL = range(12)

# Spreads of AREA, BRIGHTNESS and SHARPNESS: among all particles, at the most, and between two
# sightings of one particle of which one is spoilt, by the border or by touching another particle.
WIDEST_SPREADS = 1.1, 0.28, 0.28
SPOILT_SPREADS = 0.25, 0.08, 0.10


@compiled
def seconds_between(earlier: Floats, later: Floats) -> float:
    return float((later[TIME] - earlier[TIME]) / SECOND_US)


@compiled
def likeness(one: Floats, other: Floats, spreads: tuple[float, ...], by_area: bool) -> float:
    """The density of their difference in appearance, as Student's t with 3 degrees of freedom."""
    scale, excess = 1.0, 1.0
    for measure in range(0 if by_area else 1, 3):
        scale *= 0.3676 / spreads[measure]
        excess *= 1 + ((one[AREA + measure] - other[AREA + measure]) / spreads[measure]) ** 2 / 3
    return scale / excess**2


@compiled
def kinship(one: Floats, other: Floats) -> float:
    """From 0 to 1: how much the `other`'s fall speed says of this one's."""
    if one[CUT]:
        return 0.06  # its size is unknown, so it is a little like all
    apart = ((one[AREA] - other[AREA]) / 0.5) ** 2 + ((one[FILL] - other[FILL]) / 0.2) ** 2
    apart += ((one[SMEAR] - other[SMEAR]) / 1.5) ** 2
    return float(1 / (1 + apart) ** 2)


@compiled
def touching(look: Floats, crowd: Floats, view: tuple[float, float]) -> float:
    """The chance that a particle touches one of the crowd, were they strewn over the view anew."""
    reach = 0.0
    for other in crowd:
        reach += (look[SIZE] + other[SIZE]) ** 2
    return float(-np.expm1(-0.6 * reach / (view[0] * view[1])))
