"""Kernels that are functions of the dot products of rows of numbers."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from strucker._parameters import check_integer, check_number
from strucker.data.vectors import Vectors
from strucker.engine.products import dense_product
from strucker.engine.tiles import Work
from strucker.kernels.base import Bounds
from strucker.kernels.features import FeatureKernel
from strucker.kernels.vector import VectorKernel

_SAFE_EXPONENT = 400  # of two


class DotProductKernel(VectorKernel, FeatureKernel):
    """The rows are the features."""

    def features(self, X: Vectors) -> np.ndarray:
        return X.values

    def all_features(self, X: Vectors) -> np.ndarray:
        return X.values

    def raw_work(self, X: Vectors, Y: Vectors) -> Work:
        self._check_widths(X, Y)
        return super().raw_work(X, Y)


class LinearKernel(DotProductKernel):
    """The dot product x . y, by one matrix product. Write `LinearKernel() + 1` for an intercept.

    >>> LinearKernel()([[1, 2]], [[3, 4]])
    array([[11.]])
    """

    normalize = None


class TanimotoKernel(DotProductKernel):
    """x . y / (x . x + y . y - x . y), for fingerprints (Ralaivola et al. 2005). Two rows of zeros score 1.

    For rows of bits, it is the number set in both over the number set in either.

    >>> TanimotoKernel()([[1, 1, 0, 1]], [[0, 1, 1, 1]])
    array([[0.5]])
    """

    normalize = "tanimoto"

    def all_features(self, X: Vectors) -> np.ndarray:
        exponents = self._exponents(X)
        return X.values if exponents is None else np.ldexp(X.values, -exponents[:, None])

    def log_scales(self, X: Vectors) -> np.ndarray | None:
        exponents = self._exponents(X)
        return None if exponents is None else exponents * np.log(2)

    def _exponents(self, X: Vectors) -> np.ndarray | None:
        """The power of two to divide each row by, if the square of any would overflow or vanish."""

        def find() -> np.ndarray | None:
            exponents = np.frexp(np.maximum(X.values.max(axis=1), -X.values.min(axis=1)))[1]
            return exponents if np.abs(exponents).max() > _SAFE_EXPONENT else None

        return X.cached(self, "exponents", find)


class PolynomialKernel(VectorKernel):
    """(gamma x . y + coef0)^degree, by one matrix product.

    Parameters
    ----------
    degree : int
    gamma, coef0 : float
        With `coef0=0`, only monomials of exactly that degree count.
    gamma_bounds, coef0_bounds : (low, high), "fixed" or None
        Where a Gaussian process may search. None follows the scale of the data.

    Examples
    --------
    >>> PolynomialKernel(degree=2)([[1, 2]], [[3, 4]])
    array([[144.]])
    """

    continuous = ("gamma", "coef0")

    def __init__(
        self,
        degree: int = 3,
        *,
        gamma: float = 1.0,
        coef0: float = 1.0,
        gamma_bounds: Bounds = None,
        coef0_bounds: Bounds = "fixed",
    ) -> None:
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.gamma_bounds = gamma_bounds
        self.coef0_bounds = coef0_bounds

    def check_parameters(self) -> None:
        check_integer(self, "degree")
        check_number(self, "gamma")
        check_number(self, "coef0", allow_zero=not self.is_free("coef0"))

    def work(self, X: Vectors, Y: Vectors) -> Work:
        self._check_widths(X, Y)
        return dense_product(X.values, Y.values).then(lambda rows, columns, tile: self._raise(tile))

    def diagonal(self, X: Vectors) -> np.ndarray:
        products = np.vecdot(X.values, X.values)
        self._raise(products)
        return products

    def gradients(self, X: Vectors, K: np.ndarray) -> Iterator[np.ndarray]:
        products = self.gamma * X.values @ X.values.T
        slope = self.degree * (products + self.coef0) ** (self.degree - 1)
        if self.is_free("gamma"):
            yield slope * products
        if self.is_free("coef0"):
            yield slope * self.coef0

    def typical(self, name: str, X: Vectors) -> Any:
        if name == "gamma":
            return (self.coef0 or 1) / (np.vecdot(X.values, X.values).mean() or 1)
        return super().typical(name, X)

    def _raise(self, products: np.ndarray) -> None:
        base = self.gamma * products + self.coef0
        products[:] = base
        for bit in f"{self.degree:b}"[1:]:  # repeated squaring is many times quicker than pow
            products *= products
            if bit == "1":
                products *= base
