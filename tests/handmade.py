"""Databases whose every row a test chooses, so that the right answer is known exactly."""

import itertools

import numpy as np

from rigd.products.events import read_events
from rigd.products.series import read_steps, series_table
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.store.tally import invalidate, refresh
from rigd.times import ALL_TIME, MINUTE_US, SECOND_US, Span, parse_time
from rigd.weather.event_rule import EventRule

NOON_US = parse_time("2027-01-17T12:00")
FPS = 10


def at(seconds):
    return NOON_US + round(seconds * SECOND_US)


def between(since_s, until_s):
    return Span(at(since_s), at(until_s))


class Season:
    """Times are seconds after noon, and the camera takes ten frames a second.

    Unless a test says otherwise, labels are certain and the view is too tall for anything to pass
    unseen, so the estimate is the plain count.
    """

    def __init__(self, path):
        self.path, self.database = path, Database(path, create=True)
        self._tracks = itertools.count()
        self.run_id = 0

    def sql(self, statement, *rows):
        with self.database.write() as connection:
            result = connection.exec_driver_sql(statement, list(rows) or None)
            return result.all() if result.returns_rows else result.lastrowid

    def run(self, since_s, until_s, analysed=1.0, source="test"):
        """Begin a run that sees nothing yet, and drops all but a share of its frames."""
        self.run_id = self.sql(
            "INSERT INTO runs (source, settings, model, version, pixel_mm, depth_mm, started_us)"
            " VALUES (?, '{}', 'first', '1', 0.1, 250, ?)",
            (source, at(since_s)),
        )
        self.sql(
            "INSERT INTO model_changes SELECT 0, 0, 'first', 1, NULL WHERE 1 ON CONFLICT DO NOTHING"
        )
        period_us, rows = SECOND_US // FPS, []
        span = between(since_s, until_s)
        for minute_us in range(*span.whole_minutes(), MINUTE_US):
            first_us, end_us = span.within(Span(minute_us, minute_us + MINUTE_US))
            taken = (end_us - first_us) // period_us
            frames = round(taken * analysed)
            times = (first_us, end_us - period_us, frames * period_us)
            rows.append((minute_us, self.run_id, frames, taken - frames, *times))
        self.sql(
            "INSERT INTO minutes (time_us, run_id, frames, unusable, dropped, first_us, last_us,"
            " observed_us, width, height) VALUES (?, ?, ?, 0, ?, ?, ?, ?, 1280, 20000)",
            *rows,
        )
        return self

    def track(self, at_s, *sightings):
        """One particle in successive frames; each dict changes the defaults. Gives their ids."""
        return self._insert(self._rows(at_s, sightings))

    def snow(self, since_s, until_s, label="snowflake", every_s=1.0, seen=1, **changes):
        """Equal particles at an even pace. Gives the ids of their sightings."""
        starts = [since_s + n * every_s for n in range(round((until_s - since_s) / every_s))]
        sightings = [{"label": label, **changes}] * seen
        return self._insert([row for at_s in starts for row in self._rows(at_s, sightings)])

    def review(self, ids, label, queue="uncertain", when_us=1):
        self.sql(
            "REPLACE INTO reviews VALUES (?, ?, ?, ?)", *[(n, label, queue, when_us) for n in ids]
        )
        times = dict(self.sql("SELECT id, time_us FROM particles"))
        self._invalidate([times[n] for n in ids])

    def tally(self):
        with self.database.write() as connection:
            return refresh(connection, ALL_TIME.until_us, 10**6)

    def events(self, span=ALL_TIME, **rule):
        return read_events(self.database, Settings(), span, EventRule(**rule))

    def series(self, span=ALL_TIME, settings=None):
        parts = list(map(series_table, read_steps(self.database, settings or Settings(), span)))
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _rows(self, at_s, sightings):
        usual = {"label": "snowflake", "confidence": 1.0, "flags": 0, "size_mm": 2.0}
        usual |= {"volume_m3": 0.002, "run_id": self.run_id, "track": next(self._tracks)}
        return [
            {
                **usual,
                "time_us": at(at_s + step / FPS),
                "step": step,
                "speed": 1.0 if step else None,
            }
            | changes
            for step, changes in enumerate(sightings)
        ]

    def _insert(self, rows):
        self.sql(
            "INSERT INTO particles (run_id, frame, time_us, x, y, width, height, pixel_count,"
            " area_mm2, max_dimension_mm, volume_m3, sharpness, flags, label, confidence, track,"
            " step, fall_speed_m_s) VALUES (:run_id, 0, :time_us, 50, 50, 20, 20, 300, 3,"
            " :size_mm, :volume_m3, 0.3, :flags, :label, :confidence, :track, :step, :speed)",
            *rows,
        )
        self._invalidate([row["time_us"] for row in rows])
        ((last_id,),) = self.sql("SELECT max(id) FROM particles")
        return list(range(last_id - len(rows) + 1, last_id + 1))

    def _invalidate(self, times_us):
        with self.database.write() as connection:
            invalidate(connection, min(times_us), max(times_us))
