"""How far a particle fell while the shutter was open, from its picture alone.

A smear of L pixels multiplies the picture's vertical power spectrum by sinc²(f L), and leaves the
horizontal one as it was. Snow and lenses have no favourite direction, so the horizontal spectrum
shows what the vertical one would have been. Under 2 px, a smear can hardly be told from none.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
from rigd.records import Floats, Image

_PERIOD_PX = 32
_COUNT = 12  # of frequencies. The highest are left out: they hold noise, and a video's interlacing


class _Fit(NamedTuple):
    scatter: float = 0.5  # of the logarithm of the two spectra's ratio, in a particle at rest
    broad: int = 5  # of the lowest frequencies, whose ratio also tells tall particles from wide
    tallness_weight: float = 0.4  # the share of that ratio's logarithm that the others inherit
    least_error_px: float = 0.2


_FIT = _Fit()


class _Tables(NamedTuple):
    waves: NDArray[np.float32]  # [wave, pixel]: each frequency's cosine, then each one's sine
    whitening: Floats  # by frequency: makes a particle's spectrum about level
    lengths_px: NDArray[np.float32]  # that are tried
    kept: NDArray[np.float32]  # [frequency, trial]: the share of the power that a length leaves


def _tabulate() -> _Tables:
    frequencies = np.arange(1, _COUNT + 1) / _PERIOD_PX
    phases = 2 * np.pi * np.outer(frequencies, np.arange(_PERIOD_PX))
    lengths_px = (np.arange(32) / 3).astype(np.float32)
    return _Tables(
        np.vstack([np.cos(phases), np.sin(phases)], dtype=np.float32),
        np.sin(np.pi * frequencies) ** 3,
        lengths_px,
        np.square(np.sinc(np.outer(frequencies, lengths_px))).astype(np.float32),
    )


_TABLES = _tabulate()


@compiled
def smear(light: Image) -> tuple[float, float]:
    """The length of the vertical smear in a cutout's light, and its standard error, in pixels.

    They are the mean and spread over lengths from 0 to 10 px, each weighed by how well it fits.
    """
    height, width = light.shape
    # Every frequency repeats after one period, so columns and rows can be folded onto that first.
    columns = np.zeros((_PERIOD_PX, width), np.float32)
    rows = np.zeros((height, _PERIOD_PX), np.float32)
    for y in range(height):
        for x in range(width):
            columns[y & (_PERIOD_PX - 1), x] += light[y, x]
        for start in range(0, width, _PERIOD_PX):
            for x in range(min(_PERIOD_PX, width - start)):
                rows[y, x] += light[y, np.uint64(start + x)]
    down, across = _power(_TABLES.waves @ columns), _power(_TABLES.waves @ rows.T)
    ratios = _ratios(down, across, _noise_power(light))
    total = lengths = squares = 0.0
    for trial in range(len(_TABLES.lengths_px)):
        tallness = weight = 1.0
        for frequency in range(_FIT.broad):
            tallness *= ratios[frequency, trial]
        tallness **= _FIT.tallness_weight / _FIT.broad
        for frequency in range(_COUNT):
            ratio = ratios[frequency, trial] / tallness
            weight *= ratio / (
                ratio + ((ratio - 1) / _FIT.scatter) ** 2
            )  # near Cauchy in log(ratio)
        total += weight
        lengths += weight * _TABLES.lengths_px[trial]
        squares += weight * _TABLES.lengths_px[trial] ** 2
    mean = lengths / total
    return mean, math.sqrt(squares / total - mean**2 + _FIT.least_error_px**2)


@compiled
def _ratios(down: Floats, across: Floats, noise: float) -> Floats:
    """The vertical power over what each length would leave of the other: [frequency, trial]."""
    ratios = np.empty(_TABLES.kept.shape)
    for frequency in range(_COUNT):
        power = across[frequency]
        # Averaging neighbours fills the gaps that two glare points leave in each other's spectrum.
        if 0 < frequency < _COUNT - 1:
            for other in (frequency - 1, frequency + 1):
                power += 0.15 * (
                    across[other] * _TABLES.whitening[other] / _TABLES.whitening[frequency]
                    - across[frequency]
                )
        for trial in range(len(_TABLES.lengths_px)):
            left = max(power - noise, 0) * _TABLES.kept[frequency, trial] + noise
            ratios[frequency, trial] = (down[frequency] + 1) / (left + 1)
    return ratios


@compiled
def _power(parts: NDArray[np.float32]) -> Floats:
    """At each frequency, summed over lines of pixels. `parts` is indexed [wave, line]."""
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
