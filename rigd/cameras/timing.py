"""When a frame was taken, and how many went missing before it."""

import time
from collections import deque
from typing import NamedTuple

from rigd.cameras.hardware import DRIVER_BUFFERS
from rigd.cameras.protocol import CameraError
from rigd.records import Frame, Image
from rigd.times import SECOND_US, now_us

GIGE_LAST_ID = 65_535  # the next is 1
ONLY_INCOMPLETE_S = 2.0


class Arrival(NamedTuple):
    """When a buffer was taken from the driver, by both of this machine's clocks."""

    monotonic_s: float
    time_us: int


class FrameStamper:
    """Gives each frame of a camera that numbers them its time, and the count lost before it."""

    def __init__(self, fps: float) -> None:
        self._clock, self._ids = CaptureClock(), FrameIds(fps)
        self._incomplete = 0  # since the last whole frame
        self._first_incomplete_s = self._last_incomplete_s = 0.0

    @staticmethod
    def arrival() -> Arrival:
        return Arrival(time.monotonic(), now_us())

    def frame(self, pixels: Image, frame_id: int, camera_s: float, arrival: Arrival) -> Frame:
        """`camera_s` is the camera's own time of the frame, or 0 if it has no clock."""
        missing = self._ids.missing_before(frame_id, camera_s, arrival.monotonic_s)
        age_s = self._clock.age_s(camera_s, arrival.monotonic_s)
        # An incomplete buffer leaves a gap in the ids too, unless the camera has none.
        dropped, self._incomplete = max(missing, self._incomplete), 0
        return Frame(pixels, arrival.time_us - round(age_s * SECOND_US), dropped)

    def count_incomplete(self) -> None:
        self._last_incomplete_s = time.monotonic()
        if not self._incomplete:
            self._first_incomplete_s = self._last_incomplete_s
        self._incomplete += 1

    def check_some_are_whole(self) -> None:
        """Raise CameraError if nothing but incomplete buffers has come for a while."""
        lasted_s = self._last_incomplete_s - self._first_incomplete_s
        if self._incomplete > DRIVER_BUFFERS and lasted_s > ONLY_INCOMPLETE_S:
            raise CameraError(
                "every frame arrives incomplete: check the cable, and the link's speed and MTU"
            )


class CaptureClock:
    """Tells how long a frame has waited, from the camera's own clock.

    That clock drifts and may restart, so only its offset from the host's is used: the smallest
    of late, which belongs to the frame that was read most promptly.
    """

    def __init__(self) -> None:
        self._offsets_s: deque[float] = deque(maxlen=8 * DRIVER_BUFFERS)
        self._previous_s = self._taken_s = 0.0

    def age_s(self, camera_s: float, arrival_s: float) -> float:
        if camera_s <= self._previous_s:  # restarted, or it has no clock
            self._offsets_s.clear()
        self._previous_s = camera_s
        self._offsets_s.append(arrival_s - camera_s)
        # A better offset must not put this frame before the last.
        self._taken_s = max(camera_s + min(self._offsets_s), self._taken_s + 1e-4)
        return arrival_s - self._taken_s


class FrameIds:
    """Counts the frames missing between ids that wrap and restart.

    A jump counts only if the camera had the time to take that many frames.
    """

    def __init__(self, fps: float) -> None:
        self._fps = fps
        self._previous: tuple[int, float] | None = None
        self._arrivals_s: deque[float] = deque(maxlen=DRIVER_BUFFERS + 2)

    def missing_before(self, frame_id: int, camera_s: float, arrival_s: float) -> int:
        self._arrivals_s.append(arrival_s)
        previous_id, previous_s = self._previous or (frame_id - 1, camera_s)
        self._previous = frame_id, camera_s
        missing = frame_id - previous_id - 1
        if missing < 0 and previous_id <= GIGE_LAST_ID:
            missing %= GIGE_LAST_ID
        # Without a camera clock, the stall that lost the frames lies up to a full queue back.
        elapsed_s = camera_s - previous_s if camera_s else arrival_s - self._arrivals_s[0]
        return missing if 0 <= missing <= 1.5 * elapsed_s * self._fps else 0


class StampGaps:
    """Counts the frames missing between wall-clock stamps, for a bus that numbers none.

    The period is learnt from the stamps, as a sensor may be slower than the rate it was given.
    """

    def __init__(self, fps: float) -> None:
        self._shortest_s = 1 / fps
        self._gaps_s: deque[float] = deque(maxlen=4 * DRIVER_BUFFERS)
        self._previous: tuple[float, float] | None = None

    def missing_before(self, stamp_s: float, wall_minus_monotonic_s: float) -> int:
        previous, self._previous = self._previous, (stamp_s, wall_minus_monotonic_s)
        if previous is None:
            return 0
        previous_s, previous_offset_s = previous
        if abs(wall_minus_monotonic_s - previous_offset_s) > self._shortest_s / 4:
            self._previous = None  # the clock stepped, before or after this frame was stamped
            return 0
        gap_s = stamp_s - previous_s
        self._gaps_s.append(gap_s)
        period_s = max(self._shortest_s, sorted(self._gaps_s)[len(self._gaps_s) // 4])
        return max(0, round(gap_s / period_s) - 1)
