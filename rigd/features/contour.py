"""A particle's outline at one grey level, traced between pixels, and the measures of its shape."""

import math

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled

Plane = NDArray[np.float32]
Segments = NDArray[np.float32]  # four rows: x and y of each one's start, then of its end

SHAPE_VALUES = 11
_DIRECTIONS = (
    32  # in which the convex hull is gauged; a multiple of 4, so that turns change nothing
)
_HARMONICS = 12


@compiled
def trace(light: Plane, level: float) -> Segments:
    """Marching squares. Segments come in no order, but all run the same way round the light."""
    rows, columns = light.shape
    crossed = np.empty(rows * columns, np.int32)
    count = 0
    for y in range(rows - 1):
        for x in range(columns - 1):
            lit = (light[y, x] > level) + (light[y, x + 1] > level)
            lit += (light[y + 1, x] > level) + (light[y + 1, x + 1] > level)
            crossed[count] = y * columns + x
            count += 0 < lit < 4
    segments = np.empty((4, 2 * count), np.float32)
    corner_x, corner_y = (0, 1, 1, 0, 0), (0, 0, 1, 1, 0)
    starts = ends = 0
    for cell in crossed[:count]:
        y, x = divmod(cell, columns)
        first, total = starts, 0.0
        for side in range(4):
            here = light[y + corner_y[side], x + corner_x[side]]
            there = light[y + corner_y[side + 1], x + corner_x[side + 1]]
            total += here
            if (here > level) != (there > level):
                share = (level - here) / (there - here)
                row, column = (0, starts) if here > level else (2, ends)
                segments[row, column] = x + corner_x[side] + share * (1, 0, -1, 0)[side]
                segments[row + 1, column] = y + corner_y[side] + share * (0, 1, 0, -1)[side]
                starts, ends = starts + (here > level), ends + (there > level)
        # Two lit corners on a diagonal are joined if the middle of the cell is lit.
        if starts - first == 2 and (light[y, x] > level) != (total > 4 * level):
            for row in (2, 3):
                pair = segments[row, first + 1], segments[row, first]
                segments[row, first], segments[row, first + 1] = pair
    return segments[:, :starts]


@compiled
def shape(segments: Segments, values: NDArray[np.float32]) -> None:
    """Fill `values` with SHAPE_VALUES measures, none of which depends on position or attitude."""
    x0, y0, x1, y1 = segments[0], segments[1], segments[2], segments[3]
    count = len(x0)
    area = centre_x = centre_y = perimeter = 0.0
    for i in range(count):
        triangle = (x0[i] * y1[i] - x1[i] * y0[i]) / 2
        area += triangle
        centre_x += triangle * (x0[i] + x1[i]) / 3
        centre_y += triangle * (y0[i] + y1[i]) / 3
        perimeter += math.hypot(x1[i] - x0[i], y1[i] - y0[i])
    if area < 0.1:
        values[:] = 0
        return
    centre_x, centre_y = centre_x / area, centre_y / area
    radius = math.sqrt(area / math.pi)

    xx = xy = yy = furthest = 0.0
    nearest = np.inf
    harmonics = np.zeros(_HARMONICS + 1, np.complex128)
    for i in range(count):
        ax, ay, bx, by = x0[i] - centre_x, y0[i] - centre_y, x1[i] - centre_x, y1[i] - centre_y
        share = (ax * by - bx * ay) / 2 / area
        xx += share * (ax * ax + ax * bx + bx * bx) / 6
        yy += share * (ay * ay + ay * by + by * by) / 6
        xy += share * (2 * ax * ay + ax * by + bx * ay + 2 * bx * by) / 12
        distance = math.sqrt((ax + bx) ** 2 + (ay + by) ** 2) / 2 + 1e-9
        nearest, furthest = min(nearest, distance), max(furthest, distance)
        turn, term = complex(ax + bx, ay + by) * (0.5 / distance), complex(share)
        for order in range(1, _HARMONICS + 1):
            term *= turn
            harmonics[order] += term
    stretch = math.hypot(xx - yy, 2 * xy)
    major, minor = (xx + yy + stretch) / 2, max(xx + yy - stretch, 1e-6) / 2

    reach = np.empty(_DIRECTIONS)
    for direction in range(_DIRECTIONS):
        angle = 2 * math.pi * direction / _DIRECTIONS
        cos, sin, most = math.cos(angle), math.sin(angle), -np.inf
        for i in range(count):
            most = max(most, x0[i] * cos + y0[i] * sin)
        reach[direction] = most - centre_x * cos - centre_y * sin
    step = 2 * math.pi / _DIRECTIONS
    hull_area = hull_perimeter = 0.0
    for i in range(_DIRECTIONS):
        side = (reach[i - 2] + reach[i] - 2 * reach[i - 1] * math.cos(step)) / math.sin(step)
        hull_area += side * reach[i - 1] / 2
        hull_perimeter += side

    power = harmonics.real**2 + harmonics.imag**2
    values[0] = math.log(radius)
    values[1] = math.log(major / minor) / 2
    values[2] = math.log(max(4 * math.pi * math.sqrt(major * minor) / area - 1, 0) + 0.005)
    values[3] = math.log(max(hull_area / area - 1, 0) + 0.03)
    values[4] = math.log(max(perimeter / hull_perimeter - 1, -0.01) + 0.04)
    values[5] = nearest / radius
    values[6] = math.log(furthest / radius)
    values[7] = math.log(math.sqrt(power[3]) + 0.03)
    values[8] = math.log(math.sqrt(power[4] + power[5]) + 0.03)
    values[9] = math.log(math.sqrt(power[6] + power[7] + power[8]) + 0.03)
    values[10] = math.log(math.sqrt(power[9] + power[10] + power[11] + power[12]) + 0.03)
