"""The support vector classifier: a machine for each pair of classes, their votes and their calibration."""

import math
from collections.abc import Callable, Iterator
from itertools import combinations, pairwise, starmap
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.base import ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC
from sklearn.utils.metaestimators import available_if

from strucker._parameters import check_choice
from strucker.engine.memory import check_memory
from strucker.engine.threads import capped_blas
from strucker.models.copies import first_equal, originals
from strucker.models.solvers import fit_interruptibly
from strucker.models.svm import SupportVectorModel
from strucker.models.targets import check_classes, check_weights, class_factors, weighted_classes

_FEW_CLASSES = 10
_MACHINE_WORDS = 20  # that libsvm holds for each pair of classes
_ONE_EACH = "FeatureSVC has only one machine for each class."


def _has_probabilities(model: Any) -> bool:
    if not model.probability:
        raise AttributeError("Probabilities need KernelSVC(probability=True).")
    return True


class KernelSVC(ClassifierMixin, SupportVectorModel):
    """A support vector classifier for any kind of item, with one machine for each pair of classes.

    Parameters
    ----------
    kernel : kernel, "precomputed" or None
    C : float
        The penalty for a margin error.
    probability : bool
        Offer `predict_proba`, by a logistic regression on decision values from five folds. `predict`
        follows the decision values, so near the boundary it can differ from the likeliest class.
    class_weight, tol, shrinking, cache_size, max_iter, verbose, decision_function_shape, break_ties
        As in `sklearn.svm.SVC`.
    random_state : int or None
        Shuffles the folds for `probability`.

    Examples
    --------
    >>> from strucker import SpectrumKernel
    >>> model = KernelSVC(SpectrumKernel("dna", k=2)).fit(["AAAT", "ATAA", "GGCG", "CGCC"], list("ttgg"))
    >>> model.predict(["TAAA", "GCGC"]).tolist()
    ['t', 'g']
    """

    def __init__(
        self,
        kernel: Any = None,
        *,
        C: float = 1.0,
        probability: bool = False,
        class_weight: Any = None,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        max_iter: int = -1,
        verbose: bool = False,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.probability = probability
        self.class_weight = class_weight
        self.tol = tol
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.verbose = verbose
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the items X and their classes y."""
        check_choice(self, "decision_function_shape", ("ovr", "ovo"))
        classes, indices = check_classes(self, y)
        y = classes[indices]
        weights = check_weights(sample_weight, y)
        penalties = weights * class_factors(self, y)
        used = penalties > 0
        classes, used_indices = weighted_classes(self, y, penalties)
        self._check_class_sizes(classes, np.bincount(used_indices))
        solver, items = self._solver(SVC, "C"), self._fit_kernel(X, y)
        self.classes_ = classes
        K = self._solve(solver, items, indices, penalties)
        if self.probability:
            self._calibrate(K, used_indices, penalties[used], weights[used])
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """For two classes, one value that is positive for `classes_[1]`; else a column for each class."""
        return self._map_decisions(self._scores, X)

    def predict(self, X: Any) -> np.ndarray:
        """The predicted class of each item."""
        numbers = self._map_decisions(self._class_numbers, X)
        return self.classes_[numbers]

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, in the order of `classes_`."""
        return softmax(self._map_decisions(self._logits, X), axis=1)

    @available_if(_has_probabilities)
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba`."""
        return log_softmax(self._map_decisions(self._logits, X), axis=1)

    @property
    def _has_few_outputs(self) -> bool:
        return len(getattr(self, "classes_", ())) <= _FEW_CLASSES

    @capped_blas()
    def _map_decisions(self, function: Callable[[np.ndarray], np.ndarray], X: Any) -> np.ndarray:
        """Join `function` of the machines' values. With many classes, most of `_coefficients` would be 0."""
        if self._has_few_outputs:
            return function(self._decisions(X))
        queries, count = self._queries(X, lazy=True), len(self.classes_)
        first, second = np.triu_indices(count, 1)

        def decisions(K: np.ndarray) -> np.ndarray:
            sums = np.stack([K[:, own] @ self.dual_coef_[:, own].T for own in self._members()], axis=1)
            return sums[:, first, second - 1] + sums[:, second, first] + self.intercept_

        parts = self._parts(queries, width=len(self.items_) + 2 * count**2)
        return np.concatenate([function(decisions(self._cross(part))) for part in parts])

    def _members(self) -> list[slice]:
        """libsvm lists the support items class by class, with a row for each of the other classes."""
        return list(starmap(slice, pairwise([0, *np.cumsum(self.n_support_)])))

    def _coefficients(self) -> np.ndarray:
        members, shape = self._members(), (len(self.support_), len(self.intercept_))
        check_memory(8 * shape[0] * shape[1], f"Listing the weights of {shape[1]:,} machines", _ONE_EACH)
        coefficients = np.zeros(shape)
        for pair, (first, second) in enumerate(combinations(range(len(members)), 2)):
            coefficients[members[first], pair] = self.dual_coef_[second - 1, members[first]]
            coefficients[members[second], pair] = self.dual_coef_[first, members[second]]
        return coefficients

    def _scores(self, decisions: np.ndarray) -> np.ndarray:
        if len(self.classes_) == 2:
            return decisions[:, 0]
        return decisions if self.decision_function_shape == "ovo" else self._votes(decisions, True)

    def _class_numbers(self, decisions: np.ndarray) -> np.ndarray:
        if len(self.classes_) == 2:
            return (decisions[:, 0] > 0).astype(int)
        return self._votes(decisions, self.break_ties).argmax(axis=1)

    def _pairs(self) -> np.ndarray:
        """The first and the second class of each machine, one-hot."""
        return np.eye(len(self.classes_))[np.array(np.triu_indices(len(self.classes_), 1))]

    def _votes(self, decisions: np.ndarray, break_ties: bool) -> np.ndarray:
        """Each class's wins and, to break ties, its summed margins squeezed into (-1/3, 1/3)."""
        count = len(self.classes_)
        table = np.zeros((len(decisions), count, count))  # of each class against each later one
        table[:, *np.triu_indices(count, 1)] = decisions
        wins = (table > 0).sum(axis=2) + np.arange(count) - (table > 0).sum(axis=1)
        margins = table.sum(axis=2) - table.sum(axis=1)
        return wins + break_ties * margins / (3 * (np.abs(margins) + 1))

    def _count_matrices(self, kernel: Any) -> float:
        return super()._count_matrices(kernel) + 0.8 * bool(self.probability)  # the parts of a fold

    def _check_class_sizes(self, classes: np.ndarray, sizes: np.ndarray) -> None:
        if self.probability and sizes.min() < 2:
            rare = classes[sizes.argmin()]
            raise ValueError(f"probability=True needs two items of each class, but {rare} has only 1 sample.")
        # The calibration has a weight for each class and machine, and its optimiser some thirty copies.
        n_machines, rows = math.comb(len(sizes), 2), self.probability * (3 * sizes.sum() + 30 * len(sizes))
        what = f"Fitting a machine for each pair of {len(sizes):,} classes"
        check_memory(8 * n_machines * (int(rows) + _MACHINE_WORDS), what, _ONE_EACH)

    def _calibrate(self, K: np.ndarray, y: np.ndarray, penalties: np.ndarray, weights: np.ndarray) -> None:
        solver = self._solver(SVC, "C").set_params(decision_function_shape="ovo")
        decisions = np.empty((len(y), len(self.intercept_)))
        for train, test in self._folds(K, y):
            fit_interruptibly(solver, K[np.ix_(train, train)], y[train], penalties[train])
            decisions[test] = solver.decision_function(K[np.ix_(test, train)]).reshape(len(test), -1)
        # Standardised, so that the penalty means the same when a small C shrinks the decision values.
        center, spread = decisions.mean(axis=0), np.maximum(decisions.std(axis=0), 1e-12)
        fitted = LogisticRegression(max_iter=1000).fit(
            (decisions - center) / spread, y, sample_weight=weights
        )
        self.calibration_coef_ = fitted.coef_ / spread
        self.calibration_intercept_ = fitted.intercept_ - self.calibration_coef_ @ center

    def _folds(self, K: np.ndarray, y: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Copies share a fold, or the decisions would seem surer than those on new items."""
        rows, sources = np.arange(len(y)), originals(first_equal(K), y)
        if np.bincount(y[sources == rows], minlength=len(self.classes_)).min() < 2:
            sources = rows  # some fold would have no item of that class to train on
        distinct = rows[sources == rows]
        n_folds = min(5, np.bincount(y[distinct]).min())
        splitter = StratifiedKFold(n_folds, shuffle=True, random_state=self.random_state)
        for _, test in splitter.split(distinct, y[distinct]):
            is_tested = np.isin(sources, distinct[test])
            yield rows[~is_tested], rows[is_tested]

    def _logits(self, decisions: np.ndarray) -> np.ndarray:
        logits = decisions @ self.calibration_coef_.T + self.calibration_intercept_
        return np.hstack([np.zeros_like(logits), logits]) if len(self.classes_) == 2 else logits
