"""Rows that repeat both an item and its target.

A copy predicts its original perfectly, so a model that tuned itself on both would take the noise for signal.
"""

from typing import NamedTuple, Self

import numpy as np
from sklearn.utils import gen_batches

_ROUNDING = 1e-11
_FEW = 0.25  # of the number of distinct items
_DISAGREEING = 0.1  # of the items that recur


def first_equal(table: np.ndarray) -> np.ndarray:
    """For each row, the first that equals it up to rounding.

    >>> first_equal(np.array([[1, 0.3], [2, 0], [1, 0.1 + 0.2]]))
    array([0, 1, 0])
    """
    keys = np.einsum("ij,j->i", table, np.random.default_rng(0).uniform(1, 2, table.shape[1]))
    order = np.argsort(keys)
    close = np.flatnonzero(np.diff(keys[order]) <= 100 * _ROUNDING * np.abs(keys).max())
    is_new = np.ones(len(table), bool)
    for pairs in np.array_split(close, len(close) * table.shape[1] // 2**17 + 1):
        earlier, later = table[order[pairs]], table[order[pairs + 1]]
        is_new[pairs + 1] = (np.abs(later - earlier) > _ROUNDING * np.abs(later)).any(axis=1)
    firsts = np.empty_like(order)
    firsts[order] = np.minimum.reduceat(order, np.flatnonzero(is_new))[np.cumsum(is_new) - 1]
    return firsts


def originals(firsts: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each row, the one that it copies, or else itself. `firsts` tells which items are equal.

    Items that recur by their nature are no copies: new data repeats them too, and each row is evidence.
    """
    rows = np.arange(len(firsts))
    _, places, sizes = np.unique(firsts, return_inverse=True, return_counts=True)
    few = _FEW * len(sizes)
    if not 1 < sizes.mean() <= few:
        return rows
    values, codes = np.unique(targets, axis=0, return_inverse=True)
    n_targets = np.bincount(np.unique(places * len(values) + codes.ravel()) // len(values))
    # Classes often agree without any copying. What gives draws from a small set away is that some do
    # disagree, or that few items have the lowest count.
    are_draws = (n_targets[sizes > 1] > 1).mean() > _DISAGREEING or (sizes == sizes.min()).sum() < few
    if len(values) <= few and are_draws:
        return rows
    return np.where((2 * n_targets <= sizes)[places], firsts, rows)


class Merged(NamedTuple):
    """Copies as one row, with their total weight and mean target. That leaves any least-squares fit as it is,
    but leave-one-out then leaves them out together."""

    rows: np.ndarray  # those that remain
    places: np.ndarray  # of every row, among those
    targets: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, firsts: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Self:
        sizes = np.bincount(firsts)
        # The error on an item with very many copies would drown all the others.
        is_common = sizes[firsts] > _FEW * np.count_nonzero(sizes)
        sources = np.where(is_common, np.arange(len(firsts)), originals(firsts, targets))
        rows, places = np.unique(sources, return_inverse=True)
        totals, means = np.bincount(places, weights), np.zeros((len(rows), targets.shape[1]))
        np.add.at(means, places, (weights / totals[places])[:, None] * targets)
        return cls(rows, places, means, totals)


def compact(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`matrix[rows][:, columns]` for rising indices, in the memory of the matrix itself."""
    if matrix.shape == (len(rows), len(columns)):
        return matrix
    out = matrix.reshape(-1)[: len(rows) * len(columns)].reshape(len(rows), len(columns))
    for strip in gen_batches(len(rows), 32):
        out[strip] = matrix[rows[strip]].take(columns, axis=1)
    return out
