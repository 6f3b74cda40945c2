"""The training items that add or take most."""

from typing import Any

import numpy as np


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
        return sorted((pair for pair in pairs if pair[1]), key=lambda pair: (-abs(pair[1]), pair[0]))

    def _find(self, K: np.ndarray) -> None:
        sizes = np.multiply(K, self._coefficients)
        np.abs(sizes, out=sizes)
        largest = np.argpartition(sizes, -self._count, axis=1)[:, K.shape[1] - self._count :]
        self._indices = largest.copy()
        self._shares = np.take_along_axis(K, largest, axis=1) * self._coefficients[largest]
        self._source = None
