"""Commands that take counts, series and plots out of a database."""

import sys
from datetime import UTC, date, timedelta, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from rigd.cli.options import (
    ConfigOption,
    DbOption,
    ForceOption,
    Format,
    FormatOption,
    GapOption,
    OutageOption,
    SinceOption,
    ThresholdOption,
    TimezoneOption,
    UntilOption,
    settings_from,
)
from rigd.cli.output import note, print_rows
from rigd.errors import RigdError
from rigd.weather.event_rule import DEFAULT_RULE, EventRule

if TYPE_CHECKING:
    from rigd.products.events import Events

commands = typer.Typer()


@commands.command()
def events(
    db: DbOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    timezone: TimezoneOption = "UTC",
    gap: GapOption = DEFAULT_RULE.gap_minutes,
    threshold: ThresholdOption = DEFAULT_RULE.threshold_m3,
    outage: OutageOption = None,
    output_format: FormatOption = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    """List snowfall events, with what fell in each."""
    from rigd.products.events import read_events
    from rigd.store.optics import open_to_interpret
    from rigd.times import span_between, zone

    settings, span = settings_from(config, db), span_between(since, until, zone(timezone))
    rule = EventRule(gap, threshold, outage)
    found = read_events(open_to_interpret(settings, span), settings, span, rule)
    if output_format is Format.TABLE:
        print_events(found, zone(timezone))
        return
    print_rows(found.rows, list(found.columns), output_format)
    for line in found.notes():
        note(line)


def print_events(found: "Events", timezone: tzinfo = UTC) -> None:
    """The table for people, and what is not in it."""
    if rows := found.for_people(timezone):
        print_rows(rows, list(rows[0]), Format.TABLE)
    for line in found.notes():
        print(line)


@commands.command()
def export(
    what: Annotated[
        Literal["particles", "sightings", "series", "spectra", "crops"],
        Argument(metavar="WHAT", help="particles, sightings, series, spectra or crops."),
    ],
    out: Annotated[
        Path | None,
        Option(
            metavar="PATH",
            help="A .csv file; for series also .nc; for crops a folder. [default: print CSV]",
        ),
    ] = None,
    db: DbOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    timezone: TimezoneOption = "UTC",
    step: Annotated[
        int, Option(metavar="MINUTES", help="Average series and spectra over steps this long.")
    ] = 1,
    reviewed: Annotated[
        bool, Option("--reviewed", help="Only the crops that a person labelled.")
    ] = False,
    force: ForceOption = False,
    config: ConfigOption = None,
) -> None:
    """Write particles or series as CSV, series as netCDF, or crops as class folders.

    A particle is one track of sightings. Series go by the minute; spectra are their N(D), which
    the netCDF file holds too.
    """
    from rigd.destination import new_file, new_folder
    from rigd.products.export import csv_text
    from rigd.store.optics import open_to_interpret
    from rigd.times import span_between, zone

    settings, span = settings_from(config, db), span_between(since, until, zone(timezone))
    database = open_to_interpret(settings, span)
    if step != 1 and what not in ("series", "spectra"):
        raise RigdError(f"--step is for series and spectra: leave it out to export {what}")
    if what == "crops":
        from rigd.products.crops import write_crops

        if out is None:
            raise RigdError("crops need a folder: name one with --out")
        saved = write_crops(database, span, new_folder(out), reviewed)
        by_class = ", ".join(f"{count} {label}" for label, count in saved.items())
        note(f"Saved {by_class or 'no'} crops in {out}, one for each particle.")
        return
    if reviewed:
        raise RigdError(f"--reviewed is for crops: leave it out to export {what}")
    if out is None:
        sys.stdout.writelines(csv_text(what, database, settings, span, step))
        return
    with new_file(out, (".csv", ".nc") if what == "series" else (".csv",), force) as path:
        if path.suffix.lower() == ".nc":
            from rigd.products.netcdf import write_netcdf

            write_netcdf(database, settings, span, path, step)
        else:
            with path.open("w", encoding="utf-8") as file:
                file.writelines(csv_text(what, database, settings, span, step))


@commands.command()
def report(
    out: Annotated[Path, Option(metavar="FILE", help="A .png, .pdf or .svg.")] = Path("report.png"),
    db: DbOption = None,
    event: Annotated[
        int | None, Option(metavar="N", min=1, help="Its number in `rigd events`.")
    ] = None,
    day: Annotated[str | None, Option(metavar="DATE", help="Such as 2027-01-17.")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    timezone: TimezoneOption = "UTC",
    gap: GapOption = DEFAULT_RULE.gap_minutes,
    threshold: ThresholdOption = DEFAULT_RULE.threshold_m3,
    outage: OutageOption = None,
    force: ForceOption = False,
    config: ConfigOption = None,
) -> None:
    """Draw an event, a day or any stretch of time; by default, the latest event."""
    from rigd.destination import FIGURE_SUFFIXES, new_file
    from rigd.plots.report import write_report
    from rigd.products.events import read_events
    from rigd.store.optics import open_to_interpret
    from rigd.times import ALL_TIME, span_between, zone

    if day and (since or until):
        raise RigdError("give either --day, or --since and --until")
    if day:
        since, until = _day_and_next(day)
    settings, span = settings_from(config, db), span_between(since, until, zone(timezone))
    database = open_to_interpret(settings, span)
    if event or span == ALL_TIME:
        spans = read_events(database, settings, span, EventRule(gap, threshold, outage)).spans
        if event and event > len(spans):
            raise RigdError(f"there is no event {event}: `rigd events` lists {len(spans)}")
        span = spans[event - 1 if event else -1] if spans else span
    with new_file(out, FIGURE_SUFFIXES, force) as path:
        write_report(database, settings, path, span, zone(timezone))
    note(f"Saved {out}.")


def _day_and_next(text: str) -> tuple[str, str]:
    try:
        day = date.fromisoformat(text)
        return str(day), str(day + timedelta(days=1))
    except (ValueError, OverflowError):
        raise RigdError(f"{text!r} is not a day: write it like 2027-01-17") from None
