"""Pictures of what explains a molecule or a graph, and of a model's heaviest patterns."""

import io
from itertools import chain, islice
from typing import Any

import numpy as np

from strucker.data.molecules import as_molecule, rdkit
from strucker.plot.style import (
    COLORS,
    LITERAL,
    axes,
    color_bar,
    contributions_of,
    matplotlib,
    plain,
    signed_scale,
)

MAX_NODES = 400  # more take long to lay out, and show nothing


def molecule(item: Any, contributions: Any, *, ax: Any = None) -> Any:
    """A SMILES string or RDKit molecule. Red atoms raise the value, and blue ones lower it.

    Parameters
    ----------
    item : str or RDKit molecule
    contributions : Explanation, or a number for each heavy atom
    ax : matplotlib axes, optional
    """
    drawing, structure = rdkit("Chem.Draw.rdMolDraw2D"), as_molecule(item)
    rdkit().AssignStereochemistry(structure)
    structure.RemoveAllConformers()  # a flattened 3-D shape is hard to read
    values, label = contributions_of(contributions, structure.GetNumAtoms(), "heavy atoms")
    scale = signed_scale(values)
    pale = scale.cmap(np.linspace(0.2, 0.8, 255))  # so that black ink shows on them
    scale.set_cmap(matplotlib("colors").ListedColormap(pale))
    canvas = drawing.MolDraw2DCairo(-1, -1)
    options = canvas.drawOptions()
    options.useBWAtomPalette()
    options.scalingFactor = min(90, 700 / np.sqrt(len(values) + 1))
    options.bondLineWidth, options.maxFontSize, options.highlightRadius = 4, -1, 0.5
    options.atomHighlightsAreCircles = True
    colors = dict(enumerate(map(tuple, scale.to_rgba(values).tolist())))
    drawing.PrepareAndDrawMolecule(
        canvas, structure, highlightAtoms=list(colors), highlightAtomColors=colors, highlightBonds=[]
    )
    canvas.FinishDrawing()
    ax = axes(ax, 5.5, 3.6)
    image = matplotlib("image").imread(io.BytesIO(canvas.GetDrawingText()))
    height, width = np.array(image.shape[:2]) / 2
    ax.imshow(image, extent=(-width, width, -height, height))
    # A small molecule does not fill the axes.
    ax.set(xlim=np.multiply([-1, 1], max(width, 450)), ylim=np.multiply([-1, 1], max(height, 300)))
    ax.set_axis_off()
    color_bar(ax, scale, label)
    return ax


def graph(item: Any, contributions: Any, *, node_label: Any = "label", ax: Any = None) -> Any:
    """A networkx graph, with its nodes coloured as in `molecule`.

    Parameters
    ----------
    item : networkx graph
        Of more than 400 nodes, those nearest to the largest contribution are shown.
    contributions : Explanation, or a number for each node
    node_label : attribute name
        What to write on the nodes, if there are at most 60.
    ax : matplotlib axes, optional
    """
    import networkx as nx

    if not isinstance(item, nx.Graph):
        raise TypeError(f"plot.graph draws a networkx graph, not {type(item).__name__}. Convert it first.")
    values, label = contributions_of(contributions, len(item), "nodes")
    ax, scale = axes(ax, 5.5), signed_scale(values)
    if len(item) > MAX_NODES:
        ax.set_title(f"Part of {len(item):,} nodes, around the largest contribution", fontsize="small")
        item, values = _around_largest(item, values)
    layout = nx.kamada_kawai_layout if 1 < len(item) <= 200 and nx.is_connected(nx.Graph(item)) else None
    places = layout(nx.Graph(item), weight=None) if layout else nx.spring_layout(item, weight=None, seed=0)
    size = np.clip(8000 / max(len(item), 1), 10, 350)
    nx.draw_networkx_edges(item, places, ax=ax, edge_color="0.5", node_size=size)
    nx.draw_networkx_nodes(
        item, places, ax=ax, node_color=scale.to_rgba(values), node_size=size, edgecolors="0.5"
    )
    for (node, name), value in zip(item.nodes(node_label), values, strict=True):
        if name is not None and len(item) <= 60:
            ink = "white" if abs(value) > 0.6 * scale.norm.vmax else "black"
            ax.text(
                *places[node],
                plain(name, 6),
                color=ink,
                fontsize="x-small",
                ha="center",
                va="center",
                **LITERAL,
            )
    ax.set_axis_off()
    color_bar(ax, scale, label)
    return ax


def features(table: Any, *, ax: Any = None) -> Any:
    """A bar for each pattern.

    Parameters
    ----------
    table : DataFrame
        What `top_features` returns.
    ax : matplotlib axes, optional
    """
    ax, rows = axes(ax, 6, 1 + len(table) / 4.5), np.arange(len(table))
    ax.barh(rows, table["weight"], color=np.where(table["weight"] > 0, COLORS[1], COLORS[0]))
    ax.set_yticks(
        rows, [plain(name, 50) for name in table["feature"]], family="monospace", fontsize="small", **LITERAL
    )
    ax.set(ylim=(len(table) - 0.4, -0.6), xlabel="Added by one occurrence")
    ax.axvline(0, color="0.3", linewidth=0.8)
    return ax


def _around_largest(item: Any, values: np.ndarray) -> tuple[Any, np.ndarray]:
    import networkx as nx

    rows = {node: row for row, node in enumerate(item)}
    layers = nx.bfs_layers(item.to_undirected(as_view=True), [list(item)[np.abs(values).argmax()]])
    part = item.subgraph(islice(chain.from_iterable(layers), MAX_NODES)).copy()
    return part, values[[rows[node] for node in part]]
