"""A crowded minute is tallied beside the daemon's commits, and comes out the same."""

import psutil
import pytest

from rigd.daemon import writer_thread
from rigd.daemon.custody import Custody
from rigd.settings import Settings, StoreSettings
from rigd.store import tally
from rigd.times import ALL_TIME
from tests.handmade import Season, at
from tests.rig import until
from tests.store.rows import RUN

DONE = "SELECT count(*) FROM tallies JOIN minutes USING (time_us) WHERE tallied AND layout"


@pytest.fixture
def season(tmp_path):
    season = Season(tmp_path / "rigd.db").run(0, 60)
    season.snow(1, 59, every_s=58 / (tally.CROWDED_SIGHTINGS + 100))
    return season


def totals(season):
    with season.database.read() as connection:
        return tally.read_tallies(connection).minutes.tobytes()


def test_the_daemon_leaves_a_crowded_minute_to_another_process(season, monkeypatch):
    expected = totals(season)
    monkeypatch.setattr(writer_thread, "TALLY_EVERY_S", 0.1)
    monkeypatch.setattr(writer_thread, "now_us", lambda: at(600))
    monkeypatch.setattr(tally, "estimate", None)  # in this process
    settings = Settings(store=StoreSettings(path=season.path))
    writer = writer_thread.WriterThread(Custody(season.path), RUN, settings)
    try:
        until(lambda: season.sql(DONE) == [(1,)])
    finally:
        writer.finish(60)
    assert totals(season) == expected
    assert not writer.warnings
    assert not [c for c in psutil.Process().children() if "tally" in " ".join(c.cmdline())]


def test_a_crowded_minute_can_be_written_to_while_it_is_tallied(season, monkeypatch):
    estimate = tally.estimate

    def with_a_change(evidence):
        monkeypatch.undo()
        season.review([1], "graupel")
        return estimate(evidence)

    before = totals(season)
    monkeypatch.setattr(tally, "estimate", with_a_change)
    tally.catch_up(season.database, ALL_TIME)
    assert season.sql(DONE) == [(0,)]
    assert totals(season) != before
