"""Events: the season at a glance, each event, and the stretches that are excluded."""

import math
from contextlib import suppress
from datetime import date
from typing import Annotated, Any, NamedTuple

from flask import Blueprint, abort, redirect, render_template, request, url_for
from pydantic import BaseModel, ConfigDict, Field
from werkzeug import Response

from rigd.classes import GRAUPEL
from rigd.products.events import marks
from rigd.products.overview import leaders, totals
from rigd.products.season import Overview
from rigd.store import excluding
from rigd.store.exclusions import Exclusion
from rigd.store.queues import spread_over
from rigd.times import ALL_TIME, DAY_US, MINUTE_US, Span, span_between
from rigd.weather.event_rule import DEFAULT_RULE
from rigd.weather.series import PARTICLE_COLUMNS
from rigd.web.bodies import Body
from rigd.web.charts import chart
from rigd.web.marks import GOING, MEANINGS
from rigd.web.site import site

views = Blueprint("events", __name__)

EVENTS_A_PAGE = 50
CROPS_AN_EVENT = 24
MOST_MINUTES = 7 * 1440  # that an event's chart shows one by one
_COLUMNS = {"count_columns": PARTICLE_COLUMNS, "shared": GRAUPEL}


class _Event(NamedTuple):
    row: dict[str, Any]
    span: Span
    marks: list[str]


class _Wanted(BaseModel):
    model_config = ConfigDict(extra="forbid")

    since: str = ""
    until: str = ""
    last_day: str = ""  # people count the last day in, as `until` does not
    page: Annotated[int, Field(ge=1, le=10**9)] = 1

    @property
    def span(self) -> Span:
        until = self.until or None
        if self.last_day:
            with suppress(ValueError):
                until = f"{date.fromisoformat(self.last_day)}T23:59:59.999999"
            until = until or self.last_day
        return span_between(self.since or None, until)


class _Exclusion(Body):
    since: str
    until: str
    reason: str


class _Restored(Body):
    id: int


@views.get("/events")
def listing() -> str:
    """The totals are those of the time asked for. An event that reaches into it is listed whole."""
    wanted = _Wanted.model_validate(request.args.to_dict())
    asked, season = wanted.span, _season()
    found = [event for event in _events(season) if _overlap(event.span, asked)][::-1]
    shown = found[(wanted.page - 1) * EVENTS_A_PAGE :][:EVENTS_A_PAGE]
    exclusions, minutes = _excluded(season, asked), season.during(asked)
    span = _recorded(season, asked)
    return render_template(
        "events.html",
        wanted=wanted,
        is_filtered=asked != ALL_TIME,
        span=span,
        chart=span and chart(minutes, span, exclusions),
        totals=totals(minutes),
        found=found,
        shown=shown,
        pages=math.ceil(len(found) / EVENTS_A_PAGE),
        marked=[name for name in MEANINGS if any(name in event.marks for event in shown)],
        notes=season.events.notes()[0 if season.events.spans else 1 :],
        exclusions=exclusions,
        labels=site().count_labels(),
        **_COLUMNS,
    )


@views.get("/event")
def event() -> str | Response:
    """Found by its time, as its number may change, and it may have gone on since."""
    wanted = _Wanted.model_validate(request.args.to_dict())
    season = _season()
    events = _events(season)
    place = next((n for n, one in enumerate(events) if _overlap(one.span, wanted.span)), None)
    if place is None:
        if _excluded(season, wanted.span):
            return redirect(url_for(".listing", since=wanted.since, until=wanted.until))
        abort(404, "there is no event in that time")
    span = events[place].span
    around = Span(span.since_us - MINUTE_US, span.until_us + MINUTE_US)
    exclusions, minutes = _excluded(season, around), season.during(span)
    with site().turn() as database, database.read() as connection:
        crops = spread_over(connection, span, CROPS_AN_EVENT)
    return render_template(
        "event.html",
        event=events[place],
        earlier=events[place - 1] if place else None,
        later=next(iter(events[place + 1 :]), None),
        chart=chart(minutes, span, exclusions, MOST_MINUTES),
        leaders=leaders(minutes),
        has_days=span.since_us // DAY_US != span.until_us // DAY_US,
        exclusions=exclusions,
        crops=crops,
        labels=site().count_labels(),
        **_COLUMNS,
    )


@views.post("/events/exclude")
def exclude() -> dict[str, Any]:
    asked = _Exclusion.of_request()
    span = span_between(asked.since, asked.until)
    with site().turn() as database:
        return {"id": excluding.exclude(database, span, asked.reason).id}


@views.post("/events/restore")
def restore() -> dict[str, Any]:
    asked = _Restored.of_request()
    with site().turn() as database:
        return {"id": excluding.restore(database, asked.id).id}


def _season() -> Overview:
    with site().turn_to_count() as database:
        return site().season.read(database)


def _events(season: Overview) -> list[_Event]:
    rows, spans = season.events.rows, season.events.spans
    events = [_Event(row, span, marks(row)) for row, span in zip(rows, spans, strict=True)]
    if events and _is_going(events[-1].span):
        events[-1].marks[:] = [GOING, *marks(events[-1].row | {"open_end": False})]
    return events


def _is_going(span: Span) -> bool:
    health = site().health()
    if health.state != "capturing" or health.last_frame_us is None:
        return False
    gap_us = DEFAULT_RULE.gap_minutes * MINUTE_US
    return span.since_us <= health.last_frame_us < span.until_us + gap_us


def _recorded(season: Overview, asked: Span) -> Span | None:
    """As much of the span as lies between the first minute that was observed and the last."""
    if not len(times_us := season.minutes["time_us"]):
        return None
    recorded = Span(int(times_us[0]), int(times_us[-1]) + MINUTE_US)
    return asked.within(recorded).whole_minutes() if _overlap(asked, recorded) else None


def _excluded(season: Overview, span: Span) -> list[Exclusion]:
    return [one for one in season.exclusions if _overlap(Span(one.since_us, one.until_us), span)]


def _overlap(one: Span, other: Span) -> bool:
    return one.since_us < other.until_us and other.since_us < one.until_us
