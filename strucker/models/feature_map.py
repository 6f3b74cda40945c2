"""A kernel's own features, for linear models."""

from collections import Counter
from typing import Any, Self

import numpy as np
import scipy.sparse
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from strucker._parameters import reject
from strucker.engine.counts import KeyTable
from strucker.engine.threads import map_chunks
from strucker.kernels.patterns.columns import columns_of, counts_of, feature_rows
from strucker.kernels.patterns.terms import Term, terms_of
from strucker.models.base import KernelModel

_EMPTY_NAME = "(no features)"


class FeatureMap(TransformerMixin, KernelModel):
    """Turns items into sparse rows whose inner products with the training rows are the kernel's values.

    There is a column for each feature of the training items. A feature that only a later item has gets no
    column, but still counts in that item's norm. `match="min"` gives a column for each count that is
    reached, as in "ACG>=2". Tanimoto normalisation has no finite features.

    Parameters
    ----------
    kernel : kernel
        Spectrum, mismatch, gapped k-mer, weighted degree, Weisfeiler-Lehman, shortest path, any other
        `FeatureKernel`, or a sum of them.

    Examples
    --------
    >>> from strucker import SpectrumKernel
    >>> step = FeatureMap(SpectrumKernel("dna", k=2, normalize=None))
    >>> step.fit_transform(["ACGT", "ACAC"]).toarray()
    array([[1., 0., 1., 1.],
           [2., 1., 0., 0.]])
    >>> step.get_feature_names_out().tolist()
    ['AC', 'CA', 'CG', 'GT']
    """

    def __init__(self, kernel: Any) -> None:
        self.kernel = kernel

    def fit(self, X: Any, y: Any = None) -> Self:
        """Give each feature of the items X a column."""
        if self.kernel is None or isinstance(self.kernel, str):
            reject(self, "kernel", "a kernel with explicit features, such as SpectrumKernel")
        items = self._fit_kernel(X, y, whole_matrix=False)
        # For each term: its keys in order, and how many columns each has.
        self.columns_ = [columns_of(counts_of(term)) for term in terms_of(self.kernel_, items)]
        self._keep(items)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> scipy.sparse.csr_matrix:
        """`fit` and then `transform`, without repeating any work."""
        return self.fit(X, y)._rows(self.items_)

    def transform(self, X: Any) -> scipy.sparse.csr_matrix:
        """A row of features for each item."""
        return self._rows(self._queries(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """What each column counts. Where two would read alike, the later ones end in #2, #3 and so on."""
        check_is_fitted(self)
        given = getattr(self, "feature_names_in_", None) if input_features is None else input_features
        names = []
        for term, (keys, depths) in zip(terms_of(self.kernel_, self.items_), self.columns_, strict=True):
            is_unary = getattr(term.kernel, "match", None) == "min"
            for name, depth in zip(_numbered(_names(term, keys, given)), depths.tolist(), strict=True):
                is_counted = is_unary and name != _EMPTY_NAME
                names += [term.prefix + name + f">={level + 1}" * is_counted for level in range(depth)]
        return np.array(names, object)

    def _rows(self, items: Any) -> scipy.sparse.csr_matrix:
        matrix = feature_rows(self.kernel_, items, self.columns_, keeper=self.items_)
        matrix.eliminate_zeros()
        matrix.sort_indices()
        return matrix


def _names(term: Term, keys: np.ndarray, given: Any) -> list[str]:
    if term.kernel is None:
        return ["constant"]
    if patterns := term.patterns:
        return _pattern_names(patterns, term.items, keys)
    if term.column is not None:
        given = term.column if isinstance(term.column, tuple) else [term.column]
    is_given = given is not None and term.kernel.requires_vector_input and len(given) == len(keys)
    return list(map(str, given)) if is_given else [f"x{key - 1}" for key in keys.tolist()]


def _pattern_names(patterns: Any, X: Any, keys: np.ndarray) -> list[str]:
    """Spell each key where it first occurs."""
    table, names = KeyTable(keys), np.full(len(keys) + 1, _EMPTY_NAME, object)
    is_named = np.arange(len(names)) == 0
    for rows in map_chunks(lambda rows: rows, patterns.seconds(X)):
        columns = table.columns_of(patterns.occurrences(X[rows]).keys)
        fresh = np.flatnonzero(~is_named[columns])
        columns, firsts = np.unique(columns[fresh], return_index=True)
        names[columns], is_named[columns] = patterns.names(X[rows], fresh[firsts]), True
    return names[1:].tolist()


def _numbered(names: list[str]) -> list[str]:
    seen, unique = Counter[str](), []
    for name in names:
        seen[name] += 1
        unique.append(name + f" #{seen[name]}" * (seen[name] > 1))
    return unique
