"""Gaussian-process classification."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.special import log_ndtr, logsumexp, softmax
from scipy.stats import kstwobign
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from strucker._parameters import check_choice
from strucker.models.gp.base import GaussianProcess
from strucker.models.gp.bernoulli import BIAS_VARIANCE, BernoulliEvidence
from strucker.models.gp.distinct import OnRows, distinct_rows
from strucker.models.gp.evidence import Prior
from strucker.models.gp.inducing import classify
from strucker.models.gp.tuning import tune
from strucker.models.products import matmul
from strucker.models.targets import check_classes, one_hot


class GPClassifier(ClassifierMixin, GaussianProcess):
    """Gaussian-process classification, for any kind of item (Rasmussen and Williams 2006, chapter 3).

    The latent function has the covariance amplitude x kernel + bias variance. With more than two classes,
    each has its own function against the rest, all share the tuned parameters, and the probabilities are
    divided by their sum. Each function takes time n^3 and memory n^2.

    Parameters
    ----------
    kernel : kernel, "precomputed" or None
    inference : {"laplace", "ep"}
        Laplace's approximation with a logistic likelihood, or expectation propagation with a probit one.
        The latter is slower, and its probabilities are better where the classes are well separated.
    optimize : bool
        Whether to tune the amplitude and the kernel's free parameters. With False, the kernel alone is the
        covariance.
    n_restarts : int
        Further searches, from random starting values.
    n_inducing : int or None
        Approximate by at most this many training items, m, in time n m^2 and memory n m.
    random_state : int or None
        Draws the starting values and the inducing items.

    Attributes
    ----------
    kernel_ : the tuned kernel
    support_ : with `n_inducing`, where the inducing items stood among the training items
    amplitude_, bias_variance_ : float
    log_marginal_likelihood_ : float
        With more than two classes, the mean over their functions, as in scikit-learn.

    Examples
    --------
    >>> from strucker import SpectrumKernel
    >>> model = GPClassifier(SpectrumKernel("dna", k=1), optimize=False).fit(["AAAA", "GGGG"], ["a", "g"])
    >>> model.predict(["AAAG"]).tolist(), model.predict_proba(["AAGG"]).round(3)
    (['a'], array([[0.5, 0.5]]))
    """

    def __init__(
        self,
        kernel: Any = None,
        inference: str = "laplace",
        *,
        optimize: bool = True,
        n_restarts: int = 0,
        n_inducing: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.kernel = kernel
        self.inference = inference
        self.optimize = optimize
        self.n_restarts = n_restarts
        self.n_inducing = n_inducing
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the items X and their classes y."""
        self._check_tuning()
        check_choice(self, "inference", ("laplace", "ep"))
        self.classes_, indices = check_classes(self, y)
        signs = np.ascontiguousarray(2 * one_hot(indices, len(self.classes_)).T - 1)
        items = self._fit_kernel(X, self.classes_[indices])
        signs = signs[1:] if len(signs) == 2 else signs
        if self._is_exact_on(items):
            self._learn(items, signs)
        else:
            items = classify(self, items, signs)
        self._keep(items)
        return self

    def predict(self, X: Any, *, diag: Any = None) -> np.ndarray:
        """The likeliest class."""
        check_is_fitted(self)
        if len(self.classes_) > 2:
            return self.classes_[self.predict_proba(X, diag=diag).argmax(axis=1)]
        return self.classes_[(self._means(self._queries(X, lazy=True))[:, 0] > 0).astype(int)]

    def predict_proba(self, X: Any, *, diag: Any = None) -> np.ndarray:
        """The probability of each class, averaged over the latent function.

        With a precomputed kernel that takes `diag`, the test items' self values, which scikit-learn's
        scorers cannot pass. Without it, a self value that all training items share stands for the test items
        too. If there is none, the probabilities are those at the latent mean, with a warning.
        """
        queries = self._queries(X, diag, lazy=True)
        if self._is_precomputed() and diag is None:
            own = self.items_.self_values
            if np.ptp(own) > 1e-6 * own[0]:
                message = "Without diag=kernel.diag(test_items), probabilities ignore the latent variance."
                warnings.warn(message, stacklevel=3)
                return self._probabilities(self._means(queries), np.zeros(1))
            queries = self._queries(X, np.full(len(queries), own[0]))
        return self._probabilities(*self._latent(queries))

    def latent_mean_and_variance(self, X: Any, *, diag: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """For two classes, of the one function that favours `classes_[1]`; else a column for each class."""
        means, variances = self._latent(self._queries(X, diag, lazy=True))
        return (means[:, 0], variances[:, 0]) if len(self.classes_) == 2 else (means, variances)

    def _count_matrices(self, kernel: Any) -> float:
        return super()._count_matrices(kernel) + (len(self.classes_) if len(self.classes_) > 2 else 0.5)

    def _learn(self, items: Any, signs: np.ndarray) -> None:
        prior = Prior(self.kernel_, items, tuned=self.optimize)
        evidence = BernoulliEvidence(signs, self.inference)
        self.amplitude_, self.bias_variance_ = 1.0, 0.0
        if self.optimize:
            rows = distinct_rows(self.kernel_, items, signs.T, prior.values)
            search = OnRows(evidence.on(rows), rows, len(items))
            strength = tune(prior, search, self.n_restarts, self.random_state)
            self.amplitude_, self.bias_variance_ = float(np.exp(strength) / prior.size), BIAS_VARIANCE
        posteriors = list(evidence.posteriors(self._covariance(prior.values)))
        self.factors_ = [posterior.factor for posterior in posteriors]
        self.site_roots_ = np.sqrt([posterior.sites.precisions for posterior in posteriors])
        self.dual_coef_ = np.array([posterior.coefficients for posterior in posteriors])
        self.log_marginal_likelihood_ = float(np.mean([posterior.log_likelihood for posterior in posteriors]))

    def _covariance(self, K: np.ndarray) -> np.ndarray:
        return self.amplitude_ * K + self.bias_variance_

    def _latent(self, queries: Any) -> np.ndarray:
        def moments(K: np.ndarray, part: Any) -> np.ndarray:
            K, own = self._covariance(K), self._covariance(self.kernel_.diag(part))
            functions = zip(self.factors_, self.site_roots_, strict=True)
            variances = [self._variances(factor, K * roots, own) for factor, roots in functions]
            return np.stack([matmul(K, self.dual_coef_.T), np.transpose(variances)], axis=1)

        return np.moveaxis(self._map_rows(moments, queries), 1, 0)

    def _means(self, queries: Any) -> np.ndarray:
        sums = self._weighted_sums(queries, self.dual_coef_.T)
        return self.amplitude_ * sums + self.bias_variance_ * self.dual_coef_.sum(axis=1)

    def _probabilities(self, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
        if len(self.classes_) == 2:
            means = np.hstack([-means, means])
        if self.inference == "ep":
            return softmax(log_ndtr(means / np.sqrt(1 + variances)), axis=1)
        return softmax(log_mean_logistic(means, variances), axis=1)


# The logistic function is a mixture of probit functions whose widths are twice a Kolmogorov variable
# (Stefanski 1991), and each of those has a closed-form average. The trapezoidal rule runs over the log width.
_WIDTHS = np.exp(np.linspace(-1.1, 2.3, 28))


def log_mean_logistic(means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The log of the mean of 1 / (1 + exp(-f)) over a Gaussian f."""
    weights = _WIDTHS * kstwobign.pdf(_WIDTHS / 2)
    probits = log_ndtr(means[..., None] / np.sqrt(_WIDTHS**2 + variances[..., None]))
    return logsumexp(probits, axis=-1, b=weights / weights.sum())
