"""What the back ends for physical cameras share: choosing one, checking it, copying from it."""

import logging
import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Self

import numpy as np

from rigd.cameras.protocol import CameraError
from rigd.recordings.bit_depth import to_8_bits
from rigd.records import Image
from rigd.settings import CameraSettings

log = logging.getLogger(__name__)

DRIVER_BUFFERS = 16  # half a second at 30 fps
CAUTION = "; caution: "  # in a description, before whatever may spoil the measurements

# Cameras round a setting to their own steps. By more than this, they have not obeyed.
_TOLERANCES = {"fps": (0.02, 0), "exposure_us": (0.15, 0), "gain_db": (0, 0.5)}


@contextmanager
def camera_errors(doing: str, driver_errors: tuple[type[Exception], ...]) -> Iterator[None]:
    """Turn a driver's errors into a one-line CameraError. A missing node is an AttributeError."""
    caught: tuple[type[Exception], ...] = (AttributeError, *driver_errors)
    try:
        yield
    except caught as error:
        raise CameraError(f"{doing}: {' '.join(str(error).split())}") from error


def choose(serials: Collection[str], wanted: str | None) -> str:
    """The wanted camera; else the lowest serial, so that every start picks the same one."""
    if wanted is not None and wanted not in serials:
        raise CameraError(
            f"no camera has the serial {wanted}: set camera.serial to one of {', '.join(serials)}"
        )
    if wanted is None and len(serials) > 1:
        log.warning("using camera %s of %s: set camera.serial", min(serials), ", ".join(serials))
    return min(serials) if wanted is None else wanted


def check_range(key: str, value: float, lowest: float, highest: float, step: int = 0) -> None:
    """Raise CameraError, naming the key of the settings, if the camera cannot take this value."""
    if not lowest <= value <= highest:
        raise CameraError(
            f"camera.{key} = {value:g} is beyond this camera:"
            f" choose {lowest:g} to {round(highest, 2):.10g}"
        )
    if step and (value - lowest) % step:
        raise CameraError(f"camera.{key} = {value:g} is refused: the camera takes steps of {step}")


def is_close(key: str, wanted: float, reported: float) -> bool:
    """Whether the two differ by no more than a camera's rounding of that setting."""
    relative, absolute = _TOLERANCES.get(key, (0, 0))
    return math.isclose(wanted, reported, rel_tol=relative, abs_tol=absolute)


def check_obeyed(key: str, wanted: float, reported: float) -> None:
    """Raise CameraError, naming the key of the settings, if the camera holds something else."""
    if not is_close(key, wanted, reported):
        raise CameraError(
            f"camera.{key} = {wanted:g}, but the camera reports {reported:g}:"
            " choose a value that it can hold"
        )


def summary_line(facts: Sequence[str], cautions: Sequence[str]) -> str:
    """What a camera holds, ending in its cautions or in word that it has none.

    >>> summary_line(["30 fps", "gain 0 dB"], [])
    '30 fps, gain 0 dB; fixed and linear'
    """
    return ", ".join(facts) + (CAUTION + ", ".join(cautions) if cautions else "; fixed and linear")


class PixelLayout(NamedTuple):
    """How a picture lies in a driver's buffer."""

    height: int
    width: int
    bytes_per_pixel: int
    bit_depth: int  # the bits in use, which are the low ones

    @classmethod
    def of(cls, settings: CameraSettings) -> Self:
        bits = int(settings.pixel_format.removeprefix("Mono"))
        return cls(settings.height, settings.width, math.ceil(bits / 8), settings.bit_depth or bits)

    def copy(
        self, data: memoryview, told_width: int, row_padding: int, is_big_endian: bool = False
    ) -> Image | None:
        """The picture as 8 bits of its own, or None if `data` holds less than a picture.

        `told_width` is the driver's word for this buffer, or 0; `row_padding` is in bytes.
        """
        if told_width not in (0, self.width):
            raise CameraError(
                f"the camera sends rows of {told_width} pixels: set camera.width to that"
            )
        stride = self.width * self.bytes_per_pixel + row_padding
        if len(data) < stride * self.height - row_padding:
            return None
        dtype = f"{'>' if is_big_endian else '<'}u{self.bytes_per_pixel}"
        shape, strides = (self.height, self.width), (stride, self.bytes_per_pixel)
        return to_8_bits(np.ndarray(shape, dtype, data, strides=strides).copy(), self.bit_depth)
