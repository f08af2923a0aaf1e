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
        for number, (peak, left, top, right, bottom) in enumerate(rows):
            if peak >= distinct:
                component = Component(window, labels, number, (left, top, right + 1, bottom + 1))
                if _lies_in_patch(component):
                    components.append(component)
    return components


def _lies_in_patch(component: Component) -> bool:
    """A window may take in part of another patch, whose components are not its own."""
    window, labels, number, (_, top, _, _) = component
    if window.patch is None:
        return True
    x, y = window.x + int((labels[top] == number).argmax()), window.y + top
    return cv2.pointPolygonTest(window.patch, (x // TILE_PX, y // TILE_PX), False) >= 0


@compiled
def peaks_and_extents(excess: Image, labels: Labels, count: int) -> Labels:
    """For each label, its highest excess and its left, top, right and bottom pixel: (count, 5)."""
    height, width = labels.shape
    found = np.zeros((count, 5), np.int32)
    for row in found:
        row[1], row[2] = width, height
    for y in range(height):
        for x in range(width):
            label = labels[y, x]
            if label:
                found[label, 0] = max(found[label, 0], excess[y, x])
                found[label, 1] = min(found[label, 1], x)
                found[label, 2] = min(found[label, 2], y)
                found[label, 3] = max(found[label, 3], x)
                found[label, 4] = y
    return found
