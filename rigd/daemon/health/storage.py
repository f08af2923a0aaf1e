"""What `rigd check` finds about the database and its disk."""

import os
from collections.abc import Iterator

from rigd.daemon.health.finding import Finding
from rigd.errors import RigdError
from rigd.settings import Settings
from rigd.store.aside import files_aside
from rigd.store.budget import PARTICLES_A_FRAME, read_budget
from rigd.store.database import Database
from rigd.store.disk import disk_space
from rigd.store.verification import verify

VERIFY_FOR_S = 30


def check_storage(settings: Settings) -> Iterator[Finding]:
    path = settings.store.path.resolve()
    folder = next(parent for parent in path.parents if parent.exists())
    if not folder.is_dir():
        raise RigdError(f"{folder} is not a folder: correct store.path")
    for place in (folder, path):
        if place.exists() and not os.access(place, os.W_OK):
            raise RigdError(f"no permission to write {place}: run as its owner, or set store.path")
    for file in files_aside(path):
        cure = f"run `rigd recover --from {file}`, then move it to another folder"
        yield Finding("database", "problem", f"a damaged or removed database was set aside: {cure}")
    space = disk_space(path, settings.store.keep_free_mb)
    free = f"{space.free_mb / 1000:.1f} GB free"
    if space.is_low:
        reserve = f"pictures are not saved below {space.reserve_mb:.0f} MB (store.keep_free_mb)"
        yield Finding("disk", "problem", f"no space: {free}, and {reserve}; see `rigd archive`")
    if not path.exists() or path.stat().st_size == 0:
        yield Finding("database", "ok", f"{path} will be created")
    elif verify(Database(path, as_is=True), VERIFY_FOR_S):
        yield Finding("database", "ok", str(path))
    else:
        rest = "`rigd backup` verifies all of it"
        yield Finding(
            "database", "warning", f"{path} is sound as far as {VERIFY_FOR_S} s could tell: {rest}"
        )
    if not space.is_low:
        budget = read_budget(settings)
        snow = f"{budget.rounded_hours:g} hours of snow at {PARTICLES_A_FRAME} particles a frame"
        yield Finding(
            "disk", "ok", f"{free}: keeping {budget.keeping}, with room for at least {snow}"
        )
