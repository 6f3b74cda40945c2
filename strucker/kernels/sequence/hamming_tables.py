"""Summing over pairs of windows through tables of all possible words."""

import math
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from strucker._ext.simd.word_tables import PANEL_WIDTH, fill_table, look_up
from strucker.data.sequences import Sequences
from strucker.engine.config import thread_count
from strucker.engine.counts import Counts
from strucker.engine.memory import fits
from strucker.engine.products import CELL_SECONDS
from strucker.engine.threads import PIECE_SECONDS, map_chunks
from strucker.engine.tiles import Work
from strucker.kernels.sequence.hamming_masks import CALL_SECONDS, LIST_SECONDS, Masks

_HIDE_SECONDS = 3e-10  # one place of one value, in a table that stays in the cache
_LOOKUP_SECONDS = 1.5e-9  # one word there
_PANEL_WORDS = 2**16
_MAX_VALUES = 2**29


class Tables(Masks):
    """An item becomes a table with the score of every possible word, in which the others look up theirs.

    A pair then costs one step for each window. That pays where words are few, or sequences many or long.
    """

    def seconds(self, X: Sequences, Y: Sequences) -> float:
        fewer, more = sorted((X, Y), key=len)
        lookups = len(fewer) * self._lookup_seconds(more.lengths, len(fewer)).sum() / (1 + (X is Y))
        listing = (len(X.letters) + len(Y.letters)) * LIST_SECONDS
        return len(fewer) * self._table_seconds + lookups + listing + CALL_SECONDS

    def tile_seconds(self, x_lengths: np.ndarray, y_lengths: np.ndarray) -> float:
        """The first side is the one with the tables."""
        return len(x_lengths) * (self._table_seconds + self._lookup_seconds(y_lengths, len(x_lengths)).sum())

    def self_seconds(self, X: Sequences) -> np.ndarray:
        return self._table_seconds + CALL_SECONDS / 10 + X.lengths * (1 + self._strands) * LIST_SECONDS

    def work(self, X: Sequences, Y: Sequences) -> Work:
        if len(X) > len(Y):
            return self.work(Y, X).transposed()
        x, y, width = self._numbered(X, self._strands), self._numbered(Y, 1), self._width(len(X))
        costs = self._lookup_seconds(Y.lengths, len(X))
        costs[0] += self._table_seconds
        # A strip of rows that was cut would build its tables twice, so none admits to taking long.
        height = 1 if width == 1 else 4 * width
        costs *= min(1, PIECE_SECONDS / (height * costs.sum()))
        return Work(partial(self._fill, x, y, width), np.ones(len(X)), costs, height, len(Y))

    def self_values(self, X: Sequences) -> np.ndarray:
        x, y, values = self._numbered(X, self._strands), self._numbered(X, 1), np.empty((len(X), 1))

        def fill(items: slice) -> None:
            for item in (slice(i, i + 1) for i in range(items.start, items.stop)):
                self._fill(x, y, 1, item, item, values[item])

        map_chunks(fill, self.self_seconds(X), "Self values")
        return values[:, 0]

    def _fill(self, x: Counts, y: Counts, width: int, rows: slice, columns: slice, out: np.ndarray) -> None:
        weights = np.array(self._windows.mask_weights())
        levels = np.empty((len(weights), self._size**self._windows.length, width))
        x_offsets = x.offsets[rows.start : rows.stop + 1]
        y_offsets = y.offsets[columns.start : columns.stop + 1]
        for top in range(0, len(out), width):
            fill_table(x.keys, x.values, x_offsets[top : top + width + 1], self._size, weights, levels)
            look_up(levels[0], y.keys, y.values, y_offsets, out[top : top + width])

    def _numbered(self, X: Sequences, strands: int) -> Counts:
        """Each item's distinct words, numbered from 0."""

        def count() -> Counts:
            words = self._words(X, strands, self._size)
            return replace(words, keys=words.keys - np.uint64(self._size**self._windows.length))

        return X.cached(self._owner, f"numbered {strands}", count)

    def _width(self, n_items: int) -> int:
        """Several items share a table, unless it is large."""
        return PANEL_WIDTH if n_items > 2 and self._size**self._windows.length <= _PANEL_WORDS else 1

    def _lookup_seconds(self, lengths: np.ndarray, n_tables: int) -> np.ndarray:
        n_words, width = float(self._size) ** self._windows.length, self._width(n_tables)
        seconds = _LOOKUP_SECONDS * (1 if n_words * width <= 2**16 else 3) / width
        return np.minimum(lengths, n_words) * seconds + CELL_SECONDS

    @cached_property
    def _table_seconds(self) -> float:
        n_values = len(self._windows.weights) * float(self._size) ** self._windows.length
        if not self._weights or n_values > _MAX_VALUES or not fits(8 * n_values * thread_count()):
            return math.inf
        return n_values * self._windows.length * _HIDE_SECONDS * (1 if n_values < 2**20 else 2)
