"""The descriptors of a graph Laplacian's spectrum, each graph's by the method that is cheapest for it."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array

from strucker.data.batch import ItemError
from strucker.data.graphs import Graphs
from strucker.data.ragged import lengths_of, row_sums, take_rows
from strucker.engine.memory import check_memory
from strucker.engine.threads import map_chunks
from strucker.kernels.graph.adjacency import (
    adjacency,
    bounded_weights,
    components,
    owners,
    row_maxima,
)
from strucker.kernels.graph.base import refuse, refuse_weights
from strucker.kernels.graph.heat_traces import TIMES, Laplacian, heat_traces, seconds_per_vector

_LARGEST_DEGREE = 2**13  # for an estimate, which then has 7,000 terms
_DIRECTED = (
    "it is directed, and the Laplacian needs undirected graphs. Use to_undirected(), or (A + A.T) / 2 for a "
    "matrix, which may be asymmetric from rounding alone."
)


@dataclass(frozen=True)
class Descriptor:
    """The parameters of `LaplacianSpectrumKernel` that decide a graph's descriptor."""

    is_heat: bool
    is_normalized: bool
    max_nodes: int
    n_probes: int | None
    random_state: int

    def __call__(self, X: Graphs) -> np.ndarray:
        """A row for each graph."""
        refuse(X.directed, _DIRECTED)
        refuse_weights(X, X.weights < 0, "the Laplacian needs weights of at least 0")
        half_widths = self._half_widths(X)
        seconds = (X.n_nodes + 8) * (seconds_per_vector(X, half_widths) if self.is_heat else np.inf)
        is_large = self._are_large(X, half_widths, seconds)
        by_series = is_large | ((X.n_nodes <= self.max_nodes) & (seconds < _eigenvalue_seconds(X.n_nodes)))
        width = len(TIMES) if self.is_heat else X.n_nodes.max(initial=1)
        check_memory(24 * len(X) * width, f"Padding spectra to {width:,}", "Use descriptor='heat'.")
        rows = np.zeros((len(X), width))
        for graphs, n_probes in ((by_series & ~is_large, None), (is_large, self.n_probes)):
            for half_width in set(half_widths[graphs].tolist()):
                alike = graphs & (half_widths == half_width)
                laplacian = self._laplacian(X if alike.all() else X[alike])
                rows[alike] = heat_traces(laplacian, half_width, n_probes, self.random_state)
        self._fill_from_eigenvalues(X, np.flatnonzero(~by_series), rows)
        if self.is_heat:
            rows /= np.maximum(X.n_nodes, 1)[:, None]
        return rows

    def _fill_from_eigenvalues(self, X: Graphs, graphs: np.ndarray, rows: np.ndarray) -> None:
        # Graphs of one size come together, so that LAPACK takes them in one call.
        graphs = graphs[np.argsort(X.n_nodes[graphs], kind="stable")]

        def describe(some: slice) -> None:
            part = X[graphs[some]]
            _, diagonal, weights = self._laplacian(part)
            eigenvalues = _eigenvalues(diags_array(diagonal, format="csr") - adjacency(part, weights))
            found = (_heat if self.is_heat else _descending)(eigenvalues, part.node_offsets)
            rows[graphs[some], : found.shape[1]] = found

        if len(graphs):
            map_chunks(describe, _eigenvalue_seconds(X.n_nodes[graphs]), "Eigenvalues")

    def _half_widths(self, X: Graphs) -> np.ndarray:
        """For each graph a power of 2 that is at least half of its largest eigenvalue."""
        if self.is_normalized:
            return np.ones(len(X))
        with np.errstate(over="ignore"):
            degrees = row_maxima(row_sums(X.weights, X.neighbor_offsets), X.node_offsets)
        refuse(degrees > 1e300, "its degrees are too large for float64. Use laplacian='normalized'.")
        return 2 ** np.ceil(np.log2(np.maximum(degrees, 1)))

    def _are_large(self, X: Graphs, half_widths: np.ndarray, series_seconds: np.ndarray) -> np.ndarray:
        """Which graphs get an estimate. Raises for a large one that cannot."""
        is_large = np.zeros(len(X), bool)
        for graph in np.flatnonzero(X.n_nodes > self.max_nodes).tolist():
            one = X[graph : graph + 1]
            size = lengths_of(components(adjacency(one, one.weights))[1]).max()
            is_large[graph] = size > self.max_nodes
            if is_large[graph] and not (self.is_heat and self.n_probes):
                cost = f"{_eigenvalue_seconds(size):,.0f} s and {16e-9 * size**2:,.1f} GB"
                if series_seconds[graph] < _eigenvalue_seconds(size):
                    cost = f"{series_seconds[graph]:,.0f} s"
                raise ItemError(
                    graph,
                    f"it has {size:,} connected nodes, and max_nodes is {self.max_nodes:,}. Its exact "
                    f"descriptor would take about {cost}. Raise max_nodes, or pass descriptor='heat' with "
                    "n_probes=100 for an estimate.",
                )
        too_wide = is_large & (half_widths > _LARGEST_DEGREE)
        refuse(too_wide, "its degrees are too large for an estimate. Use laplacian='normalized'.")
        return is_large

    def _laplacian(self, X: Graphs) -> Laplacian:
        if not self.is_normalized:
            return Laplacian(X, row_sums(X.weights, X.neighbor_offsets), X.weights)
        weights = bounded_weights(X)
        degrees = row_sums(weights, X.neighbor_offsets)
        scales = 1 / np.sqrt(np.where(degrees > 0, degrees, np.inf))
        return Laplacian(X, (degrees > 0) * 1.0, weights * np.repeat(scales, X.degrees) * scales[X.targets()])


def _eigenvalue_seconds(n_nodes: np.ndarray) -> np.ndarray:
    size = n_nodes.astype(float)
    return 2e-6 * (1 + size) + 5e-8 * size**2 + 7e-11 * size**3


def _eigenvalues(laplacian: csr_array) -> np.ndarray:
    """Each connected component's eigenvalues, one at each of its nodes."""
    nodes, offsets = components(laplacian)
    sizes, eigenvalues, places = lengths_of(offsets), np.zeros(len(nodes)), np.empty_like(nodes)
    for size in np.unique(sizes).tolist():
        members = nodes[offsets[:-1][sizes == size, None] + np.arange(size)]  # a row for each component
        check_memory(16 * size * members.size, f"A Laplacian of {size:,} nodes", "Lower max_nodes.")
        places[members] = np.arange(size)
        starts, entries = take_rows(laplacian.indptr, members.ravel())
        stack = np.zeros((members.size, size))
        stack[owners(lengths_of(starts)), places[laplacian.indices[entries]]] = laplacian.data[entries]
        # The least is exactly 0, and long times would magnify its rounding.
        eigenvalues[members[:, 1:]] = np.linalg.eigvalsh(stack.reshape(-1, size, size))[:, 1:]
    return np.maximum(eigenvalues, 0)


def _heat(eigenvalues: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    times = np.array_split(TIMES, min(len(eigenvalues) // 1000 + 1, len(TIMES)))  # to stay in the cache
    return np.hstack([row_sums(np.exp(np.outer(eigenvalues, -some)), offsets) for some in times])


def _descending(eigenvalues: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    sizes = lengths_of(offsets)
    graphs, rows = owners(sizes), np.zeros((len(sizes), sizes.max()))
    rows[graphs, np.arange(len(graphs)) - offsets[graphs]] = eigenvalues[np.lexsort((-eigenvalues, graphs))]
    return rows
