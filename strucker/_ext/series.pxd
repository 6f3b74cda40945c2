# The sum over l of c_l M^l b. If M^l b has shrunk to a fraction of b in every entry, then what remains is at
# most that fraction of the whole sum, for any M without negative entries.

from libc.math cimport fabs, ilogb, ldexp

cdef enum:
    MOST_TERMS = 10000000
    RESCALE_BITS = 200  # a term that outgrows this many bits is brought back to about 1

cdef struct Series:
    double decay
    Py_ssize_t max_length  # -1 for no end
    bint exponential


cdef inline double ratio(const Series *series, Py_ssize_t length) noexcept nogil:
    """The coefficient of this length over that of the one before."""
    return series.decay / length if series.exponential else series.decay


cdef inline double largest_of(const double *term, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i
    cdef double largest = 0
    for i in range(size):
        largest = max(largest, fabs(term[i]))
    return largest


cdef inline int rescale(double *term, Py_ssize_t size, int shift) noexcept nogil:
    """The term stands for 2^shift times itself. Make that 2^rise times itself, and return the rise."""
    cdef Py_ssize_t i
    cdef double largest = largest_of(term, size)
    cdef int rise = max(ilogb(largest) + shift, 0) if largest else 0
    for i in range(size):
        term[i] = ldexp(term[i], shift - rise)
    return rise
