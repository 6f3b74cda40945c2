"""The propagation kernel."""

from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import scipy.sparse

from strucker._ext.bins import cell_keys
from strucker._parameters import check_integer, check_number
from strucker.data.graphs import Graphs
from strucker.engine.counts import Counts
from strucker.engine.memory import check_memory
from strucker.kernels.features import CountKernel, Features
from strucker.kernels.graph.adjacency import adjacency, step_probabilities
from strucker.kernels.graph.base import GraphKernel, refuse_weights
from strucker.kernels.normalization import Normalize

_PROJECTIONS = 4  # of the attributes, in each grid


class PropagationKernel(GraphKernel, CountKernel):
    """Compares nodes by their attributes and labels as these spread along the edges (Neumann et al. 2016).

    A node starts with its standardised attributes and a distribution that is certain of its label. Each
    round replaces both by their mean over the node's successors. A grid puts the nodes into cells by random
    projections: four Gaussian ones of the attributes and a Cauchy one of the distribution. k(x, y) is the
    mean over the grids of the sum, over rounds 0 to `n_iter` and over cells, of the smaller count of nodes.

    The paper spreads a mixture of Gaussians around the attributes; this kernel spreads that mixture's mean.
    Each round of each grid is linear in the edges.

    Parameters
    ----------
    node_attributes : attribute name or None
        A number or a vector on each node. `fit` learns their means and scales. With None, the kernel needs
        no `fit`, and a node without a label takes its degree as one.
    n_iter : int
    bin_width : float
        The side of a cell for the attributes, in units of the root mean square of a projection.
    label_bin_width : float or None
        The side of a cell for the label distributions, in units of their L1 distance. None is 0.001 with
        attributes, and 1e-5 without.
    n_grids : int or None
        More grids make the kernel depend less on `random_state`, and take longer. None is 16 with attributes,
        and 1 without, since cells that small seldom join two unequal distributions.
    random_state : int
    node_label, edge_weight : attribute name or None
    match : {"min", "product", "presence"}
        The paper multiplies the two counts, which is less accurate.
    normalize : {"cosine", "tanimoto", None}

    Examples
    --------
    In round 0, C-O and C-N share the C. After one round each node holds its neighbour's label, so O and N do.

    >>> kernel = PropagationKernel(n_iter=1, node_label="element", normalize=None)
    >>> kernel(["CO", "CN"])
    array([[4., 2.],
           [2., 4.]])
    """

    def __init__(
        self,
        node_attributes: Hashable = None,
        n_iter: int = 5,
        *,
        bin_width: float = 1.0,
        label_bin_width: float | None = None,
        n_grids: int | None = None,
        random_state: int = 0,
        node_label: Hashable = "label",
        edge_weight: Hashable = None,
        match: str = "min",
        normalize: Normalize = "cosine",
    ) -> None:
        self.node_attributes = node_attributes
        self.n_iter = n_iter
        self.bin_width = bin_width
        self.label_bin_width = label_bin_width
        self.n_grids = n_grids
        self.random_state = random_state
        self.node_label = node_label
        self.edge_weight = edge_weight
        self.match = match
        self.normalize = normalize

    def check_parameters(self) -> None:
        super().check_parameters()
        check_integer(self, "n_iter", low=0, high=10_000)
        check_integer(self, "n_grids", high=10_000, optional=True)
        check_integer(self, "random_state", low=0)
        check_number(self, "bin_width")
        check_number(self, "label_bin_width", optional=True)

    @property
    def learns(self) -> bool:
        return self.node_attributes is not None

    @property
    def _n_grids(self) -> int:
        return int(self.n_grids or (16 if self.learns else 1))

    def learn(self, X: Graphs, y: Any) -> None:
        if not X.attributes.size:
            raise ValueError(
                f"PropagationKernel needs at least one node with {self.node_attributes!r} to fit."
            )
        exponents = np.frexp(np.abs(X.attributes).max(axis=0))[1]
        values = np.ldexp(X.attributes, -exponents)  # whose squares neither overflow nor vanish
        # Standardising would blow up the rounding errors of a constant into a feature.
        varies = np.ptp(values, axis=0) > 1e-14 * np.abs(values.mean(axis=0))
        self.mean_ = np.ldexp(values.mean(axis=0), exponents)
        self.scale_ = np.where(varies, np.ldexp(values.std(axis=0), exponents), 1)

    def counts(self, X: Graphs) -> Counts:
        points, shifts = self.projections(X)
        steps, totals = step_probabilities(X)
        # A node without successors keeps its value.
        spread = adjacency(X, steps) + scipy.sparse.diags_array((totals == 0).astype(float), format="csr")
        keys = np.empty((len(points), self.n_iter + 1, self._n_grids), np.uint64)
        for step in range(self.n_iter + 1):
            if step:
                points = (spread @ points.reshape(len(points), shifts.size)).reshape(points.shape)
            cell_keys(points, shifts, step, keys[:, step])
        counts = Counts.of(keys.reshape(len(keys), np.prod(keys.shape[1:])), X.node_offsets)
        return replace(counts, weight=1 / self._n_grids)

    def projections(self, X: Graphs) -> tuple[np.ndarray, np.ndarray]:
        """Where each node starts in each grid, in cells, and how far each grid is shifted.

        Projecting and taking means commute, so only these few numbers need to spread.
        """
        rng = np.random.default_rng(self.random_state)
        shifts = rng.random((self._n_grids, 1 + _PROJECTIONS * self.learns))
        points = np.empty((len(X.degrees), *shifts.shape))
        label_width = self.label_bin_width or (1e-3 if self.learns else 1e-5)
        points[:, :, 0] = self._label_projections(X) / label_width
        if self.learns and len(points):
            directions = rng.standard_normal((len(self.mean_), self._n_grids * _PROJECTIONS))
            directions /= self.bin_width * np.sqrt(len(self.mean_))
            projected = (X.attributes - self.mean_) / self.scale_ @ directions
            points[:, :, 1:] = projected.reshape(len(points), self._n_grids, _PROJECTIONS)
        return points, shifts

    def feature_seconds(self, X: Graphs) -> np.ndarray:
        return (2e-8 * X.n_nodes + 2e-9 * X.n_edges) * (self.n_iter + 1) * self._n_grids

    def _compute_features(self, X: Graphs) -> Features:
        refuse_weights(X, X.weights < 0, "values spread in proportion to the weights")
        if self.learns and len(X.attributes) and X.attributes.shape[1] != len(self.mean_):
            raise ValueError(
                f"These nodes have {X.attributes.shape[1]} values in {self.node_attributes!r}, but the "
                f"kernel was fitted on {len(self.mean_)}."
            )
        n_keys = len(X.degrees) * (int(self.n_iter) + 1) * self._n_grids
        check_memory(64 * n_keys, f"Counting {n_keys:,} cells", "Lower n_grids or n_iter.")
        return super()._compute_features(X)

    def _label_projections(self, X: Graphs) -> np.ndarray:
        labels = X.node_labels
        if not self.learns:
            labels = np.where(labels == 0, X.degrees.astype(np.uint64), labels)
        codes, positions = np.unique(labels, return_inverse=True)
        draws = [_label_draws(self.random_state, code, self._n_grids) for code in codes.tolist()]
        return np.reshape(draws, (len(codes), self._n_grids))[positions]


@lru_cache(maxsize=512)
def _label_draws(random_state: int, code: int, count: int) -> np.ndarray:
    """Each label seeds its own, so that they do not depend on which other labels there are."""
    return np.random.default_rng([random_state, 1, code]).standard_cauchy(count)
