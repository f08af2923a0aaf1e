"""One column of an instrument's files, from its time stamps to the stretches that they cover."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from rigd.errors import RigdError
from rigd.instruments.columns import Column
from rigd.instruments.formats import Format
from rigd.instruments.quantities import Unit
from rigd.instruments.readings import Readings
from rigd.instruments.source import Source
from rigd.records import Bools, Floats, Integers
from rigd.times import MINUTE_US, SECOND_US, format_time

GAP_STEPS = 1.5
MAX_CLASHING_SHARE = 0.01
_NEIGHBOURS = 11
_NINES = (99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 6999, 7999, 32767)
USUAL_MARKS = (-99, -32768, *_NINES, *(-mark for mark in _NINES))


@dataclass(frozen=True)
class Series:
    """Values against their time stamps, in order of time. A time may be repeated."""

    source: Source
    format: Format
    column: Column
    unit: Unit
    time_us: Integers
    values: Floats  # NaN where empty
    skipped_rows: int

    def is_among(self, marks: Sequence[str | float]) -> Bools:
        """The mark "empty" stands for NaN. Marks match in single precision, as netCDF has them."""
        try:
            numbers = np.array([mark for mark in marks if mark != "empty"], np.float32)
        except ValueError:
            raise RigdError(f"each of {list(marks)} must be a number, or the word empty") from None
        single = np.clip(self.values, -1e38, 1e38).astype(np.float32)
        return np.isin(single, numbers) | (np.isnan(single) & ("empty" in marks))

    def measured(self) -> Floats:
        """In the base unit; NaN for a mark of none. A total that passes 99.9 keeps that reading."""
        missing = self.is_among(self.source.missing or self.format.missing)
        values = np.where((np.abs(self.values) < 1e30) & ~missing, self.values, np.nan)
        marked = self.is_among(() if self.source.missing else USUAL_MARKS)
        others = pd.Series(values).mask(marked)
        around = others.ffill().to_numpy(), others.bfill().to_numpy()
        in_line = (np.fmin(*around) - 0.5 <= values) & (values <= np.fmax(*around) + 0.5)
        return np.where(marked & ~in_line, np.nan, values) * self.unit.factor + self.unit.offset

    def once_each(self, values: Floats) -> "Series":
        """With these values, one to a time. Where repeats disagree, neither is believed."""
        time_us, firsts = np.unique(self.time_us, return_index=True)
        role = self.source.role
        if len(time_us) < 2:
            raise RigdError(f"the {role} has too few readings, {len(time_us)}: give a series")
        lowest = np.fmin.reduceat(values, firsts)
        clashing = lowest < np.fmax.reduceat(values, firsts)
        if clashing.sum() > max(1, MAX_CLASHING_SHARE * len(time_us)):
            tips = ", or give --gauge-rows tips if they add up" * (role == "gauge")
            raise RigdError(
                f"the {role} has different values for the same time, first at"
                f" {format_time(time_us[clashing][0])}: give one station and height, and check"
                f" --{role}-time-column and --{role}-timezone{tips}"
            )
        return replace(self, time_us=time_us, values=np.where(clashing, np.nan, lowest))

    def spacing(self) -> tuple[Integers, Integers]:
        """The time between each two readings, and the step there: loggers get reprogrammed."""
        between = np.diff(self.time_us)
        if self.source.step:
            return between, np.full_like(between, round(self.source.step * MINUTE_US))
        if len(between) < _NEIGHBOURS:
            return between, np.full_like(between, np.quantile(between, 0.5, method="lower"))
        return between, median_filter(between, _NEIGHBOURS, mode="mirror")

    def intervals(self) -> tuple[Integers, Integers]:
        """Each reading's start and end. It reaches to its neighbour, but never across a gap."""
        (between, usual), time_us, role = self.spacing(), self.time_us, self.source.role
        even = np.mean(np.abs(between - usual) <= usual / 4) >= 0.5
        if not (even or self.source.step or role == "weather"):  # air changes slowly
            wet = ", or --gauge-rows wet or tips if dry time has no rows" * (role == "gauge")
            raise RigdError(f"the {role}'s rows are unevenly spaced: give --{role}-step{wet}")
        reach = np.where(between <= GAP_STEPS * usual, between, usual)
        before, after = np.r_[usual[0], reach], np.r_[reach, usual[-1]]
        halves_before = {"start": 0, "middle": 1}.get(self.format.stamp or "end", 2)
        return time_us - before * halves_before // 2, time_us + after * (2 - halves_before) // 2

    def readings(self, read_as: str) -> Readings:
        """The known values, with an account of what was read and what was not."""
        start_us, end_us = self.intervals()
        known, name, role = np.isfinite(self.values), self.column.name, self.source.role
        if not known.any():
            raise RigdError(f"the {role}'s column {name!r} holds no usable value: choose another")
        if caution := self.format.variable(self.column).caution:
            read_as += f" ({caution})"
        step_s, stamp = float(np.median(end_us - start_us) / SECOND_US), self.format.stamp
        account = (
            f"{role}: {name!r} as {read_as}; {known.sum()} values, {(~known).sum()} missing or"
            f" unusable; every {step_s:.0f} s, stamped at the {stamp}, in {self.format.zone}"
        ) + f"; rows without a time: {self.skipped_rows}" * bool(self.skipped_rows)
        facts: dict[str, object] = {"column": name, "unit": self.unit.written or None}
        facts |= {"read_as": read_as, "stamp": stamp, "step_s": step_s}
        facts |= {"readings": int(known.sum()), "missing": int((~known).sum())}
        return Readings(start_us[known], end_us[known], self.values[known], account, facts)
