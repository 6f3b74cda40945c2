from numpy import ndarray

N_LANES: int
UNROLLED: int

def compare(
    x_letters: ndarray | None,
    x_offsets: ndarray | None,
    y_letters: ndarray,
    y_offsets: ndarray,
    longest_first: ndarray,
    weights: ndarray,
    decay: float,
    seed: float,
    sloped: bool,
    out: ndarray,
) -> None: ...
def features(
    letters: ndarray,
    offsets: ndarray,
    size: int,
    starts: ndarray,
    lowest: int,
    decay: float,
    scales: ndarray,
    open_ends: ndarray,
    out: ndarray,
) -> None: ...
