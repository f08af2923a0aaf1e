"""Real crops, and drawn raindrops, set falling through frames in known numbers.

    scene = Scene([Fall("snowflake", 450), Fall("graupel", 50, speed_factor=1.2)], blur_px=(1.5, 3))
    scene.truth            # a row for everything that fell, seen or not
    scene.frames()         # Frames, for a pipeline
    scene.write(folder)    # or a recording, for `rigd replay`

The crops come from the folder that RIGD_REAL_DATA names. Nothing here uses the simulator's snow.
"""

import csv
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from rigd.classes import CLASSES, RAINDROP
from rigd.records import Box, Frame
from rigd.times import SECOND_US, format_time
from rigd.vision.isolate import isolate
from rigd.weather import drag

PIXEL_MM, DEPTH_MM, EXPOSURE_S = 0.1, 250, 1e-4
PX_PER_M = 1000 / PIXEL_MM
LAWS = {row.label: row.law for row in CLASSES}


@dataclass(frozen=True)
class Fall:
    """So many particles of one class. They fall by its law, unless given speeds or a density."""

    label: str
    count: int
    sizes_mm: tuple[float, float] = (0, math.inf)  # picks among the crops; none is rescaled
    speed_factor: float = 1
    scatter: float = 0.15  # σ of the logarithm of speed; a fifth of it for rain
    speeds_m_s: tuple[float, float] | None = None  # evenly between these
    density_kg_m3: float | None = None  # of a ball across the maximum dimension
    during: tuple[float, float] = (0, 1)  # as shares of the scene's time
    drops: str = "mixed"  # "glare", "glares" (two points), "disc", or a third of each
    source: str = "particles"  # or "masc"
    part: slice | None = None  # of the crops in order of time, to keep some from a model


class Fallen(NamedTuple):
    """One particle. Its size and area are those of its sharp picture, or of the whole drop."""

    particle: int
    label: str
    crop: str
    size_mm: float
    area_mm2: float
    speed_m_s: float
    drift_m_s: float
    mass_mg: float  # that falls at this speed, or of the given density, or of a ball of water
    blur_px: float
    time_s: float  # at which its centre passes half-way down, from the start of the fall
    x_px: float  # where it does so
    through: bool  # whether that is within the frame's width: these make up the `Fall`s' counts


class Sighting(NamedTuple):
    particle: int
    box: Box  # the part of it in the frame
    cut: bool


class _Sprite(NamedTuple):
    name: str
    light: np.ndarray  # grey levels above the background
    size_mm: float
    area_mm2: float


@dataclass(frozen=True)
class Scene:
    """The frames run from just before the first particle comes until the last has gone."""

    falls: Sequence[Fall]
    seed: int = 0
    per_frame: float = 5  # the mean number in view, which sets how long the fall lasts
    seconds: float | None = None  # or that length itself
    fps: float = 30
    width: int = 1280
    height: int = 960
    blur_px: tuple[float, float] = (0, 0)  # each particle's σ is between these
    smear: bool = True  # by the shutter: 1 px for each m/s
    wind_m_s: float = 0
    drift_m_s: float = 0.03  # σ of a particle's sideways speed about the wind
    gust_m_s: float = 0  # the air swings by this much, sideways and up and down, in about a second
    spin_rad_s: float = 0  # σ of a crop's turning in the picture's plane
    clear_of_sides: bool = False  # in calm air, no particle is then cut by the left or right edge
    gain: float = 1
    background: float = 12
    noise: float = 2
    start_us: int = 1_800_000_000 * SECOND_US

    @property
    def truth(self) -> list[Fallen]:
        """In wind, also the neighbours that pass half-way down beside the frame (not `through`)."""
        return self._plan[0]

    @property
    def duration_s(self) -> float:
        """Of the fall. The frames go on a little longer."""
        return self._plan[2]

    @cached_property
    def frame_times_s(self) -> np.ndarray:
        slowest = max(min((row.speed_m_s for row in self.truth), default=1), 0.1)
        lead_s = (self.height / 2 + 100) / PX_PER_M / slowest + self.gust_m_s / slowest / 3
        return np.arange(-lead_s, self.duration_s + lead_s, 1 / self.fps)

    def rate_mm_h(self, label: str | None = None) -> float:
        """The water that fell through, over the time of all the frames."""
        rows = [row for row in self.truth if row.through and label in (None, row.label)]
        hours = len(self.frame_times_s) / self.fps / 3600
        return sum(row.mass_mg for row in rows) / (self.width * PIXEL_MM * DEPTH_MM) / hours

    def frames(self) -> Iterator[Frame]:
        return (frame for frame, _ in self.frames_with_sightings())

    def frames_with_sightings(self) -> Iterator[tuple[Frame, list[Sighting]]]:
        rng, (truth, sprites, _) = np.random.default_rng([self.seed, 1]), self._plan
        size = self.width * self.height
        # Drawing noise is slow, so each frame takes a window on one long draw.
        ground = self.background + self.noise * rng.standard_normal(size + (1 << 18), np.float32)
        ground = np.rint(ground).clip(0, 255).astype(np.uint8)
        paths = np.array([(p.time_s, p.x_px, p.drift_m_s, p.speed_m_s) for p in truth])
        passes_s, passes_px, drift, speed = paths.reshape(-1, 4).T
        spin = rng.normal(0, self.spin_rad_s, len(truth))
        pictures: dict[int, np.ndarray] = {}
        for index, time_s in enumerate(self.frame_times_s):
            start, since_s = rng.integers(1 << 18), time_s - passes_s
            pixels = ground[start : start + size].reshape(self.height, self.width).copy()
            x = passes_px + PX_PER_M * (drift * since_s + self._blown_m(passes_s, time_s, 4.4))
            y = self.height / 2 + PX_PER_M * (speed * since_s + self._blown_m(passes_s, time_s, 7))
            near = (abs(x - self.width / 2) < self.width / 2 + 150) & (
                abs(y - self.height / 2) < self.height / 2 + 150
            )
            pictures = {
                i: pictures[i]
                if i in pictures and not self.spin_rad_s
                else self._picture(sprites[i], truth[i], spin[i] * since_s[i])
                for i in np.flatnonzero(near).tolist()
            }
            seen = [_paste(pixels, i, picture, x[i], y[i]) for i, picture in pictures.items()]
            time_us = self.start_us + round(index * SECOND_US / self.fps)
            yield Frame(pixels, time_us), list(filter(None, seen))

    def write(self, folder: Path) -> Path:
        """Uncompressed frames with their frames.csv, and the truth as fallen.csv."""
        folder.mkdir(parents=True)
        times = []
        for index, frame in enumerate(self.frames()):
            times.append((f"{index:06}.pgm", format_time(frame.time_us)))
            cv2.imwrite(str(folder / times[-1][0]), frame.pixels)
        tables = {"frames": [("file", "time"), *times], "fallen": [Fallen._fields, *self.truth]}
        for name, rows in tables.items():
            with (folder / f"{name}.csv").open("w", newline="") as file:
                csv.writer(file).writerows(rows)
        return folder

    @cached_property
    def _plan(self) -> tuple[list[Fallen], list[_Sprite], float]:
        rng = np.random.default_rng([self.seed, 0])
        drawn = [(fall, *_draw(fall, rng)) for fall in self.falls for _ in range(fall.count)]
        in_view_s = sum(self.height / PX_PER_M / speed for _, _, speed, _ in drawn)
        seconds = self.seconds or in_view_s / self.per_frame
        truth, sprites = [], []
        for fall, sprite, speed, mass in drawn:
            clear = sprite.size_mm / PIXEL_MM / 2 + 25 if self.clear_of_sides else 0
            aside_px = (abs(self.wind_m_s) + self.gust_m_s) / speed * self.height / 2
            # Its twins in the frames to either side, each at a time of its own, keep the air even.
            for side in range(
                -math.ceil(aside_px / self.width), math.ceil(aside_px / self.width) + 1
            ):
                x = rng.uniform(clear, self.width - clear) + side * self.width
                if -aside_px <= x <= self.width + aside_px:
                    drift = rng.normal(self.wind_m_s, self.drift_m_s)
                    what = fall.label, sprite.name, sprite.size_mm, sprite.area_mm2
                    how = speed, drift, mass, rng.uniform(*self.blur_px)
                    when = seconds * rng.uniform(*fall.during)
                    truth.append(Fallen(len(truth), *what, *how, when, x, side == 0))
                    sprites.append(sprite)
        return truth, sprites, seconds

    def _blown_m(self, since_s: np.ndarray, until_s: float, rad_s: float) -> np.ndarray:
        return self.gust_m_s / rad_s * (np.sin(rad_s * until_s) - np.sin(rad_s * since_s))

    def _picture(self, sprite: _Sprite, fallen: Fallen, turned_rad: float) -> np.ndarray:
        smear_px = np.array([fallen.drift_m_s, fallen.speed_m_s]) * PX_PER_M * EXPOSURE_S
        pad = math.ceil(3 * fallen.blur_px + abs(smear_px).max() / 2) + 1
        light = np.pad(sprite.light, pad + (max(sprite.light.shape) // 3 if turned_rad else 0))
        if turned_rad:
            height, width = light.shape
            turn = cv2.getRotationMatrix2D((width / 2, height / 2), math.degrees(turned_rad), 1)
            light = cv2.warpAffine(light, turn, (width, height), flags=cv2.INTER_CUBIC)
        if self.smear:
            light = smeared(light, *smear_px)
        if fallen.blur_px:
            light = cv2.GaussianBlur(light, (0, 0), fallen.blur_px)
        return np.rint(self.gain * light).clip(0, 255).astype(np.uint8)


def smeared(light: np.ndarray, across_px: float, down_px: float) -> np.ndarray:
    """The mean of a picture over a straight path: its spectrum times a sinc."""
    down, across = np.fft.fftfreq(light.shape[0])[:, None], np.fft.rfftfreq(light.shape[1])
    spectrum = np.fft.rfft2(light) * np.sinc(down * down_px + across * across_px)
    return np.fft.irfft2(spectrum, light.shape).astype(np.float32)


@cache
def real_crops(source: str, label: str) -> list[_Sprite]:
    """Each crop's own particle, without its background or neighbours, in order of name."""
    sprites = []
    for file in sorted(Path(os.environ["RIGD_REAL_DATA"], source, label).iterdir()):
        if particle := isolate(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)):
            sizes = particle.max_dimension_px * PIXEL_MM, particle.pixel_count * PIXEL_MM**2
            sprites.append(_Sprite(file.name, particle.cutout.light.astype(np.float32), *sizes))
    return sprites


def _draw(fall: Fall, rng: np.random.Generator) -> tuple[_Sprite, float, float]:
    """One particle's picture, speed and mass."""
    air, (smallest, largest) = drag.air_at(), fall.sizes_mm
    if fall.label == RAINDROP:
        smallest, largest = max(smallest, 0.6), min(largest, 5)
        sprite = _drop(smallest + rng.exponential(0.7) % (largest - smallest), fall.drops, rng)
        speed = drag.raindrop_speed_m_s(sprite.size_mm) * rng.lognormal(0, fall.scatter / 5)
        return sprite, float(speed * fall.speed_factor), math.pi / 6 * sprite.size_mm**3
    crops = real_crops(fall.source, fall.label)[fall.part or slice(None)]
    crops = [crop for crop in crops if smallest <= crop.size_mm <= largest]
    sprite, law = crops[rng.integers(len(crops))], LAWS[fall.label]
    sprite = sprite._replace(light=sprite.light[:: rng.choice((1, -1)), :: rng.choice((1, -1))])
    shape = sprite.size_mm, drag.area_ratio(sprite.area_mm2, sprite.size_mm), air
    factor = fall.speed_factor * rng.lognormal(0, fall.scatter)
    if fall.density_kg_m3:
        mass = 1e-3 * fall.density_kg_m3 * math.pi / 6 * sprite.size_mm**3
        return sprite, float(factor * drag.terminal_speed_m_s(mass, *shape)), mass
    speed = factor * law.speed_m_s * sprite.size_mm**law.speed_exponent
    speed = rng.uniform(*fall.speeds_m_s) if fall.speeds_m_s else speed
    return sprite, speed, float(drag.mass_from_speed_mg(speed, *shape))


def _drop(size_mm: float, kind: str, rng: np.random.Generator) -> _Sprite:
    """Lamps leave one or two glare points on a drop; diffuse light shows it as a smooth disc."""
    kind = rng.choice(("glare", "glares", "disc")) if kind == "mixed" else kind
    radius = size_mm / PIXEL_MM / 2
    reach = np.arange(-math.ceil(radius) - 6, math.ceil(radius) + 7)
    x, y = np.meshgrid(reach + rng.random(), reach + rng.random())
    if kind == "disc":
        light = rng.uniform(90, 220) / (1 + np.exp((np.hypot(x, y) - radius) / 0.45))
    else:
        places = (-0.6 * radius, 0.6 * radius) if kind == "glares" else (0,)
        spots = (np.exp(-((x - at) ** 2 + y**2) / (2 * (0.8 + radius / 8) ** 2)) for at in places)
        light = rng.uniform(250, 600) * sum(spots)
    return _Sprite(str(kind), light.astype(np.float32), size_mm, math.pi / 4 * size_mm**2)


def _paste(
    pixels: np.ndarray, particle: int, picture: np.ndarray, x: float, y: float
) -> Sighting | None:
    left, top = round(x - picture.shape[1] / 2), round(y - picture.shape[0] / 2)
    rows = slice(max(top, 0), max(top + picture.shape[0], 0))
    window = pixels[rows, max(left, 0) : max(left + picture.shape[1], 0)]
    if not window.size:
        return None
    shown = picture[max(-top, 0) :, max(-left, 0) :][: window.shape[0], : window.shape[1]]
    window += np.minimum(shown, 255 - window)
    box = Box(*cv2.boundingRect((shown > 0.35 * picture.max()).view(np.uint8)))
    if not box.width:
        return None
    box = box._replace(x=box.x + max(left, 0), y=box.y + max(top, 0))
    room = pixels.shape[1] - box.x - box.width, pixels.shape[0] - box.y - box.height
    return Sighting(particle, box, min(box.x, box.y, *room) == 0)
