import pytest

from rigd.api import Rig
from rigd.store.excluding import exclude, restore
from tests.handmade import Season, between


@pytest.fixture
def season(tmp_path):
    season = Season(tmp_path / "rigd.db").run(0, 300)
    season.snow(0, 300)
    season.snow(90, 200, "graupel")
    season.tally()
    return season


def test_excluded_time_is_not_observed_anywhere_until_it_is_restored(season):
    rig = Rig(season.path)
    before, added = rig.events(), exclude(season.database, between(90, 200), "cleaning")
    (event,) = rig.events().itertuples()
    assert (event.snowflakes, event.graupel, event.observed_s) == (190, 0, pytest.approx(189.1))
    minutes = rig.minutes()
    assert minutes.frames.tolist() == [600, 300, 400, 600]
    assert minutes.concentration_m3.tolist() == pytest.approx([50] * 4)
    assert len(rig.particles()) == len(rig.sightings()) == 190
    assert "cleaning" in rig.series().exclusions
    restore(season.database, added.id)
    assert rig.events().equals(before)


def test_all_of_it_may_be_excluded(season):
    exclude(season.database, between(-1e9, 1e9), "a test")
    rig = Rig(season.path)
    assert [len(table) for table in (rig.events(), rig.minutes(), rig.particles())] == [0] * 3


def test_the_command_adds_lists_and_removes(season, rigd):
    db = "exclude", "--db", season.path
    times = "--since", "2027-01-17 21:01", "--until", "2027-01-17 21:02", "--timezone", "+09:00"
    assert "--reason together" in rigd.refusal(*db, *times)
    assert rigd(*db, *times, "--reason", "=rain", "--format", "csv").stdout.splitlines() == [
        "number,since,until,reason",
        "1,2027-01-17T12:01:00Z,2027-01-17T12:02:00Z,'=rain",
    ]
    assert "no exclusion 2" in rigd.refusal(*db, "--remove", 2)
    assert rigd.json(*db, "--remove", 1) == []
