"""Cameras made of C, behind the real driver interfaces. Any process may open or disturb one."""

import ctypes
import fcntl
import functools
import mmap
import shutil
import subprocess
import tempfile
from enum import IntEnum
from pathlib import Path

import numpy as np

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
            "taken",  # set by the camera: frames so far, lost ones too
        )
    ]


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


@functools.cache
def _compiled(source):
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "library.so")
        flags = ["-shared", "-fPIC", "-Wall", "-Werror", "-Wl,-Bsymbolic"]
        subprocess.run(["cc", *flags, "-o", library, SOURCES / source], check=True, timeout=60)
        return library.read_bytes()
