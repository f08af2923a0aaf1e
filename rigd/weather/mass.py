"""What particles weigh: by the speeds that their class had at the time, or else by its laws."""

from typing import NamedTuple

import numpy as np

from rigd.records import Bools, Floats, Integers, Records
from rigd.settings import Settings
from rigd.weather import laws, scattering
from rigd.weather.drag import air_at, mass_from_speed_mg
from rigd.weather.population import IS_ICE, REFERENCE_MM

FEWEST_SPEEDS = 2.5  # sure ones, or their worth, to weigh a class by

_EXTENTS_MM = np.geomspace(0.05, 200, 1000)


class Bodies(NamedTuple):
    """Particles, or cells of like ones. `like` is the place of each one's class in CLASSES."""

    like: Integers
    size_mm: Floats
    area_ratio: Floats


class Weights(NamedTuple):
    """Of one particle of each body."""

    mass_mg: Floats
    speed_m_s: Floats
    is_measured: Bools

    @property
    def rate_mm_h(self) -> Floats:
        """The water that one of them in each cubic metre brings down."""
        return 3.6e-3 * self.mass_mg * self.speed_m_s


def by_laws(bodies: Bodies, settings: Settings) -> Weights:
    mass_mg, speed_m_s = np.empty((2, len(bodies.like)))
    for kind, law in enumerate(settings.laws.values()):
        size_mm = bodies.size_mm[chosen := bodies.like == kind]
        mass_mg[chosen] = laws.mass_mg(size_mm, law)
        speed_m_s[chosen] = laws.speed_m_s(size_mm, law)
    return Weights(_no_denser_than_solid(mass_mg, bodies), speed_m_s, np.zeros(len(mass_mg), bool))


def by_speeds(
    bodies: Bodies, populations: Records, minute: Integers, settings: Settings
) -> Weights:
    """The mass that the drag would bear at the fitted speed; by the laws where there is none.

    Mass goes nearly as the square of the speed, so single speeds, with their gusts and false
    links, would weigh too much. `minute` is each body's row in `populations`.
    """
    names = "log_speed", "exponent", "scatter", "speeds"
    log_speed, exponent, scatter, speeds = (
        populations["free"][n][minute, bodies.like] for n in names
    )
    # The mean, in which gusts cancel, is a little above the median.
    speed_m_s = np.exp(
        log_speed + scatter**2 / 2 + exponent * np.log(bodies.size_mm / REFERENCE_MM)
    )
    air = air_at(settings.site.altitude_m or 0)
    mass_mg = mass_from_speed_mg(speed_m_s, bodies.size_mm, bodies.area_ratio, air)
    weights = Weights(_no_denser_than_solid(mass_mg, bodies), speed_m_s, speeds >= FEWEST_SPEEDS)
    rest = ~weights.is_measured
    assumed = by_laws(Bodies._make(values[rest] for values in bodies), settings)
    weights.mass_mg[rest], weights.speed_m_s[rest], _ = assumed
    return weights


def reflectivity_mm6_m3(bodies: Bodies, mass_mg: Floats, frequency_ghz: float | None) -> Floats:
    """Ze of one in each cubic metre. Along the beam it is as long as a disc of its area is wide."""
    is_ice = IS_ICE[bodies.like]
    rayleigh = scattering.reflectivity_mm6_m3(mass_mg, is_ice)
    if frequency_ghz is None:
        return rayleigh
    factors = scattering.beyond_rayleigh(_EXTENTS_MM, frequency_ghz)
    extent_mm = bodies.size_mm * np.sqrt(bodies.area_ratio)
    return rayleigh * np.where(is_ice, np.interp(extent_mm, _EXTENTS_MM, factors), 1)


def volume_mm3(size_mm: Floats) -> Floats:
    """Of the ball around a particle."""
    return np.pi / 6 * size_mm * size_mm * size_mm


def _no_denser_than_solid(mass_mg: Floats, bodies: Bodies) -> Floats:
    solid = np.where(IS_ICE, scattering.ICE_MG_MM3, scattering.WATER_MG_MM3)
    # A drop is round, so its area gives its size. Two flakes taken for one then weigh little.
    filled = np.where(IS_ICE[bodies.like], 1, np.fmin(bodies.area_ratio, 1) ** 1.5)
    most_mg: Floats = solid[bodies.like] * filled * volume_mm3(bodies.size_mm)
    return np.minimum(mass_mg, most_mg)
