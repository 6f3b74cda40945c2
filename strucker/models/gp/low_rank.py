"""A covariance as it is seen through m inducing items. Nothing here takes more than time n m^2."""

from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import eigh, qr, solve_triangular
from sklearn.utils import gen_batches

from strucker.engine.triangles import pack
from strucker.kernels.base import Kernel
from strucker.models.gp import linalg, sites
from strucker.models.gp.linalg import IndefiniteError, check_definite, factorize, whiten
from strucker.models.landmarks import pivoted_landmarks
from strucker.models.products import column_products, matmul

_JITTER = 1e-9  # of the kernel's values. It is noise on the inducing values, so bounds stay bounds.
_ROWS = 4096  # of the features at a time, so that no temporary is as large as they are


class LowRank:
    """F F' + diag(residuals), where F = K_nm L^-T and L L' = K_mm. Its diagonal is that of K."""

    def __init__(self, root: np.ndarray, features: np.ndarray, own: np.ndarray) -> None:
        self.root, self.features, self.own = root, features, own
        self.size = float(own.mean()) or 1.0
        self.residuals = np.maximum(own - np.einsum("ij,ij->i", features, features), 0)

    @classmethod
    def of(cls, inner: np.ndarray, cross: np.ndarray, own: np.ndarray) -> Self:
        """From K_mm, K_nm and the diagonal of K."""
        root = _root(inner)
        return cls(root, whiten(root, cross.T).T, own)

    @classmethod
    def chosen(cls, kernel: Kernel, items: Any, count: int, random: Any) -> tuple[np.ndarray, Self]:
        """Inducing items by pivoted Cholesky, which shrinks the residuals that the bound penalises."""
        indices, projection, features = pivoted_landmarks(kernel, items, count, random)
        own = kernel.diag(items)
        if features is not None:
            return indices, cls(whiten(projection.T, np.eye(len(indices))), features, own)
        inner = kernel(items[indices])  # it is zero, or indefinite, perhaps only through rounding
        check_definite(pack(inner))
        found = cls.of(inner, kernel(items, items[indices]), own)
        if (np.vecdot(found.features, found.features) > own + 0.01 * found.size).any():
            raise IndefiniteError
        return indices, found

    def on(self, rows: np.ndarray) -> "LowRank":
        """That of some rows, in order."""
        return self if len(rows) == len(self.own) else LowRank(self.root, self.features[rows], self.own[rows])

    def scaled(self, amplitude: float, bias: float) -> "LowRank":
        """That of amplitude x K + bias."""
        root = _root(amplitude * column_products(self.root.T) + bias)
        features = matmul(self.features, whiten(root, amplitude * self.root).T)
        features += whiten(root, np.full(len(root), bias))
        return LowRank(root, features, amplitude * self.own + bias)

    @cached_property
    def products(self) -> np.ndarray:
        return column_products(self.features)

    def with_noise(self, ridge: float) -> "Woodbury":
        """F F' + ridge I, without the residuals."""
        ones = np.ones(len(self.own))
        return Woodbury.of(self.features, ones, ridge * ones, self.products / ridge)

    def predictor(self, weights: np.ndarray, factor: "Woodbury") -> tuple[np.ndarray, np.ndarray]:
        """The coefficients and the factor that predict from the inducing items as an exact model does.

        With k a query's values against those items and H the information, the data explain
        k' L^-T (I + H^-1)^-1 L^-1 k of its variance.
        """
        values, vectors = eigh(factor.information, check_finite=False, driver="evd")
        values = np.maximum(values, max(1e-16 * values[-1], 1e-100))
        widening = qr((vectors * np.sqrt(1 + 1 / values)).T, mode="r", check_finite=False)[0].T
        return solve_triangular(self.root, weights, lower=True, trans="T"), matmul(widening.T, self.root.T).T


class Woodbury(NamedTuple):
    """Stands for the Cholesky factor of diag(diagonal) + S F F' S, where S = diag(scales)."""

    features: np.ndarray
    scales: np.ndarray
    diagonal: np.ndarray
    information: np.ndarray  # H = F' diag(scales^2 / diagonal) F
    inner: np.ndarray  # the factor of I + H

    @classmethod
    def of(cls, features: np.ndarray, scales: np.ndarray, diagonal: np.ndarray, H: np.ndarray) -> "Woodbury":
        return cls(features, scales, diagonal, H, factorize(pack(H), 1.0, H.diagonal().max())[0])

    def weights(self, B: np.ndarray) -> np.ndarray:
        """F' S times `solve(B)`, without the cancellation."""
        return linalg.solve(self.inner, matmul(self.features.T, (B.T * (self.scales / self.diagonal)).T))


@linalg.solve.register
def _solve(factor: Woodbury, B: np.ndarray) -> np.ndarray:
    return ((B.T - factor.scales * matmul(factor.features, factor.weights(B)).T) / factor.diagonal).T


@linalg.inverse_diagonal.register
def _inverse_diagonal(factor: Woodbury) -> np.ndarray:
    blocks = (whiten(factor.inner, factor.features[rows].T) for rows in _strips(factor.features))
    squares = np.concatenate([np.einsum("ij,ij->j", block, block) for block in blocks])
    return np.maximum(1 - squares * factor.scales**2 / factor.diagonal, 1e-16) / factor.diagonal


@linalg.log_determinant.register
def _log_determinant(factor: Woodbury) -> float:
    return float(np.log(factor.diagonal).sum()) + linalg.log_determinant(factor.inner)


@sites.times.register
def _times(K: LowRank, vector: np.ndarray) -> np.ndarray:
    return matmul(K.features, matmul(vector, K.features)) + K.residuals * vector


@sites.variances_of.register
def _variances_of(K: LowRank) -> np.ndarray:
    return K.own


@sites.site_factor.register
def _site_factor(K: LowRank, precisions: np.ndarray) -> Any:
    diagonal = 1 + precisions * K.residuals
    roots = np.sqrt(precisions / diagonal)[:, None]
    blocks = (roots[rows] * K.features[rows] for rows in _strips(K.features))
    information: Any = sum(map(column_products, blocks))
    return Woodbury.of(K.features, np.sqrt(precisions), diagonal, information)


def _root(K: np.ndarray) -> np.ndarray:
    size = K.diagonal().mean() or 1
    return factorize(pack(K), _JITTER * size, size)[0]


def _strips(features: np.ndarray) -> Any:
    return gen_batches(len(features), _ROWS)
