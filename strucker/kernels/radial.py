"""A Gaussian over the distance that another kernel induces."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from strucker._parameters import check_number, reject
from strucker.engine.tiles import Work
from strucker.engine.triangles import diagonal_of, dot, pack, unpack
from strucker.kernels.base import Bounds, Linearization
from strucker.kernels.composite import Wrapper
from strucker.kernels.foreign import stored_work
from strucker.kernels.vector import gaussian

_MEDIAN_ITEMS = 2000
_START_ITEMS = 32  # their median distance is good enough to start a search from


class Radial(Wrapper):
    """exp(-d^2 / 2 length_scale^2), where d^2 = k(x, x) + k(y, y) - 2 k(x, y), at the cost of k.

    It spreads out a kernel whose values are all alike, and makes a linear one non-linear.

    Parameters
    ----------
    kernel : kernel
    length_scale : float or "median"
        "median" is learned in `fit`, as `length_scale_`: the median distance between training items that
        differ. Of more than 2,000 items, that many are taken at even steps.
    length_scale_bounds : (low, high), "fixed" or None
        Where a Gaussian process may search. None follows the median distance.

    Examples
    --------
    >>> from strucker import LinearKernel
    >>> Radial(LinearKernel()).fit([[0], [3], [4]]).length_scale_
    3.0
    """

    continuous = ("length_scale",)

    def __init__(
        self, kernel: Any, length_scale: Any = "median", *, length_scale_bounds: Bounds = None
    ) -> None:
        self.kernel = kernel
        self.length_scale = length_scale
        self.length_scale_bounds = length_scale_bounds

    def check_parameters(self) -> None:
        super().check_parameters()
        if not isinstance(self.length_scale, str):
            check_number(self, "length_scale")
        elif self.length_scale != "median":
            reject(self, "length_scale", "'median' or a number above 0")

    @property
    def learns(self) -> bool:
        return self._uses_median() or super().learns

    def learn(self, X: Any, y: Any) -> None:
        super().learn(X, y)
        self.length_scale_ = self.length_scale
        if self._uses_median():
            self.length_scale_ = _median_distance(inner := self._sample_matrix(X, _MEDIAN_ITEMS))
            if len(inner) == len(X):
                self._spare(X)[:] = [inner]

    def work(self, X: Any, Y: Any) -> Work:
        own, scale = (super().diagonal(X), super().diagonal(Y)), self._scale()

        def transform(rows: slice, columns: slice, tile: np.ndarray) -> None:
            tile[:] = _squares(tile, np.add.outer(own[0][rows], own[1][columns])) / scale / scale
            gaussian(tile)

        inner = self._take_spare(X) if X is Y else None
        return (super().work(X, Y) if inner is None else stored_work(inner)).then(transform)

    def diagonal(self, X: Any) -> np.ndarray:
        return np.ones(len(X))

    def gradients(self, X: Any, K: np.ndarray) -> Iterator[np.ndarray]:
        [(part, batch)] = self.bound(X)
        inner, slope = part(batch), K / self._scale() ** 2
        if self.is_free("length_scale"):
            yield slope * _squares(inner, np.add.outer(inner.diagonal(), inner.diagonal()))
        for gradient in part.gradients(batch, inner) if part.n_dims else ():
            yield slope * (gradient - np.add.outer(gradient.diagonal(), gradient.diagonal()) / 2)

    def linearize_free(self, X: Any, memo: dict) -> Linearization:
        if (spare := self._take_spare(X)) is not None and not self.kernel.n_dims:
            memo["spare"] = Linearization(pack(spare), None)
        inner = memo.get("spare") or super().linearize_free(X, memo)
        diagonal = diagonal_of(inner.values)
        own = inner.values[diagonal]
        squares = _squares(inner.values, pack(np.add.outer(own, own))) / self._scale() ** 2
        K = squares.copy()
        gaussian(K)

        def contract(W: np.ndarray) -> np.ndarray:
            W = W * K
            gradient = np.array([dot(W, squares)] * self.is_free("length_scale"))
            if not inner.contract:
                return gradient
            # Each pair also reads the two self values.
            matrix = unpack(W)
            W[diagonal] -= (matrix.sum(axis=0) + matrix.sum(axis=1)) / 2
            return np.append(gradient, inner.contract(W / self._scale() ** 2))

        return Linearization(K, contract)

    def typical(self, name: str, X: Any) -> float:
        return (
            self._scale() if self._uses_median() else _median_distance(self._sample_matrix(X, _START_ITEMS))
        )

    def _sample_matrix(self, X: Any, most: int) -> np.ndarray:
        [(part, batch)] = self.bound(X)
        return part(batch if len(batch) <= most else batch[np.linspace(0, len(batch) - 1, most).astype(int)])

    def _spare(self, X: Any) -> list[np.ndarray]:
        """Where `learn` leaves the inner matrix of this batch, which a model will want next."""
        return X.cached(self.kernel, "matrix", list)

    def _take_spare(self, X: Any) -> np.ndarray | None:
        with suppress(IndexError):
            return self._spare(X).pop()
        return None

    def _uses_median(self) -> bool:
        return isinstance(self.length_scale, str)

    def _scale(self) -> float:
        return getattr(self, "length_scale_", 1.0) if self._uses_median() else self.length_scale

    def _get_continuous(self, name: str) -> float:
        return self._scale()

    def _set_continuous(self, name: str, value: float) -> None:
        self.length_scale_ = value
        if not self._uses_median():
            self.length_scale = value

    def __sklearn_is_fitted__(self) -> bool:
        return (self._is_fitted or not self._uses_median()) and super().__sklearn_is_fitted__()


def _median_distance(K: np.ndarray) -> float:
    squares = _squares(K, np.add.outer(K.diagonal(), K.diagonal()))
    distances = np.sqrt(squares[np.tril(squares > 0)])
    return float(np.median(distances)) if len(distances) else 1.0


def _squares(K: np.ndarray, own_sums: np.ndarray) -> np.ndarray:
    """Squared distances. Those within rounding of zero are zero, so that equal items score exactly 1."""
    squares = own_sums - 2 * K
    squares[squares <= 1e-14 * own_sums] = 0
    return squares
