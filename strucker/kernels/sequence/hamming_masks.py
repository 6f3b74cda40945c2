"""Summing over pairs of windows through the words that are left when some places are masked."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from strucker._ext.kmers import pack
from strucker._ext.masked_words import join
from strucker.data.sequences import Sequences
from strucker.engine.config import thread_count
from strucker.engine.counts import Counts
from strucker.engine.memory import fits
from strucker.engine.threads import PIECE_SECONDS, map_chunks
from strucker.engine.tiles import Work
from strucker.kernels.sequence.hamming_weights import WindowWeights

CALL_SECONDS = 2e-4
LIST_SECONDS = 1.5e-8  # to pack one window and merge it with its equals

_KEY_SECONDS = 8e-9  # to mask and count one window
_MAX_KEYS = 2**17  # at a time, so that their hash table stays in the cache
_JOIN_KEY_SECONDS = 1.5e-8  # to mask one window, and to list it or look it up
_JOIN_HIT_SECONDS = 2e-9  # for each match that random letters would give; real ones give more
_JOIN_LETTERS = 120_000  # along each side of a tile
_JOIN_BYTES = 128  # for each of those letters
_MAX_JOINED = 2**28  # letters of one sequence


class Masks:
    """Two windows add the weight of each mask that hides all their mismatches."""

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

    def _words(self, X: Sequences, strands: int, base: int) -> Counts:
        """Equal windows are merged, or a repeat would take quadratic time."""
        parts = map_chunks(
            lambda items: Counts.of(*self._window_keys(X[items], strands, base)), X.lengths * LIST_SECONDS
        )
        return Counts.concatenate(parts)

    def _window_keys(self, X: Sequences, strands: int, base: int) -> tuple[np.ndarray, np.ndarray]:
        keys = np.empty((len(X.letters), strands), np.uint64)
        for column in range(strands):
            letters = (X.reverse_complement() if column else X).letters
            letters = np.where(letters < self._size, letters, 255)
            pack(letters, X.offsets, base, self._windows.length, keys[:, column])
        kept = np.flatnonzero(keys)
        return keys.ravel()[kept], np.searchsorted(kept, X.offsets * strands)


class Joins(Masks):
    """Each tile matches up its own windows, one mask at a time, and keeps nothing.

    Time grows with the lengths times the number of masks, plus a step for each match. That suits proteins
    and long windows, which seldom match.
    """

    def seconds(self, X: Sequences, Y: Sequences) -> float:
        longest = max(X.lengths.max(), Y.lengths.max())
        if longest > _MAX_JOINED or not fits(longest * _JOIN_BYTES * thread_count()):
            return math.inf
        sides = len(X.letters) + 1, len(Y.letters) + 1
        return self._cell_seconds(X, Y) * sides[0] * sides[1] / (1 + (X is Y and len(X) > 1)) + CALL_SECONDS

    def tile_seconds(self, x_lengths: ArrayLike, y_lengths: ArrayLike) -> float:
        m, n = float(np.sum(x_lengths)), float(np.sum(y_lengths))
        keys = self._n_masks * (self._strands * m + n)
        hits = sum(math.comb(self._windows.length, j) * self._size**j for j in self._weights) * m * n
        hits *= self._strands / self._size**self._windows.length
        return keys * _JOIN_KEY_SECONDS + hits * _JOIN_HIT_SECONDS

    def work(self, X: Sequences, Y: Sequences) -> Work:
        x, y = self._packed(X, self._strands), self._packed(Y, 1)
        groups = [self._masks(hidden) for hidden in self._weights]
        masks = np.concatenate(groups)
        weights = np.repeat(list(self._weights.values()), list(map(len, groups)))

        def fill(rows: slice, columns: slice, out: np.ndarray) -> None:
            out.fill(0)
            x_side = x.keys, x.values, x.offsets[rows.start : rows.stop + 1]
            join(*x_side, y.keys, y.values, y.offsets[columns.start : columns.stop + 1], masks, weights, out)

        (m, n), costs = map(self._tile_letters, (X, Y)), (X.lengths + 1.0, Y.lengths + 1.0)
        height, width = (max(round(side / cost.mean()), 1) for side, cost in zip((m, n), costs, strict=True))
        # A smaller tile would read its windows as often for fewer pairs, so none admits to taking long.
        seconds = min(self._cell_seconds(X, Y), PIECE_SECONDS / (m * n))
        return Work(fill, costs[0] * seconds, costs[1], height, width, max(height * width, Work.max_cells))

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
        (keys, offsets), masks = self._window_keys(X, self._strands, 2**self._bits), self._masks(hidden)
        step = max(_MAX_KEYS // (len(keys) + 1), 1)
        for first in range(0, len(masks), step):
            yield Counts.of(keys[:, None] | masks[first : first + step], offsets)

    def _masks(self, hidden: int) -> np.ndarray:
        digits = [(2**self._bits - 1) << self._bits * place for place in range(self._windows.length)]
        return np.array(list(map(sum, combinations(digits, hidden))), np.uint64)

    def _cell_seconds(self, X: Sequences, Y: Sequences) -> float:
        m, n = self._tile_letters(X), self._tile_letters(Y)
        return self.tile_seconds(m, n) / (m * n)

    def _tile_letters(self, X: Sequences) -> float:
        """Few enough for the cache and for several tiles, but at least one sequence."""
        typical, total = len(X.letters) / len(X) + 1, len(X.letters) + len(X)
        return max(min(_JOIN_LETTERS, total / 4, 1024 * typical), typical)

    def _packed(self, X: Sequences, strands: int) -> Counts:
        return X.cached(self._owner, f"packed {strands}", lambda: self._words(X, strands, 2**self._bits))
