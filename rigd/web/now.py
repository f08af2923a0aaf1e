"""Now: the latest frame, the daemon's health, the last hour and the newest crops.

Each is a part that the page fetches again at its own pace.
"""

import statistics
from collections.abc import Callable

import cv2
import numpy as np
from flask import Blueprint, abort, render_template
from markupsafe import Markup

from rigd.classes import COUNTED_AS
from rigd.daemon.health.status import read_preview
from rigd.products.timeline import read_timeline
from rigd.store import queues
from rigd.store.database import StoreError
from rigd.times import MINUTE_US, SECOND_US, Span, now_us
from rigd.weather.shares import graupel_share
from rigd.web.site import site
from rigd.web.tiles import data_uri

views = Blueprint("now", __name__)

STALE_AFTER_US = 5 * SECOND_US
NEWEST_CROPS = 12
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
        return render_template("now/unreadable.html")


def _verdict() -> str:
    return render_template("now/verdict.html", health=site().health())


def _health() -> str:
    return render_template("now/health.html", health=site().health())


def _picture() -> str:
    preview = read_preview(site().settings.store.path)
    if preview is None:
        return render_template("now/picture.html", preview=None)
    pixels = np.frombuffer(preview.pixels, np.uint8).reshape(preview.height, preview.width)
    _, jpeg = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))
    particles = preview.particles
    return render_template(
        "now/picture.html",
        preview=preview,
        uri=data_uri("jpeg", jpeg.tobytes()),
        is_stale=now_us() - preview.time_us > STALE_AFTER_US,
        sharpness=statistics.median(row["sharpness"] for row in particles) if particles else None,
    )


def _hour() -> str:
    until_us = (now_us() // MINUTE_US + 1) * MINUTE_US
    with site().turn() as database:
        timeline = read_timeline(
            database, site().settings, Span(until_us - 60 * MINUTE_US, until_us)
        )
    totals = timeline.particles.sum(axis=0)
    return render_template(
        "now/hour.html",
        timeline=timeline,
        tops=timeline.particles.cumsum(axis=1),
        totals=dict(zip(COUNTED_AS, totals, strict=True)),
        share=graupel_share(totals),
    )


def _crops() -> str:
    with site().turn() as database, database.read() as connection:
        crops = queues.newest(connection, NEWEST_CROPS)
    return render_template("now/crops.html", crops=crops)


_PARTS: dict[str, Callable[[], str]] = {
    "verdict": _verdict,
    "picture": _picture,
    "health": _health,
    "hour": _hour,
    "crops": _crops,
}
