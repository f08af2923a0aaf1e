"""Time stamps as loggers and spreadsheets write them."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from rigd.instruments.columns import plain
from rigd.instruments.text.cells import parse_numbers
from rigd.instruments.zones import abbreviations
from rigd.records import Floats
from rigd.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US

# The numbers that a time may be spread over: the size of each one's unit, its range, and what
# some value must reach, or else the column is better read in a larger unit.
_COUNTS = {
    "year": (1, 0, 2200, 0),
    "month": (1, 1, 12, 0),
    "day": (1, 1, 31, 0),
    "doy": (DAY_US, 1, 367, 0),
    "hour": (HOUR_US, 0, 24, 0),
    "minute": (MINUTE_US, 0, 60, 0),
    "second": (SECOND_US, 0, 60, 0),
    "minutes": (MINUTE_US, 0, 1440, 25),  # since midnight
    "seconds": (SECOND_US, 0, 86400, 2401),
    "hhmm": (MINUTE_US, 0, 2400, 25),
    "hhmmss": (SECOND_US, 0, 240000, 2401),
}
# A date's field says in which order its numbers are read; "date" takes only those with no doubt.
ORDERS = {"ymd": "%y-%m-%d", "dmy": "%d-%m-%y", "mdy": "%m-%d-%y"}
FIELDS = ("date", *ORDERS, "count", "clock", *_COUNTS)

_WORD = r"[^\W\d_]{3,10}\.?"
_DATE = (
    r"\d{4}[-/.年년] ?\d\d?[-/.月월] ?\d\d?[日일]?\.?|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)"
    r"|(?:19|20)\d\d(?:[01]\d[0-3]\d|[-/]?[0-3]\d\d(?!\d))"
    rf"|\d\d?\.?[- /]?{_WORD}[- /]?(?:\d{{4}}|\d\d)|{_WORD} \d\d?,? \d{{4}}|\d{{4}}-{_WORD}-\d\d"
)
_CLOCK = re.compile(
    r"(\d\d?(?=[:時h]|\.\d\d\b)|\d\d)[:時h.]?(?:(\d\d?)分?(?:[:.]?(\d\d?(?:[.,]\d+)?))?)?"
    r" ?(?:([ap])(?:\.? ?m\.?|$))? ?([a-z]{1,5})? ?(?:([-+]) ?(\d\d?):?(\d\d)? ?(?:[(\[].*)?)?",
    re.IGNORECASE,
)
STAMP = re.compile(
    rf"(?:{_WORD},? )??({_DATE})(?:[-t_,: ]*(\d\d?[:時h].*|(?<= )\d\d?(?:\.\d\d){{1,2}}"
    r"|\d\d(?:\d\d){0,2}(?:\.\d+)?(?:z|[-+][\d:]+)?))?",
    re.IGNORECASE,
)
TIME_OF_DAY = re.compile(r"\d{4} ?(?:UTC|Z)|\d\d?[:h]\d\d.*|\d\d?\.\d\d\.\d\d")
YEAR = re.compile(r"(19|20)\d\d(\.0+)?|2\.0\d\d0*e\+0*3")
UNIX = re.compile(r"[12]\d{9}(\d{3})?([.,]\d+)?")
SERIAL = re.compile(r"[3-5]\d{4}([.,]\d+)?")  # a spreadsheet's count of days

# How the months' names start in the languages of western and northern Europe.
_MONTHS = (
    "jan|ene|gen|tammi f[eé][bv]|helmi m[aä]r|mrt|maa a[pvb]r|huhti ma[yijg]|mei|touko"
    " jun|juin|giu|kesä jul|juil|lug|heinä aug|ao[uû]|ago|elo se[pt]|syys o[ck]t|ott|out|loka"
    " nov|marras d[eéi][csz]|joulu"
)


def parse_field(field: str, cells: Sequence[str]) -> tuple[Floats, Floats]:
    """What each cell adds to the wall clock, and the zone offset that it states; either may be NaN.

    Both are in microseconds, but a year, month or day stays a number.
    """
    if field == "clock":
        codes, distinct = pd.factorize(np.array(cells, object))
        elapsed, offset = np.array(list(map(_parse_clock, distinct))).reshape(-1, 2)[codes].T
        if len(np.unique(offset[offset < 0])) > 4:  # no zones, but spans such as 08:00-08:10
            return elapsed + (-offset - elapsed) % DAY_US, np.full_like(offset, np.nan)
        return elapsed, offset
    if field == "date" or field in ORDERS:
        matches = (STAMP.fullmatch(cell) or STAMP.fullmatch(plain(cell)) for cell in cells)
        halves = np.array([m.groups("00") if m else ("", "") for m in matches], object)
        codes, dates = pd.factorize(halves[:, 0])
        elapsed, offset = parse_field("clock", halves[:, 1].tolist())
        return _days(list(map(_in_numbers, dates)), ORDERS.get(field))[codes] + elapsed, offset
    x, _ = parse_numbers(cells, strict=False)
    x[np.isinf(x)] = np.nan
    if field == "count":  # a spreadsheet's days, or Unix seconds or milliseconds
        days, seconds = (x >= 3e4) & (x < 6e4), np.where(x >= 1e12, x / 1000, x)
        seconds = np.where(days, np.round((x - 25569) * 86400), seconds)
        valid = days | ((seconds >= 1e9) & (seconds < 3e9))
        return np.where(valid, seconds * SECOND_US, np.nan), np.where(days, np.nan, 0)
    unit, lowest, highest, reach = _COUNTS[field]
    valid = (x >= lowest) & (x <= highest) & np.any(x >= reach)
    if field.startswith("hhmm"):  # each pair of digits counts to 60
        valid &= (x % 1 == 0) & (x % 100 < 60) & (x // 100 % 100 < 60)
        x = x // 10000 * 3600 + x // 100 % 100 * 60 + x % 100
    return np.where(valid, x * unit, np.nan), np.full_like(x, np.nan)


def wall_clock(fields: Mapping[str, Floats]) -> Floats:
    """Microseconds since 1970 from parsed fields."""
    wall = sum(us for field, us in fields.items() if field not in ("year", "month", "day"))
    if "year" in fields:
        year = np.where(fields["year"] < 100, fields["year"] + 2000, fields["year"])
        ymd = year * 10000 + fields.get("month", 1) * 100 + fields.get("day", 1)
        codes, dates = pd.factorize(ymd, use_na_sentinel=False)
        wall += _days([f"{date:.10g}" for date in dates])[codes] - DAY_US * ("doy" in fields)
    return np.round(wall, -3)


def _days(dates: list[str], order: str | None = None) -> Floats:
    """The start of each day in microseconds; NaN unless it has its year first, or that order."""
    forms = ["%Y-%m-%d", "%Y%m%d", "%Y-%j", *([order, order.replace("y", "Y")] if order else [])]
    days = np.array([pd.to_datetime(dates, format=form, errors="coerce") for form in forms])
    return np.asarray(np.fmax.reduce(days - np.datetime64(0, "us")) / np.timedelta64(1, "us"))


def _parse_clock(text: str) -> tuple[float, float]:
    """Microseconds since midnight, where 24:00 is the day's end, and the zone's offset."""
    if not (match := _CLOCK.fullmatch(plain(text))):
        return np.nan, np.nan
    hour, minute, second = (float((part or "0").replace(",", ".")) for part in match.groups()[:3])
    half, name, sign, zone_hours, zone_minutes = match.groups("")[3:]
    hour = hour % 12 + 12 * (half.lower() == "p") if half else hour
    elapsed_us = round(((hour * 60 + minute) * 60 + second) * SECOND_US)
    if minute >= 60 or second > 60 or elapsed_us > DAY_US:
        return np.nan, np.nan
    if sign:
        return elapsed_us, int(f"{sign}1") * (60 * int(zone_hours) + int(zone_minutes or 0)) * 6e7
    if name.upper() in ("", "Z"):
        return elapsed_us, 0 if name else np.nan
    return elapsed_us, abbreviations().get(name.upper(), np.nan) * SECOND_US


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
