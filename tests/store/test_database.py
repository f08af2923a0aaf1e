import os
import sqlite3
from contextlib import closing

import pytest

from rigd.store.database import Database, StoreError
from tests.rig import sql


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_commits_are_made_to_survive_a_power_cut(tmp_path):
    with Database(tmp_path / "a.db", create=True).write() as connection:
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_someone_elses_database_is_left_untouched(rigd, sim_frames, tmp_path, journal):
    with closing(sqlite3.connect(tmp_path / "a.db")) as theirs:
        theirs.executescript(f"PRAGMA journal_mode = {journal}; CREATE TABLE particles (name)")
    before = contents(tmp_path)
    assert "not a rigd database" in rigd.refusal("replay", sim_frames, "--db", tmp_path / "a.db")
    assert contents(tmp_path) == before


def test_a_newer_database_and_other_files_are_left_untouched(tmp_path):
    sql(Database(tmp_path / "new.db", create=True).path, "PRAGMA user_version = 99")
    (tmp_path / "notes.txt").write_text("not a database at all, but longer than its header" * 9)
    (tmp_path / "byte").write_text("x")
    before = contents(tmp_path)
    for name, reason in [("new.db", "upgrade rigd"), ("notes.txt", "not a"), ("byte", "not a")]:
        with pytest.raises(StoreError, match=reason):
            Database(tmp_path / name, create=True)
    assert contents(tmp_path) == before


def test_reading_creates_no_database(tmp_path):
    with pytest.raises(StoreError, match="no database"):
        Database(tmp_path / "typo.db")
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("locked", ["a.db", "."], ids=["file", "folder"])
def test_a_read_only_database_is_read_and_left_as_it_is(tmp_path, monkeypatch, locked):
    sql(Database(tmp_path / "a.db", create=True).path, "INSERT INTO watched_files VALUES (1, 2)")
    monkeypatch.setattr(os, "access", lambda path, _: path != tmp_path / locked)  # for root too
    before = contents(tmp_path)
    with Database(tmp_path / "a.db").read() as connection:
        assert connection.exec_driver_sql("SELECT name FROM watched_files").scalar() == "2"
        assert contents(tmp_path) == before
    with pytest.raises(StoreError, match="read-only"):
        Database(tmp_path / "a.db", create=True)
