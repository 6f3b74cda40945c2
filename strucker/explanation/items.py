"""Explanations of single predictions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, repeat
from numbers import Integral
from typing import Any

import numpy as np

from strucker.data.graphs import Graphs
from strucker.data.ragged import row_sums
from strucker.explanation.expansion import Expansion
from strucker.explanation.neighbors import Neighbors
from strucker.kernels.patterns.shares import Shares, map_shares
from strucker.kernels.patterns.terms import Term, terms_of


@dataclass(eq=False, slots=True)
class Explanation:
    """`value` is the sum of `contributions` and `remainder`.

    Attributes
    ----------
    value : float
        The decision value or predicted mean.
    contributions : array or None
        One for each letter, node or heavy atom, in the item's own order. None if the kernel has no parts
        that letters or nodes can be credited with.
    remainder : float
        The intercept, and the terms of a sum of kernels that cannot be split.
    neighbors : list of (int, float)
        The training items that add or take most, by index and share. All shares and the intercept add up
        to `value`. If the prediction needed no kernel matrix, they are found when they are first read.
    output : class, int or None
        The class that a positive value speaks for, or the column of the target.
    """

    value: float
    contributions: np.ndarray | None
    remainder: float
    output: Any
    _found: Neighbors = field(repr=False)
    _row: int = field(repr=False)

    @property
    def neighbors(self) -> list[tuple[int, float]]:
        return self._found.of(self._row)


def explain(model: Any, X: Any, *, output: Any = None, n_neighbors: int | None = 5) -> list[Explanation]:
    """Split each item's decision value exactly over its letters or nodes, and over the training items.

    Parameters
    ----------
    model : a fitted SVM, `KernelRidge` or Gaussian process
        Also at the end of a pipeline, or as the result of a search.
    X : items
    output : class or int, optional
        The class to explain, or the column of several targets. By default it is `classes_[1]` of two classes,
        as in `decision_function`, and the predicted one of more. An SVM's value for one of several classes is
        its mean margin over the others.
    n_neighbors : int or None
        None lists every training item that has a share.

    Returns
    -------
    list of Explanation

    Examples
    --------
    The model is 1 for each AC, and -1 for each GT. A pair of letters gives half to each.

    >>> from strucker import KernelRidge, SpectrumKernel
    >>> model = KernelRidge(SpectrumKernel("dna", k=2, normalize=None), alpha=0).fit(["AC", "GT"], [1, -1])
    >>> [record] = explain(model, ["ACACGT"])
    >>> record.value, record.contributions, record.neighbors
    (1.0, array([ 0.5,  0.5,  0.5,  0.5, -0.5, -0.5]), [(0, 2.0), (1, -1.0)])
    """
    if not (n_neighbors is None or (isinstance(n_neighbors, Integral) and n_neighbors >= 0)):
        raise ValueError(f"n_neighbors must be None or an integer of at least 0, not {n_neighbors!r}.")
    expansion = Expansion.of(model)
    records: list[Any] = []
    for part in expansion.model._parts(expansion.queries(X, lazy=True)):
        (values, K), first = expansion.values(part), len(records)
        numbers = expansion.numbers_for(part, K, output)
        records += [None] * len(part)
        for number in np.unique(numbers):
            rows = np.flatnonzero(numbers == number)
            alike = (part, K) if len(rows) == len(part) else (part[rows], None if K is None else K[rows])
            found = _records(expansion, number, values[rows, number], *alike, n_neighbors)
            for row, record in zip(rows.tolist(), found, strict=True):
                records[first + row] = record
    return records


def _records(
    expansion: Expansion, number: int, values: np.ndarray, X: Any, K: np.ndarray | None, count: int | None
) -> Iterator[Explanation]:
    model, coefficients = expansion.model, expansion.coefficients[number]
    contributions: list[Any] = [None] * len(X)
    remainders = values
    if pairs := splittable_terms(model, X):
        by_place: Any = 0
        for term, Y in pairs:
            own_matrix = K if term.kernel is model.kernel_ else None
            by_place += np.concatenate(map_shares(Shares.of_places, term, Y, coefficients, own_matrix))
        offsets = pairs[0][0].patterns.places(pairs[0][0].items)
        contributions = [by_place[start:stop] for start, stop in pairwise(offsets.tolist())]
        remainders = values - row_sums(by_place, offsets)
    neighbors = Neighbors((model.kernel_, X, model.items_), K, coefficients, expansion.support, count)
    shared = repeat(expansion.outputs[number]), repeat(neighbors)
    return map(Explanation, values.tolist(), contributions, remainders.tolist(), *shared, range(len(X)))


def splittable_terms(model: Any, X: Any) -> list[tuple[Term, Any]]:
    """The terms that have patterns, each with the model's items as it reads them.

    One list of places cannot hold both letters and atoms, or two columns. The first column counts, and in
    it the graph.
    """
    both = zip(terms_of(model.kernel_, X), terms_of(model.kernel_, model.items_), strict=True)
    pairs = [(term, kept.items) for term, kept in both if term.patterns and term.factor and len(kept.items)]
    pairs = [(term, Y) for term, Y in pairs if term.column == pairs[0][0].column]
    if graphs := [(term, Y) for term, Y in pairs if isinstance(Y, Graphs)]:
        return graphs
    return [(term, Y) for term, Y in pairs if np.array_equal(term.items.offsets, pairs[0][0].items.offsets)]
