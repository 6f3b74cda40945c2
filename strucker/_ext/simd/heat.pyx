"""The traces of Chebyshev polynomials of sparse matrices."""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..hashing cimport combine
from .vectors cimport LANES, aligned_malloc, doubles, lane_sum, splat

cdef enum:
    GROUP = 4  # vectors that share each look at an edge

cdef struct Matrix:
    Py_ssize_t size
    const int64_t *offsets
    const int32_t *neighbors
    const double *weights
    const double *diagonal

BLOCK_WIDTH = GROUP * LANES


cdef inline void advance(Matrix matrix, double factor, const doubles *current, doubles *other,
                         double *products) noexcept nogil:
    """other = factor M current - other. Write current . current and current . other."""
    cdef Py_ssize_t node, edge, v
    cdef doubles totals[GROUP]
    cdef doubles squares = splat(0), overlaps = splat(0)
    cdef const doubles *own
    cdef const doubles *neighbor
    for node in range(matrix.size):
        own = current + GROUP * node
        for v in range(GROUP):
            totals[v] = matrix.diagonal[node] * own[v]
        for edge in range(matrix.offsets[node], matrix.offsets[node + 1]):
            neighbor = current + GROUP * matrix.neighbors[edge]
            for v in range(GROUP):
                totals[v] += matrix.weights[edge] * neighbor[v]
        for v in range(GROUP):
            totals[v] = factor * totals[v] - other[GROUP * node + v]
        squares += own[0] * own[0] + own[1] * own[1] + own[2] * own[2] + own[3] * own[3]
        overlaps += own[0] * totals[0] + own[1] * totals[1] + own[2] * totals[2] + own[3] * totals[3]
        for v in range(GROUP):
            other[GROUP * node + v] = totals[v]
    products[0], products[1] = lane_sum(squares), lane_sum(overlaps)


cdef void write_moments(Matrix matrix, doubles *current, doubles *other, Py_ssize_t count,
                        double *out) noexcept nogil:
    """Each product gives two moments, since T_2k = 2 T_k T_k - T_0 and T_2k+1 = 2 T_k T_k+1 - T_1."""
    cdef Py_ssize_t step
    advance(matrix, 1, current, other, out)
    for step in range(1, count // 2):
        current, other = other, current
        advance(matrix, 2, current, other, out + 2 * step)
        out[2 * step], out[2 * step + 1] = 2 * out[2 * step] - out[0], 2 * out[2 * step + 1] - out[1]


def chebyshev_moments(const int64_t[::1] node_offsets, const int64_t[::1] neighbor_offsets,
                      const int32_t[::1] neighbors, const double[::1] weights, const double[::1] diagonal,
                      const int64_t[:, ::1] blocks, uint64_t seed, double[:, ::1] out):
    """For each block, sum z' T_k(M) z over its vectors z, for each k below the even width of `out`.

    M is symmetric, with these weights on the edges and this diagonal besides. A block is a graph, its first
    vector and the one after its last. The vectors hold random signs or, with seed 0, are the unit vectors.
    """
    cdef Py_ssize_t block, first, column, node, largest = 1
    for block in range(blocks.shape[0]):
        largest = max(largest, node_offsets[blocks[block, 0] + 1] - node_offsets[blocks[block, 0]])
    cdef doubles *vectors = <doubles *>aligned_malloc(2 * largest * GROUP * sizeof(doubles))
    if vectors == NULL:
        raise MemoryError
    cdef double *cells
    cdef Matrix matrix
    matrix.neighbors = &neighbors[0] if neighbors.shape[0] else NULL
    matrix.weights = &weights[0] if weights.shape[0] else NULL
    with nogil:
        for block in range(blocks.shape[0]):
            first = node_offsets[blocks[block, 0]]
            matrix.size = node_offsets[blocks[block, 0] + 1] - first
            matrix.offsets, matrix.diagonal = &neighbor_offsets[first], &diagonal[first]
            memset(vectors, 0, 2 * matrix.size * GROUP * sizeof(doubles))
            for column in range(blocks[block, 1], blocks[block, 2]):
                cells = <double *>vectors + column - blocks[block, 1]
                if not seed:
                    cells[column * GROUP * LANES] = 1
                    continue
                for node in range(matrix.size):
                    cells[node * GROUP * LANES] = 1 if combine(combine(seed, column), node) & 1 else -1
            write_moments(matrix, vectors, vectors + matrix.size * GROUP, out.shape[1], &out[block, 0])
        free(vectors)
