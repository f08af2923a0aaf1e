import os
import shutil
import time

import cv2
import numpy as np
import pytest

from rigd.cameras import folder as watched
from rigd.cameras import folder_events, folder_files
from rigd.cameras.protocol import CameraError
from rigd.times import parse_time


@pytest.fixture(autouse=True)
def short_rests(monkeypatch):
    monkeypatch.setattr(watched, "CLOSED_REST_S", 0.1)
    monkeypatch.setattr(watched, "UNSEEN_REST_S", 0.1)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def watch(folder, connect):
    return lambda done=(): connect({"kind": "folder", "path": folder}, lambda name: name in done)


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
