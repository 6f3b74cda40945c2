"""The weighted degree kernel."""

import numpy as np

from strucker._ext.simd.weighted_degree import MAX_DEGREE, N_LANES, compare, compare_own
from strucker._parameters import check_integer
from strucker.data.sequences import Sequences
from strucker.engine.products import CELL_SECONDS
from strucker.engine.threads import map_chunks
from strucker.engine.tiles import Work
from strucker.kernels.normalization import Normalize, NormalizedKernel
from strucker.kernels.sequence.base import SequenceKernel
from strucker.kernels.sequence.pairwise import Rows, check_duration, lane_fill, longest_first

_POSITION_SECONDS = 2e-9  # in all lanes


class WeightedDegreeKernel(SequenceKernel, NormalizedKernel):
    """Counts the k-mers that two sequences have at the same position (Rätsch and Sonnenburg 2004).

    k(x, y) is the sum over k <= degree of 2 (degree - k + 1) / (degree (degree + 1)) times the number of
    positions where the k-mers agree. Sequences align at their start, and may differ in length. A pair
    costs 2 shift + 1 steps for each letter of the shorter one, whatever the degree.

    Parameters
    ----------
    alphabet : {"dna", "rna", "protein", "text"}
    degree : int
        The length of the longest k-mers, at most 1,000.
    shift : int
        Also count k-mers that lie 1 <= s <= `shift` positions apart, times 1 / (2 (s + 1))
        (Rätsch, Sonnenburg and Schölkopf 2005).
    normalize : {"cosine", "tanimoto", None}

    Examples
    --------
    Three letters agree, each worth 2/3, and one pair of letters, worth 1/3.

    >>> WeightedDegreeKernel("dna", degree=2, normalize=None)(["ACGT"], ["ACTT"])
    array([[2.33333333]])
    """

    def __init__(
        self, alphabet: str, degree: int = 8, shift: int = 0, *, normalize: Normalize = "cosine"
    ) -> None:
        self.alphabet = alphabet
        self.degree = degree
        self.shift = shift
        self.normalize = normalize

    def check_parameters(self) -> None:
        super().check_parameters()
        check_integer(self, "degree", high=MAX_DEGREE)
        check_integer(self, "shift", low=0, high=2**31)

    def raw_work(self, X: Sequences, Y: Sequences) -> Work:
        def compare_tile(x: Rows, y: Rows, out: np.ndarray) -> None:
            out.fill(0)
            compare(*x, *y, longest_first(y), self.degree, self.shift, out)

        self._check_duration(X, Y)
        lanes = min(max(len(X), len(Y)), N_LANES)
        rows = np.sqrt(self._seconds(X) / lanes + CELL_SECONDS)
        columns = rows if X is Y else np.sqrt(self._seconds(Y) / lanes + CELL_SECONDS)
        fill = lane_fill(compare_tile, (X.ranks_in(Y), X.offsets), (Y.ranks, Y.offsets), N_LANES)
        height = min(max(len(X) // 12, 64), 256)  # threads get in each other's way on tiles of a millisecond
        return Work(fill, rows, columns, height, width=1024, max_cells=2**19)

    def raw_diagonal(self, X: Sequences) -> np.ndarray:
        self._check_duration(X, X)
        letters, values = X.ranks, np.empty(len(X))

        def fill(chunk: slice) -> None:
            compare_own(
                letters, X.offsets[chunk.start : chunk.stop + 1], self.degree, self.shift, values[chunk]
            )

        map_chunks(fill, self._seconds(X), "Self values")
        return values

    def _seconds(self, X: Sequences) -> np.ndarray:
        """For each sequence against its like."""
        return _POSITION_SECONDS * X.lengths * np.minimum(2.0 * self.shift + 1, X.lengths)

    def _check_duration(self, X: Sequences, Y: Sequences) -> None:
        shorter, longer = sorted(float(side.lengths.max()) for side in (X, Y))
        check_duration(X, Y, _POSITION_SECONDS * shorter * min(2.0 * self.shift + 1, longer), "Lower shift.")
