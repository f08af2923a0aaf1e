"""Step 2: connected-component labelling, which tells one particle's pixels from another's."""

from collections.abc import Sequence
from typing import NamedTuple

from rigd.compiled import compiled, held_list
from rigd.records import Image
from rigd.vision.binarize import TILE_PX, Window
from rigd.vision.regions import Labels, Region, regions


class Component(NamedTuple):
    """One region of a window, whose corner and light these are."""

    x: int
    y: int
    light: Image
    labels: Labels
    region: Region


@compiled
def label(windows: Sequence[Window], distinct: int) -> Sequence[Component]:
    """The 8-connected components whose brightest pixel passes the threshold by `distinct`."""
    components = held_list()
    for x, y, light, excess, binary, patches, patch in windows:
        labels, found = regions(binary, excess)
        for region in found:
            # A window may take in part of another patch, whose components are not its own.
            tile = (y + region.extent[1]) // TILE_PX, (x + region.first_x) // TILE_PX
            if region.peak >= distinct and patches[tile] == patch:
                components.append(Component(x, y, light, labels, region))
    return components
