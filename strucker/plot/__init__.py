"""Pictures. Each function draws on the matplotlib axes `ax`, or on new ones, and returns them."""

from strucker.plot.items import features, graph, molecule
from strucker.plot.matrices import gram, kernel_pca
from strucker.plot.scores import calibration, predictions, roc
from strucker.plot.sequences import logo, mutations

__all__ = [
    "calibration",
    "features",
    "gram",
    "graph",
    "kernel_pca",
    "logo",
    "molecule",
    "mutations",
    "predictions",
    "roc",
]
