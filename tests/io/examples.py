"""A small, fitted example of every kernel and model. `python tests/io/examples.py` saves any new ones.

The files in `saved/` stand for what users have saved with earlier versions: add to them, never replace them.
"""

from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.gaussian_process.kernels import Matern
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import strucker as s

SAVED = Path(__file__).parent / "saved"


def graph(edges, labels):
    made = nx.Graph(edges)
    nx.set_node_attributes(made, dict(enumerate(labels)), "label")
    nx.set_node_attributes(made, {i: [ord(label) % 5, i] for i, label in enumerate(labels)}, "attributes")
    return made


PATH, RING, STAR = [(0, 1), (1, 2), (2, 3)], [(0, 1), (1, 2), (2, 3), (3, 0)], [(0, 1), (0, 2), (0, 3)]
# The first six are for training, and all eight for comparing.
ITEMS = {
    "dna": [
        "AATTATAACG",
        "ATATNAATTA",
        "TTAATACATA",
        "GGCGCCGCAG",
        "CGCGGGTCGC",
        "GCCGGCGAGG",
        "ATTAGCA",
        "GGCGT",
    ],
    "graphs": [graph(edges, labels) for labels in ("CCCC", "CNON", "NCCO") for edges in (PATH, RING, STAR)][
        :8
    ],
    "smiles": ["CCO", "CCCO", "OCCO", "c1ccccc1", "Cc1ccccc1", "c1ccncc1", "CCN", "Oc1ccccc1"],
    "numbers": np.array([[0, 1], [0.5, 1], [1, 0.5], [3, 2], [2.5, 3], [3, 3.5], [1, 1], [2, 2]]),
}
ITEMS["frames"] = [ITEMS["numbers"][i : i + 5] ** 1.5 + i for i in range(8)]
ITEMS["table"] = pd.DataFrame({"dna": ITEMS["dna"], "x": ITEMS["numbers"][:, 0]})
ITEMS["matrix"] = ITEMS["numbers"] @ ITEMS["numbers"][:6].T
CLASSES = np.array(["a", "a", "a", "b", "b", "b"])
VALUES = np.array([1.0, 1.5, 0.5, 4.0, 3.0, 3.5])

spectrum = partial(s.SpectrumKernel, "dna", k=2)
hmm = partial(s.CategoricalHMM, "dna", 2, n_iter=3, tol=0)
EXAMPLES = {
    "SpectrumKernel": ("dna", spectrum),
    "SubsequenceKernel": ("dna", lambda: s.SubsequenceKernel("dna", min_n=2, order_weights=(1, 2))),
    "SubstringKernel": ("dna", lambda: s.SubstringKernel("dna")),
    "MismatchKernel": ("dna", lambda: s.MismatchKernel("dna", k=3)),
    "GappedKmerKernel": ("dna", lambda: s.GappedKmerKernel("dna", length=4, k=3, reverse_complement=True)),
    "WeightedDegreeKernel": ("dna", lambda: s.WeightedDegreeKernel("dna", degree=3, shift=1)),
    "LocalAlignmentKernel": ("dna", lambda: s.LocalAlignmentKernel("dna")),
    "WeisfeilerLehmanKernel": ("graphs", s.WeisfeilerLehmanKernel),
    "ShortestPathKernel": ("graphs", s.ShortestPathKernel),
    "RandomWalkKernel": ("graphs", s.RandomWalkKernel),
    "MarginalizedKernel": ("graphs", s.MarginalizedKernel),
    "LaplacianSpectrumKernel": ("graphs", s.LaplacianSpectrumKernel),
    "PropagationKernel": ("graphs", lambda: s.PropagationKernel("attributes")),
    "RBFKernel": ("numbers", lambda: s.RBFKernel([1, 2])),
    "LinearKernel": ("numbers", s.LinearKernel),
    "PolynomialKernel": ("numbers", s.PolynomialKernel),
    "MaternKernel": ("numbers", s.MaternKernel),
    "PeriodicKernel": ("numbers", lambda: s.PeriodicKernel(periodicity=1.7)),
    "RationalQuadraticKernel": ("numbers", s.RationalQuadraticKernel),
    "TanimotoKernel": ("numbers", s.TanimotoKernel),
    "Sum": ("dna", lambda: spectrum() + 2.0 * spectrum(k=1)),
    "Product": ("dna", lambda: spectrum() * spectrum(k=1) ** 2),
    "WeightedSum": ("numbers", lambda: s.WeightedSum([("a", s.RBFKernel()), ("b", Matern())], [1, 2])),
    "Radial": ("graphs", lambda: s.Radial(s.RandomWalkKernel())),
    "EmpiricalMap": ("dna", lambda: s.EmpiricalMap(s.LocalAlignmentKernel("dna"))),
    "OnColumn": (
        "table",
        lambda: s.KernelSVR(s.OnColumn(spectrum(), "dna") * s.OnColumn(s.RBFKernel(), "x")),
    ),
    "CategoricalHMM": ("dna", lambda: s.CategoricalHMM("text", 2, n_iter=3, tol=0)),
    "GaussianHMM": ("frames", lambda: s.GaussianHMM(2, covariance_type="full", n_iter=3, tol=0)),
    "ProfileHMM": ("dna", lambda: s.ProfileHMM("dna")),
    "FisherKernel": (
        "dna",
        lambda: s.FisherKernel([hmm(), s.ProfileHMM("dna")], "full", likelihood_weight=1),
    ),
    "FisherKernel-mixture": ("numbers", lambda: s.FisherKernel(GaussianMixture(2, random_state=0))),
    "CrossFitClassifier": (
        "dna",
        lambda: s.CrossFitClassifier(s.KernelSVC(s.FisherKernel(hmm())), n_splits=2),
    ),
    "KernelSVC": ("dna", lambda: s.KernelSVC(spectrum(), probability=True)),
    "KernelSVR": ("graphs", lambda: s.KernelSVR(s.WeisfeilerLehmanKernel())),
    "KernelOneClassSVM": ("dna", lambda: s.KernelOneClassSVM(spectrum())),
    "KernelRidge": ("dna", lambda: s.KernelRidge(spectrum())),
    "NadarayaWatsonRegressor": ("numbers", s.NadarayaWatsonRegressor),
    "NadarayaWatsonClassifier": ("dna", lambda: s.NadarayaWatsonClassifier(spectrum())),
    "RBFNetworkRegressor": ("numbers", lambda: s.RBFNetworkRegressor(n_centers=3)),
    "RBFNetworkClassifier": ("dna", lambda: s.RBFNetworkClassifier(spectrum(), 3)),
    "KernelSearchCV": ("dna", lambda: s.KernelSearchCV(s.KernelSVC(spectrum()), {"kernel__k": [1, 2]}, cv=2)),
    "MoleculeKernel": ("smiles", s.MoleculeKernel),
    "GPRegressor": ("dna", lambda: s.GPRegressor(spectrum() + spectrum(k=1))),
    "GPRegressor-molecules": ("smiles", lambda: s.GPRegressor(s.MoleculeKernel())),
    "GPRegressor-inducing": ("numbers", lambda: s.GPRegressor(n_inducing=3)),
    "GPClassifier": ("dna", lambda: s.GPClassifier(spectrum(), inference="ep")),
    "GPClassifier-inducing": ("numbers", lambda: s.GPClassifier(n_inducing=3)),
    "FeatureMap": ("dna", lambda: s.FeatureMap(spectrum(match="min"))),
    "FeatureSVC": ("dna", lambda: s.FeatureSVC(spectrum())),
    "FeatureSVR": ("numbers", lambda: s.FeatureSVR(s.RBFKernel(), 4)),
    "Nystroem": ("dna", lambda: s.Nystroem(spectrum(), 3)),
    "GramTransformer": ("numbers", s.GramTransformer),
    "precomputed": ("matrix", lambda: s.KernelSVC("precomputed")),
    "frames": ("frames", lambda: s.KernelSVR(s.FisherKernel(s.GaussianHMM(2, n_iter=3, tol=0)))),
    "pipeline": ("numbers", lambda: make_pipeline(StandardScaler(), s.KernelSVR(Matern()))),
}


def fitted(name):
    kind, make = EXAMPLES[name]
    example = make()
    return example.fit(ITEMS[kind][:6], CLASSES if is_classifier(example) else VALUES)


def answers(name, example):
    """Numbers that depend on all of the example's state."""
    X = ITEMS[EXAMPLES[name][0]]
    if isinstance(example, s.Kernel):
        return example(X, X[:3])
    if isinstance(example, s.GPRegressor):
        return np.array(example.predict(X, return_std=True))
    methods = ("fisher_scores", "predict_proba", "decision_function", "transform", "predict")
    found = next(getattr(example, method) for method in methods if hasattr(example, method))(X)
    return found.toarray() if hasattr(found, "toarray") else found


if __name__ == "__main__":
    SAVED.mkdir(exist_ok=True)
    for name in EXAMPLES:
        if not (path := SAVED / f"{name}.model").exists():
            s.save(example := fitted(name), path, notes={"answers": answers(name, example).tolist()})
