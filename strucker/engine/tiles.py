"""Cutting a matrix into tiles, and filling it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from strucker._ext.simd.tiles import mirror
from strucker.engine import threads
from strucker.engine.memory import check_matrix

Tile = tuple[slice, slice]
Fill = Callable[[slice, slice, np.ndarray], None]


@dataclass(frozen=True)
class Work:
    """A matrix that can be computed tile by tile, in any order and from any thread.

    `fill(rows, columns, out)` overwrites `out`, a float64 view whose rows are each contiguous.
    Entry (i, j) takes about `row_costs[i] * column_costs[j]` seconds on one core.
    """

    fill: Fill
    row_costs: np.ndarray
    column_costs: np.ndarray
    # The smallest tile that still runs at full speed.
    height: int = 8
    width: int = 64
    # The largest tile, by default one that stays in the cache until it is normalised and mirrored.
    max_cells: int = 2**17
    # Tiles that would take longer get fewer rows than `height`. Raise it if each tile has a costly start.
    patience: float = 2 * threads.PIECE_SECONDS

    @classmethod
    def uniform(cls, fill: Fill, shape: tuple[int, int], seconds: float, **tile: int) -> "Work":
        """Work in which every entry takes the same time."""
        return cls(fill, np.full(shape[0], seconds), np.ones(shape[1]), **tile)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.row_costs), len(self.column_costs)

    def then(self, step: Fill) -> "Work":
        """The same work, with `step` changing each finished tile in place."""

        def fill(rows: slice, columns: slice, out: np.ndarray) -> None:
            self.fill(rows, columns, out)
            step(rows, columns, out)

        return replace(self, fill=fill)

    def transposed(self) -> "Work":
        def fill(rows: slice, columns: slice, out: np.ndarray) -> None:
            flipped = np.empty(out.shape[::-1])
            self.fill(columns, rows, flipped)
            out[:] = flipped.T

        costs = self.column_costs, self.row_costs
        return Work(fill, *costs, self.width, self.height, self.max_cells, self.patience)

    def seconds(self, symmetric: bool = False) -> float:
        if symmetric:
            return float((self.row_costs * np.cumsum(self.column_costs)).sum())
        return float(self.row_costs.sum() * self.column_costs.sum())


def matrix_for(shape: tuple[int, int], dtype: DTypeLike, out: Any) -> Any:
    """The caller's array if it suits, or else a new one if it fits in memory."""
    if out is None:
        check_matrix(*shape, np.dtype(dtype).itemsize)
        return np.empty(shape, dtype)
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the matrix has shape {shape}.")
    if isinstance(out, np.ndarray) and not out.flags.writeable:
        raise ValueError("out is read-only. Pass an array that can be written, or a memory map in mode 'r+'.")
    return out


def compute(work: Work, symmetric: bool, out: np.ndarray | None = None) -> np.ndarray:
    """Fill the matrix. Of a symmetric one, only the lower triangle is computed, and then mirrored."""
    matrix = np.empty(work.shape) if out is None else out
    in_place = matrix.dtype == np.float64 and matrix.strides[1] == 8 and matrix.flags.aligned

    def fill(tile: Tile) -> None:
        rows, columns = tile
        block = matrix[tile] if in_place else np.empty(matrix[tile].shape)
        with np.errstate(over="ignore", invalid="ignore"):  # reported below, with the items
            work.fill(rows, columns, block)
            if not in_place:
                matrix[tile] = block
        _check_finite(matrix[tile], rows, columns)
        if symmetric:
            mirror(matrix, rows.start, rows.stop, columns.start, columns.stop)

    if matrix.size:
        seconds = work.seconds(symmetric)
        threads.run(fill, plan(work, symmetric, seconds), seconds, "Kernel matrix")
    return matrix


def plan(work: Work, symmetric: bool, seconds: float) -> Iterator[tuple[Tile, float]]:
    """Tiles with their costs: strips of rows, each cut where it is too slow or too large."""
    n_rows, n_columns = work.shape
    if seconds < threads.INLINE_SECONDS / 8 and n_rows * n_columns <= work.max_cells:
        yield (slice(0, n_rows), slice(0, n_columns)), seconds
        return
    budget = threads.piece_seconds(seconds)
    above, left = threads.cumulative_cost(work.row_costs), threads.cumulative_cost(work.column_costs)
    start = 0
    while start < n_rows:
        stop = start + _strip_height(work, symmetric, budget, above, left, start)
        width = stop if symmetric else n_columns
        strip_cost = above[stop] - above[start]
        pieces = max(strip_cost * left[width] / budget, (stop - start) * width / work.max_cells)
        cuts = threads.split_evenly(left[: width + 1], min(math.ceil(pieces), width // work.width))
        # One tile holds the whole square on the diagonal, so no mirror image lands in another's cells.
        cuts = [cut for cut in cuts if not (symmetric and start < cut < stop)]
        for first, last in pairwise(cuts):
            yield (slice(start, stop), slice(first, last)), strip_cost * (left[last] - left[first])
        start = stop


def _strip_height(
    work: Work, symmetric: bool, budget: float, above: np.ndarray, left: np.ndarray, start: int
) -> int:
    def rows_within(seconds: float, column_cost: float) -> int:
        return int(np.searchsorted(above, above[start] + seconds / max(column_cost, 1e-30))) - start

    n_rows, n_columns = work.shape
    width = min(start + work.height, n_columns) if symmetric else n_columns
    height = min(rows_within(budget, left[width]), work.max_cells // width)
    if symmetric:
        height = min(height, start // 8)  # half of the square on the diagonal is wasted
    narrowest = left[width] * min(1, work.width / width)
    efficient = min(work.height, rows_within(work.patience, narrowest))
    return min(max(height, efficient, 1), n_rows - start)


def _check_finite(block: np.ndarray, rows: slice, columns: slice) -> None:
    if not np.isfinite(block).all():
        row, column = np.argwhere(~np.isfinite(block))[0] + (rows.start, columns.start)
        raise OverflowError(
            f"The kernel value of items {row} and {column} does not fit in {block.dtype}. "
            "Normalise the kernel, or choose parameters that give smaller values."
        )
