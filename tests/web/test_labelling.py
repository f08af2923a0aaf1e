"""Review, in Chromium."""

import pytest
from playwright.sync_api import expect

from rigd.classes import LABELS
from rigd.web import review, site
from tests.rig import until
from tests.web.serving import PHONE

pytestmark = pytest.mark.usefixtures("snowfall")

CHOSEN = "#grid [aria-current]"


def chosen_id(page):
    return int(page.get_attribute(CHOSEN, "data-id"))


def shown_ids(page):
    return page.eval_on_selector_all("#grid figure", "all => all.map(one => +one.dataset.id)")


def press(page, keys):
    for key in keys:
        if not page.evaluate("chosen => !!document.querySelector(chosen)", CHOSEN):
            page.wait_for_selector(CHOSEN)  # which costs several times as much
        page.keyboard.press(key)


def labels(season):
    return {id_: label for id_, label, _ in season.reviews}


def test_keys_label_move_and_undo(open_page, url, snowfall):
    page = open_page(f"{url}/review")
    ids = shown_ids(page)
    press(page, ("s", "G", "Control+s", "ArrowLeft", "3", "ArrowRight", "1", "r"))
    expect(page.locator("#saved")).to_have_text("All saved")
    given = {ids[0]: "snowflake", ids[1]: "unusable", ids[3]: "snowflake", ids[4]: "raindrop"}
    assert labels(snowfall) == given
    assert set(page.locator("button[data-label]").all_inner_texts()) >= {
        f"{label[0].upper()} {label.capitalize()}" for label in LABELS
    }

    press(page, ("z", "z", "Backspace"))
    expect(page.locator("#graupel-count")).to_have_text("1")
    expect(page.locator(f"{CHOSEN} b")).to_have_text("graupel")
    assert chosen_id(page) == ids[1]
    press(page, "s" * 59)
    expect(page.locator("#snowflake-count")).to_have_text("60")
    expect(page.locator("#end")).to_be_visible()


@pytest.mark.parametrize("queue", ["uncertain", "random"])
def test_two_browsers_label_different_crops(open_page, url, snowfall, queue):
    pages = [open_page(f"{url}/review?queue={queue}") for _ in range(2)]
    for page in pages * 20:
        press(page, "g")
    for page in pages:
        expect(page.locator("#saved")).to_have_text("All saved")
    assert len(snowfall.reviews) == 40


def test_a_window_that_leaves_gives_its_crops_back(open_page, url, client):
    page = open_page(f"{url}/review")
    first = shown_ids(page)
    with page.expect_request("**/review/leave"):
        page.click("nav >> text=Models")
    until(lambda: first[0] in shown_ids(open_page(f"{url}/review")))


def test_the_later_of_two_labels_is_told_and_undo_goes_on(open_page, url, snowfall):
    page = open_page(f"{url}/review")
    ids = shown_ids(page)
    snowfall.review([ids[1]], "graupel")
    press(page, "sss")
    notice = page.locator("#notices p")
    expect(notice).to_contain_text("another window has labelled that crop graupel")
    expect(page.locator(f"[data-id='{ids[1]}'] b")).to_have_text("graupel")
    press(page, "zz")
    expect(page.locator("#snowflake-count")).to_have_text("0")
    until(lambda: labels(snowfall) == {ids[1]: "graupel"})

    notice.get_by_text("Show it").click()
    press(page, "s")
    until(lambda: labels(snowfall) == {ids[1]: "snowflake"})
    notice.get_by_text("Dismiss").click()
    expect(notice).to_have_count(0)


def test_labels_wait_for_the_network_even_in_a_later_window(open_page, url, snowfall):
    page = open_page(f"{url}/review")
    ids = shown_ids(page)
    page.context.set_offline(True)
    press(page, "sg")
    expect(page.locator("#waiting")).to_contain_text("2 labels are not confirmed yet: no answer")
    press(page, "u")
    expect(page.locator("#waiting")).to_contain_text("3 labels")
    expect(page.locator("[data-waiting]")).to_have_count(3)
    page.context.set_offline(False)
    expect(page.locator("#saved")).to_have_text("All saved")
    expect(page.locator("#waiting")).to_be_hidden()
    assert labels(snowfall) == dict(zip(ids, ("snowflake", "graupel", "unusable"), strict=False))

    page.context.set_offline(True)
    press(page, "gg")
    later = page.context.new_page()
    page.close()
    later.context.set_offline(False)
    later.goto(f"{url}/review?queue=random")
    expect(later.locator("#graupel-count")).to_have_text("3")


def test_labels_wait_for_a_locked_database(open_page, url, snowfall, monkeypatch):
    monkeypatch.setattr(site, "LOCK_WAIT_S", 0.05)
    page = open_page(f"{url}/review")
    with snowfall.database.write():
        press(page, "sgs")
        expect(page.locator("#waiting")).to_contain_text("database is locked")
    expect(page.locator("#saved")).to_have_text("All saved")
    assert len(snowfall.reviews) == 3


def test_a_label_whose_answer_is_lost_is_never_called_unsaved(open_page, url, snowfall):
    def stall(route):
        route.fetch()
        route.abort("timedout")

    page = open_page(f"{url}/review")
    page.route("**/review/label", stall, times=1)
    press(page, "g")
    expect(page.locator("#saved")).to_have_text("All saved")
    expect(page.locator("#notices p")).to_have_count(0)
    assert len(snowfall.reviews) == 1
    press(page, "z")
    until(lambda: not snowfall.reviews)


def test_a_phone_labels_only_the_crop_that_it_shows_and_once(open_page, url, snowfall):
    page = open_page(f"{url}/review", PHONE)
    page.clock.install()
    page.clock.pause_at(2**32)
    page.tap("#grid figure >> nth=3")
    tapped, button = chosen_id(page), page.locator("button[data-label=graupel]")
    page.evaluate("scrollTo(0, 9999)")
    for seen in (page.locator("#stage svg"), button):
        expect(seen).to_be_in_viewport(ratio=1)
    assert page.inner_html("#stage svg") == page.inner_html(f"{CHOSEN} svg")
    box = button.bounding_box()
    for _ in range(2):
        page.touchscreen.tap(box["x"] + 9, box["y"] + 9)
        page.clock.run_for(350)
    expect(page.locator("#saved")).to_have_text("All saved")
    assert snowfall.reviews == [(tapped, "graupel", "uncertain")]
    expect(button).to_be_enabled()


def test_the_oldest_label_can_be_reached_and_put_right(open_page, url, season):
    ids = season.snow(100, 350)
    season.picture()
    season.review(ids, "snowflake", when_us=2)
    season.review(ids[:1], "snowflake", when_us=1)
    page, seen = open_page(f"{url}/review?queue=labelled"), []
    for _ in range(len(ids) // review.LABELS_A_PAGE):
        seen += shown_ids(page)
        with page.expect_navigation():
            page.click("text=Older")
    assert sorted(seen + shown_ids(page)) == ids
    page.click("#grid figure >> nth=-1")
    press(page, "g")
    until(lambda: labels(season)[ids[0]] == "graupel")


def test_speed_and_other_sightings_are_shown_except_for_random_labels(open_page, url, snowfall):
    snowfall.sql("UPDATE particles SET confidence = 0.5 WHERE id = 1")
    page = open_page(f"{url}/review")
    expect(page.locator("#details")).to_contain_text("Fell at 1.0 m/s")
    expect(page.locator("#details figure")).to_have_count(1)
    for queue in ("random", "labelled"):
        page.goto(f"{url}/review?queue={queue}")
        expect(page.locator("#details")).to_contain_text("Judge the picture alone")
        press(page, "s")
        expect(page.locator("#saved")).to_have_text("All saved")
    said = page.inner_text(".calibration")
    for path in ("/events", "/event"):
        page.goto(url + path)
        expect(page.locator(".calibration")).to_have_text(said)
    assert "you have given 1" in said
