"""Radial basis function networks: Gaussians around a few centres, and a linear layer."""

import math
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import check_random_state

from strucker._parameters import check_choice, check_integer, check_number, reject
from strucker.engine.memory import check_memory
from strucker.kernels.vector import gaussian
from strucker.models.base import KernelModel, squared_distances
from strucker.models.centers import kernel_medoids, vector_means
from strucker.models.copies import compact, first_equal, merged
from strucker.models.penalties import fit_layer
from strucker.models.precomputed import MatrixRows
from strucker.models.targets import check_class_weights, check_values, check_weights, one_hot

_SCALES = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
_ALPHAS = np.logspace(2, -9, 23)  # of the mean weight
_NEIGHBORS = 3  # a centre's width is its root mean square distance to this many others
_CLUSTERED_PER_CENTER = 10


class RBFNetwork(KernelModel):
    center_indices_: np.ndarray

    def __init__(
        self,
        kernel: Any = None,
        n_centers: int | None = None,
        *,
        width_scale: Any = "loo",
        alpha: Any = "loo",
        random_state: Any = 0,
    ) -> None:
        self.kernel = kernel
        self.n_centers = n_centers
        self.width_scale = width_scale
        self.alpha = alpha
        self.random_state = random_state

    def _fit(self, X: Any, y: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Self:
        scales, alphas = self._candidates("width_scale", _SCALES), self._candidates("alpha", _ALPHAS)
        items = self._fit_kernel(X, y, whole_matrix=False)
        used = np.flatnonzero(weights)
        if len(used) < 2:
            raise ValueError(f"{type(self).__name__} needs two items with weight, but has only 1 sample.")
        if len(used) < len(items):
            items, targets, weights = items[used], targets[used], weights[used]
        count = self._center_count(len(items))
        check_memory(48 * len(items) * count, f"Fitting {count:,} centres", "Lower n_centers.")
        place = self._place_vectors if self.kernel is None else self._place_items
        centers, between, squares = place(items, weights, count, check_random_state(self.random_state))
        widths = _widths(between, squares)
        firsts = first_equal(_activations(squares, max(scales) * widths))
        rows, totals = merged(firsts, targets, weights)
        squares = compact(squares, rows, np.arange(len(widths)))
        alphas = alphas * totals.mean() if isinstance(self.alpha, str) else alphas
        problem = targets[rows].reshape(len(rows), -1), totals, weights[rows], alphas
        layers = {scale: fit_layer(_activations(squares, scale * widths), *problem) for scale in scales}
        scale = min(layers, key=lambda scale: layers[scale].error)
        self.widths_ = scale * widths
        _, self.alpha_, self.coef_, self.intercept_ = layers[scale]
        if self.kernel is not None:
            self.center_indices_ = used[self.center_indices_]
        self._keep(centers)
        return self

    def _candidates(self, name: str, grid: Any) -> Any:
        if isinstance(getattr(self, name), str):
            check_choice(self, name, ["loo"])
            return grid
        check_number(self, name)
        return [getattr(self, name)]

    def _center_count(self, n_items: int) -> int:
        check_integer(self, "n_centers", optional=True)
        if self.n_centers is None:
            return min(n_items, math.ceil(8 * math.sqrt(n_items)), 1000)
        if self.n_centers > n_items:
            reject(self, "n_centers", f"at most the number of training items, n_samples={n_items}")
        return self.n_centers

    def _place_vectors(self, items: Any, weights: np.ndarray, count: int, random: Any) -> tuple[Any, ...]:
        """The centres, their squared distances to each other, and those of the items to them."""
        centers = np.unique(items.values, axis=0)
        if count < len(centers):
            centers = vector_means(items.values, weights, count, random)
        self.centers_ = centers
        between = cdist(centers, centers, "sqeuclidean")
        return self.kernel_.encode(centers), between, self._euclidean_squares(items.values)

    def _place_items(self, items: Any, weights: np.ndarray, count: int, random: Any) -> tuple[Any, ...]:
        own = self.kernel_.diag(items)
        self.self_value_ = float(own[0]) if np.allclose(own, own[0], rtol=1e-6, atol=0) else None
        # Clustering a sample keeps the matrix small, however many items there are.
        sample = np.sort(random.permutation(len(items))[: max(_CLUSTERED_PER_CENTER * count, 2000)])
        is_whole = len(sample) == len(items)
        K = self.kernel_(items if is_whole else items[sample])
        chosen = self.center_indices_ = sample[kernel_medoids(K, weights[sample], count, random)]
        K = K[:, chosen] if is_whole else self.kernel_(items, items[chosen])
        squares = squared_distances(K, own, own[chosen])
        return items[chosen], squares[chosen], squares

    def _euclidean_squares(self, X: np.ndarray) -> np.ndarray:
        origin = self.centers_.mean(axis=0)  # inner products far from the origin would cancel
        return euclidean_distances(X - origin, self.centers_ - origin, squared=True)

    def _outputs(self, X: Any, diag: Any) -> np.ndarray:
        queries = self._queries(X, diag, lazy=True)

        def outputs(part: Any) -> np.ndarray:
            return _activations(self._squares(part), self.widths_) @ self.coef_.T

        return np.concatenate([outputs(part) for part in self._parts(queries)]) + self.intercept_

    def _squares(self, queries: Any) -> np.ndarray:
        if self.kernel is None:
            return self._euclidean_squares(queries.values)
        if isinstance(queries, MatrixRows) and queries.self_values is None and self.self_value_ is not None:
            own = np.full(len(queries), self.self_value_)
        else:
            own = self.kernel_.diag(queries)
        return squared_distances(self._cross(queries), own, self.kernel_.diag(self.items_))


class RBFNetworkRegressor(MultiOutputMixin, RegressorMixin, RBFNetwork):
    """Predicts b + sum_j c_j exp(-d_j^2 / 2 width_j^2), over the centres j (Moody and Darken 1989).

    A prediction compares against the centres only. Fitting takes n_items x n_centers^2 steps.

    Parameters
    ----------
    kernel : kernel, "precomputed" or None
        For None, d is the Euclidean distance and the centres come from k-means. Otherwise d is the distance
        that the kernel induces, and each centre is the item nearest a mean of kernel k-means, which runs on
        at most 2,000 items or ten for each centre. A precomputed matrix needs `diag=` in `predict`, unless
        its diagonal is constant.
    n_centers : int or None
        None is 8 sqrt(n_items), at most 1,000. Equal items share a centre.
    width_scale : "loo" or float
        A centre's width is this multiple of its root mean square distance to the three nearest centres.
    alpha : "loo" or float
        The ridge penalty on c. "loo" takes the value with the least leave-one-out error of the linear layer.
        Copies of a row are left out together, and their error counts once.
    random_state : int or None

    Attributes
    ----------
    centers_ : array
        For `kernel=None`; otherwise `center_indices_` lists the training items that are centres.
    widths_, coef_, intercept_, alpha_

    Examples
    --------
    >>> X = np.linspace(0, 6, 200)[:, None]
    >>> RBFNetworkRegressor(n_centers=10).fit(X, np.sin(X[:, 0])).predict([[np.pi / 2]]).round(2)
    array([1.])
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the items X and their targets y."""
        y = check_values(self, y, multi_output=True)
        self.target_shape_ = y.shape[1:]
        return self._fit(X, y, y, check_weights(sample_weight, y))

    def predict(self, X: Any, *, diag: Any = None) -> np.ndarray:
        """The predicted target of each item."""
        return self._outputs(X, diag).reshape(-1, *self.target_shape_)


class RBFNetworkClassifier(ClassifierMixin, RBFNetwork):
    """An RBF network fitted to +1 for an item's own class and -1 for each of the others.

    Parameters
    ----------
    kernel, n_centers, width_scale, alpha, random_state
        As in `RBFNetworkRegressor`.
    class_weight : dict, "balanced" or None

    Examples
    --------
    >>> from strucker import SpectrumKernel
    >>> model = RBFNetworkClassifier(SpectrumKernel("dna", k=2), n_centers=2)
    >>> model.fit(["AAAT", "ATAA", "GGCG", "CGCC"], list("ttgg")).predict(["TAAA", "GCGC"]).tolist()
    ['t', 'g']
    """

    def __init__(
        self,
        kernel: Any = None,
        n_centers: int | None = None,
        *,
        width_scale: Any = "loo",
        alpha: Any = "loo",
        class_weight: Any = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(kernel, n_centers, width_scale=width_scale, alpha=alpha, random_state=random_state)
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the items X and their classes y."""
        self.classes_, indices, weights = check_class_weights(self, y, sample_weight)
        signs = 2 * one_hot(indices, len(self.classes_)) - 1
        return self._fit(X, self.classes_[indices], signs[:, 1] if len(signs.T) == 2 else signs, weights)

    def decision_function(self, X: Any, *, diag: Any = None) -> np.ndarray:
        """For two classes, one value that is positive for `classes_[1]`; else a column for each class."""
        outputs = self._outputs(X, diag)
        return outputs[:, 0] if len(self.classes_) == 2 else outputs

    def predict(self, X: Any, *, diag: Any = None) -> np.ndarray:
        """The predicted class of each item."""
        outputs = self.decision_function(X, diag=diag)
        return self.classes_[(outputs > 0).astype(int) if outputs.ndim == 1 else outputs.argmax(axis=1)]


def _widths(between: np.ndarray, squares: np.ndarray) -> np.ndarray:
    nearest = np.sort(between, axis=1)[:, 1 : _NEIGHBORS + 1]
    widths = np.sqrt(nearest.mean(axis=1)) if len(between) > 1 else np.zeros(1)
    return np.where(widths > 0, widths, np.sqrt(squares.mean()) or 1)


def _activations(squares: np.ndarray, widths: np.ndarray) -> np.ndarray:
    # The floor keeps denormal numbers, which are slow, out of the linear layer.
    activations = np.multiply(squares, 1 / widths**2, order="C")
    gaussian(np.minimum(activations, 200, out=activations))
    return activations
