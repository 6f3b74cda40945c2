"""Kernel ridge regression."""

from typing import Any, Self

import numpy as np
from scipy.linalg import cho_solve, lstsq
from sklearn.base import MultiOutputMixin, RegressorMixin

from strucker._ext.factorizations import cholesky
from strucker._ext.simd.tiles import mirror
from strucker._parameters import check_choice, check_number
from strucker.engine.memory import INDUCING, check_matrix
from strucker.models.base import ExpansionModel
from strucker.models.copies import compact, first_equal, merged
from strucker.models.penalties import fit_dual
from strucker.models.targets import check_values, check_weights


class KernelRidge(MultiOutputMixin, RegressorMixin, ExpansionModel):
    """Predicts m + k(x, X) (K + alpha I)^-1 (y - m), where m is the mean of y. Fitting takes cubic time.

    Parameters
    ----------
    kernel : kernel, "precomputed" or None
    alpha : "loo" or float
        The penalty. "loo" takes the largest whose squared leave-one-out error is within 0.1% of the least.
        Copies of a row are left out together, and their error counts once.
    fit_intercept : bool
        False sets m to 0, as `sklearn.kernel_ridge.KernelRidge` does.

    Attributes
    ----------
    alpha_ : float
    dual_coef_, intercept_ : array
    support_ : array
        The training items that `dual_coef_` refers to: all that have weight.

    Examples
    --------
    K + I is twice the identity, so each target is drawn halfway to the mean.

    >>> from strucker import SpectrumKernel
    >>> KernelRidge(SpectrumKernel("dna", k=1), alpha=1).fit(["AA", "GG"], [0, 4]).predict(["A", "G", "T"])
    array([1., 3., 2.])
    """

    _remedy = INDUCING

    def __init__(self, kernel: Any = None, alpha: Any = "loo", *, fit_intercept: bool = True) -> None:
        self.kernel = kernel
        self.alpha = alpha
        self.fit_intercept = fit_intercept

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the items X and their targets y."""
        is_tuned = isinstance(self.alpha, str)
        check_choice(self, "alpha", ["loo"]) if is_tuned else check_number(self, "alpha", allow_zero=True)
        check_choice(self, "fit_intercept", (True, False))
        y = check_values(self, y, multi_output=True)
        weights = check_weights(sample_weight, y)
        items = self._fit_kernel(X, y)
        self.support_ = np.flatnonzero(weights)
        if len(self.support_) < len(items):
            items, y, weights = items[self.support_], y[self.support_], weights[self.support_]
        self.intercept_ = np.average(y, axis=0, weights=weights) * self.fit_intercept
        solve = self._solve_best if is_tuned else self._solve
        self.alpha_, coefficients = solve(items, (y - self.intercept_).reshape(len(y), -1), weights)
        self.dual_coef_ = coefficients.reshape(y.shape)
        self._keep(items)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The predicted target of each item."""
        return self._decisions(X).reshape(-1, *self.dual_coef_.shape[1:])

    def _coefficients(self) -> np.ndarray:
        return self.dual_coef_.reshape(len(self.support_), -1)

    def _solve(self, items: Any, y: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
        K, targets = _weighted(self.kernel_(items), y, weights)
        diagonal = K.diagonal() + self.alpha
        np.fill_diagonal(K, diagonal)
        if self.alpha > 1e-13 * diagonal.sum() and cholesky(K):
            solution = cho_solve((K.T, False), targets, check_finite=False)
        else:  # singular or indefinite. The upper triangle is untouched.
            check_matrix(len(K), len(K), remedy="A larger alpha needs no second one.")
            mirror(K.T, 0, len(K), 0, len(K))
            np.fill_diagonal(K, diagonal)
            solution = lstsq(K.T, targets, len(K) * np.finfo(float).eps, overwrite_a=True)[0]
        return float(self.alpha), np.sqrt(weights)[:, None] * solution

    def _solve_best(self, items: Any, y: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
        firsts = first_equal(K := self.kernel_(items))
        rows, totals = merged(firsts, y, weights)
        K, targets = _weighted(compact(K, rows, rows), y[rows], totals)
        alpha, solution = fit_dual(K, targets, totals, weights[rows], self.fit_intercept)
        # Equal items share one coefficient. With unequal targets, their own would be huge and cancel.
        shared = np.zeros(y.shape)
        np.add.at(shared, firsts[rows], np.sqrt(totals)[:, None] * solution)
        return alpha, shared[firsts] * (weights / np.bincount(firsts, weights)[firsts])[:, None]


def _weighted(K: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same problem without weights. It overwrites K."""
    roots = np.sqrt(weights)[:, None]
    if (weights != 1).any():
        K *= roots
        K *= roots.T
    return K, roots * y
