"""Work that no later frame depends on, done in bulk on another core."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Generic, TypeVar

AT_ONCE = 400
MOST_HANDED_OVER = 4  # lots of that many. Then the caller waits, which bounds the memory

Item = TypeVar("Item")
Result = TypeVar("Result")


class Deferred(Generic[Item, Result]):
    """Gathers items, and has a thread pass them to `work`, which should seldom need the GIL.

    An item's result must not depend on which others come with it.
    """

    def __init__(self, work: Callable[[Sequence[Item]], list[Result]]) -> None:
        self._work = work
        self._thread = ThreadPoolExecutor(1, "deferred")
        self._items: list[Item] = []
        self._lots: list[Future[list[Result]]] = []

    def add(self, items: Iterable[Item]) -> None:
        self._items += items
        if len(self._items) >= AT_ONCE:
            if len(self._lots) >= MOST_HANDED_OVER:
                wait([self._lots[-MOST_HANDED_OVER]])
            self._lots.append(self._thread.submit(self._work, self._items))
            self._items = []

    def take(self) -> list[Result]:
        """The results of all that was added since the last time, in order. No thread is left."""
        lots, rest, self._lots, self._items = self._lots, self._items, [], []
        with self._thread:
            self._thread = ThreadPoolExecutor(1, "deferred")  # which starts one only when needed
            last = self._work(rest)
        return [result for lot in lots for result in lot.result()] + last
