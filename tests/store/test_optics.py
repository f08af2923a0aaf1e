import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rigd.api import Rig
from rigd.settings import Settings
from rigd.store import labelled, optics, recalibration
from rigd.store.database import Database
from rigd.store.turns import sole_recorder
from rigd.times import Span
from tests.rig import one, sql


def sightings(path):
    with closing(sqlite3.connect(path)) as connection:
        return pd.read_sql("SELECT * FROM particles ORDER BY id", connection)


def test_it_gives_what_a_replay_with_the_true_optics_gives(rigd, sim_frames, db, tmp_path, caplog):
    (config := tmp_path / "true.toml").write_text("[optics]\npixel_mm = 0.096\ndepth_mm = 200")
    rigd("replay", sim_frames, "--config", config, "--db", true := tmp_path / "true.db")
    for command in (["events"], ["export", "series"], ["replay", sim_frames]):
        assert "rigd recalibrate" in rigd(*command, "--config", config, "--db", db).stderr
    rigd("recalibrate", "--db", db, "--pixel-mm", 0.096, "--depth-mm", 200)
    assert rigd("recalibrate", "--db", db, "--config", config).stderr.startswith("0 sightings")
    ours, theirs = (sightings(path).drop(columns="link_odds") for path in (db, true))
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-9)
    assert sql(db, "SELECT pixel_mm, depth_mm FROM runs") == [(0.096, 200)]
    assert one(db, "SELECT min(tallied) FROM minutes") == 1
    # The tracker's odds for its links stay as they were, which moves an estimate a little.
    ours, theirs = (Rig(path, config).minutes().select_dtypes("number") for path in (db, true))
    pd.testing.assert_frame_equal(ours, theirs, rtol=0.02)
    assert "recalibrate" not in caplog.text


JOBS = st.tuples(
    st.sampled_from([None, 0.02, 0.1, 0.13]),
    st.sampled_from([None, 100, 250]),
    st.integers(0, 20),
    st.integers(21, 45),
    st.integers(1, 12),
)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(jobs=st.lists(JOBS, min_size=1, max_size=4))
def test_after_any_jobs_cut_short_anywhere_rows_agree_with_their_optics(
    replayed, tmp_path, monkeypatch, jobs
):
    monkeypatch.setattr(recalibration, "SIGHTINGS_A_STEP", 25)
    database = Database(shutil.copyfile(replayed, tmp_path / "a.db"))
    before = sightings(database.path)
    for pixel_mm, depth_mm, *frames, steps in jobs:
        span = Span(*(int(before.time_us[0]) + frame * 33_333 for frame in frames))
        with closing(recalibration.recalibrate(database, pixel_mm, depth_mm, span)) as job:
            list(zip(range(steps), job, strict=False))
    sum(recalibration.recalibrate(database, pixel_mm, depth_mm, span))

    after = sightings(database.path)
    with database.read() as connection:
        for piece in optics.optics_in(connection):
            for name, value in zip(("pixel", "depth"), piece.optics, strict=True):
                after.loc[piece.span.holds(after.time_us), name] = value
        assert [labelled.read_crop(connection, id_).pixel_mm for id_ in after.id[::9]] == list(
            after.pixel[::9]
        )
    inside, zoom = after[span.holds(after.time_us)], after.pixel / 0.1
    assert pixel_mm is None or set(inside.pixel) == {pixel_mm}
    assert depth_mm is None or set(inside.depth) == {depth_mm}
    for name, factor in [
        ("max_dimension_mm", zoom),
        ("fall_speed_m_s", zoom),
        ("area_mm2", zoom**2),
        ("volume_m3", zoom**2 * after.depth / 250),
    ]:
        pd.testing.assert_series_equal(after[name], before[name] * factor, check_names=False)
    assert list(after["flags"]) == list(before["flags"] & ~4 | 4 * (after.max_dimension_mm < 1))


def test_an_unfinished_job_is_never_passed_over_in_silence(db, monkeypatch, caplog):
    monkeypatch.setattr(recalibration, "SIGHTINGS_A_STEP", 25)
    with closing(recalibration.recalibrate(Database(db), 0.2, None)) as job:
        next(job)
    optics.warn_of_other_optics(Database(db), Settings())
    assert "has not finished" in caplog.text
    sum(recalibration.recalibrate(Database(db), 0.2, None))
    optics.warn_of_other_optics(Database(db), Settings())
    assert len(caplog.records) == 1


def test_what_the_daemon_goes_on_to_store_is_known_to_have_its_optics(db):
    sql(db, "UPDATE runs SET finished = 0")
    with sole_recorder(db):
        sum(recalibration.recalibrate(Database(db), 0.2, None))
    sql(db, "UPDATE minutes SET last_us = last_us + 1000")
    with Database(db).read() as connection:
        assert [piece.optics.pixel_mm for piece in optics.optics_in(connection)] == [0.2, 0.1]


@pytest.mark.parametrize(
    "options",
    [(), ("--pixel-mm", "nan"), ("--depth-mm", 0), ("--pixel-mm", 1, "--until", "2001-01-01")],
)
def test_mistakes_change_nothing(rigd, db, options):
    before = db.read_bytes()
    rigd.refusal("recalibrate", "--db", db, *options)
    assert db.read_bytes() == before
