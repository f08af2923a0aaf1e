"""From frames to sightings. `Pipeline._analyse` lists the steps."""

import logging
from typing import NamedTuple

import cv2
import numpy as np

from rigd.classifier.model import Model
from rigd.errors import RigdError
from rigd.pipeline.account import Account, Totals
from rigd.pipeline.labeller import Labeller
from rigd.pipeline.queue import FrameQueue, Queued
from rigd.pipeline.sightings import crop_of, row_of
from rigd.records import Frame, Particle, Trouble, UnreadableFrame
from rigd.settings import Settings
from rigd.store.batch import Batch, SightingRow
from rigd.vision.binarize import binarize
from rigd.vision.crop import crop
from rigd.vision.glare import one_point_a_drop
from rigd.vision.label import label
from rigd.vision.measure import measure
from rigd.vision.repeats import Likeness
from rigd.vision.track import Tracker
from rigd.vision.troubles import Unusable
from rigd.vision.view import Exposure, View

log = logging.getLogger(__name__)


class Analysed(NamedTuple):
    frame: Frame
    particles: list[Particle]
    rows: list[SightingRow]


class Pipeline:
    """Frames go in by `feed`; what they showed gathers in a batch, a few frames later."""

    def __init__(self, settings: Settings, model: Model, first_frame: int = 0) -> None:
        cv2.setNumThreads(1)  # on windows this small, threads cost more than they save
        self._optics = settings.optics
        self.view = View(settings)
        self._queue = FrameQueue(self.view, settings.vision.repeats == "auto")
        self._tracker = Tracker(settings.optics.pixel_mm)
        self._number = first_frame
        self.store_from = first_frame  # earlier frames are stored already, and only learnt from
        self.account = Account(settings.camera.fps)
        self.batch = Batch()
        self.latest: Analysed | None = None
        self.labeller = Labeller(model, settings.optics.pixel_mm)
        self.use_model(model)

    def _analyse(self, frame: Frame, exposure: Exposure) -> Analysed:
        """`exposure` is the frame as the queue has prepared it."""
        view, optics = self.view, self._optics
        pixels, levels = view.steady(exposure)
        # Binarize, label, crop and measure.
        windows = binarize(pixels, view.background, levels)
        components = label(windows, levels.distinct)
        cropped = crop(components, levels.faint, levels.white)
        measured = measure(cropped)
        particles = view.in_the_air(measured, exposure, levels)
        particles = one_point_a_drop(particles, optics.pixel_mm)
        # Track.
        links = self._tracker.link(particles, self._number, frame.time_us, pixels.shape)
        rows = [
            row_of(particle, link, self._number, frame, view, optics)
            for particle, link in zip(particles, links, strict=True)
        ]
        # Classify and store. Both are finished a batch at once, in the daemon on another core.
        self.labeller.add(rows, [particle.cutout for particle in particles])
        self.batch.add(rows, [crop_of(particle, frame) for particle in particles])
        self.account.totals.sightings += len(rows)
        return Analysed(frame, particles, rows)

    def feed(self, frame: Frame | UnreadableFrame) -> None:
        self._queue.put(frame, self._is_snowing)
        while self._queue.is_ready:
            self._take_next()

    def flush(self) -> None:
        """Analyse the frames that are waiting for later ones, as none is coming."""
        while self._queue.waiting:
            self._take_next()

    def take_batch(self) -> Batch:
        (batch := self.hand_over()).label()
        return batch

    def hand_over(self) -> Batch:
        """The batch, whose `label` is left to the caller."""
        batch, self.batch = self.batch, Batch()
        batch.next_frame = self._number
        batch.labelling.append(self.labeller.hand_over())
        return batch

    def use_model(self, model: Model) -> None:
        self.batch.labelling.append(self.labeller.hand_over())
        self.model, self.labeller = model, Labeller(model, self._optics.pixel_mm)
        self.batch.models.append((len(self.batch.particles), model.name))

    def _take_next(self) -> None:
        queued, account = self._queue.waiting.popleft(), self.account
        if isinstance(queued, UnreadableFrame):
            account.count_unusable(self.batch, queued, Unusable(Trouble.UNREADABLE, queued.reason))
        elif queued.is_repeat(self._is_snowing):
            account.count_repeat(self.batch, queued.frame)
        elif unusable := self._try_to_analyse(queued):
            self.latest = Analysed(queued.frame, [], [])
            account.count_unusable(self.batch, queued.frame, unusable)
        else:
            account.count_analysed(self.batch, queued.frame, self.view)
        self._number += 1
        if self._number <= self.store_from:
            self.hand_over()
            account.totals = Totals()
            self.use_model(self.model)

    def _try_to_analyse(self, queued: Queued) -> Unusable | None:
        if queued.likeness is Likeness.FROZEN:
            return Unusable(Trouble.FROZEN)
        try:
            self.latest = self._analyse(queued.frame, self._queue.exposure(queued))
        except Unusable as unusable:
            return unusable
        except Exception as error:  # one frame must not end the winter
            if isinstance(error, RigdError) and not self.account.totals.analysed:
                raise  # the settings do not suit this camera
            log.exception("frame %d could not be analysed", self._number)
            return Unusable(Trouble.UNREADABLE, f"its analysis failed: {error}")
        return None

    @property
    def _is_snowing(self) -> bool:
        return bool(self.latest and self.latest.particles)


def warm_up(settings: Settings, model: Model) -> None:
    """Load or compile the machine code of every step, before there are frames to lose."""
    pipeline = Pipeline(Settings(optics=settings.optics), model)
    for step in range(4):
        pixels = np.zeros((160, 160), np.uint8)
        cv2.circle(pixels, (80, 20 + 30 * step), 9, (200,), cv2.FILLED)
        pipeline.feed(Frame(pixels, step * 10_000))
    pipeline.flush()
    pipeline.take_batch()
