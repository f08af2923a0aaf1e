"""Keeps a camera connected: notices when it is lost, and tries again until it is back."""

import logging
import time
from collections.abc import Iterator

from rigd.cameras.protocol import frames_wait
from rigd.daemon.capture.messages import Closed, Opened, Waiting
from rigd.daemon.capture.process import CaptureProcess
from rigd.records import Frame, UnreadableFrame
from rigd.settings import Settings

log = logging.getLogger(__name__)

# With these, frames flow again within 10 s of a camera's return.
FIRST_RETRY_S, LONGEST_RETRY_S = 0.25, 4.0
SILENCE_S, SILENT_FRAMES = 3.0, 5
OPENING_S = 7.0
# After every few such time-outs one attempt is given long, in case the driver is merely slow.
LONG_OPENING_S, LONG_OPENING_EVERY = 60.0, 4
STARVED_S = 60.0


def longest_silence_s(fps: float) -> float:
    """How long a working camera may go without a frame."""
    return max(SILENCE_S, SILENT_FRAMES / fps)


class CameraLink:
    """Starts the capture process, and starts another whenever it fails or falls silent."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.frames_wait = frames_wait(settings.camera)
        self._silence_s = longest_silence_s(settings.camera.fps)
        self._timeout_s = LONG_OPENING_S if self.frames_wait else self._silence_s
        self._process: CaptureProcess | None = None
        self._retry_s = FIRST_RETRY_S
        self._due_s = 0.0  # of the next attempt, or of the next sign of life
        self._slow_openings = 0
        self._is_open = False
        self._frame_s = time.monotonic()
        self.description: str | None = None
        self.failure: str | None = None
        self.is_capturing = False
        self.has_ended = False
        self.is_idle = True  # the last poll found nothing waiting

    @property
    def is_starved(self) -> bool:
        """Whether the camera answers, but has given no frame for a minute or more."""
        waited_s = time.monotonic() - self._frame_s
        return self.is_capturing and waited_s > max(STARVED_S, self._silence_s)

    def poll(self, may_connect: bool) -> Frame | UnreadableFrame | Closed | None:
        """The next frame, `Closed` if the camera has been lost, or None. It does not wait."""
        self.is_idle = True
        if self._process is None:
            if may_connect and time.monotonic() >= self._due_s:
                return self._connect()
            return None
        message = self._process.receive(0)
        self.is_idle = message is None
        match message:
            case Closed():
                return self._disconnect(message)
            case Opened(description):
                self.description, self._is_open, self._slow_openings = description, True, 0
                self._due_s = time.monotonic() + self._silence_s
            case Frame() | UnreadableFrame():
                self._mark_alive()
                self._frame_s = time.monotonic()
                return message
            case Waiting() if self.frames_wait:
                self._mark_alive()
            case _ if time.monotonic() > self._due_s:
                return self._time_out()
        return None

    def drain(self, within_s: float) -> Iterator[Frame | UnreadableFrame | Closed]:
        """Stop the camera, and hand over what it had captured."""
        if self._process is None:
            return
        self._process.ask_to_stop()
        deadline_s = time.monotonic() + within_s
        while time.monotonic() < deadline_s:
            message = self._process.receive(0.1)
            if isinstance(message, Frame | UnreadableFrame | Closed):
                yield message
            if isinstance(message, Closed):
                return

    def close(self) -> None:
        if self._process is not None:
            self._process.close()
        self._process, self._is_open, self.is_capturing = None, False, False

    def _connect(self) -> Closed | None:
        is_long = self._slow_openings % LONG_OPENING_EVERY == LONG_OPENING_EVERY - 1
        is_long |= self.frames_wait  # a folder first reads the names of all its stored files
        self._due_s = time.monotonic() + (LONG_OPENING_S if is_long else OPENING_S)
        try:
            self._process = CaptureProcess(self._settings)
        except OSError as error:  # short of memory, say, which may pass
            return self._disconnect(Closed(f"the capture process cannot start: {error}", 0))
        return None

    def _mark_alive(self) -> None:
        if not self.is_capturing:
            log.info("capturing from %s", self.description)
        self.is_capturing, self.failure, self._retry_s = True, None, FIRST_RETRY_S
        self._due_s = time.monotonic() + self._timeout_s

    def _time_out(self) -> Closed:
        self._retry_s = FIRST_RETRY_S  # the wait was back-off enough
        if self._is_open:
            return self._disconnect(Closed("the camera has fallen silent", 0))
        self._slow_openings += 1
        return self._disconnect(Closed("the camera's driver does not answer", 0))

    def _disconnect(self, closed: Closed) -> Closed:
        self.close()
        if closed.failure and closed.failure != self.failure:
            log.error("no frames: %s; trying again", closed.failure)
        self.failure, self.has_ended = closed.failure, closed.failure is None
        self._due_s = time.monotonic() + self._retry_s
        self._retry_s = min(2 * self._retry_s, LONGEST_RETRY_S)
        return closed
