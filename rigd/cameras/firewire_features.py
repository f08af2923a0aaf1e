"""The picture of an IIDC camera: a fixed shutter and gain, and no gamma or sharpening."""

from ctypes import c_float

from rigd.cameras.dc1394 import Constant, Handle
from rigd.cameras.hardware import check_obeyed, check_range
from rigd.cameras.protocol import CameraError
from rigd.settings import CameraSettings

SHUTTER, GAIN = Constant.FEATURE_SHUTTER, Constant.FEATURE_GAIN
GAMMA, SHARPNESS = Constant.FEATURE_GAMMA, Constant.FEATURE_SHARPNESS
_MAY_BE_AUTOMATIC = (
    Constant.FEATURE_EXPOSURE,  # the level at which the shutter and gain aim
    Constant.FEATURE_BRIGHTNESS,
    Constant.FEATURE_IRIS,
    Constant.FEATURE_FOCUS,
    SHUTTER,
    GAIN,
    GAMMA,
    SHARPNESS,
)


def fix_picture(camera: Handle, settings: CameraSettings) -> tuple[list[str], list[str]]:
    """Make the picture fixed and linear, as far as the camera allows.

    Returns what it then reports of its shutter and gain, and cautions about what stays on.
    """
    present = [f for f in _MAY_BE_AUTOMATIC if camera.get("feature_is_present", f)]
    had_automatic_gain = GAIN in present and _is_automatic(camera, GAIN)
    for feature in present:
        if _is_automatic(camera, feature):
            camera.unchecked("feature_set_mode", feature, Constant.FEATURE_MODE_MANUAL)
    _set_shutter(camera, settings)
    _set_gain(camera, settings, had_automatic_gain)
    cautions = [f"automatic {_word(f)} is on" for f in present if _is_automatic(camera, f)]
    for feature in (GAMMA, SHARPNESS):
        if feature in present and not _switch_off(camera, feature):
            raw = camera.get("feature_get_value", feature)
            cautions.append(f"{_word(feature)} cannot be switched off, and is {raw} (raw)")
    forms = {SHUTTER: ("exposure {:.5g} us", 1e6), GAIN: ("gain {:.3g} dB", 1)}
    return [_report(camera, f, *forms[f]) for f in forms if f in present], cautions


def has_absolute(camera: Handle, feature: int) -> bool:
    """Whether the camera takes this feature in physical units, and not only as a register."""
    return all(
        camera.get(f"feature_{ask}", feature) for ask in ("is_present", "has_absolute_control")
    )


def set_absolute(camera: Handle, feature: int, key: str, value: float, scale: float = 1) -> float:
    """Returns what the camera then reports. One of its units is `scale` of the setting's."""
    _take_control(camera, feature, absolute=True)
    limits = camera.get_pair("feature_get_absolute_boundaries", feature, kind=c_float)
    lowest, highest = (float(f"{limit * scale:.5g}") for limit in limits)  # from 32-bit floats
    check_range(key, value, lowest, highest)
    camera.call("feature_set_absolute_value", feature, value / scale)
    actual: float = camera.get("feature_get_absolute_value", feature, kind=c_float) * scale
    check_obeyed(key, value, actual)
    return actual


def _set_shutter(camera: Handle, settings: CameraSettings) -> None:
    if settings.shutter_raw is not None:
        _set_raw(camera, SHUTTER, "shutter_raw", settings.shutter_raw)
    elif settings.exposure_us != "keep":
        if not has_absolute(camera, SHUTTER):
            raise CameraError(
                "this camera's shutter is not set in seconds: set camera.shutter_raw"
                f" to the value that its manual gives for {settings.exposure_us:g} us"
            )
        set_absolute(camera, SHUTTER, "exposure_us", settings.exposure_us, scale=1e6)


def _set_gain(camera: Handle, settings: CameraSettings, was_automatic: bool) -> None:
    if settings.gain_raw is not None:
        _set_raw(camera, GAIN, "gain_raw", settings.gain_raw)
    elif settings.gain_db != "keep":
        if not has_absolute(camera, GAIN):
            raise CameraError(
                "this camera's gain is not set in dB: set camera.gain_raw in place of gain_db,"
                f" to the value that its manual gives for {settings.gain_db:g} dB"
            )
        set_absolute(camera, GAIN, "gain_db", settings.gain_db)
    elif was_automatic:  # what it had reached is chance, and another after each power cut
        _take_control(camera, GAIN, absolute=False)
        camera.call("feature_set_value", GAIN, camera.get_pair("feature_get_boundaries", GAIN)[0])


def _set_raw(camera: Handle, feature: int, key: str, value: int) -> None:
    _take_control(camera, feature, absolute=False)
    check_range(key, value, *camera.get_pair("feature_get_boundaries", feature))
    camera.call("feature_set_value", feature, value)
    check_obeyed(key, value, camera.get("feature_get_value", feature))


def _switch_off(camera: Handle, feature: int) -> bool:
    """Returns whether the feature now leaves the picture alone."""
    if camera.get("feature_is_switchable", feature):
        camera.call("feature_set_power", feature, Constant.OFF)
        return not camera.get("feature_get_power", feature)
    if feature == GAMMA and has_absolute(camera, GAMMA):
        _take_control(camera, GAMMA, absolute=True)
        camera.call("feature_set_absolute_value", GAMMA, 1.0)
        return bool(abs(camera.get("feature_get_absolute_value", GAMMA, kind=c_float) - 1) < 0.01)
    return False  # the standard does not say which raw value is the neutral one


def _take_control(camera: Handle, feature: int, absolute: bool) -> None:
    if camera.get("feature_is_switchable", feature):
        camera.call("feature_set_power", feature, Constant.ON)
    camera.call("feature_set_mode", feature, Constant.FEATURE_MODE_MANUAL)
    if has_absolute(camera, feature):
        camera.call("feature_set_absolute_control", feature, absolute)


def _is_automatic(camera: Handle, feature: int) -> bool:
    return bool(camera.get("feature_get_mode", feature) != Constant.FEATURE_MODE_MANUAL)


def _report(camera: Handle, feature: Constant, absolute_form: str, scale: float) -> str:
    if has_absolute(camera, feature):
        value = camera.get("feature_get_absolute_value", feature, kind=c_float)
        return absolute_form.format(value * scale)
    return f"{_word(feature)} {camera.get('feature_get_value', feature)} (raw)"


def _word(feature: Constant) -> str:
    return feature.name.removeprefix("FEATURE_").lower()
