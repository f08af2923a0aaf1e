"""An open file of any kind: columns of values against one clock."""

from collections.abc import Callable
from dataclasses import dataclass

from rigd.instruments.columns import Column
from rigd.instruments.formats import Format
from rigd.instruments.source import Stamp
from rigd.records import Floats


@dataclass(frozen=True)
class Sheet:
    format: Format
    columns: list[Column]
    time_us: Floats  # of each row, in UTC; NaN where it has none
    # A column's value in each row, and the column with what reading added: a unit, or its gate.
    read: Callable[[Column], tuple[Floats, Column]]
    clock: str  # which columns gave the times, and how
    zone: str
    stamp: Stamp = "end"
    missing: tuple[float, ...] = ()  # the marks that its notes declare
