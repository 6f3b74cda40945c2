"""What is tried when the user names no kernel or model."""

from typing import Any

import numpy as np

from strucker.cli.catalog import UsageError
from strucker.cli.problem import Problem

Parameters = dict[str, Any]
Recipe = tuple[str, Parameters]

PLAIN_KERNELS = {"molecules": "wl", "graphs": "wl", "numbers": "rbf"}  # Strings get the spectrum.
PENALTIES = (1, 10, 100)
#: Kernels that cost the product of two lengths are tried up to this many letters in all: some seconds.
MOST_LETTERS = {"gapped-kmer": 3_000_000, "local-alignment": 300_000}
MOST_LENGTH_SCALES = 50
MIN_MAX = {"match": "min", "normalize": "tanimoto"}


def strong_kernels(problem: Problem, task: str, is_gp: bool) -> list[Recipe]:
    """A few kernels that do well on such data. The first wins a tie, or where there is too little data."""
    if problem.subject == "numbers":
        width = problem.data.X.shape[1]
        if is_gp:
            start = {"length_scale": [1.0] * width} if 1 < width <= MOST_LENGTH_SCALES else {}
            return [("matern", {"nu": 2.5, **start})]
        scales = [round(factor * width**0.5, 3) for factor in (1, 3, 0.3)]
        return [("rbf", {"length_scale": scale}) for scale in scales]
    if problem.subject == "molecules":
        subtrees = [("wl", {"n_iter": n_iter, **MIN_MAX}) for n_iter in (2, 1, 4)]
        return [("molecule", {})] if task == "regression" else subtrees
    if problem.subject == "graphs":
        return _graph_kernels(problem)
    recipes = _string_kernels(problem, is_gp)
    if np.mean(problem.lengths == np.median(problem.lengths)) > 0.9:  # They may be aligned.
        recipes.append(("weighted-degree", {"degree": 3}))
    return [recipe for recipe in recipes if problem.lengths.sum() <= MOST_LETTERS.get(recipe[0], np.inf)]


def with_features(recipes: list[Recipe], n_items: int) -> list[Recipe]:
    """Those with few enough explicit features to list, and under a normalisation that keeps them."""
    from strucker.models.feature_svm import MAX_EXACT_ITEMS  # `gram` does without the models.

    listed = ("spectrum", "weighted-degree", "wl", "shortest-path", "propagation")
    recipes = [("wl", {"n_iter": 2, **MIN_MAX}) if recipe[0] == "molecule" else recipe for recipe in recipes]
    found = [(name, own | {"normalize": "cosine"}) for name, own in recipes if name in listed]
    if not found and n_items > MAX_EXACT_ITEMS:
        raise UsageError("For so many numbers, add --param n_components=1000, or --kernel linear.")
    return found or recipes


def _string_kernels(problem: Problem, is_gp: bool) -> list[Recipe]:
    if problem.subject == "text":
        return [("spectrum", {"k": k, "min_k": 1, **MIN_MAX}) for k in (5, 3)]
    if problem.subject == "protein":
        alignment = "substring" if is_gp else "local-alignment"
        return [("spectrum", {"k": 3, "min_k": 1}), ("mismatch", {}), (alignment, {})]
    motifs = {"length": 11, "k": 7, "max_mismatches": 3, "reverse_complement": True}
    if is_gp:  # A cut-off makes the matrix slightly indefinite, which a GP refuses.
        motifs = {"length": 10, "k": 6, "reverse_complement": True}
    return [
        *[("gapped-kmer", motifs)] * bool(np.median(problem.lengths) >= 20),
        ("spectrum", {"k": 5, "min_k": 1}),
        ("spectrum", {"k": 8, "min_k": 6, "reverse_complement": True}),
    ]


def _graph_kernels(problem: Problem) -> list[Recipe]:
    recipes: list[Recipe] = [("wl", {"n_iter": n_iter, **MIN_MAX}) for n_iter in (3, 1, 6)]
    if np.square(problem.lengths, dtype=float).sum() < 1e8:
        recipes.append(("shortest-path", MIN_MAX))
    return recipes + [("propagation", {})] * bool(problem.settings["node_attributes"])
