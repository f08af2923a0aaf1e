"""Keeps a camera connected: notices when it is lost, and tries again until it is back."""

import logging
import time
from collections.abc import Iterator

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
PATIENT_OPENING_S, PATIENT_EVERY = 60.0, 4
STARVED_S = 60.0


def longest_silence_s(fps: float) -> float:
    """How long a working camera may go without a frame."""
    return max(SILENCE_S, SILENT_FRAMES / fps)


class CameraLink:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._takes_files = settings.camera.kind == "folder"  # which may rest for days
        self._silence_s = longest_silence_s(settings.camera.fps)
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
        """Whether a watched folder's files have stopped coming."""
        waited_s = time.monotonic() - self._frame_s
        return self.is_capturing and waited_s > max(STARVED_S, self._silence_s)

    def poll(self, may_connect: bool) -> Frame | UnreadableFrame | Closed | None:
        """A frame, or word that the camera has gone, if either has come."""
        self.is_idle = True
        if self._process is None:
            if may_connect and time.monotonic() >= self._due_s:
                return self._connect()
            return None
        news = self._process.receive(0)
        self.is_idle = news is None
        match news:
            case Closed():
                return self._disconnect(news)
            case Opened(description):
                self.description, self._is_open, self._slow_openings = description, True, 0
                self._due_s = time.monotonic() + self._silence_s
            case Frame() | UnreadableFrame():
                self._note_life()
                self._frame_s = time.monotonic()
                return news
            case Waiting() if self._takes_files:
                self._note_life()
            case _ if time.monotonic() > self._due_s:
                return self._give_up()
        return None

    def drain(self, within_s: float) -> Iterator[Frame | UnreadableFrame | Closed]:
        """Stop the camera, and hand over what it had captured."""
        if self._process is None:
            return
        self._process.ask_to_stop()
        deadline_s = time.monotonic() + within_s
        while time.monotonic() < deadline_s:
            news = self._process.receive(0.1)
            if isinstance(news, Frame | UnreadableFrame | Closed):
                yield news
            if isinstance(news, Closed):
                return

    def close(self) -> None:
        if self._process is not None:
            self._process.close()
        self._process, self._is_open, self.is_capturing = None, False, False

    def _connect(self) -> Closed | None:
        patient = self._slow_openings % PATIENT_EVERY == PATIENT_EVERY - 1
        self._due_s = time.monotonic() + (PATIENT_OPENING_S if patient else OPENING_S)
        try:
            self._process = CaptureProcess(self._settings)
        except OSError as error:  # short of memory, say, which may pass
            return self._disconnect(Closed(f"the capture process cannot start: {error}", 0))
        return None

    def _note_life(self) -> None:
        if not self.is_capturing:
            log.info("capturing from %s", self.description)
        self.is_capturing, self.failure, self._retry_s = True, None, FIRST_RETRY_S
        self._due_s = time.monotonic() + (
            PATIENT_OPENING_S if self._takes_files else self._silence_s
        )

    def _give_up(self) -> Closed:
        self._retry_s = FIRST_RETRY_S  # the wait was back-off enough
        if self._is_open:
            return self._disconnect(Closed("the camera has fallen silent", 0))
        self._slow_openings += 1
        return self._disconnect(Closed("the camera's driver does not answer", 0))

    def _disconnect(self, closed: Closed) -> Closed:
        self.close()
        # Only a recording ends; any other camera was stopped by a stray signal.
        self.has_ended = closed.failure is None and self._settings.camera.kind == "replay"
        failure = closed.failure or "the capture process was stopped"
        if not self.has_ended and failure != self.failure:
            log.error("no frames: %s; trying again", failure)
        self.failure = failure
        self._due_s = time.monotonic() + self._retry_s
        self._retry_s = min(2 * self._retry_s, LONGEST_RETRY_S)
        return closed
