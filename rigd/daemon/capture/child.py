"""The capture process: it reads the camera, and does nothing that could hold it up.

It is a process of its own because drivers hold the GIL while they wait, hang, crash, and after a
power cycle only work again in a new process.
"""

import os
import pickle
import signal
import socket
import sys
import time
from collections.abc import Collection
from contextlib import ExitStack, closing
from dataclasses import replace

from rigd.cameras.connect import open_camera
from rigd.cameras.protocol import Camera, EndOfRecording, frames_wait
from rigd.daemon.capture.frame_buffer import FrameBuffer
from rigd.daemon.capture.messages import PACKET_BYTES, Captured, Closed, Message, Opened, Waiting
from rigd.errors import RigdError
from rigd.lifetime import die_with_parent
from rigd.records import Frame
from rigd.settings import Settings

READ_TIMEOUT_S = 0.2


class _Capture:
    def __init__(self, channel: socket.socket, buffer: FrameBuffer, settings: Settings) -> None:
        self._channel, self._buffer, self._settings = channel, buffer, settings
        self._dropped = 0
        self._stopping = False

    def run(self) -> None:
        signal.signal(signal.SIGTERM, self._stop)
        failure: str | None = "the capture process was stopped"
        with ExitStack() as opened:
            try:
                stored = self._stored_files(opened)
                camera = opened.enter_context(closing(open_camera(self._settings.camera, stored)))
                self._send(Opened(camera.description))
                while not self._stopping:
                    self._send_next_frame(camera)
            except EndOfRecording:
                failure = None
            except RigdError as error:
                failure = str(error)
            except Exception as error:  # noqa: BLE001 - a traceback at every retry would flood the log
                failure = f"the camera's driver failed: {error!r}"
            self._send(Closed(failure and failure[:1000], self._dropped))

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _stored_files(self, opened: ExitStack) -> Collection[str]:
        """Each `Frame.file` that is in the database already."""
        if (folder := self._settings.camera.watched_folder) is None:
            return ()
        from rigd.store.database import Database
        from rigd.store.watched import StoredFiles

        database = opened.enter_context(Database(self._settings.store.path).held_open())
        return StoredFiles(database, folder)

    def _send_next_frame(self, camera: Camera) -> None:
        frame = camera.read(READ_TIMEOUT_S)
        if frame is None:
            self._send(Waiting())
            return
        self._dropped += frame.dropped_before
        if not isinstance(frame, Frame):
            self._send(replace(frame, dropped_before=self._dropped))
        else:
            while (slot := self._buffer.put(frame.pixels, self._settings.camera.fps)) is None:
                if not frames_wait(self._settings.camera):
                    self._dropped += 1
                    return
                if self._stopping:
                    return
                time.sleep(0.01)
            self._send(Captured(slot, frame.time_us, self._dropped, frame.file))
        self._dropped = 0

    def _send(self, message: Message) -> None:
        self._channel.send(pickle.dumps(message))


def main() -> None:
    parent, channel_descriptor, buffer_descriptor = map(int, sys.argv[1:])
    die_with_parent()  # even inside a hung driver, so that the camera is free for the next
    if os.getppid() == parent:
        with socket.socket(fileno=channel_descriptor) as channel:
            settings = pickle.loads(channel.recv(PACKET_BYTES))
            _Capture(channel, FrameBuffer(buffer_descriptor), settings).run()


if __name__ == "__main__":
    main()
