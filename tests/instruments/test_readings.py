import gzip
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from rigd.errors import RigdError
from rigd.instruments import files
from rigd.instruments.gauge import read_gauge, resolution_mm
from rigd.instruments.radar import read_radar
from rigd.instruments.source import Source
from rigd.times import HOUR_US, MINUTE_US, format_time, parse_time, zone

AMOUNTS = [0.0, 0.25, 1.5, 0.1]
ENDS = [datetime.fromisoformat("2027-01-15 23:40") + timedelta(minutes=10 * i) for i in range(4)]
ENDS_US = [parse_time(end.isoformat()) for end in ENDS]
JMA_HEAD = "ダウンロードした時刻：2027/01/20 10:00:00\r\n\r\n"  # noqa: RUF001


def lines(template, times=ENDS, values=AMOUNTS):
    return "".join(template.format(t=t, v=v) + "\n" for t, v in zip(times, values, strict=True))


def every(minutes, values, head="time,snow\n", start=ENDS[0]):
    times = [start + timedelta(minutes=minutes * i) for i in range(len(values))]
    return head + lines("{t},{v}", times, values)


def amounts(series):
    return series.values * (series.end_us - series.start_us) / HOUR_US


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("series") / "file"

    def saved(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return (path,)

    return saved


@pytest.fixture(scope="module")
def gauge(saved):
    def gauge(content, column="snow", unit="mm", total=None, delay=None, **options):
        return read_gauge(
            Source("gauge", saved(content), column, unit=unit, total=total, delay=delay, **options)
        )

    return gauge


CLEAN = "time,snow\n" + lines("{t},{v}")
SAME = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "utf-16": CLEAN.encode("utf-16"),
    "bom and quotes": '\ufeff"time","snow"\n' + lines('"{t}","{v}"'),
    "old mac": CLEAN.replace("\n", "\r"),
    "decimal comma": "time;snow\n" + lines("{t};{v}").replace(".", ","),
    "quoted decimal comma": "time,snow\n" + lines('{t},"{v}"').replace(".", ","),
    "spaces": "time   snow\n" + lines(" {t}   {v}"),
    "commented header": "# roof gauge\n# date time snow\n" + lines("{t} {v}"),
    "dated notes": "Exported,2027-02-01\n2027-01-15,first day\nHeight,200 cm\n" + CLEAN,
    "wrapped heading": 'time,"snow\n(mm)"\n' + lines("{t},{v}"),
    "stray quote": "time,snow,remark\n" + lines('{t},{v},"open').replace('"open', "ok", 3),
    "total and repeated header": CLEAN + CLEAN + "Total,1.85\n",
    "unsorted": "time,snow\n" + lines("{t},{v}", ENDS[::-1], AMOUNTS[::-1]),
    "day first": "time,snow\n" + lines("{t:%d/%m/%Y %H:%M},{v}"),
    "month first": "time,snow\n" + lines("{t:%m/%d/%Y %I:%M %p},{v}"),
    "month name": "time,snow\n" + lines("{t:%d-%b-%Y %H:%M},{v}"),
    "compact": "time,snow\n" + lines("{t:%Y%m%d%H%M},{v}"),
    "two columns": "date\ttime\tsnow\n" + lines("{t:%d.%m.%Y}\t{t:%H:%M}\t{v}"),
    "hhmm": "date,time,snow\n" + lines("{t:%Y%m%d},{t:%H%M},{v}"),
    "five columns": "year,month,day,hour,minute,snow\n" + lines("{t:%Y,%m,%d,%H,%M},{v}"),
    "date, hour, minute": "date,hour,minute,snow\n" + lines("{t:%F},{t.hour},{t.minute},{v}"),
    "hhmm as a number": "date,time,snow\n"
    + lines("{t},{v}", [f"{t:%F},{int(f'{t:%H%M}')}" for t in ENDS]),
    "dotted clock": "Datum;Zeit;snow\n" + lines("{t:%d.%m.%Y;%H.%M};{v}"),
    "mm twice": "YYYY MM DD hh mm snow\n" + lines("{t:%Y %m %d %H %M} {v}"),
    "three and a clock": "year,month,day,time,snow\n" + lines("{t:%Y,%m,%d,%H:%M},{v}"),
    "spaced unit": "time snow (mm) load\n" + lines("{t} {v} 1"),
    "numbered remarks": "1. on the roof\n2. heated\ntime,load,snow\n" + lines("{t},1,{v}"),
    "zone column": "time,tz,snow\n" + lines("{t},JST,{v}", [t + timedelta(hours=9) for t in ENDS]),
    "zone of the export": "Export time 2027-02-01 09:00 JST\n" + CLEAN,
    "zone of another column": "time,snow,sunrise JST\n" + lines("{t},{v},7"),
    "24:00": CLEAN.replace("2027-01-16 00:00:00", "2027-01-15 24:00"),
    "bare midnight": CLEAN.replace(" 00:00:00", ""),
    "unix": "time,snow\n" + lines("{t},{v}", [t // 10**6 for t in ENDS_US]),
    "spreadsheet days": "time,snow\n"
    + lines("{t:.6f},{v}", [t / 86400e6 + 25569 for t in ENDS_US]),
    "spreadsheet day and clock": "date,time,snow\n"
    + lines("{t},{v}", ["46402,23:40", "46402,23:50", "46403,00:00", "46403,00:10"]),
    "offset": "time,snow\n" + lines("{t}+05:30,{v}", [t + timedelta(hours=5.5) for t in ENDS]),
    "zone in heading": "time (JST),snow\n"
    + lines("{t},{v}", [t + timedelta(hours=9) for t in ENDS]),
    "zone in note": "# Times are UTC-3\ntime,snow\n"
    + lines("{t},{v}", [t - timedelta(hours=3) for t in ENDS]),
    "start of interval": "start,snow\n"
    + lines("{t},{v}", [t - timedelta(minutes=10) for t in ENDS]),
    "local beside utc": "local,utc,snow\n" + lines("{t:%Y-%m-%d} 01:{t:%M},{t},{v}"),
    "toa5": '"TOA5","roof","CR1000"\n"TIMESTAMP","RECORD","snow"\n"TS","RN","mm"\n"","","Tot"\n'
    + lines('"{t}",2020,{v}'),
    "numbered notes": (
        "# 1) load, °C\n# 2) snow, mm\n" + lines("{t:%Y%m%d,%H:%M:%S},-3,{v}")
    ).encode("latin-1"),
    "inches": "time,snow (in)\n" + lines("{t},{v}", values=[v / 25.4 for v in AMOUNTS]),
    "tenths": "time,snow (0.1 mm)\n" + lines("{t},{v}"),
    "zeros of a power cut": CLEAN + "\0" * 50,
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_series(gauge, form):
    series = gauge(SAME[form])
    assert series.end_us.tolist() == ENDS_US
    assert amounts(series) == pytest.approx(AMOUNTS)


@given(
    st.lists(st.integers(0, 300), min_size=3, max_size=30),
    st.sampled_from(",;\t| "),
    st.sampled_from(["%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H:%M", "%d.%m.%Y %H:%M", "%Y%m%d%H%M%S"]),
    st.randoms(),
)
def test_rows_in_any_order_and_dress(gauge, hundredths, separator, stamp, random):
    rows = [
        f"{ENDS[0] + timedelta(minutes=i):{stamp}}{separator}{value / 100}\n"
        for i, value in enumerate(hundredths)
    ]
    random.shuffle(rows)
    series = gauge(f"time{separator}snow\n" + "".join(rows + rows[:1]), total=False)
    assert series.end_us[0] == ENDS_US[0]
    assert amounts(series) * 100 == pytest.approx(hundredths)


@given(st.text('0123456789,;:-./" \n\t#ab', max_size=40), st.integers(0, len(CLEAN)))
def test_damage_never_crashes(gauge, junk, at):
    try:
        series = gauge(CLEAN[:at] + junk + CLEAN[at:])
    except RigdError:
        return
    assert np.all(series.start_us[1:] >= series.end_us[:-1])


@pytest.mark.parametrize(
    ("content", "options", "cure"),
    [
        ("time,snow\n" + lines("01/02/2027 {t:%H:%M},{v}"), {}, "--gauge-date-order dmy or mdy"),
        (CLEAN, {"unit": None}, "--gauge-unit mm or mm/h"),
        (CLEAN.replace("snow", "snow [mm/h]"), {}, "--gauge-unit mm/h"),
        (CLEAN.replace("snow", "snow [cm]"), {}, "in cm"),
        ("time,a,b\n" + lines("{t},{v},1"), {"column": None}, "--gauge-column .* 2 'a', 3 'b'"),
        (CLEAN, {"column": "rain"}, "--gauge-column .* 2 'snow'"),
        (CLEAN.replace("time", "local time"), {}, "--gauge-timezone"),
        ("a,b,snow\n" + lines("{t},{t:%Y-%m-%d} 01:{t:%M},{v}"), {}, "--gauge-time-column"),
        (every(10, [0, 0.1, 0.1, 0.3, 0.4]), {}, "--gauge-total or --gauge-increments"),
        (CLEAN + lines("{t},7"), {}, "different values for the same time"),
        (CLEAN + "2027-01-16 00:20,0,5\n", {}, "line 6 has more cells"),
        ("time,snow\n" + lines("{t},{v}x"), {}, "no column holds numbers"),
        (
            every(60, [1, 0] * 3, start=ENDS[0].replace(month=3, day=27)),
            {"timezone": zone("Europe/Berlin")},
            "summer time",
        ),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], {}, "cut short"),
        (b"PK\x03\x04", {}, "as CSV"),
        (b"\x89HDF broken", {}, "as netCDF"),
        ("", {}, "no rows"),
    ],
)
def test_doubt_stops_with_the_cure(gauge, content, options, cure):
    with pytest.raises(RigdError, match=cure):
        gauge(content, **options)


def test_options_settle_the_doubt(gauge):
    content = "time,snow\n" + lines("01/02/2027 09:{t:%M},{v}")
    series = gauge(content, date_order="mdy", timezone=zone("+09:00"), stamp="start", total=False)
    assert format_time(series.start_us[0]) == "2027-01-02T00:00:00Z"


def test_a_file_past_the_limit_is_refused_even_packed(gauge, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    with pytest.raises(RigdError, match="split it"):
        gauge(gzip.compress(CLEAN.encode() * 100))


@pytest.mark.parametrize(
    "mark", ["", "NAN", "-9999", "9999", "-99.9", "999.9", "///", "#N/A", "-1"]
)
def test_a_missing_mark_is_neither_a_value_nor_a_dry_spell(gauge, mark):
    series = gauge(every(10, [0.2, mark, 0.1]))
    assert amounts(series) == pytest.approx([0.2, 0.1])
    means = series.means(np.array(ENDS_US[:3]), 0.8)
    assert means == pytest.approx([np.nan, 0.6], nan_ok=True)


def test_a_reading_after_a_gap_covers_one_step(gauge):
    series = gauge(CLEAN + "2027-01-16 06:00,0.5\n")
    assert series.values[-1] == pytest.approx(3)


def test_a_logger_may_change_its_step(gauge):
    later = ENDS[0] + timedelta(minutes=191)
    series = gauge(every(10, [0.1] * 20) + every(1, [0.01, 0] * 20, "", later))
    assert series.values == pytest.approx([0.6] * 20 + [0.6, 0] * 20)


def test_a_running_total_survives_emptying_dropouts_and_noise(gauge):
    series = gauge(every(1, [500, 500.1, 500.08, 500.2, 0, 0, 500.3, 500.4, 20, 20.1]))
    assert amounts(series) == pytest.approx([0.1, -0.02, 0.12, 0.1, 0.1])


def test_a_total_that_resets_each_day(gauge):
    series = gauge(every(10, [0.1, 0.2, 0, 0.3]), total=True)
    assert amounts(series) == pytest.approx([0.1, 0.3])
    assert resolution_mm(series) == 0.1


def test_light_snow_in_a_fine_gauge_is_not_taken_for_a_coarse_one(gauge):
    assert resolution_mm(gauge(every(1, [0.004, 0.002, 0.009, 0.003]))) == 0


@pytest.mark.parametrize(
    ("heading", "delay", "late_min"),
    [
        ("Accumulated NRT", None, 5),
        ("Accumulated RT/NRT", None, 5),
        ("Accu RT-NRT", None, 5),
        ("Accu_NRT_Tot", None, 5),
        ("AccuNRT", None, 5),
        ("Menge NEZ", None, 5),
        ("Accumulated NRT", 0, 0),
        ("snow", 2, 2),
    ],
)
def test_a_late_gauge_is_moved_back(gauge, heading, delay, late_min):
    series = gauge(CLEAN.replace("snow", heading), heading, delay=delay)
    assert series.end_us[0] == ENDS_US[0] - late_min * MINUTE_US


def test_the_hour_that_summer_time_repeats(gauge):
    rows = [
        f"2026-10-25 {clock},0\n"
        for clock in ("01:30", "02:00", "02:30", "02:00", "02:30", "03:00")
    ]
    series = gauge("time,snow\n" + "".join(rows), default_timezone=zone("Europe/Berlin"))
    assert np.diff(series.end_us).tolist() == [30 * MINUTE_US] * 5


@pytest.mark.parametrize("encoding", ["cp932", "utf-8-sig"])
@pytest.mark.parametrize(
    ("heading", "stamp"), [("年月日時", "2027/1/15 {}:00:00"), ("年,月,日,時", "2027,1,15,{}")]
)
def test_jma_is_in_japan_time_and_only_trusted_values_count(gauge, encoding, heading, stamp):
    pad = "," * heading.count(",")
    head = f"{pad},長岡,長岡,長岡\n{heading}{',降水量(mm)' * 3}\n{pad},,品質情報,均質番号\n"
    rows = zip(range(21, 25), (1.5, 0, 0.5, 2), (8, 1, 5, 4), strict=True)
    body = "".join(f"{stamp.format(hour)},{mm},{quality},1\n" for hour, mm, quality in rows)
    series = gauge(
        (JMA_HEAD + head + body).encode(encoding), "降水量", None, default_timezone=zone("UTC")
    )
    assert list(map(format_time, series.end_us)) == ["2027-01-15T12:00:00Z", "2027-01-15T14:00:00Z"]
    assert series.values.tolist() == [1.5, 0.5]


def test_daily_files_are_joined(tmp_path):
    for day in (0, 1):
        (tmp_path / f"{day}.csv").write_text(every(10, [10, 20], start=ENDS[2 * day]))
    for path in (tmp_path, tmp_path / "*.csv"):
        assert read_radar(Source("radar", (path,))).values.tolist() == [10, 100, 10, 100]


def test_radar_is_averaged_in_linear_units(saved):
    series = read_radar(Source("radar", saved(every(10, [0, 10, 30, -999]))))
    assert series.means(np.array(ENDS_US[0:3:2]), 1) == pytest.approx([505])


def test_linear_z_is_not_taken_for_dbz(saved):
    with pytest.raises(RigdError, match="--radar-unit linear"):
        read_radar(Source("radar", saved(every(10, [20, 150, 400, 90, 1200]))))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_netcdf_profile_needs_its_gate(saved, tmp_path, pack):
    dbz = np.repeat([[10.0, 20, 30]], 4, axis=0)
    dbz[1] = np.nan
    xr.Dataset(
        {"Ze": (("time", "range"), dbz, {"units": "dBZ"})},
        {"time": pd.DatetimeIndex(ENDS), "range": ("range", [0.1, 0.2, 0.3], {"units": "km"})},
    ).to_netcdf(
        tmp_path / "r.nc",
        encoding={"Ze": {"_FillValue": -32768, "dtype": "i2", "scale_factor": 0.5}},
    )
    paths = saved(pack((tmp_path / "r.nc").read_bytes()))
    for range_m in (None, 0.2):
        with pytest.raises(RigdError, match="from 100 to 300 m: choose one with --radar-range"):
            read_radar(Source("radar", paths, range=range_m))
    series = read_radar(Source("radar", paths, range=190))
    assert series.values.tolist() == [100] * 3
    assert series.end_us.tolist() == [ENDS_US[0], *ENDS_US[2:]]


def test_netcdf_units_and_bounds_are_honoured(tmp_path):
    ends = pd.DatetimeIndex(ENDS)
    starts = ends - pd.Timedelta(minutes=10)
    xr.Dataset(
        {
            "flux": (("station", "time"), [np.array(AMOUNTS) / 600], {"units": "kg m-2 s-1"}),
            "edges": (("time", "side"), np.c_[starts, ends]),
        },
        {"time": ("time", starts, {"bounds": "edges"})},
    ).to_netcdf(tmp_path / "g.nc", encoding={"time": {"units": "seconds since 1970-01-01"}})
    series = read_gauge(Source("gauge", (tmp_path / "g.nc",)))
    assert series.end_us.tolist() == ENDS_US
    assert amounts(series) == pytest.approx(AMOUNTS)


@pytest.mark.parametrize(
    ("name", "column", "count", "total_mm", "first_end"),
    [
        ("WFJ20160223.R2Pluvio2DFIR", "Accumulated NRT", 1440, 14.83, "2016-02-22T23:55:00Z"),
        ("WFJ20160223.R2Pluvio2DFIR", "6", 1439, 60.42 - 45.59, "2016-02-22T23:56:00Z"),
        ("WFJ20160423.R2Pluvio2DFIR", "ott003t0", 1439, 136.63 - 126.62, "2016-04-22T23:56:00Z"),
        ("WFJ20160423.R2Pluvio2DFIR", "Bucket RT", 1439, 866.5 - 856, "2016-04-23T00:01:00Z"),
        ("granada.dat", "rain_Tot", 10, 0, "2024-04-19T00:00:00Z"),
        ("20241231_raine_lindenberg.csv", "accumulation", 21, 0, "2024-12-31T00:01:35Z"),
        ("tokyo_daily_20221020-20231019.csv", "降水量の合計", 365, 1463, "2022-10-20T15:00:00Z"),
    ],
)
def test_real_gauges(real_data, name, column, count, total_mm, first_end):
    series = read_gauge(Source("gauge", (real_data / "series" / name,), column))
    assert (len(series.values), format_time(series.end_us[0])) == (count, first_end)
    assert amounts(series).sum() == pytest.approx(total_mm)


def test_real_mrr_pro(real_data):
    path = real_data / "series/20220124_180000.nc"
    series = read_radar(Source("radar", (path,), "Ze", range=3278))
    with xr.open_dataset(path) as data:
        assert 10 * np.log10(series.values) == pytest.approx(data["Ze"].values[:, -1])


@pytest.mark.parametrize(("stated", "hour"), [(b"UTC", 23), (b"UTC+02", 21)])
def test_real_mrr2(real_data, saved, stated, hour):
    content = gzip.decompress((real_data / "series/0308.ave.gz").read_bytes())
    series = read_radar(Source("radar", saved(content.replace(b"UTC", stated)), "z", range=300))
    assert 10 * np.log10(series.values[:2]) == pytest.approx([24.87, 27.46])
    assert format_time(series.end_us[0]) == f"2024-03-08T{hour}:00:01Z"
