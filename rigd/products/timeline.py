"""A span in a few hundred equal steps at most, which is all that a plot can show."""

from typing import NamedTuple

import numpy as np

from rigd.classes import COUNTED_AS
from rigd.products.series import read_observed
from rigd.records import Floats, Integers
from rigd.store.database import Database
from rigd.times import MINUTE_US, SECOND_US, Span
from rigd.weather.shares import ratio
from rigd.weather.spectra import cell_densities_m3_mm
from rigd.weather.tallies import SIZE_BINS

_MOST_STEPS = 480
_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)
# A step under a minute is tallied from the rows, so there are few of them.
_MOST_BRIEF_STEPS = 24
_SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10)


class Timeline(NamedTuple):
    edges_us: Integers
    observed_share: Floats
    particles: Floats  # [step, class]
    density_m3_mm: Floats  # [step, size bin]; NaN where the step was not observed
    mean_density_m3_mm: Floats  # [class, size bin]

    @property
    def step_us(self) -> int:
        return int(self.edges_us[1] - self.edges_us[0])


def read_timeline(database: Database, span: Span) -> Timeline:
    step_us = _step_us(span.until_us - span.since_us)
    edges_us = np.arange(span.since_us // step_us, -(-span.until_us // step_us) + 1) * step_us
    steps = len(edges_us) - 1
    inside_us = edges_us.clip(*span).tolist()
    parts = list(map(Span, inside_us, inside_us[1:])) if step_us < MINUTE_US else [span]
    frames, observed_us = np.zeros((2, steps))
    particles, density = (
        np.zeros((steps, len(COUNTED_AS))),
        np.zeros((steps, len(COUNTED_AS), SIZE_BINS)),
    )
    for part in parts:
        observed = read_observed(database, part)
        coverage, tallies, row = *observed[:2], observed.tallied_rows
        step = (coverage["first_us"] - edges_us[0]) // step_us
        np.add.at(frames, step, coverage["frames"])
        np.add.at(observed_us, step, coverage["observed_us"])
        np.add.at(particles, step[row], tallies.minutes["particles"])
        cells, row = tallies.cells, row[tallies.cell_minute]
        in_frames = cell_densities_m3_mm(cells) * coverage["frames"][row]
        np.add.at(density, (step[row], cells["kind"], cells["bin"]), in_frames)
    return Timeline(
        edges_us,
        np.minimum(observed_us / np.diff(inside_us), 1),
        particles,
        ratio(density.sum(axis=1), frames[:, None]),
        ratio(density.sum(axis=0), frames.sum()),
    )


def _step_us(duration_us: int) -> int:
    brief = [(round(seconds * SECOND_US), _MOST_BRIEF_STEPS) for seconds in _SECONDS]
    long = [(minutes * MINUTE_US, _MOST_STEPS) for minutes in _MINUTES]
    day_us = 1440 * MINUTE_US
    fitting = (step_us for step_us, most in brief + long if duration_us <= step_us * most)
    return next(fitting, -(-duration_us // (day_us * _MOST_STEPS)) * day_us)
