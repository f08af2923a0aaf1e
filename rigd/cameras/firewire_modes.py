"""Setting up an IIDC camera: its bus speed, video mode, shutter and gain."""

import math
from ctypes import c_float

from rigd.cameras.dc1394 import Constant, Framerates, Handle, VideoModes
from rigd.cameras.hardware import check_obeyed, check_range
from rigd.cameras.protocol import CameraError
from rigd.settings import CameraSettings

PACKETS_PER_S = 8000  # the bus gives a camera one packet in each 125 µs cycle


def configure(camera: Handle, settings: CameraSettings) -> tuple[float, str]:
    """Returns the frame rate, and a line with all that the camera reports."""
    camera.call("video_set_transmission", Constant.OFF)
    if is_1394b := camera.subject.contents.bmode_capable:
        camera.call("video_set_operation_mode", Constant.OPERATION_MODE_1394B)  # or S800 is refused
    speed = Constant.ISO_SPEED_800 if is_1394b else Constant.ISO_SPEED_400
    camera.call("video_set_iso_speed", speed)
    if camera.get("feature_is_present", Constant.FEATURE_TRIGGER):
        camera.call("external_trigger_set_power", Constant.OFF)
    coding = "MONO8" if settings.pixel_format == "Mono8" else "MONO16"
    mode, fps = _fixed_mode(camera, settings, coding) or _format7(camera, settings, coding)
    exposure = _shutter(camera, settings)
    if _has_absolute(camera, Constant.FEATURE_FRAME_RATE):  # it holds back either kind of mode
        fps = _set_absolute(camera, Constant.FEATURE_FRAME_RATE, "fps", min(fps, settings.fps))
    facts = [
        f"S{100 << camera.get('video_get_iso_speed')}",
        f"{settings.width}x{settings.height} {coding} ({mode})",
        f"{fps:.4g} fps",
        exposure,
        _gain(camera, settings),
    ]
    return fps, ", ".join(filter(None, facts))


def _fixed_mode(camera: Handle, settings: CameraSettings, coding: str) -> tuple[str, float] | None:
    """None if no fixed mode has this size and rate, or the settings ask for Format7."""
    mode = Constant.__members__.get(f"VIDEO_MODE_{settings.width}x{settings.height}_{coding}")
    if settings.format7_mode is not None or mode not in _modes(camera):
        return None
    offered = camera.fill(Framerates(), "video_get_supported_framerates", mode)
    for rate in offered.framerates[: offered.num]:
        if _fps_of(rate) == settings.fps:
            camera.call("video_set_mode", mode)
            camera.call("video_set_framerate", rate)
            check_obeyed("fps", settings.fps, _fps_of(camera.get("video_get_framerate")))
            return "fixed mode", settings.fps
    return None


def _format7(camera: Handle, settings: CameraSettings, coding: str) -> tuple[str, float]:
    number, width, height = settings.format7_mode or 0, settings.width, settings.height
    mode = Constant.VIDEO_MODE_FORMAT7_0 + number
    if mode not in _modes(camera):
        raise CameraError(
            f"the camera has no Format7 mode {number}: leave out camera.format7_mode,"
            " and choose the width, height and fps of one of its fixed modes"
        )
    camera.call("video_set_mode", mode)
    corner = []
    for key, size, sensor, size_step, corner_step in zip(
        ("width", "height"),
        (width, height),
        camera.get_pair("format7_get_max_image_size", mode),
        camera.get_pair("format7_get_unit_size", mode),
        camera.get_pair("format7_get_unit_position", mode),
        strict=True,
    ):
        check_range(key, size, size_step, sensor, size_step)
        step = corner_step or size_step
        corner.append((sensor - size) // 2 // step * step)  # the middle of the sensor
    camera.call("format7_set_image_position", mode, 0, 0)
    camera.call("format7_set_image_size", mode, width, height)
    camera.call("format7_set_image_position", mode, *corner)
    camera.call("format7_set_color_coding", mode, Constant[f"COLOR_CODING_{coding}"])

    # The size of a packet sets the rate. Its limits depend on all of the above.
    frame_bytes = width * height * (1 if coding == "MONO8" else 2)
    step, largest = camera.get_pair("format7_get_packet_parameters", mode)
    step = step or largest
    check_range("fps", settings.fps, 0, PACKETS_PER_S / math.ceil(frame_bytes / largest))
    packet_bytes = frame_bytes / math.floor(PACKETS_PER_S / settings.fps)
    camera.call("format7_set_packet_size", mode, math.ceil(packet_bytes / step) * step)
    actual_width, actual_height = camera.get_pair("format7_get_image_size", mode)
    check_obeyed("width", width, actual_width)
    check_obeyed("height", height, actual_height)
    packets = math.ceil(frame_bytes / camera.get("format7_get_packet_size", mode))
    return f"Format7 mode {number}", PACKETS_PER_S / packets


def _shutter(camera: Handle, settings: CameraSettings) -> str:
    shutter = Constant.FEATURE_SHUTTER
    if settings.shutter_raw is not None:
        _take_control(camera, shutter, absolute=False)
        limits = camera.get_pair("feature_get_boundaries", shutter)
        check_range("shutter_raw", settings.shutter_raw, *limits)
        camera.call("feature_set_value", shutter, settings.shutter_raw)
        check_obeyed("shutter_raw", settings.shutter_raw, camera.get("feature_get_value", shutter))
        return f"shutter {settings.shutter_raw} (raw)"
    if settings.exposure_us == "keep":
        return ""
    if not _has_absolute(camera, shutter):
        raise CameraError(
            "this camera's shutter is not set in seconds: set camera.shutter_raw"
            f" to the value that its manual gives for {settings.exposure_us:g} us"
        )
    exposure_us = _set_absolute(camera, shutter, "exposure_us", settings.exposure_us, scale=1e6)
    return f"exposure {exposure_us:.4g} us"


def _gain(camera: Handle, settings: CameraSettings) -> str:
    if settings.gain_db == "keep":
        return ""
    if not _has_absolute(camera, Constant.FEATURE_GAIN):
        raise CameraError('this camera\'s gain is not set in dB: set camera.gain_db = "keep"')
    return (
        f"gain {_set_absolute(camera, Constant.FEATURE_GAIN, 'gain_db', settings.gain_db):.3g} dB"
    )


def _set_absolute(camera: Handle, feature: int, key: str, value: float, scale: float = 1) -> float:
    """Returns what the camera then reports. One of its units is `scale` of the setting's."""
    _take_control(camera, feature, absolute=True)
    limits = camera.get_pair("feature_get_absolute_boundaries", feature, kind=c_float)
    lowest, highest = (float(f"{limit * scale:.5g}") for limit in limits)  # from 32-bit floats
    check_range(key, value, lowest, highest)
    camera.call("feature_set_absolute_value", feature, value / scale)
    actual: float = camera.get("feature_get_absolute_value", feature, kind=c_float) * scale
    check_obeyed(key, value, actual)
    return actual


def _take_control(camera: Handle, feature: int, absolute: bool) -> None:
    if camera.get("feature_is_switchable", feature):
        camera.call("feature_set_power", feature, Constant.ON)
    camera.call("feature_set_mode", feature, Constant.FEATURE_MODE_MANUAL)
    if _has_absolute(camera, feature):
        camera.call("feature_set_absolute_control", feature, absolute)


def _has_absolute(camera: Handle, feature: int) -> bool:
    return all(
        camera.get(f"feature_{ask}", feature) for ask in ("is_present", "has_absolute_control")
    )


def _modes(camera: Handle) -> list[int]:
    offered = camera.fill(VideoModes(), "video_get_supported_modes")
    return list(offered.modes[: offered.num])


def _fps_of(rate: int) -> float:
    return math.ldexp(1.875, rate - Constant.FRAMERATE_1_875)
