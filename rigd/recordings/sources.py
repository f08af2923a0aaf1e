"""Where a recording keeps its pictures: in files of their own, a video, or (tiff.py) a TIFF."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from rigd.errors import RigdError
from rigd.recordings.bit_depth import Grey
from rigd.recordings.images import ImageError, check_size, decoding, read_grey
from rigd.recordings.tiff import is_stack

VIDEO_SUFFIXES = frozenset(
    {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm", ".wmv"}
)


class Source(Protocol):
    count: int
    fps: float | None  # its own rate, if it states one
    readers: int  # how many threads read ahead

    def read(self, index: int) -> Grey:
        """The picture at this position. Raises ImageError, which names the file or page."""

    def close(self) -> None:
        """Close the file. The next read opens it again."""


class ImageFiles:
    fps: float | None = None

    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        self._folder, self._names = folder, names
        self.count = len(names)
        # Handing an uncompressed file to another thread costs more than reading it.
        self.readers = 0 if names[0].lower().endswith((".bmp", ".pgm")) else 2
        if is_stack(folder / names[0]):
            raise RigdError(f"{folder / names[0]} holds several frames: name it, not its folder")

    def read(self, index: int) -> Grey:
        return read_grey(self._folder / self._names[index])

    def close(self) -> None:
        pass


class Video:
    readers = 1

    def __init__(self, path: Path) -> None:
        self._path = path
        self._video: cv2.VideoCapture | None = None
        self._next = 0
        # Most containers only estimate their length; counting packets is exact, and quick.
        packets = self._open(cv2.CAP_PROP_FORMAT, -1)
        if not packets.isOpened():
            raise RigdError(f"cannot read {path}: it is truncated, damaged or not a video")
        width, height = map(packets.get, (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
        check_size(int(width), int(height), path)
        fps, stated = packets.get(cv2.CAP_PROP_FPS), packets.get(cv2.CAP_PROP_FRAME_COUNT)
        self.fps = fps if 0 < fps <= 10_000 else None
        self.count = sum(iter(packets.grab, False))
        packets.release()
        self._missing = int(stated) - self.count

    def read(self, index: int) -> Grey:
        if index == self.count - 1 and self._missing > 1:  # half a frame may decode, as garbage
            raise ImageError(f"{self._path} is cut short by {self._missing} frames")
        if self._video is None or index < self._next:
            self._video, self._next = self._open(), 0
        for _ in range(index - self._next):  # seeking is inexact in most formats
            self._video.grab()
        self._next = index + 1
        decoded, pixels = self._video.read()
        if not decoded:
            raise ImageError(f"cannot read frame {index} of {self._path}: it is damaged")
        return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), np.uint8)

    def close(self) -> None:
        self._video = None

    def _open(self, *options: int) -> cv2.VideoCapture:
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # quiet
        with decoding(self._path):
            # As bytes, any name will do; absolute, none is taken for a URL.
            name = os.fsencode(self._path.absolute())
            return cv2.VideoCapture(name, cv2.CAP_FFMPEG, options)  # type: ignore[call-overload,no-any-return]
