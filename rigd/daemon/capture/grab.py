"""Frames for `rigd check` and `rigd record`: through a capture process, but with no retries."""

import time
from collections.abc import Callable, Iterator

from rigd.cameras.protocol import CameraError
from rigd.daemon.capture.link import longest_silence_s
from rigd.daemon.capture.messages import Closed, Opened, Waiting
from rigd.daemon.capture.process import CaptureProcess, Received
from rigd.records import Frame, UnreadableFrame
from rigd.settings import Settings

OPENING_S = 30.0


class Grab:
    def __init__(self, settings: Settings) -> None:
        self._silence_s = longest_silence_s(settings.camera.fps)
        self._process = CaptureProcess(settings)
        try:
            opened = self._next(OPENING_S, "the camera's driver does not answer", lambda: False)
        except BaseException:
            self.close()
            raise
        assert isinstance(opened, Opened)
        self.description = opened.description

    def frames(
        self, stopped: Callable[[], bool] = lambda: False
    ) -> Iterator[Frame | UnreadableFrame]:
        """Yield frames until `stopped()` or a recording's end. Raises CameraError."""
        silent = "the camera sends no frames: check its cable, and its link's MTU and firewall"
        while isinstance(
            message := self._next(self._silence_s, silent, stopped), Frame | UnreadableFrame
        ):
            yield message

    def close(self) -> None:
        self._process.close()

    def _next(self, within_s: float, failure: str, stopped: Callable[[], bool]) -> Received | None:
        deadline_s = time.monotonic() + within_s
        while not stopped():
            message = self._process.receive(0.1)
            if isinstance(message, Closed) and message.failure:
                raise CameraError(message.failure)
            if message is not None and not isinstance(message, Waiting):
                return message
            if time.monotonic() > deadline_s:
                raise CameraError(failure)
        return None
