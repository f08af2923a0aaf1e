"""Connected-component labelling that compiled code can call.

It gives what scikit-image's `label` and `regionprops` give. OpenCV's labelling is as quick, but a
call from Python for each particle costs a fast camera's frames.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
from rigd.records import Image

Labels = NDArray[np.int32]
Extent = tuple[int, int, int, int]  # left, top, and one past right and bottom


class Region(NamedTuple):
    number: int
    extent: Extent
    first_x: int  # in its top row
    peak: int


@compiled
def regions(binary: Image, levels: Image) -> tuple[Labels, list[Region]]:
    """The 8-connected regions, numbered from 1 in reading order, each with its highest level."""
    runs, joined = _joined_runs(binary)
    labels, numbers = np.zeros(binary.shape, np.int32), np.empty(len(runs), np.int32)
    found = [Region(0, (0, 0, 0, 0), 0, 0) for _ in range(0)]
    for run, (y, start, stop) in enumerate(runs):
        if joined[run] == run:
            found.append(Region(len(found) + 1, (start, y, stop, y + 1), start, 0))
            numbers[run] = len(found)
        else:
            numbers[run] = numbers[joined[run]]
        number, (left, top, right, _), first_x, peak = found[numbers[run] - 1]
        for x in range(start, stop):
            labels[y, np.uint64(x)], peak = number, max(peak, levels[y, np.uint64(x)])
        extent = min(left, start), top, max(right, stop), y + 1
        found[number - 1] = Region(number, extent, first_x, peak)
    return labels, found


@compiled
def _joined_runs(binary: Image) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each run of lit pixels as y, start and stop; and an earlier run of its region, or itself."""
    height, width = binary.shape
    pixels, most = binary.ravel(), height
    for i in range(len(pixels) - 1):
        most += pixels[i] < pixels[i + 1]
    runs, joined = np.empty((most, 3), np.int64), np.arange(most)
    count = above = 0
    for y in range(height):
        first, x = count, _next(binary[y], 0, 1)
        while x < width:
            stop = _next(binary[y], x, 0)
            runs[count, 0], runs[count, 1], runs[count, 2] = y, x, stop
            while above < first and runs[above, 2] < x:
                above += 1
            for other in range(above, first):
                if runs[other, 1] > stop:
                    break
                one, another = _earliest(joined, count), _earliest(joined, other)
                joined[max(one, another)] = min(one, another)
            count, x = count + 1, _next(binary[y], stop, 1)
        above = first
    return runs[:count], joined


@compiled
def _next(row: Image, x: int, value: int) -> int:
    while x < len(row) and row[np.uint64(x)] != value:
        x += 1
    return x


@compiled
def _earliest(joined: NDArray[np.int64], run: int) -> int:
    while joined[run] != run:
        joined[run] = joined[joined[run]]
        run = joined[run]
    return run
