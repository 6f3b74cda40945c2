"""Choosing a few items whose kernel values describe all the others."""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import eigh, solve_triangular

from strucker.engine.memory import check_memory
from strucker.kernels.base import Kernel
from strucker.models.precomputed import Precomputed
from strucker.models.products import matmul

_CANDIDATES = 128  # in each round: enough for the vector lanes and for BLAS
_EXPLAINED = 1e-10  # an item with less of its self value left lies in the landmarks' span
_ROUNDING = 1e-6  # a residual further below zero shows that the kernel is indefinite
_WITNESSES = 200  # further items that show how indefinite it is


class Landmarks(NamedTuple):
    """The features of items are `kernel(items, training_items[indices]) @ projection`."""

    indices: np.ndarray
    projection: np.ndarray
    features: np.ndarray | None = None  # of the training items, where choosing gave them for free


def random_landmarks(kernel: Kernel, items: Any, count: int, random: np.random.RandomState) -> Landmarks:
    """Uniformly, without looking at the kernel (Williams and Seeger 2001)."""
    check_memory(40 * min(count, len(items)) ** 2, f"Whitening {count:,} landmarks", "Ask for fewer.")
    if not kernel.is_psd or isinstance(kernel, Precomputed):  # which may be either
        return _indefinite(kernel, items, np.empty(0, int), count, random)
    indices = np.sort(random.permutation(len(items))[:count])
    return Landmarks(indices, inverse_root(kernel(items[indices])))


def pivoted_landmarks(kernel: Kernel, items: Any, count: int, random: np.random.RandomState) -> Landmarks:
    """Randomly pivoted Cholesky, in blocks (Epperly, Tropp and Webber 2024).

    Each landmark is drawn in proportion to the variance that the earlier ones leave unexplained. Always
    taking the largest would spend them on outliers. There are fewer than `count` if nothing is left.
    """
    count = min(count, len(items))
    check_memory(
        8 * (len(items) + 2 * count) * (count + 3 * min(count, _CANDIDATES)),
        f"Choosing {count:,} landmarks among {len(items):,} items",
        "Ask for fewer, or choose them on a sample of the items.",
    )
    own = kernel.diag(items)
    features, root = np.zeros((len(items), count), order="F"), np.zeros((count, count))
    residuals, indices = np.maximum(own, 0), np.empty(0, int)
    while (rank := len(indices)) < count and residuals.any():
        drawn = random.choice(len(items), min(2 * count, _CANDIDATES), p=residuals / residuals.sum())
        drawn = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
        known = features[drawn, :rank]
        unexplained = kernel(items[drawn]) - matmul(known, known.T)
        kept, corner = _thin(unexplained, _EXPLAINED * own[drawn], count - rank, random)
        new = slice(rank, rank + len(kept))
        root[new, :rank], root[new, new] = known[kept], corner
        columns = kernel(items, items[drawn[kept]])
        columns -= matmul(features[:, :rank], known[kept].T)
        features[:, new] = columns = matmul(columns, _inverse(corner).T)
        residuals -= np.einsum("ij,ij->i", columns, columns)
        indices = np.append(indices, drawn[kept])
        if (residuals < -_ROUNDING * np.abs(own).max()).any():
            return _indefinite(kernel, items, indices[:rank], count, random)
        residuals[residuals <= _EXPLAINED * np.abs(own)] = 0
        residuals[drawn[0]] = residuals[indices] = 0
    if not rank:  # every value is 0
        return random_landmarks(kernel, items, 1, random)
    return Landmarks(indices, _inverse(root[:rank, :rank]).T, features[:, :rank])


def inverse_root(K: np.ndarray, shift: float = 0.0) -> np.ndarray:
    """P such that P' (K + shift I) P is the identity, on the directions in which K exceeds rounding."""
    values, vectors = eigh(K, check_finite=False, driver="evd")
    kept = values > len(K) * np.finfo(float).eps * np.abs(values).max()
    if not kept.any():
        return np.zeros((len(K), 1))
    return (vectors[:, kept] / np.sqrt(values[kept] + shift))[:, ::-1].copy()


def _thin(
    K: np.ndarray, floors: np.ndarray, most: int, random: np.random.RandomState
) -> tuple[list[int], np.ndarray]:
    """Keep each candidate with the share of its variance that those before it leave. Also their factor."""
    thresholds = np.maximum(random.uniform(size=len(K)) * K.diagonal(), floors)
    factor, kept = np.zeros(K.shape), list[int]()
    for candidate, threshold in enumerate(thresholds):
        column = K[:, candidate] - matmul(factor, factor[candidate])
        if column[candidate] > threshold and len(kept) < most:
            factor[candidate:, len(kept)] = column[candidate:] / np.sqrt(column[candidate])
            kept.append(candidate)
    return kept, factor[kept, : len(kept)]


def _inverse(factor: np.ndarray) -> np.ndarray:
    return solve_triangular(factor, np.eye(len(factor)), lower=True, check_finite=False)


def _indefinite(
    kernel: Kernel, items: Any, indices: np.ndarray, count: int, random: np.random.RandomState
) -> Landmarks:
    """Add random landmarks to `indices`, since an indefinite matrix has no Cholesky factor past some rank.

    A small eigenvalue would blow up the features, so all are raised by the most negative of a larger sample.
    """
    others = random.permutation(np.setdiff1d(np.arange(len(items)), indices))
    sample = np.append(indices, others)[: count + _WITNESSES]
    K = kernel(items[sample])
    lowest = eigh(K, eigvals_only=True, subset_by_index=(0, 0), check_finite=False)[0]
    return Landmarks(sample[:count], inverse_root(K[:count, :count], max(-lowest, 0)))


METHODS = {"pivoted": pivoted_landmarks, "random": random_landmarks}
