"""The approximate marginal likelihood of class labels (Rasmussen and Williams 2006, section 5.5)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.linalg import blas
from scipy.special import expit

from strucker.models.gp.evidence import Evidence, Expansion, Prior
from strucker.models.gp.linalg import invert
from strucker.models.gp.sites import Posterior, expectation_propagation, laplace, times

BIAS_VARIANCE = 4.0  # of the latent mean, which is integrated out
_ROUGH, _FINE = 1e-3, 1e-6  # how far the sites may still move, during the search and at its end


class BernoulliEvidence(Evidence):
    """A latent function for each row of `signs`. The strength is the log of their mean variance."""

    bounds = np.log(1e-4), np.log(1e4)
    starts = (np.log(4.0),)

    def __init__(self, signs: np.ndarray, inference: str) -> None:
        self.signs, self.inference = signs, inference
        self.approximate = laplace if inference == "laplace" else expectation_propagation
        self._starts: list[Any] = [None] * len(signs)

    def on(self, rows: np.ndarray) -> "BernoulliEvidence":
        """That of some rows, in order. For all of them it is this one, which keeps its starts."""
        is_whole = len(rows) == self.signs.shape[1]
        return self if is_whole else BernoulliEvidence(self.signs[:, rows], self.inference)

    def posteriors(self, K: np.ndarray, tolerance: float = _FINE) -> Iterator[Posterior]:
        """Each starts where the last for the same function ended."""
        for index, signs in enumerate(self.signs):
            posterior = self.approximate(K, signs, self._starts[index], tolerance)
            self._starts[index] = posterior._replace(factor=np.empty(0))
            yield posterior

    def value(self, prior: Prior, strength: float) -> float:
        K = np.exp(strength) / prior.size * prior.values + BIAS_VARIANCE
        return sum(posterior.log_likelihood for posterior in self.posteriors(K, _ROUGH))

    def expand(self, prior: Prior, strength: float) -> Expansion:
        amplitude = np.exp(strength) / prior.size
        K = amplitude * prior.values + BIAS_VARIANCE
        value, total, vectors = 0.0, None, []
        for posterior in self.posteriors(K, _ROUGH):
            precision, right = self._differentiate(K, posterior)
            value += posterior.log_likelihood
            total = precision if total is None else np.add(total, precision, out=total)
            vectors.append((posterior.coefficients, right))
        left, right = np.sqrt(amplitude) * np.transpose(vectors, (1, 2, 0))
        assert total is not None
        total *= amplitude / len(vectors)
        return Expansion(value, total, left, right)

    def _differentiate(self, K: np.ndarray, posterior: Posterior) -> tuple[np.ndarray, np.ndarray]:
        """The precision and the right-hand vector of `Expansion`. It overwrites the factor."""
        precision, roots = invert(posterior.factor), np.sqrt(posterior.sites.precisions)
        explained = 1 - precision.diagonal()
        precision *= roots
        precision *= roots[:, None]
        if self.approximate is not laplace:
            return precision, posterior.coefficients
        # The mode moves with K, and the curvature with the mode (their equations 5.23 and 5.24).
        pull = explained * (2 * expit(times(K, posterior.coefficients)) - 1)
        return precision, posterior.coefficients + pull - blas.dsymv(1.0, precision.T, times(K, pull))
