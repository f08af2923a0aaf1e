"""Time stamps as loggers and spreadsheets write them."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from rigd.errors import RigdError
from rigd.instruments.columns import plain
from rigd.instruments.readings import DAY_US, HOUR_US
from rigd.instruments.source import Source
from rigd.instruments.text.cells import parse_numbers
from rigd.instruments.zones import abbreviations
from rigd.records import Floats
from rigd.times import MINUTE_US, SECOND_US

# The numbers that a time may be spread over: the size of each one's unit, and its range.
_COUNTS = {
    "year": (1, 0, 2200),
    "month": (1, 1, 12),
    "day": (1, 1, 31),
    "doy": (DAY_US, 1, 367),
    "hour": (HOUR_US, 0, 24),
    "minute": (MINUTE_US, 0, 60),
    "second": (SECOND_US, 0, 60),
    "minutes": (MINUTE_US, 0, 1440),  # since midnight
    "seconds": (SECOND_US, 0, 86400),
}
FIELDS = ("date", "count", "clock", "hhmm", "hhmmss", *_COUNTS)
# Unless some value reaches this, a column is better read in a larger unit.
_REACHES = {"hhmm": 25, "minutes": 25, "hhmmss": 2401, "seconds": 2401}

_WORD = r"[^\W\d_]{3,10}\.?"
_DATE = (
    r"\d{4}[-/.年년] ?\d\d?[-/.月월] ?\d\d?[日일]?\.?|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)"
    r"|(?:19|20)\d\d(?:[01]\d[0-3]\d|[-/]?[0-3]\d\d(?!\d))"
    rf"|\d\d?\.?[- /]?{_WORD}[- /]?(?:\d{{4}}|\d\d)|{_WORD} \d\d?,? \d{{4}}|\d{{4}}-{_WORD}-\d\d"
)
_CLOCK = re.compile(
    r"(\d\d?(?=[:時h]|\.\d\d\b)|\d\d)[:時h.]?(?:(\d\d?)分?(?:[:.]?(\d\d?(?:[.,]\d+)?))?)?"
    r" ?(?:([ap])\.?m\.?)? ?([a-z]{1,5})? ?(?:([-+])(\d\d?):?(\d\d)?)?",
    re.IGNORECASE,
)
STAMP = re.compile(
    rf"(?:{_WORD},? )??({_DATE})(?:[-t_, ]*(\d\d?[:時h].*|(?<= )\d\d?(?:\.\d\d){{1,2}}"
    r"|\d\d(?:\d\d){0,2}(?:\.\d+)?(?:z|[-+][\d:]+)?))?",
    re.IGNORECASE,
)
TIME_OF_DAY = re.compile(r"\d\d?[:h]\d\d.*|\d\d?\.\d\d\.\d\d")
UNIX = re.compile(r"[12]\d{9}(\d{3})?([.,]\d+)?")
SERIAL = re.compile(r"[3-5]\d{4}([.,]\d+)?")  # a spreadsheet's count of days

# How the months' names start in the languages of western and northern Europe.
_MONTHS = (
    "jan|ene|gen|tammi f[eé][bv]|helmi m[aä]r|mrt|maa a[pvb]r|huhti ma[yijg]|mei|touko"
    " jun|juin|giu|kesä jul|juil|lug|heinä aug|ao[uû]|ago|elo se[pt]|syys o[ck]t|ott|out|loka"
    " nov|marras d[eéi][csz]|joulu"
)
_DATE_FORMATS = {
    "ymd": ("%Y-%m-%d", "%y-%m-%d"),
    "dmy": ("%d-%m-%Y", "%d-%m-%y"),
    "mdy": ("%m-%d-%Y", "%m-%d-%y"),
}


def parse_field(field: str, cells: Sequence[str], source: Source) -> tuple[Floats, Floats]:
    """What each cell adds to the wall clock, and the zone offset that it states; either may be NaN.

    Both are in microseconds, but a year, month or day stays a number.
    """
    if field in ("date", "clock"):
        return _parse_stamps(cells, source) if field == "date" else _parse_clocks(cells)
    x, _ = parse_numbers(cells, strict=False)
    unstated = np.full_like(x, np.nan)
    if field == "count":  # a spreadsheet's days, or Unix seconds or milliseconds
        days, seconds = (x >= 3e4) & (x < 6e4), np.where(x >= 1e12, x / 1000, x)
        seconds = np.where(days, np.round((x - 25569) * 86400), seconds)
        valid = days | ((seconds >= 1e9) & (seconds < 3e9))
        return np.where(valid, seconds * SECOND_US, np.nan), np.where(days, np.nan, 0)
    if not np.any(x >= _REACHES.get(field, 0)):
        return unstated, unstated
    if field.startswith("hhmm"):
        return _parse_clocks([cell.strip().zfill(len(field)) if cell else "" for cell in cells])
    unit, lowest, highest = _COUNTS[field]
    return np.where((x >= lowest) & (x <= highest), x * unit, np.nan), unstated


def wall_clock(fields: Mapping[str, Floats]) -> Floats:
    """Microseconds since 1970 from parsed fields."""
    wall = sum(us for field, us in fields.items() if field not in ("year", "month", "day"))
    if "year" in fields:
        year = np.where(fields["year"] < 100, fields["year"] + 2000, fields["year"])
        codes, ymd = pd.factorize(
            year * 10000 + fields.get("month", 1) * 100 + fields.get("day", 1),
            use_na_sentinel=False,
        )
        wall += _days([f"{day:.10g}" for day in ymd], "%Y%m%d")[codes] - DAY_US * ("doy" in fields)
    return np.round(wall, -3)


def _parse_stamps(cells: Sequence[str], source: Source) -> tuple[Floats, Floats]:
    """Dates and times of day repeat, so each is parsed once."""
    dates, clocks = [], []
    for cell in cells:
        match = STAMP.fullmatch(cell) or STAMP.fullmatch(plain(cell))
        dates.append(match[1] if match else "")
        clocks.append((match and match[2]) or "00:00")
    date_codes, distinct_dates = pd.factorize(np.array(dates, dtype=object))
    since_midnight, offset = _parse_clocks(clocks)
    return _parse_dates(list(distinct_dates), source)[date_codes] + since_midnight, offset


def _parse_clocks(cells: Sequence[str]) -> tuple[Floats, Floats]:
    codes, distinct = pd.factorize(np.array(cells, dtype=object))
    since_midnight, offset = np.array(list(map(_parse_clock, distinct))).reshape(-1, 2)[codes].T
    return since_midnight, offset


def _days(dates: list[str], *formats: str) -> Floats:
    tries = [pd.to_datetime(dates, format=form, errors="coerce").to_numpy() for form in formats]
    return np.asarray(
        np.fmax.reduce(np.array(tries) - np.datetime64(0, "us")) / np.timedelta64(1, "us")
    )


def _parse_clock(text: str) -> tuple[float, float]:
    """Microseconds since midnight, where 24:00 is the day's end, and the zone's offset."""
    if not (match := _CLOCK.fullmatch(plain(text))):
        return np.nan, np.nan
    hour, minute, second = (float((part or "0").replace(",", ".")) for part in match.groups()[:3])
    half, name, sign, zone_hours, zone_minutes = match.groups()[3:]
    if half:
        hour = hour % 12 + 12 * (half.lower() == "p")
    elapsed_us = round(((hour * 60 + minute) * 60 + second) * SECOND_US)
    if minute >= 60 or second > 60 or elapsed_us > DAY_US:
        return np.nan, np.nan
    if sign:
        return elapsed_us, int(f"{sign}1") * (60 * int(zone_hours) + int(zone_minutes or 0)) * 6e7
    if (name := (name or "").upper()) in ("", "Z"):
        return elapsed_us, 0 if name else np.nan
    return elapsed_us, abbreviations().get(name, np.nan) * SECOND_US


def _in_numbers(date: str) -> str:
    """With dashes; and year first, where a month's name settles the order.

    >>> _in_numbers("15. Dez. 27"), _in_numbers("2027年1月5日")
    ('2027-12-15', '2027-1-5')
    """
    numbers = re.findall(r"\d+", date)
    if word := re.search(_WORD, date):
        months = [n for n, name in enumerate(_MONTHS.split(), 1) if re.match(name, word[0], re.I)]
        day, year = sorted(numbers, key=lambda number: len(number) == 4)
        return f"{year if len(year) == 4 else '20' + year}-{months[-1]}-{day}" if months else ""
    return re.sub(r"^(\d{4})(\d{3})$", r"\1-\2", "-".join(numbers))  # or a day of the year


def _parse_dates(dates: list[str], source: Source) -> Floats:
    dashed = list(map(_in_numbers, dates))
    certain = _days(dashed, "%Y-%m-%d", "%Y%m%d", "%Y-%j")
    unsure = np.isnan(certain) & np.array([bool(date) for date in dates])
    if not unsure.any():
        return certain
    orders = [source.date_order] if source.date_order else list(_DATE_FORMATS)
    if not source.date_order and any(re.fullmatch(r"\d\d?\. ?\d\d?\. ?\d{4}", d) for d in dates):
        orders = ["dmy"]  # nobody who writes 01.02.2027 puts the month first
    readings = {order: _days(dashed, *_DATE_FORMATS[order]) for order in orders}
    counts = {order: np.isfinite(days[unsure]).sum() for order, days in readings.items()}
    best, *rivals = (order for order in orders if counts[order] == max(counts.values()))
    for rival in rivals:
        if not np.array_equal(readings[best], readings[rival], equal_nan=True):
            raise RigdError(
                f"the date {dates[int(unsure.argmax())]!r} can be read in more than one way:"
                f" give {source.option('date-order')} {' or '.join([best, *rivals])}"
            )
    return np.where(unsure, readings[best], certain)
