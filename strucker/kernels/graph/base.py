"""What all graph kernels share."""

from collections.abc import Hashable
from dataclasses import fields

import numpy as np

from strucker._parameters import reject
from strucker.data.batch import ItemError
from strucker.data.graphs import GraphEncoder, Graphs
from strucker.data.ragged import row_of
from strucker.kernels.base import Kernel

_ATTRIBUTE_PARAMETERS = [field.name for field in fields(GraphEncoder)]


class GraphKernel(Kernel):
    """A kernel whose items are networkx graphs, molecules or adjacency matrices.

    It reads the attributes that its parameters `node_label`, `edge_label`, `edge_weight` and
    `node_attributes` name, as far as it has them.
    """

    def encoder(self) -> GraphEncoder:
        return GraphEncoder(**{name: getattr(self, name, None) for name in _ATTRIBUTE_PARAMETERS})

    def check_parameters(self) -> None:
        super().check_parameters()
        for name in _ATTRIBUTE_PARAMETERS:
            if not isinstance(getattr(self, name, None), Hashable):
                reject(self, name, "the name of one attribute, or None")


def refuse(is_bad: np.ndarray, problem: str) -> None:
    if is_bad.any():
        raise ItemError(int(is_bad.argmax()), problem)


def refuse_weights(X: Graphs, is_bad: np.ndarray, rule: str) -> None:
    for edge in np.flatnonzero(is_bad)[:1]:
        problem = f"an edge has the weight {X.weights[edge]:g}, but {rule}. edge_weight=None ignores weights."
        raise ItemError(row_of(X.edge_offsets, edge), problem)


def refuse_hours(seconds: np.ndarray, what: str, remedy: str) -> None:
    """Raise for a single graph that would take more than an hour."""
    for graph in np.flatnonzero(seconds > 3600)[:1].tolist():
        raise ItemError(graph, f"{what} would take about {seconds[graph] / 3600:,.0f} h. {remedy}")
