"""Which column a user means."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from rigd.errors import RigdError

HUMP = r"(?-i:(?<=[a-z]{2})(?=[A-Z]))"  # between the words of DateTimeLocal
_BRACKETED = re.compile(r"\s*[(\[].*?[)\]]")


class ChoiceNeeded(RigdError):
    """The file is sound, but holds several columns or gates that could be meant."""


@dataclass(frozen=True)
class Column:
    index: int
    headings: tuple[str, ...]  # a cell from each header row that has one, top first
    legend: str = ""  # a note that describes it, and may give its unit

    @property
    def name(self) -> str:
        return " ".join(self.headings) or f"column {self.index + 1}"

    def says(self, pattern: str) -> bool:
        """Whether a word of its name matches; an underscore or a capital parts words too."""
        word = rf"(?:(?<![^\W_])|{HUMP})(?:{pattern})(?:(?![^\W_])|{HUMP})"
        return bool(re.search(word, self.name, re.IGNORECASE))


def plain(text: str) -> str:
    """Full-width characters, odd spaces and minus signs as a keyboard types them."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-").split())


def choose(columns: Sequence[Column], wanted: str | None, option: str) -> Column:
    """The one column that `wanted` names or numbers; without it, the only one there is."""
    found = list(columns) if wanted is None else _matches(columns, plain(wanted))
    if len(found) == 1:
        return found[0]
    if not columns:
        raise RigdError("no column holds numbers: check that this is the right file")
    if wanted is None:
        problem = "several columns could be meant"
    else:
        problem = f"{'several columns match' if found else 'no column of values is'} {wanted!r}"
    error = RigdError if wanted else ChoiceNeeded
    raise error(f"{problem}: give {option} a name or number from {listed(found or columns)}")


def listed(columns: Sequence[Column], most: int = 16) -> str:
    names = [f"{c.index + 1} {' '.join(c.headings)[:60]!r}".removesuffix(" ''") for c in columns]
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more} more" if more > 0 else "")


def _matches(columns: Sequence[Column], wanted: str) -> list[Column]:
    """The closest kind of match that any column gives: Z and z may be two columns."""

    def loose(text: str) -> str:
        return re.sub(r"[\W_]+", "", text.casefold())

    def spellings(column: Column) -> set[str]:
        return {
            loose(s) for h in (*column.headings, column.name) for s in (h, _BRACKETED.sub("", h))
        }

    if wanted.isdecimal():  # a header of heights comes before a position
        by_name = [c for c in columns if wanted in c.headings]
        return by_name or [c for c in columns if c.index + 1 == int(wanted)]
    return (
        [c for c in columns if wanted in (*c.headings, c.name)]
        or [c for c in columns if loose(wanted) and loose(wanted) in spellings(c)]
        or [c for c in columns if wanted and c.says(re.escape(wanted))]
        or [c for c in columns if not wanted.isascii() and wanted in c.name]  # unspaced scripts
    )
