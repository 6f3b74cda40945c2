"""logP and refractivity as sums over atoms (Wildman and Crippen 1999), for molecules of any size."""

import math
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from strucker.data.molecules import atoms_of, matches, rdkit

_MOST_MATCHES = 1000  # after which RDKit's own descriptors stop looking, and say nothing
# What a hydrogen adds, by what holds it. RDKit would repeat its slowest step on a copy with hydrogen atoms.
_HYDROGENS = {
    "C": (0.123, 1.057),
    "N": (0.2142, 0.9627),
    "O": (0.1125, 1.112),
    "acid": (0.298, 1.805),
    "alcohol": (-0.2677, 1.395),  # and any other element
}
_HYDROXYLS = {  # oxygens that count otherwise; the last match decides
    "acid": "[O;!H0;$(OC=[#6,#7,O,S]),$(O[O,S])]",
    "N": "[O;!H0;$(O[#7])]",
    "alcohol": "[O;!H0;!H1,$(O[CX4,c]),$(O[!#6;!#7;!#8;!#16])]",
}


def crippen(molecule: Any, labels: list[tuple]) -> tuple[float, float, list[float]]:
    """The two sums, and the surface area of the heavy atoms in bins of what each adds to either."""
    # Each pattern is an atom with some of its neighbours, which it matches in every order.
    is_large = sum(math.factorial(degree) for _, degree, *_ in labels) > _MOST_MATCHES
    logp, refractivity, areas = (_by_table if is_large else _by_rdkit)(molecule)
    holders = {atom: element for atom, (element, _, hydrogens, *_) in enumerate(labels) if hydrogens}
    if "O" in holders.values():
        holders |= {
            atom: kind for kind, smarts in _HYDROXYLS.items() for (atom,) in matches(molecule, smarts)
        }
    for atom, holder in holders.items():
        own_logp, own_refractivity = _HYDROGENS.get(holder, _HYDROGENS["alcohol"])
        logp += labels[atom][2] * own_logp
        refractivity += labels[atom][2] * own_refractivity
    return logp, refractivity, areas


def _by_rdkit(molecule: Any) -> tuple[float, float, list[float]]:
    calculate = rdkit("Chem.rdMolDescriptors")
    logp, refractivity = calculate.CalcCrippenDescriptors(molecule, includeHs=False)
    return logp, refractivity, calculate.SlogP_VSA_(molecule) + calculate.SMR_VSA_(molecule)


def _by_table(molecule: Any) -> tuple[float, float, list[float]]:
    terms, areas, surface = np.zeros((molecule.GetNumAtoms(), 2)), [], rdkit("Chem.MolSurf")
    for smarts, values in reversed(_atom_types()):  # the first type that matches decides
        terms[[atom for (atom,) in matches(molecule, f"[$({smarts})]")]] = values
    for column, bins in zip(terms.T.tolist(), (surface.logpBins, surface.mrBins), strict=True):
        for atom, value in zip(atoms_of(molecule), column, strict=True):
            atom.SetDoubleProp("term", value)
        areas += rdkit("Chem.rdMolDescriptors").CustomProp_VSA_(molecule, "term", bins)
    return terms[:, 0].sum(), terms[:, 1].sum(), areas


@cache
def _atom_types() -> list[tuple[str, list[float]]]:
    lines = Path(rdkit("Chem.Crippen").defaultPatternFileName).read_text().splitlines()
    rows = [line.split("\t") for line in lines if line[:1].isalpha()]
    return [(row[1], [float(cell or 0) for cell in row[2:4]]) for row in rows]
