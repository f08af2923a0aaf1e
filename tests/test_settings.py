import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.errors import RigdError
from rigd.settings import load_settings
from rigd.times import format_time, parse_limit, parse_time, time_in_name, to_datetime, zone


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[camera]\nexposure = 100", "did you mean 'exposure_us'"),
        ("[camra]\nfps = 1", "did you mean 'camera'"),
        ("fps = 1", r"under \[camera\]"),
        ("[camera]\nfps = -1", "camera.fps = -1"),
        ("[camera]\nfps = nan", "camera.fps"),
        ("[camera]\nfps = true", "camera.fps"),
        ("[camera]\nkind = 'usb'", "'genicam'"),
        ("[camera]\nkind = 'folder'", "needs a path"),
        ("[camera]\nexposure_us = 'auto'", "keep"),
        ("[camera]\nfps = 29,97", "line 2"),
        ("[camera]\ntimezone = 'JST'", "Asia/Tokyo"),
        ("[vision]\nmasks_px = [0, 0, 10, 10]", "vision.masks_px"),
        ("[vision]\nmasks_px = [[0, 0, 10]]", "x, y, width, height"),
        ("camera = 'genicam'", r"write \[camera\]"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(RigdError, match=message):
        load_settings(tmp_path / "a.toml")


@pytest.mark.parametrize(
    "text",
    [
        "a = " + "[" * 2000 + "]" * 2000,
        "a = " + "{a = " * 2000,
        "a" + ".a" * 30_000 + " = 1",
        "[camera]\nfps" + ".a" * 190 + " = 1",
        "k" * 60_000 + " = 1",
        f"[{'k' * 60_000}]\n" * 2,
        "[camera]\nfps = " + "9" * 60_000,
        "[camera]\nfps = 0x" + "f" * 60_000,
        f"[camera]\ntimezone = '{'z/' * 30_000}z'",
        f"[store]\npath = '{'p' * 60_000}'",
        '[store]\npath = "a\\u0000"',
        None,  # 4 GB
    ],
    ids=range(12),
)
def test_monstrous_settings_get_one_short_line(tmp_path, text):
    with (tmp_path / "a.toml").open("w") as file:
        file.write(text) if text else file.truncate(4 << 30)
    with pytest.raises(RigdError, match=r"^.{10,600}$"):
        load_settings(tmp_path / "a.toml")


@pytest.mark.parametrize("name", ["UTC", "Asia/Tokyo", "-23:59"])
@pytest.mark.parametrize("text", ["0001-01-01", "9999-12-31T23:59:59", "0001-01-01T00:00+14:00"])
def test_the_calendars_ends_may_limit_a_selection_but_time_no_frame(text, name):
    assert format_time(parse_limit(text, zone(name)), zone(name))[:2] in ("18", "19", "21", "22")
    with pytest.raises(RigdError, match="1900 to 2199"):
        parse_time(text, zone(name))


def test_settings_saved_by_notepad_are_read_and_paths_start_beside_them(tmp_path):
    (tmp_path / "a.toml").write_text('[store]\r\npath = "雪.db"\r\n', encoding="utf-8-sig")
    assert load_settings(tmp_path / "a.toml").store.path == tmp_path / "雪.db"
    (tmp_path / "a.toml").write_text("")
    assert load_settings(tmp_path / "a.toml").store.path == tmp_path / "rigd.db"


@given(st.integers(0, 4 * 10**15), st.sampled_from(["UTC", "Europe/Helsinki", "-03:30"]))
def test_a_time_comes_back_from_its_text(time_us, name):
    assert parse_time(format_time(time_us, zone(name))) == time_us


@given(
    st.integers(0, 4 * 10**15),
    st.sampled_from(["%Y%m%dT%H%M%S.%f.png", "cam2_%Y-%m-%d_%H-%M-%S_%f.tif", "%Y%m%d%H%M%S%f"]),
)
def test_a_time_comes_back_from_a_name(time_us, pattern):
    assert time_in_name(to_datetime(time_us).strftime(pattern)) == time_us
