"""Setting up a GenICam camera by the standard's feature names, and reading each back."""

from contextlib import suppress
from typing import Any

from genicam import genapi

from rigd.cameras.hardware import check_obeyed, check_range
from rigd.cameras.protocol import CameraError
from rigd.settings import CameraSettings

# The standard's name first, then what older cameras call it.
_NAMES = {
    "width": ("Width",),
    "height": ("Height",),
    "fps": ("AcquisitionFrameRate", "AcquisitionFrameRateAbs"),
    "exposure_us": ("ExposureTime", "ExposureTimeAbs"),
    "gain_db": ("Gain", "GainAbs"),
}


def configure(nodes: Any, settings: CameraSettings) -> None:
    # In this order, as the format bounds the size, and both with the exposure bound the rate.
    _offer(nodes, AcquisitionMode="Continuous", TriggerMode="Off", OffsetX=0, OffsetY=0)
    _offer(nodes, PixelFormat=settings.pixel_format)
    if nodes.PixelFormat.value != settings.pixel_format:
        raise CameraError(
            f"camera.pixel_format = {settings.pixel_format} is refused:"
            f" the camera offers {', '.join(nodes.PixelFormat.symbolics)}"
        )
    _set(nodes, "width", settings.width)
    _set(nodes, "height", settings.height)
    for offset in filter(None, (_writable(nodes, "OffsetX"), _writable(nodes, "OffsetY"))):
        offset.value = offset.max // 2 // offset.inc * offset.inc  # the middle of the sensor
    if settings.exposure_us != "keep":
        _offer(nodes, ExposureAuto="Off", ExposureMode="Timed")
        _set(nodes, "exposure_us", settings.exposure_us)
    if settings.gain_db != "keep":
        _offer(nodes, GainAuto="Off")
        _set(nodes, "gain_db", settings.gain_db)
    _offer(
        nodes,
        AcquisitionFrameRateAuto="Off",
        AcquisitionFrameRateEnable=True,
        AcquisitionFrameRateEnabled=True,
    )
    if _writable(nodes, *_NAMES["fps"]):  # some cameras only run free
        _set(nodes, "fps", settings.fps)


def reported(nodes: Any, key: str) -> float | None:
    """What the camera holds for a key of the settings, if it tells."""
    for name in _NAMES[key]:
        with suppress(AttributeError, genapi.GenericException):
            return float(getattr(nodes, name).value)
    return None


def summary(nodes: Any) -> str:
    forms = {"fps": "{:.4g} fps", "exposure_us": "exposure {:.4g} us", "gain_db": "gain {:.3g} dB"}
    values = {key: reported(nodes, key) for key in forms}
    return ", ".join(
        [f"{nodes.Width.value}x{nodes.Height.value} {nodes.PixelFormat.value}"]
        + [forms[key].format(value) for key, value in values.items() if value is not None]
    )


def _set(nodes: Any, key: str, value: float) -> None:
    if node := _writable(nodes, *_NAMES[key]):
        step = node.inc if isinstance(node, genapi.IInteger) else 0
        check_range(key, value, node.min, node.max, step)
        node.value = round(value) if step else value
    if (actual := reported(nodes, key)) is None:
        raise CameraError(f'this camera has no {_NAMES[key][0]}: set camera.{key} = "keep"')
    check_obeyed(key, value, actual)


def _offer(nodes: Any, **values: object) -> None:
    """Set those of these features that the camera has."""
    for name, value in values.items():
        with suppress(genapi.GenericException):  # what matters is read back afterwards
            if node := _writable(nodes, name):
                node.value = value


def _writable(nodes: Any, *names: str) -> Any:
    found = (getattr(nodes, name, None) for name in names)
    return next((node for node in found if node is not None and genapi.is_writable(node)), None)
