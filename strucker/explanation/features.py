"""The patterns that weigh most in a model."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from strucker.data.ragged import offsets_of, row_of
from strucker.engine.counts import KeyTable
from strucker.explanation.expansion import Expansion
from strucker.kernels.patterns.shares import Shares, map_shares
from strucker.kernels.patterns.terms import Term, terms_of

_BATCH_CELLS = 2**23


def top_features(model: Any, n: int = 20, *, output: Any = None) -> pd.DataFrame:
    """The k-mers or substructures of which one occurrence moves the decision value most, in either direction.

    `weight` is what an occurrence adds, on average over its `occurrences` in the items that the model kept.
    Without normalisation, and with `match="product"`, every occurrence adds exactly that. The mismatch and
    gapped k-mer kernels list whole windows, at the cost of a few fits.

    Parameters
    ----------
    model : a fitted model that `explain` takes
    n : int
        The number of patterns.
    output : class or int, optional
        As in `explain`. With several classes or targets and no `output`, there are `n` rows for each, under a
        further column `output`.

    Returns
    -------
    DataFrame
        With the columns `feature`, `weight` and `occurrences`, heaviest first.

    Examples
    --------
    >>> from strucker import KernelRidge, SpectrumKernel
    >>> model = KernelRidge(SpectrumKernel("dna", k=2, normalize=None), alpha=0, fit_intercept=False)
    >>> top_features(model.fit(["AC", "GT"], [1, -3]))
      feature  weight  occurrences
    0      GT    -3.0            1
    1      AC     1.0            1
    """
    if not (isinstance(n, Integral) and n >= 1):
        raise ValueError(f"n must be an integer of at least 1, not {n!r}.")
    expansion = Expansion.of(model)
    if (number := expansion.number_of(output)) is None:
        tables = {output: top_features(model, n, output=output) for output in expansion.outputs}
        return pd.concat(tables, names=["output"]).reset_index("output").reset_index(drop=True)
    terms = [term for term in terms_of(expansion.model.kernel_, expansion.model.items_) if term.patterns]
    if not terms:
        raise ValueError(
            f"{expansion.model.kernel_!r} has no patterns to list. explain() gives the training items behind "
            "each prediction."
        )
    rows = [row for term in terms for row in _heaviest(term, expansion.coefficients[number], n)]
    rows.sort(key=lambda row: -abs(row[1]))
    return pd.DataFrame(rows[:n], columns=["feature", "weight", "occurrences"])


class _Tally(NamedTuple):
    """The distinct patterns of a run of items, and an entry of each."""

    patterns: Any
    items: Any
    entries: np.ndarray
    keys: np.ndarray
    sums: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, shares: Shares) -> "_Tally":
        keys, values = shares.occurrences.keys, shares.of_entries()
        readings = shares.patterns.readings(shares.items, len(keys))
        readings = readings[keys[readings[:, 0]] != 0]
        first, last = readings[:, 0], readings[:, -1]
        entries = np.where(keys[last] < keys[first], last, first)  # both readings go by one name
        table = KeyTable(keys[entries])
        sums, counts, firsts = _grouped(table, values[first] + values[last] * (last != first), None)
        return cls(shares.patterns, shares.items, entries[firsts], table.keys[1:], sums, counts)


def _grouped(table: KeyTable, sums: np.ndarray, counts: np.ndarray | None) -> tuple[np.ndarray, ...]:
    """For each key: its totals, and where it first stands."""
    groups = table.columns - 1
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))
    return np.bincount(groups, sums), np.bincount(groups, counts), firsts


def _heaviest(term: Term, coefficients: np.ndarray, n: int) -> list[tuple[str, float, int]]:
    Y = term.items
    if not len(Y):
        return []
    size = max(_BATCH_CELLS // len(Y), 1)
    parts = (term._replace(items=Y[start : start + size]) for start in range(0, len(Y), size))
    tallies = [tally for part in parts for tally in map_shares(_Tally.of, part, Y, coefficients)]
    entries, keys, sums, counts = (np.concatenate(arrays) for arrays in list(zip(*tallies, strict=True))[2:])
    sums, counts, firsts = _grouped(KeyTable(keys), sums, counts)
    offsets, weights = offsets_of([len(tally.keys) for tally in tallies]), sums / counts
    best = np.argsort(-np.abs(weights), kind="stable")[:n]
    homes = np.array([row_of(offsets, first) for first in firsts[best]])
    names = np.empty(len(best), object)
    for home in np.unique(homes):
        tally = tallies[home]
        names[homes == home] = tally.patterns.names(tally.items, entries[firsts[best[homes == home]]])
    return [(term.prefix + name, weights[i], int(counts[i])) for name, i in zip(names, best, strict=True)]
