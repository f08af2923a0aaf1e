"""Opening the camera that the settings name."""

from collections.abc import Callable

from rigd.cameras.protocol import Camera, CameraError
from rigd.errors import RigdError
from rigd.settings import CameraSettings


def open_camera(settings: CameraSettings, is_done: Callable[[str], bool]) -> Camera:
    """A streaming camera, or CameraError. Only the back end that is needed is imported.

    `is_done(Frame.file)` tells a watched folder whether that file has been stored already.
    """
    from rigd.cameras.recording import Recording
    from rigd.cameras.replay import ReplayCamera

    assert settings.path
    try:
        recording = Recording(settings.path, settings.fps, bit_depth=settings.bit_depth)
    except (RigdError, OSError) as error:
        raise CameraError(str(error)) from error
    return ReplayCamera(recording, paced=True, loop=settings.loop)
