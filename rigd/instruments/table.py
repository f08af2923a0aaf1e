"""One reader for all delimited text."""

import re

import numpy as np
from charset_normalizer import from_bytes

from rigd.errors import RigdError
from rigd.instruments.cells import NO_VALUE, NUMBER, parse_numbers
from rigd.instruments.clock import find_clock
from rigd.instruments.columns import Column, choose
from rigd.instruments.layout import Table, find_table
from rigd.instruments.source import Source, Stamped

ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp932", "cp1252", "cp1250"]
MAX_UNREADABLE_SHARE = 0.05

# The Japan Meteorological Agency follows each value with columns about it.
QUALITY = "品質情報"
ABOUT_A_VALUE = {QUALITY, "現象なし情報", "均質番号"}
TRUSTED_QUALITIES = (8, 5)

_QUANTITY = re.compile(r"[\d.,]+ ?[a-z]+")  # a note such as "200 cm" above a heading is no unit
_CONTROL_CODES = bytes(set(range(32)) - set(b"\t\n\r"))  # serial framing, and a power cut's zeros


def read_table(content: bytes, source: Source) -> Stamped:
    decoded = from_bytes(content, cp_isolation=ENCODINGS, threshold=1.0).best()
    if decoded is None:
        raise RigdError("it is neither text nor netCDF: save it as CSV, in UTF-8")
    table = find_table(decoded.output().translate(None, _CONTROL_CODES).decode())
    clock = find_clock(table, source)
    others = [c for c in table.columns if c not in clock.columns and _holds_values(table, c)]
    if source.column is None:
        others = [c for c in others if table.examples(c)]
    column = choose(others, source.column, source.option("column"))
    qualities = [
        c for c in table.columns[column.index :] if c.headings == (*column.headings, QUALITY)
    ]

    value_cells, *rest = table.cells([column, *clock.columns, *qualities[:1]])
    time_cells = rest[: len(clock.columns)]
    time_us, zone_name = clock.read(time_cells, table, source)
    timed = np.isfinite(time_us)
    # Totals and repeated headers have no digit where the time belongs; a mangled time has.
    mangled = [i for i in np.flatnonzero(~timed) if any(map(str.isdigit, time_cells[0][i]))]
    if not timed.any() or len(mangled) > max(1, MAX_UNREADABLE_SHARE * len(timed)):
        example = " ".join(cells[mangled[0] if mangled else 0] for cells in time_cells)
        raise RigdError(
            f"cannot read the time {example[:40]!r}: write times such as 2027-01-17 04:45,"
            f" or check {source.option('date-order')} and {source.option('time-column')}"
        )
    values, unit_in_cells = parse_numbers([value_cells[i] for i in np.flatnonzero(timed)])
    if qualities:
        values[~np.isin(parse_numbers(rest[-1])[0][timed], TRUSTED_QUALITIES)] = np.nan
    return Stamped(
        time_us[timed].astype(np.int64),
        values,
        name=column.name,
        unit=unit_in_cells or " | ".join(h for h in column.headings if not _QUANTITY.fullmatch(h)),
        stamp=clock.stamp(table),
        clock=zone_name,
        skipped_rows=int((~timed).sum()),
    )


def _holds_values(table: Table, column: Column) -> bool:
    cells = [cell for cell in table.examples(column) if not NO_VALUE.fullmatch(cell)]
    numeric = not cells or any(NUMBER.fullmatch(cell) for cell in cells)
    return numeric and not ABOUT_A_VALUE.intersection(column.headings)
