"""The marginalized graph kernel."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

import numpy as np

from strucker._parameters import check_number, reject
from strucker.data.graphs import Graphs
from strucker.data.ragged import row_sums
from strucker.engine.memory import check_matrix
from strucker.engine.threads import map_chunks
from strucker.kernels.base import Bounds
from strucker.kernels.graph.adjacency import owners, row_maxima, step_probabilities
from strucker.kernels.graph.base import refuse_weights
from strucker.kernels.graph.product_graph import Rules
from strucker.kernels.graph.walk_kernel import WalkKernel
from strucker.kernels.graph.walks import ENDLESS, Series, Walks
from strucker.kernels.normalization import Normalize

_LEAST_SHARE = 1e-4  # of a graph's largest weighted degree


class MarginalizedKernel(WalkKernel):
    """The expected agreement of a random walk in one graph with one in the other (Kashima et al. 2003).

    A walk starts at a uniformly chosen node. At each node it stops with `stop_probability`, or for certain
    if there is no way on, and else takes a uniformly chosen edge. Two walks of equal length score the
    product, over their nodes and edges, of 1 for equal labels and the mismatch value for unequal ones.

    Each pair of labelled graphs is a linear system, solved in a few dozen steps of at most nodes x edges.
    Unlabelled graphs take time linear in their edges.

    Parameters
    ----------
    stop_probability : float from 1e-5 to 1
    node_mismatch, edge_mismatch : float from 0 to 1
        0 is the fastest, since only equal labels need be paired.
    stop_probability_bounds, node_mismatch_bounds, edge_mismatch_bounds : (low, high) or "fixed"
        Where a Gaussian process may search. Each step of its search solves every pair three times.
    node_label, edge_label : attribute name or None
    edge_weight : attribute name or None
        Makes a walk choose among edges in proportion to their weights.
    normalize : {"cosine", "tanimoto", None}

    Examples
    --------
    Half of the walks in methanol stop at once, on C or on O. Methane has only the walk C: 1/4 x 1.

    >>> MarginalizedKernel(0.5, node_mismatch=0, node_label="element", normalize=None)(["CO"], ["C"])
    array([[0.25]])
    """

    continuous = ("stop_probability", "node_mismatch", "edge_mismatch")

    def __init__(
        self,
        stop_probability: float = 0.05,
        node_mismatch: float = 0.0,
        edge_mismatch: float = 0.0,
        *,
        stop_probability_bounds: Bounds = "fixed",
        node_mismatch_bounds: Bounds = "fixed",
        edge_mismatch_bounds: Bounds = "fixed",
        node_label: Hashable = "label",
        edge_label: Hashable = "label",
        edge_weight: Hashable = None,
        normalize: Normalize = "cosine",
    ) -> None:
        self.stop_probability = stop_probability
        self.node_mismatch = node_mismatch
        self.edge_mismatch = edge_mismatch
        self.stop_probability_bounds = stop_probability_bounds
        self.node_mismatch_bounds = node_mismatch_bounds
        self.edge_mismatch_bounds = edge_mismatch_bounds
        self.node_label = node_label
        self.edge_label = edge_label
        self.edge_weight = edge_weight
        self.normalize = normalize

    def check_parameters(self) -> None:
        super().check_parameters()
        for name in self.continuous:
            check_number(self, name, allow_zero=name != "stop_probability", high=1)
        if self.stop_probability < 0.999e-5:
            reject(self, "stop_probability", "at least 1e-5")
        for name in filter(self.is_free, self.continuous):
            self._check_fraction_bounds(name)
            if getattr(self, name) == 0:
                reject(self, name, "above 0 if its bounds are not 'fixed', as its logarithm is searched")

    def walks(self, X: Graphs) -> Walks:
        steps, totals = step_probabilities(X)
        # The steps D^-1 A are similar to D^-1/2 A D^-1/2, which is symmetric wherever the graph is.
        roots, is_uneven = _symmetrizers(X, totals)
        # A dead end's certain stop would dominate the residual, and hide the error of the long walks.
        roots[totals == 0] = self.stop_probability
        weights = steps * np.repeat(roots, X.degrees) / roots[X.targets()]
        starts = 1 / (roots * np.repeat(X.n_nodes, X.n_nodes))
        stops = np.where(totals > 0, self.stop_probability, 1) * roots
        return Walks(
            replace(X, directed=X.directed | is_uneven), weights, starts, stops, np.zeros(len(X), np.int64)
        )

    def length_weights(self) -> Series:
        return Series(
            decay=(1 - self.stop_probability) ** 2, max_length=ENDLESS, exponential=False, n_steps=25
        )

    def rules(self) -> Rules:
        return Rules(node_mismatch=self.node_mismatch, edge_mismatch=self.edge_mismatch, is_uniform=False)

    def check_graphs(self, X: Graphs) -> None:
        refuse_weights(X, X.weights < 0, "a walk chooses edges in proportion to their weights")

    def raw_gradients(self, X: Graphs) -> Iterator[np.ndarray]:
        stopping, unequal_nodes, exact, wild = self._slopes(X)
        q, mismatch = self.stop_probability, self.edge_mismatch
        slopes = {
            "stop_probability": stopping - 2 * q * (1 - q) * ((1 - mismatch) * exact + mismatch * wild),
            "node_mismatch": unequal_nodes,
            "edge_mismatch": (1 - q) ** 2 * mismatch * (wild - exact),
        }
        rows, columns = np.tril_indices(len(X))
        for name in filter(self.is_free, self.continuous):
            gradient = np.empty((len(X), len(X)))
            gradient[rows, columns] = gradient[columns, rows] = slopes[name]
            yield gradient

    def _slopes(self, X: Graphs) -> np.ndarray:
        check_matrix(len(X), len(X), itemsize=80)
        layout = self.layout(X)
        reverse, costs = layout.reversed_arrays(), layout.costs()
        rows, columns = np.tril_indices(len(X))
        seconds = 2 * costs[rows] * costs[columns]
        parts = map_chunks(
            lambda some: layout.slopes(reverse, rows[some], columns[some]), seconds, "Gradient"
        )
        return np.concatenate(parts, axis=1)


def _symmetrizers(X: Graphs, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The roots of the weighted degrees, and the graphs that are too uneven for them and get ones.

    In the symmetric form a residual hides the error at light nodes. Those graphs are summed as if directed.
    """
    graphs, largest = owners(X.n_nodes), row_maxima(totals, X.node_offsets)
    shares = np.divide(totals, largest[graphs], out=np.ones(len(totals)), where=totals > 0)
    is_uneven = row_sums(shares < _LEAST_SHARE, X.node_offsets) > 0
    return np.sqrt(np.where(is_uneven[graphs], 1, shares)), is_uneven
