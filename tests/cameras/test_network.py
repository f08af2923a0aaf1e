"""What `rigd check` says of a GigE camera's link."""

import subprocess
from ipaddress import IPv4Address, IPv4Interface
from pathlib import Path

import numpy as np
import pytest

from rigd.daemon.health.checkup import check_up
from rigd.daemon.health.network import Network, Port, discovery_faults, link_faults, read_network
from rigd.settings import CameraSettings, Settings
from tests.cameras.devices import State

GOOD = Port("enp2s0", [IPv4Interface("169.254.0.1/16")], 1000, 2)
OFFICE = Port("enp1s0", [IPv4Interface("192.0.2.7/24")], 100, 0)
CAMERA = IPv4Address("169.254.3.7")


def test_a_good_link_has_no_faults():
    network = Network([OFFICE, GOOD], 1 << 24)
    assert [*link_faults(network, CAMERA, CameraSettings()), *discovery_faults(network)] == []


@pytest.mark.parametrize(
    ("port", "rmem_max", "words"),
    [
        (GOOD, 212_992, "limited to 0.2 MB"),
        (GOOD._replace(rp_filter=1), 1 << 24, "rp_filter is strict on enp2s0"),
        (GOOD._replace(speed_mbit_s=100), 1 << 24, "100 Mbit/s, too slow for the camera's 295"),
        (GOOD._replace(addresses=[]), 1 << 24, "no port has an address in the subnet"),
    ],
)
def test_each_fault_of_a_link_is_named(port, rmem_max, words):
    (fault,) = link_faults(Network([OFFICE, port], rmem_max), CAMERA, CameraSettings())
    assert words in fault


def test_a_port_without_an_address_may_be_why_no_camera_is_found():
    (fault,) = discovery_faults(Network([OFFICE, GOOD._replace(addresses=[])], 0))
    assert "CAMERA_PORT=enp2s0" in fault


def test_the_kernels_own_settings_are_read(isolate):
    isolate()
    subprocess.run(["ip", "address", "add", "169.254.0.1/16", "dev", "lo"], check=True)
    Path("/proc/sys/net/ipv4/conf/lo/rp_filter").write_text("1")
    for everywhere, in_effect in [(0, 1), (2, 2)]:
        Path("/proc/sys/net/ipv4/conf/all/rp_filter").write_text(str(everywhere))
        (port,) = read_network().ports
        assert port.rp_filter == in_effect
    assert GOOD.addresses[0] in port.addresses


def test_the_check_shows_a_gige_cameras_link(make_device, tmp_path, monkeypatch):
    device = make_device("aravis", np.random.default_rng(0).normal(12, 2, (4, 48, 64)))
    for scope in ("all", "lo"):
        Path(f"/proc/sys/net/ipv4/conf/{scope}/rp_filter").write_text("1")
    settings = Settings(camera=device.settings, store={"path": tmp_path / "rigd.db"})
    findings = check_up(settings)
    details = {finding.part: finding.detail for finding in findings}
    assert "GigE at 127.0.0.1, packets of 1500; fixed and linear" in details["camera"]
    assert "rp_filter is strict on lo" in details["network"]
    assert "problem" not in [finding.result for finding in findings]

    device.set(state=State.ABSENT)
    bare = Network([GOOD._replace(addresses=[])], 0)
    monkeypatch.setattr("rigd.daemon.health.network.read_network", lambda: bare)
    details = {finding.part: finding.detail for finding in check_up(settings)}
    assert "no GigE or USB3 Vision camera found" in details["camera"]
    assert "enp2s0 has a link but no IPv4 address" in details["network"]


def test_the_check_warns_of_a_picture_that_is_not_linear(make_device, tmp_path):
    camera = make_device("genicam").settings | {"features": {"Gamma": 0.5}}
    findings = check_up(Settings(camera=camera, store={"path": tmp_path / "rigd.db"}))
    assert next(finding.result for finding in findings if finding.part == "camera") == "warning"
