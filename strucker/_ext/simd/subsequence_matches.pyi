from numpy import ndarray

MAX_ORDER: int
MIN_DECAY: float

def compare(
    x_letters: ndarray | None,
    x_offsets: ndarray | None,
    y_letters: ndarray,
    y_offsets: ndarray,
    size: int,
    weights: ndarray,
    decay: float,
    out: ndarray,
) -> None: ...
