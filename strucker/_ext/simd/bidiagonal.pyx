"""Forward substitution with many bidiagonal factors at once, one in each lane."""

from .vectors cimport LANES, doubles, flush_denormals, restore_denormals, splat

cdef enum:
    RUN = 8  # steps at a time, whose factors stay in the first cache

WIDTH = LANES


def add_squares(const double[:, ::1] steps, const double[:, ::1] multipliers, const double[:, ::1] weights,
                double[:, ::1] last, double[:, ::1] sums):
    """For each step j: z = steps[j, i] - multipliers[j, a] z, and then sums[i, a] += weights[j, a] z^2.

    `last[i, a]` carries z from call to call. The range of a is a multiple of `WIDTH`.
    """
    cdef Py_ssize_t part, first, count, i, j, v
    cdef doubles z, total
    cdef doubles run[RUN]
    cdef unsigned saved
    with nogil:
        saved = flush_denormals()
        for part in range((steps.shape[0] + RUN - 1) // RUN):
            first = part * RUN
            count = min(RUN, steps.shape[0] - first)
            for i in range(steps.shape[1]):
                for j in range(count):
                    run[j] = splat(steps[first + j, i])
                for v in range(sums.shape[1] // LANES):
                    z, total = (<doubles *>&last[i, 0])[v], (<doubles *>&sums[i, 0])[v]
                    for j in range(count):
                        z = run[j] - (<doubles *>&multipliers[first + j, 0])[v] * z
                        total += (<doubles *>&weights[first + j, 0])[v] * z * z
                    (<doubles *>&last[i, 0])[v], (<doubles *>&sums[i, 0])[v] = z, total
        restore_denormals(saved)
