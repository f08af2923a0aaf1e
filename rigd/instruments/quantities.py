"""What instruments measure: the units of each quantity, and how its column is told."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rigd.instruments.columns import Column, plain
from rigd.instruments.formats import Format

_SCALE = r"(?:(0[.,]\d+)|1/(10+)(?:th)?|(?:10\^?|1e)-(\d)|(ten|hundred)ths(?: of)?(?: an?)?)"


class Unit(NamedTuple):
    """A value times `factor`, plus `offset`, is in the unit `base`."""

    base: str
    factor: float = 1
    offset: float = 0
    written: str = ""


class Quantity(NamedTuple):
    name: str
    option: str  # how its options for a column and a unit start
    units: Mapping[str, Unit]  # by the pattern of their spellings, the most specific first
    examples: str
    named: str  # in the heading of a column that holds it
    unlike: str  # in the heading of one that does not, whatever its unit

    def unit_in(self, text: str) -> Unit | None:
        """The unit that a heading states, which may be scaled.

        >>> PRECIPITATION.unit_in("Snow (0.1 mm/10 min)")[:2]
        ('mm/h', 0.6)
        """
        for pattern, unit in self.units.items():
            # "mm x 10" may be meant either way, and "mm/week" is not mm.
            scaled = rf"(?<![a-z])(?<!\d[x*×]){_SCALE}? ?(?:{pattern})(?![a-z]| ?/| ?[x*×] ?\d)"
            if found := re.search(scaled, plain(text), re.IGNORECASE):
                decimal, divisor, power, part = found.groups("")[:4]
                scale = float(decimal.replace(",", ".") or 1) / int(divisor or 1)
                scale /= 10 ** int(power or {"ten": 1, "hundred": 2}.get(part.lower(), 0))
                scale /= int(found.groupdict().get("count") or 1)
                factor = round(unit.factor * scale, 12)
                return unit._replace(factor=factor, written=found[0].strip())
        return None

    def stated(self, column: Column, known: Format) -> Unit | None:
        # A row of the header such as "200 cm" gives the sensor's height.
        headings = [h for h in column.headings[::-1] if not re.fullmatch(r"[1-9][\d.,]* ?c?m", h)]
        texts = (*headings, known.variable(column).unit, column.legend)
        return next(filter(None, map(self.unit_in, texts)), None)

    def candidates(self, columns: Sequence[Column], known: Format) -> list[Column]:
        """The columns that may hold it: by the format's word, or else by name or unit."""
        for variable in known.variables:
            if variable.best_for == self.name and any(map(variable.describes, columns)):
                return list(filter(variable.describes, columns))

        def may_hold(column: Column) -> bool:
            unit, named = self.stated(column, known), re.search(self.named, column.name, re.I)
            if unit is None:
                return bool(named) and not re.search(r"[(\[]", column.name)
            # Metres and centimetres measure much else at a weather station.
            return bool(named or not re.match(r"(?i)c?m\b", unit.written) or self is WIND)

        unlike = rf"{self.unlike}|flag|qual|status|(?<![a-z])(qc|std?|err(or)?)(?![a-z])"
        return [c for c in columns if may_hold(c) and not re.search(unlike, c.name, re.I)]


def _alone(symbol: str) -> str:
    """A symbol that is also a word or a name is a unit only in brackets, or after a name."""
    return rf"(?<=[(\[])(?:{symbol})(?=[)\]])|(?:(?<=[_,/])|(?<=, ))(?:{symbol})(?=$| \()"


_LENGTHS_MM = {
    r"mm|мм|毫米|millimet(?:er|re)s?|(?:kg|l)[ ./]?m[-^*]*2": 1,
    r"cm|centimet(?:er|re)s?": 10,
    r"inch(?:es)?|in(?= ?/| h)|(?<=\d )in$|(?<=\d)in|^in$|" + _alone("in"): 25.4,
    r"m(?=[ /]s)|^m$|" + _alone("m"): 1000,
}
_TIMES_H = {
    "h(?:r|our|eure|ora)?|std|stunde|tim|uur|ч|小时": 1,
    "min(?:ute)?": 60,
    "s(?:ec(?:ond)?)?": 3600,
}
_PER = r"[ _./*·]*(?:per[ _]|pro |p(?=h))?(?P<count>[1-9]\d*)? ?"

PRECIPITATION = Quantity(
    "precipitation",
    "--gauge",
    {
        f"(?:{length}){_PER}(?:{time})": Unit("mm/h", mm * per_hour)
        for length, mm in _LENGTHS_MM.items()
        for time, per_hour in (_TIMES_H | {"d(?:ay)?": 1 / 24}).items()
    }
    | {length: Unit("mm", mm) for length, mm in _LENGTHS_MM.items()},
    "mm or mm/h, or another such as mm/min, cm, in or 0.2mm",
    named="precip|prcp|rain|snow|nieders|nederb|nedb|neersl|pluie|sade|降水",
    unlike="depth|height|höhe.*schnee|schneeh|djup|dybde|syvyys|積雪|evap|visib|diam|durat|type",
)
REFLECTIVITY = Quantity(
    "reflectivity",
    "--radar",
    {"dbz[eh]?": Unit("dBZ"), r"mm\W{0,2}6\W*m\W{0,3}3|(?<=\[)z(?=\])|linear": Unit("Z")},
    "dBZ or linear",
    named="refle[ck]t|(?<![a-z])z[eh]?(?![a-z])",
    unlike="differential|zdr|ldr|snr|to.noise|(?<![a-z])ratio|depol|cross|xpol|veloc|width",
)
_DEGREES = r"(?:[°ºo?\ufffd]|deg(?:rees?)?\.?|grad(?:en)?)[ _]?"
TEMPERATURE = Quantity(
    "temperature",
    "--weather-temperature",
    {
        f"{_DEGREES}c|(?:{_DEGREES})?celsius|^c$|{_alone('c')}": Unit("°C"),
        f"{_DEGREES}f|(?:{_DEGREES})?fahrenheit|^f$|{_alone('f')}": Unit("°C", 5 / 9, -160 / 9),
        f"{_DEGREES}k|kelvin|^k$|{_alone('k')}": Unit("°C", 1, -273.15),
    },
    "C, F or K",
    named="temp|lämpö|気温|^t(a|air|2m)?$",
    unlike="dew|taup|ros[ée]e|roc[ií]o|rugiada|d[au]gg|露点|water|wtmp|wasser|kaste|wet|soil|boden|ground|surf|road|snow|chill|max|min(?!ute)|ylin|alin"
    "|sensor|cell|panel|ptemp|logger|intern|electr|elec_|orifice|heat|housing",
)
WIND = Quantity(
    "wind",
    "--weather-wind",
    {
        "m[ /._]?s(?:ec)?|mps|met(?:er|re)s? per se(?:cond|kund)|met(?:er|re)s/second": Unit("m/s"),
        "km[ /._]?hr?|kph": Unit("m/s", 1 / 3.6),
        "kn|kts?|knots?": Unit("m/s", 1852 / 3600),
        "mph": Unit("m/s", 0.44704),
    },
    "m/s, km/h, kn or mph",
    named="wind|vind|wspd|tuul|風速",
    unlike="gu?st|rafale|racha|raffica|kast|böe|puuska|byvind|max|peak|dir|richt|rikt|suunta|chill|rain|precip|fall|doppler"
    "|east|north|vertical|(?<![a-z])[uvw](?![a-z])",
)
