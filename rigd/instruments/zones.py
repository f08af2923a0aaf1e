"""The time zone that a file states, and its wall clock in UTC."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from rigd.errors import RigdError
from rigd.instruments.source import Source
from rigd.records import Floats

ZONE_WORD = r"(?:time|zeit|tijd|tids).?zon\w*|vyöhyke|fuseau|(?<![a-z])tz(?![a-z])|utc.?offset"
_OFFSET = re.compile(
    rf"(?:(?<![a-z/])(?:utc|gmt) ?(?=[-+])|(?:{ZONE_WORD})(?: ?\(h\w*\))?[\s:=,]*)"
    r"([-+]?) ?(1[0-4]|0?\d)(?::?([0-5]\d)|[.,](\d\d?))?(?!\d)",
    re.IGNORECASE,
)
_UTC = re.compile(r"(?<![a-z/])(utc|gmt|zulu)(?![a-z])|\bUT\b|\(TU\)", re.IGNORECASE)
_STANDARD = "(?<![a-z])(lst|mez)(?![a-z])|standard time|normal(tid|zeit)|winter ?(time|zeit)"
_LOCAL = re.compile(
    rf"{_STANDARD}|ortszeit|paikallinen|местн|моск|北京|標準時|behind|ahead"
    r"|(utc|gmt) ?\d\d?:\d\d"
    r"|(?-i:(?:\(|\b(?:are|in) )[A-Z]{2,4}(?<!GM)T\b)"
    r"|(?<![a-z])(lo[ck]ale?(time|zeit)?|lt|mesz|[ce]es?t|bst|[ecmp][sd]t)(?![a-z])"
    r"|(daylight|summer|eastern|central|mountain|pacific)\b.* time",
    re.IGNORECASE,
)
_LOOSE = re.compile("[CEW]ES?T|[ECMP][SD]T|BST")  # often written for a region's clock, all year


@cache
def _places() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


@cache
def abbreviations() -> dict[str, float]:
    """The offset in seconds of each in the tz database; NaN where it stands for several."""
    offsets = defaultdict(set)
    for name in _places().values():
        for month in (1, 7):
            moment = datetime(2025, month, 1, tzinfo=ZoneInfo(name))
            offsets[str(moment.tzname())].add((moment.utcoffset() or timedelta()).total_seconds())
    return {name: each.pop() if len(each) == 1 else np.nan for name, each in offsets.items()}


def find_zone(statements: Iterable[str], source: Source) -> tuple[tzinfo, str]:
    """The zone by the first of a file's statements that tells one, and how that is known."""
    if source.timezone:
        return source.timezone, f"{source.timezone} (as given)"
    for statement in statements:
        if stated := _stated(statement, source):
            return stated, str(stated)
    assumed = source.default_timezone or UTC
    return assumed, f"{assumed} (the file names no zone)"


def to_utc(wall_us: Floats, zone: tzinfo) -> Floats:
    """Where a clock is put back, the order of the rows tells the two hours apart."""
    timed, utc_us = np.isfinite(wall_us), wall_us.copy()
    if not len(wall_us := wall_us[timed]):
        return utc_us
    order = slice(None, None, -1 if wall_us[0] > wall_us[-1] else 1)
    wall = pd.DatetimeIndex(wall_us[order].astype(np.int64).astype("datetime64[us]"))
    try:
        local = wall.tz_localize(zone, ambiguous="infer")
    except ValueError:
        raise RigdError(
            f"its times do not follow the change of summer time in {zone}: if the logger keeps"
            " one offset all year, give that, as in --ROLE-timezone +01:00"
        ) from None
    utc_us[timed] = local.tz_convert(None).to_numpy().astype(np.int64)[order]
    return utc_us


def _stated(text: str, source: Source) -> tzinfo | None:
    """A zone that is unknown, or only hinted at, must be given."""
    if offset := _OFFSET.search(text):
        sign, hours, minutes, fraction = offset.groups("0")
        ahead = timedelta(hours=float(f"{hours}.{fraction}"), minutes=int(minutes))
        return timezone(-ahead if sign == "-" else ahead)
    places = re.findall(r"\w+/[-+\w/]+", text.lower())
    named: set[tzinfo] = {ZoneInfo(_places()[place]) for place in places if place in _places()}
    words = {*re.findall(r"(?<![A-Za-z])[A-Z]{3,5}(?![A-Za-z])", text)} - {"UTC", "GMT"}
    seconds = {word: abbreviations()[word] for word in words if word in abbreviations()}
    sure = [word for word in seconds if np.isfinite(seconds[word]) and not _LOOSE.fullmatch(word)]
    named = named or {timezone(timedelta(seconds=seconds[word]), word) for word in sure}
    local = not named and (seconds or _LOCAL.search(text))
    named |= {UTC} if _UTC.search(text) else set()
    if len(named) == 1 and not local:
        return named.pop()
    if not (named or local or re.search(ZONE_WORD, text, re.IGNORECASE)):
        return None
    if named or source.default_timezone is None:
        raise RigdError(f"its times are marked {text[:80]!r}: give --ROLE-timezone, as in +01:00")
    if re.search(_STANDARD, text, re.IGNORECASE):
        summer_and_winter = (datetime(2025, m, 1, tzinfo=source.default_timezone) for m in (1, 7))
        return timezone(min(moment.utcoffset() or timedelta() for moment in summer_and_winter))
    return source.default_timezone
