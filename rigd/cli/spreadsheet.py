"""Text that stays text in a spreadsheet."""

import re

# A spreadsheet starts a new cell at a line break and, by its locale, at a semicolon or a tab, where
# it heeds no quotes that were opened before. It may also trim blanks, and take full-width signs.
_BEFORE_FORMULA = re.compile(r'(?:^|(?<=[\n;\t]))(?=[\s"]*[-=+@\uff0b\uff0d\uff1d\uff20])|^(?=\s)')
_LINE_BREAK = re.compile(r"\r\n?|[\v\f\x1c-\x1e\x85\u2028\u2029]")


def as_text(cell: object) -> object:
    r"""Put an apostrophe wherever a spreadsheet could see a formula start; numbers pass unchanged.

    Every line break becomes a line feed, the only kind for which a CSV writer quotes the cell.

    >>> as_text("=1+1"), as_text("a\r=1+1"), as_text("a;@b"), as_text("a=b"), as_text(-2)
    ("'=1+1", "a\n'=1+1", "a;'@b", 'a=b', -2)
    """
    if not isinstance(cell, str):
        return cell
    return _BEFORE_FORMULA.sub("'", _LINE_BREAK.sub("\n", cell.replace("\0", "")))
