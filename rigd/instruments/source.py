"""What a user says about a file, and what is read from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import Any, Literal

from rigd.instruments.readings import Times
from rigd.records import Floats
from rigd.times import zone

Stamp = Literal["start", "middle", "end"]
DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True)
class Source:
    """One instrument's files. What is left as None is taken from them, or asked for."""

    role: Literal["gauge", "radar"]
    paths: tuple[Path, ...]
    column: str | None = None
    time_column: str | None = None
    timezone: tzinfo | None = None  # wins over a header, though not over an offset in the cell
    default_timezone: tzinfo | None = None  # where nothing else names one
    date_order: DateOrder | None = None
    stamp: Stamp | None = None
    range: float | None = None  # metres
    unit: str | None = None
    total: bool | None = None
    delay: float | None = None  # minutes

    def option(self, name: str) -> str:
        """The command-line option that a message should name."""
        return f"--{self.role}-{name}"


def sources(options: Mapping[str, Any], timezone: str | None = None) -> dict[str, Source]:
    """A source for each instrument among options that are named as on the command line."""
    found = {}
    for role in ("radar", "gauge"):
        own = {k.partition("_")[2]: v for k, v in options.items() if k.startswith(f"{role}_")}
        own["timezone"] = own.get("timezone") and zone(own["timezone"])
        own["default_timezone"] = timezone and zone(timezone)
        found[role] = Source(role, tuple(options.get(role) or ()), **own)
    return {role: source for role, source in found.items() if source.paths}


@dataclass(frozen=True)
class Stamped:
    """One column against its time stamps. NaN is a reading that is missing."""

    time_us: Times
    values: Floats
    name: str
    unit: str = ""  # any text in which the file may state it
    stamp: Stamp = "end"
    clock: str = "UTC"  # how the stamps were understood, for the user to check
    skipped_rows: int = 0
