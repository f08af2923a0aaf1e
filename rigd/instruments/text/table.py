"""Delimited text as a sheet."""

import re
from dataclasses import replace

import numpy as np
from charset_normalizer import from_bytes

from rigd.errors import RigdError
from rigd.instruments.columns import HUMP, Column
from rigd.instruments.formats import Format, Sheet, recognise
from rigd.instruments.source import Source
from rigd.instruments.text.cells import NO_VALUE, NUMBER, parse_numbers
from rigd.instruments.text.clock import Clock, find_clock
from rigd.instruments.text.layout import Table, find_table
from rigd.instruments.text.stamps import STAMP
from rigd.instruments.zones import ZONE_WORD, find_zone, to_utc
from rigd.records import Floats

ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp932", "cp1252", "cp1250"]

# Serial framing, a terminal's colours, a power cut's zeros, and byte-order marks.
_CONTROL_CODES = re.compile(r"\x1b\[[\d;]*m|[\0-\x08\v\f\x0e-\x1f\ufeff]")
_MISSING_NOTE = re.compile(
    r"(?:missing|no.?data|fill.?value|fehlwert)\D{0,30}?(-?\d{2,}\.?\d*)", re.I
)
_ZONE_CELL = re.compile(r"(UTC|GMT)([-+][\d:]+)?|[A-Z]{1,3}[SD]T|[CE]ET|[A-Z][a-z]+/[A-Z]\w+")
# Capitals of any alphabet in brackets, unless they spell out the form of a date.
_UNKNOWN_ZONE = re.compile(r"[(\[](?!(?:[YMDHSAJT]+|ISO|ENDE?)\b)[A-ZÀ-ÞΑ-ΩА-Я]{2,4}[)\]]")
_ABOUT_TIME = re.compile(
    r"(?i:(?<![a-z])(time|stamp|date|clock|zeit|tid|aika|heure|hora|tijd)|時刻|时间|врем|utc|gmt)"
    r"|[A-Z]\w+/[A-Z][a-z]|Etc/|(^\W*|\()[A-Z]{1,3}[SD]T(\)|$)"
)


def open_text(content: bytes, source: Source) -> Sheet:
    matches = from_bytes(content, cp_isolation=ENCODINGS, threshold=1.0)
    # The likeliest comes first, but bytes are hardly ever valid UTF-8 by chance.
    decoded = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if decoded is None:
        raise RigdError("it is neither text nor netCDF: save it as CSV, in UTF-8")
    text = _CONTROL_CODES.sub("", str(decoded)).replace("\r\n", "\n").replace("\r", "\n")
    known = recognise(text[:20_000], source)
    for pattern, replacement in known.rewrite:
        text = re.sub(pattern, replacement, text)
    table = find_table(text)
    clock = find_clock(table, replace(source, time_column=source.time_column or known.time_column))

    time_us, zone_name = clock.wall_us - clock.offset_us, "the zone that its times state"
    if (naive := np.isfinite(clock.wall_us) & np.isnan(clock.offset_us)).any():
        zone, zone_name = find_zone(_zone_statements(table, clock, known), source)
        time_us[naive] = to_utc(clock.wall_us[naive], zone)

    def read(column: Column) -> tuple[Floats, Column]:
        values, unit = parse_numbers(table.cells[column.index].mask(np.isnan(time_us), "").tolist())
        return values, replace(column, legend=unit or column.legend)

    columns = [c for c in table.columns if c not in clock.layout.values() and _numeric(table, c)]
    columns = [c for c in columns if source.column or table.examples[c]]
    missing = tuple(map(float, _MISSING_NOTE.findall("\n".join(table.notes))))
    known = known._replace(zone=zone_name, stamp=known.stamp or clock.stamp, missing=missing)
    about = ", ".join(f"{field} in column {c.index + 1}" for field, c in clock.layout.items())
    return Sheet(known, columns, time_us, read, about)


def _zone_statements(table: Table, clock: Clock, known: Format) -> list[str]:
    """What may tell the zone of the rows' times, the surest first."""
    columns = list(clock.layout.values())
    beside = {
        f"time zone {cell}"
        for c in table.columns
        if c.says("tz|(time)?zone") or (c.index > columns[0].index and table.holds(c, _ZONE_CELL))
        for cell in table.examples[c]
    }
    within = re.findall(
        r":\d\d ?(?![AP]M\b)([A-Z]{2,5})$", "".join(table.examples[columns[-1]][:1])
    )
    # A note that holds a time of its own, as "exported 12:00 UTC", says nothing of the rows.
    notes = [
        note
        for note in table.notes
        if re.search(ZONE_WORD, note, re.IGNORECASE)
        or (_ABOUT_TIME.search(note) and not re.search(r"(?<![-+\d])\d\d?:\d\d", note))
    ]
    headings = " ".join(heading for column in columns for heading in column.headings)
    headings = re.sub(HUMP, " ", re.sub(r"_[a-z]+", lambda w: w[0].upper(), headings))  # time_akst
    headings = f"{headings} as time zone" if _UNKNOWN_ZONE.search(headings) else headings
    cells = "a time zone that changes" if len(beside) > 1 else "".join(beside)
    return [*(f"time zone {x}" for x in within), known.zone, headings, cells, "; ".join(notes)]


def _numeric(table: Table, column: Column) -> bool:
    """A column that starts with no values may hold numbers further down."""
    cells = [cell for cell in set(table.examples[column]) if not NO_VALUE.fullmatch(cell)]
    return not cells or (any(map(NUMBER.fullmatch, cells)) and not table.holds(column, STAMP))
