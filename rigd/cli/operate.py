"""Commands for looking after a running rig."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from rigd.cli.options import (
    ConfigOption,
    DbOption,
    Format,
    FormatOption,
    TimezoneOption,
    settings_from,
)
from rigd.cli.output import note, print_record, progress
from rigd.errors import RigdError

commands = typer.Typer()

EXIT_CODES = {"ok": 0, "warning": 1, "critical": 2}  # as Nagios and its kin read them


@commands.command()
def status(
    config: ConfigOption = None, db: DbOption = None, output_format: FormatOption = Format.TABLE
) -> None:
    """Show the rig's health. Exits 0 if well, 1 on a warning, 2 if snow goes unrecorded."""
    from rigd.daemon.health.status import read_health
    from rigd.times import format_time

    try:
        health = read_health(db or settings_from(config).store.path)
    except (RigdError, OSError) as error:
        note(f"rigd: {error}")
        raise typer.Exit(EXIT_CODES["critical"]) from None
    fields = asdict(health)
    last_frame_us = fields.pop("last_frame_us")
    problems = fields.pop("faults") + fields.pop("warnings")
    record = {
        "health": health.verdict,
        "problems": "; ".join(problems) or None,
        "last_frame": None if last_frame_us is None else format_time(last_frame_us),
        **fields,
    }
    print_record(record, output_format)
    raise typer.Exit(EXIT_CODES[health.verdict])


@commands.command()
def archive(
    to: Annotated[Path, Option(metavar="FILE", help="The archive, which is made or added to.")],
    before: Annotated[
        str | None, Option(metavar="TIME", help="Move older crops. [default: a week ago]")
    ] = None,
    timezone: TimezoneOption = "UTC",
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Move old crops to another file. Counts stay, and the daemon may go on running."""
    from rigd.store.archive import move_crops
    from rigd.store.database import Database
    from rigd.times import MINUTE_US, format_time, now_us, parse_time, zone

    week_ago_us = (now_us() // MINUTE_US - 7 * 24 * 60) * MINUTE_US
    before_us = week_ago_us if before is None else parse_time(before, zone(timezone))
    database = Database(settings_from(config, db).store.path)
    moved = sum(progress(move_crops(database, to, before_us), "Archiving"))
    note(f"{moved} crops from before {format_time(before_us)} moved to {to}")
