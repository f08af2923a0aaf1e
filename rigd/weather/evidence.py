"""What the store knows of a stretch of time, as it hands it over to be interpreted."""

from typing import NamedTuple

import numpy as np

from rigd.classes import LABELS
from rigd.records import Bools, Records

NO_CLASS = len(LABELS)  # the place of "unclassified" in classes.COUNTED_AS

# The columns of a sighting that the estimate rests on.
NEEDED = (
    *("id", "run_id", "time_us", "track", "step", "flags", "confidence", "likelihoods"),
    *("x", "y", "width", "height", "pixel_count", "area_mm2", "max_dimension_mm", "volume_m3"),
    *("fall_speed_m_s", "drift_m_s", "link_odds", "smear_px", "smear_error_px"),
    *("blind_above_px", "blind_below_px"),
)
# How the camera looked at one minute. The size of its frames is 0 where it was not stored.
COVERAGE = np.dtype(
    [
        *((name, "i8") for name in ("time_us", "first_us", "last_us", "frames", "observed_us")),
        *((name, "i8") for name in ("lost_frames", "width", "height", "troubles")),
        ("clear_share", "f8"),
    ]
)


class Evidence(NamedTuple):
    """In sightings and reviews, `kind` is a label's place in COUNTED_AS."""

    sightings: Records  # in order of time, with enough on either side to complete their tracks
    inside: Bools  # the sightings of the stretch itself, less any in excluded time
    counted: Bools  # those of them that no other run counts
    reviews: Records  # people's labels, oldest first: id, kind, is_random
    coverage: Records  # a COVERAGE for each minute that has frames
    exposure_us: float
    model_changes: Records  # oldest first: first_id, last_id, and `model`, a checksum of its name
