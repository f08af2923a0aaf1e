"""Counts by the minute."""

import pandas as pd

from rigd.classes import LABELS
from rigd.products.minute_series import read_observed
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.times import ALL_TIME, Span
from rigd.weather.shares import cell_rates_mm_h
from rigd.weather.spectra import counts


def minute_table(database: Database, settings: Settings, span: Span = ALL_TIME) -> pd.DataFrame:
    """A row for each observed minute, dry ones too, indexed by its start in UTC."""
    observed = read_observed(database, span)
    times = observed.coverage["time_us"].astype("datetime64[us]")
    table = pd.DataFrame(counts(observed, settings), pd.DatetimeIndex(times, tz="UTC", name="time"))
    rates = observed.by_class(cell_rates_mm_h(observed.tallies, settings))
    table[[f"{label}_rate_mm_h" for label in LABELS]] = rates[:, : len(LABELS)]
    return table
