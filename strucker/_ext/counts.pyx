"""Counting 64-bit keys, and indexing the counts by key. Tables have a power of two of slots."""

from cython cimport floating
from libc.stdint cimport int32_t, int64_t, uint64_t

cdef extern from *:
    int __builtin_clzll(unsigned long long) nogil
    void __builtin_prefetch(const void *) nogil

cdef enum:
    LOOKAHEAD = 16


cdef inline int shift_for(uint64_t slots) noexcept nogil:
    return __builtin_clzll(slots - 1)


cdef inline uint64_t home(uint64_t key, int shift) noexcept nogil:
    # Packed k-mers are far from random, and the high bits of this product depend on all of theirs.
    return ((key ^ (key >> 32)) * 0x9E3779B97F4A7C15ULL) >> shift


def tally(const uint64_t[::1] keys, const double[::1] weights, const int64_t[::1] offsets,
          int64_t[::1] table, uint64_t[::1] out_keys, double[::1] out_values, int64_t[::1] out_offsets):
    """Merge equal keys within each row, and drop key 0. Without weights, each key counts once.

    `table` holds -1, and has at least twice as many slots as any row has distinct keys.
    """
    cdef Py_ssize_t row, p, first, size = 0
    cdef uint64_t key, slot, mask
    cdef int shift
    cdef bint weighted = weights is not None
    with nogil:
        out_offsets[0] = 0
        for row in range(offsets.shape[0] - 1):
            first = size
            shift = shift_for(min(8 * (offsets[row + 1] - offsets[row]) + 2, table.shape[0]))
            mask = ~0ULL >> shift
            for p in range(offsets[row], offsets[row + 1]):
                key = keys[p]
                if key == 0:
                    continue
                slot = home(key, shift)
                # Slots that point before this row are free, so the table is never cleared.
                while table[slot] >= first and out_keys[table[slot]] != key:
                    slot = (slot + 1) & mask
                if table[slot] < first:
                    if <uint64_t>(size - first) == mask:  # with no free slot, the search would never end
                        raise ValueError(f"Item {row} has more distinct keys than were said to be possible.")
                    table[slot] = size
                    out_keys[size] = key
                    out_values[size] = 0
                    size += 1
                out_values[table[slot]] += weights[p] if weighted else 1
            out_offsets[row + 1] = size


def find_columns(const uint64_t[::1] keys, int32_t[::1] table, uint64_t[::1] column_keys, bint insert,
                 int32_t[::1] out):
    """Write each key's column. An unknown key gets the next column if `insert`, and else column 0.

    Column 0 stands for no key, so 0 also marks a free slot. Returns the number of columns after inserting.
    """
    cdef Py_ssize_t p
    cdef int32_t n_columns = 1
    cdef int shift = shift_for(table.shape[0])
    cdef uint64_t slot, mask = table.shape[0] - 1
    with nogil:
        for p in range(keys.shape[0]):
            if p + LOOKAHEAD < keys.shape[0]:
                __builtin_prefetch(&table[home(keys[p + LOOKAHEAD], shift)])
            slot = home(keys[p], shift)
            while table[slot] and column_keys[table[slot]] != keys[p]:
                slot = (slot + 1) & mask
            if insert and not table[slot]:
                table[slot] = n_columns
                column_keys[n_columns] = keys[p]
                n_columns += 1
            out[p] = table[slot]
    return n_columns


def count_columns(const int32_t[::1] columns, int32_t[::1] sizes):
    """Add to each column's size the number of times that it occurs."""
    cdef Py_ssize_t p
    with nogil:
        for p in range(columns.shape[0]):
            sizes[columns[p]] += 1


def invert(const int64_t[::1] offsets, const int32_t[::1] columns, const double[::1] values,
           const int32_t[::1] panel_rows, floating[:, :, ::1] panels,
           int64_t[::1] cursors, int32_t[::1] out_items, double[::1] out_values):
    """Copy each value to its column's row of the panels or, if it has none, to the column's list."""
    cdef Py_ssize_t item, p, panel, place
    cdef int32_t column
    with nogil:
        for item in range(offsets.shape[0] - 1):
            panel, place = item // panels.shape[2], item % panels.shape[2]
            for p in range(offsets[item], offsets[item + 1]):
                column = columns[p]
                if panel_rows[column] >= 0:
                    panels[panel, panel_rows[column], place] = <floating>values[p]
                else:
                    out_items[cursors[column]] = item
                    out_values[cursors[column]] = values[p]
                    cursors[column] += 1
