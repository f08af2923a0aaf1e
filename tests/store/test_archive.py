import shutil
from pathlib import Path

import pytest

from rigd.errors import RigdError
from rigd.store import archive
from rigd.store.database import Database
from rigd.times import ALL_TIME, format_time
from tests.rig import Rig, one, sql

CROPS = "SELECT * FROM crops ORDER BY particle_id"


def test_old_crops_move_and_give_their_space_back(db, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "CROPS_A_STEP", 7)
    sql(db, "INSERT INTO reviews VALUES (3, 'graupel', 'random', 0)")
    crops, rows, size = sql(db, CROPS), sql(db, "SELECT * FROM particles"), db.stat().st_size
    before_us = one(db, "SELECT min(time_us) FROM particles WHERE frame >= 30")
    due = one(db, "SELECT count(*) FROM particles WHERE frame < 30") - 1

    interrupted = archive.move_crops(Database(db), old := tmp_path / "old.db", before_us)
    assert next(interrupted) + sum(archive.move_crops(Database(db), old, before_us)) == due
    assert sorted(sql(db, CROPS) + sql(old, CROPS)) == crops
    assert sql(db, CROPS)[0][0] == 3
    assert sql(db, "SELECT * FROM particles") == rows
    assert db.stat().st_size < size * 0.6


def test_nothing_is_removed_unless_the_archive_holds_it(db, tmp_path):
    crops, old = sql(db, CROPS), Database(tmp_path / "old.db", create=True).path
    sql(old, "INSERT INTO crops VALUES (2, 0, 0, x'00')")
    with pytest.raises(RigdError, match="does not give back"):
        sum(archive.move_crops(Database(db), old, 2**62))
    sql(old, "UPDATE runs SET source = 'another rig'")
    for wrong, reason in [(old, "another database"), (db, "itself")]:
        with pytest.raises(RigdError, match=reason):
            sum(archive.move_crops(Database(db), wrong, 2**62))
    assert sql(db, CROPS) == crops


def test_archiving_beside_the_daemon_loses_no_crop(rigd, sim_frames, tmp_path):
    with Rig(tmp_path, {"kind": "replay", "path": sim_frames, "loop": True}) as rig:
        rig.stores_more(30)
        rigd(
            "archive", "--db", rig.db, "--to", old := tmp_path / "old.db", "--before", "2100-01-01"
        )
        rig.stores_more()
        rig.stop()
    kept, moved = (one(path, "SELECT count(*) FROM crops") for path in (rig.db, old))
    assert min(kept, moved) > 0
    assert kept + moved == one(rig.db, "SELECT count(*) FROM particles")


def test_crops_come_back_by_time_and_the_archive_keeps_them(rigd, db, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "CROPS_A_STEP", 7)
    crops = sql(db, CROPS)
    sum(archive.move_crops(Database(db), old := tmp_path / "old.db", 2**62))
    first_id, since_us = sql(db, "SELECT min(id), time_us FROM particles WHERE frame >= 30")[0]
    rigd("restore", "--db", db, "--from", old, "--since", format_time(since_us))
    assert sql(db, CROPS) == crops[first_id - 1 :]
    assert sum(archive.restore_crops(Database(db), old, ALL_TIME)) == first_id - 1
    assert sql(db, CROPS) == sql(old, CROPS) == crops


def test_an_archive_of_format_1_gives_its_crops_to_its_own_database_only(db, tmp_path):
    old = shutil.copytree(Path(__file__).with_name("format1"), tmp_path / "old")
    ours, released = old / "rigd.db", (old / "archive.db").read_bytes()
    crops = sorted(sql(ours, CROPS) + sql(old / "archive.db", CROPS))
    assert sum(archive.restore_crops(Database(ours), old / "archive.db", ALL_TIME)) == 35
    assert sql(ours, CROPS) == crops
    assert (old / "archive.db").read_bytes() == released
    with pytest.raises(RigdError, match="was not made from"):
        sum(archive.restore_crops(Database(db), old / "archive.db", ALL_TIME))
