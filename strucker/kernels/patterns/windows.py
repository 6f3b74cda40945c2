"""Shares for the kernels that weigh pairs of windows by their Hamming distance.

What a pair of windows adds goes in equal parts to the letters that match (as in GkmExplain: Shrikumar,
Prakash and Kundaje 2019). Two methods give the same shares.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from strucker._ext.simd.near_words import PANEL_WIDTH, add_near_words
from strucker.data.ragged import offsets_of
from strucker.data.sequences import Sequences
from strucker.engine.counts import Counts, KeyTable
from strucker.kernels.patterns.base import Occurrences, Patterns, Splitter
from strucker.kernels.patterns.sequence import other_strand, windows_of

_MAX_TABLE = 2**23  # entries
_MAX_MASKS = 2000
_BLOCK = 2**16  # keys at a time

# From the letters of windows to the share of each letter.
Method = Callable[[np.ndarray], np.ndarray]


class _Block(NamedTuple):
    """The words in buckets, by their letters in a run of places."""

    order: np.ndarray  # the number of the word in each lane
    panels: np.ndarray  # each has a row for each place, and a lane for each word
    offsets: np.ndarray  # of the buckets
    moves: np.ndarray  # how far each letter of the block moves round the alphabet, to reach a near bucket
    start: int
    done: int  # words with at most so many mismatches before `start` belong to the earlier block


class WindowIndex:
    """The distinct windows of the items Y, in order."""

    slowdown = 100

    def __init__(self, patterns: Patterns, Y: Sequences) -> None:
        windows = patterns.kernel.window_weights()
        self._length, self._size = windows.length, patterns.kernel.residues.size
        self._strands = patterns.strands
        # What even two windows without a match are worth belongs to no letter.
        floor = windows.weights[self._length] if len(windows.weights) > self._length else 0
        self._weights = replace(windows, weights=tuple(w - floor for w in windows.weights[: self._length]))
        starts, words = windows_of(Y, self._length)
        owners = np.tile(np.searchsorted(Y.offsets, starts, "right") - 1, self._strands)
        words = np.concatenate([words, other_strand(words)]) if self._strands == 2 else words
        order = np.lexsort(words.T[::-1])
        words, self._owners = words[order], owners[order]
        is_new = np.ones(len(words), bool)
        is_new[1:] = (words[1:] != words[:-1]).any(axis=1)
        self._words, self._numbers = words[is_new], np.cumsum(is_new) - 1

    def for_all(self, coefficients: np.ndarray) -> Splitter:
        method = (self._by_masks if self._masks_fit() else self._by_blocks)(self._word_weights(coefficients))
        return lambda X, _, __: self._split(X, method)

    def for_each(self, coefficients: np.ndarray) -> Splitter:
        def split(X: Sequences, rows: slice, _: Occurrences) -> tuple[np.ndarray, np.ndarray]:
            methods = (self._by_blocks(self._word_weights(own)) for own in coefficients[rows])
            parts = [self._split(X[i : i + 1], method) for i, method in enumerate(methods)]
            by_entry, by_place = map(np.concatenate, zip(*parts, strict=True))
            return by_entry, by_place

        return split

    def _word_weights(self, coefficients: np.ndarray) -> np.ndarray:
        return np.bincount(self._numbers, coefficients[self._owners]).astype(np.float64)

    def _split(self, X: Sequences, method: Method) -> tuple[np.ndarray, np.ndarray]:
        starts, windows = windows_of(X, self._length)
        by_entry, by_place = np.zeros((len(X.letters), self._strands)), np.zeros(len(X.letters))
        if len(starts) and len(self._words):
            shares = method(windows)
            by_entry[starts, 0] = shares.sum(axis=1)
            for offset, column in enumerate(shares.T):
                by_place[starts + offset] += column
        return by_entry.ravel(), by_place

    def _by_blocks(self, word_weights: np.ndarray) -> Method:
        """Compare a window with the words that nearly match it in one of two blocks, if it is long."""
        per_match = np.array(self._weights.weights) / (self._length - np.arange(len(self._weights.weights)))
        # In the order of the lanes, the weights of a bucket lie together in the cache.
        blocks = [(block, word_weights[block.order]) for block in self._blocks]

        def method(windows: np.ndarray) -> np.ndarray:
            shares = np.zeros(windows.shape)
            for block, weights in blocks:
                add_near_words(windows, *block[1:], self._size, weights, per_match, shares)
            return shares

        return method

    @cached_property
    def _blocks(self) -> list[_Block]:
        """Of m mismatches, the first block has at most m // 2, or the second fewer than m - m // 2."""
        most = len(self._weights.weights) - 1
        longest = int(math.log(max(len(self._words) / 32, 1), self._size))  # for buckets that fill the lanes
        first = min((self._length + 1) // 2, longest)
        second = min(self._length - first, longest)
        blocks = [self._block(0, first, most // 2, -1)]
        return blocks + ([self._block(first, second, most - most // 2 - 1, most // 2)] if most else [])

    def _block(self, start: int, width: int, mismatches: int, done: int) -> _Block:
        powers = self._size ** np.arange(width)[::-1]
        buckets = self._words[:, start : start + width] @ powers
        order = np.argsort(buckets, kind="stable")
        padded = np.pad(self._words[order], [(0, -len(order) % PANEL_WIDTH), (0, 0)])
        panels = np.ascontiguousarray(padded.reshape(-1, PANEL_WIDTH, self._length).transpose(0, 2, 1))
        moves = (np.arange(self._size**width)[:, None] // powers % self._size).astype(np.uint8)
        offsets = offsets_of(np.bincount(buckets, minlength=len(moves)))
        return _Block(
            order, panels, offsets, moves[np.count_nonzero(moves, axis=1) <= mismatches], start, done
        )

    @cached_property
    def _mask_weights(self) -> dict[int, float]:
        return {hidden: weight for hidden, weight in enumerate(self._weights.mask_weights()) if weight}

    def _masks_fit(self) -> bool:
        masks = {hidden: math.comb(self._length, hidden) for hidden in self._mask_weights}
        entries = sum(n * min(len(self._words), self._size ** (self._length - j)) for j, n in masks.items())
        is_packed = self._size.bit_length() * self._length < 63
        return is_packed and 0 < entries <= _MAX_TABLE and sum(masks.values()) <= _MAX_MASKS

    def _by_masks(self, word_weights: np.ndarray) -> Method:
        """Look each window up under each mask, in a table of the masked words' summed weights."""
        bits = self._size.bit_length()
        powers = np.uint64(1) << np.arange(0, bits * self._length, bits, dtype=np.uint64)
        lead, digits = np.uint64(1 << 63), powers * np.uint64(2**bits - 1)
        tables = list(self._masked(self._words @ powers + lead, word_weights, digits, 0))
        table = KeyTable(np.concatenate([keys for keys, _ in tables]))
        values = np.concatenate([[0], *(values for _, values in tables)])
        chosen = (places for n in self._mask_weights for places in combinations(range(self._length), n))
        hidden = np.array([np.isin(range(self._length), places) for places in chosen])
        masks, visible = hidden @ digits, ~hidden / (~hidden).sum(axis=1, keepdims=True)

        def method(windows: np.ndarray) -> np.ndarray:
            keys = windows @ powers + lead
            blocks = (keys[rows, None] | masks for rows in gen_batches(len(keys), _BLOCK // len(masks)))
            return np.concatenate([values.take(table.columns_of(block)) @ visible for block in blocks])

        return method

    def _masked(
        self, keys: np.ndarray, values: np.ndarray, digits: np.ndarray, hidden: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """A mask's table comes from that of a mask with one place less, which is quicker than from Y."""
        if hidden in self._mask_weights:
            yield keys, self._mask_weights[hidden] * values
        if deeper := [n - hidden for n in self._mask_weights if n > hidden]:
            for place in range(len(digits) - min(deeper) + 1):
                merged = Counts.of(keys | digits[place], np.array([0, len(keys)]), values)
                yield from self._masked(merged.keys, merged.values, digits[place + 1 :], hidden + 1)
