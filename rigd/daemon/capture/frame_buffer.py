"""The bounded buffer between the capture process and the daemon."""

import ctypes
import mmap
import os
from typing import NamedTuple

import numpy as np

from rigd.records import MAX_PIXELS, Image

USUAL_BYTES = 40 << 20  # 34 frames of the rig's, or 0.6 s at the bus limit
HELD_S, MOST_BYTES = 0.75, 128 << 20  # a faster camera gets more, for as long as it needs that
USUAL_SLOTS, MOST_SLOTS = 64, 192
SLOT_BYTES = -(-MAX_PIXELS // mmap.PAGESIZE) * mmap.PAGESIZE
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
        self._has_spilt = False
        size = _offset(MOST_SLOTS)
        os.ftruncate(self.descriptor, size)
        self._memory = mmap.mmap(self.descriptor, size)  # it starts with a byte a slot: 1 if full

    def put(self, pixels: Image, fps: float) -> Slot | None:
        """Copy a frame in, or return None if the buffer is full."""
        usual = min(max(2, USUAL_BYTES // pixels.size), USUAL_SLOTS)
        slots = max(usual, min(round(HELD_S * fps), MOST_BYTES // pixels.size, MOST_SLOTS))
        if self._has_spilt and self._memory.find(b"\1", 1, MOST_SLOTS) < 0:
            self._memory.madvise(mmap.MADV_REMOVE, _offset(usual))
            self._has_spilt = False
        if (number := self._memory.find(b"\0", 0, slots)) < 0:
            return None
        np.ndarray(pixels.shape, np.uint8, self._memory, _offset(number))[:] = pixels
        self._memory[number] = 1
        self._has_spilt |= number >= usual
        return Slot(number, pixels.shape)

    def take(self, slot: Slot) -> Image:
        pixels = np.empty(slot.shape, np.uint8)
        os.preadv(self.descriptor, [pixels.data], _offset(slot.number))  # maps no page here
        self._memory[slot.number] = 0
        return pixels

    def close(self) -> None:
        self._memory.close()
        os.close(self.descriptor)


def _offset(number: int) -> int:
    return mmap.PAGESIZE + number * SLOT_BYTES


def _new_memory() -> int:
    """Through the C library, since conda's Python is built without os.memfd_create."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"rigd-frames", MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor
