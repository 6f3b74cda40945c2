"""Pictures of what explains a sequence."""

from typing import Any

import numpy as np

from strucker._extras import require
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

MAX_LETTERS = 1000  # in one logo
_BASES = {"A": COLORS[2], "C": COLORS[0], "G": COLORS[4], "T": COLORS[1], "U": COLORS[1]}
_CHEMISTRY = {"GSTYC": COLORS[2], "QN": COLORS[3], "KRH": COLORS[0], "DE": COLORS[1], "AVLIPWFM": "#333333"}
_RESIDUES = {letter: color for letters, color in _CHEMISTRY.items() for letter in letters}


def logo(sequence: Any, contributions: Any, *, span: tuple[int, int] | None = None, ax: Any = None) -> Any:
    """Each letter as tall as its contribution, and upside down if that is negative. Tokens get bars.

    Parameters
    ----------
    sequence : str, bytes, Seq, SeqRecord or list of tokens
    contributions : Explanation, or a number for each letter or token
    span : (int, int), optional
        The first position to show, from 0, and the one after the last. At most 1,000 fit.
    ax : matplotlib axes, optional
    """
    symbols = _symbols(sequence)
    if isinstance(symbols, str) and np.size(getattr(contributions, "contributions", contributions)) != len(
        symbols
    ):
        symbols = symbols.strip()  # as DNA and protein kernels do
    values, label = contributions_of(
        contributions, len(symbols), "letters" if isinstance(symbols, str) else "tokens"
    )
    shown = slice(*span or (None,))
    positions = range(len(symbols))[shown]
    if len(positions) > MAX_LETTERS:
        raise ValueError(f"A logo has room for {MAX_LETTERS:,} letters. Choose some with span=(start, stop).")
    if isinstance(symbols, str):
        ax = axes(ax, np.clip(len(positions) / 6, 5, 14), 2.2)
        _draw_letters(ax, positions, list(map(_glyph, symbols[shown])), values[shown])
    else:
        ax = axes(ax, np.clip(len(positions) / 5, 5, 40), 3.2)
        ax.bar(positions, values[shown], color=np.where(values[shown] > 0, COLORS[1], COLORS[0]))
        names = [plain(token, 16) for token in symbols[shown]]
        ax.set_xticks(positions, names, rotation=90, fontsize="small", **LITERAL)
    ax.axhline(0, color="black", linewidth=0.5)
    ax.set_ylabel(label)
    if positions:
        ax.set_xlim(positions[0] - 0.5, positions[-1] + 0.5)
    return ax


def mutations(effects: Any, *, ax: Any = None) -> Any:
    """A heat map of positions by new letters.

    Parameters
    ----------
    effects : DataFrame
        What `mutation_effects` returns, or some of its rows. Positions left out between them stay blank.
    ax : matplotlib axes, optional
    """
    if effects.empty:
        raise ValueError("The table of effects is empty. Pass at least one position and one letter.")
    scale = signed_scale(effects.to_numpy())
    effects = effects.reindex(range(effects.index.min(), effects.index.max() + 1))
    ax = axes(ax, np.clip(len(effects) / 6, 5, 14), 1.2 + len(effects.columns) / 6)
    extent = effects.index[0] - 0.5, effects.index[-1] + 0.5, len(effects.columns) - 0.5, -0.5
    ax.imshow(
        effects.T, cmap=scale.cmap, norm=scale.norm, extent=extent, aspect="auto", interpolation="nearest"
    )
    ax.set_yticks(range(len(effects.columns)), list(map(plain, effects.columns)), **LITERAL)
    ax.set(xlabel="Position", ylabel="New letter")
    ax.xaxis.get_major_locator().set_params(integer=True)
    color_bar(ax, scale, "Change")
    return ax


def _symbols(sequence: Any) -> str | list[Any]:
    sequence = getattr(sequence, "seq", sequence)
    if isinstance(sequence, bytes | bytearray):
        return sequence.decode()
    return str(sequence) if hasattr(sequence, "upper") else list(sequence)


def _draw_letters(ax: Any, positions: range, letters: list[str], heights: np.ndarray) -> None:
    """logomaker takes milliseconds for a glyph, so it makes each only once, to be stretched here."""
    Glyph, shapes = require("logomaker", extra="plot").Glyph, {}
    for letter in set(letters):
        patch = Glyph(0, letter, 0, 1, ax=ax, font_name="DejaVu Sans").patch
        shapes[letter] = patch.get_path()
        patch.remove()
    Path, palette = matplotlib("path").Path, _BASES if set(letters) <= {*_BASES, "N"} else _RESIDUES
    paths = [
        Path(shapes[letter].vertices * (1, height) + (position, 0), shapes[letter].codes)
        for position, letter, height in zip(positions, letters, heights, strict=True)
    ]
    colors = [palette.get(letter, "gray") for letter in letters]
    ax.add_collection(matplotlib("collections").PathCollection(paths, facecolors=colors, linewidths=0), False)
    if heights.any():
        ax.set_ylim(1.05 * heights.min(initial=0), 1.05 * heights.max(initial=0))
    ax.set_xlabel("Position")
    ax.xaxis.get_major_locator().set_params(integer=True)


def _glyph(letter: str) -> str:
    """A character that has no outline cannot be stretched."""
    has_outline = letter.isalnum() or ("!" <= letter <= "~" and letter != "$")
    return letter.upper() if has_outline else "_" if letter.isspace() else "?"
