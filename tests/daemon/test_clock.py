"""A PC that boots with a wrong clock loses no snow, and says which times are in doubt."""

import os
import sys

import cv2

from rigd.daemon.clock import YEAR_US, ClockCheck
from rigd.daemon.outages import NOT_RUNNING, OutageLog
from rigd.records import Trouble
from rigd.store.batch import Batch
from rigd.store.coverage import read_coverage
from rigd.store.database import Database
from rigd.store.tally import read_tallies
from rigd.times import MINUTE_US, SECOND_US, now_us, parse_time
from tests.drawing import falling
from tests.rig import Rig, one, sql, until


def test_boots_in_1970_and_far_ahead_are_kept_and_marked(rigd, looped, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, time\nreal = time.time_ns\n"
        "time.time_ns = lambda: real() + 1000 * int(os.environ['SHIFT_US'])\n"
    )
    path = os.pathsep.join([str(tmp_path), *sys.path])
    boots_us = [None, SECOND_US, SECOND_US, now_us() + 9 * YEAR_US, None]
    for boot_us in boots_us:
        shift = {"SHIFT_US": str(boot_us - now_us() if boot_us else 0), "PYTHONPATH": path}
        with Rig(tmp_path, looped, environment=os.environ | shift) as rig:
            rig.stores_more(30)
            until(lambda: ("clock is doubtful" in str(rig.health.warnings)) == bool(boot_us))  # noqa: B023
            rig.stop()
    marked = f"SELECT max(troubles & {Trouble.DOUBTFUL_CLOCK:d}) FROM minutes GROUP BY run_id"
    assert sql(rig.db, marked) == [(boot_us is not None,) for boot_us in boots_us]
    with Database(rig.db).read() as connection:
        assert read_coverage(connection)["frames"].sum() == rig.total()
        assert read_tallies(connection).minutes["overlapped"].sum() == 0
    restarts = "SELECT run_id, start_us, end_us - start_us FROM outages WHERE reason = ? ORDER BY 1"
    run_ids, starts_us, lengths_us = zip(*sql(rig.db, restarts, NOT_RUNNING), strict=True)
    assert run_ids == (2, 3, 4, 5)
    assert starts_us[-1] == one(rig.db, "SELECT max(last_us) FROM minutes WHERE run_id = 1")
    assert max(lengths_us) < 60 * MINUTE_US
    assert "doubtful" in rigd("events", "--db", rig.db).stdout


def test_no_outage_spans_a_leap_of_the_clock():
    last_us = parse_time("2027-01-17")
    later_us, ahead_us = last_us + 5 * MINUTE_US, last_us + 9 * YEAR_US
    clock, batch = ClockCheck(last_us, last_us + YEAR_US, last_us), Batch()
    outages = OutageLog(0, 3 * SECOND_US, clock)
    for time_us in (SECOND_US, MINUTE_US, later_us, ahead_us, ahead_us + MINUTE_US):
        outages.end(batch, time_us)
    assert [outage[:2] for outage in batch.outages.values()] == [
        (SECOND_US, MINUTE_US),
        (last_us, later_us),
        (ahead_us, ahead_us + MINUTE_US),
    ]


def test_files_may_be_of_any_past_winter_but_not_of_a_reset_clock():
    times_us = [parse_time("1970-01-02"), parse_time("2009-01-29"), now_us() + 9 * YEAR_US]
    batch = Batch()
    minutes = list(map(batch.minute, times_us))
    ClockCheck.of_files().mark(batch)
    assert [bool(minute.troubles) for minute in minutes] == [True, False, True]


def test_watched_files_are_stored_at_the_times_of_a_replay_across_a_restart(rigd, tmp_path):
    (folder := tmp_path / "in").mkdir()
    frames, camera = falling(25), {"kind": "folder", "path": folder, "fps": 10}
    for numbers in (range(14), range(14, 25)):
        with Rig(tmp_path, camera) as rig:
            for n in numbers:
                cv2.imwrite(folder / f"20270117_04452{n // 10}_{n:03}.png", frames[n])
            until(lambda: rig.total() == numbers.stop)  # noqa: B023
            rig.stop()
    rigd("replay", folder, "--config", rig.config, "--db", replayed := tmp_path / "b.db")
    query = "SELECT time_us FROM particles ORDER BY time_us"
    expected = [(parse_time("2027-01-17T04:45:20") + 100_000 * n,) for n in range(25)]
    assert sql(rig.db, query) == sql(replayed, query) == expected
