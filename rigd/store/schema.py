"""The tables, for building queries. migrations/ creates them; docs/database.md explains them."""

from sqlalchemy import TableClause, column, table


def _table(name: str, columns: str) -> TableClause:
    return table(name, *map(column, columns.split()))


runs = _table(
    "runs",
    "id source fingerprint settings model version pixel_mm depth_mm started_us next_frame finished",
)
minutes = _table(
    "minutes", "time_us run_id frames unusable dropped first_us last_us observed_us tallied"
)
particles = _table(
    "particles",
    """id run_id frame time_us x y width height pixel_count area_mm2 max_dimension_mm volume_m3
    sharpness flags label confidence track step fall_speed_m_s""",
)
crops = _table("crops", "particle_id x y png")
reviews = _table("reviews", "particle_id label queue time_us")
outages = _table("outages", "run_id start_us end_us reason")
model_changes = _table("model_changes", "id time_us model first_particle_id last_particle_id")
watched_files = _table("watched_files", "folder name")
tallies = _table(
    "tallies",
    """time_us first_us last_us snowflakes graupel unclassified snowflake_sightings
    graupel_sightings unclassified_sightings overlapped_sightings cells""",
)
