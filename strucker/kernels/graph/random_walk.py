"""The random-walk kernel."""

import math
from collections.abc import Hashable
from itertools import pairwise

import numpy as np

from strucker._parameters import check_choice, check_integer, check_number
from strucker.data.batch import ItemError
from strucker.data.graphs import Graphs
from strucker.kernels.graph.adjacency import owners, row_maxima
from strucker.kernels.graph.product_graph import Rules
from strucker.kernels.graph.radius import largest_radius
from strucker.kernels.graph.walk_kernel import WalkKernel
from strucker.kernels.graph.walks import ENDLESS, Series, Walks
from strucker.kernels.normalization import Normalize

_MOST_TERMS = 1_000_000
_FOLLOWED_STEPS = 100
_WEIGHT_BITS = 378  # two such weights, times a term of 200 bits, summed over 64 bits of edges, fit in float64


class RandomWalkKernel(WalkKernel):
    """Counts the walks that two graphs share (Gärtner, Flach and Wrobel 2003).

    k(x, y) is the sum over l = 0..`max_length` of decay^l times the number of pairs of walks of l edges
    whose nodes and edges have equal labels. With `edge_weight`, a walk counts as the product of its weights.

    Unlabelled graphs, and labelled ones with few distinct short walks, take time linear in their edges.
    Otherwise each step of each pair takes at most nodes x edges, with memory for the pairs of equal nodes.

    Parameters
    ----------
    decay : float
    max_length : int or None
        None is the infinite series. If geometric, it needs decay x rho^2 < 1 for the spectral radius rho of
        every graph, or else an error gives the largest valid decay.
    series : {"geometric", "exponential"}
        "exponential" divides each term by l!, and always converges; decay x rho^2 may be up to a million.
    node_label, edge_label, edge_weight : attribute name or None
    normalize : {"cosine", "tanimoto", None}
        Use "tanimoto" for graphs with few labels or none. Their cosines are all close to 1, so an SVM with
        C=1 may predict one class for everything. "tanimoto" also sees how many walks a graph has.

    Examples
    --------
    A path of three nodes has 3, 4 and 6 walks of 0, 1 and 2 edges: 9 + 0.1 x 16 + 0.01 x 36.

    >>> import networkx as nx
    >>> RandomWalkKernel(decay=0.1, max_length=2, normalize=None)([nx.path_graph(3)])
    array([[10.96]])
    """

    def __init__(
        self,
        decay: float = 0.1,
        max_length: int | None = 6,
        series: str = "geometric",
        *,
        node_label: Hashable = "label",
        edge_label: Hashable = "label",
        edge_weight: Hashable = None,
        normalize: Normalize = "cosine",
    ) -> None:
        self.decay = decay
        self.max_length = max_length
        self.series = series
        self.node_label = node_label
        self.edge_label = edge_label
        self.edge_weight = edge_weight
        self.normalize = normalize

    def check_parameters(self) -> None:
        super().check_parameters()
        check_number(self, "decay")
        check_integer(self, "max_length", low=0, high=100_000, optional=True)
        check_choice(self, "series", ("geometric", "exponential"))

    def walks(self, X: Graphs) -> Walks:
        """Each of the two walks carries the root of the decay."""
        ones, shifts = np.ones(len(X.degrees)), np.maximum(self._weight_bits(X) - _WEIGHT_BITS, 0)
        weights = np.ldexp(X.weights, -np.repeat(shifts, X.n_edges)) if shifts.any() else X.weights
        return Walks(X, weights * self.decay**0.5, ones, ones, shifts)

    def length_weights(self) -> Series:
        max_length = ENDLESS if self.max_length is None else int(self.max_length)
        n_steps = 10 if max_length == ENDLESS else max_length + 1
        return Series(
            decay=1, max_length=max_length, exponential=self.series == "exponential", n_steps=n_steps
        )

    def rules(self) -> Rules:
        return Rules(node_mismatch=0, edge_mismatch=0, is_uniform=True)

    def check_graphs(self, X: Graphs) -> None:
        # In an undirected graph no walk can overtake those that keep to the heaviest edge.
        for graph in np.flatnonzero(X.directed & (self._weight_bits(X) > 16)).tolist():
            if self._loses_walks(X[graph : graph + 1]):
                raise ItemError(
                    graph,
                    "it is directed, and walks that count pass through weights some 1e140 times below those "
                    "of others, which float64 cannot hold. Lower decay, or even out the weights.",
                )
        if self.max_length is None:
            (self._check_terms if self.series == "exponential" else self._check_convergence)(X)

    def _loses_walks(self, X: Graphs) -> bool:
        """Whether a walk of this one graph that matters in the end can fall so far behind as to underflow."""
        with np.errstate(divide="ignore"):  # not the weights of `walks`, which may have underflowed already
            bits = np.log2(np.abs(X.weights)) + math.log2(self.decay) / 2
        n_steps = _FOLLOWED_STEPS if self.max_length is None else min(self.max_length, _FOLLOWED_STEPS)

        def heaviest(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
            """In bits, for each length and node."""
            rows = np.full((n_steps + 1, len(X.degrees)), -np.inf)
            rows[0] = 0
            for shorter, row in pairwise(rows):
                np.maximum.at(row, sources, bits + shorter[targets])
            return rows

        leaving, arriving = heaviest(owners(X.degrees), X.neighbors), heaviest(X.neighbors, owners(X.degrees))
        lead = np.maximum.accumulate(leaving.max(axis=1, initial=0))
        units = np.maximum(lead, np.append(0, lead[:-1] + self.walks(X).shifts))  # of each length's walks
        matters = leaving + np.maximum.accumulate(arriving)[::-1] > lead[-1] - 60
        return bool((matters & (leaving < units[:, None] - 470)).any())  # two graphs multiply, to 940 bits

    def _check_convergence(self, X: Graphs) -> None:
        # The margin keeps rounding from letting through a decay that is exactly at the limit.
        if worst := largest_radius(X, (1 - 1e-12) / self.decay**0.5):
            graph, radius = worst
            raise ItemError(
                graph,
                f"the infinite series diverges for decay={self.decay:g}. This graph has the largest spectral "
                f"radius, {radius:.6g}, so decay must be below 1/{radius * radius:.6g} = {radius**-2:.6g}. "
                "Lower decay, set max_length, or use series='exponential'.",
            )

    def _check_terms(self, X: Graphs) -> None:
        if worst := largest_radius(X, (_MOST_TERMS / self.decay) ** 0.5):
            graph, radius = worst
            raise ItemError(
                graph,
                f"its spectral radius is {radius:.6g}, and the exponential series has about decay x radius^2 "
                f"terms. The limit is {_MOST_TERMS:,}: lower decay to {_MOST_TERMS * radius**-2:.3g}, or set "
                "max_length.",
            )

    def _weight_bits(self, X: Graphs) -> np.ndarray:
        """For each graph, about log2 of its largest weight times the root of the decay."""
        largest = np.frexp(row_maxima(np.abs(X.weights), X.edge_offsets))[1].astype(np.int64)
        return largest + math.frexp(self.decay)[1] // 2
