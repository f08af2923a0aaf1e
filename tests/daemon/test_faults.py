"""What a winter does to a rig, each followed by a look at the stored data."""

import os
import random
import shutil
import signal
import sqlite3
import sys
import time
from contextlib import closing, suppress

import pytest

from rigd.daemon.outages import NOT_RUNNING
from tests.cameras.devices import State
from tests.damage import mounted
from tests.rig import Rig, is_gone, one, sql, until

ACCOUNTED = "frames + unusable + dropped"
OUTAGES = "SELECT start_us, end_us FROM outages ORDER BY 1"


def test_kill_9_loses_no_commit_and_frees_the_camera(device, tmp_path):
    """How long a frame waits for its commit is a time: benchmarks/endurance.py measures it."""
    rig, moments = Rig(tmp_path, device.settings), random.Random(1)
    for _ in range(3):
        with rig:
            rig.stores_more(1)
            time.sleep(moments.random())
            children, stored = rig.children, rig.total()
        until(lambda children=children: all(map(is_gone, children)))
        assert not device.is_held
        assert rig.total() >= stored > 0
        rig.assert_whole()
    assert sql(rig.db, "SELECT reason FROM outages") == [(NOT_RUNNING,)] * 2


def test_a_hung_driver_does_not_outlive_the_daemon(device, tmp_path):
    with Rig(tmp_path, device.settings) as rig:
        rig.stores_more()
        device.set(state=State.HANG)
        time.sleep(0.3)
    until(lambda: not device.is_held)
    rig.assert_whole()


def test_a_camera_is_found_again_after_each_fault_and_a_hung_one_delays_no_stop(device, tmp_path):
    faults = State.ABSENT, State.UNPLUGGED, State.SILENT, State.HANG, State.CRASH
    device.set(state=State.ABSENT)
    returns_us = []
    with Rig(tmp_path, device.settings) as rig:
        until(lambda: "connecting" not in str(rig.health.faults))
        assert rig.health.verdict == "critical"
        for fault in faults:
            device.set(state=fault)
            until(lambda: len(sql(rig.db, OUTAGES)) > len(returns_us))
            device.set(state=State.WORKING)
            returns_us.append(time.time() * 1e6)
            until(lambda: one(rig.db, "SELECT max(last_us) > ? FROM minutes", returns_us[-1]))
            rig.stores_more()
        outages = sql(rig.db, OUTAGES)
        device.set(state=State.HANG)
        time.sleep(0.3)
        rig.stop()
    assert not device.is_held
    during = "SELECT * FROM particles WHERE time_us > ? AND time_us < ?"
    for fault, returned_us, (start_us, end_us) in zip(faults, returns_us, outages, strict=True):
        assert start_us < returned_us < end_us < returned_us + 10e6, fault
        assert sql(rig.db, during, start_us, end_us) == [], fault
    rig.assert_whole()


@pytest.fixture
def small_disk(tmp_path):
    with mounted(tmp_path / "disk", 40) as disk:
        yield disk


def test_a_disk_that_fills_and_is_freed(looped, small_disk, tmp_path):
    def pictures():
        return one(rig.db, "SELECT count(*) FROM crops")

    with Rig(tmp_path, looped, small_disk / "rigd.db") as rig:
        rig.stores_more()
        (small_disk / "a").write_bytes(bytes(shutil.disk_usage(small_disk).free - 2_000_000))
        until(lambda: rig.health.saves_pictures is False)
        before = pictures()
        rig.stores_more(30)
        assert pictures() == before < one(rig.db, "SELECT count(*) FROM particles")

        with suppress(OSError):
            (small_disk / "b").write_bytes(bytes(4_000_000))
        until(lambda: "full" in str(rig.health.faults))

        for name in "ab":
            (small_disk / name).unlink()
        until(lambda: pictures() > before and rig.health.verdict == "ok")
        rig.stop()
    rig.assert_whole(with_crops=False)
    assert rig.total() == one(rig.db, "SELECT next_frame FROM runs")


def test_a_database_locked_for_30_s_beside_a_long_read(device, tmp_path):
    with Rig(tmp_path, device.settings) as rig:
        rig.stores_more()
        with closing(sqlite3.connect(rig.db)) as reader, closing(sqlite3.connect(rig.db)) as user:
            reader.execute("BEGIN")
            committed = reader.execute("SELECT * FROM particles").fetchall()
            rig.stores_more()
            user.execute("BEGIN EXCLUSIVE")
            time.sleep(30)
            assert "locked" in str(rig.health.warnings)
            user.rollback()
            rig.stores_more(900)
        taken = device.switches.taken
        rig.stop()
    assert taken - 1 <= rig.total(ACCOUNTED) <= device.switches.taken
    assert sql(rig.db, "SELECT * FROM particles LIMIT ?", len(committed)) == committed
    assert rig.log.count("cannot write") == 1
    rig.assert_whole()


def patched(tmp_path, code):
    """An environment in which each of the daemon's processes first runs `code`."""
    (tmp_path / "sitecustomize.py").write_text(code)
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}


def test_an_idle_folder_is_a_warning_and_a_passing_lock_is_forgotten(tmp_path):
    hasty = patched(
        tmp_path,
        "from rigd.daemon import writer_thread\nfrom rigd.daemon.capture import link\n"
        "link.STARVED_S = writer_thread.TALLY_EVERY_S = 0.2\nlink.OPENING_S = 0\n",
    )
    (folder := tmp_path / "in").mkdir()
    db = tmp_path / f"{'雪' * 40}.db"  # too many bytes for a socket's address
    with Rig(tmp_path, {"kind": "folder", "path": folder}, db, environment=hasty) as rig:
        until(lambda: "no new file" in str(rig.health.warnings))
        with closing(sqlite3.connect(db)) as user:
            user.execute("BEGIN EXCLUSIVE")
            until(lambda: "locked" in str(rig.health.warnings))
        until(lambda: "locked" not in str(rig.health))
    assert "does not answer" not in rig.log


def test_frames_past_the_backlogs_limit_are_counted_as_dropped(device, tmp_path):
    small = patched(tmp_path, "import rigd.daemon.writer_thread as s; s.BACKLOG_BYTES = 200_000")
    with Rig(tmp_path, device.settings, environment=small) as rig:
        rig.stores_more()
        with closing(sqlite3.connect(rig.db)) as user:
            user.execute("BEGIN EXCLUSIVE")
            until(lambda: rig.health.dropped > 10 and "locked" in str(rig.health.faults))
        until(lambda: rig.total("dropped") > 10)
        rig.stores_more()
        taken = device.switches.taken
        rig.stop()
    assert taken - 1 <= rig.total(ACCOUNTED) <= device.switches.taken
    assert "database" in one(rig.db, "SELECT reason FROM outages")


def test_frames_that_overflow_the_buffer_are_counted_as_dropped(device, tmp_path):
    with Rig(tmp_path, device.settings | {"fps": 60}) as rig:
        rig.stores_more()
        rig.process.send_signal(signal.SIGSTOP)
        stalled_at = device.switches.taken
        until(lambda: device.switches.taken > stalled_at + 100)
        rig.process.send_signal(signal.SIGCONT)
        rig.stores_more(100)
        taken = device.switches.taken
        rig.stop()
    assert rig.total("dropped") > 20
    assert taken - 1 <= rig.total(ACCOUNTED) <= device.switches.taken


def test_clock_steps_and_id_wraps_lose_no_minute_and_drop_no_frame(device, tmp_path):
    (step := tmp_path / "step").write_text("0")
    stepped = patched(
        tmp_path,
        "import pathlib, time\n"
        "real = time.time_ns\n"
        f"time.time_ns = lambda: real() + 10**9 * int(pathlib.Path({str(step)!r}).read_text())\n",
    )
    device.set(first_id=65_520, last_id=65_535)
    with Rig(tmp_path, device.settings, environment=stepped) as rig:
        for seconds in (3600, 0, -3600, 0):
            rig.stores_more(20)
            (tmp_path / "next").write_text(str(seconds))
            (tmp_path / "next").replace(step)
        rig.stores_more(20)
        taken = device.switches.taken
        rig.stop()
    assert rig.total("dropped") == 0
    assert taken - 1 <= rig.total() <= device.switches.taken
    assert one(rig.db, "SELECT max(time_us) - min(time_us) FROM minutes") >= 7100e6
    assert one(rig.db, "SELECT max(abs(fall_speed_m_s)) FROM particles") < 10
