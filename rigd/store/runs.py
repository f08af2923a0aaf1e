"""Runs: their record, when a live camera last gave a frame, and what made a span's numbers."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from rigd.records import Trouble
from rigd.store.database import Database
from rigd.store.spans import during
from rigd.store.tables import calibrations, minutes, model_changes, runs
from rigd.times import Span

# Of a sighting `p` in the run `u`.
PIXEL_MM_SQL = (
    "ifnull((SELECT o.pixel_mm FROM calibrations o WHERE o.run_id = p.run_id"
    " AND p.time_us >= o.since_us AND p.time_us < o.until_us ORDER BY o.id DESC), u.pixel_mm)"
)


@dataclass(frozen=True)
class Run:
    source: str
    settings: str  # JSON
    model: str
    version: str
    pixel_mm: float
    depth_mm: float
    started_us: int
    fingerprint: str | None = None  # of a replayed recording
    next_frame: int = 0
    finished: bool = False
    sample: str | None = None
    superseded: bool = False
    id: int | None = None  # None until it is stored


def last_live_frame_us(database: Database) -> int | None:
    query = (
        select(minutes.c.last_us)
        .join(runs, runs.c.id == minutes.c.run_id)
        .where(runs.c.fingerprint.is_(None))
        .order_by(minutes.c.time_us.desc(), minutes.c.run_id.desc())
        .limit(1)
    )
    with database.read() as connection:
        last_us: int | None = connection.scalar(query)
    return last_us


def last_trusted_frame_us(database: Database, since_us: int, until_us: int) -> int | None:
    """The last frame between these times that a camera took by a clock that was not in doubt."""
    query = (
        select(minutes.c.last_us)
        .join(runs)
        .where(
            minutes.c.time_us.between(since_us, until_us),
            minutes.c.troubles.bitwise_and(int(Trouble.DOUBTFUL_CLOCK)) == 0,
            runs.c.fingerprint.is_(None),
            ~runs.c.source.startswith("folder "),
        )
        .order_by(minutes.c.time_us.desc(), minutes.c.last_us.desc())
    )
    with database.read() as connection:
        return connection.scalar(query.limit(1))


def read_runs(connection: Connection, span: Span) -> list[dict[str, object]]:
    """The runs that reached any minute of the span."""
    reached = select(minutes.c.run_id).where(during(minutes.c.time_us, span.whole_minutes()))
    names = "id", "source", "version", "model", "pixel_mm", "depth_mm", "settings"
    query = select(*runs.c[names]).where(runs.c.id.in_(reached)).order_by(runs.c.id)
    found = {run["id"]: dict(run) for run in connection.execute(query).mappings()}
    change = calibrations.c
    parts = select(*change["run_id", "since_us", "until_us", "pixel_mm", "depth_mm"])
    for part in map(dict, connection.execute(parts.order_by(change.id)).mappings()):
        found.get(part.pop("run_id"), {}).setdefault("recalibrated", []).append(part)
    return list(found.values())


def read_model_changes(connection: Connection) -> list[dict[str, object]]:
    query = select(*model_changes.c["model", "first_particle_id", "last_particle_id"])
    return [dict(row) for row in connection.execute(query.order_by(model_changes.c.id)).mappings()]
