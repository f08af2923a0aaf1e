"""Deeper pictures, brought to the 8 bits in which rigd works."""

from collections.abc import Sequence

import cv2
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


def exceeds(grey: Grey, bit_depth: int) -> bool:
    """Whether more than stray pixels are too bright for that depth."""
    if not int(grey.max()) >> bit_depth:
        return False
    return bool(int(cv2.erode(grey, np.ones((2, 2), np.uint8))[2:].max(initial=0)) >> bit_depth)


def bit_depth_of(pictures: Sequence[Grey]) -> int:
    """How many of their 16 bits these pictures use.

    Hot pixels, a counter in the first pixels and text burnt in at full white are passed over.

    >>> sky = np.full((9, 9), 190, np.uint16)
    >>> sky[3:6, 3:6], sky[0, 0] = [3500, 3901, 3700], 60_000
    >>> bit_depth_of([sky])
    12
    """
    inner = (grey[1:-1] if len(grey) > 8 else grey for grey in pictures)
    smooth = (cv2.medianBlur(grey, 3).ravel() for grey in inner)
    counts = np.sum([np.bincount(levels, minlength=1 << 16) for levels in smooth], axis=0)
    levels = np.flatnonzero(counts)
    if len(levels) > 2 and levels[-1] == 0xFFFF > 8 * levels[-2]:
        levels = levels[:-1]
    peak, ground = int(levels[-1]), np.searchsorted(counts.cumsum(), counts.sum() / 10)
    # Eight bits that were widened keep their step: 16 for twelve bits, 256 or 257 for sixteen.
    step = next((s for s in (257, 256, 64, 16, 4) if len(levels) > 2 and not any(levels % s)), 1)
    needed = max(peak.bit_length(), 7 + step.bit_length())
    has_particle = peak > 4 * ground > 0 or peak >= 255 > ground == 0
    # A black ground is noisy for its level. A backlight is not, and is set near the top.
    noise = np.median(np.abs(np.diff(pictures[0][::8].astype(int), prepend=0)))
    is_backlit = ground >= 1024 and (0 < noise < ground / 25 or levels[0] < ground / 3)
    if has_particle or is_backlit:
        return needed + needed % 2
    return 12 if needed <= 12 and ground < 1024 else 16  # an empty sky: one of the usual two
