"""What a user says about an instrument's files."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from rigd.errors import RigdError
from rigd.times import zone

Role = Literal["radar", "gauge", "weather"]
Stamp = Literal["start", "middle", "end"]
DateOrder = Literal["dmy", "mdy", "ymd"]
Rows = Literal["all", "wet", "tips"]


@dataclass(frozen=True)
class Source:
    """One instrument's files and options. What is None is taken from the files, or asked for."""

    __pydantic_config__ = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True)

    role: Role
    paths: tuple[Path, ...]
    column: str | None = None
    unit: str | None = None
    format: str | None = None
    time_column: str | None = None
    time_format: str | None = None
    timezone: tzinfo | None = None  # wins over a header, though not over an offset in the cell
    default_timezone: tzinfo | None = None  # where nothing else names one
    date_order: DateOrder | None = None
    stamp: Stamp | None = None
    step: Annotated[float, Field(ge=0.001, le=44640)] | None = None  # minutes
    missing: Sequence[str] = ()
    # A radar's
    range: float | None = None  # metres
    no_echo: Sequence[str] = ()
    # A gauge's
    total: bool | None = None
    delay: Annotated[float, Field(ge=-1440, le=1440)] | None = None  # minutes
    rows: Rows | None = None
    # A weather station's
    temperature_column: str | None = None
    temperature_unit: str | None = None
    wind_column: str | None = None
    wind_unit: str | None = None


def sources(options: Mapping[str, Any], timezone: str | None = None) -> dict[str, Source]:
    """A source for each instrument among options that are named as on the command line.

    >>> sources({"gauge": "roof.dat", "gauge_column": 3, "radar": None})["gauge"].column
    '3'
    """
    given: dict[str, dict[str, Any]] = {}
    for key, value in options.items():
        role, _, name = key.partition("_")
        if role not in get_args(Role) or (name and name not in Source.__dataclass_fields__):
            raise RigdError(f"there is no option {key!r}")
        if name in ("", "missing", "no_echo") and isinstance(
            value, str | os.PathLike | float | int
        ):
            value = [value]
        if value not in (None, [], ()):
            given.setdefault(role, {"role": role, "default_timezone": timezone and zone(timezone)})
            given[role][name or "paths"] = zone(str(value)) if name == "timezone" else value
    if unused := [role for role, own in given.items() if "paths" not in own]:
        raise RigdError(f"an option for the {unused[0]} needs its file: give --{unused[0]}")
    try:
        return {role: TypeAdapter(Source).validate_python(own) for role, own in given.items()}
    except ValidationError as error:
        problem = error.errors()[0]
        raise RigdError(f"{problem['loc'][0]}={problem['input']!r}: {problem['msg']}") from None
