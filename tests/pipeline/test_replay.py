import csv
import io
import shutil
from types import SimpleNamespace

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from benchmarks.scoring import overlap
from rigd.classifier.model import load_model
from rigd.errors import RigdError
from rigd.pipeline import replay as job
from rigd.pipeline.labeller import Labeller
from rigd.recordings.png import encode_png
from rigd.settings import Settings
from tests.drawing import falling
from tests.rig import one, sql


def replay(path, db, keep_free_mb=None, **options):
    settings = Settings(store={"path": db, "keep_free_mb": keep_free_mb})
    return job.replay(path, settings, load_model(None), **options)


def record(folder, frames, name="f{}.png"):
    folder.mkdir()
    for number, frame in enumerate(frames):
        (folder / name.format(number)).write_bytes(cv2.imencode(".png", frame)[1])
    return folder


def found(db):
    return sql(db, "SELECT frame, x, y, pixel_count, label, track, step FROM particles ORDER BY id")


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=90)))
def test_any_crop_comes_back_from_its_png(pixels):
    png = encode_png(pixels)
    PIL.Image.open(io.BytesIO(png)).verify()
    assert np.array_equal(PIL.Image.open(io.BytesIO(png)), pixels)


def test_every_crop_is_the_frames_own_pixels_with_its_margin(rigd, sim_frames, tmp_path):
    rigd("replay", sim_frames, "--db", db := tmp_path / "a.db")
    frames = [cv2.imread(str(file), 0) for file in sorted(sim_frames.glob("*.png"))]
    rows = sql(
        db,
        "SELECT frame, p.x, p.y, width, height, pixel_count, area_mm2, c.x, c.y, png"
        " FROM particles p LEFT JOIN crops c ON particle_id = id",
    )
    assert len(rows) > 50
    for frame, x, y, width, height, pixel_count, area_mm2, left, top, png in rows:
        assert (left, top) == (max(0, x - 30), max(0, y - 30))
        expected = frames[frame][top : y + height + 30, left : x + width + 30]
        assert np.array_equal(cv2.imdecode(np.frombuffer(png, np.uint8), -1), expected)
        assert area_mm2 == pixel_count * 0.01
    assert one(db, "SELECT sum(frames) FROM minutes") == len(frames)


def test_real_frames_give_their_boxed_particles_and_little_else(rigd, real_data, tmp_path):
    rigd("replay", real_data / "frames", "--db", db := tmp_path / "real.db")
    with (real_data / "frames-truth.csv").open() as file:
        truths = sorted(csv.DictReader(file), key=lambda row: row["file"])
    sides = ("x", "y", "width", "height")
    hits = 0
    for frame, truth in enumerate(truths):
        boxed = SimpleNamespace(**{side: int(truth[side]) for side in sides})
        rows = sql(db, "SELECT x, y, width, height FROM particles WHERE frame = ?", frame)
        boxes = (SimpleNamespace(**dict(zip(sides, row, strict=True))) for row in rows)
        hits += any(overlap(box, boxed) > 0.5 for box in boxes)
    assert hits >= 0.99 * len(truths)
    assert one(db, "SELECT count(*) FROM particles WHERE pixel_count >= 20") - hits <= 0.1 * len(
        truths
    )
    assert sum(event["snowflakes"] for event in rigd.json("events", "--db", db)) > 100


def test_a_recording_counts_once_wherever_it_is_copied(sim_frames, tmp_path):
    replay(sim_frames, db := tmp_path / "a.db")
    before = found(db)
    assert replay(shutil.copytree(sim_frames, tmp_path / "copy"), db) is None
    assert found(db) == before


def test_a_folder_that_has_grown_counts_its_first_frames_once(rigd, tmp_path):
    frames = falling(8)
    replay(folder := record(tmp_path / "frames", frames[:5]), db := tmp_path / "a.db")
    for number in (5, 6, 7):
        cv2.imwrite(str(folder / f"f{number}.png"), frames[number])
    replay(folder, db)
    (event,) = rigd.json("events", "--db", db)
    assert event["raindrop_sightings"] == 8  # the discs are round and smooth


def test_recordings_without_times_do_not_hide_each_other(tmp_path):
    for length in (5, 6):
        replay(record(tmp_path / str(length), falling(length)), db := tmp_path / "a.db")
    (_, first_end), (second_start, _) = sql(
        db, "SELECT min(first_us), max(last_us) FROM minutes GROUP BY run_id"
    )
    assert second_start > first_end


@pytest.mark.parametrize("stop_at", [20, 90])
def test_an_interrupted_replay_is_finished(tmp_path, monkeypatch, stop_at):
    def interrupted(frames, count):
        for number, frame in enumerate(frames):
            if number == stop_at:
                raise KeyboardInterrupt
            yield frame

    monkeypatch.setattr(job, "COMMIT_EVERY_S", 0)
    recording = record(tmp_path / "frames", falling(100))
    whole, pieced = tmp_path / "whole.db", tmp_path / "pieced.db"
    replay(recording, whole, fps=10)
    with pytest.raises(KeyboardInterrupt):
        replay(recording, pieced, fps=10, progress=interrupted)
    assert 0 < len(found(pieced)) < 100
    replay(recording, pieced)
    for query in (
        "SELECT frame, time_us, track, step, label FROM particles",
        "SELECT time_us, run_id, frames FROM minutes",
    ):
        assert sql(pieced, query) == sql(whole, query)


def test_untidy_files_give_the_same_result(tmp_path):
    frames = falling(12)
    replay(record(tmp_path / "clean", frames, "{:03}.png"), tmp_path / "clean.db")
    deep_colour = [np.dstack([frame.astype(np.uint16) * 257] * 3) for frame in frames]
    untidy = record(tmp_path / "雪 ü", deep_colour, "Bild {}.PNG")
    (untidy / "Thumbs.db").write_bytes(b"x")
    replay(untidy, tmp_path / "untidy.db")
    assert found(tmp_path / "untidy.db") == found(tmp_path / "clean.db") != []


def test_times_in_names_are_read_in_the_given_zone(rigd, tmp_path):
    local = record(tmp_path / "frames", falling(3), "20270101T09000{}.png")
    rigd("replay", local, "--db", tmp_path / "a.db", "--timezone", "Asia/Tokyo")
    first = "SELECT datetime(min(time_us) / 1e6, 'unixepoch') FROM particles"
    assert one(tmp_path / "a.db", first) == "2027-01-01 00:00:00"


def test_a_truncated_frame_is_named_counted_and_skipped(rigd, tmp_path):
    broken = record(tmp_path / "frames", falling(8)) / "f3.png"
    broken.write_bytes(broken.read_bytes()[:900])
    assert "f3.png" in rigd("replay", broken.parent, "--db", db := tmp_path / "a.db").stderr
    assert sql(db, "SELECT sum(frames), sum(unusable) FROM minutes") == [(7, 1)]
    assert [row[0] for row in found(db)] == [0, 1, 2, 4, 5, 6, 7]


def test_a_frame_that_makes_a_stage_raise_is_counted_and_logged(tmp_path, monkeypatch, caplog):
    add, calls = Labeller.add, iter(range(99))

    def faulty(*arguments):
        return 1 / 0 if next(calls) == 4 else add(*arguments)

    settings, model = Settings(store={"path": tmp_path / "a.db"}), load_model(None)
    monkeypatch.setattr(Labeller, "add", faulty)
    job.replay(record(tmp_path / "frames", falling(7)), settings, model)
    assert "ZeroDivisionError" in caplog.text
    assert [row[0] for row in found(tmp_path / "a.db")] == [0, 1, 2, 3, 5, 6]
    assert one(tmp_path / "a.db", "SELECT sum(unusable) FROM minutes") == 1


def test_a_replay_waits_for_room_rather_than_lose_pictures(sim_frames, tmp_path):
    with pytest.raises(RigdError, match="make room"):
        replay(sim_frames, db := tmp_path / "a.db", keep_free_mb=10**12)
    assert replay(sim_frames, db).sightings == one(db, "SELECT count(*) FROM crops")


def test_mistakes_get_one_line_and_leave_nothing_behind(rigd, sim_frames, tmp_path):
    db = ["--db", tmp_path / "a.db"]
    assert "no recording" in rigd.refusal("replay", tmp_path / "typo", *db)
    assert str(tmp_path) in rigd.refusal("replay", tmp_path, *db)
    assert "not a time" in rigd.refusal("replay", sim_frames, *db, "--start", "noon")
    assert "--fps" in rigd.refusal("replay", sim_frames, *db, "--fps", "0")
    assert list(tmp_path.iterdir()) == []


def test_a_start_that_cannot_be_meant_is_refused(tmp_path):
    with pytest.raises(RigdError, match="1900"):
        replay(record(tmp_path / "frames", falling(1)), tmp_path / "a.db", start_us=-(10**17))


def test_a_recording_with_no_usable_frame_is_a_failure(rigd, tmp_path):
    (tmp_path / "f0.png").write_bytes(b"not a picture")
    result = rigd("replay", tmp_path, "--db", tmp_path / "a.db", check=False)
    assert result.returncode == 1
    assert "none of the 1 frames" in result.stderr


def test_a_replay_whose_disk_is_unplugged_can_be_finished(tmp_path):
    def unplugged(frames, count):
        yield next(frames)
        folder.rename(tmp_path / "away")
        yield from frames

    folder, db = record(tmp_path / "frames", falling(40)), tmp_path / "a.db"
    with pytest.raises(RigdError, match="has gone"):
        replay(folder, db, progress=unplugged)
    replay((tmp_path / "away").rename(folder), db)
    assert sql(db, "SELECT sum(frames), sum(unusable) FROM minutes") == [(40, 0)]


def test_a_video_keeps_its_own_rate_beside_the_cameras(rigd, tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (320, 240))
    for frame in falling(10):
        video.write(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR))
    video.release()
    (config := tmp_path / "rigd.toml").write_text("[camera]\nfps = 30")
    rigd("replay", tmp_path / "a.avi", "--config", config)
    assert one(tmp_path / "rigd.db", "SELECT sum(observed_us) FROM minutes") == 2_000_000


def test_a_rate_that_is_assumed_or_cannot_be_changed_is_named(tmp_path, caplog):
    frames = record(tmp_path / "frames", falling(4))
    replay(frames, db := tmp_path / "a.db")
    assert "at 30 fps. Classes and rates depend on it" in caplog.text
    assert replay(frames, db, fps=140) is None
    assert "stays at 30 fps: for another rate, use a new database" in caplog.text
    caplog.clear()
    replay(frames, tmp_path / "b.db", fps=140)
    assert "fps" not in caplog.text.replace(str(tmp_path), "")
