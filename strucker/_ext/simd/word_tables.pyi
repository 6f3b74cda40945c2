from numpy import ndarray

PANEL_WIDTH: int

def fill_table(
    words: ndarray, counts: ndarray, offsets: ndarray, size: int, weights: ndarray, levels: ndarray
) -> None: ...
def look_up(table: ndarray, words: ndarray, counts: ndarray, offsets: ndarray, out: ndarray) -> None: ...
