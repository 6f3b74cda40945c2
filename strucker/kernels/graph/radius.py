"""The spectral radius, which decides whether a sum over ever longer walks converges."""

from contextlib import suppress

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import ArpackError, eigs, eigsh, splu

from strucker.data.graphs import Graphs
from strucker.kernels.graph.adjacency import adjacency, components, row_maxima

_LARGEST_DENSE = 400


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
