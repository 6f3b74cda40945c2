"""Approximate features for any kernel."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state

from strucker._parameters import check_choice, check_integer
from strucker.engine.memory import check_memory
from strucker.models.base import KernelModel
from strucker.models.landmarks import METHODS


class Nystroem(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelModel):
    """Features whose inner products are k(x, Z) k(Z, Z)^-1 k(Z, y), for m landmarks Z among the items.

    That is exact where x or y lies in the landmarks' span. An item costs m kernel values and m^2 steps.
    Of an indefinite kernel, the positive part is approximated.

    Parameters
    ----------
    kernel : kernel, "precomputed" or None
    n_components : int
        The number of features, or that of the training items if there are fewer. Those beyond the rank of
        the matrix are 0.
    landmarks : {"pivoted", "random"}
        "pivoted" is randomly pivoted Cholesky, which favours items that the earlier landmarks describe
        badly. It computes the features of all training items, even in `fit`. "random" reads only its own.
    random_state : int or None

    Attributes
    ----------
    component_indices_ : where the landmarks stood among the training items
    projection_ : turns kernel values against the landmarks into features

    Examples
    --------
    Two landmarks span all sequences of two letters.

    >>> from strucker import SpectrumKernel
    >>> step = Nystroem(SpectrumKernel("dna", k=1, normalize=None), 2).fit(["AA", "AT", "TT", "ATT"])
    >>> features = step.transform(["AAT", "TTT"])
    >>> (features @ features.T).round(9)
    array([[5., 3.],
           [3., 9.]])
    """

    _is_low_rank = True

    def __init__(
        self,
        kernel: Any = None,
        n_components: int = 100,
        *,
        landmarks: str = "pivoted",
        random_state: Any = 0,
    ) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.landmarks = landmarks
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the landmarks among the items X."""
        self._choose(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """`fit` and then `transform`, without repeating any work."""
        items, features = self._choose(X, y)
        return self._features(items) if features is None else self._widened(features)

    def transform(self, X: Any) -> np.ndarray:
        """A row of features for each item."""
        return self._features(self._queries(X, lazy=True))

    def _choose(self, X: Any, y: Any) -> tuple[Any, np.ndarray | None]:
        check_integer(self, "n_components")
        check_choice(self, "landmarks", METHODS)
        items = self._fit_kernel(X, y)
        self._n_features_out = min(self.n_components, len(items))
        random = check_random_state(self.random_state)
        chosen = METHODS[self.landmarks](self.kernel_, items, self.n_components, random)
        self.component_indices_, self.projection_ = chosen.indices, chosen.projection
        self._keep(items[chosen.indices])
        return items, chosen.features

    def _features(self, items: Any) -> np.ndarray:
        shape = len(items), self._n_features_out
        what = f"A table of {shape[1]:,} features for {shape[0]:,} items"
        check_memory(8 * shape[0] * shape[1], what, "Transform a part at a time, or use FeatureSVC.")
        features, start = np.zeros(shape), 0
        for part in self._parts(items):
            rows = features[start : (start := start + len(part))]
            np.matmul(self._cross(part), self.projection_, out=rows[:, : self.projection_.shape[1]])
        return features

    def _widened(self, features: np.ndarray) -> np.ndarray:
        missing = self._n_features_out - features.shape[1]
        return np.pad(features, [(0, 0), (0, missing)]) if missing else features
