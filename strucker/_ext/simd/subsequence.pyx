"""The gap-weighted subsequence kernel (Lodhi et al. 2002), by its recurrence and by explicit features.

Both leave out the factor decay^(2 x order) that all subsequences of one order share, so only skipped
letters decay. Letters below 0 match nothing.
"""

from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport free
from libc.string cimport memset

from .vectors cimport (LANES, VECTOR_BYTES, aligned_malloc, doubles, flush_denormals, lane,
                       restore_denormals, splat, where_equal)

cpdef enum:
    N_LANES = LANES
    UNROLLED = 8  # the highest order that gets a loop of its own

cdef enum:
    PAIRED = 3  # up to this order, one row alone would leave the processor waiting for its last cell
    STRIP_BYTES = 26000  # a strip of columns stays in the first-level cache

cdef struct Sweep:
    Py_ssize_t order
    bint summed  # whether the lower orders count too
    bint sloped  # whether the states and totals are followed by their derivatives in log(decay)
    double decay
    double seed
    const int32_t *x  # NULL compares each lane with itself
    Py_ssize_t height
    doubles *y
    Py_ssize_t width
    doubles *above  # per column of the strip: subsequences in the rows above, decayed to this row
    doubles *edge  # per row: subsequences that end in it, decayed to the edge of the strip
    doubles *scratch
    doubles *totals


cdef inline Py_ssize_t strip_width(Py_ssize_t states) noexcept nogil:
    return max(16, STRIP_BYTES // ((states + 1) * VECTOR_BYTES))


cdef inline void extend(doubles x, doubles y, doubles decay, doubles seed, Py_ssize_t order, bint summed,
                        bint sloped, doubles *above, doubles *beside, doubles *totals) noexcept nogil:
    """One cell. The highest order is only added up, so it needs no state."""
    cdef Py_ssize_t kept = order - 1, k
    cdef doubles ending = where_equal(x, y, seed)  # subsequences of k + 1 letters that end in this cell
    cdef doubles slope = splat(0), before, slope_before
    for k in range(kept):
        if summed:
            totals[k] += ending
        before = above[k]
        if sloped:
            totals[order + k] += slope
            slope_before = above[kept + k]
            above[kept + k] = decay * (slope_before + before) + beside[kept + k]
            beside[kept + k] = decay * (beside[kept + k] + beside[k]) + slope
            slope = where_equal(x, y, slope_before)
        above[k] = decay * before + beside[k]
        beside[k] = decay * beside[k] + ending
        ending = where_equal(x, y, before)
    totals[kept] += ending
    if sloped:
        totals[order + kept] += slope


cdef inline void sweep(const Sweep *s, Py_ssize_t order, bint summed, bint sloped, Py_ssize_t rows,
                       doubles *beside, doubles *totals) noexcept nogil:
    """Run one sequence against a sequence in each lane, one or two rows at a time, each with its totals."""
    cdef Py_ssize_t states = (order - 1) * (1 + sloped), left = 0, i, j, k, r, width
    cdef doubles decay = splat(s.decay), seed = splat(s.seed), y
    cdef doubles x[2]
    cdef doubles *above
    cdef const doubles *ys
    cdef bint is_last = False
    for k in range(rows * order * (1 + sloped)):
        totals[k] = splat(0)
    while not is_last:
        width = min(strip_width(states), s.width - left)
        ys, is_last = s.y + left, left + width == s.width
        memset(s.above, 0, width * states * VECTOR_BYTES)
        i = 0
        while i < s.height:
            for r in range(rows):
                x[r] = splat(NAN) if i + r == s.height else s.y[i + r] if s.x == NULL else splat(s.x[i + r])
            for k in range(rows * states):
                beside[k] = s.edge[i * states + k] if left else splat(0)
            above = s.above
            for j in range(width):
                y = ys[j]
                for r in range(rows):
                    extend(x[r], y, decay, seed, order, summed, sloped, above, beside + r * states,
                           totals + r * order)
                above += states
            if not is_last:
                for k in range(rows * states):
                    s.edge[i * states + k] = beside[k]
            i += rows
        left += width


cdef inline void sweep_in_registers(const Sweep *s, Py_ssize_t order) noexcept nogil:
    cdef doubles beside[UNROLLED]
    cdef doubles totals[UNROLLED]
    cdef Py_ssize_t k, rows = 2 if order <= PAIRED else 1
    if s.summed:
        sweep(s, order, True, False, rows, beside, totals)
    else:
        sweep(s, order, False, False, rows, beside, totals)
    for k in range(order):
        s.totals[k] = totals[k] + totals[order + k] if rows == 2 else totals[k]


cdef void sweep_any(const Sweep *s) noexcept nogil:
    if s.sloped:
        sweep(s, s.order, True, True, 1, s.scratch, s.totals)
    elif s.order == 2:
        sweep_in_registers(s, 2)
    elif s.order == 3:
        sweep_in_registers(s, 3)
    elif s.order == 4:
        sweep_in_registers(s, 4)
    elif s.order == 5:
        sweep_in_registers(s, 5)
    elif s.order == 6:
        sweep_in_registers(s, 6)
    elif s.order == 7:
        sweep_in_registers(s, 7)
    elif s.order == UNROLLED:
        sweep_in_registers(s, UNROLLED)
    else:
        sweep(s, s.order, True, False, 1, s.scratch, s.totals)


cdef Py_ssize_t load_lanes(const int32_t *letters, const int64_t *offsets, const int64_t *items,
                           Py_ssize_t count, double *lanes) noexcept nogil:
    """Interleave sequences, the longest first, and return its length."""
    cdef Py_ssize_t width = offsets[items[0] + 1] - offsets[items[0]], j, k, start
    for j in range(width * LANES):
        lanes[j] = NAN
    for k in range(count):
        start = offsets[items[k]]
        for j in range(offsets[items[k] + 1] - start):
            if letters[start + j] >= 0:
                lanes[j * LANES + k] = letters[start + j]
    return width


cdef inline void weigh_totals(const Sweep *s, const double *weights, doubles *total) noexcept nogil:
    cdef doubles value
    cdef Py_ssize_t level
    total[0] = splat(0)
    for level in range(s.order):
        if weights[level]:
            value = s.totals[level]
            if s.sloped:  # the weights hold decay^(2 x order), which has a slope too
                value = s.totals[s.order + level] + splat(2 * (level + 1)) * value
            total[0] += weights[level] * value


def compare(const int32_t[::1] x_letters, const int64_t[::1] x_offsets, const int32_t[::1] y_letters,
            const int64_t[::1] y_offsets, const int64_t[::1] longest_first, const double[::1] weights,
            double decay, double seed, bint sloped, double[:, :] out):
    """Write the weighted sum over orders, times `seed`, or its derivative in log(decay).

    Without `x_offsets`, `out` has one row, for each y against itself.
    """
    cdef Sweep s
    cdef doubles total
    cdef bint itself = x_offsets is None
    cdef Py_ssize_t n = longest_first.shape[0], i, k, group, first, count, states, size
    cdef Py_ssize_t widest = y_offsets[longest_first[0] + 1] - y_offsets[longest_first[0]], tallest = 0
    cdef unsigned denormals
    for i in range(out.shape[0]):
        tallest = max(tallest, widest if itself else x_offsets[i + 1] - x_offsets[i])
    s.order, s.decay, s.seed, s.sloped, s.summed = weights.shape[0], decay, seed, sloped, False
    for k in range(s.order - 1):
        s.summed |= weights[k] != 0
    states = (s.order - 1) * (1 + sloped)
    size = widest + (strip_width(states) + tallest + 4) * states + 2
    s.y = <doubles *>aligned_malloc(size * VECTOR_BYTES)
    if s.y == NULL:
        raise MemoryError
    s.above = s.y + widest
    s.edge = s.above + strip_width(states) * states
    s.scratch = s.edge + (tallest + 1) * states
    s.totals = s.scratch + states
    with nogil:
        denormals = flush_denormals()
        for group in range((n + LANES - 1) // LANES):
            first = group * LANES
            count = min(n - first, <Py_ssize_t>LANES)
            s.width = load_lanes(&y_letters[0], &y_offsets[0], &longest_first[first], count, <double *>s.y)
            for i in range(out.shape[0]):
                s.x, s.height = NULL, s.width
                if not itself:
                    s.x, s.height = &x_letters[0] + x_offsets[i], x_offsets[i + 1] - x_offsets[i]
                sweep_any(&s)
                weigh_totals(&s, &weights[0], &total)
                for k in range(count):
                    out[i, longest_first[first + k]] = lane(total, k)
        restore_denormals(denormals)
    free(s.y)


cdef inline void update(double *values, double factor, const double *added, Py_ssize_t n) noexcept nogil:
    """values = factor * values + added, where `added` may be NULL."""
    cdef Py_ssize_t j, v, whole = n - n % LANES
    for v in range(whole // LANES):
        (<doubles *>values)[v] *= factor
        if added != NULL:
            (<doubles *>values)[v] += (<const doubles *>added)[v]
    for j in range(whole, n):
        values[j] = factor * values[j] + (added[j] if added != NULL else 0)


def features(const int32_t[::1] letters, const int64_t[::1] offsets, Py_ssize_t size,
             const int64_t[::1] starts, Py_ssize_t lowest, double decay, const double[::1] scales,
             double[::1] open_ends, double[:, ::1] out):
    """Sum the subsequences of each order from `lowest`, from column starts[order] - starts[lowest] on.

    starts[order] is the number of shorter words. Within an order, the last letter is the highest digit.
    Each column is multiplied by its scale. `open_ends` is scratch for all orders but the highest.
    """
    cdef Py_ssize_t top = starts.shape[0] - 2, item, p, order, shorter, place
    cdef const double *prefixes
    cdef unsigned denormals
    with nogil:
        denormals = flush_denormals()
        for item in range(out.shape[0]):
            memset(&open_ends[0], 0, open_ends.shape[0] * sizeof(double))
            memset(&out[item, 0], 0, out.shape[1] * sizeof(double))
            open_ends[0] = 1
            for p in range(offsets[item], offsets[item + 1]):
                for order in range(top, 0, -1):
                    prefixes = &open_ends[starts[order - 1]]
                    shorter = starts[order] - starts[order - 1]
                    place = starts[order] + letters[p] * shorter
                    if order < top:
                        update(&open_ends[starts[order]], decay, NULL, shorter * size)
                    if letters[p] < 0:
                        continue
                    if order < top:
                        update(&open_ends[place], 1, prefixes, shorter)
                    if order >= lowest:
                        update(&out[item, place - starts[lowest]], 1, prefixes, shorter)
            for place in range(out.shape[1]):
                out[item, place] *= scales[place]
        restore_denormals(denormals)
