"""The cells of one column, as text or numbers."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from strucker.io.records import objects

#: A number with either decimal mark, with or without marks between its thousands.
NUMBER = re.compile(
    r"[-+\u2212]?(\d+([.,]\d*)?|[.,]\d+|\d{1,3}([ \u00a0\u202f',]\d{3})+([.,]\d+)?|\d{1,3}(\.\d{3})+,\d+)"
    r"([eE][-+\u2212]?\d+)?"
)
PLAIN_NUMBERS = re.compile(r"(?:-?[0-9]++\.?[0-9]*+\t)++")
THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")
#: These say nothing on whether a column holds numbers. Among words they are words.
PLACEHOLDER = re.compile(
    r"|n[/.]?[ad]\.?|nan|null|none|[-?.]|#.*|[-+]?inf(inity)?|[<>\u2264\u2265]=? ?[-+]?[\d.,]+", re.IGNORECASE
)


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The mark that most of the numbers use, or None if none has one."""
    numbers = [cell for cell in cells if ("," in cell or "." in cell) and NUMBER.fullmatch(cell)]
    if separator != ";":
        numbers = [cell for cell in numbers if not THOUSANDS_OR_DECIMALS.fullmatch(cell)]
    marks = Counter(max(".,", key=cell.rfind) for cell in numbers)
    return max(".,", key=marks.__getitem__) if marks else None


def mostly_numbers(cells: Collection[str]) -> bool:
    if PLAIN_NUMBERS.fullmatch("\t".join(cells) + "\t"):  # Saves much time on a wide table.
        return True
    votes = [bool(NUMBER.fullmatch(cell)) for cell in cells if not PLACEHOLDER.fullmatch(cell)]
    return 2 * sum(votes) >= len(votes) > 0


def as_text(column: pd.Series | np.ndarray) -> np.ndarray:
    """Stripped strings, with "" for an empty cell."""
    cells = np.asarray(column, dtype=object)
    try:
        return np.fromiter(map(str.strip, cells), dtype=object, count=len(cells))
    except TypeError:
        return objects([str(cell).strip() for cell in np.where(pd.isna(cells), "", cells)])


def as_numbers(column: pd.Series, decimal: str, faults: dict[int, str]) -> np.ndarray:
    """Floats. A cell that is not a finite number is added to `faults`."""
    if is_numeric_dtype(column):
        values = column.to_numpy(dtype=np.float64)
    else:
        # The other mark may separate thousands, so it must not pass for a decimal mark.
        other = "." if decimal == "," else ","
        spelling = str.maketrans({"\u2212": "-", other: "?", decimal: "."})
        codes, distinct = pd.factorize(np.asarray(column), use_na_sentinel=False)
        cells = objects([cell.translate(spelling) for cell in as_text(distinct)])
        values = pd.to_numeric(cells, errors="coerce").astype(np.float64)[codes]
    bad = np.flatnonzero(~np.isfinite(values))
    for position, cell in zip(bad.tolist(), as_text(column.iloc[bad]) if len(bad) else (), strict=True):
        faults.setdefault(position, _why_not_a_number(cell, str(column.name), decimal))
    return values


def _why_not_a_number(cell: str, name: str, decimal: str) -> str:
    if not cell:
        return f"no value for {name!r}"
    if NUMBER.fullmatch(cell):
        return f"{cell!r} in {name!r} is ambiguous: write numbers like 1234{decimal}5 throughout"
    return f"{cell!r} in {name!r} is not a finite number"


def as_labels(column: pd.Series, faults: dict[int, str]) -> np.ndarray:
    """Text. An empty cell is added to `faults`."""
    labels = as_text(column)
    if not all(labels):
        for position in np.flatnonzero(labels == "").tolist():
            faults.setdefault(position, f"no value for {column.name!r}")
    return labels
