"""The kinds of particle that a storm holds, and what each weighs and how fast it falls."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rigd.classes import CLASSES, GRAUPEL, RAINDROP, SNOWFLAKE
from rigd.simulation import beads
from rigd.simulation.beads import Body
from rigd.simulation.growth import grow
from rigd.simulation.optics import Light, outline_size, photograph
from rigd.weather import drag
from rigd.weather.laws import mass_mg
from rigd.weather.scattering import ICE_MG_MM3

BLOWING = "blowing"  # old snow that the wind has lifted: no class, since it is no precipitation

SHAPES_PER_SIZE = 8
_SIZE_STEP = 1.5  # bodies are grown at sizes this far apart, and scaled in between
_VIEWS = 4  # from which a body's mean size and area are taken
_LAWS = {row.label: row.law for row in CLASSES}


@dataclass(frozen=True, slots=True)
class Sizes:
    """N(D) ∝ exp(−D / scale_mm) between two limits. D is in 3-D: a picture shows a little less."""

    smallest_mm: float
    largest_mm: float
    scale_mm: float = 2.0

    def quantile_mm(self, share: float) -> float:
        kept = -math.expm1((self.smallest_mm - self.largest_mm) / self.scale_mm)
        return self.smallest_mm - self.scale_mm * math.log1p(-share * kept)


class Kind(NamedTuple):
    sizes: Sizes  # unless the storm has others
    flutter_mm: float = 0  # the widest swing about a straight path
    spin_rad_s: float = 0  # σ about each axis
    grown_as: str | None = None  # the class of its body of ice; None for a drop
    riming: tuple[float, float] = (0, 0)  # clear cases, so that the true class is plain


KINDS = {
    SNOWFLAKE: Kind(Sizes(2.5, 12, 2.0), 1.5, 2.0, SNOWFLAKE, (0.3, 0.45)),
    GRAUPEL: Kind(Sizes(1.5, 5, 1.0), 0.3, 4.0, GRAUPEL, (0.95, 1)),
    RAINDROP: Kind(Sizes(0.8, 4, 0.6)),
    BLOWING: Kind(Sizes(0.4, 1.2, 0.25), 0.3, 4.0, GRAUPEL, (0, 0.5)),
}


class Shape(NamedTuple):
    """A grown body of 1 mm, and how it shows on average as it tumbles."""

    body: Body
    shown_mm: float  # its maximum dimension in a picture
    area_ratio: float


def shape_of(seed: int, label: str, size_mm: float, variant: int) -> Shape | None:
    """One of SHAPES_PER_SIZE bodies of ice that suit this size; None for a drop."""
    if KINDS[label].grown_as is None:
        return None
    return _grown(seed, label, max(round(math.log(size_mm, _SIZE_STEP)), 0), variant)


def mass_and_speed(
    label: str, size_mm: float, shape: Shape | None, mass_factor: float, air: drag.Air
) -> tuple[float, float]:
    """In mg and m/s. Ice has `mass_factor` times its law's mass, and falls as that mass does."""
    if shape is None:
        thin_air = (drag.air_at(0).density_kg_m3 / air.density_kg_m3) ** 0.4
        return math.pi / 6 * size_mm**3, float(drag.raindrop_speed_m_s(size_mm)) * thin_air
    shown_mm = size_mm * shape.shown_mm
    by_law = float(mass_mg(np.asarray(shown_mm), _LAWS[KINDS[label].grown_as or label]))
    mass = min(mass_factor * by_law, ICE_MG_MM3 * math.pi / 6 * shown_mm**3)
    return mass, float(drag.terminal_speed_m_s(mass, shown_mm, shape.area_ratio, air))


@lru_cache(maxsize=256)
def _grown(seed: int, label: str, step: int, variant: int) -> Shape:
    kind, size_mm = KINDS[label], _SIZE_STEP**step
    rng = np.random.default_rng([seed, 2, list(KINDS).index(label), step, variant])
    body = grow(kind.grown_as or label, size_mm, rng.uniform(*kind.riming), rng)
    pixel_mm = min(0.1, size_mm / 20)
    views = (beads.turned(body, beads.any_rotation(rng)) for _ in range(_VIEWS))
    pictures = (photograph(view, 0, 0, pixel_mm, Light()) for view in views)
    pixel_count, across_px = np.mean([outline_size(picture) for picture in pictures], axis=0)
    ratio = float(drag.area_ratio(pixel_count, across_px))
    return Shape(beads.scaled(body, 1 / size_mm), across_px * pixel_mm / size_mm, ratio)
