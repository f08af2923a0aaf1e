"""One run at a time in a database."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from rigd import __version__
from rigd.classifier.model import Model
from rigd.recordings.listing import as_utf8
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.store.runs import Run
from rigd.store.turns import sole_recorder


@contextmanager
def claim(settings: Settings) -> Iterator[Database]:
    """Open or create the database, and keep other runs out until this block or process ends."""
    database = Database(settings.store.path, create=True)
    with sole_recorder(database.path):
        yield database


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
