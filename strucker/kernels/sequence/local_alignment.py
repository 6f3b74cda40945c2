"""The local alignment kernel."""

import math
from typing import Any

import numpy as np

from strucker._ext.simd.local_alignment import N_LANES, align, align_with_itself, band_height
from strucker._parameters import check_number, reject
from strucker.data.sequences import Sequences
from strucker.engine.threads import map_chunks
from strucker.engine.tiles import Work
from strucker.kernels.normalization import Normalize, NormalizedKernel
from strucker.kernels.sequence.base import ResidueKernel
from strucker.kernels.sequence.pairwise import Rows, check_duration, lane_fill, longest_first
from strucker.kernels.sequence.substitution import score_table

_CELL_SECONDS = 1.2e-9  # in all lanes
_LOG_SECONDS = 1e-7
_TILE_LETTERS = 4000  # of rows, which share the work of loading each column
_MAX_EXPONENT = 1e100  # of a score or gap cost times beta, so that their sums stay finite
_CERTAIN_OVERFLOW = 60  # with scores this high, a few letters that match by chance leave the range of float64

Scoring = tuple[np.ndarray, float, float]  # a score for each two letter codes, and the two gap costs


class LocalAlignmentKernel(ResidueKernel, NormalizedKernel):
    """Sums over all local alignments, where Smith-Waterman takes the best one (Saigo et al. 2004).

    k(x, y) = log(1 + the sum over alignments of exp(beta * score)). An alignment is a non-empty set of
    aligned pairs of letters, and a gap of g letters costs gap_open + (g - 1) gap_extend. A pair takes
    len(x) len(y) steps, and memory linear in the lengths.

    The logarithm makes matrices slightly indefinite. An SVM accepts that; for a Gaussian process, wrap
    the kernel in `EmpiricalMap`.

    Parameters
    ----------
    alphabet : {"dna", "rna", "protein"}
    matrix : str or Bio.Align.substitution_matrices.Array, optional
        BLOSUM62 or NUC.4.4 by default. Symbols that it lacks score as X or N or, if it lacks
        that too, as the mean over all letters.
    gap_open, gap_extend : float, at least 0
        The cost of a gap's first letter and of each further one, in the units of the matrix.
    beta : float above 0
        As it grows, k / beta tends to the Smith-Waterman score.
    normalize : {"cosine", "tanimoto", None}

    Examples
    --------
    W can pair with either letter of WA, and BLOSUM62 scores that 11 or -3.

    >>> LocalAlignmentKernel("protein", beta=1, normalize=None)(["W"], ["WA"])
    array([[11.00001753]])
    >>> np.log(1 + np.exp(11) + np.exp(-3)).round(8)
    np.float64(11.00001753)
    """

    def __init__(
        self,
        alphabet: str,
        matrix: Any = None,
        gap_open: float = 11,
        gap_extend: float = 1,
        beta: float = 0.5,
        *,
        normalize: Normalize = "cosine",
    ) -> None:
        self.alphabet = alphabet
        self.matrix = matrix
        self.gap_open = gap_open
        self.gap_extend = gap_extend
        self.beta = beta
        self.normalize = normalize

    @property
    def is_psd(self) -> bool:
        return False

    def check_parameters(self) -> None:
        super().check_parameters()
        check_number(self, "gap_open", allow_zero=True)
        check_number(self, "gap_extend", allow_zero=True)
        check_number(self, "beta")
        self.scoring()

    def raw_work(self, X: Sequences, Y: Sequences) -> Work:
        scoring = scores, gap_open, gap_extend = self.scoring()
        _check_duration(X, Y, scoring)

        def compare(x: Rows, y: Rows, out: np.ndarray) -> None:
            align(*x, *y, longest_first(y), scores, gap_open, gap_extend, out)

        fill = lane_fill(compare, (X.letters, X.offsets), (Y.letters, Y.offsets), N_LANES)
        seconds = _CELL_SECONDS / min(max(len(X), len(Y)), N_LANES)
        height = min(math.ceil(_TILE_LETTERS / (X.lengths.mean() + 1)), 32)
        return Work(fill, (X.lengths + 4) * seconds, Y.lengths + 4.0, height=height, width=32 * N_LANES)

    def raw_diagonal(self, X: Sequences) -> np.ndarray:
        scoring, values = self.scoring(), np.empty(len(X))
        _check_duration(X, X, scoring)

        def fill(chunk: slice) -> None:
            align_with_itself(X.letters, X.offsets[chunk.start : chunk.stop + 1], *scoring, values[chunk])

        map_chunks(fill, _CELL_SECONDS * (X.lengths + 4.0) ** 2, "Self values")
        return values

    def scoring(self) -> Scoring:
        """With beta multiplied in."""
        scores, beta = score_table(self, self.residues), float(self.beta)
        if (
            beta * max(float(np.abs(scores).max()), float(self.gap_open), float(self.gap_extend))
            > _MAX_EXPONENT
        ):
            reject(self, "beta", f"such that it times each score and gap cost is at most {_MAX_EXPONENT:g}")
        return beta * scores, beta * float(self.gap_open), beta * float(self.gap_extend)


def _check_duration(X: Sequences, Y: Sequences, scoring: Scoring) -> None:
    cells = float(X.lengths.max()) * Y.lengths.max()
    if not band_height(*scoring) and (X is Y or scoring[0].max() > _CERTAIN_OVERFLOW):
        remedy = "Scores or gap costs this large are summed in logarithms: lower beta."
        check_duration(X, Y, cells * _LOG_SECONDS, remedy)
    check_duration(X, Y, cells * _CELL_SECONDS, "Use SubstringKernel, whose time is linear.")
