from tests.rig import until
from tests.web.firefox import FIREFOX, firefox

FITS = "document.documentElement.scrollWidth <= innerWidth"


def test_the_main_views_work_in_firefox(require, url, snowfall, daemon, tmp_path):
    require(FIREFOX, "Firefox")
    with firefox(tmp_path / "profile") as browser:
        browser.ask("Navigate", url=url)
        daemon.says(warnings=["the window is frosted"])
        browser.waits_for("#verdict", "The window is frosted")
        browser.click(".frame")
        assert browser.evaluate("document.querySelector('.viewport').scrollLeft") > 0
        assert browser.evaluate(FITS)

        browser.click("nav [href='/events']")
        browser.waits_for("#events", "33.3%")
        assert browser.evaluate(FITS)
        browser.click("#events a")
        browser.click(".plot")
        browser.waits_for(".reading", "40 snowflake · 20 graupel")
        browser.click("#exclusions summary")
        browser.click("[name=reason]")
        browser.type("a test")
        browser.click("#exclude button")
        browser.waits_for(".exclusion", "a test")
        browser.click("[data-restore]")
        browser.waits_for("#events", "33.3%")

        browser.click("nav [href='/review']")
        browser.type("sgrz")
        browser.click("button[data-label=unusable]")
        browser.waits_for("#unusable-count", "1")
        until(lambda: len(snowfall.reviews) == 3)
        assert {label for _, label, _ in snowfall.reviews} == {"snowflake", "graupel", "unusable"}
        browser.waits_for("#details", "2027-01-17")
        assert browser.evaluate(FITS)

        browser.click("nav [href='/models']")
        browser.waits_for("#models", "In service")
