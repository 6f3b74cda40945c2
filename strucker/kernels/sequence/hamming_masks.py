"""Summing over pairs of windows through the words that are left when some places are masked."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, combinations

import numpy as np

from strucker._ext.kmers import pack
from strucker._ext.masked_words import join
from strucker.data.sequences import Sequences
from strucker.engine.config import thread_count
from strucker.engine.counts import Counts
from strucker.engine.memory import fits
from strucker.engine.products import CELL_SECONDS, ENTRY_BYTES, ENTRY_SECONDS, CountIndex
from strucker.engine.threads import PIECE_SECONDS, map_chunks
from strucker.engine.tiles import Work
from strucker.kernels.sequence.hamming_weights import WindowWeights

_KEY_SECONDS = 8e-9  # to mask and count one window
_JOIN_KEY_SECONDS = 1.5e-8  # to mask one, and to list it or look it up
_CALL_SECONDS = 2e-4
_MAX_KEYS = 2**17  # at a time, so that their hash table stays in the cache

# For each match that random letters would give; real ones give more. A large index outgrows the cache.
_JOIN_HIT_SECONDS, _INDEX_HIT_SECONDS = 2e-9, 6e-9
_WORD_SECONDS = 1e-7  # for each distinct key in an index
_JOIN_LETTERS = 120_000  # along each side of a tile
_JOIN_BYTES = 128  # for each of those letters
_MAX_JOINED = 2**28  # letters of one sequence


class Masks:
    """Time grows with the lengths times the number of masks, plus a step for each match.

    That suits long sequences, and proteins, whose windows seldom match.
    """

    def __init__(self, owner: object, windows: WindowWeights, size: int) -> None:
        self._owner = owner
        self._windows = windows
        self._size = size
        self._bits = size.bit_length()  # of a digit, whose highest value marks a hidden letter
        self._strands = 1 + windows.both_strands
        self._weights = {}  # by the number of hidden places
        if self._bits * windows.length < 63:
            self._weights = {hidden: weight for hidden, weight in enumerate(windows.mask_weights()) if weight}
        self._n_masks = sum(math.comb(windows.length, hidden) for hidden in self._weights) or math.inf

    def self_seconds(self, X: Sequences) -> np.ndarray:
        return (X.lengths + 1) * (self._strands * self._n_masks * _KEY_SECONDS)

    def self_values(self, X: Sequences) -> np.ndarray:
        def add_up(items: slice) -> np.ndarray:
            values = np.zeros(items.stop - items.start)
            for hidden, weight in self._weights.items():
                values += weight * sum(part.self_values for part in self._count(X[items], hidden))
            return values

        return np.concatenate(map_chunks(add_up, self.self_seconds(X), "Self values")) / self._strands

    def _count(self, X: Sequences, hidden: int) -> Iterator[Counts]:
        """The spectra under all masks that hide so many places, a group of masks at a time."""
        (keys, offsets), masks = self._window_keys(X, self._strands), self._masks(hidden)
        step = max(_MAX_KEYS // (len(keys) + 1), 1)
        for first in range(0, len(masks), step):
            yield Counts.of(keys[:, None] | masks[first : first + step], offsets)

    def _masks(self, hidden: int) -> np.ndarray:
        digits = [(2**self._bits - 1) << self._bits * place for place in range(self._windows.length)]
        return np.array(list(map(sum, combinations(digits, hidden))), np.uint64)

    def _window_keys(self, X: Sequences, strands: int) -> tuple[np.ndarray, np.ndarray]:
        keys = np.empty((len(X.letters), strands), np.uint64)
        for column in range(strands):
            letters = (X.reverse_complement() if column else X).letters
            letters = np.where(letters < self._size, letters, 255)
            pack(letters, X.offsets, 2**self._bits, self._windows.length, keys[:, column])
        kept = np.flatnonzero(keys)
        return keys.ravel()[kept], np.searchsorted(kept, X.offsets * strands)


class Joins(Masks):
    """Each tile matches up its own windows, one mask at a time, and keeps nothing."""

    def seconds(self, X: Sequences, Y: Sequences) -> float:
        longest = max(X.lengths.max(), Y.lengths.max())
        if longest > _MAX_JOINED or not fits(longest * _JOIN_BYTES * thread_count()):
            return math.inf
        sides = len(X.letters) + 1, len(Y.letters) + 1
        return self._cell_seconds(X, Y) * sides[0] * sides[1] / (1 + (X is Y and len(X) > 1)) + _CALL_SECONDS

    def pair_seconds(self, m: float, n: float) -> float:
        keys = self._n_masks * (self._strands * m + n)
        hits = sum(math.comb(self._windows.length, j) * self._size**j for j in self._weights) * m * n
        hits *= self._strands / self._size**self._windows.length
        return keys * _JOIN_KEY_SECONDS + hits * _JOIN_HIT_SECONDS

    def work(self, X: Sequences, Y: Sequences) -> Work:
        x, y = self._words(X, self._strands), self._words(Y, 1)
        groups = [self._masks(hidden) for hidden in self._weights]
        masks, weights = (
            np.concatenate(groups),
            np.repeat(list(self._weights.values()), list(map(len, groups))),
        )

        def fill(rows: slice, columns: slice, out: np.ndarray) -> None:
            out.fill(0)
            x_side = x.keys, x.values, x.offsets[rows.start : rows.stop + 1]
            join(*x_side, y.keys, y.values, y.offsets[columns.start : columns.stop + 1], masks, weights, out)

        (m, n), costs = map(self._tile_letters, (X, Y)), (X.lengths + 1.0, Y.lengths + 1.0)
        height, width = (max(round(side / cost.mean()), 1) for side, cost in zip((m, n), costs, strict=True))
        # A smaller tile would read its windows as often for fewer pairs, so none admits to taking long.
        seconds = min(self._cell_seconds(X, Y), PIECE_SECONDS / (m * n))
        return Work(fill, costs[0] * seconds, costs[1], height, width, max(height * width, Work.max_cells))

    def _cell_seconds(self, X: Sequences, Y: Sequences) -> float:
        m, n = self._tile_letters(X), self._tile_letters(Y)
        return self.pair_seconds(m, n) / (m * n)

    def _tile_letters(self, X: Sequences) -> float:
        """Few enough for the cache and for several tiles, but at least one sequence."""
        typical, total = len(X.letters) / len(X) + 1, len(X.letters) + len(X)
        return max(min(_JOIN_LETTERS, total / 4, 1024 * typical), typical)

    def _words(self, X: Sequences, strands: int) -> Counts:
        """Equal windows are merged first, or a repeat would take quadratic time."""
        return X.cached(self._owner, f"words {strands}", lambda: Counts.of(*self._window_keys(X, strands)))


class Spectra(Masks):
    """The counts of all masked words are indexed once. That pays where most items share most words."""

    def seconds(self, X: Sequences, Y: Sequences) -> float:
        """The estimated time, which is infinite where the spectra would crowd the memory."""
        seconds, entries = len(self._weights) * _CALL_SECONDS, 0.0
        for hidden in self._weights:
            n_masks = math.comb(self._windows.length, hidden)
            n_words = float(n_masks * self._size ** (self._windows.length - hidden))
            sizes = [
                np.minimum(side.lengths * float(n_masks * self._strands), n_words).sum() for side in (X, Y)
            ]
            entries += sizes[0] if X is Y else sum(sizes)
            # Words that most items share go through vector lanes.
            hits = sizes[0] * min(sizes[1] / n_words, len(Y) / 120)
            seconds += (hits * _INDEX_HIT_SECONDS + len(X) * len(Y) * CELL_SECONDS) / (1 + (X is Y))
            seconds += min(sizes[1], n_words) * _WORD_SECONDS
        seconds += entries * ENTRY_SECONDS + sum(self.self_seconds(side).sum() for side in {X, Y})
        return seconds if fits(entries * ENTRY_BYTES) else math.inf

    def pair_seconds(self, m: float, n: float) -> float:
        return self._n_masks * self._strands * (m + n) * _KEY_SECONDS

    def work(self, X: Sequences, Y: Sequences) -> Work:
        indices = Y.cached(self._owner, "indices", lambda: _index_each(self._spectra(Y)))
        parts = [index.product(queries) for index, queries in zip(indices, self._spectra(X), strict=True)]

        def fill(rows: slice, columns: slice, out: np.ndarray) -> None:
            out.fill(0)
            term = np.empty(out.shape)
            for part, weight in zip(parts, self._weights.values(), strict=True):
                part.fill(rows, columns, term)
                out += np.multiply(term, weight / self._strands, out=term)

        return replace(parts[0], fill=fill, row_costs=np.sum([part.row_costs for part in parts], axis=0))

    def _spectra(self, X: Sequences) -> list[Counts]:
        def count(items: slice) -> list[Counts]:
            return [_side_by_side(list(self._count(X[items], hidden))) for hidden in self._weights]

        def count_all() -> list[Counts]:
            chunks = map_chunks(count, 4 * self.self_seconds(X))
            return [Counts.concatenate(parts) for parts in zip(*chunks, strict=True)]

        return X.cached(self._owner, "spectra", count_all)


def _index_each(spectra: list[Counts]) -> list[CountIndex]:
    seconds = np.array([len(spectrum.keys) for spectrum in spectra]) * ENTRY_SECONDS
    return list(chain(*map_chunks(lambda some: list(map(CountIndex, spectra[some])), seconds)))


def _side_by_side(groups: list[Counts]) -> Counts:
    """Join counts of the same items that have no key in common."""
    if len(groups) == 1:
        return groups[0]
    spans = [(group, slice(*group.offsets[i : i + 2])) for i in range(len(groups[0])) for group in groups]
    return Counts(
        np.sum([group.offsets for group in groups], axis=0),
        np.concatenate([group.keys[span] for group, span in spans]),
        np.concatenate([group.values[span] for group, span in spans]),
    )
