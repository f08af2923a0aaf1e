"""A weather station's air temperature in °C and wind speed in m/s."""

from dataclasses import dataclass, replace

import numpy as np

from rigd.errors import RigdError
from rigd.instruments.files import NoSuchColumn, read_files
from rigd.instruments.quantities import TEMPERATURE, WIND, Quantity
from rigd.instruments.readings import Readings
from rigd.instruments.source import Source


@dataclass(frozen=True)
class Weather:
    temperature_c: Readings | None
    wind_m_s: Readings | None  # at the anemometer's height

    @property
    def account(self) -> str:
        both = {"air temperature": self.temperature_c, "wind speed": self.wind_m_s}
        return "\n".join(x.account if x else f"weather: no {name}" for name, x in both.items())


def read_weather(source: Source) -> Weather:
    """Either quantity may be wanting, or left out by naming its column "none"."""
    air = replace(source, column=source.temperature_column, unit=source.temperature_unit)
    wind = replace(source, column=source.wind_column, unit=source.wind_unit)
    weather = Weather(_read(air, TEMPERATURE, -90, 60), _read(wind, WIND, 0, 75))
    if not (weather.temperature_c or weather.wind_m_s):
        raise RigdError(
            "no column of the weather file is marked as air temperature or wind speed:"
            " give --weather-temperature-column or --weather-wind-column"
        )
    return weather


def _read(source: Source, quantity: Quantity, lowest: float, highest: float) -> Readings | None:
    if source.column == "none":
        return None
    try:
        series = read_files(source, quantity)
    except NoSuchColumn:
        return None
    values = series.measured()
    values[(values < lowest) | (values > highest)] = np.nan
    return series.once_each(values).readings(f"{quantity.name} in {series.unit.written}")
