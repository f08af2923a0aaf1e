"""All events and all minutes of a database, for a process that shows them again and again."""

import zlib
from typing import NamedTuple

import numpy as np

from rigd.products.events import Events, events_in
from rigd.products.overview import by_minute
from rigd.products.series import observed_from
from rigd.records import Records
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.store.exclusions import Exclusion, read_exclusions
from rigd.store.kept_coverage import KeptCoverage
from rigd.store.tally import finish_upgrade, read_calibration, read_tallies
from rigd.times import ALL_TIME, Span
from rigd.weather.calibration import Calibration
from rigd.weather.event_rule import DEFAULT_RULE
from rigd.weather.events import surroundings
from rigd.weather.periods import Observed
from rigd.weather.tallies import Tallies


class Overview(NamedTuple):
    events: Events
    minutes: Records  # of overview.MINUTE
    exclusions: list[Exclusion]

    def during(self, span: Span) -> Records:
        since, until = np.searchsorted(self.minutes["time_us"], span.whole_minutes())
        return self.minutes[since:until]


class Season:
    """Always current: results are kept only under a checksum of all that they were made from.

    Time is cut in two before the latest event, so that falling snow leaves the earlier part alone.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings, self._coverage = settings, KeptCoverage()
        self._parts: dict[tuple[int, ...], tuple[Events, Records]] = {}

    def read(self, database: Database) -> Overview:
        finish_upgrade(database)
        with database.read() as connection:
            coverage, tallies = self._coverage.read(connection), read_tallies(connection)
            calibration, exclusions = read_calibration(connection), read_exclusions(connection)
        cut_us = (surroundings(tallies, DEFAULT_RULE) or [ALL_TIME])[-1].since_us
        parts, self._parts = self._parts, {}
        (earlier, old_minutes), (latest, new_minutes) = (
            self._part(*_within(coverage, tallies, span), calibration, parts)
            for span in (Span(until_us=cut_us), Span(cut_us))
        )
        minutes = np.concatenate([old_minutes, new_minutes])
        return Overview(_joined(earlier, latest), minutes, exclusions)

    def _part(
        self,
        coverage: Records,
        tallies: Tallies,
        calibration: Calibration,
        kept: dict[tuple[int, ...], tuple[Events, Records]],
    ) -> tuple[Events, Records]:
        key = tuple(
            zlib.crc32(np.ascontiguousarray(array).view(np.uint8).data)
            for array in (coverage, *tallies, *calibration)
        )
        if not (part := kept.get(key)):
            observed = observed_from(coverage, tallies, calibration)
            near = _near_snow(observed)
            events = events_in(observed._replace(coverage=near), self._settings, DEFAULT_RULE, 0)
            part = events, by_minute(observed, self._settings)
        return self._parts.setdefault(key, part)


def _near_snow(observed: Observed) -> Records:
    """The coverage that bears on events. Leaving the rest out saves a third of the time."""
    times_us = observed.coverage["time_us"]
    edges_us = np.ravel(surroundings(observed.tallies, DEFAULT_RULE))
    is_near = np.searchsorted(edges_us, times_us, "right") % 2 == 1
    is_near[observed.tallied_rows] = True
    return observed.coverage.compress(is_near)


def _within(coverage: Records, tallies: Tallies, span: Span) -> tuple[Records, Tallies]:
    covered = slice(*np.searchsorted(coverage["time_us"], span))
    first, stop = np.searchsorted(tallies.minutes["time_us"], span)
    cells = slice(*np.searchsorted(tallies.cell_minute, (first, stop)))
    own = Tallies(
        tallies.minutes[first:stop], tallies.cells[cells], tallies.cell_minute[cells] - first
    )
    return coverage[covered], own


def _joined(earlier: Events, later: Events) -> Events:
    spans = earlier.spans + later.spans
    columns = {name: values + later.columns[name] for name, values in earlier.columns.items()}
    return Events(
        columns | {"event": list(range(1, len(spans) + 1))},
        spans,
        {name: count + later.outside[name] for name, count in earlier.outside.items()},
        earlier.overlapped_sightings + later.overlapped_sightings,
        earlier.not_falling_tracks + later.not_falling_tracks,
        exclusions=0,  # they are given beside the events
    )
