"""Choosing a ridge penalty by leave-one-out, with one factorisation for all candidates.

Each row counts by its `weights` in the fit, and by its `scores` in the leave-one-out error.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal, lapack
from sklearn.utils import gen_batches

from strucker._ext.factorizations import reflect, tridiagonalize
from strucker._ext.simd.bidiagonal import WIDTH, add_squares

_RELATIVE_ALPHAS = np.logspace(3, -9, 97)  # of the mean self value
_TIE = 1.001  # of errors within this factor of the least, the largest alpha wins
_HELD_OUT = 4000  # rows whose errors judge a layer. Each costs twice as much as fitting it.
_STRIP, _GROUP = 256, 128  # columns of Q at a time, and reflections


def fit_dual(
    K: np.ndarray, targets: np.ndarray, weights: np.ndarray, scores: np.ndarray, centered: bool
) -> tuple[float, np.ndarray]:
    """The best alpha, and (K + alpha I)^-1 targets. Both come scaled by the roots of the weights.

    With A that inverse, the residual of item i when it is left out is (A y)_i / A_ii. It overwrites K.
    """
    inverses = _Inverses(K)
    diagonals = inverses.diagonals()
    # Leaving an item out also moves the mean, by this multiple of its target.
    others = weights.sum() - weights
    moves = centered * np.sqrt(weights) / np.where(others > 0, others, np.inf)
    drift = moves * inverses.times(np.sqrt(weights))
    residuals = ((inverses.times(y) + y * drift) / diagonals for y in targets.T)
    errors = sum(np.einsum("ai,ai,i->a", own, own, scores / weights) for own in residuals)
    best = np.argmax(errors <= _TIE * np.min(errors))
    return float(inverses.alphas[best]), np.vstack([inverses.times(y, [best]) for y in targets.T]).T


class _Inverses:
    """(K + alpha I)^-1 = Q (T + alpha I)^-1 Q', where T is tridiagonal. Results have a row for each alpha.

    Eigenvectors would do too, but they take longer to find, and three times the memory.
    """

    def __init__(self, K: np.ndarray) -> None:
        size = np.abs(K.diagonal()).mean() or 1
        beside, self._joints, self._reflections = np.zeros(len(K)), np.zeros((len(K), _GROUP)), K
        tridiagonalize(K, beside, self._joints)
        unit = K.diagonal() / size, beside[:-1] / size
        lowest = eigvalsh_tridiagonal(*unit, select="i", select_range=(0, 0))[0]
        # Staying clear of an indefinite kernel's negative eigenvalues keeps every candidate well posed.
        self.alphas = size * (_RELATIVE_ALPHAS - 2 * min(lowest, 0))
        # All the T + alpha I, one after another, are one tridiagonal matrix. Its factors are L D L'.
        shifted = np.add.outer(self.alphas, K.diagonal())
        pivots, multipliers, _ = lapack.dpttrf(shifted.ravel(), np.tile(beside, len(shifted))[:-1])
        self._pivots = pivots.reshape(shifted.shape)
        self._multipliers = np.append(0, multipliers).reshape(shifted.shape)

    def times(self, vector: np.ndarray, which: Any = slice(None)) -> np.ndarray:
        rotated, pivots = self._rotated(np.array([vector]), transposed=True), self._pivots[which]
        multipliers = self._multipliers[which].ravel()[1:] if pivots.size > 1 else [0]
        solved, _ = lapack.dpttrs(pivots.ravel(), multipliers, np.tile(rotated, len(pivots)).T)
        return self._rotated(solved.reshape(pivots.shape))

    def diagonals(self) -> np.ndarray:
        """Entry i is |D^-1/2 L^-1 q|^2 for row i of Q, whose columns are made as they are needed."""
        count, n = self._pivots.shape
        multipliers, weights, last, sums = np.zeros((4, n, count + -count % WIDTH))
        multipliers[:, :count], weights[:, :count] = self._multipliers.T, 1 / self._pivots.T
        for strip in gen_batches(n, _STRIP):
            columns = np.eye(strip.stop - strip.start, n, strip.start)
            reflect(self._reflections, self._joints, strip.stop - 1, False, columns)
            add_squares(columns, multipliers[strip], weights[strip], last, sums)
        return sums[:, :count].T

    def _rotated(self, rows: np.ndarray, transposed: bool = False) -> np.ndarray:
        reflect(self._reflections, self._joints, len(self._joints) - 1, transposed, rows)
        return rows


class Layer(NamedTuple):
    error: float
    alpha: float
    coefficients: np.ndarray
    intercepts: np.ndarray


def fit_layer(
    features: np.ndarray, targets: np.ndarray, weights: np.ndarray, scores: np.ndarray, alphas: Any
) -> Layer:
    """The ridge regression with the least leave-one-out error. It overwrites `features`.

    One eigendecomposition serves every alpha, which is many times quicker than scikit-learn's `RidgeCV`.
    """
    shares, roots = weights / weights.sum(), np.sqrt(weights)[:, None]
    center, mean = shares @ features, shares @ targets
    features -= center
    features *= roots
    targets = roots * (targets - mean)
    eigenvalues, vectors = np.linalg.eigh(features.T @ features)
    inverses = 1 / np.add.outer(np.maximum(eigenvalues, 1e-14 * eigenvalues[-1]), alphas)
    projections = vectors.T @ (features.T @ targets)
    held_out = np.random.default_rng(0).permutation(len(features))[:_HELD_OUT]
    rotated = features[held_out] @ vectors
    # What is left of each item's own pull on its fitted value, the intercept's included.
    slack = np.maximum(1 - shares[held_out, None] - np.square(rotated) @ inverses, 1e-12)
    errors = sum(
        (scores / weights)[held_out]
        @ ((y[:, None] - rotated @ (inverses * projection[:, None])) / slack) ** 2
        for y, projection in zip(targets[held_out].T, projections.T, strict=True)
    )
    best = np.argmin(errors)
    coefficients = (vectors @ (inverses[:, [best]] * projections)).T
    return Layer(np.min(errors), float(alphas[best]), coefficients, mean - coefficients @ center)
