from statistics import median

import numpy as np
import pytest

from benchmarks.scoring import count_errors, sightings_with_truth, speed_errors
from rigd.simulation.storm import Storm
from rigd.vision.track import Tracker
from tests.drawing import disc, particles_of

FRAME = (960, 1280)


@pytest.fixture(scope="module")
def pellet():
    (particle,) = particles_of(180 * disc(100, 100, 12))
    return lambda x, y: particle._replace(centre_x=x, centre_y=y)


def follow(*frames):
    tracker = Tracker(0.1)
    return [
        tracker.link(particles, number, time_us, FRAME)
        for number, (time_us, particles) in enumerate(frames)
    ]


def test_one_fall_is_one_track_with_its_speed(pellet):
    links = [
        link for (link,) in follow(*((i * 25_000, [pellet(600, 50 + 250 * i)]) for i in range(4)))
    ]
    assert [(link.track, link.step) for link in links] == [(0, 0), (0, 1), (0, 2), (0, 3)]
    assert [link.fall_speed_m_s for link in links] == pytest.approx([None, 1, 1, 1])


def test_a_track_survives_a_dropped_frame(pellet):
    _, (link,) = follow((0, [pellet(600, 50)]), (66_667, [pellet(600, 717)]))
    assert (link.step, link.fall_speed_m_s) == (1, pytest.approx(1, abs=0.01))


@pytest.mark.parametrize("later_us", [-33_000, 0, 200_000, 60_000_000])
def test_frames_that_do_not_follow_closely_are_never_linked(pellet, later_us):
    _, (link,) = follow((0, [pellet(600, 50)]), (later_us, [pellet(600, 383)]))
    assert (link.step, link.fall_speed_m_s) == (0, None)


def test_a_twin_that_enters_as_one_leaves_is_new(pellet):
    _, (link,) = follow((0, [pellet(600, 900)]), (33_333, [pellet(600, 100)]))
    assert link.step == 0


@pytest.mark.parametrize(("down_m_s", "wind_m_s"), [(0.2, 0), (1, 0.7), (1.5, -2), (2.2, 0.7)])
def test_identical_particles_are_counted_at_any_speed_and_in_wind(pellet, down_m_s, wind_m_s):
    rng, frames, step_px = np.random.default_rng(0), 400, 10_000 / 30
    fall_px = (frames * down_m_s * step_px) + FRAME[0]
    count = round(10 * fall_px / FRAME[0])  # ten in view
    x, y = rng.uniform(0, 2560, 2 * count), rng.uniform(FRAME[0] - fall_px, FRAME[0], 2 * count)
    tracker, seen, tracks = Tracker(0.1), set(), set()
    for frame in range(frames):
        x, y = (x + wind_m_s * step_px) % 2560, y + down_m_s * step_px
        in_view = np.flatnonzero((x < FRAME[1]) & (y > 0) & (y < FRAME[0]))
        particles = [pellet(x[i], y[i]) for i in in_view]
        links = tracker.link(particles, frame, frame * 33_333, FRAME)
        seen.update(in_view)
        tracks.update(link.track for link in links)
    assert len(tracks) == pytest.approx(len(seen), rel=0.05)


@pytest.mark.parametrize("wind_m_s", [0, -1.5])
def test_storms_are_counted_within_five_percent(wind_m_s):
    pairs, truths = sightings_with_truth(Storm(seed=12, wind_m_s=wind_m_s), 200)
    assert count_errors(pairs, truths) == pytest.approx({"snowflake": 0, "graupel": 0}, abs=0.05)
    assert median(map(abs, speed_errors(pairs))) < 0.05
