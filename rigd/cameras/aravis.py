"""GigE Vision and USB3 Vision cameras through Aravis, with no software from their maker.

Aravis finds the camera, reaches its registers and receives its stream. The camera's description
goes to GenApi, so that it is set up by the same code as under harvesters. Looking for cameras
broadcasts on every network port, which is why this back end is used only when it is asked for.
"""

import ctypes
import time
from contextlib import ExitStack
from typing import Any, NamedTuple

from genicam import genapi

from rigd.cameras import genicam_nodes, gige, libaravis
from rigd.cameras.genicam_features import Features
from rigd.cameras.hardware import DRIVER_BUFFERS, PixelLayout, camera_errors, choose
from rigd.cameras.libaravis import AravisError, checked
from rigd.cameras.protocol import CameraError
from rigd.cameras.timing import FrameStamper
from rigd.records import Frame, Image
from rigd.settings import CameraSettings
from rigd.times import SECOND_US

ASK_AFTER_SILENCE_S = 1.0  # a stream that has lost its camera only falls silent
_DRIVER_ERRORS = (AravisError, genapi.GenericException)


class _Listed(NamedTuple):
    id: bytes
    name: str
    is_gige: bool


class AravisCamera:
    """The camera that the settings name, set up and streaming. Raises CameraError."""

    def __init__(self, settings: CameraSettings) -> None:
        self._library = libaravis.load()
        cameras = _discover()
        if not cameras:
            raise CameraError(
                "no GigE or USB3 Vision camera found: check its cable and power, that its"
                " network port has an address, and for USB that this user is in the group video"
            )
        listed = cameras[choose(cameras, settings.serial)]
        self._is_lost = False
        with ExitStack() as stack, camera_errors(f"cannot start {listed.name}", _DRIVER_ERRORS):
            device = self._open(listed, stack)
            self._nodes = nodes = _node_map(device, listed.is_gige)
            genicam_nodes.configure(nodes, settings, listed.is_gige)
            self.description = f"{listed.name}: {genicam_nodes.summary(nodes, listed.is_gige)}"
            self._layout = PixelLayout.of(settings)
            self._stamper = FrameStamper(genicam_nodes.frame_rate(nodes) or settings.fps)
            self._stream = self._create_stream(device, listed.is_gige, stack)
            features = Features(nodes)
            features.offer("TLParamsLocked", 1)
            stack.callback(self._stop, features)
            nodes.AcquisitionStart.execute()
            self._opened = stack.pop_all()
        self._heard_s = time.monotonic()

    def read(self, timeout_s: float) -> Frame | None:
        deadline_s = time.monotonic() + timeout_s
        while True:
            wait_us = max(1, round((deadline_s - time.monotonic()) * SECOND_US))
            buffer = self._library.arv_stream_timeout_pop_buffer(self._stream, wait_us)
            if not buffer:
                self._check_still_there()
                return None
            self._heard_s = time.monotonic()
            if (frame := self._take(buffer)) or self._heard_s >= deadline_s:
                return frame

    def close(self) -> None:
        self._opened.close()

    def _open(self, listed: _Listed, stack: ExitStack) -> int:
        device: int = checked(self._library.arv_open_device, listed.id)
        stack.callback(self._library.g_object_unref, device)
        if listed.is_gige and not self._library.arv_gv_device_is_controller(device):
            raise CameraError(
                f"{listed.name} is in use: close the program that has it."
                " After a crash, the camera frees itself in a few seconds"
            )
        return device

    def _create_stream(self, device: int, is_gige: bool, stack: ExitStack) -> int:
        library = self._library
        if is_gige:
            library.arv_gv_device_set_packet_size_adjustment(
                device, libaravis.GV_PACKET_SIZE_ADJUSTMENT_NEVER
            )
            # An ordinary socket, so that `rigd check` as root meets what the service will.
            library.arv_gv_device_set_stream_options(
                device, libaravis.GV_STREAM_OPTION_PACKET_SOCKET_DISABLED
            )
        stream: int = checked(library.arv_device_create_stream, device, None, None)
        stack.callback(library.g_object_unref, stream)  # which frees its buffers
        if is_gige:
            fixed = libaravis.GV_STREAM_SOCKET_BUFFER_FIXED
            library.g_object_set(stream, b"socket-buffer", fixed, None)
            library.g_object_set(stream, b"socket-buffer-size", gige.SOCKET_BUFFER_BYTES, None)
        payload_bytes = self._nodes.PayloadSize.value
        for _ in range(DRIVER_BUFFERS):
            library.arv_stream_push_buffer(stream, library.arv_buffer_new_allocate(payload_bytes))
        return stream

    def _stop(self, features: Features) -> None:
        if not self._is_lost:  # or each command would wait for its time-out
            features.execute("AcquisitionStop")
            features.offer("TLParamsLocked", 0)

    def _take(self, buffer: int) -> Frame | None:
        """The frame in a buffer, which goes back to the stream. None if it is incomplete."""
        library, arrival = self._library, self._stamper.arrival()
        try:
            pixels = self._pixels(buffer)
            frame_id = library.arv_buffer_get_frame_id(buffer)
            camera_s = library.arv_buffer_get_timestamp(buffer) / 1e9
        finally:
            library.arv_stream_push_buffer(self._stream, buffer)
        if pixels is None:
            self._stamper.count_incomplete()
            self._stamper.check_some_are_whole()
            return None
        return self._stamper.frame(pixels, frame_id, camera_s, arrival)

    def _pixels(self, buffer: int) -> Image | None:
        library = self._library
        if library.arv_buffer_get_status(buffer) != libaravis.BUFFER_STATUS_SUCCESS:
            return None
        size, row_padding = ctypes.c_size_t(), ctypes.c_int()
        address = library.arv_buffer_get_data(buffer, size)
        library.arv_buffer_get_image_padding(buffer, row_padding, ctypes.c_int())
        data = memoryview((ctypes.c_ubyte * size.value).from_address(address))
        return self._layout.copy(
            data, library.arv_buffer_get_image_width(buffer), row_padding.value
        )

    def _check_still_there(self) -> None:
        if time.monotonic() - self._heard_s > ASK_AFTER_SILENCE_S:
            self._is_lost = True
            with camera_errors("lost the camera", _DRIVER_ERRORS):
                self._nodes.Device.read(0, 4)  # both standards keep their version there
            self._is_lost, self._heard_s = False, time.monotonic()


class _Registers(genapi.AbstractPort):  # type: ignore[misc]
    """A camera's registers, as GenApi reads and writes them."""

    def __init__(self, device: int, is_gige: bool) -> None:
        super().__init__()
        self._library, self._device, self._is_gige = libaravis.load(), device, is_gige

    def get_access_mode(self) -> Any:
        return genapi.EAccessMode.RW

    def read(self, address: int, size: int) -> bytes:
        if self._is_word(address, size):
            word = ctypes.c_uint32()
            self._call(self._library.arv_device_read_register, address, word)
            return word.value.to_bytes(4, "big")
        data = ctypes.create_string_buffer(size)
        self._call(self._library.arv_device_read_memory, address, size, data)
        return data.raw

    def write(self, address: int, data: bytes) -> None:
        if self._is_word(address, len(data)):
            self._call(
                self._library.arv_device_write_register, address, int.from_bytes(data, "big")
            )
        else:
            self._call(self._library.arv_device_write_memory, address, len(data), bytes(data))

    def _is_word(self, address: int, size: int) -> bool:
        """Every GigE camera takes register commands, but writing to memory is optional."""
        return self._is_gige and size == 4 and address % 4 == 0

    def _call(self, function: Any, *arguments: Any) -> None:
        try:
            checked(function, self._device, *arguments)
        except AravisError as error:
            raise genapi.AccessException(str(error)) from None


def list_cameras() -> list[str]:
    """A line for each camera that answers."""
    return [camera.name for camera in _discover().values()]


def _discover() -> dict[str, _Listed]:
    """The cameras that answer within a second, by serial number."""
    library, cameras = libaravis.load(), {}
    library.arv_update_device_list()
    for index in range(library.arv_get_n_devices()):
        vendor, model, serial, protocol = (
            (getattr(library, f"arv_get_device_{fact}")(index) or b"").decode(errors="replace")
            for fact in ("vendor", "model", "serial_nbr", "protocol")
        )
        name = f"{vendor} {model}, serial {serial}"
        cameras[serial] = _Listed(library.arv_get_device_id(index), name, protocol == "GigEVision")
    return cameras


def _node_map(device: int, is_gige: bool) -> Any:
    """GenApi's reading of the description that the camera holds, connected to its registers."""
    size = ctypes.c_size_t()
    address = libaravis.load().arv_device_get_genicam_xml(device, size)
    return load_description(ctypes.string_at(address, size.value), _Registers(device, is_gige))


def load_description(xml: bytes, registers: Any) -> Any:
    """A node map from a camera's XML, which may have stray bytes before it and padding after."""
    nodes = genapi.NodeMap()
    nodes.load_xml_from_string(xml[xml.find(b"<") : xml.rfind(b">") + 1].decode(errors="replace"))
    nodes.connect(registers, "Device")
    return nodes
