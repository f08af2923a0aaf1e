"""How the light lies on a particle, which tells water from ice.

A drop is smooth and symmetric, as a disc, a ring or a pair of glare points. Ice is never quite
either, even when blur has rounded its outline. No value depends on gain or on attitude.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
from rigd.features.outline import logarithms
from rigd.records import Cutout, Image

# As for `outline`, the descriptor holds the logarithm of each measure plus its floor.
FLOORS = {
    "asymmetry": 0.005,  # the share of the light that a half turn moves
    "outline_asymmetry": 0.005,  # the same, with all but the dimmer levels cut off
    "light_elongation": 0.1,
    "light_spread": 0.1,  # radius of gyration, in radii of a disc of the mask's area
    "middle_level": 0.2,
    "unevenness": 0.05,
    "roughness": 0.01,
    "halo": 0.02,  # the share of the light that lies outside the mask
}
_FLOORS = np.array(list(FLOORS.values()))


def shading(cutout: Cutout) -> NDArray[np.float32]:
    """One value for each of FLOORS."""
    return shading_of(*cutout)


@compiled
def shading_of(light: Image, mask: Image) -> NDArray[np.float32]:
    """The same, for compiled callers."""
    return logarithms(_measures(light, mask), _FLOORS)


@compiled
def _measures(light: Image, mask: Image) -> tuple[float, ...]:
    rows, columns = light.shape
    count = inside = squares = bends = total = sum_x = sum_y = xx = xy = yy = mask_x = mask_y = 1e-9
    for y in range(1, rows - 1):
        lit, lit_x, lit_xx = _row_moments(light[y])
        total, sum_x, sum_y = total + lit, sum_x + lit_x, sum_y + lit * y
        xx, xy, yy = xx + lit_xx, xy + lit_x * y, yy + lit * y * y
        masked, masked_x, _ = _row_moments(mask[y])
        count, mask_x, mask_y = count + masked, mask_x + masked_x, mask_y + masked * y
        levels = levels_squared = bent = np.float32(0)  # which lets the loop be vectorised
        for x in range(columns - 2):
            level, weight = np.float32(light[y, x + 1]), np.float32(mask[y, x + 1])
            around = np.float32(light[y - 1, x + 1]) + np.float32(light[y + 1, x + 1])
            around += np.float32(light[y, x]) + np.float32(light[y, x + 2])
            levels += weight * level
            levels_squared += weight * level * level
            bent += weight * abs(np.float32(4) * level - around)
        inside, squares, bends = (
            inside + float(levels),
            squares + float(levels_squared),
            bends + float(bent),
        )
    mean, at_x, at_y = inside / count, sum_x / total, sum_y / total
    xx, yy = xx / total - at_x**2 + 1 / 12, yy / total - at_y**2 + 1 / 12
    xy = xy / total - at_x * at_y
    asymmetry, middle = _symmetry(light, at_x, at_y, 255.0)
    stretch = math.hypot(xx - yy, 2 * xy)
    return (
        asymmetry,
        _symmetry(light, mask_x / count, mask_y / count, 0.7 * mean)[0],
        math.log((xx + yy + stretch) / max(xx + yy - stretch, 1e-3)) / 2,
        math.sqrt((xx + yy) * math.pi / max(count, 1)),
        middle / mean,
        math.sqrt(max(squares / count / mean**2 - 1, 0)),
        bends / inside,
        max(1 - inside / total, 0),
    )


@compiled
def _row_moments(row: Image) -> tuple[int, int, int]:
    """The sums of the level, and of it times x and x², but for the row's ends."""
    total = first = second = 0
    for x in range(1, len(row) - 1):
        level = int(row[x])
        total, first, second = total + level, first + level * x, second + level * x * x
    return total, first, second


@compiled
def _symmetry(light: Image, x: float, y: float, ceiling: float) -> tuple[float, float]:
    """The share of the light under `ceiling` that a half turn about (x, y) moves, and its level.

    The light is first shifted by under a pixel, so that the turn takes pixels to pixels.
    """
    rows, columns, left, top = light.shape[0] - 1, light.shape[1] - 1, int(x), int(y)
    across, down, most = np.float32(x - left), np.float32(y - top), np.float32(ceiling)
    shifted = np.empty((rows, columns), np.float32)
    total = kept = np.float32(1e-6)
    for row in range(rows):
        upper, lower = light[row], light[row + 1]
        for i in range(columns):
            above = np.float32(upper[i]) + across * (
                np.float32(upper[i + 1]) - np.float32(upper[i])
            )
            below = np.float32(lower[i]) + across * (
                np.float32(lower[i + 1]) - np.float32(lower[i])
            )
            level = above + down * (below - above)
            shifted[row, i] = level = level if level < most else most
            total += level
    reach_x, reach_y = min(left, columns - 1 - left), min(top, rows - 1 - top)
    for row in range(-reach_y, reach_y + 1):
        one, other = shifted[top + row, left - reach_x :], shifted[top - row, left - reach_x :]
        for i in range(2 * reach_x + 1):
            here, opposite = one[i], other[np.uint64(2 * reach_x - i)]
            kept += here if here < opposite else opposite
    return max(float(1 - kept / total), 0.0), float(shifted[top, left])
