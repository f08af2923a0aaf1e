"""A folder into which a camera's own software writes its frames."""

import logging
import time
import zlib
from bisect import insort
from collections import OrderedDict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rigd.cameras.folder_events import Change, FolderEvents
from rigd.cameras.folder_files import FOUND_AT_MOST, File, Scanner
from rigd.cameras.protocol import CameraError
from rigd.recordings.bit_depth import Grey, bit_depth_of, exceeds, to_8_bits
from rigd.recordings.images import ImageError, read_grey
from rigd.recordings.listing import as_utf8
from rigd.recordings.stamps import FrameTimer, Order
from rigd.records import Frame, Image, UnreadableFrame
from rigd.settings import CameraSettings
from rigd.times import STAMP, time_in_name, zone

log = logging.getLogger(__name__)

# How long a file must have rested before it is read:
CLOSED_REST_S = 0.2  # its writer closed it, but may yet rename it or set its time
UNSEEN_REST_S = 2.0  # nothing is known of its writer
BROKEN_REST_S = 5.0  # it does not decode; after this it counts as unreadable
OPEN_REST_S = 60.0  # it seems to be open still
STAMP_REST_S = 1.5  # its time depends on the other files of its second, which have to come first
LOOK_AHEAD = 500  # files, in which to find those
SLICE_S = 0.02
REMEMBERED = 20_000  # files given of late, which the daemon may not have committed yet


@dataclass(slots=True)
class _Waiting:
    file: File
    changed_s: float
    writes: int = 0  # finished versions of it; all but the last are lost
    written_size: int = 0


class _Queued(NamedTuple):
    order: Order
    name: str
    stamp_us: int | None  # as if it were UTC


class FolderCamera:
    """Gives each version of each image once, oldest first, when its writer has finished."""

    def __init__(self, settings: CameraSettings, stored: Collection[str]) -> None:
        folder, bit_depth = settings.path, settings.bit_depth
        assert folder is not None  # the settings see to it
        self.description = as_utf8(f"watched folder {folder}")
        self._folder, self._stored, self._timezone = folder, stored, zone(settings.timezone)
        self._timer = FrameTimer(settings.fps, self._stored_in_same_second)
        self._depth, self._depth_is_set = bit_depth, bit_depth is not None
        self._waiting: dict[str, _Waiting] = {}
        self._queue: list[_Queued] = []  # the files that wait, sorted
        self._set_aside: set[str] = set()  # the others, which must not hold up the queue
        self._given: OrderedDict[str, tuple[File, int | None]] = OrderedDict()  # with a checksum
        self._lost = 0
        self._retry_s = 0.0
        self._has_warned = False
        self._scanner = Scanner(folder, self._is_new)
        try:
            self._inode = folder.stat().st_ino
            self._events = FolderEvents(folder.resolve())
        except OSError as error:
            raise self._failure(error) from error

    def read(self, timeout_s: float) -> Frame | UnreadableFrame | None:
        deadline_s = time.monotonic() + timeout_s
        try:
            while True:
                self._look_around()
                if (frame := self._next_frame(deadline_s)) or time.monotonic() >= deadline_s:
                    return frame
                if not self._scanner.is_scanning:
                    pause_s = SLICE_S if self._queue else 0.25
                    self._events.wait(min(pause_s, deadline_s - time.monotonic()))
        except OSError as error:
            raise self._failure(error) from error

    def close(self) -> None:
        self._events.close()
        self._scanner.close()

    def _failure(self, error: OSError) -> CameraError:
        return CameraError(f"cannot watch {self._folder}: {error.strerror}; see camera.path")

    def _look_around(self) -> None:
        if self._events.overflowed or len(self._waiting) > 2 * FOUND_AT_MOST:
            self._events.overflowed = False
            self._scanner.fall_behind()
        # A backlog is worked off in order, so the next part of it is sought only after this one.
        if not (self._scanner.is_behind and self._queue):
            for file in self._scanner.work(SLICE_S / 10 if self._queue else SLICE_S) or ():
                self._wait_for(file.name)
        if self._queue or not self._scanner.is_behind:
            for change in self._events.take():
                self._note(change)
        if time.monotonic() >= self._retry_s:
            self._retry_s = time.monotonic() + 0.5
            if self._folder.stat().st_ino != self._inode:
                raise CameraError(f"{self._folder} has been replaced or unmounted")
            for name in list(self._set_aside):
                self._wait_for(name)

    def _is_new(self, file: File) -> bool:
        if file.name in self._waiting:
            return False
        if file.name in self._given:
            return file != self._given[file.name][0]
        return not any(key in self._stored for key in file.keys)

    def _note(self, change: Change) -> None:
        name = change.name
        if change.kind == "renamed":
            self._forget(name)
            return
        if self._scanner.is_behind and name not in self._waiting:
            return  # a scan will come to it in its turn
        waiting = self._wait_for(name)
        if change.kind != "written":
            return
        if waiting is None and self._inspect(name) is None:  # lost, unless it was renamed
            self._waiting[name] = _Waiting(File(name, 0, 0), time.monotonic())
            self._set_aside.add(name)
            waiting = self._wait_for(name)
        if waiting is None:
            return
        is_appending = change.size > waiting.written_size and name not in self._given
        waiting.writes = 1 if is_appending and waiting.writes < 2 else waiting.writes + 1
        waiting.written_size = change.size

    def _wait_for(self, name: str) -> _Waiting | None:
        """Queue the file, unless it is gone or has been given."""
        if name in self._waiting and name not in self._set_aside:
            return self._waiting[name]
        if name not in self._waiting:
            found = self._inspect(name)
            if found is None or not self._is_new(found.file):
                return None
            self._waiting[name] = found
        self._set_aside.discard(name)
        insort(self._queue, _Queued(self._waiting[name].file.order, name, time_in_name(name)))
        return self._waiting[name]

    def _inspect(self, name: str) -> _Waiting | None:
        try:
            status = (self._folder / name).stat()
        except OSError:
            return None
        rested_s = max(0, time.time() - status.st_ctime)
        return _Waiting(File.of(name, status), time.monotonic() - rested_s)

    def _forget(self, name: str) -> None:
        self._waiting.pop(name, None)
        self._set_aside.discard(name)

    def _next_frame(self, deadline_s: float) -> Frame | UnreadableFrame | None:
        while self._queue:
            name = self._queue[0].name
            waiting, now = self._waiting.get(name), self._inspect(name)
            if waiting is None or now is None:
                if waiting and time.monotonic() - waiting.changed_s < CLOSED_REST_S:
                    return None  # news of its new name may be on the way
                self._lost += max(waiting.writes, 1) if waiting else 0
                self._forget(name)
                del self._queue[0]
                continue
            if now.file != waiting.file:
                waiting.file, waiting.changed_s = now.file, now.changed_s
            rested_s = time.monotonic() - waiting.changed_s
            is_open = self._events.is_open(name) and rested_s < OPEN_REST_S
            if rested_s < self._rest_needed_s(waiting, is_open):
                return None
            del self._queue[0]
            if frame := None if is_open else self._take(waiting, rested_s):
                return frame
            if name in self._waiting:
                self._set_aside.add(name)
            if time.monotonic() >= deadline_s:
                break
        return None

    def _rest_needed_s(self, waiting: _Waiting, is_open: bool) -> float:
        if is_open:
            return CLOSED_REST_S  # then it is set aside
        if waiting.writes and (waiting.writes > 1 or waiting.file.name in self._given):
            return 0  # the next frame is about to overwrite it
        rest_s = CLOSED_REST_S if waiting.writes else UNSEEN_REST_S
        if self._queue[0].stamp_us and self._timer.must_look_ahead(self._queued_stamps()):
            return max(rest_s, STAMP_REST_S)
        return rest_s

    def _take(self, waiting: _Waiting, rested_s: float) -> Frame | UnreadableFrame | None:
        """None if the file turns out to be unfinished, or only touched."""
        file, problem, grey = waiting.file, "", None
        try:
            grey = read_grey(self._folder / file.name)
        except ImageError as error:
            if rested_s < BROKEN_REST_S:
                return None
            if isinstance(error.__cause__, PermissionError):  # once given, it is never tried again
                raise CameraError(f"{error}; let this user read the camera's files") from error
            problem = as_utf8(str(error))
        if (after := self._inspect(file.name)) is None or after.file != file:
            return None
        self._forget(file.name)
        before = self._given.pop(file.name, None)
        checksum = None if grey is None else zlib.crc32(grey.data)
        self._given[file.name] = file, checksum
        if len(self._given) > REMEMBERED:
            self._given.popitem(last=False)
        if before and before[1] == checksum:
            return None
        if waiting.writes > 1 and not self._has_warned:
            self._has_warned = True
            log.warning(
                "%s was overwritten unread: have each frame saved under its own name", file.name
            )
        lost, self._lost = self._lost + max(waiting.writes - 1, 0), 0
        key, time_us = file.keys[-1 if before else 0], self._time_us(file, before is not None)
        if grey is None:
            return UnreadableFrame(problem, time_us, lost, key)
        return Frame(self._to_8_bits(grey), time_us, lost, key)

    def _time_us(self, file: File, is_reused: bool) -> int:
        """By the stamp in its name, unless it has none or an earlier frame had the same name."""
        stamp_us, zoned_us = time_in_name(file.name), time_in_name(file.name, self._timezone)
        if stamp_us is None or zoned_us is None or is_reused:
            return file.modified_us
        time_us = self._timer.time_us(file.name, [stamp_us, *self._queued_stamps()])
        return time_us + zoned_us - stamp_us

    def _queued_stamps(self) -> list[int]:
        return [queued.stamp_us for queued in self._queue[:LOOK_AHEAD] if queued.stamp_us]

    def _stored_in_same_second(self, name: str) -> list[str]:
        stamp = STAMP.search(name)
        assert stamp is not None
        second = name[stamp.start() : stamp.end("second")]
        return list({key.partition("/")[0] for key in self._stored if second in key} - {name})

    def _to_8_bits(self, grey: Grey) -> Image:
        is_guessed = grey.dtype != np.uint8 and not self._depth_is_set
        if is_guessed and (self._depth is None or exceeds(grey, self._depth)):
            self._depth = max(self._depth or 8, bit_depth_of([grey]))
        return to_8_bits(grey, self._depth)
