"""What a failing disk does to a database, and a disk small enough to fill."""

import subprocess
from contextlib import contextmanager

import pytest

from tests.rig import sql


def pages_of(path, table, kind="leaf"):
    """In the order of their rows."""
    query = "SELECT pageno FROM dbstat WHERE name = ? AND pagetype = ? ORDER BY path"
    return [page for (page,) in sql(path, query, table, kind)]


def zero_page(path, page):
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))


@contextmanager
def mounted(folder, megabytes):
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={round(megabytes * 1e6)}", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True, check=False).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
