"""Review: label crops, undo, and train."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

import numpy as np
from flask import Blueprint, abort, render_template, request
from markupsafe import Markup
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from rigd.classes import LABELS, UNUSABLE
from rigd.learning.examples import FEWEST_PER_CLASS
from rigd.store import queues, reviews
from rigd.store.reviews import Change, Queue, Review
from rigd.web.site import site

views = Blueprint("review", __name__)

CROPS_A_BATCH, MOST_CROPS = 24, 200
GOOD_PER_CLASS = 50

ParticleId = Annotated[int, Field(ge=0, lt=2**63)]


def _known(label: str) -> str:
    if label not in (known := (*LABELS, UNUSABLE)):
        raise ValueError(f"choose from {', '.join(known)}")
    return label


class _Wanted(BaseModel):
    queue: Literal[Queue, "labelled"] = "uncertain"
    count: Annotated[int, Field(ge=1, le=MOST_CROPS)] = CROPS_A_BATCH


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    @classmethod
    def of_request(cls) -> Self:
        """Only JSON, which no form on another site can send."""
        if not request.is_json:
            abort(415, "send JSON, with Content-Type: application/json")
        return cls.model_validate_json(request.get_data())


class _Label(_Body):
    particle_id: ParticleId
    label: Annotated[str, AfterValidator(_known)]
    queue: Queue


class _Undo(_Body):
    particle_id: ParticleId
    before: Review | None
    after: Review

    @model_validator(mode="after")
    def _goes_back(self) -> Self:
        if self.before and not (
            _known(self.before.label) and 0 <= self.before.time_us < self.after.time_us
        ):
            raise ValueError("the label to go back to must be the older one")
        return self


@views.get("/review")
def page() -> str:
    return render_template(
        "review.html",
        queue=_Wanted.model_validate(request.args.to_dict()).queue,
        batch=CROPS_A_BATCH,
        most=MOST_CROPS,
        crops=Markup(crops()),
        progress=Markup(progress()),
    )


@views.get("/review/crops")
def crops() -> str:
    wanted = _Wanted.model_validate(request.args.to_dict())
    with site().turn() as database, database.read() as connection:
        if wanted.queue == "random":
            found = queues.drawn_at_random(connection, wanted.count, np.random.default_rng())
        elif wanted.queue == "uncertain":
            found = queues.least_certain(connection, wanted.count)
        else:
            found = queues.last_labelled(connection, MOST_CROPS)
    return render_template("review/crops.html", crops=found, queue=wanted.queue)


@views.get("/review/progress")
def progress() -> str:
    """How many labels there are, what to do next, and how the last training went."""
    with site().turn() as database, database.read() as connection:
        counts = reviews.count_labels(connection)
    totals: Counter[str] = Counter()
    for (_, label), count in counts.items():
        totals[label] += count

    def short_of(goal: int, have: dict[str, int]) -> dict[str, int]:
        return {label: goal - have[label] for label in LABELS if have[label] < goal}

    drawn = {label: counts["random", label] for label in LABELS}
    return render_template(
        "review/progress.html",
        totals=totals,
        drawn=drawn,
        to_train=short_of(FEWEST_PER_CLASS, totals),
        to_train_well=short_of(GOOD_PER_CLASS, totals),
        trainer=site().trainer,
        db=site().settings.store.path,
    )


@views.post("/review/label")
def label() -> dict[str, Any]:
    """Answers with the body that undoes it."""
    asked = _Label.of_request()
    with site().turn() as database:
        return reviews.give_label(database, asked.particle_id, asked.label, asked.queue)._asdict()


@views.post("/review/undo")
def undo() -> dict[str, Any]:
    asked = _Undo.of_request()
    with site().turn() as database:
        reviews.undo(database, Change(asked.particle_id, asked.before, asked.after))
    return {}


@views.post("/review/train")
def train() -> tuple[dict[str, Any], int]:
    _Body.of_request()
    site().trainer.start()
    return {}, 202
