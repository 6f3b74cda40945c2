"""Nadaraya-Watson estimators: a weighted mean of the training targets."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import gen_batches

from strucker._ext.simd.smoothing import gaussian_weights
from strucker._parameters import check_integer, check_number, reject
from strucker.engine.memory import check_matrix
from strucker.kernels.vector import RBFKernel, gaussian
from strucker.models.base import KernelModel, squared_distances
from strucker.models.copies import compact, first_equal, originals
from strucker.models.smoothing import FARTHEST, LeaveOneOut, Points, Reducer
from strucker.models.targets import check_class_weights, check_values, check_weights, one_hot

_MIXTURE_CELLS = 2**16
_ROUNDING = 1e-9  # of a row's largest kernel value
_CANCELLED = 1e-6  # a variance below this share of the mean square keeps fewer than ten digits


class NadarayaWatson(KernelModel):
    def __init__(
        self, kernel: Any = None, bandwidth: Any = "loo", *, n_held_out: int = 2000, tolerance: float = 1e-15
    ) -> None:
        self.kernel = kernel
        self.bandwidth = bandwidth
        self.n_held_out = n_held_out
        self.tolerance = tolerance

    def _fit(self, X: Any, y: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Self:
        check_integer(self, "n_held_out")
        check_number(self, "tolerance", allow_zero=True, high=1)
        items = self._fit_kernel(X, y, whole_matrix=False)
        used = np.flatnonzero(weights)
        items = items if len(used) == len(items) else items[used]
        self.targets_, self.weights_ = targets[used], weights[used] / weights.max()
        self.bandwidth_: Any = None if self.bandwidth is None else self._choose_bandwidth(items)
        if self._is_euclidean():
            self.kernel_ = RBFKernel(self.bandwidth_)
        self._keep(items)
        return self

    def _is_euclidean(self) -> bool:
        return self.kernel is None and self.bandwidth_ is not None

    def _choose_bandwidth(self, items: Any) -> Any:
        n_features = items.shape[1] if self.kernel is None else None
        if not (isinstance(self.bandwidth, str) and self.bandwidth == "loo"):
            bandwidth = self._given_bandwidth(n_features)
            if n_features and (np.ptp(items.values, axis=0) / FARTHEST > bandwidth).any():
                reject(self, "bandwidth", f"at least {1 / FARTHEST:g} times the range of its feature")
            return bandwidth
        if len(items) == 1:
            return 1.0  # any gives the same predictions
        held_out = np.arange(len(items))
        if len(items) > self.n_held_out:
            held_out = np.sort(np.random.default_rng(0).permutation(held_out)[: self.n_held_out])
        if self.kernel is None:
            search, rows, _ = self._search(items.values - np.median(items.values, axis=0), held_out)
            return search.best_bandwidths(items.values[rows])
        check_matrix(len(held_out), len(items), remedy="Lower n_held_out, or give a bandwidth.")
        own = self.kernel_.diag(items)
        K = self.kernel_(items if len(held_out) == len(items) else items[held_out], items)
        search, rows, kept = self._search(K.T, held_out)
        squares = squared_distances(compact(K, kept, rows), own[held_out[kept]], own[rows])
        return search.best_bandwidth(squares)

    def _search(self, table: np.ndarray, held_out: np.ndarray) -> tuple[LeaveOneOut, np.ndarray, np.ndarray]:
        """A search in which copies are one item, the rows that remain, and which of `held_out` do."""
        rows, places = np.unique(originals(first_equal(table), self.targets_), return_inverse=True)
        kept = np.sort(np.unique(places[held_out], return_index=True)[1])
        return LeaveOneOut(self.targets_[rows], self.weights_[rows], places[held_out[kept]]), rows, kept

    def _given_bandwidth(self, n_features: int | None) -> Any:
        given = np.asarray(self.bandwidth)
        is_numeric = given.dtype.kind in "iuf" and given.shape in ((), (n_features,))
        if not (is_numeric and ((given > 0) & np.isfinite(given)).all()):
            each = f" (or one for each of the {n_features} features)" if n_features else ""
            reject(self, "bandwidth", f"'loo', None or a number above 0{each}")
        return given.astype(float) if given.ndim else float(given)

    def _averages(self, queries: Any, values: np.ndarray) -> np.ndarray:
        """For each query, the weighted mean of each column of `values`."""
        moments = self.weights_[:, None] * np.column_stack([np.ones(len(values)), values])
        sums = self._reduce(lambda weights, columns: weights @ moments[columns], queries)
        return sums[:, 1:] / sums[:, :1]

    def _reduce(self, reducer: Reducer, queries: Any) -> np.ndarray:
        if self._is_euclidean():
            origin, points = self.items_.cached(self.kernel_, "points", self._points)
            negligible = self.tolerance * self.weights_.min() / self.weights_.sum()
            return points.reduce(reducer, (queries.values - origin) / self.bandwidth_, negligible)
        if self.bandwidth_ is None:
            return self._map_rows(lambda K, _: reducer(_as_weights(K), slice(None)), queries)
        own = self.kernel_.diag(self.items_)

        def reduce_block(K: np.ndarray, _: Any) -> np.ndarray:
            # A query's own value is common to its whole row, so it cancels.
            np.subtract(own / 2, K, out=K)
            gaussian_weights(K, min(1 / self.bandwidth_ / self.bandwidth_, 1e300), K)
            return reducer(K, slice(None))

        return self._map_rows(reduce_block, queries)

    def _points(self) -> tuple[np.ndarray, Points]:
        origin = np.median(self.items_.values, axis=0)  # so that scaling loses no digits to a large offset
        return origin, Points((self.items_.values - origin) / self.bandwidth_)


class NadarayaWatsonRegressor(MultiOutputMixin, RegressorMixin, NadarayaWatson):
    """Predicts sum_i w_i y_i / sum_i w_i, with w_i = exp(-d_i^2 / 2 bandwidth^2).

    The estimator is that of Nadaraya (1964) and Watson (1964). Weights are taken relative to the largest,
    so a far query gets the target of its nearest item. A prediction compares against every training item,
    in blocks of constant size.

    Parameters
    ----------
    kernel : kernel, "precomputed" or None
        d is the distance that the kernel induces or, for None, the Euclidean distance.
    bandwidth : "loo", float, array or None
        "loo" minimises the squared leave-one-out error, with a bandwidth for each feature if `kernel` is
        None; copies of a row count once in that. None takes the kernel's own values as the weights;
        where all are 0, it predicts the mean.
    n_held_out : int
        "loo" leaves out at most this many items, each in turn and each against all the others.
    tolerance : float
        For `kernel=None` and up to six features, a KD-tree skips far items whose weights add up to less
        than this share. A prediction then errs by at most `tolerance` times the range of y. The default
        is at the level of rounding; 0 turns the tree off.

    Attributes
    ----------
    bandwidth_ : float, array or None

    Examples
    --------
    >>> model = NadarayaWatsonRegressor(bandwidth=0.01).fit([[0], [1], [2]], [10, 20, 30])
    >>> model.predict([[0.4], [0.5], [41]], return_std=True)
    (array([10., 15., 30.]), array([0., 5., 0.]))
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the items X and their targets y."""
        y = check_values(self, y, multi_output=True)
        self.target_shape_ = y.shape[1:]
        return self._fit(X, y, y.reshape(len(y), -1), check_weights(sample_weight, y))

    def predict(self, X: Any, return_std: bool = False, *, diag: Any = None) -> Any:
        """The conditional mean and, with `return_std`, the weighted standard deviation of y around it."""
        queries = self._queries(X, diag, lazy=self.kernel is not None)
        shape = len(queries), *self.target_shape_
        if not return_std:
            return self._averages(queries, self.targets_).reshape(shape)
        mean, variance = np.hsplit(self._reduce(_moments_reducer(self.targets_, self.weights_), queries), 2)
        return mean.reshape(shape), np.sqrt(variance).reshape(shape)

    def predict_density(
        self, X: Any, y: Any, target_bandwidth: float | None = None, *, diag: Any = None
    ) -> np.ndarray:
        """The conditional density at each value in `y`, with a row for each item.

        It is a weighted mixture of Gaussians around the training targets, of width `target_bandwidth`.
        By default each item gets its own by Silverman's rule, from its conditional standard deviation
        and its effective number of neighbours, and at least 1% of the targets' standard deviation.
        """
        queries, grid = self._queries(X, diag), check_values(self, np.atleast_1d(y))
        if self.targets_.shape[1] != 1:
            raise ValueError(f"predict_density needs one target, but y had {self.targets_.shape[1]}.")
        if target_bandwidth is not None and not 0 < target_bandwidth < np.inf:
            raise ValueError(f"target_bandwidth must be None or a number above 0, not {target_bandwidth!r}.")
        narrowest = 0.01 * (self.targets_.std() or 1)

        def densities(weights: np.ndarray, columns: Any) -> np.ndarray:
            rows = [
                _mixture(grid, self.targets_[columns, 0], row, target_bandwidth, narrowest)
                for row in weights * self.weights_[columns]
            ]
            return np.reshape(rows, (len(weights), len(grid)))

        return self._reduce(densities, queries)


class NadarayaWatsonClassifier(ClassifierMixin, NadarayaWatson):
    """A class's probability is its share of the weights exp(-d^2 / 2 bandwidth^2).

    Parameters
    ----------
    kernel, bandwidth, n_held_out, tolerance
        As in `NadarayaWatsonRegressor`. "loo" minimises the Brier score.
    class_weight : dict, "balanced" or None

    Examples
    --------
    GGA shares one 2-mer with each of the first two sequences, and none with the last.

    >>> from strucker import SpectrumKernel
    >>> model = NadarayaWatsonClassifier(SpectrumKernel("dna", k=2, normalize=None), bandwidth=None)
    >>> model.fit(["GGT", "GAT", "TTT"], ["a", "b", "c"]).predict_proba(["GGA"])
    array([[0.5, 0.5, 0. ]])
    """

    def __init__(
        self,
        kernel: Any = None,
        bandwidth: Any = "loo",
        *,
        class_weight: Any = None,
        n_held_out: int = 2000,
        tolerance: float = 1e-15,
    ) -> None:
        super().__init__(kernel, bandwidth, n_held_out=n_held_out, tolerance=tolerance)
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the items X and their classes y."""
        self.classes_, indices, weights = check_class_weights(self, y, sample_weight)
        return self._fit(X, self.classes_[indices], one_hot(indices, len(self.classes_)), weights)

    def predict_proba(self, X: Any, *, diag: Any = None) -> np.ndarray:
        """The probability of each class, in the order of `classes_`."""
        queries = self._queries(X, diag, lazy=self.kernel is not None)
        return np.minimum(self._averages(queries, self.targets_), 1)

    def predict(self, X: Any, *, diag: Any = None) -> np.ndarray:
        """The predicted class of each item."""
        likeliest = self.predict_proba(X, diag=diag).argmax(axis=1)
        return self.classes_[likeliest]


def _moments_reducer(targets: np.ndarray, item_weights: np.ndarray) -> Reducer:
    """Gives the weighted mean of each column of the targets, and then the variance of each."""
    centered = targets - np.median(targets, axis=0)
    powers = item_weights[:, None] * np.column_stack([np.ones(len(targets)), targets, centered, centered**2])

    def reduce(weights: np.ndarray, columns: Any) -> np.ndarray:
        sums = weights @ powers[columns]
        mean, first, second = np.hsplit(sums[:, 1:] / sums[:, :1], 3)
        variance = second - first**2
        # Where that difference has lost its digits, measure from the query's own mean.
        for target, is_lost in enumerate((variance <= _CANCELLED * second).T):
            gaps = targets[columns, target] - mean[is_lost, target, None]
            variance[is_lost, target] = (
                (weights[is_lost] * gaps**2) @ item_weights[columns] / sums[is_lost, 0]
            )
        return np.hstack([mean, variance])

    return reduce


def _as_weights(K: np.ndarray) -> np.ndarray:
    largest = K.max(axis=1, keepdims=True)
    if (-_ROUNDING * largest > K).any():
        raise ValueError(
            f"With bandwidth=None the kernel's values are the weights, but one is negative ({K.min():g}). "
            "Use bandwidth='loo', which works with any kernel."
        )
    return np.divide(np.maximum(K, 0), largest, out=np.ones_like(K), where=largest > 0)


def _mixture(
    grid: np.ndarray, targets: np.ndarray, weights: np.ndarray, width: float | None, narrowest: float
) -> np.ndarray:
    counted = weights > 1e-18 * weights.max()
    targets, shares = targets[counted], weights[counted] / weights.sum()
    if width is None:
        spread = np.sqrt(shares @ (targets - shares @ targets) ** 2)
        width = max(0.9 * spread * (shares @ shares) ** 0.2, narrowest)
    densities = np.empty(len(grid))
    for part in gen_batches(len(grid), _MIXTURE_CELLS // len(targets) + 1):
        gaussian(bells := np.square(np.subtract.outer(grid[part], targets) / width))
        densities[part] = bells @ shares
    return densities / (width * np.sqrt(2 * np.pi))
