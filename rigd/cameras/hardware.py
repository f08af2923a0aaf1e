"""What the GenICam and IEEE 1394 back ends have in common."""

import logging
import math
from collections.abc import Collection

import numpy as np

from rigd.cameras.protocol import CameraError
from rigd.recordings.bit_depth import to_8_bits
from rigd.records import Image

log = logging.getLogger(__name__)

DRIVER_BUFFERS = 16  # half a second at 30 fps

# Cameras round a setting to their own steps. By more than this, they have not obeyed.
_TOLERANCES = {"fps": (0.02, 0), "exposure_us": (0.15, 0), "gain_db": (0, 0.5)}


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
    if not lowest <= value <= highest:
        raise CameraError(
            f"camera.{key} = {value:g} is beyond this camera: choose {lowest:g} to {highest:g}"
        )
    if step and (value - lowest) % step:
        raise CameraError(f"camera.{key} = {value:g} is refused: the camera takes steps of {step}")


def check_obeyed(key: str, wanted: float, reported: float) -> None:
    relative, absolute = _TOLERANCES.get(key, (0, 0))
    if not math.isclose(wanted, reported, rel_tol=relative, abs_tol=absolute):
        raise CameraError(
            f"camera.{key} = {wanted:g}, but the camera reports {reported:g}:"
            " choose a value that it can hold"
        )


def copy_rows(
    buffer: memoryview, shape: tuple[int, int], stride: int, dtype: str, depth: int
) -> Image:
    """The picture in a driver's buffer, as 8 bits of its own, without the padding of its rows."""
    rows = np.ndarray(shape, dtype, buffer, strides=(stride, np.dtype(dtype).itemsize))
    return to_8_bits(rows.copy(), depth)
