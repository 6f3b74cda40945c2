"""SMILES and RDKit molecules as heavy-atom graphs.

Each call into RDKit costs about as much as all else that is done for an atom, so there are as few as can be.
"""

import signal
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import joblib
import numpy as np

from strucker._extras import is_instance, require
from strucker.data.batch import Batch, ItemError
from strucker.data.graph_attributes import Attributes

B = TypeVar("B", bound=Batch)

_BOND_NAMES = {1: "SINGLE", 1.5: "AROMATIC", 2: "DOUBLE", 3: "TRIPLE"}
_BY_ORDER = {order: {"label": name} for order, name in _BOND_NAMES.items()}
_LARGEST_MATRIX = 500  # atoms; past that, a matrix of bond orders is slower than asking for each bond
_PART_SIZE = 1000
# RDKit swaps in its own Ctrl-C handler for each search. Two at once can leave it there, and one signal then
# cuts a later search short.
_SEARCH_LOCK = threading.Lock()


@cache
def rdkit(module: str = "Chem") -> Any:
    return require(f"rdkit.{module}", extra="chem")


def is_molecule(item: object) -> bool:
    return is_instance(item, "rdkit.Chem", "Mol")


def as_molecule(item: Any) -> Any:
    """A sanitised copy without hydrogen atoms, however it was written. No stereochemistry is perceived."""
    chem = rdkit()
    with rdkit("rdBase").BlockLogs():
        if is_molecule(item):
            return chem.RemoveAllHs(item)  # also sanitises, so Kekulé rings become aromatic
        if not isinstance(item, str):
            raise TypeError(f"expected a SMILES string or an RDKit molecule, not {type(item).__name__}.")
        # RDKit would drop whatever follows a space or a non-ASCII character, and keep half the molecule.
        smiles = item.strip()
        is_whole = smiles.isascii() and len(smiles.partition(" |")[0].split()) <= 1
        molecule = chem.MolFromSmiles(smiles, sanitize=False) if is_whole else None
        if molecule is None or chem.SanitizeMol(molecule, catchErrors=True):
            raise ValueError(f"{item!r} is not a valid SMILES string. Correct or remove it.")
        has_hydrogens = molecule.GetNumAtoms() != molecule.GetNumHeavyAtoms()
        return chem.RemoveAllHs(molecule) if has_hydrogens else molecule


def atoms_of(molecule: Any) -> list[Any]:
    return list(map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms())))  # far quicker than GetAtoms


def atoms_and_bonds(
    molecule: Any, atoms: list[Any]
) -> tuple[list[Attributes], np.ndarray, np.ndarray, list[Attributes]]:
    """The atoms' attributes, their degrees and neighbours, and the attributes of the bonds to those."""
    degrees, neighbors, bonds = _bonds_by_order(molecule) or _bonds_by_type(atoms)
    Atom = rdkit().Atom
    getters = Atom.GetTotalNumHs, Atom.GetFormalCharge, Atom.IsInRing, Atom.GetIsAromatic
    details = (map(getter, atoms) for getter in getters)
    nodes = list(map(_atom_data, map(Atom.GetAtomicNum, atoms), degrees.tolist(), *details))
    return nodes, degrees.astype(np.int32), neighbors.astype(np.int32), bonds


def matches(molecule: Any, smarts: str) -> tuple[tuple[int, ...], ...]:
    """The atoms of every match, in every order. By default RDKit would stop after 1,000."""
    with _SEARCH_LOCK:
        first, second = (
            molecule.GetSubstructMatches(_pattern(smarts), uniquify=False, maxMatches=2**31) for _ in range(2)
        )
    if len(first) != len(second):  # RDKit took a Ctrl-C and stopped early, which it only writes to its log
        signal.raise_signal(signal.SIGINT)
    return max(first, second, key=len)


def encode_in_parts(encode: Callable[[list[Any]], B], items: list[Any]) -> B:
    """RDKit holds the GIL, so only processes can share this work. `joblib.parallel_config` turns them on."""
    if len(items) < 2 * _PART_SIZE or joblib.effective_n_jobs(None) == 1:
        return encode(items)
    parts = joblib.Parallel()(
        joblib.delayed(_encode_part)(encode, items[start : start + _PART_SIZE], start)
        for start in range(0, len(items), _PART_SIZE)
    )
    for error in (part for part in parts if isinstance(part, ItemError)):
        raise error
    return parts[0].concatenate(parts)


def _encode_part(encode: Callable[[list[Any]], B], items: list[Any], start: int) -> B | ItemError:
    try:
        return encode(items)
    except ItemError as error:  # returned, so that the first item is named whichever process is quickest
        return ItemError(start + error.index, error.problem)


def _bonds_by_order(molecule: Any) -> tuple[np.ndarray, np.ndarray, list[Any]] | None:
    """From one call, unless the molecule is large or has a bond that its order does not identify."""
    if not 0 < (size := molecule.GetNumAtoms()) <= _LARGEST_MATRIX:
        return None
    orders = rdkit().GetAdjacencyMatrix(molecule, useBO=True, force=True).ravel()
    [entries] = (orders != 0).nonzero()
    bonds = list(map(_BY_ORDER.get, orders[entries].tolist()))
    # A dative bond has an order at one end only, and a hydrogen or unspecified bond at neither.
    if len(bonds) != 2 * molecule.GetNumBonds() or not all(bonds):
        return None
    sources, neighbors = np.divmod(entries, size)
    return np.bincount(sources, minlength=size), neighbors, bonds


def _bonds_by_type(atoms: list[Any]) -> tuple[np.ndarray, np.ndarray, list[Any]]:
    bonds = [atom.GetBonds() for atom in atoms]
    neighbors = [bond.GetOtherAtomIdx(index) for index, own in enumerate(bonds) for bond in own]
    data = [{"label": str(bond.GetBondType())} for own in bonds for bond in own]
    return np.array(list(map(len, bonds)), int), np.array(neighbors, int), data


@cache
def _atom_data(number: int, *details: Any) -> Attributes:
    element = (
        rdkit().GetPeriodicTable().GetElementSymbol(number)
    )  # a dummy atom's own symbol varies by format
    return {"element": element, "label": (element, *details)}


@cache
def _pattern(smarts: str) -> Any:
    return rdkit().MolFromSmarts(smarts)
