import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from strucker import (
    FeatureMap,
    GappedKmerKernel,
    LinearKernel,
    MismatchKernel,
    OnColumn,
    RBFKernel,
    ShortestPathKernel,
    SpectrumKernel,
    SubsequenceKernel,
    WeightedDegreeKernel,
    WeisfeilerLehmanKernel,
)
from strucker.datasets import load_mutag

RANDOM = np.random.default_rng(0)
DNA = ["".join(RANDOM.choice(list("ACGTN"), n, p=[0.24] * 4 + [0.04])) for n in RANDOM.integers(0, 40, 20)]
DNA = ["", *DNA, "A"]
GRAPHS = [nx.Graph(), *load_mutag().X[:20], nx.empty_graph(1)]


def named_counts(kernel, items):
    step = FeatureMap(kernel)
    row = step.fit_transform(items).toarray()[0]
    return {name: value for name, value in zip(step.get_feature_names_out(), row, strict=True) if value}


@pytest.mark.parametrize(
    ("kernel", "X"),
    [
        (SpectrumKernel("dna", 3), DNA),
        (SpectrumKernel("dna", 4, 2, True, match="min"), DNA),
        (SpectrumKernel("dna", 35, normalize=None), DNA),
        (SpectrumKernel("text", 2, match="presence"), DNA),
        (MismatchKernel("dna", 4, 2, True), DNA),
        (MismatchKernel("protein", 3, 1), DNA),
        (GappedKmerKernel("dna", 6, 3, reverse_complement=True), DNA),
        (WeightedDegreeKernel("dna", 4), DNA),
        (2 * SpectrumKernel("dna", 1) + WeightedDegreeKernel("dna", normalize=None) + 3, DNA),
        (WeisfeilerLehmanKernel(3, match="min"), GRAPHS),
        (ShortestPathKernel(normalize=None) + WeisfeilerLehmanKernel(1), GRAPHS),
        (LinearKernel(), RANDOM.normal(size=(22, 3))),
    ],
)
def test_inner_products_are_the_kernel(kernel, X, tiny_pieces):
    step = FeatureMap(kernel)
    train = step.fit_transform(X[:12])
    np.testing.assert_allclose((step.transform(X) @ train.T).toarray(), kernel(X, X[:12]), atol=1e-12)
    names = step.get_feature_names_out()
    assert len(set(names)) == len(names) == train.shape[1]


def test_kmers_equal_scikit_learns():
    X = [x.replace("N", "") for x in DNA]
    ours, theirs = (
        FeatureMap(SpectrumKernel("dna", 3, normalize=None)),
        CountVectorizer(analyzer="char", ngram_range=(3, 3), lowercase=False),
    )
    np.testing.assert_array_equal(ours.fit_transform(X).toarray(), theirs.fit_transform(X).toarray())
    np.testing.assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


def test_names_of_sequence_features():
    raw = {"normalize": None}
    assert named_counts(SpectrumKernel("dna", 1, match="min", **raw), ["ACA"]) == {
        "A>=1": 1,
        "A>=2": 1,
        "C>=1": 1,
    }
    assert set(named_counts(SpectrumKernel("dna", 3, None, True), ["AACG"])) == {"AAC", "GTT", "ACG", "CGT"}
    assert named_counts(GappedKmerKernel("dna", 3, 2, **raw), ["ACG"]) == {"AC.": 1, "A.G": 1, ".CG": 1}
    assert set(named_counts(MismatchKernel("dna", 2), ["AC"])) == {"AC", "CC", "GC", "TC", "AA", "AG", "AT"}
    assert set(named_counts(WeightedDegreeKernel("dna", 2), ["NGT"])) == {"G@1", "T@2", "GT@1"}
    assert set(named_counts(SpectrumKernel("text", 2), [["the", "cat", "!"]])) == {"'the' 'cat'", "'cat' '!'"}


def test_names_of_graph_features():
    path = nx.path_graph(3)
    nx.set_node_attributes(path, dict(enumerate("CCO")), "label")
    colors = named_counts(WeisfeilerLehmanKernel(1, normalize=None), [path])
    assert colors == {"r0 C": 2, "r0 O": 1, "r1 C(C)": 1, "r1 C(C)(O)": 1, "r1 O(C)": 1}
    paths = named_counts(ShortestPathKernel(normalize=None), [path])
    assert paths == {"C ..1.. C": 2, "C ..1.. O": 1, "O ..1.. C": 1, "C ..2.. O": 1, "O ..2.. C": 1}


def test_the_names_of_molecular_neighborhoods_are_smarts():
    chem = pytest.importorskip("rdkit.Chem")
    smiles = "N#CC1CC1c1ccc([N+](=O)[O-])[nH]1"
    names = named_counts(WeisfeilerLehmanKernel(3), [smiles])
    assert "r1 [N+](=[O])([O-])([c])" in names
    assert all(chem.MolFromSmiles(smiles).HasSubstructMatch(chem.MolFromSmarts(n.split()[1])) for n in names)


def test_columns_of_a_table():
    table = pd.DataFrame({"primer": ["AA", "CC"], "pH": [7, 8]})
    kernel = OnColumn(SpectrumKernel("dna", 2), "primer") + OnColumn(LinearKernel(), "pH")
    assert named_counts(kernel, table) == {"oncolumn-1__AA": 1, "oncolumn-2__pH": 7}


def test_a_linear_model_finds_the_motif():
    X = ["".join(RANDOM.choice(list("ACGT"), 30)) + "GATTA" * (i % 2) for i in range(60)]
    model = make_pipeline(FeatureMap(SpectrumKernel("dna", 5)), LogisticRegression()).fit(
        X, np.arange(60) % 2
    )
    assert model[0].get_feature_names_out()[model[1].coef_.argmax()] == "GATTA"


@pytest.mark.parametrize(
    ("kernel", "X"),
    [
        (SpectrumKernel("dna", normalize="tanimoto"), DNA),
        (SubsequenceKernel("dna"), DNA),
        (GappedKmerKernel("dna", 11, 7, 3), DNA),
        (WeightedDegreeKernel("dna", shift=1), DNA),
        (RBFKernel(), [[1]]),
        ("precomputed", [[1]]),
    ],
)
def test_kernels_without_features_are_refused(kernel, X):
    with pytest.raises(ValueError, match="explicit features"):
        FeatureMap(kernel).fit(X)
