"""Counting the walks of single graphs."""

from libc.math cimport fabs, ldexp, sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t

from .hashing cimport combine, mix
from .series cimport RESCALE_BITS, Series, ratio, rescale


cdef inline double step(const int64_t *offsets, const int32_t *neighbors, const double *weights,
                        Py_ssize_t size, double factor, const double *old, double *new) noexcept nogil:
    """Multiply by the adjacency matrix and a factor. Return the largest entry."""
    cdef Py_ssize_t node, edge
    cdef double total, largest = 0
    for node in range(size):
        total = 0
        for edge in range(offsets[node], offsets[node + 1]):
            total += weights[edge] * old[neighbors[edge]]
        new[node] = factor * total
        largest = max(largest, fabs(new[node]))
    return largest


def count_by_length(const int64_t[::1] node_offsets, const int64_t[::1] neighbor_offsets,
                    const int32_t[::1] neighbors, const double[::1] weights, const double[::1] starts,
                    const double[::1] stops, const int64_t[::1] shifts, Series series, Py_ssize_t graph,
                    double[:, ::1] scratch, int64_t[::1] offsets, double[::1] values, int64_t[::1] exponents):
    """Write sqrt(c_l) starts' A^l stops as value x 2^exponent, for each length l that matters.

    Begins with `graph`, at its offset. Returns the first graph that found no room, or the number of graphs.
    """
    cdef Py_ssize_t first, size, node, place
    cdef int64_t exponent
    cdef int rise
    cdef double total, largest, negligible
    cdef double *old = &scratch[0, 0]
    cdef double *new = &scratch[1, 0]
    cdef const int32_t *targets = &neighbors[0] if neighbors.shape[0] else NULL
    cdef const double *factors = &weights[0] if weights.shape[0] else NULL
    with nogil:
        while graph < node_offsets.shape[0] - 1:
            first, size = node_offsets[graph], node_offsets[graph + 1] - node_offsets[graph]
            place, exponent, largest, negligible = offsets[graph], 0, size, 1e-12
            for node in range(size):
                old[node] = stops[first + node]
                negligible = min(negligible, 1e-12 * old[node])
            while largest > (ldexp(negligible, -exponent) if series.max_length < 0 else 0):
                if place == values.shape[0]:
                    with gil:
                        return graph
                total = 0
                for node in range(size):
                    total += starts[first + node] * old[node]
                values[place], exponents[place] = total, exponent
                place += 1
                if place - offsets[graph] == series.max_length + 1:
                    break
                largest = step(&neighbor_offsets[first], targets, factors, size,
                               sqrt(ratio(&series, place - offsets[graph])), old, new)
                old, new = new, old
                if shifts[graph] or largest > ldexp(1, RESCALE_BITS):
                    rise = rescale(old, size, shifts[graph])
                    largest, exponent = ldexp(largest, shifts[graph] - rise), exponent + rise
            graph += 1
            offsets[graph] = place
    return graph


def edge_keys(const uint64_t[::1] source_labels, const uint64_t[::1] edge_labels,
              const uint64_t[::1] target_labels, uint64_t[::1] out):
    """Hash the three labels of each edge."""
    cdef Py_ssize_t edge
    with nogil:
        for edge in range(out.shape[0]):
            out[edge] = combine(combine(source_labels[edge], edge_labels[edge]), target_labels[edge])


def extend(const int64_t[::1] targets, const uint64_t[::1] prefixes, const double[::1] weights,
           const int64_t[::1] offsets, const uint64_t[::1] keys, const double[::1] values,
           uint64_t[::1] out_keys, double[::1] out_values):
    """Put each edge in front of each of the label sequences that start from its target."""
    cdef Py_ssize_t edge, p, size = 0
    with nogil:
        for edge in range(targets.shape[0]):
            for p in range(offsets[targets[edge]], offsets[targets[edge] + 1]):
                out_keys[size] = mix(keys[p] + prefixes[edge])
                out_values[size] = values[p] * weights[edge]
                size += 1
