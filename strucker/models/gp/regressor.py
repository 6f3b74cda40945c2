"""Gaussian-process regression."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, check_scalar
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from strucker._parameters import check_number
from strucker.engine.memory import check_memory
from strucker.engine.threads import capped_blas
from strucker.engine.triangles import pack
from strucker.models.gp.base import GaussianProcess
from strucker.models.gp.distinct import OnRows, distinct_rows
from strucker.models.gp.evidence import Prior
from strucker.models.gp.gaussian import GaussianEvidence, Solution, calibrated_amplitude, condition
from strucker.models.gp.inducing import regress
from strucker.models.gp.linalg import check_side, factorize, inverse_diagonal, whiten
from strucker.models.gp.tuning import tune
from strucker.models.products import matmul
from strucker.models.targets import check_values


class GPRegressor(MultiOutputMixin, RegressorMixin, GaussianProcess):
    """Exact Gaussian-process regression, for any kind of item (Rasmussen and Williams 2006, chapter 2).

    The model is y = mean + f(x) + noise, where f has the covariance amplitude x kernel. Each step of tuning
    takes time n^3 and memory n^2, whatever the number of parameters. Several targets share the kernel and
    the ratio of noise to signal; each has its own mean and, unless the noise is given, its own scale.

    Parameters
    ----------
    kernel : kernel, "precomputed" or None
    noise_variance : float or None
        In the squared units of y. None learns it.
    optimize : bool
        Whether to tune the kernel's free parameters. With False and a given `noise_variance`, nothing at
        all is learned: the mean is 0 and the amplitude 1.
    n_restarts : int
        Further searches, from random starting values.
    n_inducing : int or None
        Approximate by at most this many training items, m (Titsias 2009), in time n m^2 and memory n m.
        `log_marginal_likelihood_` is then a lower bound, and `partial_fit` and `loo_predict` are absent.
    calibrate : bool
        If the noise is learned and the leave-one-out errors are significantly larger than their standard
        deviations, multiply amplitude and noise to match. Means do not change.
    random_state : int or None
        Draws the starting values of the restarts.

    Attributes
    ----------
    kernel_ : the tuned kernel
    support_ : with `n_inducing`, where the inducing items stood among the training items
    mean_, amplitude_, noise_variance_ : float, or one for each target
    log_marginal_likelihood_ : float
        Of all the training rows, at the tuned parameters and before calibration.

    Examples
    --------
    One observation of 3, with as much noise as signal, moves the mean half way and halves the variance.

    >>> from strucker import RBFKernel
    >>> model = GPRegressor(RBFKernel(), noise_variance=1, optimize=False).fit([[0]], [3])
    >>> model.predict([[0]], return_cov=True, include_noise=False)
    (array([1.5]), array([[0.5]]))
    """

    def __init__(
        self,
        kernel: Any = None,
        noise_variance: float | None = None,
        optimize: bool = True,
        n_restarts: int = 0,
        n_inducing: int | None = None,
        *,
        calibrate: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.kernel = kernel
        self.noise_variance = noise_variance
        self.optimize = optimize
        self.n_restarts = n_restarts
        self.n_inducing = n_inducing
        self.calibrate = calibrate
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the items X and their targets y."""
        self._check_tuning()
        check_number(self, "noise_variance", allow_zero=True, optional=True)
        y = check_values(self, y, multi_output=True)
        items = self._fit_kernel(X, y)
        Y = y.reshape(len(y), -1)
        items, solution = (
            (items, self._learn(items, Y)) if self._is_exact_on(items) else regress(self, items, Y)
        )
        self._store(solution, items, y)
        return self

    @available_if(lambda model: not (model._is_precomputed() or model._is_low_rank))
    @capped_blas()
    def partial_fit(self, X: Any, y: Any) -> Self:
        """Add observations in time n^2 each, keeping all that was tuned. The first call is `fit`.

        Targets that are all equal say nothing of the scales, so those are tuned again once they differ.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y)
        new, y = self._queries(X), check_values(self, y, multi_output=True)
        check_consistent_length(new, y)
        if y.shape[1:] != self.y_train_.shape[1:]:
            raise ValueError(f"y has shape {y.shape}, but the earlier targets had {self.y_train_.shape}.")
        y, items = np.concatenate([self.y_train_, y]), new.concatenate([self.items_, new])
        Y = y.reshape(len(y), -1)
        if np.any((np.ptp(self.y_train_, axis=0) == 0) & (np.ptp(y, axis=0) > 0)):
            self.kernel_.fit(items, y)
            solution = self._learn(items, Y)
        else:
            scales = np.atleast_1d(self.mean_), np.atleast_1d(self.amplitude_)
            solution = condition(self._extended_factor(new), self.ridge_, Y, *scales)
        self._store(solution, items, y)
        return self

    def predict(
        self,
        X: Any,
        return_std: bool = False,
        return_cov: bool = False,
        *,
        include_noise: bool = True,
        diag: Any = None,
    ) -> Any:
        """The mean and, if asked, the standard deviation or the covariance of new observations.

        `include_noise=False` gives those of the latent function instead. Targets run along the last axis.
        With a precomputed kernel, `diag` holds the test items' self values or, for `return_cov`, their
        whole matrix.
        """
        if return_std and return_cov:
            raise ValueError("Ask for return_std or return_cov, not for both.")
        if return_cov:
            return self._joint(X, diag, include_noise)
        queries = self._queries(X, diag, lazy=True)
        if not return_std:
            return self._weighted_sums(queries, self.dual_coef_) + self.mean_

        def moments(K: np.ndarray, part: Any) -> np.ndarray:
            variances = self._variances(self.factor_, K, self.kernel_.diag(part))
            return np.stack([self._means(K), self._stds(variances, include_noise)], axis=1)

        return tuple(np.moveaxis(self._map_rows(moments, queries), 1, 0))

    def sample_y(
        self,
        X: Any,
        n_samples: int = 1,
        random_state: Any = 0,
        *,
        include_noise: bool = True,
        diag: Any = None,
    ) -> np.ndarray:
        """Joint draws from the distribution that `predict` describes. They run along the last axis."""
        check_scalar(n_samples, "n_samples", Integral, min_val=0)
        means, covariance = self._joint(X, diag, include_noise)
        check_memory(24 * means.size * n_samples, f"Drawing {n_samples:,} samples", "Draw fewer at a time.")
        amplitudes = np.atleast_1d(self.amplitude_)
        shared = covariance.reshape(len(means), len(means), len(amplitudes))[:, :, 0] / amplitudes[0]
        variances, axes = np.linalg.eigh(shared)  # close or equal items make it singular
        draws = check_random_state(random_state).normal(size=(len(means), len(amplitudes), n_samples))
        draws = np.tensordot(
            axes * np.sqrt(np.maximum(variances, 0)), draws * np.sqrt(amplitudes)[:, None], 1
        )
        return means[..., None] + draws.reshape(*means.shape, n_samples)

    @available_if(lambda model: not model._is_low_rank)
    @capped_blas()
    def loo_predict(self, return_std: bool = False, *, include_noise: bool = True) -> Any:
        """What `predict` would give for each training item without it, at the tuned parameters.

        It needs no refitting (Rasmussen and Williams 2006, equation 5.12). A row's copies stay in.
        """
        check_is_fitted(self)
        precisions = inverse_diagonal(self.factor_)
        means = self.y_train_ - (self.dual_coef_.T / precisions).T
        variances = np.maximum(1 / precisions - self.ridge_, 0)
        return (means, self._stds(variances, include_noise)) if return_std else means

    def _learn(self, items: Any, Y: np.ndarray) -> Solution:
        prior = Prior(self.kernel_, items, tuned=self.optimize)
        if not self.optimize and self.noise_variance is not None:
            scales = np.zeros(Y.shape[1]), np.ones(Y.shape[1])
            return GaussianEvidence.conditioned(prior, self.noise_variance, Y, *scales)
        rows = self._tuning_rows(items, Y, prior.values)
        search = OnRows(evidence := GaussianEvidence(Y[rows], self.noise_variance), rows, len(Y))
        strength = tune(prior, search, self.n_restarts, self.random_state)
        return self._on_all_rows(evidence, evidence.solution(search.part_of(prior), strength), prior, Y)

    def _tuning_rows(self, items: Any, Y: np.ndarray, triangle: Any = None) -> np.ndarray:
        if self.noise_variance is not None:
            return np.arange(len(Y))
        return distinct_rows(self.kernel_, items, Y, triangle)

    def _on_all_rows(
        self, evidence: GaussianEvidence, tuned: Solution, prior: Any, Y: np.ndarray
    ) -> Solution:
        """Add the copies that tuning left out, and calibrate without them."""
        whole = tuned
        if len(evidence.Y) < len(Y):
            whole = evidence.conditioned(prior, tuned.ridge, Y, tuned.mean, tuned.amplitude)
        is_calibrated = self.calibrate and self.noise_variance is None
        return whole._replace(amplitude=calibrated_amplitude(tuned)) if is_calibrated else whole

    def _store(self, solution: Solution, items: Any, y: np.ndarray) -> None:
        def per_target(values: np.ndarray) -> Any:
            return values if y.ndim == 2 else float(values[0])

        given = self.noise_variance
        noise = solution.ridge * solution.amplitude if given is None else np.full(len(solution.mean), given)
        self.mean_, self.amplitude_ = per_target(solution.mean), per_target(solution.amplitude)
        self.noise_variance_ = per_target(noise)
        self.log_marginal_likelihood_ = solution.log_likelihood
        self.factor_, self.ridge_ = solution.factor, solution.ridge
        self.dual_coef_ = solution.coefficients.reshape(-1, *y.shape[1:])
        self.y_train_ = y.copy()
        self._keep(items)

    def _extended_factor(self, new: Any) -> np.ndarray:
        size = len(self.items_) + len(new)
        check_memory(16 * size**2, f"GPRegressor on {size:,} items", self._remedy)
        check_side(len(new))
        below, K = whiten(self.factor_, self._cross(new).T).T, self.kernel_(new)
        corner, _ = factorize(pack(K - below @ below.T), self.ridge_, K.diagonal().mean() or 1)
        return np.block([[self.factor_, np.zeros(below.T.shape)], [below, corner]])

    def _means(self, K: np.ndarray) -> np.ndarray:
        return matmul(K, self.dual_coef_) + self.mean_

    def _stds(self, variances: np.ndarray, include_noise: bool) -> np.ndarray:
        return np.sqrt(np.multiply.outer(variances, self.amplitude_) + include_noise * self.noise_variance_)

    def _joint(self, X: Any, own: Any, include_noise: bool) -> tuple[np.ndarray, np.ndarray]:
        queries = self._queries(X)
        cells = len(queries) * (2 * len(self.items_) + (4 + np.size(self.mean_)) * len(queries))
        what = f"The joint distribution of {len(queries):,} items"
        check_memory(8 * cells, what, "Take fewer at a time, or ask for return_std.")
        if not self._is_precomputed():
            own = self.kernel_(queries)
        elif np.shape(own) != (len(queries),) * 2:
            raise ValueError("With a precomputed kernel, this also needs the matrix diag=kernel(test_items).")
        own, K = (
            check_array(own, ensure_min_samples=0, ensure_min_features=0, input_name="diag"),
            self._cross(queries),
        )
        explained = whiten(self.factor_, K.T)
        covariance = np.multiply.outer(own - explained.T @ explained, self.amplitude_)
        covariance[np.diag_indices(len(K))] += include_noise * self.noise_variance_
        return self._means(K), covariance
