"""Sums over the pairs of walks in two graphs: left' (sum over l of c_l M^l) right, with M = G W G.

G is diagonal, and holds the root of each pair of nodes' score. `left` is G times the pairs' start weights,
and `right` is G times their stop weights.
"""

from libc.math cimport NAN, ldexp, sqrt
from libc.stdint cimport int64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from ..series cimport MOST_TERMS, RESCALE_BITS, Series, largest_of, ratio, rescale
from .product_matrix cimport (Block, Bundle, Edge, Extent, Group, Layout, Link, Node, Product, fill, multiply,
                              pair_bundles, pair_groups)
from .vectors cimport (LANES, aligned_malloc, doubles, flush_denormals, lane_sum, restore_denormals, splat)


cdef struct Rules:
    double node_mismatch
    double edge_mismatch
    bint is_uniform  # all start and stop weights are 1, and nodes must match

cdef struct System:
    Product product
    Rules rules
    Series series
    bint is_symmetric
    int shift  # the true M is 2 to this power times as large
    double least  # entry of `right`
    Py_ssize_t capacity
    doubles *right
    doubles *solution
    doubles *residual
    doubles *direction
    doubles *image
    doubles *left
    doubles *gains
    doubles *gained
    doubles *adjoint


cdef inline double dot(const doubles *a, const doubles *b, Py_ssize_t size) noexcept nogil:
    cdef doubles even = splat(0), odd = splat(0)
    cdef Py_ssize_t v
    for v in range(size // 2):
        even += a[2 * v] * b[2 * v]
        odd += a[2 * v + 1] * b[2 * v + 1]
    if size % 2:
        even += a[size - 1] * b[size - 1]
    return lane_sum(even + odd)


cdef inline void mix_in(doubles *out, double keep, double factor, const doubles *values,
                        Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t v
    for v in range(size):
        out[v] = keep * out[v] + factor * values[v]


cdef void apply(System *s, double exact, double wild, const doubles *old, doubles *new) noexcept nogil:
    cdef Py_ssize_t v
    if s.rules.node_mismatch:
        for v in range(s.product.size):
            s.gained[v] = s.gains[v] * old[v]
        old = s.gained
    multiply(&s.product, exact, wild, old, new)
    if s.rules.node_mismatch:
        for v in range(s.product.size):
            new[v] *= s.gains[v]


cdef inline void advance(System *s, double factor, const doubles *old, doubles *new) noexcept nogil:
    apply(s, factor * (1 - s.rules.edge_mismatch), factor * s.rules.edge_mismatch, old, new)


cdef double sum_series(System *s, const doubles *b, double least, doubles *x) noexcept nogil:
    """x = the series times b, over 2 to the power returned. That is NaN if the series has not converged."""
    cdef Py_ssize_t length, size = s.product.size
    cdef doubles *term = s.direction
    cdef doubles *spare = s.image
    cdef int64_t exponent = 0
    cdef int rise
    cdef double norm
    memcpy(term, b, size * sizeof(doubles))
    memcpy(x, b, size * sizeof(doubles))
    for length in range(1, MOST_TERMS):
        if length == s.series.max_length + 1:
            return exponent
        advance(s, ratio(&s.series, length), term, spare)
        term, spare = spare, term
        rise, norm = 0, sqrt(dot(term, term, size))  # of a geometric series, this is the residual
        if s.shift or norm > ldexp(1, RESCALE_BITS):
            rise = rescale(<double *>term, size * LANES, s.shift)
            exponent, norm = exponent + rise, sqrt(dot(term, term, size))
        mix_in(x, ldexp(1, -rise) if rise else 1, 1, term, size)
        if norm == 0:  # perhaps only the squares are too small
            norm = largest_of(<double *>term, size * LANES)
        if norm <= (ldexp(1e-11 * least, -exponent) if s.series.max_length < 0 else 0):
            return exponent
    return NAN


cdef bint conjugate_gradients(System *s, const doubles *b, double tolerance, doubles *x) noexcept nogil:
    """Solve (I - decay M) x = b. Return whether the residual, computed afresh, is small enough."""
    cdef Py_ssize_t size = s.product.size
    cdef double squared = dot(b, b, size), goal = squared * tolerance * tolerance, previous, step
    fill(x, size, 0)
    memcpy(s.residual, b, size * sizeof(doubles))
    memcpy(s.direction, b, size * sizeof(doubles))
    for _ in range(MOST_TERMS):
        advance(s, -s.series.decay, s.direction, s.image)
        mix_in(s.image, 1, 1, s.direction, size)
        step = squared / dot(s.direction, s.image, size)
        if not step > 0:
            return False
        mix_in(x, 1, step, s.direction, size)
        mix_in(s.residual, 1, -step, s.image, size)
        previous, squared = squared, dot(s.residual, s.residual, size)
        if squared <= goal:
            break
        mix_in(s.direction, squared / previous, 1, s.residual, size)
    advance(s, s.series.decay, x, s.residual)
    mix_in(s.residual, 1, -1, x, size)
    mix_in(s.residual, 1, 1, b, size)
    return dot(s.residual, s.residual, size) <= 4 * goal + 1e-28 * dot(x, x, size)


cdef double solve(System *s, const doubles *b, double least, doubles *x) noexcept nogil:
    if s.series.max_length >= 0 or s.series.exponential or not s.is_symmetric:
        return sum_series(s, b, least, x)
    # Where left and right are the same, the error of the value goes with the square of the residual.
    return 0 if conjugate_gradients(s, b, 1e-7 if s.rules.is_uniform else 1e-11, x) else NAN


cdef bint reserve(System *s) noexcept nogil:
    """Make room for the vectors. Those that are never touched take no memory."""
    cdef Py_ssize_t size = s.product.size, n_vectors = 5 if s.rules.is_uniform else 9
    cdef Py_ssize_t needed = n_vectors * size + 3 * LANES * s.product.widest
    if needed > s.capacity:
        free(s.right)
        s.right, s.capacity = <doubles *>aligned_malloc(needed * sizeof(doubles)), needed
        if s.right == NULL:
            return False
    s.solution, s.residual = s.right + size, s.right + 2 * size
    s.direction, s.image = s.right + 3 * size, s.right + 4 * size
    s.left = s.right if s.rules.is_uniform else s.right + 5 * size
    if not s.rules.is_uniform:
        s.gains, s.gained, s.adjoint = s.left + size, s.left + 2 * size, s.left + 3 * size
    s.product.strips = s.right + n_vectors * size
    return True


cdef void write_ends(System *s) noexcept nogil:
    cdef Py_ssize_t b, u, v, cell
    cdef const Block *block
    cdef double gain, mismatch = sqrt(s.rules.node_mismatch)
    cdef double *right = <double *>s.right
    s.least = 1
    fill(s.right, s.product.size, 0)
    if not s.rules.is_uniform:
        fill(s.left, 2 * s.product.size, 0)  # and the gains, which follow it
    for b in range(s.product.n_blocks):
        block = s.product.blocks + b
        for u in range(block.height):
            cell = (block.offset + u * block.stride) * LANES
            if s.rules.is_uniform:
                for v in range(block.width):
                    right[cell + v] = 1
                continue
            for v in range(block.width):
                gain = 1 if block.x_nodes[u].label == block.y_nodes[v].label else mismatch
                (<double *>s.gains)[cell + v] = gain
                (<double *>s.left)[cell + v] = gain * block.x_nodes[u].start * block.y_nodes[v].start
                right[cell + v] = gain * block.x_nodes[u].stop * block.y_nodes[v].stop
                s.least = min(s.least, right[cell + v])


cdef void write_slopes(System *s, double *out) noexcept nogil:
    cdef Py_ssize_t b, u, v, cell
    cdef const Block *block
    cdef double adjoint
    for b in range(s.product.n_blocks):
        block = s.product.blocks + b
        for u in range(block.height):
            for v in range(block.width):
                cell = (block.offset + u * block.stride) * LANES + v
                adjoint = (<double *>s.adjoint)[cell]
                out[0] += (adjoint * (<double *>s.right)[cell]
                           * (block.x_nodes[u].can_move + block.y_nodes[v].can_move))
                if block.x_nodes[u].label != block.y_nodes[v].label:
                    out[1] += adjoint * (<double *>s.solution)[cell]
    apply(s, 1, 0, s.solution, s.image)
    out[2] = dot(s.adjoint, s.image, s.product.size)
    apply(s, 0, 1, s.solution, s.image)
    out[3] = dot(s.adjoint, s.image, s.product.size)


cdef bint compare(System *s, const Layout *x, const Layout *y, const Layout *reverse, Py_ssize_t i,
                  Py_ssize_t j, double *out) noexcept nogil:
    cdef double status = 0
    pair_groups(&s.product, x, i, y, j)
    if not s.product.size:
        return True
    if not reserve(s):
        return False
    write_ends(s)
    s.is_symmetric = x.extents[i].is_symmetric and y.extents[j].is_symmetric
    s.shift = x.extents[i].shift + y.extents[j].shift
    if reverse:
        pair_bundles(&s.product, reverse, i, reverse, j)
        status = solve(s, s.left, sqrt(dot(s.left, s.left, s.product.size)) / s.product.size, s.adjoint)
    pair_bundles(&s.product, x, i, y, j)
    status += solve(s, s.right, s.least, s.solution)
    if reverse:
        write_slopes(s, out)
        out[0] += status
    else:
        out[0], out[1] = dot(s.left, s.solution, s.product.size), status
    return True


cdef Layout pointers(tuple arrays):
    cdef const Extent[::1] extents = arrays[0]
    cdef const Group[::1] groups = arrays[1]
    cdef const Node[::1] nodes = arrays[2]
    cdef const Bundle[::1] bundles = arrays[3]
    cdef const int64_t[::1] stars = arrays[4]
    cdef const Edge[::1] edges = arrays[5]
    return Layout(&extents[0], &groups[0], &nodes[0], &bundles[0], &stars[0], &edges[0])


cdef compare_all(tuple x_arrays, tuple y_arrays, const Layout *reverse, const int64_t[::1] rows,
                 const int64_t[::1] columns, Rules rules, Series series, double[:, ::1] out):
    cdef Layout x = pointers(x_arrays), y = pointers(y_arrays)
    cdef System s
    cdef Py_ssize_t pair
    cdef unsigned saved
    s.rules, s.series, s.capacity, s.right = rules, series, 0, NULL
    s.product.blocks = <Block *>malloc(len(x_arrays[1]) * sizeof(Block))
    s.product.links = <Link *>malloc(len(x_arrays[3]) * sizeof(Link))
    cdef bint has_memory = s.product.blocks != NULL and s.product.links != NULL
    with nogil:
        saved = flush_denormals()
        for pair in range(rows.shape[0]):
            has_memory = has_memory and compare(&s, &x, &y, reverse, rows[pair], columns[pair], &out[pair, 0])
        restore_denormals(saved)
        free(s.right)
        free(s.product.blocks)
        free(s.product.links)
    if not has_memory:
        raise MemoryError


def sum_walks(tuple x, tuple y, rows, columns, Rules rules, Series series, out):
    """For each pair of graphs, write a value and its binary exponent, which is NaN if the solver failed.

    `out` holds zeros.
    """
    compare_all(x, y, NULL, rows, columns, rules, series, out)


def walk_slopes(tuple x, tuple reverse, rows, columns, Rules rules, Series series, out):
    """With the solution z and the adjoint solution a, write four sums for each pair; NaN on failure.

    They are: a right, times how many of the two nodes can move; a z, over unequal labels; and a' M z through
    the exact and through the wild bundles. `reverse` is `x` with its edges turned, and `out` holds zeros.
    """
    cdef Layout turned = pointers(reverse)
    compare_all(x, x, &turned, rows, columns, rules, series, out)
