"""Tables of what each possible word scores with an item: a row for each word, a column for each item.

Level j starts as the item's counts, times the weight of masks that hide j places. Each place in turn may
then be hidden: a level is summed over that place's letters, and the sum goes to the level below, for every
letter. Level 0 ends with the score under all masks.
"""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from .vectors cimport LANES, doubles, lane, splat

cpdef enum:
    PANEL_WIDTH = 8  # columns that fill a cache line

cdef enum:
    MAX_VECTORS = 4


cdef inline void hide(double *table, Py_ssize_t level_step, Py_ssize_t n_levels, Py_ssize_t size,
                      Py_ssize_t step) noexcept nogil:
    """Hide the place whose letters lie `step` apart."""
    cdef Py_ssize_t n_vectors = step // LANES, i, letter
    cdef doubles totals
    cdef double total
    for _ in range(1, n_levels):
        for i in range(n_vectors):
            totals = splat(0)
            for letter in range(size):
                totals += (<doubles *>(table + level_step + letter * step))[i]
            for letter in range(size):
                (<doubles *>(table + letter * step))[i] += totals
        for i in range(n_vectors * LANES, step):
            total = 0
            for letter in range(size):
                total += table[level_step + letter * step + i]
            for letter in range(size):
                table[letter * step + i] += total
        table += level_step


cdef void hide_each(double *table, Py_ssize_t level_step, Py_ssize_t n_levels, Py_ssize_t size,
                    Py_ssize_t n_values, Py_ssize_t width) noexcept nogil:
    """Depth first, so that all but the first few places are hidden within the cache."""
    cdef Py_ssize_t step = n_values >> 2 if size == 4 else n_values // size, letter
    for letter in range(size if step > width else 0):
        hide_each(table + letter * step, level_step, n_levels, size, step, width)
    if size == 4:  # a literal unrolls the loops
        hide(table, level_step, n_levels, 4, step)
    else:
        hide(table, level_step, n_levels, size, step)


def fill_table(const uint64_t[::1] words, const double[::1] counts, const int64_t[::1] offsets,
               Py_ssize_t size, const double[::1] weights, double[:, :, ::1] levels):
    """Level 0 becomes the table. It may have spare columns. Words are numbered in base `size`."""
    cdef Py_ssize_t item, p, level, n_values = levels.shape[1] * levels.shape[2]
    with nogil:
        memset(&levels[0, 0, 0], 0, levels.shape[0] * n_values * sizeof(double))
        for level in range(levels.shape[0]):
            for item in range(offsets.shape[0] - 1):
                for p in range(offsets[item], offsets[item + 1]):
                    levels[level, words[p], item] = weights[level] * counts[p]
        hide_each(&levels[0, 0, 0], n_values, levels.shape[0], size, n_values, levels.shape[2])


def look_up(const double[:, ::1] table, const uint64_t[::1] words, const double[::1] counts,
            const int64_t[::1] offsets, double[:, :] out):
    """Write into each column of `out` the sum of the table's rows at the words of one item.

    The table has one column, or PANEL_WIDTH.
    """
    cdef const doubles *rows = <const doubles *>&table[0, 0]
    cdef doubles sums[MAX_VECTORS]
    cdef double total
    cdef Py_ssize_t n_vectors = PANEL_WIDTH // LANES, item, p, v, i
    with nogil:
        for item in range(out.shape[1]):
            if table.shape[1] == 1:
                total = 0
                for p in range(offsets[item], offsets[item + 1]):
                    total += counts[p] * table[words[p], 0]
                out[0, item] = total
                continue
            for v in range(n_vectors):
                sums[v] = splat(0)
            for p in range(offsets[item], offsets[item + 1]):
                for v in range(n_vectors):
                    sums[v] += counts[p] * rows[words[p] * n_vectors + v]
            for i in range(out.shape[0]):
                out[i, item] = lane(sums[i // LANES], i % LANES)
