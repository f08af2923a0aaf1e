"""The command that shows how the rig is doing."""

from contextlib import suppress
from dataclasses import asdict, replace

import typer

from rigd.cli.options import ConfigOption, DbOption, Format, FormatOption, settings_from
from rigd.cli.output import note, print_record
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
    if health.state == "stopped":
        from rigd.store.budget import read_budget

        with suppress(RigdError):  # the health is worth showing without it
            budget = read_budget(settings_from(config, db))
            health = replace(health, crops=str(budget.keeping), room_hours=budget.rounded_hours)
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
