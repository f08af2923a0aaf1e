"""Image files of every kind, read as 8-bit grey."""

import ctypes
import functools
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import PIL._imaging
import PIL.ExifTags
import PIL.Image
import PIL.ImageFile

from rigd.errors import RigdError
from rigd.recordings.bit_depth import Grey, to_8_bits
from rigd.records import MAX_PIXELS, Image

MAX_FILE_BYTES = 8 * MAX_PIXELS + (1 << 20)  # uncompressed 16-bit colour with alpha
TIFF_SUFFIXES = frozenset({".tif", ".tiff"})
IMAGE_SUFFIXES = TIFF_SUFFIXES | {".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".pnm", ".webp"}
_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "TIFF", "WEBP")


class ImageError(RigdError):
    """A file, or one page of it, holds no usable picture."""


def is_image(path: Path | str) -> bool:
    """Whether the name is an image's. Hidden files, such as macOS's ._x.png, are not."""
    path = Path(path)
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def read_image(path: Path, bit_depth: int | None = None) -> Image:
    """The picture in a file. Without `bit_depth`, a 16-bit file is scaled by what it holds."""
    return to_8_bits(read_grey(path), bit_depth)


def decode_image(png: bytes) -> Image:
    """A stored crop. For files from elsewhere, read_image checks more."""
    pixels = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE) if png else None
    if pixels is None:
        raise ImageError("a stored crop is damaged: restore the database from a copy")
    return np.asarray(pixels, np.uint8)


def read_grey(path: Path) -> Grey:
    with decoding(path):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ImageError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB an image")
        if not path.is_file():  # a pipe would never end
            raise EOFError
        with path.open("rb") as file:
            picture = PIL.Image.open(file, formats=_FORMATS)
            check_size(*picture.size, path)
            plain = _plain_rows(picture, file)
            return _decoded(picture, file) if plain is None else plain


def _plain_rows(picture: PIL.ImageFile.ImageFile, file: io.BufferedReader) -> Image | None:
    """Uncompressed 8-bit grey is read as it lies, ten times as fast as through a decoder."""
    width, height = picture.size
    match picture.mode, picture.tile:
        case "L", [("raw", _, offset, "L")]:
            stride, direction = width, 1
        case "L", [("raw", _, offset, ("L", int(stride), int(direction)))] if stride < 2 * width:
            stride = stride or width
        case _:
            return None
    if picture.format == "TIFF" and picture.getexif().get(PIL.ExifTags.Base.Orientation, 1) != 1:
        return None
    rows = np.empty((height, stride), np.uint8)
    file.seek(offset)
    if file.readinto(rows.data) < rows.size:
        raise EOFError
    return np.ascontiguousarray(rows[::direction, :width])


def _decoded(picture: PIL.ImageFile.ImageFile, file: io.BufferedReader) -> Grey:
    is_deep_colour = picture.mode.startswith("RGB") and ";16" in str(picture.tile)
    if picture.format == "PNG":
        picture.verify()  # decoding alone skips the checksums; verifying spends the object
        picture = PIL.Image.open(file, formats=_FORMATS)
    if is_deep_colour:  # Pillow would keep only the high bytes
        file.seek(0)
        grey = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_ANYDEPTH)
        return np.asarray(grey, np.uint16)
    return grey_of(picture)


def grey_of(picture: PIL.Image.Image) -> Grey:
    if picture.mode not in ("I", "F") and not picture.mode.startswith("I;16"):
        return np.array(picture if picture.mode == "L" else picture.convert("L"))
    values = np.asarray(picture)
    if picture.mode == "F" and values.max() <= 1:
        return np.asarray(np.rint(values.clip(0) * 255), np.uint8)
    return values.clip(0, 0xFFFF).astype(np.uint16)


def check_size(width: int, height: int, name: object) -> None:
    if width * height > MAX_PIXELS:
        raise _too_large(name)


@contextmanager
def decoding(name: object) -> Iterator[None]:
    """Keep the decoders quiet, and turn whatever they raise into one line about `name`."""
    _silence_decoders()
    warnings.filterwarnings("ignore", module=r"PIL\.")
    try:
        yield
    except ImageError:
        raise
    except PIL.Image.DecompressionBombError:
        raise _too_large(name) from None
    except Exception as error:  # damaged bytes make Pillow raise nearly every kind
        cause = getattr(error, "strerror", None) or "it is truncated, damaged or not an image"
        raise ImageError(f"cannot read {name}: {cause}") from error


def _too_large(name: object) -> ImageError:
    return ImageError(f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels: crop it")


@functools.cache
def _silence_decoders() -> None:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    # The libtiff inside Pillow prints each error that Pillow then raises.
    ctypes.CDLL(PIL._imaging.__file__).TIFFSetErrorHandler(None)
