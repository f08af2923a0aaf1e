"""format1/ holds a database, its archive and its export of sightings, as rigd 0.1.0 wrote them."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from rigd.api import Rig
from rigd.daemon.health.checkup import check_up
from rigd.daemon.health.status import read_health
from rigd.errors import RigdError
from rigd.products.crops import write_crops
from rigd.settings import Settings
from rigd.store import archive, tables
from rigd.store.database import Database
from rigd.store.migration import FORMAT
from rigd.times import ALL_TIME
from tests.rig import one, sql

RELEASED = Path(__file__).with_name("format1")


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "old")


def columns(path, table):
    return [name for (name,) in sql(path, "SELECT name FROM pragma_table_info(?)", table)]


@pytest.mark.parametrize("name", ["rigd.db", "archive.db"])
def test_every_row_is_kept_and_no_crop_is_rewritten(old, name):
    path = old / name
    names = [table for table in tables.metadata.tables if columns(path, table)]
    queries = [f"SELECT {','.join(columns(path, t))} FROM {t}" for t in names if t != "tallies"]
    pages = "SELECT rootpage FROM sqlite_master WHERE name IN ('particles', 'crops')"
    before = [sql(path, query) for query in (*queries, pages)]
    Database(path)
    assert [sql(path, query) for query in (*queries, pages)] == before
    for table in tables.metadata.sorted_tables:
        assert columns(path, table.name) == table.c.keys()
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize("writable", [True, False])
def test_it_reads_as_it_did_and_a_read_only_copy_is_left_as_it_is(old, monkeypatch, writable):
    monkeypatch.setattr(os, "access", lambda path, _: writable and Path(path).exists())
    rig, then = Rig(old / "rigd.db"), pd.read_csv(old / "sightings.csv")
    measured = ["id", "track", "area_mm2", "max_dimension_mm", "fall_speed_m_s", "crop_label"]
    pd.testing.assert_frame_equal(rig.sightings()[measured], then[measured], rtol=1e-5)
    assert rig.sightings().set_index("id").label[[2, 9]].tolist() == ["graupel", "unclassified"]
    assert rig.events().filter(like="_sightings").sum(axis=None) == pytest.approx(len(then), abs=1)
    assert writable != ((old / "rigd.db").read_bytes() == (RELEASED / "rigd.db").read_bytes())
    assert one(old / "rigd.db", "PRAGMA user_version") == (FORMAT if writable else 1)


def test_a_check_or_the_status_leaves_it_as_it_is(old):
    settings = {"camera": {"kind": "folder", "path": "."}, "store": {}}
    findings = check_up(Settings.model_validate(settings, context=old))
    assert ("database", "ok", str(old / "rigd.db")) in findings
    assert read_health(old / "rigd.db").state == "stopped"
    assert (old / "rigd.db").read_bytes() == (RELEASED / "rigd.db").read_bytes()


def test_an_archive_gives_its_own_sightings_and_crops(old):
    path = old / "archive.db"
    assert [(id_,) for id_ in Rig(path).sightings().id] == sql(path, "SELECT id FROM particles")
    saved = write_crops(Database(path), ALL_TIME, old / "crops")
    pictures = {(file.read_bytes(),) for file in old.glob("crops/*/*.png")}
    assert len(pictures) == saved.total() > 10
    assert pictures <= set(sql(path, "SELECT png FROM crops"))


def test_a_read_only_copy_says_so_to_a_writer(old, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(RigdError, match="is read-only"), Database(old / "rigd.db").write():
        pass


def test_an_old_archive_can_be_added_to(old):
    left = sum(archive.move_crops(Database(old / "rigd.db"), old / "archive.db", 2**62))
    assert one(old / "archive.db", "SELECT count(*) FROM crops") == 35 + left == 67


def test_processes_that_start_together_migrate_once(old):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: Database(old / "rigd.db", wait_s=0.5), range(4)))
    assert one(old / "rigd.db", "SELECT count(*) FROM reviews") == 2


def test_a_kill_half_way_leaves_the_old_format_whole(old):
    code = (
        "import os, pathlib, sys; from rigd.store import database, tables;"
        "tables.reviews.create = lambda _: os._exit(9);"
        "database.Database(pathlib.Path(sys.argv[1]))"
    )
    assert subprocess.run([sys.executable, "-c", code, old / "rigd.db"]).returncode == 9
    assert one(old / "rigd.db", "PRAGMA user_version") == 1
    assert "descriptor" not in columns(old / "rigd.db", "particles")
    assert len(Rig(old / "rigd.db").events()) == 1
