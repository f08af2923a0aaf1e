"""Observed minutes gathered into rows: the steps of a series, or events."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from rigd.records import Bools, Floats, Integers, Records
from rigd.settings import Settings
from rigd.times import MINUTE_US
from rigd.weather import mass
from rigd.weather.calibration import Calibration
from rigd.weather.tallies import KINDS, Tallies


class Observed(NamedTuple):
    """Tallies beside the coverage of the same span, which also has the minutes with no snow."""

    coverage: Records
    tallies: Tallies  # with the calibration applied
    calibration: Calibration

    @property
    def tallied_rows(self) -> Integers:
        """Each tallied minute's row in the coverage."""
        return np.searchsorted(self.coverage["time_us"], self.tallies.minutes["time_us"])


class Periods:
    """A row for each start. Each holds the minutes that begin from there up to before its end."""

    def __init__(
        self, observed: Observed, settings: Settings, starts_us: Integers, ends_us: Integers
    ) -> None:
        self.settings, self.starts_us, self._ends_us = settings, starts_us, ends_us
        self.coverage, self.tallies, self.calibration = observed
        self.minutes, self.cells, self._cell_minute = self.tallies
        self._of_minute = self._rows(self.minutes["time_us"])
        self.of_cell = self._of_minute[self._cell_minute]
        self._slots = self.of_cell * KINDS + self.cells["kind"]
        self._covered = np.minimum(observed.tallied_rows, len(self.coverage) - 1)
        self.frames = self.over_coverage(self.coverage["frames"])

    @classmethod
    def steps(cls, observed: Observed, settings: Settings, minutes: int = 1) -> "Periods":
        """The steps in which anything was observed. They are counted from the Unix epoch."""
        step_us = minutes * MINUTE_US
        starts_us = np.unique(observed.coverage["time_us"] // step_us) * step_us
        return cls(observed, settings, starts_us, starts_us + step_us)

    def __len__(self) -> int:
        return len(self.starts_us)

    def over_coverage(self, values: Floats | Integers | Bools, how: np.ufunc = np.add) -> Floats:
        """Reduce one value for each observed minute."""
        return self._reduce(self._rows(self.coverage["time_us"]), values, how)

    def over_minutes(self, values: Floats | Integers | Bools, how: np.ufunc = np.add) -> Floats:
        """Reduce one value, or one array, for each tallied minute."""
        return self._reduce(self._of_minute, values, how)

    def over_cells(self, values: Floats) -> Floats:
        """Sum one value for each cell: [row, class]."""
        sums = np.bincount(self._slots, values, (len(self) + 1) * KINDS)
        return sums.reshape(-1, KINDS)[:-1].astype(float)

    def of_each_cell(self, by_coverage: Floats | Integers) -> Floats:
        """From one value for each observed minute."""
        return np.asarray(by_coverage[self._covered][self._cell_minute])

    def in_air(self, of_one: Floats | Bools) -> Floats:
        """The mean amount in a cubic metre, [row, class], given that of one particle a cell."""
        return self.over_cells(of_one * self.cell_m3)

    @cached_property
    def cell_m3(self) -> Floats:
        """What each cell adds to its row's mean concentration. Minutes weigh by their frames."""
        frames = self.of_each_cell(self.coverage["frames"])
        share = frames / np.append(self.frames, 1)[self.of_cell]
        return np.asarray(self.cells["concentration_m3"] * share)

    @cached_property
    def bodies(self) -> mass.Bodies:
        size_mm, area_ratio = (self.cells[name].astype(float) for name in ("size_mm", "area_ratio"))
        return mass.Bodies(self.cells["like"].astype(np.intp), size_mm, area_ratio)

    @cached_property
    def weights(self) -> mass.Weights:
        populations = self.minutes["population"]
        return mass.by_speeds(self.bodies, populations, self._cell_minute, self.settings)

    def _rows(self, times_us: Integers) -> Integers:
        """A minute that lies in no row goes to one after the last."""
        rows = np.searchsorted(self._ends_us, times_us, "right")
        return np.where(times_us >= np.append(self.starts_us, 0)[rows], rows, len(self))

    def _reduce(self, rows: Integers, values: Floats | Integers | Bools, how: np.ufunc) -> Floats:
        results = np.zeros((len(self) + 1, *values.shape[1:]), np.result_type(values, np.int64))
        how.at(results, rows, values.astype(results.dtype))
        return results[:-1]
