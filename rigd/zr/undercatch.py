"""How much of the snow a gauge catches in wind, after Kochendorfer et al. (2017)."""

import numpy as np

from rigd.records import Floats
from rigd.zr.shields import transfer_of

_ROUGHNESS_M = 0.01  # of open ground under snow


def catch_efficiency(
    shield: str, temperature_c: Floats, wind_m_s: Floats, wind_height_m: float = 10
) -> Floats:
    """The share of the snowfall that is caught. Wind goes to 10 m by the logarithmic profile.

    >>> catch_efficiency("unshielded", np.array([0.0, -5]), np.array([5.0, 20])).round(3)
    array([0.688, 0.332])
    """
    a, b, c, strongest_m_s = transfer_of(shield)
    at_10_m = wind_m_s * np.log(10 / _ROUGHNESS_M) / np.log(wind_height_m / _ROUGHNESS_M)
    capped = np.minimum(at_10_m, strongest_m_s)
    return np.asarray(np.exp(-a * capped * (1 - np.arctan(b * temperature_c) + c)))
