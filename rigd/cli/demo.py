"""The command that shows the whole product at work."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from typer import Argument

from rigd.cli.counts import print_events
from rigd.cli.output import note, progress

commands = typer.Typer()


@commands.command()
def demo(
    folder: Annotated[Path, Argument(help="Where its database and picture go.")] = Path(
        "rigd-demo"
    ),
) -> None:
    """Run a simulated storm through the real pipeline, and print its events."""
    from rigd.classifier.model import load_model
    from rigd.pipeline.replay import replay
    from rigd.plots.report import write_report
    from rigd.products.events import read_events
    from rigd.settings import Settings, StoreSettings
    from rigd.simulation.demo import render_demo
    from rigd.simulation.folders import write_recording
    from rigd.store.database import Database

    db, picture = folder / "demo.db", folder / "demo.png"
    settings = Settings(store=StoreSettings(path=db, keep_free_mb=0))
    folder.mkdir(parents=True, exist_ok=True)
    note("Simulating a morning's snow, seen for a moment in each minute.")
    with TemporaryDirectory(dir=folder) as scratch:
        write_recording(Path(scratch), progress(render_demo(), "Rendering"))
        replay(
            Path(scratch),
            settings,
            load_model(None),
            progress=lambda frames, count: progress(frames, "Replaying", count),
        )
    events = read_events(Database(db), settings)
    print_events(events)
    write_report(Database(db), settings, picture, events.spans[0])
    note(f"The first event is drawn in {picture}. To browse: rigd web --db {db}")
