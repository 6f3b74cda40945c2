"""Weighted counts of common substrings, in time linear in the lengths (Vishwanathan and Smola 2002).

The structure is the suffix tree of the reversed sequence with its Weiner links, also known as the suffix
automaton (Blumer et al. 1985), because that form grows a letter at a time. A node stands for the substrings
that end at the same positions: the suffixes of its longest one that are longer than its parent's.

Letters run from 0 to `size`, and -1 breaks the sequence. An occurrence counts only if its last letter is at
least `first_counted`. `weights[n]` is the total weight of the lengths up to n.
"""

import numpy as np

from libc.stdint cimport int8_t, int32_t, int64_t
from libc.string cimport memcpy, memset

cpdef enum Match:
    PRODUCT, MIN, PRESENCE

cdef enum:
    ROOT = 0  # no link leads to it, so it also marks a missing link
    STREAMS = 4  # sequences that walk the tree in step, to hide the wait for memory

cdef struct Link:
    int32_t target
    int32_t longest  # match that can arrive this way

cdef struct Node:  # followed by a Link for each letter
    int32_t parent
    int32_t length
    int32_t counts[2]  # occurrences in each of two sequences
    double shorter  # a match of n letters that ends here is worth shorter + counts[0] * weights[n]

cdef struct Tree:
    Py_ssize_t size
    Py_ssize_t first_counted
    Py_ssize_t node_bytes
    const double *weights
    char *nodes
    int32_t n_nodes
    int32_t *by_length
    int32_t *buckets

cdef struct Walk:
    const int8_t *letters
    Node *node
    int32_t matched
    double total


cdef inline Node *node_at(const Tree *tree, Py_ssize_t index) noexcept nogil:
    return <Node *>(tree.nodes + index * tree.node_bytes)


cdef inline Link *links(Node *node) noexcept nogil:
    return <Link *>(node + 1)


cdef inline int32_t new_node(Tree *tree, int32_t parent, int32_t length) noexcept nogil:
    cdef Node *node = node_at(tree, tree.n_nodes)
    memset(node, 0, tree.node_bytes)
    node.parent, node.length = parent, length
    tree.n_nodes += 1
    return tree.n_nodes - 1


cdef inline int32_t follow(Tree *tree, int32_t source, int letter) noexcept nogil:
    """The node whose longest substring is that of `source` and the letter. This may split an edge."""
    cdef int32_t target = links(node_at(tree, source))[letter].target, middle
    cdef int32_t length = node_at(tree, source).length + 1
    cdef Node *child = node_at(tree, target)
    if child.length == length:
        return target
    middle = child.parent = new_node(tree, child.parent, length)
    memcpy(links(node_at(tree, middle)), links(child), tree.size * sizeof(Link))
    while source >= 0 and links(node_at(tree, source))[letter].target == target:
        links(node_at(tree, source))[letter].target = middle
        source = node_at(tree, source).parent
    return middle


cdef inline int32_t extend(Tree *tree, int32_t last, int letter) noexcept nogil:
    if links(node_at(tree, last))[letter].target != ROOT:  # seen before a break, or in the other sequence
        return follow(tree, last, letter)
    cdef int32_t leaf = new_node(tree, ROOT, node_at(tree, last).length + 1)
    while last >= 0 and links(node_at(tree, last))[letter].target == ROOT:
        links(node_at(tree, last))[letter].target = leaf
        last = node_at(tree, last).parent
    if last >= 0:
        node_at(tree, leaf).parent = follow(tree, last, letter)
    return leaf


cdef void insert(Tree *tree, const int8_t *letters, const int64_t *span, int side) noexcept nogil:
    """Add a sequence. Side 0 starts a new tree."""
    cdef int32_t last = ROOT
    cdef Py_ssize_t p
    if side == 0:
        tree.n_nodes = 0
        new_node(tree, -1, 0)
    for p in range(span[0], span[1]):
        last = ROOT if letters[p] < 0 else extend(tree, last, letters[p])
        node_at(tree, last).counts[side] += letters[p] >= tree.first_counted


cdef void count_occurrences(Tree *tree) noexcept nogil:
    """Sort the nodes by length, which puts parents first, and pass the counts up."""
    cdef int32_t index, length, longest = 0
    cdef Node *node
    for index in range(tree.n_nodes):
        longest = max(longest, node_at(tree, index).length)
    memset(tree.buckets, 0, (longest + 2) * sizeof(int32_t))
    for index in range(tree.n_nodes):
        tree.buckets[node_at(tree, index).length + 1] += 1
    for length in range(longest):
        tree.buckets[length + 1] += tree.buckets[length]
    for index in range(tree.n_nodes):
        length = node_at(tree, index).length
        tree.by_length[tree.buckets[length]] = index
        tree.buckets[length] += 1
    for index in range(tree.n_nodes - 1, 0, -1):
        node = node_at(tree, tree.by_length[index])
        node_at(tree, node.parent).counts[0] += node.counts[0]
        node_at(tree, node.parent).counts[1] += node.counts[1]


cdef double sum_nodes(Tree *tree, Match match, int other_side) noexcept nogil:
    cdef double total = 0, a, b
    cdef int32_t index
    cdef Node *node
    count_occurrences(tree)
    for index in range(1, tree.n_nodes):
        node = node_at(tree, index)
        a, b = node.counts[0], node.counts[other_side]
        a = a * b if match == PRODUCT else min(a, b) if match == MIN else min(a, b, 1.0)
        total += a * (tree.weights[node.length] - tree.weights[node_at(tree, node.parent).length])
    return total


cdef void prepare_walks(Tree *tree) noexcept nogil:
    """Give each node its value, and each missing link that of the parent, so that no walk backs up."""
    cdef Py_ssize_t index, letter
    cdef Node *node = node_at(tree, ROOT)
    cdef Node *parent
    cdef Link own
    count_occurrences(tree)
    for letter in range(tree.size):
        links(node)[letter].longest = links(node)[letter].target != ROOT
    for index in range(1, tree.n_nodes):
        node = node_at(tree, tree.by_length[index])
        parent = node_at(tree, node.parent)
        if node.counts[0]:
            node.shorter = parent.shorter + (parent.counts[0] - node.counts[0]) * tree.weights[parent.length]
        for letter in range(tree.size):
            own = links(parent)[letter]
            own.longest = node.length + 1 if links(node)[letter].target else own.longest
            own.target = links(node)[letter].target if links(node)[letter].target else own.target
            links(node)[letter] = own


cdef inline void step(const Tree *tree, Walk *walk, Py_ssize_t p) noexcept nogil:
    """Find the longest match that ends at this letter, and add the value of all its suffixes."""
    cdef Link link
    cdef int32_t slack
    if walk.letters[p] < 0:
        walk.node, walk.matched = node_at(tree, ROOT), 0
        return
    link = links(walk.node)[walk.letters[p]]
    slack = link.longest - walk.matched - 1  # for a minimum without a branch, which would be unpredictable
    walk.node, walk.matched = node_at(tree, link.target), walk.matched + 1 + (slack & (slack >> 31))
    walk.total += walk.node.shorter + walk.node.counts[0] * tree.weights[walk.matched]


cdef inline void walk_together(const Tree *tree, const int8_t *letters, const int64_t *offsets,
                               const int64_t *items, Py_ssize_t count, double *out,
                               Py_ssize_t out_step) noexcept nogil:
    """Walk these sequences, the shortest first."""
    cdef Walk walks[STREAMS]
    cdef Py_ssize_t shortest = offsets[items[0] + 1] - offsets[items[0]], k, p
    for k in range(count):
        walks[k] = Walk(letters + offsets[items[k]], node_at(tree, ROOT), 0, 0)
    for p in range(shortest):
        for k in range(count):
            step(tree, &walks[k], p)
    for k in range(count):
        for p in range(shortest, offsets[items[k] + 1] - offsets[items[k]]):
            step(tree, &walks[k], p)
        out[items[k] * out_step] = walks[k].total


def tree_bytes(n_letters, Py_ssize_t size):
    """The most memory that a tree of so many letters needs."""
    return (2 * n_letters + 2) * (sizeof(Node) + size * sizeof(Link) + 2 * sizeof(int32_t))


cdef allocate(Tree *tree, Py_ssize_t n_letters, Py_ssize_t size, Py_ssize_t first_counted,
              const double[::1] weights):
    """Return the tree's memory. NumPy asks for huge pages, which halve the time to build a large tree."""
    if n_letters >= 2**30 - 2:
        raise MemoryError(f"A suffix tree holds under a billion letters, not {n_letters:,}.")
    cdef int8_t[::1] memory = np.empty(tree_bytes(n_letters, size), np.int8)
    tree.size, tree.first_counted, tree.weights = size, first_counted, &weights[0]
    tree.nodes, tree.node_bytes = <char *>&memory[0], sizeof(Node) + size * sizeof(Link)
    tree.by_length = <int32_t *>node_at(tree, 2 * n_letters + 2)
    tree.buckets = tree.by_length + 2 * n_letters + 2
    return memory


cdef Py_ssize_t longest_of(const int64_t[::1] offsets) noexcept nogil:
    cdef Py_ssize_t i, longest = 0
    for i in range(offsets.shape[0] - 1):
        longest = max(longest, offsets[i + 1] - offsets[i])
    return longest


def compare_by_walks(const int8_t[::1] letters, const int64_t[::1] x, const int64_t[::1] y,
                     const int64_t[::1] shortest_first, Py_ssize_t size, Py_ssize_t first_counted,
                     const double[::1] weights, double[:, :] out):
    """Multiply the counts: build a tree for each x, and walk it with each y. Both are offsets."""
    cdef Tree tree
    cdef Py_ssize_t n = out.shape[1], out_step = out.strides[1] // 8, i, j, group
    _memory = allocate(&tree, longest_of(x), size, first_counted, weights)
    with nogil:
        for i in range(out.shape[0]):
            insert(&tree, &letters[0], &x[i], 0)
            prepare_walks(&tree)
            for j in range(n % STREAMS):
                walk_together(&tree, &letters[0], &y[0], &shortest_first[j], 1, &out[i, 0], out_step)
            for group in range(n // STREAMS):
                j = n % STREAMS + group * STREAMS
                walk_together(&tree, &letters[0], &y[0], &shortest_first[j], STREAMS, &out[i, 0], out_step)


def compare_by_pairs(const int8_t[::1] letters, const int64_t[::1] x, const int64_t[::1] y, Match match,
                     Py_ssize_t size, Py_ssize_t first_counted, const double[::1] weights, double[:, :] out):
    """Combine the counts in any way: build one tree for each pair."""
    cdef Tree tree
    cdef Py_ssize_t i, j
    _memory = allocate(&tree, longest_of(x) + longest_of(y), size, first_counted, weights)
    with nogil:
        for i in range(out.shape[0]):
            for j in range(out.shape[1]):
                insert(&tree, &letters[0], &x[i], 0)
                insert(&tree, &letters[0], &y[j], 1)
                out[i, j] = sum_nodes(&tree, match, 1)


def compare_own(const int8_t[::1] letters, const int64_t[::1] x, Match match, Py_ssize_t size,
                Py_ssize_t first_counted, const double[::1] weights, double[::1] out):
    """Write the value of each sequence with itself."""
    cdef Tree tree
    cdef Py_ssize_t i
    _memory = allocate(&tree, longest_of(x), size, first_counted, weights)
    with nogil:
        for i in range(out.shape[0]):
            insert(&tree, &letters[0], &x[i], 0)
            out[i] = sum_nodes(&tree, match, 0)
