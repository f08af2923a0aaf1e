"""A thousandth of a winter onto a thousandth of its disk, with default settings. Needs root.

The sightings are those of a simulated storm, put through the pipeline once and stored again and
again at later times, by the daemon's own writer.
"""

import shutil
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.figures import Figure, report
from benchmarks.material import SEED, scratch
from rigd.classifier.model import load_model
from rigd.pipeline.claim import new_run
from rigd.pipeline.steps import Pipeline
from rigd.settings import Settings, StoreSettings
from rigd.simulation.storm import Storm, render
from rigd.store import queues
from rigd.store.batch import Batch
from rigd.store.budget import WINTER_SIGHTINGS
from rigd.store.database import Database
from rigd.store.writer import Writer
from tests.damage import mounted
from tests.rig import one

SCALE, DISK_MB, STORMS = 1000, 250, 50
LAP_FRAMES, FRAME_US, STORM_US = 120, 33_333, 3 * 86_400_000_000
LATE_FRAME = 50_000_000  # frames and tracks have numbers as long as at a winter's end


def one_lap(settings: Settings) -> Batch:
    pipeline = Pipeline(settings, load_model(None), LATE_FRAME)
    for frame, _ in render(Storm(seed=SEED, particles_per_frame=10), LAP_FRAMES):
        pipeline.feed(frame)
    pipeline.flush()
    return pipeline.take_batch()


def later(lap: Batch, laps: int, by_us: int) -> Batch:
    tracks = [row["track"] for row in lap.particles]
    shifts = {"frame": laps * LAP_FRAMES, "time_us": by_us}
    shifts["track"] = laps * (max(tracks) - min(tracks) + 1)
    batch = Batch(crops=lap.crops, next_frame=lap.next_frame + shifts["frame"])
    batch.particles = [row | {k: row[k] + by for k, by in shifts.items()} for row in lap.particles]
    for minute in lap.minutes.values():
        first_us, last_us = minute.first_us + by_us, minute.last_us + by_us
        moved = replace(minute, first_us=first_us, last_us=last_us)
        batch.minutes[first_us - first_us % 60_000_000] = moved
    return batch


def measure() -> Iterator[Figure]:
    with scratch() as folder, mounted(folder / "disk", DISK_MB) as disk:
        # The reserve is the one thing that does not scale by itself. The log's 4 MB do not either.
        settings = Settings(store=StoreSettings(path=disk / "rigd.db", keep_free_mb=1))
        lap, db = one_lap(settings), settings.store.path
        laps = -(-WINTER_SIGHTINGS // SCALE // len(lap.particles))
        began, storm_of = {}, np.arange(laps) * STORMS // laps
        with Database(db, create=True).held_open() as database:
            writer = Writer(database, new_run("winter", settings, load_model(None), 0), settings)
            for number, storm in enumerate(storm_of.tolist()):
                by_us = number * LAP_FRAMES * FRAME_US + storm * STORM_US
                writer.commit([later(lap, number, by_us)], finished=number == laps - 1)
                began.setdefault(writer.budget.keeping.name, 500 * number / laps)
            while writer.tally():
                pass
            random = np.random.default_rng(SEED)
            with database.read() as connection:
                draws = [queues.drawn_at_random(connection, 24, random) for _ in range(40)]
        used_mb, rows = (
            shutil.disk_usage(disk).used / 1e6,
            one(db, "SELECT count(*) FROM particles"),
        )
        row_bytes = one(db, "SELECT sum(pgsize) FROM dbstat WHERE name LIKE 'particles%'") / rows
        last_storm = int(np.searchsorted(storm_of, STORMS - 1)) * len(lap.particles)
        pictured = one(db, "SELECT count(*) FROM crops WHERE particle_id > ?", last_storm)
        tracks = one(db, "SELECT count(*) FROM particles WHERE step = 0 AND id > ?", last_storm)
    yield Figure(
        f"500 hours at ten particles a frame, scaled by {SCALE}, onto {DISK_MB} MB",
        f"{used_mb:.0f} MB used; all {rows} rows kept, at {row_bytes:.0f} B each",
        "fits",
        rows == laps * len(lap.particles),
    )
    stages = "; ".join(f"{name} from hour {hour:.0f}" for name, hour in began.items())
    yield Figure("What was kept", stages)
    yield Figure(
        f"The last of {STORMS} storms",
        f"{pictured} crops, of {pictured / tracks:.1%} of its particles",
        "some",
        pictured > 0,
    )
    ids = [crop.particle_id for draw in draws for crop in draw]
    fifths = np.histogram(ids, 5, (0, rows))[0] / len(ids)
    yield Figure(
        f"{len(ids)} crops from the random queue, by fifth of the winter",
        ", ".join(f"{share:.0%}" for share in fifths),
        "20% each",
        bool(np.all(abs(fifths - 0.2) < 0.05)),
    )


if __name__ == "__main__":
    report(measure())
