"""GenICam cameras (GigE Vision, USB3 Vision), through harvesters and the maker's producer."""

import logging
import os
import signal
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from genicam import gentl

from rigd.cameras import genicam_nodes
from rigd.cameras.genicam_features import DRIVER_ERRORS
from rigd.cameras.hardware import DRIVER_BUFFERS, PixelLayout, camera_errors, choose
from rigd.cameras.protocol import CameraError
from rigd.cameras.timing import FrameStamper
from rigd.records import Frame, Image
from rigd.settings import CameraSettings

with warnings.catch_warnings():  # importing it changes the warnings filter
    from harvesters.core import Callback, Harvester, Module, ParameterKey, ParameterSet

DRIVER_WAIT_MS = 10  # the driver holds the GIL while it waits
PIXEL_ENDIANNESS_BIG = 2  # in GenTL
WITHOUT_PRODUCER = 'set camera.kind = "aravis", which needs no producer'


class GenicamCamera:
    """The camera that the settings name, set up and streaming. Raises CameraError."""

    def __init__(self, settings: CameraSettings) -> None:
        with ExitStack() as stack, camera_errors("cannot start the camera", DRIVER_ERRORS):
            harvester = stack.enter_context(_harvester(settings))
            devices = _discover(harvester)
            if not devices:
                raise CameraError(
                    "no GenICam camera found: check its cable and power, and that"
                    f" {', '.join(harvester.files)} is its maker's producer"
                )
            device = devices[choose(devices, settings.serial)]
            self._acquirer = _acquire(harvester, device)
            nodes = self._acquirer.remote_device.node_map
            is_gige = device.property_dict["tl_type"] == "GEV"
            genicam_nodes.configure(nodes, settings, is_gige)
            self.description = f"{_name(device)}: {genicam_nodes.summary(nodes, is_gige)}"
            fps = genicam_nodes.frame_rate(nodes) or settings.fps
            self._stamper = FrameStamper(fps)
            self._acquirer.add_callback(
                self._acquirer.Events.INCOMPLETE_BUFFER, _OnIncomplete(self._stamper)
            )
            self._tick_hz = _told(self._acquirer.device, "timestamp_frequency") or _told(
                _told(nodes, "GevTimestampTickFrequency"), "value"
            )
            self._acquirer.start()
            self._opened = stack.pop_all()
        self._layout = PixelLayout.of(settings)
        self._rest_s = 0.75 / fps
        self._rest_until_s = 0.0

    def read(self, timeout_s: float) -> Frame | None:
        deadline_s = time.monotonic() + timeout_s
        # Sleep through most of the gap between frames, as that leaves the GIL to other threads.
        time.sleep(max(0, min(self._rest_until_s - time.monotonic(), timeout_s)))
        with camera_errors("lost the camera", DRIVER_ERRORS):
            while (frame := self._fetch()) is None and time.monotonic() < deadline_s:
                self._stamper.check_some_are_whole()
        return frame

    def close(self) -> None:
        self._opened.close()

    def _fetch(self) -> Frame | None:
        asked_s = time.monotonic()
        buffer = self._acquirer.try_fetch(timeout=DRIVER_WAIT_MS / 2000, is_raw=True)
        if buffer is None:
            return None
        arrival = self._stamper.arrival()
        if arrival.monotonic_s - asked_s > 0.001:  # it had to wait, so no more are queued
            self._rest_until_s = arrival.monotonic_s + self._rest_s
        try:
            pixels = self._pixels(buffer)
            frame_id, camera_s = _told(buffer, "frame_id"), self._camera_s(buffer)
        finally:
            buffer.parent.queue_buffer(buffer)
        if pixels is None:
            self._stamper.count_incomplete()
            return None
        return self._stamper.frame(pixels, frame_id, camera_s, arrival)

    def _pixels(self, buffer: Any) -> Image | None:
        """None if the buffer holds less than a picture, whatever it claims."""
        data = memoryview(buffer.raw_buffer)
        filled = data[_told(buffer, "image_offset") : _told(buffer, "size_filled", len(data))]
        is_big_endian = _told(buffer, "pixel_endianness") == PIXEL_ENDIANNESS_BIG
        width, row_padding = _told(buffer, "width"), _told(buffer, "padding_x")
        return self._layout.copy(filled, width, row_padding, is_big_endian)

    def _camera_s(self, buffer: Any) -> float:
        """The camera's own time of this frame, or 0."""
        if time_ns := _told(buffer, "timestamp_ns"):
            return float(time_ns / 1e9)
        return float(_told(buffer, "timestamp") / self._tick_hz) if self._tick_hz else 0.0


class _OnIncomplete(Callback):  # type: ignore[misc]
    """harvesters discards an incomplete buffer, and tells only a callback."""

    def __init__(self, stamper: FrameStamper) -> None:
        self._stamper = stamper

    def emit(self, context: object = None) -> None:
        self._stamper.count_incomplete()


class _SwallowedErrors(logging.Handler):
    """A producer's errors that harvesters logs, with a traceback, where it might have raised."""

    def __init__(self) -> None:
        super().__init__()
        self.errors: list[Exception] = []

    def emit(self, record: logging.LogRecord) -> None:
        if isinstance(record.msg, gentl.GenericException):
            self.errors.append(record.msg)


def _register_event(module: Any, event: int) -> Any:
    """Stands in for harvesters' own, which gives up on a producer that has no optional events."""
    try:
        return module.module.register_event(event)
    except gentl.GenericException as error:
        if event == gentl.EVENT_TYPE_LIST.EVENT_NEW_BUFFER:
            raise
        raise gentl.NotImplementedException(str(error)) from error  # which it does forgive


def list_cameras(settings: CameraSettings) -> list[str]:
    """A line for each camera that the producers find."""
    with camera_errors("cannot list cameras", DRIVER_ERRORS), _harvester(settings) as harvester:
        return [_name(device) for device in _discover(harvester).values()]


@contextmanager
def _harvester(settings: CameraSettings) -> Iterator[Any]:
    Module.register_event = _register_event
    logging.getLogger("harvesters.core").handlers = [logging.NullHandler()]
    harvester = Harvester()
    try:
        for producer in _producers(settings):
            try:
                harvester.add_file(str(producer), check_existence=True, check_validity=True)
            except OSError as error:
                cause = str(error) or f"{producer} does not exist"
                raise CameraError(
                    f"cannot load the producer: {cause}; see camera.producer"
                ) from None
        yield harvester
    finally:
        for acquirer in harvester.image_acquirers:
            with suppress(*DRIVER_ERRORS):  # on a dead link; the reset then skips this step
                acquirer.stop()
        with suppress(*DRIVER_ERRORS):
            harvester.reset()


@contextmanager
def _stderr_muted() -> Iterator[None]:
    with os.fdopen(os.dup(2), "wb") as stderr, Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr.fileno(), 2)


def _producers(settings: CameraSettings) -> list[Path]:
    if settings.producer:
        return [settings.producer.absolute()]
    folders = filter(None, os.environ.get("GENICAM_GENTL64_PATH", "").split(os.pathsep))
    found = {file.resolve() for folder in folders for file in Path(folder).glob("*.cti")}
    if not found:
        raise CameraError(
            "no GenTL producer: install the camera maker's and name its .cti in camera.producer,"
            f" or {WITHOUT_PRODUCER}"
        )
    return sorted(found)


def _discover(harvester: Any) -> dict[str, Any]:
    """The cameras by serial number. If there is none because a producer failed, says why."""
    log, swallowed = logging.getLogger("harvesters.core"), _SwallowedErrors()
    log.setLevel(logging.WARNING)
    log.addHandler(swallowed)
    try:
        with _stderr_muted():  # the binding lists each optional function that a producer lacks
            harvester.update()
    finally:
        log.removeHandler(swallowed)
        log.setLevel(logging.CRITICAL)
    if swallowed.errors and not harvester.device_info_list:
        error = swallowed.errors[0]
        cause = " ".join(str(error).split())
        if isinstance(error, gentl.AccessDeniedException):
            raise CameraError(
                f"the producer is denied access ({cause}): give this user permission for the"
                f" camera's device and the maker's driver, or {WITHOUT_PRODUCER}"
            )
        raise CameraError(
            f"the producer failed to look for cameras ({cause}): see its maker's"
            f" instructions, or {WITHOUT_PRODUCER}"
        )
    return {_serial(device): device for device in harvester.device_info_list}


def _serial(device: Any) -> str:
    return str(device.property_dict["serial_number"] or device.id_)


def _name(device: Any) -> str:
    return "{vendor} {model}, serial {0}".format(_serial(device), **device.property_dict)


def _acquire(harvester: Any, device: Any) -> Any:
    parameters = {
        ParameterKey.NUM_BUFFERS_FOR_FETCH_CALL: DRIVER_BUFFERS,
        ParameterKey.TIMEOUT_PERIOD_ON_UPDATE_EVENT_DATA_CALL: DRIVER_WAIT_MS,
        ParameterKey.ENABLE_AUTO_CHUNK_DATA_UPDATE: False,
    }
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        return harvester.create(device, config=ParameterSet(parameters))
    except (gentl.AccessDeniedException, gentl.ResourceInUseException):
        raise CameraError(
            f"{_name(device)} is in use, or this user may not open it:"
            " close the program that has it, and check the device's permissions"
        ) from None
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, on_interrupt)  # harvesters has put in its own


def _told(thing: Any, name: str, otherwise: int = 0) -> Any:
    """A fact that a producer or camera is free to leave out."""
    try:
        return getattr(thing, name)
    except (AttributeError, *DRIVER_ERRORS):
        return otherwise
