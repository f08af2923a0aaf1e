"""The names of the classes, and the reasons to doubt a label."""

from enum import IntFlag

SNOWFLAKE = "snowflake"
GRAUPEL = "graupel"
LABELS = (SNOWFLAKE, GRAUPEL)

UNUSABLE = "unusable"  # a person's verdict on a crop that shows neither
UNCLASSIFIED = "unclassified"  # how counts show flagged and unusable particles
CLASSES = (*LABELS, UNCLASSIFIED)


class Flag(IntFlag):
    """Why a sighting's label is not to be trusted. The values are stored: never renumber them."""

    CUT = 1  # by the frame's border or a masked region
    BLURRED = 2
    SMALL = 4
