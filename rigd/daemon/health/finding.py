"""One line of what `rigd check` reports."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    part: str
    result: Literal["ok", "warning", "problem"]
    detail: str
