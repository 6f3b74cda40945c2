"""The subsequence recurrence at matching cells only, with a lane for each order.

A match needs the subsequences that end above and to the left of it, decayed by their distance. Columns
come in blocks. Each block keeps that sum for its first column, and for every column the part that lies
within the block. A match then touches one block, and a row passes once over the blocks.

Instead of decaying the whole state after each row, later rows are given more weight. Every order ends in
the top lane: its weight enters as many lanes below as it has further letters. Letters below 0 match nothing.
"""

from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport free
from libc.string cimport memset

from .vectors cimport (LANES, VECTOR_BYTES, aligned_malloc, doubles, flush_denormals, lane, restore_denormals,
                       shift_up, splat)

cpdef enum:
    MAX_ORDER = 16

MIN_DECAY = 1e-3  # below it, the rows' weights grow so fast that rescaling takes most of the time

cdef enum:
    SPAN = 6  # columns in a block
    SLOTS = SPAN + 1  # what lies before the block, and what lies within it before each later column
    GROUP = 4  # blocks that take one step of the running sum together
    STRIP_BYTES = 26000  # sequences share a strip while it stays in the first-level cache

cdef double MAX_GROWTH = 2.0 ** 64

cdef struct Items:
    const int32_t *letters
    const int64_t *offsets

cdef struct Run:  # of `matches`
    int32_t start
    int32_t stop

cdef struct Strip:
    Py_ssize_t depth  # vectors in a slot
    double decay
    double seeds[MAX_ORDER + 1]
    Py_ssize_t n_items
    int32_t *starts  # the first block of each sequence
    Run *runs  # for each letter and place in a block
    int32_t *matches  # the blocks that have that letter in that place
    doubles *blocks  # each has its slots and then its total


cdef inline Py_ssize_t block_size(Py_ssize_t depth) noexcept nogil:
    return SLOTS * depth + 1


cdef inline Py_ssize_t count_blocks(Items y, Py_ssize_t j) noexcept nogil:
    return (y.offsets[j + 1] - y.offsets[j] + SPAN * GROUP - 1) // (SPAN * GROUP) * GROUP


cdef inline void carry(const Strip *s, Py_ssize_t depth, doubles step) noexcept nogil:
    """Give each block the sum over those before it. `step` is the decay across a block."""
    cdef Py_ssize_t size = block_size(depth), item, v, b
    cdef doubles leap = (step * step) * (step * step), before, walked, own, within
    cdef doubles *block
    cdef doubles *end
    for item in range(s.n_items):
        for v in range(depth):
            block, end = s.blocks + s.starts[item] * size + v, s.blocks + s.starts[item + 1] * size + v
            before = splat(0)
            while block != end:
                walked = before
                for b in range(GROUP):
                    block[0], own = walked, block[SPAN * depth]
                    walked = step * walked + own
                    within = step * within + own if b else own
                    block += size
                before = leap * before + within


cdef inline void visit(const Strip *s, Py_ssize_t depth, Run run, Py_ssize_t place, double reach,
                       double shrink, const doubles *ramp) noexcept nogil:
    """Extend the subsequences at these matches. Reading one lane early moves each to the next order."""
    cdef const int32_t *matches = s.matches
    cdef doubles *blocks = s.blocks
    cdef const doubles *seeds = <const doubles *>s.seeds
    cdef doubles first_seeds = seeds[0], first_shrink = shift_up(splat(shrink)), ending
    cdef Py_ssize_t top = depth * LANES, match, v, c
    cdef double top_seed = s.seeds[top], value
    cdef doubles *block
    cdef const double *before
    for match in range(run.start, run.stop):
        block = blocks + <Py_ssize_t>matches[match] * block_size(depth)
        before = <double *>block - 1
        value = before[place * top + top] + reach * before[top] if place else before[top]
        (<double *>(block + SLOTS * depth))[0] += value * shrink + top_seed
        for v in range(depth):
            ending = (<const doubles *>before)[v]
            if place:
                ending = (<const doubles *>before)[place * depth + v] + reach * ending
            ending = ending * shrink + seeds[v] if v else ending * first_shrink + first_seeds
            for c in range(SPAN - place):
                block[(place + c + 1) * depth + v] += ramp[c] * ending


cdef inline void sweep(const Strip *s, Py_ssize_t depth, const int32_t *x, Py_ssize_t height) noexcept nogil:
    cdef Py_ssize_t n_blocks = s.starts[s.n_items], i, b, c
    cdef double growth = 1, shrink = 1, inverse = 1 / s.decay
    cdef double powers[SPAN + 1]
    cdef doubles ramp[SPAN]
    cdef const Run *runs
    powers[0] = 1
    for c in range(SPAN):
        powers[c + 1] = powers[c] * s.decay
    memset(s.blocks, 0, n_blocks * block_size(depth) * VECTOR_BYTES)
    for i in range(height):
        growth *= inverse
        runs = s.runs + <Py_ssize_t>x[i] * SPAN
        if runs[0].stop | runs[1].stop | runs[2].stop | runs[3].stop | runs[4].stop | runs[5].stop:
            for c in range(SPAN):
                ramp[c] = splat(growth * powers[c])
            # From the right, so that no match sees another of its row. Literal places unroll the loops.
            visit(s, depth, runs[5], 5, powers[5], shrink, ramp)
            visit(s, depth, runs[4], 4, powers[4], shrink, ramp)
            visit(s, depth, runs[3], 3, powers[3], shrink, ramp)
            visit(s, depth, runs[2], 2, powers[2], shrink, ramp)
            visit(s, depth, runs[1], 1, powers[1], shrink, ramp)
            visit(s, depth, runs[0], 0, powers[0], shrink, ramp)
            carry(s, depth, splat(powers[SPAN]))
        shrink = 1 / growth
        if growth > MAX_GROWTH:
            for b in range(n_blocks):
                for c in range(SLOTS * depth):
                    s.blocks[b * block_size(depth) + c] *= shrink
            growth = shrink = 1


cdef void compare_strip(const Strip *s, const int32_t *x, Py_ssize_t height, double *out,
                        Py_ssize_t step) noexcept nogil:
    cdef Py_ssize_t item, b
    cdef doubles total
    if s.depth == 1:
        sweep(s, 1, x, height)
    elif s.depth == 2:
        sweep(s, 2, x, height)
    else:
        sweep(s, s.depth, x, height)
    for item in range(s.n_items):
        total = splat(0)
        for b in range(s.starts[item], s.starts[item + 1]):
            total += s.blocks[(b + 1) * block_size(s.depth) - 1]
        out[item * step] = lane(total, 0)


cdef inline Run *run_of(const Strip *s, Items y, Py_ssize_t j, Py_ssize_t p) noexcept nogil:
    return s.runs + <Py_ssize_t>y.letters[p] * SPAN + (p - y.offsets[j]) % SPAN


cdef void load(Strip *s, Items y, Py_ssize_t first, Py_ssize_t stop, Py_ssize_t most_blocks) noexcept nogil:
    """Sort the columns of as many sequences as fit, from `first` on, into their runs."""
    cdef Py_ssize_t j, p
    cdef int32_t used = 1  # so that a start of 0 marks a run without room
    cdef Run *run
    s.n_items = s.starts[0] = 0
    for j in range(first, min(stop, first + most_blocks)):
        if s.n_items and s.starts[s.n_items] + count_blocks(y, j) > most_blocks:
            break
        s.starts[s.n_items + 1] = s.starts[s.n_items] + count_blocks(y, j)
        s.n_items += 1
        for p in range(y.offsets[j], y.offsets[j + 1]):
            run_of(s, y, j, p).stop += y.letters[p] >= 0
    for j in range(first, first + s.n_items):
        for p in range(y.offsets[j], y.offsets[j + 1]):
            if y.letters[p] >= 0:
                run = run_of(s, y, j, p)
                if run.start == 0:
                    run.start, run.stop, used = used, used, used + run.stop
                s.matches[run.stop] = s.starts[j - first] + (p - y.offsets[j]) // SPAN
                run.stop += 1


cdef void unload(Strip *s, Items y, Py_ssize_t first) noexcept nogil:
    cdef Py_ssize_t p
    for p in range(y.offsets[first], y.offsets[first + s.n_items]):
        memset(s.runs + <Py_ssize_t>y.letters[p] * SPAN, 0, SPAN * sizeof(Run))


cdef doubles *allocate(Strip *s, Py_ssize_t n_blocks, Py_ssize_t size) except NULL:
    """One block of scratch: a vector of zeros to read early from, the blocks, and the lists."""
    cdef Py_ssize_t n_vectors = 1 + n_blocks * block_size(s.depth), n_runs = (size + 1) * SPAN
    cdef Py_ssize_t n_bytes = n_vectors * VECTOR_BYTES + n_runs * sizeof(Run) + (n_blocks + 1) * SLOTS * 4
    cdef doubles *scratch = <doubles *>aligned_malloc(n_bytes) if n_blocks < 2**31 // SPAN - 1 else NULL
    if scratch == NULL:
        raise MemoryError(f"No memory to compare a sequence of {n_blocks * SPAN:,} letters.")
    memset(scratch, 0, n_bytes)
    s.blocks = scratch + 1
    s.runs = <Run *>(scratch + n_vectors) + SPAN  # letter -1 has empty runs
    s.starts = <int32_t *>(s.runs + size * SPAN)
    s.matches = s.starts + n_blocks + 1
    return scratch


def compare(const int32_t[::1] x_letters, const int64_t[::1] x_offsets, const int32_t[::1] y_letters,
            const int64_t[::1] y_offsets, Py_ssize_t size, const double[::1] weights, double decay,
            double[:, :] out):
    """Write the weighted sum over orders. Without `x_offsets`, `out` is one row: each y against itself."""
    cdef Strip s
    cdef bint itself = x_offsets is None
    cdef Items y = Items(&y_letters[0], &y_offsets[0]), x = y
    cdef Py_ssize_t n = out.shape[1], first = 0, i, row
    if not itself:
        x = Items(&x_letters[0], &x_offsets[0])
    s.depth, s.decay = max((weights.shape[0] + LANES - 2) // LANES, 1), decay
    for i in range(s.depth * LANES + 1):
        s.seeds[s.depth * LANES - i] = weights[i] if i < weights.shape[0] else 0
    cdef Py_ssize_t most_blocks = STRIP_BYTES // (block_size(s.depth) * VECTOR_BYTES), room = most_blocks
    for i in range(n):
        room = max(room, count_blocks(y, i))
    cdef doubles *scratch = allocate(&s, room, size)
    with nogil:
        saved = flush_denormals()
        while first < n:
            load(&s, y, first, first + 1 if itself else n, most_blocks)
            for row in range(out.shape[0]):
                i = first if itself else row
                compare_strip(&s, x.letters + x.offsets[i], x.offsets[i + 1] - x.offsets[i], &out[row, first],
                              out.strides[1] // 8)
            unload(&s, y, first)
            first += s.n_items
        restore_denormals(saved)
    free(scratch)
