"""A ready kernel for molecular properties."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from strucker.data.descriptors import MoleculeEncoder, columns_of
from strucker.data.vectors import Vectors
from strucker.kernels.algebra import WeightedSum
from strucker.kernels.base import Bounds, Kernel
from strucker.kernels.composite import Wrapper
from strucker.kernels.dot_product import LinearKernel
from strucker.kernels.graph.shortest_path import ShortestPathKernel
from strucker.kernels.graph.weisfeiler_lehman import WeisfeilerLehmanKernel
from strucker.kernels.vector import MaternKernel, RBFKernel


class MoleculeKernel(WeightedSum):
    """A weighted sum of graph and descriptor kernels, for SMILES strings and RDKit molecules.

    Some parts add up over atoms, as logP does; some compare whole structures; some compare descriptors.
    `fit` standardises the descriptors and divides each part by its mean self value. A Gaussian process
    then learns the weights, and leaves most at next to zero. `kernels` lists the parts.

    Parameters
    ----------
    weights : one number of at least 0 for each part, or None for equal weights that add up to 1
    weights_bounds : (low, high), "fixed" or None

    Examples
    --------
    >>> molecules = ["CCO", "CCCO", "c1ccccc1Cl"]
    >>> K = MoleculeKernel().fit(molecules)(molecules)
    >>> bool(K[0, 1] > K[0, 2]), round(float(K.diagonal().mean()), 9)
    (True, 1.0)
    """

    learns = True
    offset = 0.0
    requires_vector_input = False

    def __init__(self, weights: Any = None, *, weights_bounds: Bounds = None) -> None:
        self.weights = weights
        self.weights_bounds = weights_bounds

    @property
    def kernels(self) -> list[tuple[str, Kernel]]:
        return self.kernels_ if hasattr(self, "kernels_") else _recipe()

    def encoder(self) -> MoleculeEncoder:
        return MoleculeEncoder()

    def learn(self, X: Any, y: Any) -> None:
        if not len(X):
            raise ValueError("MoleculeKernel needs at least one training molecule, but X is empty.")
        self.kernels_ = _recipe()
        super().learn(X, y)
        self.sizes_ = self._sizes(X)

    def factors(self) -> np.ndarray:
        return self._weights() / self.sizes_

    def typical(self, name: str, X: Any) -> np.ndarray:
        return np.full(len(self.kernels), self._weights().mean() or 1)

    def set_params(self, **params: Any) -> Self:
        return BaseEstimator.set_params(self, **params)  # the parts are no parameters

    def _weights(self) -> np.ndarray:
        return super()._weights() / (len(self.kernels) if self.weights is None else 1)

    def __sklearn_is_fitted__(self) -> bool:
        return self._is_fitted


class OnDescriptors(Wrapper):
    """A vector kernel on some columns, standardised so that the rows lie at mean squared distance 1 from 0.

    `roots` first takes signed square roots, which tames the long tails of counts and areas.
    """

    learns = True

    def __init__(self, kernel: Kernel, columns: list[int], roots: bool = False) -> None:
        self.kernel = kernel
        self.columns = columns
        self.roots = roots

    def learn(self, X: Vectors, y: Any) -> None:
        chosen = self._chosen(X)
        self.center_, self.scale_ = chosen.values.mean(axis=0), chosen.typical_distance(per_feature=True)

    def batch_for(self, part: Kernel, X: Vectors) -> Vectors:
        def standardized() -> Vectors:
            return replace(X, values=(self._chosen(X).values - self.center_) / self.scale_)

        # A model's items come back with each query. For a few rows, the look-up would take longer.
        return X.cached(self, "standardized", standardized) if len(X) > 50 else standardized()

    def _chosen(self, X: Vectors) -> Vectors:
        # Rounded, since the order of the atoms moves the last digits, and that must not pass for variance.
        values = X.values.take(self.columns, axis=1).round(9)
        return replace(X, values=np.sign(values) * np.sqrt(np.abs(values)) if self.roots else values)

    def __sklearn_is_fitted__(self) -> bool:
        return self._is_fitted


def _recipe() -> list[tuple[str, Kernel]]:
    def subtrees(label: str, depth: int, match: str = "product", normalize: Any = None) -> Kernel:
        return WeisfeilerLehmanKernel(depth, node_label=label, match=match, normalize=normalize)

    def paths(label: str, normalize: Any = "tanimoto") -> Kernel:
        return ShortestPathKernel(node_label=label, match="min", normalize=normalize)

    def gaussian(*groups: str, width: float = 1.0) -> Kernel:
        return OnDescriptors(RBFKernel(width, "fixed"), columns_of(*groups), roots=True)

    def linear() -> Kernel:
        return OnDescriptors(LinearKernel(), columns_of("basic"))

    return [
        ("atoms", subtrees("label", 0)),
        ("roles", subtrees("role", 0)),
        ("groups", subtrees("label", 1)),
        ("element_groups", subtrees("element", 1)),
        ("shared_subtrees", subtrees("label", 3, "min")),
        ("shared_paths", paths("label", None)),
        ("minmax_subtrees", subtrees("element", 3, "min", "tanimoto")),
        ("minmax_paths", paths("element")),
        ("minmax_role_paths", paths("role")),
        ("linear", linear()),
        ("basic", OnDescriptors(MaternKernel(2.0, "fixed"), columns_of("basic", "ions"))),
        ("surface", gaussian("surface")),
        ("charges", gaussian("basic", "charges")),
        ("shape", gaussian("basic", "shape")),
        ("ions_by_subtrees", gaussian("ions") * subtrees("role", 2, "min", "tanimoto")),
        ("ions_by_linear", gaussian("ions") * linear()),
    ]
