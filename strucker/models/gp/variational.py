"""The lower bound of Titsias (2009) on the marginal likelihood of a regression with inducing items.

It is the likelihood under the covariance Q + ridge I, less tr(K - Q) / 2 ridge, where Q = K_nm K_mm^-1 K_mn.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.utils import gen_batches

from strucker.engine.triangles import pack, unpack
from strucker.kernels.base import Kernel
from strucker.models.gp.evidence import Prior
from strucker.models.gp.gaussian import GaussianEvidence, Solution, condition
from strucker.models.gp.linalg import solve
from strucker.models.gp.low_rank import LowRank
from strucker.models.products import matmul

_LEAST_ROWS = 200  # in a strip, or the calls would cost more than the values


class Slopes(NamedTuple):
    """What `Expansion` is to an exact search: the bound, with its derivatives in F and the diagonal of K."""

    value: float
    slope: float
    features: np.ndarray
    diagonal: float

    def weights(self) -> "Slopes":
        return self


class InducingPrior(Prior):
    """The prior as inducing items see it, which is `covariance`.

    Kernels differentiate square matrices only, so each strip of items is joined to the inducing ones.
    """

    terms = None

    def __init__(self, kernel: Kernel, items: Any, inducing: np.ndarray) -> None:
        self.kernel, self.items, self.theta = kernel, items, kernel.theta
        self._rank = len(inducing)
        self._strips = list(gen_batches(len(items), max(self._rank, _LEAST_ROWS)))
        self._joined = [(items[np.r_[inducing, rows]], dict[Any, Any]()) for rows in self._strips]
        self._update()

    def gradient(self, slopes: Any) -> np.ndarray:
        """In theta, with the size of the kernel held, and then in the log of that size."""
        K, rank = self.covariance, self._rank

        def unwhiten(B: np.ndarray) -> np.ndarray:
            return solve_triangular(K.root, B.T, lower=True, trans="T", check_finite=False).T

        turns = matmul(K.features.T, slopes.features)
        overall = turns.trace() / 2 + slopes.diagonal * K.own.sum()
        inner = -unwhiten(unwhiten(turns).T)
        inner[np.diag_indices(rank)] /= 2  # every other entry stands for two
        gradient = np.zeros(len(self.theta))
        for rows, contract in zip(self._strips, self._contractions, strict=True):
            W = np.eye(rank + rows.stop - rows.start) * (slopes.diagonal - overall / K.size / len(K.own))
            W[:rank, :rank] = 0 if rows.start else inner
            W[rank:, :rank] = unwhiten(slopes.features[rows])
            gradient += contract(pack(W))
        return np.append(gradient, overall)

    def _update(self) -> None:
        rank, self._contractions = self._rank, list[Any]()
        cross, own = np.empty((len(self.items), rank)), np.empty(len(self.items))
        for rows, (batch, memo) in zip(self._strips, self._joined, strict=True):
            matrix = self.kernel.linearize(batch, memo)
            K = unpack(matrix.values)
            cross[rows], own[rows] = K[rank:, :rank], K.diagonal()[rank:]
            self._contractions.append(matrix.contract)
        self.covariance = LowRank.of(K[:rank, :rank], cross, own)
        self.size = self.covariance.size


class VariationalBound(GaussianEvidence):
    """Its prior is an `InducingPrior` or, where the kernel is fixed, just a `LowRank`."""

    @staticmethod
    def conditioned(prior: Any, ridge: float, Y: np.ndarray, mean: Any, amplitude: Any) -> Solution:
        K = getattr(prior, "covariance", prior)
        solution = condition(K.with_noise(ridge), ridge, Y, mean, amplitude)
        penalty = Y.shape[1] * K.residuals.sum() / (2 * ridge)
        return solution._replace(log_likelihood=float(solution.log_likelihood - penalty))

    def expand(self, prior: Any, strength: float) -> Any:
        solution: Any = self.solution(prior, strength)
        F, factor, weight = prior.covariance.features, solution.factor, self.Y.shape[1] / solution.ridge
        scales = np.sqrt(solution.amplitude)
        slopes = matmul(F, weight * solve(factor.inner, factor.information))
        slopes += matmul(solution.coefficients / scales, (factor.weights(self.Y - solution.mean) / scales).T)
        penalty, slope = self._penalty(strength)
        return Slopes(solution.log_likelihood + penalty, slope, slopes, -weight / 2)
