"""What the rest of rigd knows of a camera."""

from typing import Protocol

from rigd.errors import RigdError
from rigd.records import Frame, UnreadableFrame
from rigd.settings import CameraSettings


class CameraError(RigdError):
    """The camera is absent, lost, or refuses a setting."""


class EndOfRecording(Exception):
    """A recording has played to its end."""


def frames_wait(settings: CameraSettings) -> bool:
    """Whether this camera's frames keep until they are stored.

    If so, a busy or stopped daemon loses none, their times may lie in the past, and days without
    one are no fault. The daemon has to know this before any camera is open.
    """
    return settings.kind == "folder"


class Camera(Protocol):
    """An open camera that is already streaming."""

    @property
    def description(self) -> str:
        """One line: which camera this is, and the settings that it reports."""

    def read(self, timeout_s: float) -> Frame | UnreadableFrame | None:
        """The next frame, or None if none came in time. Raises CameraError or EndOfRecording."""

    def close(self) -> None:
        """Let go of the camera, even a dead one. Never raises."""
