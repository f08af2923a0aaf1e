"""The default descriptor: how nearly a particle is one solid ball.

Graupel is a single lump of rime, however spiky its surface. A snowflake is flat, or made of
parts. So most of the values describe the particle's body: its outline with the fine detail
smoothed away. None depends on gain, or on which way up the particle is.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
from rigd.features.contour import (
    Plane,
    about_centre,
    area_and_centre,
    clearance,
    hull_area,
    inscribed_circle,
    trace,
)
from rigd.features.silhouette import CEILING, body_of, count_and_median, smoothed
from rigd.records import Cutout, Floats, Image

# The measures have long tails, so the descriptor holds the logarithm of each plus its floor: the
# amount below which differences mean nothing. All but the first and last are near 0 for a disc.
FLOORS = {
    "radius_px": 1.0,  # of a disc of the same area
    "beyond_inscribed_circle": 0.05,
    "radius_spread": 0.03,
    "furthest_reach": 0.08,
    "elongation": 0.15,
    "unlike_ellipse": 0.005,
    "three_lobes": 0.05,
    "more_lobes": 0.04,
    "body_hollows": 0.01,
    "beyond_core": 0.05,  # from here on, measures of the detail
    "fine_hollows": 0.04,
    "extra_edges": 0.2,
    "sideways_edges": 0.03,
    "edge_slope": 0.02,
}
_FLOORS = np.array(list(FLOORS.values()))
_BODY_BLUR = 0.1  # σ, as a share of the radius
_BODY_LEVEL, _DETAIL_LEVEL = 0.5, 0.55
_LEAST_AREA = 0.1
_WISP = (0.6, 0.5, 1.0, 0.5, 1.0, 0.2, 0.4, 1.0, 0.7, 1.0, 1.0, 0.5, 0.3)  # as of a sparse flake


def outline(cutout: Cutout) -> NDArray[np.float32]:
    """One value for each of FLOORS."""
    return outline_of(*cutout)


@compiled
def outline_of(light: Image, mask: Image) -> NDArray[np.float32]:
    """The same, for compiled callers."""
    return logarithms(_measures(light, mask), _FLOORS)


@compiled
def logarithms(measures: tuple[float, ...], floors: Floats) -> NDArray[np.float32]:
    """Of each measure plus its floor. One that is negative counts as 0."""
    values = np.empty(len(measures), np.float32)
    for i, measure in enumerate(measures):
        values[i] = math.log(max(measure, 0) + floors[i])
    return values


@compiled
def _measures(light: Image, mask: Image) -> tuple[float, ...]:
    pixel_count, brightness = count_and_median(light, mask)
    detail = smoothed(light, brightness)
    radius_px = math.sqrt(pixel_count / math.pi)
    step_px = max(_BODY_BLUR * radius_px, 0.5)
    body = body_of(light, brightness, step_px)
    coarse, fine = trace(body, _BODY_LEVEL), trace(detail, _DETAIL_LEVEL)
    body_area, _, _ = area_and_centre(coarse)
    fine_area, x, y = area_and_centre(fine)
    # Of thin arms, smoothing leaves nothing or only their hub, which must not pass for a ball.
    if min(fine_area, pixel_count) < _LEAST_AREA or body_area * step_px**2 < fine_area / 2:
        return (radius_px, *_WISP)

    inscribed, core_x, core_y = inscribed_circle(body, _BODY_LEVEL, coarse)
    core_x = (core_x - (body.shape[1] - 1) / 2) * step_px + (light.shape[1] - 1) / 2
    core_y = (core_y - (body.shape[0] - 1) / 2) * step_px + (light.shape[0] - 1) / 2
    spread, reach, elongation, unlike_ellipse, three_lobes, more_lobes = about_centre(coarse)
    edges, inward, slope = _edges(detail, x, y)
    return (
        radius_px,
        1 - inscribed / math.sqrt(body_area / math.pi),
        spread,
        reach,
        elongation,
        unlike_ellipse,
        three_lobes,
        more_lobes,
        hull_area(coarse) / body_area - 1,
        1 - clearance(fine, core_x, core_y) / math.sqrt(fine_area / math.pi),
        hull_area(fine) / fine_area - 1,
        edges / (CEILING * math.tau * radius_px) - 1,
        1 - inward / edges,
        slope,
    )


@compiled
def _edges(detail: Plane, centre_x: float, centre_y: float) -> tuple[float, float, float]:
    """The sum of all slopes, the part of it that climbs towards the centre, and a typical slope."""
    total = inward = squares = np.float32(1e-6)
    for y in range(detail.shape[0] - 2):
        to_y = np.float32(centre_y - y - 1)
        for x in range(detail.shape[1] - 2):
            to_x = np.float32(centre_x - 1) - np.float32(x)
            across = detail[y + 1, x + 2] - detail[y + 1, x]
            down = detail[y + 2, x + 1] - detail[y, x + 1]
            square = across * across + down * down
            squares += square
            total += np.sqrt(square)
            distance = np.sqrt(to_x * to_x + to_y * to_y + np.float32(0.25))
            inward += (across * to_x + down * to_y) / distance
    return float(total) / 2, float(inward) / 2, float(squares / total) / 2
