import numpy as np
import pandas as pd
import pytest

from rigd.errors import RigdError
from rigd.instruments.readings import Readings
from rigd.times import MINUTE_US, Span, parse_time
from rigd.zr.fit import Method
from rigd.zr.relations import fit_relations, require_a_fit, rows_by_event
from rigd.zr.windows import Pairing, join

START_US = parse_time("2027-01-15T00:00")
MINUTES = 720
RATE = 10 ** np.repeat(np.random.default_rng(0).uniform(-0.5, 0.7, MINUTES // 5), 5)
IS_GRAUPEL = np.arange(MINUTES) // 60 % 2 == 1
Z = np.where(IS_GRAUPEL, 100 * RATE**1.3, 400 * RATE**1.8)
ONE_EVENT = [Span(START_US, START_US + MINUTES * MINUTE_US)]


def series(by_minute, step=1, late_min=0):
    values = by_minute.reshape(-1, step).mean(axis=1)
    start_us = START_US + MINUTE_US * (late_min + step * np.arange(len(values)))
    return Readings(start_us, start_us + step * MINUTE_US, values, "")


def camera(share=IS_GRAUPEL):
    columns = {
        "frames": 1800,
        "graupel_sightings": 20 * share,
        "snowflake_sightings": 20 * (1 - share),
    }
    columns |= {"graupel_rate_mm_h": 20 * share, "snowflake_rate_mm_h": 1 - share}
    return pd.DataFrame(columns, pd.date_range("2027-01-15", periods=MINUTES, freq="min", tz="UTC"))


def joined(radar=None, gauge=None, minutes=None, events=ONE_EVENT, **pairing):
    minutes = camera() if minutes is None else minutes
    return join(radar or series(Z), gauge or series(RATE), minutes, events, Pairing(**pairing))


def assert_planted(windows):
    fits = fit_relations(windows, Method()).fitted
    assert fits["snowflake"].relation == pytest.approx((400, 1.8))
    assert fits["graupel"].relation == pytest.approx((100, 1.3))


def test_each_class_gets_its_relation_and_an_empty_one_its_reason():
    assert_planted(joined())
    snowflake, _, mixed, everything = fit_relations(joined(), Method()).rows()
    assert (snowflake["n"], mixed["n"], everything["n"]) == (72, 0, 144)
    assert mixed["B"] is None
    assert "too few windows" in mixed["note"]
    assert everything["gauge_mm"] == pytest.approx(RATE.sum() / 60)
    assert everything["error_split"] < 1e-6 < 0.3 < everything["error_single"]


@pytest.mark.parametrize("early_min", [10, -180])
def test_a_lag_is_noticed_and_applied(early_min):
    radar = series(Z, late_min=-early_min)
    assert f"--lag {early_min}" in joined(radar).notes[-1]
    windows = joined(radar, lag_min=early_min)
    assert_planted(windows)
    assert len(windows.notes) == 1


def test_unobserved_time_is_given_no_class():
    minutes = camera()
    minutes.loc[minutes.index[[101, 130]], "frames"] = 30
    minutes = minutes.drop(minutes.index[[*range(102, 130), 131, 132]])
    windows = joined(minutes=minutes)
    starts_min = (windows.start_us - START_US) // MINUTE_US
    assert set(range(0, MINUTES, 5)) - set(starts_min) == set(range(100, 135, 5))
    assert "5 not observed by the camera, 2 at the edge of an outage" in windows.notes[0]


@pytest.mark.parametrize(("every_min", "used"), [(2, 144), (3, 144), (5, 144), (10, 72), (20, 36)])
def test_every_window_with_a_burst_is_used(every_min, used):
    windows = joined(minutes=camera().iloc[::every_min].assign(frames=10))
    assert len(windows.pairs) == used
    assert_planted(windows)


def test_lone_particles_serve_once_the_user_says_so():
    lone = camera().iloc[::5] / 20
    assert "144 under --min-sightings 5" in joined(minutes=lone).notes[0]
    assert_planted(joined(minutes=lone, min_sightings=1))


def test_a_camera_that_sees_nothing_gives_no_class():
    windows = joined(minutes=camera().assign(snowflake_sightings=0))
    assert set(windows.labels) == {"graupel"}


@pytest.mark.parametrize(
    ("share", "by", "label"),
    [(0.2, "number", "snowflake"), (0.2, "mass", "graupel"), (0.5, "number", "mixed")],
)
def test_the_share_decides_the_class(share, by, label):
    assert set(joined(minutes=camera(np.full(MINUTES, share)), share_by=by).labels) == {label}


def test_windows_follow_the_coarsest_series():
    windows = joined(gauge=series(RATE, 60, late_min=30))
    assert windows.length_us == 60 * MINUTE_US
    assert set(windows.start_us // MINUTE_US % 60) == {30}
    with pytest.raises(RigdError, match=r"one value in 60 min.*--window 60"):
        joined(gauge=series(RATE, 60), window_min=10)


def test_windows_grow_until_a_tipping_bucket_resolves_them():
    tips = np.diff(np.floor(np.cumsum(np.r_[0, RATE]) / 60 / 0.2)) * 0.2 * 60
    assert joined(gauge=series(tips)).length_us >= 15 * MINUTE_US


def test_series_that_do_not_overlap_show_their_ranges():
    with pytest.raises(RigdError) as refusal:
        joined(gauge=series(RATE, late_min=1440))
    assert "radar 2027-01-15T00:00:00Z to 2027-01-15T12:00:00Z" in str(refusal.value)
    assert "gauge 2027-01-16T00:00:00Z to 2027-01-16T12:00:00Z" in str(refusal.value)


def test_each_event_is_fitted_alone():
    edges = START_US + MINUTE_US * np.array([0, 240, 360, 720])
    events = [Span(*edges[:2]), Span(*edges[2:])]
    windows = joined(series(Z * np.where(np.arange(MINUTES) < 300, 1, 2)), events=events)
    rows = [row for row in rows_by_event(windows, events, Method()) if row["label"] == "graupel"]
    assert [row["start"] for row in rows] == ["2027-01-15T00:00:00Z", "2027-01-15T06:00:00Z"]
    assert [(row["n"], round(row["B"])) for row in rows] == [(24, 100), (36, 200)]


@pytest.mark.parametrize("events", [ONE_EVENT, []])
def test_a_dry_gauge_is_too_little_data(events):
    windows = joined(gauge=series(0 * RATE), events=events)
    with pytest.raises(RigdError, match=r"too little data.*144 under 0.1 mm/h"):
        require_a_fit(fit_relations(windows, Method()).rows(), windows)
