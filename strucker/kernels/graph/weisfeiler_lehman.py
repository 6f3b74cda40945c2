"""The Weisfeiler-Lehman subtree kernel."""

from collections.abc import Hashable

import numpy as np

from strucker._ext.weisfeiler_lehman import refine
from strucker._parameters import check_integer
from strucker.data.graphs import Graphs
from strucker.engine.counts import Counts
from strucker.engine.memory import check_memory
from strucker.kernels.features import CountKernel, Features
from strucker.kernels.graph.base import GraphKernel
from strucker.kernels.normalization import Normalize


class WeisfeilerLehmanKernel(GraphKernel, CountKernel):
    """Counts the neighbourhoods that two graphs share (Shervashidze et al. 2011).

    A node's first colour is its label. Each round recolours it by its own colour and the multiset of its
    successors' colours, each with the label of the edge. k(x, y) is the sum over rounds 0 to `n_iter` and
    over colours of the product of the two counts. Each round is linear in the edges.

    Parameters
    ----------
    n_iter : int
        The number of rounds, which is the radius of the largest neighbourhood.
    node_label, edge_label : attribute name or None
    match : {"product", "min", "presence"}
        "min" gives the optimal-assignment kernel (Kriege, Giscard and Wilson 2016).
    normalize : {"cosine", "tanimoto", None}
        "tanimoto" with `match="min"` gives the MinMax kernel.

    Examples
    --------
    A path has three like nodes, and after one round two ends and a middle: 9 + 4 + 1.

    >>> import networkx as nx
    >>> WeisfeilerLehmanKernel(n_iter=1, normalize=None)([nx.path_graph(3)])
    array([[14.]])
    """

    def __init__(
        self,
        n_iter: int = 5,
        *,
        node_label: Hashable = "label",
        edge_label: Hashable = "label",
        match: str = "product",
        normalize: Normalize = "cosine",
    ) -> None:
        self.n_iter = n_iter
        self.node_label = node_label
        self.edge_label = edge_label
        self.match = match
        self.normalize = normalize

    def check_parameters(self) -> None:
        super().check_parameters()
        check_integer(self, "n_iter", low=0, high=10_000)

    def colors(self, X: Graphs) -> np.ndarray:
        """Each node's colour in each round."""
        colors = np.empty((len(X.degrees), int(self.n_iter) + 1), np.uint64)
        refine(X.node_offsets, X.neighbor_offsets, X.neighbors, X.node_labels, X.edge_labels, colors)
        return colors

    def counts(self, X: Graphs) -> Counts:
        return Counts.of(self.colors(X), X.node_offsets)

    def feature_seconds(self, X: Graphs) -> np.ndarray:
        return (1e-8 * X.n_nodes + 3e-9 * X.n_edges) * (int(self.n_iter) + 1)

    def _compute_features(self, X: Graphs) -> Features:
        n_colors = len(X.degrees) * (int(self.n_iter) + 1)
        remedy = "Lower n_iter, or compare fewer graphs at a time."
        check_memory(48 * n_colors, f"Counting {n_colors:,} colours", remedy)
        return super()._compute_features(X)
