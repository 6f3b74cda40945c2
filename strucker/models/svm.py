"""Support vector machines. libsvm solves them; they keep only their support items and plain arrays."""

import math
from collections.abc import Callable
from itertools import combinations, pairwise, starmap
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.base import ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC, SVR, OneClassSVM
from sklearn.utils.metaestimators import available_if

from strucker._parameters import check_choice, check_number, reject
from strucker.engine.memory import FEATURES, LOW_RANK, check_memory
from strucker.models.base import ExpansionModel
from strucker.models.precomputed import MatrixRows
from strucker.models.solvers import fit_interruptibly
from strucker.models.targets import (
    check_classes,
    check_values,
    check_weights,
    class_factors,
    weighted_classes,
)

_SOLVER_OPTIONS = ("tol", "shrinking", "cache_size", "max_iter", "verbose")
_FEW_CLASSES = 10
_MACHINE_WORDS = 20  # that libsvm holds for each pair of classes
_ONE_EACH = "FeatureSVC has only one machine for each class."


class SupportVectorModel(ExpansionModel):
    _remedy = FEATURES

    def _count_matrices(self, kernel: Any) -> float:
        return 0 if self._is_precomputed() else 1  # libsvm reads the caller's own

    def _solver(self, solver: type, *own_options: str) -> Any:
        self._check_options(own_options)
        options = {name: getattr(self, name) for name in (*_SOLVER_OPTIONS, *own_options)}
        return solver(kernel="precomputed", **options)

    def _check_options(self, own: tuple[str, ...]) -> None:
        """libsvm's own checks would come only after the whole matrix."""
        check_number(self, "tol")
        if "C" in own and self.get_params(deep=False)["C"] != np.inf:
            check_number(self, "C")
        if "epsilon" in own:
            check_number(self, "epsilon", allow_zero=True)
        if "nu" in own:
            check_number(self, "nu", high=1)
            if self.get_params(deep=False)["nu"] == 1:
                reject(self, "nu", "below 1 for there to be a boundary")

    def _matrix(self, items: Any) -> np.ndarray:
        """Only to be read: a precomputed one is the caller's own."""
        K = items.matrix if isinstance(items, MatrixRows) else None
        if K is not None and np.array_equal(items.rows, np.arange(len(K))):
            return K
        return self.kernel_(items)

    def _solve(self, solver: Any, items: Any, y: np.ndarray | None, weights: np.ndarray) -> np.ndarray:
        """Fit on the items that have weight, keep the solution, and return their matrix."""
        # Given zero weights, libsvm drops the items itself and then misreads a precomputed matrix.
        used = np.flatnonzero(weights)
        K = self._matrix(items if len(used) == len(items) else items[used])
        fit_interruptibly(solver, K, None if y is None else y[used], weights[used])
        self.support_ = used[solver.support_]
        self.n_support_ = np.array(solver.n_support_)
        self.dual_coef_ = solver.dual_coef_
        self.intercept_ = solver.intercept_
        self.n_iter_ = solver.n_iter_
        self._keep(items[self.support_])
        return K

    def _coefficients(self) -> np.ndarray:
        return self.dual_coef_.T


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
        n_folds = min(5, np.bincount(y).min())
        decisions = np.empty((len(y), len(self.intercept_)))
        for train, test in StratifiedKFold(n_folds, shuffle=True, random_state=self.random_state).split(y, y):
            fit_interruptibly(solver, K[np.ix_(train, train)], y[train], penalties[train])
            decisions[test] = solver.decision_function(K[np.ix_(test, train)]).reshape(len(test), -1)
        # Standardised, so that the penalty means the same when a small C shrinks the decision values.
        center, spread = decisions.mean(axis=0), np.maximum(decisions.std(axis=0), 1e-12)
        fitted = LogisticRegression(max_iter=1000).fit(
            (decisions - center) / spread, y, sample_weight=weights
        )
        self.calibration_coef_ = fitted.coef_ / spread
        self.calibration_intercept_ = fitted.intercept_ - self.calibration_coef_ @ center

    def _logits(self, decisions: np.ndarray) -> np.ndarray:
        logits = decisions @ self.calibration_coef_.T + self.calibration_intercept_
        return np.hstack([np.zeros_like(logits), logits]) if len(self.classes_) == 2 else logits


class KernelSVR(RegressorMixin, SupportVectorModel):
    """Support vector regression for any kind of item.

    Parameters
    ----------
    kernel : kernel, "precomputed" or None
    C : float
        The penalty for an error beyond `epsilon`.
    epsilon : float
        The size of error that costs nothing.
    tol, shrinking, cache_size, max_iter, verbose
        As in `sklearn.svm.SVR`.

    Examples
    --------
    >>> from strucker import SpectrumKernel
    >>> model = KernelSVR(SpectrumKernel("dna", k=1, normalize=None), epsilon=0)
    >>> model.fit(["AAAA", "AAGG", "GGGG"], [0, 2, 4]).predict(["AGGG"]).round(2)
    array([3.])
    """

    def __init__(
        self,
        kernel: Any = None,
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        max_iter: int = -1,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.epsilon = epsilon
        self.tol = tol
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the items X and their targets y."""
        y = check_values(self, y)
        self._solve(
            self._solver(SVR, "C", "epsilon"), self._fit_kernel(X, y), y, check_weights(sample_weight, y)
        )
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The predicted target of each item."""
        return self._decisions(X)[:, 0]


class KernelOneClassSVM(OutlierMixin, SupportVectorModel):
    """Tells items that resemble the training items (+1) from those that do not (-1) (Schölkopf et al. 2001).

    Parameters
    ----------
    kernel : kernel, "precomputed" or None
    nu : float in (0, 1)
        At most this share of the training items lie outside the boundary, and at least this share support it.
    tol, shrinking, cache_size, max_iter, verbose
        As in `sklearn.svm.OneClassSVM`.

    Examples
    --------
    >>> from strucker import SpectrumKernel
    >>> model = KernelOneClassSVM(SpectrumKernel("dna", k=1)).fit(["AAAT", "AATT", "ATTT"])
    >>> model.predict(["TATA", "GGCA"]).tolist()
    [1, -1]
    """

    _remedy = LOW_RANK

    def __init__(
        self,
        kernel: Any = None,
        *,
        nu: float = 0.5,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        max_iter: int = -1,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.nu = nu
        self.tol = tol
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn a boundary around the items X. y is ignored."""
        solver, items = self._solver(OneClassSVM, "nu"), self._fit_kernel(X)
        self._solve(solver, items, None, check_weights(sample_weight, items))
        self.offset_ = -self.intercept_
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Positive inside the boundary."""
        return self._decisions(X)[:, 0]

    def score_samples(self, X: Any) -> np.ndarray:
        """`decision_function` without its offset."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """+1 for an item inside the boundary, and -1 for one outside."""
        return np.where(self.decision_function(X) > 0, 1, -1)
