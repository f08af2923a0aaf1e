"""The command that rules stretches of time out."""

from typing import Annotated

import typer
from typer import Option

from rigd.cli.options import (
    ConfigOption,
    DbOption,
    Format,
    FormatOption,
    SinceOption,
    TimezoneOption,
    UntilOption,
    settings_from,
)
from rigd.cli.output import note, print_rows
from rigd.errors import RigdError

commands = typer.Typer()


@commands.command()
def exclude(
    db: DbOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    reason: Annotated[
        str | None, Option(metavar="TEXT", help="Such as cleaning, a test or known rain.")
    ] = None,
    remove: Annotated[
        int | None, Option(metavar="N", help="Let the stretch of this number count again.")
    ] = None,
    timezone: TimezoneOption = "UTC",
    output_format: FormatOption = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    """Treat a stretch of time as not observed. Without --since and --until, list such stretches."""
    from rigd.store import excluding
    from rigd.store.coverage import recorded_span
    from rigd.store.database import Database
    from rigd.store.exclusions import read_exclusions
    from rigd.times import format_time, span_between, zone

    given = [part is not None for part in (since, until, reason)]
    if any(given) and (remove is not None or not all(given)):
        raise RigdError("give --since, --until and --reason together, or --remove by itself")
    database = Database(settings_from(config, db).store.path)
    if reason is not None:
        span = span_between(since, until, zone(timezone))
        with database.read() as connection:
            is_recorded = recorded_span(connection, span)
        added = excluding.exclude(database, span, reason)
        note(
            f"Excluded as number {added.id}." + ("" if is_recorded else " It holds no frames yet.")
        )
    elif remove is not None:
        note(f"Number {excluding.restore(database, remove).id} counts again.")
    with database.read() as connection:
        exclusions = read_exclusions(connection)
    shown = zone(timezone if output_format is Format.TABLE else "UTC")
    columns = ("number", "since", "until", "reason")
    rows = (
        (number, format_time(since_us, shown), format_time(until_us, shown), why)
        for number, since_us, until_us, why in exclusions
    )
    print_rows((dict(zip(columns, row, strict=True)) for row in rows), columns, output_format)
