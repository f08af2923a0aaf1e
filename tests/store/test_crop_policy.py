from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigd.daemon.health.storage import check_storage
from rigd.settings import Settings, StoreSettings, load_settings
from rigd.store import queues
from rigd.store.batch import Batch, Crop
from rigd.store.budget import BEST_CROPS, EVERY_CROP, WINTER_SIGHTINGS, Usage, plan, read_usage
from rigd.store.database import Database
from rigd.store.writer import Writer
from tests.rig import one, sql
from tests.store.rows import RUN, SIZES


def store(path, keep_crops, tracks, first_frame=0):
    """A track begins in each frame, and is given as its label and its sightings' flags."""
    chosen = Settings(store=StoreSettings(path=path, keep_crops=keep_crops, keep_free_mb=0))
    writer, batches = Writer(Database(path, create=True), RUN, chosen), {}
    sightings = sorted(
        (track + step, track, step, label, flags)
        for track, (label, views) in enumerate(tracks, first_frame)
        for step, flags in enumerate(views)
    )
    for frame, track, step, label, flags in sightings:
        batch = batches.setdefault(frame // max(2, len(tracks) // 10), Batch())
        row = {"frame": frame, "time_us": frame * 33_333, "track": track, "step": step}
        row |= {"label": label, "flags": flags, "sharpness": step * 7 % 5 / 10, **SIZES}
        batch.add([row], [Crop(0, 0, b"png")])
        batch.minute(row["time_us"]).frames += 1
        batch.next_frame = frame + 1
    for batch in batches.values():
        writer.commit([batch])
    writer.commit([], finished=True)


def test_the_best_crop_is_the_sharpest_unflagged_one_though_a_track_spans_commits(tmp_path):
    views = [[1, 0, 0, 0, 1], [0], [1, 2, 1], [0, 0, 2]]
    store(db := tmp_path / "a.db", "best", [("snowflake", flags) for flags in views])
    kept = sql(db, "SELECT track, step FROM crops JOIN particles ON id = particle_id ORDER BY 1")
    assert kept == [(0, 2), (1, 0), (2, 1), (3, 1)]
    assert one(db, "SELECT count(*) FROM particles") == 12


def test_a_share_favours_no_track_and_the_random_queue_no_storm(tmp_path):
    db = tmp_path / "a.db"
    store(db, "all", [("graupel", [0, 0])] * 1000)
    store(db, 0.2, [("snowflake", [0]), ("snowflake", [0] * 5)] * 1500, first_frame=2000)
    thinned = "SELECT track % 2, count(*) FROM crops JOIN particles ON id = particle_id"
    assert dict(sql(db, f"{thinned} WHERE run_id = 2 GROUP BY 1")) == pytest.approx(
        {0: 300, 1: 300}, rel=0.15
    )
    random = np.random.default_rng(0)
    with Database(db).read() as connection:
        draws = [queues.drawn_at_random(connection, 50, random) for _ in range(20)]
    labels = Counter(crop.model_label for draw in draws for crop in draw)
    assert labels.total() == 1000
    assert labels["graupel"] == pytest.approx(250, abs=45)  # of the crops, it has three quarters


@settings(max_examples=15)
@given(
    disk_bytes=st.sampled_from([250e6, 10e9, 250e9, 1e12]),
    row_bytes=st.floats(150, 420),
    crop_bytes=st.floats(2000, 20_000),
    tracks_a_sighting=st.floats(0.1, 1),
)
def test_a_winter_fits_and_has_pictures_to_its_end(
    disk_bytes, row_bytes, crop_bytes, tracks_a_sighting
):
    steps, kept = 2000, []
    step = round(WINTER_SIGHTINGS * min(1, disk_bytes / 250e9) / steps)
    usual, usage = Settings(), Usage(0, 0, row_bytes, crop_bytes, tracks_a_sighting)
    for _ in range(steps):
        kept.append(plan(usual, usage, disk_bytes - usage.file_bytes).keeping)
        file_bytes = usage.file_bytes + step * usage.bytes_a_sighting(kept[-1])
        usage = usage._replace(file_bytes=file_bytes, sightings=usage.sightings + step)
    assert 0.8 * disk_bytes < usage.file_bytes < disk_bytes or kept[-1].share == 1
    assert kept[0] == EVERY_CROP
    assert BEST_CROPS in kept or row_bytes > 350  # where that stage is shorter than a step
    assert kept[-1].share > kept[steps // 2].share / 3 > 0


def test_a_disk_with_room_for_every_crop_keeps_them_all():
    late = Usage(file_bytes=2.6e12, sightings=500_000_000)
    assert plan(Settings(), late, 1.4e12).keeping == EVERY_CROP


def test_the_size_of_a_row_is_judged_from_the_rows(db):
    names = [name for (name,) in sql(db, "SELECT name FROM pragma_table_info('particles')")][1:]
    late = {"frame": "frame + 5e7", "track": "track + 5e9"}
    values = ", ".join(late.get(name, name) for name in names)
    with Database(db).read() as connection:
        judged = read_usage(connection)._replace(file_bytes=0)
    before = db.stat().st_size
    for _ in range(5):
        sql(db, f"INSERT INTO particles SELECT NULL, {values} FROM particles WHERE id <= 2000")
    added = one(db, "SELECT count(*) FROM particles") - judged.sightings
    assert 0.8 < (db.stat().st_size - before) / added / judged.row_bytes < 1.05
    assert judged.row_bytes * WINTER_SIGHTINGS < 0.9 * 250e9


def test_counts_do_not_depend_on_the_crops_kept(rigd, sim_frames, db, tmp_path):
    (config := tmp_path / "rigd.toml").write_text('[store]\npath = "best.db"\nkeep_crops = "best"')
    rigd("replay", sim_frames, "--config", config)
    best, count = tmp_path / "best.db", "SELECT count(*) FROM {}".format
    for table in ("particles", "tallies"):
        assert sql(best, f"SELECT * FROM {table}") == sql(db, f"SELECT * FROM {table}")
    assert one(db, count("crops")) == one(db, count("particles"))
    assert one(best, count("crops")) == one(best, count("particles WHERE step = 0"))
    *_, (_, _, said) = check_storage(load_settings(config))
    assert "the best crop of each particle, with room for at least" in said
    assert "the best crop" in rigd("status", "--config", config, check=False).stdout
