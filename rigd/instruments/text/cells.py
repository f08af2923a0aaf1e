"""Numbers as loggers and spreadsheets write them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rigd.errors import RigdError
from rigd.instruments.columns import plain
from rigd.records import Floats

NUMBER = re.compile(
    r"([-+]?(?:\d{1,3}(?:[ ']\d{3})+(?:[.,]\d*)?|\d[\d.,]*|[.,]\d+)(?:e[-+]?\d+)?)"
    r" ?(mm(?:/hr?)?|dbz)?",
    re.IGNORECASE,
)
NO_VALUE = re.compile(r"[-/*?.x×#]*|#.*|[-+]?(nan?|inf(inity)?)|n/a|null|none|m(issing)?", re.I)
_TRACE = re.compile(r"^(T|Tr|tr|[Tt]race|< ?0[.,]\d+)$")


def parse_numbers(cells: Sequence[str], strict: bool = True) -> tuple[Floats, str]:
    """The cells' values, NaN where there is none, and any unit written in them.

    If `strict`, many cells that are neither a number nor a mark for none are an error.

    >>> parse_numbers(["1.486,5", "0,25 mm", "NAN"])[0].tolist()
    [1486.5, 0.25, nan]
    """
    codes, distinct = pd.factorize(np.array(cells, dtype=object))
    texts = [_TRACE.sub("0", plain(cell)) for cell in distinct]
    matches = [NUMBER.fullmatch(text) for text in texts]
    digits = pd.Series([match[1] if match else "" for match in matches], dtype=object)
    values = pd.to_numeric(digits.map(_with_decimal_point), errors="coerce").to_numpy(float)
    strange = np.isnan(values) & np.array([not NO_VALUE.fullmatch(text) for text in texts])
    if strict and strange[codes].sum() > max(2, 0.2 * len(codes)):
        example = texts[int(strange.argmax())]
        raise RigdError(f"{example!r} is not a number: write numbers, or leave such cells empty")
    units = {match[2].lower() for match in matches if match and match[2]}
    values = np.where([text.lower() == "-inf" for text in texts], -np.inf, values)  # dB of zero
    return values[codes], " ".join(sorted(units))


def _with_decimal_point(number: str) -> str:
    """The last mark is the decimal one: no gauge or radar counts in whole thousands."""
    *groups, fraction = re.split(r"[.,]", number.replace(" ", "").replace("'", ""))
    if len(groups) > 1 and any(len(group) != 3 for group in groups[1:]):
        return ""
    return f"{''.join(groups)}.{fraction}" if groups else fraction
