import csv
import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.classes import Flag
from rigd.errors import RigdError
from rigd.weather.event_rule import EventRule
from tests.handmade import Season, between

MINUTE = 60


@pytest.fixture
def season(tmp_path):
    return Season(tmp_path / "rigd.db")


def holds(row, **expected):
    return all(
        row[name] == (pytest.approx(value, 1e-3) if isinstance(value, float) else value)
        for name, value in expected.items()
    )


def test_an_event_counts_particles_and_sightings_apart(season):
    season.run(0, 20 * MINUTE)
    season.snow(90, 690, seen=3)
    season.snow(90, 690, "graupel", every_s=3)
    season.snow(100, 110, flags=Flag.SMALL, size_mm=0.5)
    (event,) = season.events().rows
    assert holds(event, start="2027-01-17T12:01:30Z", end="2027-01-17T12:11:29.300000Z")
    assert holds(event, snowflakes=600, graupel=200, unclassified=10)
    assert holds(event, snowflake_sightings=1800, graupel_sightings=200, unclassified_sightings=10)
    assert holds(event, graupel_share=0.25, dominant="snowflake", precipitation="snow")
    assert holds(event, observed_share=1, short=False, open_start=False, open_end=False)
    assert holds(event, mean_concentration_m3=2010 / 0.002 / 6600, peak_concentration_m3=166.67)


@pytest.mark.parametrize(
    ("dry", "rule", "events"), [(59, {}, 1), (60, {}, 2), (5, {"gap_minutes": 5}, 2)]
)
def test_a_dry_gap_ends_an_event(season, dry, rule, events):
    season.run(0, 100 * MINUTE).snow(0, MINUTE)
    season.snow((1 + dry) * MINUTE, (2 + dry) * MINUTE)
    assert len(season.events(**rule).rows) == events


def test_an_outage_does_not_add_to_the_dry_time(season):
    season.run(0, 41 * MINUTE).snow(0, MINUTE)
    season.run(81 * MINUTE, 82 * MINUTE).snow(81 * MINUTE, 82 * MINUTE)
    (event,) = season.events().rows
    assert holds(event, snowflakes=120, observed_share=42 / 82)


def test_a_long_outage_leaves_open_ends_or_may_be_bridged(season):
    season.run(0, 2 * MINUTE).snow(MINUTE, 2 * MINUTE)
    season.run(122 * MINUTE, 124 * MINUTE).snow(122 * MINUTE, 123 * MINUTE)
    ends = [(event["open_start"], event["open_end"]) for event in season.events().rows]
    assert ends == [(False, True), (True, False)]
    assert len(season.events(outage_minutes=121).rows) == 1


def test_dropped_frames_are_not_observed_time(season):
    season.run(0, 10 * MINUTE, analysed=0.6).snow(30, 570)
    assert holds(season.events().rows[0], observed_share=0.6)


@pytest.mark.parametrize("seconds", [0.1, 1.2])
def test_a_moment_of_snow_is_a_short_event(season, seconds):
    season.run(7, 7 + seconds).snow(7, 7 + seconds, every_s=0.1)
    (event,) = season.events().rows
    assert holds(event, duration_s=seconds, observed_share=1, short=True)


def test_strays_are_totalled_or_join_under_a_lower_threshold(season):
    season.run(0, 200 * MINUTE).snow(0, MINUTE)
    season.track(100 * MINUTE, {"label": "graupel"}, {"label": "graupel"})
    events = season.events()
    assert len(events.rows) == 1
    assert events.notes()[0].startswith("Outside any event: 0 snowflakes, 1 graupel, 0 ")
    assert season.events(threshold_m3=1).columns["dominant"] == ["snowflake", "unclassified"]


def test_a_second_replay_of_the_same_time_changes_no_count(season):
    season.run(10, 400).snow(10, 400)
    once = json.dumps(season.events().rows)
    season.run(10, 400).snow(10, 400)
    assert json.dumps(season.events().rows) == once
    assert "390 sightings of runs that overlap" in season.events().notes()[0]


def test_an_events_own_span_gives_the_same_counts_and_a_range_cuts_exactly(season):
    season.run(0, 600).snow(15, 500, seen=3)
    season.tally()
    (span,) = season.events().spans
    assert holds(season.events(span).rows[0], snowflakes=485, snowflake_sightings=1455)
    assert holds(season.events(between(50, 70)).rows[0], snowflakes=20, mean_concentration_m3=150)


@given(st.dictionaries(st.integers(0, 29), st.integers(0, 4)), st.integers(1, 6))
def test_every_particle_is_in_one_event_or_in_the_rest(tmp_path_factory, minutes, gap):
    season = Season(tmp_path_factory.mktemp("events") / "rigd.db")
    with season.database.held_open():
        for minute, count in minutes.items():
            season.run(minute * MINUTE, (minute + 1) * MINUTE)
            if count:
                season.snow(minute * MINUTE, minute * MINUTE + count)
        events = season.events(gap_minutes=gap)
    assert sum(events.columns["snowflakes"]) + events.outside["snowflakes"] == sum(minutes.values())
    edges = [edge for span in events.spans for edge in span]
    assert edges == sorted(edges)
    assert all(0 < share <= 1 for share in events.columns["observed_share"])


@pytest.mark.parametrize(
    "rule", [{"gap_minutes": 0}, {"outage_minutes": math.inf}, {"threshold_m3": math.nan}]
)
def test_a_senseless_rule_is_refused(rule):
    with pytest.raises(RigdError, match="give"):
        EventRule(**rule)


def test_the_command_keeps_rows_clean_and_reads_local_times(season, rigd):
    season.run(0, 200 * MINUTE).snow(0, 10 * MINUTE)
    season.track(100 * MINUTE, {})
    local = ("--db", season.path, "--since", "2027-01-17 21:05", "--timezone", "Asia/Tokyo")
    result = rigd("events", *local, "--format", "csv")
    (row,) = csv.DictReader(result.stdout.splitlines())
    assert (row["start"], row["snowflakes"]) == ("2027-01-17T12:05:00Z", "300")
    assert "Outside any event: 1 snowflakes" in result.stderr
    table = rigd("events", *local).stdout
    assert "2027-01-17T21:05:00+09:00" in table
    assert "Outside any event" in table
    assert "earlier one first" in rigd.refusal("events", *local, "--until", "2027-01-16")


def test_an_empty_database_has_no_events(season, rigd):
    assert rigd.json("events", "--db", season.path) == []
