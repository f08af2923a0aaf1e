"""Spans of time in SQL."""

from sqlalchemy import ColumnElement

from rigd.times import Span


def during(time_us: ColumnElement[int], span: Span) -> ColumnElement[bool]:
    """The condition that a time lies in the span, which leaves out its end."""
    return time_us.between(span.since_us, span.until_us - 1)
