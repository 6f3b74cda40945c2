"""CSV and TSV files: which columns hold the items, and which one the ids."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse, islice
from operator import attrgetter
from statistics import median

import numpy as np
import pandas as pd

from strucker.io.cells import NUMBER, PLACEHOLDER, as_labels, as_numbers, as_text, mostly_numbers
from strucker.io.delimited import Table
from strucker.io.layout import SAMPLE_ROWS
from strucker.io.molecules import are_residues, check_smiles, looks_like_smiles
from strucker.io.records import Kind, Records, Request, find_column, fold, ids_or_numbers, listed
from strucker.io.source import ReadError, Source
from strucker.io.targets import CODE

SEQUENCE = re.compile(r"[A-Z][A-Z*.-]*|[a-z][a-z*.-]*|[ACGTUNacgtun.-]+")
LONG_SEQUENCE = re.compile(r"[ACGTUN]{4,}|[acgtun]{4,}|[ACDEFGHIKLMNPQRSTVWXY]{8,}|[a-z]{25,}")
SHORT_PEPTIDE = re.compile(r"[ACDEFGHIKLMNPQRSTVWY]{2,}")
UNMISTAKABLE_SEQUENCE = re.compile(r"[ACGTU]+|[acgtu]+|[A-Za-z]{30,}|[A-Z]{20,}")
SMILES_WORDS = {"smiles", "smi", "smile"}
SEQUENCE_WORDS = {"sequence", "sequences", "seq"}
ITEM_WORDS = {"peptide", "peptides", "protein", "dna", "rna", "text", "sentence", "string"}
#: Best first.
ID_WORDS = ("id", "identifier", "accession", "cid", "name", "title", "iupac", "unnamed")
COUNTER_NAMES = ("index", "idx", "num", "no", "row")
ID_NAMES = ("compound", "sample", *COUNTER_NAMES)
MAY_BE_ID = re.compile("|".join(ID_WORDS + ID_NAMES))
FRACTION = re.compile(r"[-+]?\d*[.,]0*[1-9]\d*")
POSITION = attrgetter("position")
ITEM_NAMES = SMILES_WORDS | SEQUENCE_WORDS
DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?")
SUMMARY_WORDS = {"total", "totals", "grandtotal", "sum", "mean", "average"}


@dataclass(eq=False)
class Column:
    """What a column's name and first cells say about it."""

    position: int
    name: str
    cells: list[str]

    @cached_property
    def words(self) -> set[str]:
        return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", self.name)}

    @cached_property
    def is_numeric(self) -> bool:
        return mostly_numbers(self.cells)

    @cached_property
    def id_rank(self) -> int | None:
        name = fold(self.name)
        if not MAY_BE_ID.search(name):
            return None
        ranks = [i for i, word in enumerate(ID_WORDS) if word in self.words]
        # With fractions, "NO" is nitric oxide and "index" a measurement.
        if not (name in COUNTER_NAMES and any(FRACTION.fullmatch(cell) for cell in self.cells)):
            ranks += [len(ID_WORDS) + i for i, word in enumerate(ID_NAMES) if word == name]
        return -1 if name == "id" else min(ranks, default=None)

    @property
    def is_varied(self) -> bool:
        return 2 * len(set(self.cells)) > len(self.cells)

    @property
    def is_named_smiles(self) -> bool:
        return bool(self.words & SMILES_WORDS) or "smiles" in self.name.lower()

    def matches(self, test: Callable[[str], object]) -> bool:
        return sum(bool(test(cell)) for cell in self.cells) > 0.7 * len(self.cells)

    @property
    def kind(self) -> Kind:
        if self.is_named_smiles and not self.is_numeric:
            return "molecules"
        if self.is_numeric:
            return "sequences" if fold(self.name) in SEQUENCE_WORDS else "numbers"
        is_named_sequence = self.words & (SEQUENCE_WORDS | ITEM_WORDS)
        return "molecules" if not is_named_sequence and self.matches(looks_like_smiles) else "sequences"


def _looks_like_item(cell: str) -> bool:
    return looks_like_smiles(cell) or bool(LONG_SEQUENCE.fullmatch(cell))


#: Signs that a column of text holds the items, strongest first. The first that any column shows decides.
SIGNS: tuple[Callable[[Column], object], ...] = (
    lambda c: (
        c.id_rank is None
        and (c.is_named_smiles or (c.words & SEQUENCE_WORDS and c.matches(SEQUENCE.fullmatch)))
    ),
    lambda c: fold(c.name) in SEQUENCE_WORDS,
    lambda c: c.is_varied and c.matches(looks_like_smiles if c.id_rank is not None else _looks_like_item),
    lambda c: c.id_rank is None and c.words & ITEM_WORDS,
)


def read_table(source: Source, request: Request) -> Records:
    wanted = [name for name in (request.target, *request.columns[:1], request.group, request.likely) if name]
    table = Table(
        source, [*wanted, "smiles", "sequence"], lambda cells, below: _is_data(cells, below, wanted)
    )
    columns = [Column(i, name, table.sample[i]) for i, name in enumerate(table.names)]

    def named(name: str) -> Column:
        return columns[table.names.index(find_column(name, table.names, source.name))]

    target = named(request.target) if request.target else None
    group = named(request.group) if request.group else None
    others = [c for c in columns if c is not target and (c.cells or fold(c.name) in ITEM_NAMES)]
    chosen = [named(name) for name in request.columns]
    if request.likely and table.has_header:
        chosen = chosen or [c for c in others if fold(c.name) == fold(request.likely)]
    chosen = chosen or _item_columns([c for c in others if c is not group], source.name)
    if target in chosen:
        raise ReadError(f"{source.name}: {request.target!r} cannot be both the items and the target.")
    kind = chosen[0].kind if len(chosen) == 1 else "numbers"
    if kind == "molecules" and not chosen[0].is_named_smiles and are_residues(chosen[0].cells, request):
        kind = "sequences"
    key = _id_column(sorted(set(others) - set(chosen), key=POSITION), n_rows=max(map(len, table.sample)))

    faults: dict[int, str] = {}
    texts = [c.position for c in (key, group, None if kind == "numbers" else chosen[0]) if c]
    if target and _may_be_classes(target, request):
        texts.append(target.position)
    frame = table.parse(texts, faults)
    if kind == "numbers" and not request.columns:
        rest = [c for c in columns if c not in (target, group, key) and not c.is_numeric]
        chosen = sorted(chosen + _late_numbers(frame, rest), key=POSITION)
    items = _items(frame, chosen, kind, table.decimal, faults)
    ids = ids_or_numbers(as_text(frame.iloc[:, key.position])) if key else np.arange(1, len(frame) + 1)
    if fold(str(ids[-1])) in SUMMARY_WORDS:
        faults.setdefault(len(ids) - 1, f"the row {ids[-1]!r} looks like a summary, not an item")
    names = tuple(c.name for c in chosen)
    is_list = kind != "numbers" and all(c is key or c is group or c in chosen for c in others)
    return Records(
        kind, items, ids, table.place, lambda: frame, faults, table.decimal, names, is_class=is_list
    )


def _may_be_classes(target: Column, request: Request) -> bool:
    """Then their spelling matters. pandas reads measurements much faster as numbers."""
    if request.task or not target.is_numeric:
        return request.task != "regression"
    return all(CODE.fullmatch(cell) or not NUMBER.fullmatch(cell) for cell in target.cells)


def _is_data(cells: list[str], below: list[str], wanted: list[str]) -> bool:
    """Whether a table's first row is data, so that it has no header. `below` is the row after it."""
    positions = {str(i + 1) for i in range(len(cells))}
    names = {fold(name) for name in wanted if name not in positions} | ITEM_NAMES | ITEM_WORDS
    if any(fold(cell) in names for cell in cells) or (len(cells) > 1 and fold(cells[0]) == "id"):
        return False
    filled = [cell for cell in cells if cell]
    if len(filled) > 2 and filled == [str(i) for i in range(len(filled))]:
        return False  # The header that pandas gives to unnamed columns.
    if len(cells) == 1 and (SHORT_PEPTIDE.fullmatch(cells[0]) or cells[0].count(" ") > 2):
        return True  # A plain list.
    # A word above a number is a name, even if it reads as SMILES or DNA, like CONC or TAG.
    named = {cell for cell, under in zip(cells, below, strict=False) if NUMBER.fullmatch(under)}
    signs = [cell for cell in filled if NUMBER.fullmatch(cell) or cell not in named]
    is_plain = len(signs) == len(filled) and all(NUMBER.fullmatch(c) or _looks_like_item(c) for c in signs)
    return is_plain or any(map(_is_no_name, signs))


def _is_no_name(cell: str) -> bool:
    if NUMBER.fullmatch(cell):
        return not cell.isdigit()
    return len(cell) > 3 and bool(looks_like_smiles(cell) or UNMISTAKABLE_SEQUENCE.fullmatch(cell))


def _item_columns(columns: list[Column], where: str) -> list[Column]:
    """One column of text, or all the columns of numbers."""
    texts = [c for c in columns if not c.is_numeric]
    numbers = [c for c in columns if c.is_numeric and c.id_rank is None]
    # An empty column named like the items is a fault of each row, unless a filled one shows a sign.
    found = next(filter(None, ([c for c in texts if c.cells and sign(c)] for sign in SIGNS)), [])
    found = found or [c for c in texts if not c.cells]
    if not found:
        found = [c for c in texts if c.id_rank is None and not c.matches(DATE.fullmatch)]
        if numbers:
            found = [c for c in found if c.is_varied and _may_be_items(c)]
            if not found:
                return numbers
            found += numbers
    if len(found) == 1:
        return found
    problem = "several columns could hold the items" if found else "no column seems to hold the items"
    raise ReadError(
        f"{where}: {problem}. Choose with column= (--column) among: "
        f"{listed(c.name for c in found or columns) or 'none but the target'}."
    )


def _late_numbers(frame: pd.DataFrame, columns: list[Column]) -> list[Column]:
    """The columns of numbers whose first rows hold no value."""
    late = []
    for column in columns:
        if all(map(PLACEHOLDER.fullmatch, column.cells)):
            distinct = frame.iloc[:, column.position].dropna().drop_duplicates()
            cells = filterfalse(PLACEHOLDER.fullmatch, as_text(distinct))
            late.append(replace(column, cells=list(islice(cells, SAMPLE_ROWS))))
    return [c for c in late if c.is_numeric and c.id_rank is None]


def _may_be_items(column: Column) -> bool:
    """Whether text beside columns of numbers is more than names, categories or notes."""
    is_prose = median(cell.count(" ") for cell in column.cells) >= 4
    return is_prose or all(cell.isalpha() and cell.isupper() and len(cell) > 1 for cell in column.cells)


def _id_column(columns: list[Column], n_rows: int) -> Column | None:
    if named := {c.id_rank: c for c in reversed(columns) if c.id_rank is not None}:
        return named[min(named)]
    return next((c for c in columns if not c.is_numeric and len(set(c.cells)) == n_rows), None)


def _items(
    frame: pd.DataFrame, columns: list[Column], kind: Kind, decimal: str, faults: dict[int, str]
) -> np.ndarray:
    positions = list(map(POSITION, columns))
    cells = frame if positions == list(range(frame.shape[1])) else frame.iloc[:, positions]
    if kind == "numbers":
        is_parsed = all(dtype.kind in "bif" for dtype in cells.dtypes)
        if is_parsed and np.isfinite(values := cells.to_numpy(np.float64)).all():
            values.flags.writeable = True  # It may be a view of the frame, which nobody else will see.
            return values
        return np.array([as_numbers(column, decimal, faults) for _, column in cells.items()]).T
    items = as_labels(cells.iloc[:, 0], faults)
    if kind == "molecules":
        check_smiles(items, faults)
    return items
