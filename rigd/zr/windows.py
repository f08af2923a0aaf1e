"""Radar, gauge and camera, averaged over the same windows of time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rigd.classes import GRAUPEL, SNOWFLAKE
from rigd.errors import RigdError
from rigd.instruments.gauge import resolution_mm
from rigd.instruments.readings import HOUR_US, Readings, Times
from rigd.records import Floats
from rigd.times import MINUTE_US, Span, format_time
from rigd.weather.precipitation import MIXED
from rigd.zr.fit import Pairs

SHORTEST_MIN, LONGEST_MIN = 5, 180  # of a window that nobody chose
MIN_COVER = 0.8
MIN_GAUGE_STEPS = 3
SEARCHED_SHIFT_US = 14 * HOUR_US  # the furthest that a time zone is from UTC


@dataclass(frozen=True)
class Pairing:
    """How the three instruments are brought together."""

    window_min: int | None = None  # None: the shortest that the series allow
    lag_min: float = 0  # how long after the radar sees snow it reaches the ground
    min_rate_mm_h: float = 0.1
    min_sightings: int = 5  # classified ones, to tell a window's class by
    purity: float = 0.75
    share_by: Literal["number", "mass"] = "number"


@dataclass(frozen=True)
class Windows:
    """The windows in which all three instruments saw snow."""

    length_us: int
    start_us: Times
    pairs: Pairs
    labels: NDArray[np.str_]
    notes: list[str]

    @property
    def hour(self) -> Times:
        return self.start_us // HOUR_US

    def where(self, chosen: NDArray[np.bool_]) -> "Windows":
        return replace(
            self,
            start_us=self.start_us[chosen],
            pairs=self.pairs.where(chosen),
            labels=self.labels[chosen],
        )


def join(
    radar: Readings,
    gauge: Readings,
    minutes: pd.DataFrame,
    events: Sequence[Span],
    pairing: Pairing,
) -> Windows:
    """`minutes` is the camera's table by minute, and each pair's event is its place in `events`."""
    lag_us = round(pairing.lag_min * MINUTE_US)
    radar = replace(radar, start_us=radar.start_us + lag_us, end_us=radar.end_us + lag_us)
    minute_us = pd.DatetimeIndex(minutes.index).as_unit("us").to_numpy("M8[us]").astype(np.int64)
    shared = _shared_span(radar, gauge, minute_us)
    length_us = _window_us(radar, gauge, shared, pairing)
    edges_us = _edges(max(gauge, radar, key=lambda series: series.step_us), shared, length_us)
    z, rate = radar.means(edges_us, MIN_COVER), gauge.means(edges_us, MIN_COVER)

    def summed(by_minute: "Floats | pd.Series[float]") -> Floats:
        running = np.r_[0, np.cumsum(np.asarray(by_minute))]
        return np.asarray(np.diff(running[np.searchsorted(minute_us, edges_us)]))

    snowflakes, graupel = (summed(minutes[f"{label}_sightings"]) for label in (SNOWFLAKE, GRAUPEL))
    frames = summed(minutes["frames"])
    event = _event_numbers(edges_us, events)
    kept, left_out = np.ones(len(z), bool), []
    for reason, passes in {
        "without gauge data": np.isfinite(rate),
        f"under {pairing.min_rate_mm_h:g} mm/h": rate >= pairing.min_rate_mm_h - 1e-9,
        "without radar data": z > 0,
        "not observed by the camera": frames > 0,
        "at the edge of an outage": frames >= _usual(frames) / 2,
        "in no event": event >= 0,
        f"under --min-sightings {pairing.min_sightings}": (
            snowflakes + graupel >= pairing.min_sightings
        ),
    }.items():
        if count := np.sum(kept & ~passes):
            left_out.append(f"{count} {reason}")
        kept &= passes

    if pairing.share_by == "mass":
        snowflakes, graupel = (summed(minutes[f"{c}_rate_mm_h"]) for c in (SNOWFLAKE, GRAUPEL))
    enough = pairing.purity * (snowflakes + graupel)
    labels = np.select([snowflakes >= enough, graupel >= enough], [SNOWFLAKE, GRAUPEL], MIXED)
    account = f"{kept.sum()} of {len(kept)} windows of {length_us // MINUTE_US} min are used"
    notes = [account + (f" (left out: {', '.join(left_out)})" if left_out else "")]
    notes += _better_lag(radar, rate, edges_us, pairing)
    return Windows(length_us, edges_us[:-1], Pairs(z, rate, event), labels, notes).where(kept)


def _shared_span(radar: Readings, gauge: Readings, minute_us: Times) -> Span:
    spans = {
        "radar": Span(int(radar.start_us[0]), int(radar.end_us[-1])),
        "gauge": Span(int(gauge.start_us[0]), int(gauge.end_us[-1])),
        "camera": Span(int(minute_us[0]), int(minute_us[-1]) + MINUTE_US),
    }
    shared = spans["radar"].within(spans["gauge"]).within(spans["camera"])
    if shared.since_us >= shared.until_us:
        ranges = "; ".join(
            f"{name} {' to '.join(format_time(t // 10**6 * 10**6) for t in span)}"
            for name, span in spans.items()
        )
        raise RigdError(f"the series do not overlap ({ranges}): check the files and --timezone")
    return shared


def _window_us(radar: Readings, gauge: Readings, shared: Span, pairing: Pairing) -> int:
    """No shorter than either series' step, and long enough for a coarse gauge to resolve."""
    name, step_us = max(("gauge", gauge.step_us), ("radar", radar.step_us), key=lambda s: s[1])
    step_min = max(1, round(step_us / MINUTE_US))
    if step_min > (pairing.window_min or LONGEST_MIN):
        raise RigdError(
            f"the {name} has one value in {step_min} min, too coarse for windows of"
            f" {pairing.window_min or LONGEST_MIN} min: give a finer series, or --window {step_min}"
        )
    if pairing.window_min:
        return pairing.window_min * MINUTE_US
    needed_mm = MIN_GAUGE_STEPS * resolution_mm(gauge)
    for wanted_min in (SHORTEST_MIN, 10, 15, 20, 30, 60):
        length_us = math.ceil(wanted_min / step_min) * step_min * MINUTE_US
        amounts = gauge.means(_edges(gauge, shared, length_us), MIN_COVER) * length_us / HOUR_US
        wet = amounts[amounts > 1e-6]
        if not len(wet) or np.median(wet) >= needed_mm - 1e-6:
            break
    return length_us


def _edges(coarsest: Readings, shared: Span, length_us: int) -> Times:
    """On whole minutes, and where the coarsest series' own intervals end."""
    step_min = max(1, round(coarsest.step_us / MINUTE_US))
    phases_min = np.round(coarsest.end_us / MINUTE_US).astype(np.int64) % step_min
    phase_us = int(np.bincount(phases_min).argmax()) * MINUTE_US
    first_us = shared.since_us - (shared.since_us - phase_us) % length_us
    return np.arange(first_us, shared.until_us + length_us, length_us)


def _usual(frames: Floats) -> Floats:
    """The frames that the observed windows nearby have.

    Judged against these, sparse recordings, bursts and dropped frames cost nothing.
    """
    observed = pd.Series(frames).where(frames > 0)
    nearby = observed.rolling(7, center=True, min_periods=1)
    return np.asarray(nearby.quantile(0.5, interpolation="lower"), float)


def _event_numbers(edges_us: Times, events: Sequence[Span]) -> Times:
    """The event that each window touches; -1 where there is none."""
    since_us, until_us = np.array([*events, (2**62, 2**62)]).T
    number = np.searchsorted(until_us, edges_us[:-1], side="right")
    return np.where(since_us[number] < edges_us[1:], number, -1)


def _better_lag(radar: Readings, rate: Floats, edges_us: Times, pairing: Pairing) -> list[str]:
    """A clock in the wrong zone still gives a fit, so look for a shift that suits far better."""
    length_us = int(edges_us[1] - edges_us[0])
    reach = SEARCHED_SHIFT_US // length_us
    wider_us = edges_us[0] + length_us * np.arange(-reach, len(edges_us) + reach)
    z = radar.means(wider_us, MIN_COVER)
    wet = np.flatnonzero(rate >= pairing.min_rate_mm_h)
    log_z, log_rate = np.log(np.where(z > 0, z, np.nan)), np.log(rate[wet])
    agreement = {}
    for shift in sorted(range(-reach, reach + 1), key=abs):
        shifted = log_z[wet + reach - shift]
        both = np.isfinite(shifted)
        if (
            both.sum() >= max(20, len(wet) / 3)
            and min(np.ptp(shifted[both]), np.ptp(log_rate[both])) > 1e-6
        ):
            agreement[shift] = np.corrcoef(shifted[both], log_rate[both])[0, 1]
    best = max(agreement, key=agreement.__getitem__, default=0)
    if not best or agreement[best] < max(0.7, agreement.get(0, 0) + 0.1):
        return []
    return [
        f"radar and gauge agree better (correlation {agreement[best]:.2f}) with --lag"
        f" {pairing.lag_min + best * length_us / MINUTE_US:g}: check their clocks and time zones"
    ]
