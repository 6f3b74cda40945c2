"""The spectrum kernel."""

from dataclasses import replace

import numpy as np

from strucker._parameters import check_integer
from strucker.data.sequences import Sequences
from strucker.engine.counts import Counts
from strucker.engine.memory import check_memory, fits
from strucker.engine.products import ENTRY_BYTES, ENTRY_SECONDS
from strucker.engine.tiles import Work
from strucker.kernels.features import CountKernel
from strucker.kernels.normalization import Normalize
from strucker.kernels.sequence.base import SequenceKernel
from strucker.kernels.sequence.kmers import kmer_keys
from strucker.kernels.sequence.suffix_trees import SuffixTrees

_KEY_BYTES = 48  # for a key, its slots in the table, and its count
_WIDE_RANGE = 8  # from so many lengths, a suffix tree is quicker to build than their counts


class SpectrumKernel(SequenceKernel, CountKernel):
    """Counts the k-mers that two sequences share (Leslie, Eskin and Noble 2002).

    k(x, y) is the sum over k-mers u of c_u(x) c_u(y), where c_u counts the occurrences of u.
    Time is linear in the lengths, plus one step for each pair of sequences and k-mer that they share.
    A wide range of lengths goes through suffix trees where that is cheaper, as for genomes.

    Parameters
    ----------
    alphabet : {"dna", "rna", "protein", "text"}
    k : int
        The length of the k-mers.
    min_k : int, optional
        Sum over all lengths from `min_k` to `k`.
    reverse_complement : bool
        Add the counts of both DNA strands, and halve the result.
    match : {"product", "min", "presence"}
        Multiply the two counts of a k-mer, take the smaller, or score 1 if both sequences have it.
    normalize : {"cosine", "tanimoto", None}

    Examples
    --------
    ACAC holds AC twice and CA once.

    >>> SpectrumKernel("dna", k=2, normalize=None)(["ACGT", "ACAC"])
    array([[3., 2.],
           [2., 5.]])
    """

    def __init__(
        self,
        alphabet: str,
        k: int = 3,
        min_k: int | None = None,
        reverse_complement: bool = False,
        *,
        match: str = "product",
        normalize: Normalize = "cosine",
    ) -> None:
        self.alphabet = alphabet
        self.k = k
        self.min_k = min_k
        self.reverse_complement = reverse_complement
        self.match = match
        self.normalize = normalize

    def check_parameters(self) -> None:
        super().check_parameters()
        check_integer(self, "k")
        check_integer(self, "min_k", high=self.k, optional=True)

    def counts(self, X: Sequences) -> Counts:
        lengths = self._lengths(X)
        n_keys = len(X.letters) * len(lengths) * (1 + self.reverse_complement)
        check_memory(
            _KEY_BYTES * n_keys, f"Counting {n_keys:,} k-mers at once", "Split the longest sequences."
        )
        n_possible = 2 * X.alphabet.size ** lengths[-1] if X.alphabet and lengths and self.k < 14 else np.inf
        if not self.reverse_complement:
            return Counts.of(kmer_keys(X, lengths), X.offsets, n_possible=n_possible)
        keys = np.hstack([kmer_keys(X, lengths), kmer_keys(X.reverse_complement(), lengths)])
        return replace(Counts.of(keys, X.offsets, n_possible=n_possible), weight=0.5)

    def feature_seconds(self, X: Sequences) -> np.ndarray:
        return X.lengths * (1e-8 * len(self._lengths(X)) * (1 + self.reverse_complement))

    def raw_work(self, X: Sequences, Y: Sequences) -> Work:
        if max(len(self._lengths(X)), len(self._lengths(Y))) >= _WIDE_RANGE:
            trees = self._trees(X)
            entries = sum(len(side.letters) * len(self._lengths(side)) for side in {X, Y})
            entries *= 1 + self.reverse_complement
            if trees.seconds(X, Y) < entries * ENTRY_SECONDS or not fits(entries * ENTRY_BYTES):
                return trees.work(X, Y)
        return super().raw_work(X, Y)

    def raw_diagonal(self, X: Sequences) -> np.ndarray:
        is_wide = len(self._lengths(X)) >= _WIDE_RANGE
        return self._trees(X).self_values(X) if is_wide else super().raw_diagonal(X)

    def _trees(self, X: Sequences) -> SuffixTrees:
        lengths = self._lengths(X)
        return SuffixTrees(lengths.start, np.ones(len(lengths)), self.match, self.reverse_complement)

    def _lengths(self, X: Sequences) -> range:
        return range(self.min_k or self.k, min(int(self.k), int(X.lengths.max(initial=0))) + 1)
