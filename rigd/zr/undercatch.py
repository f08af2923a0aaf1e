"""How much of the snow a gauge catches in wind, after Kochendorfer et al. (2017)."""

from typing import NamedTuple

import numpy as np

from rigd.records import Floats
from rigd.zr.options import Shield

_ROUGHNESS_M = 0.01  # of open ground under snow


class Transfer(NamedTuple):
    """CE = exp(−a U (1 − arctan(b T) + c)), for the wind U at 10 m up to `strongest_m_s`."""

    a: float
    b: float
    c: float
    strongest_m_s: float


TRANSFERS: dict[Shield, Transfer] = {
    "unshielded": Transfer(0.045, 1.21, 0.66, 8),
    "single-alter": Transfer(0.03, 1.04, 0.57, 12),
    "double-alter": Transfer(0.021, 0.74, 0.66, 8),
    "small-dfir": Transfer(0.004, 0, 0, 8),
}


def catch_efficiency(
    shield: Shield, temperature_c: Floats, wind_m_s: Floats, wind_height_m: float = 10
) -> Floats:
    """The share of the snowfall that is caught. Wind goes to 10 m by the logarithmic profile.

    >>> catch_efficiency("unshielded", np.array([0.0, -5]), np.array([5.0, 20])).round(3)
    array([0.688, 0.332])
    """
    a, b, c, strongest_m_s = TRANSFERS[shield]
    at_10_m = wind_m_s * np.log(10 / _ROUGHNESS_M) / np.log(wind_height_m / _ROUGHNESS_M)
    capped = np.minimum(at_10_m, strongest_m_s)
    return np.asarray(np.exp(-a * capped * (1 - np.arctan(b * temperature_c) + c)))
