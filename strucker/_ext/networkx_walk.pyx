"""The two loops over networkx's dictionaries. Unlike the other routines, they need the GIL."""

from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_GET_SIZE, PyByteArray_Resize
from cpython.dict cimport PyDict_GetItemWithError
from libc.stdint cimport int32_t, uint64_t

cdef object ABSENT = object()


cdef void *grow(bytearray buffer, Py_ssize_t n_bytes) except NULL:
    """Where the added bytes start."""
    cdef Py_ssize_t size = PyByteArray_GET_SIZE(buffer)
    if PyByteArray_Resize(buffer, size + n_bytes):
        raise MemoryError
    return PyByteArray_AS_STRING(buffer) + size


def flatten(nodes, adjacency, bint multigraph):
    """The nodes' dictionaries, their out-degrees and numbered successors, and the edges' dictionaries."""
    cdef list node_data = [], targets = [], edge_data = []
    cdef bytearray degree_bytes = bytearray(), neighbor_bytes = bytearray()
    cdef int32_t *degrees = <int32_t *>grow(degree_bytes, 4 * len(nodes))
    cdef Py_ssize_t i, before
    cdef bint are_numbered = True  # as most graphs are, which saves looking up each neighbour
    for node, data in nodes.items():
        i, before = len(node_data), len(targets)
        are_numbered = are_numbered and type(node) is int and node == i
        node_data.append(data)
        for neighbor, edge in adjacency[node].items():
            if multigraph:
                for parallel in edge.values():
                    targets.append(neighbor)
                    edge_data.append(parallel)
            else:
                targets.append(neighbor)
                edge_data.append(edge)
        degrees[i] = len(targets) - before
    cdef dict numbers = None if are_numbered else {node: i for i, node in enumerate(nodes)}
    cdef int32_t *neighbors = <int32_t *>grow(neighbor_bytes, 4 * len(targets))
    for i in range(len(targets)):
        neighbors[i] = int(targets[i]) if are_numbered else numbers[targets[i]]
    return node_data, degree_bytes, neighbor_bytes, edge_data


def append_codes(list records, name, frozenset ignored, codes, bytearray out):
    """Append the code of each record's attribute `name`, or 0 where it has none.

    Return whether either all have that attribute, or none has any attribute outside `ignored`.
    """
    cdef uint64_t *added = <uint64_t *>grow(out, 8 * len(records))
    cdef Py_ssize_t i, n_labelled = 0, n_bare = 0
    cdef object previous = ABSENT
    cdef uint64_t code = 0
    for i in range(len(records)):
        record = records[i]
        if type(record) is dict and not len(<dict>record):
            added[i], n_bare = 0, n_bare + 1
            continue
        label = (<dict>record).get(name, ABSENT) if type(record) is dict else record.get(name, ABSENT)
        if label is ABSENT:
            added[i] = 0
            n_bare += ignored.issuperset(record)
            continue
        if label is not previous:
            known = PyDict_GetItemWithError(codes, label)  # a subclass's [] is several times slower
            code, previous = <object>known if known else codes[label], label
        added[i] = code
        n_labelled += 1
    return len(records) in (n_labelled, n_bare)
