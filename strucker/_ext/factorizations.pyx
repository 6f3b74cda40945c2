"""LAPACK's cubic factorisations, in place and a block at a time.

SciPy's wrappers hold the GIL until they end, which can take minutes. Here other threads run meanwhile, and
Ctrl-C is heard after each block. LAPACK reads a C array transposed, so its "U" is the lower triangle.
"""

from numpy import zeros

from cpython.exc cimport PyErr_CheckSignals
from scipy.linalg.cython_blas cimport dsyr2k, dsyrk, dtrmm, dtrsm
from scipy.linalg.cython_lapack cimport dlarfb, dlarft, dlatrd, dlauum, dpotrf, dtrtri

cdef enum:
    BLOCK = 256
    PANEL = 32  # of the tridiagonal form, whose panels are bound by memory

cdef double ONE = 1, MINUS_ONE = -1


def cholesky(double[:, ::1] A):
    """Overwrite the lower triangle with its factor. False if the matrix is not positive definite."""
    cdef int n = A.shape[0], k, size, rest, failed
    for k in range(0, n, BLOCK):
        size = min(BLOCK, n - k)
        rest = n - k - size
        with nogil:
            dpotrf("U", &size, &A[k, k], &n, &failed)
            if rest and not failed:
                dtrsm("L", "U", "T", "N", &size, &rest, &ONE, &A[k, k], &n, &A[k + size, k], &n)
                dsyrk("U", "T", &rest, &size, &MINUS_ONE, &A[k + size, k], &n,
                      &ONE, &A[k + size, k + size], &n)
        if failed:
            return False
        PyErr_CheckSignals()
    return True


def invert_factor(double[:, ::1] L):
    """Overwrite a Cholesky factor with its inverse."""
    cdef int n = L.shape[0], k, size, info
    for k in range(0, n, BLOCK):
        size = min(BLOCK, n - k)
        with nogil:
            dtrtri("U", "N", &size, &L[k, k], &n, &info)
            dtrmm("L", "U", "N", "N", &k, &size, &ONE, &L[0, 0], &n, &L[k, 0], &n)
            dtrmm("R", "U", "N", "N", &k, &size, &MINUS_ONE, &L[k, k], &n, &L[k, 0], &n)
        PyErr_CheckSignals()


def square_factor(double[:, ::1] L):
    """Overwrite a lower triangle L with that of L' L."""
    cdef int n = L.shape[0], k, size, info
    for k in range(0, n, BLOCK):
        size = min(BLOCK, n - k)
        with nogil:
            dsyrk("U", "N", &k, &size, &ONE, &L[k, 0], &n, &ONE, &L[0, 0], &n)
            dtrmm("R", "U", "T", "N", &k, &size, &ONE, &L[k, k], &n, &L[k, 0], &n)
            dlauum("U", &size, &L[k, k], &n, &info)
        PyErr_CheckSignals()


def tridiagonalize(double[:, ::1] A, double[::1] beside, double[:, ::1] joints):
    """Find a tridiagonal T = Q' A Q. Its diagonal replaces that of A, and the next one goes into `beside`.

    Q is a product of reflections, which go into the upper triangle. `joints`, of shape n x g, receives what
    lets `reflect` apply g of them at a time (Schreiber and Van Loan 1989).
    """
    cdef int n = A.shape[0], group = joints.shape[1], k, size, side, rest
    cdef double[::1] scales = zeros(n), work = zeros(PANEL * n)
    for k in range(0, n, PANEL):
        size, side = min(PANEL, n - k), n - k
        rest = side - size
        with nogil:
            dlatrd("L", &side, &size, &A[k, k], &n, &beside[k], &scales[k], &work[0], &n)
            if rest:
                dsyr2k("L", "N", &rest, &size, &MINUS_ONE, &A[k, k + size], &n, &work[size], &n,
                       &ONE, &A[k + size, k + size], &n)
        PyErr_CheckSignals()
    for k in range(0, n - 1, group):
        size, side = min(group, n - 1 - k), n - 1 - k
        with nogil:
            dlarft("F", "C", &side, &size, &A[k, k + 1], &n, &scales[k], &joints[k, 0], &group)
        PyErr_CheckSignals()


def reflect(double[:, ::1] A, double[:, ::1] joints, int count, bint transposed, double[:, ::1] rows):
    """Replace each row v by Q v or Q' v, where Q has the first `count` reflections of `tridiagonalize`."""
    cdef int n = A.shape[0], group = joints.shape[1], n_rows = rows.shape[0], k, size, side
    cdef double[::1] work = zeros(group * n_rows)
    cdef char operation = b"T" if transposed else b"N"
    for k in range(0, count, group)[::1 if transposed else -1]:
        size, side = min(group, count - k), n - 1 - k
        with nogil:
            dlarfb("L", &operation, "F", "C", &side, &n_rows, &size, &A[k, k + 1], &n, &joints[k, 0], &group,
                   &rows[0, k + 1], &n, &work[0], &n_rows)
        PyErr_CheckSignals()
