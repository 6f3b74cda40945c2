"""Splitting sum_i c_i k(x, y_i) over the occurrences of patterns in x, and over its letters or nodes."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from strucker._ext.shares import matched_shares
from strucker.data.ragged import lengths_of, offsets_of
from strucker.engine.counts import KeyTable
from strucker.engine.threads import map_chunks
from strucker.kernels.normalization import _inverse_roots
from strucker.kernels.patterns.base import Occurrences, Patterns, Splitter
from strucker.kernels.patterns.sequence import Variants, Words
from strucker.kernels.patterns.terms import Term
from strucker.kernels.patterns.windows import WindowIndex

T = TypeVar("T")
Lists = tuple[np.ndarray, np.ndarray, np.ndarray]  # for each column: who holds it, and how often


class Shares(NamedTuple):
    """The result for a run of items. Each item's values have yet to be multiplied by its scale."""

    patterns: Patterns
    items: Any
    occurrences: Occurrences
    by_entry: np.ndarray
    by_place: np.ndarray
    scales: np.ndarray

    def of_places(self) -> np.ndarray:
        return self.by_place * np.repeat(self.scales, lengths_of(self.patterns.places(self.items)))

    def of_entries(self) -> np.ndarray:
        return self.by_entry * np.repeat(self.scales, lengths_of(self.occurrences.offsets))


def map_shares(
    function: Callable[[Shares], T], term: Term, Y: Any, coefficients: np.ndarray, K: np.ndarray | None = None
) -> list[T]:
    """Call `function` for consecutive runs of the term's items. K is their matrix against Y, if at hand.

    Normalisation multiplies each raw value by a number, which all the patterns in that value share.
    """
    kernel, X, patterns = term.kernel, term.items, term.patterns
    if isinstance(patterns, Variants):  # whole windows are far fewer than their variants
        patterns = Words(kernel)
    scales = np.full(len(X), term.factor)
    if kernel.normalize == "tanimoto":
        sums = np.add.outer(kernel._self_values(X), kernel._self_values(Y))
        coefficients = coefficients * (1 + (kernel(X, Y) if K is None else K)) / np.where(sums > 0, sums, 1)
    elif kernel.normalize:
        scales *= _inverse_roots(kernel._self_values(X))
        coefficients = coefficients * _inverse_roots(kernel._self_values(Y))
    kind = WindowIndex if isinstance(patterns, Words) else PatternIndex
    index = Y.cached(kernel, "pattern index", lambda: kind(patterns, Y))
    if coefficients.ndim == 2:
        split = index.for_each(coefficients)
    else:
        split = Y.cached(
            kernel, f"shares {hash(coefficients.tobytes())}", lambda: index.for_all(coefficients)
        )

    def run(rows: slice) -> T:
        items = X[rows]
        occurrences = patterns.occurrences(items)
        by_entry, by_place = split(items, rows, occurrences)
        by_place = patterns.spread(items, by_entry) if by_place is None else by_place
        return function(Shares(patterns, items, occurrences, by_entry, by_place, scales[rows]))

    return map_chunks(run, index.slowdown * patterns.seconds(X), "Explaining")


class PatternIndex:
    """The patterns of the items Y, for kernels in which only equal patterns match."""

    slowdown = 2

    def __init__(self, patterns: Patterns, Y: Any) -> None:
        counts = patterns.references(Y)
        self._table = KeyTable(counts.keys)
        self._owners = np.repeat(np.arange(len(counts)), lengths_of(counts.offsets))
        self._values, self._weight = counts.values, counts.weight
        # Presence is the smaller of a count and 1.
        self._use_min = getattr(patterns.kernel, "match", "product") != "product"

    def for_all(self, coefficients: np.ndarray) -> Splitter:
        """With the same coefficients for every query, items that hold a pattern alike can be merged."""
        columns, weights = self._table.columns, self._weight * coefficients[self._owners]
        if not self._use_min:
            merged = np.bincount(columns, weights * self._values, len(self._table.keys))
            return lambda _, __, found: (merged.take(self._table.columns_of(found.keys)), None)
        base = int(self._values.max(initial=0)) + 1
        codes = columns.astype(np.int64) * base + self._values.astype(int)
        pairs, numbers = np.unique(codes, return_inverse=True)
        lists = self._lists(pairs // base, np.arange(len(pairs)), pairs % base)
        merged = np.bincount(numbers, weights)
        return lambda X, _, found: self._match(found, lists, np.broadcast_to(merged, (len(X), len(merged))))

    def for_each(self, coefficients: np.ndarray) -> Splitter:
        lists = self._item_lists
        return lambda _, rows, found: self._match(found, lists, self._weight * coefficients[rows])

    @cached_property
    def _item_lists(self) -> Lists:
        return self._lists(self._table.columns, self._owners, self._values)

    def _lists(self, columns: np.ndarray, owners: np.ndarray, values: np.ndarray) -> Lists:
        order = np.argsort(columns, kind="stable")
        offsets = offsets_of(np.bincount(columns, minlength=len(self._table.keys)))
        return offsets, owners[order].astype(np.int32), values[order].astype(np.float64)

    def _match(self, found: Occurrences, lists: Lists, coefficients: np.ndarray) -> tuple[np.ndarray, None]:
        out, scratch = np.empty(len(found.keys)), np.zeros((len(self._table.keys), 2))
        columns = self._table.columns_of(found.keys)
        matched_shares(
            found.offsets, columns, *lists, np.asarray(coefficients, float), self._use_min, scratch, out
        )
        return out, None
