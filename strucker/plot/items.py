"""Pictures of explanations."""

import io
from typing import Any

import numpy as np

from strucker._extras import require
from strucker.data.molecules import as_molecule, rdkit
from strucker.plot.style import COLORS, axes, color_bar, matplotlib, one_each, plain, signed_scale

MAX_LETTERS = 1000  # in one logo
_BASES = {"A": COLORS[2], "C": COLORS[0], "G": COLORS[4], "T": COLORS[1], "U": COLORS[1]}
_CHEMISTRY = {"GSTYC": COLORS[2], "QN": COLORS[3], "KRH": COLORS[0], "DE": COLORS[1], "AVLIPWFM": "#333333"}
_RESIDUES = {letter: color for letters, color in _CHEMISTRY.items() for letter in letters}


def logo(sequence: Any, contributions: Any, *, span: tuple[int, int] | None = None, ax: Any = None) -> Any:
    """Each letter as tall as its contribution, and upside down if that is negative.

    `contributions` is an `Explanation` or its array. `span` is the first position to show, from 0, and the
    one after the last. At most 1,000 letters fit.
    """
    import pandas as pd

    logomaker, values = require("logomaker", extra="plot"), _values(contributions)
    text = sequence.decode() if isinstance(sequence, bytes) else str(getattr(sequence, "seq", sequence))
    text = text if len(text) == len(values) else text.strip()
    one_each("contributions", values, len(text), "letters")
    positions = range(len(text))[slice(*span or (None,))]
    if len(positions) > MAX_LETTERS:
        raise ValueError(f"A logo has room for {MAX_LETTERS:,} letters. Choose some with span=(start, stop).")
    ax = axes(ax, np.clip(len(positions) / 6, 5, 14), 2.2)
    ax.set(xlabel="Position", ylabel="Contribution")
    shown = {at: _glyph(text[at]) for at in positions}
    if values[positions].any():  # logomaker warns of an axis without height
        letters = sorted(set(shown.values()))
        colors = _BASES if set(letters) <= {*_BASES, "N"} else _RESIDUES
        heights = pd.DataFrame(
            {c: [values[at] * (shown[at] == c) for at in positions] for c in letters}, positions
        )
        logomaker.Logo(
            heights,
            ax=ax,
            color_scheme={letter: colors.get(letter, "gray") for letter in letters},
            font_name="DejaVu Sans",
            baseline_width=0.5,
        )
    elif shown:
        ax.set_xlim(positions[0] - 0.5, positions[-1] + 0.5)
    ax.xaxis.get_major_locator().set_params(integer=True)
    return ax


def mutations(effects: Any, *, ax: Any = None) -> Any:
    """A heat map of what `mutation_effects` returns, or of a slice of its rows."""
    if effects.empty:
        raise ValueError("The table of effects is empty. Pass at least one position and one letter.")
    ax = axes(ax, np.clip(len(effects) / 6, 5, 14), 1.2 + len(effects.columns) / 6)
    scale = signed_scale(effects.to_numpy())
    extent = effects.index[0] - 0.5, effects.index[-1] + 0.5, len(effects.columns) - 0.5, -0.5
    ax.imshow(
        effects.T, cmap=scale.cmap, norm=scale.norm, extent=extent, aspect="auto", interpolation="nearest"
    )
    ax.set_yticks(range(len(effects.columns)), effects.columns)
    ax.set(xlabel="Position", ylabel="New letter")
    ax.xaxis.get_major_locator().set_params(integer=True)
    color_bar(ax, scale, "Change")
    return ax


def molecule(item: Any, contributions: Any, *, ax: Any = None) -> Any:
    """A SMILES string or RDKit molecule. Red atoms raise the value, and blue ones lower it."""
    drawing, structure = rdkit("Chem.Draw.rdMolDraw2D"), as_molecule(item)
    rdkit().AssignStereochemistry(structure)
    structure.RemoveAllConformers()  # a flattened 3-D shape is hard to read
    values = one_each("contributions", _values(contributions), structure.GetNumAtoms(), "heavy atoms")
    scale = signed_scale(values)
    scale.set_cmap(
        matplotlib("colors").ListedColormap(scale.cmap(np.linspace(0.2, 0.8, 255)))
    )  # for black ink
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
    color_bar(ax, scale, "Contribution")
    return ax


def graph(item: Any, contributions: Any, *, node_label: Any = "label", ax: Any = None) -> Any:
    """A networkx graph, with its nodes coloured as in `molecule`."""
    import networkx as nx

    if not isinstance(item, nx.Graph):
        raise TypeError(f"plot.graph draws a networkx graph, not {type(item).__name__}. Convert it first.")
    values = one_each("contributions", _values(contributions), len(item), "nodes")
    ax, scale = axes(ax, 5.5), signed_scale(values)
    layout = nx.kamada_kawai_layout if 1 < len(item) <= 200 and nx.is_connected(nx.Graph(item)) else None
    places = layout(nx.Graph(item), weight=None) if layout else nx.spring_layout(item, weight=None, seed=0)
    size = np.clip(8000 / max(len(item), 1), 10, 350)
    nx.draw_networkx_edges(item, places, ax=ax, edge_color="0.5", node_size=size)
    nx.draw_networkx_nodes(
        item, places, ax=ax, node_color=scale.to_rgba(values), node_size=size, edgecolors="0.5"
    )
    for (node, label), value in zip(item.nodes(node_label), values, strict=True):
        if label is not None and len(item) <= 60:
            ink = "white" if abs(value) > 0.6 * scale.norm.vmax else "black"
            ax.text(*places[node], plain(label, 6), color=ink, fontsize="x-small", ha="center", va="center")
    ax.set_axis_off()
    color_bar(ax, scale, "Contribution")
    return ax


def features(table: Any, *, ax: Any = None) -> Any:
    """A bar for each row of what `top_features` returns."""
    ax, rows = axes(ax, 6, 1 + len(table) / 4.5), np.arange(len(table))
    ax.barh(rows, table["weight"], color=np.where(table["weight"] > 0, COLORS[1], COLORS[0]))
    ax.set_yticks(rows, [plain(name, 50) for name in table["feature"]], family="monospace", fontsize="small")
    ax.set(ylim=(len(table) - 0.4, -0.6), xlabel="Added by one occurrence")
    ax.axvline(0, color="0.3", linewidth=0.8)
    return ax


def _values(contributions: Any) -> np.ndarray:
    values = getattr(contributions, "contributions", contributions)
    if isinstance(values, list) and values and hasattr(values[0], "contributions"):
        raise ValueError("explain() gives a record for each item. Pass one of them, as in records[0].")
    if values is None:
        raise ValueError("This model's kernel gives no contributions to draw, only neighbors.")
    return np.asarray(values, float)


def _glyph(letter: str) -> str:
    """logomaker cannot stretch a character that has no outline."""
    return letter.upper() if "!" <= letter <= "~" and letter != "$" else "_" if letter.isspace() else "?"
