from numpy import ndarray

N_LANES: int
MAX_DEGREE: int

def compare(
    x_letters: ndarray,
    x_offsets: ndarray,
    y_letters: ndarray,
    y_offsets: ndarray,
    longest_first: ndarray,
    degree: int,
    shift: int,
    out: ndarray,
) -> None: ...
def compare_own(letters: ndarray, offsets: ndarray, degree: int, most_shift: int, out: ndarray) -> None: ...
