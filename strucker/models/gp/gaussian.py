"""The marginal likelihood of targets with Gaussian noise (Rasmussen and Williams 2006, section 5.4.1)."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from strucker.models.gp.evidence import Evidence, Expansion, Prior
from strucker.models.gp.linalg import factorize, inverse_diagonal, invert, log_determinant, solve
from strucker.models.products import matmul

_CLEANEST = np.log(1e10)  # of signal over noise
# Where the data cannot tell little noise from none, the likeliest is none, and a repeated measurement would
# get an interval of width zero. A penalty keeps off that edge, at a cost of about this much log likelihood.
_CAUTION = 0.1


class Solution(NamedTuple):
    """Target t is Gaussian, with mean `mean[t]` and covariance `amplitude[t] * (K + ridge I)`."""

    factor: np.ndarray  # of K + ridge I
    ridge: float
    mean: np.ndarray
    amplitude: np.ndarray
    coefficients: np.ndarray  # (K + ridge I)^-1 (Y - mean)
    log_likelihood: float


def condition(
    factor: np.ndarray, ridge: float, Y: np.ndarray, mean: np.ndarray | None, amplitude: np.ndarray | None
) -> Solution:
    """Solve for the columns of Y. A mean or an amplitude of None takes its likeliest value."""
    if mean is None:
        weights, center = solve(factor, np.ones(len(Y))), Y.mean(axis=0)
        mean = center + matmul(weights, Y - center) / weights.sum()
    coefficients = solve(factor, Y - mean)
    misfit = np.einsum("ij,ij->j", Y - mean, coefficients)
    if amplitude is None:
        # A constant target would have none at all.
        floor = np.where(mean, 1e-12 * mean, 1e-100) ** 2 / np.exp(log_determinant(factor) / len(Y))
        amplitude = np.maximum(misfit / len(Y), floor)
    terms = misfit / amplitude + len(Y) * np.log(2 * np.pi * amplitude) + log_determinant(factor)
    return Solution(factor, ridge, mean, amplitude, coefficients, -float(terms.sum()) / 2)


def calibrated_amplitude(solution: Solution) -> np.ndarray:
    """Widen the variances where the leave-one-out errors show them to be too small, beyond chance.

    The likeliest variance is right only if the model is. The leave-one-out estimate is right on average
    even if it is not, but noisier, so it steps in only then.
    """
    squares = solution.coefficients**2 / inverse_diagonal(solution.factor)[:, None]
    ratios = squares.mean(axis=0) / solution.amplitude
    is_overconfident = ratios > 1 + 2 * np.sqrt(2 / len(squares))
    return solution.amplitude * np.where(is_overconfident, ratios, 1)


class GaussianEvidence(Evidence):
    """The strength is the ratio of signal to noise. The mean follows in closed form, and so does the
    amplitude unless the noise is given."""

    def __init__(self, Y: np.ndarray, noise_variance: float | None) -> None:
        self.Y, self.noise_variance = Y, noise_variance
        self.bounds, self.starts = (np.log(1e-6), _CLEANEST), list(np.log([10, 300, 1e5, 1e8]))
        if noise_variance is None:
            return
        variance = Y.var(axis=0).mean()
        if noise_variance <= 1e-8 * variance:  # no more than jitter, and it must not hold the amplitude down
            self.noise_variance, self.bounds, self.starts = None, (_CLEANEST, _CLEANEST), [_CLEANEST]
        else:
            usual = np.log(variance / noise_variance or 1)
            self.bounds, self.starts = (usual + np.log(1e-6), np.log(1e12)), [usual]

    @staticmethod
    def conditioned(prior: Any, ridge: float, Y: np.ndarray, mean: Any, amplitude: Any) -> Solution:
        return condition(*factorize(prior.values, ridge, prior.size), Y, mean, amplitude)

    def solution(self, prior: Any, strength: float) -> Solution:
        ridge = prior.size / np.exp(strength)
        amplitude = np.full(self.Y.shape[1], self.noise_variance / ridge) if self.noise_variance else None
        return self.conditioned(prior, ridge, self.Y, None, amplitude)

    def value(self, prior: Any, strength: float) -> float:
        return self.solution(prior, strength).log_likelihood + self._penalty(strength)[0]

    def expand(self, prior: Prior, strength: float) -> Expansion:
        solution = self.solution(prior, strength)
        scaled = solution.coefficients / np.sqrt(solution.amplitude)
        noise = None if self.noise_variance else solution.ridge
        penalty, slope = self._penalty(strength)
        value = solution.log_likelihood + penalty
        return Expansion(value, invert(solution.factor), scaled, scaled, noise, slope)

    def _penalty(self, strength: float) -> tuple[float, float]:
        weight = 0 if self.noise_variance else -_CAUTION
        return weight * np.logaddexp(0, strength), weight * expit(strength)
