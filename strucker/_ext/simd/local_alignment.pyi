from numpy import ndarray

N_LANES: int

def band_height(scores: ndarray, gap_open: float, gap_extend: float) -> int: ...
def align(
    x_letters: ndarray,
    x_offsets: ndarray,
    y_letters: ndarray,
    y_offsets: ndarray,
    longest_first: ndarray,
    scores: ndarray,
    gap_open: float,
    gap_extend: float,
    out: ndarray,
) -> int: ...
def align_with_itself(
    letters: ndarray, offsets: ndarray, scores: ndarray, gap_open: float, gap_extend: float, out: ndarray
) -> None: ...
