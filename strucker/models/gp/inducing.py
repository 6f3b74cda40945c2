"""Fitting the Gaussian processes with `n_inducing`, in time n m^2 and memory n m for m inducing items.

Both end with the state of an exact model on the inducing items, so they predict by the same code.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.utils import check_random_state

from strucker.engine.memory import check_memory
from strucker.models.gp.bernoulli import BIAS_VARIANCE, BernoulliEvidence
from strucker.models.gp.distinct import distinct_rows
from strucker.models.gp.evidence import Evidence, Prior
from strucker.models.gp.gaussian import GaussianEvidence, Solution
from strucker.models.gp.linalg import check_side
from strucker.models.gp.low_rank import LowRank
from strucker.models.gp.tuning import tune
from strucker.models.gp.variational import InducingPrior, VariationalBound
from strucker.models.products import matmul

# An exact model on so many items gives the kernel's parameters. For a regression they are only a start.
_EXACT_VALUES, _EXACT_LABELS = 1000, 2000
_LEAST_OF_A_CLASS = 20
_TUNED_CELLS = 2**22  # of K_nm, over all parts of the kernel, while the bound moves its parameters


def regress(model: Any, items: Any, Y: np.ndarray) -> tuple[Any, Solution]:
    """The inducing items, and the solution of the variational approximation in terms of them."""
    random = _begin(model, items)
    distinct = model._tuning_rows(items, Y)
    if model.optimize and model.kernel_.n_dims:
        rows = random.permutation(distinct)[:_EXACT_VALUES]
        _tune_exactly(model, items[rows], GaussianEvidence(Y[rows], model.noise_variance))
        _tune_bound(model, items, Y, distinct, random)
    indices, K = LowRank.chosen(model.kernel_, items, model.n_inducing, random)
    if model.optimize or model.noise_variance is None:
        bound, part = VariationalBound(Y[distinct], model.noise_variance), K.on(distinct)
        strength = _best(lambda strength: bound.value(part, strength), bound.bounds, 0.01)
        solution = model._on_all_rows(bound, bound.solution(part, strength), K, Y)
    else:
        ridge = max(model.noise_variance, 1e-10 * K.size)
        solution = VariationalBound.conditioned(K, ridge, Y, np.zeros(Y.shape[1]), np.ones(Y.shape[1]))
    coefficients, factor = K.predictor(solution.factor.weights(Y - solution.mean), solution.factor)
    model.support_ = indices
    return items[indices], solution._replace(factor=factor, coefficients=coefficients)


def classify(model: Any, items: Any, signs: np.ndarray) -> Any:
    """Set the fitted state, and return the inducing items.

    The prior is the low-rank covariance with the kernel's own diagonal (Naish-Guzman and Holden 2007).
    """
    random = _begin(model, items, len(signs))
    distinct = distinct_rows(model.kernel_, items, signs.T)
    if model.optimize and model.kernel_.n_dims:
        rows = distinct[_sample_of_all_classes(signs[:, distinct], random)]
        _tune_exactly(model, items[rows], BernoulliEvidence(signs[:, rows], model.inference))
    model.support_, K = LowRank.chosen(model.kernel_, items, model.n_inducing, random)
    evidence: Any = BernoulliEvidence(signs, model.inference)
    model.amplitude_, model.bias_variance_ = 1.0, 0.0
    if model.optimize:
        model.amplitude_ = _best_amplitude(K.on(distinct), evidence.on(distinct))
        model.bias_variance_ = BIAS_VARIANCE
        K = K.scaled(model.amplitude_, BIAS_VARIANCE)
    functions = [
        (*K.predictor(matmul(posterior.coefficients, K.features), posterior.factor), posterior.log_likelihood)
        for posterior in evidence.posteriors(K)
    ]
    coefficients, factors, values = zip(*functions, strict=True)
    model.dual_coef_, model.factors_ = np.array(coefficients), list(factors)
    model.site_roots_ = np.ones_like(model.dual_coef_)
    model.log_marginal_likelihood_ = float(np.mean(values))
    return items[model.support_]


def _best_amplitude(K: LowRank, evidence: Any) -> float:
    def value(strength: float) -> float:
        scaled = K.scaled(np.exp(strength) / K.size, BIAS_VARIANCE)
        return sum(posterior.log_likelihood for posterior in evidence.posteriors(scaled, 0.01))

    return float(np.exp(_best(value, evidence.bounds, 0.3)) / K.size)


def _begin(model: Any, items: Any, n_factors: int = 1) -> np.random.RandomState:
    what = f"A Gaussian process with {model.n_inducing:,} inducing items among {len(items):,}"
    rows = 2 * len(items) + (7 + n_factors) * model.n_inducing
    check_memory(8 * model.n_inducing * rows, what, "Lower n_inducing.")
    check_side(model.n_inducing)
    return check_random_state(model.random_state)


def _sample_of_all_classes(signs: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    order = random.permutation(signs.shape[1])
    members = [order[own[order] == sign][:_LEAST_OF_A_CLASS] for own in signs for sign in (-1, 1)]
    return np.unique(np.concatenate([order[:_EXACT_LABELS], *members]))


def _tune_exactly(model: Any, sample: Any, evidence: Evidence) -> None:
    tune(Prior(model.kernel_, sample), evidence, model.n_restarts, model.random_state)


def _tune_bound(model: Any, items: Any, Y: np.ndarray, distinct: np.ndarray, random: Any) -> None:
    size = _TUNED_CELLS // (model.n_inducing * _count_parts(model.kernel_))
    rows = random.permutation(distinct)[:size]
    if len(rows) < min(len(distinct), 2 * model.n_inducing):
        return  # on so few items, the bound is close to the exact likelihood
    sample = items[rows]
    inducing, _ = LowRank.chosen(model.kernel_, sample, model.n_inducing, random)
    tune(InducingPrior(model.kernel_, sample, inducing), VariationalBound(Y[rows], model.noise_variance))


def _count_parts(kernel: Any) -> int:
    return sum(_count_parts(child) for _, child in getattr(kernel, "children", list)()) or 1


def _best(value: Callable[[float], float], bounds: tuple[float, float], tolerance: float) -> float:
    return float(minimize_scalar(lambda s: -value(s), bounds=bounds, options={"xatol": tolerance}).x)
