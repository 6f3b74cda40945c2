"""A column of targets: measurements or classes, and which spellings are one class."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable
from unicodedata import normalize

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from strucker.io.cells import as_labels, as_numbers, as_text, mostly_numbers
from strucker.io.records import Task, listed
from strucker.io.source import ReadError

#: What R, pandas and spreadsheets write for a missing value.
MISSING = re.compile(r"NA|<NA>|#?N/A|n/a|NaN|nan|#[A-Z/0]+[!?]")
#: A class such as 7 or 2.10. One number like -1.5, 0.25 or 2.50 shows that its column holds measurements.
CODE = re.compile(r"[-+]?\d+|[1-9]\d*[.,](1\d|[1-9])")
MAX_CLASSES = 20  # More distinct whole numbers than this are values.


def as_targets(column: pd.Series, decimal: str, faults: dict[int, str]) -> np.ndarray:
    """Floats if most cells are numbers, else text."""
    if is_bool_dtype(column):
        return as_text(column)
    if is_numeric_dtype(column) or mostly_numbers(as_text(column.iloc[:: len(column) // 1000 + 1])):
        return as_numbers(column, decimal, faults)
    labels = as_labels(column, faults)
    distinct = set(labels)
    missing = set(filter(MISSING.fullmatch, distinct))
    if all(len(label) <= 3 and label.isupper() for label in distinct - missing - {""}):
        missing.discard("NA")  # One code among others, such as EU or HA.
    if missing:
        for position in np.flatnonzero(np.isin(labels, list(missing))).tolist():
            faults.setdefault(position, f"{labels[position]!r} in {column.name!r} marks a missing value")
    return labels


def narrow(targets: np.ndarray, where: str) -> np.ndarray:
    """Whole numbers as integers, true and false as booleans, and other labels as NumPy strings."""
    if targets.dtype != object:
        whole = np.abs(targets).max() < 2**53 and (targets == np.rint(targets)).all()
        return targets.astype(np.int64) if whole else targets
    codes, labels = pd.factorize(targets)
    if all(label.lower() in ("true", "false") for label in labels):
        return np.array([label.lower() == "true" for label in labels])[codes]
    spellings: dict[str, list[str]] = defaultdict(list)
    for label in labels[np.argsort(-np.bincount(codes), kind="stable")]:
        spellings[normalize("NFKC", label).casefold().rstrip(".")].append(label)
    usual = {label: _one_spelling(alike, where) for alike in spellings.values() for label in alike}
    return np.array([usual[label] for label in labels])[codes]


def _one_spelling(alike: list[str], where: str) -> str:
    """The commonest spelling of a word. In codes such as the genotypes Aa and AA, case may matter."""
    if len(alike) > 1 and not all(
        len(s) > 2 and s in (s.lower(), s.upper(), s.title(), s.capitalize()) for s in alike
    ):
        raise ReadError(
            f"{where}: the labels {listed(alike)} differ only in letter case or punctuation. "
            "Spell them alike if they are one class, or rename them if they are not."
        )
    return alike[0]


def are_classes(y: np.ndarray) -> bool:
    """What targets are taken for when nobody says."""
    most = max(2, min(MAX_CLASSES, len(y) / 5)) if y.dtype.kind == "i" else 2
    return y.dtype.kind not in "if" or len(pd.unique(y)) <= most


def check_codes(y: np.ndarray, written: np.ndarray, task: Task | None, place: Callable[[int], str]) -> None:
    """Numbers such as 1.1 and 1.10 could be one class or two. Refuse them, unless they may be values."""
    spellings = pd.Series(written, dtype=object).drop_duplicates()
    is_whole = y.dtype.kind == "i"
    if task != "classification":
        are_alike = is_whole or not any(map(str.isdecimal, spellings))
        if not (2 * len(spellings) <= len(y) and are_alike and all(map(CODE.fullmatch, spellings))):
            return
    seen: dict[float, tuple[str, int]] = {}
    for position, text in spellings.items():
        # Among whole numbers, 1.0 is how many programs write 1, and -0 is what rounding leaves.
        code = re.sub(r"^\+|^-(?=0)|[.,]0*$", "", text) if is_whole else text
        first_code, first = seen.setdefault(y[position], (code, position))
        if code == first_code:
            continue
        clash = f"{text!r} is the same number as {written[first]!r} ({place(first)})"
        if task == "classification" or are_classes(y):
            raise ReadError(
                f"{place(position)}: the class {clash}. Spell them alike if they are one class, put a letter "
                "before every code if they are two, or pass task='regression' (--task regression) if they "
                "are measurements."
            )
        advice = "If these are classes and not measurements, put a letter before every code."
        warnings.warn(f"{place(position)}: {clash}. {advice}", stacklevel=5)
        return
