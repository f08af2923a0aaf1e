"""The simulated camera, which plays a recording."""

import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace

from rigd.cameras.protocol import EndOfRecording
from rigd.recordings.listing import as_utf8
from rigd.recordings.recording import Recording
from rigd.records import Frame, UnreadableFrame
from rigd.times import SECOND_US, now_us

DECODED_AHEAD = 6
KEPT_BYTES = 48 << 20  # a loop that fits in this is decoded only once
BUFFERED_S = 0.25  # how long a paced frame waits to be read, as it would in a driver's buffers


class ReplayCamera:
    """Gives each frame once, as fast as it is read; or, `paced`, as a live camera would."""

    def __init__(
        self, recording: Recording, first_frame: int = 0, paced: bool = False, loop: bool = False
    ) -> None:
        self.description = as_utf8(
            f"replay of {recording.path}: {recording.frame_count} frames at {recording.fps:g} fps"
        )
        self._recording, self._paced, self._loop = recording, paced, loop
        self._position = first_frame  # counts on through every lap
        self._missed = 0
        self._kept = self._decode_short_loop() if loop else []
        self._reads_ahead = bool(recording.readers and not self._kept)
        self._decoders = ThreadPoolExecutor(recording.readers or 1, "decode")
        self._ahead: deque[Future[Frame | UnreadableFrame]] = deque()
        self._origin_s: float | None = None  # when position 0 was due

    def read(self, timeout_s: float) -> Frame | UnreadableFrame | None:
        if not self._exists(self._position):
            raise EndOfRecording
        deadline_s = time.monotonic() + timeout_s
        if self._paced:
            self._skip_missed()
        self._decode_ahead()
        if self._paced:
            time.sleep(max(0, min(-self._lateness_s(), timeout_s)))
            if self._lateness_s() < 0:
                return None
        if self._ahead and not wait([self._ahead[0]], deadline_s - time.monotonic()).done:
            return None
        frame = self._take()
        if self._paced:
            due_us = now_us() - round(self._lateness_s() * SECOND_US)
            frame = replace(frame, time_us=due_us, dropped_before=self._missed, file=None)
        self._position += 1
        self._missed = 0
        return frame

    def close(self) -> None:
        self._decoders.shutdown(cancel_futures=True)
        self._recording.close()

    def _exists(self, position: int) -> bool:
        return self._loop or position < self._recording.frame_count

    def _lateness_s(self) -> float:
        now_s, offset_s = time.monotonic(), self._position / self._recording.fps
        if self._origin_s is None:
            self._origin_s = now_s - offset_s
        return now_s - self._origin_s - offset_s

    def _skip_missed(self) -> None:
        # After one skip a frame is owed, however slowly it decodes.
        if self._missed or (late_s := self._lateness_s()) < BUFFERED_S:
            return
        self._missed = int(late_s * self._recording.fps)
        if not self._loop:
            self._missed = min(self._missed, self._recording.frame_count - 1 - self._position)
        self._position += self._missed
        for _ in range(min(self._missed, len(self._ahead))):
            self._ahead.popleft().cancel()

    def _decode_ahead(self) -> None:
        for position in range(self._position + len(self._ahead), self._position + DECODED_AHEAD):
            if self._reads_ahead and self._exists(position):
                index = position % self._recording.frame_count
                self._ahead.append(self._decoders.submit(self._recording.frame, index))

    def _take(self) -> Frame | UnreadableFrame:
        if self._ahead:
            return self._ahead.popleft().result()
        if not self._kept:
            return self._recording.frame(self._position % self._recording.frame_count)
        frame = self._kept[self._position % len(self._kept)]
        return replace(frame, pixels=frame.pixels.copy()) if isinstance(frame, Frame) else frame

    def _decode_short_loop(self) -> list[Frame | UnreadableFrame]:
        count, kept = self._recording.frame_count, []
        for frame in map(self._recording.frame, range(count)):
            if isinstance(frame, Frame) and frame.pixels.nbytes * count > KEPT_BYTES:
                return []
            kept.append(frame)
        return kept
