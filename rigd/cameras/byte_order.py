"""Which byte of a 16-bit pixel comes first, told from the picture.

IIDC says the high one, and its driver always claims so, but some cameras send the low one first.
"""

import numpy as np
from numpy.typing import NDArray

ROUGHER = 3  # how many times rougher a picture must be in one order to rule that order out


def is_big_endian(pixel_bytes: NDArray[np.uint8], bit_depth: int) -> bool | None:
    """Whether the high byte comes first, or None if this picture does not tell.

    `pixel_bytes` has shape (rows, columns, 2). The high byte is the one that fits `bit_depth`,
    or else the one that changes far less from a pixel to the next, as noise is in the low one.

    >>> dark_sky = np.array([[3075, 3290, 3011, 3202]], "<u2")
    >>> is_big_endian(dark_sky.view(np.uint8).reshape(1, 4, 2), 16)
    False
    """
    first_fits, second_fits = pixel_bytes.max(axis=(0, 1)) < 1 << max(bit_depth - 8, 0)
    if first_fits != second_fits:
        return bool(first_fits)
    first, second = np.abs(np.diff(pixel_bytes.astype(np.int16), axis=1)).mean(axis=(0, 1))
    if max(first, second) <= ROUGHER * min(first, second):
        return None
    # A byte that never changes is as likely to be the padding of eight widened bits.
    return bool(first < second) if min(first, second) else None
