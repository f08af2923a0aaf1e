"""Answers questions about the running daemon, from a thread that never holds it up."""

import json
import logging
import socket
import threading
import time
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from rigd.daemon.health.status import ANSWER_WITHIN_S, Health, socket_address
from rigd.pipeline.steps import Pipeline

log = logging.getLogger(__name__)

STUCK_S = 10


class HealthServer:
    def __init__(self, database: Path, pipeline: Pipeline) -> None:
        self._database, self._pipeline = database, pipeline
        self.publish(Health("connecting", faults=["the daemon is starting"]))
        self._listener = socket.socket(socket.AF_UNIX)
        try:
            with socket_address(database) as address:
                Path(address).unlink(missing_ok=True)  # left by a daemon that was killed
                self._listener.bind(address)
                Path(address).chmod(0o666)  # for whoever may enter the database's folder
            self._listener.listen()
        except OSError as error:  # as on a FAT disk; no reason to let the snow go unrecorded
            log.error("`rigd status` will not work: no socket beside %s: %s", database, error)
        else:
            threading.Thread(target=self._serve, name="health", daemon=True).start()

    def publish(self, health: Health) -> None:
        self._health, self._published_s = health, time.monotonic()

    def close(self) -> None:
        with suppress(OSError), socket_address(self._database) as address:
            Path(address).unlink()
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _serve(self) -> None:
        while self._listener.fileno() >= 0:
            with suppress(OSError), self._listener.accept()[0] as asker:
                asker.settimeout(ANSWER_WITHIN_S / 2)
                if asker.recv(16) == b"frame":
                    self._send_frame(asker)
                else:
                    asker.sendall(json.dumps(asdict(self._current())).encode())

    def _current(self) -> Health:
        if time.monotonic() - self._published_s < STUCK_S:
            return self._health
        return replace(self._health, state="not responding", faults=["the daemon is stuck"])

    def _send_frame(self, asker: socket.socket) -> None:
        if (latest := self._pipeline.latest) is None:
            return
        height, width = latest.frame.pixels.shape
        visibility = self._pipeline.view.visibility
        cutouts = [particle.cutout for particle in latest.particles]
        header = {
            "time_us": latest.frame.time_us,
            "width": width,
            "height": height,
            "unclear": visibility.unclear_boxes() if visibility else [],
            "particles": [
                {name: value for name, value in row.items() if not isinstance(value, bytes)}
                for row in self._pipeline.labeller.preview(latest.rows, cutouts)
            ],
        }
        asker.sendall(json.dumps(header).encode() + b"\n")
        asker.sendall(latest.frame.pixels.data)
