"""A batch of graphs as one block-diagonal matrix."""

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components

from strucker.data.graphs import Graphs
from strucker.data.ragged import lengths_of, offsets_of, row_sums


def owners(sizes: np.ndarray) -> np.ndarray:
    """For each value of a ragged array, its row."""
    return np.repeat(np.arange(len(sizes)), sizes)


def row_maxima(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Of values that are not negative, so an empty row has 0."""
    maxima, filled = np.zeros(len(offsets) - 1), lengths_of(offsets) > 0
    maxima[filled] = np.maximum.reduceat(values, offsets[:-1][filled])
    return maxima


def bounded_weights(X: Graphs) -> np.ndarray:
    """Weights in the same proportions within each graph, whose sums cannot overflow."""
    if X.weights.max(initial=0) <= 2.0**960:
        return X.weights
    return np.ldexp(X.weights, np.repeat(-64 * (row_maxima(X.weights, X.edge_offsets) > 2.0**960), X.n_edges))


def step_probabilities(X: Graphs) -> tuple[np.ndarray, np.ndarray]:
    """Each edge's share of the weight that leaves its node, and a multiple of that weight for each node."""
    weights = bounded_weights(X)
    totals = row_sums(weights, X.neighbor_offsets)
    return weights / np.repeat(np.where(totals > 0, totals, 1), X.degrees), totals


def adjacency(X: Graphs, weights: np.ndarray) -> scipy.sparse.csr_array:
    """Parallel edges stay separate entries, which SciPy adds."""
    shape = len(X.degrees), len(X.degrees)
    return scipy.sparse.csr_array((weights, X.targets(), X.neighbor_offsets), shape, copy=True)


def components(matrix: scipy.sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The nodes in the order of their strongly connected components, and the offsets of those."""
    matrix.sum_duplicates()  # on parallel edges, SciPy's search would never end
    labels = connected_components(matrix, connection="strong")[1]
    return np.argsort(labels, kind="stable"), offsets_of(np.bincount(labels))
