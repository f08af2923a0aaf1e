"""Models: train one, put an earlier one back, and apply the one in service to earlier snow."""

from typing import Any

from flask import Blueprint, render_template
from markupsafe import Markup

from rigd.classes import LABELS
from rigd.learning import history
from rigd.learning.examples import FEWEST_FAIR_PER_CLASS, FEWEST_PER_CLASS, labels_short
from rigd.store.latest import reclassified_share
from rigd.web.bodies import Body
from rigd.web.site import site

views = Blueprint("models", __name__)

Accepted = tuple[dict[str, Any], int]


class _Chosen(Body):
    id: str


@views.get("/models")
def page() -> str:
    return render_template("models.html", training=Markup(training()), kept=Markup(kept()))


@views.get("/models/training")
def training() -> str:
    """What it takes to train, and how the last training went."""
    counts, job = site().count_labels(), site().jobs.latest
    drawn = {label: counts["random", label] for label in LABELS}
    given = {label: counts["uncertain", label] + drawn[label] for label in LABELS}
    return render_template(
        "models/training.html",
        to_train=labels_short(given),
        to_compare=labels_short(drawn, FEWEST_FAIR_PER_CLASS),
        fewest=FEWEST_PER_CLASS,
        fewest_fair=FEWEST_FAIR_PER_CLASS,
        is_busy=site().jobs.is_busy,
        job=job if job and job.command == "train" else None,
    )


@views.get("/models/kept")
def kept() -> str:
    job, done = site().jobs.latest, 0.0
    job = job if job and job.command == "reclassify" else None
    if job and job.is_running:
        with site().turn() as database, database.read() as connection:
            done = reclassified_share(connection, job.began_us)
    return render_template(
        "models/kept.html",
        models=history.earlier_models(site().settings.model_path),
        is_busy=site().jobs.is_busy,
        job=job,
        done=done,
    )


@views.post("/models/train")
def train() -> Accepted:
    Body.of_request()
    site().jobs.start("train", str(site().settings.store.path.absolute()))
    return {}, 202


@views.post("/models/apply")
def apply() -> Accepted:
    Body.of_request()
    site().jobs.start("reclassify", f"--db={site().settings.store.path.absolute()}")
    return {}, 202


@views.post("/models/stop")
def stop() -> Accepted:
    Body.of_request()
    site().jobs.stop()
    return {}, 202


@views.post("/models/put-back")
def put_back() -> dict[str, Any]:
    chosen, jobs = _Chosen.of_request(), site().jobs
    jobs.check_idle()
    history.put_back(site().settings.model_path, chosen.id)
    jobs.latest = None  # what it said is no longer of the model in service
    return {}
