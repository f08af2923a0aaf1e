"""One run at a time in a database."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager

from rigd import __version__
from rigd.classifier.model import Model
from rigd.errors import RigdError
from rigd.recordings.listing import as_utf8
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.store.runs import Run


@contextmanager
def claim(settings: Settings, wait_s: float = 30) -> Iterator[Database]:
    """Open or create the database, and keep other runs out until this process ends, however."""
    path = settings.store.path
    database = Database(path, create=True, wait_s=wait_s)
    # Not the database itself: closing any descriptor of that would drop SQLite's own locks.
    lock = os.open(f"{path.resolve()}.lock", os.O_RDONLY | os.O_CREAT, 0o644)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RigdError(
                f"another rigd is already recording into {path}: stop it, or use another database"
            ) from None
        yield database
    finally:
        os.close(lock)


def new_run(source: str, settings: Settings, model: Model, started_us: int) -> Run:
    optics = settings.optics
    return Run(
        source=as_utf8(source),
        settings=json.dumps(settings.model_dump(), default=str),
        model=model.name,
        version=__version__,
        pixel_mm=optics.pixel_mm,
        depth_mm=optics.depth_mm,
        started_us=started_us,
    )
