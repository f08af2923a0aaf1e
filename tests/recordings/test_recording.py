import shutil
from contextlib import closing, suppress

import cv2
import numpy as np
import PIL.Image
import pytest
import tifffile

from rigd.cameras.protocol import EndOfRecording
from rigd.cameras.replay import ReplayCamera
from rigd.errors import RigdError
from rigd.recordings.images import read_image
from rigd.recordings.recording import Recording
from rigd.records import UnreadableFrame
from rigd.times import parse_time

START_US = parse_time("2021-01-17T04:45:24")
INDEX = "file,time\nf0.png,2021-01-17T04:45:24Z\nf1.png,2021-01-17T04:45:26.5Z\n"


def play(path, first_frame=0, **options):
    frames = []
    camera = ReplayCamera(Recording(path, **options), first_frame)
    with closing(camera), suppress(EndOfRecording):
        while True:
            frames += filter(None, [camera.read(5)])
    return frames


def offsets_us(frames):
    return [frame.time_us - START_US for frame in frames]


def save(path, pictures, names=None):
    if path.suffix == ".tif":
        first, *rest = map(PIL.Image.fromarray, pictures)
        first.save(path, save_all=True, append_images=rest, compression="tiff_lzw")
    elif path.suffix:
        video = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"FFV1"), 25, (64, 48), isColor=False)
        for picture in pictures:
            video.write(picture)
        video.release()
    else:
        path.mkdir(exist_ok=True)
        names = names or [f"f{number}.png" for number in range(len(pictures))]
        for name, picture in zip(names, pictures, strict=False):
            PIL.Image.fromarray(picture).save(path / name)
    return path


every_form = pytest.mark.parametrize("name", ["雪", "雪.tif", "雪.avi", "雪.mkv"])


@every_form
def test_it_plays_exactly_from_any_frame(tmp_path, pictures, numbers, name):
    path = save(tmp_path / name, pictures[:12])
    assert numbers(play(path)) == list(range(12))
    resumed = play(path, first_frame=9, fps=10, start_us=START_US)
    assert numbers(resumed) == [9, 10, 11]
    assert offsets_us(resumed) == [900_000, 1_000_000, 1_100_000]
    assert play(path, first_frame=12) == []


@every_form
def test_a_loop_too_long_to_keep_starts_over(tmp_path, pictures, numbers, grab, name, monkeypatch):
    monkeypatch.setattr("rigd.cameras.replay.KEPT_BYTES", 0)
    with closing(ReplayCamera(Recording(save(tmp_path / name, pictures[:3])), loop=True)) as camera:
        assert numbers(grab(camera, 8)) == [0, 1, 2, 0, 1, 2, 0, 1]


@every_form
def test_the_fingerprint_follows_the_content(tmp_path, pictures, name):
    original = save(tmp_path / name, pictures[:9])
    copy = (shutil.copytree if original.is_dir() else shutil.copy)(original, tmp_path / f"2{name}")
    other = save(tmp_path / f"3{name}", pictures[[0, 1, 2, 3, 50, 5, 6, 7, 8]])
    first, second, third = (Recording(path).fingerprint for path in (original, copy, other))
    assert first == second != third


@pytest.mark.parametrize(
    "options", [{}, {"bigtiff": True, "compression": "zlib"}, {"byteorder": ">"}, {"imagej": True}]
)
def test_every_layout_of_tiff_plays_and_is_left_as_it_was(tmp_path, pictures, numbers, options):
    tifffile.imwrite(path := tmp_path / "a.tif", pictures[:6].astype(np.uint16) * 16, **options)
    before = path.read_bytes()
    assert numbers(play(path)) == list(range(6))
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        *((mode, {}) for mode in ("1", "LA", "P", "RGB", "RGBA", "CMYK", "I", "F")),
        *(("L", {"compression": name}) for name in ("packbits", "tiff_adobe_deflate", "jpeg")),
        *(("L", {"tiffinfo": {274: orientation}}) for orientation in range(2, 9)),
        ("RGB", {"compression": "jpeg"}),
        ("L", {"tiffinfo": {262: 0}}),  # 0 is white
    ],
)
def test_tiff_of_any_mode_reads_as_pillow_reads_it(tmp_path, pictures, mode, options):
    picture = pictures[0] // 16
    picture[10:20, 10:20] += 240  # a particle, from which deeper modes tell their depth
    page = PIL.Image.fromarray(picture).convert(mode)
    page.save(tmp_path / "one.tif", **options)
    page.save(tmp_path / "two.tif", save_all=True, append_images=[page], **options)
    with (tmp_path / "one.tif").open("rb") as file:
        expected = np.array(PIL.Image.open(file).convert("L"))
    assert np.array_equal(read_image(tmp_path / "one.tif"), expected)
    assert np.array_equal(play(tmp_path / "two.tif")[0].pixels, expected)


def test_pages_that_lead_in_a_circle_are_refused(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", np.zeros((150, 8, 8), np.uint8))
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.filehandle.seek(tiff.pages.next_page_offset)
        tiff.filehandle.write(tiff.pages.first.offset.to_bytes(4, "little"))
    with pytest.raises(RigdError, match="damaged"):
        Recording(path)


def test_a_stack_with_one_directory_is_not_taken_for_one_frame(tmp_path, pictures):
    tifffile.imwrite(tmp_path / "a.tif", pictures[:6], imagej=True, truncate=True)
    with pytest.raises(RigdError, match="ImageJ"):
        Recording(tmp_path / "a.tif")


def test_a_video_has_its_own_rate_and_the_time_in_its_name(tmp_path, pictures):
    assert offsets_us(play(save(tmp_path / "20210117_044524.avi", pictures[:2]))) == [0, 40_000]


def test_strays_are_passed_over_and_a_cut_frame_is_named(tmp_path, pictures, numbers):
    save(tmp_path, pictures, ["f1.PNG", "f2.bmp", "f3.png", "F10.png"])
    for stray in ("._f1.png", "Thumbs.db", "notes.txt"):
        (tmp_path / stray).write_text("x")
    (tmp_path / "old.png").mkdir()
    (tmp_path / "f3.png").write_bytes((tmp_path / "f3.png").read_bytes()[:500])
    frames = play(tmp_path)
    assert "f3.png" in frames.pop(2).reason
    assert numbers(frames) == [0, 1, 3]


@pytest.mark.parametrize("name", ["cut.tif", "cut.avi", "cut.mkv"])
def test_a_cut_file_plays_up_to_the_cut_and_tells(tmp_path, pictures, numbers, name):
    path = save(tmp_path / name, pictures[:20])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    frames = play(path)
    assert numbers(frames[:10]) == list(range(10))
    assert isinstance(frames[-1], UnreadableFrame)
    assert name in frames[-1].reason


def test_one_depth_serves_the_whole_recording(tmp_path):
    sky = np.random.default_rng(0).integers(10, 15, (6, 48, 64)).astype(np.uint16)
    sky[1, :9, :9], sky[4, :9, :9] = 60, 250
    save(tmp_path, sky * 16 + np.arange(64, dtype=np.uint16) % 16)
    assert np.array_equal([frame.pixels for frame in play(tmp_path)], sky)


@pytest.mark.parametrize(
    ("stems", "expected_us"),
    [
        (["20210117T044524", "20210117T044524.5", "20210117T044525.25"], [0, 500_000, 1_250_000]),
        (["20210117_044524_1", "20210117_044524_2", "20210117_044530_1"], [0, 100_000, 6_000_000]),
        ([f"20210117T044524_00000{n}" for n in range(3)], [0, 100_000, 200_000]),
        (["20210117T044524", "20210117T044525", "preview"], [0, 1_000_000]),
    ],
)
def test_times_come_from_names(tmp_path, pictures, stems, expected_us):
    save(tmp_path, pictures, [f"{stem}.png" for stem in stems])
    assert offsets_us(play(tmp_path, fps=10, start_us=0)) == expected_us


@pytest.mark.parametrize(
    "index",
    [
        INDEX,
        "\ufeff" + INDEX.replace("\n", "\r\n"),
        "Roof camera\n\n" + INDEX.replace(",", ";").replace("file", '"File"') + ";\n",
        INDEX.replace(",", ", ").replace("T04", " 13").replace("Z", "+09:00"),
        INDEX.replace("\nf", "\nC:\\frames\\f") + "gone.png,2021-01-17T05:00:00\n",
    ],
)
def test_times_come_from_frames_csv_however_it_was_saved(tmp_path, pictures, index):
    (save(tmp_path, pictures[:2]) / "frames.csv").write_bytes(index.encode())
    assert Recording(tmp_path).has_times
    assert offsets_us(play(tmp_path, start_us=0)) == [0, 2_500_000]


def test_frames_csv_keeps_its_order_and_drops_and_spreads_whole_seconds(tmp_path, pictures):
    rows = [f"f{n}.png,2021-01-17 04:45:{s},{n}.0" for n, s in enumerate([24, 24, 22, 23])]
    index = "\n".join(["File,Time,Dropped Before", *rows])
    (save(tmp_path, pictures[:4]) / "frames.csv").write_text(index)
    frames = play(tmp_path, fps=10)
    assert offsets_us(frames) == [0, 100_000, -2_000_000, -1_000_000]
    assert [frame.dropped_before for frame in frames] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("index", "complaint"),
    [
        ("name,when\n", "columns file and time"),
        (INDEX.replace("2021-01-17T04:45:26.5Z", "01/02/2021"), "line 3: '01/02/2021' is not a"),
        (INDEX.replace("\nf", "\ng"), "no time for 2 of 2 images"),
    ],
)
def test_a_bad_frames_csv_is_refused(tmp_path, pictures, index, complaint):
    (save(tmp_path, pictures[:2]) / "frames.csv").write_text(index)
    with pytest.raises(RigdError, match=complaint):
        Recording(tmp_path)


def test_a_folder_of_stacks_is_not_read_as_their_first_pages(tmp_path, pictures):
    save(tmp_path / "stack.tif", pictures[:3])
    with pytest.raises(RigdError, match=r"stack\.tif holds several frames"):
        Recording(tmp_path)


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("", "no images in"),
        ("x", "no recording at"),
        ("a.txt", "not a recording"),
    ],
)
def test_what_is_no_recording_is_refused(tmp_path, name, complaint):
    if "." in name:
        (tmp_path / name).write_text("hello")
    with pytest.raises(RigdError, match=complaint):
        Recording(tmp_path / name)


def test_the_video_library_adds_nothing_to_a_refusal(rigd, tmp_path, monkeypatch):
    monkeypatch.delenv("OPENCV_FFMPEG_LOGLEVEL", raising=False)
    (tmp_path / "a.mp4").write_text("hello")
    assert "not a video" in rigd.refusal("replay", tmp_path / "a.mp4", "--db", tmp_path / "a.db")
