"""Forward-backward for HMMER's local, multi-hit profile (Eddy 2008), striped as in Farrar 2007.

Node k is lane k // n_stripes of stripe k % n_stripes. In the units of `strucker.hmm.striped`, row i is

    match[k]    = odds[letter, k] * (begin + onward[k - 1] of row i - 1)
    insert[k]   = (match[k] + II[k] * insert[k]) of row i - 1
    deleted[k]  = match[k - 1] + DD[k - 1] * deleted[k - 1]
    onward[k]   = MM[k] * match[k] + IM[k] * insert[k] + deleted[k]
    end         = sum of EXIT[k] * match[k]

Each lane starts its deletions from 0. What should have entered it, the carry, is known at the end of the
row and is added in the next one. Since a hit can begin and end at any node, no state that underflows beside
the others can matter later, and one scale per row is enough.
"""

from libc.math cimport log, log1p, sqrt
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from .vectors cimport (LANES, VECTOR_BYTES, aligned_malloc, doubles, flush_denormals, lane, lane_sum,
                       pin, restore_denormals, shift_down, shift_up, splat, transpose)

cpdef enum:
    N_LANES = LANES
    N_STEP_SUMS = 6

cdef enum:
    MOST_LETTERS = 20
    NODE_VECTORS = 10  # that hold so many letters, however narrow
    RECORD_BYTES = 1 << 24  # longer sequences are recorded block by block, from checkpoints

cdef double HUGE = 1e60

cdef struct Node:
    doubles MM, IM, II, DD, EXIT
    doubles CARRIED  # the product of DD over the earlier stripes

cdef struct Row:
    # The state between two rows, going either way. A pair of vectors for each stripe follows it in memory.
    doubles carry
    double before  # HMMER's state N
    double joined  # its states J and C, which are equal
    double log_scale
    double padding[LANES * 2 - 3]

cdef struct Search:
    Py_ssize_t n_stripes, length
    const Node *nodes
    const doubles *delete_exits  # of the next node's delete state, and all deletions after it
    const doubles *odds
    doubles onward_reach[LANES]  # for each lane, how much of its last deletion enters each later lane
    doubles backward_reach[LANES]  # the transpose
    const uint8_t *letters
    double move  # the chance to leave a flank
    doubles *record  # per row: each match, or each match, insert and deletion, and then the carry
    double *scales
    doubles *letter_counts
    doubles *step_sums


cdef void set_reach(Search *s) noexcept nogil:
    cdef doubles crossing = s.nodes[s.n_stripes - 1].CARRIED * s.nodes[s.n_stripes - 1].DD
    cdef Py_ssize_t j, k
    cdef double share
    memset(s.onward_reach, 0, sizeof(s.onward_reach))
    for j in range(LANES):
        share = 1
        for k in range(j + 1, LANES):
            (<double *> &s.onward_reach[j])[k] = share
            share *= lane(crossing, k)
    transpose(s.onward_reach, 1, s.backward_reach, 1)


cdef inline void spread(doubles x, const doubles *reach, Py_ssize_t first, doubles *out) noexcept nogil:
    """Pass all lanes but one on to the others. The next row waits for this, so no lane waits for another."""
    cdef Py_ssize_t j
    out[0] = splat(lane(x, first)) * reach[first]
    for j in range(first + 1, first + LANES - 1):
        out[0] += splat(lane(x, j)) * reach[j]


cdef inline void rescale(Row *row, doubles *pairs, Py_ssize_t n_stripes, double factor) noexcept nogil:
    cdef Py_ssize_t q
    for q in range(2 * n_stripes):
        pairs[q] *= splat(factor)
    row.carry *= splat(factor)
    row.before *= factor
    row.joined *= factor


cdef inline void forward(const Search *s, Row *stored, Py_ssize_t first, Py_ssize_t stop,
                         Py_ssize_t recorded) noexcept nogil:
    """Advance over some letters, keeping `recorded` (0, 1 or 3) states of each node."""
    cdef Py_ssize_t n = s.n_stripes, i, q
    cdef Row row = stored[0]  # in registers
    cdef doubles *pairs = <doubles *> (stored + 1)
    cdef doubles *record = s.record
    cdef const Node *nodes = s.nodes
    cdef const doubles *odds
    cdef doubles begin, carry, onward, match, insert, deleted, end
    for i in range(first, stop):
        if recorded:
            s.scales[i - first] = 1 / HUGE if row.joined > HUGE else 1
        if row.joined > HUGE:
            rescale(&row, pairs, n, 1 / HUGE)
            row.log_scale += log(HUGE)
        odds, carry = s.odds + s.letters[i] * n, row.carry
        begin = splat((row.before + row.joined) * s.move)
        onward = shift_up(pairs[2 * n - 2] + carry * nodes[n - 1].CARRIED)
        deleted = end = splat(0)
        for q in range(n):
            match, insert = odds[q] * (begin + onward), pairs[2 * q + 1]
            pin(insert)
            onward = pairs[2 * q] + carry * nodes[q].CARRIED
            pairs[2 * q] = deleted + nodes[q].MM * match + nodes[q].IM * insert
            pairs[2 * q + 1] = match + nodes[q].II * insert
            if recorded:
                record[recorded * q] = match
            if recorded == 3:
                record[3 * q + 1], record[3 * q + 2] = insert, deleted
            deleted = match + nodes[q].DD * deleted
            end += nodes[q].EXIT * match
        spread(deleted, s.onward_reach, 0, &row.carry)
        row.before *= 1 - s.move
        row.joined = row.joined * (1 - s.move) + lane_sum(end) / 2
        if recorded:
            record[recorded * n] = row.carry
            record += recorded * n + 1
    stored[0] = row


cdef inline void backward(const Search *s, Row *stored, Py_ssize_t first, Py_ssize_t stop,
                          Py_ssize_t recorded) noexcept nogil:
    """Go back over recorded letters. Each variable is the derivative of the score in its forward namesake."""
    cdef Py_ssize_t n = s.n_stripes, i, q
    cdef Row row = stored[0]
    cdef doubles *pairs = <doubles *> (stored + 1)
    cdef const Node *nodes = s.nodes
    cdef const doubles *odds
    cdef const doubles *record
    cdef doubles *counts
    cdef doubles end, onward, match, insert, deleted, entered, begin, carried
    for i in range(stop - 1, first - 1, -1):
        odds, counts = s.odds + s.letters[i] * n, s.letter_counts + s.letters[i] * n
        record = s.record + (i - first) * (recorded * n + 1)
        end, onward, deleted = splat(row.joined / 2), shift_down(pairs[0]), row.carry
        entered = begin = carried = splat(0)
        for q in range(n - 1, -1, -1):
            insert = pairs[2 * q + 1]
            pin(insert)
            match = (insert + nodes[q].MM * onward) + (deleted + nodes[q].EXIT * end)
            counts[q] += record[recorded * q] * match
            if recorded == 3:
                add_steps(s.step_sums + N_STEP_SUMS * q, record[3 * q], record[3 * q + 1],
                          record[3 * q + 2] + record[3 * n] * nodes[q].CARRIED,
                          onward, insert, deleted + s.delete_exits[q] * end)
            deleted = onward + nodes[q].DD * deleted
            pairs[2 * q + 1] = nodes[q].IM * onward + nodes[q].II * insert
            carried += entered * nodes[q].CARRIED
            onward, entered = pairs[2 * q], odds[q] * match
            pairs[2 * q] = entered
            begin += entered
        carried += shift_down(entered) * nodes[n - 1].CARRIED
        spread(carried, s.backward_reach, 1, &row.carry)
        row.joined = row.joined * (1 - s.move) + lane_sum(begin) * s.move
        if s.scales[i - first] != 1:
            rescale(&row, pairs, n, s.scales[i - first])
    stored[0] = row


cdef inline void add_steps(doubles *sums, doubles match, doubles insert, doubles deleted, doubles to_match,
                           doubles to_insert, doubles to_delete) noexcept nogil:
    sums[0] += match * to_match
    sums[1] += match * to_insert
    sums[2] += match * to_delete
    sums[3] += insert * to_insert
    sums[4] += deleted * to_match
    sums[5] += deleted * to_delete


cdef inline double search(const Search *s, char *rows, Py_ssize_t row_bytes, Py_ssize_t block,
                          Py_ssize_t recorded) noexcept nogil:
    """The log-odds against HMMER's null model. `rows` has room for both directions and each checkpoint."""
    cdef Row *ahead = <Row *> rows
    cdef Row *behind = <Row *> (rows + row_bytes)
    cdef Py_ssize_t last = max(s.length - 1, 0) // block if recorded else 0, b
    memset(rows, 0, 2 * row_bytes)
    ahead.before = 1
    for b in range(last):
        memcpy(rows + (2 + b) * row_bytes, ahead, row_bytes)
        forward(s, ahead, b * block, (b + 1) * block, 0)
    forward(s, ahead, last * block, s.length, recorded)
    if ahead.joined == 0:  # no letter that a match state could emit
        return 0
    if recorded:
        behind.joined = 1 / ahead.joined
        for b in range(last, -1, -1):
            if b < last:
                forward(s, <Row *> (rows + (2 + b) * row_bytes), b * block, (b + 1) * block, recorded)
            backward(s, behind, b * block, min((b + 1) * block, s.length), recorded)
    return log(ahead.joined * s.move) + ahead.log_scale + s.length * log1p(1.0 / s.length) + log1p(s.length)


cdef void share_out(const Search *s, const double[:, ::1] shares) noexcept nogil:
    """Move the counts of ambiguity codes to the letters that they stand for."""
    cdef Py_ssize_t n = s.n_stripes, symbol, a, q, i
    cdef doubles *counts = s.letter_counts
    cdef uint64_t seen = 0
    for i in range(s.length):
        seen |= <uint64_t> 1 << s.letters[i]
    for symbol in range(shares.shape[1], shares.shape[0]):
        if seen >> symbol & 1:
            for a in range(shares.shape[1]):
                for q in range(n):
                    counts[a * n + q] += splat(shares[symbol, a]) * counts[symbol * n + q]
            memset(counts + symbol * n, 0, n * VECTOR_BYTES)


cdef inline void write_scores(const Search *s, const double *emissions, Py_ssize_t n_nodes,
                              Py_ssize_t n_letters, double *scores, double *visits) noexcept nogil:
    """The gradient in the emission logits: each letter's count, less its share of the node's visits."""
    cdef Py_ssize_t n = s.n_stripes, n_vectors = (n_letters + LANES - 1) // LANES, a, q, k, i
    cdef doubles by_node[LANES][NODE_VECTORS]
    cdef doubles *counts
    cdef doubles totals
    for q in range(n):
        counts, totals = s.letter_counts + q, splat(0)
        for a in range(n_vectors):  # any rows past the letters are those of ambiguity codes
            transpose(counts + a * LANES * n, n, &by_node[0][a], NODE_VECTORS)
        for a in range(n_letters):
            totals += counts[a * n]
            counts[a * n] = splat(0)
        for i in range(LANES):
            k = i * n + q
            if k < n_nodes:
                visits[k] = lane(totals, i)
                subtract(by_node[i], emissions + k * n_letters, visits[k], n_letters, scores + k * n_letters)


cdef inline void subtract(const doubles *counts, const double *emissions, double visits, Py_ssize_t n_letters,
                          double *scores) noexcept nogil:
    cdef Py_ssize_t whole = n_letters // LANES, a
    for a in range(whole):
        (<doubles *> scores)[a] = counts[a] - splat(visits) * (<const doubles *> emissions)[a]
    for a in range(whole * LANES, n_letters):
        scores[a] = (<const double *> counts)[a] - visits * emissions[a]


def profile_scores(const double[:, :, ::1] nodes, const double[:, ::1] delete_exits,
                   const double[:, :, ::1] odds, const double[:, ::1] emissions, const double[:, ::1] shares,
                   const uint8_t[::1] letters, const int64_t[::1] offsets, double[::1] log_odds,
                   double[:, :] emission_scores=None, double[:, ::1] visits=None,
                   double[:, :, :, ::1] step_sums=None):
    """Write each sequence's log-odds in nats, and whichever further results have an array.

    `emission_scores` has contiguous rows and comes with `visits`, the expected uses of each match state.
    `step_sums` starts as zeros, and gets the striped sums of `add_steps`. `shares` divides each symbol
    among the letters.
    """
    cdef Py_ssize_t n = nodes.shape[0], item, longest = 1
    cdef Py_ssize_t recorded = 0 if visits is None else 1 if step_sums is None else 3
    for item in range(log_odds.shape[0] if recorded else 0):
        longest = max(longest, offsets[item + 1] - offsets[item])
    cdef Py_ssize_t record_width = recorded * n + 1, row_bytes = sizeof(Row) + 2 * n * VECTOR_BYTES
    cdef Py_ssize_t block = min(longest, max(RECORD_BYTES // (record_width * VECTOR_BYTES),
                                             <Py_ssize_t> sqrt(longest)))
    cdef Py_ssize_t n_counts = shares.shape[0] * n, n_vectors = n_counts + block * (record_width + 1)
    cdef doubles *scratch = <doubles *> aligned_malloc(n_vectors * VECTOR_BYTES
                                                       + (2 + longest // block) * row_bytes)
    if scratch == NULL:
        raise MemoryError(f"No memory to compare a sequence of {longest:,} letters with this profile.")
    cdef char *rows = <char *> (scratch + n_vectors)
    cdef double *scores
    cdef double *visited
    cdef Search s
    with nogil:
        s.n_stripes, s.nodes, s.odds = n, <const Node *> &nodes[0, 0, 0], <const doubles *> &odds[0, 0, 0]
        s.delete_exits = <const doubles *> &delete_exits[0, 0]
        set_reach(&s)
        s.letter_counts, s.record = scratch, scratch + n_counts
        s.scales = <double *> (s.record + block * record_width)
        memset(scratch, 0, n_counts * VECTOR_BYTES)
        saved = flush_denormals()
        for item in range(log_odds.shape[0]):
            s.length = offsets[item + 1] - offsets[item]
            s.letters, s.move = &letters[offsets[item]] if s.length else NULL, 3.0 / (s.length + 3)
            if recorded == 0:
                log_odds[item] = search(&s, rows, row_bytes, block, 0)
                continue
            if recorded == 1:
                log_odds[item] = search(&s, rows, row_bytes, block, 1)
            else:
                s.step_sums = <doubles *> &step_sums[item, 0, 0, 0]
                log_odds[item] = search(&s, rows, row_bytes, block, 3)
            share_out(&s, shares)
            scores, visited = &emission_scores[item, 0], &visits[item, 0]
            if emissions.shape[1] == MOST_LETTERS:  # a literal unrolls the loops
                write_scores(&s, &emissions[0, 0], emissions.shape[0], MOST_LETTERS, scores, visited)
            else:
                write_scores(&s, &emissions[0, 0], emissions.shape[0], emissions.shape[1], scores, visited)
        restore_denormals(saved)
    free(scratch)
