"""Which columns of a table tell the time, found by their values.

Every way in which the columns around a date or a year could spell a time is tried. The right one
gives each row a time of its own, at even steps. Headings count too, where rigd knows their words.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from rigd.errors import RigdError
from rigd.instruments.columns import Column, choose, listed
from rigd.instruments.readings import DAY_US
from rigd.instruments.source import Source, Stamp
from rigd.instruments.text import stamps
from rigd.instruments.text.cells import NUMBER
from rigd.instruments.text.layout import YEAR, Table
from rigd.records import Floats
from rigd.times import MINUTE_US, SECOND_US

Layout = dict[str, Column]  # the column of each field, by the names of `stamps.FIELDS`

_DATES = {"ymd": "year month day", "dmy": "day month year", "mdy": "month day year"}
_TIMES = ",clock,hour,hour minute,hour minute second,hhmm,hhmm second,hhmmss,minutes,seconds"
_HEADINGS = {
    "year": "y|yy(yy)?|yr|year|jahr|年",
    "month": "mo|mon|month|monat|mois|mes|月",
    "day": "d|dd|day|tag|jour|dia|dag|日",
    "doy": "doy|jday|julian|day",
    "hour": "h|hh|hr|hour|stunde|時",
    "minute": "mi|mn|min|minute|分",
    "second": "ss|sec|second|秒",
    "hhmm": "hhmm|time|zeit|hour",
}
_HEADINGS |= {"minutes": _HEADINGS["minute"], "seconds": _HEADINGS["second"]}
_START, _END = "start|beginn?|from|von|från|début", "ende?|stop|to|until|bis|till|fin"


class Clock(NamedTuple):
    layout: Layout
    wall_us: Floats  # of each row; NaN where it has no time
    offset_us: Floats  # from UTC; NaN where the row states none

    def __str__(self) -> str:
        return ", ".join(f"{field} in column {c.index + 1}" for field, c in self.layout.items())

    @property
    def stamp(self) -> Stamp:
        """A bare date stands for the day that it starts."""
        timed = self.layout.keys() - {"date", "year", "month", "day", "doy"}
        timed_within = np.any(self.wall_us % DAY_US > 0)
        starts = any(column.says(_START) for column in self.layout.values())
        return "end" if (timed or timed_within) and not starts else "start"

    def evenness(self) -> int:
        """Its distinct times, and those of them that are the commonest step apart."""
        seconds = np.unique(np.round(self.wall_us[np.isfinite(self.wall_us)] / SECOND_US))
        return len(seconds) + int(np.unique_counts(np.diff(seconds)).counts.max(initial=0))

    def agrees(self, other: "Clock") -> bool:
        offsets_us = np.nan_to_num(self.offset_us - other.offset_us)
        return not np.any(np.abs(self.wall_us - other.wall_us - offsets_us) >= MINUTE_US)


def find_clock(table: Table, source: Source) -> Clock:
    choices = [[_given(table, source)]] if source.time_format else _choices(table, source)
    cells = table.cells({c for layouts in choices for layout in layouts for c in layout.values()})
    distinct = {column: pd.factorize(np.array(each, object)) for column, each in cells.items()}

    @cache
    def parsed(field: str, column: Column) -> tuple[Floats, Floats]:
        codes, texts = distinct[column]
        values, offsets = stamps.parse_field(field, list(texts), source)
        return values[codes], offsets[codes]

    def clock(layout: Layout) -> Clock:
        values, offsets = zip(*(parsed(*each) for each in layout.items()), strict=True)
        wall_us = stamps.wall_clock(dict(zip(layout, values, strict=True)))
        return Clock(layout, wall_us, np.fmax.reduce(offsets))

    clocks = [
        _best(list({str(x): x for x in layouts}.values()), clock, source) for layouts in choices
    ]
    most = max(each.evenness() for each in clocks)
    best, *rivals = (each for each in clocks if 3 * each.evenness() >= most)
    if not all(map(best.agrees, rivals)):
        firsts = listed([next(iter(each.layout.values())) for each in (best, *rivals)])
        raise RigdError(f"several columns hold times: give {source.option('time-column')} {firsts}")
    # Totals and repeated headers have no digit where the time belongs; a mangled time has.
    texts = [cells[column] for column in best.layout.values()]
    untimed = np.flatnonzero(np.isnan(best.wall_us))
    mangled = [row for row in untimed if texts[0][row].strip()[:1].isdigit()]
    if len(untimed) == len(texts[0]) or len(mangled) > max(1, 0.05 * len(texts[0])):
        example = " ".join(text[mangled[0] if mangled else 0] for text in texts if text)
        raise RigdError(
            f"cannot read the time {example[:40]!r}: check {source.option('date-order')},"
            f" or give {source.option('time-column')} and {source.option('time-format')}"
        )
    return best


def _given(table: Table, source: Source) -> Layout:
    """The fields of --time-format, side by side from the time column. A dash skips a column."""
    first = choose(table.columns, source.time_column or "1", source.option("time-column"))
    words = str(source.time_format).split()
    layout = {w: c for w, c in zip(words, table.columns[first.index :], strict=False) if w != "-"}
    if {*words} - {*stamps.FIELDS, "-"} or not layout.keys() & {"date", "count", "year"}:
        raise RigdError(
            f"give {source.option('time-format')} a word for each column, as in 'year doy hhmm',"
            f" from: {', '.join(stamps.FIELDS)}"
        )
    return layout


def _choices(table: Table, source: Source) -> list[list[Layout]]:
    """For each column that may hold the rows' dates or years, the layouts around it."""
    found = {c: "date" for c in table.columns if table.holds(c, stamps.STAMP)}
    whole = [c for c in found if re.search(r"\d[:時]|\d{10}|\dT\d", " ".join(table.examples(c)))]
    for column in (c for c in table.columns if c not in found):
        if table.holds(column, YEAR) or re.fullmatch(_HEADINGS["year"], column.name, re.I):
            found[column] = "year"
        elif table.holds(column, stamps.UNIX) or (
            table.holds(column, stamps.SERIAL) and column.says(r"\w*(time|date)\w*")
        ):
            found[column] = "count"
    option = source.option("time-column")
    if source.time_column:
        anchors = [choose(list(found) or table.columns, source.time_column, option)]
    else:
        anchors = whole or list(found)
        for hint in ("utc|gmt", _END):
            anchors = [c for c in anchors if c.says(hint)] or anchors
    choices = [
        [{"date": c}] if c in whole else list(_layouts(table, c, found.get(c, "date"), source))
        for c in anchors
    ]
    if not any(choices):
        raise RigdError(f"no column holds dates: give {option} and {source.option('time-format')}")
    return list(filter(None, choices))


def _layouts(table: Table, anchor: Column, kind: str, source: Source) -> Iterator[Layout]:
    """The likelier come first."""
    if kind == "count" and not table.holds(anchor, re.compile(r"\d{5}")):
        yield {kind: anchor}
        return
    numeric = [c for c in table.columns if table.holds(c, NUMBER)]
    clocks = [c for c in table.columns if table.holds(c, stamps.TIME_OF_DAY)]
    headed = {
        field: column
        for field, pattern in _HEADINGS.items()
        for column in numeric[::-1]
        if re.fullmatch(pattern, column.name, re.IGNORECASE)
    }
    orders = [_DATES[source.date_order]] if source.date_order else [*_DATES.values(), "year doy"]
    if clocks:
        headed["clock"] = next((c for c in clocks if c.index > anchor.index), clocks[0])
    for date, time in product(orders if kind == "year" else [kind], _TIMES.split(",")):
        fields = f"{date} {time}".split()
        start = anchor.index - fields.index(kind)
        adjacent = dict(zip(fields, table.columns[start:] if start >= 0 else [], strict=False))
        for found in (adjacent | headed | {kind: anchor}, adjacent):
            layout = {f: found[f] for f in fields if found.get(f) in (*numeric, *clocks, anchor)}
            if len(set(layout.values())) == len(fields) < len(table.columns):
                yield layout


def _best(layouts: list[Layout], read: Callable[[Layout], Clock], source: Source) -> Clock:
    """Of the ways to read the same columns. Two that are as good, and differ, are a question."""

    def merit(layout: Layout) -> tuple[float, int, int, bool]:
        clock = read(layout)
        named = sum(c.says(_HEADINGS.get(field, "(?!)")) for field, c in layout.items())
        readable = min(float(np.isfinite(clock.wall_us).mean()), 0.9)  # a few rows may be totals
        return readable, named, clock.evenness(), "doy" not in layout

    merits = list(map(merit, layouts)) if len(layouts) > 1 else [(0, 0, 0, True)]
    best, *rivals = (read(x) for x, m in zip(layouts, merits, strict=True) if m == max(merits))
    if rival := next((rival for rival in rivals if not best.agrees(rival)), None):
        first = min(column.index for column in best.layout.values()) + 1
        either, other = " ".join(best.layout), " ".join(rival.layout)
        raise RigdError(
            f"its times can be read in two ways: give {source.option('time-column')} {first}"
            f" and {source.option('time-format')} '{either}' or '{other}'"
        )
    return best
