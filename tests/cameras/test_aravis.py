"""What only the real wire protocol shows, against Aravis's simulated camera on loopback."""

import signal
import socket
import subprocess
from ipaddress import IPv4Address
from itertools import accumulate

import numpy as np
import pytest

from rigd.cameras import gige, libaravis
from rigd.cameras.aravis import load_description
from rigd.cameras.genicam_features import Features
from rigd.cameras.protocol import CameraError
from tests.cameras import devices
from tests.cameras.descriptions import Memory
from tests.cameras.devices import State
from tests.rig import Rig, is_gone, sql, until


def test_the_ids_wrap_without_a_false_drop(make_device, connect, grab, numbers):
    device = make_device("aravis")
    camera, frames = connect(device.settings, fps=200), []
    while not 20 < device.switches.last_id < 60_000 or len(frames) < 20:  # they start near the top
        frames += grab(camera, 1)
    frames += grab(camera, 40)
    counts = list(accumulate(1 + frame.dropped_before for frame in frames))
    assert numbers(frames) == [(count - 1) % 100 for count in counts]
    assert counts[-1] <= device.switches.taken


def test_a_frame_that_lost_packets_is_dropped_and_counted(make_device, connect, grab):
    pictures = np.random.default_rng(2).integers(0, 256, (7, 300, 400))  # 80 packets each
    frames = grab(connect(make_device("aravis", pictures, incomplete_every=3).settings, fps=25), 8)
    counts = list(accumulate(1 + frame.dropped_before for frame in frames))
    assert all(count % 3 for count in counts)
    for frame, count in zip(frames, counts, strict=True):
        assert np.array_equal(frame.pixels, pictures[(count - 1) % 7])


def test_nothing_but_damaged_frames_is_an_error(make_device, connect, grab, monkeypatch):
    monkeypatch.setattr("rigd.cameras.timing.ONLY_INCOMPLETE_S", 0.05)
    device = make_device("aravis", np.zeros((1, 300, 400)), incomplete_every=1)
    with pytest.raises(CameraError, match="every frame arrives incomplete"):
        grab(connect(device.settings, fps=50), 1)


def test_a_camera_in_use_is_named(make_device, connect):
    device = make_device("aravis")
    connect(device.settings)
    with pytest.raises(CameraError, match="serial T1 is in use"):
        connect(device.settings)


def test_the_daemon_outlives_the_camera_and_the_camera_the_daemon(make_device, tmp_path):
    device = make_device("aravis", np.random.default_rng(0).normal(12, 2, (4, 48, 64)))
    with Rig(tmp_path, device.settings) as rig:
        rig.stores_more()
        device.set(state=State.ABSENT)
        until(lambda: "no frames" in rig.log)
        device.set(state=State.WORKING)
        rig.stores_more(40)

        children = rig.children
        rig.process.send_signal(signal.SIGKILL)
        rig.process.wait()
        until(lambda: all(map(is_gone, children)))
        rig.start().stores_more(40)
        rig.stop()
    states = sql(rig.db, "SELECT run_id, description FROM camera_states ORDER BY time_us")
    assert {run for run, _ in states} == {1, 2}
    assert all("64x48 at 0,0 Mono8, 30 fps, exposure 100 us" in line for _, line in states)


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setattr(libaravis, "LIBRARY", "libaravis-none.so")
    with pytest.raises(CameraError, match="apt install libaravis"):
        libaravis.load.__wrapped__()


def test_the_simulated_camera_refuses_a_network_with_other_ports(monkeypatch, tmp_path, pictures):
    monkeypatch.setattr(socket, "if_nameindex", lambda: [(1, "lo"), (2, "eth0")])
    with pytest.raises(RuntimeError, match="refusing to go on"):
        devices.GigeDevice(tmp_path, pictures)


BARE_CAMERA = b"""<RegisterDescription ModelName="M" VendorName="V" StandardNameSpace="None"
    SchemaMajorVersion="1" SchemaMinorVersion="1" SchemaSubMinorVersion="0" MajorVersion="1"
    MinorVersion="0" SubMinorVersion="0" ProductGuid="0" VersionGuid="0"
    xmlns="http://www.genicam.org/GenApi/Version_1_1"><Category Name="Root"/><Port Name="Device"/>
</RegisterDescription>"""


@pytest.mark.parametrize(
    ("port_mtu", "switch_mtu", "size"),
    [(9000, 9000, 9000), (9000, 8192, 8000), (9000, 1500, 1500), (1500, 9000, 1500),
     (1500, 1420, 1400), (9000, 0, 1500), (1300, 0, 1300)],
)  # fmt: skip
def test_packets_are_the_largest_that_get_through(isolate, port_mtu, switch_mtu, size):
    isolate()
    subprocess.run(["ip", "link", "set", "lo", "mtu", str(port_mtu)], check=True)
    memory = Memory({})

    def word(address):
        return int.from_bytes(memory.read(address, 4))

    def firmware(address, data):
        asked = int.from_bytes(data)
        if address == 0xD04 and asked >> 31 and asked & 0xFFFF <= switch_mtu:
            with socket.socket(type=socket.SOCK_DGRAM) as sender:
                host = str(IPv4Address(word(0xD18))), word(0xD00)
                sender.sendto(bytes((asked & 0xFFFF) - 28), host)
        return True

    for address, value in {0x24: 0x7F000001, 0xD00: 4321, 0xD04: 8228, 0xD18: 0x7F000002}.items():
        memory.write(address, value.to_bytes(4))
    memory.on_write = firmware
    features = Features(load_description(BARE_CAMERA, memory))
    gige.negotiate_packet_size(features, is_gige=True)
    assert gige.link_facts(features, True) == ["GigE at 127.0.0.1", f"packets of {size}"]
    assert (word(0xD00), word(0xD04), word(0xD18)) == (4321, size, 0x7F000002)
