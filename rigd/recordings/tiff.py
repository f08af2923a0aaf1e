"""The pages of a multi-page TIFF, read by tifffile."""

import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
from tifffile import TiffFile

from rigd.recordings.bit_depth import Grey
from rigd.recordings.images import ImageError, check_size, decoding, read_tiff_page

MOST_PAGES = 2_000_000
SMALLEST_PAGE_BYTES = 64


class TiffPages:
    """A stack of frames. If the file is cut short, one unreadable frame stands for the rest."""

    fps: float | None = None
    readers = 2

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.RLock()
        self._tiff: TiffFile | None = None
        with decoding(path), TiffFile(path) as tiff:
            check_size(tiff.pages.first.imagewidth, tiff.pages.first.imagelength, path)
            with suppress(IndexError):  # len() never returns from a long loop of pages
                tiff.pages.get(min(MOST_PAGES, tiff.filehandle.size // SMALLEST_PAGE_BYTES))
                raise ImageError(f"{path} is damaged, or has over {MOST_PAGES} pages: split it")
            tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
            is_cut = tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize)
            self.count = len(tiff.pages) + is_cut
            if (tiff.imagej_metadata or {}).get("images", 1) > self.count == 1:
                raise ImageError(f"{path} is ImageJ's own kind of stack: save an image sequence")
        self.places = np.arange(self.count, dtype=float)

    def read(self, index: int) -> Grey:
        name = f"page {index + 1} of {self._path}"
        with decoding(name):
            with self._lock:  # threads share the file, and only decompress side by side
                self._tiff = self._tiff or TiffFile(self._path)
                page = self._tiff.pages.get(index).aspage()
            return read_tiff_page(page, name, self._lock)

    def close(self) -> None:
        if self._tiff:
            self._tiff.close()
        self._tiff = None


def is_stack(path: Path) -> bool:
    """Whether the file is a TIFF with a second page as large as its first."""
    with suppress(ImageError), decoding(path), TiffFile(path) as tiff:
        return tiff.pages[1].shape == tiff.pages[0].shape
    return False
