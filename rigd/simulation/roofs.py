"""What a real roof does to the picture. Each roof takes clean frames and gives back spoilt ones.

Sizes, places and speeds are drawn from the generator that a roof is given.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from rigd.records import Floats, Frame, Image
from rigd.simulation.optics import Plane
from rigd.simulation.sensor import with_noise
from rigd.times import SECOND_US, format_time

Change = Callable[[Plane, float], Plane]  # of a noiseless picture, given its time in seconds
Scenery = Callable[[int, int, Generator], Change]  # for a width and a height
_SHIFT = 4  # bits of OpenCV's subpixel coordinates


def on_roof(
    frames: Iterable[Frame], names: Iterable[str], seed: int, noise: float = 2
) -> Iterator[Frame]:
    """Noiseless frames with the named ROOFS, and with noise that grows with brightness."""
    names, rng = list(names), np.random.default_rng([seed, 3])
    frames = _lit(frames, [SCENERY[name] for name in names if name in SCENERY], noise, rng)
    for name in names:
        if name in RECORDERS:
            frames = RECORDERS[name](frames, rng)
    return frames


def _lit(
    frames: Iterable[Frame], scenery: list[Scenery], noise: float, rng: Generator
) -> Iterator[Frame]:
    for number, frame in enumerate(frames):
        if not number:
            height, width = frame.pixels.shape
            changes, start_us = [make(width, height, rng) for make in scenery], frame.time_us
        light = frame.pixels.astype(np.float32)
        for change in changes:
            light = change(light, (frame.time_us - start_us) / SECOND_US)
        yield replace(frame, pixels=with_noise(light, noise, rng))


def _painted(light: Plane, outlines: Iterable[Floats], grey: float) -> Plane:
    """Opaque polygons, with soft edges."""
    cover = np.zeros(light.shape, np.uint8)
    for outline in outlines:
        corners = np.rint(outline * 2**_SHIFT).astype(np.int32)
        cv2.fillPoly(cover, [corners], [255], cv2.LINE_AA, _SHIFT)
    x, y, width, height = cv2.boundingRect(cover)
    part = np.s_[max(y - 3, 0) : y + height + 3, max(x - 3, 0) : x + width + 3]
    light[part] += (grey - light[part]) * cv2.GaussianBlur(cover[part], (0, 0), 0.8) / 255
    return light


def _ellipse(x: float, y: float, across: float, down: float) -> Floats:
    angles = np.linspace(0, math.tau, 24)
    return np.column_stack([x + across * np.cos(angles), y + down * np.sin(angles)])


def _icicle(width: int, height: int, rng: Generator) -> Change:
    x, length = width * rng.uniform(0.2, 0.8), height * rng.uniform(0.2, 0.6)
    root, hertz, grey = rng.uniform(8, 35), rng.uniform(0.4, 5), rng.uniform(90, 240)

    def change(light: Plane, seconds: float) -> Plane:
        tip = x + 5 * math.sin(math.tau * hertz * seconds), length
        return _painted(light, [np.array([(x - root, -1), (x + root, -1), tip])], grey)

    return change


def _speck(width: int, height: int, rng: Generator) -> Change:
    """On a thread too thin to show."""
    x, y = width * rng.uniform(0.3, 0.7), height * rng.uniform(0.3, 0.7)
    radius, swing = rng.uniform(3, 14), width * 0.2 ** rng.uniform(1, 3)
    rate, grey = math.tau * rng.uniform(0.4, 2.5), rng.uniform(80, 240)

    def change(light: Plane, seconds: float) -> Plane:
        at = x + swing * math.sin(rate * seconds), y + swing / 5 * math.cos(1.7 * rate * seconds)
        return _painted(light, [_ellipse(*at, radius, radius)], grey)

    return change


def _marks(width: int, height: int, rng: Generator, shake_px: float = 0) -> Change:
    marks = [
        _ellipse(width * rng.random(), height * rng.random(), *rng.uniform(2, 16, 2))
        for _ in range(rng.integers(3, 9))
    ]
    grey = rng.uniform(80, 240)
    return lambda light, _: _painted(light, marks + shake_px * rng.uniform(-1, 1, 2), grey)


def _shake(width: int, height: int, rng: Generator) -> Change:
    return _marks(width, height, rng, shake_px=rng.uniform(1, 1.5))


def _moth(width: int, height: int, rng: Generator) -> Change:
    """It loops about at 0.1 to 0.7 m/s, beats its wings, and may leave the view for a while."""
    rates, phases = math.tau * rng.uniform(0.15, 1.2, (2, 3)), rng.uniform(0, math.tau, (2, 3))
    reach, span, grey = rng.uniform(0.12, 0.22), rng.uniform(30, 90), rng.uniform(100, 230)

    def change(light: Plane, seconds: float) -> Plane:
        x, y = (0.5 + reach * np.sin(rates * seconds + phases).sum(axis=1)) * (width, height)
        wings = _ellipse(x, y, span * rng.uniform(0.4, 1), span / 3)
        return _painted(light, [wings, _ellipse(x, y, span / 6, span / 2)], grey)

    return change


def _drop(width: int, height: int, rng: Generator) -> Change:
    """It runs down by fits and starts, at 3 to 60 mm/s, and another follows."""
    x, radius, grey = width * rng.uniform(0.1, 0.9), rng.uniform(8, 25), rng.uniform(60, 200)
    speed, fits, rate = 30 * 20 ** rng.random(), rng.random(), math.tau * rng.uniform(0.3, 2)

    def change(light: Plane, seconds: float) -> Plane:
        y = (height / 4 + speed * (seconds + fits * math.sin(rate * seconds) / rate)) % height
        return _painted(light, [_ellipse(x, y, radius, 1.3 * radius)], grey)

    return change


def _flicker(width: int, height: int, rng: Generator) -> Change:
    """Mains lamps in a rolling shutter, with some stray light on the ground and a few marks."""
    marks, stray = _marks(width, height, rng), rng.uniform(0, 50)
    depth, hertz = rng.uniform(0.1, 0.4), rng.uniform(0.3, 12)
    phases = np.linspace(0, math.tau * rng.uniform(1, 5), height, dtype=np.float32)[:, None]
    return lambda light, seconds: (
        marks(light + stray, seconds) * (1 + depth * np.sin(phases + math.tau * hertz * seconds))
    )


def _frost(width: int, height: int, rng: Generator) -> Change:
    """It hides a fifth of the view, from the start or within seconds."""
    y, x = np.indices((height, width), np.float32)
    rough = cv2.resize(
        rng.random((9, 12), np.float32), (width, height), None, 0, 0, cv2.INTER_CUBIC
    )
    depth = np.hypot(x / width - rng.integers(2), y / height - rng.random()) + rough / 5
    edge, growing_s = np.quantile(depth, 0.2), rng.choice([1e-9, rng.uniform(1, 4)])
    grain = cv2.GaussianBlur(rng.standard_normal((height, width), np.float32), (0, 0), 2)
    frost = np.float32(rng.uniform(45, 220)) * (1 + grain)
    return lambda light, s: np.where(depth < edge * min((s + 1e-9) / growing_s, 1), frost, light)


def _stuck_flake(width: int, height: int, rng: Generator) -> Change:
    flake = _ellipse(*rng.uniform(0.3, 0.7, 2) * (width, height), *rng.uniform(15, 50, 2))
    falls_s = rng.uniform(1, 3)
    return lambda light, seconds: _painted(light, [flake], 200) if seconds < falls_s else light


def _dying_lamps(width: int, height: int, rng: Generator) -> Change:
    """After three seconds they go out, in 50 ms to 4 s. Later a speck shows for one frame."""
    marks, dying_s = _marks(width, height, rng), 0.05 * 80 ** rng.random()
    black, specks = np.float32(rng.uniform(0, 12)), [_ellipse(width / 2, height / 2, 8, 8)]

    def change(light: Plane, seconds: float) -> Plane:
        share = min(max(1 - (seconds - 3) / dying_s, 0), 1)
        light = black + share * (marks(light, seconds) - black)
        return _painted(light, [specks.pop()], 150) if seconds > 8 and specks else light

    return change


def _backlight(width: int, height: int, rng: Generator) -> Change:
    y, x = np.indices((height, width), np.float32)
    vignette = 1 - np.float32(rng.random() / 2) * ((x / width - 0.5) ** 2 + (y / height - 0.5) ** 2)
    lamp = np.float32(rng.uniform(90, 235)) * vignette
    return lambda light, _: lamp * (1 - np.clip((light - light.min()) / 200, 0, 0.95))


def _clock(frames: Iterable[Frame], rng: Generator) -> Iterator[Frame]:
    size = rng.uniform(0.5, 1)
    for frame in frames:
        pixels, text = frame.pixels.copy(), format_time(frame.time_us)[11:19]
        text += f".{frame.time_us // 1000 % 1000:03d}"
        cv2.putText(pixels, text, (8, len(pixels) - 8), cv2.FONT_HERSHEY_SIMPLEX, size, [255], 2)
        yield replace(frame, pixels=pixels)


def _frozen(frames: Iterable[Frame], rng: Generator) -> Iterator[Frame]:
    last = rng.integers(30, 90)
    for number, frame in enumerate(frames):
        if number <= last:
            pixels = frame.pixels
        yield replace(frame, pixels=pixels)


def _repeats(frames: Iterable[Frame], rng: Generator) -> Iterator[Frame]:
    times = int(rng.integers(2, 4))
    for frame, following in itertools.pairwise(frames):
        for time_us in np.linspace(frame.time_us, following.time_us, times, endpoint=False):
            yield replace(frame, time_us=round(time_us))


def _woven(one: Image, other: Image | int, field: int) -> Image:
    return np.where(np.arange(len(one))[:, None] % 2 == field, one, other).astype(np.uint8)


def _interlaced(frames: Iterable[Frame], rng: Generator) -> Iterator[Frame]:
    """Two frames become the fields of one."""
    field, frames = int(rng.integers(2)), iter(frames)
    for first, second in zip(frames, frames, strict=False):
        yield replace(first, pixels=_woven(first.pixels, second.pixels, field))


def _one_field(frames: Iterable[Frame], rng: Generator) -> Iterator[Frame]:
    """A flash lights one field, now and then the other."""
    for frame in frames:
        yield replace(frame, pixels=_woven(frame.pixels, 0, int(rng.random() < 0.9)))


SCENERY: dict[str, Scenery] = {
    "icicle": _icicle,
    "speck": _speck,
    "shake": _shake,
    "moth": _moth,
    "drop": _drop,
    "flicker": _flicker,
    "frost": _frost,
    "stuck-flake": _stuck_flake,
    "dying-lamps": _dying_lamps,
    "backlight": _backlight,
}
RECORDERS: dict[str, Callable[[Iterable[Frame], Generator], Iterator[Frame]]] = {
    "clock": _clock,
    "frozen": _frozen,
    "repeats": _repeats,
    "interlaced": _interlaced,
    "one-field": _one_field,
}
ROOFS = (*SCENERY, *RECORDERS)
