"""LAPACK's cubic factorisations, in place and a block at a time.

SciPy's wrappers hold the GIL until they end, which can take minutes. Here other threads run meanwhile, and
Ctrl-C is heard after each block. LAPACK reads a C array transposed, so its "U" is the lower triangle.
"""

from cpython.exc cimport PyErr_CheckSignals
from scipy.linalg.cython_blas cimport dsyr2k, dsyrk, dtrmm, dtrsm
from scipy.linalg.cython_lapack cimport dlatrd, dlauum, dormqr, dpotrf, dtrtri

cdef int BLOCK = 256, PANEL = 32
cdef double ONE = 1, MINUS_ONE = -1


def cholesky(double[:, ::1] A):
    """Overwrite the lower triangle with its factor. False if the matrix is not positive definite."""
    cdef int n = A.shape[0], k = 0, size, rest, failed = 0
    while k < n and not failed:
        size = min(BLOCK, n - k)
        rest = n - k - size
        with nogil:
            dpotrf("U", &size, &A[k, k], &n, &failed)
            if rest and not failed:
                dtrsm("L", "U", "T", "N", &size, &rest, &ONE, &A[k, k], &n, &A[k + size, k], &n)
                dsyrk("U", "T", &rest, &size, &MINUS_ONE, &A[k + size, k], &n,
                      &ONE, &A[k + size, k + size], &n)
        k += size
        PyErr_CheckSignals()
    return not failed


def invert_factor(double[:, ::1] L):
    """Overwrite a Cholesky factor with its inverse."""
    cdef int n = L.shape[0], k = 0, size, info
    while k < n:
        size = min(BLOCK, n - k)
        with nogil:
            dtrtri("U", "N", &size, &L[k, k], &n, &info)
            dtrmm("L", "U", "N", "N", &k, &size, &ONE, &L[0, 0], &n, &L[k, 0], &n)
            dtrmm("R", "U", "N", "N", &k, &size, &MINUS_ONE, &L[k, k], &n, &L[k, 0], &n)
        k += size
        PyErr_CheckSignals()


def square_factor(double[:, ::1] L):
    """Overwrite a lower triangle L with that of L' L."""
    cdef int n = L.shape[0], k = 0, size, info
    while k < n:
        size = min(BLOCK, n - k)
        with nogil:
            dsyrk("U", "N", &k, &size, &ONE, &L[k, 0], &n, &ONE, &L[0, 0], &n)
            dtrmm("R", "U", "T", "N", &k, &size, &ONE, &L[k, k], &n, &L[k, 0], &n)
            dlauum("U", &size, &L[k, k], &n, &info)
        k += size
        PyErr_CheckSignals()


def tridiagonalize(double[:, ::1] A, double[::1] beside, double[::1] scales):
    """Find a tridiagonal T = Q' A Q. Its diagonal replaces that of A, and the next one goes into `beside`.

    Q is a product of reflections, which go into the upper triangle and `scales`. Both vectors have length n.
    """
    cdef int n = A.shape[0], k = 0, size, side, rest
    cdef double[::1] work = memoryview(bytearray(8 * PANEL * n)).cast("d")
    while k < n:
        size, side = min(PANEL, n - k), n - k
        rest = side - size
        with nogil:
            dlatrd("L", &side, &size, &A[k, k], &n, &beside[k], &scales[k], &work[0], &n)
            if rest:
                dsyr2k("L", "N", &rest, &size, &MINUS_ONE, &A[k, k + size], &n, &work[size], &n,
                       &ONE, &A[k + size, k + size], &n)
        k += size
        PyErr_CheckSignals()


def reflect(double[:, ::1] A, double[::1] scales, int count, bint transposed, double[:, ::1] rows):
    """Replace each row v by Q v or Q' v, where Q has the first `count` reflections of `tridiagonalize`."""
    cdef int n = A.shape[0], side = n - 1, n_rows = rows.shape[0], n_work = 64 * (n_rows + 65), info
    cdef double[::1] work = memoryview(bytearray(8 * n_work)).cast("d")
    cdef char operation = b"T" if transposed else b"N"
    if count:
        with nogil:
            dormqr("L", &operation, &side, &n_rows, &count, &A[0, 1], &n, &scales[0], &rows[0, 1], &n,
                   &work[0], &n_work, &info)
