"""Pixel loops that no library call covers are compiled by Numba, all in the same way."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and run without the GIL."""
    fast_but_nan_safe = {"reassoc", "contract", "arcp", "nsz"}
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=fast_but_nan_safe)
    return cast(Function, jit(function))
