"""From the stamps in files' names to the times of their frames, for a replay and a watched folder.

Many frames may share a stamp: its second, or the start of their recording. What follows the
seconds is then a counter, even where it looks like a fraction.
"""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from natsort import natsort_key

from rigd.records import Floats, Integers
from rigd.times import SECOND_US, STAMP, time_in_name

REMEMBERED_STAMPS = 10_000

Order = tuple[int, Any]


def frame_order(name: str, stamp_us: int) -> Order:
    """What to sort stamped names by. Digits after the seconds count as a fraction only after a dot.

    So `_99`, `_100` and `_1000` stay in order, and so do milliseconds, which are all as long.
    """
    stamp, stem = STAMP.search(name), name.rpartition(".")[0]
    is_ambiguous = stamp is not None and stamp["digits"] is not None
    return stamp_us - is_ambiguous * (stamp_us % SECOND_US), natsort_key(stem.lower())


def has_counter(stamps_us: Integers) -> bool:
    """Whether the fractions of these stamps, in frame order, go up by one in their last digit.

    >>> has_counter(np.array([0, 1000, 2000])), has_counter(np.array([0, 33_000, 67_000]))
    (True, False)
    """
    steps_us = np.diff(stamps_us)
    steps_us = steps_us[(steps_us > 0) & (np.diff(stamps_us // SECOND_US) == 0)]
    return len(stamps_us) > 2 and 2 * int(np.isin(steps_us, (1, 1000)).sum()) >= len(steps_us) > 0


def spread(stamps_us: Integers, fps: float) -> Integers:
    """A time for each frame. Those that share a stamp follow it at `fps`, or closer if need be.

    >>> spread(np.array([0, 0, 1_000_000]), fps=10)
    array([      0,  100000, 1000000])
    """
    starts, sharing, periods_us = _runs_of_equal(stamps_us, fps)
    places = np.arange(len(stamps_us)) - starts.repeat(sharing)
    return stamps_us + np.rint(places * periods_us.repeat(sharing)).astype(np.int64)


def _runs_of_equal(stamps_us: Integers, fps: float) -> tuple[Integers, Integers, Floats]:
    """Of each run of equal stamps: where it starts, its length, and the time between its frames."""
    starts = np.flatnonzero(np.diff(stamps_us, prepend=stamps_us[0] - 1))
    sharing = np.diff(starts, append=len(stamps_us))
    room_us = np.diff(stamps_us[starts], append=np.inf)
    fitting_us = np.where(room_us > 0, room_us, np.inf) / sharing
    return starts, sharing, np.minimum(SECOND_US / fps, fitting_us)


class FrameTimer:
    """Times frames one by one, as `spread` times them all at once.

    `stored(name)` gives the names that an earlier start of the daemon has timed in the same second.
    """

    def __init__(self, fps: float, stored: Callable[[str], Sequence[str]]) -> None:
        self._fps, self._stored = fps, stored
        self._second: int | None = None  # of the latest frame
        self._has_counter = False
        self._next: OrderedDict[int, tuple[int, float]] = OrderedDict()  # by stamp: place, period

    def must_look_ahead(self, coming_us: Sequence[int]) -> bool:
        """Whether the time of the first of these stamps depends on frames that are yet to come."""
        if coming_us[0] // SECOND_US == self._second:
            return False
        is_plain = len(set(coming_us)) == len(coming_us) > 2
        return not is_plain or has_counter(np.array(coming_us))

    def time_us(self, name: str, coming_us: Sequence[int]) -> int:
        """The time of the frame called `name`, given its stamp and those of the next, as UTC."""
        before = [] if self._second is not None else self._stored(name)
        stamps_us = np.array([*sorted(filter(None, map(time_in_name, before))), *coming_us])
        own = len(stamps_us) - len(coming_us)
        if (second := coming_us[0] // SECOND_US) != self._second and len(stamps_us) > 2:
            self._has_counter = has_counter(stamps_us)
        self._second = second
        stamps_us -= self._has_counter * (stamps_us % SECOND_US)
        if (stamp_us := int(stamps_us[own])) not in self._next:
            first = int(np.argmax(stamps_us == stamp_us))
            self._next[stamp_us] = own - first, _runs_of_equal(stamps_us[first:], self._fps)[2][0]
        place, period_us = self._next[stamp_us]
        self._next[stamp_us] = place + 1, period_us
        if len(self._next) > REMEMBERED_STAMPS:
            self._next.popitem(last=False)
        return stamp_us + round(place * period_us)
