"""Setting up a GigE Vision or USB3 Vision camera, and reading back what it really holds.

Both back ends come here with a GenApi node map. A camera keeps whatever its last user left, so
nothing is assumed of its state. Names follow the Standard Features Naming Convention, and then
what older cameras use.
"""

import difflib
import time
from contextlib import suppress
from typing import Any

from genicam import genapi

from rigd.cameras import gige
from rigd.cameras.genicam_features import DRIVER_ERRORS, Features, Value
from rigd.cameras.genicam_gain import find_gain
from rigd.cameras.genicam_processing import is_automatic, still_on, switch_off
from rigd.cameras.hardware import check_obeyed, check_range, is_close, summary_line
from rigd.cameras.protocol import CameraError
from rigd.settings import CameraSettings

STOPPING_S = 1.0  # a camera finishes its frame before it unlocks

_NAMES = {  # by key of the settings
    "width": ("Width",),
    "height": ("Height",),
    "fps": ("AcquisitionFrameRate", "AcquisitionFrameRateAbs"),
    "exposure_us": ("ExposureTime", "ExposureTimeAbs"),
    "gain_raw": ("GainRaw",),
}
_RATE_CONTROL: tuple[tuple[str, Value], ...] = (
    ("AcquisitionFrameRateEnable", True),
    ("AcquisitionFrameRateEnabled", True),  # Point Grey, where it also unlocks the next
    ("AcquisitionFrameRateAuto", "Off"),
    ("AcquisitionFrameRateMode", "Basic"),  # Allied Vision
    ("AcquisitionFrameRateMode", "On"),  # Daheng
    ("acquisitionFrameRateControlMode", "Programmable"),  # Teledyne DALSA
    ("AcquisitionFrameRateControl", "Manual"),  # Toshiba Teli
    ("AcquisitionTimingMode", "FrameRate"),  # XIMEA
    ("mvAcquisitionFrameRateEnable", "On"),  # Matrix Vision
)
_REACHABLE_RATE = (
    "ResultingFrameRate",
    "ResultingFrameRateAbs",
    "BslResultingAcquisitionFrameRate",
    "AcquisitionResultingFrameRate",
    "AcquisitionFrameRateLimit",
)
# These are the owner's to choose, but they change sizes, directions or levels: shown unless usual.
_USUAL: dict[str, Value] = {
    "BinningHorizontal": 1,
    "BinningVertical": 1,
    "DecimationHorizontal": 1,
    "DecimationVertical": 1,
    "ReverseX": False,
    "ReverseY": False,
    "DigitalShift": 0,
    "BlackLevel": 0,
    "BlackLevelRaw": 0,
}


def configure(nodes: Any, settings: CameraSettings, is_gige: bool = False) -> None:
    """Bring a camera from any state to a fixed, linear, free-running picture, not yet streaming.

    Raises CameraError, naming the key, if the camera does not hold one of the settings.
    """
    features = Features(nodes)
    _stop_streaming(features)
    gige.negotiate_packet_size(features, is_gige)
    # In this order: format and binning bound the region, which with the exposure bounds the rate.
    features.offer("AcquisitionMode", "Continuous")
    _set_pixel_format(features, settings.pixel_format)
    any(features.offer("GainSelector", entry) for entry in ("All", "AnalogAll"))
    had_automatic_gain = is_automatic(features, "GainAuto")
    switch_off(features, spared=settings.features)
    _set_own_features(features, settings.features)
    _check_fixed(features, settings)
    _set_region(features, settings)
    _set_gain(features, settings, had_automatic_gain)
    _set_exposure_and_rate(features, settings)
    for name, value in settings.features.items():
        if not features.holds(name, value):
            raise CameraError(f"camera.features: leave out {name}, which the other keys decide")


def frame_rate(nodes: Any) -> float | None:
    """The frames a second that the camera says it will send, if it says."""
    features = Features(nodes)
    rates = features.number(*_NAMES["fps"]), features.number(*_REACHABLE_RATE)
    return min((float(rate) for rate in rates if rate), default=None)


def summary(nodes: Any, is_gige: bool = False) -> str:
    """One line of what the camera holds, all read from it and none from the settings."""
    features = Features(nodes)
    features.refresh()
    read = features.read
    corner = f" at {read('OffsetX') or 0},{read('OffsetY') or 0}"
    facts = [f"{nodes.Width.value}x{nodes.Height.value}{corner} {nodes.PixelFormat.value}"]
    fps, set_fps = frame_rate(nodes), features.number(*_NAMES["fps"])
    if fps:
        facts.append(f"{fps:.4g} fps")
    if (exposure_us := features.number(*_NAMES["exposure_us"])) is not None:
        facts.append(f"exposure {exposure_us:.5g} us")
    if gain := find_gain(features):
        raw = f" (raw {gain.node.value})" if gain.node.node.name == "GainRaw" else ""
        facts.append(f"gain {gain.db(gain.node.value):.3g} dB{raw}")
    elif (gain_raw := read("GainRaw")) is not None:
        facts.append(f"gain {gain_raw} (raw)")
    for name, usual in _USUAL.items():
        if (held := read(name)) is not None and not features.holds(name, usual):
            facts.append(f"{name} {held}" if isinstance(held, str) else f"{name} {held:.4g}")
    facts += gige.link_facts(features, is_gige)
    cautions = [f"{effect} is on" for effect in still_on(features)]
    if fps and set_fps and not is_close("fps", set_fps, fps):
        cautions.append(f"its link, region or exposure keeps it below {set_fps:.4g} fps")
    return summary_line(facts, cautions)


def _stop_streaming(features: Features) -> None:
    """A killed process leaves the camera streaming, and so locked against any set-up."""
    features.offer("TLParamsLocked", 1)  # some allow the command only while this says "streaming"
    features.execute("AcquisitionStop")
    features.offer("TLParamsLocked", 0)
    features.offer("SequencerMode", "Off")  # which also locks the region
    features.offer("SequenceEnable", False)
    deadline_s = time.monotonic() + STOPPING_S
    while _is_locked(features):
        if time.monotonic() > deadline_s:
            stuck = "the camera stays locked, as if it were streaming"
            if features.execute("DeviceReset"):
                raise CameraError(f"{stuck}: it has been reset, and will be back in a moment")
            raise CameraError(f"{stuck}: switch its power off and on")
        time.sleep(0.05)
        features.refresh()


def _is_locked(features: Features) -> bool:
    """Whether the width, which streaming always locks, refuses the value that it has."""
    width = features.nodes.Width
    if not features.writable("Width"):
        return not _is_fixed(features.nodes, "Width")
    try:
        features.write(width, min(max(width.value, width.min), width.max))
    except genapi.OutOfRangeException:  # GenApi's own objection, not the camera's
        return False
    except DRIVER_ERRORS:
        return True
    return False


def _is_fixed(nodes: Any, name: str) -> bool:
    """Whether a feature is read-only by nature, going by it and the nodes that hold its value."""
    has_lock = False
    while name:
        node = nodes.get_node(name).node
        told = {key: node.get_property(key)[0] for key in node.property_names}
        if "RO" in (told.get("ImposedAccessMode"), told.get("AccessMode")):
            return True
        has_lock, name = has_lock or "pIsLocked" in told, told.get("pValue", "")
    return not has_lock


def _set_pixel_format(features: Features, pixel_format: str) -> None:
    if not features.offer("PixelFormat", pixel_format):
        raise CameraError(
            f"camera.pixel_format = {pixel_format} is refused:"
            f" the camera offers {', '.join(features.nodes.PixelFormat.symbolics)}"
        )


def _set_own_features(features: Features, wanted: dict[str, Value]) -> None:
    """Those of `camera.features`, in the order of the settings file."""
    for name, value in wanted.items():
        if not features.nodes.has_node(name):
            (nearest,) = difflib.get_close_matches(name, features.names(), 1, cutoff=0)
            raise CameraError(
                f"camera.features: this camera has no {name}; did you mean {nearest}?"
            )
        if not features.offer(name, value):
            held = features.read(name)
            state = "does not offer it in this state" if held is None else f"holds {held!r}"
            raise CameraError(f"camera.features: {name} = {value!r} is refused: the camera {state}")


def _check_fixed(features: Features, settings: CameraSettings) -> None:
    for name in ("ExposureAuto", "GainAuto"):
        if name not in settings.features and is_automatic(features, name):
            raise CameraError(
                f"the camera keeps {name} on, so its picture would drift: switch that off in its"
                f" maker's viewer, or accept it with {name} = {features.read(name)!r}"
                " in camera.features"
            )


def _set_region(features: Features, settings: CameraSettings) -> None:
    """Take the region from the middle of the sensor."""
    features.offer("OffsetAutoCenter", "Off")
    for key, size, axis, direction in (
        ("width", settings.width, "X", "Horizontal"),
        ("height", settings.height, "Y", "Vertical"),
    ):
        (name,) = _NAMES[key]
        features.offer(f"Center{axis}", False)
        features.offer(f"Offset{axis}", 0)
        # An offset's own maximum is no guide: on some cameras it ignores the region's size.
        sensor = min(features.read(f"{name}Max") or 1 << 31, getattr(features.nodes, name).max)
        for merging in (f"Binning{direction}", f"Decimation{direction}"):
            if size > sensor and (factor := features.number(merging) or 1) > 1:
                raise CameraError(
                    f"camera.{key} = {size} is beyond this camera while its {merging} is {factor}:"
                    f" put {merging} = 1 in camera.features, or choose up to {sensor}"
                )
        if node := features.writable(name):
            check_range(key, size, node.min, sensor, node.inc)
            features.write(node, size)
        if offset := features.writable(f"Offset{axis}"):
            middle = min(max(sensor - size, 0) // 2, offset.max)
            features.offer(f"Offset{axis}", middle - (middle - offset.min) % offset.inc)
        check_obeyed(key, size, getattr(features.nodes, name).value)
        if (start := features.read(f"Offset{axis}") or 0) + size > sensor:
            raise CameraError(
                f"the camera keeps Offset{axis} = {start}, which puts the region off its sensor:"
                f" choose a smaller camera.{key}"
            )


def _set_gain(features: Features, settings: CameraSettings, was_automatic: bool) -> None:
    if settings.gain_raw is not None:
        _set(features, "gain_raw", settings.gain_raw, "leave out camera.gain_raw, and set gain_db")
    elif settings.gain_db != "keep":
        _set_gain_in_db(features, settings.gain_db)
    elif was_automatic and not {*settings.features} & {"GainAuto", "Gain", "GainAbs", "GainRaw"}:
        # What the automatic control had reached is chance, and another after each power cut.
        _set_nearest(features, features.writable("Gain", "GainAbs", "GainRaw"), 0)


def _set_gain_in_db(features: Features, gain_db: float) -> None:
    if gain := find_gain(features):
        lowest_db, highest_db = gain.db(gain.node.min), gain.db(gain.node.max)
        if not is_close("gain_db", gain_db, min(max(gain_db, lowest_db), highest_db)):
            check_range("gain_db", gain_db, lowest_db, highest_db)
        _set_nearest(features, gain.node, gain.value_for(gain_db))
        check_obeyed("gain_db", gain_db, gain.db(gain.node.value))
    elif raw := features.writable("GainRaw"):
        raise CameraError(
            f"this camera does not count its gain in dB: set camera.gain_raw ({raw.min} to"
            f" {raw.max}) in place of gain_db, to what its manual gives for {gain_db:g} dB"
        )
    else:
        raise CameraError('this camera has no Gain: set camera.gain_db = "keep"')


def _set_exposure_and_rate(features: Features, settings: CameraSettings) -> None:
    for name, value in _RATE_CONTROL:
        features.offer(name, value)
    # Each bounds the other, so the rate that was left over must not stand in the exposure's way.
    if features.number(*_NAMES["fps"]) is not None:
        _set_nearest(features, features.writable(*_NAMES["fps"]), settings.fps)
    if settings.exposure_us != "keep":
        features.offer("ExposureMode", "Timed")
        _set_exposure_in_steps(features, settings.exposure_us)
        _set(features, "exposure_us", settings.exposure_us, 'set camera.exposure_us = "keep"')
    if features.number(*_NAMES["fps"]) is not None:  # some cameras only run free
        _set(features, "fps", settings.fps)


def _set_exposure_in_steps(features: Features, exposure_us: float) -> None:
    """Older Baslers refuse a time between their steps, which only the raw feature tells."""
    held_us, raw = features.read(*_NAMES["exposure_us"]), features.read("ExposureTimeRaw")
    if held_us and raw:
        _set_nearest(features, features.writable("ExposureTimeRaw"), exposure_us * raw / held_us)


def _set(features: Features, key: str, value: float, if_absent: str = "") -> None:
    """Set a key of the settings, and check what the camera then holds."""
    if node := features.writable(*_NAMES[key]):
        if not is_close(key, value, min(max(value, node.min), node.max)):  # 29.99 fps will do
            check_range(key, value, node.min, node.max)
        _set_nearest(features, node, value)
    if (held := features.read(*_NAMES[key])) is None:
        raise CameraError(f"this camera has no {_NAMES[key][0]}: {if_absent}")
    check_obeyed(key, value, held)


def _set_nearest(features: Features, node: Any, value: float) -> None:
    """Write the nearest value that a number's node allows, if there is such a node."""
    with suppress(*DRIVER_ERRORS):  # what matters is read back
        if node is not None:
            value = min(max(value, node.min), node.max)
            if isinstance(node, genapi.IInteger):
                value = node.min + round((value - node.min) / node.inc) * node.inc
            features.write(node, value)
