"""The shortest-path kernel."""

from collections.abc import Hashable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from strucker._ext.shortest_paths import search
from strucker.data.graphs import Graphs
from strucker.data.ragged import offsets_of, row_sums
from strucker.engine.counts import Counts
from strucker.engine.memory import check_memory
from strucker.engine.threads import split_evenly
from strucker.kernels.features import CountKernel, Features
from strucker.kernels.graph.base import GraphKernel, refuse, refuse_hours, refuse_weights
from strucker.kernels.normalization import Normalize

_PAIRS_PER_BLOCK = 2**17


class Paths(NamedTuple):
    """Rows of distance matrices: each source has an entry for every node of its own graph, in order."""

    sources: slice  # numbered through the whole batch
    offsets: np.ndarray  # where each source's row starts
    distances: np.ndarray
    keys: np.ndarray  # 0 for the source itself and for what it cannot reach


class ShortestPathKernel(GraphKernel, CountKernel):
    """Counts the pairs of nodes that have the same labels and distance (Borgwardt and Kriegel 2005).

    A graph's features are the counts of (label of u, label of v, distance from u to v) over ordered pairs
    of distinct nodes such that u reaches v. A graph takes time nodes x edges, and memory only for its
    distinct features.

    Parameters
    ----------
    node_label : attribute name or None
    edge_weight : attribute name or None
        The positive length of each edge. Distances match if they agree in 12 significant digits.
    match : {"product", "min", "presence"}
    normalize : {"cosine", "tanimoto", None}

    Examples
    --------
    A path of three nodes has four ordered pairs at distance 1 and two at distance 2: 16 + 4.

    >>> import networkx as nx
    >>> ShortestPathKernel(normalize=None)([nx.path_graph(3)])
    array([[20.]])
    """

    def __init__(
        self,
        *,
        node_label: Hashable = "label",
        edge_weight: Hashable = None,
        match: str = "product",
        normalize: Normalize = "cosine",
    ) -> None:
        self.node_label = node_label
        self.edge_weight = edge_weight
        self.match = match
        self.normalize = normalize

    def paths(self, X: Graphs) -> Iterator[Paths]:
        """All pairs of nodes with their keys, a block of sources at a time."""
        starts = offsets_of(np.repeat(X.n_nodes, X.n_nodes))
        weights = None if self.edge_weight is None else X.weights
        graphs = X.node_offsets, X.neighbor_offsets, X.neighbors, weights, X.node_labels
        scratch = np.empty((2, X.n_nodes.max(initial=0)), np.int32)
        block = max(_PAIRS_PER_BLOCK, 16 * scratch.shape[1])
        for start, stop in pairwise(split_evenly(starts, starts[-1] // block)):
            offsets = starts[start : stop + 1] - starts[start]
            distances, keys = np.empty(offsets[-1]), np.empty(offsets[-1], np.uint64)
            search(*graphs, start, stop, scratch, distances, keys)
            yield Paths(slice(start, stop), offsets, distances, keys)

    def counts(self, X: Graphs) -> Counts:
        parts: list[Counts] = []
        for sources, offsets, _, keys in self.paths(X):
            graph_offsets = offsets[np.clip(X.node_offsets, sources.start, sources.stop) - sources.start]
            parts.append(Counts.of(keys, graph_offsets))
            # Merging only once the rest has outgrown the total keeps both time and memory linear.
            if sum(len(part.keys) for part in parts[1:]) > 4 * len(parts[0].keys):
                parts = [_added(parts)]
        return _added(parts)

    def feature_seconds(self, X: Graphs) -> np.ndarray:
        return X.n_nodes * ((6e-9 if self.edge_weight is None else 8e-8) * X.n_nodes + 1e-9 * X.n_edges)

    def _compute_features(self, X: Graphs) -> Features:
        refuse_hours(self.feature_seconds(X), "finding its distances", "Use WeisfeilerLehmanKernel.")
        if self.edge_weight is not None:
            refuse_weights(X, X.weights <= 0, "lengths must be positive")
            with np.errstate(over="ignore"):
                totals = row_sums(X.weights, X.edge_offsets)
            refuse(np.isinf(totals), "its distances do not fit in float64. Use smaller weights.")
        return super()._compute_features(X)


def _added(parts: list[Counts]) -> Counts:
    size = sum(len(part.keys) for part in parts)
    check_memory(100 * size, f"Counting {size:,} kinds of paths", "Use fewer distinct labels or weights.")
    return Counts.added(parts)
