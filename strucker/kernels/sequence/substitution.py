"""Biopython's substitution matrices, as tables over the symbols of an alphabet."""

from functools import cache
from typing import Any

import numpy as np

from strucker._parameters import reject
from strucker.data.alphabets import DNA, PROTEIN, Alphabet


def score_table(owner: Any, alphabet: Alphabet) -> np.ndarray:
    """The score of each pair of symbols, from the owner's `matrix`: None, a name or a Biopython matrix."""
    matrix = ("NUC.4.4" if alphabet is DNA else "BLOSUM62") if owner.matrix is None else owner.matrix
    try:
        return _named_table(matrix.upper(), alphabet) if isinstance(matrix, str) else _table(matrix, alphabet)
    except ValueError as error:
        rule = str(error)
    reject(owner, "matrix", rule)


@cache
def _named_table(name: str, alphabet: Alphabet) -> np.ndarray:
    from Bio.Align import substitution_matrices

    if name not in (names := substitution_matrices.load()):
        suitable = [other for other in names if _suits(substitution_matrices.load(other), alphabet)]
        raise ValueError(f"a Biopython matrix or one of {', '.join(suitable)}")
    return _table(substitution_matrices.load(name), alphabet)


def _suits(matrix: Any, alphabet: Alphabet) -> bool:
    # A protein matrix has A, C, G and T too.
    letters = set(getattr(matrix, "alphabet", None) or ())
    return letters >= set(alphabet.letters) and (alphabet is PROTEIN or not letters >= set(PROTEIN.letters))


def _table(matrix: Any, alphabet: Alphabet) -> np.ndarray:
    if np.ndim(matrix) != 2 or not _suits(matrix, alphabet):
        raise ValueError(f"a Biopython matrix for {alphabet.name}, or the name of one")
    scores, letters = np.array(matrix, np.float64), list(matrix.alphabet)
    if not (np.isfinite(scores).all() and np.array_equal(scores, scores.T)):
        raise ValueError("finite and symmetric")
    # Each symbol is a mixture of the matrix's letters: itself, else X or N, else all letters evenly.
    wildcard = "N" if alphabet is DNA else "X"
    mixtures = np.zeros((len(alphabet.symbols), len(letters)))
    for mixture, symbol in zip(mixtures, alphabet.symbols, strict=True):
        parts = symbol if symbol in letters else wildcard if wildcard in letters else alphabet.letters
        mixture[[letters.index(part) for part in parts]] = 1 / len(parts)
    return mixtures @ scores @ mixtures.T
