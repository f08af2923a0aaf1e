"""Delimited text: which character parts its cells, and its rows."""

import csv
import io
from collections.abc import Callable, Iterator
from itertools import islice

SAMPLE_ROWS = 1000
SEPARATORS = "\t;|, "  # a comma or a space may also stand inside a value, so they come last

Row = list[str]


def sniff(text: str, score: Callable[[list[Row]], int], separators: str = SEPARATORS) -> str | None:
    """The first separator under which the top rows score over half of the best; None if all 0."""
    scores = {s: score(list(islice(split_rows(text, s), SAMPLE_ROWS))) for s in separators}
    return next((s for s in separators if 2 * scores[s] > max(scores.values())), None)


def split_rows(text: str, separator: str) -> Iterator[Row]:
    """A row for each line, so that a stray quote cannot swallow the rows below it."""
    for line in io.StringIO(text, newline=None):
        line = " ".join(line.split()) if separator == " " else line.rstrip("\n")
        if '"' not in line or len(line) > csv.field_size_limit():
            yield line.split(separator)
        else:
            yield next(csv.reader([line], delimiter=separator, skipinitialspace=True))
