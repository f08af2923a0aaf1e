"""What was stored last, and how far long jobs have come, for those who watch."""

from sqlalchemy import Connection, func, select

from rigd.classes import Flag
from rigd.records import Records
from rigd.store.arrays import fetch
from rigd.store.tables import model_changes, particles, tallies
from rigd.weather.tallies import LAYOUT


def latest_sharpness(connection: Connection, count: int) -> Records:
    """`time_us` and `sharpness` of the last sightings, newest first, less the cut and the small."""
    seen = particles.c
    latest = select(seen.time_us, seen.sharpness, seen.flags).order_by(seen.id.desc()).limit(count)
    found = fetch(connection, latest)
    return found.compress(found["flags"] & (Flag.CUT | Flag.SMALL) == 0)


def reclassified_share(connection: Connection, since_us: int) -> float:
    """How far through the sightings a job has come that began at that time."""
    change = model_changes.c
    reached = select(func.max(change.last_particle_id)).where(change.time_us >= since_us)
    last_id = connection.scalar(select(func.max(particles.c.id)))
    return (connection.scalar(reached) or 0) / (last_id or 1)


def upgrade_left(connection: Connection) -> tuple[float, float]:
    """The share of the tallies that an earlier release made, and about how many sightings."""
    count = select(func.count()).select_from(tallies)
    if not (outdated := connection.scalar(count.where(tallies.c.layout != LAYOUT))):
        return 0, 0
    share = outdated / connection.execute(count).scalar_one()
    return share, share * (connection.scalar(select(func.max(particles.c.id))) or 0)
