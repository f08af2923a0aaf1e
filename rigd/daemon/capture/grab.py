"""Frames for a command that someone is watching: as the daemon gets them, but with no retries."""

import time
from collections.abc import Callable, Iterator

from rigd.cameras.protocol import CameraError
from rigd.daemon.capture.link import longest_silence_s
from rigd.daemon.capture.messages import Closed, Opened, Waiting
from rigd.daemon.capture.process import CaptureProcess, News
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
        """Until `stopped()` or a recording's end. Raises CameraError."""
        silent = "the camera sends no frames: check its cable, and its link's MTU and firewall"
        while isinstance(
            news := self._next(self._silence_s, silent, stopped), Frame | UnreadableFrame
        ):
            yield news

    def close(self) -> None:
        self._process.close()

    def _next(self, within_s: float, complaint: str, stopped: Callable[[], bool]) -> News | None:
        deadline_s = time.monotonic() + within_s
        while not stopped():
            news = self._process.receive(0.1)
            if isinstance(news, Closed) and news.failure:
                raise CameraError(news.failure)
            if news is not None and not isinstance(news, Waiting):
                return news
            if time.monotonic() > deadline_s:
                raise CameraError(complaint)
        return None
