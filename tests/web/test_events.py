"""Events, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from rigd.web import events
from tests.handmade import at
from tests.web.serving import PHONE

DAY = 86_400
ROWS = "#events tbody tr"


@pytest.fixture
def days(season):
    """A minute of snow at noon on each of five days, and none observed between."""
    for day in range(5):
        season.run(day * DAY + 600, day * DAY + 720, analysed=0.5 if day == 3 else 1)
        season.snow(day * DAY + 600, day * DAY + 660, volume_m3=1e-4)
    season.tally()
    return season


@pytest.fixture
def storm(season):
    """Three hours, of which graupel takes over at 13:47."""
    season.run(600, 10_800).snow(0, 6420, every_s=5, volume_m3=1e-4)
    season.snow(6420, 10_800, "graupel", every_s=5, volume_m3=1e-4)
    season.tally()
    return season


def follow(page, selector):
    with page.expect_navigation():
        page.click(selector)


def days_listed(page):
    return [int(text[8:10]) for text in page.locator(f"{ROWS} a").all_inner_texts()]


def test_the_season_has_totals_a_filter_and_pages_both_ways(open_page, url, days, monkeypatch):
    monkeypatch.setattr(events, "EVENTS_A_PAGE", 2)
    page = open_page(f"{url}/events")
    total_mm = sum(days.events().columns["accumulation_mm"])
    expect(page.locator("#season .figures p").first).to_contain_text(f"{total_mm:.2f} mm")
    expect(page.locator("#season .legend .key")).to_have_text(["poor view", "not observed"])
    expect(page.locator(".meanings")).to_contain_text("Under five minutes long")
    for link, listed in (("Older", [19, 18]), ("Older", [17]), ("Newer", [19, 18])):
        follow(page, f"text={link}")
        assert days_listed(page) == listed

    page.get_by_label("First day").fill("2027-01-18")
    page.get_by_label("Last day").fill("2027-01-20")
    follow(page, "button:text('Show')")
    assert days_listed(page) == [20, 19]
    follow(page, "text=Older")
    assert days_listed(page) == [18]


def test_a_phone_gets_ends_counts_and_the_event_that_is_still_going(open_page, url, days, daemon):
    daemon.says(last_frame_us=at(4 * DAY + 719))
    page = open_page(f"{url}/events", PHONE)
    expect(page.locator(ROWS, has_text="still going")).to_contain_text("2027-01-21 12:10 to 12:10")
    expect(page.locator("[data-name=snowflakes]").first).to_have_text("60", use_inner_text=True)
    expect(page.locator("[data-name=snowflakes]").first).to_be_visible()
    daemon.says(state="stopped")
    page.reload()
    expect(page.locator(ROWS, has_text="still going")).to_have_count(0)


def test_the_change_to_graupel_is_read_to_the_minute(open_page, url, storm):
    page = open_page(f"{url}/event")
    (mm,) = storm.events().columns["accumulation_mm"]
    assert float(page.inner_text("#accumulation").split()[0]) == pytest.approx(mm, abs=0.05)
    expect(page.locator("#leaders")).to_contain_text("snowflake from 12:00, graupel from 13:47")
    width = page.locator(".plot").bounding_box()["width"]
    page.click(".plot", position={"x": width * 107.5 / 180, "y": 50})
    expect(page.locator(".reading")).to_have_text(re.compile(r"13:47: \S+ mm/h · 12 graupel$"))
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".reading")).to_have_text(re.compile(r"13:46: \S+ mm/h · 12 snowflake$"))
    page.get_by_label("To the minute").check()
    expect(page.locator(".fine >> text=13:50")).to_be_in_viewport()


def test_a_stretch_is_dragged_excluded_and_restored(open_page, url, storm):
    page = open_page(f"{url}/event?since=2027-01-17")
    before, plot = page.inner_text("#counts"), page.locator(".plot").bounding_box()
    page.mouse.move(plot["x"] + plot["width"] * 30.5 / 180, plot["y"] + 50)
    page.mouse.down()
    page.mouse.move(plot["x"] + plot["width"] * 39.5 / 180, plot["y"] + 50)
    page.mouse.up()
    page.keyboard.type("brushing <b>snow</b> off")
    follow(page, "button:text('Exclude')")
    expect(page.locator("#exclusions")).to_contain_text("brushing <b>snow</b> off")
    expect(page.locator("#exclusions")).to_contain_text("12:30:00 to 2027-01-17 12:40:00")
    expect(page.locator("#counts")).to_contain_text(f"{(6420 - 600) // 5:,} snowflakes")
    follow(page, "text=Restore")
    assert page.inner_text("#counts") == before

    page.click("text=Exclude a stretch")
    page.get_by_label("Reason").fill("a test")
    follow(page, "button:text('Exclude')")
    expect(page.locator("main")).to_contain_text("There is no event in that time")
    follow(page, "text=Restore")
    expect(page.locator(ROWS)).to_have_count(1)
