"""What the kernels share that compare one sequence with several others, each in a vector lane."""

from collections.abc import Callable

import numpy as np

from strucker.data.ragged import lengths_of
from strucker.data.sequences import Sequences
from strucker.engine.tiles import Fill

Rows = tuple[np.ndarray, np.ndarray]  # letters, and the offsets of some sequences in them

MAX_PAIR_SECONDS = 3600


def lane_fill(compare: Callable[[Rows, Rows, np.ndarray], object], x: Rows, y: Rows, n_lanes: int) -> Fill:
    """Fill tiles with a symmetric `compare(rows, columns, out)`, which puts its columns in the lanes."""

    def fill(rows: slice, columns: slice, out: np.ndarray) -> None:
        sides = (x[0], x[1][rows.start : rows.stop + 1]), (y[0], y[1][columns.start : columns.stop + 1])
        if out.shape[1] < min(len(out), 4 * n_lanes):  # too few to fill the lanes
            compare(sides[1], sides[0], out.T)
        else:
            compare(*sides, out)

    return fill


def longest_first(rows: Rows) -> np.ndarray:
    """The order that puts sequences of like length side by side."""
    return np.argsort(-lengths_of(rows[1]), kind="stable")


def check_duration(X: Sequences, Y: Sequences, seconds: float, remedy: str) -> None:
    """Refuse a pair that takes hours: no thread can share it, and nothing can stop it halfway."""
    if seconds > MAX_PAIR_SECONDS:
        raise ValueError(
            f"Comparing a sequence of {X.lengths.max():,} letters with one of {Y.lengths.max():,} would take "
            f"about {seconds / 3600:,.1f} hours, and the limit for one pair is 1 hour. {remedy}"
        )
