"""Checks that a kernel keeps the contract, and that a matrix meets Mercer's condition."""

import pickle
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from strucker.engine.config import config_context
from strucker.kernels.base import Kernel
from strucker.kernels.foreign import as_kernel

TOLERANCE = 1e-9


@dataclass(frozen=True)
class GramReport:
    is_symmetric: bool
    is_psd: bool
    min_eigenvalue: float


def check_gram(K: ArrayLike, *, tolerance: float = TOLERANCE) -> GramReport:
    """Test Mercer's condition, allowing `tolerance` times the largest entry or eigenvalue for rounding.

    Parameters
    ----------
    K : square array
    tolerance : float
        At least 1e-6 is used for a float32 matrix.

    Returns
    -------
    GramReport
        With `is_symmetric`, `is_psd` and `min_eigenvalue`, which is that of the symmetric part of K.

    Examples
    --------
    >>> check_gram([[1, 2], [2, 1]])
    GramReport(is_symmetric=True, is_psd=False, min_eigenvalue=-1.0)
    """
    K = np.asarray(K)
    if K.dtype == np.float32:
        tolerance = max(tolerance, 1e-6)
    K = K.astype(np.float64, copy=False)
    if K.ndim != 2 or K.shape[0] != K.shape[1]:
        raise ValueError(f"A Gram matrix is square, but this one has shape {K.shape}.")
    if not np.isfinite(K).all():
        raise ValueError(f"The matrix holds NaN or infinity, first at {np.argwhere(~np.isfinite(K))[0]}.")
    if not K.size:
        return GramReport(True, True, 0.0)
    is_symmetric = bool(np.abs(K - K.T).max() <= tolerance * np.abs(K).max())
    eigenvalues = scipy.linalg.eigvalsh(K / 2 + K.T / 2, overwrite_a=True, check_finite=False)
    is_psd = is_symmetric and bool(eigenvalues[0] >= -tolerance * np.abs(eigenvalues).max())
    return GramReport(is_symmetric, is_psd, float(eigenvalues[0]))


def check_kernel(kernel: Kernel, X: Any, y: Any = None) -> None:
    """Raise AssertionError, naming the rule, if `kernel` breaks the contract on the items X.

    Parameters
    ----------
    kernel : Kernel
        One that has yet to learn is fitted on X and y, in a copy.
    X : items
        Dozens are enough. Include empty, tiny and repeated ones.
    y : array, optional
        Targets, for a kernel that learns from them.

    Examples
    --------
    >>> from strucker import SpectrumKernel
    >>> check_kernel(SpectrumKernel("dna", k=2), ["ACGT", "ACAC", "", "GGN"])
    """
    kernel = as_kernel(kernel)
    X = X if hasattr(X, "shape") or isinstance(X, list) else kernel.encoder().as_items(X)
    if not len(X):
        raise ValueError("check_kernel needs items to try the kernel on, but X is empty.")
    kernel = _fitted(kernel, X, y)
    K = kernel(X)
    _check_matrix(kernel, K, len(X))
    norms = np.sqrt(np.abs(K.diagonal()))
    for rule, rows, columns, values in _recomputations(kernel, X, y):
        expected = K[np.ix_(rows, columns)]
        _require(np.shape(values) == expected.shape, f"{rule} (the shape differs)")
        allowed = TOLERANCE * np.outer(norms[rows], norms[columns])
        _require((np.abs(values - expected) <= allowed).all(), rule)
    _require(np.allclose(kernel.diag(X), K.diagonal(), rtol=TOLERANCE, atol=0), "diag equals the diagonal")
    _check_gradient(kernel, X, K)


def _require(holds: object, rule: str) -> None:
    if not holds:
        raise AssertionError(f"The kernel breaks this rule: {rule}.")


def _fitted(kernel: Kernel, X: Any, y: Any) -> Kernel:
    if kernel.__sklearn_is_fitted__():
        return kernel
    try:
        kernel(X)
    except NotFittedError:
        kernel = clone(kernel)
        _require(kernel.fit(X, y) is kernel, "fit returns the kernel")
        return kernel
    raise AssertionError("The kernel breaks this rule: before fit, it raises NotFittedError.")


def _check_matrix(kernel: Kernel, K: np.ndarray, n: int) -> None:
    is_array = isinstance(K, np.ndarray) and K.dtype == np.float64
    _require(is_array and K.shape == (n, n), "the result is a float64 array with a row for each item")
    _require(np.isfinite(K).all(), "values are finite")
    _require(np.array_equal(K, K.T), "the matrix is exactly symmetric")
    _require(not getattr(kernel, "normalize", None) or (K.diagonal() == 1).all(), "the diagonal is 1")
    _require(not kernel.is_psd or check_gram(K).is_psd, "it is positive semi-definite, as is_psd says")


def _recomputations(kernel: Kernel, X: Any, y: Any) -> Any:
    """Other ways to get parts of the same matrix: the rule at stake, rows, columns and values."""

    def items(indices: np.ndarray) -> Any:
        return [X[i] for i in indices] if isinstance(X, list) else getattr(X, "iloc", X)[indices]

    every = np.arange(len(X))
    shuffled = np.random.default_rng(0).permutation(every)
    few, rest = shuffled[: len(X) // 3 + 1], shuffled[len(X) // 3 :]
    yield "k(x, y) equals k(y, x), in any order of items", every, shuffled, kernel(X, items(shuffled))
    yield "values do not depend on the other items", few, rest, kernel(items(few), items(rest))
    for one in shuffled[:5, None]:
        yield "one item alone gets the same values", one, every, kernel(items(one), X)
        yield "one item alone gets the same values", one, one, kernel(items(one))
    batch = kernel.encode(X)
    yield "encoded items give the same values", few, every[1:], kernel(batch[few], batch[1:])
    for n_threads in (1, 3):
        with config_context(n_threads=n_threads):
            yield "values do not depend on the threads or on earlier calls", every, every, kernel(X)
    yield "a pickled kernel gives the same values", every, every, _pickled(kernel)(X)
    refitted = clone(kernel.frozen()).fit(items(few), None if y is None else np.asarray(y)[few])
    yield "a frozen kernel survives clone and fit", every, every, refitted(X)
    yield "clone_with_theta keeps what was learned", every, every, kernel.clone_with_theta(kernel.theta)(X)
    if not kernel.learns:
        yield "a clone gives the same values", every, every, clone(kernel)(X)


def _pickled(kernel: Kernel) -> Kernel:
    try:
        return pickle.loads(pickle.dumps(kernel))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        rule = "it can be pickled. Define its class, and any function it holds, at the top of a module"
        raise AssertionError(f"The kernel breaks this rule: {rule}.") from error


def _check_gradient(kernel: Kernel, X: Any, K: np.ndarray, step: float = 1e-6) -> None:
    theta = kernel.theta
    gradient = kernel(X, eval_gradient=True)[1]
    _require(gradient.shape == (*K.shape, len(theta)), "the gradient has a layer for each entry of theta")
    _require(len(kernel.bounds) == len(theta), "bounds has a row for each entry of theta")
    for parameter, shift in enumerate(step * np.eye(len(theta))):
        # One-sided, because a parameter may sit at the top of its range.
        near, far = (kernel.clone_with_theta(theta - times * shift)(X) for times in (1, 2))
        error = np.abs(gradient[:, :, parameter] - (3 * K - 4 * near + far) / (2 * step)).max()
        allowed = 1e-5 * (np.abs(K).max() + np.abs(gradient[:, :, parameter]).max())
        _require(error <= allowed, f"the gradient in theta[{parameter}] equals finite differences")
