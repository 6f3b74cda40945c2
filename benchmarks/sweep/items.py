"""Seeded items of each kind, with targets, in memory and as a file."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks import data

LETTERS = {"dna": "ACGT", "protein": "ACDEFGHIKLMNPQRSTVWY"}
LENGTHS = {"dna": (30, 90), "protein": (10, 50)}


@dataclass(frozen=True)
class Items:
    kind: str
    X: Any
    values: np.ndarray

    @property
    def classes(self) -> np.ndarray:
        ranks = np.argsort(np.argsort(self.values))
        return 2 * ranks // len(ranks)

    def write(self, folder: Path, y: np.ndarray) -> Path:
        """A TU folder for graphs, and otherwise a table whose target is the column y."""
        if self.kind == "graphs":
            return _write_graphs(self.X, y, folder / "SWEEP")
        column = "smiles" if self.kind == "molecules" else "sequence"
        table = (
            pd.DataFrame(self.X).add_prefix("x") if self.kind == "numbers" else pd.DataFrame({column: self.X})
        )
        table.assign(y=y).to_csv(folder / "items.csv", index=False)
        return folder / "items.csv"


@cache
def make(kind: str, n: int, seed: int = 0) -> Items:
    """The target is a simple property of the item, plus as much noise again."""
    rng = np.random.default_rng(seed)
    X: Any
    if kind == "numbers":
        X = rng.random((n, 10))
        signal = np.sin(6 * X[:, 0]) + X[:, 1]
    elif kind == "graphs":
        X = [_graph(rng) for _ in range(n)]
        signal = [sum(label == 0 for _, label in graph.nodes(data="label")) / len(graph) for graph in X]
    elif kind == "molecules":
        smiles = pd.read_csv(data.path("molecules/hiv.csv"))["smiles"]
        # RDKit refuses some of the metal complexes.
        X = list(rng.choice(smiles[~smiles.str.contains(r"\[(?!n|N|O|S|C[-+H])")], n, replace=False))
        signal = [molecule.count("O") / len(molecule) for molecule in X]
    else:
        letters = list(LETTERS[kind])
        X = [
            "".join(rng.choice(letters, length)) for length in rng.integers(*LENGTHS[kind], n, endpoint=True)
        ]
        signal = [sequence.count("C") / len(sequence) for sequence in X]
    return Items(kind, X, np.array(signal) + rng.normal(0, np.std(signal) + 1e-9, n))


def _graph(rng: np.random.Generator) -> nx.Graph:
    """A tree of 5 to 30 nodes with a few more edges, six labels, and two attributes."""
    size = int(rng.integers(5, 31))
    graph = nx.Graph()
    for node, (label, attributes) in enumerate(
        zip(rng.integers(6, size=size), rng.random((size, 2)), strict=True)
    ):
        graph.add_node(node, label=int(label), attributes=attributes)
    graph.add_edges_from(enumerate(rng.integers(np.arange(1, size)).tolist(), 1))
    graph.add_edges_from((a, b) for a, b in rng.integers(size, size=(size // 5, 2)).tolist() if a != b)
    return graph


def _write_graphs(graphs: list[nx.Graph], y: np.ndarray, folder: Path) -> Path:
    sizes = [len(graph) for graph in graphs]
    firsts = np.cumsum([1, *sizes[:-1]])
    edges = np.vstack([np.array(graph.edges) + first for graph, first in zip(graphs, firsts, strict=True)])
    nodes = [node for graph in graphs for _, node in graph.nodes(data=True)]
    tables = {
        "A": np.vstack([edges, edges[:, ::-1]]),
        "graph_indicator": np.repeat(np.arange(len(graphs)) + 1, sizes),
        "graph_labels" if y.dtype.kind == "i" else "graph_attributes": y,
        "node_labels": [node["label"] for node in nodes],
        "node_attributes": [node["attributes"] for node in nodes],
    }
    folder.mkdir(exist_ok=True)
    for name, table in tables.items():
        pd.DataFrame(table).to_csv(folder / f"{folder.name}_{name}.txt", header=False, index=False)
    return folder
