"""From frames to sightings. `Pipeline._analyse` lists the steps."""

import logging
from typing import NamedTuple

import cv2
import numpy as np

from rigd.classifier.model import Model
from rigd.pipeline.account import Account, Totals
from rigd.pipeline.labeller import Labeller
from rigd.pipeline.queue import FrameQueue
from rigd.pipeline.sightings import crop_of, row_of
from rigd.records import Frame, Particle, UnreadableFrame
from rigd.settings import Settings
from rigd.store.batch import Batch, SightingRow
from rigd.vision.binarize import binarize
from rigd.vision.crop import crop
from rigd.vision.glare import one_point_a_drop
from rigd.vision.label import label
from rigd.vision.measure import measure
from rigd.vision.track import Tracker
from rigd.vision.view import Unusable, View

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
        self._queue = FrameQueue()
        self._tracker = Tracker(settings.optics.pixel_mm)
        self._number = first_frame
        self.store_from = first_frame  # earlier frames are stored already, and only learnt from
        self.view = View(settings)
        self.account = Account(settings.camera.fps)
        self.batch = Batch()
        self.latest: Analysed | None = None
        self.labeller = Labeller(model, settings.optics.pixel_mm)
        self.use_model(model)

    def _analyse(self, frame: Frame) -> Analysed:
        pixels, view, optics = frame.pixels, self.view, self._optics
        neighbours = self._queue.before, self._queue.after
        levels = view.levels(pixels, *neighbours)
        # Binarize, label, crop and measure.
        windows = binarize(pixels, view.background, levels)
        components = label(windows, levels)
        cropped = [crop(component, levels) for component in components]
        measured = [measure(one) for one in cropped]
        particles = view.in_the_air(measured, pixels, levels, *neighbours)
        particles = one_point_a_drop(particles, optics.pixel_mm)
        # Track.
        links = self._tracker.link(particles, self._number, frame.time_us, pixels.shape)
        rows = [
            row_of(particle, link, self._number, frame, view, optics)
            for particle, link in zip(particles, links, strict=True)
        ]
        # Classify.
        self.labeller.add(rows, [particle.cutout for particle in particles])
        # Store.
        self.batch.add(rows, [crop_of(particle, frame) for particle in particles])
        self.account.totals.sightings += len(rows)
        return Analysed(frame, particles, rows)

    def feed(self, frame: Frame | UnreadableFrame) -> None:
        self._queue.waiting.append(frame)
        while self._queue.is_ready(self.view.is_learning):
            self._take_next()

    def flush(self) -> None:
        """Analyse the frames that are waiting for later ones, as none is coming."""
        while self._queue.waiting:
            self._take_next()

    def take_batch(self) -> Batch:
        self.labeller.finish()
        batch, self.batch = self.batch, Batch()
        batch.next_frame = self._number
        return batch

    def use_model(self, model: Model) -> None:
        self.labeller.finish()
        self.model, self.labeller = model, Labeller(model, self._optics.pixel_mm)
        self.batch.models.append((len(self.batch.particles), model.name))

    def _take_next(self) -> None:
        frame = self._queue.waiting.popleft()
        unusable = self._why_unusable(frame) if isinstance(frame, Frame) else frame.reason
        self.account.count(self.batch, frame, unusable)
        self._number += 1
        if self._number <= self.store_from:
            self.batch, self.account.totals = Batch(), Totals()
            self.use_model(self.model)

    def _why_unusable(self, frame: Frame) -> str | None:
        """Analyse a frame. None if that worked."""
        try:
            self.latest = self._analyse(frame)
        except Exception as error:  # one frame must not end the winter
            self.latest = Analysed(frame, [], [])
            if isinstance(error, Unusable):
                return str(error)
            log.exception("frame %d could not be analysed", self._number)
            return f"its analysis failed: {error}"
        finally:
            self._queue.keep(frame.pixels)
        return None


def warm_up(settings: Settings, model: Model) -> None:
    """Load or compile the machine code of every step, before there are frames to lose."""
    pipeline = Pipeline(Settings(optics=settings.optics), model)
    for step in range(4):
        pixels = np.zeros((160, 160), np.uint8)
        cv2.circle(pixels, (80, 20 + 30 * step), 9, (200,), cv2.FILLED)
        pipeline.feed(Frame(pixels, step * 10_000))
    pipeline.flush()
    pipeline.take_batch()
