"""The options that say how to read other instruments' files, and the command that tries them."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from rigd.cli.options import Format, FormatOption, OptionalTimezoneOption
from rigd.cli.output import print_record
from rigd.errors import RigdError

commands = typer.Typer()

Declared = tuple[Any, str | None, str]  # an option's type, the name of its value, and its help

_COLUMN: Declared = (str, "C", "Name, or number from 1. [default: the one that fits]")
_SHARED: dict[str, Declared] = {
    "format": (str, "NAME", "A known format, or plain for none. [default: as recognised]"),
    "time_column": (str, "C", "The column of times, or the first of several."),
    "time_format": (str, "FORM", "A word for each column, as in 'year doy hhmm'."),
    "timezone": (str, "ZONE", "Zone of this instrument's clock."),
    "date_order": (Literal["dmy", "mdy", "ymd"], None, "How to read a date such as 01/02/27."),
    "stamp": (Literal["start", "middle", "end"], None, "Where in its interval a time stands."),
    "step": (float, "MINUTES", "The time that a row covers. [default: as the rows are spaced]"),
    "missing": (list[str], "MARK", "A mark for no value, in place of -999 and the like."),
}
_OWN: dict[str, dict[str, Declared]] = {
    "radar": {
        "column": _COLUMN,
        "unit": (str, "UNIT", "dBZ or linear. [default: as the file says, or dBZ]"),
        "range": (float, "METRES", "Which gate of a profile."),
        "no_echo": (list[str], "MARK", "A value that means no echo, or the word empty."),
    },
    "gauge": {
        "column": _COLUMN,
        "unit": (str, "UNIT", "mm, mm/h, mm/min, cm, in, 0.2mm... [default: as the file says]"),
        "total": (bool, None, "A running total, or each interval's own."),
        "rows": (Literal["all", "wet", "tips"], None, "A row every step, when wet, or each tip."),
        "delay": (float, "MINUTES", "How late it reports. [default: 5 for a Pluvio's NRT, else 0]"),
    },
    "weather": {
        "temperature_column": (str, "C", "Air temperature: name, number from 1, or none."),
        "temperature_unit": (str, "UNIT", "C, F or K. [default: as the file says]"),
        "wind_column": (str, "C", "Mean wind speed: name, number from 1, or none."),
        "wind_unit": (str, "UNIT", "m/s, km/h, kn or mph. [default: as the file says]"),
    },
}
_FILES: Declared = (list[Path], "FILE", "A file, folder or quoted pattern; may be repeated.")


def with_instrument_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options, which it receives as its `**keywords`.

    One that takes `files` as its argument gets no --radar, --gauge or --weather.
    """
    *parameters, _keywords = signature(command).parameters.values()
    takes_files = any(parameter.name == "files" for parameter in parameters)
    for role, options in _OWN.items():
        if not takes_files:
            parameters.append(_parameter(role, _FILES))
        parameters += (_parameter(f"{role}_{name}", it) for name, it in (options | _SHARED).items())
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return command


def _parameter(name: str, declared: Declared) -> Parameter:
    kind, metavar, text = declared
    flags = ["--gauge-total/--gauge-increments"] if name == "gauge_total" else []
    typed = Annotated[kind | None, Option(*flags, metavar=metavar, help=text)]  # type: ignore[valid-type]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=typed)


@commands.command()
@with_instrument_options
def inspect(
    files: Annotated[list[Path], Argument(metavar="FILE...", help=_FILES[2])],
    *,
    role: Annotated[
        Literal["radar", "gauge", "weather"] | None,
        Option("--as", help="Whose file it is. [default: as the options or the file show]"),
    ] = None,
    timezone: OptionalTimezoneOption = None,
    output_format: FormatOption = Format.TABLE,
    **options: Any,
) -> None:
    """Show how a gauge, radar or weather file is understood. It takes the options of `rigd zr`."""
    from rigd.instruments.columns import ChoiceNeeded
    from rigd.instruments.source import sources
    from rigd.instruments.summary import likely_role, summarise

    roles = {name.partition("_")[0] for name, value in options.items() if value not in (None, [])}
    if len(roles := roles | ({role} if role else set())) > 1:
        raise RigdError(f"inspect one instrument at a time, not {' and '.join(sorted(roles))}")
    whose = roles.pop() if roles else likely_role(sources({"gauge": files}, timezone)["gauge"])
    facts: dict[str, object] = {}
    try:
        for name, fact in summarise(sources(options | {whose: files}, timezone)[whose]):
            facts[name] = fact
    except ChoiceNeeded as question:
        facts["to_choose"] = str(question)
    finally:
        if facts:
            print_record(facts, output_format)
