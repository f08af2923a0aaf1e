"""The records that pass from stage to stage.

Images are 8-bit grey arrays indexed [row, column]; x runs right and y down from the top left.
Times are Unix microseconds, UTC.
"""

from dataclasses import dataclass
from enum import IntFlag
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Bools = NDArray[np.bool_]
Records = NDArray[np.void]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

MAX_PIXELS = 50_000_000  # of one image
CROP_MARGIN_PX = 30
CUTOUT_PAD_PX = 4
LONGEST_LINK_US = 150_000  # over more, nearly every particle has left the view
LONGEST_TRACK_US = 2_000_000


class Trouble(IntFlag):
    """What was wrong during a minute. The values are stored: never renumber them."""

    DOUBTFUL_CLOCK = 1
    # Frames were not observed:
    DARK = 2
    WASHED_OUT = 4
    FROZEN = 8
    FLOODED = 16  # by a jump in the light, or by something large
    UNREADABLE = 32
    # Part of the view was left out:
    OBSCURED = 64
    RESTLESS = 128
    # Frames were put right:
    FLICKER = 256
    REPEATS = 512
    INTERLACED = 1024


@dataclass(frozen=True, slots=True)
class Frame:
    """One picture from a camera. It owns its pixels: no driver will write to them again."""

    pixels: Image
    time_us: int
    dropped_before: int = 0  # frames known to be lost since the one before
    file: str | None = None  # where it came from a file of its own


@dataclass(frozen=True, slots=True)
class UnreadableFrame:
    """A frame that arrived but holds no picture, such as a truncated file."""

    reason: str  # names the file or page
    time_us: int
    dropped_before: int = 0
    file: str | None = None


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class Cutout(NamedTuple):
    """One particle alone, which is all that a descriptor sees.

    Both arrays are C-contiguous and cover the particle's box plus CUTOUT_PAD_PX on every side.
    """

    light: Image  # grey levels above the background; 0 off the particle and its soft edge
    mask: Image  # 1 on the pixels that count towards its size; may be in several pieces


class Particle(NamedTuple):
    """One particle, measured in one image."""

    box: Box
    centre_x: float
    centre_y: float
    pixel_count: int
    max_dimension_px: float
    brightness: float  # its median grey level above the background
    sharpness: float  # share of that brightness gained per pixel across the outline
    flags: int  # of classes.Flag
    cutout: Cutout
    smear_px: float  # how far it fell while the shutter was open
    smear_error_px: float
