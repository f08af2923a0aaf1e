"""The command that shows the whole product at work."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from rigd.cli.counts import print_events
from rigd.cli.options import Format
from rigd.cli.output import note, print_rows, progress

commands = typer.Typer()


@commands.command()
def demo(
    folder: Annotated[Path, Argument(help="Where its files go.")] = Path("rigd-demo"),
) -> None:
    """Count, weigh and fit a simulated snowfall, and print the results beside the truth."""
    from rigd.classes import CLASSES
    from rigd.classifier.model import load_model
    from rigd.pipeline.replay import replay_rendered
    from rigd.plots.report import write_report
    from rigd.products.events import read_events
    from rigd.settings import Settings, StoreSettings
    from rigd.simulation.demo import BETA, CAMERA, FRAMES, SPAN, B, Demo
    from rigd.store.database import Database
    from rigd.zr.analysis import fit_radar

    db, picture, radar = folder / "demo.db", folder / "demo.png", folder / "radar.csv"
    settings = Settings(store=StoreSettings(path=db, keep_free_mb=0)).with_camera(fps=CAMERA.fps)
    folder.mkdir(parents=True, exist_ok=True)
    note("Twelve simulated minutes, in which snow turns to graupel, go through the pipeline.")
    truth = Demo()
    frames = progress(truth.frames(), "Snowing", FRAMES)
    replay_rendered("demo", frames, SPAN.since_us, settings, load_model(None))
    truth.write_radar(radar)

    events = read_events(Database(db), settings, SPAN)
    fit = fit_radar([db], settings, {"radar": [radar], "window": 1, "beta": BETA})
    event, relations = events.rows[0], {row["label"]: row for row in fit.rows}
    counts = {row.label: row.plural for row in CLASSES}
    rows = [
        {"class": label, "result": result, "rigd": found, "truth": true}
        for label in B
        for result, found, true in (
            ("particles", event[counts[label]], truth.particles[label]),
            ("water, mm", event[f"{label}_accumulation_mm"], truth.water_mm[label]),
            (f"B of Z = B R^{BETA}", relations[label]["B"], B[label]),
        )
    ]
    print_events(events)
    print()
    print_rows(rows, list(rows[0]), Format.TABLE)
    write_report(Database(db), settings, picture, events.spans[0])
    note(f"The event is drawn in {picture}. To browse: rigd web --db {db}")
