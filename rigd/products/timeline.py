"""A span in a few hundred equal steps at most, which is all that a plot can show."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rigd.classes import COUNTED_AS, LABELS
from rigd.products.series import read_observed
from rigd.records import Bools, Floats, Integers
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.times import ALL_TIME, DAY_US, MINUTE_US, SECOND_US, Span
from rigd.weather import spectra
from rigd.weather.periods import Observed, Periods

_MOST_STEPS = 480
_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)
# A step under a minute is tallied from the rows, so there are few of them.
_MOST_BRIEF_STEPS = 24
_SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10)


class Timeline(NamedTuple):
    """Means are NaN in a step that was not observed."""

    edges_us: Integers
    observed_share: Floats
    particles: Floats  # [step, class]
    rate_mm_h: Floats  # [step, class]
    ze_dbz: Floats  # NaN too where nothing was in the air
    from_laws: Bools  # most of the step's rate is, for want of speeds
    density_m3_mm: Floats  # [step, size bin]
    mean_density_m3_mm: Floats  # [class, size bin]
    speed_laws: dict[str, tuple[float, float]]  # c and d of v = c D^d, where it was measured

    @property
    def step_us(self) -> int:
        return int(self.edges_us[1] - self.edges_us[0])


def read_timeline(database: Database, settings: Settings, span: Span) -> Timeline:
    step_us = _step_us(span.until_us - span.since_us)
    since_us, until_us = span.whole_steps(step_us)
    edges_us = np.arange(since_us, until_us + 1, step_us)
    inside_us = edges_us.clip(*span).tolist()
    if step_us < MINUTE_US:
        observed = read_observed(database, span)
        steps = [_as_one(read_observed(database, Span(*s)), settings) for s in pairwise(inside_us)]
    else:
        # An event starts at a sighting, so the part of its first minute is no fair sample.
        observed = read_observed(database, span.whole_minutes())
        steps = [Periods(observed, settings, edges_us[:-1], edges_us[1:])]
    parts = [_columns(part) for part in steps]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    unobserved = np.where(columns["frames"] > 0, 0, np.nan)[:, None]

    whole = _as_one(observed, settings)
    densities, laws = spectra.size_distributions(whole), spectra.power_laws(whole)
    return Timeline(
        edges_us,
        np.minimum(columns["observed_us"] / np.diff(inside_us), 1),
        columns["particles"],
        np.column_stack([columns[f"{name}_rate_mm_h"] for name in COUNTED_AS]) + unobserved,
        columns["ze_dbz"],
        columns["from_laws"],
        columns["number_density_m3_mm"] + unobserved,
        np.vstack([densities[f"{name}_number_density_m3_mm"] for name in COUNTED_AS]),
        {
            label: (laws[f"{label}_speed_m_s"].item(), laws[f"{label}_speed_exponent"].item())
            for label in LABELS
            if np.isfinite(laws[f"{label}_speed_exponent"]).all()
        },
    )


def _as_one(observed: Observed, settings: Settings) -> Periods:
    return Periods(observed, settings, *np.array(ALL_TIME)[:, None])


def _columns(steps: Periods) -> spectra.Columns:
    return {
        "frames": steps.frames,
        "observed_us": steps.over_coverage(steps.coverage["observed_us"]),
        "particles": steps.over_minutes(steps.minutes["particles"]),
        **spectra.measured(steps),
        **spectra.size_distributions(steps),
    }


def _step_us(duration_us: int) -> int:
    brief = [(round(seconds * SECOND_US), _MOST_BRIEF_STEPS) for seconds in _SECONDS]
    long = [(minutes * MINUTE_US, _MOST_STEPS) for minutes in _MINUTES]
    fitting = (step_us for step_us, most in brief + long if duration_us <= step_us * most)
    return next(fitting, -(-duration_us // (DAY_US * _MOST_STEPS)) * DAY_US)
