"""Support vector machines. libsvm solves them; they keep only their support items and plain arrays."""

from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin, RegressorMixin
from sklearn.svm import SVR, OneClassSVM

from strucker._parameters import check_number, reject
from strucker.engine.memory import FEATURES, LOW_RANK
from strucker.models.base import ExpansionModel
from strucker.models.precomputed import MatrixRows
from strucker.models.solvers import fit_interruptibly
from strucker.models.targets import check_values, check_weights

_SOLVER_OPTIONS = ("tol", "shrinking", "cache_size", "max_iter", "verbose")


class SupportVectorModel(ExpansionModel):
    _remedy = FEATURES

    def _count_matrices(self, kernel: Any) -> float:
        return 0 if self._is_precomputed() else 1  # libsvm reads the caller's own

    def _total_variance(self, X: np.ndarray) -> float:
        """As in scikit-learn's `gamma="scale"`, which also counts the differences between features."""
        return X.shape[1] * float(X.var())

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
        _check_single_precision(K)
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


def _check_single_precision(K: np.ndarray) -> None:
    """libsvm rounds kernel values to float32. Those that vanish there would give a wrong solution."""
    if (size := np.abs(K.diagonal()).max()) and not 1e-37 <= size <= 1e38:
        raise ValueError(
            f"The kernel's largest self value is {size:g}, but libsvm needs one from 1e-37 to 1e38. "
            "Normalise the kernel, or multiply it by a number."
        )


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
        As in `sklearn.svm.SVR`, but `tol` is at most 1% of the standard deviation of y.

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
        solver = self._solver(SVR, "C", "epsilon")
        solver.tol = min(self.tol, y.std() / 100 if np.ptp(y) else np.inf)  # it is in the units of y
        self._solve(solver, self._fit_kernel(X, y), y, check_weights(sample_weight, y))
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
