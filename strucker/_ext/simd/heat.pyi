from numpy import ndarray

BLOCK_WIDTH: int

def heat_sums(eigenvalues: ndarray, offsets: ndarray, times: ndarray, out: ndarray) -> None: ...
def chebyshev_moments(
    node_offsets: ndarray,
    neighbor_offsets: ndarray,
    neighbors: ndarray,
    weights: ndarray,
    diagonal: ndarray,
    blocks: ndarray,
    seed: int,
    out: ndarray,
) -> None: ...
