"""A kernel as a step of a pipeline."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from strucker.models.base import KernelModel


class GramTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelModel):
    """Turns items into their kernel values against the training items.

    Put it before any estimator that takes `kernel="precomputed"`.

    Parameters
    ----------
    kernel : kernel, "precomputed" or None

    Examples
    --------
    >>> from strucker import SpectrumKernel
    >>> step = GramTransformer(SpectrumKernel("dna", k=2, normalize=None)).fit(["ACGT", "ACAC"])
    >>> step.transform(["CAC"])
    array([[1., 3.]])
    """

    def __init__(self, kernel: Any = None) -> None:
        self.kernel = kernel

    def fit(self, X: Any, y: Any = None) -> Self:
        """Keep the items X to compare against."""
        self._keep(self._fit_kernel(X, y, whole_matrix=False))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """`fit` and then `transform`, without repeating any work."""
        items = self._fit_kernel(X, y)
        self._keep(items)
        return self.kernel_(items)

    def transform(self, X: Any) -> np.ndarray:
        """A row of kernel values for each item."""
        return self._cross(self._queries(X))

    @property
    def _n_features_out(self) -> int:
        return len(self.items_)
