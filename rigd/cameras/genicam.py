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

from genicam import genapi, gentl

from rigd.cameras import genicam_nodes
from rigd.cameras.hardware import DRIVER_BUFFERS, choose, copy_rows
from rigd.cameras.protocol import CameraError
from rigd.cameras.timing import CaptureClock, FrameIds
from rigd.records import Frame, Image
from rigd.settings import CameraSettings
from rigd.times import SECOND_US, now_us

with warnings.catch_warnings():  # importing it changes the warnings filter
    from harvesters.core import Callback, Harvester, ParameterKey, ParameterSet

DRIVER_WAIT_MS = 10  # the driver holds the GIL while it waits
ONLY_INCOMPLETE_S = 2.0
_DRIVER_ERRORS = (gentl.GenericException, genapi.GenericException)


class GenicamCamera:
    def __init__(self, settings: CameraSettings) -> None:
        with ExitStack() as stack, _camera_errors("cannot start the camera"):
            harvester = stack.enter_context(_harvester(settings))
            devices = _devices(harvester)
            if not devices:
                raise CameraError(
                    "no GenICam camera found: check its cable and power, and that"
                    f" {', '.join(harvester.files)} is its maker's producer"
                )
            device = devices[choose(devices, settings.serial)]
            self._acquirer = _acquire(harvester, device)
            nodes = self._acquirer.remote_device.node_map
            genicam_nodes.configure(nodes, settings)
            self.description = f"{_name(device)}: {genicam_nodes.summary(nodes)}"
            self._incomplete = _IncompleteBuffers()
            self._acquirer.add_callback(self._acquirer.Events.INCOMPLETE_BUFFER, self._incomplete)
            self._tick_hz = _told(self._acquirer.device, "timestamp_frequency") or _told(
                _told(nodes, "GevTimestampTickFrequency"), "value"
            )
            fps = genicam_nodes.reported(nodes, "fps") or settings.fps
            self._acquirer.start()
            self._opened = stack.pop_all()
        self._shape = settings.height, settings.width
        self._bytes_per_pixel = 1 if settings.pixel_format == "Mono8" else 2
        self._depth = settings.bit_depth or int(settings.pixel_format.removeprefix("Mono"))
        self._clock, self._ids = CaptureClock(), FrameIds(fps)
        self._rest_s = 0.75 / fps
        self._rest_until_s = 0.0

    def read(self, timeout_s: float) -> Frame | None:
        deadline_s = time.monotonic() + timeout_s
        # Sleep through most of the gap between frames, as that leaves the GIL to other threads.
        time.sleep(max(0, min(self._rest_until_s - time.monotonic(), timeout_s)))
        with _camera_errors("lost the camera"):
            while (frame := self._fetch()) is None and time.monotonic() < deadline_s:
                self._incomplete.check()
        return frame

    def close(self) -> None:
        self._opened.close()

    def _fetch(self) -> Frame | None:
        asked_s = time.monotonic()
        buffer = self._acquirer.try_fetch(timeout=DRIVER_WAIT_MS / 2000, is_raw=True)
        if buffer is None:
            return None
        arrival_s, arrival_us = time.monotonic(), now_us()
        if arrival_s - asked_s > 0.001:  # it had to wait, so no more are queued
            self._rest_until_s = arrival_s + self._rest_s
        try:
            pixels = self._pixels(buffer)
            frame_id, camera_s = _told(buffer, "frame_id"), self._camera_s(buffer)
        finally:
            buffer.parent.queue_buffer(buffer)
        if pixels is None:
            self._incomplete.emit()
            return None
        missing = self._ids.missing_before(frame_id, camera_s, arrival_s)
        time_us = arrival_us - round(self._clock.age_s(camera_s, arrival_s) * SECOND_US)
        # An incomplete buffer leaves a gap in the ids too, unless the camera has none.
        return Frame(pixels, time_us, max(missing, self._incomplete.take()))

    def _pixels(self, buffer: Any) -> Image | None:
        """None if the buffer holds less than a picture, whatever it claims."""
        height, width = self._shape
        row_bytes = width * self._bytes_per_pixel
        stride, start = row_bytes + _told(buffer, "padding_x"), _told(buffer, "image_offset")
        data = memoryview(buffer.raw_buffer)
        filled = min(len(data), _told(buffer, "size_filled", len(data)))
        if filled < start + stride * (height - 1) + row_bytes:
            return None
        if (told := _told(buffer, "width")) not in (0, width):
            raise CameraError(f"the camera sends rows of {told} pixels: set camera.width to that")
        is_big_endian = _told(buffer, "pixel_endianness") == 2  # GenTL's PIXELENDIANNESS_BIG
        dtype = f"{'>' if is_big_endian else '<'}u{self._bytes_per_pixel}"
        return copy_rows(data[start:], self._shape, stride, dtype, self._depth)

    def _camera_s(self, buffer: Any) -> float:
        """The camera's own time of this frame, or 0."""
        if time_ns := _told(buffer, "timestamp_ns"):
            return float(time_ns / 1e9)
        return float(_told(buffer, "timestamp") / self._tick_hz) if self._tick_hz else 0.0


class _IncompleteBuffers(Callback):  # type: ignore[misc]
    """Those since the last whole frame."""

    def __init__(self) -> None:
        self._count = 0
        self._first_s = self._last_s = 0.0

    def emit(self, context: object = None) -> None:
        self._last_s = time.monotonic()
        if not self._count:
            self._first_s = self._last_s
        self._count += 1

    def take(self) -> int:
        count, self._count = self._count, 0
        return count

    def check(self) -> None:
        if self._count > DRIVER_BUFFERS and self._last_s - self._first_s > ONLY_INCOMPLETE_S:
            raise CameraError(
                "every frame arrives incomplete: check the cable, and the link's speed and MTU"
            )


def list_cameras(settings: CameraSettings) -> list[str]:
    with _camera_errors("cannot list cameras"), _harvester(settings) as harvester:
        return [_name(device) for device in _devices(harvester).values()]


@contextmanager
def _harvester(settings: CameraSettings) -> Iterator[Any]:
    logging.getLogger("harvesters.core").disabled = True  # it logs tracebacks for what it raises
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
        with _stderr_muted():  # the binding lists each optional function that a producer lacks
            harvester.update()
        yield harvester
    finally:
        for acquirer in harvester.image_acquirers:
            with suppress(*_DRIVER_ERRORS):  # on a dead link; the reset then skips this step
                acquirer.stop()
        with suppress(*_DRIVER_ERRORS):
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
            "no GenTL producer: install the camera maker's, and name its .cti in camera.producer"
        )
    return sorted(found)


def _devices(harvester: Any) -> dict[str, Any]:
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
    except (AttributeError, *_DRIVER_ERRORS):
        return otherwise


@contextmanager
def _camera_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, *_DRIVER_ERRORS) as error:  # a missing node is an AttributeError
        raise CameraError(f"{doing}: {' '.join(str(error).split())}") from error
