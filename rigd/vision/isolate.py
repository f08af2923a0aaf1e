"""Measure the particle in a crop, with the code that measures it in a frame."""

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.records import Box, Image, Particle
from rigd.vision.binarize import TILE_PX, windows_on
from rigd.vision.crop import crop
from rigd.vision.label import label
from rigd.vision.measure import measure
from rigd.vision.noise import LEAST_FAINT_LEVEL, PLAIN_CONTRAST, levels_of
from rigd.vision.prepare import comb_strengths, from_field, lit_field


def isolate(image: Image, box: Box | None = None) -> Particle | None:
    """The particle that the crop is of: the one in `box`, else the one that it is centred on.

    The crop may be tight or have a margin. With no other frames to learn from, its background
    is taken to be even, at the level of its border. It may be backlit, and interlaced.
    """
    image = _prepared(image, box)
    border = _border(image)
    # A particle may fill much of a tight crop's border, so the brighter part is left out.
    dark = int(np.partition(border, border.size // 4)[border.size // 4])
    contrast = int(image.max()) - dark
    levels = levels_of(border[border <= dark + max(LEAST_FAINT_LEVEL, contrast // 6)])
    # A crop is known to hold a particle, so it may be fainter than a frame would allow.
    levels = levels._replace(least=min(max(contrast // 8, 2), LEAST_FAINT_LEVEL))
    image, nothing = image.copy(), np.zeros(image.shape, np.uint8)  # as the kernel is compiled for
    everywhere = np.ones(image[::TILE_PX, ::TILE_PX].shape, np.uint8)
    windows = windows_on(everywhere, image, nothing, nothing, levels.offset, levels.faint)
    found = measure(crop(label(windows, levels.distinct), levels.faint, levels.white))
    if box is not None:
        return min(found, key=lambda particle: _distance(particle.box, box), default=None)
    return max(found, key=lambda particle: _prominence(particle, image.shape), default=None)


def _prepared(image: Image, box: Box | None) -> Image:
    """The crop as its frame would be prepared, by what the crop alone shows."""
    fields = [cv2.mean(image[field::2])[0] for field in (0, 1)] if len(image) > 3 else [0, 0]
    if max(fields) > 2 * min(fields) + PLAIN_CONTRAST:  # a flash lit one field of a backlight
        image = from_field(image, int(fields[1] > fields[0]))
    if _is_backlit(image):
        image = 255 - image
    own = image if box is None else image[box.y // 2 * 2 :, box.x :][: box.height + 1, : box.width]
    # In a comb, most of the light stands above the rows on both sides.
    if max(comb_strengths(own)) <= cv2.sumElems(own - own.min())[0] / 4:
        return image
    return from_field(image, lit_field(own, 0))


def _is_backlit(image: Image) -> bool:
    """Whether the border is bright, and what lies within is darker rather than brighter."""
    border = _border(image)
    # A bright particle may fill a tight crop's border, but hardly its corners too.
    corners = np.sort(image[[0, 0, -1, -1], [0, -1, 0, -1]])
    if min(corners[1], np.median(border)) < 1.5 * PLAIN_CONTRAST:
        return False
    ground = (int(corners[1]) + int(corners[2])) // 2
    darker, brighter = (np.maximum(side * (ground - image.astype(int)), 0) ** 3 for side in (1, -1))
    return bool(darker.sum() > 2 * brighter.sum() and darker.max() > PLAIN_CONTRAST**3)


def _border(image: Image) -> NDArray[np.int16]:
    return np.concatenate((image[0], image[-1], image[:, 0], image[:, -1]), dtype=np.int16)


def _distance(one: Box, other: Box) -> int:
    return sum(abs(a - b) for a, b in zip(one, other, strict=True))


def _prominence(particle: Particle, shape: tuple[int, ...]) -> float:
    """Large and central wins. A crop's own particle has equal margins; a neighbour has not."""
    x, y, width, height = particle.box
    lopsided_px = abs(2 * x + width - shape[1]) + abs(2 * y + height - shape[0])
    return particle.pixel_count / (1 + (lopsided_px / 16) ** 4)
