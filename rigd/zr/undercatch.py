"""How much of the snow a gauge catches in wind, after Kochendorfer et al. (2017)."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from rigd.errors import RigdError
from rigd.records import Floats

_ROUGHNESS_M = 0.01  # of open ground under snow


class Transfer(NamedTuple):
    """CE = exp(−a U (1 − arctan(b T) + c)), for the wind U at 10 m up to `strongest_m_s`."""

    a: float
    b: float
    c: float
    strongest_m_s: float


TRANSFERS = {
    "unshielded": Transfer(0.045, 1.21, 0.66, 8),
    "single-alter": Transfer(0.03, 1.04, 0.57, 12),
    "double-alter": Transfer(0.021, 0.74, 0.66, 8),
    "small-dfir": Transfer(0.004, 0, 0, 8),
}
_LARGEST = Transfer(0.5, 5, 2, 30)


def transfer_of(shield: str) -> Transfer:
    """From a shield's name, or from a gauge's own coefficients.

    >>> transfer_of("0.03, 1.04, 0.57, 12") == transfer_of("single-alter")
    True
    """
    with suppress(ValueError, TypeError):
        transfer = TRANSFERS.get(shield) or Transfer(*map(float, str(shield).split(",")))
        if all(0 <= value <= most for value, most in zip(transfer, _LARGEST, strict=True)):
            return transfer
    most = ",".join(f"{value:g}" for value in _LARGEST)
    raise RigdError(
        f"--shield is {shield!r}: give one of {', '.join(TRANSFERS)}, "
        f"or a,b,c,cap from 0 up to {most}"
    )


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
