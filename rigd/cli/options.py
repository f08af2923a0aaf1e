"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from rigd.settings import Settings


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


ConfigOption = Annotated[
    Path | None,
    Option(
        "--config",
        metavar="FILE",
        envvar="RIGD_CONFIG",
        help="Settings. [default: /etc/rigd/rigd.toml, if there is one]",
    ),
]
DbOption = Annotated[
    Path | None, Option("--db", metavar="FILE", help="The database. [default: from the settings]")
]
ModelOption = Annotated[
    Path | None, Option("--model", metavar="FILE", help="A model from `rigd train`.")
]
FormatOption = Annotated[Format, Option("--format", help="How to print the result.")]
SinceOption = Annotated[str | None, Option(metavar="TIME", help="Start here (ISO 8601).")]
UntilOption = Annotated[str | None, Option(metavar="TIME", help="Stop before this (ISO 8601).")]
TimezoneOption = Annotated[
    str, Option(metavar="ZONE", help="Zone of times that name none, such as Asia/Tokyo.")
]
# For commands that must know whether it was given.
OptionalTimezoneOption = Annotated[
    str | None, Option(metavar="ZONE", help="Zone of times that name none. [default: UTC]")
]
GapOption = Annotated[
    float, Option(metavar="MINUTES", help="Observed dry weather that ends an event.")
]
ThresholdOption = Annotated[
    float, Option(metavar="PER_M3", help="Concentration from which a minute is wet.")
]
OutageOption = Annotated[
    float | None,
    Option(metavar="MINUTES", help="Time not observed that ends an event. [default: the gap]"),
]
ForceOption = Annotated[bool, Option("--force", help="Replace the file if it exists.")]


def settings_from(config: Path | None, db: Path | None = None) -> "Settings":
    """The settings in force: the file's, with --db in place of its database."""
    from rigd.settings import load_settings

    settings = load_settings(config)
    return settings if db is None else settings.changed("store", path=db)
