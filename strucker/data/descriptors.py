"""Molecules as graphs under several labels and as rows of RDKit descriptors, from one parse."""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from strucker.data.batch import Encoder, ItemError
from strucker.data.graph_attributes import LabelColumn
from strucker.data.graph_inputs import FlatGraph
from strucker.data.graphs import GraphBuilder, GraphEncoder, Graphs
from strucker.data.joint import Joint
from strucker.data.molecules import (
    as_molecule,
    atoms_and_bonds,
    atoms_of,
    encode_in_parts,
    is_molecule,
    rdkit,
)
from strucker.data.vectors import VectorEncoder, Vectors

# An atom's "role" has a bit for each of these. Bases and acids are those charged near pH 7.
_ROLES = {
    "donor": "[#7,#8,#16;!H0]",
    "acceptor": "[#8,#7&X1,#7&X2]",
    "aromatic": "a",
    "halogen": "[F,Cl,Br,I]",
    "base": "[#7;$([+;!$(*~[-])]),$([NX3;!$(N-[!C]);!$(N-C=,#*)]),$(N=C-N)]",
    "acid": "[$([C,S,P](=O)-[O;H1,-1]),$(c1nnnn1)]",
}
_COUNTS = {
    "basic": ["CalcTPSA", "CalcExactMolWt", "CalcNumRotatableBonds", "CalcFractionCSP3", "CalcNumRings"],
    "shape": [
        "CalcNumAromaticRings",
        "CalcNumAliphaticRings",
        "CalcNumAromaticHeterocycles",
        "CalcNumHeteroatoms",
        "CalcNumLipinskiHBD",
        "CalcNumLipinskiHBA",
        "CalcLabuteASA",
        "CalcHallKierAlpha",
        "CalcKappa1",
    ],
}
_GROUP_SIZES = {"basic": 9, "ions": 3, "shape": 10, "charges": 5, "surface": 36}
# What a hydrogen adds to logP and refractivity, by what holds it (Wildman and Crippen 1999).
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


def columns_of(*groups: str) -> list[int]:
    """Where groups of descriptors lie in a molecule's row."""
    owners = np.repeat(list(_GROUP_SIZES), list(_GROUP_SIZES.values()))
    return np.flatnonzero(np.isin(owners, groups)).tolist()


@dataclass(frozen=True)
class MoleculeEncoder(Encoder):
    """Its batch has a part for vector kernels, and for graph kernels on "label", "element" or "role"."""

    def is_item(self, X: object) -> bool:
        return super().is_item(X) or is_molecule(X)

    def encode(self, items: list[Any]) -> Joint:
        return encode_in_parts(self._encode, items)

    def _encode(self, items: list[Any]) -> Joint:
        builder, rows = GraphBuilder(GraphEncoder()), np.empty((len(items), sum(_GROUP_SIZES.values())))
        elements, role_codes = LabelColumn("node", "element", builder.codes), list[int]()
        for index, item in enumerate(items):
            molecule = _parse(index, item)
            atoms = atoms_of(molecule)
            graph = FlatGraph(*atoms_and_bonds(molecule, atoms))
            roles, n_with_role = _roles(molecule)
            builder.add(graph)
            elements.add(graph.nodes)
            role_codes += map(builder.codes.__getitem__, roles)
            rows[index] = _descriptors(molecule, atoms, graph, n_with_role)
        graphs = _relabelled(builder.batch(), element=elements.values(), role=np.array(role_codes, np.uint64))
        return Joint(self, (*graphs, Vectors(VectorEncoder(), rows)))


def _parse(index: int, item: Any) -> Any:
    if not (isinstance(item, str) or is_molecule(item)):
        raise ItemError(index, f"expected a SMILES string or an RDKit molecule, not {type(item).__name__}.")
    try:
        return as_molecule(item)
    except (ValueError, RuntimeError) as error:
        raise ItemError(index, str(error)) from None


def _relabelled(X: Graphs, **node_labels: np.ndarray) -> list[Graphs]:
    """The graphs under their own labels and each of these, with and without the bond types."""
    edge_labels = {"label": X.edge_labels, None: np.zeros_like(X.edge_labels)}
    return [
        replace(X, encoder=GraphEncoder(node, edge), node_labels=nodes, edge_labels=edges)
        for node, nodes in {"label": X.node_labels, **node_labels}.items()
        for edge, edges in edge_labels.items()
    ]


def _matches(molecule: Any, smarts: str) -> list[int]:
    """The atoms that match a pattern of one atom."""
    found = molecule.GetSubstructMatches(_pattern(smarts), uniquify=False, maxMatches=molecule.GetNumAtoms())
    return [atom for (atom,) in found]


@cache
def _pattern(smarts: str) -> Any:
    return rdkit().MolFromSmarts(smarts)


def _roles(molecule: Any) -> tuple[list[int], dict[str, int]]:
    """Each atom's role, and how many atoms have each part of one."""
    roles, counts = [0] * molecule.GetNumAtoms(), {}
    for bit, (name, smarts) in enumerate(_ROLES.items()):
        counts[name] = len(atoms := _matches(molecule, smarts))
        for atom in atoms:
            roles[atom] |= 1 << bit
    return roles, counts


def _descriptors(molecule: Any, atoms: list[Any], graph: FlatGraph, n_atoms: dict[str, int]) -> list[float]:
    calculate, labels = rdkit("Chem.rdMolDescriptors"), [node["label"] for node in graph.nodes]
    basic, shape = ([getattr(calculate, name)(molecule) for name in names] for names in _COUNTS.values())
    basic += [*_crippen(molecule, labels), n_atoms["donor"], n_atoms["acceptor"]]
    ions = [n_atoms["base"], n_atoms["acid"], n_atoms["halogen"]]
    shape.append(_kappa2(molecule, graph.degrees))
    surface = [*calculate.SlogP_VSA_(molecule), *calculate.SMR_VSA_(molecule), *calculate.PEOE_VSA_(molecule)]
    return [*basic, *ions, *shape, *_charges(molecule, atoms, labels), *surface]


def _crippen(molecule: Any, labels: list[tuple]) -> tuple[float, float]:
    """logP and refractivity. To add the hydrogens, RDKit would repeat its slowest step on a larger copy."""
    logp, refractivity = rdkit("Chem.rdMolDescriptors").CalcCrippenDescriptors(molecule, includeHs=False)
    holders = {atom: element for atom, (element, _, hydrogens, *_) in enumerate(labels) if hydrogens}
    if "O" in holders.values():
        holders |= {atom: kind for kind, smarts in _HYDROXYLS.items() for atom in _matches(molecule, smarts)}
    for atom, holder in holders.items():
        own_logp, own_refractivity = _HYDROGENS.get(holder, _HYDROGENS["alcohol"])
        logp += labels[atom][2] * own_logp
        refractivity += labels[atom][2] * own_refractivity
    return logp, refractivity


def _kappa2(molecule: Any, degrees: np.ndarray) -> float:
    """Kier's second shape index. RDKit would list all paths of two bonds, only to count them."""
    alpha = rdkit("Chem.rdMolDescriptors").CalcHallKierAlpha(molecule)
    size, paths = molecule.GetNumHeavyAtoms() + alpha, int(degrees @ (degrees - 1)) // 2 + alpha
    return (size - 1) * (size - 2) ** 2 / paths**2 if paths else 0


def _charges(molecule: Any, atoms: list[Any], labels: list[tuple]) -> list[float]:
    """The extremes and the spread of the Gasteiger charges, on heavy atoms and on their hydrogens."""
    rdkit("Chem.rdPartialCharges").ComputeGasteigerCharges(molecule)
    heavy = [atom.GetDoubleProp("_GasteigerCharge") for atom in atoms]
    light = [
        atom.GetDoubleProp("_GasteigerHCharge") / hydrogens
        for atom, (_, _, hydrogens, *_) in zip(atoms, labels, strict=True)
        if hydrogens
    ]
    # An element without Gasteiger parameters makes its neighbours' charges NaN or infinite.
    heavy, light = ([0.0, *filter(math.isfinite, charges)] for charges in (heavy, light))
    return [min(heavy), max(heavy), max(light), sum(map(abs, heavy)), math.hypot(*heavy) ** 2]
