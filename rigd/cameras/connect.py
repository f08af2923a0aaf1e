"""Opening the camera that the settings name. Only the back end that is needed is imported."""

from collections.abc import Callable

from rigd.cameras.protocol import Camera, CameraError
from rigd.errors import RigdError
from rigd.settings import CameraSettings
from rigd.times import zone


def open_camera(settings: CameraSettings, is_done: Callable[[str], bool]) -> Camera:
    """A streaming camera, or CameraError.

    `is_done(Frame.file)` tells a watched folder whether that file has been stored already.
    """
    if settings.kind == "genicam":
        from rigd.cameras.genicam import GenicamCamera

        return GenicamCamera(settings)
    if settings.kind == "firewire":
        from rigd.cameras.firewire import FirewireCamera

        return FirewireCamera(settings)
    assert settings.path is not None  # the settings see to it
    if settings.kind == "folder":
        from rigd.cameras.folder import FolderCamera

        return FolderCamera(settings.path, is_done, settings.bit_depth, zone(settings.timezone))

    from rigd.cameras.replay import ReplayCamera
    from rigd.recordings.recording import Recording

    try:
        recording = Recording(settings.path, settings.fps, bit_depth=settings.bit_depth)
    except (RigdError, OSError) as error:
        raise CameraError(str(error)) from error
    return ReplayCamera(recording, paced=True, loop=settings.loop)


def list_cameras(settings: CameraSettings) -> list[str]:
    """A line for each camera of this kind that is plugged in; none for a folder or a replay."""
    if settings.kind == "genicam":
        from rigd.cameras import genicam

        return genicam.list_cameras(settings)
    if settings.kind == "firewire":
        from rigd.cameras import firewire

        return firewire.list_cameras()
    return []
