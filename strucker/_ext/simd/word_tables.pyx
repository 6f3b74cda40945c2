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

cdef struct Words:
    const uint64_t *keys
    const double *counts
    const int64_t *offsets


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


cdef void fill_table(Words x, Py_ssize_t first, Py_ssize_t count, Py_ssize_t size, const double[::1] weights,
                     double[:, :, ::1] levels) noexcept nogil:
    """Level 0 becomes the table of some items. It may have spare columns."""
    cdef Py_ssize_t n_words = levels.shape[1], n_values = n_words * levels.shape[2], item, p, level
    memset(&levels[0, 0, 0], 0, levels.shape[0] * n_values * sizeof(double))
    for level in range(levels.shape[0]):
        for item in range(count):
            for p in range(x.offsets[first + item], x.offsets[first + item + 1]):
                levels[level, x.keys[p] - n_words, item] = weights[level] * x.counts[p]
    hide_each(&levels[0, 0, 0], n_values, levels.shape[0], size, n_values, levels.shape[2])


cdef inline double sum_words(const double *table, uint64_t n_words, Words y, Py_ssize_t item) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t p
    for p in range(y.offsets[item], y.offsets[item + 1]):
        total += y.counts[p] * table[y.keys[p] - n_words]
    return total


cdef inline void sum_rows(const doubles *table, uint64_t n_words, Words y, Py_ssize_t item,
                          doubles *sums) noexcept nogil:
    cdef Py_ssize_t n_vectors = PANEL_WIDTH // LANES, p, v
    for v in range(n_vectors):
        sums[v] = splat(0)
    for p in range(y.offsets[item], y.offsets[item + 1]):
        for v in range(n_vectors):
            sums[v] += y.counts[p] * table[(y.keys[p] - n_words) * n_vectors + v]


def look_up(const uint64_t[::1] x_keys, const double[::1] x_counts, const int64_t[::1] x_offsets,
            const uint64_t[::1] y_keys, const double[::1] y_counts, const int64_t[::1] y_offsets,
            Py_ssize_t size, const double[::1] weights, double[:, :, ::1] levels, double[:, :] out):
    """Write the value of each x with each y. A key is a 1 and then the word's digits, in base `size`.

    `levels` is scratch, with a row for each word and either one column or PANEL_WIDTH.
    """
    if not x_keys.shape[0] or not y_keys.shape[0]:
        out[:] = 0
        return
    cdef Words x = Words(&x_keys[0], &x_counts[0], &x_offsets[0])
    cdef Words y = Words(&y_keys[0], &y_counts[0], &y_offsets[0])
    cdef Py_ssize_t n_words = levels.shape[1], top = 0, count, item, i
    cdef doubles sums[MAX_VECTORS]
    with nogil:
        while (count := min(levels.shape[2], out.shape[0] - top)):
            fill_table(x, top, count, size, weights, levels)
            for item in range(out.shape[1]):
                if levels.shape[2] == 1:
                    out[top, item] = sum_words(&levels[0, 0, 0], n_words, y, item)
                    continue
                sum_rows(<const doubles *>&levels[0, 0, 0], n_words, y, item, sums)
                for i in range(count):
                    out[top + i, item] = lane(sums[i // LANES], i % LANES)
            top += count
