"""What `rigd check` finds about this machine's side of a GigE camera's link. Nothing is sent."""

import socket
from collections.abc import Iterator
from ipaddress import IPv4Address, IPv4Interface
from pathlib import Path
from typing import NamedTuple

import psutil

from rigd.cameras.gige import SOCKET_BUFFER_BYTES, address_in
from rigd.daemon.health.finding import Finding
from rigd.settings import CameraSettings

KERNEL = Path("/proc/sys/net")
STRICT = 1  # of rp_filter
USABLE_SHARE = 0.9  # of a link's speed, after headers


class Port(NamedTuple):
    """A network port whose cable is plugged in."""

    name: str
    addresses: list[IPv4Interface]
    speed_mbit_s: int  # 0 if it does not say
    rp_filter: int  # 0 is off, 1 strict and 2 loose


class Network(NamedTuple):
    ports: list[Port]
    rmem_max: int  # the largest socket buffer that a program may have, in bytes


def check_network(settings: CameraSettings, description: str | None) -> list[Finding]:
    """Given the camera's description, or None if no camera was found.

    There are no findings for a camera that is not on a network.
    """
    if settings.kind not in ("genicam", "aravis"):
        return []
    if description is None:
        return [Finding("network", "warning", fault) for fault in discovery_faults(read_network())]
    if (camera := address_in(description)) is None:
        return []
    warnings = [
        Finding("network", "warning", fault)
        for fault in link_faults(read_network(), camera, settings)
    ]
    return warnings or [Finding("network", "ok", f"ready for the camera at {camera}")]


def read_network() -> Network:
    """The ports and the kernel's limits, as they are now."""
    addresses, ports = psutil.net_if_addrs(), []
    for name, state in psutil.net_if_stats().items():
        if state.isup:
            own = [each for each in addresses.get(name, ()) if each.family == socket.AF_INET]
            networks = [IPv4Interface(f"{each.address}/{each.netmask or 32}") for each in own]
            rp_filter = max(_kernel(f"ipv4/conf/{scope}/rp_filter") for scope in ("all", name))
            ports.append(Port(name, networks, state.speed, rp_filter))
    return Network(ports, _kernel("core/rmem_max"))


def link_faults(network: Network, camera: IPv4Address, settings: CameraSettings) -> Iterator[str]:
    """Why frames from a camera at this address may be lost, each with its cure."""
    if 0 < network.rmem_max < SOCKET_BUFFER_BYTES:
        yield (
            f"socket buffers are limited to {network.rmem_max / 2**20:.2g} MB, so a busy moment"
            f" loses frames: set net.core.rmem_max to {SOCKET_BUFFER_BYTES}, as the installer does"
        )
    port = next((p for p in network.ports if any(camera in a.network for a in p.addresses)), None)
    if port is None:
        yield f"no port has an address in the subnet of the camera, {camera}: give its port one"
        return
    yield from _strict_filter([port])
    bits = 8 if settings.pixel_format == "Mono8" else 16
    needed_mbit_s = settings.width * settings.height * bits * settings.fps / 1e6
    if 0 < USABLE_SHARE * port.speed_mbit_s < needed_mbit_s:
        yield (
            f"{port.name} runs at {port.speed_mbit_s} Mbit/s, too slow for the camera's"
            f" {needed_mbit_s:.0f}: check its cable and switch, or lower camera.fps"
        )


def discovery_faults(network: Network) -> Iterator[str]:
    """Why a GigE camera that is plugged in might not be found, each with its cure."""
    ports = [port for port in network.ports if port.name != "lo"]
    for port in ports:
        if not port.addresses:
            yield (
                f"{port.name} has a link but no IPv4 address: if a GigE camera is on it,"
                f" run the installer with CAMERA_PORT={port.name}"
            )
    yield from _strict_filter(ports)


def _strict_filter(ports: list[Port]) -> Iterator[str]:
    if strict := [port.name for port in ports if port.rp_filter == STRICT]:
        yield (
            f"rp_filter is strict on {', '.join(strict)}, which hides a GigE camera whose address"
            " is in another subnet: set net.ipv4.conf.all.rp_filter to 2, as the installer does"
        )


def _kernel(name: str) -> int:
    """A number from /proc/sys/net, or 0 if it is hidden, as some are in a container."""
    file = KERNEL / name
    return int(file.read_text()) if file.exists() else 0
