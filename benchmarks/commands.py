"""Commands by the clock, start-up included, on small inputs and on large ones."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.figures import Figure, report
from benchmarks.material import SEED, cost_of, scratch
from benchmarks.season_database import season
from rigd.classifier.model import load_model
from rigd.pipeline.claim import new_run
from rigd.pipeline.steps import Pipeline
from rigd.settings import Settings
from rigd.simulation.storm import Storm, render
from rigd.store.database import Database
from rigd.store.writer import Writer
from rigd.times import now_us
from tests.rig import Rig

SIM_FRAMES = Path(__file__).parents[1] / "sim_frames"


def usual_s(*arguments: object) -> float:
    return median(cost_of(*arguments, exits=(0, 1, 2)).wall_s for _ in range(5))


def quick_commands(folder: Path) -> Iterator[Figure]:
    took_s = usual_s("--help")
    yield Figure("`rigd --help`", f"{took_s:.2f} s", "< 0.5 s", took_s < 0.5)
    with Rig(folder, {"kind": "replay", "path": SIM_FRAMES, "loop": True}) as rig:
        rig.stores_more()
        running_s = usual_s("status", "--config", rig.config)
        rig.stop()
    stopped_s = usual_s("status", "--config", rig.config)
    measured = f"{running_s:.2f} s; {stopped_s:.2f} s with the daemon stopped"
    yield Figure("`rigd status`", measured, "< 0.5 s", max(running_s, stopped_s) < 0.5)
    yield Figure("`rigd check`", f"{usual_s('check', '--config', rig.config):.1f} s")
    yield Figure("`rigd demo`", f"{cost_of('demo', folder / 'demo').wall_s:.1f} s")


def recording_commands(folder: Path, frames: int) -> dict[str, float]:
    db = "--db", folder / "a.db"
    commands = {
        "simulate": [folder / "frames", "--frames", frames, "--seed", SEED],
        "replay": [folder / "frames", *db],
        "events": db,
        "report": [*db, "--out", folder / "a.png"],
        "export crops": [*db, "--out", folder / "crops"],
        "archive": [*db, "--to", folder / "old.db", "--before", "2100-01-01"],
    }
    return {name: cost_of(*name.split(), *rest).wall_s for name, rest in commands.items()}


def write_rates(folder: Path) -> Figure:
    """Real batches, committed turn about to an empty database and to the season."""
    model = load_model(None)
    pipeline, batches = Pipeline(Settings(), model), []
    for number, (frame, _) in enumerate(render(Storm(seed=SEED, start_us=now_us()), 1200), 1):
        pipeline.feed(frame)
        if number % 12 == 0:
            batches.append(pipeline.take_batch())
    empty = Database(folder / "empty.db", create=True)
    full = Database(Path(shutil.copy(season(), folder / "season.db")))
    with empty.held_open(), full.held_open():
        run = new_run("benchmark", Settings(), model, now_us())
        writers, spent_s = [Writer(empty, run), Writer(full, run)], [0.0, 0.0]
        for lap in range(6):
            for index, writer in enumerate(writers):
                began_s = time.perf_counter()
                for batch in batches:
                    writer.commit([batch])
                spent_s[index] += (time.perf_counter() - began_s) * (lap > 0)  # the copy settles
    rates = [5 * pipeline.account.totals.sightings / seconds for seconds in spent_s]
    return Figure(
        "Sightings with crops committed a second: empty database, 20-million-row season",
        f"{rates[0]:,.0f} and {rates[1]:,.0f}",
        "within 20%",
        rates[1] > 0.8 * rates[0],
    )


def measure() -> Iterator[Figure]:
    with scratch() as folder:
        yield write_rates(folder)
        yield from quick_commands(folder)
    with scratch() as small, scratch() as large:
        few, many = recording_commands(small, 30), recording_commands(large, 3000)
    for name in few:
        yield Figure(
            f"`rigd {name}`, 30 and 3,000 frames", f"{few[name]:.1f} s and {many[name]:.1f} s"
        )


if __name__ == "__main__":
    report(measure())
