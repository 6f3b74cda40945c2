"""What a pair of windows is worth, by its Hamming distance. All arithmetic here is exact."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import takewhile
from math import comb


@dataclass(frozen=True)
class WindowWeights:
    """Two windows of `length` letters that differ in d places add `weights[d]`, or 0 past its end.

    With `both_strands`, the windows of one sequence's reverse complement count too.
    """

    length: int
    weights: tuple[float, ...]
    both_strands: bool = False

    def mask_weights(self) -> tuple[float, ...]:
        """For each j, what a mask of j places adds if it hides all the mismatches of two windows.

        Windows at distance d have C(length - d, j - d) such masks, and this inverts that sum.
        """
        return _inverted(self.weights, self.length)


@cache
def _inverted(weights: tuple[float, ...], length: int) -> tuple[float, ...]:
    exact = list(enumerate(map(Fraction, weights)))
    return tuple(
        float(sum((-1) ** (d - j) * comb(length - j, d - j) * weight for d, weight in exact[j:]))
        for j in range(len(exact))
    )


@cache
def shared_neighbors(length: int, mismatches: int, size: int) -> tuple[float, ...]:
    """How many words lie within `mismatches` of both windows.

    >>> shared_neighbors(5, 1, size=20)
    (96.0, 20.0, 2.0)
    """
    return _overlaps([1] * (mismatches + 1), length, size)


def shared_gapped_kmers(length: int, k: int) -> tuple[float, ...]:
    """How many choices of k places avoid every mismatch."""
    return tuple(float(comb(length - d, k)) for d in range(length - k + 1))


@cache
def estimated_counts(length: int, k: int, size: int) -> tuple[float, ...]:
    """The inner product of the word counts that gapped k-mers suggest (Ghandi et al. 2014).

    The least-squares estimate projects the counts on the first k + 1 eigenspaces of the Hamming graph.
    That filter is cut where it stops being positive, so that no count is negative.
    """
    projection = (Fraction(sum(row[: k + 1]), size**length) for row in _krawtchouk(length, size))
    return _overlaps(list(takewhile(lambda value: value > 0, projection)), length, size)


def _overlaps(spread: Sequence[int | Fraction], length: int, size: int) -> tuple[float, ...]:
    """The inner product of two windows that each give `spread[m]` to every word at distance m."""
    table = _krawtchouk(length, size)
    squares = [sum(a * b for a, b in zip(spread, row, strict=False)) ** 2 for row in table]
    return tuple(
        float(sum(a * b for a, b in zip(squares, row, strict=True)) / size**length)
        for row in table[: 2 * len(spread) - 1]
    )


def _krawtchouk(length: int, size: int) -> list[list[int]]:
    """Row d holds the Krawtchouk polynomials at d: the Fourier transform for functions of a distance."""
    rows = [[comb(length, j) * (size - 1) ** j for j in range(length + 1)]]
    for _ in range(length):
        above, row = rows[-1], [1]
        for j in range(1, length + 1):
            row.append(above[j] - above[j - 1] - (size - 1) * row[j - 1])
        rows.append(row)
    return rows
