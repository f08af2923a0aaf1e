"""No commit of rigd's may meet another's checkpoint: see rigd/store/turns.py."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rigd.store.database import Database, UnavailableError
from rigd.store.turns import turn_to_write
from tests.rig import one, sql

ADD = "UPDATE runs SET next_frame = next_frame + 1"


def test_every_statement_that_can_commit_or_checkpoint_runs_inside_a_turn(tmp_path, monkeypatch):
    path = shutil.copyfile(Path(__file__).with_name("format1") / "rigd.db", tmp_path / "a.db")
    connect, in_turn = sqlite3.connect, {}

    def note(statement):
        with turn_to_write(Path(f"{path}-wal"), 0) as is_free:
            in_turn[statement] = not is_free

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        words = ("COMMIT", "vacuum", "checkpoint")
        connection.set_trace_callback(lambda s: any(w in s for w in words) and note(s))
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    database = Database(path)
    assert in_turn.pop("COMMIT")  # of the migration
    with database.write() as connection:
        connection.exec_driver_sql(ADD)
    database.give_back_free_space()
    database.empty_log()
    assert list(in_turn.values()) == [True] * 4


def test_a_writer_waits_for_a_checkpoint_that_sqlite_would_let_it_race(db):
    database = Database(db, wait_s=0.05)
    with database.read() as reader, turn_to_write(database.log_path, 0):
        with pytest.raises(UnavailableError, match="locked"), database.write():
            pass
        assert reader.exec_driver_sql("SELECT count(*) FROM runs").scalar() == 1


def test_a_job_that_never_pauses_cannot_keep_another_writer_out(db):
    before, is_done, order = one(db, "SELECT next_frame FROM runs"), threading.Event(), []

    def write(name, is_over):
        with Database(db).held_open() as database:
            while not is_over():
                with database.write() as connection:
                    connection.exec_driver_sql(ADD)
                    connection.exec_driver_sql("UPDATE crops SET x = x + 1")  # fills the log
                    order.append(name)

    with ThreadPoolExecutor() as pool:
        job = pool.submit(write, "job", is_done.is_set)
        try:
            write("daemon", lambda: order.count("daemon") == 30)
        finally:
            is_done.set()
        job.result()
    assert order.count("job") < 300
    assert one(db, "SELECT next_frame FROM runs") == before + len(order)
    assert sql(db, "PRAGMA integrity_check") == [("ok",)]
