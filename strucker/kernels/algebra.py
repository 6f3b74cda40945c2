"""Sums, products, multiples and powers, which all keep kernels positive semi-definite."""

import copy
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.linalg import blas

from strucker._parameters import check_number, check_numbers, reject
from strucker.kernels.base import Bounds, Kernel, Linearization, ScikitKernel
from strucker.kernels.composite import NamedParts


class WeightedSum(NamedParts):
    """The sum of weight x kernel. A Gaussian process learns the weights; the cost is that of the parts.

    Parameters
    ----------
    kernels : list of (name, kernel)
        A part's parameters are reached as `name__parameter`.
    weights : one number of at least 0 for each kernel, or None for ones
    weights_bounds : (low, high), "fixed" or None
        Where a Gaussian process may search. None follows the size of each part's values.
    offset : float
        A constant to add.

    Examples
    --------
    >>> from strucker import SpectrumKernel
    >>> letters, pairs = (SpectrumKernel("dna", k=k, normalize=None) for k in (1, 2))
    >>> WeightedSum([("letters", letters), ("pairs", pairs)], weights=[1, 10])(["ACG"], ["ACT"])
    array([[12.]])
    """

    continuous = ("weights",)

    def __init__(
        self, kernels: Any, weights: Any = None, *, weights_bounds: Bounds = None, offset: float = 0.0
    ) -> None:
        self.kernels = kernels
        self.weights = weights
        self.weights_bounds = weights_bounds
        self.offset = offset

    def check_parameters(self) -> None:
        super().check_parameters()
        check_number(self, "offset", allow_zero=True)
        if self.weights is not None:
            check_numbers(self, "weights", allow_zero=True)
            if np.shape(self.weights) != (len(self.kernels),):
                reject(self, "weights", f"a list with one number for each of the {len(self.kernels)} kernels")

    def factors(self) -> np.ndarray:
        """What each part is multiplied by."""
        return self._weights()

    def combine(self, values: Iterator[np.ndarray], out: np.ndarray) -> None:
        out.fill(self.offset)
        for factor, part in zip(self.factors(), values, strict=True):
            if out.ndim == 1:
                blas.daxpy(part, out, a=factor)  # a whole triangle would make a large temporary
            else:
                out += factor * part

    def terms(self, parts: list[Linearization]) -> list[tuple[float, np.ndarray]] | None:
        if self.weights_bounds is not None or self.offset or any(part.contract for part in parts):
            return None
        return [(factor, part.values) for factor, part in zip(self.factors(), parts, strict=True)]

    def sensitivity(self, index: int, values: Sequence[np.ndarray]) -> float:
        return self.factors()[index]

    def own_gradients(self, values: Sequence[np.ndarray]) -> Iterator[tuple[float, np.ndarray]]:
        if self.is_free("weights"):
            yield from zip(self.factors(), values, strict=True)

    def typical(self, name: str, X: Any) -> np.ndarray:
        """Weights that give each part the same mean diagonal, and keep their total."""
        sizes = self._sizes(X)
        return (self._weights() @ sizes or 1) / len(sizes) / sizes

    def _sizes(self, X: Any) -> np.ndarray:
        return np.array([part.diagonal(batch).mean() or 1 for part, batch in self.bound(X)])

    def _weights(self) -> np.ndarray:
        return np.ones(len(self.kernels)) if self.weights is None else np.asarray(self.weights, np.float64)

    def _get_continuous(self, name: str) -> np.ndarray:
        return np.maximum(self._weights(), 1e-300)  # theta holds logarithms


class Sum(WeightedSum):
    """What ``+`` and multiplying by a number give. Its weights are learnable once any number is written.

    Parameters
    ----------
    kernels, weights, weights_bounds, offset
        As in `WeightedSum`.
    """


class Product(NamedParts):
    """The product of kernel^exponent, which ``*`` and ``**`` give.

    Parameters
    ----------
    kernels : list of (name, kernel)
    exponents : one positive integer for each kernel, or None for ones

    Examples
    --------
    >>> from strucker import LinearKernel
    >>> ((LinearKernel() + 1) * LinearKernel() ** 2)([[1, 1]], [[1, 2]])
    array([[36.]])
    """

    def __init__(self, kernels: Any, exponents: Any = None) -> None:
        self.kernels = kernels
        self.exponents = exponents

    def check_parameters(self) -> None:
        super().check_parameters()
        if np.shape(self.powers()) != (len(self.kernels),) or not all(map(_is_exponent, self.powers())):
            reject(self, "exponents", "a list with one positive integer for each kernel")

    def powers(self) -> Any:
        return [1] * len(self.kernels) if self.exponents is None else self.exponents

    def combine(self, values: Iterator[np.ndarray], out: np.ndarray) -> None:
        out.fill(1)
        for exponent, part in zip(self.powers(), values, strict=True):
            out *= part if exponent == 1 else part**exponent

    def sensitivity(self, index: int, values: Sequence[np.ndarray]) -> Any:
        lowered = [exponent - (other == index) for other, exponent in enumerate(self.powers())]
        factors = (part**exponent for part, exponent in zip(values, lowered, strict=True) if exponent)
        return math.prod(factors, start=self.powers()[index])


def add(left: Any, right: Any) -> Kernel:
    sums = [_as_sum(left), _as_sum(right)]
    bounds = [side.weights_bounds for side in sums if side.is_free("weights")]
    return Sum(
        _named([kernel for side in sums for kernel in _unwrapped(side)]),
        [weight for side in sums for weight in side.factors().tolist()],
        weights_bounds=bounds[0] if bounds else "fixed",
        offset=sums[0].offset + sums[1].offset,
    )


def multiply(left: Any, right: Any) -> Kernel:
    (left_scalars, left), (right_scalars, right) = _split_scalar(left), _split_scalar(right)
    kernels = [side for side in (left, right) if side is not None]
    if len(kernels) == 2:
        factors = [factor for kernel in kernels for factor in _factors(kernel)]
        kernels = [_product(factors)]
    return _scaled(kernels[0], left_scalars + right_scalars)


def power(kernel: Any, exponent: Any) -> Kernel:
    if not _is_exponent(exponent):
        raise ValueError(
            f"A kernel's power must be a positive integer, not {exponent!r}: "
            "other powers need not be positive semi-definite."
        )
    scalars, kernel = _split_scalar(kernel)
    raised = _product([(part, own * exponent) for part, own in _factors(kernel)])
    with np.errstate(over="ignore"):
        return _scaled(raised, [_scalar(float(np.float64(scalar) ** exponent)) for scalar in scalars])


def _as_sum(operand: Any) -> Sum:
    if isinstance(operand, Sum):
        return operand
    if isinstance(operand, ScikitKernel):
        return Sum([("", operand)], weights_bounds="fixed")
    return Sum([], weights_bounds="fixed", offset=_scalar(operand))


def _split_scalar(operand: Any) -> tuple[list[float], Any]:
    """The number that was written in front of a kernel, if any, and that kernel."""
    if not isinstance(operand, ScikitKernel):
        return [_scalar(operand)], None
    is_one_term = isinstance(operand, Sum) and len(operand.kernels) == 1 and not operand.offset
    if is_one_term and operand.is_free("weights"):
        return operand.factors().tolist(), _unwrapped(operand)[0]
    return [], operand


def _scaled(kernel: Any, scalars: list[float]) -> Kernel:
    if not scalars:
        return kernel
    terms, scalar = _as_sum(kernel), math.prod(scalars)
    parts = _named(_unwrapped(terms))
    return Sum(parts, (scalar * terms.factors()).tolist(), offset=scalar * terms.offset)


def _factors(kernel: Any) -> list[tuple[Any, int]]:
    if type(kernel) is not Product:
        return [(kernel, 1)]
    return list(zip(_unwrapped(kernel), kernel.powers(), strict=True))


def _unwrapped(node: NamedParts) -> list[Any]:
    """The parts of a node that is being flattened. They take over its being frozen."""
    return [
        part.frozen() if node._is_frozen and isinstance(part, Kernel) else part for _, part in node.kernels
    ]


def _product(factors: list[tuple[Any, int]]) -> Product:
    return Product(_named([kernel for kernel, _ in factors]), [int(exponent) for _, exponent in factors])


def _named(kernels: list[Any]) -> list[tuple[str, Any]]:
    """Names as `make_pipeline` gives them. The kernels are copied, so that `k + k` has two to tune."""
    names = [type(kernel).__name__.lower() for kernel in kernels]
    totals = Counter(names)
    return [
        (f"{name}-{names[: index + 1].count(name)}" if totals[name] > 1 else name, copy.deepcopy(kernel))
        for index, (name, kernel) in enumerate(zip(names, kernels, strict=True))
    ]


def _scalar(value: Any) -> float:
    if not isinstance(value, Real):
        raise TypeError(f"A kernel combines with a kernel or a number, not with {value!r}.")
    if not 0 <= float(value) < math.inf:
        raise ValueError(
            f"A number in a kernel expression must be finite and non-negative, not {value!r}: "
            "the result would not be positive semi-definite."
        )
    return float(value)


def _is_exponent(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1
