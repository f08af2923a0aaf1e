"""What people and disks do to the database, each followed by a look at the stored data."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from rigd.store.aside import files_aside
from tests.damage import mounted, pages_of, zero_page
from tests.rig import Rig, one, sql, until

RELEASED = Path(__file__).parents[1] / "store" / "format1" / "rigd.db"


def faults(rig):
    with suppress(Exception):  # for a moment there may be neither socket nor database
        return " ".join(rig.health.faults)
    return ""


def assert_nothing_is_missing(rig):
    assert rig.total() == one(rig.db, "SELECT max(next_frame) FROM runs")
    assert f"with {one(rig.db, 'SELECT count(*) FROM particles')} sightings" in rig.log
    rig.assert_whole()


def test_a_database_that_is_removed_loses_no_snow(rigd, looped, tmp_path):
    with Rig(tmp_path, looped, tmp_path / "data" / "rigd.db") as rig:
        rig.stores_more()
        for file in list(rig.db.parent.iterdir()):
            file.unlink()
        until(lambda: "rigd recover" in faults(rig))
        assert rig.health.verdict == "critical"
        earlier = Path(faults(rig).partition("--from ")[2].partition("`")[0])
        until(earlier.exists)
        assert sql(earlier, "PRAGMA integrity_check") == [("ok",)]
        rig.stores_more()
        assert "already recording" in rigd.refusal("run", "--config", rig.config)
        rigd("recover", "--from", earlier, "--config", rig.config)
        rig.stop()
    assert_nothing_is_missing(rig)


def test_a_blank_page_stops_no_recording(rigd, looped, tmp_path):
    rig = Rig(tmp_path, looped)
    shutil.copy(RELEASED, rig.db)
    before = sql(rig.db, "SELECT id, area_mm2 FROM particles")
    zero_page(rig.db, pages_of(rig.db, "particles")[-1])
    assert "rigd recover" in rigd("check", "--config", rig.config, check=False).stderr
    with rig:
        until(lambda: "goes on in a new one" in faults(rig))
        rig.stores_more()
        rig.stop()
    assert_nothing_is_missing(rig)
    (damaged,) = files_aside(rig.db)
    assert "could not be read" in rigd("recover", "--from", damaged, "--db", rig.db).stderr
    back = sql(rig.db, "SELECT id, area_mm2 FROM particles WHERE run_id = 1")
    assert back == before[: len(back)]
    assert len(back) > len(before) - 45


@pytest.fixture
def manager(tmp_path):
    """Where systemd would listen, and the environment that tells a daemon so."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(f"\0rigd-test-{os.getpid()}")
        listener.settimeout(60)
        yield listener, os.environ | {"NOTIFY_SOCKET": f"@rigd-test-{os.getpid()}"}


def test_a_start_on_a_full_disk_waits_and_says_why(looped, tmp_path, manager):
    listener, environment = manager
    with mounted(tmp_path / "disk", 20) as disk:
        rig = Rig(tmp_path, looped, disk / "rigd.db")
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


UPGRADE_FOR_EVER = """
import pathlib, sys
from rigd.store import database, tally
old = database.Database(pathlib.Path(sys.argv[1]))
while True:
    tally.finish_upgrade(old)
    with old.write() as connection:
        connection.exec_driver_sql("UPDATE tallies SET layout = 0")
"""


def test_capture_and_a_backup_go_on_while_a_reader_remakes_old_roll_ups(rigd, looped, tmp_path):
    rig = Rig(tmp_path, looped)
    shutil.copy(RELEASED, rig.db)
    with subprocess.Popen([sys.executable, "-c", UPGRADE_FOR_EVER, rig.db]) as page:
        try:
            with rig:
                rig.stores_more()
                rigd("backup", "--config", rig.config, "--to", copy := tmp_path / "2027.db")
                rig.stores_more()
                assert page.poll() is None
                page.kill()
                rig.stop()
        finally:
            page.kill()
    rig.assert_whole(with_crops=False)
    early = sql(copy, "SELECT * FROM particles")
    assert sql(rig.db, "SELECT * FROM particles LIMIT ?", len(early)) == early
    assert one(copy, "SELECT count(*) FROM runs") == 2
