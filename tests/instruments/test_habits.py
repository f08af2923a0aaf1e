"""Two days of one gauge, as the programs and people of several countries write them."""

import numpy as np
import pandas as pd
import pytest

from rigd.errors import RigdError
from rigd.instruments.gauge import read_gauge
from rigd.instruments.source import Source
from rigd.instruments.weather import read_weather
from rigd.times import HOUR_US

STEP = pd.Timedelta(minutes=30)
ENDS = pd.date_range("2027-02-03 12:30", periods=60, freq=STEP)
MM = np.random.default_rng(0).integers(0, 5, len(ENDS)) / 10


@pytest.fixture
def saved(tmp_path):
    def saved(head, row, hours_ahead=0, encoding="utf-8"):
        times = ENDS + pd.Timedelta(hours=hours_ahead)
        lines = [head, *(row(t, mm) for t, mm in zip(times, MM, strict=True)), ""]
        (tmp_path / "file").write_text("\n".join(lines), encoding=encoding)
        return (tmp_path / "file",)

    return saved


def iso(t, mm):
    return f"{t},{mm}"


def both_ends(t, mm):
    return f"{t - STEP:%Y%m%d%H%M},{t:%Y%m%d%H%M},{mm}"


def date_once(t, mm):
    return f"{t:%F}" * (t == ENDS[0] or t == t.normalize()) + f",{t:%R},{mm}"


FORMS = {
    "short year": ("Zeit;mm", lambda t, mm: f"{t:%d.%m.%y %R};{mm}"),
    "day first, by its steps": ("time,mm", lambda t, mm: f"{t:%d/%m/%Y %R},{mm}"),
    "month first, by its steps": ("time,mm", lambda t, mm: f"{t:%m/%d/%Y %R},{mm}"),
    "ctime": ("time,mm", lambda t, mm: f"{t.ctime()},{mm}"),
    "Unix date": ("time,mm", lambda t, mm: f"{t:%a %b %d %T} JST {t.year},{mm}", 9),
    "clock first": ("time,mm", lambda t, mm: f"{t:%R %d.%m.%Y},{mm}"),
    "JavaScript": ("time,mm", lambda t, mm: f"{t:%a %b %d %Y %T} GMT+0100 (CET),{mm}", 1),
    "Java": ("time,mm", lambda t, mm: f"{t:%FT%T}+01:00[Europe/Oslo],{mm}", 1),
    "SAS": ("time,mm", lambda t, mm: f"{t:%d%b%Y:%T},{mm}"),
    "Davis": ("Date,Time,mm", lambda t, mm: f"{t:%F,%I:%M} {'ap'[t.hour // 12]},{mm}"),
    "INMET": ("Data;Hora UTC;mm", lambda t, mm: f"{t:%Y/%m/%d;%H%M} UTC;{mm}"),
    "span": ("time,mm", lambda t, mm: f"{t - STEP:%F %R}-{t:%R},{mm}"),
    "span in its own column": ("date,time,mm", lambda t, mm: f"{t - STEP:%F,%R} - {t:%R},{mm}"),
    "date once a day": ("date,time,mm", date_once),
    "floats": (
        "# y m d h min mm",
        lambda t, mm: " ".join(f"{x:.8e}" for x in (*t.timetuple()[:5], mm)),
    ),
    "whole floats": ("Year,DOY,HHMM,mm", lambda t, mm: f"{t:%Y.0,%j.0,%H%M.0},{mm}"),
    "spreadsheet days": ("Zeit;mm", lambda t, mm: f"{t.timestamp() / 86400 + 25569:.6f};{mm}"),
    "Norwegian ends": ("Fra,Til,mm", both_ends),
    "Italian ends": ("Inizio,Fine,mm", both_ends),
    "capitals part words": ("IntervalStart,mm", iso, -0.5),
    "start in a note": ("# Stamps are the beginning of the averaging period\ntime,mm", iso, -0.5),
    "dash for minus": ("time (UTC\N{EN DASH}05:00),mm", iso, -5),
    "hundredths": ("time,hundredths of a mm", lambda t, mm: f"{t},{mm * 100:.0f}"),
    "power of ten": ("time,rain [10^-1 mm]", lambda t, mm: f"{t},{mm * 10:.0f}"),
    "product": ("time,mm*h-1", lambda t, mm: f"{t},{mm * 2}"),
    "mmph": ("time,rate_mmph", lambda t, mm: f"{t},{mm * 2}"),
    "under the limit": ("time,mm", lambda t, mm: f"{t},{mm or '<0.1'}"),
    "in a table of shorter rows": (
        "time,rain 30min (mm)",
        lambda t, mm: f"{t - STEP / 2},\n{t},{mm}",
    ),
    "stray quotes": ("time,mm,remark", lambda t, mm: f'{t},{mm},"a' + ', 5" b"' * bool(mm > 0.2)),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_needs_no_option(saved, form):
    gauge = read_gauge(Source("gauge", saved(*FORMS[form])))
    assert gauge.end_us.tolist() == ENDS.as_unit("us").asi8.tolist()
    assert gauge.values * (gauge.end_us - gauge.start_us) / HOUR_US == pytest.approx(MM)


@pytest.mark.parametrize(
    ("head", "option"),
    [
        ("Время (МСК),mm", "--gauge-timezone"),  # noqa: RUF001
        ("Heure (HNE),mm", "--gauge-timezone"),
        ("时间(北京时),mm", "--gauge-timezone"),
        ("DateTimeLocal,mm", "--gauge-timezone"),
        ("Time Gmt 07:00,mm", "--gauge-timezone"),
        ("time,rain (mm x 10)", "--gauge-unit"),
        ("time,rain (100*mm)", "--gauge-unit"),
        ("time,precip_1h (mm)", "--gauge-increments"),
        ("time,Rain last 24 hours (mm)", "--gauge-column"),
        ("time,rain 10 min (mm)", "--gauge-step"),
    ],
)
def test_a_heading_that_casts_doubt_is_a_question(saved, head, option):
    with pytest.raises(RigdError, match=option):
        read_gauge(Source("gauge", saved(head, iso)))


@pytest.mark.parametrize(
    ("degrees", "encoding"), [("°", "utf-8"), ("°", "cp1252"), ("?", "cp1252")]
)
@pytest.mark.parametrize("station", ["Oslo", "Sodankylä", "Lië Türä-Façnôfé"])
def test_a_degree_sign_survives_any_station_name(saved, station, degrees, encoding):
    paths = saved(f"asema,aika,ilma [{degrees}C]", lambda t, x: f"{station},{t},{x}", 0, encoding)
    assert read_weather(Source("weather", paths)).temperature_c.values == pytest.approx(MM)
