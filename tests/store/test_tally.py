import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.classes import Flag
from rigd.store.coverage import read_coverage
from rigd.store.tally import read_tallies, refresh
from rigd.times import ALL_TIME
from tests.handmade import Season, at, between

SNOW, GRAUPEL = {"label": "snowflake"}, {"label": "graupel"}


@pytest.fixture
def season(tmp_path):
    return Season(tmp_path / "rigd.db").run(0, 180)


def tallies(season, span=ALL_TIME):
    with season.database.read() as connection:
        return read_tallies(connection, span)


def coverage(season, span=ALL_TIME):
    with season.database.read() as connection:
        return read_coverage(connection, span)


def three(counts):
    """Snowflakes, graupel and unclassified."""
    return counts[..., [0, 1, -1]].round().tolist()


def particles(season):
    return three(tallies(season).minutes["particles"].sum(axis=0))


def test_a_track_across_a_minutes_edge_counts_once_and_relabels_the_closed_minute(season):
    season.track(59.9, SNOW | {"confidence": 0.6, "track": 7})
    assert season.tally() == 3
    season.track(60, GRAUPEL | {"track": 7, "step": 1})
    assert season.tally() == 3
    minutes = tallies(season).minutes
    assert three(minutes["particles"]) == [[0, 1, 0], [0, 0, 0]]
    assert three(minutes["sightings"]) == [[0, 1, 0], [0, 1, 0]]


def test_the_newest_review_wins_for_the_whole_track_at_once(season):
    first, _, last = season.track(59.8, SNOW, SNOW, SNOW | {"flags": Flag.CUT})
    season.tally()
    season.review([last], "graupel", when_us=10)
    assert particles(season) == [0, 1, 0]
    season.review([first], "unusable", when_us=11)
    assert particles(season) == [0, 0, 1]


def test_runs_that_use_the_same_track_number_stay_apart(tmp_path):
    season = Season(tmp_path / "rigd.db")
    season.run(0, 10).track(9.9, SNOW | {"track": 0})
    season.run(10, 20).track(10, GRAUPEL | {"track": 0})
    assert particles(season) == [1, 1, 0]
    assert coverage(season)["frames"].tolist() == [200]


def test_only_the_part_of_a_later_run_that_overlaps_is_left_out(tmp_path):
    season = Season(tmp_path / "rigd.db")
    season.run(0, 90).snow(0, 90)
    season.run(30, 110).snow(30, 110, "graupel")
    assert particles(season) == [90, 20, 0]
    assert tallies(season).minutes["overlapped"].sum() == 60
    assert coverage(season)["frames"].tolist() == [600, 500]
    assert season.series()["concentration_m3"] == pytest.approx([50, 50])


def test_refresh_keeps_to_its_limit_and_time_and_stores_nothing_for_an_empty_minute(season):
    season.track(70, SNOW)
    with season.database.write() as connection:
        assert [refresh(connection, at(120), limit) for limit in (1, 5, 5)] == [1, 1, 0]
    assert season.sql("SELECT time_us FROM tallies") == [(at(60),)]


def test_reading_writes_nothing(season):
    season.snow(0, 100)
    before = season.path.read_bytes()
    assert particles(season) == [100, 0, 0]
    assert season.path.read_bytes() == before


def test_the_roll_up_loads_no_analysis_library():
    code = "import sys, rigd.store.tally; sys.exit('pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)


sighting = st.fixed_dictionaries(
    {
        "label": st.sampled_from(["snowflake", "graupel"]),
        "confidence": st.floats(0.5, 1),
        "flags": st.sampled_from([0, 0, 1, 2, 4]),
        "size_mm": st.floats(0.1, 300),
    }
)
tenths = st.integers(0, 1790) | st.integers(590, 600)
tracks = st.lists(st.tuples(tenths, st.lists(sighting, min_size=1, max_size=5)), max_size=6)


@given(tracks, tenths)
def test_counts_are_the_same_stored_or_not_and_add_up_across_any_cut(tmp_path_factory, tracks, cut):
    season = Season(tmp_path_factory.mktemp("tally") / "rigd.db").run(0, 180)
    season.tally()
    with season.database.held_open():
        for start, sightings in tracks:
            season.track(start / 10, *sightings)
        afresh = tallies(season)
        season.tally()
        stored = tallies(season)
        halves = between(0, cut / 10), between(cut / 10, 180)
        parts = np.concatenate([tallies(season, half).minutes for half in halves])
        assert sum(coverage(season, half)["frames"].sum() for half in halves) == 1800
    assert np.array_equal(afresh.minutes, stored.minutes)
    assert np.array_equal(afresh.cells, stored.cells)
    assert stored.minutes["tracks"].sum() == len(tracks)
    assert stored.minutes["sightings"].sum() == pytest.approx(sum(len(seen) for _, seen in tracks))
    assert np.allclose(parts["particles"].sum(axis=0), stored.minutes["particles"].sum(axis=0))


def test_a_label_that_rigd_does_not_know_is_unclassified(season):
    season.track(5, {"label": "hail"})
    season.review(season.track(6, SNOW), "hail")
    assert particles(season) == [0, 0, 2]
