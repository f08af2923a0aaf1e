"""Every table, declared once. docs/database.md explains them to users.

A column that a released format lacks must be optional or have a default: the migration adds it.
"""

from sqlalchemy import (
    Column,
    ForeignKey,
    Index,
    MetaData,
    PrimaryKeyConstraint,
    Table,
    TypedColumns,
    text,
)

metadata = MetaData()
_ZERO = text("0")


class _Runs(TypedColumns):
    id: Column[int] = Column(primary_key=True)
    source: Column[str]
    fingerprint: Column[str | None] = Column(unique=True)  # of a replayed recording
    settings: Column[str]  # JSON
    model: Column[str]
    version: Column[str]
    pixel_mm: Column[float]
    depth_mm: Column[float]
    started_us: Column[int]
    next_frame: Column[int] = Column(server_default=_ZERO)
    finished: Column[int] = Column(server_default=_ZERO)
    sample: Column[str | None]  # JSON: checksums of a few frames, where their time is a guess
    superseded: Column[int] = Column(server_default=_ZERO)  # by a fuller copy of its recording


class _Minutes(TypedColumns):
    time_us: Column[int] = Column(primary_key=True)
    run_id: Column[int] = Column(ForeignKey("runs.id"), primary_key=True)
    frames: Column[int]
    unusable: Column[int]
    dropped: Column[int]
    first_us: Column[int]
    last_us: Column[int]
    observed_us: Column[int]
    tallied: Column[int] = Column(server_default=_ZERO)
    width: Column[int | None]  # of the frames
    height: Column[int | None]
    clear_share_sum: Column[float | None]  # of the view, over the analysed frames
    troubles: Column[int] = Column(server_default=_ZERO)  # of records.Trouble


class _Sightings(TypedColumns):
    id: Column[int] = Column(primary_key=True)
    run_id: Column[int] = Column(ForeignKey("runs.id"))
    frame: Column[int]
    time_us: Column[int]
    x: Column[int]
    y: Column[int]
    width: Column[int]
    height: Column[int]
    pixel_count: Column[int]
    area_mm2: Column[float]
    max_dimension_mm: Column[float]
    volume_m3: Column[float]
    sharpness: Column[float]
    flags: Column[int]
    label: Column[str]
    confidence: Column[float]
    track: Column[int]
    step: Column[int]
    fall_speed_m_s: Column[float | None]
    drift_m_s: Column[float | None]
    link_odds: Column[float | None]
    smear_px: Column[float | None]
    smear_error_px: Column[float | None]
    aspect_ratio: Column[float | None]
    orientation_deg: Column[float | None]
    complexity: Column[float | None]
    likelihoods: Column[bytes | None]  # float16 logarithms, in the order of classes.CLASSES
    descriptor: Column[bytes | None]  # float16
    blind_above_px: Column[int] = Column(server_default=_ZERO)
    blind_below_px: Column[int] = Column(server_default=_ZERO)


class _Crops(TypedColumns):
    particle_id: Column[int] = Column(ForeignKey("particles.id"), primary_key=True)
    x: Column[int]
    y: Column[int]
    png: Column[bytes]


class _CropShares(TypedColumns):
    first_particle_id: Column[int] = Column(primary_key=True)
    share: Column[float]  # of the tracks from here on, chosen at random, that were given a crop


class _Reviews(TypedColumns):
    particle_id: Column[int] = Column(ForeignKey("particles.id"), primary_key=True)
    label: Column[str]
    queue: Column[str]
    time_us: Column[int]


class _Outages(TypedColumns):
    run_id: Column[int] = Column(ForeignKey("runs.id"))
    start_us: Column[int]
    end_us: Column[int]
    reason: Column[str]


class _Exclusions(TypedColumns):
    id: Column[int] = Column(primary_key=True)
    since_us: Column[int]
    until_us: Column[int]
    reason: Column[str]


class _Calibrations(TypedColumns):
    id: Column[int] = Column(primary_key=True)
    run_id: Column[int] = Column(ForeignKey("runs.id"))
    since_us: Column[int]
    until_us: Column[int]
    pixel_mm: Column[float]
    depth_mm: Column[float]
    finished: Column[int] = Column(server_default=_ZERO)


class _RejectedRows(TypedColumns):
    run_id: Column[int] = Column(ForeignKey("runs.id"))
    time_us: Column[int]
    table_name: Column[str]
    content: Column[str]  # JSON
    reason: Column[str]


class _CameraStates(TypedColumns):
    run_id: Column[int] = Column(ForeignKey("runs.id"))
    time_us: Column[int]
    description: Column[str]


class _ModelChanges(TypedColumns):
    id: Column[int] = Column(primary_key=True)
    time_us: Column[int]
    model: Column[str]
    first_particle_id: Column[int]
    last_particle_id: Column[int | None]


class _WatchedFiles(TypedColumns):
    folder: Column[str] = Column(primary_key=True)
    name: Column[str] = Column(primary_key=True)


class _Tallies(TypedColumns):
    time_us: Column[int] = Column(primary_key=True)
    layout: Column[int] = Column(server_default=_ZERO, index=True)  # another's is out of date
    block_us: Column[int] = Column(server_default=_ZERO)  # how long a stretch was fitted with it
    checks: Column[int] = Column(server_default=_ZERO, index=True)  # labels of the random queue
    totals: Column[bytes | None]
    by_size: Column[bytes | None]


runs = Table("runs", metadata, _Runs)
minutes = Table("minutes", metadata, _Minutes, sqlite_with_rowid=False)
particles = Table("particles", metadata, _Sightings)
crops = Table("crops", metadata, _Crops)
crop_shares = Table("crop_shares", metadata, _CropShares)
reviews = Table("reviews", metadata, _Reviews)
outages = Table(
    "outages",
    metadata,
    _Outages,
    PrimaryKeyConstraint("start_us", "run_id"),
    sqlite_with_rowid=False,
)
exclusions = Table("exclusions", metadata, _Exclusions)
calibrations = Table("calibrations", metadata, _Calibrations)
rejected_rows = Table("rejected_rows", metadata, _RejectedRows)
camera_states = Table("camera_states", metadata, _CameraStates)
model_changes = Table("model_changes", metadata, _ModelChanges)
watched_files = Table("watched_files", metadata, _WatchedFiles, sqlite_with_rowid=False)
tallies = Table("tallies", metadata, _Tallies)

Index("particles_by_time", particles.c.time_us)
Index("minutes_to_tally", minutes.c.time_us, sqlite_where=text("tallied = 0"))
