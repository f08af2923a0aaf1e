"""Commands for setting up a camera."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from rigd.cli.options import ConfigOption, DbOption, Format, FormatOption, settings_from
from rigd.cli.output import note, print_rows
from rigd.errors import RigdError

commands = typer.Typer()

RECORD_S = 10


@commands.command()
def check(
    config: ConfigOption = None, db: DbOption = None, output_format: FormatOption = Format.TABLE
) -> None:
    """Try the camera, the view, the disk and the model. Exits 1 if there is a problem."""
    settings = settings_from(config, db)

    from rigd.daemon.health.checkup import Finding, check_up

    findings = check_up(settings)
    print_rows((finding._asdict() for finding in findings), Finding._fields, output_format)
    if problems := [finding.detail for finding in findings if finding.result == "problem"]:
        raise RigdError("; also, ".join(problems))


@commands.command()
def record(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    seconds: Annotated[
        float | None,
        Option(metavar="N", help=f"How long. [default: {RECORD_S}, unless --frames is given]"),
    ] = None,
    frames: Annotated[int | None, Option(metavar="N", min=1, help="How many to save.")] = None,
    config: ConfigOption = None,
) -> None:
    """Save the camera's raw frames for `rigd replay`. Ctrl-C ends it early."""
    if seconds is not None and not seconds > 0:
        raise RigdError(f"--seconds {seconds:g} is no duration: give a number above 0")
    settings = settings_from(config)

    from rigd.daemon.capture import recorder

    recorded = recorder.record(folder, settings, frames, seconds or (None if frames else RECORD_S))
    note(f"{folder}: {recorded}")
