import shutil
import threading
from pathlib import Path

import pytest

from rigd.errors import RigdError
from rigd.settings import Settings, StoreSettings
from rigd.store import backup, mounts, recovery
from rigd.store.archive import move_crops
from rigd.store.database import DamagedError, Database
from rigd.store.verification import verify
from tests.damage import mounted, pages_of, zero_page
from tests.rig import one, sql

RELEASED = Path(__file__).with_name("format1")


def rows(path, table):
    return sql(path, f"SELECT * FROM {table} ORDER BY 1")


def test_a_backup_ends_and_is_of_one_moment_however_often_others_commit(db, tmp_path):
    sql(db, "CREATE TABLE ballast AS SELECT zeroblob(50e6)")
    database, is_done = Database(db), threading.Event()

    def write():
        while not is_done.is_set():
            with database.write() as connection:
                connection.exec_driver_sql("UPDATE runs SET next_frame = next_frame + 1")
                connection.exec_driver_sql("UPDATE particles SET x = x + 1 WHERE id = 1")

    gap = "SELECT next_frame - x FROM runs, particles WHERE particles.id = 1"
    (writer := threading.Thread(target=write)).start()
    try:
        backup.back_up(Database(db), copy := tmp_path / "copy.db")
    finally:
        is_done.set()
        writer.join()
    assert one(copy, gap) == one(db, gap)
    assert rows(copy, "crops") == rows(db, "crops")
    assert sql(copy, "PRAGMA integrity_check") == [("ok",)]
    assert one(copy, "PRAGMA journal_mode") == "wal"


def test_a_backup_before_an_upgrade_changes_nothing_and_replaces_nothing_unasked(rigd, tmp_path):
    old = shutil.copyfile(RELEASED / "rigd.db", tmp_path / "old.db")
    assert "verified" in rigd("backup", "--db", old, "--to", copy := tmp_path / "copy.db").stderr
    assert old.read_bytes() == (RELEASED / "rigd.db").read_bytes()
    assert (one(copy, "PRAGMA user_version"), rows(copy, "crops")) == (1, rows(old, "crops"))
    assert "--force" in rigd.refusal("backup", "--db", old, "--to", copy)
    assert "itself" in rigd.refusal("backup", "--db", old, "--to", old, "--force")


@pytest.mark.parametrize(
    ("table", "kind"),
    [("particles", "leaf"), ("particles_by_time", "leaf"), ("crops", "overflow"), (None, None)],
)
def test_any_blank_page_is_found_and_spares_the_last_good_backup(db, tmp_path, table, kind):
    backup.back_up(Database(db), copy := tmp_path / "copy.db")
    good = copy.read_bytes()
    zero_page(db, pages_of(db, table, kind)[-1] if table else 1)
    with pytest.raises(DamagedError, match="rigd recover"):
        verify(Database(db))
    with pytest.raises(DamagedError, match=str(db)):
        backup.back_up(Database(db), copy, replace=True)
    assert copy.read_bytes() == good


def test_what_a_killed_backup_left_is_used_again(db, tmp_path):
    (folder := tmp_path / "usb").mkdir()
    for name in ("copy.db.partial", "copy.db.partial-wal"):
        (folder / name).write_bytes(b"half of it" * 100_000)
    backup.back_up(Database(db), copy := folder / "copy.db")
    assert list(folder.iterdir()) == [copy]
    assert rows(copy, "crops") == rows(db, "crops")


@pytest.mark.parametrize("command", [("backup",), ("archive", "--before", "2100-01-01")])
@pytest.mark.parametrize("cure", ["mkdir", "--same-disk"])
def test_nothing_goes_to_a_disk_that_is_not_mounted(rigd, db, tmp_path, command, cure):
    crops = rows(db, "crops")
    arguments = *command, "--db", db, "--to", (usb := tmp_path / "usb") / "copy.db"
    assert "no folder" in rigd.refusal(*arguments)
    assert (usb.exists(), rows(db, "crops")) == (False, crops)
    if cure == "mkdir":
        usb.mkdir()
        rigd(*arguments)
    else:
        rigd(*arguments, cure)
    assert rows(usb / "copy.db", "crops") == crops


def test_a_backup_replaces_nothing_but_a_copy_of_its_own_database(db, tmp_path):
    backup.back_up(database := Database(db), copy := tmp_path / "copy.db")
    with pytest.raises(RigdError, match="is a backup"):
        sum(move_crops(database, copy, 2**62))
    sum(move_crops(database, archive := tmp_path / "crops.db", 2**62))
    (notes := tmp_path / "notes.txt").write_text("The lamps were changed in January.")
    season = shutil.copyfile(RELEASED / "rigd.db", tmp_path / "2026.db")
    for other, reason in (archive, "an archive"), (season, "holds runs"), (notes, "not a data"):
        before = other.read_bytes()
        with pytest.raises(RigdError, match=reason):
            backup.back_up(database, other, replace=True)
        assert other.read_bytes() == before
    backup.back_up(database, copy, replace=True)
    assert rows(copy, "crops") == []
    zero_page(copy, 1)
    backup.back_up(database, copy, replace=True)
    assert rows(copy, "particles") == rows(db, "particles")


@pytest.mark.parametrize("known_from", ["fstab", "its place"])
def test_an_empty_mount_point_is_told_from_a_mounted_disk(db, tmp_path, monkeypatch, known_from):
    (media := tmp_path / "media").mkdir()
    if known_from == "fstab":
        (fstab := tmp_path / "fstab").write_text(f"# disks\n\nLABEL=a {media}/my\\040usb ext4\n")
        monkeypatch.setattr(mounts, "FSTAB", fstab)
    else:
        monkeypatch.setattr(mounts, "MOUNT_FOLDERS", [media])
    with mounted(media / "my usb", 4) as usb:
        assert mounts.why_not_mounted(usb / "copy.db", db) is None
        assert mounts.why_not_mounted(usb / "2027" / "copy.db", db) is None
        backup.back_up(Database(db), usb / "2027" / "copy.db")
        assert rows(usb / "2027" / "copy.db", "crops") == rows(db, "crops")
        sql(db, "CREATE TABLE ballast AS SELECT zeroblob(5e6)")
        with pytest.raises(RigdError, match="there is room for"):
            backup.back_up(Database(db), usb / "large.db")
    (usb / "left here by mistake").touch()
    assert "no disk is mounted" in mounts.why_not_mounted(usb / "copy.db", db)


@pytest.mark.parametrize("place", [0, 3, -1])
def test_recovery_loses_only_the_bad_pages_rows(db, tmp_path, place):
    before, crops, page = rows(db, "particles"), rows(db, "crops"), pages_of(db, "particles")[place]
    on_page = one(db, "SELECT ncell FROM dbstat WHERE pageno = ?", page)
    zero_page(db, page)
    settings = Settings(store=(store := StoreSettings(path=tmp_path / "new.db")))
    next(recovery.recover(db, settings, recovery.Recovered()))  # stopped after its first step
    list(recovery.recover(db, settings, outcome := recovery.Recovered()))
    after = rows(store.path, "particles")
    assert set(after) < set(before)
    assert on_page <= len(before) - len(after) <= on_page + 1
    assert rows(store.path, "crops") == [
        crop for crop in crops if crop[0] in dict(r[:2] for r in after)
    ]
    assert outcome.damaged == {"particles"}
    list(recovery.recover(db, settings, again := recovery.Recovered()))
    assert again.added.total() == 0
    assert sql(store.path, "PRAGMA foreign_key_check") == []


def test_an_old_database_is_recovered_whole_but_never_into_a_stranger(rigd, db, tmp_path):
    old = shutil.copyfile(RELEASED / "rigd.db", tmp_path / "old.db")
    before = rows(db, "particles")
    assert "cannot be joined" in rigd.refusal("recover", "--from", old, "--db", db)
    assert rows(db, "particles") == before
    rigd("recover", "--from", old, "--db", new := tmp_path / "new.db")
    assert rows(new, "reviews") == rows(old, "reviews")
    assert rigd.json("events", "--db", new) == rigd.json("events", "--db", old)


@pytest.mark.parametrize("table", ["particles", "crops"])
@pytest.mark.parametrize("is_released", [False, True])
def test_a_blank_page_that_only_leads_to_rows_costs_none(db, tmp_path, table, is_released):
    if is_released:
        shutil.copyfile(RELEASED / "rigd.db", db)
    queries = "SELECT id, area_mm2 FROM particles", "SELECT * FROM crops"
    before = [sql(db, query) for query in queries]
    zero_page(db, pages_of(db, table, "internal")[0])
    damaged, new = db.read_bytes(), tmp_path / "new.db"
    list(recovery.recover(db, Settings(store=StoreSettings(path=new)), recovery.Recovered()))
    assert [sql(new, query) for query in queries] == before
    assert db.read_bytes() == damaged
