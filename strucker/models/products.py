"""Matrix products by SciPy's BLAS, for code that alternates them with SciPy's factorisations.

NumPy's wheels bring a second BLAS. Its idle threads spin against SciPy's, which more than doubles the time.
"""

from typing import Any

import numpy as np
from scipy.linalg import blas

from strucker._ext.simd.tiles import mirror


def matmul(A: np.ndarray, B: np.ndarray) -> Any:
    """`A @ B`. A matrix comes in Fortran order.

    >>> matmul(np.array([[1.0, 2], [3, 4]]), np.array([1.0, 10]))
    array([21., 43.])
    """
    if not (A.size and B.size):
        return A @ B
    if A.ndim == 1:
        return blas.ddot(A, B) if B.ndim == 1 else matmul(B.T, A)
    a, is_flipped = _fortran(A)
    if B.ndim == 1:
        return blas.dgemv(1.0, a, B, trans=is_flipped)
    b, flips = _fortran(B)
    return blas.dgemm(1.0, a, b, trans_a=is_flipped, trans_b=flips)


def column_products(A: np.ndarray) -> np.ndarray:
    """`A.T @ A`, at half the cost."""
    a, is_flipped = _fortran(A)
    products = blas.dsyrk(1.0, a, trans=not is_flipped).T
    mirror(products, 0, len(products), 0, len(products))
    return products


def _fortran(A: np.ndarray) -> tuple[np.ndarray, bool]:
    """The matrix or its transpose, whichever BLAS can read without a copy."""
    return (A, False) if A.flags.f_contiguous else (A.T, True)
