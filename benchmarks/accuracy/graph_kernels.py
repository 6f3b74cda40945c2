"""Accuracy of the graph kernels: `python -m benchmarks.accuracy.graph_kernels [DATA SET ...]`.

Each cell is the accuracy of an SVM over ten stratified folds. C is chosen inside each training fold.
"""

import sys

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold, StratifiedShuffleSplit
from sklearn.svm import SVC

from benchmarks.data import path
from strucker import (
    Kernel,
    LaplacianSpectrumKernel,
    MarginalizedKernel,
    PropagationKernel,
    RandomWalkKernel,
    ShortestPathKernel,
    WeisfeilerLehmanKernel,
    read,
)

DATA_SETS = ["MUTAG", "NCI1", "PROTEINS_full", "ENZYMES", "IMDB-BINARY.zip"]
# Each kernel, with the data sets that it runs on.
KERNELS = [
    (WeisfeilerLehmanKernel(), DATA_SETS),
    (WeisfeilerLehmanKernel(match="min"), DATA_SETS),
    (ShortestPathKernel(), DATA_SETS),
    (ShortestPathKernel(match="min"), DATA_SETS),
    (RandomWalkKernel(), DATA_SETS),
    (RandomWalkKernel(normalize="tanimoto"), DATA_SETS),
    (MarginalizedKernel(), ["MUTAG", "ENZYMES"]),  # the other labelled sets take minutes
    (LaplacianSpectrumKernel(), DATA_SETS),
    (PropagationKernel(), DATA_SETS),
    (PropagationKernel("attributes"), ["ENZYMES"]),
]


def cell(kernel: Kernel, X: list, y: np.ndarray) -> str:
    batch = kernel.encode(X)
    inner = StratifiedShuffleSplit(max(1, min(5, 3000 // len(X))), test_size=0.2, random_state=0)
    search = GridSearchCV(SVC(kernel="precomputed"), {"C": [1, 10, 100]}, cv=inner)
    scores, K = [], None
    for train, test in StratifiedKFold(10, shuffle=True, random_state=0).split(y, y):
        if K is None or kernel.learns:
            kernel.fit(batch[train])
            K = kernel(batch)
        search.fit(K[np.ix_(train, train)], y[train])
        scores.append(100 * search.score(K[np.ix_(test, train)], y[test]))
    return f"{np.mean(scores):.1f} ± {np.std(scores, ddof=1) / np.sqrt(len(scores)):.1f}"


def main(words: list[str]) -> None:
    for name in DATA_SETS:
        if words and not any(word.lower() in name.lower() for word in words):
            continue
        data = read(path(f"graphs/{name}"))
        X, y = list(data.X), np.asarray(data.y)
        print(
            f"{name}: the largest class has {100 * np.unique(y, return_counts=True)[1].max() / len(y):.1f}%"
        )
        for kernel, names in KERNELS:
            if name in names:
                print(f"  {kernel!r:50} {cell(kernel, X, y)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
