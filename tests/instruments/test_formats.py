"""Files in the forms of weather services and instruments, with made-up values."""

import netCDF4
import numpy as np
import pandas as pd
import pytest

from rigd.errors import RigdError
from rigd.instruments.gauge import read_gauge
from rigd.instruments.radar import read_radar
from rigd.instruments.source import Source, sources
from rigd.instruments.weather import read_weather
from rigd.times import HOUR_US, MINUTE_US

ENDS = pd.date_range("2027-01-15 22:00", periods=6, freq="h")
ENDS_US = ENDS.as_unit("us").asi8.tolist()
MM = np.array([0.4, 0, 1.2, 0.3, 0, 0.1])
CELSIUS = np.array([-3.5, -3, -2.5, -4, 0.5, 1])
M_S = np.array([2.5, 0, 5, 7.5, 1, 3])
DBZ = np.array([12.5, 20, 31, 8.25, 15, 22])


def rows(template, hours_ahead=0):
    times = ENDS + pd.Timedelta(hours=hours_ahead)
    return "".join(
        template(t, mm, c, wind) + "\n"
        for t, mm, c, wind in zip(times, MM, CELSIUS, M_S, strict=True)
    )


def hour_24(t):
    before = t - pd.Timedelta(hours=1)
    return f"{before:%Y%m%d},{before.hour + 1:5}"


STATIONS = {
    "TOA5": '"TOA5","roof","CR1000"\n"TIMESTAMP","RECORD","PTemp","AirTC_Avg","WS_ms_Avg",'
    '"WS_ms_Max","WindDir","Rain_mm_Tot"\n"TS","RN","Deg C","Deg C","meters/second",'
    '"meters/second","degrees","mm"\n"","","Smp","Avg","Avg","Max","Smp","Tot"\n'
    + rows(lambda t, mm, c, w: f'"{t}",{t.hour},9,{c},{w},{w + 3},270,{mm}'),
    "DWD": "STATIONS_ID;MESS_DATUM;QN_8;  R1;RS_IND;TT_TU;   F;eor\n"
    + rows(lambda t, mm, c, w: f"       1975;{t:%Y%m%d%H};    3;{mm:6};   1;{c:6};{w:6};eor"),
    "KNMI": "# STN  LON(east)  LAT(north)  ALT(m)  NAME\n# 260  5.180  52.100  1.90  X\n"
    "# HH        : tijd (HH=uur, UT.12 UT=13 MET, 14 MEZT)\n"
    "# RH        : neerslag (in 0.1 mm) (-1 voor <0.05 mm)\n# STN,YYYYMMDD, HH, FH,  T, RH\n"
    + rows(
        lambda t, mm, c, w: f"  260,{hour_24(t)},{w * 10:5.0f},{c * 10:5.0f},{mm * 10 or -1:5.0f}"
    ),
    "MeteoSwiss": "station_abbr;reference_timestamp;tre200h0;tde200h0;fu3010h0;rre150h0\n"
    + rows(lambda t, mm, c, w: f"DAV;{t:%d.%m.%Y %H:%M};{c};-9;{w * 3.6};{mm}"),
    "FMI": "Vuosi,Kk,Pv,Klo,Aikavyöhyke,Sademäärä (mm),Lumensyvyys (cm),Ilman lämpötila (degC),"
    "Kastepistelämpötila (degC),Puuskanopeus (m/s),Tuulen nopeus (m/s)\n"
    + rows(lambda t, mm, c, w: f"{t.year},{t.month},{t.day},{t:%H:%M},UTC,{mm},31,{c},-9,9,{w}"),
    "ECCC": '\ufeff"Longitude (x)","Station Name","Climate ID","Date/Time (UTC)","Year","Month",'
    '"Day","Time (UTC)","Temp (°C)","Temp Flag","Dew Point Temp (°C)","Precip. Amount (mm)",'
    '"Precip. Amount Flag","Wind Dir (10s deg)","Wind Spd (km/h)","Wind Spd Flag","Wind Chill"\n'
    + rows(
        lambda t, mm, c, w: (
            f'"-75.6","A B","6106001","{t:%F %R}","{t:%Y","%m","%d","%R}",'
            f'"{c}","","-9","{mm}","","27","{w * 3.6}","","-12"'
        )
    ),
    "USCRN": rows(
        lambda t, mm, c, w: (
            f"23583 {t:%Y%m%d %H%M} {t - pd.Timedelta(hours=9):%Y%m%d %H%M}      2"
            f" -158.61   59.28 {c:7} {mm:7} 0 0 -4.4 C 0 88 0 -99.000 -9999.0 1015 0 {w:6} 0"
        )
    ),
    "JMA": "ダウンロードした時刻:2027/01/20 10:00:00\n\n,長岡,長岡,長岡,長岡,長岡,長岡,長岡\n"
    "年月日時,降水量(mm),降水量(mm),気温(℃),気温(℃),風速(m/s),風速(m/s),風速(m/s)\n"
    ",,,,,,,風向\n,,品質情報,,品質情報,,品質情報,\n"
    + rows(lambda t, mm, c, w: f"{t:%Y/%m/%d %T},{mm},8,{c},8,{w},8,北", 9),
    "HOBO": '"Plot Title: Roof"\n"#","Date Time, GMT-07:00","Rain, in (LGR S/N: 10)",'
    '"Temp, °F (LGR S/N: 10)","Wind Speed, mph (LGR S/N: 10)"\n'
    + rows(
        lambda t, mm, c, w: f"1,{t:%m/%d/%Y %I:%M:%S %p},{mm / 25.4},{c * 1.8 + 32},{w / 0.44704}",
        -7,
    ),
    "units in names": "time,precip_mm,temperature_k,wind_kt\n"
    + rows(lambda t, mm, c, w: f"{t},{mm},{c + 273.15},{w * 3600 / 1852}"),
    "commented units": "#YY  MM DD hh mm PRCP ATMP WSPD\n#yr  mo dy hr mn mm degC m/s\n"
    + rows(lambda t, mm, c, w: f"{t:%Y %m %d %H %M} {mm} {c} {w}"),
}
GAUGES = STATIONS | {
    "SMHI": "Stationsnamn;Stationsnummer\nAbisko;188790\n\nParameternamn;Beskrivning;Enhet\n"
    "Nederbördsmängd;summa 1 timme, 1 gång/tim;millimeter\n\n"
    "Tidsperiod (fr.o.m);Tidsperiod (t.o.m);Höjd (meter över havet)\n"
    "1996-04-01 00:00:00;2008-05-01 13:20:22;392\n2008-05-01 13:20:23;2027-05-01 13:20:22;393\n\n"
    "Datum;Tid (UTC);Nederbördsmängd;Kvalitet;;Tidsutsnitt:\n"
    + rows(
        lambda t, mm, *_: f"{t:%F;%T};{mm};G" + ";;Data från senaste månaderna" * (t.hour == 22)
    ),
    "Seklima": "Navn;Stasjon;Tid(norsk normaltid);Nedbør (mm)\n"
    + rows(lambda t, mm, *_: f"Blindern;SN18700;{t:%d.%m.%Y %H:%M};" + f"{mm}".replace(".", ","), 1)
    + "Data er gyldig per 20.01.2027 (CC BY 4.0);;;\n",
    "DWD with both ends": "STATIONS_ID;MESS_DATUM_BEGINN;MESS_DATUM_ENDE;QN;RS_05;RTH_05;eor\n"
    + rows(
        lambda t, mm, *_: (
            f"44;{t - pd.Timedelta(hours=1):%Y%m%d%H%M};{t:%Y%m%d%H%M};3;{mm};-999;eor"
        )
    ),
    "columns in notes": "# Col. 1 : Time\n# Col. 2 : Wind (m/s)\n"
    "# Col. 3 : Snowfall rate (mm/min)\n# 01 02 03\n"
    + rows(lambda t, mm, _, w: f"{t:%FT%TZ} {w} {mm / 60}"),
    "minute of day": "# y m d minute catch/mm\n"
    + rows(lambda t, mm, *_: f"{t.year} {t.month} {t.day} {60 * t.hour} {mm}"),
    "French": "Date;Heure;Pluie (mm)\n"
    + rows(lambda t, mm, *_: f"{t.day} janv. 2027;{t:%Hh%M};{mm}"),
    "Polish": "Rok;Miesiąc;Dzień;Godzina;Opad [mm]\n"
    + rows(lambda t, mm, *_: f"{t:%Y;%m;%d;%H};{mm}"),
    "spaced half day": "Date Time Rain(mm)\n"
    + rows(lambda t, mm, *_: f"{t:%m/%d/%Y %I:%M %p} {mm}"),
    "zone after each time": "time,mm\n" + rows(lambda t, mm, *_: f"{t} AKST,{mm}", -9),
    "zone in a heading": "station,time_akst,mm\n" + rows(lambda t, mm, *_: f"AST,{t},{mm}", -9),
    "zone in a row": "Timezone,US/Mountain\ntime,mm\n" + rows(lambda t, mm, *_: f"{t},{mm}", -7),
    "stamped at the start": "# Times mark the start of each interval\ntime,mm\n"
    + rows(lambda t, mm, *_: f"{t},{mm}", -1),
    "ordinal date": "time,mm\n" + rows(lambda t, mm, *_: f"{t:%Y-%jT%H:%M},{mm}"),
    "short year": "yy mo dd hh rain(mm)\n" + rows(lambda t, mm, *_: f"{t:%y %m %d %H} {mm}"),
    "mark in a note": "# missing value: 77.7\ntime,mm\n2027-01-15 21:00,77.7\n"
    + rows(lambda t, mm, *_: f"{t},{mm}"),
}
PARSIVEL = (
    "Date;Time;Intensity of precipitation (mm/h);Precipitation since start (mm);"
    "Radar reflectivity (dBz);Snow intensity (mm/h);Spectrum\n"
) + rows(
    lambda t, mm, *_: (
        f"{t:%Y/%m/%d;%T};{mm};7;{20 if mm else -9.999};3;"
        f"<SPECTRUM>{';;1;;2' * t.day if mm else 'ZERO'}</SPECTRUM>"
    )
)
GAUGES["Parsivel"] = PARSIVEL


@pytest.fixture
def text(tmp_path):
    def text(content):
        (tmp_path / "file").write_text(content, encoding="utf-8")
        return (tmp_path / "file",)

    return text


@pytest.fixture
def netcdf(tmp_path):
    def netcdf(time=None, time_attrs=None, attrs=None, **variables):
        with netCDF4.Dataset(tmp_path / "file.nc", "w") as data:
            data.setncatts(attrs or {})
            data.createDimension("time", 6)
            data.createDimension("range", 2)
            clock = time_attrs or {"units": "hours since 2027-01-15 22:00:00"}
            variables |= {"time": (np.arange(6) if time is None else time, clock)}
            for name, (values, about) in variables.items():
                dims = ("time", "range")[: np.ndim(values)]
                variable = data.createVariable(name, "f8", dims, fill_value=-9999)
                variable[:] = np.ma.masked_invalid(values)
                variable.setncatts({"units": about} if isinstance(about, str) else about)
            data.createVariable("range", "f4", ("range",))[:] = [100, 200]
        return (tmp_path / "file.nc",)

    return netcdf


@pytest.mark.parametrize("form", GAUGES)
def test_a_gauge_needs_no_option(text, form):
    gauge = read_gauge(Source("gauge", text(GAUGES[form])))
    assert gauge.end_us.tolist() == ENDS_US
    assert gauge.values == pytest.approx(MM)


@pytest.mark.parametrize("form", STATIONS)
def test_weather_needs_no_option(text, form):
    weather = read_weather(Source("weather", text(STATIONS[form])))
    assert weather.temperature_c.end_us.tolist() == ENDS_US
    assert weather.temperature_c.values == pytest.approx(CELSIUS)
    assert weather.wind_m_s.values == pytest.approx(M_S)


def test_weather_without_units_is_a_question(text):
    paths = text("time,temperature,wind\n" + rows(lambda t, _, c, w: f"{t},{c},{w}"))
    with pytest.raises(RigdError, match="--weather-temperature-unit"):
        read_weather(Source("weather", paths))
    weather = read_weather(Source("weather", paths, temperature_unit="C", wind_column="none"))
    assert (weather.temperature_c.values.tolist(), weather.wind_m_s) == (CELSIUS.tolist(), None)
    with pytest.raises(RigdError, match="--weather-wind-column"):
        read_weather(Source("weather", text(GAUGES["Polish"])))


def test_a_format_can_be_overruled(text):
    paths = text(STATIONS["JMA"])
    gauge = read_gauge(Source("gauge", paths, "2", format="plain"))
    assert gauge.end_us[0] == ENDS_US[0] + 9 * HOUR_US
    with pytest.raises(RigdError, match="one of TOA5"):
        read_gauge(Source("gauge", paths, format="toa6"))


@pytest.mark.parametrize(
    ("time", "attrs"),
    [
        (np.arange(6) * 3600, {"units": "seconds since 2027-01-15 22:00:00 0:00"}),
        (np.arange(6) * 60, {"units": "minutes since 2027-1-15 16:00:00 -6:00"}),
        (np.arange(6), {"units": "hours since 2027-01-16T07:00:00+09:00"}),
        (np.arange(6), {"units": "hours since 2027-01-16 07:00 JST"}),
        (np.arange(22, 28), {"units": "hours since 2027-01-15 00:00:00 +00:00"}),
        (np.arange(22, 28) / 24, {"units": "days since 2027-01-15"}),
        (np.divide(ENDS_US, 1e6), {"units": "Seconds"}),
        (
            np.divide(ENDS_US, 1e6) - 978307200,
            {"long_name": "seconds since 1/1/2001 00:00:00 [UTC]"},
        ),
    ],
)
def test_netcdf_epochs(netcdf, time, attrs):
    radar = read_radar(Source("radar", netcdf(time, attrs, reflectivity=(DBZ, "dBZ"))))
    assert radar.end_us.tolist() == ENDS_US
    assert 10 * np.log10(radar.values) == pytest.approx(DBZ)


@pytest.mark.parametrize(
    ("name", "unit", "time_attrs", "attrs"),
    [
        ("Ze", "Z", {"units": "Seconds", "long_name": "Seconds since 01.01.1970 00:00 UTC"}, {}),
        ("Zh", "dBZ", {"units": "seconds since 1970-01-01"}, {"cloudnet_file_type": "radar"}),
        ("Zea", "dBZ", {"units": "seconds since 1970-01-01"}, {"title": "METEK MRR Pro 1.1"}),
    ],
)
def test_a_profilers_masked_gate_is_no_echo(netcdf, name, unit, time_attrs, attrs):
    z = np.array([100, np.nan, 999, np.nan, 10, 1])
    profile = np.c_[z, z] if unit == "Z" else 10 * np.log10(np.c_[z, z])
    variables = {name: (profile + 1e-3 * (unit == "Z"), unit), "v": (profile, "m s-1")}
    paths = netcdf(np.divide(ENDS_US, 1e6), time_attrs, attrs, **variables)
    radar = read_radar(Source("radar", paths, range=100))
    assert radar.values == pytest.approx(np.nan_to_num(z), abs=0.01)
    assert len(read_radar(Source("radar", paths, range=100, missing=["empty"])).values) == 4


@pytest.mark.parametrize(
    ("mark", "options", "z"),
    [
        ("-9.999", {}, [0] * 3),
        ("-32", {}, [0] * 3),
        ("-inf", {}, [0] * 3),
        ("", {}, []),
        ("-9999", {}, []),
        ("", {"no_echo": ["empty"]}, [0] * 3),
        ("-99", {"no_echo": ["-99"]}, [0] * 3),
        ("-9.999", {"missing": ["-9.999"]}, []),
    ],
)
def test_no_echo_is_zero_and_missing_is_unknown(text, mark, options, z):
    paths = text("time,dbz\n" + rows(lambda t, mm, *_: f"{t},{10 if mm > 0.2 else mark}"))
    assert sorted(read_radar(Source("radar", paths, **options)).values) == [*z, 10, 10, 10]


def test_a_parsivel_as_radar(text):
    assert read_radar(Source("radar", text(PARSIVEL))).values.tolist() == [100, 0, 100, 100, 0, 100]


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("differential_reflectivity", "dB"),
        ("ZDR", "dBZ"),
        ("x", "dB"),
        ("v", "m s-1"),
        ("k", "deg/km"),
    ],
)
def test_what_is_not_reflectivity_is_refused(netcdf, name, unit):
    with pytest.raises(RigdError, match="is not reflectivity"):
        read_radar(Source("radar", netcdf(**{name: (DBZ, unit)})))


def test_arm_pluvio_is_late_and_not_trusted_while_serviced(netcdf):
    paths = netcdf(
        np.arange(6) + 5 / 60,
        attrs={"datastream": "nsawbpluvio2C1.a1"},
        accum_rtnrt=(MM * 2, "mm"),
        accum_nrt=(MM, "mm"),
        accum_total_nrt=(MM.cumsum(), "mm"),
        maintenance_flag=([0, 0, 0, 0, 0, 1], "count"),
    )
    gauge = read_gauge(Source("gauge", paths))
    assert (gauge.end_us.tolist(), gauge.values.tolist()) == (ENDS_US[:5], MM[:5].tolist())
    total = read_gauge(Source("gauge", paths, "accum_total_nrt", delay=0))
    assert total.end_us[0] == ENDS_US[1] + 5 * MINUTE_US
    assert total.values == pytest.approx(MM[1:5])


def test_cloudnet_gauge_is_in_metres(netcdf):
    rate, amount = (MM / 3.6e6, "m s-1"), (MM.cumsum() / 1000, "m")
    paths = netcdf(
        attrs={"cloudnet_file_type": "rain-gauge"}, rainfall_rate=rate, rainfall_amount=amount
    )
    assert read_gauge(Source("gauge", paths)).values == pytest.approx(MM)
    assert read_gauge(Source("gauge", paths, "rainfall_amount")).values == pytest.approx(MM[1:])


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"gauge_colum": "a"}, "no option 'gauge_colum'"),
        ({"gauge_unit": "mm"}, "give --gauge"),
        ({"gauge": "a", "gauge_stamp": "late"}, "stamp='late'"),
        ({"gauge": "a", "gauge_step": 0}, "step=0"),
    ],
)
def test_wrong_options_are_named(options, complaint):
    with pytest.raises(RigdError, match=complaint):
        sources(options)


def test_inspect_shows_how_a_file_is_understood(rigd, text):
    (path,) = text(STATIONS["KNMI"])
    facts = rigd.json("inspect", path)
    assert (facts["format"], facts["zone"], facts["unit"]) == ("KNMI", "UTC", "0.1 mm")
    assert (facts["step_s"], facts["total_mm"]) == (3600, 2)
    assert facts["first"] == "0.4 mm/h from 2027-01-15T21:00:00Z to 2027-01-15T22:00:00Z"
    assert "-3.5 °C" in rigd("inspect", path, "--as", "weather").stdout


def test_inspect_shows_what_it_can_before_a_question(rigd, text):
    (path,) = text("time,a,b\n" + rows(lambda t, mm, c, _: f"{t},{mm},{c}"))
    assert "--gauge-column" in rigd.json("inspect", path)["to_choose"]
    result = rigd("inspect", path, "--gauge-column", "a", check=False)
    assert (result.returncode, "2 'a', 3 'b'" in result.stdout) == (1, True)
    assert "--gauge-unit" in result.stderr
