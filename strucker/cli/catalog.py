"""The names that `--kernel` and `--model` take. A new kernel or model is one line here."""

from typing import NamedTuple

SEQUENCES = ("sequences", "molecules")  # SMILES can be read as text.
GRAPHS = ("graphs", "molecules")
NUMBERS = ("numbers",)


class KernelEntry(NamedTuple):
    class_name: str
    kinds: tuple[str, ...]


class ModelEntry(NamedTuple):
    classes: str
    values: str


KERNELS = {
    "spectrum": KernelEntry("SpectrumKernel", SEQUENCES),
    "subsequence": KernelEntry("SubsequenceKernel", SEQUENCES),
    "substring": KernelEntry("SubstringKernel", SEQUENCES),
    "mismatch": KernelEntry("MismatchKernel", ("sequences",)),
    "gapped-kmer": KernelEntry("GappedKmerKernel", ("sequences",)),
    "weighted-degree": KernelEntry("WeightedDegreeKernel", SEQUENCES),
    "local-alignment": KernelEntry("LocalAlignmentKernel", ("sequences",)),
    "fisher": KernelEntry("FisherKernel", SEQUENCES),
    "wl": KernelEntry("WeisfeilerLehmanKernel", GRAPHS),
    "shortest-path": KernelEntry("ShortestPathKernel", GRAPHS),
    "random-walk": KernelEntry("RandomWalkKernel", GRAPHS),
    "marginalized": KernelEntry("MarginalizedKernel", GRAPHS),
    "laplacian": KernelEntry("LaplacianSpectrumKernel", GRAPHS),
    "propagation": KernelEntry("PropagationKernel", GRAPHS),
    "molecule": KernelEntry("MoleculeKernel", ("molecules",)),
    "rbf": KernelEntry("RBFKernel", NUMBERS),
    "linear": KernelEntry("LinearKernel", NUMBERS),
    "polynomial": KernelEntry("PolynomialKernel", NUMBERS),
    "matern": KernelEntry("MaternKernel", NUMBERS),
    "rational-quadratic": KernelEntry("RationalQuadraticKernel", NUMBERS),
    "periodic": KernelEntry("PeriodicKernel", NUMBERS),
    "tanimoto": KernelEntry("TanimotoKernel", NUMBERS),
}
WRAPPERS = {"radial": "Radial", "empirical-map": "EmpiricalMap"}
MODELS = {
    "svm": ModelEntry("KernelSVC", "KernelSVR"),
    "feature-svm": ModelEntry("FeatureSVC", "FeatureSVR"),
    "gp": ModelEntry("GPClassifier", "GPRegressor"),
    "ridge": ModelEntry("", "KernelRidge"),
    "nadaraya-watson": ModelEntry("NadarayaWatsonClassifier", "NadarayaWatsonRegressor"),
    "rbf-network": ModelEntry("RBFNetworkClassifier", "RBFNetworkRegressor"),
}


def known_name(given: str, table: dict[str, KernelEntry] | dict[str, ModelEntry], option: str) -> str:
    """The table's name for `given`, which may also be spelled like the class."""

    def plain(name: str) -> str:
        return name.lower().replace("-", "").replace("_", "").replace("kernel", "")

    for name, entry in table.items():
        if any(text and isinstance(text, str) and plain(text) == plain(given) for text in (name, *entry)):
            return name
    raise UsageError(f"{option} {given!r} is unknown. Choose among: {', '.join(table)}.")


class UsageError(ValueError):
    """The options are wrong, rather than the data."""
