"""Kernels that are inner products of explicit features."""

import itertools
from abc import abstractmethod
from typing import Any

import numpy as np
from scipy.sparse import issparse

from strucker._parameters import check_choice
from strucker.engine.counts import Counts
from strucker.engine.products import CountIndex, dense_product
from strucker.engine.threads import map_chunks
from strucker.engine.tiles import Work
from strucker.kernels.normalization import NormalizedKernel

Features = Counts | np.ndarray
_FEW = 128


class FeatureKernel(NormalizedKernel):
    """A kernel that only has to say what the features of its items are."""

    @abstractmethod
    def features(self, X: Any) -> Features:
        """Sparse `Counts` or dense rows for a batch. Parts of a batch arrive on several threads."""

    def feature_seconds(self, X: Any) -> np.ndarray:
        """Roughly how long each item's features take, which decides how the batch is split."""
        return np.full(len(X), 2e-5)

    def all_features(self, X: Any) -> Any:
        """The features of a whole batch, kept with it for the next call."""
        return X.cached(self, "features", lambda: self._compute_features(X))

    def raw_work(self, X: Any, Y: Any) -> Work:
        rows, columns = self.all_features(X), self.all_features(Y)
        if not isinstance(columns, Counts):
            return dense_product(rows, columns)
        # An index of many items pays off only if they come back. Whole counts sum to the same either way.
        is_first_use = not next(Y.cached(self, "uses", itertools.count))
        if is_first_use and len(X) <= min(_FEW, len(Y) // _FEW) and rows.are_whole and columns.are_whole:
            return CountIndex(rows).product(columns).transposed()
        return Y.cached(self, "index", lambda: CountIndex(columns)).product(rows)

    def raw_diagonal(self, X: Any) -> np.ndarray:
        features = self.all_features(X)
        return features.self_values if isinstance(features, Counts) else np.vecdot(features, features)

    def _compute_features(self, X: Any) -> Features:
        parts: list[Any] = map_chunks(lambda chunk: self._checked_features(X[chunk]), self.feature_seconds(X))
        if isinstance(parts[0], Counts):
            return Counts.concatenate(parts)
        return np.concatenate(parts, dtype=np.float64)

    def _checked_features(self, X: Any) -> Features:
        features = self.features(X)
        is_table = isinstance(features, Counts) or (not issparse(features) and np.ndim(features) == 2)
        if not is_table or len(features) != len(X):
            raise ValueError(
                f"{type(self).__name__}.features must return Counts or a dense 2-D array, with a row for "
                f"each of the {len(X)} items that it is given."
            )
        return features


class CountKernel(FeatureKernel):
    """A kernel that counts patterns, with a `match` parameter for how two counts combine.

    `"product"` multiplies them, `"min"` takes the smaller, and `"presence"` scores 1 if both are there.
    """

    match: str

    @abstractmethod
    def counts(self, X: Any) -> Counts: ...

    def features(self, X: Any) -> Counts:
        return self.counts(X).matched_by(self.match)

    def check_parameters(self) -> None:
        super().check_parameters()
        check_choice(self, "match", ("product", "min", "presence"))
