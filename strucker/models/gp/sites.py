"""Gaussian approximations to the posterior of a binary classifier (Rasmussen and Williams 2006, chapter 3).

Both methods put a site exp(shift f - precision f^2 / 2) in the place of each item's likelihood. `K` is a
triangle or a `LowRank`, and `signs` holds the labels as -1 and 1.
"""

import warnings
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_expit, log_ndtr
from sklearn.exceptions import ConvergenceWarning

from strucker._ext.factorizations import cholesky
from strucker.engine import triangles
from strucker.engine.triangles import diagonal_of, unpack
from strucker.models.gp.linalg import IndefiniteError, inverse_diagonal, log_determinant, solve
from strucker.models.products import matmul

_MAX_ROUNDS = 200


class Sites(NamedTuple):
    precisions: np.ndarray
    shifts: np.ndarray


class Posterior(NamedTuple):
    sites: Sites
    factor: np.ndarray  # of B = I + R K R, where R holds the roots of the precisions
    coefficients: np.ndarray  # K times these is the latent mean
    log_likelihood: float


def laplace(K: np.ndarray, signs: np.ndarray, start: Posterior | None, tolerance: float) -> Posterior:
    """The mode under a logistic likelihood, by Newton's method (their algorithm 3.1) with step halving."""

    def height(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        latent = times(K, coefficients)
        return log_expit(signs * latent).sum() - matmul(coefficients, latent) / 2, latent

    guesses = [np.zeros(len(signs))] + ([start.coefficients] if start else [])
    coefficients = max(guesses, key=lambda guess: height(guess)[0])
    value, latent = height(coefficients)
    for _ in range(_MAX_ROUNDS):
        precisions = _floored(expit(latent) * expit(-latent), K)
        sites = Sites(precisions, precisions * latent + signs * expit(-signs * latent))
        factor = site_factor(K, precisions)
        step = _coefficients(factor, sites) - coefficients
        moved = height(coefficients + step)
        while moved[0] < value - 1e-12 * abs(value):
            step /= 2
            moved = height(coefficients + step)
        change, coefficients, (value, latent) = np.abs(moved[1] - latent).max(), coefficients + step, moved
        if change < tolerance:
            break
    else:
        _warn_unfinished()
    return Posterior(sites, factor, coefficients, value - log_determinant(factor) / 2)


def expectation_propagation(
    K: np.ndarray, signs: np.ndarray, start: Posterior | None, tolerance: float
) -> Posterior:
    """Matches moments under a probit likelihood. All sites move at once, so a round is one factorisation."""
    sites = start.sites if start else _matched(signs, np.zeros(len(signs)), np.zeros(len(signs)))
    damping, last_change = 1.0, np.inf
    for _ in range(_MAX_ROUNDS):
        sites = sites._replace(precisions=_floored(sites.precisions, K))
        factor = site_factor(K, sites.precisions)
        # A cavity is an item's latent distribution without its own site.
        variances = np.maximum(1 / inverse_diagonal(factor) - 1, 0) / sites.precisions
        coefficients = _coefficients(factor, sites)
        latent = times(K, coefficients)
        means = latent - variances * coefficients
        steps = np.subtract(_matched(signs, means, variances), sites)
        spreads = variances / (1 + variances * sites.precisions)
        change = max(np.abs(steps[0] * spreads).max(), np.abs(steps[1] * np.sqrt(spreads)).max())
        if change < tolerance:
            break
        damping = max(damping * 0.7, 0.1) if change > last_change else min(damping * 1.1, 1)
        sites, last_change = Sites(*(sites + damping * steps)), change
    else:
        _warn_unfinished()
    precisions, shifts = sites
    widening = 1 + precisions * variances
    site_masses = (shifts * (2 * means + variances * shifts) - precisions * means**2) / widening - np.log(
        widening
    )
    tilted_masses = log_ndtr(signs * means / np.sqrt(1 + variances))
    value = tilted_masses.sum() + (matmul(shifts, latent) - log_determinant(factor) - site_masses.sum()) / 2
    return Posterior(sites, factor, coefficients, value)


@singledispatch
def times(K: Any, vector: np.ndarray) -> np.ndarray:
    return triangles.times(K, vector)


@singledispatch
def variances_of(K: Any) -> np.ndarray:
    return K[diagonal_of(K)]


def _matched(signs: np.ndarray, means: np.ndarray, variances: np.ndarray) -> Sites:
    """Sites that give each cavity the mean and variance that its likelihood would (their equation 3.58)."""
    scales = np.sqrt(1 + variances)
    z = signs * means / scales
    hazard = np.exp(-(z**2) / 2 - log_ndtr(z)) / np.sqrt(2 * np.pi)
    slope, shrinkage = signs * hazard / scales, np.clip(hazard * (z + hazard), 0, 1)
    precisions = shrinkage / (1 + variances * (1 - shrinkage))
    return Sites(precisions, precisions * (means + variances * slope) + slope)


def _floored(precisions: np.ndarray, K: np.ndarray) -> np.ndarray:
    """Too little to move the posterior, but enough to divide by."""
    return np.maximum(precisions, 1e-10 / np.maximum(variances_of(K), 1))


@singledispatch
def site_factor(K: Any, precisions: np.ndarray) -> np.ndarray:
    B, roots = unpack(K), np.sqrt(precisions)
    B *= roots
    B *= roots[:, None]
    B.flat[:: len(B) + 1] += 1
    if not cholesky(B):
        raise IndefiniteError
    return B


def _coefficients(factor: np.ndarray, sites: Sites) -> np.ndarray:
    roots = np.sqrt(sites.precisions)
    return roots * solve(factor, sites.shifts / roots)


def _warn_unfinished() -> None:
    message = f"The approximate posterior was still moving after {_MAX_ROUNDS} rounds. Scale the kernel down."
    warnings.warn(message, ConvergenceWarning, stacklevel=2)
