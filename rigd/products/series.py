"""The camera's own series, by the minute or by any longer step."""

from collections.abc import Iterator

import numpy as np

from rigd.errors import RigdError
from rigd.products.particles import CLASS_NAMES, Table
from rigd.records import Records
from rigd.settings import Settings
from rigd.store.coverage import minutes_in_parts, read_coverage
from rigd.store.database import Database
from rigd.store.tally import finish_upgrade, read_calibration, read_tallies
from rigd.times import ALL_TIME, MINUTE_US, SECOND_US, Span
from rigd.weather import spectra
from rigd.weather.calibration import Calibration, corrected
from rigd.weather.evidence import COVERAGE
from rigd.weather.periods import Observed, Periods
from rigd.weather.series import series
from rigd.weather.tallies import SIZE_EDGES_MM, Tallies

MINUTES_A_PART = 5_000
LONGEST_STEP_MINUTES = 31 * 1440


def read_observed(database: Database, span: Span) -> Observed:
    """Exactly the span: a minute that it cuts holds only the part inside."""
    finish_upgrade(database)
    with database.read() as connection:
        coverage, tallies = read_coverage(connection, span), read_tallies(connection, span)
        return observed_from(coverage, tallies, read_calibration(connection))


def observed_from(coverage: Records, tallies: Tallies, calibration: Calibration) -> Observed:
    # In part of a minute, frames are estimated. Where that finds none, a sighting proves one.
    is_covered = np.isin(tallies.minutes["time_us"], coverage["time_us"], assume_unique=True)
    missed = tallies.minutes[~is_covered]
    proved = np.zeros(len(missed), COVERAGE)
    proved["time_us"], proved["frames"], proved["clear_share"] = missed["time_us"], 1, np.nan
    proved["first_us"] = proved["last_us"] = missed["last_us"]
    rows = np.searchsorted(coverage["time_us"], missed["time_us"])
    coverage = np.insert(coverage, rows, proved) if len(missed) else coverage
    return Observed(coverage, corrected(tallies, calibration), calibration)


def read_steps(
    database: Database, settings: Settings, span: Span = ALL_TIME, step_minutes: int = 1
) -> Iterator[Periods]:
    """Every step that the span touches, whole, in at least one part and none too large to hold."""
    if not 1 <= step_minutes <= LONGEST_STEP_MINUTES or step_minutes % 1:
        raise RigdError(f"the step is {step_minutes}: give whole minutes, from 1 up to 31 days")
    with database.read() as connection:
        parts = minutes_in_parts(connection, span, MINUTES_A_PART, int(step_minutes) * MINUTE_US)
    return (Periods.steps(read_observed(database, p), settings, int(step_minutes)) for p in parts)


def series_table(steps: Periods) -> Table:
    """A row for each step that was observed."""
    return {"time": _times(steps), **series(steps)}


def spectrum_table(steps: Periods) -> Table:
    """A row for each step, class and size bin in which anything was seen whole."""
    sightings = spectra.by_size(steps, steps.cells["sightings"])[:, 1:]
    row, kind, size_bin = found = np.nonzero(sightings)
    concentration_m3 = spectra.by_size(steps, steps.cell_m3)[:, 1:][found]
    return {
        "time": _times(steps)[row],
        "label": CLASS_NAMES[kind],
        "size_from_mm": SIZE_EDGES_MM[size_bin],
        "size_to_mm": SIZE_EDGES_MM[size_bin + 1],
        "sightings": np.rint(sightings[found]).astype(int),
        "number_density_m3_mm": concentration_m3 / np.diff(SIZE_EDGES_MM)[size_bin],
    }


def _times(steps: Periods) -> np.ndarray[tuple[int, ...], np.dtype[np.datetime64]]:
    return (steps.starts_us // SECOND_US).astype("datetime64[s]")
