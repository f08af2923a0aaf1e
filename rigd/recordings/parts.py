"""Videos and stacks that a camera's software has cut into numbered parts under one time stamp."""

import re
from pathlib import Path
from typing import NamedTuple

from rigd.times import STAMP

_NUMBERED = re.compile(
    r"(.*?)(?:(?:[-_ ]+\(?|\.(?=[a-z]))(?:part|pt|seg|segment|file|x)?[-_ ]?(\d{1,9})\)?)?",
    re.IGNORECASE | re.DOTALL,
)


class Part(NamedTuple):
    whole: str  # the name without its number, which all the parts share
    number: int  # -1 for a first part that has none


def part_named(path: Path) -> Part | None:
    """Which part of what the file would be. None if its name has no time stamp.

    >>> part_named(Path("x_2027-01-17-044524-0002.avi"))
    Part(whole='x_2027-01-17-044524.avi', number=2)
    """
    if not (stamp := STAMP.search(path.stem)):
        return None
    head, tail = path.stem[: stamp.end("second")], path.stem[stamp.end("second") :]
    numbered = _NUMBERED.fullmatch(tail)
    assert numbered  # all of the pattern is optional
    return Part(head + numbered[1] + path.suffix.lower(), int(numbered[2] or -1))


def parts_beside(path: Path) -> dict[int, Path]:
    """By number, the parts of this file's recording in its folder. Empty if it stands alone."""
    if not (part := part_named(path)):
        return {}
    named = ((part_named(other), other) for other in path.parent.iterdir())
    parts = {its.number: other for its, other in named if its and its.whole == part.whole}
    # Numbers that start anywhere else may be the milliseconds of separate recordings.
    return parts if len(parts) > 1 and min(parts) <= 1 else {}
