"""How a file is understood, for a user to check before any fit."""

from collections.abc import Iterator

import numpy as np

from rigd.instruments.columns import listed
from rigd.instruments.files import open_file, paths_of
from rigd.instruments.gauge import read_gauge
from rigd.instruments.quantities import PRECIPITATION, REFLECTIVITY, TEMPERATURE, WIND
from rigd.instruments.radar import read_radar
from rigd.instruments.readings import Readings
from rigd.instruments.source import Role, Source
from rigd.instruments.weather import read_weather
from rigd.times import HOUR_US, SECOND_US, format_time

Fact = tuple[str, object]


def likely_role(source: Source) -> Role:
    """The instrument whose quantity the first file holds; a gauge, if that does not show."""
    with open_file(next(paths_of(source)), source) as sheet:
        held = [
            quantity
            for quantity in (REFLECTIVITY, PRECIPITATION, TEMPERATURE, WIND)
            if quantity.candidates(sheet.columns, sheet.format)
        ]
    if REFLECTIVITY in held or any(c.says("db|reflectivity") for c in sheet.columns if not held):
        return "radar"
    return "weather" if held and PRECIPITATION not in held else "gauge"


def summarise(source: Source) -> Iterator[Fact]:
    """Facts as they are found, so that those before a question can still be shown."""
    paths = list(paths_of(source))
    with open_file(paths[0], source) as sheet:
        time_us = np.unique(sheet.time_us[np.isfinite(sheet.time_us)])
    yield "file", f"{paths[0]}" + f" and {len(paths) - 1} more" * (len(paths) > 1)
    yield "format", sheet.format.name
    yield "columns", listed(sheet.columns, len(sheet.columns))
    yield "time", sheet.clock
    yield "zone", sheet.format.zone
    if len(time_us) > 1:
        yield "rows", f"from {format_time(time_us[0])} to {format_time(time_us[-1])}"
        yield "step_s", float(np.median(np.diff(time_us)) / SECOND_US)
    yield "instrument", source.role
    if source.role == "gauge":
        gauge = read_gauge(source)
        yield from _facts(gauge, "mm/h")
        hours = (gauge.end_us - gauge.start_us) / HOUR_US
        yield "total_mm", round(float(gauge.values @ hours), 6)
    elif source.role == "radar":
        yield from _facts(read_radar(source), "dBZ")
    else:
        weather = read_weather(source)
        both = ("temperature", weather.temperature_c, "°C"), ("wind", weather.wind_m_s, "m/s")
        for name, readings, unit in both:
            if readings:
                yield from ((f"{name}_{key}", fact) for key, fact in _facts(readings, unit))


def _facts(readings: Readings, unit: str) -> Iterator[Fact]:
    yield from readings.facts.items()
    values = readings.values
    for name, i in {"first": 0, "last": -1, "highest": int(values.argmax())}.items():
        if unit != "dBZ":
            value = f"{values[i]:.4g} {unit}"
        else:
            value = f"{10 * np.log10(values[i]):.4g} dBZ" if values[i] else "no echo"
        span = " to ".join(map(format_time, (readings.start_us[i], readings.end_us[i])))
        yield name, f"{value} from {span}"
