"""The columns that describe a row, be it a step of a series or an event."""

import numpy as np

from rigd.classes import CLASSES, COUNTED_AS, UNCLASSIFIED
from rigd.records import Floats
from rigd.times import SECOND_US
from rigd.weather import spectra
from rigd.weather.periods import Periods
from rigd.weather.precipitation import precipitation
from rigd.weather.shares import graupel_share, ratio, share_by_number, whole_numbers
from rigd.weather.spectra import Columns
from rigd.weather.tracks import are_snapshots

PARTICLE_COLUMNS = (*(row.plural for row in CLASSES), UNCLASSIFIED)
TRACK_COLUMNS = tuple(f"{name}_tracks" for name in COUNTED_AS)
SIGHTING_COLUMNS = tuple(f"{name}_sightings" for name in COUNTED_AS)


def series(periods: Periods) -> Columns:
    share = share_by_number(periods.over_minutes(periods.minutes["particles"]))
    by_mass = graupel_share(periods.in_air(periods.weights.rate_mm_h))
    return {
        "frames": periods.frames,
        "observed_s": periods.over_coverage(periods.coverage["observed_us"]) / SECOND_US,
        **counts(periods),
        "graupel_share": share,
        "graupel_mass_share": np.where(np.isnan(share), np.nan, by_mass),
        "precipitation": precipitation(periods),
        **quality(periods),
        **spectra.moments(periods),
        **spectra.measured(periods),
        **spectra.power_laws(periods),
        **spectra.assumed(periods),
    }


def counts(periods: Periods) -> Columns:
    fields = {"particles": PARTICLE_COLUMNS, "sightings": SIGHTING_COLUMNS, "tracks": TRACK_COLUMNS}
    columns: Columns = {}
    for field, names in fields.items():
        amounts = whole_numbers(periods.over_minutes(periods.minutes[field]))
        columns |= zip(names, amounts.T, strict=True)
    return columns | {"not_falling_tracks": periods.over_minutes(periods.minutes["not_falling"])}


def quality(periods: Periods) -> Columns:
    """How well the camera saw."""
    coverage = periods.coverage

    def mean(values: Floats) -> Floats:
        return ratio(periods.over_coverage(values * coverage["frames"]), periods.frames)

    return {
        "snapshots": mean(are_snapshots(coverage).astype(float)) > 0.5,
        "clear_share": mean(coverage["clear_share"]),
        "troubles": periods.over_coverage(coverage["troubles"], np.bitwise_or),
    }
