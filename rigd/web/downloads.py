"""The report and the tables of any span of time."""

import io
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from flask import Blueprint, Response, abort, request, send_file

from rigd.plots.report import write_report
from rigd.products.export import TableName, csv_text
from rigd.products.netcdf import write_netcdf
from rigd.store.coverage import recorded_span
from rigd.times import Span, span_between, to_datetime
from rigd.web.site import Site, site

views = Blueprint("downloads", __name__)

TABLES = get_args(TableName)


@views.get("/report.png")
def report() -> Response:
    span, picture = _span(), io.BytesIO()
    with site().turn_to_count() as database:
        with database.read() as connection:
            recorded = recorded_span(connection, span) or abort(404, "no frames in that time")
        write_report(database, site().settings, picture, recorded)
    return Response(picture.getvalue(), mimetype="image/png")


@views.get(f"/export/<any{TABLES}:table>.csv")
def csv(table: TableName) -> Response:
    span = _span()
    with site().turn_to_count() as database:
        parts = csv_text(table, database, site().settings, span)
    response = Response(_in_turns(site(), parts), mimetype="text/csv")
    response.headers.set("Content-Disposition", "attachment", filename=_name(table, span, "csv"))
    return response


@views.get("/export/series.nc")
def netcdf() -> Response:
    """By way of a file, as the library cannot write to a stream. It is gone once it is sent."""
    span = _span()
    with tempfile.TemporaryDirectory(prefix="rigd-") as folder, site().turn_to_count() as database:
        path = Path(folder, _name("series", span, "nc"))
        write_netcdf(database, site().settings, span, path)
        return send_file(path, "application/x-netcdf", as_attachment=True, conditional=False)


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
