"""How much room is left for a database, and whether another file shares its disk."""

import shutil
from pathlib import Path
from typing import NamedTuple

KEEP_FREE_MB = 1000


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


def _nearest_folder(file: Path) -> Path:
    return next(folder for folder in file.resolve().parents if folder.exists())
