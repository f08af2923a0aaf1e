"""Opening the camera that the settings name. Only the back end that is needed is imported."""

from collections.abc import Collection

from rigd.cameras.protocol import Camera, CameraError
from rigd.errors import RigdError
from rigd.settings import CameraSettings


def open_camera(settings: CameraSettings, stored: Collection[str]) -> Camera:
    """A streaming camera, or CameraError.

    `stored` has each `Frame.file` that is in the database, which a watched folder passes over.
    """
    if settings.kind == "genicam":
        from rigd.cameras.genicam import GenicamCamera

        return GenicamCamera(settings)
    if settings.kind == "aravis":
        from rigd.cameras.aravis import AravisCamera

        return AravisCamera(settings)
    if settings.kind == "firewire":
        from rigd.cameras.firewire import FirewireCamera

        return FirewireCamera(settings)
    assert settings.path is not None  # the settings see to it
    if settings.kind == "folder":
        from rigd.cameras.folder import FolderCamera

        return FolderCamera(settings, stored)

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
    if settings.kind == "aravis":
        from rigd.cameras import aravis

        return aravis.list_cameras()
    if settings.kind == "firewire":
        from rigd.cameras import firewire

        return firewire.list_cameras()
    return []
