"""The mismatch and gapped k-mer kernels, which both weigh pairs of windows by their Hamming distance."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from strucker._ext.simd.hamming import MAX_LENGTH
from strucker._parameters import check_choice, check_integer
from strucker.data.sequences import Sequences
from strucker.engine.tiles import Work
from strucker.kernels.normalization import Normalize, NormalizedKernel
from strucker.kernels.sequence.base import ResidueKernel
from strucker.kernels.sequence.hamming_diagonals import Diagonals
from strucker.kernels.sequence.hamming_masks import Joins, Tables
from strucker.kernels.sequence.hamming_weights import (
    WindowWeights,
    estimated_counts,
    shared_gapped_kmers,
    shared_neighbors,
)
from strucker.kernels.sequence.pairwise import check_duration

_WORTH_A_CHOICE = 5e-4  # seconds; masks take about that long to set up
_REMEDY = "Use shorter windows or fewer mismatches, or SpectrumKernel."


class HammingKernel(ResidueKernel, NormalizedKernel):
    """Subclasses give the weights. Three exact methods add them up, and each call takes the cheapest.

    From the number of windows in each item, a method estimates the `seconds` of a whole matrix, the
    `tile_seconds` of one tile, and the `self_seconds` of each item with itself.
    """

    @abstractmethod
    def window_weights(self) -> WindowWeights: ...

    def raw_work(self, X: Sequences, Y: Sequences) -> Work:
        methods = diagonals, *_ = self._methods()
        x, y = diagonals.count_windows(X), diagonals.count_windows(Y)
        plain, share = diagonals.work(X, Y), (1 + 1 / len(X)) / 2 if X is Y else 1
        if diagonals.seconds(x, y, share) <= _WORTH_A_CHOICE:
            return plain
        best = methods[np.argmin([method.seconds(x, y, share) for method in methods])]
        check_duration(X, Y, best.tile_seconds(x.max(keepdims=True), y.max(keepdims=True)), _REMEDY)
        if best is diagonals:
            return plain
        work = best.work(X, Y)

        # Masks need large tiles, and in a sum of kernels another part may decide their size.
        def fill(rows: slice, columns: slice, out: np.ndarray) -> None:
            sides = (x[rows], y[columns])[:: 1 if len(X) <= len(Y) else -1]
            is_worth_it = best.tile_seconds(*sides) < diagonals.tile_seconds(*sides)
            (work if is_worth_it else plain).fill(rows, columns, out)

        return replace(work, fill=fill)

    def raw_diagonal(self, X: Sequences) -> np.ndarray:
        methods = diagonals, *_ = self._methods()
        x = diagonals.count_windows(X)
        if diagonals.self_seconds(x).sum() <= _WORTH_A_CHOICE:
            return diagonals.self_values(X)
        seconds = np.array([method.self_seconds(x) for method in methods])
        check_duration(X, X, seconds.min(axis=0).max(), _REMEDY)
        choices, values = seconds.argmin(axis=0), np.empty(len(X))
        for choice in np.unique(choices):
            chosen = choices == choice
            values[chosen] = methods[choice].self_values(X if chosen.all() else X[chosen])
        return values

    def _methods(self) -> tuple[Diagonals, Joins, Tables]:
        arguments = self, self.window_weights(), self.residues.size
        return Diagonals(*arguments), Joins(*arguments), Tables(*arguments)


class MismatchKernel(HammingKernel):
    """Counts shared k-mers, allowing some wrong letters (Leslie et al. 2004).

    k(x, y) is the sum over all k-mers u of n_u(x) n_u(y), where n_u counts the windows that differ from u
    in at most `mismatches` places. A pair costs len(x) len(y) steps in vector lanes or, where that is
    cheaper, len(x) + len(y) steps for each way to place up to 2 * `mismatches` mismatches.

    Parameters
    ----------
    alphabet : {"dna", "rna", "protein"}
    k : int
        The length of the windows, at most 127.
    mismatches : int
        How many letters of a window may differ from a k-mer, at most `k`.
    reverse_complement : bool
        Add the value of x with the other strand of y.
    normalize : {"cosine", "tanimoto", None}

    Examples
    --------
    AC has 7 words within one mismatch. Four of them, AA, AC, AG and AT, are that close to AG too.

    >>> MismatchKernel("dna", k=2, normalize=None)(["AC", "AG"])
    array([[7., 4.],
           [4., 7.]])
    """

    def __init__(
        self,
        alphabet: str,
        k: int = 5,
        mismatches: int = 1,
        reverse_complement: bool = False,
        *,
        normalize: Normalize = "cosine",
    ) -> None:
        self.alphabet = alphabet
        self.k = k
        self.mismatches = mismatches
        self.reverse_complement = reverse_complement
        self.normalize = normalize

    def check_parameters(self) -> None:
        super().check_parameters()
        check_integer(self, "k", high=MAX_LENGTH)
        check_integer(self, "mismatches", low=0, high=self.k)

    def window_weights(self) -> WindowWeights:
        weights = shared_neighbors(int(self.k), int(self.mismatches), self.residues.size)
        return WindowWeights(int(self.k), weights, bool(self.reverse_complement))


class GappedKmerKernel(HammingKernel):
    """Counts shared gapped k-mers: windows in which only k of the places matter (Ghandi et al. 2014).

    Each pair of windows with d <= `max_mismatches` mismatches adds C(length - d, k). A pair of sequences
    costs len(x) len(y) steps in vector lanes or, where that is cheaper, len(x) + len(y) steps for each way
    to place the gaps.

    Parameters
    ----------
    alphabet : {"dna", "rna", "protein"}
    length : int
        The length of the windows, at most 127.
    k : int
        How many places of a window must agree, at most `length`.
    max_mismatches : int, optional
        Leave out windows that differ in more places. This can make the kernel slightly indefinite.
    reverse_complement : bool
        Add the value of x with the other strand of y.
    weights : {"direct", "estimated"}
        `"estimated"` compares the counts of whole windows, as estimated from the gapped k-mers. With
        `length=11, k=7, max_mismatches=3, reverse_complement=True`, that is LS-GKM's default kernel.
    normalize : {"cosine", "tanimoto", None}

    Examples
    --------
    ACG holds ``AC_``, ``A_G`` and ``_CG``, and shares the second with ATG.

    >>> GappedKmerKernel("dna", length=3, k=2, normalize=None)(["ACG", "ATG"])
    array([[3., 1.],
           [1., 3.]])
    """

    def __init__(
        self,
        alphabet: str,
        length: int = 10,
        k: int = 6,
        max_mismatches: int | None = None,
        reverse_complement: bool = False,
        weights: str = "direct",
        *,
        normalize: Normalize = "cosine",
    ) -> None:
        self.alphabet = alphabet
        self.length = length
        self.k = k
        self.max_mismatches = max_mismatches
        self.reverse_complement = reverse_complement
        self.weights = weights
        self.normalize = normalize

    @property
    def is_psd(self) -> bool:
        self.check_parameters()
        return self.window_weights().weights == self._all_weights()

    def check_parameters(self) -> None:
        super().check_parameters()
        check_integer(self, "length", high=MAX_LENGTH)
        check_integer(self, "k", high=self.length)
        check_integer(self, "max_mismatches", low=0, high=self.length, optional=True)
        check_choice(self, "weights", ("direct", "estimated"))

    def window_weights(self) -> WindowWeights:
        kept = None if self.max_mismatches is None else self.max_mismatches + 1
        return WindowWeights(int(self.length), self._all_weights()[:kept], bool(self.reverse_complement))

    def _all_weights(self) -> tuple[float, ...]:
        if self.weights == "direct":
            return shared_gapped_kmers(int(self.length), int(self.k))
        return estimated_counts(int(self.length), int(self.k), self.residues.size)
