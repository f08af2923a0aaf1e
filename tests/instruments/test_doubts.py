"""What could be read in two ways is read rightly, or is a question."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigd.errors import RigdError
from rigd.instruments.gauge import read_gauge, resolution_mm
from rigd.instruments.quantities import PRECIPITATION
from rigd.instruments.source import Source
from rigd.times import HOUR_US, MINUTE_US, parse_time, zone

START = pd.Timestamp("2027-01-15 08:01")
START_US = parse_time(START.isoformat())
SHOWER = [0.1, 0, 0.3, 0.2]


def table(values, minutes=None, head="time,mm"):
    minutes = range(len(values)) if minutes is None else minutes
    rows = (f"{START + pd.Timedelta(minutes=m)},{v}" for m, v in zip(minutes, values, strict=True))
    return "\n".join([head, *rows, ""])


def amounts(readings):
    return readings.values * (readings.end_us - readings.start_us) / HOUR_US


@pytest.fixture(scope="module")
def gauge(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gauge")

    def gauge(*contents, **options):
        paths = tuple(folder / str(n) for n in range(len(contents)))
        for path, content in zip(paths, contents, strict=True):
            path.write_text(content, encoding="utf-8")
        return read_gauge(Source("gauge", paths, **options))

    return gauge


LAYOUTS = {
    "station first": lambda t: f"XYZ {t:%Y %m %d %H %M}",
    "seconds too": lambda t: f"{t:%Y %m %d %H %M %S}",
    "day first": lambda t: f"{t:%d %m %Y %H %M}",
    "month first": lambda t: f"{t:%m %d %Y %H:%M}",
    "day of year": lambda t: f"{t.year} {t.day_of_year} {t.hour} {t.minute}",
    "Campbell array": lambda t: f"101 {t.year} {t.day_of_year} {100 * t.hour + t.minute}",
    "hhmmss": lambda t: f"{t:%Y%m%d %H%M%S}",
    "minute of day": lambda t: f"{t:%Y %m %d} {60 * t.hour + t.minute}",
    "second of day": lambda t: f"{t:%Y %j} {3600 * t.hour + 60 * t.minute}",
    "decimal hour": lambda t: f"{t:%Y %m %d} {t.hour + t.minute / 60:.8f}",
    "decimal day": lambda t: f"{t.year} {t.day_of_year + t.hour / 24 + t.minute / 1440:.10f}",
}


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=8)
@given(st.integers(0, 365 * 24), st.sampled_from([1, 5, 10, 30]), st.integers(0, 2))
def test_date_columns_without_headings_are_never_misread(gauge, layout, hour, step_min, wetness):
    start = pd.Timestamp("2027-01-01") + pd.Timedelta(hours=hour)
    times = pd.date_range(start, periods=70, freq=f"{step_min}min")
    values = np.random.default_rng(hour).integers(0, wetness + 1, len(times))
    content = "".join(f"{LAYOUTS[layout](t)} {v}\n" for t, v in zip(times, values, strict=True))
    column = str(len(content.partition("\n")[0].split()))
    if layout.endswith("first") and times[0].day <= 12 and times[0].day == times[-1].day:
        options = {"date_order": {"day first": "dmy", "month first": "mdy"}.get(layout)}
    else:
        options = {}
    readings = gauge(content, unit="mm", column=column, **options)
    assert readings.end_us.tolist() == times.as_unit("us").asi8.tolist()


def test_date_columns_that_could_mean_two_things(gauge):
    content = "".join(f"02 03 2027 08 {minute} {mm}\n" for minute, mm in enumerate(SHOWER))
    with pytest.raises(RigdError, match="'day month year hour minute' or 'month day year hour"):
        gauge(content, unit="mm")
    readings = gauge(content, unit="mm", time_format="month day year hour minute")
    assert readings.end_us[0] == parse_time("2027-02-03T08:00")


@pytest.mark.parametrize(
    ("note", "hours_ahead"),
    [
        ("Time zone: Etc/GMT+7", -7),
        ("Time zone: US/Mountain", -7),
        ("times in Canada/Eastern", -5),
        ("Arctic/Longyearbyen", 1),
        ("timezone = America/Argentina/Ushuaia", -3),
        ("All times are AKST", -9),
        ("Zeitzone: UTC+1", 1),
        ("tz = -3.5", -3.5),
        ("Time zone: +05:45", 5.75),
        ("Local time (GMT-07:00)", -7),
        ("timezone: europe/berlin", 1),
        ("Time zone: UTC − 7", -7),
        ("UTC offset (hours): -7", -7),
        ("AKST", -9),
        ("UTM zone 12", 0),
        ("Date of the LAST visit: never", 0),
        ("Heated from the WET side", 0),
    ],
)
def test_a_zone_in_a_note(gauge, note, hours_ahead):
    readings = gauge(table(SHOWER, head=f"# {note}\ntime,mm"))
    assert readings.end_us[0] == START_US - hours_ahead * HOUR_US


@pytest.mark.parametrize(
    "head",
    [
        "# Time zone: Mars/Olympus\ntime,mm",
        "# Time zone: IST\ntime,mm",
        "# Times are CST\ntime,mm",
        "# Times are Mountain Standard Time\ntime,mm",
        "# local time, not UTC\ntime,mm",
        "Aika [Paikallinen aika],mm",
        "Date/Time (LST),mm",
        "Zeit (MEZ),mm",
        "# Times are 7 hours behind UTC\ntime,mm",
        "# Times are XYZT\ntime,mm",
    ],
)
def test_an_unknown_zone_is_a_question(gauge, head):
    with pytest.raises(RigdError, match="--gauge-timezone"):
        gauge(table(SHOWER, head=head))
    assert gauge(table(SHOWER, head=head), timezone=zone("-01:00")).end_us[0] == START_US + HOUR_US


def test_standard_time_has_no_summer(gauge):
    content = table(SHOWER, head="time (LST),mm").replace("-01-", "-04-")
    readings = gauge(content, default_timezone=zone("America/Toronto"))
    assert readings.end_us[0] == parse_time("2027-04-15T13:01")


@pytest.mark.parametrize(
    ("spellings", "base", "factor"),
    [
        ("mm|rain_mm|Precip (mm)|l/m²|kg m-2|kg/m^2|catch/mm|Rain_mm_Tot", "mm", 1),
        ("mm/h|mm h⁻¹|mm hr-1|rate_mm_h|mm per hour|mmh-1|mm/Std|kg m-2 h-1", "mm/h", 1),
        ("mm/min|mm min-1|[mm/minute]", "mm/h", 60),
        ("mm/10min|mm/10 min", "mm/h", 6),
        ("kg m-2 s-1|mm/s|kg/m2/s", "mm/h", 3600),
        ("in/hr|inch/h|in h-1", "mm/h", 25.4),
        ("(in)|inches|precip_in|Rain, in (S/N 1)", "mm", 25.4),
        ("0.01 in|1/100 inch", "mm", 0.254),
        ("1/10 mm|0,1 mm|tenths of mm", "mm", 0.1),
        ("Geonor (cm)", "mm", 10),
    ],
)
def test_units(spellings, base, factor):
    for spelling in spellings.split("|"):
        assert PRECIPITATION.unit_in(spelling)[:2] == (base, pytest.approx(factor)), spelling


@pytest.mark.parametrize("heading", ["mm/t", "snow in the gauge", "comment", "mm/week"])
def test_an_unknown_unit_is_not_taken_for_a_part_of_it(heading):
    assert PRECIPITATION.unit_in(heading) is None


@pytest.mark.parametrize(
    ("heading", "options", "factor"),
    [
        ("bucket (cm)", {}, 10),
        ("snow (cm)", {"unit": "cm"}, 10),
        ("x", {"unit": "mm/min"}, 1),
        ("x", {"unit": "in"}, 25.4),
        ("x (mm/h)", {"unit": "mm", "format": "plain"}, 1),
    ],
)
def test_a_unit_by_heading_or_option(gauge, heading, options, factor):
    readings = gauge(table(np.divide(SHOWER, 10), head=f"time,{heading}"), **options)
    assert amounts(readings) == pytest.approx(np.multiply(SHOWER, factor / 10))


@pytest.mark.parametrize(
    ("values", "total_mm"),
    [
        ([0.35] * 120, 0),
        ([0] * 50 + [0.1] * 50 + [0.2] * 20, 0.2),
        ([0.2] * 60 + [0] * 30 + [0.1] * 30, 0.1),
        ([0.35, 0.36, 0.34, 0.35] * 30, 0),
    ],
)
def test_a_low_total_is_a_question(gauge, values, total_mm):
    with pytest.raises(RigdError, match="--gauge-total or --gauge-increments"):
        gauge(table(values))
    assert amounts(gauge(table(values), total=True)).sum() == pytest.approx(total_mm, abs=1e-9)
    assert amounts(gauge(table(values), total=False)) == pytest.approx(values)


@given(st.sampled_from([-8, -1.5, -0.5, 98, 99.9, 997, 9997]), st.integers(0, 99))
def test_a_total_may_be_negative_or_pass_a_mark(gauge, level, seed):
    added = np.random.default_rng(seed).integers(0, 2, 80) / 10
    readings = gauge(table((level + added.cumsum()).round(2)))
    assert amounts(readings) == pytest.approx(added[1:], abs=1e-9)


@pytest.mark.parametrize("fault", [-1, 0, 99.9, -999, 52])
def test_a_fault_in_a_total_adds_nothing(gauge, fault):
    readings = gauge(table([50, 50.1, 50.1, fault, 50.1, 50.3]), total=True)
    assert amounts(readings) == pytest.approx([0.1, 0, 0.2])


@settings(max_examples=15)
@given(st.integers(0, 99), st.sampled_from([0.1, 0.2, 0.254]), st.booleans())
def test_every_tip_counts_once(gauge, seed, size, to_the_minute):
    minutes = (
        np.random.default_rng(seed).exponential(1.5, 100).cumsum().round(0 if to_the_minute else 1)
    )
    content = table([size] * 100, minutes)
    for readings in (gauge(content), gauge(content, content)):
        assert amounts(readings).sum() == pytest.approx(100 * size)
        assert (readings.step_us, resolution_mm(readings)) == (MINUTE_US, size)


def test_wet_rows_of_one_tip_keep_their_step(gauge):
    assert gauge(table([0.1] * 6, [0, 10, 30, 70, 80, 110])).step_us == 10 * MINUTE_US


def test_snow_at_the_end_of_a_dry_day_is_no_total(gauge):
    assert amounts(gauge(table([0] * 1400 + SHOWER * 10))).sum() == pytest.approx(6)


def test_an_hourly_total_that_resets_each_day_is_a_question(gauge):
    day = [0.2] * 10 + [0.5] * 14
    with pytest.raises(RigdError, match="--gauge-total"):
        gauge(table(day * 3, range(0, 72 * 60, 60)))


def test_a_count_of_tips(gauge):
    content = table([1, 2, 3, 4, 5], [0, 0.5, 0.7, 9, 30], "time,events")
    readings = gauge(content, unit="0.2mm", rows="tips", total=True)
    assert amounts(readings).sum() == pytest.approx(0.8)


@pytest.mark.parametrize(
    "minutes", [[*range(30), *range(32, 120, 3)], [0, 3, 4, 8, 13, 15, 21, 22, 29, 31, 40, 44, 47]]
)
@pytest.mark.parametrize("unit", ["mm", "mm/min"])
def test_wet_rows_are_a_question(gauge, minutes, unit):
    values = np.resize([0.06, 0.03, 0.01], len(minutes))
    content = table(values, minutes, f"time,{unit}")
    with pytest.raises(RigdError, match="--gauge-rows wet"):
        gauge(content)
    expected = np.bincount(minutes, values)
    assert amounts(gauge(content, rows="wet")) == pytest.approx(expected)
    assert amounts(gauge(content, step=1)) == pytest.approx(values)


def test_files_in_different_units_are_not_joined(gauge):
    with pytest.raises(RigdError, match="give both"):
        gauge(table(SHOWER, head="time,x (mm)"), table(SHOWER, head="time,x (in)"), column="x")
