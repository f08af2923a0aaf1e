"""Step 0: whatever the camera, a picture of bright particles with all its rows lit at once."""

from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple, cast

import cv2
import numpy as np

from rigd.records import Image
from rigd.settings import VisionSettings
from rigd.vision.background import LEARNING_FRAMES
from rigd.vision.noise import PLAIN_CONTRAST

BRIGHT_GROUND = 100  # no front-lit rig is built with a brighter one
SURE_VOTES = 8


class Kind(NamedTuple):
    backlit: bool = False
    interlaced: bool = False

    def __str__(self) -> str:
        light = "backlit" if self.backlit else "front-lit"
        return f"{light}, {'interlaced' if self.interlaced else 'progressive'}"


class Votes(NamedTuple):
    """Sampled pixels of one frame that show something passing."""

    bright: int
    dark: int
    combed: tuple[int, int]  # in the even rows alone, and in the odd


class Preparer:
    """Learns the kind of picture from what passes through it, unless the settings say."""

    def __init__(self, settings: VisionSettings) -> None:
        self._settings = settings
        self.kind = Kind()
        self._grounds: list[float] = []  # of the first frames
        self._dark = self._combed = self._both_fields = 0.0  # votes for, less votes against
        self._field = self._frames = 0

    @property
    def knows_polarity(self) -> bool:
        """Until a particle has passed, a backlit view looks like an iced window."""
        return self._settings.polarity != "auto" or abs(self._dark) >= 1

    def learn(self, pixels: Image, earlier: Sequence[Image], is_snowing: bool) -> None:
        """Let a frame vote, against the frames before it. All are as the camera gave them."""
        self._frames += 1
        is_sure = min(abs(self._dark), abs(self._combed)) >= SURE_VOTES
        if self._frames <= LEARNING_FRAMES:
            self._grounds.append(float(np.median(pixels[::7, ::7])))
        elif self._frames % (128 if is_sure else 1 if is_snowing else LEARNING_FRAMES):
            return
        earlier = [other for other in earlier if other.shape == pixels.shape]
        weight = 1.0
        if len(earlier) < 2:  # fixed objects then vote as well
            earlier, weight = [np.full_like(pixels, self._grounds[-1])], 0.25
        self._count(_votes(pixels, earlier[0], earlier[len(earlier) // 2]), weight)
        polarity, fields = self._settings.polarity, self._settings.fields
        backlit = self._dark > 0 if self._dark else median_low(self._grounds) >= BRIGHT_GROUND
        self.kind = Kind(
            backlit if polarity == "auto" else polarity == "dark",
            self._combed > 0 if fields == "auto" else fields != "progressive",
        )

    def prepare(self, pixels: Image) -> Image:
        """The frame with one field filled in from the other, and inverted, as its kind needs."""
        if self.kind.interlaced:
            if self._settings.fields in ("even", "odd"):
                self._field = self._settings.fields == "odd"
            elif self._both_fields <= 0:  # a flash may fall in either
                self._field = lit_field(pixels, self._field)
            pixels = from_field(pixels, self._field)
        return cast(Image, cv2.bitwise_not(pixels)) if self.kind.backlit else pixels

    def _count(self, votes: Votes, weight: float) -> None:
        def tally(lead: float, vote: int) -> float:
            return min(max(lead + weight * vote, -SURE_VOTES), SURE_VOTES)

        bright, dark, (fewer, more) = votes.bright, votes.dark, sorted(votes.combed)
        if bright + dark < SURE_VOTES:
            return
        self._dark = tally(self._dark, (dark > 3 * bright) - (bright > 3 * dark))
        is_combed = more >= max(SURE_VOTES, (bright + dark) / 20)
        self._combed = tally(self._combed, 2 if is_combed else -1)
        if is_combed:  # light snow often leaves one of two lit fields empty
            self._both_fields = tally(self._both_fields, 4 if fewer > more / 10 else -1)


def _votes(pixels: Image, one: Image, other: Image) -> Votes:
    """Compare about 30 bands of six rows with those of two other frames."""
    step = 2 * max(3, len(pixels) // 64)
    rows = (np.arange(0, len(pixels) - 5, step)[:, None] + np.arange(6)).ravel()
    now, one = pixels[rows], one[rows]
    if not rows.size or cv2.norm(now, one, cv2.NORM_INF) <= PLAIN_CONTRAST:
        return Votes(0, 0, (0, 0))
    other = other[rows]
    # Each row's own mean keeps bands of flicker, and what has just left, from voting.
    means = cv2.repeat(cv2.reduce(now, 1, cv2.REDUCE_AVG), 1, now.shape[1])
    wide = np.ones((1, 3), np.uint8)  # noise does not light three pixels in a row
    brighter = cv2.erode(cv2.subtract(now, cv2.max(cv2.max(one, other), means)), wide)
    ground = np.minimum(means, np.uint8(max(np.median(now[row::6, ::16]) for row in (0, 1))))
    darker = cv2.erode(cv2.subtract(cv2.min(cv2.min(one, other), ground), now), wide)
    change = cv2.max(brighter, darker).reshape(-1, 6, now.shape[1])
    teeth, gaps = np.minimum(change[:, :2], change[:, 2:4]), change[:, 1:5]
    combed = (teeth > PLAIN_CONTRAST) & (np.maximum(gaps[:, :2], gaps[:, 2:]) < teeth // 2)
    return Votes(
        int(np.count_nonzero(brighter > PLAIN_CONTRAST)),
        int(np.count_nonzero(darker > PLAIN_CONTRAST)),
        (3 * int(np.count_nonzero(combed[:, 0])), 3 * int(np.count_nonzero(combed[:, 1]))),
    )


def comb_strengths(pixels: Image) -> tuple[float, float]:
    """By how much in all the even rows, and the odd, are brighter than both their neighbours."""
    if len(pixels) < 4:
        return 0, 0
    above = cv2.subtract(pixels[1:-1], cv2.max(pixels[:-2], pixels[2:]))
    above = cv2.threshold(above, PLAIN_CONTRAST / 2, 0, cv2.THRESH_TOZERO)[1]
    return cv2.sumElems(above[1::2])[0], cv2.sumElems(above[::2])[0]


def lit_field(pixels: Image, usual: int) -> int:
    """0 if the even rows are the lit ones, 1 if the odd, or `usual` if the frame does not show."""
    strengths = comb_strengths(pixels)
    return 1 - usual if strengths[1 - usual] > 2 * strengths[usual] + 255 else usual


def from_field(pixels: Image, field: int) -> Image:
    """De-interlace: the other field's rows become the mean of those above and below.

    >>> from_field(np.array([[0], [10], [0], [30]], np.uint8), 1).ravel().tolist()
    [10, 10, 20, 30]
    """
    whole = cv2.copyMakeBorder(pixels, 1, 1, 0, 0, cv2.BORDER_REFLECT_101)
    above, below = whole[1 - field : -2 : 2], whole[3 - field :: 2]
    if above.size:
        whole[2 - field : -1 : 2] = cv2.addWeighted(above, 0.5, below, 0.5, 0.01)
    return cast(Image, whole[1:-1])
