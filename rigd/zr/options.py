"""What a user can choose about a fit, under the names that the command and `Rig.zr` share."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal, get_args

from rigd.errors import RigdError
from rigd.weather.event_rule import DEFAULT_RULE
from rigd.zr.shields import transfer_of

ShareBy = Literal["number", "mass"]

_DAY_MIN = 1440
_RANGES = {
    "window": (1, _DAY_MIN),
    "lag": (-_DAY_MIN, _DAY_MIN),
    "min_rate": (0.001, 1000),
    "min_sightings": (1, 10**9),
    "min_clear": (0, 1),
    "purity": (0.51, 1),
    "max_temperature": (-50, 50),
    "wind_height": (0.5, 100),
    "beta": (0.5, 5),
    "error_ratio": (0.01, 100),
}


@dataclass(frozen=True)
class Options:
    """All but the options that say how to read a file. docs/zr.md describes each."""

    since: str | None = None
    until: str | None = None
    timezone: str | None = None
    window: int | None = None  # minutes; None is the shortest that the readings allow
    lag: float = 0  # minutes from the radar's beam to the ground
    min_rate: float = 0.1  # mm/h
    min_sightings: int = 5  # classified ones, to tell a window's class by
    min_clear: float = 0.5  # share of the view
    purity: float = 0.75
    share_by: ShareBy = "number"
    max_temperature: float = 0  # °C
    shield: str | None = None  # a name, or the coefficients of its undercatch
    wind_height: float = 10  # metres
    beta: float | None = None
    error_ratio: float | None = None
    per_event: bool = False
    gap: float = DEFAULT_RULE.gap_minutes  # these three make the events
    threshold: float = DEFAULT_RULE.threshold_m3
    outage: float | None = None

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and low <= float(value) <= high):
                raise RigdError(f"{flag(name)} is {value!r}: give {low:g} to {high:g}")
        if self.share_by not in (choices := get_args(ShareBy)):
            raise RigdError(f"--share-by is {self.share_by!r}: give one of {', '.join(choices)}")
        if self.shield is not None:
            transfer_of(self.shield)
        if self.window is not None and self.window % 1:
            raise RigdError(f"--window is {self.window:g}: give whole minutes")


def flag(name: str) -> str:
    """An option's name on the command line.

    >>> flag("min_rate")
    '--min-rate'
    """
    return "--" + name.replace("_", "-")
