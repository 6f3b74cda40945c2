"""Choosing representative points, from vectors or from a kernel matrix."""

from functools import cache

import numpy as np
import scipy.sparse
from sklearn.cluster import KMeans
from threadpoolctl import ThreadpoolController

_MAX_ROUNDS = 30
_SAME = 1e-9  # items this close, relative to their self values, are one point


def vector_means(X: np.ndarray, weights: np.ndarray, count: int, random: np.random.RandomState) -> np.ndarray:
    """k-means on one thread, since a pool of OpenMP threads would hang it in a forked process."""
    with _openmp().limit(limits=1):
        return KMeans(count, max_iter=_MAX_ROUNDS, random_state=random).fit(X, None, weights).cluster_centers_


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


def kernel_medoids(
    K: np.ndarray, weights: np.ndarray, count: int, random: np.random.RandomState
) -> np.ndarray:
    """Cluster by kernel k-means (Dhillon, Guan and Kulis 2004), and return the item nearest each mean.

    There are fewer than `count` if the items have fewer distinct points.
    """
    own, items = K.diagonal(), np.arange(len(K))
    seeds = _spread_seeds(K, weights, count, random)
    squares = own[seeds, None] - 2 * K[seeds]  # each item's distance to each mean, less its own value
    labels = np.full(len(K), -1)
    for _ in range(_MAX_ROUNDS):
        previous, labels = labels, np.unique(squares.argmin(axis=0), return_inverse=True)[1]
        shares = weights / np.bincount(labels, weights)[labels]
        products = scipy.sparse.csr_array((shares, (labels, items))) @ K
        squares = np.bincount(labels, shares * products[labels, items])[:, None] - 2 * products
        if np.array_equal(labels, previous):
            break
    # Rounded, so that the two items of a pair, which are equally near their mean, are a tie.
    nearness = np.round((own + squares[labels, items]) / (np.abs(own).mean() or 1), 9)
    order = np.lexsort((nearness, labels))
    return np.sort(order[np.unique(labels[order], return_index=True)[1]])


def _spread_seeds(K: np.ndarray, weights: np.ndarray, count: int, random: np.random.RandomState) -> list[int]:
    """k-means++: draw each seed in proportion to its squared distance from the earlier ones."""
    own, seeds = K.diagonal(), list[int]()
    odds, nearest = weights, np.full(len(K), np.inf)
    while len(seeds) < count and odds.any():
        seeds.append(seed := random.choice(len(K), p=odds / odds.sum()))
        squares = own + own[seed] - 2 * K[seed]
        nearest = np.minimum(nearest, np.where(squares > _SAME * abs(own[seed]), squares, 0))
        odds = weights * nearest
    return seeds
