"""What is timed. Each interface takes a name and a number of items, and returns the call."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from sklearn.base import clone, is_classifier

import strucker as st
from benchmarks.sweep import items

Call = Callable[[], Any]
TRAINING_SIZE = 1000

# Under their names on the command line, with their default parameters.
KERNELS = {
    "spectrum": ("dna", st.SpectrumKernel("dna")),
    "subsequence": ("protein", st.SubsequenceKernel("protein")),
    "substring": ("protein", st.SubstringKernel("protein")),
    "mismatch": ("protein", st.MismatchKernel("protein")),
    "gapped-kmer": ("dna", st.GappedKmerKernel("dna")),
    "weighted-degree": ("dna", st.WeightedDegreeKernel("dna")),
    "local-alignment": ("protein", st.LocalAlignmentKernel("protein")),
    "fisher": ("dna", st.FisherKernel(st.CategoricalHMM("dna", 4, random_state=0))),
    "wl": ("graphs", st.WeisfeilerLehmanKernel()),
    "shortest-path": ("graphs", st.ShortestPathKernel()),
    "random-walk": ("graphs", st.RandomWalkKernel()),
    "marginalized": ("graphs", st.MarginalizedKernel()),
    "laplacian": ("graphs", st.LaplacianSpectrumKernel()),
    "propagation": ("graphs", st.PropagationKernel("attributes")),
    "molecule": ("molecules", st.MoleculeKernel()),
    "rbf": ("numbers", st.RBFKernel()),
    "matern": ("numbers", st.MaternKernel()),
    "rational-quadratic": ("numbers", st.RationalQuadraticKernel()),
    "periodic": ("numbers", st.PeriodicKernel()),
    "linear": ("numbers", st.LinearKernel()),
    "polynomial": ("numbers", st.PolynomialKernel()),
    "tanimoto": ("numbers", st.TanimotoKernel()),
}
SPECTRUM = st.SpectrumKernel("dna", k=5)
# Each with the options that choose it on the command line, if any do.
MODELS = {
    "KernelSVC": (st.KernelSVC(SPECTRUM), "svm"),
    "KernelSVR": (st.KernelSVR(SPECTRUM), "svm"),
    "KernelOneClassSVM": (st.KernelOneClassSVM(SPECTRUM), None),
    "FeatureSVC": (st.FeatureSVC(SPECTRUM), "feature-svm"),
    "FeatureSVR": (st.FeatureSVR(SPECTRUM), "feature-svm"),
    "KernelRidge": (st.KernelRidge(SPECTRUM), "ridge"),
    "GPRegressor": (st.GPRegressor(SPECTRUM), "gp"),
    "GPRegressor, 500 inducing": (st.GPRegressor(SPECTRUM, n_inducing=500), "gp --param n_inducing=500"),
    "GPClassifier": (st.GPClassifier(SPECTRUM), "gp"),
    "GPClassifier, 500 inducing": (st.GPClassifier(SPECTRUM, n_inducing=500), "gp --param n_inducing=500"),
    "NadarayaWatsonRegressor": (st.NadarayaWatsonRegressor(SPECTRUM), "nadaraya-watson"),
    "NadarayaWatsonClassifier": (st.NadarayaWatsonClassifier(SPECTRUM), "nadaraya-watson"),
    "RBFNetworkRegressor": (st.RBFNetworkRegressor(SPECTRUM), "rbf-network"),
    "RBFNetworkClassifier": (st.RBFNetworkClassifier(SPECTRUM), "rbf-network"),
    "KernelSearchCV, three values of C": (
        st.KernelSearchCV(st.KernelSVC(SPECTRUM), {"C": [0.1, 1, 10]}),
        None,
    ),
    "Nystroem, 500 components": (st.Nystroem(SPECTRUM, 500), None),
    "FeatureMap": (st.FeatureMap(SPECTRUM), None),
    "GramTransformer": (st.GramTransformer(SPECTRUM), None),
}
_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)


def square(name: str, n: int) -> Call:
    kernel, X = _fitted(name).kernel_, items.make(KERNELS[name][0], n).X
    return lambda: kernel(X)


def one_against_many(name: str, n: int) -> Call:
    kind = KERNELS[name][0]
    kernel, query, X = _fitted(name).kernel_, items.make(kind, 1, seed=2).X, items.make(kind, n).X
    return lambda: kernel(query, X)


def fit(name: str, n: int) -> Call | None:
    model, training = MODELS[name][0], items.make("dna", n)
    if n == 1:
        return None
    return lambda: clone(model).fit(training.X, _targets(model, training))


def predict(name: str, n: int) -> Call:
    model, X = _fitted(name), items.make(KERNELS[name][0] if name in KERNELS else "dna", n).X
    method = model.predict if hasattr(model, "predict") else model.transform
    method(X[:1])  # the first query prepares the model for all later ones
    return lambda: method(X)


def gram_command(name: str, n: int) -> Call:
    kind = KERNELS[name][0]
    chosen = items.make(kind, n)
    options = {"graphs": [], "molecules": ["--target=y"], "numbers": ["--target=y"]}
    reading = options.get(kind, ["--target=y", f"--alphabet={kind}"])
    path = chosen.write(SCRATCH, chosen.classes)
    # Deleting the last matrix takes seconds, and one whose run was stopped would be in the way.
    (SCRATCH / "K.npy").unlink(missing_ok=True)
    shutil.rmtree(SCRATCH / "K.npy.partial", ignore_errors=True)
    return _command("gram", path, *reading, f"--kernel={name}", "-o", SCRATCH / "K.npy")


def train_command(name: str, n: int) -> Call | None:
    model, options = MODELS[name]
    if options is None or n == 1:
        return None
    training = items.make("dna", n)
    path = training.write(SCRATCH, _targets(model, training))
    method = f"--target=y --kernel=spectrum --param=k=5 --model {options}".split()
    return _command("train", path, *method, "-o", SCRATCH / "model")


def predict_command(name: str, n: int) -> Call | None:
    if (train := train_command(name, TRAINING_SIZE)) is None:
        return None
    if n == 1:  # the first size, after which the file is there
        train()
    queries = items.make("dna", n)
    path = queries.write(SCRATCH, queries.classes)
    return _command("predict", SCRATCH / "model", path, "-o", SCRATCH / "predictions.csv")


@cache
def _fitted(name: str) -> Any:
    kind, model = (
        (KERNELS[name][0], st.KernelSVC(KERNELS[name][1])) if name in KERNELS else ("dna", MODELS[name][0])
    )
    training = items.make(kind, TRAINING_SIZE, seed=1)
    return clone(model).fit(training.X, _targets(model, training))


def _targets(model: Any, training: items.Items) -> Any:
    return training.classes if is_classifier(model) else training.values / training.values.std().clip(1e-3)


def _command(*arguments: Any) -> Call:
    return lambda: subprocess.run([sys.executable, "-m", "strucker", *arguments, "--quiet"], check=True)
