from contextlib import ExitStack

import pytest

from rigd.cameras import dc1394
from rigd.cameras.connect import open_camera
from rigd.settings import CameraSettings
from tests.cameras import devices
from tests.cameras.namespace import NoNamespace, only_loopback, refuse_other_ports


@pytest.fixture
def connect(make_device):  # so that cameras are closed before their devices go
    with ExitStack() as stack:

        def connect(settings, stored=(), **changes):
            if (settings | changes).get("kind") == "aravis":
                refuse_other_ports()
            camera = open_camera(CameraSettings(**settings | changes), stored)
            stack.callback(camera.close)
            return camera

        yield connect


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def isolate(require, cleanup):
    """After a call of this, the test has no network but loopback."""

    def isolate():
        require(devices.has_aravis(), "libaravis-0.8-0 and iproute2")
        try:
            cleanup.enter_context(only_loopback())
        except NoNamespace as error:
            pytest.skip(str(error))

    return isolate


@pytest.fixture
def make_device(tmp_path, pictures, require, monkeypatch, isolate, cleanup):
    def make_device(kind, pictures=pictures, **switches):
        require(devices.has_compiler(), "a C compiler")
        if kind == "aravis":
            isolate()
            device = devices.GigeDevice(tmp_path / kind, pictures, **switches)
            cleanup.callback(device.close)
            return device
        if kind == "genicam":
            return devices.genicam_device(tmp_path / kind, pictures, **switches)
        require(devices.DC1394_HEADER.exists(), "libdc1394-dev")
        device = devices.firewire_device(tmp_path / kind, pictures, **switches)
        monkeypatch.setattr(dc1394, "LIBRARY", str(device.library))
        return device

    return make_device
