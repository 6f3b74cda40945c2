"""Sparse features named by 64-bit keys."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from strucker._ext.counts import find_columns, tally
from strucker.data.ragged import join_offsets, lengths_of, row_sums, take_rows


def _table_size(n_keys: int) -> int:
    """The slots of a hash table that stays at most half full."""
    return 2 ** max(1, int(2 * n_keys - 1).bit_length())


class KeyTable:
    """Numbers distinct keys from 1, in order of first sight. Any other key has the number 0."""

    def __init__(self, keys: np.ndarray) -> None:
        self._table = np.zeros(_table_size(len(keys)), np.int32)
        self.keys = np.zeros(len(keys) + 1, np.uint64)
        self.columns = np.empty(len(keys), np.int32)
        self.keys.resize(find_columns(keys, self._table, self.keys, True, self.columns), refcheck=False)

    def columns_of(self, keys: np.ndarray) -> np.ndarray:
        columns = np.empty(keys.shape, np.int32)
        find_columns(keys.ravel(), self._table, self.keys, False, columns.ravel())
        return columns


@dataclass(frozen=True, eq=False)
class Counts:
    """Each item's distinct keys with their values.

    Two items score `weight` times the sum, over their common keys, of the product of the two values
    or, with `use_min`, of the smaller one.
    """

    offsets: np.ndarray
    keys: np.ndarray
    values: np.ndarray
    use_min: bool = False
    weight: float = 1.0

    @classmethod
    def of(
        cls,
        keys: np.ndarray,
        offsets: np.ndarray,
        weights: np.ndarray | None = None,
        *,
        n_possible: float = np.inf,
    ) -> Self:
        """Count the keys in the rows `offsets[i]:offsets[i + 1]` for each item i. Key 0 means no feature.

        Parameters
        ----------
        keys : array of non-negative integers
            It may have several columns.
        offsets : array of integers
            One more than there are items, rising from 0 to `len(keys)`.
        weights : array, optional
            Of the shape of `keys`. They are added up instead of ones.
        n_possible : number
            A promise that there are no more distinct keys, which keeps the table small for long rows.

        Examples
        --------
        >>> counts = Counts.of(np.array([7, 7, 9, 0, 9]), np.array([0, 3, 5]))
        >>> counts.keys, counts.values, counts.offsets
        (array([7, 9, 9], dtype=uint64), array([2., 1., 1.]), array([0, 2, 3]))
        """
        offsets = np.asarray(offsets, np.int64)
        if offsets[0] != 0 or offsets[-1] != len(keys) or lengths_of(offsets).min(initial=0) < 0:
            raise ValueError(f"offsets must rise from 0 to the number of rows of keys, {len(keys)}.")
        if weights is not None:
            weights = np.ascontiguousarray(np.broadcast_to(weights, keys.shape), np.float64).ravel()
        offsets = offsets * (keys.shape[1] if keys.ndim == 2 else 1)
        keys = np.ascontiguousarray(keys, np.uint64).ravel()
        most = min(lengths_of(offsets).max(initial=0), 4 * n_possible)  # a sparser table has fewer clashes
        table = np.full(_table_size(max(int(most), min(len(keys), 1024))), -1)
        out_keys, out_values, out_offsets = np.empty_like(keys), np.empty(len(keys)), np.empty_like(offsets)
        tally(keys, weights, offsets, table, out_keys, out_values, out_offsets)
        for array in (out_keys, out_values):
            array.resize(out_offsets[-1], refcheck=False)
        return cls(out_offsets, out_keys, out_values)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return replace(
            parts[0],
            offsets=join_offsets(part.offsets for part in parts),
            keys=np.concatenate([part.keys for part in parts]),
            values=np.concatenate([part.values for part in parts]),
        )

    @classmethod
    def added(cls, parts: Sequence[Self]) -> Self:
        """The sum of several counts of the same items."""
        if len(parts) == 1:
            return parts[0]
        stacked = cls.concatenate(parts)
        by_item = np.arange(len(stacked)).reshape(len(parts), -1).T.ravel()
        offsets, entries = take_rows(stacked.offsets, by_item)
        return cls.of(stacked.keys[entries], offsets[:: len(parts)], stacked.values[entries])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def matched_by(self, match: str) -> Self:
        if match == "presence":
            return replace(self, values=np.ones_like(self.values))
        return replace(self, use_min=match == "min")

    @cached_property
    def self_values(self) -> np.ndarray:
        return self.weight * row_sums(self.values if self.use_min else np.square(self.values), self.offsets)

    @cached_property
    def are_whole(self) -> bool:
        return bool((self.values == np.rint(self.values)).all())
