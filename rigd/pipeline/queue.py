"""The one queue of frames: each waits for a few later ones, and is kept for a few more."""

from collections import deque
from dataclasses import dataclass

from rigd.records import Frame, Image, UnreadableFrame
from rigd.times import SECOND_US
from rigd.vision.background import LEARNING_FRAMES
from rigd.vision.repeats import Likeness, likeness
from rigd.vision.view import STILL_FRAMES, Exposure, View

MOST_REPEATS, LONGEST_REPEAT_US = 8, 5 * SECOND_US  # any more is no mismatch of frame rates


@dataclass(slots=True)
class Queued:
    frame: Frame
    pixels: Image  # prepared
    likeness: Likeness = Likeness.NEW

    def is_repeat(self, after_particles: bool) -> bool:
        """Without noise to go by, it takes particles that have not moved to show a repeat."""
        return self.likeness is Likeness.REPEAT or (
            self.likeness is Likeness.ALIKE and after_particles
        )


class FrameQueue:
    """Prepares frames as they come, and marks those that only repeat the one before."""

    def __init__(self, view: View, finds_repeats: bool) -> None:
        self._view, self._finds_repeats = view, finds_repeats
        self.waiting: deque[Queued | UnreadableFrame] = deque()
        self._taken: deque[Queued] = deque(maxlen=LEARNING_FRAMES)  # new ones only
        self._same: list[Queued] = []  # the latest frame, and those before it that it is like
        self._exact_repeats = 0

    def put(self, frame: Frame | UnreadableFrame, is_snowing: bool) -> None:
        if isinstance(frame, UnreadableFrame):
            self.waiting.append(frame)
            return
        queued = Queued(frame, frame.pixels)
        self._compare(queued)
        preparer = self._view.preparer
        if queued.likeness is Likeness.NEW:
            kind, earlier = preparer.kind, [*self._taken, *self._new()]
            preparer.learn(frame.pixels, [one.frame.pixels for one in earlier[-6:]], is_snowing)
            if preparer.kind != kind:
                self._view.start_again()
                for one in (*self._taken, *self.waiting):
                    if isinstance(one, Queued):
                        one.pixels = preparer.prepare(one.frame.pixels)
        queued.pixels = preparer.prepare(frame.pixels)
        self.waiting.append(queued)

    @property
    def is_ready(self) -> bool:
        """Whether the first frame needs no more to come after it."""
        if not self.waiting or not isinstance(self.waiting[0], Queued):
            return bool(self.waiting)
        if self._same[-1].likeness is Likeness.FROZEN:
            return True
        needed = LEARNING_FRAMES - len(self._taken) if self._view.is_learning else 1 + STILL_FRAMES
        return len(self._new()) >= needed

    def exposure(self, queued: Queued) -> Exposure:
        """A frame that has just left the queue, with its neighbours. It is kept as one itself."""
        before, after = ([one.pixels for one in some] for some in (self._taken, self._new()))
        if queued.likeness is Likeness.NEW:
            self._taken.append(queued)
        return Exposure(queued.pixels, queued.frame.time_us, before, after)

    def _new(self) -> list[Queued]:
        return [q for q in self.waiting if isinstance(q, Queued) and q.likeness is Likeness.NEW]

    def _compare(self, queued: Queued) -> None:
        same, frame = self._same, queued.frame
        if same and self._finds_repeats:
            queued.likeness = likeness(frame.pixels, same[-1].frame.pixels)
        self._exact_repeats = self._exact_repeats + 1 if queued.likeness is Likeness.REPEAT else 0
        if queued.likeness is Likeness.NEW:
            self._same = [queued]
            return
        same.append(queued)
        if len(same) > MOST_REPEATS or frame.time_us - same[0].frame.time_us > LONGEST_REPEAT_US:
            del same[1 : -MOST_REPEATS - 1]
            is_frozen = self._exact_repeats >= len(same) - 1
            for one in same:
                one.likeness = Likeness.FROZEN if is_frozen else Likeness.NEW
