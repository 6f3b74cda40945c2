"""Graphs as flat adjacency lists with coded labels."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse

from strucker.data.batch import Batch, Encoder, ItemError
from strucker.data.graph_attributes import LabelColumn, NumberColumn
from strucker.data.graph_inputs import FlatGraph, flat_graph, is_networkx
from strucker.data.labels import LabelCodes, Vocabulary
from strucker.data.molecules import encode_in_parts, is_molecule
from strucker.data.ragged import are_offsets, is_array, join_offsets, lengths_of, offsets_of, take_rows

_NODE_ARRAYS = {"degrees": np.int32, "node_labels": np.uint64, "attributes": np.float64}
_EDGE_ARRAYS = {"neighbors": np.int32, "edge_labels": np.uint64, "weights": np.float64}
NEVER_LABELS = frozenset({"weight", "pos", "bipartite", "id"})


@dataclass(frozen=True, eq=False, repr=False)
class Graphs(Batch):
    """An undirected edge is listed from both ends, a self-loop once, and parallel edges each."""

    encoder: "GraphEncoder"
    directed: np.ndarray
    node_offsets: np.ndarray
    edge_offsets: np.ndarray
    degrees: np.ndarray  # outgoing
    node_labels: np.ndarray  # 0 where unlabelled
    attributes: np.ndarray  # nodes x values; no columns unless the encoder names them
    neighbors: np.ndarray  # numbered within their own graph
    edge_labels: np.ndarray
    weights: np.ndarray  # 1 unless the encoder names them
    vocabulary: Vocabulary

    def __len__(self) -> int:
        return len(self.directed)

    @cached_property
    def n_nodes(self) -> np.ndarray:
        return lengths_of(self.node_offsets)

    @cached_property
    def n_edges(self) -> np.ndarray:
        return lengths_of(self.edge_offsets)

    @cached_property
    def neighbor_offsets(self) -> np.ndarray:
        """Where each node's edges start."""
        return offsets_of(self.degrees)

    def targets(self) -> np.ndarray:
        """The node that each edge leads to, numbered through the whole batch."""
        return self.neighbors + np.repeat(self.node_offsets[:-1], self.n_edges)

    def take(self, rows: slice | np.ndarray) -> Self:
        node_offsets, nodes = take_rows(self.node_offsets, rows)
        edge_offsets, edges = take_rows(self.edge_offsets, rows)
        return replace(
            self,
            directed=self.directed[rows],
            node_offsets=node_offsets,
            edge_offsets=edge_offsets,
            **{name: getattr(self, name)[nodes] for name in _NODE_ARRAYS},
            **{name: getattr(self, name)[edges] for name in _EDGE_ARRAYS},
        )

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        def join(name: str) -> Any:
            # A batch without nodes cannot know the width of the attributes.
            arrays = [getattr(batch, name) for batch in batches]
            return np.concatenate([array for array in arrays if len(array)] or arrays[:1])

        return replace(
            batches[0],
            node_offsets=join_offsets(batch.node_offsets for batch in batches),
            edge_offsets=join_offsets(batch.edge_offsets for batch in batches),
            vocabulary=Vocabulary.union(batch.vocabulary for batch in batches),
            **{name: join(name) for name in ("directed", *_NODE_ARRAYS, *_EDGE_ARRAYS)},
        )

    def is_valid(self) -> bool:
        def are_aligned(arrays: dict[str, Any], offsets: np.ndarray) -> bool:
            return (
                all(
                    is_array(getattr(self, name), dtype, 2 if name == "attributes" else 1)
                    and are_offsets(offsets, len(getattr(self, name)))
                    for name, dtype in arrays.items()
                )
                and len(offsets) == len(self) + 1
            )

        return bool(
            isinstance(self.encoder, GraphEncoder)
            and is_array(self.directed, np.bool_)
            and are_aligned(_NODE_ARRAYS, self.node_offsets)
            and are_aligned(_EDGE_ARRAYS, self.edge_offsets)
            and (self.degrees >= 0).all()
            and np.array_equal(self.neighbor_offsets[self.node_offsets], self.edge_offsets)
            and ((self.neighbors >= 0) & (self.neighbors < np.repeat(self.n_nodes, self.n_edges))).all()
            and np.isfinite(self.weights).all()
            and np.isfinite(self.attributes).all()
        )


@dataclass(frozen=True)
class GraphEncoder(Encoder):
    """Each field names an attribute to read, or is None."""

    node_label: Hashable = "label"
    edge_label: Hashable = "label"
    edge_weight: Hashable = None
    node_attributes: Hashable = None

    def is_item(self, X: object) -> bool:
        return isinstance(X, str | bytes) or is_networkx(X) or is_molecule(X) or scipy.sparse.issparse(X)

    def encode(self, items: list[Any]) -> Graphs:
        are_molecules = all(isinstance(item, str) or is_molecule(item) for item in items)
        return encode_in_parts(self._encode, items) if are_molecules else self._encode(items)

    def _encode(self, items: list[Any]) -> Graphs:
        builder = GraphBuilder(self)
        for index, item in enumerate(items):
            try:
                builder.add(flat_graph(item))
            except (TypeError, ValueError, RuntimeError) as error:
                raise ItemError(index, str(error)) from None
        return builder.batch()


class GraphBuilder:
    """Reads each graph's attributes as it is added, while its dictionaries are still in the cache."""

    def __init__(self, encoder: GraphEncoder) -> None:
        self.codes = LabelCodes()
        ignored = NEVER_LABELS | {encoder.edge_weight, encoder.node_attributes}
        self._encoder = encoder
        self._node_labels = LabelColumn("node", encoder.node_label, self.codes, ignored)
        self._edge_labels = LabelColumn("edge", encoder.edge_label, self.codes, ignored)
        self._attributes = NumberColumn("node", encoder.node_attributes, "node_attributes")
        self._weights = NumberColumn("edge", encoder.edge_weight, "edge_weight", width=1)
        self._degrees, self._neighbors = bytearray(), bytearray()
        self._sizes: list[tuple[int, int, bool]] = []

    def add(self, graph: FlatGraph) -> None:
        nodes, degrees, neighbors, edges, is_directed = graph
        self._node_labels.add(nodes)
        self._attributes.add(nodes)
        self._edge_labels.add(edges)
        self._weights.add(edges)
        self._degrees.extend(degrees)
        self._neighbors.extend(neighbors)
        self._sizes.append((len(nodes), len(edges), is_directed))

    def batch(self) -> Graphs:
        n_nodes, n_edges, directed = np.array(self._sizes, np.int64).reshape(-1, 3).T
        attributes, weights = self._attributes.values(), self._weights.values()
        return Graphs(
            self._encoder,
            directed=directed.astype(bool),
            node_offsets=offsets_of(n_nodes),
            edge_offsets=offsets_of(n_edges),
            degrees=np.frombuffer(self._degrees, np.int32),
            node_labels=self._node_labels.values(),
            attributes=np.empty((n_nodes.sum(), 0)) if attributes is None else attributes,
            neighbors=np.frombuffer(self._neighbors, np.int32),
            edge_labels=self._edge_labels.values(),
            weights=np.ones(n_edges.sum()) if weights is None else weights[:, 0],
            vocabulary=self.codes.vocabulary(),
        )
