"""A made-up winter, written straight into a database: the pipeline would take days over it.

Each wet minute copies one of a few dozen model minutes, which differ in intensity and mixture.
"""

import itertools
import os
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from sqlalchemy import Connection

from rigd import __version__
from rigd.classes import GRAUPEL, SNOWFLAKE, Flag
from rigd.records import CROP_MARGIN_PX
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.store.tables import particles
from rigd.store.tally import refresh
from rigd.times import MINUTE_US, parse_time
from rigd.weather.laws import speed_m_s

START_US = parse_time("2025-11-15")
FRAMES = 1800  # a minute
LEVELS = np.geomspace(4, 50_000, 18).astype(int)  # sightings a minute
GRAUPEL_SHARES = (0.02, 0.2, 0.5, 0.8, 0.97)
COLUMNS = ", ".join(particles.c.keys()[:19])
SIGHTINGS_A_CROP = 400
STRAY_MINUTES = 0.03  # the share of dry minutes in which something drifts by


def season() -> Path:
    """The full season, built on first use (2.5 GB) where RIGD_SEASON says, or in a temp folder."""
    path = Path(os.environ.get("RIGD_SEASON", Path(tempfile.gettempdir(), "season", "rigd.db")))
    if not path.exists():
        unfinished = path.with_suffix(".partial")
        unfinished.unlink(missing_ok=True)
        build_season(unfinished)
        unfinished.rename(path)
    return path


def build_season(path: Path, sightings: int = 20_000_000, days: int = 120, seed: int = 0) -> None:
    random = np.random.default_rng(seed)
    intensity, mixture = _storms(random, days * 1440)
    runs = _runs(random, days * 1440)
    level = _levels(random, intensity, np.concatenate(runs), sightings)
    database = Database(path, create=True)
    with database.write() as connection:
        connection.exec_driver_sql("PRAGMA cache_size = -500000")
        models = _store_models(connection, random, level.max(), sightings // SIGHTINGS_A_CROP)
        for run_id, run in enumerate(runs, start=1):
            _store_run(connection, run_id, run, level, mixture, models)
        refresh(connection, START_US + days * 1440 * MINUTE_US, limit=days * 1440)


def _storms(random: np.random.Generator, minutes: int) -> tuple[np.ndarray, np.ndarray]:
    """Each minute's relative intensity, and its index into GRAUPEL_SHARES."""
    intensity, mixture = np.zeros(minutes), np.zeros(minutes, int)
    for _ in range(max(minutes // 2400, 1)):
        length = int(np.clip(random.lognormal(5.1, 1.1), 3, minutes // 2))
        start = random.integers(minutes - length)
        swell = np.sin(np.linspace(0.1, np.pi - 0.1, length))
        gusts = np.exp(random.normal(0, 0.08, length).cumsum().clip(-2, 2))
        intensity[start : start + length] = random.lognormal(0, 0.9) * swell * gusts
        drift = random.choice([0, 0, 1, 4]) + random.normal(0, 0.15, length).cumsum()
        mixture[start : start + length] = drift.round().clip(0, len(GRAUPEL_SHARES) - 1)
    return intensity, mixture


def _levels(
    random: np.random.Generator, intensity: np.ndarray, observed: np.ndarray, sightings: int
) -> np.ndarray:
    """Each minute's index into LEVELS, or -1 if it is empty, for just over so many sightings."""
    dry_level = np.where(random.random(len(intensity)) < STRAY_MINUTES, 0, -1)
    for scale in 1.01 ** np.arange(500) * sightings / intensity.sum() / 2:
        level = np.where(intensity > 0, np.searchsorted(LEVELS[:-1], intensity * scale), dry_level)
        if np.append(LEVELS, 0)[level[observed]].sum() >= sightings:
            return level
    raise ValueError(f"{sightings} sightings need more days")


def _runs(random: np.random.Generator, minutes: int) -> list[range]:
    """About one power cut in five days, of up to 90 minutes."""
    cuts = np.sort(random.choice(np.arange(100, minutes, 100), minutes // 7200, replace=False))
    starts = [0, *(cuts + random.integers(2, 90, len(cuts)))]
    return list(map(range, starts, [*cuts, minutes]))


def _model_minute(random: np.random.Generator, sightings: int, share: float) -> pd.DataFrame:
    tracks = sightings  # more than enough
    is_graupel = random.random(tracks) < share
    size_mm = np.where(is_graupel, random.gamma(5, 0.35, tracks), random.gamma(2.2, 1.3, tracks))
    size_mm = (size_mm + 0.4).clip(max=24)
    laws = Settings().laws
    speed = np.where(
        is_graupel, speed_m_s(size_mm, laws[GRAUPEL]), speed_m_s(size_mm, laws[SNOWFLAKE])
    ) * random.lognormal(0, 0.12, tracks)
    fall_px = speed * 10_000 / 30
    top_px = random.random(tracks) * np.minimum(fall_px, 900)
    steps = np.ceil((950 - top_px) / fall_px).astype(int)
    track = np.repeat(np.arange(tracks), steps)[:sightings]
    step = np.arange(sightings) - (steps.cumsum() - steps)[track]
    frame = random.integers(0, FRAMES - steps.max(), tracks)[track] + step
    side = (size_mm * 10).astype(int)[track]
    y = (top_px[track] + step * fall_px[track]).astype(int)
    sharpness = random.uniform(0.1, 0.5, tracks)[track]
    doubt = random.beta(0.6, 6, len(track))
    rows = {
        "frame": frame,
        "time_us": frame * MINUTE_US // FRAMES,
        "x": (random.random(tracks)[track] * (1280 - side)).astype(int),
        "y": y,
        "width": side,
        "height": np.minimum(side, 960 - y),
        "pixel_count": side**2 // 2,
        "area_mm2": side**2 // 2 / 100,
        "max_dimension_mm": size_mm[track],
        "volume_m3": (1280 - side) * (960 - side) * 2.5e-9,
        "sharpness": sharpness,
        "flags": (y + side >= 960) * Flag.CUT
        + (sharpness < 0.12) * Flag.BLURRED
        + (side < 10) * Flag.SMALL,
        "label": np.where(is_graupel[track] ^ (doubt > 0.5), GRAUPEL, SNOWFLAKE),
        "confidence": np.maximum(doubt, 1 - doubt),
        "track": track,
        "step": step,
        "fall_speed_m_s": np.where(step > 0, speed[track], np.nan),
    }
    return pd.DataFrame(rows).sort_values("frame", kind="stable", ignore_index=True)


def _picture(random: np.random.Generator, width: int, height: int, label: str) -> bytes:
    """A ball or a loose clump: enough to fill a page, and nothing to train on."""
    shape = np.zeros((height, width), np.uint8)
    if label == GRAUPEL:
        cv2.ellipse(shape, ((width / 2, height / 2), (width, height * 0.9), 0), 200, -1)
    else:
        for x, y in random.normal(0.5, 0.18, (25, 2)):
            cv2.circle(shape, (int(x * width), int(y * height)), width // 12, 120, -1)
    light = cv2.GaussianBlur(np.pad(shape, CROP_MARGIN_PX), (0, 0), 1)
    pixels = random.normal(light + 12.0, 1.5 + light / 15).clip(0, 255).astype(np.uint8)
    return cv2.imencode(".png", pixels)[1].tobytes()


def _store_models(
    connection: Connection, random: np.random.Generator, top_level: int, crops: int
) -> dict[tuple[int, int], tuple[int, int]]:
    """Fill temporary tables, and return each model minute's first and last row in them."""
    keys = list(itertools.product(range(top_level + 1), range(len(GRAUPEL_SHARES))))
    models = [_model_minute(random, LEVELS[level], GRAUPEL_SHARES[mix]) for level, mix in keys]
    table = pd.concat(models, ignore_index=True)
    connection.exec_driver_sql(
        f"CREATE TEMP TABLE model (n INTEGER PRIMARY KEY, {','.join(table)})"
    )
    connection.exec_driver_sql(
        f"INSERT INTO model VALUES (?{', ?' * table.shape[1]})", list(table.itertuples(name=None))
    )
    connection.exec_driver_sql("CREATE TEMP TABLE picture (n INTEGER PRIMARY KEY, x, y, png)")
    pictured = table.sample(min(crops, len(table) // SIGHTINGS_A_CROP) + 1, random_state=random)
    for row in pictured.itertuples():
        png = _picture(random, row.width, row.height, row.label)
        corner = (row.x - CROP_MARGIN_PX, row.y - CROP_MARGIN_PX)
        connection.exec_driver_sql(
            "INSERT INTO picture VALUES (?, ?, ?, ?)", (row.Index, *corner, png)
        )
    ends = np.cumsum([len(model) for model in models]).tolist()
    return {
        key: (end - len(model), end - 1) for key, model, end in zip(keys, models, ends, strict=True)
    }


def _store_run(
    connection: Connection,
    run_id: int,
    run: range,
    level: np.ndarray,
    mixture: np.ndarray,
    models: dict[tuple[int, int], tuple[int, int]],
) -> None:
    sql = connection.exec_driver_sql
    sql(
        "INSERT INTO runs (id, source, settings, model, version, pixel_mm, depth_mm, started_us,"
        " next_frame, finished) VALUES (?, 'made-up season', ?, 'default', ?, 0.1, 250, ?, ?, 1)",
        (
            run_id,
            Settings().model_dump_json(),
            __version__,
            START_US + run.start * MINUTE_US,
            len(run) * FRAMES,
        ),
    )
    sql(
        "INSERT INTO minutes (time_us, run_id, frames, unusable, dropped, first_us, last_us,"
        f" observed_us, tallied) VALUES (?1, {run_id}, {FRAMES}, 0, 0,"
        f" ?1, ?1 + {MINUTE_US - MINUTE_US // FRAMES}, {MINUTE_US}, ?2)",
        [(START_US + minute * MINUTE_US, int(level[minute] < 0)) for minute in run],
    )
    for minute in (minute for minute in run if level[minute] >= 0):
        first, last = models[level[minute], mixture[minute]]
        shift = sql("SELECT ifnull(max(id), 0) + 1 FROM particles").scalar_one() - first
        sql(
            f"INSERT INTO particles ({COLUMNS})"
            " SELECT n + ?1, ?2, frame + ?3, time_us + ?4, x, y, width,"
            " height, pixel_count, area_mm2, max_dimension_mm, volume_m3, sharpness, flags, label,"
            " confidence, track + ?1 + ?5, step, fall_speed_m_s"
            " FROM model WHERE n BETWEEN ?5 AND ?6",
            (
                shift,
                run_id,
                (minute - run.start) * FRAMES,
                START_US + minute * MINUTE_US,
                first,
                last,
            ),
        )
        sql(
            "INSERT INTO crops SELECT n + ?, x, y, png FROM picture WHERE n BETWEEN ? AND ?",
            (shift, first, last),
        )
