"""The daemon's writer alone, with real files, through each thing that can befall them."""

import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from rigd.daemon.custody import Custody
from rigd.daemon.waiting import why_not_open
from rigd.daemon.writer_thread import WriterThread
from rigd.settings import Settings, StoreSettings
from rigd.store import aside, recovery
from rigd.store.backup import back_up
from rigd.store.batch import Batch, Crop
from rigd.store.database import Database
from tests.damage import mounted, pages_of, zero_page
from tests.rig import one, sql, until
from tests.store.rows import RUN, SIZES

FRAMES = "SELECT frame FROM particles ORDER BY id"


@pytest.fixture
def db(tmp_path):
    return tmp_path / "data" / "rigd.db"


@contextmanager
def recording(db):
    writer = WriterThread(Custody(db), RUN, Settings(store=StoreSettings(path=db)))
    try:
        yield writer
    finally:
        assert writer.finish(60) == 0
        until(lambda: all(thread.name != "verify" for thread in threading.enumerate()))


def store(writer, frames, **odd_values):
    """One sighting a frame. The first frame's has the odd values."""
    batch = Batch(models=[(0, "model")], next_frame=frames.stop)
    for frame in frames:
        row = {"frame": frame, "time_us": frame * 33_333, "track": frame, "step": 0, "flags": 0}
        row |= {"label": "graupel", "sharpness": 0.5, **SIZES}
        batch.add([row], [Crop(0, 0, b"png" * 2000)])
        batch.minute(row["time_us"]).frames += 1
    batch.particles[0] |= odd_values
    writer.submit(batch)
    until(lambda: writer.is_idle)


def recover(db, fault):
    earlier = Path(fault.partition("--from ")[2].partition("`")[0])
    until(earlier.exists)
    list(recovery.recover(earlier, Settings(store=StoreSettings(path=db)), recovery.Recovered()))
    assert sql(db, "PRAGMA integrity_check") == [("ok",)]
    assert sql(db, "PRAGMA foreign_key_check") == []


def replace_by_a_copy(db):
    back_up(Database(db), copy := db.with_name("copy.db"))
    sql(db, "DELETE FROM model_changes")  # so that the log is not the copy's
    copy.replace(db)


def rename_with_its_log(db):
    for file in sorted(db.parent.iterdir()):
        with suppress(FileNotFoundError):
            file.rename(file.with_name(f"old-{file.name}"))


@pytest.mark.parametrize(
    "mishap",
    [
        lambda db: db.rename(db.with_name("season.db")),
        lambda db: db.parent.rename(db.parent.with_name("season")),
        rename_with_its_log,
        replace_by_a_copy,
        Path.unlink,
    ],
)
def test_a_database_that_loses_its_name_loses_no_snow(db, mishap):
    with recording(db) as writer:
        store(writer, range(50))
        mishap(db)
        until(lambda: writer.faults)  # though there is nothing to write
        store(writer, range(50, 80))
        recover(db, writer.faults[0])
    assert sql(db, FRAMES) == [(frame,) for frame in range(80)]
    assert one(db, "SELECT sum(frames) FROM minutes") == one(db, "SELECT count(*) FROM crops") == 80


def test_a_renamed_database_is_whole_though_someone_was_reading_it(db):
    with recording(db) as writer:
        store(writer, range(10))
        with Database(db).read() as reader:
            reader.exec_driver_sql(FRAMES).all()
            store(writer, range(10, 20))
            renamed = db.rename(db.with_name("season.db"))
            store(writer, range(20, 30))
    assert sql(renamed, FRAMES) + sql(db, FRAMES) == [(frame,) for frame in range(30)]


@pytest.mark.parametrize("table", ["minutes", "crops", "particles_by_time", "runs", None])
def test_recording_goes_on_past_a_blank_page(db, table):
    with recording(db) as writer:
        store(writer, range(200))
    zero_page(db, pages_of(db, table)[-1] if table else 1)
    with recording(db) as writer:
        store(writer, range(200, 230))
        assert sql(db, FRAMES) == [(frame,) for frame in range(200, 230)]
        assert len(aside.files_aside(db)) == 1
        if table:
            recover(db, writer.faults[0])
            assert sql(db, FRAMES) == [(frame,) for frame in range(230)]


def test_a_blank_page_that_no_commit_touches_is_a_warning(db):
    with recording(db) as writer:
        store(writer, range(50))
    zero_page(db, pages_of(db, "crops", "overflow")[5])
    with recording(db) as writer:
        until(lambda: "rigd recover" in str(writer.warnings))
        store(writer, range(50, 60))
    assert len(sql(db, FRAMES)) == 60


@pytest.mark.parametrize(
    "odd", [{"area_mm2": float("nan")}, {"x": 2**70}, {"label": "\udc80"}, {"x": [1]}, {"y": 13}]
)
def test_a_row_that_is_rejected_is_set_aside_and_counted(db, odd):
    with recording(db) as writer:
        refuse = "BEGIN SELECT raise(ABORT, 'unlucky'); END"
        sql(db, f"CREATE TRIGGER fussy BEFORE INSERT ON particles WHEN new.y = 13 {refuse}")
        store(writer, range(40), **odd)
        store(writer, range(40, 50))
        assert (writer.faults, writer.warnings[0].count("rejected: 1,")) == ([], 1)
    assert sql(db, FRAMES) == [(frame,) for frame in range(1, 50)]
    assert one(db, "SELECT count(*) FROM crops") == 49
    ((table, content),) = sql(db, "SELECT table_name, content FROM rejected_rows")
    assert (table, '"frame": 0,' in content) == ("particles", True)


def test_a_first_start_on_a_full_disk_can_be_tried_again(tmp_path):
    with mounted(tmp_path / "disk", 20) as disk:
        with suppress(OSError):
            (disk / "filler").write_bytes(bytes(21 << 20))
        custody = Custody(db := disk / "rigd.db")
        assert "is full" in why_not_open(custody)
        custody.close()
        (disk / "filler").unlink()
        with recording(db) as writer:
            store(writer, range(10))
        assert len(sql(db, FRAMES)) == 10


def test_a_season_is_closed_and_the_next_begun_as_the_docs_say(db, tmp_path):
    with recording(db) as writer:
        store(writer, range(50))
    with recording(new := db.with_name("2028.db")) as writer:
        back_up(Database(db), copy := tmp_path / "2027.db")
        db.unlink()
        store(writer, range(50, 60))
        assert writer.faults == []
    assert sql(copy, FRAMES) + sql(new, FRAMES) == [(frame,) for frame in range(60)]
