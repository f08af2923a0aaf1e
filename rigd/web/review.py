"""Review: crops to label, what else is known of each, and the labels."""

import math
import secrets
from typing import Annotated, Any, Literal

import numpy as np
from flask import Blueprint, abort, render_template, request
from markupsafe import Markup
from pydantic import AfterValidator, BaseModel, Field

from rigd.classes import CLASSES, UNUSABLE
from rigd.store import queues, reviews
from rigd.store.reviews import ChangedSinceError, Queue
from rigd.store.tally import read_fallen_around
from rigd.weather.estimate import Fallen
from rigd.web import models
from rigd.web.bodies import Body
from rigd.web.site import site

views = Blueprint("review", __name__)

CROPS_A_BATCH, MOST_CROPS, LABELS_A_PAGE, MOST_SIGHTINGS = 24, 200, 96, 8

# Each label's keys. People know 1, 2 and 3 by heart, so further classes go on from 4.
KEYS = {row.label: [row.key] for row in CLASSES} | {UNUSABLE: ["u"]}
for digit, name in enumerate([*list(KEYS)[:2], UNUSABLE, *list(KEYS)[2:-1]], start=1):
    KEYS[name].append(str(digit))


def _known(label: str) -> str:
    if label not in KEYS:
        raise ValueError(f"choose from {', '.join(KEYS)}")
    return label


Whole = Annotated[int, Field(gt=-(2**62), lt=2**62)]
WindowName = Annotated[str, Field(max_length=32)]


class _Wanted(BaseModel):
    queue: Literal[Queue, "labelled"] = "uncertain"
    count: Annotated[int, Field(ge=0, le=MOST_CROPS)] = CROPS_A_BATCH
    page: Annotated[int, Field(ge=1, le=10**9)] = 1
    window: WindowName = Field(default_factory=lambda: secrets.token_hex(8))


class _FromWindow(Body):
    window: WindowName


class _Change(_FromWindow):
    number: Whole  # counts up in each window
    particle_id: Whole
    seen_us: Whole
    was: str | None
    label: Annotated[str, AfterValidator(_known)] | None
    queue: Queue


@views.get("/review")
def page() -> str:
    wanted, counts = _Wanted.model_validate(request.args.to_dict()), site().count_labels()
    return render_template(
        "review.html",
        wanted=wanted,
        keys=KEYS,
        pages=math.ceil(counts.total() / LABELS_A_PAGE),
        crops=Markup(_crops(wanted)),
        progress=Markup(progress()),
        training=Markup(models.training()),
    )


@views.get("/review/crops")
def crops() -> str:
    """They are lent to the window that asks, so no two people label the same."""
    return _crops(_Wanted.model_validate(request.args.to_dict()))


@views.post("/review/leave")
def leave() -> dict[str, Any]:
    site().windows.give_back(_FromWindow.of_request().window)
    return {}


@views.get("/review/particle/<int(max=4611686018427387904):particle_id>")
def particle(particle_id: int) -> str:
    """Not for the random queue, whose labels must owe nothing to what the estimate goes by."""
    with site().turn_to_count() as database, database.read() as connection:
        track = queues.whole_track(connection, particle_id) or abort(404, "it has no crop")
        fallen = read_fallen_around(connection, track[0].time_us)
    others = [crop for crop in track if crop.particle_id != particle_id]
    return render_template(
        "review/particle.html",
        others=others[:: math.ceil(len(others) / MOST_SIGHTINGS) or 1],
        speed_m_s=_speed_m_s(fallen, particle_id),
        seen_us=track[0].time_us,
    )


@views.get("/review/progress")
def progress() -> str:
    counts = site().count_labels()
    return render_template(
        "review/progress.html",
        totals={name: counts["uncertain", name] + counts["random", name] for name in KEYS},
        counts=counts,
    )


@views.post("/review/label")
def label() -> dict[str, Any]:
    """Answers with the label that the track now has, which is another's if that came first."""
    asked = _Change.of_request()
    with site().turn() as database:
        window = site().windows[asked.window]
        if asked.number > window.last_change:
            try:
                reviews.give_label(database, **asked.model_dump(exclude={"window", "number"}))
            except ChangedSinceError as error:
                return {"label": error.label}
            window.last_change = asked.number
    return {"label": asked.label}


def _crops(wanted: _Wanted) -> str:
    windows, found = site().windows, []
    with site().turn() as database, database.read() as connection:
        if wanted.queue == "labelled":
            skipped = (wanted.page - 1) * LABELS_A_PAGE
            found = queues.last_labelled(connection, LABELS_A_PAGE, skipped)
        elif wanted.count and wanted.queue == "random":
            random = np.random.default_rng()
            found = queues.drawn_at_random(connection, wanted.count, random, windows.lent())
        elif wanted.count:
            found = queues.least_certain(connection, wanted.count, windows.lent())
        windows.lend(wanted.window, [(c.run_id, c.track) for c in found if not c.reviewed_as])
    return render_template("review/crops.html", crops=found, queue=wanted.queue)


def _speed_m_s(fallen: Fallen | None, particle_id: int) -> float:
    """Its track's; NaN if it has none."""
    if fallen:
        for track in fallen.tracks.of[fallen.tracks.seen["id"] == particle_id]:
            return float(fallen.speed_m_s[track])
    return math.nan
