"""Commands that turn frames into a database."""

import os
import signal
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from rigd.cli.options import (
    ConfigOption,
    DbOption,
    ModelOption,
    OptionalTimezoneOption,
    settings_from,
)
from rigd.cli.output import note, progress
from rigd.errors import RigdError
from rigd.heap import collect_seldom

commands = typer.Typer()


@commands.command()
def run(
    config: ConfigOption = None,
    db: DbOption = None,
    compile_only: Annotated[
        bool, Option("--compile-only", help="Only compile, so that the next start is quick.")
    ] = False,
) -> None:
    """Capture, classify and store until stopped: the daemon."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: os._exit(0))  # until it captures, it has nothing to lose
    settings = settings_from(config, db)

    from rigd.daemon import log, service

    log.set_up_log()
    if compile_only:
        service.load_code(settings)
    else:
        service.run(settings)


@commands.command()
def replay(
    path: Annotated[Path, Argument(help="A folder of images, a multi-page TIFF or a video.")],
    db: DbOption = None,
    model: ModelOption = None,
    fps: Annotated[
        float | None, Option(metavar="N", help="Frame rate, for frames with no time or a video.")
    ] = None,
    start: Annotated[
        str | None, Option(metavar="TIME", help="Time of the first frame, if it has none.")
    ] = None,
    timezone: OptionalTimezoneOption = None,
    config: ConfigOption = None,
) -> None:
    """Put a recording through the pipeline, or finish one that was interrupted."""
    from rigd.classifier.model import load_model
    from rigd.pipeline import replay as job
    from rigd.times import parse_time, zone

    if fps is not None and not 1e-4 <= fps <= 10_000:
        raise RigdError(f"--fps {fps:g} is no frame rate: give one from 0.0001 to 10000")
    settings = settings_from(config, db)
    if timezone is not None:
        settings = settings.with_camera(timezone=timezone)
    chosen = load_model(model or settings.model_file)
    chosen.warm_up()
    collect_seldom()
    totals = job.replay(
        path,
        settings,
        chosen,
        fps,
        None if start is None else parse_time(start, zone(settings.camera.timezone)),
        lambda frames, count: progress(frames, "Replaying", count),
    )
    if totals is None:
        note(f"{path} is in {settings.store.path} already: nothing was added")
    elif totals.unusable and not totals.analysed:
        raise RigdError(f"none of the {totals.unusable} frames of {path} could be used: see above")
    else:
        note(f"{totals} in {settings.store.path}")
