"""The PNG writer for crops and frames, three times as fast as OpenCV writes them and as small."""

import struct
from typing import cast

import cv2
from isal import igzip_lib, isal_zlib

from rigd.records import Image

SIGNATURE = b"\x89PNG\r\n\x1a\n"


def encode_png(pixels: Image) -> bytes:
    return png_of(scanlines(pixels))


def scanlines(pixels: Image) -> Image:
    """A copy in which each row starts with 0, for no filter: none shrinks sensor noise."""
    return cast(Image, cv2.copyMakeBorder(pixels, 0, 0, 1, 0, cv2.BORDER_CONSTANT))


def png_of(rows: Image) -> bytes:
    """8-bit grey, from its `scanlines`."""
    header = struct.pack(">IIBBBBB", rows.shape[1] - 1, len(rows), 8, 0, 0, 0, 0)
    # Nor does noise repeat, so looking back further than for runs only costs time and bytes.
    packed = igzip_lib.compress(rows.data, 1, igzip_lib.COMP_ZLIB, hist_bits=1)
    return SIGNATURE + _chunk(b"IHDR" + header) + _chunk(b"IDAT" + packed) + _chunk(b"IEND")


def _chunk(body: bytes) -> bytes:
    return (len(body) - 4).to_bytes(4) + body + isal_zlib.crc32(body).to_bytes(4)
