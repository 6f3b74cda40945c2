"""Heat traces without eigenvalues, which is far quicker for sparse graphs.

If the eigenvalues of L lie between 0 and 2 h, those of M = I - L / h lie between -1 and 1. There exp(-t L) is
a series in the Chebyshev polynomials of M, whose traces take only sparse products (Weisse et al. 2006).
"""

from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
import scipy.fft

from strucker._ext.simd.heat import BLOCK_WIDTH, chebyshev_moments
from strucker.data.graphs import Graphs
from strucker.data.ragged import offsets_of, row_sums
from strucker.engine.threads import map_chunks
from strucker.kernels.graph.adjacency import owners

TIMES = np.logspace(-2, 2, 250)


class Laplacian(NamedTuple):
    """The diagonal, less the weights on the edges."""

    graphs: Graphs
    diagonal: np.ndarray
    weights: np.ndarray


def n_terms(half_width: Any) -> Any:
    """After these, an even number, the series has converged to rounding at the longest time."""
    return 2 * np.ceil(4 + np.sqrt(15 * TIMES[-1] * half_width))


def seconds_per_vector(X: Graphs, half_width: Any) -> np.ndarray:
    return n_terms(half_width) * (1.3e-10 * X.n_nodes + 4.5e-11 * X.n_edges)


def heat_traces(
    laplacian: Laplacian, half_width: float, n_probes: int | None = None, random_state: int = 0
) -> np.ndarray:
    """For each graph and time, the trace of exp(-t L) or, from `n_probes` random vectors, an estimate."""
    X, coefficients = laplacian.graphs, _coefficients(half_width)
    matrix = laplacian.weights / half_width, 1 - laplacian.diagonal / half_width
    n_vectors = X.n_nodes if n_probes is None else np.full(len(X), n_probes)
    n_blocks = -(-n_vectors // BLOCK_WIDTH)
    graphs, offsets = owners(n_blocks), offsets_of(n_blocks)
    firsts = (np.arange(len(graphs)) - offsets[graphs]) * BLOCK_WIDTH
    blocks = np.column_stack([graphs, firsts, np.minimum(firsts + BLOCK_WIDTH, n_vectors[graphs])])
    moments = np.empty((len(blocks), len(coefficients)))
    structure = X.node_offsets, X.neighbor_offsets, X.neighbors
    seed = 0 if n_probes is None else 1 + int(random_state) % (2**64 - 1)
    map_chunks(
        lambda some: chebyshev_moments(*structure, *matrix, blocks[some], seed, moments[some]),
        BLOCK_WIDTH * seconds_per_vector(X, half_width)[graphs],
        "Heat traces",
    )
    return row_sums(moments, offsets) @ (coefficients / (n_probes or 1))


@cache
def normalized_basis() -> np.ndarray:
    """Orthonormal columns, about a tenth as many as the times, that span all normalised heat traces."""
    _, sizes, axes = np.linalg.svd(_coefficients(1), full_matrices=False)
    return axes[sizes > 1e-14].T


@lru_cache(maxsize=16)
def _coefficients(half_width: float) -> np.ndarray:
    """Of each polynomial at each time, by interpolation at the Chebyshev points."""
    count = int(n_terms(half_width))
    eigenvalues = 2 * half_width * np.sin(np.pi * (np.arange(count) + 0.5) / (2 * count)) ** 2
    coefficients = scipy.fft.dct(np.exp(-np.outer(eigenvalues, TIMES)), axis=0) / count
    coefficients[0] /= 2
    return coefficients
