"""Starting a capture process, receiving its messages and stopping it."""

import os
import pickle
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

from rigd.daemon.capture.frame_buffer import FrameBuffer
from rigd.daemon.capture.messages import PACKET_BYTES, Captured, Closed, Message, Opened, Waiting
from rigd.records import Frame, UnreadableFrame
from rigd.settings import Settings

CLOSE_TIMEOUT_S = 0.5  # for the camera to be closed in good order

Received = Opened | Frame | UnreadableFrame | Waiting | Closed


class CaptureProcess:
    """Start it from the main thread: the kernel kills it when the thread that started it ends."""

    def __init__(self, settings: Settings) -> None:
        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs, ExitStack() as opened:  # a start that fails is tried again and again
            opened.enter_context(self._channel)
            self._buffer = FrameBuffer()
            opened.callback(self._buffer.close)
            self._channel.send(pickle.dumps(settings))
            shared = theirs.fileno(), self._buffer.descriptor
            arguments = map(str, (os.getpid(), *shared))
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "rigd.daemon.capture.child", *arguments],
                stdin=subprocess.DEVNULL,
                pass_fds=shared,
                process_group=0,  # Ctrl-C is for the daemon, which then stops this in turn
            )
            self._opened = opened.pop_all()

    def receive(self, timeout_s: float) -> Received | None:
        """The next message, with a frame's pixels copied out; None if none came in time."""
        if timeout_s != self._channel.gettimeout():
            self._channel.settimeout(timeout_s)
        try:
            packet = self._channel.recv(PACKET_BYTES)
        except (TimeoutError, BlockingIOError):
            return None
        except ConnectionResetError:
            packet = b""
        if not packet:
            return Closed(self._exit_reason(), 0)
        message: Message = pickle.loads(packet)
        if isinstance(message, Captured):
            return Frame(self._buffer.take(message.slot), *message[1:])
        return message

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def close(self) -> None:
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(CLOSE_TIMEOUT_S)
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):  # stuck in the kernel: it goes when it can
            self._process.wait(CLOSE_TIMEOUT_S)
        self._opened.close()

    def _exit_reason(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            if (status := self._process.wait(CLOSE_TIMEOUT_S)) < 0:
                return f"the capture process died: {signal.strsignal(-status)}"
        return "the capture process ended unexpectedly"
