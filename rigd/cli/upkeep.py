"""Commands that look after a database: its archive, its backup, its recovery and its optics."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from rigd.cli.options import (
    ConfigOption,
    DbOption,
    SinceOption,
    TimezoneOption,
    UntilOption,
    settings_from,
)
from rigd.cli.output import note, progress
from rigd.errors import RigdError

commands = typer.Typer()


SameDiskOption = Annotated[
    bool, Option("--same-disk", help="Allow a folder that looks like a disk which is not mounted.")
]


@commands.command()
def archive(
    to: Annotated[Path, Option(metavar="FILE", help="The archive, which is made or added to.")],
    before: Annotated[
        str | None, Option(metavar="TIME", help="Move older crops. [default: a week ago]")
    ] = None,
    same_disk: SameDiskOption = False,
    timezone: TimezoneOption = "UTC",
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Move old crops to another file. Counts stay, and the daemon may go on running."""
    from rigd.store.archive import move_crops
    from rigd.store.database import Database
    from rigd.store.disk import on_same_disk
    from rigd.times import DAY_US, MINUTE_US, format_time, now_us, parse_limit, zone

    week_ago_us = now_us() // MINUTE_US * MINUTE_US - 7 * DAY_US
    before_us = week_ago_us if before is None else parse_limit(before, zone(timezone))
    database = Database(settings_from(config, db).store.path)
    if not same_disk:
        _check_mounted(to, database.path)
    moved = sum(progress(move_crops(database, to, before_us), "Archiving"))
    remark = ", on the same disk, so no room was gained" if on_same_disk(to, database.path) else ""
    note(f"{moved} crops from before {format_time(before_us)} moved to {to}{remark}")


@commands.command()
def restore(
    source: Annotated[Path, Option("--from", metavar="FILE", help="An archive, or a backup.")],
    since: SinceOption = None,
    until: UntilOption = None,
    timezone: TimezoneOption = "UTC",
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Bring crops back from an archive, which keeps them too."""
    from rigd.store.archive import restore_crops
    from rigd.store.database import Database
    from rigd.times import span_between, zone

    store, span = settings_from(config, db).store, span_between(since, until, zone(timezone))
    steps = restore_crops(Database(store.path), source, span, store.keep_free_mb)
    note(f"{sum(progress(steps, 'Restoring'))} crops brought back from {source}")


@commands.command()
def backup(
    to: Annotated[Path, Option(metavar="FILE", help="The copy.")],
    force: Annotated[bool, Option("--force", help="Replace an earlier copy.")] = False,
    same_disk: SameDiskOption = False,
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Copy the whole database and verify the copy. The daemon may go on running."""
    from rigd.store.backup import back_up
    from rigd.store.database import Database
    from rigd.store.disk import on_same_disk

    database = Database(settings_from(config, db).store.path, as_is=True)
    if not same_disk:
        _check_mounted(to, database.path)
    for path in progress([to], "Copying and verifying"):
        back_up(database, path, force)
    remark = "; it is on the same disk" if on_same_disk(to, database.path) else ""
    note(f"{to} holds a verified copy, of {to.stat().st_size / 1e6:.1f} MB{remark}")


@commands.command()
def recover(
    source: Annotated[
        Path, Option("--from", metavar="FILE", help="A damaged, renamed or rescued database.")
    ],
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Add all that can be read of a database to the one that took its place, or to a new one."""
    from rigd.store import recovery

    settings, outcome = settings_from(config, db), recovery.Recovered()
    for _ in progress(recovery.recover(source, settings, outcome), "Recovering"):
        pass
    added = outcome.added
    note(
        f"{added['particles']} sightings, {added['crops']} crops and {added['reviews']} labels"
        f" added to {settings.store.path}"
    )
    if outcome.damaged:
        note(f"some rows of {', '.join(sorted(outcome.damaged))} could not be read: keep {source}")


@commands.command()
def recalibrate(
    pixel_mm: Annotated[float | None, Option(metavar="N", help="The true size of a pixel.")] = None,
    depth_mm: Annotated[float | None, Option(metavar="N", help="The true depth in view.")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    timezone: TimezoneOption = "UTC",
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Give stored snow new optics: those named here, or else those in the settings."""
    from rigd.store import optics, recalibration
    from rigd.store.database import Database
    from rigd.times import span_between, zone

    settings, span = settings_from(config, db), span_between(since, until, zone(timezone))
    given = {"pixel_mm": pixel_mm, "depth_mm": depth_mm}
    wanted = {name: value for name, value in given.items() if value is not None}
    if not (wanted := wanted or optics.named_in(settings)):
        raise RigdError("give --pixel-mm or --depth-mm, or set them under [optics] in the settings")
    for name, value in wanted.items():
        least, most = recalibration.PLAUSIBLE_MM[name]
        if not least <= value <= most:
            raise RigdError(f"{name} cannot be {value:g}: give millimetres, from {least} to {most}")
    database = Database(settings.store.path)
    steps = recalibration.recalibrate(
        database, wanted.get("pixel_mm"), wanted.get("depth_mm"), span
    )
    changed = sum(progress(steps, "Recalibrating"))
    now = " and ".join(f"{name} = {value:g}" for name, value in wanted.items())
    note(f"{changed} sightings were changed to {now}")
    if until is None and recalibration.is_recording(database):
        note("the daemon still has its own optics: restart it with these, then run this again")
    elif until is None and any(getattr(settings.optics, k) != v for k, v in wanted.items()):
        note(f"for the snow still to come, set {now} under [optics] in the settings")


def _check_mounted(copy: Path, database: Path) -> None:
    from rigd.store.mounts import why_not_mounted

    if reason := why_not_mounted(copy, database):
        raise RigdError(f"{reason}: mount the disk, or give --same-disk if none is meant")
