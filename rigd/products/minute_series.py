"""The camera's own series by the minute, as tables and as a CF dataset."""

import json
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from rigd import __version__
from rigd.classes import COUNTED_AS
from rigd.products.particles import CLASS_NAMES, Table
from rigd.records import Integers
from rigd.settings import Settings
from rigd.store.coverage import minutes_in_parts, read_coverage
from rigd.store.database import Database
from rigd.store.runs import read_model_changes, read_runs
from rigd.store.tally import finish_upgrade, read_tallies
from rigd.times import SECOND_US, Span, format_time, now_us
from rigd.weather import spectra
from rigd.weather.spectra import PARTICLE_COLUMNS, PREFIXES, SIGHTING_COLUMNS, Observed
from rigd.weather.tallies import COVERAGE, SIZE_EDGES_MM

MINUTES_A_PART = 10_000

_BY_LAWS = "Not measured: derived from size by the laws in the global attribute 'laws'."
# units, long name, and CF's standard name where it has one
_QUANTITIES = {
    "concentration_m3": ("m-3", "number concentration", ""),
    "number_density_m3_mm": ("m-3 mm-1", "size distribution N(D)", ""),
    "mean_size_mm": ("mm", "mean maximum dimension", ""),
    "dm_mm": ("mm", "ratio of the fourth to the third moment of N(D)", ""),
    "law_iwc_g_m3": ("g m-3", "ice water content", ""),
    "law_rate_mm_h": ("mm h-1", "liquid-equivalent rate", "lwe_precipitation_rate"),
    "law_ze_dbz": ("dBZ", "Rayleigh reflectivity", "equivalent_reflectivity_factor"),
    "law_ze_unfitted_share": ("1", "share of Ze from outside the laws' fitted sizes", ""),
}


def read_observed(database: Database, span: Span) -> Observed:
    finish_upgrade(database)
    with database.read() as connection:
        coverage, tallies = read_coverage(connection, span), read_tallies(connection, span)
    # In part of a minute, frames are estimated. Where that finds none, a sighting proves one.
    missed = tallies.minutes[~np.isin(tallies.minutes["time_us"], coverage["time_us"])]
    proved = [(time_us, first_us, last_us, 1, 0) for time_us, first_us, last_us, *_ in missed]
    coverage = np.insert(
        coverage,
        np.searchsorted(coverage["time_us"], missed["time_us"]),
        np.array(proved, COVERAGE),
    )
    return Observed(coverage, tallies)


def observed_in_parts(database: Database, span: Span) -> Iterator[Observed]:
    """At least one part, and none too large to hold."""
    with database.read() as connection:
        parts = minutes_in_parts(connection, span, MINUTES_A_PART)
    return (read_observed(database, part) for part in parts)


def series_table(observed: Observed, settings: Settings) -> Table:
    """A row for each observed minute."""
    return {
        "time": _times(observed.coverage["time_us"]),
        **spectra.counts(observed, settings),
        **spectra.bulk(observed, settings),
    }


def spectrum_table(observed: Observed) -> Table:
    """A row for each minute, class and size bin in which anything was seen whole."""
    tallies, cells = observed.tallies, observed.tallies.cells
    return {
        "time": _times(tallies.minutes["time_us"][tallies.cell_minute]),
        "label": CLASS_NAMES[cells["kind"]],
        "size_from_mm": SIZE_EDGES_MM[cells["bin"]],
        "size_to_mm": SIZE_EDGES_MM[cells["bin"] + 1],
        "sightings": cells["sightings"],
        "number_density_m3_mm": spectra.cell_densities_m3_mm(cells),
    }


def _times(minutes_us: Integers) -> NDArray[np.datetime64]:
    return (minutes_us // SECOND_US).astype("datetime64[s]")


def variable_attributes() -> dict[str, dict[str, str]]:
    """What CF wants to know of each column of the series, and of each size distribution."""
    plain = {
        "frames": ("1", "frames analysed"),
        "observed_s": ("s", "time that the analysed frames cover"),
        "graupel_share": ("1", "graupel's share of the classified particles"),
        "graupel_mass_share": ("1", "graupel's share of the classified mass flux, by the laws"),
    }
    for name, particles, sightings in zip(
        COUNTED_AS, PARTICLE_COLUMNS, SIGHTING_COLUMNS, strict=True
    ):
        plain[particles] = ("1", f"distinct {name} particles")
        plain[sightings] = ("1", f"sightings of {name} particles")
    found = {name: {"units": units, "long_name": text} for name, (units, text) in plain.items()}
    for name, (units, text, standard_name) in _QUANTITIES.items():
        for prefix, which in zip(PREFIXES, ("all", *COUNTED_AS), strict=True):
            found[prefix + name] = {"units": units, "long_name": f"{text}, {which} particles"}
            if name.startswith("law_"):
                found[prefix + name]["comment"] = _BY_LAWS
        if standard_name:
            found[name]["standard_name"] = standard_name
    return found


def global_attributes(database: Database, settings: Settings, span: Span) -> dict[str, str]:
    """Enough to tell later what made these numbers."""
    with database.read() as connection:
        runs, model_changes = read_runs(connection, span), read_model_changes(connection)
    for run in runs:
        run["settings"] = json.loads(str(run["settings"]))
    return {
        "Conventions": "CF-1.11",
        "title": "Snowflakes and graupel by the minute",
        "source": f"roof-top snow camera, rigd {__version__}",
        "history": f"{format_time(now_us())} rigd {__version__} read {database.path.name}",
        "comment": "Size is the maximum dimension. A minute that is absent was not observed.",
        "laws": settings.model_dump_json(include=set(settings.laws)),
        "runs": json.dumps(runs),
        "model_changes": json.dumps(model_changes),
    }
