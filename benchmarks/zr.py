"""How often Z–R intervals cover a planted truth, and how fast a season is read and fitted."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.figures import Figure, report
from rigd.instruments.gauge import read_gauge
from rigd.instruments.radar import read_radar
from rigd.instruments.readings import Readings
from rigd.instruments.source import Source
from rigd.settings import Settings
from rigd.simulation.campaign import WEATHERS, Weather, weather_at, write_series
from rigd.simulation.storm import Storm
from rigd.store.database import Database
from rigd.times import ALL_TIME, MINUTE_US, Span
from rigd.weather.events import EventRule
from rigd.zr.fit import Method, Pairs, Relation, TooLittleData, fit
from rigd.zr.relations import fit_relations, read_windows
from rigd.zr.windows import Pairing, join

TRUTH = Relation(200, 1.6)


class Trial(NamedTuple):
    windows: int
    events: int = 1
    memory: float = 0.7  # correlation of an error with the window before's
    event_bias: float = 0  # σ of log₁₀ of what each event adds to either instrument


TRIALS = {
    "2 hours": Trial(24, memory=0.5),
    "12 hours, independent errors": Trial(144, memory=0),
    "12 hours": Trial(144),
    "5 events, each with its own bias": Trial(200, 5, event_bias=0.08),
    "20 events, each with its own bias": Trial(600, 20, event_bias=0.08),
}


def planted_pairs(
    seed: int,
    windows: int,
    events: int = 1,
    memory: float = 0.7,
    event_bias: float = 0,
    scatter: float = 0.08,
) -> Pairs:
    rng = np.random.default_rng(seed)
    event = np.sort(rng.choice(events, windows, p=rng.dirichlet(np.full(events, 3))))

    def wandering(kept: float) -> np.ndarray:
        return lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=windows + 100))[100:]

    def error() -> np.ndarray:
        return 10 ** (scatter * wandering(memory) + event_bias * rng.normal(size=events)[event])

    rate = 10 ** (0.4 * wandering(0.8))
    return Pairs(TRUTH.reflectivity(rate) * error(), rate * error(), event)


def coverage(trial: Trial, seeds: Iterable[int]) -> list[float]:
    """The share of fits whose interval holds β, B, and B under a fixed β."""
    hits = []
    for seed in seeds:
        pairs = planted_pairs(seed, *trial)
        with suppress(TooLittleData):
            free, fixed = fit(pairs, Method()), fit(pairs, Method(TRUTH.beta))
            low, high = np.transpose([free.beta_interval, free.b_interval, fixed.b_interval])
            truth = np.array([TRUTH.beta, TRUTH.b, TRUTH.b])
            hits.append((low <= truth) & (truth <= high))
    return list(np.mean(hits, axis=0))


def _through_the_pipeline(recordings: int = 4, series_each: int = 100) -> Iterator[Figure]:
    """Rendered snow is classified once, and meets many radars and gauges with fresh errors."""
    found: dict[Weather, list[tuple[float, float, bool, bool]]] = {w: [] for w in WEATHERS}
    for recording in range(recordings):
        with tempfile.TemporaryDirectory() as name:
            folder, db = Path(name, "storm"), Path(name, "rigd.db")
            size = ("--hours", "6", "--width", "640", "--height", "480", "--particles", "6")
            for command in (
                ("simulate", folder, *size, "--seed", str(100 + recording)),
                ("replay", folder, "--db", db),
            ):
                command = (sys.executable, "-m", "rigd", *command)
                subprocess.run(command, check=True, capture_output=True, timeout=600)
            for seed in range(recording * series_each, (recording + 1) * series_each):
                write_series(folder, Storm(seed), 360)
                windows, _ = read_windows(
                    Database(db), Settings(), *_read(folder), Pairing(), ALL_TIME, EventRule()
                )
                fits = fit_relations(windows, Method()).fitted
                for weather in (w for w in WEATHERS if w.label in fits):
                    one = fits[weather.label]
                    (b_low, b_high), (low, high) = one.b_interval, one.beta_interval
                    hits = b_low <= weather.b <= b_high, low <= weather.beta <= high
                    found[weather].append((*one.relation, *hits))
    for weather, trials in found.items():
        b, beta, b_share, beta_share = np.mean(trials, axis=0)
        yield Figure(
            f"Planted {weather.label} {weather.b} R^{weather.beta}, through replay (simulated)",
            f"{b:.0f} R^{beta:.2f}; B covered in {b_share:.1%} and β in {beta_share:.1%}"
            f" of {len(trials)}",
            "≥ 90%",
            min(b_share, beta_share) >= 0.9,
        )


def _read(folder: Path) -> tuple[Readings, Readings]:
    radar = read_radar(Source("radar", (folder / "radar.csv",)))
    return radar, read_gauge(Source("gauge", (folder / "gauge.csv",)))


def _timed(days: int) -> Iterator[Figure]:
    storm, count = Storm(), days * 1440
    with tempfile.TemporaryDirectory() as name:
        write_series(Path(name), storm, count)
        started = time.process_time()
        radar, gauge = _read(Path(name))
        reading_s = time.process_time() - started
    yield Figure(f"Read radar and gauge, {count:,} rows each", f"{reading_s:.2f} s")

    minute_us = storm.start_us + MINUTE_US * np.arange(count)
    share = np.array([weather_at(minute).graupel_share for minute in range(count)])
    minutes = pd.DataFrame(
        {
            "frames": 1800,
            "snowflake_sightings": 100 * (1 - share),
            "graupel_sightings": 100 * share,
        },
        pd.to_datetime(minute_us, unit="us", utc=True),
    )
    events = [Span(start, start + 1440 * MINUTE_US) for start in minute_us[::1440]]
    started = time.process_time()
    fit_relations(join(radar, gauge, minutes, events, Pairing()), Method())
    yield Figure(f"Join and fit {count:,} minutes", f"{time.process_time() - started:.2f} s")


def measure() -> Iterator[Figure]:
    for name, trial in TRIALS.items():
        shares = coverage(trial, range(1000, 2000))
        yield Figure(
            f"95% intervals that cover β, B, and B at fixed β: {name} (simulated)",
            ", ".join(f"{share:.1%}" for share in shares),
            "≥ 90%",
            min(shares) >= 0.9,
        )
    yield from _through_the_pipeline()
    for days in (1, 180):
        yield from _timed(days)


if __name__ == "__main__":
    report(measure())
