"""The page, in Chromium: how soon each view of a season is there, and what it costs the daemon."""

import itertools
import shutil
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page

from benchmarks.figures import Figure, report
from benchmarks.live import LOOP_FRAMES
from benchmarks.material import cpu_s, memory_mb, recording, scratch
from benchmarks.season_database import season
from tests.rig import Rig, one
from tests.web.serving import DESK, Server, chromium

LABELS, LIVE_S = 200, 60
LOADED_MS = "performance.getEntriesByType('navigation')[0].loadEventStart"


def measure() -> Iterator[Figure]:
    with chromium() as browser:
        with scratch() as folder:
            yield from _season(browser, Path(shutil.copy(season(), folder)))
        with scratch() as folder:
            yield _live(browser, folder)


def _season(browser: Browser, db: Path) -> Iterator[Figure]:
    page = browser.new_page(**DESK)
    with Server("--db", db) as server:
        times_s = _label(page, server.url)
        at_once_s = _load_s(page, f"{server.url}/events")
        largest = max(page.locator("tbody tr").all(), key=_particles)
        largest_path = largest.locator("a").get_attribute("href")
        report_s = _load_s(page, server.url + largest_path.replace("/event", "/report.png"))
    measured = f"{statistics.median(times_s):.3f} s; at worst {max(times_s):.2f} s"
    yield Figure("Page: a label saved and counted, on the season", measured)
    yield Figure("Page: Events, straight after a random label", f"{at_once_s:.2f} s")
    yield Figure("Page: the largest event's report", f"{report_s:.2f} s")
    views = {
        "Now": "/",
        "Events": "/events",
        "the largest event": largest_path,
        "Models": "/models",
        "Review, labelled": "/review?queue=labelled",
        "Review, least certain": "/review",
        "Review, random": "/review?queue=random",
    }
    for name, path in views.items():
        with Server("--db", db) as server:  # a new one each time, for a true first request
            first_s, *later_s = (_load_s(page, server.url + path) for _ in range(6))
            page.goto("about:blank")
            measured = (
                f"{first_s:.2f} s at first, then {statistics.median(later_s):.2f} s;"
                f" {memory_mb(server.process.pid):.0f} MB"
            )
        worst_s = max(first_s, statistics.median(later_s))
        work = f"Page: {name} (season, {LABELS} labels)"
        yield Figure(work, measured, "< 0.5 s", worst_s < 0.5)


def _particles(row: Locator) -> int:
    return sum(int(cell.replace(",", "")) for cell in row.locator(".count").all_inner_texts())


def _label(page: Page, url: str) -> list[float]:
    page.goto(f"{url}/review?queue=random")
    times_s = []
    for key in itertools.islice(itertools.cycle("sg"), LABELS):
        page.wait_for_selector("#grid [aria-current]")
        with page.expect_request_finished(lambda request: request.url.endswith("/label")) as saved:
            page.keyboard.press(key)
        times_s.append(saved.value.timing["responseEnd"] / 1000)
    return times_s


def _load_s(page: Page, url: str) -> float:
    """By the browser's clock, from asking until all is loaded, pictures too."""
    assert page.goto(url).ok
    return page.evaluate(LOADED_MS) / 1000


def _live(browser: Browser, folder: Path) -> Figure:
    """The browser shares the machine here, which on a roof it would not."""
    frames = recording(folder / "frames", 50, LOOP_FRAMES)
    camera = {"kind": "replay", "path": frames, "loop": True, "fps": 30}
    with Rig(folder, camera) as rig, Server("--config", rig.config) as server:
        rig.stores_more(60)
        now, review = browser.new_page(**DESK), browser.new_page(**DESK)
        start = rig.health
        time.sleep(LIVE_S)  # shows whether something else on the machine costs frames
        before = rig.health
        cpu_before_s, began_s = cpu_s(server.process.pid), time.monotonic()
        now.goto(server.url)
        review.goto(f"{server.url}/review")
        while time.monotonic() - began_s < LIVE_S:
            review.keyboard.press("s")
            review.wait_for_timeout(1000)
        cores = (cpu_s(server.process.pid) - cpu_before_s) / (time.monotonic() - began_s)
        pressed_s = time.monotonic()
        review.wait_for_selector("text=All saved", timeout=300_000)
        lag_s = time.monotonic() - pressed_s
        after, labels = rig.health, one(rig.db, "SELECT count(*) FROM reviews")
        assert now.is_visible(".frame")
        assert labels > LIVE_S / 2
    dropped = after.dropped - before.dropped
    return Figure(
        "Page: Now open and a label a second, beside 30 fps of 50 particles",
        f"{dropped} dropped of {after.analysed - before.analysed + dropped:,}"
        f" ({before.dropped - start.dropped} with no page open);"
        f" `rigd web` takes {cores:.0%} of a core; all {labels} labels saved {lag_s:.0f} s after",
        "no drops",
        not dropped,
    )


if __name__ == "__main__":
    report(measure())
