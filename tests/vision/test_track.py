from statistics import median

import numpy as np
import pytest

from benchmarks.falling import Fall, Scene
from benchmarks.scoring import count_errors, sightings_with_truth, speed_errors
from rigd.classifier.model import load_model
from rigd.pipeline.steps import Pipeline
from rigd.recordings.recording import Recording
from rigd.settings import Settings
from rigd.simulation.storm import Storm
from rigd.vision.track import Link, Tracker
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


def test_a_link_has_its_odds_and_its_drift(pellet):
    first, second, third = (
        link
        for (link,) in follow(
            *((i * 25_000, [pellet(600 - 50 * i, 50 + 250 * i)]) for i in range(3))
        )
    )
    assert (first.link_odds, first.drift_m_s) == (None, None)
    assert second.drift_m_s == pytest.approx(-0.2)
    assert third.link_odds > second.link_odds > 0


def test_a_rival_makes_a_link_doubtful(pellet):
    start = 0, [pellet(600, 50)]
    _, (alone,) = follow(start, (33_333, [pellet(590, 400)]))
    _, rivals = follow(start, (33_333, [pellet(590, 400), pellet(610, 400)]))
    (linked,) = (link for link in rivals if link.step)
    assert linked.link_odds < 0.1 < 1 < alone.link_odds


def test_a_particle_is_followed_behind_another(pellet):
    frames = [(i * 4000, [] if 5 <= i < 15 else [pellet(600, 50 + 40 * i)]) for i in range(20)]
    assert {link.track for links in follow(*frames) for link in links} == {0}


def test_drops_too_fast_to_be_seen_twice_are_not_linked_to_their_like(pellet):
    rng = np.random.default_rng(0)
    places = (rng.uniform(0, FRAME[::-1], (rng.poisson(8), 2)) for _ in range(200))
    sizes = iter(rng.integers(80, 400, 3000))
    frames = [
        (i * 33_333, [pellet(x, y)._replace(pixel_count=next(sizes)) for x, y in drops])
        for i, drops in enumerate(places)
    ]
    links = [link for links in follow(*frames) for link in links]
    assert sum(link.step > 0 for link in links) < 0.02 * len(links)
    assert all(link.link_odds < 3 for link in links if link.step)


def test_tracks_do_not_depend_on_the_laws(sim_frames):
    def tracks(settings):
        pipeline, recording = Pipeline(settings, load_model(None)), Recording(sim_frames)
        for index in range(recording.frame_count):
            pipeline.feed(recording.frame(index))
        return [[row[name] for name in Link._fields] for row in pipeline.take_batch().particles]

    slow = Settings(snowflake={"speed_m_s": 0.2}, graupel={"speed_m_s": 4})
    assert tracks(slow) == tracks(Settings()) != []


def test_real_fast_graupel_among_real_snow_gets_no_speed(real_data):
    falls = [Fall("snowflake", 60), Fall("graupel", 200, speeds_m_s=(3, 5))]
    pipeline = Pipeline(Settings(), load_model(None))
    for frame in Scene(falls, per_frame=6).frames():
        pipeline.feed(frame)
    rows = pipeline.take_batch().particles
    sure = {row["track"] for row in rows if row["fall_speed_m_s"] and row["link_odds"] > 3}
    assert 45 <= len(sure) <= 60


@pytest.mark.parametrize("wind_m_s", [0, -1.5])
def test_storms_are_counted_within_five_percent(wind_m_s):
    pairs, truths = sightings_with_truth(Storm(seed=12, wind_m_s=wind_m_s), 200)
    assert count_errors(pairs, truths) == pytest.approx({"snowflake": 0, "graupel": 0}, abs=0.05)
    assert median(map(abs, speed_errors(pairs))) < 0.05
