"""The frames of a video, and the time that the file gives to each."""

import os
from pathlib import Path

import cv2
import numpy as np

from rigd.errors import RigdError
from rigd.recordings.bit_depth import Grey
from rigd.recordings.images import ImageError, check_size, decoding
from rigd.records import Floats

VIDEO_SUFFIXES = frozenset(
    {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm", ".wmv"}
)
COARSEST_TICK_S = 0.00101  # Matroska rounds times to milliseconds


class Video:
    """If the file is cut short, its last frame is unreadable."""

    readers = 1

    def __init__(self, path: Path) -> None:
        self._path = path
        self._video: cv2.VideoCapture | None = None
        self._next = 0
        # Most containers only estimate their length; counting packets is exact, and quick.
        packets, times_ms = _open_packets(path), []
        while packets.grab():
            times_ms.append(packets.get(cv2.CAP_PROP_POS_MSEC))
        self.count = len(times_ms)
        self.fps, self.places = rate_and_places(
            np.sort(times_ms) / 1000, packets.get(cv2.CAP_PROP_FPS)
        )
        stated = stated_length_s(path) * (self.fps or 0)
        self._missing = round(stated - self.places.max(initial=0)) - 1

    def read(self, index: int) -> Grey:
        if index == self.count - 1 and self._missing > 1:  # half a frame may decode, as garbage
            raise ImageError(f"{self._path} is cut short by {self._missing} frames")
        if self._video is None or index < self._next:
            self._video, self._next = _open(self._path), 0
        for _ in range(index - self._next):  # seeking is inexact in most formats
            self._video.grab()
        self._next = index + 1
        decoded, pixels = self._video.read()
        if not decoded:
            raise ImageError(f"cannot read frame {index} of {self._path}: it is damaged")
        return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), np.uint8)

    def close(self) -> None:
        self._video = None


def rate_and_places(times_s: Floats, stated_fps: float) -> tuple[float | None, Floats]:
    """The rate between gaps, and each frame's time after the first in periods of that rate.

    An MP4 states only its mean rate, gaps included. Times that differ from an even rate by no more
    than their rounding are put back on it, or the rounding would show in the fall speeds.

    >>> rate_and_places(np.array([0, 0.033, 0.067, 0.167]), 30.0)
    (30.0, array([0., 1., 2., 5.]))
    >>> rate_and_places(np.array([0, 0.1, 0.2, 0.7]), 5.0)
    (10.0, array([0., 1., 2., 7.]))
    """
    steps_s = np.diff(times_s)
    if not len(steps_s) or steps_s.min() <= 0:  # the file has no times to speak of
        is_plausible = 0 < stated_fps <= 10_000
        return stated_fps if is_plausible else None, np.arange(len(times_s), dtype=float)
    usual_s = np.quantile(steps_s, 0.5, method="lower")
    own_fps = round(float(1 / steps_s[np.abs(steps_s / usual_s - 1) <= 0.5].mean()), 6)
    for fps in (stated_fps, own_fps):
        places = (times_s - times_s[0]) * fps
        is_even = np.abs(places - places.round()).max() <= min(COARSEST_TICK_S * fps, 0.4)
        if is_even and abs(fps / own_fps - 1) < 0.1:
            return fps, places.round()
    return own_fps, places


def stated_length_s(path: Path) -> float:
    """How long the file's header says that it lasts; 0 if it does not say. Reads one frame."""
    packets = _open_packets(path)
    fps, periods = packets.get(cv2.CAP_PROP_FPS), packets.get(cv2.CAP_PROP_FRAME_COUNT)
    if path.suffix.lower() in (".mkv", ".webm") and packets.grab():
        periods -= packets.get(cv2.CAP_PROP_PTS)  # these state when they end
    return max(0, periods / fps) if fps > 0 else 0


def _open_packets(path: Path) -> cv2.VideoCapture:
    """Open the file for reading its frames without decoding them."""
    packets = _open(path, cv2.CAP_PROP_FORMAT, -1)
    if not packets.isOpened():
        raise RigdError(f"cannot read {path}: it is truncated, damaged or not a video")
    width, height = map(packets.get, (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
    check_size(int(width), int(height), path)
    return packets


def _open(path: Path, *options: int) -> cv2.VideoCapture:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # quiet
    with decoding(path):
        name = os.fsencode(path.absolute())  # as bytes, any name will do; absolute, none is a URL
        return cv2.VideoCapture(name, cv2.CAP_FFMPEG, options)  # type: ignore[call-overload,no-any-return]
