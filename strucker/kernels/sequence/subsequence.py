"""The gap-weighted subsequence kernel."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from strucker._parameters import check_integer, check_number, reject
from strucker.data.sequences import Sequences
from strucker.engine.products import dense_product
from strucker.engine.tiles import Work, compute
from strucker.kernels.normalization import Normalize, NormalizedKernel
from strucker.kernels.sequence.base import SequenceKernel
from strucker.kernels.sequence.subsequence_methods import UNSCALED_ORDERS, Expansion, Recurrence

MAX_ORDER = 500  # beyond it, the weight of an order that matters could underflow
_SMALLEST = 1e-280  # below it, a self value may have lost terms


class SubsequenceKernel(SequenceKernel, NormalizedKernel):
    """Counts the subsequences that two sequences share, discounted by their gaps (Lodhi et al. 2002).

    k(x, y) is the sum, over all pairs of occurrences of a common subsequence of length n, of
    decay^(span in x + span in y). A pair costs n len(x) len(y) steps, and fewer where letters seldom
    match. For a small alphabet, explicit features give the same values faster, and are used instead.

    Parameters
    ----------
    alphabet : {"dna", "rna", "protein", "text"}
    n : int
        The length of the subsequences, at most 500.
    decay : float in (0, 1]
        The factor for each letter that an occurrence spans. The lower it is, the more gaps cost.
    min_n : int, optional
        Sum over all lengths from `min_n` to `n`.
    order_weights : sequence of float, optional
        A non-negative factor for each of those lengths, shortest first.
    decay_bounds : pair of float or "fixed"
        The range in which a Gaussian process may tune `decay`.
    normalize : {"cosine", "tanimoto", None}

    Examples
    --------
    "cat" and "car" share "ca", with span 2 in each.

    >>> SubsequenceKernel("text", n=2, decay=0.5, normalize=None)(["cat"], ["car"])
    array([[0.0625]])
    """

    continuous = ("decay",)

    def __init__(
        self,
        alphabet: str,
        n: int = 3,
        decay: float = 0.5,
        min_n: int | None = None,
        order_weights: Sequence[float] | None = None,
        *,
        decay_bounds: Any = "fixed",
        normalize: Normalize = "cosine",
    ) -> None:
        self.alphabet = alphabet
        self.n = n
        self.decay = decay
        self.min_n = min_n
        self.order_weights = order_weights
        self.decay_bounds = decay_bounds
        self.normalize = normalize

    def check_parameters(self) -> None:
        super().check_parameters()
        check_integer(self, "n", high=MAX_ORDER)
        check_integer(self, "min_n", high=self.n, optional=True)
        check_number(self, "decay", high=1)
        self._check_fraction_bounds("decay")
        if self.order_weights is not None:
            weights, count = np.asarray(self.order_weights), self.n - (self.min_n or self.n) + 1
            is_numeric = weights.shape == (count,) and weights.dtype.kind in "iuf"
            if not (is_numeric and np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
                reject(self, "order_weights", f"{count} non-negative numbers, one per length and not all 0")

    def raw_work(self, X: Sequences, Y: Sequences) -> Work:
        recurrence = self._recurrence()
        expansion = Expansion(recurrence, X, Y)
        if expansion.beats(recurrence.seconds(X, Y), len(X) * len(Y) / (1 + (X is Y))):
            columns = self._features(expansion, Y)
            # The features of text are in the letters of Y, so those of X hold for this call only.
            rows = self._features(expansion, X) if X.alphabet or X is Y else expansion.features(X)
            work = dense_product(rows, columns)
        else:
            work = recurrence.work(X, Y)
        scales = self._extremes(X), self._extremes(Y)
        if not (scales[0].any() or scales[1].any()):
            return work

        def redo_extremes(rows: slice, columns: slice, out: np.ndarray) -> None:
            offsets = np.add.outer(scales[0][rows], scales[1][columns])
            for i, j in np.argwhere(np.logical_or.outer(scales[0][rows], scales[1][columns])):
                log_value = recurrence.log_value(X[[rows.start + i]], Y[[columns.start + j]])
                out[i, j] = np.exp(log_value - offsets[i, j])

        return work.then(redo_extremes)

    def raw_diagonal(self, X: Sequences) -> np.ndarray:
        return np.where(self._extremes(X), 1, self._unscaled_diagonal(X))

    def log_scales(self, X: Sequences) -> np.ndarray | None:
        return self._extremes(X) if self._extremes(X).any() else None

    def _extremes(self, X: Sequences) -> np.ndarray:
        """The log norm of each item that float64 cannot normalise, and 0 for the others."""

        def find() -> np.ndarray:
            values, scales = self._unscaled_diagonal(X), np.zeros(len(X))
            recurrence = self._recurrence()
            suspects = ~((values > _SMALLEST) & (values < np.inf)) & (X.lengths >= recurrence.lowest)
            for i in np.flatnonzero(suspects):
                scales[i] = recurrence.log_value(X[[i]], X[[i]]) / 2
            return np.nan_to_num(scales, neginf=0)

        return X.cached(self, "extremes", find) if self.normalize else np.zeros(len(X))

    def _unscaled_diagonal(self, X: Sequences) -> np.ndarray:
        return X.cached(self, "unscaled", lambda: self._compute_diagonal(X))

    def _compute_diagonal(self, X: Sequences) -> np.ndarray:
        recurrence = self._recurrence()
        expansion = Expansion(recurrence, X, X)
        if expansion.beats(recurrence.self_seconds(X), len(X)):
            features = self._features(expansion, X)
            return np.vecdot(features, features)
        return recurrence.self_values(X)

    def raw_gradients(self, X: Sequences) -> Iterator[np.ndarray]:
        if self.log_scales(X) is not None:
            raise OverflowError("The gradient in decay does not fit in float64: set decay_bounds='fixed'.")
        yield compute(self._recurrence().work(X, X, sloped=True), symmetric=True)

    def _features(self, expansion: Expansion, X: Sequences) -> np.ndarray:
        return X.cached(self, "features", lambda: expansion.features(X))

    def _recurrence(self) -> Recurrence:
        lowest = self.min_n or self.n
        weights = np.zeros(self.n)
        weights[lowest - 1 :] = 1 if self.order_weights is None else self.order_weights
        orders = np.flatnonzero(weights) + 1
        # Normalisation cancels a common factor: drop that of the lowest order, lest it underflow, and
        # start high orders from a tiny seed, lest they overflow.
        weights[orders - 1] *= float(self.decay) ** (2 * (orders - orders[0] * bool(self.normalize)))
        seed = 2.0**-800 if self.normalize and orders[-1] > UNSCALED_ORDERS else 1.0
        return Recurrence(weights[: orders[-1]], float(self.decay), seed)
