"""Whether snow would be seen if it fell: failed lamps and an iced window must not read as dry."""

from collections import deque
from collections.abc import Sequence
from statistics import median

import cv2
import numpy as np

from rigd.records import Box, Image, Particle, Trouble
from rigd.times import MINUTE_US, SECOND_US
from rigd.vision.boxes import grown, region
from rigd.vision.noise import PLAIN_CONTRAST
from rigd.vision.prepare import BRIGHT_GROUND
from rigd.vision.visibility import CELL_PX, LOOK_US, REMEMBERED_LOOKS, Cells, Visibility

DARK_SHARE = 0.55  # of the light that there was
PROVING_FRAMES = 8


class Mark:
    """A small fixed object, which is bright for as long as the lamps are."""

    def __init__(self, box: Box, background: Image) -> None:
        self._part = region(box)
        self._picture = background[self._part].copy()
        self._light = _relief(self._picture)
        self.is_bright = self._light > 3 and np.ptp(self._picture) > PLAIN_CONTRAST
        self.has_moved = self._was_seen = False
        # One mark that goes may be a flake falling off the window, unless it is in a corner,
        # where users are told to put one, or it fades where it is.
        centre = (box.y + box.height / 2, box.x + box.width / 2)
        self.is_witness = all(abs(np.divide(centre, background.shape) - 0.5) > 0.25)

    def share(self, pixels: Image) -> float:
        """How much of its light it has in this frame."""
        share = _relief(pixels[self._part]) / self._light
        self._was_seen |= share > 0.5
        if not self._was_seen:  # it came, or went, while the background was being learnt
            self.has_moved = True
            return 1
        if 0.25 < share < 0.75:
            alike = cv2.matchTemplate(pixels[self._part], self._picture, cv2.TM_CCOEFF_NORMED)[0, 0]
            self.has_moved |= alike < 0.4
            self.is_witness |= alike > 0.9
        return share


def _relief(part: Image) -> float:
    """The mean level above the darker side, which shares any band of flicker."""
    return cv2.mean(part)[0] - min(cv2.mean(part[:, :1])[0], cv2.mean(part[:, -1:])[0])


class LampWatch:
    """Holds the ground, the fixed marks and the snow against how bright each has been.

    Those references follow only changes as slow as dusk. After a quicker one the view counts as
    dark until the light is back, or until snow has shown for two seconds in a steady light.
    """

    def __init__(self, ground: float) -> None:
        self.trouble = Trouble(0)
        self._lit_ground = self._ground = self._proven_ground = ground
        self._marks: list[Mark] = []
        self._snow: deque[float] = deque(maxlen=2 * PROVING_FRAMES)  # its latest brightnesses
        self._earlier_snow: deque[float] = deque(maxlen=REMEMBERED_LOOKS)
        self._lit_snow = self._dim_snow = 0.0  # the usual of those, and nearly the least
        self._light = 1.0  # the share that is left
        self._is_steady = True
        self._proof: deque[tuple[int, int, float]] = deque()  # frame, time and light
        self._fixed: Cells = np.zeros((0, 0), bool)
        self._frames, self._renewed_us, self._seen_us = 0, -MINUTE_US, -MINUTE_US

    def watch(self, pixels: Image, ground: float, is_backlit: bool) -> None:
        """Judge a prepared frame, whose ground had this level as the camera gave it."""
        self._frames += 1
        self._ground = ground
        # A ground that is all but black looks the same with the lamps off.
        of_ground = ground / self._lit_ground if self._lit_ground >= 2 else 1
        of_snow = 1.0
        if self._lit_snow:  # flakes differ, so it is not dark while they are as some were before
            of_snow = median(self._snow) / min(self._lit_snow, self._dim_snow / DARK_SHARE)
        of_marks = median([mark.share(pixels) for mark in self._marks] or [1])
        self._marks = [mark for mark in self._marks if not mark.has_moved]
        if of_ground > 0.9 and len(self._marks) < 2 and not any(m.is_witness for m in self._marks):
            self._marks, of_marks = self._marks if of_marks > 0.15 else [], 1
        self._light = min(of_ground, of_snow, 2 * of_marks, 1)  # marks swing widely in flicker
        self._is_steady = min(self._light, of_marks) > 0.9
        self.trouble = Trouble(0)
        if self._light < DARK_SHARE or (is_backlit and ground < 1.5 * PLAIN_CONTRAST):
            self.trouble = Trouble.DARK
        elif not is_backlit and ground > max(BRIGHT_GROUND, self._proven_ground + PLAIN_CONTRAST):
            self.trouble = Trouble.WASHED_OUT

    def see(self, particles: Sequence[Particle], time_us: int) -> None:
        """Take the frame's whole, sharp particles as evidence of lamplight."""
        sure = [particle.brightness for particle in particles if not particle.flags]
        if len(sure) * abs(time_us - self._seen_us) < LOOK_US:  # the same flakes as last time
            return
        self._seen_us = time_us
        self._snow.append(median(sure))
        if not self.trouble:
            self._earlier_snow.append(self._snow[-1])
            self._proof.clear()
            self._proven_ground = self._ground
            if not self._lit_snow and len(self._snow) == self._snow.maxlen:
                self._refer_to_snow()
            if min(median(self._snow), self._snow[-1]) > 0.9 * self._lit_snow > 0:
                self._lit_ground = min(self._lit_ground, self._ground)  # only stray light has gone
            return
        if self._snow[-1] < 1.5 * PLAIN_CONTRAST:  # in such a light, some of the snow is missed
            return
        self._proof.append((self._frames, time_us, self._light))
        while (
            self._frames - self._proof[0][0] > 1000 or self._light < 0.9 * self._proof[0][2] > 0.05
        ):
            self._proof.popleft()
        if len(self._proof) >= PROVING_FRAMES and time_us - self._proof[0][1] >= 2 * SECOND_US:
            self._lit_ground = self._proven_ground = self._ground
            self._marks, self._lit_snow = [], 0

    def renew(self, background: Image, visibility: Visibility | None, time_us: int) -> None:
        """Let the references follow. A view without `visibility` has no marks to go by."""
        if self.trouble or abs(time_us - self._renewed_us) < MINUTE_US:
            return
        self._renewed_us = time_us
        if visibility and self._is_steady:
            before = (
                self._fixed if self._fixed.shape == visibility.fixed.shape else visibility.fixed
            )
            self._marks = _marks(background, visibility, before)
            self._fixed = visibility.fixed
        if self._lit_snow:
            self._refer_to_snow()
        # Daylight comes and goes, so only snow shows that a brighter ground is the lamps'.
        highest = max(self._lit_ground, min(self._ground, self._proven_ground))
        self._lit_ground = min(max(self._ground, 0.93 * self._lit_ground), highest)

    def _refer_to_snow(self) -> None:
        self._lit_snow = median(self._snow)
        logs = np.log(self._earlier_snow)
        self._dim_snow = float(np.exp(logs.mean() - 2.5 * logs.std()))  # under 1% are dimmer


def _marks(background: Image, visibility: Visibility, before: Cells) -> list[Mark]:
    """Up to eight objects that were there `before` too: no large frost, and no restless clock."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(visibility.fixed.view(np.uint8))
    unfit = {0, *labels[visibility.restless | visibility.masked].tolist()}
    marks = []
    for number in np.argsort(-stats[:, cv2.CC_STAT_AREA])[:16].tolist():
        x, y, width, height, cells = stats[number].tolist()
        if (
            number not in unfit
            and before[labels == number].mean() > 0.7
            and cells < max(100, labels.size / 50)
        ):
            box = grown(Box(*(CELL_PX * n for n in (x, y, width, height))), 0, background.shape)
            marks.append(Mark(box, background))
    return [mark for mark in marks if mark.is_bright][:8]
