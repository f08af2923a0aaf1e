"""Step 2: connected-component labelling, which tells one particle's pixels from another's."""

from collections.abc import Iterable
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
from rigd.records import Image
from rigd.vision.binarize import TILE_PX, Window
from rigd.vision.noise import Levels

Labels = NDArray[np.int32]
Extent = tuple[int, int, int, int]  # left, top, and one past right and bottom


class Component(NamedTuple):
    """The pixels of a window at which `labels == number`."""

    window: Window
    labels: Labels
    number: int
    extent: Extent


def label(windows: Iterable[Window], levels: Levels) -> list[Component]:
    """The 8-connected components whose brightest pixel stands well clear of the noise."""
    components, distinct = [], levels.distinct
    for window in windows:
        count, labels = cast(tuple[int, Labels], cv2.connectedComponents(window.binary))
        rows = peaks_and_extents(window.excess, labels, count).tolist()
        for number, (peak, left, top, right, bottom, first_x) in enumerate(rows):
            if peak >= distinct and _lies_in_patch(window, first_x, top):
                extent = left, top, right + 1, bottom + 1
                components.append(Component(window, labels, number, extent))
    return components


def _lies_in_patch(window: Window, x: int, y: int) -> bool:
    """A window may take in part of another patch, whose components are not its own."""
    tile = (window.x + x) // TILE_PX, (window.y + y) // TILE_PX
    return window.patch is None or cv2.pointPolygonTest(window.patch, tile, False) >= 0


@compiled
def peaks_and_extents(excess: Image, labels: Labels, count: int) -> Labels:
    """(count, 6): each label's highest excess, left, top, right, bottom, and first pixel's x."""
    height, width = labels.shape
    found, seen = np.zeros((count, 6), np.int32), np.zeros(count, np.bool_)
    for y in range(height):
        # A pass for each label in the row, nearly always one, has no branch and is vectorised.
        label = _highest_below(labels[y], np.int32(count))
        while label:
            peak, right, from_right = np.int32(0), np.int32(0), np.int32(0)
            for x in range(width):
                is_own = np.int32(labels[y, x] == label)
                peak = max(peak, np.int32(is_own * excess[y, x]))
                right = max(right, np.int32(is_own * np.int32(x)))
                from_right = max(from_right, np.int32(is_own * np.int32(width - x)))
            if not seen[label]:
                seen[label], found[label, 2] = True, y
                found[label, 1] = found[label, 5] = width - from_right
            found[label, 0] = max(found[label, 0], peak)
            found[label, 1] = min(found[label, 1], width - from_right)
            found[label, 3], found[label, 4] = max(found[label, 3], right), y
            label = _highest_below(labels[y], label)
    return found


@compiled
def _highest_below(labels: Labels, limit: np.int32) -> np.int32:
    highest = np.int32(0)
    for x in range(len(labels)):
        highest = max(highest, np.int32(labels[x] * (labels[x] < limit)))
    return highest
