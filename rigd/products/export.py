"""The tables that can be exported, a part at a time, and their CSV form."""

from collections.abc import Iterator
from itertools import chain
from typing import Literal

import numpy as np

from rigd.products.particles import SHAPE, Table, particle_table, sighting_table
from rigd.products.series import read_steps, series_table, spectrum_table
from rigd.products.stretches import empty_stretch, stretch_reader, stretches
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.store.evidence import MEASURED
from rigd.times import Span
from rigd.workers import on_all_cores

TableName = Literal["particles", "sightings", "series", "spectra"]

_OF_TRACKS = {"particles": particle_table, "sightings": sighting_table}
# By NumPy's kind of column. The only text is rigd's own labels, which need no quoting.
_FORMATS = {"f": "%.6g", "i": "%d", "u": "%d", "b": "%d"}


def table_parts(
    name: TableName, database: Database, settings: Settings, span: Span, step_minutes: int = 1
) -> Iterator[Table]:
    """At least one part, so that even an empty table has its columns."""
    if table := _OF_TRACKS.get(name):
        parts = chain([empty_stretch()], stretches(database, span))
        return (table(part, settings) for part in parts)
    steps = read_steps(database, settings, span, step_minutes)
    return map(spectrum_table if name == "spectra" else series_table, steps)


def csv_text(
    name: TableName, database: Database, settings: Settings, span: Span, step_minutes: int = 1
) -> Iterator[str]:
    """The header, and then the rows, some at a time."""
    if name not in _OF_TRACKS:
        parts = table_parts(name, database, settings, span, step_minutes)
        first = next(parts)
        yield from chain([_header(first)], map(_rows, chain([first], parts)))
        return
    table, also = _OF_TRACKS[name], SHAPE if name == "particles" else MEASURED
    blocks, read = stretch_reader(database, span, also)

    def rows_of(block: Span) -> str:
        return _rows(table(stretch, settings)) if (stretch := read(block)) else ""

    with on_all_cores(rows_of, blocks) as texts:
        yield _header(table(empty_stretch(), settings))
        yield from texts


def _header(part: Table) -> str:
    return ",".join(part) + "\n"


def _rows(part: Table) -> str:
    """A row is formatted in one call: a CSV writer takes several times as long."""
    columns = part | {"time": np.datetime_as_string(part["time"], timezone="UTC")}
    line = ",".join(_FORMATS.get(values.dtype.kind, "%s") for values in columns.values()) + "\n"
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    return "".join(map(line.__mod__, rows)).replace(",nan", ",")
