from numpy import ndarray

PANEL_WIDTH: int

def look_up(
    x_keys: ndarray,
    x_counts: ndarray,
    x_offsets: ndarray,
    y_keys: ndarray,
    y_counts: ndarray,
    y_offsets: ndarray,
    size: int,
    weights: ndarray,
    levels: ndarray,
    out: ndarray,
) -> None: ...
