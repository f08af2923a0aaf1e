from collections import Counter

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from rigd.classes import Flag
from rigd.store import queues
from rigd.store.excluding import exclude
from rigd.store.reviews import ChangedSinceError, count_labels, give_label
from tests.handmade import between


def ids_of(season, query, *arguments):
    with season.database.read() as connection:
        return [crop.particle_id for crop in query(connection, *arguments)]


def drawn(season, count, random=None):
    return ids_of(season, queues.drawn_at_random, count, random or np.random.default_rng(0))


def test_least_certain_come_first_and_one_a_track(season):
    sure = season.track(1, {"confidence": 1.0})
    twice = season.track(2, {"confidence": 0.55}, {"confidence": 0.51})
    middling = season.track(3, {"confidence": 0.7})
    season.track(4, {"confidence": 0.5, "flags": Flag.CUT})
    labelled = season.track(5, {"confidence": 0.5}, {})
    season.picture()
    season.track(6, {"confidence": 0.5})
    season.review(labelled[1:], "graupel")
    assert ids_of(season, queues.least_certain, 9) == [twice[1], *middling, *sure]
    assert ids_of(season, queues.least_certain, 1) == [twice[1]]


def test_a_large_database_is_searched_from_its_oldest_crops_to_its_newest(season, monkeypatch):
    monkeypatch.setattr(queues, "SIGHTINGS_A_WINDOW", 5)
    ids = season.snow(0, 500)
    season.sql("UPDATE particles SET confidence = 0.5 WHERE id IN (101, 500)")
    season.picture(ids[100:])
    assert ids_of(season, queues.least_certain, 2) == [500, 101]


def test_every_track_is_as_likely_however_often_it_was_seen(season):
    cut = {"flags": Flag.CUT}
    tracks = [
        season.track(1, {}),
        season.track(1, *[{}] * 12),
        season.track(1, cut, cut, {}, {}, {}),
        season.track(1, {"confidence": 0.5, "label": "graupel"}, {}, cut),
    ]
    season.picture()
    tracks.append(season.track(1, {}, {}, {}, {}))
    season.picture(tracks[-1][2:])
    random = np.random.default_rng(0)
    with season.database.held_open():
        counts = Counter(drawn(season, 1, random)[0] for _ in range(600))
    assert set(counts) == {tracks[0][0], tracks[1][0], tracks[2][2], tracks[3][0], tracks[4][2]}
    assert chisquare(list(counts.values())).pvalue > 0.01


def test_a_labelled_track_is_not_drawn_again(season):
    first, second = season.track(1, {}, {}), season.track(2, {}, {})
    season.picture()
    season.review(first[1:], "unusable")
    assert drawn(season, 9) == second[:1]


def test_rare_crops_are_all_found(season, monkeypatch):
    monkeypatch.setattr(queues, "MOST_DRAWS", 10)
    season.snow(0, 500)
    season.picture([1, 250, 500])
    assert sorted(drawn(season, 9)) == [1, 250, 500]


def test_the_newest_crops_show_each_track_at_its_best(season):
    older = season.track(1, {"flags": Flag.CUT}, {}, {"flags": Flag.CUT})
    newer = season.track(2, {}, {})
    season.picture()
    season.review(newer[1:], "graupel")
    assert ids_of(season, queues.newest, 9) == [newer[1], older[1]]


def test_the_crops_of_a_span_reach_across_it_and_no_further(season):
    season.snow(0, 300)
    season.picture()
    assert ids_of(season, queues.spread_over, between(100, 200), 4) == [101, 126, 151, 176]
    assert ids_of(season, queues.spread_over, between(400, 500), 4) == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=10)
@given(
    st.lists(
        st.tuples(st.integers(1, 4), st.sampled_from(["snowflake", "graupel", "unusable"])),
        max_size=6,
    )
)
def test_undo_retraces_every_step_and_any_step_may_come_twice(snowfall, labels):
    def state():
        with snowfall.database.read() as connection:
            return count_labels(connection), snowfall.sql("SELECT * FROM tallies")

    steps, of_track = [], {}
    for particle_id, label in labels:
        was = of_track.get(track := (particle_id - 1) // 2)
        steps.append((state(), particle_id, label, was))
        of_track[track] = label
        for _ in range(2):
            give_label(snowfall.database, particle_id, label, "random", was)
    for before, particle_id, label, was in reversed(steps):
        give_label(snowfall.database, particle_id, was, "random", label)
        assert state() == before


def test_a_label_that_its_giver_has_not_seen_stands_on_any_crop_of_the_track(snowfall):
    give_label(snowfall.database, 1, "graupel", "random")
    for particle_id, label, was in ((1, "unusable", None), (2, "unusable", None), (1, None, "x")):
        with pytest.raises(ChangedSinceError):
            give_label(snowfall.database, particle_id, label, "uncertain", was)
    give_label(snowfall.database, 1, "unusable", "uncertain", was="graupel")
    assert snowfall.reviews == [(1, "unusable", "random")]


def test_excluded_time_is_not_offered(season):
    ids = season.snow(0, 10)
    season.picture()
    exclude(season.database, between(2, 10), "cleaning")
    assert sorted(drawn(season, 9)) == sorted(ids_of(season, queues.least_certain, 9)) == ids[:2]


def test_the_latest_label_wins_after_the_clock_is_set_back(snowfall):
    snowfall.review([1], "unusable", when_us=2**55)
    give_label(snowfall.database, 2, "graupel", "random", was="unusable")
    with snowfall.database.read() as connection:
        assert count_labels(connection) == {("uncertain", "graupel"): 1}


def test_a_track_across_two_minutes_is_tallied_again_in_both(season):
    ids = season.track(59.9, {}, {})
    season.tally()
    give_label(season.database, ids[0], "graupel", "random")
    assert season.series()["graupel_sightings"][:2].tolist() == [1, 1]
    assert season.tally() == 0
