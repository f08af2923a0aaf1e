"""What people and disks do to the database, each followed by a look at the stored data."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from rigd.store.database import Database
from rigd.store.recovery import files_aside
from rigd.store.tally import finish_upgrade
from tests.damage import mounted, pages_of, zero_page
from tests.rig import Rig, one, sql, until

RELEASED = Path(__file__).parents[1] / "store" / "format1" / "rigd.db"


def remove_all(db):
    for file in db.parent.iterdir():
        file.unlink()


def replace_by_a_copy(db):
    sql(db, "VACUUM INTO ?", str(copy := db.with_name("copy.db")))
    copy.replace(db)


MISHAPS = {
    "renamed": lambda db: db.rename(db.with_name("season.db")),
    "folder renamed": lambda db: db.parent.rename(db.parent.with_name("season")),
    "removed": Path.unlink,
    "all removed": remove_all,
    "replaced": replace_by_a_copy,
}


def faults(rig):
    with suppress(Exception):  # for a moment there may be neither socket nor database
        return " ".join(rig.health.faults)
    return ""


def assert_nothing_is_missing(rig):
    assert rig.total() == one(rig.db, "SELECT max(next_frame) FROM runs")
    assert f"with {one(rig.db, 'SELECT count(*) FROM particles')} sightings" in rig.log
    rig.assert_whole()


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_database_that_loses_its_name_loses_no_snow(rigd, looped, tmp_path, mishap):
    with Rig(tmp_path, looped, tmp_path / "data" / "rigd.db") as rig:
        rig.stores_more()
        MISHAPS[mishap](rig.db)
        until(lambda: "rigd recover" in faults(rig))
        assert rig.health.verdict == "critical"
        earlier = Path(faults(rig).partition("--from ")[2].partition("`")[0])
        until(earlier.exists)
        assert sql(earlier, "PRAGMA integrity_check") == [("ok",)]
        rig.stores_more()
        if mishap == "all removed":
            assert "already recording" in rigd.refusal("run", "--config", rig.config)
        rigd("recover", "--from", earlier, "--config", rig.config)
        rig.stop()
    assert_nothing_is_missing(rig)


@pytest.mark.parametrize("table", ["particles", "minutes", None])
def test_a_blank_page_stops_no_recording(rigd, looped, sim_frames, tmp_path, table):
    rig = Rig(tmp_path, looped)
    rigd("replay", sim_frames, "--config", rig.config)
    before = sql(rig.db, "SELECT * FROM particles")
    zero_page(rig.db, pages_of(rig.db, table)[-1] if table else 1)
    assert "rigd recover" in rigd("check", "--config", rig.config, check=False).stderr
    with rig:
        until(lambda: "rigd recover" in faults(rig))
        rig.stores_more()
        rig.stop()
    assert_nothing_is_missing(rig)
    (damaged,) = files_aside(rig.db)
    if table:
        assert "could not be read" in rigd("recover", "--from", damaged, "--db", rig.db).stderr
        back = sql(rig.db, "SELECT * FROM particles WHERE run_id = 1")
        assert back == before[: len(back)]
        assert len(back) > len(before) - 30


def test_a_row_that_is_rejected_is_set_aside_and_counted(looped, tmp_path):
    rig = Rig(tmp_path, looped)
    Database(rig.db, create=True)
    sql(
        rig.db,
        "CREATE TRIGGER fussy BEFORE INSERT ON particles WHEN new.frame = 9"
        " BEGIN SELECT raise(ABORT, 'not this one'); END",
    )
    with rig:
        rig.stores_more(30)
        until(lambda: "rejected" in str(rig.health.warnings))
        rig.stop()
    aside = sql(rig.db, "SELECT table_name, content ->> 'frame', reason FROM rejected_rows")
    assert set(aside) == {("particles", 9, "not this one")}
    assert f"with {one(rig.db, 'SELECT count(*) FROM particles') + len(aside)} sightings" in rig.log
    rig.assert_whole()


@pytest.fixture
def manager(tmp_path):
    """Where systemd would listen, and the environment that tells a daemon so."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(f"\0rigd-test-{os.getpid()}")
        listener.settimeout(60)
        yield listener, os.environ | {"NOTIFY_SOCKET": f"@rigd-test-{os.getpid()}"}


@pytest.mark.parametrize("is_new", [True, False])
def test_a_start_on_a_full_disk_waits_and_says_why(looped, tmp_path, manager, is_new):
    listener, environment = manager
    with mounted(tmp_path / "disk", 20) as disk:
        rig = Rig(tmp_path, looped, disk / "rigd.db")
        if not is_new:
            shutil.copy(RELEASED, rig.db)
        with suppress(OSError):
            (disk / "filler").write_bytes(bytes(21 << 20))
        command = [sys.executable, "-m", "rigd", "run", "--config", rig.config]
        with (tmp_path / "log").open("w") as log:
            rig.process = subprocess.Popen(command, stderr=log, env=environment)
        try:
            heard = ""
            while heard.count("WATCHDOG=1") < 2:
                heard += listener.recv(4096).decode()
            assert heard.startswith("READY=1")
            assert all("is full" in said for said in (heard, faults(rig), rig.log))
            (disk / "filler").unlink()
            until(lambda: (rig.process.poll() is None and not faults(rig)) and rig.health.analysed)
            rig.stores_more()
            rig.stop()
        finally:
            rig.__exit__()
        rig.assert_whole(with_crops=False)


def test_capture_begins_at_once_while_a_reader_remakes_old_roll_ups(looped, tmp_path):
    rig, minutes = Rig(tmp_path, looped), 200_000
    shutil.copy(RELEASED, rig.db)
    earlier = (
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)"
        " INSERT INTO {0} SELECT {1} FROM n, (SELECT * FROM {0} LIMIT 1)"
    )
    for table in ("minutes", "tallies"):
        names = [name for (name,) in sql(rig.db, "SELECT name FROM pragma_table_info(?)", table)]
        values = [
            f"{n} - i * 60000000" if n in ("time_us", "first_us", "last_us") else n for n in names
        ]
        sql(rig.db, earlier.format(table, ", ".join(values)), minutes)
    code = (
        f"import pathlib, sys; from {finish_upgrade.__module__} import Database, finish_upgrade;"
        "finish_upgrade(Database(pathlib.Path(sys.argv[1])))"
    )
    outdated = "SELECT count(*) FROM tallies WHERE layout = 0"
    with subprocess.Popen([sys.executable, "-c", code, rig.db]) as page:
        try:
            with rig:
                rig.stores_more(60)
                assert page.poll() is None
                assert 0 < one(rig.db, outdated) < minutes
                assert rig.health.faults == []
                rig.stop()
        finally:
            page.kill()
    assert "cannot write" not in rig.log
    rig.assert_whole(with_crops=False)


def test_a_season_is_closed_and_the_next_begun_as_the_docs_say(rigd, looped, tmp_path):
    with Rig(tmp_path, looped) as old:
        old.stores_more()
        rigd("backup", "--config", old.config, "--to", copy := tmp_path / "2027.db")
        old.stores_more()
        old.stop()
    early = sql(copy, "SELECT * FROM particles")
    assert sql(old.db, "SELECT * FROM particles LIMIT ?", len(early)) == early
    with Rig(tmp_path, looped, tmp_path / "2028" / "rigd.db") as new:
        rigd("backup", "--db", old.db, "--to", copy, "--force")
        assert sql(copy, "SELECT * FROM crops") == sql(old.db, "SELECT * FROM crops")
        old.db.unlink()
        new.stores_more()
        assert new.health.faults == []
    assert rigd.json("events", "--db", copy)
