from contextlib import ExitStack

import pytest

from rigd.cameras import dc1394
from rigd.cameras.connect import open_camera
from rigd.settings import CameraSettings
from tests.cameras import devices


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def connect(settings, stored=(), **changes):
            camera = open_camera(CameraSettings(**settings | changes), stored)
            stack.callback(camera.close)
            return camera

        yield connect


@pytest.fixture
def make_device(tmp_path, pictures, require, monkeypatch):
    def make_device(kind, pictures=pictures, **switches):
        require(devices.has_compiler(), "a C compiler")
        if kind == "genicam":
            return devices.genicam_device(tmp_path / kind, pictures, **switches)
        require(devices.DC1394_HEADER.exists(), "libdc1394-dev")
        device = devices.firewire_device(tmp_path / kind, pictures, **switches)
        monkeypatch.setattr(dc1394, "LIBRARY", str(device.library))
        return device

    return make_device
