"""How every model reaches its kernel, whatever the items are."""

from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from inspect import isfunction
from numbers import Number
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import gen_batches, indexable
from sklearn.utils.validation import check_is_fitted, validate_data

from strucker._parameters import reject
from strucker.data.batch import Batch, Item, ItemError
from strucker.data.joint import Joint
from strucker.engine.memory import LOW_RANK, check_memory
from strucker.engine.threads import capped_blas
from strucker.kernels.base import Kernel, ScikitKernel
from strucker.kernels.foreign import as_kernel
from strucker.kernels.patterns.folding import fold
from strucker.kernels.vector import RBFKernel
from strucker.models.precomputed import MatrixEncoder, MatrixRows, Precomputed
from strucker.models.shared_matrices import SharedItems
from strucker.models.targets import check_size

_BATCH_CELLS = 2**23  # of the test x train matrix at one time
_BATCH_ITEMS = 2**13  # structured queries whose encodings and features are held at one time
_NEEDS_KERNEL = (
    "With kernel=None, X must be rows of numbers. For sequences, graphs or molecules, pass a kernel, such as "
    "SpectrumKernel('dna') or WeisfeilerLehmanKernel()."
)


class KernelModel(BaseEstimator):
    """An estimator whose `kernel` is a kernel, `"precomputed"`, or None for an RBF kernel on vectors.

    `fit` calls `_fit_kernel` and then `_keep`; predictions call `_queries` and then `_map_rows`. After
    that, `kernel_` is a fitted kernel in all three cases, and `items_` the batch that it compares against.
    """

    kernel: Any
    kernel_: Kernel
    items_: Any
    _remedy = LOW_RANK  # of a model that needs the whole matrix, for when it does not fit in memory

    def __init_subclass__(cls, **options: Any) -> None:
        """Every public method keeps to the setting `n_threads`, and every fit is all or nothing."""
        for name, method in list(vars(cls).items()):
            if isfunction(method) and not name.startswith("_"):
                guarded = _all_or_nothing(method) if name.startswith("fit") else method
                setattr(cls, name, capped_blas()(guarded))
        super().__init_subclass__(**options)

    @property
    def _is_low_rank(self) -> bool:
        """Such a model must never cause the whole matrix to be computed."""
        return False

    def _is_exact_on(self, items: Any) -> bool:
        return not self._is_low_rank

    def _count_matrices(self, kernel: Kernel) -> float:
        """The peak memory of a fit, in kernel matrices."""
        return 1

    def _fit_kernel(self, X: Any, y: Any = None, *, whole_matrix: bool = True) -> Any:
        """Set `kernel_` to a fitted clone, and return the encoded training items."""
        kernel = self._clone_kernel()
        for stale in ("n_features_in_", "feature_names_in_", "support_"):
            self.__dict__.pop(stale, None)
        is_tuned = getattr(self, "optimize", False) and kernel.n_dims
        if isinstance(X, SharedItems) and not (is_tuned or self._is_low_rank):
            kernel = X.stand_in(kernel)
        items = self._as_items(kernel, X, reset=True)
        if not len(items):
            raise ValueError(f"{type(self).__name__} needs at least one training item, but X is empty.")
        if y is not None and (n_targets := len(indexable(y)[0])) != len(items):
            raise ValueError(
                f"Inconsistent numbers of samples: X has {len(items)} items, but y has {n_targets}."
            )
        if whole_matrix and self._is_exact_on(items):
            what = f"{type(self).__name__} on {len(items):,} items"
            check_memory(8 * len(items) ** 2 * self._count_matrices(kernel), what, self._remedy)
        batch = kernel.encode(items)
        if isinstance(batch, MatrixRows) and batch.matrix is not None:
            self.n_features_in_ = batch.matrix.shape[1]
        if self.kernel is None:
            kernel = self._default_kernel(batch.values)
        self.kernel_ = kernel.fit(batch, y)
        return batch

    def _default_kernel(self, X: np.ndarray) -> Kernel:
        check_size(X, "X")
        return RBFKernel.from_gamma(1 / (self._total_variance(X) or 1))

    def _total_variance(self, X: np.ndarray) -> float:
        return float(X.var(axis=0).sum())

    def _keep(self, items: Batch) -> None:
        self.items_ = items.for_storage()

    def _queries(self, X: Any, diag: Any = None, *, lazy: bool = False) -> Any:
        """Encode items to predict for. `diag` has their self values, if the kernel is precomputed.

        With `lazy`, that is left to `_parts`, which encodes one part at a time.
        """
        check_is_fitted(self, "items_")
        if isinstance(self.kernel_, Precomputed) and not isinstance(X, MatrixRows):
            return MatrixEncoder().queries(X, self.n_features_in_, diag)
        items = self._as_items(self.kernel_, X, reset=False)
        return items if lazy else self.kernel_.encode(items)

    def _cross(self, queries: Batch) -> np.ndarray:
        """The matrix of queries against `items_`."""
        # A copy, since `X is Y` would tell a white-noise kernel that these are the training observations.
        same = queries is self.items_
        return self.kernel_(queries[np.arange(len(queries))] if same else queries, self.items_)

    def _map_rows(self, function: Callable[[np.ndarray, Any], np.ndarray], queries: Batch) -> np.ndarray:
        """Join `function(K, part)` over parts of the queries, so that memory does not grow with them."""
        return np.concatenate([function(self._cross(part), part) for part in self._parts(queries)])

    def _weighted_sums(self, queries: Any, coefficients: np.ndarray) -> np.ndarray:
        """The matrix against `items_` times the coefficients: by explicit features, if the kernel has any."""

        def by_matrix(items: Any) -> np.ndarray:
            return self._map_rows(lambda K, _: K @ coefficients, items)

        if (folded := fold(self.kernel_, self.items_, coefficients)) is None:
            return by_matrix(queries)
        found = ((part, folded.sums(self.kernel_, part)) for part in self._parts(queries, folded.row_entries))
        return np.concatenate([by_matrix(part) if sums is None else sums for part, sums in found])

    def _parts(self, queries: Any, width: int | None = None) -> Iterator[Any]:
        """Batches of queries, for each of which `width` values are held: by default, one for each item."""
        size = max(_BATCH_CELLS // max(width or len(self.items_), 1), 1)
        if not self.kernel_.requires_vector_input:
            size = min(size, _BATCH_ITEMS)
        for rows in gen_batches(max(len(queries), 1), size):
            try:
                yield self.kernel_.encode(queries[rows])
            except ItemError as error:
                raise ItemError(rows.start + error.index, error.problem) from None

    def _clone_kernel(self) -> Kernel:
        if self.kernel is None:
            return RBFKernel()
        if self._is_precomputed():
            return Precomputed()
        if not isinstance(self.kernel, ScikitKernel):
            hint = " (an instance, so add its parentheses)" if isinstance(self.kernel, type) else ""
            if callable(self.kernel) and not hint:
                hint = " (to use your own function, subclass PairKernel)"
            reject(self, "kernel", f"a kernel object{hint}, 'precomputed' or None")
        kernel = as_kernel(clone(self.kernel))
        kernel.check_parameters()
        return kernel

    def _as_items(self, kernel: Kernel, X: Any, reset: bool) -> Any:
        if isinstance(X, SharedItems):
            X = X.encoded(kernel)
        if kernel.requires_vector_input and not isinstance(X, Joint):
            if self.kernel is None and _are_structured(X):
                raise ValueError(_NEEDS_KERNEL)
            checked = validate_data(self, X, reset=reset, dtype=np.float64)
            return X if isinstance(X, Batch) else checked
        return X if isinstance(X, Batch) else kernel.encoder().as_items(X)

    def _is_precomputed(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == "precomputed"

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "items_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_precomputed()
        if isinstance(self.kernel, ScikitKernel) and not self.kernel.requires_vector_input:
            tags.input_tags.two_d_array = False
            tags.input_tags.one_d_array = tags.input_tags.string = True
        return tags


class ExpansionModel(KernelModel):
    """A model whose outputs are `intercept_` plus weighted sums of kernel values against `items_`."""

    intercept_: Any
    support_: np.ndarray  # where `items_` stood among the training items

    @property
    def _has_few_outputs(self) -> bool:
        """Whether every prediction goes through `_decisions`."""
        return True

    def _coefficients(self) -> np.ndarray:
        """The weight of each item in each output."""
        raise NotImplementedError

    def _decisions(self, X: Any) -> np.ndarray:
        return self._weighted_sums(self._queries(X, lazy=True), self._coefficients()) + self.intercept_


def _all_or_nothing(fit: Callable[..., Any]) -> Callable[..., Any]:
    """After an error or Ctrl-C, the model is as it was, and no mixture of two fits."""

    @wraps(fit)
    def guarded(model: KernelModel, *args: Any, **options: Any) -> Any:
        earlier = vars(model).copy()
        try:
            return fit(model, *args, **options)
        except BaseException:
            model.__dict__ = earlier
            raise

    return guarded


def _are_structured(X: Any) -> bool:
    """Whether X is a flat list of strings, graphs or the like."""
    is_flat = isinstance(X, list | tuple) or getattr(X, "ndim", None) == 1
    first = next(iter(X), 0) if is_flat else 0
    is_numeric = isinstance(first, Sequence | Number | Item) or hasattr(first, "__array__")
    return isinstance(first, str | bytes) or not is_numeric


def squared_distances(K: np.ndarray, row_values: np.ndarray, column_values: np.ndarray) -> np.ndarray:
    """Overwrite K with the squared distances that it induces, given the items' self values."""
    K *= -2
    K += row_values[:, None]
    K += column_values
    return np.maximum(K, 0, out=K)
