"""The sum over all local alignments (Saigo et al. 2004): log(1 + the sum of exp(score)).

With the factors s = exp(score), d = exp(-gap_open) and e = exp(-gap_extend), each cell computes

    paired = s * through[above left]      alignments whose last pair is this cell
    settled = paired + d * down           those, and the ones that have skipped letters of x since
    through = 1 + settled + d * across    everything that the next pair can follow

and passes on `down = paired + e * down` and `across = settled + e * across`. Letters of x are skipped
before letters of y, so each alignment counts once.

The sums leave the range of float64 after a few hundred similar letters. One scale for a whole row would
round to 0 the start of a later and better alignment. So each band of rows has its own unit, which follows
`through` at the band's corner; no cell of the band is smaller than that by more than the cost of two gaps.
"""

from libc.math cimport INFINITY, NAN, exp, fabs, log, log1p
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport free

from .vectors cimport LANES, aligned_malloc, doubles, flush_denormals, lane, pin, restore_denormals, splat

cpdef enum:
    N_LANES = LANES

cdef enum:
    COLUMNS = 4  # held in registers while the rows pass
    MAX_SYMBOLS = 32
    MAX_BAND = 256
    SAFE_LOG = 600  # float64 reaches from exp(-708) to exp(709), and a corner drifts by up to 45

cdef double DRIFT = 2.0 ** 64
cdef double LOG_OF_ZERO = -1e300  # finite, so that two of them can be subtracted

cdef struct Edge:  # what a row passes to the next columns
    doubles through
    doubles across

cdef struct Band:
    doubles one
    doubles carry  # converts from the unit of the band above
    doubles total
    doubles log_unit
    doubles log_banked  # the totals from before the last change of unit

cdef struct Job:
    Py_ssize_t n_symbols
    const double *scores
    double factors[MAX_SYMBOLS][MAX_SYMBOLS]  # one more row, of zeros, for lanes that have ended
    double gap_open
    double gap_extend
    double opening
    double extension
    Py_ssize_t band_height
    bint rescales  # false for scores so extreme that no band is safe
    Py_ssize_t n_redone
    doubles *profile
    Edge *edges
    Band *bands

cdef struct Items:
    const uint8_t *letters
    const int64_t *offsets


cdef inline double log_add(double a, double b) noexcept nogil:
    return max(a, b) + log1p(exp(-fabs(a - b)))


cdef inline double *at(doubles *vector, Py_ssize_t k) noexcept nogil:
    return <double *>vector + k


cdef double in_log_space(const Job *job, Items x, Py_ssize_t row, Items y, Py_ssize_t column) noexcept nogil:
    """The same recurrence for one pair. It is slow, but holds for any scores."""
    cdef Py_ssize_t height = x.offsets[row + 1] - x.offsets[row], i, j
    cdef const uint8_t *letters = x.letters + x.offsets[row]
    cdef double *through = <double *>job.edges
    cdef double *across = through + height
    cdef double total = 0, diagonal, down, paired, settled
    for i in range(height):
        through[i], across[i] = 0, LOG_OF_ZERO
    for j in range(y.offsets[column], y.offsets[column + 1]):
        diagonal, down = 0, LOG_OF_ZERO
        for i in range(height):
            paired = job.scores[y.letters[j] * job.n_symbols + letters[i]] + diagonal
            diagonal = through[i]
            settled = log_add(paired, down - job.gap_open)
            through[i] = log_add(0, log_add(settled, across[i] - job.gap_open))
            down = log_add(paired, down - job.gap_extend)
            across[i] = log_add(settled, across[i] - job.gap_extend)
            total = log_add(total, paired)
    return total


cdef void link(Band *band, Py_ssize_t k) noexcept nogil:
    cdef double step = lane((band - 1).log_unit, k) - lane(band.log_unit, k)
    at(&band.carry, k)[0] = exp(step) if fabs(step) < 700 else NAN


cdef void rescale(Band *band, bint is_last, Edge *edges, Py_ssize_t height, Py_ssize_t k,
                  double corner) noexcept nogil:
    """Make `corner` the new unit of one lane."""
    cdef double unit = lane(band.log_unit, k), factor = 1 / corner
    cdef Py_ssize_t i
    at(&band.log_banked, k)[0] = log_add(lane(band.log_banked, k), log(lane(band.total, k)) + unit)
    at(&band.total, k)[0] = 0
    unit += log(corner)
    at(&band.log_unit, k)[0] = unit
    at(&band.one, k)[0] = exp(-unit)
    for i in range(height):
        at(&edges[i].through, k)[0] *= factor
        at(&edges[i].across, k)[0] *= factor
    link(band, k)
    if not is_last:
        link(band + 1, k)


cdef inline void sweep_band(const Job *job, const uint8_t *x, Py_ssize_t height, Edge *edges, Band *band,
                            doubles *diagonal, doubles *down) noexcept nogil:
    cdef doubles d = splat(job.opening), e = splat(job.extension), one = band.one, total = band.total
    cdef doubles through, across, paired, settled, row_total = splat(0)
    cdef const doubles *profile = job.profile
    cdef const doubles *factors
    cdef Py_ssize_t i, c
    for i in range(height):
        factors = profile + <Py_ssize_t>x[i] * COLUMNS
        through, across = edges[i].through, edges[i].across
        for c in range(COLUMNS):
            paired = factors[c] * diagonal[c]
            pin(paired)
            diagonal[c] = through
            settled = paired + d * down[c]
            down[c] = paired + e * down[c]
            through = settled + one + d * across
            across = settled + e * across
            row_total = row_total + paired if c else paired
        edges[i].through, edges[i].across = through, across
        total += row_total
    band.total = total


cdef inline Band *sweep(const Job *job, const uint8_t *x, Py_ssize_t height, Edge *edges,
                        Band *band) noexcept nogil:
    """Pass one sequence over the columns of the profile, and return the band after its last."""
    cdef doubles diagonal[COLUMNS]
    cdef doubles down[COLUMNS]
    cdef doubles corner
    cdef Py_ssize_t top = 0, rows, c, k
    for c in range(COLUMNS):
        diagonal[c], down[c] = splat(1), splat(0)
    while top < height:
        rows = min(job.band_height, height - top)
        if top and job.rescales:
            corner = diagonal[0] * band.carry
            for k in range(LANES):
                if lane(corner, k) > DRIFT or lane(corner, k) * DRIFT < 1:
                    rescale(band, top + rows == height, edges + top, rows, k, lane(corner, k))
            for c in range(COLUMNS):
                diagonal[c] *= band.carry
                down[c] *= band.carry
        sweep_band(job, x + top, rows, edges + top, band, diagonal, down)
        top += rows
        band += 1
    return band


cdef void load_profile(const Job *job, Items y, const int64_t *items, Py_ssize_t count,
                       Py_ssize_t left) noexcept nogil:
    """For each symbol of x, its factors with the next columns of each lane."""
    cdef Py_ssize_t k, c, symbol, position
    cdef const double *factors
    cdef double *profile
    for k in range(LANES):
        for c in range(COLUMNS):
            factors = job.factors[job.n_symbols]
            if k < count and (position := y.offsets[items[k]] + left + c) < y.offsets[items[k] + 1]:
                factors = job.factors[y.letters[position]]
            profile = at(job.profile + c, k)
            for symbol in range(job.n_symbols):
                profile[symbol * COLUMNS * LANES] = factors[symbol]


cdef double log_total(const Band *band, const Band *end, Py_ssize_t k) noexcept nogil:
    cdef double plain = 0, rescaled = LOG_OF_ZERO
    while band != end:
        if lane(band.log_banked, k) == LOG_OF_ZERO and lane(band.log_unit, k) == 0:
            plain += lane(band.total, k)
        else:
            rescaled = log_add(rescaled, lane(band.log_banked, k))
            rescaled = log_add(rescaled, log(lane(band.total, k)) + lane(band.log_unit, k))
        band += 1
    plain = log1p(plain) if plain < 1 else log(1 + plain)  # log is the faster of the two
    return plain if rescaled == LOG_OF_ZERO else log_add(plain, rescaled)


cdef inline Py_ssize_t count_bands(const Job *job, Items x, Py_ssize_t i) noexcept nogil:
    return (x.offsets[i + 1] - x.offsets[i] + job.band_height - 1) // job.band_height


cdef void align_lanes(Job *job, Items x, Py_ssize_t n_rows, Items y, const int64_t *items,
                      Py_ssize_t count, double *out, Py_ssize_t row_step, Py_ssize_t step) noexcept nogil:
    """Align each x with up to one y in each lane, the longest first."""
    cdef Py_ssize_t width = y.offsets[items[0] + 1] - y.offsets[items[0]], i, k, block
    cdef Band *band = job.bands
    cdef Band *end
    cdef double value, trusted = INFINITY if job.rescales else SAFE_LOG
    for i in range(x.offsets[n_rows] - x.offsets[0]):
        job.edges[i].through, job.edges[i].across = splat(1), splat(0)
    for i in range(n_rows):
        for _ in range(count_bands(job, x, i)):
            band.one, band.carry, band.total = splat(1), splat(1), splat(0)
            band.log_unit, band.log_banked = splat(0), splat(LOG_OF_ZERO)
            band += 1
    for block in range((width + COLUMNS - 1) // COLUMNS):
        load_profile(job, y, items, count, block * COLUMNS)
        band = job.bands
        for i in range(n_rows):
            band = sweep(job, x.letters + x.offsets[i], x.offsets[i + 1] - x.offsets[i],
                         job.edges + (x.offsets[i] - x.offsets[0]), band)
    band = job.bands
    for i in range(n_rows):
        end = band + count_bands(job, x, i)
        for k in range(count):
            value = log_total(band, end, k)
            if not value < trusted:  # an overflow always reaches the total, as infinity or NaN
                value = in_log_space(job, x, i, y, items[k])
                job.n_redone += 1
            out[i * row_step + items[k] * step] = value
        band = end


cpdef Py_ssize_t band_height(const double[:, ::1] scores, double gap_open, double gap_extend):
    """How many rows can share a unit. With none, a pair that overflows is redone in logarithms."""
    cdef Py_ssize_t a, b
    cdef double largest = 0
    for a in range(scores.shape[0]):
        for b in range(scores.shape[1]):
            largest = max(largest, fabs(scores[a, b]))
    # From one row to the next, a sum can gain a pair, shed a letter of a gap, and branch into new gaps.
    cdef double rise = largest + gap_extend + 2 * log1p(exp(-gap_open) / max(1 - exp(-gap_extend), 1e-4))
    return <Py_ssize_t>min(max((SAFE_LOG - 2 * gap_open) / (rise + 1e-9) - 2 * COLUMNS, 0), MAX_BAND)


cdef int prepare(Job *job, const double[:, ::1] scores, double gap_open, double gap_extend,
                 Py_ssize_t n_rows, Py_ssize_t n_letters) except -1:
    """Fill in the job, whose scratch is one block that starts at `profile`."""
    cdef Py_ssize_t a, b
    job.n_symbols, job.scores = scores.shape[0], &scores[0, 0]
    if job.n_symbols >= MAX_SYMBOLS:
        raise ValueError(f"The score table has {job.n_symbols} symbols; the limit is {MAX_SYMBOLS - 1}.")
    for b in range(job.n_symbols):
        job.factors[job.n_symbols][b] = 0
        for a in range(job.n_symbols):
            job.factors[a][b] = exp(scores[a, b])
    job.gap_open, job.gap_extend = gap_open, gap_extend
    job.opening, job.extension = exp(-gap_open), exp(-gap_extend)
    job.band_height = band_height(scores, gap_open, gap_extend)
    job.rescales = job.band_height > 0
    job.band_height = job.band_height or MAX_BAND
    job.n_redone = 0
    job.profile = <doubles *>aligned_malloc(
        MAX_SYMBOLS * COLUMNS * sizeof(doubles) + n_letters * sizeof(Edge)
        + (n_letters // job.band_height + n_rows) * sizeof(Band))
    if job.profile == NULL:
        raise MemoryError
    job.edges = <Edge *>(job.profile + MAX_SYMBOLS * COLUMNS)
    job.bands = <Band *>(job.edges + n_letters)
    return 0


cdef Items items_of(const uint8_t[::1] letters, const int64_t[::1] offsets) except *:
    cdef Items items
    items.letters, items.offsets = NULL, &offsets[0]
    if letters.shape[0]:
        items.letters = &letters[0]
    return items


def align(const uint8_t[::1] x_letters, const int64_t[::1] x_offsets, const uint8_t[::1] y_letters,
          const int64_t[::1] y_offsets, const int64_t[::1] longest_first, const double[:, ::1] scores,
          double gap_open, double gap_extend, double[:, :] out):
    """Write the value of each x with each y. `longest_first` orders the y.

    Returns how many pairs had to be redone in log space.
    """
    cdef Job job
    cdef Items x = items_of(x_letters, x_offsets), y = items_of(y_letters, y_offsets)
    cdef Py_ssize_t n_rows = out.shape[0], n = out.shape[1], group
    cdef unsigned denormals
    prepare(&job, scores, gap_open, gap_extend, n_rows, x_offsets[n_rows] - x_offsets[0])
    with nogil:
        denormals = flush_denormals()
        for group in range((n + LANES - 1) // LANES):
            align_lanes(&job, x, n_rows, y, &longest_first[group * LANES],
                        min(n - group * LANES, <Py_ssize_t>LANES), &out[0, 0],
                        out.strides[0] // 8, out.strides[1] // 8)
        restore_denormals(denormals)
    free(job.profile)
    return job.n_redone


def align_with_itself(const uint8_t[::1] letters, const int64_t[::1] offsets, const double[:, ::1] scores,
                      double gap_open, double gap_extend, double[::1] out):
    """Write the value of each sequence with itself."""
    cdef Job job
    cdef Items items = items_of(letters, offsets)
    cdef int64_t i, longest = 0
    cdef unsigned denormals
    for i in range(out.shape[0]):
        longest = max(longest, offsets[i + 1] - offsets[i])
    prepare(&job, scores, gap_open, gap_extend, 1, longest)
    with nogil:
        denormals = flush_denormals()
        for i in range(out.shape[0]):
            align_lanes(&job, Items(items.letters, items.offsets + i), 1, items, &i, 1, &out[0], 0, 1)
        restore_denormals(denormals)
    free(job.profile)
