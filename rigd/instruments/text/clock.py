"""Which columns of a table tell the time, found by their values.

Every way in which a date, and the columns around it, could spell a time is tried. The right one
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
from rigd.instruments.source import Source, Stamp
from rigd.instruments.text import stamps
from rigd.instruments.text.cells import NUMBER
from rigd.instruments.text.layout import Table
from rigd.records import Floats
from rigd.times import DAY_US, MINUTE_US, SECOND_US

Layout = dict[str, Column]  # the column of each field, by the names of `stamps.FIELDS`

_DATES = {"ymd": "year month day", "dmy": "day month year", "mdy": "month day year"}
_TIMES = ",clock,hour,hour minute,hour minute second,hhmm,hhmm second,hhmmss,minutes,seconds"
_WITHIN_DAY = set(re.split("[ ,]", _TIMES))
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
_START = "start|beginn?|anfang|from|von|från|fra|d[ée]but|inizio|in[ií]cio|desde|alku"
_END = "ende?|einde?|stop|slutt?|to|until|bis|till?|fine?|fim|hasta|loppu"


class Clock(NamedTuple):
    """The rows' times, as one layout reads them."""

    layout: Layout
    wall_us: Floats  # of each row; NaN where it has no time
    offset_us: Floats  # from UTC; NaN where the row states none

    @property
    def stamp(self) -> Stamp:
        """A bare date stands for the day that it starts."""
        timed = self.layout.keys() & _WITHIN_DAY
        starts = any(column.says(_START) for column in self.layout.values())
        return "end" if (timed or np.any(self.wall_us % DAY_US > 0)) and not starts else "start"

    def evenness(self) -> int:
        """Its distinct times, and those of them that are the commonest step apart."""
        seconds = np.unique(np.round(self.wall_us[np.isfinite(self.wall_us)] / SECOND_US))
        return len(seconds) + int(np.unique_counts(np.diff(seconds)).counts.max(initial=0))

    def agrees(self, other: "Clock") -> bool:
        offsets_us = np.nan_to_num(self.offset_us - other.offset_us)
        return not np.any(np.abs(self.wall_us - other.wall_us - offsets_us) >= MINUTE_US)


def find_clock(table: Table, source: Source) -> Clock:
    """The best reading of the rows' times. Two that are as good, and differ, are a question."""

    @cache
    def parsed(field: str, column: Column, ditto: bool) -> tuple[Floats, Floats]:
        codes, texts = pd.factorize(table.cells[column.index].to_numpy())
        values, offsets = stamps.parse_field(field, list(texts))
        if ditto:  # a sheet may write each date only once, beside the day's first time
            codes = codes[np.maximum.accumulate(np.arange(len(codes)) * (texts[codes] != ""))]
        return values[codes], offsets[codes]

    def read(layout: Layout) -> Clock:
        timed = bool(layout.keys() & _WITHIN_DAY)
        fields = (parsed(f, c, timed and f not in _WITHIN_DAY) for f, c in layout.items())
        values, offsets = zip(*fields, strict=True)
        wall_us = stamps.wall_clock(dict(zip(layout, values, strict=True)))
        return Clock(layout, wall_us, np.fmax.reduce(offsets))

    choices = [_given(table, source)] if source.time_format else _choices(table, source)
    clocks = [_best(list({str(x): x for x in each}.values()), read) for each in choices]
    most = max(each.evenness() for each in clocks)
    best, *rivals = (each for each in clocks if 3 * each.evenness() >= most)
    if not all(map(best.agrees, rivals)):
        firsts = listed([next(iter(each.layout.values())) for each in (best, *rivals)])
        raise RigdError(f"several columns hold times: give --ROLE-time-column {firsts}")
    # Totals and repeated headers have no digit where the time belongs; a mangled time has.
    untimed = table.cells.loc[np.isnan(best.wall_us), [c.index for c in best.layout.values()]]
    mangled = untimed[untimed.iloc[:, 0].str.match(r"\s*\d")]
    if len(untimed) == len(table.cells) or len(mangled) > max(1, 0.05 * len(table.cells)):
        example = " ".join(pd.concat([mangled, untimed]).head(1).to_numpy().flat)
        raise RigdError(
            f"cannot read the time {example[:40]!r}:"
            " check --ROLE-date-order, or give --ROLE-time-column and --ROLE-time-format"
        )
    return best


def _given(table: Table, source: Source) -> list[Layout]:
    """The fields of --time-format, side by side from the time column. A dash skips a column."""
    first = choose(table.columns, source.time_column or "1", "--ROLE-time-column")
    words = str(source.time_format).split()
    layout = {w: c for w, c in zip(words, table.columns[first.index :], strict=False) if w != "-"}
    if {*words} - {*stamps.FIELDS, "-"} or not layout.keys() & {"date", *_DATES, "count", "year"}:
        fields = ", ".join(stamps.FIELDS)
        raise RigdError(f"give --ROLE-time-format a word for each column, from: {fields}")
    orders = _orders(table, layout["date"], source) if "date" in layout else ["date"]
    return [{order if w == "date" else w: c for w, c in layout.items()} for order in orders]


def _orders(table: Table, column: Column, source: Source) -> list[str]:
    """The orders that a column's dates may be in. Nobody who writes 01.02.2027 means January."""
    if source.date_order or table.holds(column, r"\d\d?\. ?\d\d?\. ?\d{4}.*"):
        return [source.date_order or "dmy"]
    if table.holds(column, r"\d+\D+\d+\D+\d{4}.*"):
        return ["dmy", "mdy"]
    return ["date"] if table.holds(column, r"\d{4}.*") else list(_DATES)


def _choices(table: Table, source: Source) -> list[list[Layout]]:
    """For each column that may hold the rows' dates or years, the layouts around it."""
    found = {c: "date" for c in table.columns if table.holds(c, stamps.STAMP)}
    whole = [c for c in found if re.search(r"\d[:時]|\d{10}|\dT\d", " ".join(table.examples[c]))]
    for column in (c for c in table.columns if c not in found):
        timelike = column.says(r"\w*(time|date)\w*")
        if table.holds(column, stamps.YEAR) or re.fullmatch(_HEADINGS["year"], column.name, re.I):
            found[column] = "year"
        elif table.holds(column, stamps.UNIX) or (timelike and table.holds(column, stamps.SERIAL)):
            found[column] = "count"
    if not found and table.holds(table.columns[0], stamps.SERIAL):
        found[table.columns[0]] = "count"
    anchors = whole or list(found)
    for hint in ("utc|gmt", _END):
        anchors = [c for c in anchors if c.says(hint)] or anchors
    if source.time_column:
        anchors = [choose(list(found) or table.columns, source.time_column, "--ROLE-time-column")]
    choices = [list(_layouts(table, c, found.get(c, "date"), c in whole, source)) for c in anchors]
    if not any(choices):
        raise RigdError("no column holds dates: give --ROLE-time-column and --ROLE-time-format")
    return list(filter(None, choices))


def _layouts(
    table: Table, anchor: Column, kind: str, whole: bool, source: Source
) -> Iterator[Layout]:
    """The likelier come first. A `whole` anchor holds the time of day too."""
    dates = _orders(table, anchor, source) if kind == "date" else [kind]
    if whole or (kind == "count" and not table.holds(anchor, r"\d{5}")):
        yield from ({date: anchor} for date in dates)
        return
    numeric = [c for c in table.columns if table.holds(c, NUMBER)]
    clocks = [c for c in table.columns if table.holds(c, stamps.TIME_OF_DAY)]
    headed = {
        field: column
        for (field, pattern), column in product(_HEADINGS.items(), numeric[::-1])
        if re.fullmatch(pattern, column.name, re.IGNORECASE)
    }
    if clocks:
        headed["clock"] = next((c for c in clocks if c.index > anchor.index), clocks[0])
    if kind == "year":
        dates = [_DATES[source.date_order]] if source.date_order else [*_DATES.values(), "year doy"]
    for date, time in product(dates, _TIMES.split(",")):
        fields, anchored = f"{date} {time}".split(), "year" if kind == "year" else date
        start = anchor.index - fields.index(anchored)
        adjacent = dict(zip(fields, table.columns[start:] if start >= 0 else [], strict=False))
        for found in (adjacent | headed | {anchored: anchor}, adjacent):
            layout = {f: found[f] for f in fields if found.get(f) in (*numeric, *clocks, anchor)}
            if len(set(layout.values())) == len(fields) < len(table.columns):
                yield layout


def _best(layouts: list[Layout], read: Callable[[Layout], Clock]) -> Clock:
    """Of the ways to read the same columns."""

    def merit(layout: Layout) -> tuple[float, int, int, bool]:
        clock = read(layout)
        named = sum(c.says(_HEADINGS.get(field, "(?!)")) for field, c in layout.items())
        readable = min(float(np.isfinite(clock.wall_us).mean()), 0.9)  # a few rows may be totals
        return readable, named, clock.evenness(), "doy" not in layout

    merits = list(map(merit, layouts)) if len(layouts) > 1 else [(0, 0, 0, True)]
    best, *rivals = (read(x) for x, m in zip(layouts, merits, strict=True) if m == max(merits))
    if rival := next((rival for rival in rivals if not best.agrees(rival)), None):
        first = min(column.index for column in best.layout.values()) + 1
        (either, *_), (other, *_) = best.layout, rival.layout
        cure = f"--ROLE-date-order {either} or {other}"
        if either == other or either not in _DATES:
            either, other = " ".join(best.layout), " ".join(rival.layout)
            cure = f"--ROLE-time-column {first} and --ROLE-time-format '{either}' or '{other}'"
        raise RigdError(f"its times can be read in two ways: give {cure}")
    return best
