"""Arithmetic on boxes."""

from collections.abc import Sequence

import numpy as np

from rigd.records import Box


def region(box: Box) -> tuple[slice, slice]:
    """The index that cuts `box` out of an image."""
    x, y, width, height = box
    return slice(y, y + height), slice(x, x + width)


def grown(box: Box, margin: int, shape: tuple[int, ...]) -> Box:
    """`box` with a margin on each side, cut at the border of an image of that shape.

    >>> grown(Box(10, 50, 5, 5), 30, (60, 100))
    Box(x=0, y=20, width=45, height=40)
    """
    x, y, width, height = box
    left, top = max(0, x - margin), max(0, y - margin)
    right, bottom = min(shape[1], x + width + margin), min(shape[0], y + height + margin)
    return Box(left, top, right - left, bottom - top)


def is_cut(box: Box, shape: tuple[int, ...], masks: Sequence[Box]) -> bool:
    """Whether `box` touches the image's border or a masked region."""
    x, y, width, height = box
    if x == 0 or y == 0 or x + width == shape[1] or y + height == shape[0]:
        return True
    return any(
        m.x - width <= x <= m.x + m.width and m.y - height <= y <= m.y + m.height for m in masks
    )


def room_px(box: Box, shape: tuple[int, ...], masks: Sequence[Box]) -> int:
    """The area over which a box of this size could move and still be seen whole.

    >>> room_px(Box(0, 0, 10, 10), (110, 210), [Box(0, 0, 210, 20)])
    16000
    """
    across, down = shape[1] - box.width, shape[0] - box.height
    if not masks:
        return across * down
    # Each mask rules out a rectangle of corners. Their edges cut the plane into a few cells.
    left, top, width, height = np.transpose(masks)
    spans_x = np.clip([left - box.width, left + width], 0, across)
    spans_y = np.clip([top - box.height, top + height], 0, down)
    xs, ys = np.unique(spans_x)[:, None], np.unique(spans_y)[:, None]
    in_x = (xs[:-1] >= spans_x[0]) & (xs[1:] <= spans_x[1])
    in_y = (ys[:-1] >= spans_y[0]) & (ys[1:] <= spans_y[1])
    return across * down - int(np.diff(ys[:, 0]) @ (in_y @ in_x.T) @ np.diff(xs[:, 0]))
