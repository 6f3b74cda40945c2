# The adjacency matrix W of the product of two graphs, applied to a vector without ever being built.
#
# Nodes that can match form a group. A vector has a block for each group that both graphs have, with a padded
# row for each node of x. Edges that can match form a bundle, which maps a block U to A U B'.

from libc.stdint cimport int32_t, int64_t, uint64_t

from .vectors cimport LANES, doubles, splat, transpose


cdef struct Extent:  # each `first` runs up to that of the next record
    int64_t first_group
    int64_t first_bundle
    int64_t is_symmetric
    int64_t shift  # the true weights are 2 to this power times as large

cdef struct Group:
    uint64_t key
    int64_t first_node

cdef struct Node:
    uint64_t label
    double start
    double stop
    double can_move

cdef struct Bundle:
    uint64_t key
    int64_t first_star  # a star is the edges of a bundle that leave one node
    int64_t source  # groups, numbered within the graph
    int64_t target
    int64_t is_wild  # whether it holds edges of every label

cdef struct Edge:
    int32_t source  # numbered within the group
    int32_t target
    double weight

cdef struct Layout:
    const Extent *extents
    const Group *groups
    const Node *nodes
    const Bundle *bundles
    const int64_t *stars
    const Edge *edges

cdef struct Block:
    Py_ssize_t offset  # in vectors
    Py_ssize_t stride
    Py_ssize_t height
    Py_ssize_t width
    const Node *x_nodes
    const Node *y_nodes

cdef struct Link:  # a bundle that both graphs have
    const Block *source
    const Block *target
    const int64_t *x_stars
    const int64_t *y_stars
    Py_ssize_t n_x
    Py_ssize_t n_y
    bint is_wild

cdef struct Product:
    const Edge *x_edges
    const Edge *y_edges
    Block *blocks  # one for each group of x
    Link *links
    Py_ssize_t n_blocks
    Py_ssize_t n_links
    Py_ssize_t size  # in vectors
    Py_ssize_t widest
    doubles *strips  # scratch for three times LANES of the widest rows


cdef inline void pair_groups(Product *product, const Layout *x, Py_ssize_t i, const Layout *y,
                             Py_ssize_t j) noexcept nogil:
    cdef const Group *own = x.groups + x.extents[i].first_group
    cdef const Group *other = y.groups + y.extents[j].first_group
    cdef const Group *end = y.groups + y.extents[j + 1].first_group
    cdef Block *block
    cdef Py_ssize_t b
    product.n_blocks = x.extents[i + 1].first_group - x.extents[i].first_group
    product.size = product.widest = 0
    for b in range(product.n_blocks):
        while other != end and other.key < own[b].key:
            other += 1
        block = product.blocks + b
        block.height = 0
        if other != end and other.key == own[b].key:
            block.x_nodes, block.y_nodes = x.nodes + own[b].first_node, y.nodes + other.first_node
            block.height = own[b + 1].first_node - own[b].first_node
            block.width = other[1].first_node - other.first_node
            block.offset, block.stride = product.size, (block.width + LANES - 1) // LANES
            product.size += block.height * block.stride
            product.widest = max(product.widest, block.stride)


cdef inline void pair_bundles(Product *product, const Layout *x, Py_ssize_t i, const Layout *y,
                              Py_ssize_t j) noexcept nogil:
    cdef const Bundle *own = x.bundles + x.extents[i].first_bundle
    cdef const Bundle *other = y.bundles + y.extents[j].first_bundle
    cdef Link *link = product.links
    while own != x.bundles + x.extents[i + 1].first_bundle:
        if other == y.bundles + y.extents[j + 1].first_bundle:
            break
        if own.key > other.key:
            other += 1
            continue
        if own.key == other.key:
            link.source, link.target = product.blocks + own.source, product.blocks + own.target
            link.x_stars, link.n_x = x.stars + own.first_star, own[1].first_star - own.first_star
            link.y_stars, link.n_y = y.stars + other.first_star, other[1].first_star - other.first_star
            link.is_wild = own.is_wild
            link += 1
        own += 1
    product.x_edges, product.y_edges, product.n_links = x.edges, y.edges, link - product.links


cdef inline void fill(doubles *values, Py_ssize_t size, double value) noexcept nogil:
    cdef Py_ssize_t v
    for v in range(size):
        values[v] = splat(value)


cdef inline void add_by_edges(const Product *product, const Link *link, double factor, const doubles *old,
                              doubles *new) noexcept nogil:
    """Visit each pair of edges."""
    cdef Py_ssize_t e, f
    cdef const Edge *x = product.x_edges
    cdef const Edge *y = product.y_edges
    cdef const double *source
    cdef double *out
    cdef double weight
    for e in range(link.x_stars[0], link.x_stars[link.n_x]):
        source = <const double *>(old + x[e].target * link.target.stride)
        out = <double *>(new + x[e].source * link.source.stride)
        weight = factor * x[e].weight
        for f in range(link.y_stars[0], link.y_stars[link.n_y]):
            out[y[f].source] += weight * y[f].weight * source[y[f].target]


cdef inline void add_by_strips(const Product *product, const Link *link, double factor, const doubles *old,
                               doubles *new) noexcept nogil:
    """Take LANES rows of A U at a time, and turn them on their side so that B' also acts on vectors."""
    cdef Py_ssize_t strip, star, count, k, e, v, inner = link.target.stride, outer = link.source.stride
    cdef const Edge *x = product.x_edges
    cdef const Edge *y = product.y_edges
    cdef doubles *rows = product.strips
    cdef doubles *columns = rows + LANES * product.widest
    cdef doubles *sums = columns + LANES * product.widest
    cdef const doubles *source
    cdef doubles *out
    cdef doubles total, weight
    fill(sums, LANES * outer, 0)
    for strip in range((link.n_x + LANES - 1) // LANES):
        count = min(link.n_x - strip * LANES, <Py_ssize_t>LANES)
        for k in range(LANES):
            star = strip * LANES + min(k, count - 1)
            e, out = link.x_stars[star], rows + k * inner
            source, weight = old + x[e].target * inner, splat(x[e].weight)
            for v in range(inner):
                out[v] = weight * source[v]
            for e in range(e + 1, link.x_stars[star + 1]):
                source, weight = old + x[e].target * inner, splat(x[e].weight)
                for v in range(inner):
                    out[v] += weight * source[v]
        for v in range(inner):
            transpose(rows + v, inner, columns + v * LANES, 1)
        for star in range(link.n_y):
            total = splat(0)
            for e in range(link.y_stars[star], link.y_stars[star + 1]):
                total += y[e].weight * columns[y[e].target]
            sums[y[link.y_stars[star]].source] = total
        for v in range(outer):
            transpose(sums + v * LANES, 1, rows + v, outer)
        for k in range(count):
            out = new + x[link.x_stars[strip * LANES + k]].source * outer
            for v in range(outer):
                out[v] += factor * rows[k * outer + v]


cdef inline void multiply(const Product *product, double exact_factor, double wild_factor, const doubles *old,
                          doubles *new) noexcept nogil:
    """new = W old, with a factor for each of the two kinds of bundle."""
    cdef Py_ssize_t number, x_edges, y_edges, strip_cost
    cdef const Link *link
    cdef double factor
    fill(new, product.size, 0)
    for number in range(product.n_links):
        link = product.links + number
        factor = wild_factor if link.is_wild else exact_factor
        if factor == 0:
            continue
        x_edges, y_edges = link.x_stars[link.n_x] - link.x_stars[0], link.y_stars[link.n_y] - link.y_stars[0]
        strip_cost = 8 * LANES + y_edges + link.target.width + 2 * link.source.width
        if x_edges * y_edges < x_edges * link.target.stride + (link.n_x + LANES - 1) // LANES * strip_cost:
            add_by_edges(product, link, factor, old + link.target.offset, new + link.source.offset)
        else:
            add_by_strips(product, link, factor, old + link.target.offset, new + link.source.offset)
