"""Kernels with a `normalize` parameter."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from strucker._ext.simd.tiles import cosine, tanimoto
from strucker._parameters import check_choice
from strucker.engine.tiles import Fill, Work
from strucker.kernels.base import Kernel, check_self_values

Normalize = str | bool | None


class NormalizedKernel(Kernel):
    """Subclasses give the raw values, and this class applies `normalize`.

    `"cosine"` (or True) is k / sqrt(k_xx k_yy), `"tanimoto"` is k / (k_xx + k_yy - k), and None (or False)
    is k. Items without features score 1 with each other and 0 with the rest.
    """

    normalize: Normalize = "cosine"

    @abstractmethod
    def raw_work(self, X: Any, Y: Any) -> Work: ...

    @abstractmethod
    def raw_diagonal(self, X: Any) -> np.ndarray: ...

    def raw_gradients(self, X: Any) -> Iterator[np.ndarray]:
        """The derivative of the raw matrix in each entry of `theta`, each in a fresh array."""
        raise NotImplementedError(f"{type(self).__name__} has no gradient: set its bounds to 'fixed'.")

    def log_scales(self, X: Any) -> np.ndarray | None:
        """To avoid overflow, a normalised kernel may divide its raw values by exp(s_x + s_y): these s."""
        return None

    def check_parameters(self) -> None:
        super().check_parameters()
        check_choice(self, "normalize", ("cosine", "tanimoto", None, True, False))

    def work(self, X: Any, Y: Any) -> Work:
        work = self.raw_work(X, Y)
        return work.then(self._normalizer(X, Y)) if self.normalize else work

    def diagonal(self, X: Any) -> np.ndarray:
        return np.ones(len(X)) if self.normalize else self._self_values(X)

    def gradients(self, X: Any, K: np.ndarray) -> Iterator[np.ndarray]:
        if not self.normalize:
            yield from self.raw_gradients(X)
            return
        scales = _inverse_roots(self._self_values(X))
        for slope in self.raw_gradients(X):
            slope *= np.outer(scales, scales)
            own = slope.diagonal().copy()
            if self.normalize == "tanimoto":
                yield _tanimoto_slope(K, slope, own, self._log_norms(X))
            else:
                yield slope - K * np.add.outer(own, own) / 2

    def _self_values(self, X: Any) -> np.ndarray:
        values = X.cached(self, "self values", lambda: np.ascontiguousarray(self.raw_diagonal(X), np.float64))
        return check_self_values(values)

    def _log_norms(self, X: Any) -> np.ndarray:
        values, log_scales = self._self_values(X), self.log_scales(X)
        return np.log(np.where(values > 0, values, 1)) / 2 + (0 if log_scales is None else log_scales)

    def _normalizer(self, X: Any, Y: Any) -> Fill:
        values = [self._self_values(side) for side in ([X] if X is Y else [X, Y])]
        scales = [_inverse_roots(side) for side in values]
        both_have_empty = not any(side.all() for side in scales)
        rescaled = self.normalize == "tanimoto" and any(self.log_scales(side) is not None for side in (X, Y))
        log_norms = [self._log_norms(side) for side in (X, Y) if rescaled]

        def normalize(rows: slice, columns: slice, tile: np.ndarray) -> None:
            if self.normalize == "tanimoto" and not rescaled:
                tanimoto(tile, values[0][rows], values[-1][columns])
            else:
                cosine(tile, values[0][rows], values[-1][columns], scales[0][rows], scales[-1][columns])
            if rescaled:
                tile /= 2 * np.cosh(np.subtract.outer(log_norms[0][rows], log_norms[1][columns])) - tile
            if both_have_empty:
                tile[np.ix_(scales[0][rows] == 0, scales[-1][columns] == 0)] = 1
            if X is Y and (first := max(rows.start, columns.start)) < min(rows.stop, columns.stop):
                np.fill_diagonal(tile[first - rows.start :, first - columns.start :], 1)

        return normalize


def _inverse_roots(values: np.ndarray) -> np.ndarray:
    return 1 / np.sqrt(np.where(values > 0, values, np.inf))


def _tanimoto_slope(K: np.ndarray, slope: np.ndarray, own: np.ndarray, log_norms: np.ndarray) -> np.ndarray:
    """The quotient rule, with every raw value and slope already divided by the two norms."""
    ratios = np.exp(np.clip(np.subtract.outer(log_norms, log_norms), -300, 300))
    weighted = ratios * own[:, None]
    return (1 + K) * ((1 + K) * slope - K * (weighted + weighted.T)) / (ratios + ratios.T)
