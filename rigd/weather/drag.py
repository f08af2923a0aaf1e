"""How fast a particle of a given mass, size and area falls through still air, and the reverse.

The drag law is that of Heymsfield and Westbrook (2010). With rho and η the air's density and
viscosity, and Aᵣ the particle's area over that of a disc of its maximum dimension D, it ties the
Reynolds number Re = rho v D / η to the Best number X = 8 rho m g / (π η² √Aᵣ):

    Re = (δ² / 4) [√(1 + 4 √X / (δ² √C)) − 1]²
"""

from typing import NamedTuple

import numpy as np

from rigd.records import Floats

GRAVITY_M_S2 = 9.81
_DELTA, _C = 8.0, 0.35  # the boundary layer's thickness, and the drag coefficient at high Re


class Air(NamedTuple):
    density_kg_m3: float
    viscosity_pa_s: float


def air_at(altitude_m: float = 0.0, temperature_c: float = 0.0) -> Air:
    """Dry air at the standard atmosphere's pressure, with Sutherland's viscosity.

    >>> air = air_at(0)
    >>> round(air.density_kg_m3, 2), round(1e6 * air.viscosity_pa_s, 1)
    (1.29, 17.2)
    """
    kelvin = temperature_c + 273.15
    pressure_pa = 101_325 * (1 - 2.25577e-5 * altitude_m) ** 5.25588
    return Air(pressure_pa / (287.05 * kelvin), 1.458e-6 * kelvin**1.5 / (kelvin + 110.4))


def area_ratio(area_mm2: Floats | float, size_mm: Floats | float) -> Floats:
    """A particle's area as a share of the disc across its maximum dimension; 1 at most."""
    return np.minimum(area_mm2 / (np.pi / 4 * np.square(size_mm)), 1.0)


def terminal_speed_m_s(
    mass_mg: Floats | float, size_mm: Floats | float, area_ratio: Floats | float, air: Air
) -> Floats:
    """The speed at which drag bears the particle's weight. `size_mm` is its maximum dimension."""
    best = mass_mg * _best_number_per_mg(area_ratio, air)
    reynolds = _DELTA**2 / 4 * (np.sqrt(1 + 4 * np.sqrt(best / _C) / _DELTA**2) - 1) ** 2
    return np.asarray(reynolds * air.viscosity_pa_s / (air.density_kg_m3 * 1e-3 * size_mm))


def mass_from_speed_mg(
    speed_m_s: Floats | float, size_mm: Floats | float, area_ratio: Floats | float, air: Air
) -> Floats:
    """The mass that falls at this speed, of 0 or more: the inverse of `terminal_speed_m_s`."""
    reynolds = air.density_kg_m3 * speed_m_s * 1e-3 * size_mm / air.viscosity_pa_s
    best = _C * (_DELTA**2 / 4 * ((2 * np.sqrt(reynolds) / _DELTA + 1) ** 2 - 1)) ** 2
    return np.asarray(best / _best_number_per_mg(area_ratio, air))


def raindrop_speed_m_s(size_mm: Floats | float) -> Floats:
    """Atlas, Srivastava and Sekhon's (1973) fit at sea level; 0 for the finest drizzle."""
    return np.maximum(9.65 - 10.3 * np.exp(-0.6 * size_mm), 0.0)


def _best_number_per_mg(area_ratio: Floats | float, air: Air) -> Floats:
    weight_n = 1e-6 * GRAVITY_M_S2
    return np.asarray(
        8 * air.density_kg_m3 * weight_n / (np.pi * air.viscosity_pa_s**2 * np.sqrt(area_ratio))
    )
