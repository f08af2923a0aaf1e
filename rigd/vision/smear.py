"""How far a particle fell while the shutter was open, from its picture alone.

A smear of L pixels multiplies the picture's vertical power spectrum by sinc²(f L), and leaves the
horizontal one as it was. Snow and lenses have no favourite direction, so the horizontal spectrum
shows what the vertical one would have been. Under 2 px, a smear can hardly be told from none.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
from rigd.records import Floats, Image

_PERIOD_PX = 32
_COUNT = 12  # of frequencies. The highest are left out: they hold noise, and a video's interlacing
_FREQUENCIES = np.arange(1, _COUNT + 1) / _PERIOD_PX
_PHASES = 2 * np.pi * np.outer(_FREQUENCIES, np.arange(_PERIOD_PX))
_WAVES = np.vstack([np.cos(_PHASES), np.sin(_PHASES)], dtype=np.float32)
_WHITENING = np.sin(np.pi * _FREQUENCIES) ** 3  # makes a particle's spectrum about level
_LENGTHS_PX = np.arange(32, dtype=np.float32) / 3  # that are tried
_KEPT = np.square(np.sinc(np.outer(_FREQUENCIES, _LENGTHS_PX))).astype(np.float32)

_SCATTER = 0.5  # of the logarithm of the two spectra's ratio, in a particle at rest
_BROAD = 5  # of the lowest frequencies, whose ratio also tells a tall particle from a wide one
_TALLNESS_WEIGHT = 0.4  # the share of that ratio's logarithm that the other frequencies inherit
_LEAST_ERROR_PX = 0.2


@compiled
def smear(light: Image) -> tuple[float, float]:
    """The length of the vertical smear in a cutout's light, and its standard error, in pixels.

    They are the mean and spread over lengths from 0 to 10 px, each weighed by how well it fits.
    """
    height, width = light.shape
    # Every frequency repeats after one period, so columns and rows can be folded onto that first.
    columns = np.zeros((_PERIOD_PX, width), np.float32)
    rows = np.zeros((_PERIOD_PX, height), np.float32)
    for y in range(height):
        for x in range(width):
            columns[y & (_PERIOD_PX - 1), x] += light[y, x]
        for x in range(width):
            rows[x & (_PERIOD_PX - 1), y] += light[y, x]
    ratios = _ratios(_spectrum(columns), _spectrum(rows), _noise_power(light))
    total = lengths = squares = 0.0
    for trial in range(len(_LENGTHS_PX)):
        tallness = weight = 1.0
        for frequency in range(_BROAD):
            tallness *= ratios[frequency, trial]
        tallness **= _TALLNESS_WEIGHT / _BROAD
        for frequency in range(_COUNT):
            ratio = ratios[frequency, trial] / tallness
            weight *= ratio / (ratio + ((ratio - 1) / _SCATTER) ** 2)  # near Cauchy in log(ratio)
        total += weight
        lengths += weight * _LENGTHS_PX[trial]
        squares += weight * _LENGTHS_PX[trial] ** 2
    mean = lengths / total
    return mean, math.sqrt(squares / total - mean**2 + _LEAST_ERROR_PX**2)


@compiled
def _ratios(down: Floats, across: Floats, noise: float) -> Floats:
    """The vertical power over what each length would leave of the other: [frequency, trial]."""
    ratios = np.empty(_KEPT.shape)
    for frequency in range(_COUNT):
        power = across[frequency]
        # Averaging neighbours fills the gaps that two glare points leave in each other's spectrum.
        if 0 < frequency < _COUNT - 1:
            for other in (frequency - 1, frequency + 1):
                power += 0.15 * (
                    across[other] * _WHITENING[other] / _WHITENING[frequency] - across[frequency]
                )
        for trial in range(len(_LENGTHS_PX)):
            left = max(power - noise, 0) * _KEPT[frequency, trial] + noise
            ratios[frequency, trial] = (down[frequency] + 1) / (left + 1)
    return ratios


@compiled
def _spectrum(lines: NDArray[np.float32]) -> Floats:
    """The power at each frequency, summed over the columns of `lines`, each one period long."""
    parts = _WAVES @ lines
    power = np.zeros(_COUNT)
    for wave in range(len(parts)):
        total = np.float32(0)
        for line in range(parts.shape[1]):
            total += parts[wave, line] * parts[wave, line]
        power[wave % _COUNT] += total
    return power


@compiled
def _noise_power(light: Image) -> float:
    """From second differences both ways at once, which leave only noise (Immerkær 1996)."""
    levels, width, total = light.ravel(), light.shape[1], 0
    above, here, below = levels, levels[width:], levels[2 * width :]
    for i in range(len(below) - 2):
        left = np.int32(above[i]) - 2 * np.int32(here[i]) + np.int32(below[i])
        middle = np.int32(above[i + 1]) - 2 * np.int32(here[i + 1]) + np.int32(below[i + 1])
        right = np.int32(above[i + 2]) - 2 * np.int32(here[i + 2]) + np.int32(below[i + 2])
        total += int(left - 2 * middle + right) ** 2
    return total / 36
