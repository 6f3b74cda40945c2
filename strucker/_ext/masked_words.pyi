from numpy import ndarray

def join(
    x_keys: ndarray,
    x_counts: ndarray,
    x_offsets: ndarray,
    y_keys: ndarray,
    y_counts: ndarray,
    y_offsets: ndarray,
    masks: ndarray,
    weights: ndarray,
    out: ndarray,
) -> None: ...
