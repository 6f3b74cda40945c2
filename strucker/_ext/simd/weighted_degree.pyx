"""The weighted degree kernel, with a sequence in each lane.

Where the last r letters agree, with r at most the degree D, the k-mers of lengths 1 to r end together.
Their weights add up to r (2 D + 1 - r) / (D (D + 1)), and the numerators are summed as integers.
"""

from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport free

from .integers cimport INT_LANES, equal_ints, ints, less_ints, splat_int
from .vectors cimport aligned_malloc

cdef enum:
    VECTORS = 2  # side by side, since each run waits for its last step
    BLOCK = 1024  # positions at a time, so that the sums fit in 32 bits
    PADDING = -2  # ambiguous letters are -1 in x, and this in y

cpdef enum:
    N_LANES = VECTORS * INT_LANES
    MAX_DEGREE = 1000

cdef struct Block:
    Py_ssize_t degree
    Py_ssize_t shift
    Py_ssize_t lead  # the positions from here to `start` only build up the runs
    Py_ssize_t start
    Py_ssize_t stop
    ints *letters


cdef void load_block(const Block *block, const int32_t *letters, const int64_t *offsets, const int64_t *items,
                     Py_ssize_t count) noexcept nogil:
    cdef int32_t *lanes = <int32_t *>block.letters
    cdef const int32_t *y
    cdef Py_ssize_t j, k
    for j in range((block.stop - block.lead) * N_LANES):
        lanes[j] = PADDING
    for k in range(count):
        y = letters + offsets[items[k]]
        for j in range(block.lead, min(block.stop, offsets[items[k] + 1] - offsets[items[k]])):
            lanes[(j - block.lead) * N_LANES + k] = y[j] if y[j] >= 0 else PADDING


cdef inline void advance(const Block *block, Py_ssize_t j, int32_t letter, ints *runs) noexcept nogil:
    cdef const ints *y = block.letters + (j - block.lead) * VECTORS
    cdef Py_ssize_t v
    for v in range(VECTORS):
        runs[v] -= less_ints(runs[v], splat_int(block.degree))
        runs[v] &= equal_ints(y[v], splat_int(letter))


cdef inline void sum_block(Block block, const int32_t *x, Py_ssize_t length, double *values) noexcept nogil:
    """For each lane, the numerators of x with this block at all shifts."""
    cdef ints runs[VECTORS]
    cdef ints sums[VECTORS]
    cdef int32_t totals[N_LANES]
    cdef ints top = splat_int(2 * block.degree + 1)
    cdef Py_ssize_t shift, first, stop, j, k, v
    cdef double weight
    for k in range(N_LANES):
        values[k] = 0
    for shift in range(max(-block.shift, 1 - block.stop), min(block.shift + 1, length - block.start)):
        first, stop = max(block.start, -shift), min(block.stop, length - shift)
        for v in range(VECTORS):
            runs[v] = sums[v] = splat_int(0)
        for j in range(max(block.lead, -shift), first):
            advance(&block, j, x[j + shift], runs)
        for j in range(first, stop):
            advance(&block, j, x[j + shift], runs)
            for v in range(VECTORS):
                sums[v] += runs[v] * (top - runs[v])
        for v in range(VECTORS):
            (<ints *>totals)[v] = sums[v]
        weight = 0.5 / (max(shift, -shift) + 1) if shift else 1
        for k in range(N_LANES):
            values[k] += weight * totals[k]


cdef void compare_lanes(Block *block, const int32_t *x_letters, const int64_t *x_offsets, Py_ssize_t n_rows,
                        const int32_t *y_letters, const int64_t *y_offsets, const int64_t *items,
                        Py_ssize_t count, double *out, Py_ssize_t row_step, Py_ssize_t step) noexcept nogil:
    cdef Py_ssize_t reach = 0, i, k
    cdef double values[N_LANES]
    cdef double scale = 1.0 / (block.degree * (block.degree + 1))
    for i in range(n_rows):
        reach = max(reach, x_offsets[i + 1] - x_offsets[i] + block.shift)
    reach = min(reach, y_offsets[items[0] + 1] - y_offsets[items[0]])
    block.start = 0
    while block.start < reach:
        block.lead, block.stop = max(block.start - block.degree, 0), min(block.start + BLOCK, reach)
        load_block(block, y_letters, y_offsets, items, count)
        for i in range(n_rows):
            sum_block(block[0], x_letters + x_offsets[i], x_offsets[i + 1] - x_offsets[i], values)
            for k in range(count):
                out[i * row_step + items[k] * step] += scale * values[k]
        block.start = block.stop


def compare(const int32_t[::1] x_letters, const int64_t[::1] x_offsets, const int32_t[::1] y_letters,
            const int64_t[::1] y_offsets, const int64_t[::1] longest_first, Py_ssize_t degree,
            Py_ssize_t shift, double[:, :] out):
    """Add the value of each x with each y."""
    cdef Py_ssize_t n = out.shape[1], first = 0
    cdef Block block
    if not x_letters.shape[0] or not y_letters.shape[0]:
        return
    block.degree, block.shift = degree, shift
    block.letters = <ints *>aligned_malloc((BLOCK + degree) * N_LANES * sizeof(int32_t))
    if block.letters == NULL:
        raise MemoryError
    with nogil:
        while first < n:
            compare_lanes(&block, &x_letters[0], &x_offsets[0], out.shape[0], &y_letters[0], &y_offsets[0],
                          &longest_first[first], min(n - first, <Py_ssize_t>N_LANES), &out[0, 0],
                          out.strides[0] // 8, out.strides[1] // 8)
            first += N_LANES
    free(block.letters)


def compare_own(const int32_t[::1] letters, const int64_t[::1] offsets, Py_ssize_t degree,
                Py_ssize_t most_shift, double[::1] out):
    """Write the value of each sequence with itself, where a shift counts the same either way."""
    cdef Py_ssize_t item, shift, p, run, total
    cdef double value
    with nogil:
        for item in range(out.shape[0]):
            value = 0
            for shift in range(min(most_shift + 1, offsets[item + 1] - offsets[item])):
                run = total = 0
                for p in range(offsets[item] + shift, offsets[item + 1]):
                    run = min(run + 1, degree) * ((letters[p] == letters[p - shift]) & (letters[p] >= 0))
                    total += run * (2 * degree + 1 - run)
                value += total / (shift + 1.0)
            out[item] = value * (1.0 / (degree * (degree + 1)))
