"""Tracks as a camera would store them of known snow, without rendering a picture.

The model is honest, and right about nine times in ten.
"""

from typing import NamedTuple

import numpy as np

from rigd.classes import CLASSES, LABELS, Flag
from rigd.settings import Settings
from rigd.store.batch import Batch
from rigd.store.database import Database
from rigd.store.runs import Run
from rigd.store.writer import Writer
from rigd.times import MINUTE_US, SECOND_US
from rigd.weather.drag import air_at, terminal_speed_m_s
from tests.handmade import NOON_US

WIDTH, HEIGHT = 1280, 960
SIZES_MM = {"snowflake": (2, 6), "graupel": (1.5, 3.5), "raindrop": (1.2, 3)}
AREA_RATIO = 0.6


class Fall(NamedTuple):
    """They fall by their law of speed, unless `mass_factor` multiplies their law of mass."""

    label: str
    count: int
    during_s: tuple[float, float] = (0, 60)
    speed_factor: float = 1
    sizes_mm: tuple[float, float] | None = None
    mass_factor: float | None = None


class Fell(NamedTuple):
    label: str
    speed_m_s: float
    mass_mg: float


def record(path, *falls, seed=0, fps=30, smear=1.0, lean=0.0, model="first", start_s=0):
    """Store a run, and give what fell, by its track's number.

    `smear` is in pixels for each m/s. `lean` is added to the model's log odds of graupel.
    """
    random, rows, truth = np.random.default_rng(seed), [], []
    for fall in falls:
        kind = LABELS.index(fall.label)
        law = CLASSES[kind].law
        for _ in range(fall.count):
            size_mm = random.uniform(*fall.sizes_mm or SIZES_MM[fall.label])
            mass_mg = law.mass_mg * size_mm**law.mass_exponent * (fall.mass_factor or 1)
            speed = law.speed_m_s * size_mm**law.speed_exponent * fall.speed_factor
            if fall.mass_factor:
                speed = float(terminal_speed_m_s(mass_mg, size_mm, AREA_RATIO, air_at()))
            speed *= random.lognormal(0, 0.12)
            logs = 1.8 * (1.8 * (np.arange(len(LABELS)) == kind) + random.normal(size=len(LABELS)))
            logs[1] += lean
            enters_s = random.uniform(*fall.during_s)
            rows += _sightings(len(truth), size_mm, speed, logs, enters_s, fps, smear, random)
            truth.append(Fell(fall.label, speed, mass_mg))
    batch, start_us = Batch(models=[(0, model)]), NOON_US + start_s * SECOND_US
    frames = round(max(fall.during_s[1] for fall in falls) * fps)
    times_us = start_us + np.rint(np.arange(frames) * SECOND_US / fps).astype(int)
    for minute_us in np.unique(times_us // MINUTE_US) * MINUTE_US:
        own = times_us[(times_us >= minute_us) & (times_us < minute_us + MINUTE_US)].tolist()
        batch.minute(own[0])
        minute = batch.minute(own[-1])
        minute.frames, minute.observed_us = len(own), round(len(own) * SECOND_US / max(fps, 1))
        minute.width, minute.height, minute.clear_share_sum = WIDTH, HEIGHT, len(own)
    rows = sorted((row for row in rows if row["frame"] < frames), key=lambda row: row["frame"])
    batch.particles = [row | {"time_us": int(times_us[row["frame"]])} for row in rows]
    run = Run("made up", "{}", model, "1", 0.1, 250, start_us)
    writer = Writer(Database(path, create=True), run, Settings())
    writer.commit([batch], finished=True)
    writer.tally(most_minutes=10**6)
    return truth


def _sightings(track, size_mm, speed, logs, enters_s, fps, smear, random):
    side, x = round(10 * size_mm), int(random.integers(1, WIDTH - 100))
    pixel_count = round(AREA_RATIO * np.pi / 4 * (10 * size_mm) ** 2)
    frame, rows = int(np.ceil(enters_s * fps)), []
    while (top := round(10_000 * speed * (frame / fps - enters_s)) - side) < HEIGHT - 1:
        y, bottom = max(top, 0), min(top + side, HEIGHT)
        is_cut, frame = y == 0 or bottom == HEIGHT, frame + 1
        if bottom <= y:
            continue
        is_measured = rows and not (is_cut or rows[-1]["flags"] & Flag.CUT)
        rows.append(
            {
                **{"frame": frame - 1, "x": x, "y": y, "width": side, "height": bottom - y},
                **{"pixel_count": pixel_count, "area_mm2": pixel_count / 100},
                "max_dimension_mm": size_mm,
                "volume_m3": (WIDTH - side) * (HEIGHT - side) * 2.5e-9,
                "sharpness": 0.3,
                "flags": Flag.CUT * is_cut + Flag.SMALL * (size_mm < 1),
                "label": LABELS[logs.argmax()],
                "confidence": np.exp(logs).max() / np.exp(logs).sum(),
                "likelihoods": (logs - logs.max()).astype("<f2").tobytes(),
                **{"track": track, "step": len(rows), "link_odds": 6.0 if rows else None},
                "fall_speed_m_s": speed if is_measured else None,
                "smear_px": abs(random.normal(smear * speed - 0.15, 0.5)),  # as real ones read
                "smear_error_px": 0.5,
            }
        )
    return rows
