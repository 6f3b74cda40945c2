"""A term's features as the columns of a sparse matrix, whose inner products are the term's values."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse

from strucker.data.ragged import lengths_of, offsets_of
from strucker.engine.counts import Counts, KeyTable
from strucker.kernels.features import FeatureKernel
from strucker.kernels.patterns.base import NoFeaturesError
from strucker.kernels.patterns.terms import Term, terms_of

Columns = tuple[np.ndarray, np.ndarray]  # a term's keys in order, and how many columns each has

_EMPTY_KEY = np.uint64(2**64 - 1)


def counts_of(term: Term) -> Counts:
    kernel, X = term.kernel, term.items
    if kernel is None:
        return _numbered_columns(np.ones((len(X), 1)))
    if not (term.patterns or isinstance(kernel, FeatureKernel)):
        raise NoFeaturesError(
            f"{kernel!r} has no explicit features. Use Nystroem or GramTransformer instead."
        )
    if kernel.normalize == "tanimoto":
        raise NoFeaturesError(f"{kernel!r} has no explicit features. It needs normalize='cosine' or None.")
    if not len(X):
        return _numbered_columns(np.empty((0, 0)))
    features = term.patterns.features(X) if term.patterns else kernel.all_features(X)
    counts = features if isinstance(features, Counts) else _numbered_columns(features)
    if kernel.normalize and (is_empty := counts.self_values == 0).any():
        # Items without features score 1 with each other, which takes a column of its own.
        marks = np.full(is_empty.sum(), _EMPTY_KEY)
        marked = Counts.added([counts, Counts(offsets_of(is_empty), marks, np.ones(len(marks)))])
        return replace(marked, use_min=counts.use_min, weight=counts.weight)
    return counts


def columns_of(counts: Counts) -> Columns:
    layout = Layout.of(counts)
    order = np.argsort(layout.table.keys[1:]) + 1
    return layout.table.keys[order], layout.depths[order]


class Layout:
    """Puts the features of any items into the columns that the training items gave a term."""

    def __init__(self, table: KeyTable, depths: np.ndarray) -> None:
        self.table, self.depths, self._firsts = table, np.append(0, depths), offsets_of(depths)
        self.width = int(self._firsts[-1])

    @classmethod
    def of(cls, counts: Counts) -> "Layout":
        """Columns for all of these counts, in order of first sight."""
        table = KeyTable(counts.keys)
        depths = np.ones(len(table.keys), np.int64)
        if counts.use_min:
            np.maximum.at(depths, table.columns, counts.values.astype(np.int64))
        return cls(table, depths[1:])

    def rows(self, term: Term, counts: Counts, found: np.ndarray | None = None) -> scipy.sparse.csr_matrix:
        """Its entries are in no order, and some may be 0. `found` has the keys' numbers, if known."""
        if not self.width:
            return scipy.sparse.csr_matrix((len(counts), 0))
        scales = np.full(len(counts), np.sqrt(term.factor * counts.weight))
        if term.kernel is not None and term.kernel.normalize:
            scales /= np.sqrt(counts.self_values)
        found = self.table.columns_of(counts.keys) if found is None else found
        if counts.use_min:  # min(a, b) is the number of levels 1, 2, 3, ... that both reach
            sizes = np.minimum(counts.values.astype(np.int64), self.depths[found])
            starts = offsets_of(sizes)
            columns = np.repeat(self._firsts[found - 1] - starts[:-1], sizes) + np.arange(starts[-1])
            offsets = starts[counts.offsets]
            values = np.repeat(scales, lengths_of(offsets))
        else:
            offsets = counts.offsets.copy()
            values = np.repeat(scales, lengths_of(offsets))
            values *= counts.values
            values[found == 0] = 0
            columns = np.maximum(found - 1, 0)
        return scipy.sparse.csr_matrix((values, columns, offsets), (len(counts), self.width))


def feature_rows(kernel: Any, X: Any, columns: list[Columns], keeper: Any) -> scipy.sparse.csr_matrix:
    """The rows of all the kernel's terms, side by side. The batch `keeper` holds on to the layouts."""
    layouts = keeper.cached(
        kernel, "layouts", lambda: [Layout(KeyTable(keys), depths) for keys, depths in columns]
    )
    blocks = [
        layout.rows(term, counts_of(term)) for layout, term in zip(layouts, terms_of(kernel, X), strict=True)
    ]
    return blocks[0] if len(blocks) == 1 else scipy.sparse.hstack(blocks, "csr")


def _numbered_columns(rows: np.ndarray) -> Counts:
    keys = np.arange(1, rows.shape[1] + 1, dtype=np.uint64)
    return Counts(np.arange(len(rows) + 1) * len(keys), np.tile(keys, len(rows)), rows.ravel())
