"""Now: the latest frame, the daemon's health, the last hour and the newest crops.

Each is a part that the page fetches again at its own pace.
"""

from collections.abc import Callable

import cv2
import numpy as np
from flask import Blueprint, abort, render_template
from markupsafe import Markup

from rigd.daemon.health.status import read_preview
from rigd.products.overview import read_minutes, totals
from rigd.store import queues
from rigd.store.database import StoreError
from rigd.store.exclusions import read_exclusions
from rigd.store.latest import latest_sharpness
from rigd.times import MINUTE_US, SECOND_US, Span, now_us
from rigd.web.charts import chart
from rigd.web.site import UpgradingError, site
from rigd.web.tiles import data_uri

views = Blueprint("now", __name__)

STALE_AFTER_US = 5 * SECOND_US
NEWEST_CROPS = 12
RATE_OVER_US = 5 * MINUTE_US
# Sharpness is that of the last few seconds, or of as many more as it takes to be steady.
FOCUS_OVER_US, FOCUS_AT_MOST_US, STEADY_FROM, MOST_SIGHTINGS = 5 * SECOND_US, MINUTE_US, 200, 10_000
JPEG_QUALITY = 90  # keeps edges as sharp as they are, in a third of a PNG's bytes


@views.get("/")
def page() -> str:
    return render_template("now.html", **{name: Markup(part(name)) for name in _PARTS})


@views.get("/now/<name>")
def part(name: str) -> str:
    if name not in _PARTS:
        abort(404, f"there is no such part: choose from {', '.join(_PARTS)}")
    try:
        return _PARTS[name]()
    except StoreError:
        return render_template("now/unreadable.html", why="no database to read")
    except UpgradingError as error:
        return render_template("now/unreadable.html", why=str(error))


def _verdict() -> str:
    """A database that no camera has ever written to is no cause for alarm."""
    health = site().health()
    is_sound = health.disk_free_mb is not None or not site().settings.store.path.exists()
    is_idle = health.state == "stopped" and health.last_frame_us is None and is_sound
    return render_template("now/verdict.html", health=health, is_idle=is_idle)


def _health() -> str:
    return render_template("now/health.html", health=site().health())


def _picture() -> str:
    preview = read_preview(site().settings.store.path)
    if preview is None:
        return render_template("now/picture.html", preview=None)
    pixels = np.frombuffer(preview.pixels, np.uint8).reshape(preview.height, preview.width)
    _, jpeg = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))
    return render_template(
        "now/picture.html",
        preview=preview,
        uri=data_uri("jpeg", jpeg.tobytes()),
        is_stale=now_us() - preview.time_us > STALE_AFTER_US,
    )


def _focus() -> str:
    last_frame_us = site().health().last_frame_us or now_us()
    with site().turn() as database, database.read() as connection:
        seen = latest_sharpness(connection, MOST_SIGHTINGS)
    seen = seen[seen["time_us"] > last_frame_us - FOCUS_AT_MOST_US]
    count = max(int((seen["time_us"] > last_frame_us - FOCUS_OVER_US).sum()), STEADY_FROM)
    values = seen["sharpness"][:count]
    return render_template(
        "now/focus.html", sharpness=np.median(values) if len(values) else None, count=len(values)
    )


def _hour() -> str:
    until_us = (now_us() // MINUTE_US + 1) * MINUTE_US
    hour = Span(until_us - 60 * MINUTE_US, until_us)
    with site().turn_to_count() as database:
        minutes = read_minutes(database, site().settings, hour)
        with database.read() as connection:
            excluded = read_exclusions(connection, hour)
    return render_template(
        "now/hour.html",
        chart=chart(minutes, hour, excluded, most_ticks=4),
        hour=totals(minutes),
        lately=totals(minutes[minutes["time_us"] >= until_us - RATE_OVER_US]),
    )


def _crops() -> str:
    with site().turn() as database, database.read() as connection:
        crops = queues.newest(connection, NEWEST_CROPS)
    return render_template("now/crops.html", crops=crops)


_PARTS: dict[str, Callable[[], str]] = {
    "verdict": _verdict,
    "picture": _picture,
    "focus": _focus,
    "health": _health,
    "hour": _hour,
    "crops": _crops,
}
