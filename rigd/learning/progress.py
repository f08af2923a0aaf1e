"""How long jobs let their caller show progress."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Progress(Protocol):
    def __call__(
        self, items: Iterable[Item], doing: str, total: int | None = None
    ) -> Iterable[Item]: ...


def unwatched(items: Iterable[Item], doing: str, total: int | None = None) -> Iterable[Item]:
    return items
