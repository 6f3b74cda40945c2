"""What every reader returns, before targets are chosen and bad records refused or skipped."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from strucker.io.source import ReadError

Kind = Literal["sequences", "molecules", "graphs", "numbers"]
Task = Literal["classification", "regression"]


@dataclass(frozen=True)
class Request:
    """The names that the caller gave, which help to find a table's header and its items."""

    target: str | None = None
    columns: tuple[str, ...] = ()
    group: str | None = None
    #: The column of items, if the table has one of this name.
    likely: str | None = None
    #: Whether the items should be DNA or proteins, some of which are also SMILES.
    expects_residues: bool = False
    task: Task | None = None
    #: Whether numbers that look like classes are to be learned as such, though `task` does not say so.
    guesses_task: bool = False


@dataclass
class Records:
    """One input's records, bad ones included, so that positions stay aligned."""

    kind: Kind
    items: np.ndarray
    ids: np.ndarray
    #: The file and line of a record. Few records are ever asked for, so lines are counted on demand.
    place: Callable[[int], str]
    #: A row for each record, from which a target or a group can be named.
    fields: Callable[[], pd.DataFrame]
    #: Why a record cannot be used, by position.
    faults: dict[int, str] = field(default_factory=dict)
    decimal: str = "."
    columns: tuple[str, ...] = ()
    default_target: str | None = None
    #: Whether this input stands for a class when it is one of several.
    is_class: bool = False


def objects(values: Collection[Any]) -> np.ndarray:
    """A 1-D array of the values themselves; `np.array` would unpack graphs into their nodes."""
    return np.fromiter(values, dtype=object, count=len(values))


def ids_or_numbers(names: np.ndarray) -> np.ndarray:
    """The names, with its number from 1 for a record that has none."""
    if not all(names):
        for position in np.flatnonzero(names == ""):
            names[position] = str(position + 1)
    return names


def fold(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return "".join(filter(str.isalnum, name.casefold())) or name


def listed(names: Iterable[object], limit: int = 20) -> str:
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest


def find_column(name: str, names: Collection[str], where: str) -> str:
    """The one column that `name` means, whatever its letter case and spacing."""
    matches = [n for n in names if n == name] or [n for n in names if fold(n) == fold(name)]
    # A name may go without the unit after it, as in "IC50 (µM)", which is hard to type.
    matches = matches or [n for n in names if fold(re.sub(r"\s*[(\[].*[)\]]$", "", n)) == fold(name)]
    if len(matches) > 1:
        raise ReadError(f"{where} has {len(matches)} columns named {name!r}: {listed(matches)}. Rename one.")
    if not matches:
        raise ReadError(f"{where} has no column or field {name!r}. It has: {listed(names) or 'none'}.")
    return matches[0]
