"""Summing over pairs of windows by counting the words that are left when some places are masked."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from strucker._ext.kmers import pack
from strucker._ext.masked_words import join
from strucker._ext.simd.word_tables import PANEL_WIDTH, look_up
from strucker.data.sequences import Sequences
from strucker.engine.aligned import aligned_zeros
from strucker.engine.config import thread_count
from strucker.engine.counts import Counts
from strucker.engine.memory import fits
from strucker.engine.products import CELL_SECONDS
from strucker.engine.threads import map_chunks
from strucker.engine.tiles import Fill, Work
from strucker.kernels.sequence.hamming_weights import WindowWeights

_CALL_SECONDS = 2e-4
_ITEM_SECONDS = 2e-5  # to start on one self value
_LIST_SECONDS = 1.5e-8  # to pack one window and merge it with its equals

_KEY_SECONDS = 1.5e-8  # to mask one window, and to list it or look it up
_HIT_SECONDS = 2e-9  # for each match that random letters would give; real ones give more
_TILE_LETTERS = 120_000  # along each side
_LETTER_BYTES = 128
_MAX_JOINED = 2**28  # letters of one sequence

_HIDE_SECONDS = 3e-10  # one place of one value, in a table that stays in the cache
_LOOKUP_SECONDS = 1.5e-9  # one word there
_LOOKUP_SHARE = 16  # a tile spends so many times longer on its tables than it takes to build them
_PANEL_WORDS = 2**16
_MAX_VALUES = 2**29


class Masks(ABC):
    """Two windows add the weight of each mask that hides all their mismatches."""

    def __init__(self, owner: object, windows: WindowWeights, size: int) -> None:
        self._owner = owner
        self._length = windows.length
        self._size = size
        self._strands = 1 + windows.both_strands
        self._weights = np.array(windows.mask_weights())  # by the number of hidden places

    def self_values(self, X: Sequences) -> np.ndarray:
        fill, values = self._fill(X, X), np.empty((len(X), 1))

        def fill_each(items: slice) -> None:
            for item in (slice(i, i + 1) for i in range(items.start, items.stop)):
                fill(item, item, values[item])

        map_chunks(fill_each, self.self_seconds(X.lengths), "Self values")
        return values[:, 0]

    @abstractmethod
    def self_seconds(self, x: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _fill(self, X: Sequences, Y: Sequences) -> Fill: ...

    def _words(self, X: Sequences, strands: int, base: int) -> Counts:
        """Each item's packed windows. Equal ones are merged, or a repeat would take quadratic time."""

        def count(items: slice) -> Counts:
            part = X[items]
            keys = np.empty((len(part.letters), strands), np.uint64)
            for column in range(strands):
                letters = (part.reverse_complement() if column else part).letters
                letters = np.where(letters < self._size, letters, 255)
                pack(letters, part.offsets, base, self._length, keys[:, column])
            return Counts.of(keys, part.offsets)

        def count_all() -> Counts:
            return Counts.concatenate(map_chunks(count, X.lengths * _LIST_SECONDS))

        return X.cached(self._owner, f"words {strands} {base}", count_all)


def _of_items(words: Counts, items: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return words.keys, words.values, words.offsets[items.start : items.stop + 1]


class Joins(Masks):
    """Each tile matches up its own windows, one mask at a time, and keeps nothing.

    Time grows with the lengths times the number of masks, plus a step for each match. That suits proteins
    and long windows, which seldom match.
    """

    def seconds(self, x: np.ndarray, y: np.ndarray, share: float) -> float:
        (m, height), (n, width) = _tile_side(x), _tile_side(y)
        n_tiles = share * len(x) / height * len(y) / width
        return n_tiles * self._seconds(m, n) + _CALL_SECONDS if self._can_take(x, y) else math.inf

    def tile_seconds(self, x: np.ndarray, y: np.ndarray) -> float:
        return self._seconds(x.sum(), y.sum())

    def self_seconds(self, x: np.ndarray) -> np.ndarray:
        return self._seconds(x, x) + (_ITEM_SECONDS if self._can_take(x, x) else math.inf)

    def work(self, X: Sequences, Y: Sequences) -> Work:
        (m, height), (n, width) = _tile_side(X.lengths), _tile_side(Y.lengths)
        seconds = self._seconds(m, n)
        rows, columns = (X.lengths + 1) / m, (Y.lengths + 1) / n
        max_cells = max(height * width, Work.max_cells)
        # A smaller tile would read its windows as often for fewer pairs.
        patience = max(2 * seconds, Work.patience)
        return Work(self._fill(X, Y), rows * seconds, columns, height, width, max_cells, patience)

    def _fill(self, X: Sequences, Y: Sequences) -> Fill:
        x, y = self._words(X, self._strands, 2**self._bits), self._words(Y, 1, 2**self._bits)
        digits = [(2**self._bits - 1) << self._bits * place for place in range(self._length)]
        groups = [list(map(sum, combinations(digits, hidden))) for hidden in self._n_masks]
        masks = np.concatenate([np.array(group, np.uint64) for group in groups])
        weights = np.repeat(self._weights[list(self._n_masks)], list(self._n_masks.values()))

        def fill(rows: slice, columns: slice, out: np.ndarray) -> None:
            out.fill(0)
            join(*_of_items(x, rows), *_of_items(y, columns), masks, weights, out)

        return fill

    def _seconds(self, m: Any, n: Any) -> Any:
        """For a tile with so many letters on its sides."""
        n_keys = float(sum(self._n_masks.values())) * (self._strands * m + n)
        chance = sum(count / self._size ** (self._length - hidden) for hidden, count in self._n_masks.items())
        return n_keys * _KEY_SECONDS + chance * self._strands * m * n * _HIT_SECONDS

    def _can_take(self, x: np.ndarray, y: np.ndarray) -> bool:
        longest = max(x.max(), y.max())
        most_pairs = self._strands * int(x.max()) * int(y.max()) * sum(self._n_masks.values())
        is_small = self._bits * self._length < 64 and longest <= _MAX_JOINED and most_pairs < 2**63
        return is_small and fits(longest * _LETTER_BYTES * thread_count())

    @property
    def _bits(self) -> int:
        return (self._size - 1).bit_length()

    @cached_property
    def _n_masks(self) -> dict[int, int]:
        """For each number of hidden places that has a weight."""
        return {hidden: math.comb(self._length, hidden) for hidden in np.flatnonzero(self._weights).tolist()}


def _tile_side(lengths: np.ndarray) -> tuple[float, int]:
    """Its letters and its items: few enough for the cache and for several tiles."""
    typical = lengths.mean() + 1
    n_items = math.ceil(min(_TILE_LETTERS / typical, len(lengths) / 4, 1024))
    return n_items * typical, n_items


class Tables(Masks):
    """An item becomes a table with the score of every possible word, in which the others look up theirs.

    A pair then costs one step for each window. That pays where words are few, or sequences many or long.
    """

    def seconds(self, x: np.ndarray, y: np.ndarray, share: float) -> float:
        fewer, more = sorted((x, y), key=len)
        each = self._table_seconds + share * self._lookup_seconds(more, len(fewer)).sum()
        return len(fewer) * each + (x.sum() + y.sum()) * _LIST_SECONDS + _CALL_SECONDS

    def tile_seconds(self, x: np.ndarray, y: np.ndarray) -> float:
        """The first side is the one with the tables."""
        return len(x) * (self._table_seconds + self._lookup_seconds(y, len(x)).sum())

    def self_seconds(self, x: np.ndarray) -> np.ndarray:
        return _ITEM_SECONDS + self._table_seconds + x * (1 + self._strands) * _LIST_SECONDS

    def work(self, X: Sequences, Y: Sequences) -> Work:
        if len(X) > len(Y):
            return self.work(Y, X).transposed()
        costs, panel = self._lookup_seconds(Y.lengths, len(X)), self._panel_width(len(X))
        enough = math.ceil(_LOOKUP_SHARE * self._table_seconds / costs.mean())
        height, width = 1 if panel == 1 else panel * min(len(X) // 64 + 1, 16), min(max(enough, 1024), len(Y))
        costs[::width] += self._table_seconds
        # A panel that is not full takes as long as a full one.
        patience = max(2 * panel * costs[:width].sum(), Work.patience)
        return Work(self._fill(X, Y), np.ones(len(X)), costs, height, width, patience=patience)

    def _fill(self, X: Sequences, Y: Sequences) -> Fill:
        x, y = self._words(X, self._strands, self._size), self._words(Y, 1, self._size)

        def fill(rows: slice, columns: slice, out: np.ndarray) -> None:
            levels = aligned_zeros(len(self._weights), self._size**self._length, self._panel_width(len(out)))
            look_up(*_of_items(x, rows), *_of_items(y, columns), self._size, self._weights, levels, out)

        return fill

    def _panel_width(self, n_items: int) -> int:
        """Several items share a table, unless it is large."""
        return PANEL_WIDTH if n_items > 2 and self._size**self._length <= _PANEL_WORDS else 1

    def _lookup_seconds(self, lengths: np.ndarray, n_tables: int) -> np.ndarray:
        n_words, panel = float(self._size) ** self._length, self._panel_width(n_tables)
        seconds = _LOOKUP_SECONDS * (1 if n_words * panel <= 2**16 else 3) / panel
        return np.minimum(lengths, n_words) * seconds + CELL_SECONDS

    @cached_property
    def _table_seconds(self) -> float:
        n_values = len(self._weights) * float(self._size) ** self._length
        if n_values > _MAX_VALUES or not fits(8 * n_values * thread_count()):
            return math.inf
        return n_values * self._length * _HIDE_SECONDS * (1 if n_values < 2**20 else 2)
