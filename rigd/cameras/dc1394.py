"""A ctypes binding to the part of libdc1394 that rigd uses. Names follow its headers."""

import ctypes
from ctypes import POINTER, c_char_p, c_float, c_int, c_uint16, c_uint32, c_uint64, c_void_p
from enum import IntEnum
from typing import Any

from rigd.cameras.protocol import CameraError

LIBRARY = "libdc1394.so.25"


class Constant(IntEnum):
    """Each is DC1394_<name> in the headers."""

    OFF = 0
    ON = 1
    ISO_SPEED_400 = 2
    ISO_SPEED_800 = 3
    CAPTURE_FLAGS_DEFAULT = 4
    FRAMERATE_1_875 = 32  # each next value doubles the rate
    VIDEO_MODE_640x480_MONO8 = 69
    VIDEO_MODE_640x480_MONO16 = 70
    VIDEO_MODE_800x600_MONO8 = 73
    VIDEO_MODE_1024x768_MONO8 = 76
    VIDEO_MODE_800x600_MONO16 = 77
    VIDEO_MODE_1024x768_MONO16 = 78
    VIDEO_MODE_1280x960_MONO8 = 81
    VIDEO_MODE_1600x1200_MONO8 = 84
    VIDEO_MODE_1280x960_MONO16 = 85
    VIDEO_MODE_1600x1200_MONO16 = 86
    VIDEO_MODE_FORMAT7_0 = 88
    COLOR_CODING_MONO8 = 352
    COLOR_CODING_MONO16 = 357
    FEATURE_BRIGHTNESS = 416
    FEATURE_EXPOSURE = 417
    FEATURE_SHARPNESS = 418
    FEATURE_GAMMA = 422
    FEATURE_SHUTTER = 423
    FEATURE_GAIN = 424
    FEATURE_IRIS = 425
    FEATURE_FOCUS = 426
    FEATURE_TRIGGER = 428
    FEATURE_FRAME_RATE = 431
    OPERATION_MODE_LEGACY = 480
    OPERATION_MODE_1394B = 481
    CAPTURE_POLICY_POLL = 673
    FEATURE_MODE_MANUAL = 736
    LOG_ERROR = 768
    LOG_WARNING = 769


class CameraId(ctypes.Structure):
    _fields_ = (("unit", c_uint16), ("guid", c_uint64))


class CameraList(ctypes.Structure):
    _fields_ = (("num", c_uint32), ("ids", POINTER(CameraId)))


class CameraInfo(ctypes.Structure):
    """The start of dc1394camera_t."""

    _fields_ = (
        ("guid", c_uint64),
        ("_unit_directory", c_uint32 * 7),
        ("_register_addresses", c_uint64 * 12),
        ("iidc_version", c_int),
        ("vendor", c_char_p),
        ("model", c_char_p),
        ("vendor_id", c_uint32),
        ("model_id", c_uint32),
        ("bmode_capable", c_int),
    )


class VideoModes(ctypes.Structure):
    _fields_ = (("num", c_uint32), ("modes", c_int * 32))


class Framerates(ctypes.Structure):
    _fields_ = (("num", c_uint32), ("framerates", c_int * 8))


class VideoFrame(ctypes.Structure):
    _fields_ = (
        ("image", c_void_p),
        ("size", c_uint32 * 2),
        ("position", c_uint32 * 2),
        ("color_coding", c_int),
        ("color_filter", c_int),
        ("yuv_byte_order", c_uint32),
        ("data_depth", c_uint32),
        ("stride", c_uint32),
        ("video_mode", c_int),
        ("total_bytes", c_uint64),
        ("image_bytes", c_uint32),
        ("padding_bytes", c_uint32),
        ("packet_size", c_uint32),
        ("packets_per_frame", c_uint32),
        ("timestamp", c_uint64),
        ("frames_behind", c_uint32),
        ("camera", c_void_p),
        ("id", c_uint32),
        ("allocated_image_bytes", c_uint64),
        ("little_endian", c_int),
        ("data_in_padding", c_int),
    )


def load() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(LIBRARY)
    except OSError:
        raise CameraError(f"{LIBRARY} is missing: apt install libdc1394-25") from None
    library.dc1394_new.restype = POINTER(ctypes.c_byte)
    library.dc1394_camera_new.restype = POINTER(CameraInfo)
    library.dc1394_error_get_string.restype = c_char_p
    for level in (Constant.LOG_ERROR, Constant.LOG_WARNING):  # failures are raised instead
        library.dc1394_log_register_handler(level, None, None)
    return library


class Handle:
    """Calls dc1394_<name>(subject, ...), where the subject is the bus or a camera."""

    def __init__(self, library: ctypes.CDLL, subject: Any) -> None:
        self.library, self.subject = library, subject

    def unchecked(self, name: str, *arguments: Any) -> Any:
        typed = (c_float(value) if isinstance(value, float) else value for value in arguments)
        return getattr(self.library, f"dc1394_{name}")(self.subject, *typed)

    def call(self, name: str, *arguments: Any) -> None:
        if status := self.unchecked(name, *arguments):
            cause = self.library.dc1394_error_get_string(status) or b"unknown error"
            raise CameraError(
                f"the camera failed at {name} ({cause.decode()}): check its cable,"
                " the [camera] settings, and that no other program has it"
            )

    def fill(self, result: Any, name: str, *arguments: Any) -> Any:
        """`result`, after the function has written to it through its last parameter."""
        self.call(name, *arguments, ctypes.byref(result))
        return result

    def get(self, name: str, *arguments: Any, kind: Any = c_uint32) -> Any:
        return self.fill(kind(), name, *arguments).value

    def get_pair(self, name: str, *arguments: Any, kind: Any = c_uint32) -> tuple[Any, Any]:
        first = kind()
        second = self.get(name, *arguments, ctypes.byref(first), kind=kind)
        return first.value, second
