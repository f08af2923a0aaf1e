"""The shape of a delimited text: its separator, its notes and header, and where the data start."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from rigd.delimited import SAMPLE_ROWS, Row, sniff, split_rows
from rigd.errors import RigdError
from rigd.instruments.columns import Column, plain
from rigd.instruments.text.cells import NUMBER
from rigd.instruments.text.stamps import SERIAL, STAMP, TIME_OF_DAY, UNIX
from rigd.instruments.zones import ZONE_WORD

MAX_ROWS = 5_000_000

YEAR = re.compile(r"(19|20)\d\d")
_ROW_MARKS = (STAMP, UNIX, YEAR, SERIAL)  # the surest first
_SHORT_YEAR = re.compile(r"\d\d")
# A quoted cell with a line break in it, as a spreadsheet writes a wrapped heading or remark.
_BROKEN_CELL = re.compile(r'"(?<![^,;\t|\n]")[^"\n]{0,200}\n[^"]{0,500}"(?![^,;\t|\r\n])')
_NUMBERED_NOTE = re.compile(r"\W*(?:(?:col|field|spalte)[a-z]*\W*)?(\d+) ?[).:=,-] *(\D.*)", re.I)


@dataclass(frozen=True)
class Table:
    text: str
    separator: str
    first_row: int
    notes: list[str]  # the lines above the header
    columns: list[Column]
    sample: list[Row]  # the first rows of data

    def examples(self, column: Column) -> list[str]:
        return [row[column.index] for row in self.sample if any(row[column.index :][:1])]

    def holds(self, column: Column, pattern: re.Pattern[str]) -> bool:
        cells = self.examples(column)
        return 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells) > len(cells)

    def cells(self, columns: Collection[Column]) -> dict[Column, list[str]]:
        """These columns, from the first row of data to the end of the text."""
        width = len(self.columns)
        kept: dict[Column, list[str]] = {column: [] for column in columns}
        targets = [(cells.append, column.index) for column, cells in kept.items()]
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
        if short and len(self.sample) > 1 and not self.text.endswith(("\n", "\r")):
            return {c: cells[:-1] for c, cells in kept.items()}  # cut off while it was written
        return kept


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
    return Table(text, separator, first, notes, columns, sample)


def _dated(rows: list[Row], patterns: Collection[re.Pattern[str]]) -> list[bool]:
    """Which rows have a time in the cell where most rows have one."""
    rows = [[*map(plain, r[:50])] if len(r) > 1 and not r[0].startswith("#") else [] for r in rows]
    marked = [
        [[i for i, cell in enumerate(row) if mark.fullmatch(cell)] if row else [] for row in rows]
        for mark in patterns
    ]
    tallies = [Counter(i for cells in marks for i in cells) for marks in marked]
    most = max(max(tally.values(), default=0) for tally in tallies)
    for marks, tally in zip(marked, tallies, strict=True):
        if common := [i for i, count in tally.items() if 2 * count > most]:
            return [min(common) in cells for cells in marks]
    return [False] * len(rows)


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
