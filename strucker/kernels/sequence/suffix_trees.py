"""Sums over common substrings of many lengths, by suffix trees."""

import math
from dataclasses import dataclass

import numpy as np

from strucker._ext.suffix_tree import Match, compare_by_pairs, compare_by_walks, compare_own, tree_bytes
from strucker.data.ragged import lengths_of, offsets_of
from strucker.data.sequences import Sequences
from strucker.engine.config import thread_count
from strucker.engine.memory import check_memory
from strucker.engine.threads import map_chunks
from strucker.engine.tiles import Work

_WALK_SECONDS = 2.5e-9  # for each letter, in a tree that fits in the cache
_BUILD_SECONDS = 7e-8
_MAX_LINKS = 32  # of a node


@dataclass(frozen=True)
class SuffixTrees:
    """A substring of `shortest + n` letters has the weight `weights[n]`, or 0 past its end."""

    shortest: int
    weights: np.ndarray
    match: str = "product"
    both_strands: bool = False

    def seconds(self, X: Sequences, Y: Sequences) -> float:
        return self._row_costs(X, Y).sum() * self._column_costs(X, Y).sum() / (1 + (X is Y))

    def work(self, X: Sequences, Y: Sequences) -> Work:
        digits = _Digits(self, [X] if X is Y else [X, Y])

        def fill(rows: slice, columns: slice, out: np.ndarray) -> None:
            x, y = digits.offsets(0, rows), digits.offsets(-1, columns)
            if self.match != "product":
                compare_by_pairs(digits.letters, x, y, Match[self.match.upper()], *digits.arguments, out)
                return
            if _walk_seconds(y, x) < _walk_seconds(x, y):
                x, y, out = y, x, out.T
            compare_by_walks(digits.letters, x, y, np.argsort(lengths_of(y)), *digits.arguments, out)

        width = 2048 if self.match == "product" else 1  # each tile builds its trees anew
        return Work(fill, self._row_costs(X, Y), self._column_costs(X, Y), height=1, width=width)

    def self_values(self, X: Sequences) -> np.ndarray:
        digits, values, match = _Digits(self, [X]), np.empty(len(X)), Match[self.match.upper()]

        def fill(chunk: slice) -> None:
            compare_own(digits.letters, digits.offsets(0, chunk), match, *digits.arguments, values[chunk])

        map_chunks(fill, self._lengths(X) * _BUILD_SECONDS, "Self values")
        return values

    def _row_costs(self, X: Sequences, Y: Sequences) -> np.ndarray:
        if self.match != "product":
            return np.full(len(X), _BUILD_SECONDS)
        return _WALK_SECONDS + _BUILD_SECONDS * self._lengths(X) / self._lengths(Y).sum()

    def _column_costs(self, X: Sequences, Y: Sequences) -> np.ndarray:
        return self._lengths(Y) + (0 if self.match == "product" else self._lengths(X).mean())

    def _lengths(self, X: Sequences) -> np.ndarray:
        return X.lengths * (1 + self.both_strands) + 4


def _walk_seconds(trees: np.ndarray, walkers: np.ndarray) -> float:
    built, walked = trees[-1] - trees[0], (len(trees) - 1) * (walkers[-1] - walkers[0])
    return built * _BUILD_SECONDS + walked * _WALK_SECONDS


class _Digits:
    """Batches as the trees read them: one array over a small alphabet.

    A node has a link for every letter, so a letter of a large alphabet is spelled as several digits.
    Its last digit comes from a range of its own, and only matches that end with such a digit count.
    """

    def __init__(self, trees: SuffixTrees, batches: list[Sequences]) -> None:
        # Letters that one side lacks match nothing, so the smaller alphabet serves both.
        reference = min(batches, key=lambda batch: batch.n_ranks)
        size, parts = reference.n_ranks, [batch.ranks_in(reference) for batch in batches]
        lengths = np.concatenate([batch.lengths for batch in batches])
        lengths = 2 * lengths + 1 if trees.both_strands else lengths
        n_digits, first_counted = 1, 0
        if size > _MAX_LINKS:
            n_digits = math.ceil(math.log(size, _MAX_LINKS // 2))
            first_counted = math.floor(size ** (1 / n_digits)) + 1
            spellings = _spell(size, first_counted, n_digits)
            parts, size = [spellings.take(part, axis=0).ravel() for part in parts], 2 * first_counted
        _check_room(lengths * n_digits * (1 + (trees.match != "product")), size)
        if trees.both_strands:
            parts = list(map(_with_other_strand, parts, batches))
        self.letters = np.concatenate([*parts, [-1]], dtype=np.int8)  # never empty
        self._offsets = offsets_of(lengths * n_digits)
        self._first_items = [0, len(batches[0])][: len(batches)]
        weights = np.zeros(lengths.max() + 1)
        span = weights[trees.shortest :][: len(trees.weights)]
        span[:] = trees.weights[: len(span)] / (1 + trees.both_strands)
        self.arguments = size, first_counted, np.repeat(np.cumsum(weights), n_digits)

    def offsets(self, batch: int, items: slice) -> np.ndarray:
        return self._offsets[self._first_items[batch] :][items.start : items.stop + 1]


def _with_other_strand(letters: np.ndarray, X: Sequences) -> np.ndarray:
    """Each sequence, a break, and its reverse complement."""
    joined = np.full(2 * len(letters) + len(X), -1, np.int32)
    places = np.arange(len(letters)) + np.repeat(X.offsets[:-1] + np.arange(len(X)), X.lengths)
    joined[places] = letters
    joined[places + np.repeat(X.lengths + 1, X.lengths)] = X.reverse_complement().ranks
    return joined


def _spell(size: int, base: int, n_digits: int) -> np.ndarray:
    """A row of digits for each letter, and a last one of breaks for letter -1."""
    digits = np.arange(size + 1)[:, None] // base ** np.arange(n_digits) % base
    digits[:, -1] += base
    digits[-1] = -1
    return digits.astype(np.int8)


def _check_room(lengths: np.ndarray, size: int) -> None:
    at_once = int(np.sort(lengths)[-thread_count() :].sum())
    remedy = "Use fewer threads, or SpectrumKernel with a single k."
    check_memory(tree_bytes(at_once, size), "Building the suffix trees of the longest sequences", remedy)
