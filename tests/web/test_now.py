"""Now, in Chromium."""

import re
import sqlite3
from contextlib import closing

import numpy as np
from playwright.sync_api import expect

from rigd.web import now
from tests.handmade import at
from tests.rig import Rig
from tests.web.serving import PHONE

SET_HIDDEN = """hidden => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def next_frame(page):
    page.wait_for_function(
        "old => document.querySelector('.frame img').src !== old",
        arg=page.get_attribute(".frame img", "src"),
    )


def test_a_replayed_database_is_no_alarm_and_a_stopped_rig_is(open_page, url, snowfall):
    snowfall.sql("UPDATE runs SET fingerprint = 'a recording'")
    page = open_page(url)
    expect(page.locator("#verdict .neutral")).to_contain_text("To record, start rigd run")
    snowfall.sql("UPDATE runs SET fingerprint = NULL")
    expect(page.locator("#verdict .critical")).to_contain_text("systemctl restart rigd")
    page.click("text=See the events")
    expect(page.locator("#events tbody tr")).to_have_count(1)


def test_an_empty_folder_is_not_well_and_a_lock_is_no_loss(open_page, url, season, tmp_path):
    (folder := tmp_path / "in").mkdir()
    with Rig(tmp_path, {"kind": "folder", "path": folder}, season.path):
        verdict = open_page(url).locator("#verdict .warning")
        expect(verdict).to_contain_text("Waiting for the first frame")
        with closing(sqlite3.connect(season.path)) as user:
            user.execute("BEGIN EXCLUSIVE")
            expect(verdict).to_contain_text("Writes are delayed, and nothing is lost yet")
            expect(verdict).not_to_contain_text("unrecorded")


def test_hold_during_a_blip_does_not_keep_the_alarm_up(open_page, url, daemon):
    page = open_page(url)
    page.context.set_offline(True)
    expect(page.locator("#lost")).to_be_visible()
    page.check("#hold")
    page.context.set_offline(False)
    expect(page.locator("#lost")).to_be_hidden()
    expect(page.locator("#picture")).not_to_have_attribute("data-stale", "")


def test_a_tab_that_returns_to_a_dead_link_shows_nothing_as_live(open_page, url, daemon):
    page = open_page("about:blank")
    page.clock.install()
    page.goto(url)
    page.route("**/now/*", lambda _: None)  # neither answered nor refused
    page.evaluate(SET_HIDDEN, True)
    page.clock.pause_at(2**32)
    page.evaluate(SET_HIDDEN, False)
    assert not page.is_visible("text=All is well")
    assert page.locator("[data-every-s]:not([data-stale])").count() == 0
    page.clock.run_for(1200)
    assert page.is_visible("#lost")


def test_a_click_counts_though_the_frame_changes_under_it(open_page, url, daemon):
    page = open_page(url)
    page.hover(".frame")
    page.mouse.down()
    next_frame(page)
    page.mouse.up()
    expect(page.locator("#zoom")).to_be_checked()
    place = "document.querySelector('.viewport').scrollLeft"
    zoomed_to = page.evaluate(place)
    next_frame(page)
    assert page.evaluate(place) == zoomed_to > 0


def test_a_phone_can_be_focused_by(open_page, url, season, daemon):
    """Single sightings scatter by 0.1, as they do through the depth of the view."""
    ids = season.snow(0, 20, every_s=0.01)
    values = np.random.default_rng(0).normal(0.3, 0.1, len(ids)).tolist()
    season.sql("UPDATE particles SET sharpness = ? WHERE id = ?", *zip(values, ids, strict=True))
    daemon.says(last_frame_us=at(20))
    page = open_page(url, PHONE)
    assert page.locator(".frame text").bounding_box()["height"] >= 12
    page.tap(".frame")
    for seen in ("#focus b", ".viewport", "header >> text=UTC"):
        expect(page.locator(seen)).to_be_in_viewport(ratio=0.99)
    for last_id in range(2000, 1000, -200):
        season.sql("DELETE FROM particles WHERE id > ?", (last_id,))
        daemon.says(last_frame_us=at(last_id / 100))
        shown = re.search(r"<b>(.*)</b>", page.request.get(f"{url}/now/focus").text())[1]
        assert shown in ("0.29", "0.30", "0.31")


def test_it_shows_the_rate_and_what_is_not_clear(open_page, url, season, daemon, monkeypatch):
    season.snow(0, 600, every_s=0.5, seen=3, volume_m3=1e-4)
    monkeypatch.setattr(now, "now_us", lambda: at(599))
    daemon.unclear = [[0, 0, 640, 480]]
    daemon.says(clear_share=0.75)
    page = open_page(url)
    expect(page.locator("#rate")).to_contain_text(f"{season.series()['rate_mm_h'][5:].mean():.1f}")
    expect(page.locator("#clear")).to_have_text("75.0% clear")
    frame, unclear = (page.locator(one).bounding_box() for one in (".frame", ".frame .unclear"))
    assert round(frame["width"] / unclear["width"], 1) == 2
