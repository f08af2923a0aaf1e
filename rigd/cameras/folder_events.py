"""What the kernel reports of the images in a watched folder."""

import os
import threading
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer

from rigd.recordings.images import is_image

QUEUED_AT_MOST = 20_000


class Change(NamedTuple):
    name: str
    kind: str  # "created", "written" (closed by its writer, or renamed into place) or "renamed"
    size: int = 0


class FolderEvents(events.FileSystemEventHandler):
    """These only make a file's arrival prompt: they can be lost, and a network share sends none."""

    def __init__(self, folder: Path) -> None:
        self.overflowed = False
        self._folder = folder
        self._changes: deque[Change] = deque()
        self._opens: Counter[str] = Counter()
        self._news = threading.Event()
        self._observer = Observer()
        wanted = [
            events.FileCreatedEvent,
            events.FileOpenedEvent,
            events.FileClosedEvent,
            events.FileClosedNoWriteEvent,
            events.FileMovedEvent,
        ]
        self._observer.schedule(self, str(folder), event_filter=wanted)
        self._observer.start()

    def is_open(self, name: str) -> bool:
        return name in self._opens

    def take(self) -> Iterator[Change]:
        self._news.clear()
        for _ in range(len(self._changes)):
            yield self._changes.popleft()

    def wait(self, timeout_s: float) -> None:
        self._news.wait(timeout_s)

    def close(self) -> None:
        self._observer.stop()
        self._observer.join(timeout=1)

    def on_created(self, event: events.FileSystemEvent) -> None:
        self._note(_name(event.src_path), "created")

    def on_opened(self, event: events.FileSystemEvent) -> None:
        if len(self._opens) >= QUEUED_AT_MOST:  # their closes were lost
            self._opens.clear()
        self._opens[_name(event.src_path)] += 1

    def on_closed_no_write(self, event: events.FileSystemEvent) -> None:
        name = _name(event.src_path)
        if self._opens[name] > 1:
            self._opens[name] -= 1
        else:
            del self._opens[name]

    def on_closed(self, event: events.FileSystemEvent) -> None:
        self.on_closed_no_write(event)
        self._note(_name(event.src_path), "written")

    def on_moved(self, event: events.FileSystemEvent) -> None:
        del self._opens[_name(event.src_path)]
        self._note(_name(event.src_path), "renamed")
        self._note(_name(event.dest_path), "written")

    def _note(self, name: str, kind: str) -> None:
        if not is_image(name):
            return
        try:
            size = (self._folder / name).stat().st_size
        except OSError:
            size = 0
        if len(self._changes) < QUEUED_AT_MOST:
            self._changes.append(Change(name, kind, size))
        else:
            self.overflowed = True
        self._news.set()


def _name(path: str | bytes) -> str:
    return os.fsdecode(path).rpartition("/")[2]
