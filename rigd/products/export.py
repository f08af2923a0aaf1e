"""The tables that can be exported, a part at a time, and their CSV form."""

from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np

from rigd.products.minute_series import observed_in_parts, series_table, spectrum_table
from rigd.products.particles import Table, particle_table, sighting_table
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.store.sightings import stretches
from rigd.times import Span

TableName = Literal["particles", "sightings", "series", "spectra"]

# By NumPy's kind of column. The only text is rigd's own labels, which need no quoting.
_FORMATS = {"f": "%.6g", "i": "%d", "u": "%d", "b": "%d"}


def table_parts(
    name: TableName, database: Database, settings: Settings, span: Span
) -> Iterator[Table]:
    """At least one part, so that even an empty table has its columns."""
    if name in ("particles", "sightings"):
        table = particle_table if name == "particles" else sighting_table
        return map(table, stretches(database, span))
    parts = observed_in_parts(database, span)
    if name == "spectra":
        return map(spectrum_table, parts)
    return (series_table(part, settings) for part in parts)


def csv_text(parts: Iterable[Table]) -> Iterator[str]:
    """A row is formatted in one call: a CSV writer takes several times as long."""
    for number, part in enumerate(parts):
        if number == 0:
            yield ",".join(part) + "\n"
        columns = part | {"time": np.datetime_as_string(part["time"], timezone="UTC")}
        line = ",".join(_FORMATS.get(values.dtype.kind, "%s") for values in columns.values()) + "\n"
        rows = zip(*(values.tolist() for values in columns.values()), strict=True)
        yield "".join(map(line.__mod__, rows)).replace(",nan", ",")
