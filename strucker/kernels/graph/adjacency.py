"""A batch of graphs as one block-diagonal matrix, and the eigenvalue that decides whether walks converge."""

from contextlib import suppress

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import ArpackError, eigs, eigsh, splu

from strucker.data.batch import ItemError
from strucker.data.graphs import Graphs
from strucker.data.ragged import lengths_of, offsets_of, row_of, row_sums

_LARGEST_DENSE = 400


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
    labels = connected_components(matrix, connection="strong")[1]
    return np.argsort(labels, kind="stable"), offsets_of(np.bincount(labels))


def refuse_negative_weights(X: Graphs, reason: str) -> None:
    for edge in np.flatnonzero(X.weights < 0)[:1]:
        raise ItemError(
            row_of(X.edge_offsets, edge),
            f"an edge has the weight {X.weights[edge]:g}, but {reason}. "
            "Pass edge_weight=None to ignore weights.",
        )


def largest_radius(X: Graphs, limit: float) -> tuple[int, float] | None:
    """The graph with the largest spectral radius, and that radius, if it reaches `limit`."""
    with np.errstate(over="ignore", invalid="ignore"):  # an infinite bound is still a bound
        if X.degrees.max(initial=0) * np.abs(X.weights).max(initial=0) < limit:
            return None
        bounds = _radius_bounds(X, limit)
    worst = None
    for graph in np.argsort(-bounds, kind="stable").tolist():
        if bounds[graph] < limit:
            break
        one = X[graph : graph + 1]
        radius = float(_radius(adjacency(one, one.weights), not one.directed[0]))
        if radius >= limit:
            worst, limit = (graph, radius), radius * (1 + 1e-9)
    return worst


def _radius_bounds(X: Graphs, limit: float) -> np.ndarray:
    """For any positive x, the radius is at most the largest (|A| x)_i / x_i (Collatz and Wielandt)."""
    matrix, x = adjacency(X, np.abs(X.weights)), np.ones(len(X.degrees))
    for _ in range(12):
        x += matrix @ x / limit
    return row_maxima(np.nan_to_num(matrix @ x / x, nan=np.inf), X.node_offsets)


def _radius(matrix: scipy.sparse.csr_array, is_symmetric: bool) -> float:
    if is_symmetric:
        return _connected_radius(matrix, True)
    # Between components the matrix is nilpotent, and rounding would turn its zeros into large eigenvalues.
    matrix.sum_duplicates()
    nodes, offsets = components(matrix)
    radii = [
        _connected_radius(matrix[np.ix_(part, part)], False)
        for part in np.split(nodes, offsets[1:-1])
        if len(part) > 1
    ]
    return max([*radii, *np.abs(matrix.diagonal()[nodes[offsets[:-1][np.diff(offsets) == 1]]])])


def _connected_radius(matrix: scipy.sparse.csr_array, is_symmetric: bool) -> float:
    if matrix.shape[0] <= _LARGEST_DENSE:
        return np.abs((np.linalg.eigvalsh if is_symmetric else np.linalg.eigvals)(matrix.toarray())).max()
    sums = abs(matrix).sum(axis=1)
    is_signed = matrix.min() < 0
    if is_signed or sums.min() < sums.max():
        which = "LM" if is_signed else "LA" if is_symmetric else "LR"
        start = np.random.default_rng(0).random(len(sums)) if is_signed else np.ones(len(sums))
        with suppress(ArpackError):
            solver = eigsh if is_symmetric else eigs
            return abs(solver(matrix, 1, which=which, v0=start, tol=1e-6, maxiter=500)[0][0])
    return _bisected_radius(abs(matrix), sums.min(), sums.max())  # with negative weights, a safe bound


def _bisected_radius(matrix: scipy.sparse.csr_array, low: float, high: float) -> float:
    """ARPACK stalls on long, thin graphs, whose eigenvalues crowd together. Those are cheap to factorise.

    A number s exceeds the radius of a non-negative A exactly if (s I - A) x = 1 has a positive solution.
    """
    identity, ones = scipy.sparse.eye_array(matrix.shape[0]), np.ones(matrix.shape[0])
    while high - low > 1e-10 * high:
        middle = (low + high) / 2
        try:
            is_above = splu((middle * identity - matrix).tocsc()).solve(ones).min() > 0
        except RuntimeError:  # singular, so this is an eigenvalue
            is_above = False
        low, high = (low, middle) if is_above else (middle, high)
    return high
