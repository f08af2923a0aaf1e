"""Setting up an IIDC camera: its bus speed, video mode and rate."""

import math

from rigd.cameras.dc1394 import Constant, Framerates, Handle, VideoModes
from rigd.cameras.firewire_features import fix_picture, has_absolute, set_absolute
from rigd.cameras.hardware import check_obeyed, check_range, summary_line
from rigd.cameras.protocol import CameraError
from rigd.settings import CameraSettings

PACKETS_PER_S = 8000  # the bus gives a camera one packet in each 125 µs cycle
LARGEST_PACKET_BYTES = {400: 4096, 800: 8192}  # by the bus's speed, in Mbit/s


def configure(camera: Handle, settings: CameraSettings, speed: int) -> tuple[float, str]:
    """Set the camera up for a bus of this speed, 400 or 800, and leave it stopped.

    Returns the frame rate, and a line with all that the camera reports.
    """
    camera.call("video_set_transmission", Constant.OFF)
    if camera.subject.contents.bmode_capable:  # S800 is refused in the older mode
        operation = "OPERATION_MODE_1394B" if speed == 800 else "OPERATION_MODE_LEGACY"
        camera.call("video_set_operation_mode", Constant[operation])
    camera.call("video_set_iso_speed", Constant[f"ISO_SPEED_{speed}"])
    if camera.get("feature_is_present", Constant.FEATURE_TRIGGER):
        camera.call("external_trigger_set_power", Constant.OFF)
    coding = "MONO8" if settings.pixel_format == "Mono8" else "MONO16"
    frame_bytes = settings.width * settings.height * (1 if coding == "MONO8" else 2)
    fewest_packets = math.ceil(frame_bytes / LARGEST_PACKET_BYTES[speed])
    check_range("fps", settings.fps, 0, PACKETS_PER_S / fewest_packets)
    mode, fps = _fixed_mode(camera, settings, coding) or _format7(camera, settings, coding)
    if has_absolute(camera, Constant.FEATURE_FRAME_RATE):  # it holds back either kind of mode
        fps = set_absolute(camera, Constant.FEATURE_FRAME_RATE, "fps", min(fps, settings.fps))
    picture_facts, cautions = fix_picture(camera, settings)
    facts = [
        f"S{100 << camera.get('video_get_iso_speed')}",
        f"{settings.width}x{settings.height} {coding} ({mode})",
        f"{fps:.4g} fps",
        *picture_facts,
    ]
    return fps, summary_line(facts, cautions)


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


def _modes(camera: Handle) -> list[int]:
    offered = camera.fill(VideoModes(), "video_get_supported_modes")
    return list(offered.modes[: offered.num])


def _fps_of(rate: int) -> float:
    return math.ldexp(1.875, rate - Constant.FRAMERATE_1_875)
