"""Telling the files of a watched folder apart, and finding those that are not yet stored."""

import heapq
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, Self

from rigd.recordings.images import is_image
from rigd.recordings.listing import as_utf8
from rigd.recordings.stamps import Order, frame_order
from rigd.times import time_in_name

FOUND_AT_MOST = 20_000  # by one scan; the next finds the rest
_COARSEST_CLOCK_NS = 2 * 10**9  # FAT's


class File(NamedTuple):
    """One version of one file."""

    name: str
    size: int
    modified_us: int

    @classmethod
    def of(cls, name: str, status: os.stat_result) -> Self:
        return cls(name, status.st_size, status.st_mtime_ns // 1000)

    @property
    def exact_key(self) -> str:
        return f"{as_utf8(self.name)}/{self.size}/{self.modified_us}"

    @property
    def keys(self) -> tuple[str, ...]:
        """What it may be stored as, the usual first.

        A stamped name is not used again, so such a file keeps its key when touched or copied.
        """
        exact = self.exact_key
        return (exact.rpartition("/")[0], exact) if time_in_name(self.name) else (exact,)

    @property
    def order(self) -> Order:
        return frame_order(self.name, time_in_name(self.name) or self.modified_us)


def newest_images(folder: Path, count: int) -> list[Path]:
    """The images that were written last, newest first, whether stored or not."""
    images = (path for path in folder.iterdir() if is_image(path) and path.is_file())
    return heapq.nlargest(count, images, lambda path: path.stat().st_mtime)


class Scanner:
    """Looks through the folder a slice at a time, and only at files changed since its last look."""

    def __init__(self, folder: Path, is_new: Callable[[File], bool]) -> None:
        self.is_behind = True  # files remain that it has not yet handed over
        self._folder, self._is_new = folder, is_new
        self._seen_until_ns = 0  # by the file system's clock, which may be another machine's
        self._found: list[tuple[Order, File]] = []
        self._scan: Iterator[None] | None = None
        self._spent_s = self._due_s = 0.0

    def fall_behind(self) -> None:
        self.is_behind, self._due_s = True, 0

    def work(self, slice_s: float) -> list[File] | None:
        """When a scan ends, the oldest new files. None if it is not due, or not yet done."""
        started_s = time.monotonic()
        if self._scan is None:
            if started_s < self._due_s and not self.is_behind:
                return None
            self._scan, self._spent_s = self._steps(), 0
        unfinished = any(time.monotonic() > started_s + slice_s for _ in self._scan)
        self._spent_s += time.monotonic() - started_s
        if unfinished:
            return None
        self._scan = None
        self._due_s = time.monotonic() + max(1, 100 * self._spent_s)  # 1% of a core
        found, self._found = self._found, []
        return [file for _, file in found]

    @property
    def is_scanning(self) -> bool:
        return self._scan is not None

    def close(self) -> None:
        self._scan = None

    def _steps(self) -> Iterator[None]:
        now_ns = self._folder.stat().st_ctime_ns
        clock_stepped_back = now_ns < self._seen_until_ns
        since_ns = 0 if clock_stepped_back else self._seen_until_ns - _COARSEST_CLOCK_NS
        last: Order | None = None  # of the files that this scan has room for
        with os.scandir(self._folder) as entries:
            for entry in entries:
                yield
                try:
                    status = entry.stat()
                except OSError:
                    continue
                if status.st_ctime_ns < since_ns or not is_image(entry.name) or entry.is_dir():
                    continue
                file = File.of(entry.name, status)
                if (last is None or file.order <= last) and self._is_new(file):
                    self._found.append((file.order, file))
                if len(self._found) >= 2 * FOUND_AT_MOST:
                    self._found = sorted(self._found)[:FOUND_AT_MOST]
                    last = self._found[-1][0]
        self.is_behind = last is not None
        if not self.is_behind:
            self._seen_until_ns = now_ns
