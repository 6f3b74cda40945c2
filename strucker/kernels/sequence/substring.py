"""The all-substrings kernel."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from strucker._parameters import check_integer, check_number
from strucker.data.sequences import Sequences
from strucker.engine.tiles import Work, compute
from strucker.kernels.normalization import Normalize, NormalizedKernel
from strucker.kernels.sequence.base import SequenceKernel
from strucker.kernels.sequence.suffix_trees import SuffixTrees


class SubstringKernel(SequenceKernel, NormalizedKernel):
    """Counts shared substrings of every length (Vishwanathan and Smola 2002).

    k(x, y) is the sum over all substrings u of decay^len(u) c_u(x) c_u(y), where c_u counts the
    occurrences of u. A suffix tree makes the time and memory for a pair linear in the lengths, however
    long their repeats and matches are.

    Parameters
    ----------
    alphabet : {"dna", "rna", "protein", "text"}
    decay : float in (0, 1]
        The factor for each letter of a substring.
    min_length : int
        Leave out shorter substrings. Any two long sequences share most short ones, so raise this
        with the lengths.
    max_length : int, optional
        Leave out longer substrings.
    reverse_complement : bool
        Add the value of x with the other strand of y.
    decay_bounds : pair of float or "fixed"
        The range in which a Gaussian process may tune `decay`.
    normalize : {"cosine", "tanimoto", None}

    Examples
    --------
    "cat" and "car" share "c" and "a", each worth 0.5, and "ca", worth 0.25.

    >>> SubstringKernel("text", decay=0.5, normalize=None)(["cat"], ["car"])
    array([[1.25]])
    """

    continuous = ("decay",)

    def __init__(
        self,
        alphabet: str,
        decay: float = 0.9,
        min_length: int = 1,
        max_length: int | None = None,
        reverse_complement: bool = False,
        *,
        decay_bounds: Any = "fixed",
        normalize: Normalize = "cosine",
    ) -> None:
        self.alphabet = alphabet
        self.decay = decay
        self.min_length = min_length
        self.max_length = max_length
        self.reverse_complement = reverse_complement
        self.decay_bounds = decay_bounds
        self.normalize = normalize

    def check_parameters(self) -> None:
        super().check_parameters()
        check_number(self, "decay", high=1)
        self._check_fraction_bounds("decay")
        check_integer(self, "min_length")
        check_integer(self, "max_length", low=self.min_length, optional=True)

    def raw_work(self, X: Sequences, Y: Sequences) -> Work:
        return self._trees(X).work(X, Y)

    def raw_diagonal(self, X: Sequences) -> np.ndarray:
        return self._trees(X).self_values(X)

    def raw_gradients(self, X: Sequences) -> Iterator[np.ndarray]:
        yield compute(self._trees(X, sloped=True).work(X, X), symmetric=True)

    def _trees(self, X: Sequences, sloped: bool = False) -> SuffixTrees:
        shortest = int(self.min_length)
        count = min(int(X.lengths.max()), int(self.max_length or 2**62)) - shortest + 1
        if self.decay < 1:  # beyond that, every weight is 0 in float64
            count = min(count, math.ceil(746 / -math.log(self.decay)) + 1)
        # Normalisation cancels a common factor: drop that of the shortest substrings, lest it underflow.
        powers = np.arange(max(count, 0)) + float(shortest) * (not self.normalize)
        weights = float(self.decay) ** powers * (powers if sloped else 1)
        return SuffixTrees(shortest, weights, both_strands=self.reverse_complement)
