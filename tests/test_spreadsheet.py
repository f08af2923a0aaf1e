import csv
import io
from contextlib import redirect_stdout

from hypothesis import example, given
from hypothesis import strategies as st

from rigd.cli.options import Format
from rigd.cli.output import print_rows


@given(st.text("a1=+-@ ,;\t\r\n\"'\0\x85", max_size=8), st.sampled_from(",;\t"))
@example("a\r=1+1.png", ",")
def test_no_text_becomes_a_formula_whatever_the_spreadsheet_splits_at(text, separator):
    with redirect_stdout(io.StringIO()) as printed:
        print_rows([{"size": 1, f"{text}x": text}], ["size", f"{text}x"], Format.CSV)
    rows = list(csv.reader(io.StringIO(printed.getvalue(), newline=""), delimiter=separator))
    assert not any(cell.strip().startswith(tuple("=+-@")) for row in rows for cell in row)
    assert separator != "," or [len(row) for row in rows] == [2, 2]
