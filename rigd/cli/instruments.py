"""The options that say how to read another instrument's files."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

# Each option's name after the instrument's, with its type, help and further settings.
_SHARED: dict[str, tuple[Any, str, dict[str, Any]]] = {
    "": (list[Path], "A file, folder or quoted pattern; may be repeated.", {"metavar": "FILE"}),
    "_column": (str, "Name, or number from 1. [default: the only one]", {"metavar": "C"}),
    "_time_column": (str, "Where several columns hold times.", {"metavar": "C"}),
    "_timezone": (str, "Zone of this instrument's clock.", {"metavar": "ZONE"}),
    "_date_order": (Literal["dmy", "mdy", "ymd"], "How to read a date such as 01/02/27.", {}),
    "_stamp": (Literal["start", "middle", "end"], "Where in its interval a time stands.", {}),
}
_OPTIONS = {
    **{role + name: option for role in ("radar", "gauge") for name, option in _SHARED.items()},
    "radar_range": (float, "Which gate of a profile.", {"metavar": "METRES"}),
    "gauge_unit": (Literal["mm", "mm/h"], "Amounts or rates. [default: as the file says]", {}),
    "gauge_total": (bool, "A running total, or each interval's own.", {}),
    "gauge_delay": (float, "Minutes by which it reports late.", {"min": -1440, "max": 1440}),
}


def with_instrument_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options, which it receives as its `**keywords`."""
    *parameters, _ = inspect.signature(command).parameters.values()
    for name, (kind, text, settings) in _OPTIONS.items():
        flags = ["--gauge-total/--gauge-increments"] * (kind is bool)
        declared = Annotated[kind | None, Option(*flags, help=text, **settings)]  # type: ignore[valid-type]
        parameters.append(
            inspect.Parameter(name, _.KEYWORD_ONLY, default=None, annotation=declared)
        )
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return command
