"""What all pictures share."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from strucker._extras import require

# Okabe and Ito's colours, which stay distinct under colour blindness.
COLORS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442"]
GUIDE = {"color": "0.6", "linewidth": 0.8, "zorder": 0}
DIVERGING = "RdBu_r"  # red raises a value, and blue lowers it
MAX_CLASSES = 20
LITERAL: dict[str, Any] = {"usetex": False}  # for users' text, which TeX would run


def matplotlib(module: str = "") -> Any:
    return require(f"matplotlib.{module}".rstrip("."), extra="plot")


def axes(ax: Any, width: float = 4.6, height: float = 4.2) -> Any:
    if ax is None:
        ax = matplotlib("pyplot").subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(text: object, limit: int = 40) -> str:
    """Users' text as a label: short, on one line, and never read as a formula."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return (line if len(line) <= limit else line[: limit - 1] + "…").replace("$", r"\$")


def palette(count: int) -> Any:
    return (
        COLORS[:count] if count <= len(COLORS) else matplotlib().colormaps["turbo"](np.linspace(0, 1, count))
    )


def legend(ax: Any, handles: list[Any], labels: Iterable[str], **options: Any) -> None:
    if len(handles) <= MAX_CLASSES:
        box = ax.legend(handles, list(labels), fontsize="small", framealpha=0.8, edgecolor="none", **options)
        for text in box.get_texts():
            text.set(**LITERAL)


def signed_scale(values: np.ndarray) -> Any:
    """Colours for values of either sign, with white at 0."""
    largest = np.abs(values).max(initial=0) or 1
    return matplotlib("cm").ScalarMappable(matplotlib("colors").Normalize(-largest, largest), DIVERGING)


def color_bar(ax: Any, mappable: Any, label: str) -> None:
    bar = ax.figure.colorbar(mappable, ax=ax, label=label, shrink=0.75, aspect=25, pad=0.02)
    bar.outline.set_visible(False)


def one_each(name: str, values: Any, count: int, of: str, dtype: Any = None) -> np.ndarray:
    array = np.asarray(values, dtype)
    if array.shape != (count,):
        raise ValueError(f"{name} needs one value for each of the {count} {of}, but has shape {array.shape}.")
    return array


def contributions_of(source: Any, count: int, of: str) -> tuple[np.ndarray, str]:
    """The values of an `Explanation` or an array, and a label for their axis."""
    values = getattr(source, "contributions", source)
    if isinstance(values, list) and values and hasattr(values[0], "contributions"):
        raise ValueError("explain() gives a record for each item. Pass one of them, as in records[0].")
    if values is None:
        raise ValueError("This model's kernel gives no contributions to draw, only neighbors.")
    array, label = one_each("contributions", values, count, of, float), "Contribution"
    if not np.isfinite(array).all():
        raise ValueError("contributions must be finite numbers, but hold NaN or infinity.")
    if hasattr(source, "remainder"):  # or tiny values, at full colour, would seem to explain everything
        label += f"\n(remainder {source.remainder:.3g})"
    return array, label
