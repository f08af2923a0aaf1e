"""How much room is left for a database."""

import shutil
from pathlib import Path
from typing import NamedTuple

KEEP_FREE_MB = 1000


class DiskSpace(NamedTuple):
    free_mb: float
    reserve_mb: float  # kept for rows, which take a fiftieth of what their pictures do

    @property
    def is_low(self) -> bool:
        return self.free_mb < self.reserve_mb


def disk_space(database: Path, keep_free_mb: int | None) -> DiskSpace:
    total, _, free = shutil.disk_usage(database.resolve().parent)
    reserve_mb = min(KEEP_FREE_MB, total / 1e7) if keep_free_mb is None else keep_free_mb
    return DiskSpace(free / 1e6, reserve_mb)
