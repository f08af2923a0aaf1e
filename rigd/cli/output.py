"""Results go to standard output; notes and progress go to standard error."""

import csv
import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from rigd.cli.options import Format
from rigd.cli.spreadsheet import as_text

Row = Mapping[str, object]
Item = TypeVar("Item")


def print_rows(rows: Iterable[Row], columns: Sequence[str], output_format: Format) -> None:
    """Print a table of plain Python values. None and NaN both mean "no value"."""
    table = [[_known(row[name]) for name in columns] for row in rows]
    if output_format is Format.JSON:
        print_json([dict(zip(columns, row, strict=True)) for row in table])
    elif output_format is Format.CSV:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows(map(as_text, row) for row in (columns, *table))
    else:
        _print_aligned(columns, table)


def print_record(record: Row, output_format: Format) -> None:
    """Print one object, such as a score: a line a field for people, one row as CSV."""
    if output_format is Format.JSON:
        print_json({name: _known(value) for name, value in record.items()})
    elif output_format is Format.CSV:
        print_rows([record], list(record), output_format)
    else:
        width = max(map(len, record))
        for name, value in record.items():
            print(f"{name:<{width}}  {_for_people(_known(value))}")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def note(message: str) -> None:
    print(message, file=sys.stderr)


def progress(items: Iterable[Item], doing: str, total: int | None = None) -> Iterator[Item]:
    """Pass the items on, behind a progress bar where someone is watching."""
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    yield from track(
        items, doing, total, console=console, transient=True, disable=not console.is_terminal
    )


def _known(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _for_people(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "".join(c if c.isprintable() else "?" for c in str(value))


def _print_aligned(columns: Sequence[str], table: list[list[object]]) -> None:
    """Never wrap or shorten: a cut-off number is worse than a long line."""
    aligned = []
    for name, *values in zip(columns, *table, strict=True):
        cells = [str(name), *map(_for_people, values)]
        justify = str.ljust if any(isinstance(value, str) for value in values) else str.rjust
        width = max(map(len, cells))
        aligned.append([justify(cell, width) for cell in cells])
    for line in zip(*aligned, strict=True):
        print("  ".join(line).rstrip())
