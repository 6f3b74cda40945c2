"""Joining two sets of words on what a mask leaves of them, one mask at a time, so that memory stays small.

Each side lists the distinct words of its items with their counts. A mask sets the bits that it hides.
"""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

cdef extern from *:
    void __builtin_prefetch(const void *) nogil

cdef enum:
    AHEAD = 12  # words whose memory is on its way

cdef struct Slot:  # all zeros while it is free
    uint64_t word
    uint32_t start
    uint32_t stop

cdef struct Entry:
    int32_t item
    uint32_t count

cdef struct Words:
    const uint64_t *keys
    const double *counts
    const int64_t *offsets
    Py_ssize_t n_items

cdef struct Index:
    int shift
    uint64_t mask
    Slot *slots
    Entry *entries
    uint32_t *places  # the slot of each word of the side at hand
    uint32_t *taken
    Py_ssize_t n_taken


cdef inline uint64_t home(const Index *index, uint64_t word) noexcept nogil:
    return ((word ^ (word >> 29)) * 0x9E3779B97F4A7C15ULL) >> index.shift


cdef inline void find_slots(Index *shared, Words side, bint insert) noexcept nogil:
    """A word that is not there gets a free slot, whose list is empty."""
    cdef Index index = shared[0]
    cdef const uint64_t *keys = side.keys + side.offsets[0]
    cdef Py_ssize_t n = side.offsets[side.n_items] - side.offsets[0], p
    cdef uint64_t word, place, last = ~0ULL >> index.shift
    for p in range(n):
        __builtin_prefetch(index.slots + home(&index, keys[min(p + AHEAD, n - 1)] | index.mask))
        word = keys[p] | index.mask
        place = home(&index, word)
        # One branch for both reasons to stop, since either alone is unpredictable.
        while min(index.slots[place].word, index.slots[place].word ^ word):
            place = (place + 1) & last
        index.places[p] = place
        if insert:
            index.taken[index.n_taken] = place
            index.n_taken += index.slots[place].word == 0
            index.slots[place].word = word
            index.slots[place].stop += 1
    shared.n_taken = index.n_taken


cdef void build(Index *index, Words y) noexcept nogil:
    cdef Py_ssize_t item, p
    cdef uint32_t used = 0
    cdef Slot *slot
    for p in range(index.n_taken):
        index.slots[index.taken[p]] = Slot(0, 0, 0)
    index.n_taken = 0
    find_slots(index, y, True)
    for p in range(index.n_taken):
        slot = index.slots + index.taken[p]
        slot.start, slot.stop, used = used, used, used + slot.stop
    for item in range(y.n_items):
        for p in range(y.offsets[item], y.offsets[item + 1]):
            slot = index.slots + index.places[p - y.offsets[0]]
            index.entries[slot.stop] = Entry(item, <uint32_t>y.counts[p])
            slot.stop += 1


cdef inline void add_list(const Entry *entry, const Entry *end, int64_t count, int64_t *row) noexcept nogil:
    while entry != end:
        row[entry.item] += count * entry.count
        entry += 1


cdef void add_matches(Index *index, Words x, int64_t *out, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t n = x.offsets[x.n_items] - x.offsets[0], item, p = 0, line
    cdef const double *counts = x.counts + x.offsets[0]
    cdef const uint32_t *places = index.places
    cdef const Slot *slots = index.slots
    cdef const Entry *entries = index.entries
    cdef const Entry *ahead
    cdef Slot slot
    find_slots(index, x, False)
    for item in range(x.n_items):
        line = 0
        while p < x.offsets[item + 1] - x.offsets[0]:
            __builtin_prefetch(slots + places[min(p + AHEAD, n - 1)])
            ahead = entries + slots[places[min(p + AHEAD // 3, n - 1)]].start
            __builtin_prefetch(ahead)
            __builtin_prefetch(ahead + 8)
            __builtin_prefetch(out + width + line)  # the next row
            line = min(line + 8, width)
            slot = slots[places[p]]
            add_list(entries + slot.start, entries + slot.stop, <int64_t>counts[p], out)
            p += 1
        out += width


cdef void cash(int64_t[:, ::1] pairs, double weight, double[:, :] out) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] += weight * pairs[i, j]
            pairs[i, j] = 0


def join(const uint64_t[::1] x_keys, const double[::1] x_counts, const int64_t[::1] x_offsets,
         const uint64_t[::1] y_keys, const double[::1] y_counts, const int64_t[::1] y_offsets,
         const uint64_t[::1] masks, const double[::1] weights, double[:, :] out):
    """For each mask, add its weight for each pair of words that it makes equal.

    A side counts under 2^31 words, and none is 0. Masks of equal weight should follow one another, and
    together make under 2^63 pairs.
    """
    cdef Py_ssize_t height = x_offsets[out.shape[0]] - x_offsets[0], m
    cdef Py_ssize_t width = y_offsets[out.shape[1]] - y_offsets[0]
    if not height or not width:
        return
    cdef Words x = Words(&x_keys[0], &x_counts[0], &x_offsets[0], out.shape[0])
    cdef Words y = Words(&y_keys[0], &y_counts[0], &y_offsets[0], out.shape[1])
    cdef int bits = int(2 * width).bit_length()
    cdef uint64_t[:, ::1] slots = np.zeros((<int64_t>1 << bits, 2), np.uint64)
    cdef uint64_t[::1] entries = np.empty(width, np.uint64)
    cdef uint32_t[:, ::1] places = np.empty((2, max(height, width + 1)), np.uint32)
    cdef int64_t[:, ::1] pairs = np.zeros((out.shape[0], out.shape[1]), np.int64)
    cdef Index index = Index(64 - bits, 0, <Slot *>&slots[0, 0], <Entry *>&entries[0], &places[0, 0],
                             &places[1, 0], 0)
    with nogil:
        for m in range(masks.shape[0]):
            index.mask = masks[m]
            build(&index, y)
            add_matches(&index, x, &pairs[0, 0], out.shape[1])
            if m + 1 == masks.shape[0] or weights[m + 1] != weights[m]:
                cash(pairs, weights[m], out)
