"""IEEE 1394 cameras, through libdc1394."""

import ctypes
import select
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from rigd.cameras import byte_order, dc1394
from rigd.cameras.dc1394 import CameraList, Constant, Handle, VideoFrame
from rigd.cameras.firewire_modes import configure
from rigd.cameras.hardware import DRIVER_BUFFERS, PixelLayout, choose
from rigd.cameras.protocol import CameraError
from rigd.cameras.timing import StampGaps
from rigd.records import Frame
from rigd.settings import CameraSettings
from rigd.times import SECOND_US

FIRST_FRAME_S, LONGEST_FIRST_FRAME_S = 1.0, 3.0  # to wait at S800, beside the frame's own period
BYTE_ORDER_ROWS = 16  # of each frame, until one has shown the order


class FirewireCamera:
    """The camera that the settings name, set up and streaming. Raises CameraError."""

    def __init__(self, settings: CameraSettings) -> None:
        with ExitStack() as stack:
            cameras = stack.enter_context(_cameras())
            if not cameras:
                raise CameraError(
                    "no IEEE 1394 camera found: check its cable and power,"
                    " and that this user is in the group video"
                )
            wanted = settings.serial and settings.serial.lower().removeprefix("0x").zfill(16)
            self._camera = cameras[choose(cameras, wanted)]
            self._streaming = stack.enter_context(ExitStack())
            self._start_at_best_speed(settings)
            self._opened = stack.pop_all()
        self._bit_depth = settings.bit_depth
        self._is_big_endian = settings.byte_order and settings.byte_order == "big"

    def read(self, timeout_s: float) -> Frame | None:
        # A blocking dequeue would never time out.
        if not select.select([self._fileno], [], [], timeout_s)[0]:
            return None
        slot = ctypes.POINTER(VideoFrame)()
        if not self._camera.fill(slot, "capture_dequeue", Constant.CAPTURE_POLICY_POLL):
            return None
        try:
            return self._copy(slot.contents)
        finally:
            self._camera.call("capture_enqueue", slot)

    def close(self) -> None:
        self._opened.close()

    def _start_at_best_speed(self, settings: CameraSettings) -> None:
        """A 1394b camera accepts S800 on any port, so only a frame shows that it works."""
        if settings.bus_speed or not self._camera.subject.contents.bmode_capable:
            self._start(settings, settings.bus_speed or 400)
            return
        self._start(settings, 800)
        wait_s = min(FIRST_FRAME_S + 1 / settings.fps, LONGEST_FIRST_FRAME_S)
        if not select.select([self._fileno], [], [], wait_s)[0]:
            self._streaming.close()
            try:
                self._start(settings, 400)
            except CameraError as error:
                raise CameraError(
                    f"no frames come at S800, as on a 1394a port or cable; at S400, {error}"
                ) from None

    def _start(self, settings: CameraSettings, speed: int) -> None:
        camera = self._camera
        fps, summary = configure(camera, settings, speed)
        self.description = f"{_name(camera)}: {summary}"
        camera.call("capture_setup", DRIVER_BUFFERS, Constant.CAPTURE_FLAGS_DEFAULT)
        self._streaming.callback(camera.unchecked, "capture_stop")
        camera.call("video_set_transmission", Constant.ON)
        self._streaming.callback(camera.unchecked, "video_set_transmission", Constant.OFF)
        self._fileno: int = camera.unchecked("capture_get_fileno")
        self._gaps = StampGaps(fps)

    def _copy(self, slot: VideoFrame) -> Frame:
        now_s = time.time()
        time_us = slot.timestamp or round(now_s * SECOND_US)  # 0 if the bus's clock is unreadable
        missing = self._gaps.missing_before(time_us / SECOND_US, now_s - time.monotonic())
        width, height = slot.size
        data = memoryview((ctypes.c_ubyte * (slot.stride * height)).from_address(slot.image))
        pixel_bytes = 1 if slot.color_coding == Constant.COLOR_CODING_MONO8 else 2
        layout = PixelLayout(height, width, pixel_bytes, self._bit_depth or max(slot.data_depth, 8))
        if pixel_bytes == 2 and self._is_big_endian is None:
            pairs = np.ndarray((height, width, 2), np.uint8, data, strides=(slot.stride, 2, 1))
            sample = pairs[:: max(height // BYTE_ORDER_ROWS, 1)]
            self._is_big_endian = byte_order.is_big_endian(sample, layout.bit_depth)
        row_padding = slot.stride - width * pixel_bytes
        pixels = layout.copy(data, width, row_padding, self._is_big_endian is not False)
        assert pixels is not None  # the slot is as long as its stride and height say
        return Frame(pixels, time_us, missing)


def list_cameras() -> list[str]:
    with _cameras() as cameras:
        return [_name(camera) for camera in cameras.values()]


@contextmanager
def _cameras() -> Iterator[dict[str, Handle]]:
    """By GUID. Holding these does not disturb a program that is capturing."""
    library = dc1394.load()
    bus, cameras = Handle(library, library.dc1394_new()), {}
    with ExitStack() as stack:
        if bus.subject:  # null on a machine with no such bus
            stack.callback(bus.unchecked, "free")
            found = bus.fill(ctypes.POINTER(CameraList)(), "camera_enumerate")
            stack.callback(library.dc1394_camera_free_list, found)
            for guid in {found.contents.ids[i].guid for i in range(found.contents.num)}:
                if info := bus.unchecked("camera_new", ctypes.c_uint64(guid)):
                    stack.callback(library.dc1394_camera_free, info)
                    cameras[f"{guid:016x}"] = Handle(library, info)
        yield cameras


def _name(camera: Handle) -> str:
    info = camera.subject.contents
    name = b" ".join(filter(None, (info.vendor, info.model))).decode(errors="replace")
    return f"{name}, serial {info.guid:016x}"
