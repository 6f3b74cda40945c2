"""The training items that add or take most."""

from typing import Any

import numpy as np

from strucker._ext.shares import largest_terms

_MAX_INSERTED = 64  # inserting more, one by one, would take quadratic time


class Neighbors:
    """Those of some queries. `source` is the kernel, the queries and the kept items, and K their matrix.

    Without K, the matrix waits until it is needed: it can cost many times more than the predictions did.
    """

    def __init__(
        self, source: Any, K: Any, coefficients: np.ndarray, support: np.ndarray, count: int | None
    ) -> None:
        self._source, self._coefficients, self._support = source, coefficients, support
        self._count = len(support) if count is None else min(count, len(support))
        if K is not None:
            self._find(K)

    def of(self, row: int) -> list[tuple[int, float]]:
        if source := self._source:
            kernel, queries, items = source
            self._find(kernel(queries, items))
        pairs = zip(self._support[self._indices[row]].tolist(), self._shares[row].tolist(), strict=True)
        return [pair for pair in pairs if pair[1]]

    def _find(self, K: np.ndarray) -> None:
        if self._count > _MAX_INSERTED:
            order = np.argsort(-np.abs(K * self._coefficients), axis=1, kind="stable")
            indices = order[:, : self._count].copy()
            shares = np.take_along_axis(K, indices, axis=1) * self._coefficients[indices]
        else:
            indices, shares = np.empty((len(K), self._count), np.int64), np.empty((len(K), self._count))
            largest_terms(K, self._coefficients, indices, shares)
        self._indices, self._shares, self._source = indices, shares, None
