import numpy as np

WIDTH: int

def add_squares(
    steps: np.ndarray, multipliers: np.ndarray, weights: np.ndarray, last: np.ndarray, sums: np.ndarray
) -> None: ...
