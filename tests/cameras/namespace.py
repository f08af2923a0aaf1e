"""A network with nothing but loopback. Aravis broadcasts on every port, so it runs only in here."""

import ctypes
import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

CLONE_NEWNET = 0x4000_0000


class NoNamespace(Exception):
    """This user may not make one."""


@contextmanager
def only_loopback():
    """Move this thread, and the threads and programs that it starts, into a fresh namespace."""
    libc = ctypes.CDLL(None, use_errno=True)
    with Path("/proc/thread-self/ns/net").open("rb") as outside:
        if libc.unshare(CLONE_NEWNET):
            raise NoNamespace(f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
        try:
            refuse_other_ports()
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield
        finally:
            assert libc.setns(outside.fileno(), CLONE_NEWNET) == 0


def refuse_other_ports():
    if (ports := [name for _, name in socket.if_nameindex()]) != ["lo"]:
        raise RuntimeError(f"refusing to go on with the network ports {ports}")
