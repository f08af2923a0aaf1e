"""The shape of a delimited text: its separator, its notes and header, and where the data start."""

import io
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from rigd.delimited import SAMPLE_ROWS, Row, sniff, split_rows
from rigd.errors import RigdError
from rigd.instruments.columns import Column, plain
from rigd.instruments.text.cells import NUMBER
from rigd.instruments.text.stamps import SERIAL, STAMP, TIME_OF_DAY, UNIX, YEAR
from rigd.instruments.zones import ZONE_WORD

MAX_ROWS, MAX_CELLS = 5_000_000, 150_000_000

_ROW_MARKS = (STAMP, UNIX, YEAR, SERIAL)  # the surest first
_SHORT_YEAR = re.compile(r"\d\d")
# A quoted cell with a line break in it, as a spreadsheet writes a wrapped heading or remark.
_BROKEN_CELL = re.compile(r'"(?<![^,;\t|\n]")[^"\n]{0,200}\n[^"]{0,500}"(?![^,;\t|\r\n])')
_NUMBERED_NOTE = re.compile(r"\W*(?:(?:col|field|spalte)[a-z]*\W*)?(\d+) ?[).:=,-] *(\D.*)", re.I)


@dataclass(frozen=True)
class Table:
    """A delimited text, taken apart."""

    columns: list[Column]
    notes: list[str]  # the lines above the header
    examples: dict[Column, list[str]]  # its cells in the first rows of data, unless empty
    cells: pd.DataFrame  # all the rows, as text, with a column's index for its label

    def holds(self, column: Column, pattern: str | re.Pattern[str]) -> bool:
        """Whether most of the column matches, by some fifty of its cells."""
        cells = self.examples[column][:: 1 + len(self.examples[column]) // 50]
        return 2 * sum(bool(re.fullmatch(pattern, cell)) for cell in cells) > len(cells)


def find_table(text: str) -> Table:
    """Rows of data are those with a time in the same cell; all above them describes them."""
    text = _BROKEN_CELL.sub(lambda cell: " ".join(cell[0].split()), text) if '"' in text else text
    for marks in (_ROW_MARKS, (_SHORT_YEAR,)):
        if separator := sniff(text, lambda rows: sum(_dated(rows, marks))):  # noqa: B023
            break
    else:
        raise RigdError("no rows hold both a time, such as 2027-01-17 04:45, and a value")
    if separator == " ":  # these belong to the time before them
        text = re.sub(r"(?<=:\d\d) (?=[AaPp][Mm]\b|[A-Z]{2,3}[TC]\b|[-+]\d\d:?[03]0\s)", "", text)
    rows = [list(map(plain, row)) for row in islice(split_rows(text, separator), SAMPLE_ROWS)]
    dated = _dated(rows, marks)
    first = _first_data_row(rows, dated)
    sample = [row for row, is_dated in zip(rows[first:], dated[first:], strict=True) if is_dated]
    columns, notes = _columns([row for row in rows[:first] if any(row)], sample, separator)
    padded = [row + [""] * (len(columns) - len(row)) for row in sample]
    examples = {c: [row[c.index] for row in padded if row[c.index]] for c in columns}
    return Table(columns, notes, examples, _cells(text, separator, first, len(columns)))


def _cells(text: str, separator: str, first: int, width: int) -> pd.DataFrame:
    """The rows from line `first` on, without empty ones and comments."""
    if (lines := text.count("\n")) > MAX_ROWS or lines * width > MAX_CELLS:
        raise RigdError(f"it has over {MAX_ROWS:,} lines or {MAX_CELLS:,} cells: split it")
    body = re.sub(r"\n#.*", "\n", text.split("\n", first)[-1])
    whole, _, last = body.rpartition("\n")
    if whole and len(next(split_rows(last, separator), [])) < width:
        body = whole  # its last line was cut off while it was written
    if '"' in body:  # a stray quote must not swallow the rows below it
        body = re.sub(rf'(?<![^\n{separator}])( *(?:"[^"\n]*")+)|"', r"\1", body)
    # One column more than there should be shows the rows that overflow.
    cells = pd.read_csv(
        io.BytesIO(f"{separator.join('x' * (width + 1))}\n{body}".encode()),
        sep=r"\s+" if separator == " " else separator,
        usecols=range(width + 1),
        index_col=False,
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=separator != "\t",
    ).set_axis(range(width + 1), axis="columns")
    for row, *end in cells.loc[cells[width] != "", width - 1 :].itertuples():
        if any(map(NUMBER.fullmatch, end)):
            raise RigdError(
                f"line {first + row + 1} has more cells than the {width} of the others: mend it,"
                " and quote any value that holds the separator"
            )
    if separator == " ":  # nothing shows which cell a short row left out
        cells.loc[(cells[width - 1] == "") & (cells[0] != "")] = "-"
    return cells.iloc[np.flatnonzero(cells.to_numpy().any(axis=1))]


def _dated(rows: list[Row], patterns: Collection[re.Pattern[str]]) -> list[bool]:
    """Which rows have a time in the cell where most rows have one."""
    rows = [[*map(plain, r[:50])] if len(r) > 1 and not r[0].startswith("#") else [] for r in rows]
    marks = [
        {(kind, i) for kind, p in enumerate(patterns) for i, c in enumerate(row) if p.fullmatch(c)}
        for row in rows
    ]
    tally = Counter(mark for each in marks for mark in each)
    most = max(tally.values(), default=0)
    surest = min((mark for mark, count in tally.items() if 2 * count > most), default=None)
    return [surest in each for each in marks]


def _first_data_row(rows: list[Row], dated: list[bool]) -> int:
    """A note may hold a date too, but seldom a number beside it, and other lines follow it."""
    numeric = [
        i
        for i, row in enumerate(rows)
        if dated[i] and any(NUMBER.fullmatch(c) and not STAMP.fullmatch(c) for c in row)
    ]
    followed = [i for i in numeric[:3] if any(dated[i + 1 : i + 2])]
    first = (followed or numeric or [dated.index(True)])[0]
    for i in range(first - 1, -1, -1):
        if dated[i]:
            first = i
        elif any(rows[i]):
            break
    return first


def _columns(above: list[Row], sample: list[Row], separator: str) -> tuple[list[Column], list[str]]:
    """The columns, named by a header or else by numbered notes; and the other notes."""
    width = Counter(map(len, sample)).most_common(1)[0][0]
    needed = Counter(map(_filled, sample)).most_common(1)[0][0]
    notes = [(" " if separator == " " else ", ").join(filter(None, row)) for row in above]
    header: list[Row] = []
    for line, row in reversed(list(enumerate(above))):
        if _NUMBERED_NOTE.fullmatch(notes[line]):
            break
        if commented := row[0].startswith(("#", "%")) and (separator == " " or len(row[0]) > 1):
            row = [row[0].lstrip("#% "), *row[1:]]
        if separator == " ":
            row = _spaced_headings(row, sample[0])
        fits = len(row) == width if separator == " " or commented else len(row) >= needed
        if not fits and not header:
            continue  # a remark between the header and the data
        # Of commented rows only the last is a header, unless it holds the units of the one above.
        prose = (
            commented and header and not re.search(r"\bmm\b|dBZ|m/s|^[(\[]", " ".join(header[0]))
        )
        setting = header and (
            row[1:2] == ["="] or re.fullmatch(rf"(?i){ZONE_WORD}|[-\d.]+", row[0])
        )
        if not fits or _filled(row) < 2 or prose or setting:
            break
        if not all(re.fullmatch(r"[-=:_ ]*", cell) for cell in row):
            header.insert(0, row)
            notes[line] = ""
    headings = [
        tuple(row[i] for row in header if any(row[i:][:1]))
        for i in range(max([width, *map(_filled, header)]))
    ]
    numbered = {int(m[1]): m[2] for note in notes if (m := _NUMBERED_NOTE.fullmatch(note))}
    # Notes that number the columns start after those of the date and time, if not with them.
    unnumbered = max(needed - max(numbered, default=0), 0)
    if numbered and not re.search(r"[^\W\d]", "".join(map("".join, header))):
        described = [numbered.get(i + 1 - unnumbered, "") for i in range(width)]
        headings = [tuple(filter(None, re.split(r", *", text))) for text in described]
    notes = list(filter(None, notes))
    return [Column(i, each, _legend(each, notes)) for i, each in enumerate(headings)], notes


def _legend(headings: tuple[str, ...], notes: list[str]) -> str:
    """What follows a column's name in a note such as "RH : precipitation (0.1 mm)"."""
    named = re.compile(rf"\W*{re.escape(headings[0])} ?[:=,(\[](.*)" if headings else "(?!)")
    return next((found[1] for note in notes if (found := named.fullmatch(note))), "")


def _filled(row: Row) -> int:
    """Its length without the empty cells at its end."""
    return max((i + 1 for i, cell in enumerate(row) if cell), default=0)


def _spaced_headings(words: Row, data: Row) -> Row:
    """Between spaces, a unit belongs to the word before, and one word may head date and time."""
    row = re.findall(r"[^\s(\[]+ ?[(\[][^)\]]*[)\]]|\S+", " ".join(words))
    if len(row) == len(data) - 1 and TIME_OF_DAY.fullmatch(data[1]):
        return [row[0], *row]
    return row
