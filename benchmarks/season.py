"""Events, plots and exports on a season of 20 million sightings, while the daemon writes to it."""

import io
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.figures import Figure, report
from benchmarks.season_database import season
from rigd.plots.report import write_report
from rigd.products.events import read_events
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.times import now_us
from tests.rig import Rig, one, until

RIGD = (sys.executable, "-m", "rigd")
SIM_FRAMES = Path(__file__).parents[1] / "sim_frames"
REVIEWS = 500
PATIENCE_S = 1800


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        database = Database(Path(shutil.copy(season(), folder)))
        _review_at_random(database)
        started_us = now_us()
        camera = {"kind": "replay", "path": SIM_FRAMES, "loop": True}
        with Rig(folder, camera, database.path) as rig:
            until(lambda: one(rig.db, "SELECT max(time_us) FROM particles") > started_us)
            took_s = _median_s(lambda: _run("events", "--db", database.path))
            yield Figure("`rigd events` on the season", f"{took_s:.2f} s", "< 2 s", took_s < 2)
            yield from _views(database)
        for what in ("series.nc", "series.csv", "spectra.csv", "particles.csv", "sightings.csv"):
            out, began_s = folder / what, time.monotonic()
            peak_mb = _run("export", out.stem, "--db", database.path, "--out", out)
            measured = (
                f"{peak_mb:.0f} MB of memory; {out.stat().st_size / 1e6:.0f} MB written"
                f" in {time.monotonic() - began_s:.0f} s"
            )
            yield Figure(f"Export the season's {what}", measured, "< 500 MB", peak_mb < 500)
            out.unlink()


def _views(database: Database) -> Iterator[Figure]:
    settings = Settings()
    longest = max(read_events(database, settings).spans, key=lambda s: s.until_us - s.since_us)
    views = {
        "List the season's events": lambda: read_events(database, settings),
        "Draw its longest event": lambda: write_report(database, settings, io.BytesIO(), longest),
    }
    for name, view in views.items():
        took_s = _median_s(view)
        yield Figure(f"{name}, in a running process", f"{took_s:.2f} s", "< 0.5 s", took_s < 0.5)


def _review_at_random(database: Database) -> None:
    """Reviews that agree with the model: only the cost of the calibration matters here."""
    with database.write() as connection:
        connection.exec_driver_sql(
            "INSERT INTO reviews SELECT id, label, 'random', time_us FROM particles"
            " WHERE id IN (SELECT particle_id FROM crops ORDER BY random() LIMIT ?)",
            (REVIEWS,),
        )


def _run(*arguments: object) -> float:
    """Run a command to its end, and give the most memory that it was seen to hold, in MB."""
    process = psutil.Popen([*RIGD, *map(str, arguments)], stdout=subprocess.DEVNULL)
    peak_bytes, give_up_s = 0, time.monotonic() + PATIENCE_S
    while process.poll() is None and time.monotonic() < give_up_s:
        with suppress(psutil.NoSuchProcess):
            peak_bytes = max(peak_bytes, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode != 0:
        with suppress(psutil.NoSuchProcess):
            process.kill()
        raise RuntimeError(f"rigd {arguments[0]} failed")
    return peak_bytes / 1e6


def _median_s(work: Callable[[], object]) -> float:
    times_s = []
    for _ in range(5):
        began_s = time.monotonic()
        work()
        times_s.append(time.monotonic() - began_s)
    return sorted(times_s)[2]


if __name__ == "__main__":
    report(measure())
