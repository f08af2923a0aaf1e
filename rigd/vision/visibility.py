"""The map of what can be seen: a grid of cells, of which the unclear leave the sample volume."""

from collections.abc import Iterable, Sequence
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.errors import RigdError
from rigd.records import CUTOUT_PAD_PX, Box, Floats, Image, Particle
from rigd.vision.boxes import grown
from rigd.vision.noise import PLAIN_CONTRAST

Cells = NDArray[np.bool_]

CELL_PX = 8
LEAST_OPAQUE_CELLS = 36  # with the margin. Leaving out every speck would leave no room for flakes
LOOK_US = 95_000  # between looks at the least, in which the snow in view is replaced
REMEMBERED_LOOKS = 200
SPARE_LOOKS, SNOW_FACTOR = 8, 5  # by which a cell may be lit more often than snow explains


class Visibility:
    """Each grid is a (rows, columns) array of bool, with a cell to CELL_PX × CELL_PX pixels."""

    def __init__(self, shape: tuple[int, ...], masks: Sequence[Box]) -> None:
        self.shape = shape
        self.masked = np.zeros((-(-shape[0] // CELL_PX), -(-shape[1] // CELL_PX)), bool)
        for mask in masks:
            if mask.x >= shape[1] or mask.y >= shape[0]:
                raise RigdError(
                    f"the mask {list(mask)} lies outside the {shape[1]}×{shape[0]} frame:"
                    " correct vision.masks_px, as [x, y, width, height]"
                )
            self.masked[cells_of(mask)] = True
        nothing = np.zeros_like(self.masked)
        self.fixed = nothing  # on or beside anything in the background, however small
        self.opaque = nothing  # on or beside frost and large objects
        self.restless = nothing  # lit again and again
        self.unclear = nothing  # masked, opaque or restless
        self.clear_share = 1.0
        self._too_often = nothing
        self._lit = np.zeros(self.masked.shape, np.float32)  # in how many of the recent looks
        self._looks = 0.0
        self._combine()

    def find_opaque(self, background: Image, ground: float) -> None:
        """Mark where the background departs from a smooth surface, or is too white for snow.

        `ground` is its usual level as the camera gives it, by which the surface may be uneven.
        """
        means = cell_means(background).astype(float)
        tolerance = PLAIN_CONTRAST / 2 + ground / 12
        departure = np.abs(means - _smooth_surface(means, ~self.masked, tolerance)) * ~self.masked
        self.fixed = _with_margin(departure > tolerance / 2)
        hidden = (departure > tolerance) | ((means > 255 - 1.5 * PLAIN_CONTRAST) & ~self.masked)
        labels = np.asarray(cv2.connectedComponents(_with_margin(hidden).view(np.uint8))[1], int)
        self.opaque = (labels > 0) & (np.bincount(labels.ravel())[labels] >= LEAST_OPAQUE_CELLS)
        self._combine()

    def look(self, boxes: Iterable[Box]) -> None:
        """Count where one frame was lit. Looks must be so far apart that snow has moved on."""
        lit = np.zeros_like(self.masked)
        for box in boxes:
            lit[cells_of(box)] = True
        self._lit *= 1 - 1 / REMEMBERED_LOOKS
        self._lit += lit
        self._looks += 1 - self._looks / REMEMBERED_LOOKS
        by_snow = cv2.mean(self._lit, (~self.unclear).view(np.uint8))[0]
        if self._lit.max() < self._most_lit(by_snow) and not self._too_often.any():
            return
        # Snow may come in a curtain, and a triggered camera shows it all in one band.
        by_line = np.maximum(np.median(self._lit, 0), np.median(self._lit, 1)[:, None])
        most = self._most_lit(np.maximum(by_snow, np.minimum(by_line, self._looks / 8)))
        self._too_often = self._lit > np.where(self._too_often, 0.6 * most, most)
        np.minimum(self._lit, 2 * most, out=self._lit)  # or a place would take minutes to clear
        self.restless = _with_margin(self._too_often)
        self._combine()

    def touches(self, box: Box) -> bool:
        """Whether a box reaches the frame's border or an unclear place."""
        x, y, width, height = box
        if x == 0 or y == 0 or x + width == self.shape[1] or y + height == self.shape[0]:
            return True
        around = Box(x - 1, y - 1, width + 2, height + 2)
        return self.clear_share < 1 and bool(self.unclear[cells_of(around)].any())

    def hides(self, particle: Particle) -> bool:
        """Whether most of a particle's pixels lie in unclear places."""
        if self.clear_share == 1 or not self.unclear[cells_of(particle.box)].any():
            return False
        rows, columns = np.nonzero(particle.cutout.mask)
        top, left = particle.box.y - CUTOUT_PAD_PX, particle.box.x - CUTOUT_PAD_PX
        return bool(self.unclear[(top + rows) // CELL_PX, (left + columns) // CELL_PX].mean() > 0.5)

    def room_px(self, width: int, height: int) -> float:
        """The area over which a box of this size could move without touching anything."""
        room = (self.shape[1] - width) * (self.shape[0] - height)
        if self.clear_share == 1:
            return room
        # As it moves, the box spans one of two numbers of cells each way.
        (across, wider), (down, taller) = divmod(width + 1, CELL_PX), divmod(height + 1, CELL_PX)
        clear = everywhere = 0
        for columns, in_x in (across + 1, CELL_PX - wider), (across + 2, wider):
            for rows, in_y in (down + 1, CELL_PX - taller), (down + 2, taller):
                if (rows, columns) not in self._places:
                    self._places[rows, columns] = _clear_places(self._sums, rows, columns)
                places = self._places[rows, columns]
                clear += in_x * in_y * places[0]
                everywhere += in_x * in_y * places[1]
        return room * clear / max(everywhere, 1)

    def blind_rows(self, box: Box) -> tuple[int, int]:
        """The rows of pixels above and below the clear stretch that a box's middle falls along."""
        if self.clear_share == 1:
            return 0, 0
        column = self.unclear[:, (box.x + box.width // 2) // CELL_PX].tobytes()
        middle = (box.y + box.height // 2) // CELL_PX
        above, below = column.rfind(True, 0, middle), column.find(True, middle + 1)
        return (above + 1) * CELL_PX, 0 if below < 0 else self.shape[0] - below * CELL_PX

    def unclear_boxes(self) -> list[Box]:
        """The unclear places in pixels, as a box for each run of cells in a row."""
        rows, edges = np.nonzero(np.diff(self.unclear, prepend=False, append=False))
        runs = CELL_PX * np.column_stack([edges[::2], rows[::2], edges[1::2] - edges[::2]])
        return [grown(Box(x, y, width, CELL_PX), 0, self.shape) for x, y, width in runs.tolist()]

    def _most_lit(self, by_snow: float | Floats) -> Floats:
        missed = np.maximum(1 - by_snow / self._looks, 0) ** SNOW_FACTOR
        return cast(Floats, SPARE_LOOKS + self._looks * (1 - missed))

    def _combine(self) -> None:
        unclear = self.masked | self.opaque | self.restless
        if not np.array_equal(unclear, self.unclear):
            self._sums = cv2.integral(unclear.view(np.uint8))
            self._places: dict[tuple[int, int], tuple[int, int]] = {}
            self.unclear, self.clear_share = unclear, 1 - float(unclear.mean())


def cells_of(box: Box) -> tuple[slice, slice]:
    """The index of the cells that a box touches."""
    x, y, width, height = box
    return np.s_[
        y // CELL_PX : (y + height - 1) // CELL_PX + 1,
        x // CELL_PX : (x + width - 1) // CELL_PX + 1,
    ]


def cell_means(image: Image) -> Image:
    bottom, right = (-side % CELL_PX for side in image.shape)
    whole = cv2.copyMakeBorder(image, 0, bottom, 0, right, cv2.BORDER_REPLICATE)
    for _ in range(CELL_PX.bit_length() - 1):  # halving is the fast case
        whole = cv2.resize(whole, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cast(Image, whole)


def _with_margin(cells: Cells) -> Cells:
    return cv2.dilate(cells.view(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)


def _clear_places(sums: cv2.typing.MatLike, rows: int, columns: int) -> tuple[int, int]:
    """At how many places a block of cells is all clear, and how many places it has."""
    strips = sums[rows:] - sums[:-rows]
    is_clear = strips[:, columns:] == strips[:, :-columns]
    return int(np.count_nonzero(is_clear)), is_clear.size


def _smooth_surface(means: Floats, usable: Cells, tolerance: float) -> Floats:
    """A quadratic through the darker cells, refitted to those within `tolerance` of it."""
    y, x = (np.linspace(-1, 1, side) for side in means.shape)
    step = max(1, len(y) // 20)
    rows, columns = (step * index for index in np.nonzero(usable[::step, ::step]))
    if not rows.size:
        return means
    levels = means[rows, columns]
    terms = np.polynomial.polynomial.polyvander2d(y[rows], x[columns], (2, 2))
    is_quadratic = np.add.outer(range(3), range(3)).ravel() <= 2
    factors, near = np.zeros(9), np.zeros(len(levels), bool)
    factors[0] = np.quantile(levels, 0.3, method="lower")
    for _ in range(8):
        near, before = np.abs(levels - terms @ factors) <= tolerance, near
        if np.array_equal(near, before):
            break
        factors[is_quadratic] = np.linalg.lstsq(terms[near][:, is_quadratic], levels[near])[0]
    return cast(Floats, np.polynomial.polynomial.polygrid2d(y, x, factors.reshape(3, 3)))
