"""Image files of every kind, read as 8-bit grey."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from stat import S_ISREG
from threading import RLock

import cv2
import numpy as np
import PIL.Image
import PIL.ImageFile
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFile, TiffPage

from rigd.errors import RigdError
from rigd.recordings.bit_depth import Grey, to_8_bits
from rigd.records import MAX_PIXELS, Image

MAX_FILE_BYTES = 8 * MAX_PIXELS + (1 << 20)  # uncompressed 16-bit colour with alpha
TIFF_SUFFIXES = frozenset({".tif", ".tiff"})
IMAGE_SUFFIXES = TIFF_SUFFIXES | {".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".pnm", ".webp"}
_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "WEBP")


class ImageError(RigdError):
    """A file, or one page of it, holds no usable picture."""


def is_image(path: Path | str) -> bool:
    """Whether the name is an image's. Hidden files, such as macOS's ._x.png, are not."""
    name = str(path).rpartition("/")[2].lower()  # a Path would double the time to list a folder
    return name[name.rfind(".") :] in IMAGE_SUFFIXES and not name.startswith(".")


def read_image(path: Path, bit_depth: int | None = None) -> Image:
    """The picture in a file. Without `bit_depth`, a 16-bit file is scaled by what it holds."""
    return to_8_bits(read_grey(path), bit_depth)


def decode_image(png: bytes) -> Image:
    """The pixels of a crop's PNG from the database. Users' files go through `read_image`."""
    pixels = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE) if png else None
    if pixels is None:
        raise ImageError("a stored crop is damaged: restore the database from a copy")
    return np.asarray(pixels, np.uint8)


def read_grey(path: Path) -> Grey:
    """The picture in a file, as (rows, columns) of 8 or 16 bits. Raises ImageError."""
    with decoding(path):
        if (status := path.stat()).st_size > MAX_FILE_BYTES:
            raise ImageError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB an image")
        if not S_ISREG(status.st_mode):  # a pipe would never end
            raise EOFError
        with path.open("rb") as file:
            if file.peek().startswith((b"II", b"MM")):
                with TiffFile(file) as tiff:
                    return read_tiff_page(tiff.pages.first, path)
            picture = PIL.Image.open(file, formats=_FORMATS)
            check_size(*picture.size, path)
            uncompressed = _read_uncompressed(picture, file)
            return _decode(picture, file) if uncompressed is None else uncompressed


def read_tiff_page(page: TiffPage, name: object, lock: "RLock | None" = None) -> Grey:
    """One page as (rows, columns) of grey, upright and with 0 for black. `lock` guards its file."""
    check_size(page.imagewidth, page.imagelength * page.imagedepth, name)
    values = page.asarray(squeeze=False, lock=lock, maxworkers=1)
    values = np.dstack(list(values[:, 0])) if len(values) > 1 else values[0, 0]  # samples last
    if page.colormap is not None and page.photometric == PHOTOMETRIC.PALETTE:
        values = (page.colormap.T >> 8).astype(np.uint8)[values[..., 0]]
    elif page.photometric == PHOTOMETRIC.MINISWHITE:
        values = ~values
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        values = ~values[..., :3] - np.minimum(~values[..., :3], values[..., 3:4])  # less black ink
    is_luma = page.photometric == PHOTOMETRIC.YCBCR and page.compression != COMPRESSION.JPEG
    is_grey = is_luma or values.shape[2] < 3
    grey = values[..., 0] if is_grey else cv2.cvtColor(values, cv2.COLOR_RGB2GRAY)
    turn = page.tags.valueof("Orientation", 1)  # 1 to 8, as TIFF 6.0 numbers them
    grey = np.flip(grey.T if turn > 4 else grey, [(), (1,), (0, 1), (0,)][(turn - 1) % 4])
    is_plain = grey.dtype in (np.uint8, np.uint16)
    return np.ascontiguousarray(grey) if is_plain else _grey_of(PIL.Image.fromarray(grey))


def _read_uncompressed(picture: PIL.ImageFile.ImageFile, file: io.BufferedReader) -> Image | None:
    """Uncompressed 8-bit grey is read as it lies, ten times as fast as through a decoder."""
    width, height = picture.size
    match picture.mode, picture.tile:
        case "L", [("raw", _, offset, "L")]:
            stride, direction = width, 1
        case "L", [("raw", _, offset, ("L", int(stride), int(direction)))] if stride < 2 * width:
            stride = stride or width
        case _:
            return None
    rows = np.empty((height, stride), np.uint8)
    file.seek(offset)
    if file.readinto(rows.data) < rows.size:
        raise EOFError
    return np.ascontiguousarray(rows[::direction, :width])


def _decode(picture: PIL.ImageFile.ImageFile, file: io.BufferedReader) -> Grey:
    layout = picture.tile[0].args if picture.tile else None
    if picture.format == "PNG":
        picture.verify()  # decoding alone skips the checksums; verifying spends the object
        picture = PIL.Image.open(file, formats=_FORMATS)
    match picture.format, layout:
        case "PPM", (_, int(white)) if white > 0xFF:  # which Pillow rescales a pixel at a time
            grey = _decode_16_bits(file)
            if white == 0xFFFF:  # writers put this whatever the depth
                return grey
            return (np.minimum(grey, white).astype(np.uint32) * 256 // (white + 1)).astype(np.uint8)
        case "PNG", "LA;16B" | "RGB;16B" | "RGBA;16B":  # of which Pillow keeps only the high bytes
            return _decode_16_bits(file)
    return _grey_of(picture)


def _decode_16_bits(file: io.BufferedReader) -> Grey:
    file.seek(0)
    grey = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_ANYDEPTH)
    return np.asarray(grey, np.uint16)


def _grey_of(picture: PIL.Image.Image) -> Grey:
    """A picture of any mode as 8 or 16-bit grey. Floats up to 1 are shares of white."""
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
    logging.getLogger("tifffile").disabled = True
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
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
