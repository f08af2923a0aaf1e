import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.errors import RigdError
from rigd.settings import load_settings
from rigd.times import format_time, parse_time, time_in_name, to_datetime, zone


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
