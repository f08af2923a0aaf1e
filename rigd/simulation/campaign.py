"""Hours of precipitation as camera, radar and gauge would record it, with planted Z–R relations.

The camera takes a frame, or a short burst, each minute. So few frames of a real sampling volume
would hold almost nothing, so its view is given whatever depth makes its particles weigh what the
gauge catches.
"""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from rigd.classes import GRAUPEL, LABELS, RAINDROP, SNOWFLAKE
from rigd.errors import RigdError
from rigd.records import Floats, Frame
from rigd.simulation.kinds import Sizes
from rigd.simulation.storm import DEPTH_MM, Storm, Truth, render
from rigd.times import MINUTE_US, SECOND_US, format_time

SPELL_MIN = 40
SCATTER_LASTS_MIN = 10
NUMBER_SWING, SIZE_SWING = 1.7, 1.25  # factors either way, which swing the rate about threefold
WINTER_DROPS = Sizes(0.8, 2.5, 0.4)  # so many of which bring about as much water as graupel
USUAL_MM_H = 1.5  # of a mixture of snowflakes and graupel


@dataclass(frozen=True, slots=True)
class Weather:
    """A type of precipitation. Its relation is made up for testing."""

    label: str
    b: float
    beta: float
    graupel_share: float = 0
    rain_share: float = 0

    def of(self, storm: Storm, level: float = 0) -> Storm:
        """Heavier precipitation, up to level 1, has both more and larger particles."""
        scale = SIZE_SWING**level
        usual = {label: storm.sizes_of(label) for label in LABELS} | {RAINDROP: WINTER_DROPS}
        sizes: dict[str, Any] = {
            f"{label}_sizes": Sizes(*(scale * mm for mm in astuple(s)))
            for label, s in usual.items()
        }
        return replace(
            storm,
            graupel_share=self.graupel_share,
            rain_share=self.rain_share,
            particles_per_frame=storm.particles_per_frame * NUMBER_SWING**level,
            **sizes,
        )


MIXTURE = Weather("mixed", 200, 1.5, graupel_share=0.5)
SNOWS = (Weather(SNOWFLAKE, 400, 1.8), Weather(GRAUPEL, 100, 1.3, graupel_share=1), MIXTURE)
RAIN = Weather("rain", 300, 1.6, rain_share=1)


class Draws(NamedTuple):
    """What chance decides, by minute."""

    levels: list[float]  # of the precipitation, from −1 to 1
    radar_error_db: Floats
    gauge_error_db: Floats


@dataclass(frozen=True, slots=True)
class Campaign:
    """The same description always gives the same frames and readings."""

    storm: Storm  # the camera, and the median number of particles in a frame
    hours: int
    burst: int = 1  # frames each minute, at the storm's frame rate
    rain_hours: int = 0  # in the middle
    radar_scatter_db: float = 0.4  # σ of each minute's reading
    gauge_scatter_db: float = 0.4

    def __post_init__(self) -> None:
        if self.rain_hours > self.hours:
            raise RigdError(f"--rain-hours is {self.rain_hours}: give {self.hours} at most")
        if (self.burst - 1) / self.storm.fps >= 60:
            raise RigdError(f"a burst of {self.burst} frames outlasts its minute: give fewer")
        if np.isnan(self.radar_scatter_db + self.gauge_scatter_db):
            raise RigdError("an instrument's scatter is not a number: give it in dB")
        if not self.storm.particles_per_frame:
            raise RigdError("with no particles there is no snowfall: give --particles above 0")

    @property
    def minutes(self) -> int:
        return 60 * self.hours

    @property
    def depth_mm(self) -> float:
        return round(DEPTH_MM * MIXTURE.of(self.storm).rate_mm_h() / USUAL_MM_H, 3)

    def weathers(self) -> list[Weather]:
        """By minute. The types of snow take turns, a spell each."""
        weathers = [SNOWS[minute // SPELL_MIN % len(SNOWS)] for minute in range(self.minutes)]
        first, count = (self.hours - self.rain_hours) // 2 * 60, self.rain_hours * 60
        weathers[first : first + count] = [RAIN] * count
        return weathers

    def draws(self) -> Draws:
        rng = np.random.default_rng([self.storm.seed, 3])
        # Rising and falling within each spell gives every type a wide range of R.
        phase = rng.uniform(0.5, 1.5, self.minutes).cumsum() * 2 * np.pi / (1.3 * SPELL_MIN)
        radar, gauge = (lasting_errors(self.minutes, rng) for _ in range(2))
        levels = np.sin(phase).round(1).tolist()
        return Draws(levels, self.radar_scatter_db * radar, self.gauge_scatter_db * gauge)

    def truth(self) -> tuple[Floats, Floats]:
        """Z in mm⁶ m⁻³ and R in mm/h, by minute."""
        states = list(zip(self.weathers(), self.draws().levels, strict=True))
        depth_mm, truths = self.depth_mm, {}
        for weather, level in set(states):
            rate_mm_h = weather.of(self.storm, level).rate_mm_h(depth_mm)
            truths[weather, level] = weather.b * rate_mm_h**weather.beta, rate_mm_h
        z, rates_mm_h = np.array([truths[state] for state in states]).T
        return z, rates_mm_h

    def minute_us(self, minute: int) -> int:
        return (self.storm.start_us // MINUTE_US + minute) * MINUTE_US


def render_campaign(campaign: Campaign) -> Iterator[tuple[Frame, list[Truth]]]:
    """Each minute's frames, around its middle."""
    storm, burst, particles = campaign.storm, campaign.burst, 0
    burst_us = round((burst - 1) / storm.fps * SECOND_US)
    for minute, (weather, level) in enumerate(
        zip(campaign.weathers(), campaign.draws().levels, strict=True)
    ):
        now = replace(
            weather.of(storm, level),
            spell=minute,
            start_us=campaign.minute_us(minute) + (MINUTE_US - burst_us) // 2,
        )
        before = particles  # the truth numbers them through the whole campaign
        for frame, own in render(now, burst):
            truths = [
                t._replace(frame=minute * burst + t.frame, particle=before + t.particle)
                for t in own
            ]
            particles = max([particles, *(truth.particle + 1 for truth in truths)])
            yield frame, truths


def write_readings(folder: Path, campaign: Campaign, draws: Draws) -> None:
    """radar.csv and gauge.csv, stamped at each minute's end; the relations; and the settings."""
    z, rate_mm_h = campaign.truth()
    dbz = 10 * np.log10(z) + draws.radar_error_db
    amount_mm = rate_mm_h / 60 * 10 ** (draws.gauge_error_db / 10)
    ends = [format_time(campaign.minute_us(minute + 1)) for minute in range(campaign.minutes)]
    files = {
        "radar.csv": ["time,dbz", *map("{},{:.2f}".format, ends, dbz)],
        "gauge.csv": ["time,amount_mm", *map("{},{:.4f}".format, ends, amount_mm)],
        "relations.csv": ["label,B,beta", *(f"{w.label},{w.b},{w.beta}" for w in SNOWS)],
        "rigd.toml": ["[optics]", f"depth_mm = {campaign.depth_mm}"],
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n")


def lasting_errors(minutes: int, rng: Generator) -> Floats:
    """Of unit variance, and lasting a while as a real instrument's do."""
    kernel = np.full(SCATTER_LASTS_MIN, SCATTER_LASTS_MIN**-0.5)
    return np.convolve(rng.normal(size=minutes + len(kernel) - 1), kernel, "valid").astype(float)
