"""Pixel loops that no library call covers are compiled by Numba, all in the same way."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numba.typed

Function = TypeVar("Function", bound=Callable[..., Any])

# A list that one compiled function hands to the next, with no Python object for each item.
held_list: Callable[[], list[Any]] = numba.typed.List


def compiled(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and run without the GIL."""
    fast_but_nan_safe = {"reassoc", "contract", "arcp", "nsz"}
    dispatcher = numba.njit(nogil=True, error_model="numpy", fastmath=fast_but_nan_safe)(function)
    with suppress(RuntimeError):  # a user with nowhere to write compiles anew each time
        dispatcher.enable_caching()
    return cast(Function, dispatcher)
