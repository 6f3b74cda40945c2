"""Tuning on one of each set of copies. To the likelihood, a repeated target proves that there is no noise."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from strucker._ext.simd.tiles import mirror
from strucker.data.vectors import Vectors
from strucker.engine.triangles import unpack
from strucker.kernels.base import Kernel
from strucker.models.copies import first_equal, originals
from strucker.models.gp.evidence import Evidence, Expansion, Prior

_PROBES = 64


def distinct_rows(kernel: Kernel, items: Any, targets: np.ndarray, triangle: Any = None) -> np.ndarray:
    """The rows that copy no other. Without the kernel's matrix, its values against a few items must do."""
    rows = np.arange(len(items))
    if len(np.unique(targets[:, 0])) == len(rows):
        return rows
    if isinstance(items, Vectors):  # whose length scales may still be far off
        table = items.values - np.median(items.values, axis=0)
    elif triangle is None:
        table = kernel(items, items[rows[:: len(rows) // _PROBES + 1]])
    else:
        mirror(table := unpack(triangle), 0, len(rows), 0, len(rows))
    return rows[originals(first_equal(table), targets) == rows]


class OnRows(Evidence):
    """The evidence of some rows, for a prior on all. Its matrices then serve the final fit too."""

    def __init__(self, inner: Evidence, rows: np.ndarray, count: int) -> None:
        self.inner, self.bounds, self.starts = inner, inner.bounds, inner.starts
        self._rows, self._count = rows, count
        if len(rows) < count:
            is_kept = np.isin(np.arange(count), rows)
            self._cells = np.outer(is_kept, is_kept)[np.tri(count, dtype=bool)]

    def part_of(self, prior: Prior) -> Any:
        if len(self._rows) == self._count:
            return prior
        return SimpleNamespace(values=prior.values[self._cells], size=prior.size)

    def value(self, prior: Prior, strength: float) -> float:
        return self.inner.value(self.part_of(prior), strength)

    def expand(self, prior: Prior, strength: float) -> Expansion:
        found = self.inner.expand(self.part_of(prior), strength)
        if len(self._rows) == self._count:
            return found
        precision = np.zeros((self._count, self._count))
        left, right = np.zeros((2, self._count, found.left.shape[1]))
        precision[np.ix_(self._rows, self._rows)] = found.precision
        left[self._rows], right[self._rows] = found.left, found.right
        return found._replace(precision=precision, left=left, right=right)
