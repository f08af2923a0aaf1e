"""How near Z–R fits come to a planted truth, and how often their intervals cover it."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.figures import Figure, report
from rigd.api import Rig
from rigd.settings import Settings
from rigd.simulation.campaign import (
    SNOWS,
    Campaign,
    Draws,
    lasting_errors,
    render_campaign,
    write_readings,
)
from rigd.simulation.folders import write_recording
from rigd.simulation.storm import Storm
from rigd.times import MINUTE_US, Span
from rigd.zr.analysis import fit_radar
from rigd.zr.camera import Camera
from rigd.zr.fit import Method, TooLittleData, fit
from rigd.zr.relation import Pairs, Relation

TRUTH = Relation(200, 1.5)
MIN_RATE_MM_H = 0.1


class Trial(NamedTuple):
    """Averages over windows, drawn directly. Scatter is in dB."""

    windows: int
    events: int = 1
    radar_db: float = 0.8
    gauge_db: float | None = 0.8  # None: there is no gauge
    camera_db: float = 1.5
    memory: float = 0.7  # correlation of an error with the window before's
    event_bias_db: float = 0  # σ of what each event adds to each instrument
    median_mm_h: float = 1
    camera_follows: bool = True


TRIALS = {
    "2 hours": Trial(24, memory=0.5),
    "12 hours": Trial(144),
    "5 events, each with its own bias": Trial(200, 5, event_bias_db=0.8),
    "20 events, each with its own bias": Trial(600, 20, event_bias_db=0.8),
    "3 dB in the radar": Trial(600, 10, 3, 0.3),
    "1.5 dB in the gauge": Trial(600, 10, 0.3, 1.5),
    "both": Trial(600, 10, 3, 1.5),
    "both, in snow close to --min-rate": Trial(1200, 20, 3, 2, median_mm_h=0.3),
    "3 dB in the radar, and no gauge": Trial(600, 10, 3, None),
    "3 dB in the radar, and a camera that tells nothing": Trial(600, 10, 3, camera_follows=False),
}


def planted_pairs(seed: int, trial: Trial) -> Pairs:
    rng, count = np.random.default_rng(seed), trial.windows
    event = np.sort(rng.choice(trial.events, count, p=rng.dirichlet(np.full(trial.events, 3))))

    def wandering(kept: float) -> np.ndarray:
        return lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=count + 100))[100:]

    def error(scatter_db: float, memory: float = trial.memory) -> np.ndarray:
        bias_db = trial.event_bias_db * rng.normal(size=trial.events)[event]
        return 10 ** ((scatter_db * wandering(memory) + bias_db) / 10)

    rate, other = (trial.median_mm_h * 10 ** (0.4 * wandering(0.8)) for _ in range(2))
    z = TRUTH.reflectivity(rate) * error(trial.radar_db)
    camera = (rate if trial.camera_follows else other) * error(trial.camera_db, memory=0)
    if trial.gauge_db is None:
        variance = (trial.camera_db / 10 * rng.normal(size=count)) ** 2
        pairs = Pairs(z, camera, event, rate_variance=variance)
    else:
        pairs = Pairs(z, rate * error(trial.gauge_db), event, camera)
    return pairs.where(pairs.rate_mm_h >= MIN_RATE_MM_H)


class Score(NamedTuple):
    beta: float  # the mean
    beta_spread: float  # the standard deviation
    covered: list[float]  # the shares of intervals that hold β, B, and B under a fixed β


def score(trial: Trial, seeds: Iterable[int]) -> Score:
    # A fixed β's B is the one that gives the total, which noise moves off the planted one.
    endless = planted_pairs(0, trial._replace(windows=100_000, events=5000))
    truth = np.array([TRUTH.beta, TRUTH.b, endless.matching_total(TRUTH.beta).b])
    betas, hits = [], []
    for seed in seeds:
        pairs = planted_pairs(seed, trial)
        with suppress(TooLittleData):
            free = fit(pairs, Method(min_rate_mm_h=MIN_RATE_MM_H))
            fixed = fit(pairs, Method(TRUTH.beta))
            low, high = np.transpose([free.beta_interval, free.b_interval, fixed.b_interval])
            betas.append(free.relation.beta)
            hits.append((low <= truth) & (truth <= high))
    return Score(float(np.mean(betas)), float(np.std(betas)), np.mean(hits, axis=0).tolist())


def _through_the_pipeline(folder: Path, repeats: int = 40) -> Iterator[Figure]:
    """A rendered season with a rainy day meets many radars and gauges, each with fresh errors."""
    campaign = Campaign(Storm(100, 480, 360, particles_per_frame=5), hours=72, rain_hours=24)
    write_recording(folder, render_campaign(campaign))
    write_readings(folder, campaign, campaign.draws())
    replay = "replay", folder, "--db", folder / "rigd.db", "--config", folder / "rigd.toml"
    subprocess.run([sys.executable, "-m", "rigd", *replay], check=True, capture_output=True)
    rig, rng = Rig(folder / "rigd.db"), np.random.default_rng(0)
    for radar_db, gauge_db in ((3, 0.4), (0.4, 1.5), (3, 1.5)):
        tables = []
        for _ in range(repeats):
            errors = (db * lasting_errors(campaign.minutes, rng) for db in (radar_db, gauge_db))
            write_readings(folder, campaign, Draws([], *errors))
            tables.append(rig.zr(folder / "radar.csv", folder / "gauge.csv").table)
        for snow in SNOWS:
            fits = pd.concat(tables).loc[snow.label]
            b_covered = ((fits.B_low <= snow.b) & (snow.b <= fits.B_high)).mean()
            beta_covered = ((fits.beta_low <= snow.beta) & (snow.beta <= fits.beta_high)).mean()
            yield Figure(
                f"Planted {snow.label} {snow.b} R^{snow.beta}, through replay, with {radar_db} dB"
                f" in the radar and {gauge_db} in the gauge; intervals that cover B and β",
                f"{fits.B.mean():.0f} R^{fits.beta.mean():.2f} (β ± {fits.beta.std():.2f});"
                f" {b_covered:.0%}, {beta_covered:.0%}",
            )


def _timed(folder: Path, days: int) -> Figure:
    """All but reading the camera's series, in snow that never stops: an event a day."""
    campaign = Campaign(Storm(), hours=24 * days)
    write_readings(folder, campaign, campaign.draws())
    minute_us = campaign.minute_us(0) + MINUTE_US * np.arange(campaign.minutes)
    share = np.array([weather.graupel_share for weather in campaign.weathers()])
    columns = {"frames": 1800, "clear_share": 1.0, "troubles": 0, "precipitation": "snow"}
    columns |= {"rate_mm_h": campaign.truth()[1], "ze_dbz": 20.0, "from_laws": False}
    columns |= {"snowflake_sightings": 100 * (1 - share), "graupel_sightings": 100 * share}
    events = [Span(start, start + 1440 * MINUTE_US) for start in minute_us[::1440]]
    camera = Camera(pd.DataFrame(columns, minute_us), events)
    started = time.process_time()
    with patch("rigd.zr.analysis.read_camera", return_value=camera):
        fit_radar([], Settings(), {"radar": folder / "radar.csv", "gauge": folder / "gauge.csv"})
    return Figure(f"Read, match and fit {days} days", f"{time.process_time() - started:.2f} s")


def measure() -> Iterator[Figure]:
    for name, trial in TRIALS.items():
        beta, spread, covered = score(trial, range(1000, 1200))
        yield Figure(
            f"Planted β = {TRUTH.beta}; intervals that cover β, B, and B at fixed β: {name}",
            f"{beta:.2f} ± {spread:.2f}; " + ", ".join(f"{share:.0%}" for share in covered),
        )
    with tempfile.TemporaryDirectory() as name:
        yield from _through_the_pipeline(Path(name, "storm"))
        yield from (_timed(Path(name), days) for days in (1, 180))


if __name__ == "__main__":
    report(measure())
