"""Commit a run's batches."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

from sqlalchemy import Connection, func, select, update
from sqlalchemy.dialects.sqlite import insert

from rigd.settings import Settings
from rigd.store import tables, tally
from rigd.store.batch import Batch, Outage
from rigd.store.budget import EVERY_CROP, NO_CROPS, Budget, Keeping, budget_for, read_usage
from rigd.store.crop_choice import CropChoice, KeptCrop
from rigd.store.database import Database
from rigd.store.inserter import REJECTIONS, Inserter
from rigd.store.runs import Run
from rigd.store.tables import model_changes, particles, runs
from rigd.times import ALL_TIME, MINUTE_US, now_us

SETTLED_US = MINUTE_US + 5_000_000  # after a minute's start, by when its last track has ended

# Adds, since after the clock is set back a minute comes round again.
_ADD_TO_MINUTE = (_NEW := insert(tables.minutes)).on_conflict_do_update(
    set_={
        **{
            name: tables.minutes.c[name] + _NEW.excluded[name]
            for name in ("frames", "unusable", "dropped", "observed_us", "clear_share_sum")
        },
        "first_us": func.min(tables.minutes.c.first_us, _NEW.excluded.first_us),
        "last_us": func.max(tables.minutes.c.last_us, _NEW.excluded.last_us),
        "width": func.ifnull(_NEW.excluded.width, tables.minutes.c.width),
        "height": func.ifnull(_NEW.excluded.height, tables.minutes.c.height),
        "troubles": tables.minutes.c.troubles.bitwise_or(_NEW.excluded.troubles),
        "tallied": 0,
    }
)


def settled_before_us(at_us: int | None) -> int:
    """Minutes that start before this are over at `at_us`. With None, all are."""
    return ALL_TIME.until_us if at_us is None else at_us - SETTLED_US


class Ids(NamedTuple):
    run: int = 0
    particle: int = 0


@dataclass
class _Progress:
    """What a writer carries from one commit to the next."""

    crops: CropChoice
    run_id: int | None
    last_particle_id: int = 0
    model: str | None = None
    share: float | None = None  # as last noted in `crop_shares`
    rejected: int = 0
    is_rejecting_all: bool = False


class Writer:
    """Writes one run. A failed commit changes nothing, here or there, and may be tried again.

    The settings decide which crops are kept. Without any, all are.
    """

    def __init__(self, database: Database, run: Run, settings: Settings | None = None) -> None:
        self._database, self._run, self._settings = database, run, settings
        self._watched_folder = settings.camera.watched_folder if settings else None
        self._after = Ids()
        self.progress = _Progress(CropChoice(run.started_us), run.id)
        self._sightings_a_second = 0.0
        self.budget: Budget | None = None  # as of the last commit

    def move_to(self, database: Database, after: Ids) -> None:
        """Go on in another database as a new run, with ids that leave room to join the two."""
        done = self.progress
        self._database, self._after = database, after
        self._run = replace(self._run, model=done.model or self._run.model)
        self.progress = replace(done, crops=CropChoice(done.crops.seed), run_id=None, share=None)

    def commit(self, batches: Sequence[Batch], finished: bool = False) -> None:
        for batch in batches:  # before the transaction, for which other writers would wait
            batch.label()
            self._sightings_a_second = batch.sightings_a_second
        try:
            self._commit(batches, finished, one_by_one=False)
        except REJECTIONS:
            self._commit(batches, finished, one_by_one=True)

    def tally(self, at_us: int | None = None, most_minutes: int = 10) -> int:
        """Roll up some of the minutes that are over at `at_us`, or some of all; say how many."""
        with self._database.write() as connection:
            return tally.refresh(connection, settled_before_us(at_us), most_minutes)

    def renew_budget(self, connection: Connection) -> None:
        if self._settings:
            usage = read_usage(connection)._replace(sightings_a_second=self._sightings_a_second)
            self.budget = budget_for(self._settings, usage, self.progress.share)

    def _commit(self, batches: Sequence[Batch], finished: bool, one_by_one: bool) -> None:
        done = replace(self.progress, crops=self.progress.crops.copy())
        with self._database.write() as connection:
            self.renew_budget(connection)
            keeping = self.budget.keeping if self.budget else EVERY_CROP
            stored_id = connection.scalar(select(func.max(particles.c.id))) or 0
            done.last_particle_id = max(stored_id, self._after.particle)
            done.run_id = done.run_id or self._begin_run(connection, done)
            inserter = Inserter(connection, done.run_id, one_by_one)
            crops = []
            for batch in batches:
                self._write_account(inserter, batch)
                crops += self._write_sightings(inserter, batch, done, keeping)
            next_frame = max((batch.next_frame for batch in batches), default=0)
            has_frames = any(batch.minutes for batch in batches)
            crops += done.crops.take_ended(next_frame if has_frames and not finished else math.inf)
            if keeping != NO_CROPS:
                inserter.insert(tables.crops, KeptCrop._fields, sorted(crops))
            values = {"next_frame": func.max(runs.c.next_frame, next_frame), "finished": finished}
            connection.execute(update(runs).filter_by(id=done.run_id).values(values))
        done.rejected += inserter.rejected
        self.progress = done

    def _begin_run(self, connection: Connection, done: _Progress) -> int:
        run_id = 1 + max(connection.scalar(select(func.max(runs.c.id))) or 0, self._after.run)
        connection.execute(insert(runs).values(asdict(replace(self._run, id=run_id))))
        if done.model:
            change = {"model": done.model, "first_particle_id": done.last_particle_id + 1}
            connection.execute(insert(model_changes).values(time_us=now_us(), **change))
        return run_id

    def _write_account(self, inserter: Inserter, batch: Batch) -> None:
        run_id = inserter.run_id
        for time_us, minute in batch.minutes.items():
            inserter.execute(
                _ADD_TO_MINUTE, {"time_us": time_us, "run_id": run_id, **asdict(minute)}
            )
        outages = [(run_id, *outage) for outage in batch.outages.values()]
        inserter.insert(tables.outages, ("run_id", *Outage._fields), outages, "REPLACE")
        cameras = [(run_id, *camera) for camera in batch.cameras]
        inserter.insert(tables.camera_states, ("run_id", "time_us", "description"), cameras)
        if self._watched_folder:
            files = [(self._watched_folder, name) for name in batch.files]
            inserter.insert(tables.watched_files, ("folder", "name"), files, "REPLACE")

    def _write_sightings(
        self, inserter: Inserter, batch: Batch, done: _Progress, keeping: Keeping
    ) -> list[KeptCrop]:
        """Return the crops that are to be stored now."""
        first_id = done.last_particle_id + 1
        changes = [(now_us(), model, first_id + offset) for offset, model in batch.models]
        inserter.insert(model_changes, ("time_us", "model", "first_particle_id"), changes)
        done.model = batch.models[-1][1] if batch.models else done.model
        if not batch.particles:
            return []
        if (share := keeping.share * bool(batch.crops)) != done.share:
            noted = [(first_id, share)]
            inserter.insert(tables.crop_shares, ("first_particle_id", "share"), noted, "REPLACE")
            done.share = share
        ids = range(first_id, first_id + len(batch.particles))
        done.last_particle_id = ids[-1]
        rows = [
            (id_, inserter.run_id, *row.values())
            for id_, row in zip(ids, batch.particles, strict=True)
        ]
        left_out = inserter.insert(particles, ("id", "run_id", *batch.particles[0]), rows)
        done.is_rejecting_all = len(left_out) == len(rows) > 1
        stored = [place for place in range(len(rows)) if place not in left_out]
        if times_us := [batch.particles[place]["time_us"] for place in stored]:
            tally.invalidate(inserter.connection, min(times_us), max(times_us) + 1)
        pictured = [(ids[i], batch.particles[i], batch.crops[i]) for i in stored if batch.crops]
        return done.crops.offer(pictured, keeping)
