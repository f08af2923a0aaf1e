"""Times as users write them, and as rigd keeps them: Unix microseconds, UTC."""

import re
import time
from datetime import UTC, datetime, timedelta, tzinfo
from typing import TYPE_CHECKING, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from rigd.errors import RigdError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

SECOND_US = 1_000_000
MINUTE_US = 60 * SECOND_US
HOUR_US = 60 * MINUTE_US
DAY_US = 24 * HOUR_US

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Far enough from the calendar's ends for any zone, span or library.
EARLIEST_US, LATEST_US = -2_208_988_800 * SECOND_US, 7_258_118_400 * SECOND_US  # 1900 and 2200
STAMP = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_T ]?(\d\d)[-_.:h]?(\d\d)[-_.:m]?"
    r"(?P<second>\d\d)(?:[.,](?P<decimals>\d{1,9})|[-_]?(?P<digits>\d{6}|\d{3}))?(?!\d)"
)


def zone(name: str) -> tzinfo:
    """The time zone called `name`: an IANA name, or an offset such as +09:00."""
    try:
        if name.startswith(("+", "-")):
            return datetime.strptime(name, "%z").tzinfo or UTC
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise RigdError(
            f"unknown time zone {name!r}: give a name such as Asia/Tokyo, or +09:00"
        ) from None


def now_us() -> int:
    return time.time_ns() // 1000


def to_us(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


def to_datetime(time_us: int, timezone: tzinfo = UTC) -> datetime:
    return (_EPOCH + timedelta(microseconds=int(time_us))).astimezone(timezone)


def parse_time(text: str, timezone: tzinfo = UTC) -> int:
    """An ISO 8601 time; one that names no zone is in `timezone`.

    >>> parse_time("1970-01-01 09:00:01+09:00")
    1000000
    """
    if not EARLIEST_US <= (time_us := _parse_any_year(text, timezone)) < LATEST_US:
        raise RigdError(f"{text!r} is out of range: give a time from 1900 to 2199")
    return time_us


def parse_limit(text: str, timezone: tzinfo = UTC) -> int:
    """A time that only limits a selection, so that the year 1 or 9999 may stand for "all".

    >>> format_time(parse_limit("9999-12-31", zone("-12:00")))
    '2200-01-01T00:00:00Z'
    """
    return min(max(_parse_any_year(text, timezone), EARLIEST_US), LATEST_US)


def _parse_any_year(text: str, timezone: tzinfo) -> int:
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise RigdError(f"{text!r} is not a time: write it like 2027-01-17T04:45:00") from None
    return to_us(moment if moment.tzinfo else moment.replace(tzinfo=timezone))


def format_time(time_us: int, timezone: tzinfo = UTC) -> str:
    """ISO 8601, with a fraction only where there is one.

    >>> format_time(90 * SECOND_US)
    '1970-01-01T00:01:30Z'
    """
    return to_datetime(time_us, timezone).isoformat().replace("+00:00", "Z")


def time_in_name(name: str, timezone: tzinfo = UTC) -> int | None:
    """The time stamp in a file's name, if it holds one.

    >>> format_time(time_in_name("cam_20210117T044524.936.png"))
    '2021-01-17T04:45:24.936000Z'
    >>> time_in_name("f0012.png") is None
    True
    """
    if not (stamp := STAMP.search(name)):
        return None
    year, month, day, hour, minute, second = map(int, stamp.groups()[:6])
    fraction_us = int((stamp["decimals"] or stamp["digits"] or "").ljust(6, "0")[:6])
    try:
        return to_us(datetime(year, month, day, hour, minute, second, fraction_us, timezone))
    except ValueError:  # fourteen digits that are no date
        return None


class Span(NamedTuple):
    """From one time up to, but without, another. By default, all time."""

    since_us: int = -(2**62)
    until_us: int = 2**62

    def whole_steps(self, step_us: int) -> "Span":
        """Widened to the edges of the steps that it touches, which are counted from the epoch.

        >>> Span(61, 121).whole_steps(60)
        Span(since_us=60, until_us=180)
        """
        since_us, until_us = self
        return Span(since_us - since_us % step_us, until_us + -until_us % step_us)

    def whole_minutes(self) -> "Span":
        return self.whole_steps(MINUTE_US)

    def within(self, other: "Span") -> "Span":
        return Span(max(self.since_us, other.since_us), min(self.until_us, other.until_us))

    def holds(self, times_us: "NDArray[np.int64]") -> "NDArray[np.bool_]":
        return (times_us >= self.since_us) & (times_us < self.until_us)


ALL_TIME = Span()


def span_between(since: str | None, until: str | None, timezone: tzinfo = UTC) -> Span:
    """From times as a user writes them; either end may be left open."""
    span = Span(
        ALL_TIME.since_us if since is None else parse_limit(since, timezone),
        ALL_TIME.until_us if until is None else parse_limit(until, timezone),
    )
    if span.since_us >= span.until_us:
        raise RigdError(
            f"there is no time from {since} until {until}: put the earlier one first,"
            " and keep within 1900 to 2199"
        )
    return span
