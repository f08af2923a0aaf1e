"""How much room is left for a database, and whether a copy would land on the right disk."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

KEEP_FREE_MB = 1000
FSTAB = Path("/etc/fstab")
MOUNT_FOLDERS = Path("/media"), Path("/mnt"), Path("/run/media")


class DiskSpace(NamedTuple):
    free_mb: float
    reserve_mb: float  # kept for rows alone

    @property
    def is_low(self) -> bool:
        return self.free_mb < self.reserve_mb


def disk_space(database: Path, keep_free_mb: int | None) -> DiskSpace:
    total, _, free = shutil.disk_usage(_nearest_folder(database))
    reserve_mb = min(KEEP_FREE_MB, total / 1e7) if keep_free_mb is None else keep_free_mb
    return DiskSpace(free / 1e6, reserve_mb)


def on_same_disk(one: Path, other: Path) -> bool:
    return _nearest_folder(one).stat().st_dev == _nearest_folder(other).stat().st_dev


def why_not_mounted(copy: Path, database: Path, may_be_empty: bool = False) -> str | None:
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
    if is_local and not (may_be_empty or copy.parent == mounted or any(copy.parent.iterdir())):
        return f"{copy.parent} is an empty folder, with no disk mounted on it"
    return None


def _listed_mount_points() -> list[Path]:
    with suppress(OSError):
        entries = map(str.split, os.fsdecode(FSTAB.read_bytes()).splitlines())
        listed = (entry[1] for entry in entries if len(entry) > 1 and entry[0][0] != "#")
        return [Path(place.replace(r"\040", " ")) for place in listed]
    return []


def _nearest_folder(file: Path) -> Path:
    return next(folder for folder in file.resolve().parents if folder.exists())
