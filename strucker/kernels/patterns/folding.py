"""A weighted sum of kernel values as one product with the query's features.

Where k(x, y) = f(x) . f(y), the sum of c_i k(x, y_i) is f(x) . w, with w the sum of c_i f(y_i). A query then
costs the same however many items there are.
"""

from typing import Any, NamedTuple

import numpy as np

from strucker.engine.counts import Counts
from strucker.kernels.base import Kernel
from strucker.kernels.features import FeatureKernel
from strucker.kernels.patterns.columns import Layout, counts_of
from strucker.kernels.patterns.terms import Term, terms_of

_MAX_WEIGHTS = 2**25  # with very many features and outputs, the kernel matrix is the smaller of the two


class Folded(NamedTuple):
    weights: list[tuple[Layout, np.ndarray]]  # for each term
    row_entries: int  # the features of a typical item

    def sums(self, kernel: Kernel, X: Any) -> np.ndarray | None:
        """None if these items need the matrix after all."""
        total: Any = 0
        with np.errstate(all="ignore"):
            for term, (layout, weights) in zip(terms_of(kernel, X), self.weights, strict=True):
                if not _is_sound(counts := counts_of(term)):
                    return None
                total = total + layout.rows(term, counts) @ weights
        return total if np.isfinite(total).all() else None


def fold(kernel: Kernel, Y: Any, coefficients: np.ndarray, slot: str = "folded") -> Folded | None:
    """What stands for `kernel(X, Y) @ coefficients`, if the kernel folds. Y keeps one for each slot."""
    if not (len(Y) and all(map(_has_cheap_features, terms := terms_of(kernel, Y)))):
        return None
    memo, key = Y.cached(kernel, slot, dict[bytes, Any]), coefficients.tobytes()
    if (folded := memo.get(key, False)) is False:
        memo.clear()
        folded = memo[key] = _fold(terms, coefficients)
    return folded


def _fold(terms: list[Term], coefficients: np.ndarray) -> Folded | None:
    weights, entries = [], 0
    for term in terms:
        if not _is_sound(counts := counts_of(term)):
            return None
        layout = Layout.of(counts)
        if layout.width * coefficients[0].size > _MAX_WEIGHTS:
            return None
        rows = layout.rows(term, counts, layout.table.columns)
        weights.append((layout, rows.T @ coefficients))
        entries += rows.nnz
    return Folded(weights, entries // len(coefficients) + 1)


def _has_cheap_features(term: Term) -> bool:
    """Those of the mismatch and gapped k-mer kernels take longer to list than many pairs take to compare."""
    kernel = term.kernel
    if not isinstance(kernel, FeatureKernel):
        return kernel is None
    # A subclass with a `work` of its own may do more than multiply features.
    return kernel.normalize != "tanimoto" and type(kernel).work is FeatureKernel.work


def _is_sound(counts: Counts) -> bool:
    """An overflow is left to the matrix, which names the item. Only whole counts have levels."""
    return bool(np.isfinite(counts.self_values).all()) and (not counts.use_min or counts.are_whole)
