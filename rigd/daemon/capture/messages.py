"""What the capture process tells the daemon, one message a packet."""

from typing import NamedTuple

from rigd.daemon.capture.frame_buffer import Slot
from rigd.records import UnreadableFrame

PACKET_BYTES = 1 << 16


class Opened(NamedTuple):
    description: str


class Captured(NamedTuple):
    slot: Slot
    time_us: int
    dropped_before: int
    file: str | None


class Waiting(NamedTuple):
    """No frame has come, but the driver still answers."""


class Closed(NamedTuple):
    failure: str | None  # None after a recording's end
    dropped: int  # since the last frame that was passed on


Message = Opened | Captured | UnreadableFrame | Waiting | Closed
