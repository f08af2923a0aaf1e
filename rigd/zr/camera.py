"""The camera's side of the windows: its series from one or more databases, averaged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rigd.classes import SNOW_LABELS
from rigd.products.events import read_events
from rigd.products.series import read_steps, series_table
from rigd.records import Floats, Integers, Trouble
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.store.exclusions import read_exclusions
from rigd.times import MINUTE_US, Span
from rigd.weather.event_rule import EventRule
from rigd.weather.precipitation import MIXED, Precipitation
from rigd.weather.scattering import decibels
from rigd.weather.shares import ratio
from rigd.zr.options import Options

# Kinds of precipitation that no relation for snow describes, and what a window with one is called.
NOT_SNOW = {
    Precipitation.RAIN: "rain",
    Precipitation.MIXED: "rain and snow",
    Precipitation.BLOWING_SNOW: "blowing snow",
}

_COLUMNS = (
    *("frames", "clear_share", "troubles", "precipitation", "rate_mm_h", "ze_dbz", "from_laws"),
    *(f"{label}_{name}" for label in SNOW_LABELS for name in ("sightings", "rate_mm_h")),
)


@dataclass(frozen=True)
class Camera:
    """What the camera saw. Without a database, it saw nothing."""

    minutes: pd.DataFrame  # the series' `_COLUMNS`, by each observed minute's start in microseconds
    events: Sequence[Span] = ()  # in order, and apart
    exclusions: Sequence[Span] = ()
    repeated_minutes: int = 0  # that an earlier database had too

    @property
    def minute_us(self) -> Integers:
        return self.minutes.index.to_numpy(np.int64)


def read_camera(
    databases: Sequence[Database], settings: Settings, span: Span, rule: EventRule
) -> Camera:
    """Several databases as one. Where two observed the same minute, the first one's counts."""
    if not databases:
        return Camera(pd.DataFrame(columns=_COLUMNS, dtype=float))
    tables, events, exclusions = [], [], []
    for database in databases:
        for series in map(series_table, read_steps(database, settings, span)):
            minute_us = series["time"].astype("datetime64[us]").astype(np.int64)
            tables.append(pd.DataFrame({name: series[name] for name in _COLUMNS}, minute_us))
        with database.read() as connection:
            exclusions += [Span(e.since_us, e.until_us) for e in read_exclusions(connection, span)]
        events += read_events(database, settings, span, rule).spans
    minutes = pd.concat(tables)
    repeated = minutes.index.duplicated()
    return Camera(
        minutes[~repeated].sort_index(), _merged(events), _merged(exclusions), int(repeated.sum())
    )


def camera_columns(camera: Camera, edges_us: Integers, options: Options) -> pd.DataFrame:
    """A row for each window between two edges. Averages are over frames, and NaN without any."""
    minutes, window = camera.minutes, np.searchsorted(edges_us, camera.minute_us, "right")

    def summed(by_minute: ArrayLike) -> Floats:
        known = np.nan_to_num(np.asarray(by_minute, float))
        return np.bincount(window, known, len(edges_us) + 1)[1:-1].astype(float)

    frames = summed(minutes["frames"])
    water = minutes["rate_mm_h"] * minutes["frames"]
    sightings = np.array([summed(minutes[f"{label}_sightings"]) for label in SNOW_LABELS])
    amounts = sightings
    if options.share_by == "mass":
        rates = (minutes[f"{label}_rate_mm_h"] for label in SNOW_LABELS)
        amounts = np.array([summed(rate * minutes["frames"]) for rate in rates])
    shares = ratio(amounts, amounts.sum(axis=0))
    ze, troubles = 10 ** (minutes["ze_dbz"] / 10), minutes["troubles"].to_numpy(np.int64)

    # Alternate minutes sample the same snowfall twice, so they differ by the sampling noise.
    odd = (np.arange(len(window)) - np.searchsorted(window, window)) % 2
    odd_frames = summed(minutes["frames"] * odd)
    halves_db = decibels(ratio(summed(water * odd), odd_frames)) - decibels(
        ratio(summed(water * (1 - odd)), frames - odd_frames)
    )
    odd_share = ratio(odd_frames, frames)

    # A short shower of the other type may bring few of the particles and most of the water.
    seen = minutes[[f"{label}_sightings" for label in SNOW_LABELS]].to_numpy(float).T
    is_of = (seen >= options.purity * seen.sum(axis=0)) & (seen >= options.min_sightings)
    brought = np.array([summed(water * chosen) for chosen in is_of])
    is_unbroken = brought.sum(axis=0) - brought <= (1 - options.purity) * summed(water)
    is_unbroken |= options.share_by == "mass"  # which already goes by the water
    label = np.select(list((shares >= options.purity) & is_unbroken), SNOW_LABELS, MIXED)
    return pd.DataFrame(
        {
            "event": _touched(edges_us, camera.events),
            "label": np.where(sightings.sum(axis=0) >= options.min_sightings, label, ""),
            **{f"{name}_share": share for name, share in zip(SNOW_LABELS, shares, strict=True)},
            "sightings": sightings.sum(axis=0),
            "frames": frames.astype(int),
            "camera_mm_h": ratio(summed(water), frames),
            "camera_dbz": decibels(ratio(summed(ze * minutes["frames"]), frames)),
            "from_laws": summed(water * minutes["from_laws"]) > summed(water) / 2,
            "camera_variance": (halves_db / 10) ** 2 * odd_share * (1 - odd_share),
            "excluded": _touched(edges_us, camera.exclusions) > 0,
            "doubtful clock": summed(troubles & Trouble.DOUBTFUL_CLOCK) > 0,
            "poorly seen": summed(minutes["clear_share"] < options.min_clear) > 0,
            **{
                name: summed(minutes["precipitation"] == kind.value) > 0
                for kind, name in NOT_SNOW.items()
            },
        }
    )


def observed_span(camera: Camera) -> Span:
    """With any exclusion at either end, so that its windows are counted as left out."""
    observed = Span(int(camera.minute_us[0]), int(camera.minute_us[-1]) + MINUTE_US)
    near = [s for s in camera.exclusions if s[0] <= observed.until_us and s[1] >= observed.since_us]
    starts_us, ends_us = zip(observed, *near, strict=True)
    return Span(min(starts_us), max(ends_us))


def _touched(edges_us: Integers, spans: Sequence[Span]) -> Integers:
    """The number, from 1, of the first of the spans that each window touches; 0 for none."""
    since_us, until_us = np.array([*spans, (2**62, 2**62)]).T
    index = np.searchsorted(until_us, edges_us[:-1], side="right")
    return np.where(since_us[index] < edges_us[1:], index + 1, 0)


def _merged(spans: Sequence[Span]) -> list[Span]:
    """In order, with those that overlap joined.

    >>> _merged([Span(5, 6), Span(0, 3), Span(1, 2)])
    [Span(since_us=0, until_us=3), Span(since_us=5, until_us=6)]
    """
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.since_us < merged[-1].until_us:
            merged[-1] = Span(merged[-1].since_us, max(merged[-1].until_us, span.until_us))
        else:
            merged.append(span)
    return merged
