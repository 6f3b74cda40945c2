"""The contract that every kernel keeps."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.gaussian_process.kernels import Hyperparameter
from sklearn.gaussian_process.kernels import Kernel as ScikitKernel

from strucker._parameters import reject
from strucker.data.batch import Encoder
from strucker.data.sides import Sides
from strucker.engine.memory import check_memory
from strucker.engine.tiles import Work, compute, matrix_for
from strucker.engine.triangles import dot, pack

Bounds = Any  # (low, high), "fixed", or None to follow the scale of the data
_SEARCH_SPAN = 1e6  # either side of a typical value, where the bounds are None
_WORKING_MATRICES = 3  # beside a stack of derivatives: the matrix, and the next derivative with what it needs
_NO_STACK = "Fix some parameters, or use GPRegressor or GPClassifier, which need no such array."


class Linearization(NamedTuple):
    """A matrix as a packed triangle, and a function from a triangle W to the gradient of W . values."""

    values: np.ndarray
    contract: Callable[[np.ndarray], np.ndarray] | None  # None if no parameter is free
    # Factors and fixed triangles that add up to the values, if theta is no more than their unbounded weights.
    terms: list[tuple[float, np.ndarray]] | None = None


class Kernel(BaseEstimator, ScikitKernel):
    """A fixed function of two items.

    Subclasses define `encoder`, `work` and `diagonal`; `FeatureKernel` and `PairKernel` do most of that.
    One that learns from data sets `learns` and defines `learn`. One with continuous parameters lists them
    in `continuous` and defines `gradients`.
    """

    continuous: ClassVar[tuple[str, ...]] = ()
    _is_fitted = False
    _is_frozen = False

    def __call__(self, X: Any, Y: Any = None, eval_gradient: bool = False) -> Any:
        """The matrix of X against Y, or against itself.

        Parameters
        ----------
        X, Y : lists of items, or batches from `encode`
        eval_gradient : bool
            Also return the derivatives in `theta`, stacked along a third axis. Y must be left out.

        Returns
        -------
        array of float64
            A row for each item of X, and a column for each of Y. Without Y, it is exactly symmetric.
        """
        if not eval_gradient:
            return self.compute_matrix(X, Y)
        if Y is not None:
            raise ValueError("The gradient is only defined for X against itself: leave Y out.")
        X = self.encode(X)
        what = f"The gradient of a {len(X):,} x {len(X):,} matrix in {self.n_dims:,} parameters"
        check_memory(8 * len(X) ** 2 * (self.n_dims + _WORKING_MATRICES), what, _NO_STACK)
        K = self.compute_matrix(X)
        gradient = np.empty((*K.shape, self.n_dims))
        for parameter, derivative in enumerate(self.gradients(X, K) if self.n_dims else ()):
            gradient[:, :, parameter] = derivative
        return K, gradient

    def compute_matrix(
        self, X: Any, Y: Any = None, dtype: Any = np.float64, out: np.ndarray | None = None
    ) -> Any:
        sides = self.sides(X, Y)
        out = matrix_for(sides.shape, dtype, out)
        X, Y = sides.encoded()
        return compute(self.work(X, Y), X is Y, out) if out.size else out

    def sides(self, X: Any, Y: Any) -> Sides:
        """The rows and columns of a matrix, if this kernel is ready to compute one."""
        self.check_fitted()
        return Sides(self._checked_encoder(), X, Y)

    def diag(self, X: Any) -> np.ndarray:
        """Each item's value with itself."""
        self.check_fitted()
        X = self.encode(X)
        with np.errstate(over="ignore", invalid="ignore"):
            return check_self_values(np.array(self.diagonal(X), np.float64)) if len(X) else np.empty(0)

    def encode(self, X: Any) -> Any:
        """Validate items once. The batch can be sliced, and is accepted wherever items are."""
        return self._checked_encoder()(X)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from data, if this kernel does."""
        self.check_parameters()
        if self.learns and not self._is_frozen:
            self.learn(self.encode(X), y)
            self._is_fitted = True
        return self

    def frozen(self) -> Self:
        """A copy that keeps what it has learned through `clone` and `fit`."""
        self.check_fitted()
        frozen = copy.deepcopy(self)
        frozen._is_frozen = True
        return frozen

    # Algebra. Its classes are kernels themselves, so they can only be imported late.

    def __add__(self, other: Any) -> "Kernel":
        return _algebra().add(self, other)

    def __radd__(self, other: Any) -> "Kernel":
        return _algebra().add(other, self)

    def __mul__(self, other: Any) -> "Kernel":
        return _algebra().multiply(self, other)

    def __rmul__(self, other: Any) -> "Kernel":
        return _algebra().multiply(other, self)

    def __pow__(self, exponent: int) -> "Kernel":
        return _algebra().power(self, exponent)

    # What a search over `theta` needs.

    def linearize(self, X: Any, memo: dict) -> Linearization:
        """The matrix of a batch at the current `theta`. What cannot change stays in `memo`."""
        if self.n_dims:
            return self.linearize_free(X, memo)
        if "fixed" not in memo:
            memo["fixed"] = Linearization(pack(self(X)), None)
        return memo["fixed"]

    def linearize_free(self, X: Any, memo: dict) -> Linearization:
        """`linearize` where a parameter is free. Override it if there is a quicker way than `gradients`."""
        K = self(X)
        return Linearization(
            pack(K), lambda W: np.array([dot(W, pack(slope)) for slope in self.gradients(X, K)])
        )

    def search_space(self, X: Any) -> np.ndarray:
        """For each entry of `theta`: its least, a typical and its greatest value on this batch."""
        inner = [np.insert(child.bounds.reshape(-1, 2), 1, child.theta, 1) for _, child in self.children()]
        return np.vstack([self._own_search_space(X), *inner])

    def typical(self, name: str, X: Any) -> Any:
        """A value of a continuous parameter that suits the scale of this batch."""
        return self._get_continuous(name)

    def is_free(self, name: str) -> bool:
        bounds = getattr(self, f"{name}_bounds")
        return not (isinstance(bounds, str) and bounds == "fixed")

    # What subclasses define.

    @abstractmethod
    def encoder(self) -> Encoder:
        """How items become a batch. It must not depend on `fit` or on a continuous parameter."""

    @abstractmethod
    def work(self, X: Any, Y: Any) -> Work:
        """The matrix of two non-empty batches, tile by tile. `X is Y` for a batch against itself."""

    @abstractmethod
    def diagonal(self, X: Any) -> np.ndarray:
        """`diag` of a non-empty batch."""

    def check_parameters(self) -> None:
        """Raise ValueError for a parameter that cannot work."""

    @property
    def is_psd(self) -> bool:
        """Whether every matrix of items against themselves is positive semi-definite."""
        return all(getattr(child, "is_psd", True) for _, child in self.children())

    @property
    def learns(self) -> bool:
        """Whether the kernel must be fitted before it is called."""
        return False

    def learn(self, X: Any, y: Any) -> None:
        """Set the fitted attributes from a batch."""
        raise NotImplementedError

    def children(self) -> list[tuple[str, ScikitKernel]]:
        """The kernels inside this one, under the names that prefix their parameters."""
        return []

    def gradients(self, X: Any, K: np.ndarray) -> Iterator[np.ndarray]:
        """The derivative of `K = self(X)` in each entry of `theta`, one matrix at a time."""
        raise NotImplementedError(f"{type(self).__name__} has no gradient: set its bounds to 'fixed'.")

    # The interfaces of scikit-learn.

    @property
    def hyperparameters(self) -> list[Hyperparameter]:
        return self._own_hyperparameters() + [
            Hyperparameter(f"{name}__{inner.name}", inner.value_type, inner.bounds, inner.n_elements)
            for name, child in self.children()
            for inner in child.hyperparameters
        ]

    @property
    def theta(self) -> np.ndarray:
        """The logarithms of the free parameters: this kernel's own, then those of its children."""
        own = [np.log(np.ravel(self._get_continuous(free.name))) for free in self._free_hyperparameters()]
        return np.concatenate([[], *own, *(child.theta for _, child in self.children())])

    @theta.setter
    def theta(self, theta: np.ndarray) -> None:
        if len(theta) != self.n_dims:
            raise ValueError(f"theta needs {self.n_dims} values, not {len(theta)}.")
        for free in self._free_hyperparameters():
            values, theta = np.exp(theta[: free.n_elements]), theta[free.n_elements :]
            is_scalar = np.ndim(self._get_continuous(free.name)) == 0
            self._set_continuous(free.name, float(values[0]) if is_scalar else values)
        for _, child in self.children():
            child.theta, theta = theta[: child.n_dims], theta[child.n_dims :]

    @property
    def n_dims(self) -> int:
        own = sum(np.size(self._get_continuous(name)) for name in self.continuous if self.is_free(name))
        return own + sum(child.n_dims for _, child in self.children())

    def clone_with_theta(self, theta: np.ndarray) -> Self:
        changed = copy.deepcopy(self)
        changed.theta = theta
        return changed

    def is_stationary(self) -> bool:
        return False

    @property
    def requires_vector_input(self) -> bool:
        return False

    def check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"{type(self).__name__} learns from data: call fit(X) before using it.")

    def __sklearn_is_fitted__(self) -> bool:
        return self._is_fitted or not self.learns

    def __sklearn_clone__(self) -> Self:
        return copy.deepcopy(self) if self._is_frozen else super().__sklearn_clone__()

    def _checked_encoder(self) -> Encoder:
        self.check_parameters()
        return self.encoder()

    def _get_continuous(self, name: str) -> Any:
        return getattr(self, name)

    def _set_continuous(self, name: str, value: Any) -> None:
        setattr(self, name, value)

    def _own_hyperparameters(self) -> list[Hyperparameter]:
        return [
            Hyperparameter(name, "numeric", self._bounds(name), np.size(self._get_continuous(name)))
            for name in self.continuous
        ]

    def _bounds(self, name: str) -> Bounds:
        bounds = getattr(self, f"{name}_bounds")
        if bounds is None:  # no data to follow here: scikit-learn's default, widened to hold the value
            values = np.append(self._get_continuous(name), [1e-5, 1e5])
            return values.min(), values.max()
        is_range = np.shape(bounds)[-1:] == (2,) and (np.diff(bounds, prepend=0) >= 0).all()
        if self.is_free(name) and not is_range:
            reject(self, f"{name}_bounds", "(low, high), 'fixed' or None, with 0 <= low <= high")
        return bounds

    def _check_fraction_bounds(self, name: str) -> None:
        if self.is_free(name) and not 0 < np.min(self._bounds(name)) <= np.max(self._bounds(name)) <= 1:
            reject(self, f"{name}_bounds", "'fixed' or (low, high), above 0 and at most 1")

    def _own_search_space(self, X: Any) -> np.ndarray:
        spaces = [np.empty((0, 3))]
        for free in self._free_hyperparameters():
            typical = np.broadcast_to(self.typical(free.name, X), free.n_elements)
            low, high = free.bounds.T
            if getattr(self, f"{free.name}_bounds") is None:
                low, high = typical / _SEARCH_SPAN, typical * _SEARCH_SPAN
            space = np.column_stack([low, np.clip(typical, low, high), high])
            spaces.append(np.log(np.maximum(space, 1e-300)))
        return np.vstack(spaces)

    def _free_hyperparameters(self) -> list[Hyperparameter]:
        return [own for own in self._own_hyperparameters() if not own.fixed]


def check_self_values(values: np.ndarray) -> np.ndarray:
    if not np.isfinite(values).all():
        raise OverflowError(
            f"The kernel value of item {np.argmin(np.isfinite(values))} with itself does not fit in "
            "float64. Choose parameters that give smaller values."
        )
    return values


def _algebra() -> Any:
    from strucker.kernels import algebra

    return algebra
