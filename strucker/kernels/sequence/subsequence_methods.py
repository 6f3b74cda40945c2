"""The ways to compute the subsequence kernel, each with its cost."""

import math
from dataclasses import dataclass

import numpy as np

from strucker._ext.simd import subsequence_matches
from strucker._ext.simd.subsequence import N_LANES, UNROLLED, compare, features
from strucker.data.ragged import offsets_of
from strucker.data.sequences import Sequences
from strucker.engine.memory import fits
from strucker.engine.products import MULTIPLY_ADD_SECONDS
from strucker.engine.threads import map_chunks
from strucker.engine.tiles import Work
from strucker.kernels.sequence.pairwise import Rows, check_duration, lane_fill, longest_first

_STATE_SECONDS = 3.8e-10  # one order of one cell of the recurrence, in all lanes
_SKIP_SECONDS = 1.1e-10  # one vector of orders, at a cell without a match
_MATCH_SECONDS = 3.2e-9
_PADDING = 24  # what each sequence costs there beside its letters, counted in letters
_WORD_SECONDS = 6e-10 / N_LANES  # one open subsequence at one letter
_LOG_SECONDS = 6e-8  # one order of one cell, in logarithms
_SAMPLE = 4096  # letters that tell how often cells match
_REMEDY = "Lower n, or use SubstringKernel, whose time is linear."

UNSCALED_ORDERS = subsequence_matches.MAX_ORDER  # no sequence that fits in memory can overflow these


@dataclass(frozen=True)
class Recurrence:
    """Dynamic programming over pairs. `weights` has a factor for each order from 1.

    It visits every cell with a sequence in each lane or, where that is cheaper, only the cells that match.
    """

    weights: np.ndarray
    decay: float
    seed: float

    def work(self, X: Sequences, Y: Sequences, sloped: bool = False) -> Work:
        x_letters, seconds, by_matches = X.ranks_in(Y), *self._cell_seconds(X, Y, sloped)
        check_duration(X, Y, seconds * X.lengths.max() * Y.lengths.max(), _REMEDY)

        def compare_tile(x: Rows, y: Rows, out: np.ndarray) -> None:
            self._compare(x, y, Y.n_ranks if by_matches else None, sloped, out)

        fill = lane_fill(compare_tile, (x_letters, X.offsets), (Y.ranks, Y.offsets), N_LANES)
        return Work(fill, (X.lengths + 2) * seconds, Y.lengths + 2.0, height=4, width=64 * N_LANES)

    def self_values(self, X: Sequences) -> np.ndarray:
        seconds, by_matches = self._cell_seconds(X, X)
        check_duration(X, X, seconds * X.lengths.max() ** 2, _REMEDY)
        values, order = np.empty(len(X)), np.argsort(X.lengths)
        step = 1 if by_matches else N_LANES

        def fill(chunk: slice) -> None:
            items = order[chunk.start * step : chunk.stop * step]
            part, out = X[items], np.empty((1, len(items)))
            self._compare(None, (part.ranks, part.offsets), part.n_ranks if by_matches else None, False, out)
            values[items] = out[0]

        costs = seconds * (X.lengths[order] + 2.0) ** 2
        map_chunks(fill, np.add.reduceat(costs, np.arange(0, len(X), step)), "Self values")
        return values

    def seconds(self, X: Sequences, Y: Sequences) -> float:
        cells = (len(X.letters) + 2 * len(X)) * (len(Y.letters) + 2 * len(Y)) / (1 + (X is Y))
        return self._cell_seconds(X, Y)[0] * cells

    def self_seconds(self, X: Sequences) -> float:
        return self._cell_seconds(X, X)[0] * np.square(X.lengths + 2.0).sum()

    @property
    def lowest(self) -> int:
        return int(np.argmax(self.weights > 0)) + 1

    def log_value(self, X: Sequences, Y: Sequences) -> float:
        """The logarithm for one pair. It is slow, but has no limit of range."""
        x, y = X.ranks_in(Y), Y.ranks
        if min(np.count_nonzero(x >= 0), np.count_nonzero(y >= 0)) < self.lowest:
            return -math.inf
        check_duration(X, Y, _LOG_SECONDS * len(x) * len(y) * len(self.weights), _REMEDY)
        ramp = np.arange(len(y)) * math.log(self.decay)
        totals = np.full(len(self.weights), -np.inf)
        above = np.full((len(self.weights), len(y)), -np.inf)  # prefixes of 0, 1, ... letters
        above[0] = math.log(self.seed)
        for letter in x:
            ending = np.where((y == letter) & (y >= 0), above, -np.inf)
            totals = np.logaddexp(totals, np.logaddexp.reduce(ending, axis=1))
            beside = np.logaddexp.accumulate(ending[:-1] - ramp, axis=1) + ramp
            above[1:, 1:] = np.logaddexp(above[1:, 1:] + math.log(self.decay), beside[:, :-1])
        counted = self.weights > 0
        return float(np.logaddexp.reduce(totals[counted] + np.log(self.weights[counted])))

    def _compare(self, x: Rows | None, y: Rows, size: int | None, sloped: bool, out: np.ndarray) -> None:
        """Without x, each y meets itself. With the size of the alphabet, only matches are visited."""
        letters, offsets = x or (None, None)
        if not (len(y[0]) and len((x or y)[0])):
            out[:] = 0
        elif size:
            largest = self.weights.max() or 1  # they enter the sums, which need room to grow
            subsequence_matches.compare(letters, offsets, *y, size, self.weights / largest, self.decay, out)
            out *= largest
        else:
            compare(letters, offsets, *y, longest_first(y), self.weights, self.decay, self.seed, sloped, out)

    def _cell_seconds(self, X: Sequences, Y: Sequences, sloped: bool = False) -> tuple[float, bool]:
        """The time of a cell by the quicker way, and whether that is the one of matches."""
        order = len(self.weights)
        in_memory = 3 * (1 + sloped) if sloped or order > UNROLLED else 1
        by_cells = _STATE_SECONDS * max(order, 2) * in_memory / min(max(len(X), len(Y)), N_LANES)
        if sloped or order > UNSCALED_ORDERS or self.decay < subsequence_matches.MIN_DECAY:
            return by_cells, False
        n_vectors = max(math.ceil((order - 1) / N_LANES), 1)
        padded = 1 + _PADDING * len(Y) / max(len(Y.letters), 1)
        by_matches = n_vectors * (_SKIP_SECONDS * padded + _MATCH_SECONDS * _match_rate(X, Y))
        return min(by_cells, by_matches), by_matches < by_cells


def _match_rate(X: Sequences, Y: Sequences) -> float:
    """Roughly the chance that two letters are equal."""
    # The lowest byte tells enough letters apart, and an odd step does not fall in line with most repeats.
    samples = (side.letters[:: len(side.letters) // _SAMPLE | 1].astype(np.uint8) for side in (X, Y))
    x, y = (np.bincount(sample, minlength=256) / max(len(sample), 1) for sample in samples)
    size = X.alphabet.size if X.alphabet else None  # ambiguous letters match nothing
    return float(x[:size] @ y[:size])


class Expansion:
    """One column for every word of each length in the letters of Y. Inner products equal the recurrence."""

    def __init__(self, recurrence: Recurrence, X: Sequences, Y: Sequences) -> None:
        self._recurrence = recurrence
        self._sides = [X] if X is Y else [X, Y]
        self._size = Y.n_ranks
        self._top = len(recurrence.weights)
        self._lowest = recurrence.lowest

    def beats(self, seconds: float, n_pairs: float) -> bool:
        """Whether the features and so many of their products take less time, and leave room in memory."""
        if self._top > UNSCALED_ORDERS:
            return False
        width = sum(self._size**order for order in range(self._lowest, self._top + 1))
        n_bytes = 8 * width * sum(map(len, self._sides))
        counting = sum(len(side.letters) for side in self._sides) * self._letter_seconds() + n_bytes * 2e-10
        return counting + n_pairs * width * MULTIPLY_ADD_SECONDS < seconds and fits(4 * n_bytes)

    def features(self, X: Sequences) -> np.ndarray:
        """The features of one of the two sides."""
        check_duration(X, X, X.lengths.max() * self._letter_seconds(), _REMEDY)
        weights, decay = self._recurrence.weights, self._recurrence.decay
        letters = X.ranks_in(self._sides[-1])
        words = self._size ** np.arange(self._top + 1)
        starts = offsets_of(words)
        scales = np.repeat(np.sqrt(weights[self._lowest - 1 :]), words[self._lowest :])
        out = np.empty((len(X), len(scales)))

        def fill(chunk: slice) -> None:
            offsets = X.offsets[chunk.start : chunk.stop + 1]
            open_ends = np.empty(starts[-2])
            features(letters, offsets, self._size, starts, self._lowest, decay, scales, open_ends, out[chunk])

        map_chunks(fill, X.lengths * self._letter_seconds() + len(scales) * 5e-9)
        return out

    def _letter_seconds(self) -> float:
        return 2 * self._size ** (self._top - 1) * _WORD_SECONDS + self._top * 5e-9
