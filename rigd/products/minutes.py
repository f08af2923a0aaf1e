"""Counts by the minute."""

import numpy as np
import pandas as pd

from rigd.labels import CLASSES
from rigd.settings import Settings
from rigd.store.coverage import read_coverage
from rigd.store.database import Database
from rigd.store.tally import read_tallies
from rigd.tallies import ALL_TIME, Span
from rigd.times import SECOND_US
from rigd.weather.events import PARTICLE_COLUMNS, SIGHTING_COLUMNS
from rigd.weather.shares import cell_rates_mm_h, graupel_share


def minute_table(database: Database, settings: Settings, span: Span = ALL_TIME) -> pd.DataFrame:
    """A row for each observed minute, dry ones too, indexed by its start in UTC."""
    with database.read() as connection:
        coverage, tallies = read_coverage(connection, span), read_tallies(connection, span)
    rates = tallies.by_class(cell_rates_mm_h(tallies, settings))
    counts = pd.DataFrame(
        np.hstack([tallies.minutes["particles"], tallies.minutes["sightings"]]),
        tallies.minutes["time_us"],
        [*PARTICLE_COLUMNS, *SIGHTING_COLUMNS],
    )
    counts["concentration_m3"] = tallies.by_class(tallies.cells["concentration_m3"]).sum(axis=1)
    for kind, label in enumerate(CLASSES[:2]):
        counts[f"{label}_rate_mm_h"] = rates[:, kind]
    table = counts.reindex(coverage["time_us"], fill_value=0)
    table.insert(0, "frames", coverage["frames"])
    table.insert(1, "observed_s", coverage["observed_us"] / SECOND_US)
    table["graupel_share"] = graupel_share(table[list(PARTICLE_COLUMNS)].to_numpy())
    table["graupel_mass_share"] = graupel_share(table.filter(like="_rate_").to_numpy())
    table.index = pd.to_datetime(table.index, unit="us", utc=True).rename("time")
    return table
