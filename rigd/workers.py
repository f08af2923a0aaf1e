"""Long jobs shared among the cores, in processes that give way to capture."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.pool import AsyncResult, Pool
from typing import Any, TypeVar

from rigd.errors import RigdError
from rigd.heap import collect_seldom
from rigd.lifetime import die_with_parent

Item = TypeVar("Item")
Result = TypeVar("Result")

FEWEST_ITEMS = 8  # for which workers are worth starting
MOST_WORKERS = 4
NICENESS = 10
PATIENCE_S = 300  # for one item

_work: Callable[[Any], Any]  # of this worker process


@contextmanager
def on_all_cores(
    work: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Iterator[Result]]:
    """The results in order, made only a few ahead. No database may be open when it begins.

    Workers are forked, so `work` may be a closure. That is unsafe beside other threads: a server
    works alone.
    """
    workers = min(len(os.sched_getaffinity(0)), MOST_WORKERS)
    if workers == 1 or len(items) < FEWEST_ITEMS or threading.active_count() > 1:
        yield map(work, items)
        return
    with multiprocessing.get_context("fork").Pool(workers, _start, [work]) as pool:
        yield _in_order(pool, items, ahead=2 * workers)


def _in_order(pool: Pool, items: Sequence[object], ahead: int) -> Iterator[Any]:
    waiting: deque[AsyncResult[object]] = deque()
    for item in items:
        waiting.append(pool.apply_async(_do, [item]))
        if len(waiting) > ahead:
            yield _result(waiting.popleft())
    yield from map(_result, waiting)


def _result(waiting: AsyncResult[Result]) -> Result:
    try:
        return waiting.get(PATIENCE_S)
    except multiprocessing.TimeoutError:
        raise RigdError("a worker stopped answering: run this again") from None


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    die_with_parent()
    collect_seldom()
    os.nice(NICENESS)


def _do(item: object) -> object:
    return _work(item)
