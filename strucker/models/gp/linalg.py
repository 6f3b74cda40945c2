"""Cholesky factors and inverses, in place. A factor is a lower triangular C array.

The functions that dispatch on their first argument also take the stand-ins of `low_rank`.
"""

from functools import singledispatch
from typing import Any

import numpy as np
from scipy.linalg import lapack, solve_triangular

from strucker._ext.factorizations import cholesky, invert_factor, square_factor
from strucker.engine.memory import INDUCING
from strucker.engine.triangles import diagonal_of, unpack

# Relative to the kernel's values. The last covers a matrix that was rounded to float32 or six digits.
_JITTERS = 0, 1e-12, 1e-10, 1e-8, 1e-6, 1e-4
_MAX_SIDE = 46_340  # of a triangle, since SciPy's wrappers compute n (n + 1) in 32 bits


class IndefiniteError(ValueError):
    def __str__(self) -> str:
        return (
            "A Gaussian process needs a positive semi-definite kernel, but this matrix has a negative "
            "eigenvalue. Wrap the kernel in EmpiricalMap; for a precomputed matrix K, that is K @ K.T."
        )


def check_side(n_items: int) -> None:
    if n_items > _MAX_SIDE:
        raise ValueError(
            f"A Gaussian process can factorise the matrix of at most {_MAX_SIDE:,} items, not {n_items:,}. "
            + INDUCING
        )


def factorize(triangle: np.ndarray, ridge: float, size: float = 1.0) -> tuple[np.ndarray, float]:
    """The factor of a matrix plus `ridge` x I, and that ridge: raised, if rounding demands it.

    `size` is that of the kernel's values.
    """
    for jitter in _JITTERS:
        matrix = unpack(triangle)
        matrix.flat[:: len(matrix) + 1] += ridge + jitter * size
        if cholesky(matrix):
            return matrix, ridge + jitter * size
    raise IndefiniteError


def check_definite(triangle: np.ndarray) -> None:
    """Refuse negative eigenvalues beyond rounding, which enough noise would otherwise hide."""
    diagonal = triangle[diagonal_of(triangle)]
    matrix = unpack(triangle)
    matrix.flat[:: len(matrix) + 1] += 1e-6 * np.sqrt(len(matrix)) * (np.abs(diagonal).mean() or 1)
    if not cholesky(matrix):
        raise IndefiniteError


@singledispatch
def solve(factor: Any, B: np.ndarray) -> np.ndarray:
    """(L L')^-1 B."""
    return lapack.dpotrs(factor.T, B)[0]


def whiten(factor: np.ndarray, B: np.ndarray) -> np.ndarray:
    """L^-1 B."""
    return solve_triangular(factor, B, lower=True, check_finite=False)


def invert(factor: np.ndarray) -> np.ndarray:
    """Overwrite a factor with the lower triangle of (L L')^-1."""
    invert_factor(factor)
    square_factor(factor)
    return factor


@singledispatch
def inverse_diagonal(factor: Any) -> np.ndarray:
    """The diagonal of (L L')^-1, at half the cost of the whole."""
    invert_factor(inverse := factor.copy())
    return np.einsum("ij,ij->j", inverse, inverse)


@singledispatch
def log_determinant(factor: Any) -> float:
    return 2 * float(np.log(factor.diagonal()).sum())
