"""Where a table is in a file: its separator, and its header below any titles."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

from strucker.io.records import fold
from strucker.io.row_names import has_row_names
from strucker.io.source import Source

SAMPLE_ROWS = 60
_SAMPLE_CELLS = 10_000  # A wide table shows its layout in fewer rows, but never in under ten.
#: In order of preference: commas also occur in the numbers and text of the other tables.
SEPARATORS = "\t;,|"

# The csv module refuses a cell of over 131,072 letters, which a sequence may well have.
csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


#: Whether a row is data and not a header, given the row below it.
IsData = Callable[[list[str], list[str]], bool]


class Row(NamedTuple):
    line: int
    last_line: int
    cells: list[str]


def rows_of(lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        yield Row(line, reader.line_num, list(map(str.strip, cells)))
        line = reader.line_num + 1


def _head(source: Source, separator: str) -> list[Row]:
    """The first filled rows, without the comments above them."""
    rows, n_cells = [], 0
    for row in islice((row for row in rows_of(source.lines(), separator) if any(row.cells)), SAMPLE_ROWS):
        rows.append(row)
        n_cells += min(len(row.cells) - row.cells.count(""), _SAMPLE_CELLS // 10)
        if n_cells >= _SAMPLE_CELLS:
            break
    width = _usual_width(rows)
    while rows and rows[0].cells[0].startswith("#") and (width == 1 or len(rows[0].cells) != width):
        del rows[0]
    is_short = rows and len(rows[0].cells) == width - 1
    if is_short and has_row_names(source, separator, [row.cells for row in rows], rows[0].line):
        rows[0].cells.insert(0, "")
    return rows


def _usual_width(rows: list[Row]) -> int:
    # From the end, so that a tie goes to the data and not to a title.
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0] if rows else 1


def split_head(source: Source) -> tuple[str, list[Row]]:
    """The separator that gives most rows one width of several cells, and the first rows."""

    def agreement(rows: list[Row]) -> int:
        width = _usual_width(rows)
        return sum(len(row.cells) == width for row in rows) if width > 1 else 0

    # R's default. Its text is quoted, and may hold any other separator.
    is_spaced = re.match(rb'"[^"\n]*"( "|\r?\n"[^"\n]*" )', source.head)
    if is_spaced and agreement(rows := _head(source, " ")) == len(rows):
        return " ", rows
    heads = {mark: _head(source, mark) for mark in SEPARATORS if mark == "," or mark.encode() in source.head}
    best = max(heads, key=lambda mark: agreement(heads[mark]))
    if agreement(heads[best]):
        return best, heads[best]
    if source.suffix not in (".csv", ".tsv") and agreement(rows := _head(source, " ")) == len(rows):
        return " ", rows
    return ",", heads[","]


def header_position(rows: list[Row], anchors: Collection[str], is_data: IsData) -> int:
    """The first row that names a wanted column or fills every column; rows above it are titles."""
    tail = rows[len(rows) // 2 :]
    columns = zip_longest(*(row.cells for row in tail), fillvalue="")
    # The header may leave the first column, of row names, unnamed.
    used = [i for i, cells in enumerate(columns) if i and 2 * cells.count("") < len(tail)]

    def is_full(row: Row) -> bool:
        return all(i < len(row.cells) and row.cells[i] for i in used)

    def is_in_body(i: int, anchor: str) -> bool:
        """Whether it is a row of data, below a header, that happens to hold the word."""
        rest = ["" if _is_named(cell, anchor) else cell for cell in rows[i].cells]
        width = len(rest)
        return (
            any(rest)
            and any(is_full(r) and len(r.cells) == width for r in rows[:i])
            and is_data(rest, row_below(rows, i))
        )

    wordy = [i for i, row in enumerate(rows) if re.search("[^-+0-9.,]", "".join(row.cells))]
    for anchor in map(fold, anchors):
        # A header says it once; a word that fills a column is data.
        naming = [i for i in wordy if any(_is_named(cell, anchor) for cell in rows[i].cells)]
        if 0 < len(naming) <= 2 and not is_in_body(naming[0], anchor):
            return next((i for i in naming if is_full(rows[i])), naming[0])
    return next((i for i, row in enumerate(rows) if is_full(row)), 0)


def row_below(rows: list[Row], i: int) -> list[str]:
    return rows[i + 1].cells if i + 1 < len(rows) else []


def _is_named(cell: str, anchor: str) -> bool:
    return len(cell) < 3 * len(anchor) + 3 and not anchor.isdigit() and fold(cell) == anchor
