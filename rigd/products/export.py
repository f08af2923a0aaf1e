"""The tables that can be exported, a part at a time, and their CSV form."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal

import numpy as np

from rigd.products.particles import Table, empty_stretch, particle_table, sighting_table, stretches
from rigd.products.series import read_steps, series_table, spectrum_table
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.times import Span

TableName = Literal["particles", "sightings", "series", "spectra"]

# By NumPy's kind of column. The only text is rigd's own labels, which need no quoting.
_FORMATS = {"f": "%.6g", "i": "%d", "u": "%d", "b": "%d"}


def table_parts(
    name: TableName, database: Database, settings: Settings, span: Span, step_minutes: int = 1
) -> Iterator[Table]:
    """At least one part, so that even an empty table has its columns."""
    if name in ("particles", "sightings"):
        table = particle_table if name == "particles" else sighting_table
        parts = chain([empty_stretch()], stretches(database, span))
        return (table(part, settings) for part in parts)
    steps = read_steps(database, settings, span, step_minutes)
    return map(spectrum_table if name == "spectra" else series_table, steps)


def csv_text(parts: Iterable[Table]) -> Iterator[str]:
    """A row is formatted in one call: a CSV writer takes several times as long."""
    for number, part in enumerate(parts):
        if number == 0:
            yield ",".join(part) + "\n"
        columns = part | {"time": np.datetime_as_string(part["time"], timezone="UTC")}
        line = ",".join(_FORMATS.get(values.dtype.kind, "%s") for values in columns.values()) + "\n"
        rows = zip(*(values.tolist() for values in columns.values()), strict=True)
        yield "".join(map(line.__mod__, rows)).replace(",nan", ",")
