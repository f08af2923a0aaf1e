"""How the light lies on a particle, which tells water from ice.

A drop is smooth and symmetric, as a disc, a ring or a pair of glare points. Ice is never quite
either, even when blur has rounded its outline. No value depends on gain or on attitude.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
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
_POINTS_ACROSS = 24  # at which symmetry is tested


def shading(cutout: Cutout) -> NDArray[np.float32]:
    """One value for each of FLOORS."""
    return np.asarray(np.log(_measures(*cutout) + _FLOORS), np.float32)


@compiled
def _measures(light: Image, mask: Image) -> tuple[float, ...]:
    rows, columns = light.shape
    count = inside = squares = bends = total = sum_x = sum_y = xx = xy = yy = mask_x = mask_y = 1e-9
    for y in range(1, rows - 1):
        for x in range(1, columns - 1):
            level, masked = float(light[y, x]), float(mask[y, x])
            around = float(light[y - 1, x]) + light[y + 1, x] + light[y, x - 1] + light[y, x + 1]
            count, inside = count + masked, inside + masked * level
            mask_x, mask_y = mask_x + masked * x, mask_y + masked * y
            squares, bends = squares + masked * level**2, bends + masked * abs(4 * level - around)
            total, sum_x, sum_y = total + level, sum_x + level * x, sum_y + level * y
            xx, xy, yy = xx + level * x * x, xy + level * x * y, yy + level * y * y
    mean, at_x, at_y = inside / count, sum_x / total, sum_y / total
    xx, yy = xx / total - at_x**2 + 1 / 12, yy / total - at_y**2 + 1 / 12
    xy = xy / total - at_x * at_y
    stretch = math.hypot(xx - yy, 2 * xy)
    return (
        _asymmetry(light, at_x, at_y, 255.0),
        _asymmetry(light, mask_x / count, mask_y / count, 0.7 * mean),
        math.log((xx + yy + stretch) / max(xx + yy - stretch, 1e-3)) / 2,
        math.sqrt((xx + yy) * math.pi / max(count, 1)),
        _level_at(light, at_x, at_y) / mean,
        math.sqrt(max(squares / count / mean**2 - 1, 0)),
        bends / inside,
        max(1 - inside / total, 0),
    )


@compiled
def _asymmetry(light: Image, x: float, y: float, ceiling: float) -> float:
    """Compares the levels, up to `ceiling`, at points opposite each other about (x, y)."""
    rows, columns = light.shape
    step = max(math.sqrt(rows * columns) / _POINTS_ACROSS, 1)
    moved = total = 1e-9
    for down in np.arange(step / 2, max(y, rows - y), step):
        for across in np.arange(step / 2, max(x, columns - x), step):
            for side in (-across, across):
                one = min(_level_at(light, x + side, y + down), ceiling)
                other = min(_level_at(light, x - side, y - down), ceiling)
                moved, total = moved + abs(one - other), total + one + other
    return moved / total


@compiled
def _level_at(light: Image, x: float, y: float) -> float:
    """Interpolated between pixels, and 0 beyond the cutout."""
    if not (0 <= x < light.shape[1] - 1 and 0 <= y < light.shape[0] - 1):
        return 0.0
    column, row = int(x), int(y)
    across, down = x - column, y - row
    above = (1 - across) * light[row, column] + across * light[row, column + 1]
    below = (1 - across) * light[row + 1, column] + across * light[row + 1, column + 1]
    return float((1 - down) * above + down * below)
