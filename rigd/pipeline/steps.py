"""The one way through: segment, classify, track, crop, and account for every frame."""

import logging
import statistics
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from rigd.classifier.model import Model
from rigd.pipeline.labeller import Labeller
from rigd.recordings.png import encode_png
from rigd.records import CROP_MARGIN_PX, Frame, Particle, UnreadableFrame
from rigd.settings import Settings
from rigd.store.batch import Batch, Crop, Minute, SightingRow
from rigd.times import SECOND_US
from rigd.vision.boxes import grown, region, room_px
from rigd.vision.segment import Segmenter
from rigd.vision.track import Tracker

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Totals:
    analysed: int = 0
    unusable: int = 0
    dropped: int = 0
    sightings: int = 0

    def __str__(self) -> str:
        return (
            f"{self.analysed} frames analysed, {self.unusable} unusable and {self.dropped} dropped,"
            f" with {self.sightings} sightings"
        )


class Analysed(NamedTuple):
    frame: Frame
    particles: list[SightingRow]


class Pipeline:
    """Frames go in by `feed`; what they showed gathers in a batch, a few frames later."""

    def __init__(self, settings: Settings, model: Model, first_frame: int = 0) -> None:
        cv2.setNumThreads(1)  # on windows this small, threads cost more than they save
        self._optics = settings.optics
        self._segmenter = Segmenter(settings.vision, settings.optics.pixel_mm)
        self._tracker = Tracker(settings.optics.pixel_mm)
        self._period = _Period(settings.camera.fps)
        self._waiting: deque[Frame | UnreadableFrame] = deque()
        self._number = self._first_new = first_frame
        self.batch = Batch()
        self.totals = Totals()
        self.latest: Analysed | None = None
        self.unusable_because: str | None = None  # of the latest frame
        self.labeller = Labeller(model, settings.optics.pixel_mm)
        self.use_model(model)

    @property
    def view_trouble(self) -> str | None:
        return self._segmenter.trouble

    @property
    def is_learning(self) -> bool:
        return self._segmenter.is_learning

    def use_model(self, model: Model) -> None:
        self.labeller.finish()
        self.model, self.labeller = model, Labeller(model, self._optics.pixel_mm)
        self.batch.models.append((len(self.batch.particles), model.name))

    def feed(self, frame: Frame | UnreadableFrame) -> None:
        self._waiting.append(frame)
        if isinstance(frame, Frame):
            self._segmenter.add(frame.pixels)
        while self._waiting and (self._segmenter.ready or not isinstance(self._waiting[0], Frame)):
            self._account_for(self._waiting.popleft())

    def flush(self) -> None:
        """Analyse the frames that are waiting for those after them, as none is coming."""
        while self._waiting:
            self._account_for(self._waiting.popleft())

    def count_dropped(self, count: int, time_us: int) -> Minute:
        minute = self.batch.minute(time_us)
        minute.dropped += count
        self.totals.dropped += count
        return minute

    def forget_before(self, frame: int) -> None:
        """Only learn from earlier frames than this one: they are stored already."""
        self._first_new = frame

    def take_batch(self) -> Batch:
        self.labeller.finish()
        batch, self.batch = self.batch, Batch()
        batch.next_frame = self._number
        return batch

    def _account_for(self, frame: Frame | UnreadableFrame) -> None:
        minute = self.count_dropped(frame.dropped_before, frame.time_us)
        period_us = self._period.after(frame)
        self.unusable_because = self._try(frame)
        if self.unusable_because is None:
            assert isinstance(frame, Frame)
            minute.height, minute.width = frame.pixels.shape
            minute.frames += 1
            minute.clear_share_sum += 1
            minute.observed_us += period_us
            self.totals.analysed += 1
        else:
            minute.unusable += 1
            self.totals.unusable += 1
        if frame.file is not None:
            self.batch.files.append(frame.file)
        self._number += 1
        if self._number <= self._first_new:
            self.batch, self.totals = Batch(), Totals()
            self.use_model(self.model)

    def _try(self, frame: Frame | UnreadableFrame) -> str | None:
        """Analyse a frame, or say why it is unusable."""
        if isinstance(frame, UnreadableFrame):
            log.warning("skipped: %s", frame.reason)
            return frame.reason
        rows: list[SightingRow] = []
        try:
            particles, unusable = self._segmenter.take()
            if not unusable:
                rows = self._store(frame, particles)
        except Exception as error:  # one frame must not end the winter
            log.exception("frame %d could not be analysed", self._number)
            return f"its analysis failed: {error}"
        finally:
            self.latest = Analysed(frame, rows)
        if unusable and unusable != self.unusable_because:
            log.warning("frame %s is unusable: %s", frame.file or self._number, unusable)
        return unusable

    def _store(self, frame: Frame, particles: list[Particle]) -> list[SightingRow]:
        pixel_mm, shape, masks = self._optics.pixel_mm, frame.pixels.shape, self._segmenter.masks
        pixel_mm2 = round(pixel_mm**2, 15)  # 0.1 squared is to be 0.01
        pixel_m3 = pixel_mm2 * self._optics.depth_mm * 1e-9
        links = self._tracker.link(particles, self._number, frame.time_us, shape)
        if not particles:
            return []
        rows, crops = [], []
        for particle, link in zip(particles, links, strict=True):
            rows.append(
                {
                    "frame": self._number,
                    "time_us": frame.time_us,
                    **particle.box._asdict(),
                    "pixel_count": particle.pixel_count,
                    "area_mm2": particle.pixel_count * pixel_mm2,
                    "max_dimension_mm": particle.max_dimension_px * pixel_mm,
                    "volume_m3": max(1, room_px(particle.box, shape, masks)) * pixel_m3,
                    "sharpness": particle.sharpness,
                    "flags": particle.flags,
                    **link._asdict(),
                }
            )
            crop = grown(particle.box, CROP_MARGIN_PX, shape)
            crops.append(Crop(crop.x, crop.y, encode_png(frame.pixels[region(crop)])))
        self.labeller.add(rows, [particle.cutout for particle in particles])
        self.batch.add(rows, crops)
        self.totals.sightings += len(rows)
        return rows


class _Period:
    """The time that one frame stands for: the usual time between frames, up to a second."""

    def __init__(self, fps: float) -> None:
        self._recent: deque[float] = deque([SECOND_US / max(fps, 1)], maxlen=5)
        self._previous_us: int | None = None

    def after(self, frame: Frame | UnreadableFrame) -> int:
        previous_us, self._previous_us = self._previous_us, frame.time_us
        if previous_us is None or frame.time_us <= previous_us:
            return round(statistics.median(self._recent))
        period_us = min((frame.time_us - previous_us) / (1 + frame.dropped_before), SECOND_US)
        self._recent.append(period_us)
        usual_us = statistics.median_low(self._recent)
        return round(period_us if period_us < 3 * usual_us else usual_us)


def warm_up(settings: Settings, model: Model) -> None:
    """Load or compile the machine code of every stage, before there are frames to lose."""
    plain = Settings(optics=settings.optics)
    pipeline = Pipeline(plain, model)
    for step in range(4):
        pixels = np.zeros((160, 160), np.uint8)
        cv2.circle(pixels, (80, 20 + 30 * step), 9, (200,), cv2.FILLED)
        pipeline.feed(Frame(pixels, step * 10_000))
    pipeline.flush()
    pipeline.take_batch()
