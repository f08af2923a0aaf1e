"""What holds for every back end, and then for every live one."""

import time
from itertools import accumulate

import cv2
import numpy as np
import pytest

from rigd.cameras.connect import list_cameras
from rigd.cameras.protocol import CameraError
from rigd.settings import CameraSettings
from tests.cameras.devices import State
from tests.rig import until

FPS = 100
HARDWARE = ["genicam", "aravis", "firewire"]
every_kind = pytest.mark.parametrize("kind", [*HARDWARE, "replay", "folder"])
paced_kinds = pytest.mark.parametrize("kind", [*HARDWARE, "replay"])
hardware = pytest.mark.parametrize("kind", HARDWARE)


@pytest.fixture
def start(kind, make_device, connect, pictures, tmp_path):
    def start(**changes):
        if kind in HARDWARE:
            return connect(make_device(kind).settings | {"fps": FPS}, **changes)
        settings = {"kind": kind, "path": tmp_path, "fps": FPS, "loop": True}
        watching = kind == "folder" and connect(settings, **changes)
        for number, picture in enumerate(pictures):
            cv2.imwrite(tmp_path / f"f{number}.png", picture)
        return watching or connect(settings, **changes)

    return start


def expected_numbers(frames):
    """Those of a camera that accounts for every frame. A busy machine may lose some."""
    return [(count - 1) % 100 for count in accumulate(1 + f.dropped_before for f in frames)]


@every_kind
def test_frames_come_exact_in_order_and_outlive_the_camera(start, grab, numbers):
    camera = start()
    frames = grab(camera, 40)
    camera.close()
    assert numbers(frames) == expected_numbers(frames)
    for pixels in (frame.pixels for frame in frames):
        assert (pixels.dtype, pixels.shape) == (np.uint8, (48, 64))
        assert pixels.flags.c_contiguous
        assert pixels.flags.writeable


@every_kind
def test_frames_are_stamped_now_and_in_order(start, grab):
    before_us = time.time() * 1e6
    times_us = [frame.time_us for frame in grab(start(), 20)]
    assert before_us - 20_000 < times_us[0] < times_us[-1] + 1 <= time.time() * 1e6
    assert times_us == sorted(times_us)


@every_kind
def test_it_describes_itself_and_closes_twice(start):
    camera = start()
    assert len(camera.description.splitlines()) == 1
    camera.close()
    camera.close()


@every_kind
def test_a_slow_reader_gets_or_is_told_of_every_frame(kind, start, grab, numbers):
    camera = start()
    frames = grab(camera, 5)
    time.sleep(0.4)
    frames += grab(camera, 25)
    assert numbers(frames) == expected_numbers(frames)
    assert any(frame.dropped_before for frame in frames) == (kind != "folder")


@every_kind
def test_a_missing_camera_is_one_line(kind, make_device, connect, tmp_path):
    settings = {"kind": kind, "path": tmp_path / "nowhere"}
    if kind in HARDWARE:
        settings = make_device(kind, state=State.ABSENT).settings
    with pytest.raises(CameraError, match=r"camera found|nowhere") as error:
        connect(settings)
    assert "\n" not in str(error.value)


@every_kind
def test_read_gives_up_in_time(kind, start, grab):
    camera = start(fps=1)
    grab(camera, 100 if kind == "folder" else 1)
    assert None in [camera.read(0.01), camera.read(0.01)]  # the next may just have fallen due
    assert None in [camera.read(0), camera.read(0)]


@paced_kinds
def test_frames_that_waited_keep_the_time_of_their_capture(start, grab):
    camera = start(fps=25)
    frames = grab(camera, 4)
    time.sleep(0.2)
    frames += grab(camera, 5)
    periods_us = np.diff([f.time_us for f in frames]) / [1 + f.dropped_before for f in frames[1:]]
    assert np.median(periods_us[3:]) == pytest.approx(40_000, rel=0.05)


@paced_kinds
@pytest.mark.parametrize("step_s", [3600, -2])
def test_a_clock_step_drops_nothing(start, grab, numbers, monkeypatch, step_s):
    camera, real_ns = start(), time.time_ns
    frames = grab(camera, 5)
    monkeypatch.setattr(time, "time_ns", lambda: real_ns() + step_s * 10**9)
    monkeypatch.setattr(time, "time", lambda: time.time_ns() / 1e9)
    frames += grab(camera, 5)
    assert numbers(frames) == expected_numbers(frames)


@hardware
@pytest.mark.parametrize("pixel_format", ["Mono8", "Mono12", "Mono16"])
def test_padding_and_depth_leave_the_picture_as_it_was(
    kind, pixel_format, make_device, connect, grab, numbers
):
    if (kind, pixel_format) == ("aravis", "Mono12"):
        pytest.skip("Aravis's camera has no Mono12")
    device = make_device(kind, padding=6)
    frames = grab(connect(device.settings, fps=FPS, pixel_format=pixel_format), 3)
    assert numbers(frames) == [0, 1, 2]


@hardware
def test_the_shipped_recording_comes_through_exactly(kind, make_device, connect, grab, sim_frames):
    shown = [cv2.imread(file, cv2.IMREAD_GRAYSCALE) for file in sorted(sim_frames.glob("*.png"))]
    frames = grab(connect(make_device(kind, shown).settings, fps=60), len(shown))
    for frame, count in zip(frames, accumulate(1 + f.dropped_before for f in frames), strict=True):
        assert np.array_equal(frame.pixels, shown[(count - 1) % len(shown)])


@hardware
def test_a_smaller_region_is_the_middle_of_the_sensor(kind, make_device, connect, grab, pictures):
    (frame,) = grab(connect(make_device(kind).settings, width=32, height=20), 1)
    assert np.array_equal(frame.pixels, pictures[0, 14:34, 16:48])


@hardware
def test_frames_lost_on_the_way_are_counted(kind, make_device, connect, grab):
    camera = connect(make_device(kind, lose_at=4, lose_count=3).settings, fps=FPS)
    assert [frame.dropped_before for frame in grab(camera, 6)] == [0, 0, 0, 0, 3, 0]


@hardware
def test_settings_are_read_back(kind, make_device, connect):
    gain, shown = ({"gain_raw": 6}, "6 (raw)") if kind == "aravis" else ({"gain_db": 6}, "6 dB")
    camera = connect(make_device(kind).settings, fps=25, **gain)
    assert f"25 fps, exposure 100 us, gain {shown}" in camera.description


@hardware
def test_a_camera_that_starts_automatic_ends_fixed_at_its_lowest_gain(kind, make_device, connect):
    description = connect(make_device(kind).settings).description
    assert " gain 0 " in description
    assert description.endswith("; fixed and linear")


@hardware
def test_a_fixed_gain_is_kept_from_one_program_to_the_next(kind, make_device, connect):
    device = make_device(kind)
    connect(device.settings, **{"gain_raw" if kind == "aravis" else "gain_db": 6}).close()
    assert " gain 6 " in connect(device.settings).description


@hardware
@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"width": 2000}, "camera.width = 2000 is beyond this camera: choose . to 64"),
        ({"width": 33}, "steps of 2"),
        ({"exposure_us": 1}, "camera.exposure_us = 1 is beyond this camera: choose 10 to 100000"),
        ({"gain_db": 30}, "camera.gain_db = 30 is beyond"),
        ({"fps": 9000}, "camera.fps = 9000 is beyond"),
        ({"serial": "77"}, "set camera.serial to one of"),
    ],
)
def test_a_setting_that_cannot_be_met_is_named(kind, changes, complaint, make_device, connect):
    if kind == "aravis" and changes == {"width": 33}:
        pytest.skip("Aravis's camera takes any width")
    if kind == "aravis" and "gain_db" in changes:
        changes, complaint = {"gain_raw": 30}, "camera.gain_raw = 30 is beyond"
    device = make_device(kind)
    with pytest.raises(CameraError, match=complaint):
        connect(device.settings, **changes)
    until(lambda: not device.is_held, within_s=5)


@hardware
def test_an_ignored_exposure_is_noticed(kind, make_device, connect):
    device = make_device(kind, stubborn=1)
    with pytest.raises(CameraError, match="exposure_us = 100, but the camera reports 5000"):
        connect(device.settings)
    connect(device.settings, exposure_us="keep")


@hardware
def test_an_unplugged_camera_is_let_go_and_comes_back(kind, make_device, connect, grab, numbers):
    device = make_device(kind)
    camera = connect(device.settings, fps=FPS)
    grab(camera, 2)
    device.set(state=State.UNPLUGGED)
    with pytest.raises(CameraError):
        grab(camera, 40)
    camera.close()
    assert not device.is_held
    assert list_cameras(CameraSettings(**device.settings)) == []
    device.set(state=State.WORKING)
    assert len(list_cameras(CameraSettings(**device.settings))) == 1
    assert numbers(grab(connect(device.settings, fps=FPS), 2)) == [0, 1]


@hardware
def test_a_silent_camera_gives_nothing(kind, make_device, connect):
    camera = connect(make_device(kind, state=State.SILENT).settings, fps=FPS)
    assert [camera.read(0.03) for _ in range(3)] == [None] * 3
