"""What is waiting to be committed: frames, their particles and their crops, all together."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rigd.recordings.png import png_of
from rigd.records import Image
from rigd.times import MINUTE_US, SECOND_US

ROW_BYTES = 1600  # what a row takes in memory, beside its picture
LARGEST_BATCH_BYTES = 12 << 20  # then it is handed over, while the processor's cache still has it


SightingRow = dict[str, Any]  # by column of `particles`, less the ids


class Crop(NamedTuple):
    x: int
    y: int
    picture: bytes | Image  # a PNG, or scanlines that need only be encoded if they are kept

    @property
    def png(self) -> bytes:
        return self.picture if isinstance(self.picture, bytes) else png_of(self.picture)


class Outage(NamedTuple):
    start_us: int
    end_us: int
    reason: str


@dataclass(slots=True)
class Minute:
    first_us: int
    last_us: int
    frames: int = 0
    unusable: int = 0
    dropped: int = 0
    observed_us: int = 0
    width: int | None = None
    height: int | None = None
    clear_share_sum: float = 0
    troubles: int = 0


@dataclass(slots=True)
class Batch:
    particles: list[SightingRow] = field(default_factory=list)
    crops: list[Crop] = field(default_factory=list)  # one a particle, or none at all
    minutes: dict[int, Minute] = field(default_factory=dict)
    outages: dict[int, Outage] = field(default_factory=dict)  # by start: a later one extends it
    files: list[str] = field(default_factory=list)
    models: list[tuple[int, str]] = field(default_factory=list)  # from this particle of the batch
    cameras: list[tuple[int, str]] = field(default_factory=list)  # time_us and description
    labelling: list[Callable[[], object]] = field(default_factory=list)  # that is still to be done
    next_frame: int = 0
    size_bytes: int = 0

    def __bool__(self) -> bool:
        return bool(self.minutes or self.outages or self.models or self.cameras)

    @property
    def sightings_a_second(self) -> float:
        observed_us = sum(minute.observed_us for minute in self.minutes.values())
        return len(self.particles) / observed_us * SECOND_US if observed_us else 0

    def minute(self, time_us: int) -> Minute:
        """The counts of the minute in which a frame came at `time_us`."""
        start_us = time_us - time_us % MINUTE_US
        if (minute := self.minutes.get(start_us)) is None:
            minute = self.minutes[start_us] = Minute(time_us, time_us)
        minute.first_us = min(minute.first_us, time_us)
        minute.last_us = max(minute.last_us, time_us)
        return minute

    def add(self, particles: Sequence[SightingRow], crops: Sequence[Crop]) -> None:
        self.particles += particles
        self.crops += crops
        self.size_bytes += _size_bytes(crops)

    def label(self) -> None:
        """Give the rows their labels, unless that is done."""
        while self.labelling:
            self.labelling.pop()()

    def encode_crops(self) -> None:
        """As PNG they take half the memory."""
        self.crops = [Crop(crop.x, crop.y, crop.png) for crop in self.crops]
        self.size_bytes = _size_bytes(self.crops)

    def drop_pictures(self) -> None:
        self.crops = []
        self.size_bytes = ROW_BYTES * len(self.particles)


def _size_bytes(crops: Sequence[Crop]) -> int:
    return sum(ROW_BYTES + sys.getsizeof(crop.picture) for crop in crops)
