import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.weather.evidence import COVERAGE
from rigd.weather.falling import is_falling

WHOLE = "run_id", "time_us", "x", "y", "width", "height", "track"
SIGHTING = [(name, "i8") for name in WHOLE] + [
    (name, "f8") for name in ("max_dimension_mm", "fall_speed_m_s", "drift_m_s")
]
TIMES_S = np.arange(150) / 30


def are_counted(seen):
    names, track = np.unique(seen["track"], return_inverse=True)
    view = np.zeros(len(names), COVERAGE)
    view[["width", "height", "frames", "observed_us", "clear_share"]] = 1280, 960, 30, 10**6, 1
    return is_falling(seen, track, np.full(len(seen), 0.1), view)[track]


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
    counted = are_counted(seen)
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


def test_a_moth_too_quick_to_follow_is_known_by_never_leaving():
    assert falls(lambda t: (64 + 45 * np.sin(23 * t), 48 + 35 * np.sin(31 * t)), piece=1) == 0


@pytest.mark.parametrize(
    ("fallen_mm", "counted"),
    [
        (lambda t: 800 * (t - 1), 1),
        (lambda t: 300 * (t - 1), 1),
        (lambda t: 150 * (t - 1), 0),
        (lambda t: 30 + 2000 * (t - 1) ** 2 if t > 0.99 else -1 if t < 0.95 else 30, 0),
    ],
    ids=["a flake", "a slow flake", "a quick drop on the window", "a flake that comes loose"],
)
def test_a_lone_particle_has_to_fall_in_at_the_speed_of_snow(fallen_mm, counted):
    assert falls(lambda t: (50, fallen_mm(t))) == counted


def test_a_speck_that_is_only_glimpsed_in_mid_swing_is_not_counted():
    def glimpsed(t):
        return 60 + 20 * np.sin(5 * t), 40 if abs(np.sin(5 * t)) < 0.35 and t > 0.2 else -1

    false, *snow = falls(glimpsed, *flakes(200, lambda t: 900 * t), piece=19)
    assert false < 0.2
    assert np.mean(snow) > 0.98


def test_light_snow_beside_a_speck_of_its_size_is_counted():
    false, *snow = falls(NUISANCES["swings"], *flakes(8, lambda t: 900 * t), piece=15)
    assert false == 0
    assert np.mean(snow) == 1


@pytest.mark.parametrize("per_frame", [0.3, 1, 4])
def test_pellets_that_are_each_seen_once_are_not_joined_by_chance(per_frame):
    rng = np.random.default_rng(0)
    frames = np.sort(rng.integers(0, round(5000 / per_frame), 5000))
    seen = np.zeros(len(frames), SIGHTING)
    seen["time_us"], seen["track"] = frames * 1e6 / 30, np.arange(len(seen))
    seen["x"], seen["y"] = rng.integers(0, (1280, 960), (len(seen), 2)).T
    seen["max_dimension_mm"] = rng.uniform(2, 4, len(seen))
    seen["fall_speed_m_s"] = seen["drift_m_s"] = np.nan
    assert are_counted(seen).mean() > 0.995
