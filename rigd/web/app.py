"""The Flask application: its views, how it writes values, and how it turns a request down."""

import io
import math
from contextlib import suppress
from pathlib import Path

from flask import Flask, Response, make_response, render_template, request
from jinja2 import StrictUndefined
from pydantic import ValidationError
from werkzeug.exceptions import BadRequest, HTTPException, NotFound, ServiceUnavailable

from rigd.classes import CLASSES, COUNTED_AS, LABELS, UNCLASSIFIED, UNUSABLE
from rigd.errors import RigdError
from rigd.learning.history import earlier_models
from rigd.plots.report import write_report
from rigd.settings import Settings
from rigd.store.coverage import recorded_span
from rigd.store.database import StoreError
from rigd.store.reviews import NoSuchParticleError
from rigd.times import MINUTE_US, SECOND_US, Span, now_us, to_datetime
from rigd.web import downloads, events, marks, metrics, models, now, review, tiles
from rigd.web.guard import MOST_BODY_BYTES, Guard, add_headers
from rigd.web.site import Site, UpgradingError, site

ASK_AGAIN_S = 5  # for a view that cannot be shown just now
_REFUSALS: dict[type[Exception], type[HTTPException]] = {
    StoreError: ServiceUnavailable,
    UpgradingError: ServiceUnavailable,
    NoSuchParticleError: NotFound,
}


def create_app(settings: Settings, guard: Guard, config: Path | None = None) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MOST_BODY_BYTES
    app.extensions["rigd"] = Site(settings, config)
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(
        number=_number,
        amount=_amount,
        percent=_percent,
        sentence=_sentence,
        clock=_clock,
        duration=_duration,
        ago=_ago,
    )
    app.jinja_env.globals.update(
        tile=tiles.tile, named=tiles.named, LABELS=LABELS, COUNTED_AS=COUNTED_AS
    )
    app.jinja_env.globals.update(meanings=marks.MEANINGS, going=marks.GOING)
    app.add_url_rule("/classes.css", view_func=_class_colours)
    app.jinja_env.tests["finite"] = math.isfinite
    app.before_request(guard.check)
    app.after_request(add_headers)
    for kind in (HTTPException, RigdError, ValidationError):
        app.register_error_handler(kind, _refuse)
    for module in (now, events, downloads, review, models, metrics):
        app.register_blueprint(module.views)
    return app


def warm_up(app: Flask) -> None:
    """Compile the templates, list models and events and draw a report, for the first visitor."""
    for name in app.jinja_env.list_templates():
        app.jinja_env.get_template(name)
    with app.app_context(), suppress(RigdError):
        earlier_models(site().settings.model_path)
    with app.app_context(), suppress(RigdError), site().turn_to_count() as database:
        site().season.read(database)
        with database.read() as connection:
            recorded = recorded_span(connection)
        if recorded:
            end = Span(recorded.until_us - 10 * MINUTE_US, recorded.until_us)
            write_report(database, site().settings, io.BytesIO(), end)


def _class_colours() -> Response:
    """The table's colours are meant for white paper, so they are lightened."""
    colours = {row.label: f"color-mix(in oklab, {row.colour} 72%, white)" for row in CLASSES}
    colours |= dict.fromkeys((UNCLASSIFIED, UNUSABLE), "var(--quiet)")
    rules = (f'[data-label="{name}"] {{ --colour: {its}; }}\n' for name, its in colours.items())
    return Response("".join(rules), mimetype="text/css")


def _refuse(error: Exception) -> Response:
    """The reason: as a page for someone browsing, and as one line for a script."""
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        error = BadRequest(f"{'.'.join(map(str, problem['loc'])) or 'body'}: {problem['msg']}")
    elif not isinstance(error, HTTPException):
        fitting = (answer for kind, answer in _REFUSALS.items() if isinstance(error, kind))
        error = next(fitting, BadRequest)(str(error))
    if "text/html" in request.headers.get("Accept", ""):
        response = make_response(render_template("refusal.html", error=error), error.code)
        if isinstance(error, ServiceUnavailable):
            response.headers["Refresh"] = str(ASK_AGAIN_S)
    else:
        response = Response(f"{error.description}\n", error.code, mimetype="text/plain")
    response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
    return response


def _number(value: float | None) -> str:
    return "–" if value is None else f"{value:,.0f}"


def _amount(value: float) -> str:
    """
    >>> [_amount(mm) for mm in (0, 0.0004, 0.0314, 3.14, 314.1)]
    ['0', '<0.01', '0.03', '3.1', '314']
    """
    if value < 0.005:
        return "<0.01" if value else "0"
    return f"{value:,.{2 if value < 1 else 1 if value < 100 else 0}f}"


def _percent(share: float | None) -> str:
    return "–" if share is None or math.isnan(share) else f"{share:.1%}"


def _sentence(message: str) -> str:
    return f"{message[:1].upper()}{message[1:].removesuffix('.')}."


def _clock(time_us: int, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    return to_datetime(time_us).strftime(pattern)


def _duration(seconds: float) -> str:
    """
    >>> [_duration(seconds) for seconds in (1.2, 89, 600, 5400, 300_000)]
    ['1 s', '89 s', '10 min', '1.5 h', '3 days']
    """
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 5400:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 172_800 else f"{seconds / 86_400:.0f} days"


def _ago(time_us: int) -> str:
    seconds = (now_us() - time_us) / SECOND_US
    return f"{_duration(abs(seconds))} {'ago' if seconds > -1 else 'ahead of this clock'}"
