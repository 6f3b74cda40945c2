"""What a search needs of a prior and of a marginal likelihood."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import blas

from strucker.engine.triangles import diagonal_of, dot, pack, times
from strucker.kernels.base import Kernel, Linearization
from strucker.models.gp.linalg import check_definite, check_side


def count_matrices(kernel: Kernel, tuned: bool) -> float:
    """The peak memory of an exact regression, in kernel matrices."""
    return 2.5 + (_count_triangles(kernel) if tuned else 1) / 2


def _count_triangles(kernel: Any) -> int:
    """A search keeps one for each fixed part, and two for each kernel with free parameters in it."""
    if not kernel.n_dims:
        return 1
    if not isinstance(kernel, Kernel):
        return 2 * kernel.n_dims  # scikit-learn stacks whole derivatives
    return 2 + sum(_count_triangles(child) for _, child in kernel.children())


class Prior:
    """The kernel's matrix on the training items, as a triangle. Its fixed parts are computed once."""

    def __init__(self, kernel: Kernel, items: Any, *, tuned: bool = True) -> None:
        check_side(len(items))
        self.kernel, self.items = kernel, items
        self.theta = kernel.theta if tuned else np.empty(0)
        self._memo: dict = {}
        self._update()
        check_definite(self.values)

    def move_to(self, theta: np.ndarray) -> None:
        if not np.array_equal(theta, self.theta):
            self.kernel.theta = self.theta = theta.copy()
            self._update()

    def gradient(self, W: np.ndarray) -> np.ndarray:
        """The gradient of W . values in theta, with `size` held, and then in the log of that size."""
        overall = dot(W, self.values)
        W[self._diagonal] -= overall / self.size / len(self.items)
        return np.append(self._matrix.contract(W), overall)

    @property
    def terms(self) -> list[tuple[float, np.ndarray]] | None:
        """Factors and triangles that add up to the matrix, if theta does no more than scale each."""
        return self._matrix.terms if len(self.theta) else [(1.0, self.values)]

    def size_of(self, triangle: np.ndarray) -> float:
        return float(triangle[self._diagonal].mean())

    def _update(self) -> None:
        if len(self.theta):
            self._matrix: Any = self.kernel.linearize(self.items, self._memo)
        else:
            self._matrix = Linearization(pack(self.kernel(self.items)), None)
        self.values = self._matrix.values
        self._diagonal = diagonal_of(self.values)
        self.size = self.size_of(self.values) or 1.0


class Expansion(NamedTuple):
    """A log likelihood, which moves with the prior's matrix K as Rasmussen and Williams' equation 5.9 has it.

    With its columns of `left` and `right`, each function adds (left' dK right - tr(precision dK)) / 2.
    """

    value: float
    precision: np.ndarray  # the lower triangle, averaged over the functions
    left: np.ndarray
    right: np.ndarray
    noise: float | None = None  # what is added to the diagonal of K, where the scale of both is free
    slope: float = 0.0  # in the strength, of a penalty that the value includes

    def weights(self) -> np.ndarray:
        """The triangle W such that the value moves by W . dK. It overwrites `precision`."""
        count = self.left.shape[1]
        W = pack(blas.dsyr2k(0.5, self.left, self.right, -count, self.precision.T, overwrite_c=True).T)
        W[diagonal_of(W)] /= 2  # every other entry stands for two
        return W

    def information(self, terms: list[tuple[float, np.ndarray]]) -> np.ndarray:
        """Minus the Hessian in a multiplier on each term, and on the noise if that is free, roughly.

        This is the average information (Gilmour, Thompson and Cullis 1995), which costs only n^2 a term.
        """
        total: Any = 0
        for vector in self.left.T:
            moves = [factor * times(term, vector) for factor, term in terms]
            U = np.array(moves if self.noise is None else [*moves, self.noise * vector]).T
            total += blas.dgemm(0.5, U, blas.dsymm(1.0, self.precision.T, U), trans_a=True)
        return total


class Evidence(ABC):
    """A log marginal likelihood, given a prior and the log strength of the signal per unit of size."""

    bounds: tuple[float, float]  # of that strength
    starts: Sequence[float]  # rising, from the most usual

    @abstractmethod
    def value(self, prior: Prior, strength: float) -> float: ...

    @abstractmethod
    def expand(self, prior: Prior, strength: float) -> Expansion: ...
