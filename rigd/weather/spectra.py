"""Series by minute and class: counts, size distributions, and what the laws make of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rigd.classes import CLASSES, COUNTED_AS, GRAUPEL, UNCLASSIFIED, Law
from rigd.records import Floats, Integers, Records
from rigd.settings import Settings
from rigd.times import SECOND_US
from rigd.weather import laws
from rigd.weather.shares import cell_rates_mm_h, graupel_share, ratio
from rigd.weather.tallies import GRAUPEL_KIND, SIZE_BINS, SIZE_EDGES_MM, UNCLASSIFIED_KIND, Tallies

PARTICLE_COLUMNS = (*(row.plural for row in CLASSES), UNCLASSIFIED)
SIGHTING_COLUMNS = tuple(f"{name}_sightings" for name in COUNTED_AS)
PREFIXES = ("", *(f"{name}_" for name in COUNTED_AS))  # of a quantity's total, and of its classes

Columns = dict[str, Floats | Integers]


class Observed(NamedTuple):
    """Tallies beside the coverage of the same span, which also has the minutes with no snow."""

    coverage: Records
    tallies: Tallies

    @property
    def tallied_rows(self) -> Integers:
        """Each tallied minute's row in the coverage."""
        return np.searchsorted(self.coverage["time_us"], self.tallies.minutes["time_us"])

    def spread(self, values: Floats | Integers) -> Floats:
        """From a row for each tallied minute to one for each observed minute."""
        spread = np.zeros((len(self.coverage), *values.shape[1:]))
        spread[self.tallied_rows] = values
        return spread

    def by_class(self, values: Floats) -> Floats:
        """Sum one value a cell into an array indexed [observed minute, class]."""
        return self.spread(self.tallies.by_class(values))


def counts(observed: Observed, settings: Settings) -> Columns:
    coverage, tallies = observed
    particles = observed.spread(tallies.minutes["particles"]).astype(np.int64)
    sightings = observed.spread(tallies.minutes["sightings"]).astype(np.int64)
    return {
        "frames": coverage["frames"],
        "observed_s": coverage["observed_us"] / SECOND_US,
        **dict(zip(PARTICLE_COLUMNS, particles.T, strict=True)),
        **dict(zip(SIGHTING_COLUMNS, sightings.T, strict=True)),
        "graupel_share": graupel_share(particles),
        "graupel_mass_share": graupel_share(observed.by_class(cell_rates_mm_h(tallies, settings))),
    }


def bulk(observed: Observed, settings: Settings) -> Columns:
    """Sums over the size distribution, in total and for each class."""
    cells = observed.tallies.cells
    size_mm = cells["size_mm"].astype(float)
    as_graupel = _as_graupel(observed.tallies, settings)

    def total(of_one: Floats) -> Floats:
        sums = observed.by_class(of_one * cells["concentration_m3"])
        return np.column_stack([sums.sum(axis=1), sums])

    def by_laws(law: Callable[[Floats, Law], Floats]) -> Floats:
        snow, graupel = (law(size_mm, own) for own in settings.laws.values())
        return total((1 - as_graupel) * snow + as_graupel * graupel)

    concentration_m3, reflectivity = total(size_mm**0), by_laws(laws.reflectivity_mm6_m3)
    quantities = {
        "concentration_m3": concentration_m3,
        "mean_size_mm": ratio(total(size_mm), concentration_m3),
        "dm_mm": ratio(total(size_mm**4), total(size_mm**3)),
        "law_iwc_g_m3": by_laws(laws.ice_water_g_m3),
        "law_rate_mm_h": by_laws(laws.rate_mm_h),
        "law_ze_dbz": laws.decibels(reflectivity),
        "law_ze_unfitted_share": ratio(by_laws(_unfitted_reflectivity), reflectivity),
    }
    return {
        prefix + name: column
        for name, values in quantities.items()
        for prefix, column in zip(PREFIXES, values.T, strict=True)
    }


def cell_densities_m3_mm(cells: Records) -> Floats:
    """N(D). This instrument samples a volume, so fall speed plays no part."""
    return np.asarray(cells["concentration_m3"] / np.diff(SIZE_EDGES_MM)[cells["bin"]])


def size_distributions(observed: Observed) -> Columns:
    """N(D), indexed [observed minute, size bin], in total and for each class."""
    tallies, cells = observed.tallies, observed.tallies.cells
    density = np.zeros((len(tallies.minutes), len(PREFIXES), SIZE_BINS))
    density[tallies.cell_minute, cells["kind"] + 1, cells["bin"]] = cell_densities_m3_mm(cells)
    density[:, 0] = density.sum(axis=1)
    return {
        f"{prefix}number_density_m3_mm": observed.spread(density[:, index])
        for index, prefix in enumerate(PREFIXES)
    }


def _unfitted_reflectivity(size_mm: Floats, law: Law) -> Floats:
    smallest_mm, largest_mm = law.fitted_mm
    fitted = (size_mm >= smallest_mm) & (size_mm <= largest_mm)
    return np.where(fitted, 0, laws.reflectivity_mm6_m3(size_mm, law))


def _as_graupel(tallies: Tallies, settings: Settings) -> Floats:
    """How much of each cell follows the graupel laws.

    Unclassified particles are taken to be like the classified ones of their minute and size.
    With none of their size they follow the minute's mixture, unless they are too large for the
    graupel laws, under which one blurred snowflake would outshine everything else.
    """
    cells = tallies.cells
    is_graupel = cells["kind"] == GRAUPEL_KIND
    classified_m3 = cells["concentration_m3"] * (cells["kind"] != UNCLASSIFIED_KIND)

    def share_within(group: Integers) -> Floats:
        graupel_m3 = np.bincount(group, classified_m3 * is_graupel)
        return ratio(graupel_m3, np.bincount(group, classified_m3))[group]

    of_size = share_within(tallies.cell_minute * SIZE_BINS + cells["bin"])
    could_be = cells["size_mm"] <= settings.laws[GRAUPEL].fitted_mm[1]
    of_minute = np.nan_to_num(share_within(tallies.cell_minute)) * could_be
    guess = np.where(np.isnan(of_size), of_minute, of_size)
    return np.where(cells["kind"] == UNCLASSIFIED_KIND, guess, is_graupel)
