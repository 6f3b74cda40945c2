"""Rows that repeat both an item and its target.

A copy predicts its original perfectly, so a model that tuned itself on both would take the noise for signal.
"""

import numpy as np
from sklearn.utils import gen_batches

_ROUNDING = 1e-11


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
    """For each row, the first with the same item and target. `firsts` tells which items are equal.

    Where items recur by their nature, new data will repeat them too, and so every row stands for itself.
    """
    _, items, sizes = np.unique(firsts, return_inverse=True, return_counts=True)
    values, codes = np.unique(targets, axis=0, return_inverse=True)
    pairs = items * len(values) + codes.ravel()
    _, sources, places = np.unique(pairs, return_index=True, return_inverse=True)
    few = len(sizes) / 4
    are_levels = sizes.mean() > few
    # Classes agree by chance. What shows it is that others disagree, or that the items' counts are uneven.
    disagree = (np.bincount(items[sources]) > 1).sum() > (sizes > 1).sum() / 10
    are_draws = len(values) <= few and (disagree or (sizes == sizes.min()).sum() < few)
    return np.arange(len(firsts)) if are_levels or are_draws else sources[places]


def merged(firsts: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that copy no other, and their weights with those of their copies.

    That leaves any least-squares fit as it is, but leave-one-out then leaves the copies out together.
    """
    rows, places = np.unique(originals(firsts, targets), return_inverse=True)
    return rows, np.bincount(places, weights)


def compact(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`matrix[rows][:, columns]` for rising indices, in the memory of the matrix itself."""
    if matrix.shape == (len(rows), len(columns)):
        return matrix
    out = matrix.reshape(-1)[: len(rows) * len(columns)].reshape(len(rows), len(columns))
    for strip in gen_batches(len(rows), 32):
        out[strip] = matrix[rows[strip]].take(columns, axis=1)
    return out
