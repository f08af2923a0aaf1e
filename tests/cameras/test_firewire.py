import ctypes
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.cameras import dc1394, firewire, firewire_features, firewire_modes
from rigd.cameras.byte_order import is_big_endian
from rigd.cameras.protocol import CameraError
from tests.cameras import devices

STRUCTS = {
    "dc1394camera_id_t": dc1394.CameraId,
    "dc1394camera_list_t": dc1394.CameraList,
    "dc1394camera_t": dc1394.CameraInfo,
    "dc1394video_modes_t": dc1394.VideoModes,
    "dc1394framerates_t": dc1394.Framerates,
    "dc1394video_frame_t": dc1394.VideoFrame,
}


@pytest.fixture
def headers(require):
    require(devices.has_compiler() and devices.DC1394_HEADER.exists(), "cc and libdc1394-dev")


@pytest.fixture
def rig_camera(make_device):
    return make_device("firewire", np.random.default_rng(0).integers(0, 256, (1, 960, 1280)))


def test_the_binding_agrees_with_the_real_headers(headers):
    claims = [f"DC1394_{name} == {value}" for name, value in dc1394.Constant.__members__.items()]
    claims.append(f"DC1394_FRAMERATE_240 == {dc1394.Constant.FRAMERATE_1_875 + 7}")
    for name, struct in STRUCTS.items():
        if struct is not dc1394.CameraInfo:  # of which only the start is bound
            claims.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        for field in (field for field, _ in struct._fields_ if not field.startswith("_")):
            claims.append(f"offsetof({name}, {field}) == {getattr(struct, field).offset}")
            claims.append(f"sizeof((({name} *)0)->{field}) == {getattr(struct, field).size}")
    source = "#include <stddef.h>\n#include <dc1394/dc1394.h>\n"
    source += "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    subprocess.run(["cc", "-fsyntax-only", "-xc", "-"], input=source, text=True, check=True)


def test_the_real_library_has_every_function_that_is_called(headers):
    source = "".join(
        Path(module.__file__).read_text()
        for module in (firewire, firewire_features, firewire_modes)
    )
    names = set(
        re.findall(r'"((?:video|format7|feature|capture|camera|external)_[a-z0-9_]+)"', source)
    )
    assert len(names) > 30
    library = dc1394.load()
    assert [name for name in names if not hasattr(library, f"dc1394_{name}")] == []


def test_the_real_library_quietly_finds_no_such_camera(headers, connect, capfd):
    with pytest.raises(CameraError, match=r"no IEEE 1394 camera found|no camera has the serial"):
        connect({"kind": "firewire", "serial": "1"})
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("changes", "mode"),
    [
        ({}, "(fixed mode), 30 fps"),
        ({"format7_mode": 0}, "(Format7 mode 0), 30 fps"),
        ({"fps": 53}, "(Format7 mode 0), 53 fps"),
    ],
)
def test_the_rigs_camera_runs_at_s800(rig_camera, connect, grab, changes, mode):
    camera = connect(rig_camera.settings, serial="0xB09D0100A01A9A", **changes)
    assert f"S800, 1280x960 MONO8 {mode}, exposure 100 us" in camera.description
    frames = grab(camera, 3)
    assert np.array_equal(frames[2].pixels, rig_camera.pictures[0])
    period_us = frames[2].time_us - frames[1].time_us
    assert period_us == pytest.approx(1e6 / changes.get("fps", 30), rel=0.02)


def test_a_rate_beyond_the_bus_is_refused(rig_camera, connect):
    with pytest.raises(CameraError, match=r"camera\.fps = 60 is beyond .* 53\.3"):
        connect(rig_camera.settings, fps=60)


def test_a_shutter_without_absolute_control_takes_a_raw_value(make_device, connect):
    device = make_device("firewire", old_model=1)
    with pytest.raises(CameraError, match=r"set camera\.shutter_raw"):
        connect(device.settings)
    with pytest.raises(CameraError, match=r"set camera\.gain_raw"):
        connect(device.settings, shutter_raw=5, gain_db=3)
    description = connect(device.settings, shutter_raw=5, gain_raw=200).description
    assert (
        "shutter 5 (raw), gain 200 (raw); caution: sharpness cannot be switched off" in description
    )


def test_a_1394b_camera_on_a_slower_port_falls_back(rig_camera, connect, grab):
    rig_camera.set(port_speed=400)
    with pytest.raises(CameraError, match=r"no frames come at S800.* choose 0 to 26\.67"):
        connect(rig_camera.settings)
    assert not rig_camera.is_held
    for speed in (None, 400):
        camera = connect(rig_camera.settings, fps=26, bus_speed=speed)
        assert "S400" in camera.description
        assert np.array_equal(grab(camera, 1)[0].pixels, rig_camera.pictures[0])
        camera.close()


@pytest.mark.parametrize("little_endian", [0, 1])
def test_mono16_comes_right_in_either_byte_order(
    make_device, connect, grab, numbers, little_endian
):
    device = make_device("firewire", little_endian=little_endian, padding=6)
    camera = connect(device.settings, pixel_format="Mono16")
    assert numbers(grab(camera, 2)) == [0, 1]
    camera.close()
    wrong = connect(
        device.settings, pixel_format="Mono16", byte_order=["little", "big"][little_endian]
    )
    assert not np.array_equal(grab(wrong, 1)[0].pixels, device.pictures[0])


@given(
    order=st.sampled_from("<>"),
    bits=st.sampled_from([10, 12, 14]),
    is_shifted_up=st.booleans(),
    ground=st.floats(5, 200),
    noise=st.floats(0.7, 4),
)
def test_any_noisy_sky_shows_its_byte_order(order, bits, is_shifted_up, ground, noise):
    grey = np.random.default_rng(0).normal(ground, noise, (16, 640)).clip(0, 255)
    levels = (grey * 2 ** (bits - 8)).astype(np.uint16) << (16 - bits if is_shifted_up else 0)
    pairs = levels.astype(f"{order}u2").view(np.uint8).reshape(16, 640, 2)
    assert is_big_endian(pairs, 16 if is_shifted_up else bits) == (order == ">")
