"""Steady precipitation before the camera, frame by frame, with the truth about every sighting."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from rigd.classes import GRAUPEL, RAINDROP, SNOWFLAKE
from rigd.records import Box, Frame, Image
from rigd.simulation import beads
from rigd.simulation.beads import Array, Body
from rigd.simulation.drops import DISC, GLARE_POINTS, DropLook, photograph_drop
from rigd.simulation.kinds import (
    BLOWING,
    KINDS,
    SHAPES_PER_SIZE,
    Shape,
    Sizes,
    mass_and_speed,
    shape_of,
)
from rigd.simulation.optics import Light, Picture, outline_size, photograph
from rigd.simulation.sensor import Sensor
from rigd.times import SECOND_US
from rigd.weather.drag import air_at

__all__ = ["DROP_LOOKS", "Sizes", "Storm", "Truth", "render"]

DROP_LOOKS = {"glare": GLARE_POINTS, "disc": DISC}
DEPTH_MM = 250

_MASS_SCATTER = 0.2  # σ of the logarithm of the mass of ice, which scatters speeds by about 12%
_DRIFT_M_S = 0.03  # σ of a particle's sideways speed about the wind
_EDDIES = 0.2  # σ of blowing snow's velocity, as a share of the wind
_REACH = 0.75  # the furthest that a body reaches from its centre, as a share of its size
_EXPOSURE_S = 1e-4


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
    graupel_share: float = 0.3  # of the snow in the air; more of that which falls through
    rain_share: float = 0  # of all in the air
    blowing_per_frame: float = 0  # grains of blowing snow, besides
    snowflake_sizes: Sizes = KINDS[SNOWFLAKE].sizes
    graupel_sizes: Sizes = KINDS[GRAUPEL].sizes
    raindrop_sizes: Sizes = KINDS[RAINDROP].sizes
    mass_factors: Mapping[str, float] = field(default_factory=dict)  # by label, on the law's mass
    drop_look: DropLook = GLARE_POINTS
    altitude_m: float = 0
    wind_m_s: float = 0  # towards the right
    gain: float = 1  # 0.3 is dim, and 2 saturates most particles
    noise: float = 2  # σ in grey levels
    background: float = 12
    blur_px: tuple[float, float] = (0.5, 1.0)  # each particle's σ is between these
    fixed_objects: tuple[Box, ...] = ()  # bright ellipses that never move
    hot_pixels: int = 0
    spell: int = 0  # storms that differ only in this have other arrivals, of the same bodies

    def volume_m3(self, depth_mm: float = DEPTH_MM) -> float:
        """The volume that holds the sightings whose centre is in the frame."""
        return self.width * self.height * self.pixel_mm**2 * depth_mm * 1e-9

    def per_frame(self) -> dict[str, float]:
        """The mean number of each kind that is present, by label."""
        snow = self.particles_per_frame * (1 - self.rain_share)
        numbers = {
            SNOWFLAKE: snow * (1 - self.graupel_share),
            GRAUPEL: snow * self.graupel_share,
            RAINDROP: self.particles_per_frame * self.rain_share,
            BLOWING: self.blowing_per_frame,
        }
        return {label: number for label, number in numbers.items() if number}

    def sizes_of(self, label: str) -> Sizes:
        return getattr(self, f"{label}_sizes", KINDS[label].sizes)

    def rate_mm_h(self, depth_mm: float = DEPTH_MM) -> float:
        """The water that it brings down in the long run. Blowing snow brings none."""
        flux = sum(
            number
            * _mean_flux(
                self.seed,
                label,
                self.sizes_of(label),
                self.mass_factors.get(label, 1),
                self.altitude_m,
            )
            for label, number in self.per_frame().items()
            if label != BLOWING
        )
        return 3.6e-3 * flux / self.volume_m3(depth_mm)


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
    mass_mg: float
    rate_mm_h: float  # its part of its frame's rate

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.width, self.height)


class _Flight(NamedTuple):
    label: str
    size_mm: float
    shape: Shape | None  # None for a drop
    mass_mg: float
    origin_px: Array  # where its straight path is at time 0
    velocity_px_s: Array


class _Faller(NamedTuple):
    number: int
    flight: _Flight
    body: Body | None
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
        np.random.default_rng([storm.seed, 0, storm.spell]),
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
            pictures.append(_picture(storm, faller, x, y, time_s))
            centre_in_frame = bool(0 <= x < storm.width and 0 <= y < storm.height)
            if truth := _truth(storm, index, faller, pictures[-1], centre_in_frame):
                truths.append(truth)
        yield Frame(sensor.expose(pictures), storm.start_us + round(time_s * SECOND_US)), truths


def _snowfall(storm: Storm) -> Iterator[list[_Faller]]:
    """The particles in and around each frame.

    For every frame a whole new Poisson population is drawn, and only those join that would have
    been outside a frame ago. The concentration so stays uniform at every speed and in any wind.
    """
    rng = np.random.default_rng([storm.seed, 1, storm.spell])
    per_frame = storm.per_frame()
    reaches_mm = (
        _REACH * storm.sizes_of(label).largest_mm + KINDS[label].flutter_mm for label in per_frame
    )
    margin_px = max(reaches_mm, default=0) / storm.pixel_mm
    low, high = -margin_px, np.array([storm.width, storm.height]) + margin_px
    frames_of_room = np.prod(high - low) / (storm.width * storm.height)

    def near(flight: _Flight, time_s: float) -> bool:
        x, y = _position_px(flight, time_s)
        return bool(low <= x < high[0] and low <= y < high[1])

    numbers = itertools.count()
    fallers: list[_Faller] = []
    for index in itertools.count():
        time_s = index / storm.fps
        fallers = [faller for faller in fallers if near(faller.flight, time_s)]
        for label, number in per_frame.items():
            for position_px in rng.uniform(low, high, (rng.poisson(number * frames_of_room), 2)):
                flight = _flight(storm, label, position_px, time_s, rng)
                if index == 0 or not near(flight, time_s - 1 / storm.fps):
                    fallers.append(_faller(storm, next(numbers), flight, rng))
        yield fallers


def _flight(storm: Storm, label: str, position_px: Array, time_s: float, rng: Generator) -> _Flight:
    size_mm = storm.sizes_of(label).quantile_mm(rng.random())
    shape = shape_of(storm.seed, label, size_mm, int(rng.integers(SHAPES_PER_SIZE)))
    factor = storm.mass_factors.get(label, 1) * rng.lognormal(
        -(_MASS_SCATTER**2) / 2, _MASS_SCATTER
    )
    mass_mg, fall_m_s = mass_and_speed(label, size_mm, shape, factor, air_at(storm.altitude_m))
    velocity = np.array([rng.normal(storm.wind_m_s, _DRIFT_M_S), fall_m_s])
    if label == BLOWING:  # eddies hold it up
        velocity = rng.normal((storm.wind_m_s, 0), _EDDIES * max(abs(storm.wind_m_s), 1))
    velocity *= 1000 / storm.pixel_mm
    return _Flight(label, size_mm, shape, mass_mg, position_px - velocity * time_s, velocity)


@lru_cache(maxsize=32)
def _mean_flux(seed: int, label: str, sizes: Sizes, mass_factor: float, altitude_m: float) -> float:
    """The mean of mass times speed, in mg m/s."""
    # The largest particles are few and carry much, so the steps shrink towards them.
    edges, air, total = 1 - np.linspace(1, 0, 50) ** 3, air_at(altitude_m), 0.0
    scatters = np.exp(_MASS_SCATTER * np.array([-1, 1]) - _MASS_SCATTER**2 / 2)
    for (low, high), variant, scatter in itertools.product(
        itertools.pairwise(edges), range(SHAPES_PER_SIZE), scatters
    ):
        size_mm = sizes.quantile_mm((low + high) / 2)
        shape = shape_of(seed, label, size_mm, variant)
        total += (high - low) * math.prod(
            mass_and_speed(label, size_mm, shape, mass_factor * scatter, air)
        )
    return total / (SHAPES_PER_SIZE * len(scatters))


def _position_px(flight: _Flight, time_s: float) -> Array:
    return flight.origin_px + flight.velocity_px_s * time_s


def _faller(storm: Storm, number: int, flight: _Flight, rng: Generator) -> _Faller:
    kind, body = KINDS[flight.label], None
    if flight.shape:
        body = beads.scaled(
            beads.turned(flight.shape.body, beads.any_rotation(rng)), flight.size_mm
        )
    light = Light(
        brightness=storm.gain * rng.uniform(160, 250),
        blur_px=rng.uniform(*storm.blur_px),
        smear_px=abs(flight.velocity_px_s[1]) * _EXPOSURE_S,
    )
    spin = rng.normal(0, kind.spin_rad_s, 3)
    amplitude_px = rng.uniform(0, kind.flutter_mm) / storm.pixel_mm
    flutter = amplitude_px, math.tau * rng.uniform(2, 5), rng.uniform(0, math.tau)
    return _Faller(number, flight, body, light, spin, flutter)


def _picture(storm: Storm, faller: _Faller, x: float, y: float, time_s: float) -> Picture:
    where = x, y, storm.pixel_mm, faller.light
    if faller.body is None:
        return photograph_drop(faller.flight.size_mm, *where, storm.drop_look)
    return photograph(beads.turned(faller.body, beads.rotation(faller.spin_rad_s * time_s)), *where)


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
    pixel_count, across_px = outline_size(picture)
    mass_mg = faller.flight.mass_mg
    fall_m_s = float(faller.flight.velocity_px_s[1]) * storm.pixel_mm / 1000
    counts = centre_in_frame and faller.flight.label != BLOWING
    return Truth(
        frame,
        faller.number,
        faller.flight.label,
        x,
        y,
        width,
        height,
        pixel_count=pixel_count,
        max_dimension_mm=round(across_px * storm.pixel_mm, 4),
        fall_speed_m_s=round(fall_m_s, 4),
        cut=min(x, y, storm.width - x - width, storm.height - y - height) == 0,
        centre_in_frame=centre_in_frame,
        mass_mg=round(mass_mg, 5),
        rate_mm_h=round(3.6e-3 * mass_mg * fall_m_s / storm.volume_m3(), 6) if counts else 0,
    )
