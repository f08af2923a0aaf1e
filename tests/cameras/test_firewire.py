import ctypes
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from rigd.cameras import dc1394, firewire, firewire_modes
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
    source = "".join(Path(module.__file__).read_text() for module in (firewire, firewire_modes))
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
    assert camera.description.endswith(f"S800, 1280x960 MONO8 {mode}, exposure 100 us")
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
    assert connect(device.settings, shutter_raw=5).description.endswith("shutter 5 (raw)")
