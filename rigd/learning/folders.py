"""Finding images on disk."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from natsort import natsorted

from rigd.classes import CLASSES, LABELS
from rigd.errors import RigdError
from rigd.recordings.images import is_image

log = logging.getLogger(__name__)

_FOLDER_NAMES = {name: row.label for row in CLASSES for name in (row.label, *row.folders)}


def images_at(paths: Sequence[Path]) -> list[Path]:
    """Each file as given, and the images in and below each folder."""
    found = []
    for path in paths:
        if not path.exists():
            raise RigdError(f"there is no {path}: name an image, or a folder of them")
        if not (images := natsorted(_images_below(path)) if path.is_dir() else [path]):
            raise RigdError(f"{path} holds no images: name a folder of PNG, TIFF or JPEG crops")
        found += images
    return found


def labelled_images(folder: Path) -> list[tuple[Path, str]]:
    """The images in a folder's class folders, with their labels, in natural order."""
    classes = {path: label_of(path.name) for path in natsorted(_visible(folder)) if path.is_dir()}
    if not any(classes.values()):
        raise RigdError(
            f"{folder} has no class folders: put the images in {', '.join(LABELS)} inside it"
        )
    found = []
    for path, label in classes.items():
        if label:
            found += [(image, label) for image in natsorted(_images_below(path), key=str)]
        else:
            log.warning("left out %s, which is neither %s", path, " nor ".join(LABELS))
    return found


def label_of(folder_name: str) -> str | None:
    """The class that a folder is named for, whatever its case, number or punctuation.

    >>> label_of("Graupel"), label_of("01_snow-flakes"), label_of("Snow"), label_of("not graupel")
    ('graupel', 'snowflake', 'snowflake', None)
    """
    letters = "".join(filter(str.isalpha, folder_name.casefold()))
    return _FOLDER_NAMES.get(letters.removesuffix("s"))


def _visible(folder: Path) -> Iterator[Path]:
    # Archives made on a Mac and folders served by a NAS hold thumbnails under these names.
    hidden = (".", "__MACOSX", "@eaDir")
    return (path for path in folder.iterdir() if not path.name.startswith(hidden))


def _images_below(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link that leads back up
        return
    for path in _visible(folder):
        if path.is_dir():
            yield from _images_below(path, (*above, real))
        elif is_image(path):
            yield path
