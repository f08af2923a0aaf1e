"""The formats that rigd knows, and what each leaves unsaid in its files."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from rigd.errors import RigdError
from rigd.instruments.columns import Column
from rigd.instruments.source import Source, Stamp
from rigd.records import Floats

PLAIN = "plain"  # the format that declares nothing


class Variable(NamedTuple):
    """What a format says of the columns that have a heading which matches `name`."""

    name: str
    best_for: str = ""  # the quantity for which it is taken unasked
    unit: str = ""
    total: bool | None = None
    delay_min: float = 0
    trace: float | None = None  # the mark for too little to measure
    caution: str = ""

    def describes(self, column: Column) -> bool:
        return any(re.fullmatch(self.name, heading, re.IGNORECASE) for heading in column.headings)


class Format(NamedTuple):
    """What a format declares. That of an open file has the file's zone, stamp and marks."""

    name: str
    mark: str = ""  # found in the top of a text, or among netCDF's names and attributes
    zone: str = ""
    time_column: str = ""
    stamp: Stamp | None = None
    missing: tuple[float, ...] = ()
    rewrite: tuple[tuple[str, str], ...] = ()  # patterns and replacements that make a plain table
    flags: str = ""  # columns that are about other columns
    quality: str = ""  # those that vouch for the column {}, by holding a value of `trusted`
    trusted: tuple[int, ...] = ()
    empty_is_no_echo: bool = False
    variables: tuple[Variable, ...] = ()  # the first that describes a column holds

    def variable(self, column: Column) -> Variable:
        return next((v for v in self.variables if v.describes(column)), Variable(""))


class Sheet(NamedTuple):
    """An open file of any format: columns of values against one clock."""

    format: Format
    columns: list[Column]
    time_us: Floats  # of each row, in UTC; NaN where it has none
    # A column's value in each row, and the column with what reading added: a unit, or its gate.
    read: Callable[[Column], tuple[Floats, Column]]
    clock: str  # which columns gave the times, and how


_NRT = r"(nrt|(?<![a-z])nez(?![a-z]))"  # "not real time", in English and German
_FOR_RAIN = "it is corrected for attenuation by rain, which does not suit snow"
# Fri Jan 15 08:00:00 2027, as Unix writes it, and 08:00 15/01/2027.
_CLOCK_FIRST = (
    r'(?<![^\n,;\t"])((?:[A-Z][a-z]{2} +){2}\d\d? )?(\d\d?:\d\d(?::\d\d)?(?: [A-Z]{2,5})?)'
    r" ((?(1)\d{4}|\d\d?[-./]\d\d?[-./]\d{2,4}))\b"
)
_CRN = r"\A\d{5} \d{8} \d{4} \d{8} \d{4}(?: +\S+){%d} *\r?\n"
_CRN_HEADER = "WBANNO UTC_DATE UTC_TIME LST_DATE LST_TIME CRX_VN LONGITUDE LATITUDE"

# fmt: off
FORMATS = (
    Format("TOA5", r'\A"?TOA5\b', rewrite=((r'\A"?TOA5\b.*', ""),), flags=r"^RECORD\b"),
    Format("Pluvio2", rf"(?i){_NRT}|(bucket|intensity).?rt", variables=(
        Variable(rf"(?!.*(tot.*nrt|total|gesamt|rt.?nrt|ez.?nez)).*(acc|amount|menge).*{_NRT}.*",
                 "precipitation", total=False, delay_min=5),
        Variable(rf".*(tot|gesamt|bucket|behälter).*{_NRT}.*", total=True, delay_min=5),
        # Under 0.1 mm a minute, as snow is, the mixed RT-NRT output waits as NRT does.
        Variable(rf".*{_NRT}.*", delay_min=5),
        Variable(r".*bucket.?rt.*", total=True),
        Variable(r".*intensity.?rt.*", caution="it reads zero under 6 mm/h: prefer Accu NRT"),
    )),
    Format("Parsivel", r"Precipitation since start", rewrite=(("<SPECTRUM>.*", ""),), variables=(
        Variable(r"Intensity (of precipitation )?\(.*", "precipitation"),
        Variable(r"Precipitation since start.*", total=True),
        Variable(r"Snow intensity.*", caution="it is depth of snow, not of water"),
    )),
    Format("MRR-2", r"\AMRR \d{12} .* TYP ", empty_is_no_echo=True, variables=(
        Variable("(?-i:z)", "reflectivity"), Variable("Z", caution=_FOR_RAIN),
    )),
    Format("MRR-PRO", r"(?i)METEK MRR.?Pro", empty_is_no_echo=True, variables=(
        Variable("Zea", "reflectivity"), Variable("Ze?", caution=_FOR_RAIN),
    )),
    Format("Cloudnet", "cloudnet_file_type", empty_is_no_echo=True, variables=(
        Variable("Zh?|radar_reflectivity", "reflectivity"),
        Variable("precipitation_rate", "precipitation"), Variable("rainfall_rate", "precipitation"),
        Variable("(rainfall|precipitation)_amount", total=True),
    )),
    Format("MIRA", r"\bMIRA\b|\bSNRg\b|Seconds since 01\.01\.1970", empty_is_no_echo=True,
           variables=(Variable("Ze", "reflectivity"), Variable("Zg", "reflectivity"))),
    Format("ARM", r"\b(datastream|dod_version|base_time)\b", flags="^(qc_|time_offset)",
           quality="qc_{}|maintenance_flag|reset_flag", trusted=(0,), variables=(
        Variable("tbrg_precip_total(_corr)?", total=False),
        Variable("pwd_cumul_.*", total=True),
        Variable("reflectivity(_copol|_best_estimate)?", "reflectivity"),
        Variable("temp_mean", "temperature"), Variable("wspd_arith_mean", "wind"),
    )),
    Format("JMA", "ダウンロードした時刻|品質情報", "Asia/Tokyo", time_column="1",
           flags="品質情報|現象なし情報|均質番号", quality="{} 品質情報", trusted=(8, 5),
           variables=(
        Variable(r"降水量(の合計)?\(mm\)", "precipitation", total=False),
        Variable(r"(平均)?気温\(.*", "temperature"), Variable(r"(平均)?風速\(.*", "wind"),
    )),
    Format("DWD", r"STATIONS_ID\W+MESS_DATUM", "UTC", variables=(
        Variable("RS_0[15]|RWS_10|R1", "precipitation", "mm", total=False),
        Variable("TT_(10|TU)", "temperature", "degC"), Variable("FF_10|F", "wind", "m/s"),
    )),
    Format("KNMI", r"STN\W+YYYYMMDD", "UTC", variables=(
        Variable("RH", "precipitation", "0.1 mm", total=False, trace=-1),
        Variable("TG?", "temperature", "0.1 degC"), Variable("F[HG]", "wind", "0.1 m/s"),
    )),
    Format("MeteoSwiss", r"\b(rre150|tre200|fkl010|fu3010)[zhs]0\b", "UTC", variables=(
        Variable("rre150[zh]0", "precipitation", "mm", total=False),
        Variable("tre200[sh]0", "temperature", "degC"),
        Variable("fkl010[zh]0", "wind", "m/s"), Variable("fu3010[zh]0", "wind", "km/h"),
    )),
    Format("SMHI", r"Parameternamn\W+Beskrivning", "UTC",
           rewrite=((r"(?m)^Tidsperiod \(fr.*\n(\d.*\n)*", ""),)),
    Format("SMET", r"\ASMET ", rewrite=((r"(?m)^fields *=", ""),), variables=(
        Variable("PSUM", "precipitation", total=False),
        Variable("TA", "temperature"), Variable("VW", "wind"),
    )),
    Format("clock-first", _CLOCK_FIRST, rewrite=((_CLOCK_FIRST, r"\1\3 \2"),)),
    Format("start-stamped", r"(?i)(time|stamp|date).{0,80}(?<!since )(?<!since the )"
           r"\b(start|beginning) of (\w+ ){0,3}(interval|period\b(?! *:))", stamp="start"),
    Format("Seklima", r"norsk normaltid", "UTC+1"),
    Format("LCD", r"\bHourlyPrecipitation\b", "local standard time"),
    Format("USCRN", _CRN % 18, "UTC", rewrite=((r"\A", f"{_CRN_HEADER} AIR_TEMPERATURE[degC]"
           f" PRECIPITATION[mm]{' -' * 11} WIND_1_5[m/s] -\n"),)),
    Format("USCRN-hourly", _CRN % 33, "UTC",
           rewrite=((r"\A", f"{_CRN_HEADER} - T_HR_AVG[degC] - - P_CALC[mm]{' -' * 25}\n"),)),
)
# fmt: on


def recognise(top: str, source: Source) -> Format:
    """All that the formats whose marks are in `top` say: a Pluvio2 may write to a TOA5 file."""
    if source.format is None:
        found = [known for known in FORMATS if re.search(known.mark, top)]
    else:
        found = [known for known in FORMATS if known.name.lower() == source.format.lower()]
        if not found and source.format != PLAIN:
            names = ", ".join(known.name for known in FORMATS)
            raise RigdError(f"give --ROLE-format one of {names} or {PLAIN}")
    said: dict[str, Any] = {"name": ", ".join(known.name for known in found) or PLAIN}
    for field in Format._fields[1:]:
        if values := [getattr(known, field) for known in found if getattr(known, field)]:
            said[field] = sum(values, ()) if isinstance(values[0], tuple) else values[-1]
    return Format(**said)
