"""Steady snowfall in front of the camera, frame by frame, with the truth about every sighting."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from rigd.classes import CLASSES, GRAUPEL, LABELS, SNOWFLAKE
from rigd.records import Box, Frame, Image
from rigd.simulation import beads
from rigd.simulation.beads import Array, Body
from rigd.simulation.growth import grow
from rigd.simulation.optics import Light, Picture, photograph
from rigd.simulation.sensor import Sensor
from rigd.times import SECOND_US

_LAWS = {row.label: row.law for row in CLASSES}
_SPEED_SCATTER = 0.12  # σ of the logarithm of speed about the law
_DRIFT_M_S = 0.03  # σ of a particle's sideways speed about the wind
_FLUTTER_MM = {SNOWFLAKE: 1.5, GRAUPEL: 0.3}  # the widest swing about a straight path
_SPIN_RAD_S = {SNOWFLAKE: 2.0, GRAUPEL: 4.0}  # σ about each axis
_RIMING = {
    SNOWFLAKE: (0.3, 0.45),
    GRAUPEL: (0.95, 1),
}  # clear cases, so that the true class is plain
_REACH = 0.75  # the furthest that a body reaches from its centre, as a share of its size
_EXPOSURE_S = 1e-4
_SIZE_STEP = 1.5  # bodies are grown at sizes this far apart, and scaled in between
_BODIES_PER_SIZE = 8


@dataclass(frozen=True, slots=True)
class Sizes:
    """N(D) ∝ exp(−D / scale_mm) between two limits. D is in 3-D: a picture shows a little less."""

    smallest_mm: float
    largest_mm: float
    scale_mm: float = 2.0

    def quantile_mm(self, share: float) -> float:
        kept = -math.expm1((self.smallest_mm - self.largest_mm) / self.scale_mm)
        return self.smallest_mm - self.scale_mm * math.log1p(-share * kept)


@dataclass(frozen=True, slots=True)
class Storm:
    """The weather and the camera. The same description always gives the same frames."""

    seed: int = 0
    width: int = 1280
    height: int = 960
    fps: float = 30
    pixel_mm: float = 0.1
    start_us: int = 1_800_000_000 * SECOND_US  # 2027-01-15T08:00:00Z
    particles_per_frame: float = 10  # the mean number whose centre is in the frame
    graupel_share: float = 0.3  # of those in the air; more of those that fall through
    snowflake_sizes: Sizes = Sizes(2.5, 12, 2.0)
    graupel_sizes: Sizes = Sizes(1.5, 5, 1.0)
    wind_m_s: float = 0  # towards the right
    gain: float = 1  # 0.3 is dim, and 2 saturates most particles
    noise: float = 2  # σ in grey levels
    background: float = 12
    blur_px: tuple[float, float] = (0.5, 1.0)  # each particle's σ is between these
    fixed_objects: tuple[Box, ...] = ()  # bright ellipses that never move
    hot_pixels: int = 0

    def volume_m3(self, depth_mm: float = 250) -> float:
        """The volume that holds the sightings whose centre is in the frame."""
        return self.width * self.height * self.pixel_mm**2 * depth_mm * 1e-9


class Truth(NamedTuple):
    """One sighting. The box is the part inside the frame; the sizes are the whole particle's."""

    frame: int
    particle: int
    label: str
    x: int
    y: int
    width: int
    height: int
    pixel_count: int  # pixels at least half covered, before blur
    max_dimension_mm: float  # across those pixels
    fall_speed_m_s: float
    cut: bool  # by the border
    centre_in_frame: bool  # these are a fair sample of Storm.volume_m3, whatever their size

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.width, self.height)


class _Flight(NamedTuple):
    label: str
    size_mm: float
    origin_px: Array  # where its straight path is at time 0
    velocity_px_s: Array


class _Faller(NamedTuple):
    number: int
    flight: _Flight
    body: Body
    light: Light
    spin_rad_s: Array
    flutter: tuple[float, float, float]  # amplitude in pixels, radians a second, phase


def render(storm: Storm, frames: int | None = None) -> Iterator[tuple[Frame, list[Truth]]]:
    """Each frame with its sightings; without end if `frames` is None."""
    sensor = Sensor(
        (storm.height, storm.width),
        storm.background,
        storm.noise,
        storm.fixed_objects,
        storm.hot_pixels,
        np.random.default_rng([storm.seed, 0]),
    )
    for index, fallers in enumerate(itertools.islice(_snowfall(storm), frames)):
        time_s = index / storm.fps
        pictures, truths = [], []
        for faller in fallers:
            amplitude_px, rate, phase = faller.flutter
            x, y = _position_px(faller.flight, time_s)
            x += amplitude_px * math.sin(rate * time_s + phase)
            reach_px = _REACH * faller.flight.size_mm / storm.pixel_mm + 3 * faller.light.blur_px
            if min(x, y, storm.width - x, storm.height - y) < -reach_px:
                continue
            body = beads.turned(faller.body, beads.rotation(faller.spin_rad_s * time_s))
            pictures.append(photograph(body, x, y, storm.pixel_mm, faller.light))
            centre_in_frame = bool(0 <= x < storm.width and 0 <= y < storm.height)
            if truth := _truth(storm, index, faller, pictures[-1], centre_in_frame):
                truths.append(truth)
        yield Frame(sensor.expose(pictures), storm.start_us + round(time_s * SECOND_US)), truths


def _snowfall(storm: Storm) -> Iterator[list[_Faller]]:
    """The particles in and around each frame.

    For every frame a whole new Poisson population is drawn, and only those join that would have
    been outside a frame ago. The concentration so stays uniform at every speed and in any wind.
    """
    rng = np.random.default_rng([storm.seed, 1])
    largest_mm = max(storm.snowflake_sizes.largest_mm, storm.graupel_sizes.largest_mm)
    margin_px = (_REACH * largest_mm + max(_FLUTTER_MM.values())) / storm.pixel_mm
    low, high = -margin_px, np.array([storm.width, storm.height]) + margin_px
    mean_count = storm.particles_per_frame * np.prod(high - low) / (storm.width * storm.height)

    def near(flight: _Flight, time_s: float) -> bool:
        x, y = _position_px(flight, time_s)
        return bool(low <= x < high[0] and low <= y < high[1])

    @cache
    def grown(label: str, step: int, variant: int) -> Body:
        key = [storm.seed, 2, LABELS.index(label), step % 256, variant]
        chance = np.random.default_rng(key)
        return grow(label, _SIZE_STEP**step, chance.uniform(*_RIMING[label]), chance)

    numbers = itertools.count()
    fallers: list[_Faller] = []
    for index in itertools.count():
        time_s = index / storm.fps
        fallers = [faller for faller in fallers if near(faller.flight, time_s)]
        for position_px in rng.uniform(low, high, (rng.poisson(mean_count), 2)):
            flight = _flight(storm, position_px, time_s, rng)
            if index == 0 or not near(flight, time_s - 1 / storm.fps):
                fallers.append(_faller(storm, next(numbers), flight, grown, rng))
        yield fallers


def _flight(storm: Storm, position_px: Array, time_s: float, rng: Generator) -> _Flight:
    label = GRAUPEL if rng.random() < storm.graupel_share else SNOWFLAKE
    sizes = storm.graupel_sizes if label == GRAUPEL else storm.snowflake_sizes
    size_mm, law = sizes.quantile_mm(rng.random()), _LAWS[label]
    fall_m_s = law.speed_m_s * size_mm**law.speed_exponent * rng.lognormal(0, _SPEED_SCATTER)
    velocity = np.array([rng.normal(storm.wind_m_s, _DRIFT_M_S), fall_m_s]) * 1000 / storm.pixel_mm
    return _Flight(label, size_mm, position_px - velocity * time_s, velocity)


def _position_px(flight: _Flight, time_s: float) -> Array:
    return flight.origin_px + flight.velocity_px_s * time_s


def _faller(
    storm: Storm,
    number: int,
    flight: _Flight,
    grown: Callable[[str, int, int], Body],
    rng: Generator,
) -> _Faller:
    step = round(math.log(flight.size_mm, _SIZE_STEP))
    body = grown(flight.label, step, int(rng.integers(_BODIES_PER_SIZE)))
    body = beads.scaled(
        beads.turned(body, beads.any_rotation(rng)), flight.size_mm / _SIZE_STEP**step
    )
    light = Light(
        brightness=storm.gain * rng.uniform(160, 250),
        blur_px=rng.uniform(*storm.blur_px),
        smear_px=flight.velocity_px_s[1] * _EXPOSURE_S,
    )
    spin = rng.normal(0, _SPIN_RAD_S[flight.label], 3)
    amplitude_px = rng.uniform(0, _FLUTTER_MM[flight.label]) / storm.pixel_mm
    flutter = amplitude_px, math.tau * rng.uniform(2, 5), rng.uniform(0, math.tau)
    return _Faller(number, flight, body, light, spin, flutter)


def _truth(
    storm: Storm, frame: int, faller: _Faller, picture: Picture, centre_in_frame: bool
) -> Truth | None:
    covered: Image = (picture.coverage >= 0.5).view(np.uint8)
    left, top = max(-picture.x, 0), max(-picture.y, 0)
    seen = covered[top : max(storm.height - picture.y, 0), left : max(storm.width - picture.x, 0)]
    if not seen.any():
        return None
    x, y, width, height = cv2.boundingRect(seen)
    x, y = x + left + picture.x, y + top + picture.y
    hull = cv2.convexHull(cv2.findNonZero(covered)).reshape(-1, 2)
    across_px = math.sqrt(((hull[:, None] - hull) ** 2).sum(axis=2).max()) + 0.5
    return Truth(
        frame,
        faller.number,
        faller.flight.label,
        x,
        y,
        width,
        height,
        pixel_count=cv2.countNonZero(covered),
        max_dimension_mm=round(across_px * storm.pixel_mm, 4),
        fall_speed_m_s=round(float(faller.flight.velocity_px_s[1]) * storm.pixel_mm / 1000, 4),
        cut=min(x, y, storm.width - x - width, storm.height - y - height) == 0,
        centre_in_frame=centre_in_frame,
    )
