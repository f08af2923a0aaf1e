"""The size of a GigE Vision camera's packets: the largest that really reaches this machine.

Large packets cost less to receive, but one that is too large for any switch on the way is lost
without a word. The standard lets a camera be asked for a test packet, through registers that are
the same on every camera, whatever its description names.
"""

import re
import socket
from contextlib import suppress
from ipaddress import IPv4Address

from rigd.cameras.genicam_features import DRIVER_ERRORS, Features

SOCKET_BUFFER_BYTES = 16 << 20  # a third of a second at 30 fps
STANDARD_PACKET_BYTES = 1500  # these sizes include the IP and UDP headers, as an MTU does
PACKET_BYTES = (9000, 8000, 4000, STANDARD_PACKET_BYTES, 1400, 576)
HEADER_BYTES = 28
TEST_PACKET_WAIT_S, TEST_PACKET_TRIES = 0.03, 2

CONTROL_PORT = 3956
# Bootstrap registers, and the bits of the one for the packet size.
CAMERA_ADDRESS, HOST_PORT, PACKET_SIZE, HOST_ADDRESS = 0x24, 0xD00, 0xD04, 0xD18
FIRE_TEST_PACKET, DO_NOT_FRAGMENT, SIZE_BITS = 1 << 31, 1 << 30, 0xFFFF
IP_MTU = 14  # Linux's socket option


def negotiate_packet_size(features: Features, is_gige: bool) -> None:
    """Set the largest size whose test packet arrives; failing that, one that any Ethernet takes."""
    size = STANDARD_PACKET_BYTES
    node = features.writable("GevSCPSPacketSize")
    if is_gige:
        with suppress(*DRIVER_ERRORS, OSError):  # no route, or a producer that objects
            size = _largest_that_arrives(features)
            _write(features, PACKET_SIZE, _allowed(features, size))
    if node:
        features.offer("GevSCPSPacketSize", _allowed(features, size))


def link_facts(features: Features, is_gige: bool) -> list[str]:
    """The camera's address and packet size, for its description. None unless it is GigE."""
    if is_gige:
        with suppress(*DRIVER_ERRORS):
            address = IPv4Address(_read(features, CAMERA_ADDRESS))
            return [f"GigE at {address}", f"packets of {_read(features, PACKET_SIZE) & SIZE_BITS}"]
    return []


def address_in(description: str) -> IPv4Address | None:
    """The address that `link_facts` put in a camera's description.

    >>> address_in("Maker M1: 640x480 Mono8, GigE at 169.254.3.7, packets of 1500")
    IPv4Address('169.254.3.7')
    """
    match = re.search(r"GigE at (\d+\.\d+\.\d+\.\d+)", description)
    return IPv4Address(match[1]) if match else None


def _largest_that_arrives(features: Features) -> int:
    host, mtu = _route_to(IPv4Address(_read(features, CAMERA_ADDRESS)))
    before = {address: _read(features, address) for address in (HOST_ADDRESS, HOST_PORT)}
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind((host, 0))
        receiver.settimeout(TEST_PACKET_WAIT_S)
        try:
            _write(features, HOST_ADDRESS, int(IPv4Address(host)))
            _write(features, HOST_PORT, receiver.getsockname()[1])
            for size in (_allowed(features, size) for size in PACKET_BYTES if size <= mtu):
                if any(_arrives(features, receiver, size) for _ in range(TEST_PACKET_TRIES)):
                    return size
        finally:  # a producer may have pointed the stream at its own socket already
            for address, value in before.items():
                _write(features, address, value)
    return min(STANDARD_PACKET_BYTES, mtu)


def _route_to(camera: IPv4Address) -> tuple[str, int]:
    """This machine's address on the way to the camera, and that port's MTU. Nothing is sent."""
    with socket.socket(type=socket.SOCK_DGRAM) as route:
        route.connect((str(camera), CONTROL_PORT))
        return route.getsockname()[0], route.getsockopt(socket.IPPROTO_IP, IP_MTU)


def _arrives(features: Features, receiver: socket.socket, size: int) -> bool:
    with suppress(*DRIVER_ERRORS, TimeoutError):
        _write(features, PACKET_SIZE, FIRE_TEST_PACKET | DO_NOT_FRAGMENT | size)
        return len(receiver.recv(1 << 16)) + HEADER_BYTES == size
    return False


def _allowed(features: Features, size: int) -> int:
    """The nearest packet size, not above this one if it can be helped, that the camera offers."""
    if node := features.writable("GevSCPSPacketSize"):
        size = max(min(size, node.max), node.min)
        size -= (size - node.min) % node.inc
    return size


def _read(features: Features, address: int) -> int:
    return int.from_bytes(features.nodes.Device.read(address, 4), "big")


def _write(features: Features, address: int, value: int) -> None:
    features.nodes.Device.write(address, value.to_bytes(4, "big"))
    features.refresh()
