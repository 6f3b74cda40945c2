"""Forward substitution with many bidiagonal factors at once, one in each lane."""

from .vectors cimport LANES, doubles, flush_denormals, restore_denormals, splat

WIDTH = LANES


def add_squares(const double[:, ::1] steps, const double[:, ::1] multipliers, const double[:, ::1] weights,
                double[:, ::1] last, double[:, ::1] sums):
    """For each step j: z = steps[j, i] - multipliers[j, a] z, and then sums[i, a] += weights[j, a] z^2.

    `last[i, a]` carries z from call to call. The range of a is a multiple of `WIDTH`.
    """
    cdef Py_ssize_t i, j, v
    cdef doubles step, z
    cdef doubles *carried
    cdef doubles *total
    cdef unsigned saved
    with nogil:
        saved = flush_denormals()
        for i in range(steps.shape[1]):
            carried, total = <doubles *>&last[i, 0], <doubles *>&sums[i, 0]
            for j in range(steps.shape[0]):
                step = splat(steps[j, i])
                for v in range(sums.shape[1] // LANES):
                    z = step - (<doubles *>&multipliers[j, 0])[v] * carried[v]
                    carried[v] = z
                    total[v] += (<doubles *>&weights[j, 0])[v] * z * z
        restore_denormals(saved)
