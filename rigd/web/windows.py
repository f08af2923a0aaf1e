"""The browser windows that are labelling: which tracks each was given, and what it has sent."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from rigd.store.queues import Track

LOAN_S = 90  # a hidden tab may ask only once a minute
MOST_WINDOWS = 200


@dataclass
class Window:
    tracks: set[Track] = field(default_factory=set)
    due_s: float = 0
    last_change: int = -1  # one that it sent before may still turn up, and must not count


class Windows:
    """For one request at a time, except `give_back`."""

    def __init__(self) -> None:
        self._by_name: dict[str, Window] = {}

    def __getitem__(self, name: str) -> Window:
        """The one that has been silent for longest makes room."""
        window = self._by_name[name] = self._by_name.pop(name, Window())
        if len(self._by_name) > MOST_WINDOWS:
            del self._by_name[next(iter(self._by_name))]
        return window

    def lent(self) -> set[Track]:
        now_s = time.monotonic()
        return {t for one in self._by_name.values() if now_s < one.due_s for t in one.tracks}

    def lend(self, name: str, tracks: Iterable[Track]) -> None:
        """Also renews the loan of those that it has."""
        self[name].tracks.update(tracks)
        self[name].due_s = time.monotonic() + LOAN_S

    def give_back(self, name: str) -> None:
        if window := self._by_name.get(name):
            window.due_s = 0
