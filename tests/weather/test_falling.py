import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.weather.falling import is_falling

WHOLE = "run_id", "time_us", "x", "y", "width", "height", "track"
SIGHTING = [(name, "i8") for name in WHOLE] + [
    (name, "f8") for name in ("max_dimension_mm", "fall_speed_m_s", "drift_m_s")
]
TIMES_S = np.arange(150) / 30


def falls(*paths, piece=60):
    """For each path of (x, y) in mm by frame, the share of its sightings that is counted.

    The view is 128 × 96 mm, and a track breaks after every `piece` frames.
    """
    rows, owners = [], []
    for frame, time_s in enumerate(TIMES_S):
        for number, path in enumerate(paths):
            (x, y), (x0, y0) = path(time_s), path(time_s - 1 / 30)
            if 0 < x < 128 and 0 < y < 96:
                is_linked = frame % piece and 0 < x0 < 128 and 0 < y0 < 96
                speeds = (0.03 * (y - y0), 0.03 * (x - x0)) if is_linked else (np.nan, np.nan)
                track = 1000 * number + frame // piece
                rows.append((1, 1e6 * time_s, 10 * x, 10 * y, 30, 30, track, 3, *speeds))
                owners.append(number)
    seen = np.array(rows, SIGHTING)
    names, track = np.unique(seen["track"], return_inverse=True)
    view = np.array([(1280, 960)] * len(names), [("width", int), ("height", int)])
    counted = is_falling(seen, track, np.full(len(seen), 0.1), view)[track]
    return np.array([counted[np.equal(owners, number)].mean() for number in np.unique(owners)])


def flakes(count, fallen_mm, seed=0):
    rng = np.random.default_rng(seed)
    reach = fallen_mm(TIMES_S)
    starts = rng.uniform((0, -reach.max()), (128, 96 - reach.min()), (count, 2))
    return [lambda t, x=x, y=y: (x + np.sin(20 * t + x), y + fallen_mm(t)) for x, y in starts]


NUISANCES = {
    "hovers": lambda t: (60 + 0.5 * np.sin(9 * t), 40),
    "swings": lambda t: (60 + 30 * np.sin(6 * t), 40 + 3 * np.cos(12 * t)),
    "creeps": lambda t: (30, 5 + 15 * t),
    "runs": lambda t: (30, 70 * t),
    "loops": lambda t: (64 + 45 * np.sin(5 * t), 48 + 35 * np.sin(7.3 * t)),
    "comes back": lambda t: (64 + 130 * np.sin(4 * t), 40),
}


@pytest.mark.parametrize("piece", [1, 4, 60])
@pytest.mark.parametrize("nuisance", NUISANCES)
def test_a_nuisance_is_not_counted_however_its_track_breaks(nuisance, piece):
    assert falls(NUISANCES[nuisance], piece=piece) == 0


@pytest.mark.parametrize("nuisance", NUISANCES)
def test_snow_that_falls_past_it_is(nuisance):
    false, *snow = falls(NUISANCES[nuisance], *flakes(200, lambda t: 900 * t))
    assert false <= (0.25 if nuisance == "comes back" else 0)  # a quick pass looks like a flake
    assert np.mean(snow) > 0.98


@given(st.sampled_from([-400, -80, 70, 200, 800]), st.sampled_from([0, 150]), st.integers(0, 9))
def test_snow_in_an_updraught_or_a_gust_is_counted(mm_s, gust_mm, seed):
    def fallen_mm(time_s):
        return mm_s * time_s + gust_mm * np.sin(3 * time_s)

    count = round(7 * (np.ptp(fallen_mm(TIMES_S)) / 96 + 1))
    assert falls(*flakes(count, fallen_mm, seed)).mean() > 0.96
