import signal
import subprocess
import sys
import time
from pathlib import Path

import genicam
import numpy as np
import pytest

from rigd.cameras.connect import list_cameras
from rigd.cameras.protocol import CameraError
from rigd.settings import CameraSettings

VIKY = {
    "producer": Path(genicam.__file__).with_name("viky.cti"),
    "width": 320,
    "height": 240,
    "fps": 60,
    "exposure_us": "keep",
}


def test_an_independent_producer_gives_frames_of_the_chosen_camera(connect, grab):
    assert len(list_cameras(CameraSettings(**VIKY))) == 3
    on_interrupt = signal.getsignal(signal.SIGINT)
    camera = connect(VIKY, serial=1)
    assert camera.description.endswith("serial 1: 320x240 at 0,0 Mono8, 60 fps; fixed and linear")
    first, *_, last = grab(camera, 10)
    assert first.pixels.shape == (240, 320)
    assert not np.array_equal(first.pixels, last.pixels)  # its ball has moved
    assert signal.getsignal(signal.SIGINT) is on_interrupt


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"exposure_us": 100}, 'no ExposureTime: set camera.exposure_us = "keep"'),
        ({"pixel_format": "Mono12"}, "the camera offers .*Mono8"),
        ({"producer": "missing.cti"}, "missing.cti does not exist"),
        ({"producer": __file__}, "cannot load the producer"),
    ],
)
def test_what_a_producer_lacks_is_named(connect, changes, complaint):
    with pytest.raises(CameraError, match=complaint):
        connect(VIKY, **changes)


def test_producers_are_found_by_the_standard_variable(make_device, connect, monkeypatch, capfd):
    device = make_device("genicam")
    monkeypatch.setenv("GENICAM_GENTL64_PATH", f":{device.library.parent}")
    assert "serial T1" in connect(device.settings, producer=None).description
    assert capfd.readouterr() == ("", "")
    monkeypatch.setenv("GENICAM_GENTL64_PATH", "")
    with pytest.raises(CameraError, match=r'no GenTL producer.*kind = "aravis"'):
        connect(device.settings, producer=None)


@pytest.mark.parametrize("clock", [{}, {"no_clock": 1}, {"old_model": 1}])
@pytest.mark.parametrize(
    ("faults", "expected"),
    [
        ({"first_id": 65_533, "last_id": 65_535}, [0, 1, 2, 3, 4, 5]),
        ({"first_id": 900, "restart_at": 3}, [0, 1, 2, 3, 4, 5]),
        (
            {"first_id": 65_532, "last_id": 65_535, "lose_at": 3, "lose_count": 2},
            [0, 1, 2, 5, 6, 7],
        ),
        ({"incomplete_every": 3}, [0, 1, 3, 4, 6, 7]),
        ({"short_every": 3}, [0, 1, 3, 4, 6, 7]),
    ],
)
def test_only_real_losses_count(make_device, connect, grab, numbers, clock, faults, expected):
    frames = grab(connect(make_device("genicam", **clock, **faults).settings, fps=100), 6)
    assert numbers(frames) == expected
    assert [frame.dropped_before for frame in frames] == [0, *np.diff(expected) - 1]
    assert min(np.diff([frame.time_us for frame in frames])) > 0


def test_a_camera_without_a_clock_counts_what_a_stall_lost(make_device, connect, grab, numbers):
    camera = connect(make_device("genicam", no_clock=1).settings, fps=100)
    frames = grab(camera, 1)
    time.sleep(0.3)
    frames += grab(camera, 20)
    assert (sum(frame.dropped_before for frame in frames) + 20) % 100 == numbers(frames)[-1] > 20


def test_nothing_but_incomplete_frames_is_an_error(make_device, connect, grab, monkeypatch):
    monkeypatch.setattr("rigd.cameras.timing.ONLY_INCOMPLETE_S", 0.05)
    with pytest.raises(CameraError, match="every frame arrives incomplete"):
        grab(connect(make_device("genicam", incomplete_every=1).settings, fps=200), 1)


def test_a_camera_in_use_is_named(make_device, connect):
    device = make_device("genicam")
    connect(device.settings)
    with pytest.raises(CameraError, match="serial T1 is in use"):
        connect(device.settings)


def test_a_producer_that_is_denied_access_says_so(make_device, connect, capfd):
    settings = make_device("genicam", denied=1).settings
    for attempt in (connect, lambda settings: list_cameras(CameraSettings(**settings))):
        with pytest.raises(CameraError, match=r"denied access .* permission") as error:
            attempt(settings)
        assert "cable" not in str(error.value)
    assert capfd.readouterr() == ("", "")


def test_a_producer_without_optional_events_gives_frames(make_device, connect, grab, numbers):
    assert numbers(grab(connect(make_device("genicam", no_events=1).settings), 2)) == [0, 1]


def leave_streaming(device):
    script = (
        "import os; from rigd.cameras.connect import *;"
        f"camera = open_camera(CameraSettings(**{device.settings}), bool); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -9


def test_a_camera_left_streaming_is_stopped(make_device, connect, grab, pictures):
    device = make_device("genicam")
    leave_streaming(device)
    (frame,) = grab(connect(device.settings, width=32), 1)
    assert np.array_equal(frame.pixels, pictures[0, :, 16:48])
    assert device.switches.resets == 0


def test_a_camera_that_will_not_stop_is_reset(make_device, connect, grab, numbers):
    device = make_device("genicam", needs_reset=1)
    leave_streaming(device)
    with pytest.raises(CameraError, match="it has been reset"):
        connect(device.settings)
    assert numbers(grab(connect(device.settings), 2)) == [0, 1]
    assert device.switches.resets == 1


def test_a_feature_of_the_users_is_held_and_shown(make_device, connect):
    camera = connect(make_device("genicam").settings, features={"Gamma": 0.5})
    assert camera.description.endswith("; caution: gamma (Gamma = 0.5) is on")


@pytest.mark.parametrize(
    ("features", "complaint"),
    [
        ({"gainauto": "Off"}, "has no gainauto; did you mean GainAuto"),
        ({"Gamma": 9}, "Gamma = 9 is refused: the camera holds 0.8"),
        ({"Gamma": "high"}, "Gamma = 'high' is refused"),
        ({"GainAuto": 1.5}, "GainAuto = 1.5 is refused"),
        ({"DeviceReset": True}, "DeviceReset = True is refused"),
        ({"Width": 32}, "leave out Width"),
        ({"Width": 2**70}, "is refused"),
    ],
)
def test_a_feature_that_is_refused_is_named(make_device, connect, features, complaint):
    with pytest.raises(CameraError, match=complaint):
        connect(make_device("genicam").settings, features=features)
