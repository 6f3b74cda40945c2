"""The periodic kernel."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from strucker._parameters import check_numbers
from strucker.data.vectors import Vectors
from strucker.engine.distances import squared_distances
from strucker.engine.tiles import Work
from strucker.kernels.base import Bounds
from strucker.kernels.vector import VectorKernel, gaussian


class PeriodicKernel(VectorKernel):
    """The product over features of exp(-2 sin^2(pi (x - y) / periodicity) / length_scale^2).

    It is a Gaussian kernel after each feature is wound round a circle (Rasmussen and Williams 2006,
    equation 4.31), so it is positive semi-definite in any dimension.

    Parameters
    ----------
    length_scale, periodicity : float, or one for each feature
    length_scale_bounds, periodicity_bounds : (low, high), "fixed" or None
        Where a Gaussian process may search.

    Examples
    --------
    >>> np.log(PeriodicKernel(periodicity=12)([[0]], [[6], [12]])).round(9)
    array([[-2.,  0.]])
    """

    continuous = ("length_scale", "periodicity")

    def __init__(
        self,
        length_scale: Any = 1.0,
        periodicity: Any = 1.0,
        *,
        length_scale_bounds: Bounds = None,
        periodicity_bounds: Bounds = None,
    ) -> None:
        self.length_scale = length_scale
        self.periodicity = periodicity
        self.length_scale_bounds = length_scale_bounds
        self.periodicity_bounds = periodicity_bounds

    def check_parameters(self) -> None:
        check_numbers(self, "length_scale")
        check_numbers(self, "periodicity")

    def work(self, X: Vectors, Y: Vectors) -> Work:
        self._check_widths(X, Y)
        scales = np.tile(self._per_feature("length_scale", X), 2)
        squares = squared_distances(np.hstack(self._circle(X)), np.hstack(self._circle(Y)), scales)
        return squares.then(lambda rows, columns, tile: gaussian(tile))

    def diagonal(self, X: Vectors) -> np.ndarray:
        return np.ones(len(X))

    def gradients(self, X: Vectors, K: np.ndarray) -> Iterator[np.ndarray]:
        for name in filter(self.is_free, self.continuous):
            terms = self._log_gradients(name, X)
            for term in [sum(terms)] if np.size(getattr(self, name)) == 1 else terms:
                yield K * term

    def is_stationary(self) -> bool:
        return True

    def _log_gradients(self, name: str, X: Vectors) -> Iterator[np.ndarray]:
        """Each feature's share of the derivative of log k."""
        scales, periods = (self._per_feature(parameter, X) for parameter in self.continuous)
        cosines, sines = (side / scales for side in self._circle(X))
        for cos, sin, angle in zip(cosines.T, sines.T, (2 * np.pi * X.values / periods).T, strict=True):
            if name == "length_scale":
                yield np.subtract.outer(cos, cos) ** 2 + np.subtract.outer(sin, sin) ** 2
            else:
                yield (np.outer(sin, cos) - np.outer(cos, sin)) * np.subtract.outer(angle, angle)

    def _circle(self, X: Vectors) -> tuple[np.ndarray, np.ndarray]:
        periods = self._per_feature("periodicity", X)
        angles = 2 * np.pi * np.fmod(X.values, periods) / periods
        return np.cos(angles), np.sin(angles)
