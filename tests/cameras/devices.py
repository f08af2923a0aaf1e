"""Cameras made of C, behind the real driver interfaces. Any process may open or disturb one."""

import ctypes
import ctypes.util
import fcntl
import functools
import mmap
import shutil
import subprocess
import tempfile
from enum import IntEnum
from pathlib import Path

import numpy as np

from rigd.cameras import libaravis
from tests.cameras.namespace import refuse_other_ports
from tests.rig import until

SOURCES = Path(__file__).with_name("c")
DC1394_HEADER = Path("/usr/include/dc1394/dc1394.h")


class State(IntEnum):
    """A stream that met any fault stays dead; once WORKING, the camera can be opened again."""

    WORKING = 0
    ABSENT = 1  # not listed; a running stream stops without a word
    UNPLUGGED = 2  # not listed; a running stream reports an error
    SILENT = 3  # opens, and sends nothing
    HANG = 4  # the driver never returns
    CRASH = 5  # the driver takes its process down


class Switches(ctypes.Structure):
    """Frame numbers count from 0 at each start; frame n shows picture n, round and round."""

    _fields_ = [
        (name, ctypes.c_int64)
        for name in (
            "state",
            "width",
            "height",
            "pictures",
            "padding",  # bytes after each row
            "lose_at",  # the first of `lose_count` frames that never arrive
            "lose_count",
            "incomplete_every",
            "short_every",  # half filled, though marked complete
            "first_id",
            "last_id",  # the id after it is 1
            "restart_at",  # the frame at which its ids and clock start over
            "no_clock",
            "stubborn",  # ignores the exposure that it is given
            "old_model",  # GenICam: older names, a clock in ticks; 1394: no absolute control
            "denied",  # GenICam: the producer may not look for cameras
            "no_events",  # GenICam: optional events are "not available"
            "needs_reset",  # GenICam: once left streaming, only DeviceReset stops it
            "port_speed",  # 1394: the most that the port carries, or 0 for any
            "little_endian",  # 1394: against the standard
            "taken",  # set by the camera: frames so far, lost ones too
            "resets",  # set by the camera
            "serving",  # set by the GigE camera, once it answers
            "sent",  # set by the GigE camera: those taken while it was not SILENT
        )
    ] + [("memory", ctypes.c_int64 * 128)]


class Device:
    """A driver library in a folder of its own, whose camera shows `pictures`."""

    def __init__(self, source, library, pictures, **switches):
        self.library, self.pictures = library, np.asarray(pictures, np.uint8)
        count, height, width = self.pictures.shape
        library.parent.mkdir(parents=True, exist_ok=True)
        library.write_bytes(_compiled(source))
        initial = Switches(width=width, height=height, pictures=count, first_id=1)
        self._sensor = library.with_name("sensor")
        self._sensor.write_bytes(bytes(initial) + self.pictures.tobytes())
        with self._sensor.open("r+b") as file:
            self.switches = Switches.from_buffer(mmap.mmap(file.fileno(), 0))
        self.settings = {"width": width, "height": height}  # for [camera]
        self.set(**switches)

    def set(self, **switches):
        for name, value in switches.items():
            assert hasattr(Switches, name)
            setattr(self.switches, name, value)

    @property
    def is_held(self):
        """Whether some process has the camera open."""
        with self._sensor.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False


class GigeDevice(Device):
    """Aravis's simulated camera, in a process of its own. Only inside `only_loopback()`."""

    def __init__(self, folder, pictures, **switches):
        refuse_other_ports()
        self._command = self._process = None
        super().__init__("gige.c", folder / "camera", pictures, **switches | {"padding": 0})
        self.settings |= {"kind": "aravis"}
        self.library.chmod(0o755)
        self._command = [self.library]
        if self.switches.stubborn:
            self._command.append(description := folder / "stubborn.xml")
            description.write_bytes(_aravis_xml().replace(b"To>FROM<", b"To>5000<"))
        self.set()

    def set(self, **switches):
        """An absent or unplugged camera has lost its power, and all that it held."""
        super().set(**switches)
        if self.switches.state in (State.ABSENT, State.UNPLUGGED):
            self.close()
        elif self._command and not self._process:
            self._process = subprocess.Popen(self._command)
            until(lambda: self.switches.serving)

    def close(self):
        if self._process:
            self._process.kill()
            self._process.wait()
        self._process, self.switches.serving = None, 0


def _aravis_xml():
    library, size = ctypes.CDLL(libaravis.LIBRARY), ctypes.c_size_t()
    library.arv_fake_camera_new.restype = ctypes.c_void_p
    library.arv_fake_camera_get_genicam_xml.restype = ctypes.c_void_p
    camera = ctypes.c_void_p(library.arv_fake_camera_new(b"1"))
    address = library.arv_fake_camera_get_genicam_xml(camera, ctypes.byref(size))
    return ctypes.string_at(address, size.value)


def genicam_device(folder, pictures, **switches):
    device = Device("producer.c", folder / "test.cti", pictures, **switches)
    device.settings |= {"kind": "genicam", "producer": str(device.library)}
    return device


def firewire_device(folder, pictures, **switches):
    """Another process finds it through LD_LIBRARY_PATH=folder."""
    device = Device("dc1394.c", folder / "libdc1394.so.25", pictures, **switches)
    device.settings |= {"kind": "firewire"}
    return device


def has_compiler():
    return shutil.which("cc") is not None


def has_aravis():
    return bool(ctypes.util.find_library("aravis-0.8") and shutil.which("ip"))


@functools.cache
def _compiled(source):
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "library.so")
        flags = ["-shared", "-fPIC", "-Wl,-Bsymbolic"]
        if source == "gige.c":  # a program
            flags = [f"-l:{libaravis.LIBRARY}", "-l:libgobject-2.0.so.0"]
        command = ["cc", "-Wall", "-Werror", "-o", library, SOURCES / source, *flags]
        subprocess.run(command, check=True, timeout=60)
        return library.read_bytes()
