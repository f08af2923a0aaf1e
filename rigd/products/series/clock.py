"""Which columns of a table tell the time, and in which zone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo

import numpy as np

from rigd.errors import RigdError
from rigd.products.series import stamps
from rigd.products.series.columns import Column, choose, listed, plain
from rigd.products.series.layout import Table
from rigd.products.series.source import Floats, Source, Stamp
from rigd.times import zone

_PARTS = (
    "year|yyyy|yr|年",
    "month|mon?|月",
    "day|dd|日",
    "hour|hh|hr|時",
    "minute|min|分",
    "second|sec|ss|秒",
)
_START, _END = "start|begin|from", "end|stop|to|until"
_ZONE = re.compile(
    r"(?<![a-z])(?:(?:utc|gmt) ?([-+]\d\d?)(?::?(\d\d))?|(utc|gmt|jst)"
    r"|((?:africa|america|antarctica|asia|australia|europe|pacific)/\w+)"
    r"|(local|ls?t|[ce]es?t|mes?z|[ecmp][sd]t|kst|bst))(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Clock:
    """The columns that together give a row's time."""

    columns: list[Column]
    counted: bool = False  # a count of seconds or days, not a date

    def stamp(self, table: Table) -> Stamp:
        """A bare date stands for the day that it starts."""
        bare = len(self.columns) == 3 or (
            len(self.columns) == 1 and not self.counted and not _has_clock(table, self.columns[0])
        )
        return "start" if bare or self.columns[0].says(_START) else "end"

    def read(self, cells: list[list[str]], table: Table, source: Source) -> tuple[Floats, str]:
        """Microseconds in UTC, NaN where a row has no time, and the zone that was used."""
        if self.counted:
            wall, offset = stamps.parse_counted(*cells)
        else:
            wall, offset = stamps.parse_stamps(_joined(cells, self.columns), source)
        time_us = wall - offset
        if not (naive := np.isfinite(wall) & np.isnan(offset)).any():
            return time_us, "the zone that they state"
        timezone = source.timezone or self._zone(table, source)
        time_us[naive] = stamps.to_utc(wall[naive], timezone, source)
        return time_us, str(timezone)

    def _zone(self, table: Table, source: Source) -> tzinfo:
        if from_jma(table):
            return zone("Asia/Tokyo")
        # A note such as "exported 12:00 UTC" says nothing of the rows.
        about_time = (
            r"zone|\b(times?|stamps?|timestamps?|dates?)\b.*\b(in|are|is)\b|\btimes? ?[:=] ?\D"
        )
        notes = [note for note in table.notes if re.search(about_time, note, re.IGNORECASE)]
        for text in (*(column.name for column in self.columns), *notes):
            if stated := stated_zone(text, source):
                return stated
        return source.default_timezone or UTC


def from_jma(table: Table) -> bool:
    """Whether this is a download from the Japan Meteorological Agency."""
    return any("ダウンロードした時刻" in note or "品質情報" in note for note in table.notes)


def stated_zone(text: str, source: Source) -> tzinfo | None:
    """The zone that a heading or note names. One that is only hinted at must be given."""
    matches = sorted(_ZONE.finditer(text), key=lambda match: match.lastindex or 0)
    if not matches:
        return None
    hours, minutes, name, place, vague = matches[0].groups()
    if hours:
        return zone(f"{hours[0]}{abs(int(hours)):02}:{minutes or '00'}")
    if not vague:
        return zone(place or ("Asia/Tokyo" if name.upper() == "JST" else "UTC"))
    if source.default_timezone is None:
        raise RigdError(
            f"its times are marked {vague!r}: give {source.option('timezone')},"
            " such as Europe/Berlin or +01:00"
        )
    return source.default_timezone


def find_clock(table: Table, source: Source) -> Clock:
    option = source.option("time-column")
    dates = [c for c in table.columns if table.holds(c, stamps.STAMP)]
    counts = [
        c
        for c in table.columns
        if table.holds(c, stamps.UNIX)
        or (table.holds(c, stamps.SERIAL) and c.says(r"\w*(time|date)\w*"))
    ]
    if source.time_column:
        first = choose(dates + counts or table.columns, source.time_column, option)
    elif parts := _named_parts(table):
        return Clock(parts)
    elif dates or counts:
        first = _likeliest(dates or counts, table, option)
    else:
        raise RigdError(
            "no column holds dates: write times such as 2027-01-17 04:45, or head the columns"
            " year, month, day, hour and minute"
        )
    later_first = table.columns[first.index + 1 :] + table.columns[: first.index]
    clocks = [c for c in later_first if table.holds(c, stamps.TIME_OF_DAY)] or [
        c
        for c in later_first
        if c.says("time|hhmm(ss)?") and table.holds(c, re.compile(r"\d{4}|\d{6}"))
    ]
    whole = _has_clock(table, first) or from_jma(table)
    if first not in dates:
        whole = not table.holds(first, re.compile(r"\d{5}"))
    return Clock([first] if whole else [first, *clocks[:1]], counted=first not in dates)


def _has_clock(table: Table, column: Column) -> bool:
    matches = map(stamps.STAMP.fullmatch, table.examples(column))
    return any(match[2] for match in matches if match)


def _named_parts(table: Table) -> list[Column]:
    """Columns for year, month, day and so on, unless another holds the whole time."""
    parts = []
    for pattern in _PARTS:
        named = [
            c for c in table.columns if c.headings and re.fullmatch(pattern, c.headings[-1], re.I)
        ]
        if not named:
            break
        parts.append(named[0])
    whole = not from_jma(table) and any(_has_clock(table, column) for column in table.columns)
    return parts if len(parts) >= 3 and not whole else []


def _likeliest(candidates: list[Column], table: Table, option: str) -> Column:
    if from_jma(table):
        return candidates[0]  # the others say when a maximum was reached
    candidates = [c for c in candidates if _has_clock(table, c)] or candidates
    for hint in ("utc|gmt", _END):
        candidates = [c for c in candidates if c.says(hint)] or candidates
    if any(table.examples(c) != table.examples(candidates[0]) for c in candidates):
        raise RigdError(f"several columns hold times: give {option} one of {listed(candidates)}")
    return candidates[0]


def _joined(cells: list[list[str]], columns: Sequence[Column]) -> list[str]:
    if len(columns) == 1:
        return cells[0]
    if len(columns) == 2:
        return [f"{date} {clock.strip() or '?'}" for date, clock in zip(*cells, strict=True)]
    template = "{}-{}-{} {}:{}:{}"
    return [template.format(*map(plain, parts), 0, 0, 0) for parts in zip(*cells, strict=True)]
