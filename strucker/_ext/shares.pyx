"""The inner loop of explanations."""

from libc.stdint cimport int32_t, int64_t


def matched_shares(const int64_t[::1] offsets, const int32_t[::1] columns, const int64_t[::1] list_offsets,
                   const int32_t[::1] owners, const double[::1] values, const double[:, :] coefficients,
                   bint use_min, double[:, ::1] scratch, double[::1] out):
    """Match each item's count of a column with that column's list, and divide the sum among its entries.

    `scratch` has two zeros for each column: for its count, and its share.
    """
    cdef Py_ssize_t item, entry, p
    cdef int32_t column
    cdef double count, total, match
    with nogil:
        for item in range(offsets.shape[0] - 1):
            for entry in range(offsets[item], offsets[item + 1]):
                scratch[columns[entry], 0] += 1
            for entry in range(offsets[item], offsets[item + 1]):
                column = columns[entry]
                count, total = scratch[column, 0], 0
                if count:
                    for p in range(list_offsets[column], list_offsets[column + 1]):
                        match = min(count, values[p]) if use_min else values[p]
                        total += coefficients[item, owners[p]] * match
                    scratch[column, 0], scratch[column, 1] = 0, total / count if use_min else total
                out[entry] = scratch[column, 1]
