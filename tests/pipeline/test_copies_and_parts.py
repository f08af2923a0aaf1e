"""Recordings that arrive in pieces, with gaps or twice: all their snow counts, once."""

import os
import shutil
from fractions import Fraction
from functools import cache
from itertools import permutations

import av
import cv2
import numpy as np
import pytest
import tifffile

from rigd.pipeline.replay import replay as replay_with
from rigd.records import Trouble
from rigd.settings import Settings
from rigd.store.coverage import read_coverage
from rigd.store.database import Database
from rigd.store.tally import read_tallies
from rigd.times import format_time, parse_time
from tests.drawing import falling, shipped_model
from tests.rig import one, sql

START_US = parse_time("2027-01-17T04:45:24")
CODECS = {".avi": ("ffv1", "gray"), ".mkv": ("ffv1", "gray"), ".mp4": ("libx264", "yuv420p")}


@cache
def frames():
    return falling(20)


def replay(path, db, **optics):
    return replay_with(path, Settings(store={"path": db}, optics=optics), shipped_model())


def save(path, numbers, first_place=0):
    """Those of the frames, as a stack or as a video of 30 fps with gaps for the others."""
    if path.suffix == ".tif":
        tifffile.imwrite(path, [frames()[n] for n in numbers], photometric="minisblack")
        return path
    codec, pixel_format = CODECS[path.suffix]
    with av.open(path, "w") as video:
        stream = video.add_stream(codec, 30, width=320, height=240, pix_fmt=pixel_format)
        for number in numbers:
            frame = av.VideoFrame.from_ndarray(frames()[number % 20], "gray")
            frame.pts, frame.time_base = number - numbers[0] + first_place, Fraction(1, 30)
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return path


def counted(db):
    """How many frames count, and how many sightings. Each frame shows one particle."""
    with Database(db).read() as connection:
        sightings = read_tallies(connection).minutes["sightings"].sum()
        return read_coverage(connection)["frames"].sum(), round(sightings)


def assert_times(db, numbers):
    times_us = np.ravel(sql(db, "SELECT time_us FROM particles ORDER BY time_us"))
    assert times_us == pytest.approx(START_US + np.array(numbers) * 1e6 / 30, abs=2)


@pytest.mark.parametrize("suffix", CODECS)
def test_each_frame_of_a_video_with_gaps_has_its_own_time(tmp_path, suffix):
    numbers = [*range(8), *range(68, 74), *range(75, 80)]
    replay(save(tmp_path / f"20270117T044524{suffix}", numbers), db := tmp_path / "a.db")
    assert_times(db, numbers)
    ((*account, observed_us),) = sql(
        db, "SELECT frames, unusable, dropped, observed_us FROM minutes"
    )
    assert account == [19, 0, 61]
    assert observed_us == pytest.approx(19e6 / 30, abs=20)


@pytest.mark.parametrize(
    ("tails", "order"),
    [
        (("-0000.avi", "-0001.avi", "-0002.avi"), (0, 1, 2)),
        (("-0000.avi", "-0001.avi", "-0002.avi"), (2, 0, 1)),
        (("_001.mkv", "_002.mkv", "_003.mkv"), (1, 2, 0)),
        ((".mp4", " (2).mp4", " (3).mp4"), (2, 1, 0)),
        ((".936.tif", ".936_part1.tif", ".936_part2.tif"), (1, 0, 2)),
    ],
)
def test_the_parts_of_a_recording_follow_each_other(tmp_path, tails, order):
    paths = [tmp_path / f"x_2027-01-17-044524{tail}" for tail in tails]
    for path, numbers in zip(paths, (range(8), range(8, 15), range(15, 20)), strict=True):
        save(path, numbers, first_place=numbers[0] if path.suffix == ".mkv" else 0)
    for part in order:
        replay(paths[part], db := tmp_path / "a.db")
    assert_times(db, np.arange(20) + (0.936 * 30 if ".936" in tails[0] else 0))
    assert counted(db) == (20, 20)
    assert one(db, "SELECT max(troubles) FROM minutes") & Trouble.DOUBTFUL_CLOCK == 0


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_parts_that_are_never_side_by_side_all_count(tmp_path, order):
    for part in order:
        path = save(tmp_path / f"x_2027-01-17-044524-000{part}.avi", range(6 * part, 6 * part + 6))
        replay(path, db := tmp_path / "a.db")
        path.unlink()
    assert counted(db) == (18, 18)
    if order == (0, 1, 2):
        assert_times(db, range(18))
    else:
        assert one(db, "SELECT count(*) FROM minutes WHERE troubles & 1")


def test_numbered_videos_with_stamps_of_their_own_keep_them(tmp_path):
    save(tmp_path / "x_20270117T044510-0001.avi", range(6))
    replay(save(tmp_path / "x_20270117T044524-0002.avi", range(6, 12)), db := tmp_path / "a.db")
    assert_times(db, range(6))


@pytest.mark.parametrize("half", [range(10), range(1, 20, 3), range(12, 20)], ids=str)
@pytest.mark.parametrize("timing", ["none", "names", "counter", "csv first", "csv last"])
def test_a_folder_replayed_half_copied_and_then_whole_counts_once(tmp_path, half, timing):
    times = [format_time(START_US + round(n * 1e6 / 30)) for n in range(20)]
    names = {
        "names": [f"{time.replace(':', '')[:-1]}.png" for time in times],
        "counter": [f"20270117T044524_{n:04}.png" for n in range(20)],
    }.get(timing, [f"f{n}.png" for n in range(20)])
    (folder := tmp_path / "frames").mkdir()
    for numbers in (half, [n for n in range(20) if n not in half]):
        if timing == "csv first" or (timing == "csv last" and numbers is not half):
            rows = map("{},{}".format, ["file", *names], ["time", *times])
            (folder / "frames.csv").write_text("\n".join(rows))
        for number in numbers:
            cv2.imwrite(folder / names[number], frames()[number])
            os.utime(folder / names[number], (1.8e9, 1.8e9 + 600 * (numbers is not half)))
        replay(folder, db := tmp_path / "a.db")
    assert counted(db) == (20, 20)
    assert one(db, "SELECT count(*) FROM crops") == 20 + len(half)
    assert replay(folder, db) is None
    assert counted(db) == (20, 20)


@pytest.mark.parametrize("name", ["a.avi", "20270117T044524.avi", "a.mkv"])
def test_a_file_replayed_half_copied_and_then_whole_counts_once(tmp_path, name):
    whole = save(path := tmp_path / name, range(20)).read_bytes()
    for kept in (0.6, 1):
        path.write_bytes(whole[: int(kept * len(whole))])
        os.utime(path, (1.8e9, 1.8e9 + 600 * kept))
        replay(path, db := tmp_path / "a.db")
    assert counted(db) == (20, 20)


def test_another_recording_in_the_same_folder_hides_nothing(tmp_path):
    for numbers in (range(8), range(8, 20)):
        shutil.rmtree(folder := tmp_path / "frames", ignore_errors=True)
        folder.mkdir()
        for name, number in enumerate(numbers):
            cv2.imwrite(folder / f"f{name}.png", frames()[number])
        replay(folder, db := tmp_path / "a.db")
    assert counted(db) == (20, 20)


@pytest.mark.parametrize("optics", [{"depth_mm": 200.0}, {"pixel_mm": 0.11}])
def test_a_second_replay_with_other_optics_names_the_cure(tmp_path, optics, caplog):
    replay(path := save(tmp_path / "a.tif", range(6)), db := tmp_path / "a.db")
    before = sql(db, "SELECT * FROM particles")
    assert replay(path, db, **optics) is None
    assert "rigd recalibrate" in caplog.text
    assert sql(db, "SELECT * FROM particles") == before


@pytest.mark.parametrize("bit_depth", [None, 12, 16])
def test_12_bit_pgm_is_stored_as_its_8_bit_frames(tmp_path, bit_depth):
    (folder := tmp_path / "deep").mkdir()
    for number, frame in enumerate(frames()[:6]):
        values = (frame.astype(np.uint16) * 16 + 7).astype(">u2")
        (folder / f"f{number}.pgm").write_bytes(b"P5\n# cam\n320 240\n4095\n" + values.tobytes())
    settings = Settings(store={"path": tmp_path / "12.db"}, camera={"bit_depth": bit_depth})
    replay_with(folder, settings, shipped_model())
    replay(save(tmp_path / "a.tif", range(6)), tmp_path / "8.db")
    query = "SELECT frame, pixel_count, png FROM particles JOIN crops ON id = particle_id"
    assert sql(tmp_path / "12.db", query) == sql(tmp_path / "8.db", query) != []
