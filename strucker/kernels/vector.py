"""Kernels for rows of numbers."""

from abc import abstractmethod
from collections.abc import Iterator
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.linalg import blas
from scipy.special import gammaln, kve

from strucker._ext.simd.tiles import decay
from strucker._parameters import check_number, check_numbers, reject
from strucker.data.vectors import VectorEncoder, Vectors
from strucker.engine.distances import squared_distances
from strucker.engine.tiles import Work, compute
from strucker.engine.triangles import dot, pack, unpack
from strucker.kernels.base import Bounds, Kernel, Linearization


class VectorKernel(Kernel):
    """A kernel whose items are the rows of a 2-D array."""

    def encoder(self) -> VectorEncoder:
        return VectorEncoder()

    @property
    def requires_vector_input(self) -> bool:
        return True

    def _check_widths(self, X: Vectors, Y: Vectors) -> None:
        if X.shape[1] != Y.shape[1]:
            raise ValueError(f"X has {X.shape[1]} features, but Y has {Y.shape[1]}: give both the same.")

    def _per_feature(self, name: str, X: Vectors) -> np.ndarray:
        values = np.asarray(getattr(self, name), np.float64)
        if values.size not in (1, X.shape[1]):
            reject(self, name, f"one number, or one for each of the {X.shape[1]} features")
        if values.min() < 1e-308:  # its inverse would overflow
            reject(self, name, "at least 1e-308")
        return np.broadcast_to(values, X.shape[1])


class DistanceKernel(VectorKernel):
    """A function of r^2, the sum over features of ((x - y) / length_scale)^2."""

    continuous: ClassVar[tuple[str, ...]] = ("length_scale",)
    length_scale: Any
    length_scale_bounds: Bounds

    @abstractmethod
    def profile(self, squares: np.ndarray) -> None:
        """Replace each r^2 by the kernel's value."""

    @abstractmethod
    def slope(self, squares: np.ndarray, K: np.ndarray) -> np.ndarray:
        """-2 dk / d(r^2). Times a feature's term of r^2, it is the derivative in its log length scale."""

    def shape_gradients(self, squares: np.ndarray, K: np.ndarray) -> Iterator[np.ndarray]:
        """The derivatives in the free parameters that follow the length scales."""
        return iter(())

    def check_parameters(self) -> None:
        check_numbers(self, "length_scale")

    def work(self, X: Vectors, Y: Vectors) -> Work:
        return self._squares(X, Y).then(lambda rows, columns, tile: self.profile(tile))

    def diagonal(self, X: Vectors) -> np.ndarray:
        return np.ones(len(X))

    def gradients(self, X: Vectors, K: np.ndarray) -> Iterator[np.ndarray]:
        squares = compute(self._squares(X, X), symmetric=True)
        if self.is_free("length_scale"):
            slope = self.slope(squares, K)
            if np.size(self.length_scale) == 1:
                yield slope * squares
            else:
                yield from (slope * np.subtract.outer(x, x) ** 2 for x in self._centered(X).T)
        yield from self.shape_gradients(squares, K)

    def linearize_free(self, X: Vectors, memo: dict) -> Linearization:
        squares = pack(compute(self._squares(X, X), symmetric=True))
        K = squares.copy()
        self.profile(K)

        def contract(W: np.ndarray) -> np.ndarray:
            shape = [dot(W, gradient) for gradient in self.shape_gradients(squares, K)]
            if not self.is_free("length_scale"):
                return np.array(shape)
            W = W * self.slope(squares, K)
            scales = dot(W, squares) if np.size(self.length_scale) == 1 else _spread(W, self._centered(X))
            return np.append(scales, shape)

        return Linearization(K, contract)

    def typical(self, name: str, X: Vectors) -> Any:
        if name != "length_scale":
            return super().typical(name, X)
        return X.typical_distance(per_feature=np.size(self.length_scale) > 1)

    def is_stationary(self) -> bool:
        return True

    def _squares(self, X: Vectors, Y: Vectors) -> Work:
        self._check_widths(X, Y)
        return squared_distances(X.values, Y.values, self._per_feature("length_scale", X))

    def _centered(self, X: Vectors) -> np.ndarray:
        return (X.values - X.values.mean(axis=0)) / self._per_feature("length_scale", X)


def _spread(weights: np.ndarray, X: np.ndarray) -> np.ndarray:
    """For each feature, the weighted sum over pairs of (x - y)^2, by one matrix product."""
    W = unpack(weights)
    np.fill_diagonal(W, 0)
    degrees = W.sum(axis=0) + W.sum(axis=1)
    return (X * (degrees[:, None] * X - blas.dtrmm(2.0, W.T, X))).sum(axis=0)


class RBFKernel(DistanceKernel):
    """The Gaussian kernel, ``exp(-|x - y|^2 / 2 length_scale^2)``. A pair costs one pass over the features.

    Parameters
    ----------
    length_scale : float, or one for each feature
        With one for each feature, a Gaussian process learns which matter: automatic relevance
        determination (Rasmussen and Williams 2006, section 5.1).
    length_scale_bounds : (low, high), "fixed" or None
        Where a Gaussian process may search. None follows the scale of the data.

    Examples
    --------
    >>> np.log(RBFKernel([1, 2])([[0, 0]], [[1, 0], [0, 4]]))
    array([[-0.5, -2. ]])
    """

    def __init__(self, length_scale: Any = 1.0, length_scale_bounds: Bounds = None) -> None:
        self.length_scale = length_scale
        self.length_scale_bounds = length_scale_bounds

    @classmethod
    def from_gamma(cls, gamma: float) -> Self:
        """``exp(-gamma |x - y|^2)``, as scikit-learn's SVMs write it."""
        if not (isinstance(gamma, Real) and 0 < float(gamma) < np.inf):
            raise ValueError(f"{cls.__name__}: gamma must be a number above 0, not {gamma!r}.")
        return cls((2 * gamma) ** -0.5)

    def profile(self, squares: np.ndarray) -> None:
        gaussian(squares)

    def slope(self, squares: np.ndarray, K: np.ndarray) -> np.ndarray:
        return K


def gaussian(squares: np.ndarray) -> None:
    """Replace each r^2 by exp(-r^2 / 2)."""
    decay(np.atleast_2d(squares), 0.5)


class MaternKernel(DistanceKernel):
    """``2^(1 - nu) / Gamma(nu) s^nu K_nu(s)``, with ``s = sqrt(2 nu) |x - y| / length_scale``.

    Its functions are rougher than the Gaussian kernel's (Rasmussen and Williams 2006, equation 4.14).

    Parameters
    ----------
    length_scale, length_scale_bounds
        As in `RBFKernel`.
    nu : float, at most 30, or infinity
        The smoothness. 0.5, 1.5, 2.5 and infinity (the Gaussian kernel) need no Bessel function, and are
        far quicker.

    Examples
    --------
    >>> np.log(MaternKernel(nu=0.5)([[0, 0]], [[3, 4]]))
    array([[-5.]])
    """

    def __init__(
        self, length_scale: Any = 1.0, length_scale_bounds: Bounds = None, *, nu: float = 1.5
    ) -> None:
        self.length_scale = length_scale
        self.length_scale_bounds = length_scale_bounds
        self.nu = nu

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.nu != np.inf:
            check_number(self, "nu", high=30)

    def profile(self, squares: np.ndarray) -> None:
        if self.nu == np.inf:
            return gaussian(squares)
        s = self._argument(squares)
        if self.nu in (0.5, 1.5, 2.5):
            polynomial = 1 if self.nu == 0.5 else 1 + s if self.nu == 1.5 else 1 + s * (1 + s / 3)
            decay(np.atleast_2d(s), 1)
            np.multiply(polynomial, s, out=squares)
        else:
            squares[:] = self._bessel_term(self.nu, s, at_zero=1)

    def slope(self, squares: np.ndarray, K: np.ndarray) -> np.ndarray:
        if self.nu == np.inf:
            return K
        s = self._argument(squares)
        if self.nu == 1.5:
            return 3 * K / (1 + s)
        if self.nu == 2.5:
            return 5 * K * (1 + s) / (3 + s * (3 + s))
        if self.nu == 0.5:
            return K / np.where(s > 0, s, np.inf)
        return 2 * self.nu * self._bessel_term(self.nu - 1, s, at_zero=0)

    def _argument(self, squares: np.ndarray) -> np.ndarray:
        # Every value is 0 long before the cap, which keeps infinity out of the polynomials.
        return np.sqrt(2 * self.nu * np.minimum(squares, 1e12))

    def _bessel_term(self, order: float, s: np.ndarray, at_zero: float) -> np.ndarray:
        with np.errstate(all="ignore"):
            logs = (1 - self.nu) * np.log(2) - gammaln(self.nu) + order * np.log(s) - s
            values = np.exp(logs + np.log(kve(order, s)))
        return np.where(np.isfinite(values), values, at_zero)


class RationalQuadraticKernel(DistanceKernel):
    """``(1 + |x - y|^2 / 2 alpha length_scale^2)^-alpha``: a mixture of Gaussian kernels of many widths.

    See Rasmussen and Williams 2006, equation 4.19.

    Parameters
    ----------
    length_scale, length_scale_bounds
        As in `RBFKernel`.
    alpha : float
        The larger it is, the more alike the widths.
    alpha_bounds : (low, high), "fixed" or None
        Where a Gaussian process may search.

    Examples
    --------
    >>> RationalQuadraticKernel()([[0, 0]], [[1, 1]])
    array([[0.5]])
    """

    continuous = ("length_scale", "alpha")

    def __init__(
        self,
        length_scale: Any = 1.0,
        alpha: float = 1.0,
        *,
        length_scale_bounds: Bounds = None,
        alpha_bounds: Bounds = None,
    ) -> None:
        self.length_scale = length_scale
        self.alpha = alpha
        self.length_scale_bounds = length_scale_bounds
        self.alpha_bounds = alpha_bounds

    def check_parameters(self) -> None:
        super().check_parameters()
        check_number(self, "alpha", high=1e300)

    def profile(self, squares: np.ndarray) -> None:
        np.log1p(squares / (2 * self.alpha), out=squares)
        squares *= 2 * self.alpha
        gaussian(squares)

    def slope(self, squares: np.ndarray, K: np.ndarray) -> np.ndarray:
        return K / (1 + squares / (2 * self.alpha))

    def shape_gradients(self, squares: np.ndarray, K: np.ndarray) -> Iterator[np.ndarray]:
        if self.is_free("alpha"):
            ratio = squares / (2 * self.alpha)
            yield self.alpha * K * (ratio / (1 + ratio) - np.log1p(ratio))
