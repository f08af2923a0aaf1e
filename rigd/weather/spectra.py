"""Size distributions, and the sums over them: for each row, in total and for each class."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rigd.classes import COUNTED_AS, LABELS
from rigd.records import Floats
from rigd.weather import mass
from rigd.weather.periods import Periods
from rigd.weather.scattering import decibels
from rigd.weather.shares import ratio
from rigd.weather.tallies import KINDS, SIZE_BINS, SIZE_EDGES_MM

PREFIXES = ("", *(f"{name}_" for name in COUNTED_AS))  # of a quantity's total, and of its classes
FEWEST_SIGHTINGS = 0.5  # less is only the doubt about another class's

Columns = dict[str, NDArray[Any]]


def measured(periods: Periods) -> Columns:
    """From the sizes, and from the masses that the speeds give."""
    bodies, weights, size_mm = periods.bodies, periods.weights, periods.bodies.size_mm
    frequency_ghz = periods.settings.radar.frequency_ghz
    volume_mm3, mass_mg = (
        _in_air(periods, of) for of in (mass.volume_mm3(size_mm), weights.mass_mg)
    )
    echo = _in_air(periods, mass.reflectivity_mm6_m3(bodies, weights.mass_mg, frequency_ghz))
    rate_mm_h = _in_air(periods, weights.rate_mm_h)
    assumed_mm_h = _in_air(periods, weights.rate_mm_h * ~weights.is_measured)
    seen = _if_seen(periods)
    return _by_prefix(
        dm_mm=seen * ratio(_in_air(periods, mass.volume_mm3(size_mm) * size_mm), volume_mm3),
        rate_mm_h=rate_mm_h,
        iwc_g_m3=1e-3 * mass_mg,
        density_kg_m3=seen * 1e3 * ratio(mass_mg, volume_mm3),
        ze_dbz=seen * decibels(echo),
        from_laws=assumed_mm_h > rate_mm_h / 2,
    )


def moments(periods: Periods) -> Columns:
    """N₀ and Λ are those of the exponential that has the same second and fourth moments."""
    m0, m1, m2, m4 = (_in_air(periods, periods.bodies.size_mm**power) for power in (0, 1, 2, 4))
    seen = _if_seen(periods)
    slope = seen * np.sqrt(12 * ratio(m2, m4))
    return _by_prefix(
        concentration_m3=m0,
        mean_size_mm=seen * ratio(m1, m0),
        d0_mm=seen * _median_volume_mm(periods),
        n0_m3_mm=m2 * slope**3 / 2,
        lambda_per_mm=slope,
    )


def assumed(periods: Periods) -> Columns:
    """From the sizes alone, by the laws in the settings."""
    bodies = periods.bodies
    weights = mass.by_laws(bodies, periods.settings)
    echo = mass.reflectivity_mm6_m3(bodies, weights.mass_mg, None)
    smallest_mm, largest_mm = np.array([law.fitted_mm for law in periods.settings.laws.values()]).T
    is_unfitted = (bodies.size_mm < smallest_mm[bodies.like]) | (
        bodies.size_mm > largest_mm[bodies.like]
    )
    total = _if_seen(periods) * _in_air(periods, echo)
    return _by_prefix(
        law_iwc_g_m3=1e-3 * _in_air(periods, weights.mass_mg),
        law_rate_mm_h=_in_air(periods, weights.rate_mm_h),
        law_ze_dbz=decibels(total),
        law_ze_unfitted_share=ratio(_in_air(periods, echo * is_unfitted), total),
    )


def power_laws(periods: Periods) -> Columns:
    """v(D) and m(D) of each class as they were measured, in the terms of the settings' laws."""
    weights, columns = periods.weights, {}
    sightings = periods.cells["sightings"] * weights.is_measured
    x = np.log(periods.bodies.size_mm)
    n, sx, sxx = (periods.over_cells(sightings * x**power) for power in range(3))
    spread = n * sxx - sx**2
    for name, unit, values in (
        ("speed", "m_s", weights.speed_m_s),
        ("mass", "mg", weights.mass_mg),
    ):
        sy, sxy = (periods.over_cells(sightings * np.log(values) * term) for term in (1, x))
        exponent = ratio(
            n * sxy - sx * sy, spread * (spread > 1e-3 * n * n) * (n >= FEWEST_SIGHTINGS)
        )
        at_1_mm = np.exp(ratio(sy - exponent * sx, n))
        for kind, label in enumerate(LABELS):
            columns[f"{label}_{name}_{unit}"] = at_1_mm[:, kind]
            columns[f"{label}_{name}_exponent"] = exponent[:, kind]
    return columns


def size_distributions(periods: Periods) -> Columns:
    """N(D), indexed [row, size bin]. This instrument samples a volume, so speed plays no part."""
    densities = by_size(periods, periods.cell_m3) / np.diff(SIZE_EDGES_MM)
    return _by_prefix(number_density_m3_mm=densities)


def _median_volume_mm(periods: Periods) -> Floats:
    """D₀: half of the particles' volume is in smaller ones."""
    volumes = by_size(periods, periods.cell_m3 * periods.bodies.size_mm**3)
    below = volumes.cumsum(axis=2)
    half = below[..., -1:] / 2
    middle = (below < half).sum(axis=2, keepdims=True)
    surplus, within = (np.take_along_axis(of, middle, 2) for of in (below - half, volumes))
    d0_mm = SIZE_EDGES_MM[middle + 1] - np.diff(SIZE_EDGES_MM)[middle] * ratio(surplus, within)
    return np.asarray(d0_mm[..., 0])


def by_size(periods: Periods, values: Floats) -> Floats:
    """Sum one value a cell: [row, prefix, size bin]."""
    shape = len(periods) + 1, KINDS + 1, SIZE_BINS
    cells = periods.cells
    slots = np.ravel_multi_index((periods.of_cell, cells["kind"] + 1, cells["bin"]), shape)
    sums = np.bincount(slots, values, np.prod(shape)).reshape(shape)[:-1].astype(float, copy=False)
    sums[:, 0] = sums.sum(axis=1)
    return sums


def _in_air(periods: Periods, of_one: Floats) -> Floats:
    """[row, prefix]."""
    sums = periods.in_air(of_one)
    return np.column_stack([sums.sum(axis=1), sums])


def _if_seen(periods: Periods) -> Floats:
    """A factor of 1 for what describes a class that was there, and else NaN: [row, prefix]."""
    is_seen = periods.over_cells(periods.cells["sightings"]) >= FEWEST_SIGHTINGS
    return np.column_stack([np.ones(len(periods)), np.where(is_seen, 1, np.nan)])


def _by_prefix(**quantities: NDArray[Any]) -> Columns:
    return {
        prefix + name: values[:, index]
        for name, values in quantities.items()
        for index, prefix in enumerate(PREFIXES)
    }
