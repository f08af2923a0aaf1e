"""What a particle of a given size weighs, how fast it falls, and how it shows on a radar.

The examples are 100 equal particles a cubic metre, under Locatelli and Hobbs's (1974) laws.
"""

import numpy as np

from rigd.classes import Law
from rigd.records import Floats

ICE_MG_MM3 = 0.917
_ICE_TO_WATER_K2 = 0.176 / 0.93


def mass_mg(size_mm: Floats, law: Law) -> Floats:
    """m = a D^b, but never more than a ball of solid ice."""
    solid_mg = np.pi / 6 * ICE_MG_MM3 * size_mm * size_mm * size_mm
    return np.minimum(law.mass_mg * size_mm**law.mass_exponent, solid_mg)


def speed_m_s(size_mm: Floats, law: Law) -> Floats:
    """v = c D^d."""
    return law.speed_m_s * size_mm**law.speed_exponent


def ice_water_g_m3(size_mm: Floats, law: Law) -> Floats:
    """The ice water content of one particle a cubic metre."""
    return 1e-3 * mass_mg(size_mm, law)


def rate_mm_h(size_mm: Floats, law: Law) -> Floats:
    """The water that one particle a cubic metre brings down: R = 3.6e-3 m v.

    >>> from rigd.classes import CLASSES
    >>> 100 * rate_mm_h(np.array([2.0]), CLASSES[1].law).round(6)
    array([0.4017])
    """
    return 3.6e-3 * mass_mg(size_mm, law) * speed_m_s(size_mm, law)


def reflectivity_mm6_m3(size_mm: Floats, law: Law) -> Floats:
    """Ze of one particle a cubic metre: Rayleigh scattering by a ball of ice of the same mass.

    >>> from rigd.classes import CLASSES
    >>> decibels(100 * reflectivity_mm6_m3(np.array([2.0]), CLASSES[1].law)).round(2)
    array([13.84])
    """
    return _ICE_TO_WATER_K2 * (6 / (np.pi * ICE_MG_MM3) * mass_mg(size_mm, law)) ** 2


def decibels(linear: Floats) -> Floats:
    """NaN where there is no echo."""
    return 10 * np.log10(np.where(linear > 0, linear, np.nan))
