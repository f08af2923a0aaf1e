"""The bounded buffer between the capture process and the daemon."""

import ctypes
import mmap
import os
from typing import NamedTuple

import numpy as np

from rigd.records import MAX_PIXELS, Image

BUFFER_BYTES = 40 << 20  # 34 frames of the rig's, or 0.6 s at the bus limit
MOST_SLOTS = 64
MFD_CLOEXEC = 1


class Slot(NamedTuple):
    number: int
    shape: tuple[int, ...]


class FrameBuffer:
    """Slots in memory that two processes share. One fills them and the other empties them.

    Every slot could hold the largest frame, but memory is only taken where it is written to. It has
    no name, so nothing is left behind when both processes are killed.
    """

    def __init__(self, descriptor: int | None = None) -> None:
        self.descriptor = _new_memory() if descriptor is None else descriptor
        size = mmap.PAGESIZE + MOST_SLOTS * MAX_PIXELS
        os.ftruncate(self.descriptor, size)
        self._memory = mmap.mmap(self.descriptor, size)  # it starts with a byte a slot: 1 if full

    def put(self, pixels: Image) -> Slot | None:
        """Copy a frame in, or return None if the buffer is full."""
        slots = min(max(2, BUFFER_BYTES // pixels.size), MOST_SLOTS)
        if (number := self._memory.find(b"\0", 0, slots)) < 0:
            return None
        slot = Slot(number, pixels.shape)
        np.ndarray(slot.shape, np.uint8, self._memory, _offset(slot))[:] = pixels
        self._memory[number] = 1
        return slot

    def take(self, slot: Slot) -> Image:
        pixels = np.empty(slot.shape, np.uint8)
        os.preadv(self.descriptor, [pixels.data], _offset(slot))  # maps no page into this process
        self._memory[slot.number] = 0
        return pixels

    def close(self) -> None:
        self._memory.close()
        os.close(self.descriptor)


def _offset(slot: Slot) -> int:
    return mmap.PAGESIZE + slot.number * MAX_PIXELS


def _new_memory() -> int:
    """Through the C library, since conda's Python is built without os.memfd_create."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"rigd-frames", MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor
