"""Which columns of a table tell the time, and in which zone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo

import numpy as np

from rigd.errors import RigdError
from rigd.instruments import stamps
from rigd.instruments.columns import Column, choose, listed, plain
from rigd.instruments.layout import Table
from rigd.instruments.source import Source, Stamp
from rigd.records import Floats
from rigd.times import zone

_DATE_PARTS = ("year|yyyy|yr|年", "month|mon?|mm|月", "day|dd|日")
_TIME_PARTS = ("hour|hh|hr|時", "minute|min?|mm|分", "second|sec|ss|秒")
_SMALL_NUMBER = re.compile(r"\d{1,4}")
_WITHOUT_COLONS = re.compile(r"\d{1,6}|\d\d?(\.[0-5]\d){1,2}")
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

    date: list[Column]  # one, which may hold the time of day too; or year, month and day
    time_of_day: list[Column]  # none or one; or hour, minute and perhaps second
    counted: bool = False  # a count of seconds or days, not a date

    @property
    def columns(self) -> list[Column]:
        return self.date + self.time_of_day

    def stamp(self, table: Table) -> Stamp:
        """A bare date stands for the day that it starts."""
        timed = self.time_of_day or self.counted or _has_clock(table, self.date[0])
        return "end" if timed and not self.date[0].says(_START) else "start"

    def read(self, cells: list[list[str]], table: Table, source: Source) -> tuple[Floats, str]:
        """Microseconds in UTC, NaN where a row has no time, and the zone that was used."""
        dates = _joined(cells[: len(self.date)], "-")
        clocks = _with_colons(_joined(cells[len(self.date) :], ":"))
        if self.counted:
            wall, offset = stamps.parse_counted(dates, clocks)
        else:
            wall, offset = stamps.parse_stamps(
                _joined([dates, clocks], " ") if clocks else dates, source
            )
        time_us = wall - offset
        if not (naive := np.isfinite(wall) & np.isnan(offset)).any():
            return time_us, "the zone that they state"
        timezone = source.timezone or self._zone(table, source)
        time_us[naive] = stamps.to_utc(wall[naive], timezone, source)
        return time_us, str(timezone)

    def _zone(self, table: Table, source: Source) -> tzinfo:
        if from_jma(table):
            return zone("Asia/Tokyo")
        headings = {heading for column in table.columns for heading in column.headings}
        # A note that holds a time of its own, as "exported 12:00 UTC", says nothing of the rows.
        notes = [
            note
            for note in table.notes
            if re.search(r"zone|(?<![a-z])(time|stamp|date)", note, re.IGNORECASE)
            and ("zone" in note.lower() or not set(note.split(", ")) <= headings)
            and not re.search(r"(?<![-+\d])\d\d?:\d\d", note)
        ]
        zones = [
            cell for c in table.columns if c.says("tz|(time)?zone") for cell in table.examples(c)
        ]
        if len(set(zones)) > 1:
            raise RigdError(f"its zone changes among the rows: give {source.option('timezone')}")
        for text in (*(column.name for column in self.columns), *zones[:1], *notes):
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
    elif parts := _date_parts(table):
        return Clock(parts, _time_of_day(table, parts))
    elif dates or counts:
        first = _likeliest(dates or counts, table, option)
    else:
        raise RigdError(
            "no column holds dates: write times such as 2027-01-17 04:45, or head the columns"
            " year, month, day, hour and minute"
        )
    whole = _has_clock(table, first) or from_jma(table)
    if first not in dates:
        whole = not table.holds(first, re.compile(r"\d{5}"))
    return Clock([first], [] if whole else _time_of_day(table, [first]), first not in dates)


def _has_clock(table: Table, column: Column) -> bool:
    matches = map(stamps.STAMP.fullmatch, table.examples(column))
    return any(match[2] for match in matches if match)


def _headed(table: Table, patterns: Sequence[str], taken: Sequence[Column] = ()) -> list[Column]:
    """A column of whole numbers for each heading in turn, as far as there is one."""
    found: list[Column] = []
    for pattern in patterns:
        for column in table.columns:
            named = any(re.fullmatch(pattern, heading, re.I) for heading in column.headings[-1:])
            if named and column not in (*taken, *found) and table.holds(column, _SMALL_NUMBER):
                found.append(column)
                break
        else:
            break
    return found


def _date_parts(table: Table) -> list[Column]:
    """Columns for year, month and day, unless another holds the whole time."""
    parts = _headed(table, _DATE_PARTS)
    whole = not from_jma(table) and any(_has_clock(table, column) for column in table.columns)
    return parts if len(parts) == len(_DATE_PARTS) and not whole else []


def _time_of_day(table: Table, date: list[Column]) -> list[Column]:
    after = date[-1].index + 1
    others = [c for c in table.columns[after:] + table.columns[:after] if c not in date]
    return (
        _headed(table, _TIME_PARTS, date)
        or [c for c in others if table.holds(c, stamps.TIME_OF_DAY)][:1]
        or [c for c in others if c.says("time|zeit|hhmm(ss)?") and table.holds(c, _WITHOUT_COLONS)][
            :1
        ]
    )


def _likeliest(candidates: list[Column], table: Table, option: str) -> Column:
    if from_jma(table):
        return candidates[0]  # the others say when a maximum was reached
    candidates = [c for c in candidates if _has_clock(table, c)] or candidates
    for hint in ("utc|gmt", _END):
        candidates = [c for c in candidates if c.says(hint)] or candidates
    if any(table.examples(c) != table.examples(candidates[0]) for c in candidates):
        raise RigdError(f"several columns hold times: give {option} one of {listed(candidates)}")
    return candidates[0]


def _joined(cells: list[list[str]], between: str) -> list[str]:
    if len(cells) == 1:
        return cells[0]
    return [between.join(map(str.strip, parts)) for parts in zip(*cells, strict=True)]


def _with_colons(clocks: list[str]) -> list[str]:
    """A column of hours, or of 0810 or 8.10, as times of day. An empty cell is not midnight."""
    spelled = {clock: plain(clock) or "?" for clock in set(clocks)}
    highest = max(
        (int(text) for text in spelled.values() if re.fullmatch(r"\d{1,6}", text)), default=0
    )
    widest = max((len(text) for text in spelled.values() if text.isdecimal()), default=0)
    digits = 6 if widest > 4 else 4 if widest > 2 or highest > 24 else 2
    for clock, text in spelled.items():
        if _WITHOUT_COLONS.fullmatch(text):
            parts = text.split(".") if "." in text else re.findall("..", text.zfill(digits))
            spelled[clock] = ":".join([*parts, "00"][:3])
    return [spelled[clock] for clock in clocks]
