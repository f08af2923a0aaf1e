import numpy as np
import pandas as pd
import pytest

from rigd.errors import RigdError
from rigd.instruments.readings import Readings
from rigd.times import MINUTE_US, Span, parse_time
from rigd.zr.agreement import agreement
from rigd.zr.apply import with_radar_rates
from rigd.zr.camera import Camera
from rigd.zr.clocks import clock_notes
from rigd.zr.fit import Method
from rigd.zr.grid import covered_span, shared_span
from rigd.zr.options import Options
from rigd.zr.relation import Relation
from rigd.zr.relations import fit_relations, rows_by_event
from rigd.zr.screening import left_out_counts, screen_for_applying, screen_for_fitting
from rigd.zr.undercatch import catch_efficiency
from rigd.zr.windows import Instruments, at_the_ground, match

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


def camera(share=IS_GRAUPEL, **columns):
    usual = {"frames": 1800, "clear_share": 1.0, "troubles": 0, "precipitation": "snow"}
    usual |= {"rate_mm_h": RATE, "ze_dbz": 10 * np.log10(Z), "from_laws": False}
    usual |= {"graupel_sightings": 20 * share, "snowflake_sightings": 20 * (1 - share)}
    usual |= {"graupel_rate_mm_h": 20 * share, "snowflake_rate_mm_h": 1 - share}
    return pd.DataFrame(usual | columns, START_US + MINUTE_US * np.arange(MINUTES))


def during(first, last, value, otherwise):
    return np.where((first <= np.arange(MINUTES)) & (np.arange(MINUTES) <= last), value, otherwise)


RADAR, GAUGE = series(Z), series(RATE)


def joined(radar=RADAR, gauge=GAUGE, minutes=None, events=ONE_EVENT, weather=(), out=(), **chosen):
    options = Options(**chosen)
    instruments = Instruments(at_the_ground(radar, options.lag), gauge, *map(series, weather))
    seen = Camera(camera() if minutes is None else minutes, events, out)
    windows = match(instruments, seen, ONE_EVENT[0], options)
    return screen_for_fitting(windows, instruments, options)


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


@pytest.mark.parametrize("gauge", [GAUGE, None])
@pytest.mark.parametrize("early_min", [10, -180])
def test_a_lag_is_noticed_and_applied(early_min, gauge):
    radar = series(Z, late_min=-early_min)
    (note,) = clock_notes(joined(radar, gauge), Instruments(radar, gauge), Options())
    assert f"--lag {early_min}:" in note
    assert_planted(joined(radar, gauge, lag=early_min))
    assert not clock_notes(joined(gauge=gauge), Instruments(RADAR, gauge), Options())


def test_a_camera_on_another_clock_than_both_instruments_is_noticed():
    radar, gauge = series(Z, late_min=60), series(RATE, late_min=60)
    (note,) = clock_notes(joined(radar, gauge), Instruments(radar, gauge), Options())
    assert "60 min earlier" in note


def test_unobserved_time_is_given_no_class():
    minutes = camera()
    minutes.loc[minutes.index[[101, 130]], "frames"] = 30
    minutes = minutes.drop(minutes.index[[*range(102, 130), 131, 132]])
    windows = joined(minutes=minutes)
    starts_min = (windows.used.start_us - START_US) // MINUTE_US
    assert set(range(0, MINUTES, 5)) - set(starts_min) == set(range(100, 135, 5))
    expected = {"not observed by the camera": 5, "at the edge of an outage": 2}
    assert left_out_counts(windows) == expected


def test_what_is_not_dry_snow_well_seen_stays_out_under_its_reason():
    kinds = during(0, 59, "rain", during(62, 62, "mixed", during(70, 79, "blowing snow", "snow")))
    minutes = camera(
        precipitation=kinds, clear_share=during(100, 114, 0.3, 1), troubles=during(400, 400, 1, 0)
    )
    cleaning = Span(START_US + 201 * MINUTE_US, START_US + 219 * MINUTE_US)
    spoilt = (kinds != "snow") | during(100, 114, 1, during(201, 218, 1, during(300, 329, 1, 0)))
    windows = joined(
        series(Z * np.where(spoilt, 10, 1)),
        minutes=minutes,
        weather=[during(300, 329, 1.5, -3)],
        out=[cleaning],
    )
    assert left_out_counts(windows) == {
        "with rain": 12,
        "with rain and snow": 1,
        "with blowing snow": 2,
        "poorly seen": 3,
        "excluded": 4,
        "melting, above 0 °C": 6,
        "with a doubtful clock": 1,
    }
    assert_planted(windows)


def test_no_echo_is_zero_so_a_shower_of_one_minute_counts():
    shower = np.arange(MINUTES) % 5 == 2
    shower[:10] = False
    windows = joined(series(5 * Z * shower))
    assert left_out_counts(windows) == {"with no echo": 2}
    assert_planted(windows)


def test_the_undercatch_in_wind_is_put_back():
    weather = np.full(MINUTES, -5.0), np.repeat(np.linspace(0, 9, MINUTES // 5), 5)
    gauge = series(RATE * catch_efficiency("single-alter", *weather, wind_height_m=2))
    assert_planted(joined(gauge=gauge, weather=weather, shield="single-alter", wind_height=2))
    assert fit_relations(joined(gauge=gauge), Method()).fitted["graupel"].relation.b > 150
    with pytest.raises(RigdError, match="temperature and wind"):
        joined(weather=weather[:1], shield="single-alter")


def test_a_short_shower_that_brings_much_of_the_water_makes_its_window_mixed():
    for rate_mm_h, label in ((1, "snowflake"), (4, "mixed")):
        minutes = camera(during(6, 6, 1, 0), rate_mm_h=during(6, 6, rate_mm_h, 1))
        assert joined(minutes=minutes).labels[:3].tolist() == ["snowflake", label, "snowflake"]


def test_the_three_instruments_check_each_other():
    found = agreement(joined(series(2 * Z), minutes=camera(rate_mm_h=0.8 * RATE)).used)
    assert found == pytest.approx((0.8 * RATE.sum() / 60, 0.8, 1, 3.0103, 1, 0))


def test_without_a_gauge_the_cameras_sampling_noise_is_allowed_for():
    noise = np.random.default_rng(0).gamma(1.5, 1 / 1.5, MINUTES)
    minutes = camera(np.zeros(MINUTES), rate_mm_h=RATE * noise)
    radar = series(200 * RATE**1.5 * np.repeat(np.random.default_rng(1).lognormal(0, 0.5, 144), 5))
    row = fit_relations(joined(radar, None, minutes), Method()).rows()[0]
    assert (row["reference"], row["beta_from"], row["gauge_mm"]) == ("camera", "sampling", None)
    assert row["beta"] == pytest.approx(1.5, abs=0.1)
    assert row["camera_scatter_db"] == pytest.approx(1.65, abs=0.4)


def test_rates_from_the_laws_are_left_out_or_else_marked():
    some = joined(gauge=None, minutes=camera(from_laws=during(0, 99, True, False)))
    assert left_out_counts(some) == {"without measured speeds": 20}
    assert fit_relations(some, Method()).rows()[0]["note"] is None
    rows = fit_relations(joined(gauge=None, minutes=camera(from_laws=True)), Method()).rows()
    assert "not measured" in rows[0]["note"]


def test_relations_are_applied_by_class_and_never_to_rain():
    minutes = camera(precipitation=during(0, 9, "rain", "snow")).iloc[np.r_[5:600]]
    windows = joined(series(Z * during(20, 24, 0, 1)), minutes=minutes)
    saved = {"snowflake": Relation(400, 1.8), "graupel": Relation(100, 1.3), "all": Relation(9, 1)}
    windows = screen_for_applying(with_radar_rates(windows, saved, Options()), Options())
    expected = during(0, 9, np.nan, during(20, 24, 0, during(600, MINUTES, Z / 9, RATE)))
    np.testing.assert_allclose(windows["radar_mm_h"], expected[::5], rtol=1e-6)
    assert left_out_counts(windows) == {"with rain": 1, "next to rain": 1}


@pytest.mark.parametrize(("every_min", "used"), [(2, 144), (3, 144), (5, 144), (10, 72), (20, 36)])
def test_every_window_with_a_burst_is_used(every_min, used):
    windows = joined(minutes=camera().iloc[::every_min].assign(frames=10))
    assert len(windows.used) == used
    assert_planted(windows)


def test_lone_particles_serve_once_the_user_says_so():
    lone = camera(graupel_sightings=1 * IS_GRAUPEL, snowflake_sightings=1 - IS_GRAUPEL).iloc[::5]
    assert left_out_counts(joined(minutes=lone)) == {"under --min-sightings 5": 144}
    assert_planted(joined(minutes=lone, min_sightings=1))


def test_a_camera_that_sees_nothing_gives_no_class():
    windows = joined(minutes=camera().assign(snowflake_sightings=0))
    assert set(windows.used.labels) == {"graupel"}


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
        joined(gauge=series(RATE, 60), window=10)


def test_windows_grow_until_a_tipping_bucket_resolves_them():
    tips = np.diff(np.floor(np.cumsum(np.r_[0, RATE]) / 60 / 0.2)) * 0.2 * 60
    assert joined(gauge=series(tips)).length_us >= 15 * MINUTE_US


def test_series_that_do_not_overlap_show_their_ranges():
    with pytest.raises(RigdError) as refusal:
        shared_span({"radar": covered_span(RADAR), "gauge": covered_span(series(RATE, 1, 1440))})
    assert "radar 2027-01-15T00:00:00Z to 2027-01-15T12:00:00Z" in str(refusal.value)
    assert "gauge 2027-01-16T00:00:00Z to 2027-01-16T12:00:00Z" in str(refusal.value)


def test_each_event_is_fitted_alone():
    edges = START_US + MINUTE_US * np.array([0, 240, 360, 720])
    events = [Span(*edges[:2]), Span(*edges[2:])]
    windows = joined(series(Z * np.where(np.arange(MINUTES) < 300, 1, 2)), events=events)
    rows = [row for row in rows_by_event(windows, events, Method()) if row["label"] == "graupel"]
    assert [row["start"] for row in rows] == ["2027-01-15T00:00:00Z", "2027-01-15T06:00:00Z"]
    assert [(row["n"], round(row["B"])) for row in rows] == [(24, 100), (36, 200)]
