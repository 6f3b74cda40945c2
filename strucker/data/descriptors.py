"""Molecules as graphs under several labels and as rows of RDKit descriptors, from one parse."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from strucker.data.batch import Encoder, ItemError
from strucker.data.crippen import crippen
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
    matches,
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
# RDKit's strict rule, whose own count stops at 1,000: no end is terminal, linear or a symmetric top, and not
# both are in amides or the like.
_TURNS = "!D1;!$(*#*);!$(C(F)(F)F);!$(C(Cl)(Cl)Cl);!$(C(Br)(Br)Br);!$(C([CH3])([CH3])[CH3])"
_NO_AMIDE = "!$([CD3](=[N,O,S])-!@[#7,O,S!D1]);!$([#7,O,S!D1]-!@[CD3]=[N,O,S])"
_ROTATABLE = f"[{_TURNS};{_NO_AMIDE}]-,:;!@[{_TURNS}]"
_GROUP_SIZES = {"basic": 9, "ions": 3, "shape": 10, "charges": 5, "surface": 36}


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
            try:
                molecule = as_molecule(item)
            except (TypeError, ValueError, RuntimeError) as error:
                raise ItemError(index, str(error)) from None
            atoms = atoms_of(molecule)
            graph = FlatGraph(*atoms_and_bonds(molecule, atoms))
            roles, n_with_role = _roles(molecule)
            builder.add(graph)
            elements.add(graph.nodes)
            role_codes += map(builder.codes.__getitem__, roles)
            rows[index] = _descriptors(molecule, atoms, graph, n_with_role)
        graphs = _relabelled(builder.batch(), element=elements.values(), role=np.array(role_codes, np.uint64))
        return Joint(self, (*graphs, Vectors(VectorEncoder(), rows)))


def _relabelled(X: Graphs, **node_labels: np.ndarray) -> list[Graphs]:
    """The graphs under their own labels and each of these, with and without the bond types."""
    edge_labels = {"label": X.edge_labels, None: np.zeros_like(X.edge_labels)}
    return [
        replace(X, encoder=GraphEncoder(node, edge), node_labels=nodes, edge_labels=edges)
        for node, nodes in {"label": X.node_labels, **node_labels}.items()
        for edge, edges in edge_labels.items()
    ]


def _roles(molecule: Any) -> tuple[list[int], dict[str, int]]:
    """Each atom's role, and how many atoms have each part of one."""
    roles, counts = [0] * molecule.GetNumAtoms(), {}
    for bit, (name, smarts) in enumerate(_ROLES.items()):
        counts[name] = len(atoms := matches(molecule, smarts))
        for (atom,) in atoms:
            roles[atom] |= 1 << bit
    return roles, counts


def _descriptors(molecule: Any, atoms: list[Any], graph: FlatGraph, n_atoms: dict[str, int]) -> list[float]:
    calculate, labels = rdkit("Chem.rdMolDescriptors"), [node["label"] for node in graph.nodes]
    logp, refractivity, areas = crippen(molecule, labels)
    alpha = calculate.CalcHallKierAlpha(molecule)
    return [
        calculate.CalcTPSA(molecule),
        calculate.CalcExactMolWt(molecule),
        len(set(map(frozenset, matches(molecule, _ROTATABLE)))),
        calculate.CalcFractionCSP3(molecule),
        calculate.CalcNumRings(molecule),
        logp,
        refractivity,
        *(n_atoms[role] for role in ("donor", "acceptor", "base", "acid", "halogen")),
        calculate.CalcNumAromaticRings(molecule),
        calculate.CalcNumAliphaticRings(molecule),
        calculate.CalcNumAromaticHeterocycles(molecule),
        sum(element != "C" for element, *_ in labels),
        calculate.CalcNumLipinskiHBD(molecule),
        calculate.CalcNumLipinskiHBA(molecule),
        calculate.CalcLabuteASA(molecule),
        alpha,
        calculate.CalcKappa1(molecule),
        _kappa2(molecule.GetNumHeavyAtoms(), graph.degrees, alpha),
        *_charges(molecule, atoms, labels),
        *areas,
        *calculate.PEOE_VSA_(molecule),
    ]


def _kappa2(n_atoms: int, degrees: np.ndarray, alpha: float) -> float:
    """Kier's second shape index. RDKit would list all paths of two bonds, only to count them."""
    size, paths = n_atoms + alpha, int(degrees @ (degrees - 1)) // 2 + alpha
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
