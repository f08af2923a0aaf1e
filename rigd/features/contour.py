"""A particle's outline at one grey level, traced between pixels, and the measures of its shape."""

import math

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled

Plane = NDArray[np.float32]
Segments = NDArray[np.float32]  # four rows: x and y of each one's start, then of its end

_DIRECTIONS = 32  # in which the hull is gauged; a multiple of 4, so that turns change nothing
_STEP = math.tau / _DIRECTIONS
_COS = np.cos(_STEP * np.arange(_DIRECTIONS)).astype(np.float32)
_SIN = np.sin(_STEP * np.arange(_DIRECTIONS)).astype(np.float32)


@compiled
def trace(light: Plane, level: float) -> Segments:
    """Marching squares. Segments come in no order, but all run the same way round the light."""
    columns, crossed = light.shape[1], _crossed_cells(light, level)
    segments = np.empty((4, 2 * len(crossed) + 1), np.float32)
    starts = ends = 0
    for cell in crossed:
        y = cell // np.uint32(columns)
        x = cell - y * np.uint32(columns)
        corners = light[y, x], light[y, x + 1], light[y + 1, x + 1], light[y + 1, x], light[y, x]
        first, total = starts, 0.0
        for side in range(4):
            here, there = corners[side], corners[side + 1]
            total += here
            # Written whether or not the side is crossed, and kept only if so: branches cost more.
            share = (level - here) / (there - here)
            at_x = x + (0, 1, 1, 0)[side] + share * (1, 0, -1, 0)[side]
            at_y = y + (0, 0, 1, 1)[side] + share * (0, 1, 0, -1)[side]
            segments[0, starts], segments[1, starts] = at_x, at_y
            segments[2, ends], segments[3, ends] = at_x, at_y
            starts += (here > level) & (there <= level)
            ends += (here <= level) & (there > level)
        # Two lit corners on a diagonal are joined if the middle of the cell is lit.
        if starts - first == 2 and (light[y, x] > level) != (total > 4 * level):
            for row in (2, 3):
                pair = segments[row, first + 1], segments[row, first]
                segments[row, first], segments[row, first + 1] = pair
    kept = np.empty((4, starts), np.float32)  # contiguous, so that loops over it are vectorised
    for row in range(4):
        for i in range(starts):
            kept[row, i] = segments[row, i]
    return kept


@compiled
def _crossed_cells(light: Plane, level: float) -> NDArray[np.uint32]:
    """The flat index of the top left pixel of each 2×2 cell that is only partly above `level`."""
    upper, lower, least = light.ravel(), light.ravel()[light.shape[1] :], np.float32(level)
    is_crossed = np.zeros((len(lower) // 8 + 1) * 8, np.uint8)
    for i in range(len(lower) - 1):
        one = upper[i] > least
        others = upper[i + 1] > least, lower[i] > least, lower[i + 1] > least
        is_crossed[i] = (one != others[0]) | (one != others[1]) | (one != others[2])
    is_crossed[light.shape[1] - 1 :: light.shape[1]] = 0  # those span two rows' ends
    crossed, count = np.empty(len(is_crossed), np.uint32), np.uint64(0)
    for group, eight in enumerate(is_crossed.view(np.uint64)):
        if eight:
            for place in range(8):
                crossed[count] = 8 * group + place
                count += is_crossed[8 * group + place]
    return crossed[:count]


@compiled
def area_and_centre(segments: Segments) -> tuple[float, float, float]:
    """By the shoelace formula, which takes holes off by itself."""
    x0, y0, x1, y1 = segments[0], segments[1], segments[2], segments[3]
    area = sum_x = sum_y = 1e-9
    for i in range(len(x0)):
        triangle = (x0[i] * y1[i] - x1[i] * y0[i]) / 2
        area += triangle
        sum_x += triangle * (x0[i] + x1[i]) / 3
        sum_y += triangle * (y0[i] + y1[i]) / 3
    return area, sum_x / area, sum_y / area


@compiled
def hull_area(segments: Segments) -> float:
    """Of the tightest convex polygon whose sides face in _DIRECTIONS even directions."""
    reach = np.full(_DIRECTIONS, -np.inf, np.float32)
    for i in range(segments.shape[1]):
        for side in range(_DIRECTIONS):
            along = segments[0, i] * _COS[side] + segments[1, i] * _SIN[side]
            reach[side] = along if along > reach[side] else reach[side]
    area = 0.0
    for side in range(_DIRECTIONS):
        length = reach[side - 2] + reach[side] - 2 * math.cos(_STEP) * reach[side - 1]
        area += length / math.sin(_STEP) * reach[side - 1] / 2
    return area


@compiled
def clearance(segments: Segments, x: float, y: float) -> float:
    """The distance from a point to the outline."""
    # Positive floats sort as their bits do, and only the least of integers is vectorised.
    least = np.float32(np.inf).view(np.int32)
    for i in range(segments.shape[1]):
        across, down = segments[0, i] - np.float32(x), segments[1, i] - np.float32(y)
        least = min(least, np.float32(across * across + down * down).view(np.int32))
    return math.sqrt(np.int32(least).view(np.float32))


@compiled
def inscribed_circle(light: Plane, level: float, segments: Segments) -> tuple[float, float, float]:
    """Radius and centre of the largest circle inside the outline, to an eighth of a pixel."""
    radius = x = y = 0.0
    row, column = light.shape[0] // 2, light.shape[1] // 2
    if light[row, column] > level:  # a good start lets the search skip most pixels
        x, y = float(column), float(row)
        radius = clearance(segments, x, y) - 1e-6
    for row in range(light.shape[0]):
        column = 0
        while column < light.shape[1]:
            skip = 0
            if light[row, column] > level:
                here = clearance(segments, float(column), float(row))
                if here > radius:
                    radius, x, y = here, float(column), float(row)
                skip = int(radius - here)  # clearance grows by at most a pixel a pixel
            column += 1 + skip
    for step in (0.5, 0.25, 0.125):
        from_x, from_y = x, y
        for down in range(-1, 2):
            for across in range(-1, 2):
                here = clearance(segments, from_x + step * across, from_y + step * down)
                if here > radius:
                    radius, x, y = here, from_x + step * across, from_y + step * down
    return radius, x, y


@compiled
def about_centre(segments: Segments) -> tuple[float, float, float, float, float, float]:
    """How the outline departs from a circle of its own area, all 0 for a circle.

    The spread of its radius, its furthest reach, the log axis ratio of its ellipse of inertia,
    how much larger that ellipse is, and the strength of three lobes, and of four or five.
    """
    area, x, y = area_and_centre(segments)
    xx = xy = yy = furthest = length = sum_r = sum_rr = 0.0
    three = four = five = 0j
    for i in range(segments.shape[1]):
        ax, ay = segments[0, i] - x, segments[1, i] - y
        bx, by = segments[2, i] - x, segments[3, i] - y
        share = (ax * by - bx * ay) / 2 / area
        xx += share * (ax * ax + ax * bx + bx * bx) / 6
        yy += share * (ay * ay + ay * by + by * by) / 6
        xy += share * (2 * ax * ay + ax * by + bx * ay + 2 * bx * by) / 12
        r = math.sqrt((ax + bx) ** 2 + (ay + by) ** 2) / 2 + 1e-9
        piece = math.sqrt((ax - bx) ** 2 + (ay - by) ** 2)
        length, sum_r, sum_rr = length + piece, sum_r + piece * r, sum_rr + piece * r * r
        furthest = max(furthest, r)
        turn = complex(ax + bx, ay + by) * (0.5 / r)
        term = share * turn * turn * turn
        three, four, five = three + term, four + term * turn, five + term * turn * turn
    stretch = math.sqrt((xx - yy) ** 2 + 4 * xy**2)
    major, minor = (xx + yy + stretch) / 2, max(xx + yy - stretch, 1e-6) / 2
    return (
        math.sqrt(max(sum_rr * length / sum_r**2 - 1, 0)),
        furthest / math.sqrt(area / math.pi) - 1,
        math.log(major / minor) / 2,
        4 * math.pi * math.sqrt(major * minor) / area - 1,
        abs(three),
        math.hypot(abs(four), abs(five)),
    )
