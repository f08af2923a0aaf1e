"""The shape of a delimited text: its separator, its notes and header, and where the data start."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from rigd.delimited import SAMPLE_ROWS, Row, sniff, split_rows
from rigd.errors import RigdError
from rigd.instruments.cells import NUMBER
from rigd.instruments.columns import Column, plain
from rigd.instruments.stamps import SERIAL, STAMP, TIME_OF_DAY, UNIX

MAX_ROWS = 5_000_000

_ROW_MARKS = (STAMP, UNIX, SERIAL, re.compile(r"(19|20)\d\d"))  # the surest first
# A quoted cell with a line break in it, as a spreadsheet writes a wrapped heading or remark.
_BROKEN_CELL = re.compile(r'"(?<![^,;\t|\n]")[^"\n]{0,200}\n[^"]{0,500}"(?![^,;\t|\r\n])')
_NUMBERED_NOTE = re.compile(r"\W*(\d+)[).:] *(.+)")


@dataclass(frozen=True)
class Table:
    text: str
    separator: str
    first_row: int
    notes: list[str]  # every line above the data
    columns: list[Column]
    sample: list[Row]  # the first rows of data

    def examples(self, column: Column) -> list[str]:
        return [row[column.index] for row in self.sample if any(row[column.index :][:1])]

    def holds(self, column: Column, pattern: re.Pattern[str]) -> bool:
        cells = self.examples(column)
        return 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells) > len(cells)

    def cells(self, columns: Sequence[Column]) -> list[list[str]]:
        """These columns, from the first row of data to the end of the text."""
        width = len(self.columns)
        kept: list[list[str]] = [[] for _ in columns]
        targets = [(cells.append, c.index) for cells, c in zip(kept, columns, strict=True)]
        short = False
        for line, row in islice(
            enumerate(split_rows(self.text, self.separator), 1), self.first_row, None
        ):
            if line > MAX_ROWS:
                raise RigdError(f"it has over {MAX_ROWS:,} lines: split it, or average it first")
            if not "".join(row).strip() or row[0].startswith("#"):
                continue
            if any(row[width:]) and any(NUMBER.fullmatch(cell) for cell in row[width - 1 :]):
                raise RigdError(
                    f"line {line} has {len(row)} cells where the others have {width}: mend it,"
                    " and quote any value that holds the separator"
                )
            if short := len(row) < width:
                # Between spaces nothing shows which cell was left out.
                row = [""] * width if self.separator == " " else row + [""] * width
            for append, index in targets:
                append(row[index])
        if short and len(kept[0]) > 1 and not self.text.endswith(("\n", "\r")):
            return [cells[:-1] for cells in kept]  # cut off while it was being written
        return kept


def find_table(text: str) -> Table:
    """Rows of data are those with a time in the same cell; all above them describes them."""
    text = _BROKEN_CELL.sub(lambda cell: " ".join(cell[0].split()), text) if '"' in text else text
    if not (
        separator := sniff(text, lambda rows: sum(_dated([list(map(plain, r)) for r in rows])))
    ):
        raise RigdError(
            "no rows hold both a time and a value: give a table with times such as 2027-01-17 04:45"
        )
    rows = [list(map(plain, row)) for row in islice(split_rows(text, separator), SAMPLE_ROWS)]
    dated = _dated(rows)
    first = _first_data_row(rows, dated)
    sample = [row for row, is_dated in zip(rows[first:], dated[first:], strict=True) if is_dated]
    above = [row for row in rows[:first] if any(row)]
    notes = [", ".join(filter(None, row)) if separator != " " else " ".join(row) for row in above]
    return Table(text, separator, first, notes, _columns(above, notes, sample, separator), sample)


def _dated(rows: list[Row]) -> list[bool]:
    """Which rows have a time in the cell where most rows have one."""
    marked = [
        [
            {i for i, cell in enumerate(row[:50]) if mark.fullmatch(cell)}
            if len(row) > 1 and not row[0].startswith("#")
            else set()
            for row in rows
        ]
        for mark in _ROW_MARKS
    ]
    tallies = [Counter(i for cells in marks for i in cells) for marks in marked]
    most = max(max(tally.values(), default=0) for tally in tallies)
    for marks, tally in zip(marked, tallies, strict=True):
        if common := [i for i, count in tally.items() if 2 * count > most]:
            return [min(common) in cells for cells in marks]
    return [False] * len(rows)


def _first_data_row(rows: list[Row], dated: list[bool]) -> int:
    """A note may hold a date too, but no number beside it, and other lines follow it."""
    numeric = [
        i
        for i, row in enumerate(rows)
        if dated[i] and any(NUMBER.fullmatch(c) and not STAMP.fullmatch(c) for c in row)
    ]
    first = numeric[0] if numeric else dated.index(True)
    for i in range(first - 1, -1, -1):
        if dated[i]:
            first = i
        elif any(rows[i]):
            break
    return first


def _columns(above: list[Row], notes: list[str], sample: list[Row], separator: str) -> list[Column]:
    width = Counter(map(len, sample)).most_common(1)[0][0]
    needed = Counter(map(_filled, sample)).most_common(1)[0][0]
    numbered = [match for note in notes if (match := _NUMBERED_NOTE.fullmatch(note))]
    if max(needed - 2, 1) <= len(numbered) <= width and numbered[-1].string == notes[-1]:
        # Notes that number the columns start after those of the date and time, if not with them.
        unnamed = [Column(i, ()) for i in range(max(needed - len(numbered), 0))]
        parts = [tuple(re.split(r", *", match[2].rstrip(", "))) for match in numbered]
        return unnamed + [Column(len(unnamed) + i, names) for i, names in enumerate(parts)]

    header: list[Row] = []
    for row in reversed(above):
        if commented := row[0].startswith("#"):
            row = [row[0].lstrip("# "), *row[1:]]
        if separator == " ":
            row = _spaced_headings(row, sample[0])
        fits = len(row) == width if separator == " " or commented else len(row) >= needed
        if not fits and not header:
            continue  # a remark between the header and the data
        if not fits or _filled(row) < 2 or row[0] == "TOA5" or (commented and header):
            break
        if not all(re.fullmatch(r"[-=:_ ]*", cell) for cell in row):
            header.insert(0, row)
    return [
        Column(i, tuple(row[i] for row in header if any(row[i:][:1])))
        for i in range(max([width, *map(_filled, header)]))
    ]


def _filled(row: Row) -> int:
    """Its length without the empty cells at its end."""
    return max((i + 1 for i, cell in enumerate(row) if cell), default=0)


def _spaced_headings(words: Row, data: Row) -> Row:
    """Between spaces, a unit belongs to the word before, and one word may head date and time."""
    row = re.findall(r"[^\s(\[]+ ?[(\[][^)\]]*[)\]]|\S+", " ".join(words))
    if len(row) == len(data) - 1 and TIME_OF_DAY.fullmatch(data[1]):
        return [row[0], *row]
    return row
