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
    """The rows that copy no other. `triangle` has the kernel's matrix, where that is known."""
    rows = np.arange(len(items))
    if len(np.unique(targets[:, 0])) == len(rows):
        return rows
    if isinstance(items, Vectors):  # whose length scales may still be far off
        firsts = first_equal(items.values - np.median(items.values, axis=0))
    elif triangle is None:
        firsts = _first_equal_by_probes(kernel, items)
    else:
        mirror(table := unpack(triangle), 0, len(rows), 0, len(rows))
        firsts = first_equal(table)
    return np.unique(originals(firsts, targets))


def _first_equal_by_probes(kernel: Kernel, items: Any) -> np.ndarray:
    """Items that score alike against a few others may only be unlike them all, so each pair is checked."""
    rows, own = np.arange(len(items)), kernel.diag(items)
    firsts = first_equal(kernel(items, items[rows[:: len(rows) // _PROBES + 1]]))
    later = rows[firsts < rows]
    for start in range(0, len(later), _PROBES):
        part = later[start : start + _PROBES]
        together = kernel(items[part], items[firsts[part]]).diagonal()
        is_equal = np.isclose(2 * together, own[part] + own[firsts[part]], rtol=1e-9, atol=0)
        firsts[part] = np.where(is_equal, firsts[part], part)
    return firsts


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
