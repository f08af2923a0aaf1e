"""Where a recording keeps its pictures: in files of their own, a video or a TIFF."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from rigd.errors import RigdError
from rigd.recordings.bit_depth import Grey
from rigd.recordings.images import read_grey
from rigd.recordings.tiff import is_stack
from rigd.records import Floats


class Source(Protocol):
    count: int
    fps: float | None  # its own rate, if it states one
    places: Floats  # each frame's time after the first, in periods of the rate
    readers: int  # how many threads read ahead

    def read(self, index: int) -> Grey:
        """The picture at this position. Raises ImageError, which names the file or page."""

    def close(self) -> None:
        """Close the file. The next read opens it again."""


class ImageFiles:
    fps: float | None = None

    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        self._folder, self._names = folder, names
        self.count, self.places = len(names), np.arange(len(names), dtype=float)
        # Handing an uncompressed file to another thread costs more than reading it.
        self.readers = 0 if names[0].lower().endswith((".bmp", ".pgm")) else 2
        if is_stack(folder / names[0]):
            raise RigdError(f"{folder / names[0]} holds several frames: name it, not its folder")

    def read(self, index: int) -> Grey:
        return read_grey(self._folder / self._names[index])

    def close(self) -> None:
        pass
