"""The transfer function of each kind of gauge shield, after Kochendorfer et al. (2017)."""

from contextlib import suppress
from typing import NamedTuple

from rigd.errors import RigdError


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
