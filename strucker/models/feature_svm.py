"""Support vector machines for very many items: liblinear, on a kernel's features instead of its matrix."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.svm import LinearSVC, LinearSVR
from sklearn.utils import check_random_state

from strucker._parameters import check_integer, check_number
from strucker.engine.memory import check_memory
from strucker.kernels.patterns.base import NoFeaturesError
from strucker.kernels.patterns.columns import columns_of, counts_of, feature_rows
from strucker.kernels.patterns.terms import terms_of
from strucker.models.base import ExpansionModel
from strucker.models.landmarks import pivoted_landmarks
from strucker.models.solvers import fit_interruptibly
from strucker.models.targets import check_class_weights, check_values, check_weights, weighted_classes

MAX_EXACT_ITEMS = 5000  # without explicit features, where every item must be a landmark
_SAMPLE_SIZE = 100  # items, whose features foretell the size of all
# For each value in the table of features: our copies, and the solver's own.
_SPARSE_BYTES, _DENSE_BYTES = 48, 24
_MAX_ENTRIES = 2**31 - 1  # liblinear counts them in 32 bits, with two more for each item
_LANDMARKS = "Approximate it by n_components=1000 (on the command line, --param n_components=1000)."


class FeatureModel(ExpansionModel):
    """With landmarks, it is an expansion over them. With explicit features, it keeps `coef_` and no item."""

    n_components: int | None
    C: float
    tol: float
    max_iter: int
    random_state: Any
    coef_: Any
    dual_coef_: Any
    columns_: Any

    _is_low_rank = True

    def _check_options(self) -> None:
        check_integer(self, "n_components", optional=True)
        check_integer(self, "max_iter")
        check_number(self, "C")
        check_number(self, "tol")

    def _solve(self, solver: Any, items: Any, y: np.ndarray, weights: np.ndarray) -> None:
        used = np.flatnonzero(weights)
        training = items[used]  # a copy, so that its features go when it does
        # The primal problem has a smooth loss, so Newton's method needs few passes and no random order.
        solver.set_params(C=self.C, tol=self.tol, max_iter=self.max_iter, dual=False)
        self.coef_ = self.dual_coef_ = self.columns_ = None
        if self.n_components is None and (entries := self._count_entries(training)) is not None:
            _check_table(entries, len(training), _SPARSE_BYTES, _LANDMARKS)
            self.columns_ = [columns_of(counts_of(term)) for term in terms_of(self.kernel_, training)]
            features = feature_rows(self.kernel_, training, self.columns_, keeper=training)
            del training
            if not features.shape[1]:
                raise ValueError(f"No training item has any feature under {self.kernel_!r}.")
            self.coef_ = np.atleast_2d(fit_interruptibly(solver, features, y[used], weights[used]).coef_)
            self.support_, self.row_entries_ = used[:0], features.nnz // len(used) + 1
        else:
            indices, projection, features = self._landmarks(training)
            del training
            features = np.ascontiguousarray(features)  # or the solver would keep such a copy beside ours
            fit_interruptibly(solver, features, y[used], weights[used])
            self.dual_coef_ = np.atleast_2d(solver.coef_) @ projection.T
            self.support_ = used[indices]
        self.intercept_, self.n_iter_ = np.array(solver.intercept_), int(solver.n_iter_)
        self._keep(items[self.support_])

    def _count_entries(self, items: Any) -> float | None:
        """About how many explicit features the items have in all. None if the kernel has none."""
        sample = items[np.arange(0, len(items), len(items) // _SAMPLE_SIZE + 1)]
        try:
            counts = [counts_of(term) for term in terms_of(self.kernel_, sample)]
        except NoFeaturesError:
            return None
        entries = sum(own.values.sum() if own.use_min else len(own.values) for own in counts)
        return float(entries) * len(items) / len(sample)

    def _landmarks(self, items: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if self.n_components is None and len(items) > MAX_EXACT_ITEMS:
            raise ValueError(
                f"{self.kernel_!r} has no explicit features, so {type(self).__name__} is exact only up to "
                f"{MAX_EXACT_ITEMS:,} items, not {len(items):,}. {_LANDMARKS}"
            )
        count = min(self.n_components or len(items), len(items))
        _check_table(count * len(items), len(items), _DENSE_BYTES, "Lower n_components.")
        random = check_random_state(self.random_state)
        indices, projection, features = pivoted_landmarks(self.kernel_, items, count, random)
        if features is None:
            features = self.kernel_(items, items[indices]) @ projection
        return indices, projection, features

    def _coefficients(self) -> np.ndarray:
        if self.dual_coef_ is None:
            raise TypeError(
                f"This {type(self).__name__} keeps no training items to explain it by. Fit it with "
                "n_components=1000 (on the command line, --param n_components=1000), or read its weights in "
                "coef_, which FeatureMap(kernel).fit(X).get_feature_names_out() names."
            )
        return self.dual_coef_.T

    def _decisions(self, X: Any) -> np.ndarray:
        queries = self._queries(X, lazy=True)
        if self.coef_ is None:
            return self._weighted_sums(queries, self._coefficients()) + self.intercept_
        parts = self._parts(queries, width=self.row_entries_)
        rows = (feature_rows(self.kernel_, part, self.columns_, keeper=self.items_) for part in parts)
        return np.concatenate([own @ self.coef_.T for own in rows]) + self.intercept_


def _check_table(entries: float, n_items: int, entry_bytes: int, remedy: str) -> None:
    what = f"A table of {entries:,.0f} feature values for {n_items:,} items"
    check_memory(entry_bytes * entries, what, remedy)
    if entries + 2 * n_items > _MAX_ENTRIES:
        raise ValueError(f"{what} is too large for liblinear, which holds {_MAX_ENTRIES:,}. {remedy}")


class FeatureSVC(ClassifierMixin, FeatureModel):
    """A support vector classifier whose time and memory are linear in the number of items.

    It is scikit-learn's `LinearSVC` on the kernel's features. Unlike `KernelSVC`, it squares the hinge loss,
    penalises the intercept, and has one machine for each class against the rest.

    Parameters
    ----------
    kernel : kernel, "precomputed" or None
    n_components : int or None
        None uses the kernel exactly, by the features of `FeatureMap`; a kernel without them is then limited
        to 5,000 items. A number approximates any kernel by that many features of `Nystroem`.
    C, tol, max_iter
        As in `sklearn.svm.LinearSVC`.
    class_weight : dict, "balanced" or None
        Multiplies the weight of each item of a class, in every machine.
    random_state : int or None
        Draws the landmarks.

    Attributes
    ----------
    coef_ : the weights of the explicit features, or None
    support_, dual_coef_ : the landmarks among the training items, and their weights or None

    Examples
    --------
    >>> from strucker import SpectrumKernel
    >>> model = FeatureSVC(SpectrumKernel("dna", k=2)).fit(["AAAT", "ATAA", "GGCG", "CGCC"], list("ttgg"))
    >>> model.predict(["TAAA", "GCGC"]).tolist()
    ['t', 'g']
    """

    def __init__(
        self,
        kernel: Any = None,
        n_components: int | None = None,
        *,
        C: float = 1.0,
        class_weight: Any = None,
        tol: float = 1e-4,
        max_iter: int = 1000,
        random_state: Any = 0,
    ) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.C = C
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the items X and their classes y."""
        self._check_options()
        classes, indices, weights = check_class_weights(self, y, sample_weight)
        items = self._fit_kernel(X, classes[indices])
        self.classes_, _ = weighted_classes(self, classes[indices], weights)
        self._solve(LinearSVC(), items, indices, weights)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """For two classes, one value that is positive for `classes_[1]`; else a column for each class."""
        decisions = self._decisions(X)
        return decisions[:, 0] if len(self.classes_) == 2 else decisions

    def predict(self, X: Any) -> np.ndarray:
        """The predicted class of each item."""
        decisions = self.decision_function(X)
        return self.classes_[(decisions > 0).astype(int) if decisions.ndim == 1 else decisions.argmax(axis=1)]


class FeatureSVR(RegressorMixin, FeatureModel):
    """Support vector regression whose time and memory are linear in the number of items.

    It is scikit-learn's `LinearSVR` on the kernel's features, with the squared loss and centred targets.

    Parameters
    ----------
    kernel, n_components, random_state
        As in `FeatureSVC`.
    C, epsilon, tol, max_iter
        As in `sklearn.svm.LinearSVR`. With `epsilon=0`, it is ridge regression with alpha = 1 / 2C.

    Examples
    --------
    K + I is twice the identity, so each target is drawn halfway to the mean.

    >>> from strucker import SpectrumKernel
    >>> FeatureSVR(SpectrumKernel("dna", k=1), C=0.5).fit(["AA", "GG"], [0, 4]).predict(["A", "G"]).round(3)
    array([1., 3.])
    """

    def __init__(
        self,
        kernel: Any = None,
        n_components: int | None = None,
        *,
        C: float = 1.0,
        epsilon: float = 0.0,
        tol: float = 1e-4,
        max_iter: int = 1000,
        random_state: Any = 0,
    ) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.C = C
        self.epsilon = epsilon
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the items X and their targets y."""
        self._check_options()
        check_number(self, "epsilon", allow_zero=True)
        y = check_values(self, y)
        weights = check_weights(sample_weight, y)
        mean = np.average(y, weights=weights)  # or the penalty would draw the intercept to 0
        solver = LinearSVR(epsilon=self.epsilon, loss="squared_epsilon_insensitive")
        self._solve(solver, self._fit_kernel(X, y), y - mean, weights)
        self.intercept_ += mean
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The predicted target of each item."""
        return self._decisions(X)[:, 0]
