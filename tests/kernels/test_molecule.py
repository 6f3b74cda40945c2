import subprocess
import sys
from unittest.mock import Mock

import networkx as nx
import numpy as np
import pytest
from sklearn.base import clone

from strucker import GPRegressor, MoleculeKernel, check_kernel
from strucker.data import crippen
from strucker.data.descriptors import columns_of
from strucker.data.molecules import matches
from strucker.datasets import load_freesolv

Chem = pytest.importorskip("rdkit.Chem")

ODD = ["", "[H][H]", "C", "[Na+].[Cl-]", "C[Sn](C)(C)C", "O=[Se]=O", "*CC", "[U]", "C[N+](C)(C)CC(=O)[O-]"]
USUAL = ["CCO", "CC(=O)Oc1ccccc1C(=O)O", "NCCc1ccc(O)c(O)c1", "FC(F)(F)c1ccncc1", "C1CCCCC1", "CCS"]


def test_contract():
    check_kernel(MoleculeKernel(), USUAL + ODD)


def test_it_joins_the_algebra_and_survives_a_single_training_molecule():
    K = (2 * MoleculeKernel()).fit(["CCO"])(USUAL + ODD)
    np.testing.assert_allclose(K, 2 * MoleculeKernel().fit(["CCO"])(USUAL + ODD))


def test_every_spelling_of_a_molecule_is_the_same():
    aspirin = Chem.MolFromSmiles(USUAL[1])
    spellings = [USUAL[1], "OC(=O)C1=CC=CC=C1OC(C)=O", aspirin, Chem.AddHs(aspirin)]
    K = MoleculeKernel().fit(USUAL)(spellings, USUAL)
    np.testing.assert_allclose(K, np.tile(K[0], (4, 1)), atol=1e-9)
    assert not aspirin.GetAtomWithIdx(0).HasProp("_GasteigerCharge")


@pytest.mark.parametrize("most_matches", [1000, 0])
def test_descriptors_that_are_computed_here_equal_those_of_rdkit(most_matches, monkeypatch):
    from rdkit.Chem import rdMolDescriptors as rdkit

    def expected(m):
        counts = rdkit.CalcNumRotatableBonds(m), rdkit.CalcNumHeteroatoms(m), rdkit.CalcKappa2(m)
        return [*counts, *rdkit.CalcCrippenDescriptors(m), *rdkit.SlogP_VSA_(m), *rdkit.SMR_VSA_(m)]

    monkeypatch.setattr(crippen, "_MOST_MATCHES", most_matches)
    hydrogens = ["O", "[OH3+]", "[OH-]", "OO", "NO", "On1cccc1", "C=CO", "OB(O)O", "OS(=O)(=O)O", "C=[OH+]"]
    stiff = ["CC(C)(C)CC#CCC(=O)NCC(=O)OCC", "CCNC(=[NH2+])NC(=O)CC"]
    smiles = [*USUAL, *ODD[2:], *hydrogens, *stiff, "[SiH4]", "c1cc[nH]c1", "C1CC1", *load_freesolv().X[::9]]
    rows = MoleculeKernel().encode(smiles).parts[-1].values
    columns = [2, 15, 21, 5, 6, *columns_of("surface")[:22]]
    np.testing.assert_allclose(
        rows[:, columns], [expected(Chem.MolFromSmiles(s)) for s in smiles], atol=1e-12
    )


@pytest.mark.parametrize(("unit", "count"), [("C", 1100), ("CC(C)(C)", 60), ("C(F)(F)", 510)])
def test_every_unit_of_a_polymer_counts(unit, count):
    """RDKit's own descriptors stop at 1,000 matches of a pattern, which 42 quaternary carbons reach."""
    rows = MoleculeKernel().encode([f"C{unit * n}C" for n in (5, 6, count)]).parts[-1].values
    five, six, many = rows[:, [2, 5, 6, 15, *columns_of("surface")[:22]]]
    np.testing.assert_allclose(many, five + (count - 5) * (six - five), atol=1e-8)


def test_each_smiles_is_parsed_once(monkeypatch):
    parsed, parse = [], Chem.MolFromSmiles
    monkeypatch.setattr(
        Chem, "MolFromSmiles", lambda smiles, **how: parsed.append(smiles) or parse(smiles, **how)
    )
    GPRegressor(MoleculeKernel()).fit(USUAL, range(6)).predict(["CCN"], return_std=True)
    assert parsed == [*USUAL, "CCN"]


@pytest.mark.parametrize("item", ["C1CC", nx.path_graph(2), None])
def test_what_is_no_molecule_is_named(item):
    with pytest.raises(ValueError, match=r"item 1: .*SMILES"):
        MoleculeKernel().fit(["CCO", item])


def test_it_needs_a_training_molecule():
    with pytest.raises(ValueError, match="X is empty"):
        MoleculeKernel().fit([])


def test_one_weight_picks_one_part():
    weights = np.eye(len(MoleculeKernel().kernels))[0]
    kernel = clone(MoleculeKernel().set_params(weights=weights)).fit(["CC", "CCC"])
    np.testing.assert_allclose(kernel(["CC", "CCC"]), np.array([[4, 4], [4, 5]]) / 4.5)


def test_it_predicts_hydration_energies_with_honest_intervals():
    data = load_freesolv()
    test = np.arange(len(data.y)) % 4 == 0
    molecules = MoleculeKernel().encode(data.X)
    model = GPRegressor(MoleculeKernel()).fit(molecules[~test], data.y[~test])
    mean, std = model.predict(molecules[test], return_std=True)
    assert np.sqrt(np.mean((mean - data.y[test]) ** 2)) < 1.1
    assert 0.9 < np.mean(np.abs(mean - data.y[test]) < 1.96 * std) < 0.99


def test_ctrl_c_still_works_after_threads_have_encoded_molecules():
    code = """if True:
        import signal, strucker
        from concurrent.futures import ThreadPoolExecutor
        signal.signal(signal.SIGINT, lambda *_: print("heard"))
        list(ThreadPoolExecutor(4).map(strucker.MoleculeKernel().encode, [["OC(=O)CCN" * 8] * 15] * 4))
        signal.raise_signal(signal.SIGINT)
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "heard"


@pytest.mark.parametrize("results", [[(), ((0,),)], [((0,),), ()]])
def test_a_search_that_rdkit_cut_short_passes_on_the_ctrl_c(results):
    molecule = Mock(**{"GetSubstructMatches.side_effect": results})
    with pytest.raises(KeyboardInterrupt):
        matches(molecule, "C")
