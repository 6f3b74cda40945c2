"""What each single-letter change of a sequence would do."""

from typing import Any

import numpy as np
import pandas as pd

from strucker.data.joint import ColumnEncoder
from strucker.data.sequences import Sequences
from strucker.explanation.expansion import Expansion

_BATCH_LETTERS = 2**22


def mutation_effects(model: Any, sequence: Any, *, output: Any = None) -> pd.DataFrame:
    """The change in the decision value for each position, from 0, and each letter put there.

    Every mutant is predicted in full, so this is exact for any DNA or protein kernel.

    Parameters
    ----------
    model : a fitted model that `explain` takes
    sequence : str, bytes, Seq or SeqRecord
    output : class or int, optional
        As in `explain`.

    Returns
    -------
    DataFrame
        With a row for each position and a column for each letter.

    Examples
    --------
    The model is 1 for each AC, and -1 for each GT.

    >>> from strucker import KernelRidge, SpectrumKernel
    >>> model = KernelRidge(SpectrumKernel("dna", k=2, normalize=None), alpha=0).fit(["AC", "GT"], [1, -1])
    >>> mutation_effects(model, "AT")
                A    C    G    T
    position
    0         0.0  0.0 -1.0  0.0
    1         0.0  1.0  0.0  0.0
    """
    expansion = Expansion.of(model)
    encoder = expansion.model.items_.encoder
    if any(isinstance(part, ColumnEncoder) for part in getattr(encoder, "encoders", [encoder])):
        raise ValueError(
            "mutation_effects needs a model of plain sequences, but this one reads a table through OnColumn. "
            "Use explain() on a row, or predict a table with a row for each mutant."
        )
    original = expansion.queries([sequence])
    residues = [part for part in getattr(original, "parts", [original]) if getattr(part, "alphabet", None)]
    if not residues:
        raise ValueError(f"mutation_effects needs a DNA or protein kernel, not {expansion.model.kernel_!r}.")
    batch: Sequences = residues[0]
    alphabet: Any = batch.alphabet
    text = "".join(alphabet.symbols[code] for code in batch.letters)
    before, K = expansion.values(original)
    number = expansion.numbers_for(original, K, output)[0]
    changes = np.argwhere(batch.letters[:, None] != np.arange(alphabet.size))
    effects, size = np.zeros((len(text), alphabet.size)), _BATCH_LETTERS // (len(text) + 1) + 1
    for block in np.split(changes, range(size, len(changes), size)):
        mutants = [text[:at] + alphabet.letters[code] + text[at + 1 :] for at, code in block.tolist()]
        parts = expansion.model._parts(expansion.model._queries(mutants, lazy=True))
        values = np.concatenate([expansion.values(part)[0][:, number] for part in parts])
        effects[tuple(block.T)] = values - before[0, number]
    return pd.DataFrame(effects, pd.RangeIndex(len(text), name="position"), list(alphabet.letters))
