"""Deeper pictures, brought to the 8 bits in which rigd works."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rigd.records import Image

Grey = NDArray[np.uint8 | np.uint16]  # as deep as the file or camera has it


def to_8_bits(grey: Grey, bit_depth: int | None) -> Image:
    """The top eight of `bit_depth` bits. Anything brighter saturates."""
    if grey.dtype == np.uint8:
        return np.asarray(grey, np.uint8)
    shift = (bit_depth or bit_depth_of([grey])) - 8
    return np.asarray(np.minimum(grey >> shift, 255), np.uint8)


def bit_depth_of(pictures: Sequence[Grey]) -> int:
    """How many of their 16 bits these pictures use, given that their ground is dark.

    >>> bit_depth_of([np.array([[190, 203, 3901]], np.uint16)])
    12
    """
    counts = np.sum([np.bincount(grey.ravel(), minlength=1 << 16) for grey in pictures], axis=0)
    levels = np.flatnonzero(counts)
    peak, ground = int(levels[-1]), np.searchsorted(counts.cumsum(), counts.sum() / 10)
    # Eight bits that were widened keep their step: 16 for twelve bits, 256 or 257 for sixteen.
    step = next((s for s in (257, 256, 64, 16, 4) if len(levels) > 2 and not any(levels % s)), 1)
    needed = max(peak.bit_length(), 7 + step.bit_length())
    if peak > 4 * ground > 0 or peak >= 255 > ground == 0:  # a particle shows the range
        return needed + needed % 2
    return 12 if needed <= 12 and ground < 1024 else 16  # an empty sky: one of the usual two
