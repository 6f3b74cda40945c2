"""Kernels that change one other kernel."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from strucker._parameters import check_integer, reject
from strucker.data.batch import Encoder
from strucker.data.joint import ColumnEncoder, FunctionEncoder, JointEncoder
from strucker.kernels.base import Kernel, ScikitKernel
from strucker.kernels.composite import Composite, Elementwise, Wrapper
from strucker.kernels.dot_product import LinearKernel
from strucker.kernels.features import FeatureKernel
from strucker.kernels.foreign import holds_foreign
from strucker.kernels.normalization import Normalize


class OnColumn(Wrapper):
    """Applies a kernel to one column of a table, so that sequences, molecules and numbers can mix.

    Parameters
    ----------
    kernel : kernel
    column : name or position, or a list of them for a vector kernel

    Examples
    --------
    >>> import pandas as pd
    >>> from strucker import SpectrumKernel
    >>> table = pd.DataFrame({"primer": ["ACG", "ACT"], "pH": [7, 8]})
    >>> pairs = SpectrumKernel("dna", k=2, normalize=None)
    >>> (OnColumn(pairs, "primer") * OnColumn(LinearKernel(), "pH"))(table)
    array([[ 98.,  56.],
           [ 56., 128.]])
    """

    def __init__(self, kernel: Any, column: Any) -> None:
        self.kernel = kernel
        self.column = column

    def encoder(self) -> Encoder:
        column = tuple(np.asarray(self.column, object)) if np.ndim(self.column) else self.column
        return ColumnEncoder(column, super().encoder())

    def batch_for(self, part: Kernel, X: Any) -> Any:
        return X.parts[0]


class Conformal(Elementwise):
    """f(x) k(x, y) f(y), which is positive semi-definite for any real function (Bishop 2006, equation 6.14).

    Parameters
    ----------
    kernel : kernel
    f : function from one item to a number
        Called once for each item, when it is encoded. A vector comes as an array; around `OnColumn`, an item
        is a row of the table.

    Examples
    --------
    >>> from strucker import SpectrumKernel
    >>> Conformal(SpectrumKernel("dna", k=1), len)(["AA"], ["AAA"]).round(9)
    array([[6.]])
    """

    def __init__(self, kernel: Any, f: Callable[[Any], float]) -> None:
        self.kernel = kernel
        self.f = f

    def check_parameters(self) -> None:
        if not callable(self.f):
            reject(self, "f", "a function from one item to a number")
        super().check_parameters()

    def children(self) -> list[tuple[str, ScikitKernel]]:
        return [("kernel", self.kernel)]

    def parts(self) -> list[Kernel]:
        [part] = super().parts()
        return [part, _OuterProduct(self.f, part)]

    def combine(self, values: Iterator[np.ndarray], out: np.ndarray) -> None:
        out[:] = next(values)
        out *= next(values)

    def sensitivity(self, index: int, values: Sequence[np.ndarray]) -> np.ndarray:
        return values[1 - index]


class _OuterProduct(LinearKernel):
    requires_vector_input = False

    def __init__(self, f: Callable[[Any], float], partner: Kernel) -> None:
        self.f = f
        self.partner = partner

    def encoder(self) -> Any:
        reader = self.partner.encoder()
        return FunctionEncoder(self.f, reader.encoders[0] if isinstance(reader, JointEncoder) else reader)


class EmpiricalMap(FeatureKernel, Composite):
    """The sum over training items t of k(x, t) k(y, t), which is positive semi-definite whatever k is.

    Each item is described by its values against the training items, kept as `landmarks_` (the empirical
    kernel map of Schölkopf and Smola 2002). That costs one value of k for each item and landmark.

    Parameters
    ----------
    kernel : kernel
    n_landmarks : int or None
        Keep at most this many training items, taken at even steps. None keeps all.
    normalize : {None, "cosine", "tanimoto"}

    Examples
    --------
    >>> EmpiricalMap(LinearKernel()).fit([[1], [2]])([[1]], [[3]])
    array([[15.]])
    """

    learns = True
    is_psd = True

    def __init__(self, kernel: Any, *, n_landmarks: int | None = None, normalize: Normalize = None) -> None:
        self.kernel = kernel
        self.n_landmarks = n_landmarks
        self.normalize = normalize

    def check_parameters(self) -> None:
        super().check_parameters()
        check_integer(self, "n_landmarks", optional=True)

    def children(self) -> list[tuple[str, ScikitKernel]]:
        return [("kernel", self.kernel)]

    def learn(self, X: Any, y: Any) -> None:
        if not len(X):
            raise ValueError("EmpiricalMap needs at least one training item, but X is empty.")
        super().learn(X, y)
        count = min(self.n_landmarks or len(X), len(X))
        self.landmarks_ = X if count == len(X) else X[np.linspace(0, len(X) - 1, count).astype(int)]

    def features(self, X: Any) -> np.ndarray:
        if X is self.landmarks_ and holds_foreign(self.kernel):
            X = X[np.arange(len(X))]  # a copy, or white noise would enter for this one batch
        return self.parts()[0](X, self.landmarks_)

    def _compute_features(self, X: Any) -> np.ndarray:
        return self.features(X)  # whole, since the inner kernel has its own tiles and can use symmetry

    def raw_gradients(self, X: Any) -> Iterator[np.ndarray]:
        [part], both = self.parts(), X.concatenate([X, self.landmarks_])
        for gradient in part.gradients(both, part(both)):
            half = gradient[: len(X), len(X) :] @ self.all_features(X).T
            yield half + half.T

    def is_stationary(self) -> bool:
        return False

    def __sklearn_is_fitted__(self) -> bool:
        return self._is_fitted
