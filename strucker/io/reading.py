"""`read`: files to items, targets and ids that stay aligned."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from strucker.io.cells import as_labels, as_text
from strucker.io.formats import read_input
from strucker.io.labels import join_labels
from strucker.io.records import Kind, Records, Request, Task, find_column, listed
from strucker.io.source import PathLike, ReadError, plain_name
from strucker.io.targets import are_classes, as_targets, check_codes, narrow

OnError = Literal["raise", "skip"]


class SkippedRecordWarning(UserWarning):
    """A record that `read(..., on_error="skip")` left out."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Items, with a target and an id for each.

    Attributes
    ----------
    X : ndarray
        A 1-D array of strings, networkx graphs or RDKit molecules, or a 2-D array of floats.
    y : ndarray or None
        Integers, floats, booleans or strings.
    ids : ndarray
        Strings, or numbers from 1 where the file has no ids.
    kind : {"sequences", "molecules", "graphs", "numbers"}
    columns : tuple of str
        The columns of a table that `X` came from.
    groups : ndarray or None
        The column that `group` named, as strings.
    skipped : tuple of str
        The file, line and fault of each record left out.
    """

    X: np.ndarray
    y: np.ndarray | None
    ids: np.ndarray
    kind: Kind
    columns: tuple[str, ...] = ()
    groups: np.ndarray | None = None
    skipped: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.X)

    def __repr__(self) -> str:
        return f"<Dataset: {len(self)} items ({self.kind}), {'no' if self.y is None else 'with'} targets>"


def read(
    path_or_paths: PathLike | Iterable[PathLike],
    *,
    target: str | None = None,
    column: str | Sequence[str] | None = None,
    labels: PathLike | None = None,
    group: str | None = None,
    task: Task | None = None,
    on_error: OnError = "raise",
) -> Dataset:
    """Read sequences, molecules, graphs or numbers, with their targets and ids.

    The formats are FASTA, FASTQ, GenBank, CSV and TSV, `.smi`, SDF, GraphML, and TU folders or their
    zips. Any file may be compressed, and "-" is standard input.

    Parameters
    ----------
    path_or_paths : path, or several
        With neither `target` nor `labels`, each of several files of sequences or molecules is a class.
    target : str, optional
        A column, an SDF property, a graph attribute, or "header" for the label in each FASTA header.
    column : str or list of str, optional
        The column of a table that holds the items, or its columns of numbers. Found if omitted.
    labels : path, optional
        A table of ids and labels.
    group : str, optional
        A column to return as `groups`.
    task : {"classification", "regression"}, optional
        What numeric targets are. Class codes such as 1.10 then stay as written, and measurements may be
        spelled in several ways.
    on_error : {"raise", "skip"}
        What to do with a record that is invalid or has no target. Each skipped one gives a warning.

    Returns
    -------
    Dataset

    Raises
    ------
    ReadError
        With the file, the line and what to do.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "peptides.csv"
    >>> _ = path.write_text("name;sequence;activity\\na;NA;1,5\\nb;MKV;2\\n")
    >>> data = read(path, target="activity")
    >>> data.ids.tolist(), data.X.tolist(), data.y.tolist()
    (['a', 'b'], ['NA', 'MKV'], [1.5, 2.0])
    """
    columns = (column,) if isinstance(column, str) else tuple(() if column is None else column)
    if on_error not in ("raise", "skip"):
        raise ValueError(f"on_error must be 'raise' or 'skip', not {on_error!r}.")
    if task not in (None, "classification", "regression"):
        raise ValueError(f"task must be 'classification', 'regression' or None, not {task!r}.")
    data, _ = read_located(path_or_paths, Request(target, columns, group, task=task), labels, on_error)
    for message in data.skipped:
        warnings.warn(f"Skipped {message}.", SkippedRecordWarning, stacklevel=2)
    return data


def read_located(
    path_or_paths: PathLike | Iterable[PathLike], request: Request, labels: PathLike | None, on_error: OnError
) -> tuple[Dataset, Callable[[int], str]]:
    """The data, and a function from an item's position to its file and line."""
    paths = [path_or_paths] if isinstance(path_or_paths, str | os.PathLike) else list(path_or_paths)
    names = ["standard input" if path == "-" else os.fspath(path) for path in paths]
    inputs = _read_alike(paths, replace(request, target=None, group=None) if labels else request)
    if labels is not None:
        inputs = join_labels(inputs, labels, request)
    holders = names if labels is None else [os.fspath(labels)] * len(names)
    columns = _target_columns(inputs, holders, request.target)
    parts = _targets(inputs, columns, holders) if columns else _classes_by_file(inputs, names)
    pairs = zip(inputs, holders, strict=True)
    groups = [as_labels(_field(r, request.group, name), r.faults) for r, name in pairs if request.group]
    rows = _UsableRows(inputs, on_error)
    y = None if parts is None else narrow(rows.of(parts), ", ".join(dict.fromkeys(holders)))
    if y is not None and y.dtype.kind in "if" and request.task != "regression":
        y = _numbers_or_codes(y, columns, rows, request)
    X, ids = rows.of([r.items for r in inputs]), rows.of([r.ids for r in inputs])
    kept_groups = rows.of(groups) if groups else None
    return Dataset(X, y, ids, inputs[0].kind, inputs[0].columns, kept_groups, rows.skipped), rows.place


class _UsableRows:
    """The records of all inputs, end to end, without the faulty ones."""

    def __init__(self, inputs: list[Records], on_error: OnError) -> None:
        self._inputs = inputs
        self._starts = np.cumsum([0, *(len(records.items) for records in inputs)])
        total, pairs = self._starts[-1], zip(inputs, self._starts, strict=False)
        faults = {start + i: r.faults[i] for r, start in pairs for i in sorted(r.faults)}
        messages = (f"{self._place_among_all(position)}: {reason}" for position, reason in faults.items())
        if faults and (on_error == "raise" or len(faults) == total):
            raise ReadError(_refusal(next(messages), len(faults), total))
        self.skipped = tuple(messages)
        self._kept = np.delete(np.arange(total), list(faults))

    def of(self, parts: list[np.ndarray]) -> np.ndarray:
        whole = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return whole[self._kept] if self.skipped else whole

    def place(self, position: int) -> str:
        return self._place_among_all(self._kept[position])

    def _place_among_all(self, position: int) -> str:
        which = np.searchsorted(self._starts, position, side="right") - 1
        return self._inputs[which].place(position - self._starts[which])


def _numbers_or_codes(y: np.ndarray, columns: list[pd.Series], rows: _UsableRows, request: Request) -> Any:
    """Fractions that are classes become strings, each as it was first written."""
    written = y
    if any(column.dtype.kind == "O" for column in columns):
        written = rows.of(list(map(as_text, columns)))
        check_codes(y, written, request.task, rows.place)
    if y.dtype.kind == "f" and (request.task or (request.guesses_task and are_classes(y))):
        _, firsts, classes = np.unique(y, return_index=True, return_inverse=True)
        return written[firsts].astype(str)[classes]
    return y


def _read_alike(paths: list[PathLike], request: Request) -> list[Records]:
    """Every input, checked to hold the same kind of item."""
    if not paths:
        raise ValueError("No file was given to read.")
    inputs: list[Records] = []
    for path in paths:
        records = read_input(path, request)
        if not len(records.items):
            raise ReadError(f"{path} holds no {records.kind}.")
        if inputs and records.kind != inputs[0].kind:
            raise ReadError(f"{paths[0]} holds {inputs[0].kind}, but {path} holds {records.kind}.")
        if records.kind == "numbers":  # Later tables may have these columns in another order.
            request = replace(request, columns=records.columns)
        inputs.append(records)
    return inputs


def _field(records: Records, name: str, where: str) -> pd.Series:
    fields = records.fields()
    return fields[find_column(name, list(fields.columns), where)]


def _target_columns(inputs: list[Records], names: list[str], target: str | None) -> list[pd.Series]:
    if target is None and not any(records.default_target for records in inputs):
        return []
    return [_field(r, target or r.default_target or "label", n) for r, n in zip(inputs, names, strict=True)]


def _classes_by_file(inputs: list[Records], names: list[str]) -> list[np.ndarray] | None:
    if len(inputs) == 1 or not all(records.is_class for records in inputs):
        return None
    stems = [plain_name(name).stem for name in names]
    classes = stems if len({stem.casefold() for stem in stems}) == len(stems) else names
    return [np.full(len(r.items), name, dtype=object) for r, name in zip(inputs, classes, strict=True)]


def _targets(inputs: list[Records], columns: list[pd.Series], names: list[str]) -> list[np.ndarray]:
    parts = [as_targets(column, r.decimal, r.faults) for column, r in zip(columns, inputs, strict=True)]
    if len({part.dtype for part in parts}) > 1:
        wordy = [name for name, part in zip(names, parts, strict=True) if part.dtype == object]
        raise ReadError(f"The targets are text in {listed(wordy)}, and numbers in the other files.")
    return parts


def _refusal(first: str, n_faults: int, total: int) -> str:
    if n_faults == total:
        return f"{first}." if total == 1 else f"{first}. None of the {total} records can be used."
    which = "it" if n_faults == 1 else f"this and {n_faults - 1} more"
    return f"{first}. Fix {which}, or skip with on_error='skip' (--on-error skip)."
