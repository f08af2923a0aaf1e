"""Hours of snowfall as camera, radar and gauge would record them, with planted Z–R relations.

The camera takes a frame a minute. It shows the type of snow only: how many particles it holds
does not follow the gauge.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from rigd.classes import GRAUPEL, SNOWFLAKE
from rigd.records import Frame
from rigd.simulation.storm import Storm, Truth, render
from rigd.times import MINUTE_US, format_time

SPELL_MIN = 40
SCATTER = 0.04  # σ of log₁₀ of either instrument's reading, about 0.4 dB
SCATTER_LASTS_MIN = 10


@dataclass(frozen=True, slots=True)
class Weather:
    """A type of snow. Its relation is made up for testing, and describes no real snow."""

    label: str
    graupel_share: float
    b: float
    beta: float


WEATHERS = (
    Weather(SNOWFLAKE, 0, 400, 1.8),
    Weather(GRAUPEL, 1, 100, 1.3),
    Weather("mixed", 0.5, 200, 1.5),
)


def weather_at(minute: int) -> Weather:
    """The types take turns, a spell each."""
    return WEATHERS[minute // SPELL_MIN % len(WEATHERS)]


def render_campaign(storm: Storm, minutes: int) -> Iterator[tuple[Frame, list[Truth]]]:
    """A frame in the middle of each minute, from the camera that `storm` describes."""
    films = {
        weather: render(replace(storm, fps=1 / 60, graupel_share=weather.graupel_share))
        for weather in WEATHERS
    }
    particles = 0
    for minute in range(minutes):
        frame, truths = next(films[weather_at(minute)])
        yield (
            Frame(frame.pixels, _minute_us(storm, minute) + MINUTE_US // 2),
            [t._replace(frame=minute, particle=particles + i) for i, t in enumerate(truths)],
        )
        particles += len(truths)


def write_series(folder: Path, storm: Storm, minutes: int) -> None:
    """radar.csv and gauge.csv, stamped at the end of each minute, and relations.csv."""
    rng = np.random.default_rng([storm.seed, 3])
    # Rising and falling within each spell gives every type a wide range of R.
    phase = np.cumsum(rng.uniform(0.5, 1.5, minutes)) * 2 * np.pi / (1.3 * SPELL_MIN)
    rate_mm_h = 1.3 * 10 ** (0.5 * np.sin(phase))
    b, beta = np.array([(w.b, w.beta) for w in map(weather_at, range(minutes))]).T
    dbz = 10 * (np.log10(b * rate_mm_h**beta) + _scatter(minutes, rng))
    amount_mm = rate_mm_h * 10 ** _scatter(minutes, rng) / 60
    ends = [format_time(_minute_us(storm, minute + 1)) for minute in range(minutes)]
    tables = {
        "radar.csv": ["time,dbz", *map("{},{:.2f}".format, ends, dbz)],
        "gauge.csv": ["time,amount_mm", *map("{},{:.4f}".format, ends, amount_mm)],
        "relations.csv": ["label,B,beta", *(f"{w.label},{w.b},{w.beta}" for w in WEATHERS)],
    }
    for name, lines in tables.items():
        (folder / name).write_text("\n".join(lines) + "\n")


def _minute_us(storm: Storm, minute: int) -> int:
    return (storm.start_us // MINUTE_US + minute) * MINUTE_US


def _scatter(minutes: int, rng: Generator) -> NDArray[np.float64]:
    """Errors that last a while, as a real instrument's do."""
    kernel = np.full(SCATTER_LASTS_MIN, SCATTER_LASTS_MIN**-0.5)
    return np.convolve(rng.normal(0, SCATTER, minutes + len(kernel) - 1), kernel, "valid").astype(
        float
    )
