import os
import shutil
import time

import cv2
import numpy as np
import pytest

from rigd.cameras import folder as watched
from rigd.cameras import folder_events, folder_files
from rigd.cameras.protocol import CameraError
from rigd.recordings.recording import Recording
from rigd.settings import Settings
from rigd.store.batch import Batch
from rigd.store.database import Database
from rigd.store.runs import Run
from rigd.store.watched import StoredFiles
from rigd.store.writer import Writer
from rigd.times import parse_time, zone


@pytest.fixture(autouse=True)
def short_rests(monkeypatch):
    monkeypatch.setattr(watched, "CLOSED_REST_S", 0.1)
    monkeypatch.setattr(watched, "UNSEEN_REST_S", 0.1)
    monkeypatch.setattr(watched, "STAMP_REST_S", 0.1)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def watch(folder, connect):
    return lambda done=(), **changes: connect({"kind": "folder", "path": folder}, done, **changes)


@pytest.fixture
def png(pictures):
    return lambda number: cv2.imencode(".png", pictures[number])[1].tobytes()


def assert_quiet(camera):
    assert camera.read(0.3) is None


def test_a_restart_gives_just_the_files_not_stored(folder, watch, png, grab, numbers):
    camera = watch()
    for number, name in enumerate(["f1.png", "f2.PNG", "g\udcff.png", "雪.png"]):
        (folder / name).write_bytes(png(number))
    (folder / "._f1.png").write_text("stray")
    frames = grab(camera, 4)
    assert len({frame.file.encode() for frame in frames}) == 4
    camera.close()
    (folder / "雪2.png").write_bytes(png(4))
    camera = watch(done={frame.file for frame in frames[:3]})
    assert numbers(grab(camera, 2)) == [3, 4]
    assert_quiet(camera)


def test_an_open_file_waits_and_holds_up_no_other(folder, watch, pictures, png, grab, numbers):
    camera, bmp = watch(), cv2.imencode(".bmp", pictures[0])[1].tobytes()
    assert camera.read(0) is None
    with (folder / "a.bmp").open("wb", buffering=0) as file:
        file.write(bmp[:2000])
        file.truncate(len(bmp))  # it would decode, as half a picture
        (folder / "b.png").write_bytes(png(1))
        assert numbers(grab(camera, 1)) == [1]
        assert_quiet(camera)
        file.write(bmp[2000:])
    assert numbers(grab(camera, 1)) == [0]


def test_a_file_written_in_several_goes_is_one_frame(folder, watch, png, grab, numbers):
    camera = watch()
    for part in (png(0)[:1000], png(0)[1000:2000], png(0)[2000:]):
        assert_quiet(camera)
        with (folder / "a.png").open("ab") as file:
            file.write(part)
    (frame,) = grab(camera, 1)
    assert (numbers([frame]), frame.dropped_before) == ([0], 0)


def test_every_way_of_putting_a_file_in_place(folder, watch, png, grab, numbers, tmp_path):
    camera = watch()
    assert_quiet(camera)
    for number, draft in enumerate([folder / "a.tmp", folder / "draft.png", tmp_path / "a.png"]):
        draft.write_bytes(png(number))
        draft.rename(folder / f"f{number}.png")
    (tmp_path / "a.png").write_bytes(png(3))
    shutil.copy2(tmp_path / "a.png", folder / "f3.png")
    frames = grab(camera, 4)
    assert sorted(numbers(frames)) == [0, 1, 2, 3]
    assert not any(frame.dropped_before for frame in frames)
    assert_quiet(camera)


def test_a_broken_file_is_named_once(folder, watch, png, grab, monkeypatch):
    monkeypatch.setattr(watched, "BROKEN_REST_S", 0.2)
    camera = watch()
    (folder / "cut.png").write_bytes(png(0)[:900])
    (frame,) = grab(camera, 1)
    assert "cut.png" in frame.reason
    assert_quiet(camera)
    assert_quiet(watch(done={frame.file}))


@pytest.mark.parametrize("name", ["latest.png", "20270117T044524.png"])
def test_a_reused_name_gives_or_counts_each_frame(folder, watch, png, grab, numbers, name, caplog):
    camera, frames = watch(), []
    for burst in ([0], [1], [2, 3, 4]):
        for number in burst:
            (folder / name).write_bytes(png(number))
            time.sleep(0.05)
        frames += grab(camera, 1)
    assert numbers(frames) == [0, 1, 4]
    assert [frame.dropped_before for frame in frames] == [0, 0, 2]
    assert len({frame.file for frame in frames}) == 3
    assert "overwritten" in caplog.text


def test_a_file_that_may_not_be_read_is_kept_for_later(folder, watch, png, grab, monkeypatch):
    def refuse(path, mode):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(watched, "BROKEN_REST_S", 0)
    (folder / "a.png").write_bytes(png(0))
    monkeypatch.setattr("pathlib.Path.open", refuse)  # modes do not stop root
    with pytest.raises(CameraError, match=r"a\.png: Permission denied"):
        grab(watch(), 1)


def test_a_file_removed_unread_is_counted(folder, watch, png, grab):
    camera = watch()
    assert_quiet(camera)
    (folder / "a.png").write_bytes(png(0))
    (folder / "a.png").unlink()
    (folder / "b.png").write_bytes(png(1))
    assert grab(camera, 1)[0].dropped_before == 1


def test_touching_a_stamped_file_makes_no_new_frame(folder, watch, png, grab):
    camera, file = watch(), folder / "20270117T044524.936.png"
    file.write_bytes(png(0))
    (frame,) = grab(camera, 1)
    assert frame.time_us == parse_time("2027-01-17T04:45:24.936")
    file.open("ab").close()
    os.utime(file, (5, 5))
    assert_quiet(camera)
    assert_quiet(watch(done={frame.file}))


@pytest.mark.parametrize("stored", [0, 5, 8])
@pytest.mark.parametrize(
    ("pattern", "per_second"),
    [
        ("20270117_04452{second}_{place}.png", 8),
        ("20270117_04452{second}_{place:03}.png", 12),  # faster than the settings say
        ("20270117_04452{second}_{number:06}.png", 8),
        ("{number:05}_20270117T04452{second}.png", 8),
        ("fc_2027-01-17-044520-{number:04}.png", 10),
        ("20270117_044520_{late}.png", 10),  # from 99 to 100
        ("20270117_04452{second}_{milliseconds:03}.png", 8),
    ],
)
def test_frames_are_timed_as_a_replay_times_them(
    folder, watch, png, grab, pattern, per_second, stored
):
    for number in range(24):
        second, place = divmod(number, per_second)
        fields = {"late": 90 + number, "milliseconds": 1000 * place // per_second}
        name = pattern.format(number=number, second=second, place=place, **fields)
        (folder / name).write_bytes(png(number))
    recording = Recording(folder, 10, timezone=zone("+09:00"))
    expected = [recording.frame(index) for index in range(24)]
    done = {f"{frame.file}/{len(png(n))}" for n, frame in enumerate(expected[:stored])}
    frames = grab(watch(done, fps=10, timezone="+09:00"), 24 - stored)
    assert [frame.time_us for frame in frames] == [frame.time_us for frame in expected[stored:]]
    assert expected[0].time_us == parse_time("2027-01-17T04:45:20+09:00")
    assert 83_000 <= np.diff([frame.time_us for frame in expected]).min() <= 125_000


def test_stored_files_cost_no_query_each(tmp_path, folder, watch, png, grab, numbers, monkeypatch):
    names = [f"20270117T044524.{number:03}000.png" for number in range(0, 900, 3)]
    for name in names:
        (folder / name).write_bytes(b"")
    database = Database(tmp_path / "a.db", create=True)
    settings = Settings(camera={"kind": "folder", "path": folder})
    writer = Writer(database, Run("folder", "{}", "", "", 0.1, 250, 0), settings)
    writer.commit([Batch(files=[f"{name}/0" for name in names])])
    stored, read, reads = StoredFiles(database, settings.camera.watched_folder), Database.read, []
    monkeypatch.setattr(Database, "read", lambda self: reads.append(1) or read(self))
    (folder / "20270117T044525.png").write_bytes(png(7))
    frames = grab(watch(stored), 1)
    assert numbers(frames) == [7]
    assert len(reads) < 10
    assert frames[0].file not in stored
    writer.commit([Batch(files=[frames[0].file])])
    assert frames[0].file in stored


def test_a_backlog_beyond_every_bound_comes_once_and_in_order(
    folder, watch, png, grab, numbers, monkeypatch
):
    monkeypatch.setattr(folder_files, "FOUND_AT_MOST", 5)
    monkeypatch.setattr(folder_events, "QUEUED_AT_MOST", 8)
    for number in range(40):
        (folder / f"f{number}.png").write_bytes(png(number))
    camera = watch()
    frames = grab(camera, 3)
    for number in range(40, 100):
        (folder / f"f{number}.png").write_bytes(png(number))
    assert numbers(frames + grab(camera, 97)) == list(range(100))
    assert_quiet(camera)


def test_files_are_found_without_any_event(folder, watch, png, grab, numbers, monkeypatch):
    monkeypatch.setattr(folder_events.FolderEvents, "dispatch", lambda *_: None)
    camera = watch()
    assert_quiet(camera)
    (folder / "a.png").write_bytes(png(0))
    os.utime(folder / "a.png", (5, 5))
    assert numbers(grab(camera, 1)) == [0]


def test_12_bit_files_keep_one_scale(folder, watch, grab):
    sky = np.random.default_rng(0).integers(160, 240, (2, 48, 64)).astype(np.uint16)
    sky[1, :9, :9] = 1000
    camera = watch()
    for number, picture in enumerate(sky):
        cv2.imwrite(folder / f"f{number}.png", picture)
    assert np.array_equal([frame.pixels for frame in grab(camera, 2)], sky >> 4)


def test_a_folder_that_goes_away_is_an_error(folder, watch, grab):
    camera = watch()
    folder.rmdir()
    with pytest.raises(CameraError, match="cannot watch"):
        grab(camera, 1)
