"""Summing over pairs of windows by visiting them all, many per instruction."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from strucker._ext.simd.hamming import MAX_WINDOWS, N_LANES, compare, compare_own
from strucker.data.ragged import offsets_of
from strucker.data.sequences import Sequences
from strucker.engine.threads import map_chunks
from strucker.engine.tiles import Work
from strucker.kernels.sequence.hamming_weights import WindowWeights

_STEP_SECONDS = 2.2e-10 / N_LANES  # for each level of a pair of windows
_ROW_SECONDS = 2e-8  # for each window, which shows where the lanes hold only a few
_PROFILE_BYTES = 2**16


@dataclass(frozen=True)
class Pieces:
    """One strand, cut into pieces of like length, so that long and short sequences fill the same lanes.

    Each row of `table` is a start, a number of windows and an item. No window has an ambiguous letter.
    """

    letters: np.ndarray
    table: np.ndarray
    offsets: np.ndarray  # of each item's rows
    n_windows: np.ndarray  # in each item

    @classmethod
    def of(cls, X: Sequences, length: int, size: int) -> Self:
        ambiguous = np.flatnonzero(X.letters >= size)
        starts = np.sort(np.concatenate([X.offsets[:-1], ambiguous + 1]))
        ends = np.sort(np.concatenate([X.offsets[1:], ambiguous]))
        is_long = ends - starts >= length
        starts, windows = starts[is_long], ends[is_long] - starts[is_long] - length + 1
        n_pieces = -(-windows // min(MAX_WINDOWS, _PROFILE_BYTES // (size * N_LANES)))
        run = np.repeat(np.arange(len(windows)), n_pieces)
        part = np.arange(len(run)) - offsets_of(n_pieces)[run]
        first, last = (starts[run] + windows[run] * cut // n_pieces[run] for cut in (part, part + 1))
        items = np.searchsorted(X.offsets, first, side="right") - 1
        offsets, table = np.searchsorted(first, X.offsets), np.column_stack([first, last - first, items])
        return cls(X.letters, table, offsets, np.bincount(items, last - first, len(X)))

    def rows(self, items: slice) -> np.ndarray:
        """The pieces of these items, which are numbered from 0 again."""
        return self.table[self.offsets[items.start] : self.offsets[items.stop]] - (0, 0, items.start)


class Diagonals:
    """Time grows with the product of the lengths, whatever the window's length."""

    def __init__(self, owner: object, windows: WindowWeights, size: int) -> None:
        self._owner = owner
        self._windows = windows
        self._size = size
        self._arguments = size, windows.length, np.array(windows.weights)
        self._pair_seconds = _STEP_SECONDS * (len(windows.weights) + 1) * (1 + windows.both_strands)

    def count_windows(self, X: Sequences) -> np.ndarray:
        """In each item, without those that hold an ambiguous letter."""
        return self._pieces(X).n_windows

    def seconds(self, x: np.ndarray, y: np.ndarray, share: float) -> float:
        return share * self.tile_seconds(x, y)

    def tile_seconds(self, x: np.ndarray, y: np.ndarray) -> float:
        return self._costs(x).sum() * self._costs(y).sum()

    def self_seconds(self, x: np.ndarray) -> np.ndarray:
        return self._costs(x) ** 2 + x * _ROW_SECONDS

    def work(self, X: Sequences, Y: Sequences) -> Work:
        x_strands, y = self._strands(X), self._pieces(Y)

        def fill(rows: slice, columns: slice, out: np.ndarray) -> None:
            out.fill(0)
            for x in x_strands:
                self._add(x.letters, x.rows(rows), y.letters, y.rows(columns), out)

        return Work(
            fill, self._costs(self.count_windows(X)), self._costs(y.n_windows), height=64, width=16 * N_LANES
        )

    def self_values(self, X: Sequences) -> np.ndarray:
        x_strands, y, values = self._strands(X), self._pieces(X), np.zeros(len(X))

        def fill(items: slice) -> None:
            for x in x_strands:
                compare_own(
                    x.letters, x.rows(items), y.letters, y.rows(items), *self._arguments, values[items]
                )

        map_chunks(fill, self.self_seconds(y.n_windows), "Self values")
        return values

    def _add(
        self, x_letters: np.ndarray, x: np.ndarray, y_letters: np.ndarray, y: np.ndarray, out: np.ndarray
    ) -> None:
        if len(y) < min(len(x), 4 * N_LANES):  # too few to fill the lanes
            x_letters, x, y_letters, y, out = y_letters, y, x_letters, x, out.T
        compare(x_letters, x, y_letters, y[np.argsort(-y[:, 1], kind="stable")], *self._arguments, out)

    def _pieces(self, X: Sequences) -> Pieces:
        return X.cached(self._owner, "pieces", lambda: Pieces.of(X, self._windows.length, self._size))

    def _strands(self, X: Sequences) -> list[Pieces]:
        def reverse() -> Pieces:
            return Pieces.of(X.reverse_complement(), self._windows.length, self._size)

        if self._windows.both_strands:
            return [self._pieces(X), X.cached(self._owner, "reverse pieces", reverse)]
        return [self._pieces(X)]

    def _costs(self, n_windows: np.ndarray) -> np.ndarray:
        return (n_windows + 5) * self._pair_seconds**0.5
