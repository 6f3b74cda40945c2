"""Pictures of a kernel matrix."""

from typing import Any

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform
from sklearn.decomposition import KernelPCA
from sklearn.utils import check_array

from strucker.models.base import squared_distances
from strucker.plot.style import LITERAL, MAX_CLASSES, axes, color_bar, legend, one_each, palette, plain


def gram(K: Any, labels: Any = None, *, ax: Any = None) -> Any:
    """A heat map of K, ordered by class and, within a class or without labels, by hierarchical clustering.

    The colours span the 1st to the 99th percentile off the diagonal, which would otherwise drown the rest.

    Parameters
    ----------
    K : square array
    labels : a class for each item, optional
    ax : matplotlib axes, optional
    """
    K = _square(K)
    labels = np.zeros(len(K)) if labels is None else one_each("labels", labels, len(K), "items")
    classes, numbers, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    members = (np.flatnonzero(numbers == number) for number in range(len(classes)))
    order = np.concatenate([rows[_clustered(K[np.ix_(rows, rows)])] for rows in members])
    low, high = np.percentile(squareform(K, checks=False) if len(K) > 1 else K, [1, 99])
    ax = axes(ax, 5.2)
    limits = {"vmin": low, "vmax": high} if low < high else {}
    color_bar(ax, ax.imshow(K[np.ix_(order, order)], cmap="magma_r", **limits), "Kernel value")
    ax.spines[:].set_visible(False)
    ax.set(xticks=[], yticks=[])
    if 1 < len(classes) <= MAX_CLASSES:
        ends, names = np.cumsum(sizes) - 0.5, [plain(name, 20) for name in classes]
        for end in ends[:-1]:
            ax.axhline(end, color="white", linewidth=1.5)
            ax.axvline(end, color="white", linewidth=1.5)
        ax.set_xticks(ends - sizes / 2, names, rotation=90 * (sum(map(len, names)) > 35), **LITERAL)
        ax.set_yticks(ends - sizes / 2, names, **LITERAL)
        ax.tick_params(length=0)
    else:
        ax.set_xlabel(f"{len(K):,} items, similar ones together")
    return ax


def kernel_pca(K: Any, y: Any = None, *, ax: Any = None) -> Any:
    """The items on the first two principal axes of K.

    Parameters
    ----------
    K : square array
    y : a class or a number for each item, optional
        Colours the items: by value if it holds floats or many integers, and else by class.
    ax : matplotlib axes, optional
    """
    K = _square(K)
    y = np.zeros(len(K), int) if y is None else one_each("y", y, len(K), "items")
    points = np.zeros((len(K), 2))
    total = K.trace() - K.sum() / len(K)
    if total > 1e-12 * abs(K.trace()):
        points[:] = KernelPCA(2, kernel="precomputed", random_state=0).fit_transform(K)
    ax, dots = axes(ax, 5), {"s": np.clip(6000 / len(K), 3, 30), "linewidths": 0, "alpha": 0.8}
    classes, numbers = np.unique(y, return_inverse=True)
    if y.dtype.kind in "fiu" and len(classes) > (2 if y.dtype.kind == "f" else MAX_CLASSES):
        color_bar(ax, ax.scatter(*points.T, c=y, cmap="viridis", **dots), "Target")
    else:
        colors = np.asarray(palette(len(classes)))
        ax.scatter(*points.T, c=colors[numbers], **dots)
        if len(classes) > 1:
            marks = [ax.plot([], [], "o", color=color)[0] for color in colors]
            legend(ax, marks, map(plain, classes))
    for axis, (number, column) in zip((ax.xaxis, ax.yaxis), enumerate(points.T, 1), strict=True):
        axis.set_label_text(f"Component {number} ({column @ column / (total or 1):.1%} of the variance)")
    return ax


def _square(K: Any) -> np.ndarray:
    K = check_array(K, dtype=np.float64, input_name="K")
    if K.shape[0] != K.shape[1]:
        raise ValueError(f"K must be square, as kernel(X) is, but has shape {K.shape}.")
    return K


def _clustered(K: np.ndarray) -> np.ndarray:
    if len(K) < 3:
        return np.arange(len(K))
    squares = squared_distances(K.copy(), K.diagonal(), K.diagonal())
    return leaves_list(linkage(np.sqrt(squareform(squares, checks=False)), "ward"))
