"""How far a particle fell while the shutter was open, from its picture alone.

A smear of L pixels multiplies the picture's vertical power spectrum by sinc²(f L), and leaves the
horizontal one as it was. Snow and lenses have no favourite direction, so the horizontal spectrum
shows what the vertical one would have been. Under 2 px, a smear can hardly be told from none.
"""

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
from rigd.records import Image

Singles = NDArray[np.float32]

_PERIOD_PX = 32
_COUNT = 12  # of frequencies. The highest are left out: they hold noise, and a video's interlacing
_FREQUENCIES = np.arange(1, _COUNT + 1) / _PERIOD_PX
_PHASES = 2 * np.pi * np.outer(_FREQUENCIES, np.arange(_PERIOD_PX))
_COSINES, _SINES = np.cos(_PHASES).astype(np.float32), np.sin(_PHASES).astype(np.float32)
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
    down, across = _spectrum(light), _spectrum(light.T)
    noise = _noise_power(light)
    # Averaging neighbours fills the gaps that two glare points leave in each other's spectrum.
    level = across * _WHITENING
    level[1:-1] = 0.7 * level[1:-1] + 0.15 * (level[:-2] + level[2:])
    ratios = np.empty(_KEPT.shape)  # of what is found to what each length would leave
    tallness, weights = np.ones(len(_LENGTHS_PX)), np.ones(len(_LENGTHS_PX))
    for frequency in range(_COUNT):
        signal = max(level[frequency] / _WHITENING[frequency] - noise, 0)
        for length in range(len(weights)):
            ratio = (down[frequency] + 1) / (signal * _KEPT[frequency, length] + noise + 1)
            ratios[frequency, length] = ratio
            tallness[length] *= ratio if frequency < _BROAD else 1
    tallness **= _TALLNESS_WEIGHT / _BROAD
    for frequency in range(_COUNT):
        for length in range(len(weights)):
            ratio = ratios[frequency, length] / tallness[length]
            weights[length] /= 1 + (ratio + 1 / ratio - 2) / _SCATTER**2  # near log(ratio)²
    weights /= weights.sum()
    mean = (weights * _LENGTHS_PX).sum()
    return mean, np.sqrt((weights * (_LENGTHS_PX - mean) ** 2).sum() + _LEAST_ERROR_PX**2)


@compiled
def _spectrum(light: Image) -> Singles:
    """The power at each frequency down the columns, summed over them."""
    height, width = light.shape
    # Every frequency repeats after one period, so the picture can be folded onto that first.
    folded = np.zeros((width, _PERIOD_PX), np.float32)
    for y in range(height):
        for x in range(width):
            folded[x, y % _PERIOD_PX] += light[y, x]
    power = np.zeros(_COUNT, np.float32)
    for frequency in range(_COUNT):
        total = np.float32(0)
        for x in range(width):
            real = imaginary = np.float32(0)
            for y in range(_PERIOD_PX):
                real += _COSINES[frequency, y] * folded[x, y]
                imaginary += _SINES[frequency, y] * folded[x, y]
            total += real * real + imaginary * imaginary
        power[frequency] = total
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
