"""A delimited file as a data frame, with the line of each row. pandas does the parsing."""

import os
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain, islice, zip_longest
from typing import TextIO

import numpy as np
import pandas as pd

from strucker.engine.memory import check_memory
from strucker.io.cells import NUMBER, as_text, decimal_mark
from strucker.io.layout import IsData, Row, header_position, row_below, rows_of, split_head
from strucker.io.source import ReadError, Source


class Table:
    """A delimited file.

    `anchors` are names that the header may hold, best first, and `is_data` tells a first row of
    data from a header. Without a header, the columns are named "1", "2" and so on.
    """

    def __init__(self, source: Source, anchors: Collection[str], is_data: IsData):
        self.source = source
        self.separator, rows = split_head(source)
        if not rows:
            raise ReadError(f"{source.name} is empty.")
        start = header_position(rows, anchors, is_data)
        first = rows[start]
        self.has_header = not is_data(first.cells, row_below(rows, start))
        if self.has_header:
            self._skipped_lines, body = first.last_line, rows[start + 1 :]
            self.names = [name or f"Unnamed: {i}" for i, name in enumerate(first.cells)]
        else:
            if start:
                raise ReadError(
                    f"{source.at(rows[start - 1].line)} has fewer filled cells than line {first.line}, which "
                    "holds data, so it is unclear where the table starts. Give every column a name."
                )
            self._skipped_lines, body = first.line - 1, rows[start:]
            self.names = [str(i + 1) for i in range(len(first.cells))]
        if not body:
            raise ReadError(f"{source.name} has a header and no rows below it.")
        self._width = self._widest(body)
        #: The filled cells of each column's first rows.
        columns = zip_longest(self.names, *(row.cells[: len(self.names)] for row in body))
        self.sample = [list(filter(None, cells[1:])) for cells in columns]
        self.decimal = self._decimal_mark()
        self._rows = pd.RangeIndex(0)

    def parse(self, text_columns: Collection[int], faults: dict[int, str]) -> pd.DataFrame:
        """All rows but the empty ones. A row with more cells than the header is added to `faults`."""
        frame = self._read(text_columns)
        if '"' in self.source.special_characters:
            self._refuse_joined_rows(len(frame))
        self._rows = frame.index
        if _may_have_empty_rows(frame):
            self._rows = frame.index.drop(_empty_rows(frame))
            frame = frame.loc[self._rows].reset_index(drop=True)
        for extra in frame.columns[len(self.names) :]:
            for position in np.flatnonzero(as_text(frame.pop(extra)) != "").tolist():
                faults[position] = (
                    f"more cells than the table's {len(self.names)} columns: "
                    "name every column, also one of row names, "
                    f"and put quotes around a cell that holds {self.separator!r}"
                )
        for position in self._repeated_headers(frame):
            faults[position] = "the row repeats the header"
        frame.columns = self.names
        return frame

    def _repeated_headers(self, frame: pd.DataFrame) -> list[int]:
        """As where files were joined end to end. Such a row leaves no named column numeric."""
        named = {i: name for i, name in enumerate(self.names) if not name.startswith("Unnamed: ")}
        if not (self.has_header and named) or any(frame[i].dtype.kind in "bif" for i in named):
            return []
        rows = np.arange(len(frame))
        for i, name in reversed(named.items()):
            spellings = [name] if i else [name, f"\ufeff{name}", f'\ufeff"{name}"']
            rows = rows[np.isin(np.asarray(frame[i])[rows], np.array(spellings, object))]
        return rows.tolist()

    def place(self, position: int) -> str:
        return self.source.at(self._lines[self._rows[position]])

    @cached_property
    def _lines(self) -> list[int]:
        return [self._skipped_lines + row.line for row in self._body_rows()]

    def _body_rows(self) -> Iterator[Row]:
        return rows_of(islice(self.source.lines(), self._skipped_lines, None), self.separator)

    @contextmanager
    def _body(self) -> Iterator[tuple[str | TextIO, int]]:
        """What pandas is to read, and how many lines of it to skip."""
        source = self.source
        # pandas reads a path on several cores, but has its own way with titles and with a lone or quoted CR.
        marks = source.special_characters
        is_regular = "\r" not in marks or ('"' not in marks and not re.search(rb"\r[^\n]", source.head))
        if source.held is None and self._skipped_lines <= 1 and is_regular:
            yield os.path.abspath(source.name), self._skipped_lines
            return
        with source.open() as file:
            for _ in range(self._skipped_lines):
                file.readline()
            yield file, 0

    def _read(self, text_columns: Collection[int]) -> pd.DataFrame:
        def read(width: int, in_chunks: bool) -> pd.DataFrame:
            with self._body() as (body, skipped):
                return pd.read_csv(
                    body,
                    skiprows=skipped,
                    compression=None,
                    sep=self.separator,
                    decimal=self.decimal,
                    names=range(width),
                    dtype=dict.fromkeys(text_columns, object) or None,
                    keep_default_na=False,  # NA and NULL are peptides.
                    na_values=[""],
                    skip_blank_lines=False,
                    skipinitialspace=self.separator == " " or '"' in self.source.special_characters,
                    low_memory=in_chunks,
                )

        # Chunks are much faster, unless they disagree on the type of a column.
        mixed = pd.errors.DtypeWarning
        with warnings.catch_warnings(action="error", category=mixed), suppress(mixed, pd.errors.ParserError):
            return read(self._width, in_chunks=True)
        rows = list(self._body_rows())
        try:
            return read(max(self._width, self._widest(rows, self._skipped_lines)), in_chunks=False)
        except pd.errors.ParserError as error:
            place = self.source.at(self._skipped_lines + rows[-1].line)
            raise ReadError(f"{place}: a quotation mark is opened and never closed.") from error

    def _widest(self, rows: list[Row], lines_above: int = 0) -> int:
        """pandas pads every row to this width, so one runaway row could fill the memory."""
        row = max(rows, key=lambda row: len(row.cells))
        if (width := len(row.cells)) > len(self.names):
            what = f"{self.source.at(lines_above + row.line)}: a table as wide as these {width:,} cells"
            check_memory(24 * width * self.source.n_lines, what, "Mend that row.")
        return max(width, len(self.names))

    def _decimal_mark(self) -> str:
        cells = list(chain.from_iterable(self.sample))
        if self.separator != ";" and "," not in "".join(cells):
            return "."
        mark = decimal_mark(cells, self.separator)
        if mark is None and self.separator == ";" and re.search(rb"[;\n]-?\d+,\d", self.source.read()):
            return ","
        return mark or "."

    def _refuse_joined_rows(self, n_rows: int) -> None:
        """Two stray quotation marks, such as ditto marks, make one cell of everything between them."""
        if self.source.n_lines == self._skipped_lines + n_rows:
            return
        lines = list(islice(self.source.lines(), self._skipped_lines, None))
        for row in rows_of(lines, self.separator):
            own = [line for line in lines[row.line - 1 : row.last_line] if line.strip()]
            if len(own) > 1 and all(_could_be_row(line, self.separator, row.cells) for line in own):
                raise ReadError(
                    f"{self.source.at(self._skipped_lines + row.line)}: a quotation mark joins the rows from "
                    f"here to line {self._skipped_lines + row.last_line}. Remove it or, if they are one row, "
                    "the line breaks."
                )


def _could_be_row(line: str, separator: str, model: list[str]) -> bool:
    """Whether a line has the width of `model` and numbers in the same places, its quotes aside."""
    cells = [cell.strip() for cell in line.split(separator)]
    if len(cells) != len(model) or len(cells) == 1:
        return False
    if separator != "\t" and f"{separator} " in line:  # Prose.
        return False
    return all(
        NUMBER.fullmatch(own) for own, cell in zip(cells, model, strict=True) if NUMBER.fullmatch(cell)
    )


def _may_have_empty_rows(frame: pd.DataFrame) -> bool:
    with suppress(TypeError):  # From a number or an empty cell.
        return any(map(str.isspace, np.asarray(frame[0])))
    return all(column.hasnans for _, column in frame.items() if column.dtype.kind in "bif")


def _empty_rows(frame: pd.DataFrame) -> pd.Index:
    for i in frame.columns:
        frame = frame[as_text(frame[i]) == ""]
        if frame.empty:
            break
    return frame.index
