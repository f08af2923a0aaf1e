"""From stored tracks to what fell."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigd.api import Rig
from rigd.store import evidence
from rigd.store.database import Database
from rigd.store.reviews import give_label
from tests.handmade import Season
from tests.rig import sql
from tests.weather.snowfall import Fall, record


@pytest.fixture
def db(tmp_path):
    return tmp_path / "rigd.db"


def event_of(db):
    (event,) = Rig(db).events().itertuples()
    return event


@settings(max_examples=12)
@given(st.sampled_from([0, 50, 300, 500]), st.floats(0.8, 1.2), st.integers(0, 99))
def test_any_mix_comes_back_whatever_its_speeds(tmp_path_factory, graupel, factor, seed):
    db = tmp_path_factory.mktemp("mix") / "rigd.db"
    counts = {"snowflake": 500 - graupel, "graupel": graupel}
    record(db, *(Fall(*fall, speed_factor=factor) for fall in counts.items()), seed=seed)
    event = event_of(db)
    assert [event.snowflakes, event.graupel] == pytest.approx(list(counts.values()), abs=20)
    assert event.graupel_share == pytest.approx(graupel / 500, abs=0.02)
    assert event.graupel_share_low <= graupel / 500 <= event.graupel_share_high
    assert event.graupel_low <= graupel <= event.graupel_high
    assert event.precipitation == "snow"


def test_graupel_that_passes_between_frames_is_counted(db):
    record(db, Fall("snowflake", 200), Fall("graupel", 600, sizes_mm=(4, 6)))
    event = event_of(db)
    assert event.graupel_tracks < 510
    assert [event.snowflakes, event.graupel, event.raindrops] == pytest.approx(
        [200, 600, 0], abs=30
    )


def test_without_smear_fast_graupel_stays_graupel_and_its_interval_holds(db):
    record(db, Fall("snowflake", 200), Fall("graupel", 600, sizes_mm=(4, 6)), smear=0)
    event = event_of(db)
    assert event.snowflakes == pytest.approx(200, abs=15)
    assert event.graupel_low < 600 < event.graupel_high
    assert "smear" not in Rig(db).particles().speed_from.values


def test_smear_gives_the_speed_of_what_is_seen_once(db):
    truth = record(db, Fall("graupel", 600, speed_factor=1.3, sizes_mm=(3, 5)))
    assert event_of(db).graupel == pytest.approx(600, abs=30)
    smeared = Rig(db).particles().query("speed_from == 'smear'")
    true_m_s = np.array([truth[track].speed_m_s for track in smeared.track])
    assert len(smeared) > 300
    assert np.median(smeared.fall_speed_m_s / true_m_s) == pytest.approx(1, abs=0.05)


def test_a_doubtful_link_gives_no_speed(db):
    record(db, Fall("snowflake", 50))
    sql(db, "UPDATE particles SET link_odds = 0.2 WHERE step = 1 AND track < 25")
    sql(db, "DELETE FROM particles WHERE step > 1")
    pairs = Rig(db).particles().query("sightings == 2")
    assert pairs.fall_speed_m_s.isna().tolist() == (pairs.track < 25).tolist()


def test_a_shower_of_two_minutes_survives_in_a_snowfall(db):
    record(db, Fall("snowflake", 1200, (0, 1200)), Fall("graupel", 120, (600, 720)))
    graupel = Rig(db).minutes().graupel.to_numpy()
    assert graupel[10:12].sum() == pytest.approx(120, abs=8)
    assert graupel.sum() - graupel[10:12].sum() <= 5


def test_a_blurred_track_is_classified_by_its_speed(db):
    record(db, Fall("snowflake", 200), Fall("graupel", 100, sizes_mm=(2, 2.5)))
    sql(db, "UPDATE particles SET flags = flags | 2, likelihoods = NULL")
    sql(db, "UPDATE minutes SET tallied = 0")
    event = event_of(db)
    assert [event.snowflakes, event.graupel] == pytest.approx([200, 100], abs=12)


def test_snapshots_count_what_is_in_them_and_say_so(db):
    record(db, Fall("snowflake", 9000, (0, 600)), fps=1 / 3)
    event, whole = event_of(db), Rig(db).sightings().query("~cut")
    assert (event.snapshots, event.from_laws) == (True, True)
    assert event.snowflakes + event.graupel + event.raindrops == len(whole)
    assert event.graupel_share < 0.04


def test_rain_and_sleet_are_marked_by_the_minute(db):
    falls = Fall("raindrop", 700, (0, 119)), Fall("snowflake", 400, (60, 179))
    record(db, *falls, Fall("snowflake", 0, (0, 240)))
    assert Rig(db).minutes().precipitation.tolist() == ["rain", "mixed", "snow", "dry"]
    event = event_of(db)
    assert event.precipitation == "mixed"
    assert event.raindrops == pytest.approx(700, rel=0.08)
    assert event.snowflakes + event.graupel == pytest.approx(400, abs=15)


def test_a_cloud_of_fragments_is_blowing_snow_of_no_class(db):
    record(db, Fall("snowflake", 2000, (0, 10), sizes_mm=(0.3, 0.8)), Fall("graupel", 4, (0, 10)))
    event = event_of(db)
    assert (event.precipitation, event.dominant) == ("blowing snow", "unclassified")


def test_snowfall_of_mostly_tiny_crystals_is_not_blowing_snow(db):
    edges_mm = np.arange(0.3, 4, 0.35)  # of N(D) = N₀ exp(−2.2 D)
    falls = (
        Fall("snowflake", round(1500 * np.exp(-2.2 * low)), (0, 10), sizes_mm=(low, low + 0.35))
        for low in edges_mm
    )
    record(db, *falls)
    event = event_of(db)
    assert event.unclassified > 2.5 * event.snowflakes
    assert event.mean_concentration_m3 > 1000
    assert event.precipitation == "snow"


def test_long_fragments_are_not_rain_for_seeming_smeared(db):
    record(db, Fall("snowflake", 100), Fall("snowflake", 1000, sizes_mm=(0.5, 0.9)))
    lone = "max_dimension_mm < 1 AND track % 3 = 0"
    sql(db, f"DELETE FROM particles WHERE {lone} AND step != 2")
    sql(db, f"UPDATE particles SET step = 0, fall_speed_m_s = NULL, link_odds = NULL WHERE {lone}")
    sql(db, f"UPDATE particles SET smear_px = 3.5 WHERE {lone} AND track % 8 = 0")
    sql(db, "UPDATE minutes SET tallied = 0")
    assert event_of(db).raindrops <= 2


def test_graupel_far_slower_than_its_law_is_not_lost_among_snow(db):
    slow = Fall("graupel", 100, speed_factor=0.4, sizes_mm=(3, 5))
    record(db, Fall("snowflake", 250, speed_factor=0.7), slow)
    assert event_of(db).graupel == pytest.approx(100, abs=15)


def test_a_class_that_is_only_a_doubt_has_no_size(db):
    Season(db).run(0, 60).snow(0, 60, "graupel", confidence=0.7)
    Season(db).run(60, 120).track(70, {"label": "snowflake", "confidence": 0.9})
    minute = Rig(db).minutes().iloc[1]
    absent = min(("snowflake", "graupel"), key=lambda label: minute[f"{label}_concentration_m3"])
    assert minute[f"{absent}_concentration_m3"] > 0
    assert minute[[f"{absent}_dm_mm", f"{absent}_ze_dbz", f"{absent}_d0_mm"]].isna().all()
    assert minute.dm_mm > 0


def test_a_drop_weighs_no_more_than_a_ball_of_its_area(db):
    record(db, Fall("raindrop", 50))
    drops = Rig(db).particles().query("label == 'raindrop'").dropna(subset="mass_mg")
    assert len(drops) > 10
    assert (drops.mass_mg < 1.01 * np.pi / 6 * (4 * drops.area_mm2 / np.pi) ** 1.5).all()


def test_a_persons_label_wins_against_all_other_evidence(db):
    record(db, Fall("snowflake", 100))
    give_label(Database(db), 5, "graupel", "uncertain")
    (row,) = Rig(db).particles().query("reviewed").itertuples()
    assert (row.label, row.graupel_probability) == ("graupel", 1)
    assert event_of(db).graupel == 1


def test_the_laws_in_the_settings_change_no_count(db, tmp_path):
    record(db, Fall("snowflake", 100), Fall("graupel", 100))
    sql(db, "UPDATE minutes SET tallied = 0")
    (tmp_path / "a.toml").write_text("[graupel]\nspeed_m_s = 0.5\nmass_mg = 1")
    assert Rig(db, tmp_path / "a.toml").events().equals(Rig(db).events())


def test_tallies_are_the_same_however_the_snow_arrived(db, monkeypatch):
    monkeypatch.setattr(evidence, "BLOCK_SIGHTINGS", 300)
    season = Season(db).run(0, 1200)
    for minute in (3, 12, 4, 0, 13, 14, 19):
        label = ["snowflake", "graupel"][minute % 2]
        season.snow(60 * minute, 60 * minute + 60, label, confidence=0.7)
        season.tally()
    stored = Rig(db).minutes()
    season.sql("UPDATE minutes SET tallied = 0")
    assert Rig(db).minutes().equals(stored)


class TestRandomLabels:
    """Snapshots of 30% graupel, to a model that leans towards snowflakes."""

    FALLS = Fall("snowflake", 6000, (0, 600)), Fall("graupel", 5500, (0, 600))
    LATER = "2027-01-19"

    @pytest.fixture
    def label(self, db):
        truth = record(db, *self.FALLS, fps=1, lean=-2.5)
        whole = Rig(db).sightings().query("~cut")

        def label(count, queue):
            chosen = whole.sample(count, random_state=1).itertuples()
            values = ",".join(f"({r.id}, '{truth[r.track].label}', '{queue}', 1)" for r in chosen)
            sql(db, f"INSERT INTO reviews VALUES {values}")
            sql(db, "UPDATE minutes SET tallied = 0")

        return label

    def test_correct_snow_that_nobody_labelled(self, db, label):
        truth = record(db, *self.FALLS, fps=1, lean=-2.5, seed=1, start_s=3 * 86_400)
        whole = Rig(db).sightings(self.LATER).query("~cut")
        share = np.mean([truth[track].label == "graupel" for track in whole.track])
        before = Rig(db).events().loc[2]
        label(300, "random")
        after = Rig(db).events().loc[2]
        assert before.graupel_share < share - 0.1
        assert after.graupel_share == pytest.approx(share, abs=0.04)
        assert after.graupel_share_low < share < after.graupel_share_high
        minutes = Rig(db).minutes(self.LATER)
        in_air = minutes.graupel_concentration_m3.sum() / minutes.concentration_m3.sum()
        assert in_air == pytest.approx(share, abs=0.05)

    def test_leave_pure_snow_pure(self, db, label):
        label(300, "random")
        record(db, self.FALLS[0], fps=1, lean=-2.5, start_s=3 * 86_400, model="second")
        assert Rig(db).events().graupel_share[2] < 0.03

    def test_of_hard_cases_correct_only_themselves(self, db, label):
        before = event_of(db).graupel
        label(30, "uncertain")
        assert abs(event_of(db).graupel - before) < 15
