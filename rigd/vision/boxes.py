"""Arithmetic on boxes."""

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
