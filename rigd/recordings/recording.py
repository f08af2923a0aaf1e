"""A recording: a folder of images, a multi-page TIFF or a video."""

import hashlib
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, tzinfo
from functools import cached_property
from pathlib import Path

import numpy as np

from rigd.errors import RigdError
from rigd.recordings.bit_depth import Grey, bit_depth_of, to_8_bits
from rigd.recordings.images import TIFF_SUFFIXES, ImageError
from rigd.recordings.listing import Listing, as_utf8, list_frames
from rigd.recordings.parts import part_named, parts_beside
from rigd.recordings.sources import ImageFiles, Source
from rigd.recordings.tiff import TiffPages
from rigd.recordings.video import VIDEO_SUFFIXES, Video, stated_length_s
from rigd.records import Frame, UnreadableFrame
from rigd.times import SECOND_US, time_in_name

SAMPLE_FRAMES = 16
FINGERPRINT_BLOCKS, FINGERPRINT_BLOCK_BYTES = 256, 1 << 18


class Recording:
    """Gives each frame, with its time, by position. One camera at a time may play it.

    Without times of its own it starts at `start_us`, else at the time in the name of its one
    file, after any earlier parts, else when its first file was last written. Its rate is `fps`,
    else a video's own, else `usual_fps`.
    """

    def __init__(
        self,
        path: Path,
        fps: float | None = None,
        start_us: int | None = None,
        bit_depth: int | None = None,
        timezone: tzinfo = UTC,
        usual_fps: float = 30.0,
    ) -> None:
        self.path, self._is_folder = path, path.is_dir()
        self._folder, self._listing, self._source = _open(path, fps or usual_fps, timezone)
        self.frame_count = self._source.count
        if not self.frame_count:
            raise RigdError(f"{path} holds no frames: name another recording")
        self.fps = fps or self._source.fps or usual_fps
        self.readers = self._source.readers
        self.has_times = self._listing.times_us is not None
        self.is_rate_assumed = not (fps or self._source.fps or self.has_times)
        self._start_us = self._default_start_us(timezone) if start_us is None else start_us
        self._bit_depth = bit_depth

    def time_us(self, index: int) -> int:
        if self._listing.times_us is not None:
            return int(self._listing.times_us[index])
        return self._start_us + round(float(self._source.places[index]) * SECOND_US / self.fps)

    @property
    def duration_us(self) -> int:
        """From the first frame to the last."""
        return self.time_us(self.frame_count - 1) - self.time_us(0)

    def frame(self, index: int) -> Frame | UnreadableFrame:
        name = self._listing.names[index] if self._is_folder else None
        step = self._source.places[index] - self._source.places[max(index - 1, 0)]
        dropped = self._listing.dropped_before.get(name or "", max(round(step) - 1, 0))
        file = name and as_utf8(name)
        try:
            grey = self._source.read(index)
        except ImageError as error:
            if not os.path.lexists(gone := self.path / (name or "")):  # as on an unplugged disk
                raise RigdError(f"{gone} has gone: put it back, and replay again") from error
            return UnreadableFrame(as_utf8(str(error)), self.time_us(index), dropped, file)
        if grey.dtype != np.uint8 and self._bit_depth is None:
            self._bit_depth = bit_depth_of(list(self._sample_16_bit_frames()) or [grey])
        return Frame(to_8_bits(grey, self._bit_depth), self.time_us(index), dropped, file)

    def close(self) -> None:
        self._source.close()

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the frames' own times, every file's size, and up to 64 MB from all through."""
        files = self._listing.names
        sizes = np.fromiter((_size(self._folder / name) for name in files), "<i8")
        digest = hashlib.sha256(sizes.tobytes())
        if self._listing.times_us is not None:
            digest.update(self._listing.times_us.astype("<i8").tobytes())
        blocks = -(-sizes // FINGERPRINT_BLOCK_BYTES)
        first_blocks = np.cumsum(blocks) - blocks
        for block in _evenly_spaced(int(blocks.sum()), FINGERPRINT_BLOCKS):
            index = np.searchsorted(first_blocks, block, "right") - 1
            with suppress(OSError), (self._folder / files[index]).open("rb") as file:
                file.seek((block - first_blocks[index]) * FINGERPRINT_BLOCK_BYTES)
                digest.update(file.read(FINGERPRINT_BLOCK_BYTES))
        return digest.hexdigest()

    def sample(self) -> dict[str, int]:
        """Checksums of a few frames by name or number, by which `holds` knows them again."""
        if self._is_folder:
            indices = _evenly_spaced(self.frame_count, SAMPLE_FRAMES)
        else:  # a video can only be read from its start
            indices = list(range(min(self.frame_count, SAMPLE_FRAMES)))
        checksums = {self._key(index): self._checksum(index) for index in indices}
        return {key: checksum for key, checksum in checksums.items() if checksum is not None}

    def holds(self, sample: dict[str, int]) -> bool:
        """Whether this has all the frames of another's sample, of which one may have been torn."""
        indices = {self._key(index): index for index in range(self.frame_count)}
        if not sample or not sample.keys() <= indices.keys():
            return False
        changed = sum(self._checksum(indices[key]) != sample[key] for key in sample)
        return changed <= (len(sample) > 2)

    def _key(self, index: int) -> str:
        return self._listing.names[index] if self._is_folder else str(index)

    def _checksum(self, index: int) -> int | None:
        with suppress(ImageError):
            return zlib.crc32(self._source.read(index).tobytes())
        return None

    def _default_start_us(self, timezone: tzinfo) -> int:
        if not self._is_folder and (parts := parts_beside(self.path)):
            own = part_named(self.path)
            assert own is not None
            periods = sum(self._periods_in(parts[n]) for n in parts if n < own.number)
            return (time_in_name(own.whole, timezone) or 0) + round(periods * SECOND_US / self.fps)
        if not self._is_folder and (stamp_us := time_in_name(self.path.name, timezone)):
            return stamp_us
        return (self._folder / self._listing.names[0]).lstat().st_mtime_ns // 1000

    def _periods_in(self, part: Path) -> float:
        """The length of another part of this recording, in frames and dropped frames."""
        if part.suffix.lower() in TIFF_SUFFIXES:
            return TiffPages(part).count
        return stated_length_s(part) * (self._source.fps or self.fps)

    def _sample_16_bit_frames(self) -> Iterator[Grey]:
        """The same frames whichever was asked for, so that a resumed replay is scaled alike."""
        for index in _evenly_spaced(self.frame_count, SAMPLE_FRAMES):
            with suppress(ImageError):
                if (grey := self._source.read(index)).dtype != np.uint8:
                    yield grey


def _open(path: Path, fps: float, timezone: tzinfo) -> tuple[Path, Listing, Source]:
    if path.is_dir():
        listing = list_frames(path, fps, timezone)
        return path, listing, ImageFiles(path, listing.names)
    if not path.exists():
        raise RigdError(f"no recording at {path}: check the path")
    suffix = path.suffix.lower()
    if suffix not in TIFF_SUFFIXES | VIDEO_SUFFIXES:
        raise RigdError(
            f"{path} is not a recording: name a folder of images, a multi-page TIFF or a video"
        )
    source = TiffPages(path) if suffix in TIFF_SUFFIXES else Video(path)
    return path.parent, Listing([path.name], None, {}), source


def _evenly_spaced(count: int, at_most: int) -> list[int]:
    """Up to `at_most` of range(count), evenly spaced."""
    return [int(index) for index in np.linspace(0, count - 1, min(count, at_most)).round()]


def _size(file: Path) -> int:
    with suppress(OSError):  # its frame will be reported as unreadable
        return file.stat().st_size
    return 0
