"""The classes of particle, and the reasons to doubt a picture.

Models, reviews, roll-ups, laws, tables and templates all work from CLASSES.
"""

import math
from enum import IntFlag
from typing import NamedTuple


class Law(NamedTuple):
    """m = mass_mg D^mass_exponent and v = speed_m_s D^speed_exponent, for D in mm."""

    mass_mg: float
    mass_exponent: float
    speed_m_s: float
    speed_exponent: float
    fitted_mm: tuple[float, float]  # the sizes that it was fitted to


class ParticleClass(NamedTuple):
    label: str  # as stored, and as the prefix of its columns
    plural: str  # the column of its count
    folders: tuple[str, ...]  # other names of a folder of its crops
    colour: str
    key: str  # that gives this label on the review page
    law: Law  # the default of its section in the settings
    largest_mm: float  # beyond which it soon becomes rare
    is_ice: bool = True


SNOWFLAKE, GRAUPEL, RAINDROP = "snowflake", "graupel", "raindrop"

# Stored arrays follow this order, so a new class goes last.
CLASSES = (
    # Locatelli and Hobbs (1974): aggregates of densely rimed dendrites, and lump graupel.
    ParticleClass(
        SNOWFLAKE,
        "snowflakes",
        ("snow", "flake"),
        "#0072b2",
        "s",
        Law(0.037, 1.9, 0.79, 0.27, (2, 12)),
        largest_mm=50,
    ),
    ParticleClass(
        GRAUPEL, "graupel", (), "#d55e00", "g", Law(0.078, 2.8, 1.3, 0.66, (0.5, 3)), largest_mm=8
    ),
    # A sphere of water, at the speed of Atlas and Ulbrich (1977).
    ParticleClass(
        RAINDROP,
        "raindrops",
        ("rain", "drop"),
        "#009e73",
        "r",
        Law(math.pi / 6, 3, 3.78, 0.67, (0.5, 5)),
        largest_mm=7,
        is_ice=False,
    ),
)
LABELS = tuple(row.label for row in CLASSES)
SNOW_LABELS = tuple(row.label for row in CLASSES if row.is_ice)

UNUSABLE = "unusable"  # a person's label for a crop that shows no class
UNCLASSIFIED = "unclassified"  # what a track is counted as when nothing tells its class
COUNTED_AS = (*LABELS, UNCLASSIFIED)


class Flag(IntFlag):
    """Why a sighting's label is not to be trusted. The values are stored: never renumber them."""

    CUT = 1  # by the frame's border or a masked region
    BLURRED = 2
    SMALL = 4
