"""Inner products of features, as work for the tiles."""

import math
from functools import cached_property

import numpy as np

from strucker._ext.counts import count_columns, invert
from strucker._ext.simd.count_product import PANEL_WIDTH, common_columns, rare_columns
from strucker.data.ragged import offsets_of
from strucker.engine.aligned import aligned_zeros
from strucker.engine.counts import Counts, KeyTable
from strucker.engine.memory import check_memory
from strucker.engine.tiles import Work

# A vector lane costs this fraction of a scattered addition, so columns that more items share go dense.
_COMMON_SHARE = 1 / 12
_EXACT_IN_FLOAT32 = 2**24
_MAX_ENTRIES = 2**31 - 2

CELL_SECONDS = 2e-9  # to write, normalise and mirror one entry
MULTIPLY_ADD_SECONDS = 6e-11  # in BLAS
ENTRY_SECONDS = 1e-7  # to count and index one key of one item, and to look it up
ENTRY_BYTES = 112  # twice the need of that, to leave room for the matrix


def dense_product(X: np.ndarray, Y: np.ndarray) -> Work:
    def fill(rows: slice, columns: slice, out: np.ndarray) -> None:
        np.matmul(X[rows], Y[columns].T, out=out)

    # BLAS repacks both sides for each tile, which pays off only on large ones.
    side = min(max(len(Y) // 4, 32), 256)
    seconds = CELL_SECONDS + X.shape[1] * MULTIPLY_ADD_SECONDS * (1 + 8 / max(min(len(X), len(Y)), 1))
    return Work.uniform(fill, (len(X), len(Y)), seconds, height=side, width=2 * side)


class CountIndex:
    """Counts arranged by key, so that others can be multiplied with them.

    A key that many items share is a dense row in panels of 64 items. Any other has a list of its items.
    """

    def __init__(self, counts: Counts) -> None:
        if len(counts.keys) > _MAX_ENTRIES:
            raise MemoryError(
                f"These items have {len(counts.keys):,} features in all; the limit is {_MAX_ENTRIES:,}. "
                "Compare fewer at a time."
            )
        self._counts, self._table = counts, KeyTable(counts.keys)
        self._sizes = np.zeros(len(self._table.keys), np.int32)
        count_columns(self._table.columns, self._sizes)
        is_common = self._sizes > max(_COMMON_SHARE * len(counts), 8)
        n_common = int(is_common.sum())
        self._panel_rows = np.full(len(is_common), -1, np.int32)
        self._panel_rows[is_common] = np.arange(n_common)
        is_narrow = n_common and counts.are_whole and np.abs(counts.values).max() < _EXACT_IN_FLOAT32
        shape = -(-len(counts) // PANEL_WIDTH), n_common, PANEL_WIDTH
        self._panels = _zero_panels(shape, np.float32 if is_narrow else np.float64)
        offsets = offsets_of(np.where(is_common, 0, self._sizes))
        self._lists = offsets, np.empty(offsets[-1], np.int32), np.empty(offsets[-1])
        entries = counts.offsets, self._table.columns, counts.values
        invert(*entries, self._panel_rows, self._panels, offsets.copy(), *self._lists[1:])

    def product(self, queries: Counts) -> Work:
        """One row for each query, and one column for each indexed item."""
        columns = self._table.columns if queries is self._counts else self._table.columns_of(queries.keys)
        panels = self._panels if self._is_exact_in_float32(queries) else self._wide_panels

        def fill(rows: slice, items: slice, out: np.ndarray) -> None:
            entries = queries.offsets[rows.start : rows.stop + 1], columns, queries.values
            if panels.size:
                common_columns(*entries, self._panel_rows, panels, items.start, queries.use_min, out)
            else:
                out.fill(0)
            rare_columns(*entries, *self._lists, items.start, queries.use_min, out)
            if queries.weight != 1:
                out *= queries.weight

        shape = len(queries), len(self._counts)
        # Every tile of a strip searches the lists again, so tiles are wide.
        return Work.uniform(fill, shape, self._seconds_per_cell(columns, shape), height=32, width=4096)

    def _is_exact_in_float32(self, queries: Counts) -> bool:
        # By Cauchy-Schwarz, no partial sum exceeds the root of the two self values.
        own, other = (side.self_values.max(initial=0) / side.weight for side in (self._counts, queries))
        is_small = math.sqrt(own) * math.sqrt(other) < _EXACT_IN_FLOAT32
        return self._panels.dtype == np.float32 and is_small and queries.are_whole

    @cached_property
    def _wide_panels(self) -> np.ndarray:
        if self._panels.dtype == np.float64:
            return self._panels
        wide = _zero_panels(self._panels.shape, np.float64)
        wide[:] = self._panels
        return wide

    def _seconds_per_cell(self, columns: np.ndarray, shape: tuple[int, int]) -> float:
        sample = self._sizes[columns[:: len(columns) // 997 + 1]]
        additions = np.minimum(sample, _COMMON_SHARE * shape[1]).sum() / max(len(sample), 1) + 10
        return CELL_SECONDS + 7e-10 * additions * len(columns) / max(shape[0] * shape[1], 1)


def _zero_panels(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    check_memory(n_bytes, f"Indexing {shape[1]:,} common features", "Compare fewer items at a time.")
    return aligned_zeros(*shape, dtype=dtype)
