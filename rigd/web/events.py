"""Events: the list, and each one's report, crops and downloads."""

import io
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from flask import Blueprint, Response, abort, render_template, request, send_file
from werkzeug.exceptions import NotFound

from rigd.plots.report import write_report
from rigd.products.events import DEFAULT_RULE, Events, read_events
from rigd.products.export import TableName, csv_text, table_parts
from rigd.products.netcdf import write_netcdf
from rigd.store.coverage import recorded_span
from rigd.store.queues import spread_over
from rigd.times import ALL_TIME, MINUTE_US, Span, span_between, to_datetime
from rigd.web.site import Site, site

views = Blueprint("events", __name__)

EVENTS_A_PAGE = 200
CROPS_AN_EVENT = 36
TABLES = get_args(TableName)


@views.get("/events")
def listing() -> str:
    """Newest first, from the event that `from` names."""
    found = _events()
    newest = _number(request.args["from"], found) if "from" in request.args else len(found.spans)
    older = max(newest - EVENTS_A_PAGE, 0)
    shown = list(zip(found.rows, found.spans, strict=True))[older:newest]
    return render_template(
        "events.html",
        shown=shown[::-1],
        older=older,
        notes=found.notes(),
    )


@views.get("/event")
def event() -> str:
    """Found by its time: its number may change, and would take the whole season to work out."""
    asked = _span()
    row, span = _event_during(asked, _around(asked))
    if span.within(asked) != span:  # it has gone on since, perhaps for longer than was read
        row, span = _event_during(asked, ALL_TIME)
    with site().turn() as database, database.read() as connection:
        crops = spread_over(connection, span, CROPS_AN_EVENT)
    return render_template("event.html", row=row, span=span, crops=crops)


@views.get("/report.png")
def report() -> Response:
    span, picture = _span(), io.BytesIO()
    with site().turn() as database:
        with database.read() as connection:
            recorded = recorded_span(connection, span) or abort(404, "no frames in that time")
        write_report(database, site().settings, picture, recorded)
    return Response(picture.getvalue(), mimetype="image/png")


@views.get(f"/export/<any{TABLES}:table>.csv")
def csv(table: TableName) -> Response:
    span = _span()
    with site().turn() as database:
        parts = csv_text(table_parts(table, database, site().settings, span))
    response = Response(_in_turns(site(), parts), mimetype="text/csv")
    response.headers.set("Content-Disposition", "attachment", filename=_name(table, span, "csv"))
    return response


@views.get("/export/series.nc")
def netcdf() -> Response:
    """By way of a file, as the library cannot write to a stream. It is gone once it is sent."""
    span = _span()
    with tempfile.TemporaryDirectory(prefix="rigd-") as folder, site().turn() as database:
        path = Path(folder, _name("series", span, "nc"))
        write_netcdf(database, site().settings, span, path)
        return send_file(path, "application/x-netcdf", as_attachment=True, conditional=False)


def _events(span: Span = ALL_TIME) -> Events:
    with site().turn() as database:
        return read_events(database, site().settings, span)


def _around(span: Span) -> Span:
    """Wide enough to hold any snow that would belong to the same event."""
    reach_us = round(DEFAULT_RULE.gap_minutes + DEFAULT_RULE.outage_limit_minutes + 2) * MINUTE_US
    return Span(span.since_us - reach_us, span.until_us + reach_us).whole_minutes()


def _event_during(asked: Span, searched: Span) -> tuple[dict[str, Any], Span]:
    found = _events(searched)
    for row, span in zip(found.rows, found.spans, strict=True):
        if span.since_us < asked.until_us and asked.since_us < span.until_us:
            return row, span
    raise NotFound("there is no event in that time")


def _number(text: str, found: Events) -> int:
    if text not in map(str, range(1, len(found.spans) + 1)):
        abort(404, f"there is no event {text}: the list has {len(found.spans)}")
    return int(text)


def _span() -> Span:
    if unknown := request.args.keys() - {"since", "until"}:
        abort(400, f"unknown parameter {min(unknown)!r}: give since and until")
    return span_between(request.args.get("since"), request.args.get("until"))


def _name(table: str, span: Span, suffix: str) -> str:
    since_us = span.since_us
    is_dated = 0 <= since_us < 2**57  # neither an open end, nor beyond the calendar
    return f"rigd-{table}{f'-{to_datetime(since_us):%Y%m%dT%H%M%SZ}' if is_dated else ''}.{suffix}"


def _in_turns(site: Site, parts: Iterator[str]) -> Iterator[str]:
    """Each part takes a turn of its own, so a long or slow download holds nobody up."""
    while True:
        with site.turn():
            part = next(parts, None)
        if part is None:
            return
        yield part
