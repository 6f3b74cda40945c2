"""The times in docs/graph-kernels.md: `python -m benchmarks.graph_costs graphs` or `molecules`."""

import sys

import joblib
import networkx as nx
import numpy as np

from benchmarks import data
from benchmarks.harness import best_time, print_row
from strucker import (
    LaplacianSpectrumKernel,
    MoleculeKernel,
    PropagationKernel,
    RandomWalkKernel,
    ShortestPathKernel,
    WeisfeilerLehmanKernel,
    read,
)


def seconds(function: object, X: list) -> str:
    return f"{best_time(lambda: function(X), patience=0.5)[0]:.2g}"


def graphs() -> None:
    large = [nx.connected_watts_strogatz_graph(10_000, 4, 0.1, seed=seed) for seed in range(2)]
    rng = np.random.default_rng(0)
    for graph in large:
        nx.set_node_attributes(graph, dict(enumerate(rng.integers(10, size=len(graph)))), "label")
    sets = data.graphs("NCI1"), large
    for kernel in [
        WeisfeilerLehmanKernel(),
        ShortestPathKernel(),
        PropagationKernel(),
        LaplacianSpectrumKernel(n_probes=100),
        RandomWalkKernel(),
        RandomWalkKernel(0.01, None, node_label=None),
    ]:
        print_row([repr(kernel), *(seconds(kernel, X) for X in sets)])


def molecules() -> None:
    table = read(data.path("molecules/hiv.csv"), column="smiles", on_error="skip")
    smiles = list(table.X[:40_000:2])
    for kernel in (WeisfeilerLehmanKernel(), MoleculeKernel()):
        alone = seconds(kernel.encode, smiles)
        with joblib.parallel_config(n_jobs=2):
            print_row([repr(kernel), alone, seconds(kernel.encode, smiles)])


if __name__ == "__main__":
    {"graphs": graphs, "molecules": molecules}[sys.argv[1]]()
