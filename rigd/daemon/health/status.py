"""How the rig is doing: what the daemon reports, and how others ask for it.

The daemon answers on a socket beside its database. That takes no disk writes, works on a full
disk, and cannot go stale. This module is light, so that `rigd status` starts quickly.
"""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from rigd.store.disk import disk_space

ANSWER_WITHIN_S = 2.0

Verdict = Literal["ok", "warning", "critical"]


@dataclass(frozen=True)
class Health:
    state: Literal["capturing", "connecting", "not responding", "stopped"]
    camera: str | None = None
    last_frame_us: int | None = None
    fps: float | None = None  # received, over the last few seconds
    analysed: int | None = None  # these five count from the daemon's start
    unusable: int | None = None
    dropped: int | None = None
    repeated: int | None = None
    sightings: int | None = None
    picture: str | None = None  # its kind: front-lit or backlit, progressive or interlaced
    clear_share: float | None = None  # of the view
    disk_free_mb: float | None = None
    saves_pictures: bool | None = None
    crops: str | None = None  # which of them are being kept
    room_hours: float | None = None  # of snow that the disk still has room for
    model: str | None = None
    faults: list[str] = field(default_factory=list)  # snow is going unrecorded
    warnings: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> Verdict:
        return "critical" if self.faults else "warning" if self.warnings else "ok"


@dataclass(frozen=True)
class Preview:
    """The latest frame, with a dict of `particles` columns for each particle in it."""

    time_us: int
    width: int
    height: int
    particles: list[dict[str, Any]]
    pixels: bytes  # 8-bit grey, row after row
    unclear: list[list[int]] = field(default_factory=list)  # left out: x, y, width, height


def read_health(database: Path) -> Health:
    """The daemon's own account or, where it gives none, what its database shows."""
    try:
        return Health(**json.loads(_ask(database, b"health")))
    except (TimeoutError, BlockingIOError, ValueError):
        return _from_outside(database, "not responding", "the daemon does not answer")
    except (FileNotFoundError, ConnectionError):
        return _from_outside(database, "stopped", "the daemon is not running")


def read_preview(database: Path) -> Preview | None:
    try:
        header, _, pixels = _ask(database, b"frame").partition(b"\n")
        preview = Preview(**json.loads(header), pixels=pixels)
    except (OSError, ValueError):
        return None
    return preview if len(pixels) == preview.width * preview.height else None


@contextmanager
def socket_address(database: Path) -> Iterator[str]:
    """`<database>.sock`, reached through its open folder, as an address holds just 107 bytes."""
    database = database.resolve()
    folder = os.open(database.parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{os.fsdecode(os.fsencode(database.name)[:70])}.sock"
    finally:
        os.close(folder)


def _ask(database: Path, question: bytes) -> bytes:
    with socket.socket(socket.AF_UNIX) as channel, socket_address(database) as address:
        channel.settimeout(ANSWER_WITHIN_S)
        channel.connect(address)
        channel.sendall(question)
        with channel.makefile("rb") as answer:
            return answer.read()


def _from_outside(
    database: Path, state: Literal["not responding", "stopped"], fault: str
) -> Health:
    from rigd.store.database import Database
    from rigd.store.runs import last_live_frame_us

    return Health(
        state,
        last_frame_us=last_live_frame_us(Database(database, as_is=True)),
        disk_free_mb=round(disk_space(database, None).free_mb),
        faults=[fault],
    )
