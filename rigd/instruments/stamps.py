"""Time stamps as loggers and spreadsheets write them."""

import re
from collections.abc import Sequence
from datetime import tzinfo

import numpy as np
import pandas as pd

from rigd.errors import RigdError
from rigd.instruments.cells import parse_numbers
from rigd.instruments.columns import plain
from rigd.instruments.source import Source
from rigd.records import Floats
from rigd.times import MINUTE_US, SECOND_US

DAY_US = 24 * 60 * MINUTE_US

_DATE = (
    r"\d{4}[-/.年] ?\d\d?[-/.月] ?\d\d?日?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
    r"|(?:19|20)\d\d[01]\d[0-3]\d"
    r"|\d\d?\.?[- ]?[a-z]{3,9}\.?[- ]?(?:\d{4}|\d\d)|[a-z]{3,9}\.? \d\d?,? \d{4}"
)
_CLOCK = re.compile(
    r"(\d\d?(?=[:時])|\d\d)[:時]?(?:(\d\d?)分?(?::?(\d\d?(?:[.,]\d+)?))?)? ?([ap]m)?"
    r" ?(z|utc|gmt|jst)? ?(?:([-+])(\d\d?):?(\d\d)?)?",
    re.IGNORECASE,
)
STAMP = re.compile(
    rf"({_DATE})(?:[-t_, ]*(\d\d?[:時].*|\d\d(?:\d\d){{0,2}}(?:\.\d+)?(?:z|[-+][\d:]+)?))?", re.I
)
TIME_OF_DAY = re.compile(r"\d\d?:\d\d.*")
UNIX = re.compile(r"[12]\d{9}(\d{3})?([.,]\d+)?")
SERIAL = re.compile(r"[3-5]\d{4}([.,]\d+)?")  # a spreadsheet's count of days

_DATE_FORMATS = {
    "ymd": ("%Y-%m-%d", "%y-%m-%d"),
    "dmy": ("%d-%m-%Y", "%d-%m-%y"),
    "mdy": ("%m-%d-%Y", "%m-%d-%y"),
}
_PLAIN_FORMATS = ("%Y-%m-%d", "%Y%m%d", "%d-%b-%Y", "%d-%B-%Y", "%d-%b-%y", "%b-%d-%Y", "%B-%d-%Y")


def parse_stamps(cells: Sequence[str], source: Source) -> tuple[Floats, Floats]:
    """The wall clock in microseconds since 1970, and the zone offset that each cell states.

    Either is NaN where there is none. Dates and times of day repeat, so each is parsed once.
    """
    dates, clocks = [], []
    for cell in cells:
        match = STAMP.fullmatch(cell) or STAMP.fullmatch(plain(cell))
        dates.append(match[1] if match else "")
        clocks.append((match and match[2]) or "00:00")
    date_codes, distinct_dates = pd.factorize(np.array(dates, dtype=object))
    clock_codes, distinct_clocks = pd.factorize(np.array(clocks, dtype=object))
    since_midnight, offset = np.array([_parse_clock(c) for c in distinct_clocks])[clock_codes].T
    return _parse_dates(list(distinct_dates), source)[date_codes] + since_midnight, offset


def parse_counted(cells: Sequence[str], clocks: Sequence[str] = ()) -> tuple[Floats, Floats]:
    """As `parse_stamps`, for Unix seconds or milliseconds, or a spreadsheet's days."""
    since_midnight = np.array([_parse_clock(clock)[0] for clock in clocks or ["00:00"]])
    count, _ = parse_numbers(cells)
    days = (count >= 3e4) & (count < 6e4)
    seconds = np.select(
        [days, count >= 1e12, count >= 1e9],
        [np.round((count - 25569) * 86400), count / 1000, count],
        np.nan,
    )
    return np.round(seconds * SECOND_US) + since_midnight, np.where(days, np.nan, 0.0)


def to_utc(wall_us: Floats, timezone: tzinfo, source: Source) -> Floats:
    """Where a clock is put back, the order of the rows tells the two hours apart."""
    wall = pd.DatetimeIndex(wall_us.astype(np.int64).astype("datetime64[us]"))
    try:
        local = wall.tz_localize(timezone, ambiguous="infer")
    except ValueError:
        raise RigdError(
            f"its times do not follow the change of summer time in {timezone}: if the logger keeps"
            f" one offset all year, give that, as in {source.option('timezone')} +01:00"
        ) from None
    return _microseconds(local.tz_convert(None))


def _microseconds(times: pd.DatetimeIndex) -> Floats:
    return np.asarray((times.to_numpy() - np.datetime64(0, "us")) / np.timedelta64(1, "us"))


def _parse_clock(text: str) -> tuple[float, float]:
    """Microseconds since midnight, where 24:00 is the day's end, and the zone's offset."""
    if not (match := _CLOCK.fullmatch(plain(text))):
        return np.nan, np.nan
    hour, minute, second = (float((part or "0").replace(",", ".")) for part in match.groups()[:3])
    half, name, sign, zone_hours, zone_minutes = match.groups()[3:]
    if half:
        hour = hour % 12 + 12 * (half.lower() == "pm")
    elapsed_us = round(((hour * 60 + minute) * 60 + second) * SECOND_US)
    if minute >= 60 or second > 60 or elapsed_us > DAY_US:
        return np.nan, np.nan
    if sign:
        offset_min: float = int(f"{sign}1") * (60 * int(zone_hours) + int(zone_minutes or 0))
    else:
        offset_min = np.nan if not name else 540 if name.lower() == "jst" else 0
    return elapsed_us, offset_min * MINUTE_US


def _parse_dates(dates: list[str], source: Source) -> Floats:
    dashed = pd.Index(["-".join(re.findall(r"\d+|[A-Za-z]+", date)) for date in dates])

    def read(formats: Sequence[str]) -> Floats:
        tries = [_microseconds(pd.to_datetime(dashed, format=f, errors="coerce")) for f in formats]
        return np.asarray(np.fmax.reduce(tries))

    certain = read(_PLAIN_FORMATS)
    unsure = np.isnan(certain) & np.array([bool(date) for date in dates])
    if not unsure.any():
        return certain
    orders = [source.date_order] if source.date_order else list(_DATE_FORMATS)
    if not source.date_order and any(re.fullmatch(r"\d\d?\.\d\d?\.\d{4}", d) for d in dates):
        orders = ["dmy"]  # nobody who writes 01.02.2027 puts the month first
    readings = {order: read(_DATE_FORMATS[order]) for order in orders}
    counts = {order: np.isfinite(days[unsure]).sum() for order, days in readings.items()}
    best, *rivals = (order for order in orders if counts[order] == max(counts.values()))
    for rival in rivals:
        if not np.array_equal(readings[best], readings[rival], equal_nan=True):
            raise RigdError(
                f"the date {dates[int(unsure.argmax())]!r} can be read in more than one way:"
                f" give {source.option('date-order')} {' or '.join([best, *rivals])}"
            )
    return np.where(unsure, readings[best], certain)
