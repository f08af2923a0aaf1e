"""Whether a copy would land on the disk that is meant, or in the bare folder of its mount."""

import os
from contextlib import suppress
from pathlib import Path

from rigd.store.disk import on_same_disk

FSTAB = Path("/etc/fstab")
MOUNT_FOLDERS = Path("/media"), Path("/mnt"), Path("/run/media")


def why_not_mounted(copy: Path, database: Path) -> str | None:
    """What makes the place for a copy look like a disk that is not there, if anything does."""
    copy = copy.resolve()
    folders = list(copy.parents)
    mounted = next(folder for folder in folders if os.path.ismount(folder))
    expected = {*MOUNT_FOLDERS, *_listed_mount_points()} - set(database.resolve().parents)
    is_local = mounted == Path("/") or on_same_disk(copy, database)
    if expected.intersection(folders[: folders.index(mounted)]):
        return f"no disk is mounted at {copy.parent}"
    if is_local and not copy.parent.exists():
        return f"there is no folder {copy.parent}"
    return None


def _listed_mount_points() -> list[Path]:
    with suppress(OSError):
        entries = map(str.split, os.fsdecode(FSTAB.read_bytes()).splitlines())
        listed = (entry[1] for entry in entries if len(entry) > 1 and entry[0][0] != "#")
        return [Path(place.replace(r"\040", " ")) for place in listed]
    return []
