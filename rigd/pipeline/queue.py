"""The one queue of frames: each waits for a few later ones, and is kept for a few more."""

from collections import deque

from rigd.records import Frame, Image, UnreadableFrame
from rigd.vision.view import LEARNING_FRAMES, STILL_FRAMES


class FrameQueue:
    def __init__(self) -> None:
        self.waiting: deque[Frame | UnreadableFrame] = deque()
        self.before: list[Image] = []  # of the frames that have left, oldest first

    @property
    def after(self) -> list[Image]:
        return [frame.pixels for frame in self.waiting if isinstance(frame, Frame)]

    def is_ready(self, is_learning: bool) -> bool:
        """Whether enough frames have come after the first one for it to be analysed."""
        if not self.waiting or not isinstance(self.waiting[0], Frame):
            return bool(self.waiting)
        needed = LEARNING_FRAMES - len(self.before) if is_learning else 1 + STILL_FRAMES
        return len(self.after) >= needed

    def keep(self, pixels: Image) -> None:
        self.before = [*self.before[1 - LEARNING_FRAMES :], pixels]
