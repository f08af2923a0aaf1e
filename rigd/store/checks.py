"""People's labels beside the model's, from which the model's error on this rig is measured."""

import numpy as np
from sqlalchemy import Connection

from rigd.records import LONGEST_TRACK_US, Records
from rigd.store.arrays import fetch
from rigd.store.tracks import REVIEWED_KIND, VOTE
from rigd.times import Span
from rigd.weather.tallies import GRAUPEL_KIND, SNOWFLAKE_KIND

_CHECK = np.dtype([("time_us", "i8"), ("kind", "i8"), ("model_kind", "i8"), ("model", "O")])

# Each of these is about the sighting `seen`.
_LAST_CHANGE = """FROM model_changes
    WHERE seen.id BETWEEN first_particle_id AND ifnull(last_particle_id, seen.id)
    ORDER BY id DESC LIMIT 1"""
_MODEL = f"ifnull((SELECT model {_LAST_CHANGE}), (SELECT model FROM runs WHERE id = seen.run_id))"
_MODEL_KIND = f"""(
    SELECT iif(sum({VOTE}) > 0, {GRAUPEL_KIND}, {SNOWFLAKE_KIND}) FROM particles p
    WHERE p.time_us BETWEEN seen.time_us - iif(seen.step, {LONGEST_TRACK_US}, 0)
        AND seen.time_us + {LONGEST_TRACK_US}
        AND p.track = seen.track AND p.run_id = seen.run_id AND NOT p.flags
    GROUP BY p.run_id)"""
# A model that labelled a crop after its review may have been trained on the answer.
_IS_FAIR = f"queue = 'random' AND reviewed_us >= ifnull((SELECT time_us {_LAST_CHANGE}), 0)"


def read_checks(connection: Connection) -> Records:
    """The newest review of each track, with the time of its sighting.

    `model_kind` is -1 unless the review is a fair test and the model had a say on the track.
    """
    return fetch(
        connection,
        _CHECK,
        f"""SELECT time_us, kind, iif({_IS_FAIR}, ifnull({_MODEL_KIND}, -1), -1), {_MODEL}
        FROM (SELECT id, run_id, track, step, particles.time_us, queue,
                  max(r.time_us) AS reviewed_us, {REVIEWED_KIND} AS kind
              FROM reviews r CROSS JOIN particles ON id = particle_id
              GROUP BY run_id, track) seen""",
    )


def model_of(connection: Connection, span: Span) -> str | None:
    """The model that labelled both ends of the span, if it was the same one."""
    query = (
        f"SELECT {_MODEL} FROM particles seen WHERE time_us >= ? AND time_us < ?"
        " ORDER BY time_us {} LIMIT 1"
    )
    first, last = (
        connection.exec_driver_sql(query.format(order), tuple(span)).scalar()
        for order in ("ASC", "DESC")
    )
    return first if first == last else None
