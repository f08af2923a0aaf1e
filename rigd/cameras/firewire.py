"""IEEE 1394 cameras, through libdc1394."""

import ctypes
import select
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from rigd.cameras import dc1394
from rigd.cameras.dc1394 import CameraList, Constant, Handle, VideoFrame
from rigd.cameras.firewire_modes import configure
from rigd.cameras.hardware import DRIVER_BUFFERS, choose, copy_rows
from rigd.cameras.protocol import CameraError
from rigd.cameras.timing import StampGaps
from rigd.records import Frame
from rigd.settings import CameraSettings
from rigd.times import SECOND_US


class FirewireCamera:
    def __init__(self, settings: CameraSettings) -> None:
        with ExitStack() as stack:
            cameras = stack.enter_context(_cameras())
            if not cameras:
                raise CameraError(
                    "no IEEE 1394 camera found: check its cable and power,"
                    " and that this user is in the group video"
                )
            wanted = settings.serial and settings.serial.lower().removeprefix("0x").zfill(16)
            camera = self._camera = cameras[choose(cameras, wanted)]
            fps, summary = configure(camera, settings)
            self.description = f"{_name(camera)}: {summary}"
            camera.call("capture_setup", DRIVER_BUFFERS, Constant.CAPTURE_FLAGS_DEFAULT)
            stack.callback(camera.unchecked, "capture_stop")
            camera.call("video_set_transmission", Constant.ON)
            stack.callback(camera.unchecked, "video_set_transmission", Constant.OFF)
            self._fileno: int = camera.unchecked("capture_get_fileno")
            self._opened = stack.pop_all()
        self._bit_depth = settings.bit_depth
        self._gaps = StampGaps(fps)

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

    def _copy(self, slot: VideoFrame) -> Frame:
        now_s = time.time()
        time_us = slot.timestamp or round(now_s * SECOND_US)  # 0 if the bus's clock is unreadable
        missing = self._gaps.missing_before(time_us / SECOND_US, now_s - time.monotonic())
        width, height = slot.size
        data = memoryview((ctypes.c_ubyte * (slot.stride * height)).from_address(slot.image))
        order = "<" if slot.little_endian else ">"
        dtype = "u1" if slot.color_coding == Constant.COLOR_CODING_MONO8 else f"{order}u2"
        depth = self._bit_depth or max(slot.data_depth, 8)
        return Frame(copy_rows(data, (height, width), slot.stride, dtype, depth), time_us, missing)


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
