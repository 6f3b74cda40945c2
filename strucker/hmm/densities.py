"""Gaussian densities, one for each hidden state or mixture component."""

from abc import abstractmethod
from typing import Any

import numpy as np

from strucker._ext.simd.gaussians import squared_distances, weighted_moments
from strucker.data.ragged import row_sums
from strucker.hmm.base import checked_array
from strucker.hmm.chain import Emissions
from strucker.hmm.markov import Emitter


class Gaussians(Emitter):
    """The Fisher scores are in the means, then the log variances. Correlations stay as they are."""

    bytes_per_state = 24  # a log density, its share of the largest, and a count

    def __init__(self, means: np.ndarray, variances: np.ndarray, log_determinants: np.ndarray) -> None:
        self.means, self.variances, self.n_parameters = means, variances, 2 * means.size
        self._log_peaks = -(log_determinants + means.shape[1] * np.log(2 * np.pi)) / 2

    def emissions(self, values: np.ndarray) -> Emissions:
        table = self._distances(values)
        table *= -0.5
        table += self._log_peaks
        return Emissions(table)

    def score_units(self) -> np.ndarray:
        return np.concatenate([np.sqrt(self.variances).ravel(), np.ones(self.variances.size)])

    @abstractmethod
    def _distances(self, values: np.ndarray) -> np.ndarray: ...


class DiagonalGaussians(Gaussians):
    def __init__(self, means: np.ndarray, variances: np.ndarray) -> None:
        super().__init__(means, variances, np.log(variances).sum(axis=1))
        self.seconds_per_position = 5e-10 * means.size + 1e-8 * len(means) + 3e-8

    def statistics(self, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """For each state: its weight, and the weighted sums of (x - mean) and of its square."""
        return self._moments(values, np.array([0, len(values)]), counts)[0]

    def gradient(self, values: np.ndarray, offsets: np.ndarray, counts: np.ndarray) -> np.ndarray:
        moments = self._moments(values, offsets, counts.reshape(-1, len(self.means)))
        weights, first, second = np.split(moments, [1, 1 + self.means.shape[1]], axis=2)
        parts = [first / self.variances, (second / self.variances - weights) / 2]
        return np.stack(parts, axis=1).reshape(len(moments), 2 * self.means.size)

    def _distances(self, values: np.ndarray) -> np.ndarray:
        distances = np.empty((len(values), len(self.means)))
        squared_distances(values, self.means, 1 / np.sqrt(self.variances), distances)
        return distances

    def _moments(self, values: np.ndarray, offsets: np.ndarray, posteriors: np.ndarray) -> np.ndarray:
        moments = np.zeros((len(offsets) - 1, len(self.means), 1 + 2 * self.means.shape[1]))
        weighted_moments(values, offsets, self.means, posteriors, moments)
        return moments


class FullGaussians(Gaussians):
    def __init__(self, means: np.ndarray, covariances: np.ndarray) -> None:
        factors = np.linalg.cholesky(covariances)
        log_determinants = 2 * np.log(np.linalg.diagonal(factors)).sum(axis=1)
        super().__init__(means, np.linalg.diagonal(covariances), log_determinants)
        self._whiteners, self.n_parameters = np.linalg.inv(factors), means.size + covariances.size
        self.seconds_per_position = 2e-10 * covariances.size + 5e-9 * means.size + 3e-8 * len(means)

    def statistics(self, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """For each state: its weight, and the weighted sums of (x - mean) and of its outer product."""
        rows = []
        for mean, weights in zip(self.means, counts.T, strict=True):
            centered = values - mean
            scatter = (centered.T * weights) @ centered
            rows.append(np.concatenate([[weights.sum()], weights @ centered, scatter.ravel()]))
        return np.array(rows)

    def gradient(self, values: np.ndarray, offsets: np.ndarray, counts: np.ndarray) -> np.ndarray:
        gradient = np.empty((len(offsets) - 1, 2, *self.means.shape))
        for state, whitener in enumerate(self._whiteners):
            centered, weights = values - self.means[state], counts[..., state].reshape(-1, 1)
            pull = centered @ (whitener.T @ whitener) * weights
            gradient[:, 0, state] = row_sums(pull, offsets)
            gradient[:, 1, state] = row_sums(pull * centered - weights, offsets) / 2
        return gradient.reshape(len(gradient), 2 * self.means.size)

    def _distances(self, values: np.ndarray) -> np.ndarray:
        whitened = ((values - mean) @ rows.T for mean, rows in zip(self.means, self._whiteners, strict=True))
        return np.stack([np.einsum("ij,ij->i", part, part) for part in whitened], axis=1)


def checked_gaussians(means: Any, covariances: Any, n_states: int) -> Gaussians:
    """`covariances` has variances or a matrix for each state."""
    width = np.shape(means)[-1] if np.ndim(means) else 1
    means = checked_array(means, "means_", (n_states, width))
    covariances = checked_array(covariances, "covars_", means.shape, (*means.shape, width))
    if covariances.ndim == 2 and covariances.min() > 0:
        return DiagonalGaussians(means, covariances)
    if covariances.ndim == 3 and np.allclose(covariances, covariances.mT, atol=1e-6 * covariances.max()):
        try:
            return FullGaussians(means, covariances)
        except np.linalg.LinAlgError:
            pass
    raise ValueError("covars_ must hold positive variances, or symmetric, positive definite matrices.")
