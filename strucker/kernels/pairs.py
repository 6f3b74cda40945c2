"""Kernels that compare items pair by pair."""

from abc import abstractmethod
from typing import Any

import numpy as np

from strucker.engine.threads import map_chunks
from strucker.engine.tiles import Work
from strucker.kernels.normalization import NormalizedKernel


class PairKernel(NormalizedKernel):
    """A kernel that only has to compute a block of pairs."""

    @abstractmethod
    def block(self, X: Any, Y: Any) -> np.ndarray:
        """The raw values of two small batches. Blocks are computed on several threads."""

    def self_values(self, X: Any) -> np.ndarray:
        """The raw value of each item of a small batch with itself."""
        return np.array([self._checked_block(X[i : i + 1], X[i : i + 1])[0, 0] for i in range(len(X))])

    def costs(self, X: Any) -> np.ndarray:
        """For each item a number, such that a pair takes roughly the product of its two in seconds."""
        return np.full(len(X), 3e-3)

    def raw_work(self, X: Any, Y: Any) -> Work:
        def fill(rows: slice, columns: slice, out: np.ndarray) -> None:
            out[:] = self._checked_block(X[rows], Y[columns])

        return Work(fill, self.costs(X), self.costs(Y))

    def raw_diagonal(self, X: Any) -> np.ndarray:
        parts = map_chunks(lambda chunk: self.self_values(X[chunk]), self.costs(X) ** 2, "Self values")
        return np.concatenate(parts)

    def _checked_block(self, X: Any, Y: Any) -> np.ndarray:
        block = np.asarray(self.block(X, Y))
        if block.shape != (len(X), len(Y)):  # NumPy would repeat a single row without a word
            raise ValueError(
                f"{type(self).__name__}.block must return a row for each item of X and a column for each of "
                f"Y, which is shape {len(X), len(Y)}, not {block.shape}."
            )
        return block
