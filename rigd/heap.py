"""How a process that works through frames or sightings keeps its memory small and quick."""

import ctypes
import gc
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h
KEPT_BYTES = 16 << 20


def share_one_heap() -> None:
    """Call it before any thread starts. With a heap each, all would keep their own peak in use."""
    with suppress(AttributeError):  # not glibc
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_ARENA_MAX, 1)
        # Memory that went back to the kernel costs a page fault for each 4 kB that is next used.
        mallopt(_M_MMAP_THRESHOLD, KEPT_BYTES)
        mallopt(_M_TRIM_THRESHOLD, 2 * KEPT_BYTES)


def collect_seldom() -> None:
    """Call it once all code is loaded. Sightings hold no cycles, and Numba's objects all stay."""
    gc.freeze()
    gc.set_threshold(50_000)
