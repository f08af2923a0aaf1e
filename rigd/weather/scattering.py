"""How particles show on a radar."""

import numpy as np

from rigd.records import Bools, Floats

ICE_MG_MM3, WATER_MG_MM3 = 0.917, 1.0
_ICE_TO_WATER_K2 = 0.176 / 0.93
_LIGHT_MM_GHZ = 299.79


def reflectivity_mm6_m3(mass_mg: Floats, is_ice: Bools | bool = True) -> Floats:
    """Ze of one particle a cubic metre: Rayleigh scattering by a solid ball of the same mass.

    >>> decibels(reflectivity_mm6_m3(np.array([1.8155]))).round(2)
    array([4.32])
    """
    per_mg2 = np.where(is_ice, _ICE_TO_WATER_K2 / ICE_MG_MM3**2, 1 / WATER_MG_MM3**2)
    return np.asarray(per_mg2 * (6 / np.pi * mass_mg) ** 2)


def beyond_rayleigh(
    extent_mm: Floats,
    frequency_ghz: float,
    kappa: float = 0.19,
    beta: float = 0.23,
    gamma: float = 5 / 3,
    zeta: float = 1,
) -> Floats:
    """The factor on the Rayleigh Ze of snow that is `extent_mm` long along the beam.

    This is the self-similar Rayleigh–Gans approximation (Hogan and Westbrook 2014; Hogan et al.
    2017), with PAMTRA's constants. Written with sinc, it has no poles.
    """
    x = 2 * frequency_ghz / _LIGHT_MM_GHZ * extent_mm  # the phase across the particle, over π
    mean = (1 + kappa / 3) * (np.sinc(x + 0.5) + np.sinc(x - 0.5))
    mean += kappa * (np.sinc(x + 1.5) + np.sinc(x - 1.5))
    j = np.arange(1, int(5 * x.max(initial=0)) + 2)[:, None]
    weights = np.where(j == 1, zeta, 1) * (2.0 * j) ** -gamma * (j <= 5 * x + 1)
    fluctuations = (weights * (np.sinc(x + j) ** 2 + np.sinc(x - j) ** 2)).sum(axis=0)
    return np.asarray(np.pi**2 / 16 * (mean**2 + beta * fluctuations))


def decibels(linear: Floats) -> Floats:
    """NaN where there is no echo."""
    return 10 * np.log10(np.where(linear > 0, linear, np.nan))
