"""The Laplacian spectrum kernel."""

from collections.abc import Hashable, Iterator
from functools import lru_cache

import numpy as np
from scipy.special import xlogy

from strucker._parameters import check_choice, check_integer, check_number
from strucker.data.graphs import Graphs
from strucker.engine.distances import squared_distances
from strucker.engine.tiles import Work, compute
from strucker.kernels.base import Bounds
from strucker.kernels.graph.base import GraphKernel
from strucker.kernels.graph.heat_traces import normalized_basis
from strucker.kernels.graph.spectra import Descriptor
from strucker.kernels.normalization import Normalize, NormalizedKernel
from strucker.kernels.vector import gaussian

_LENGTH_SCALES = {
    ("heat", "normalized"): 0.15,
    ("heat", "combinatorial"): 0.25,
    ("eigenvalues", "normalized"): 2.0,
    ("eigenvalues", "combinatorial"): 8.0,
}
# Kernels that differ only in their length scale get the same object, and so share a batch's descriptors.
_shared_descriptor = lru_cache(maxsize=32)(Descriptor)


class LaplacianSpectrumKernel(GraphKernel, NormalizedKernel):
    """exp(-d^2 / 2 length_scale^2), with d the distance between two descriptors of the Laplacian's spectrum.

    It sees the shape of an undirected graph and ignores its labels. A heat trace takes time nodes x edges.
    Eigenvalues, and the heat traces of dense graphs, are cubic in the nodes of a connected component.

    Parameters
    ----------
    descriptor : {"heat", "eigenvalues"}
        "heat" is the mean of exp(-t x eigenvalue) at 250 log-spaced t from 0.01 to 100 (NetLSD, Tsitsulin et
        al. 2018). "eigenvalues" lists them in descending order, padded with zeros.
    laplacian : {"normalized", "combinatorial"}
        D^-1/2 (D - A) D^-1/2 or D - A. In both, an isolated node has the eigenvalue 0.
    length_scale : float or None
        None takes a fixed value that suits the descriptor and the Laplacian.
    length_scale_bounds : (low, high), "fixed" or None
    edge_weight : attribute name or None
    max_nodes : int
        A graph with a larger connected component is refused, unless `n_probes` is given.
    n_probes : int or None
        Estimate the heat trace of those graphs from this many random vectors (at most 10,000), in time
        linear in the edges. Each value has a standard error of at most sqrt(2 / (nodes x n_probes)), and
        renumbering the nodes changes it by as much.
    random_state : int
        The seed of those vectors.
    normalize : {"cosine", "tanimoto", None}
        The diagonal is 1 already, so "cosine" and None are the same.

    Examples
    --------
    The eigenvalues are 2, 0 for an edge and 3, 1, 0 for a path of three nodes: d^2 = 1 + 1.

    >>> import networkx as nx
    >>> kernel = LaplacianSpectrumKernel("eigenvalues", "combinatorial", length_scale=1)
    >>> np.log(kernel([nx.path_graph(2)], [nx.path_graph(3)]))
    array([[-1.]])
    """

    continuous = ("length_scale",)

    def __init__(
        self,
        descriptor: str = "heat",
        laplacian: str = "normalized",
        length_scale: float | None = None,
        *,
        length_scale_bounds: Bounds = (1e-3, 1e4),
        edge_weight: Hashable = None,
        max_nodes: int = 5000,
        n_probes: int | None = None,
        random_state: int = 0,
        normalize: Normalize = "cosine",
    ) -> None:
        self.descriptor = descriptor
        self.laplacian = laplacian
        self.length_scale = length_scale
        self.length_scale_bounds = length_scale_bounds
        self.edge_weight = edge_weight
        self.max_nodes = max_nodes
        self.n_probes = n_probes
        self.random_state = random_state
        self.normalize = normalize

    def check_parameters(self) -> None:
        super().check_parameters()
        check_choice(self, "descriptor", ("heat", "eigenvalues"))
        check_choice(self, "laplacian", ("normalized", "combinatorial"))
        check_number(self, "length_scale", optional=True)
        check_integer(self, "max_nodes")
        check_integer(self, "n_probes", high=10_000, optional=True)
        check_integer(self, "random_state", low=0)

    def descriptors(self, X: object) -> np.ndarray:
        """A row for each graph. Eigenvalues are padded to the largest of these graphs."""
        batch, describe = self.encode(X), self._describer()
        rows = batch.cached(describe, "descriptors", lambda: describe(batch))
        rows.flags.writeable = False
        return rows

    def raw_work(self, X: Graphs, Y: Graphs) -> Work:
        sides = [self._coordinates(side) for side in (X, Y)]
        width = max(side.shape[1] for side in sides)
        rows, columns = (
            side if side.shape[1] == width else np.pad(side, [(0, 0), (0, width - side.shape[1])])
            for side in sides
        )
        squares = squared_distances(rows, columns, np.full(width, self._get_continuous("length_scale")))
        return squares.then(lambda rows, columns, tile: gaussian(tile))

    def raw_diagonal(self, X: Graphs) -> np.ndarray:
        return np.ones(len(X))

    def raw_gradients(self, X: Graphs) -> Iterator[np.ndarray]:
        K = compute(self.raw_work(X, X), symmetric=True)
        yield -2 * xlogy(K, K)

    def _describer(self) -> Descriptor:
        kind = self.descriptor == "heat", self.laplacian == "normalized"
        return _shared_descriptor(*kind, self.max_nodes, self.n_probes, self.random_state)

    def _coordinates(self, X: Graphs) -> np.ndarray:
        """Rows as far apart as the descriptors, and shorter if they can be."""
        describe, rows = self._describer(), self.descriptors(X)
        if describe.is_heat and describe.is_normalized:
            return X.cached(describe, "coordinates", lambda: rows @ normalized_basis())
        return rows

    def _get_continuous(self, name: str) -> float:
        return float(self.length_scale or _LENGTH_SCALES[self.descriptor, self.laplacian])
