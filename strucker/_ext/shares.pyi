import numpy as np

def matched_shares(
    offsets: np.ndarray,
    columns: np.ndarray,
    list_offsets: np.ndarray,
    owners: np.ndarray,
    values: np.ndarray,
    coefficients: np.ndarray,
    use_min: bool,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None: ...
