"""Notifications to systemd."""

import socket
from contextlib import suppress

from systemd_watchdog.systemd_watchdog import WatchDog

from rigd.recordings.listing import as_utf8


class Notifier:
    """Does nothing outside systemd, and never waits for it."""

    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self._manager = WatchDog(self._socket)
        self._status = ""

    def ready(self) -> None:
        with suppress(OSError):
            self._manager.ready()

    def heartbeat(self) -> None:
        with suppress(OSError):
            self._manager.notify()  # its ping() would hold back after the clock is set back

    def status(self, text: str) -> None:
        if text != self._status:
            with suppress(OSError):
                self._manager.status(as_utf8(" ".join(text.split())))
                self._status = text

    def stopping(self) -> None:
        with suppress(OSError), self._socket:
            self._manager.status("stopping\nSTOPPING=1")  # the library has no call for it
