"""Which crops the disk can afford, if the rows of a whole winter are to fit.

Room for those rows is set aside first. Of the rest, a third goes on every crop and a sixth on the
best crop of each particle. The other half is spread evenly over the snow that is still to come.
The choice rests on what is on the disk, so a restart, an archive or another program's files are
all allowed for.
"""

from functools import reduce
from operator import add
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, case, func, select

from rigd.settings import Settings
from rigd.store.database import Database
from rigd.store.disk import disk_space
from rigd.store.tables import crops, particles

PARTICLES_A_FRAME = 10  # in an hour of snow
WINTER_HOURS = 500
WINTER_DISK_BYTES = 250e9  # a smaller disk is planned for a winter that is shorter in proportion
WINTER_SIGHTINGS = WINTER_HOURS * 3600 * 30 * PARTICLES_A_FRAME
MOST_FOR_ROWS = 0.98  # of the room, so that there are always some pictures
MARGIN = 0.1  # for a winter that is longer than expected
STEADY_WITHIN = 0.2  # each change of the share is stored, so it does not follow every wobble
# Above this, every crop would take over 50 GB an hour, and time that the frames need.
MOST_CROPS_A_SECOND = 4000
_SAMPLE = 300


class Keeping(NamedTuple):
    """Every crop, or else the best one of a random `share` of the tracks."""

    every_crop: bool
    share: float = 1.0

    @property
    def name(self) -> str:
        if self.every_crop:
            return "every crop"
        if self.share == 1:
            return "the best crop of each particle"
        return "the best crop of a random share of the particles" if self.share else "no crops"

    def __str__(self) -> str:
        return self.name.replace("a random share", f"a random {100 * self.share:.2g}%")


EVERY_CROP, BEST_CROPS, NO_CROPS = Keeping(True), Keeping(False), Keeping(False, 0)
_FIXED = {"all": EVERY_CROP, "best": BEST_CROPS, "none": NO_CROPS}


class Usage(NamedTuple):
    """What a database holds, and what its latest snow has cost. The defaults are a new one's."""

    file_bytes: int = 0
    sightings: int = 0
    row_bytes: float = 250
    crop_bytes: float = 5000
    tracks_a_sighting: float = 1 / 3
    sightings_a_second: float = 0  # just now

    def bytes_a_sighting(self, keeping: Keeping) -> float:
        pictured = 1 if keeping.every_crop else keeping.share * self.tracks_a_sighting
        return self.row_bytes + pictured * self.crop_bytes


class Budget(NamedTuple):
    keeping: Keeping
    room_hours: float  # of snow that will still fit, at least
    is_low: bool = False  # into the reserve, where only rows are saved

    @property
    def rounded_hours(self) -> float:
        return float(f"{self.room_hours:.3g}")


def read_budget(settings: Settings) -> Budget:
    """For the database that the settings name, which need not exist yet."""
    path = settings.store.path
    if not (path.exists() and path.stat().st_size):
        return budget_for(settings, Usage())
    with Database(path, as_is=True).read() as connection:
        return budget_for(settings, read_usage(connection))


def budget_for(settings: Settings, usage: Usage, share_now: float | None = None) -> Budget:
    space = disk_space(settings.store.path, settings.store.keep_free_mb)
    if space.is_low:
        hours = space.free_mb * 1e6 / usage.row_bytes / _sightings_an_hour(settings)
        return Budget(NO_CROPS, hours, is_low=True)
    budget = plan(settings, usage, (space.free_mb - space.reserve_mb) * 1e6)
    share = budget.keeping.share
    if share_now and share < 1 and abs(share / share_now - 1) < STEADY_WITHIN:
        return budget._replace(keeping=Keeping(False, share_now))
    return budget


def plan(settings: Settings, usage: Usage, free_bytes: float) -> Budget:
    """How to spend `free_bytes`."""
    policy, an_hour = settings.store.keep_crops, _sightings_an_hour(settings)
    if policy != "auto":
        keeping = _FIXED[policy] if isinstance(policy, str) else Keeping(False, policy)
        return Budget(keeping, free_bytes / usage.bytes_a_sighting(keeping) / an_hour)

    room_bytes = free_bytes + usage.file_bytes
    if settings.store.winter_hours:
        winter = settings.store.winter_hours * an_hour
    else:
        winter = min(WINTER_HOURS * an_hour, WINTER_SIGHTINGS * room_bytes / WINTER_DISK_BYTES)
    planned = min(winter * (1 + MARGIN), MOST_FOR_ROWS * room_bytes / usage.row_bytes)
    is_overrun = usage.sightings > winter * (1 + MARGIN / 2)
    to_come = winter if is_overrun else planned - usage.sightings  # plan for another, if need be
    most = MOST_FOR_ROWS * free_bytes / usage.row_bytes
    to_come = max(1, to_come if 0 < to_come < most else most)

    for_crops_bytes = room_bytes - planned * usage.row_bytes
    left_bytes = max(0, free_bytes - to_come * usage.row_bytes)
    affordable = left_bytes / usage.crop_bytes / to_come  # crops a sighting
    if affordable >= 1 or left_bytes > for_crops_bytes * 2 / 3:
        keeping = EVERY_CROP if usage.sightings_a_second <= MOST_CROPS_A_SECOND else BEST_CROPS
    elif left_bytes > for_crops_bytes / 2:
        keeping = BEST_CROPS
    else:
        keeping = Keeping(False, min(1, float(f"{affordable / usage.tracks_a_sighting:.2g}")))
    return Budget(keeping, max(to_come, free_bytes / usage.bytes_a_sighting(keeping)) / an_hour)


def _sightings_an_hour(settings: Settings) -> float:
    return 3600 * settings.camera.fps * PARTICLES_A_FRAME


def _value_bytes(column: Column[Any]) -> ColumnElement[int]:
    """As SQLite stores it, with its place in the row's header."""
    size = {float: 8, int: 2}.get(column.type.python_type) or func.length(column)
    return case((column.is_(None), 1), else_=1 + size)


_OTHER_ROW_BYTES = 40  # for its long integers, its place on the page, and the index of times
_NEWEST_ROWS = (
    select(reduce(add, map(_value_bytes, particles.c)).label("bytes"), particles.c.step)
    .order_by(particles.c.id.desc())
    .limit(_SAMPLE)
    .subquery()
)
_NEWEST_CROPS = (
    select(func.length(crops.c.png).label("bytes"))
    .order_by(crops.c.particle_id.desc())
    .limit(_SAMPLE)
    .subquery()
)
_USAGE = select(
    select(func.max(particles.c.id)).scalar_subquery()
    - select(func.min(particles.c.id)).scalar_subquery(),
    func.avg(_NEWEST_ROWS.c.bytes),
    select(func.avg(_NEWEST_CROPS.c.bytes)).scalar_subquery(),
    func.avg(_NEWEST_ROWS.c.step == 0),
)
_PAGE_SLACK = 1.05


def read_usage(connection: Connection) -> Usage:
    """Quick however large the database is."""
    pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    new = Usage(connection.exec_driver_sql(pages).scalar_one())
    sightings, value_bytes, png_bytes, firsts = connection.execute(_USAGE).one()
    if not sightings:
        return new
    row_bytes = (_OTHER_ROW_BYTES + value_bytes) * _PAGE_SLACK
    return Usage(
        new.file_bytes,
        min(sightings, int(new.file_bytes / row_bytes)),  # ids may have gaps
        row_bytes,
        png_bytes * _PAGE_SLACK if png_bytes else new.crop_bytes,
        firsts or new.tracks_a_sighting,
    )
