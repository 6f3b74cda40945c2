from numpy import ndarray

BLOCK_WIDTH: int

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
