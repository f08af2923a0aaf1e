"""The pages of a multi-page TIFF."""

import mmap
import re
import struct
from contextlib import suppress
from pathlib import Path
from typing import Self

import PIL.Image

from rigd.errors import RigdError
from rigd.recordings.bit_depth import Grey
from rigd.recordings.images import ImageError, check_size, decoding, grey_of

MAP_NORESERVE = 0x4000  # or a file larger than memory could not be mapped
DESCRIPTION_TAG = 270


class TiffPages:
    """To reach a page, libtiff walks through all the others. So each is opened as the first."""

    fps: float | None = None
    readers = 2

    def __init__(self, path: Path) -> None:
        self._path = path
        with decoding(path), PIL.Image.open(path, formats=["TIFF"]) as tiff:
            check_size(*tiff.size, path)
            stated = re.match(r"ImageJ=.*\nimages=(\d+)", str(tiff.getexif().get(DESCRIPTION_TAG)))
            with _PrivateView.of(path) as view:
                self._offsets = view.page_offsets()
        self.count = len(self._offsets)
        if stated and int(stated[1]) > self.count == 1:
            raise RigdError(f"{path} is ImageJ's own kind of stack: save it as an image sequence")

    def read(self, index: int) -> Grey:
        name = f"page {index + 1} of {self._path}"
        with decoding(name), _PrivateView.of(self._path) as view:
            view.start_at(self._offsets[index])
            page = PIL.Image.open(view, formats=["TIFF"])  # type: ignore[arg-type]
            check_size(*page.size, name)
            return grey_of(page)

    def close(self) -> None:
        pass


def is_stack(path: Path) -> bool:
    """Whether the file has a second page that is no mere thumbnail."""
    with suppress(ImageError), decoding(path), PIL.Image.open(path, formats=["TIFF"]) as tiff:
        size = tiff.size
        tiff.seek(1)
        return tiff.size == size
    return False


class _PrivateView(mmap.mmap):
    """A TIFF file in memory. What is written to it never reaches the disk."""

    @classmethod
    def of(cls, path: Path) -> Self:
        with path.open("rb") as file:
            return cls(file.fileno(), 0, mmap.MAP_PRIVATE | MAP_NORESERVE)

    def getvalue(self) -> Self:
        """Pillow asks for this, and would otherwise read the whole file for every page."""
        return self

    def page_offsets(self) -> list[int]:
        """Where the chain of pages is cut, the last offset leads to an unreadable one."""
        pointer, tag_count, tag_bytes = self._layout()
        offsets: dict[int, None] = {}
        at = pointer.size
        with suppress(struct.error, OverflowError):
            while (offset := pointer.unpack_from(self, at)[0]) and offset not in offsets:
                offsets[offset] = None
                at = offset + tag_count.size + tag_bytes * tag_count.unpack_from(self, offset)[0]
        return list(offsets)

    def start_at(self, offset: int) -> None:
        pointer, _, _ = self._layout()
        pointer.pack_into(self, pointer.size, offset)

    def _layout(self) -> tuple[struct.Struct, struct.Struct, int]:
        order = "<" if self[:2] == b"II" else ">"
        pointer, tag_count, tag_bytes = ("Q", "Q", 20) if b"+" in self[2:4] else ("I", "H", 12)
        return struct.Struct(order + pointer), struct.Struct(order + tag_count), tag_bytes
