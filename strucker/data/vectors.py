"""Rows of numbers as a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.utils import check_array

from strucker.data.batch import Batch, Encoder, Item
from strucker.data.ragged import is_array


@dataclass(frozen=True, eq=False, repr=False)
class Vectors(Batch):
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.values)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype)

    def typical_distance(self, per_feature: bool = False) -> Any:
        """A length scale at which these rows lie one unit from their mean, on average."""
        if not per_feature:
            return float(np.sqrt(self.values.var(axis=0).sum())) or 1.0
        varies = np.ptp(self.values, axis=0) > 0
        return np.where(varies, self.values.std(axis=0) * np.sqrt(varies.sum()), 1)

    def take(self, rows: slice | np.ndarray) -> Self:
        return replace(self, values=self.values[rows])

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        return replace(batches[0], values=np.concatenate([batch.values for batch in batches]))

    def is_valid(self) -> bool:
        return is_array(self.values, np.float64, 2) and bool(np.isfinite(self.values).all())


@dataclass(frozen=True)
class VectorEncoder(Encoder):
    def as_items(self, X: Any) -> Any:
        if isinstance(X, list) and X and isinstance(X[0], Item):
            return X
        # Copied, because a batch must not change when the caller's array does.
        if (
            type(X) is np.ndarray
            and X.dtype == np.float64
            and X.ndim == 2
            and X.size
            and np.isfinite(X).all()
        ):
            return X.copy()  # `check_array` would take longer than a prediction for one item
        return check_array(X, dtype=np.float64, order="C", copy=True, ensure_min_samples=0)

    def encode(self, items: np.ndarray) -> Vectors:
        return Vectors(self, items)
