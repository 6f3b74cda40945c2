import pickle
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from strucker import (
    GappedKmerKernel,
    GPClassifier,
    GPRegressor,
    KernelOneClassSVM,
    KernelRidge,
    KernelSearchCV,
    KernelSVC,
    KernelSVR,
    LinearKernel,
    MismatchKernel,
    NadarayaWatsonRegressor,
    OnColumn,
    ShortestPathKernel,
    SpectrumKernel,
    SubsequenceKernel,
    WeightedDegreeKernel,
    WeisfeilerLehmanKernel,
    explain,
    mutation_effects,
    read,
    top_features,
)
from strucker.datasets import load_mutag
from strucker.kernels.patterns import windows
from strucker.models.base import KernelModel

RANDOM = np.random.default_rng(0)
DNA = ["".join(RANDOM.choice(list("ACGTN"), n, p=[0.24] * 4 + [0.04])) for n in RANDOM.integers(8, 30, 20)]
DNA = ["AC", *DNA, ""]
GRAPHS = [
    nx.empty_graph(1),
    *load_mutag().X[:18],
    nx.MultiDiGraph([(0, 1), (0, 1), (1, 1)]),
    nx.Graph(),
    nx.Graph(),
]
Y = RANDOM.normal(size=15)
NORMALIZATIONS = [None, "cosine", "tanimoto"]


def random_dna(count, length, seed):
    return ["".join(row) for row in np.random.default_rng(seed).choice(list("ACGT"), (count, length))]


def other_strand(sequence):
    return sequence[::-1].translate(str.maketrans("ACGT", "TGCA"))


@pytest.mark.parametrize("normalize", NORMALIZATIONS)
@pytest.mark.parametrize(
    ("kernel", "X"),
    [
        *((SpectrumKernel("dna", 4, 2, True, match=match), DNA) for match in ("product", "min", "presence")),
        (SpectrumKernel("text", 3), DNA),
        (MismatchKernel("protein", 3, 1), DNA),
        (GappedKmerKernel("dna", 7, 4, 2, True, "estimated"), DNA),
        (GappedKmerKernel("dna", 22, 8), DNA),
        (WeightedDegreeKernel("dna", 4, shift=2), DNA),
        (WeisfeilerLehmanKernel(3), GRAPHS),
        (WeisfeilerLehmanKernel(2, match="min"), GRAPHS),
        (ShortestPathKernel(match="min"), GRAPHS),
    ],
)
def test_contributions_leave_only_the_intercept(kernel, X, normalize, tiny_pieces):
    model = KernelRidge(kernel.set_params(normalize=normalize), alpha=0.1).fit(X[:15], Y)
    records = explain(model, X)
    np.testing.assert_allclose([record.value for record in records], model.predict(X))
    assert [len(record.contributions) for record in records] == list(map(len, X))
    for record, has_features in zip(records, kernel.set_params(normalize=None).diag(X), strict=True):
        assert record.contributions.sum() + record.remainder == pytest.approx(record.value)
        assert not has_features or record.remainder == pytest.approx(Y.mean(), abs=1e-9)


@pytest.mark.parametrize("table_limit", [0, 2**22])
@pytest.mark.parametrize(
    "kernel",
    [
        MismatchKernel("dna", 4, 1, normalize=None),
        MismatchKernel("dna", 3, 2, True, normalize=None),
        GappedKmerKernel("dna", 6, 3, 2, True, normalize=None),
    ],
)
def test_each_pair_of_windows_credits_its_matching_letters(kernel, table_limit, monkeypatch):
    monkeypatch.setattr(windows, "_MAX_TABLE", table_limit)
    model, x = KernelRidge(kernel, alpha=1).fit(DNA[:15], Y), "ACGTTGNCAGTTACGAT"
    length = kernel.window_weights().length
    weights = [*kernel.window_weights().weights, *[0] * length]
    expected = np.zeros(len(x))
    for y, coefficient in zip(DNA, model.dual_coef_, strict=False):
        for strand in [y, other_strand(y)][: 1 + kernel.reverse_complement]:
            for i, j in product(range(len(x) - length + 1), range(len(strand) - length + 1)):
                u, v = x[i : i + length], strand[j : j + length]
                matches = [i + p for p in range(length) if u[p] == v[p]]
                if matches and "N" not in u + v:
                    worth = weights[length - len(matches)] - weights[length]
                    expected[matches] += coefficient * worth / len(matches)
    np.testing.assert_allclose(explain(model, [x])[0].contributions, expected, atol=1e-10)


@pytest.mark.parametrize(
    "kernel",
    [GappedKmerKernel("dna", 9, 5, most, True) for most in range(5)] + [MismatchKernel("protein", 4)],
)
def test_both_methods_agree_on_many_windows(kernel, monkeypatch):
    X, found = random_dna(45, 300, 4), []
    for table_limit in (0, 2**23):
        monkeypatch.setattr(windows, "_MAX_TABLE", table_limit)
        found.append(explain(KernelRidge(kernel, 1).fit(X[:15], Y), X[14:16]))
    np.testing.assert_allclose(*([r.contributions for r in records] for records in found), atol=1e-12)


def test_graph_contributions_by_hand():
    def labelled(labels):
        return nx.to_numpy_array(nx.path_graph(len(labels))), labels

    def contributions(kernel):
        model = KernelRidge(kernel, alpha=0, fit_intercept=False).fit(
            [labelled("CO")], kernel.diag([labelled("CO")])
        )
        return explain(model, [labelled("NCO")])[0].contributions  # its one coefficient is 1

    assert contributions(ShortestPathKernel(normalize=None)) == pytest.approx([0, 1, 1])
    assert contributions(WeisfeilerLehmanKernel(1, normalize=None)) == pytest.approx([0, 1.5, 1.5])


def test_a_sum_splits_what_it_can():
    split, whole = SpectrumKernel("dna", 2), SubsequenceKernel("dna")
    model = KernelRidge(2 * split + MismatchKernel("dna") + 3 * whole + 1, alpha=1).fit(DNA[1:16], Y)
    rest = (3 * whole + 1)(DNA[16:21], DNA[1:16]) @ model.dual_coef_ + Y.mean()
    np.testing.assert_allclose([record.remainder for record in explain(model, DNA[16:21])], rest)


def test_the_sequence_column_of_a_table():
    table = pd.DataFrame({"primer": DNA[:15], "pH": Y})
    kernel = OnColumn(LinearKernel(), "pH") + OnColumn(SpectrumKernel("dna", 2), "primer")
    assert len(explain(KernelRidge(kernel).fit(table, Y), table)[3].contributions) == len(DNA[3])


@pytest.mark.parametrize("count", [0, 3, 70, None])
def test_neighbors_are_the_largest_terms(count):
    X, kernel = random_dna(100, 12, 0), SubsequenceKernel("dna")
    model = KernelSVR(kernel).fit(X, np.sin(range(100)), sample_weight=np.arange(100) > 3)
    for record, row in zip(explain(model, X[:4], n_neighbors=count), kernel(X[:4], X), strict=True):
        shares = dict(zip(model.support_, row[model.support_] * model.dual_coef_[0], strict=True))
        expected = sorted((pair for pair in shares.items() if pair[1]), key=lambda pair: -abs(pair[1]))[
            :count
        ]
        np.testing.assert_allclose(record.neighbors, expected)
        assert (record.contributions, record.remainder) == (None, record.value)


def test_a_model_that_kept_no_item_has_no_neighbors_and_no_patterns():
    model = KernelSVR(SpectrumKernel("dna"), epsilon=100).fit(DNA[:15], Y)
    assert explain(model, DNA[:1])[0].neighbors == []
    assert top_features(model).empty


def test_neighbors_outlast_a_refit_and_a_pickle():
    model = KernelRidge(SpectrumKernel("dna", 2), alpha=1).fit(DNA[:15], Y)
    [record] = explain(model, DNA[16:17], n_neighbors=None)
    model.fit(DNA[5:20], -Y)
    for own in (pickle.loads(pickle.dumps(record)), record):
        assert sum(share for _, share in own.neighbors) + Y.mean() == pytest.approx(record.value)


def test_classes_and_targets():
    X, kernel = random_dna(30, 20, 1), SpectrumKernel("dna", 2)
    two = KernelSVC(kernel).fit(X, list("ab") * 15)
    assert [r.value for r in explain(two, X)] == pytest.approx(two.decision_function(X))
    assert [-r.value for r in explain(two, X, output="a")] == pytest.approx(two.decision_function(X))
    three = KernelSVC(kernel, C=30, decision_function_shape="ovo").fit(X, list("abc") * 10)
    assert [r.output for r in explain(three, X)] == three.predict(X).tolist()
    ab, _, bc = three.decision_function(X).T
    assert [r.value for r in explain(three, X, output="b")] == pytest.approx((bc - ab) / 2)
    assert top_features(three, 2)["output"].tolist() == list("aabbcc")
    several = KernelRidge(kernel).fit(X, RANDOM.normal(size=(30, 2)))
    assert [r.value for r in explain(several, X, output=1)] == pytest.approx(several.predict(X)[:, 1])
    with pytest.raises(ValueError, match="output="):
        explain(several, X)
    one = KernelOneClassSVM(kernel).fit(X)
    assert [r.value for r in explain(one, X)] == pytest.approx(one.decision_function(X))


def test_gaussian_processes():
    kernel = SpectrumKernel("dna", 2) + MismatchKernel("dna", 3)
    model = (
        GPRegressor(kernel).fit(DNA[1:13], [x.count("A") + 50 for x in DNA[1:13]]).partial_fit(["AAAT"], [53])
    )
    records = explain(model, DNA[13:21], n_neighbors=None)
    assert [r.contributions.sum() + model.mean_ for r in records] == pytest.approx(model.predict(DNA[13:21]))
    assert {index for index, _ in records[0].neighbors} == set(range(13))
    sparse = GPRegressor(kernel, n_inducing=4).fit(DNA[1:13], [x.count("A") for x in DNA[1:13]])
    [record] = explain(sparse, DNA[13:14])
    assert record.value == pytest.approx(sparse.predict(DNA[13:14])[0])
    assert {index for index, _ in record.neighbors} == set(sparse.support_)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_latent_mean_of_a_classifier(n_classes):
    X = random_dna(24, 12, 5)
    model = GPClassifier(SpectrumKernel("dna", 1)).fit(X, [x.count("A") // 2 % n_classes for x in X])
    means = model.latent_mean_and_variance(X)[0]
    expected = means if n_classes == 2 else means[range(24), model.predict(X)]
    np.testing.assert_allclose([r.value for r in explain(model, X)], expected)


def test_pipelines_searches_and_matrices():
    X = RANDOM.normal(size=(15, 2))
    models = [
        (make_pipeline(StandardScaler(), KernelRidge()), X),
        (KernelSearchCV(KernelRidge(SpectrumKernel("dna")), {"alpha": [1, 2]}, cv=2), DNA[:15]),
        (make_pipeline(StandardScaler(), KernelSearchCV(KernelRidge(), {"alpha": [1, 2]}, cv=2)), X),
        (KernelRidge("precomputed"), X @ X.T),
        (KernelSVR(SpectrumKernel("dna"), epsilon=99), DNA[:15]),  # no support items
    ]
    for model, items in models:
        assert [r.value for r in explain(model.fit(items, Y), items)] == pytest.approx(model.predict(items))
    assert explain(models[1][0], []) == []


def test_what_cannot_be_explained_is_refused():
    with pytest.raises(NotFittedError):
        explain(KernelRidge(), [[1]])
    with pytest.raises(TypeError, match="cannot be explained"):
        explain(NadarayaWatsonRegressor().fit([[0], [1]], [0, 1]), [[1]])
    with pytest.raises(ValueError, match="no patterns"):
        top_features(KernelRidge(SubsequenceKernel("dna")).fit(DNA[:15], Y))
    with pytest.raises(ValueError, match="n must be an integer"):
        top_features(KernelRidge(SpectrumKernel("dna")).fit(DNA[:15], Y), None)
    with pytest.raises(ValueError, match="n_neighbors must be"):
        explain(KernelRidge().fit([[0], [1]], [0, 1]), [[1]], n_neighbors=-1)
    with pytest.raises(ValueError, match="output must be one of"):
        explain(KernelSVC().fit([[0], [1]], [0, 1]), [[1]], output=2)
    with pytest.raises(ValueError, match="DNA or protein"):
        mutation_effects(KernelRidge(SpectrumKernel("text")).fit(DNA[:15], Y), "AC")


def test_weights_are_those_of_the_linear_model(tiny_pieces):
    kernel = SpectrumKernel("dna", 3, None, True, normalize=None)
    model = KernelRidge(kernel, alpha=1).fit(DNA[:15], Y)
    table = top_features(model, 100)
    np.testing.assert_allclose(table["weight"], model.predict(list(table["feature"])) - Y.mean(), atol=1e-12)
    assert table["weight"].abs().is_monotonic_decreasing
    words = [x[i : i + 3] for x in DNA[:15] for i in range(len(x) - 2) if "N" not in x[i : i + 3]]
    counts = pd.Series([min(word, other_strand(word)) for word in words]).value_counts()
    assert dict(zip(table["feature"], table["occurrences"], strict=True)) == counts.to_dict()


def test_mutants_need_no_matrix_where_predictions_need_none(monkeypatch):
    model = KernelSVC(SpectrumKernel("dna", 2)).fit(DNA[:15], Y > 0)
    monkeypatch.delattr(KernelModel, "_cross")
    original, mutant = model.decision_function(["ACGT", "ATGT"])
    assert mutation_effects(model, "ACGT")["T"][1] == pytest.approx(mutant - original)


def test_mutation_effects_equal_predicting_each_mutant():
    model, x = KernelSVR(SubsequenceKernel("dna")).fit(DNA[:15], Y), "ACGNT"
    expected = [model.predict([x[:i] + letter + x[i + 1 :] for letter in "ACGT"]) for i in range(5)]
    np.testing.assert_allclose(mutation_effects(model, x.lower()), expected - model.predict([x]), atol=1e-12)


@pytest.mark.parametrize(
    "kernel",
    [
        SpectrumKernel("dna", 5),
        MismatchKernel("dna", 6, 1),
        GappedKmerKernel("dna", 8, 5, 2, True),
        WeightedDegreeKernel("dna", 6, shift=3),
    ],
)
def test_a_planted_motif_comes_out_on_top(kernel):
    motif, X = "GATTACAG", random_dna(210, 50, 2)
    X = [x[: 20 + i % 3] + motif + x[28 + i % 3 :] if i % 2 else x for i, x in enumerate(X)]
    model = KernelSVC(kernel).fit(X[:200], np.arange(200) % 2)
    for x, record in zip(X[201::2], explain(model, X[201::2]), strict=True):
        assert set(np.argsort(record.contributions)[-4:] - x.index(motif)) <= set(range(8))
    best = top_features(model, 1)["feature"][0].partition("@")[0]
    assert best in motif or other_strand(best) in motif
    assert 0 <= mutation_effects(model, X[201]).min(axis=1).idxmin() - X[201].index(motif) < 8


@pytest.mark.parametrize(
    "kernel",
    [
        WeisfeilerLehmanKernel(2),
        WeisfeilerLehmanKernel(3, match="min", normalize="tanimoto") + ShortestPathKernel(),
    ],
)
def test_a_planted_group_comes_out_on_top(kernel):
    chem, random = pytest.importorskip("rdkit.Chem"), np.random.default_rng(3)
    pieces = ["C", "CC", "C(C)", "CO", "CN", "C(=O)", "c1ccc(cc1)", "C(Cl)", "CS"]

    def molecule(group):
        return "C" + "".join(random.choice(pieces, 2)) + f"C({group})" + "".join(random.choice(pieces, 3))

    X = [molecule("[N+](=O)[O-]" if i % 2 else random.choice(["C", "O", "F"])) for i in range(130)]
    model = KernelSVC(kernel).fit(X[:120], np.arange(120) % 2)
    for x, record in zip(X[121::2], explain(model, X[121::2]), strict=True):
        group = chem.MolFromSmiles(x).GetSubstructMatch(chem.MolFromSmarts("C[N+](=O)[O-]"))
        assert set(np.argsort(record.contributions)[-3:]) <= set(group)
    best = top_features(model, 1)["feature"][0]
    assert "[N+]" in best or "[O-]" in best


def test_the_motif_of_nfe2(public_data):
    positives, negatives, held_out = (
        list(read(public_data / f"sequences/nfe2/{name}.fa").X)
        for name in ("train_pos", "train_neg", "test_pos")
    )
    model = KernelSVC(SpectrumKernel("dna", 6, reverse_complement=True))
    model.fit(positives + negatives, [1] * len(positives) + [0] * len(negatives))
    assert top_features(model, 1)["feature"][0] == "CACGTG"
    holders = [x.upper() for x in held_out if "CACGTG" in x.upper()]
    peaks = [record.contributions.argmax() for record in explain(model, holders)]
    assert (
        np.mean(["CACGTG" in x[max(at - 5, 0) : at + 6] for x, at in zip(holders, peaks, strict=True)]) > 0.9
    )


@pytest.mark.parametrize(("kind", "n_patterns"), [(nx.Graph, 3), (nx.DiGraph, 4)])
def test_a_path_is_listed_once_unless_it_is_directed(kind, n_patterns):
    X = [nx.path_graph(2, kind) for _ in range(4)]
    for graph, labels in zip(X, ["CS", "SC", "CC", "NO"], strict=True):
        nx.set_node_attributes(graph, dict(enumerate(labels)), "label")
    model = KernelRidge(ShortestPathKernel(normalize=None), fit_intercept=False).fit(X, [1, 2, -4, 8])
    table = top_features(model)
    assert len(table) == n_patterns
    # Each graph is one occurrence, so its prediction is the weight.
    weights = np.repeat(table["weight"], table["occurrences"])
    assert sorted(weights) == pytest.approx(sorted(model.predict(X)))


def test_mutations_of_a_table_are_refused_with_the_cause():
    table, primer = pd.DataFrame({"primer": DNA[:15], "pH": Y}), OnColumn(SpectrumKernel("dna", 2), "primer")
    for kernel in (primer, primer * OnColumn(LinearKernel(), "pH")):
        for item in ("ACGT", table.iloc[3]):
            with pytest.raises(ValueError, match="reads a table through OnColumn"):
                mutation_effects(KernelRidge(kernel).fit(table, Y), item)
