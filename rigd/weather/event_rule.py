"""What makes a spell of wet minutes one event. Light, so that `rigd --help` can show it."""

import math
from dataclasses import dataclass

from rigd.errors import RigdError

_LONGEST_GAP_MINUTES = 525_600


@dataclass(frozen=True, slots=True)
class EventRule:
    """A minute is wet from `threshold_m3` up. An outage is not dry, so it has its own limit."""

    gap_minutes: float = 60  # of observed dry weather that end an event
    threshold_m3: float = 2
    outage_minutes: float | None = None  # of no observation that end one; by default, the gap

    def __post_init__(self) -> None:
        for name, minutes in (("gap", self.gap_minutes), ("outage", self.outage_limit_minutes)):
            if not 0 < minutes <= _LONGEST_GAP_MINUTES:
                raise RigdError(
                    f"the {name} is {minutes:g}: give minutes, above 0 and up to a year"
                )
        if not 0 <= self.threshold_m3 < math.inf:
            raise RigdError(
                f"the threshold is {self.threshold_m3:g}: give particles a cubic metre, 0 or more"
            )

    @property
    def outage_limit_minutes(self) -> float:
        return self.gap_minutes if self.outage_minutes is None else self.outage_minutes


DEFAULT_RULE = EventRule()
