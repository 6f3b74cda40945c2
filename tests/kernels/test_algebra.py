import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as scikit
from sklearn.model_selection import GridSearchCV

from strucker import (
    Conformal,
    EmpiricalMap,
    GPRegressor,
    KernelSVC,
    LinearKernel,
    MaternKernel,
    OnColumn,
    PeriodicKernel,
    Radial,
    RBFKernel,
    SpectrumKernel,
    SubsequenceKernel,
    WeightedSum,
    WeisfeilerLehmanKernel,
    check_gram,
    check_kernel,
)
from strucker.data.sequences import SequenceEncoder
from strucker.engine.triangles import pack

RNG = np.random.default_rng(0)
DNA = ["", "ACGT", "ACGT", *("".join(RNG.choice(list("ACGT"), RNG.integers(5, 30))) for _ in range(17))]
ROWS = RNG.normal(size=(20, 2))
GRAPHS = [nx.gnp_random_graph(5, 0.5, seed) for seed in range(20)]
TABLE = pd.DataFrame({"dna": DNA, "graph": pd.Series(GRAPHS, dtype=object), "a": ROWS[:, 0], "b": ROWS[:, 1]})
A, B = SpectrumKernel("dna", k=2), SubsequenceKernel("dna", n=2, decay_bounds=(0.1, 1))
MIXED = OnColumn(A, "dna") * OnColumn(RBFKernel(), "a") + 2 * OnColumn(WeisfeilerLehmanKernel(1), "graph")
CASES = [
    (A + B, DNA),
    (2 * A * B**2 + 0.5 * SpectrumKernel("text", k=1) + 1, DNA),
    (WeightedSum([("a", Radial(A)), ("b", B)], [1, 3]), DNA),
    (Conformal(B, len), DNA),
    (Radial(B), DNA),
    (Radial(2 * LinearKernel() + RBFKernel(), 2.0), ROWS),
    (EmpiricalMap(B, normalize="cosine", n_landmarks=7), DNA),
    (EmpiricalMap(Radial(A)), DNA),
    (RBFKernel([1, 2]) * PeriodicKernel() + 3 * scikit.Matern() + scikit.ConstantKernel(), ROWS),
    (RBFKernel() * Conformal(MaternKernel(), np.sum), ROWS),
    (OnColumn(RBFKernel(), 0) + OnColumn(LinearKernel(), [0, 1]), ROWS),
    (MIXED + OnColumn(RBFKernel([1, 2]), ["a", "b"]), TABLE),
]


@pytest.mark.parametrize(("kernel", "X"), CASES, ids=range(len(CASES)))
def test_contract(kernel, X):
    check_kernel(kernel, X)


@pytest.mark.parametrize(("kernel", "X"), CASES, ids=range(len(CASES)))
def test_contraction_equals_the_stacked_gradient(kernel, X):
    kernel, memo = clone(kernel).fit(X), {}
    batch = kernel.encode(X)
    W = np.tril(np.random.default_rng(1).normal(size=(len(X), len(X))))
    assert kernel.search_space(batch).shape == (len(kernel.theta), 3)
    for shift in (0, -0.3):
        kernel.theta = kernel.theta + shift
        K, gradient = kernel(X, eval_gradient=True)
        values, contract, _ = kernel.linearize(batch, memo)
        np.testing.assert_allclose(values, pack(K), atol=1e-12)
        np.testing.assert_allclose(contract(pack(W)), np.tensordot(W, gradient), atol=1e-9)


@pytest.mark.parametrize(
    "expression",
    [
        lambda a, b: a + b,
        lambda a, b: a * b * a,
        lambda a, b: np.float64(2) * a + b * 0,
        lambda a, b: (3 * a) ** 2 * (0.5 * b),
        lambda a, b: 2 * (a + 3 * b + 1) * 4,
        lambda a, b: (a * b**2) ** 3 + (a + b) ** 2,
        lambda a, b: sum([a, b, a]),
    ],
)
def test_expressions_act_on_each_value(expression):
    expected = expression(A(DNA, DNA[4:]), B(DNA, DNA[4:]))
    np.testing.assert_allclose(expression(A, B)(DNA, DNA[4:]), expected)


def test_nodes_are_flat_and_named_as_pipeline_steps():
    kernel = 2 * A + B + A
    assert [name for name, _ in kernel.kernels] == [
        "spectrumkernel-1",
        "subsequencekernel",
        "spectrumkernel-2",
    ]
    kernel.set_params(**{"spectrumkernel-2__k": 3, "subsequencekernel": A})
    np.testing.assert_allclose(kernel(DNA), 3 * A(DNA) + SpectrumKernel("dna", k=3)(DNA))
    assert A.k == 2


def test_only_written_numbers_are_learnable():
    assert (A + A).n_dims == 0
    np.testing.assert_allclose(np.exp((2 * A + A).theta), [2, 1])


def test_grid_search_reaches_the_parts():
    search = GridSearchCV(KernelSVC(A + B), {"kernel__spectrumkernel__k": [3]}, cv=2).fit(DNA, [0, 1] * 10)
    assert search.best_estimator_.kernel_.get_params()["spectrumkernel__k"] == 3


def test_items_are_encoded_once(monkeypatch):
    calls, encode = [], SequenceEncoder.encode
    monkeypatch.setattr(SequenceEncoder, "encode", lambda self, X: calls.append(1) or encode(self, X))
    (A * Conformal(B, len) + Radial(A, 1.0))(iter(DNA))
    assert len(calls) == 1


def test_memory_is_one_result():
    rows = np.random.default_rng(2).normal(size=(1500, 2))
    tracemalloc.start()
    K = (RBFKernel() * LinearKernel() + MaternKernel() ** 2)(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * K.nbytes


@pytest.mark.parametrize(
    "build",
    [
        lambda: -1 * A,
        lambda: A + np.nan,
        lambda: A**0.5,
        lambda: A**0,
        lambda: WeightedSum([("a", A)], [-1])(DNA),
        lambda: WeightedSum([("a", A)], [1, 1])(DNA),
        lambda: WeightedSum([("a", A), ("a", B)])(DNA),
        lambda: WeightedSum([A, B])(DNA),
        lambda: Radial(A, "mean").fit(DNA),
        lambda: Conformal(A, lambda item: np.nan)(DNA),
    ],
)
def test_what_is_no_kernel_is_refused(build):
    with pytest.raises(ValueError, match="must"):
        build()


def test_white_noise_stays_on_the_diagonal():
    rows = np.random.default_rng(3).normal(size=(700, 1))
    np.testing.assert_allclose(
        (RBFKernel() + scikit.WhiteKernel(2))(rows), RBFKernel()(rows) + 2 * np.eye(700)
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learn_tunes_our_algebra_as_its_own():
    ours, theirs = (
        GaussianProcessRegressor(2.0 * rbf, alpha=0.01).fit(ROWS, np.sin(ROWS[:, 0]))
        for rbf in (RBFKernel(), scikit.RBF())
    )
    np.testing.assert_allclose(ours.kernel_.theta, theirs.kernel_.theta, atol=1e-4)


def test_conformal_scales_rows_and_columns():
    lengths = np.array(list(map(len, DNA)))
    np.testing.assert_allclose(
        Conformal(A, len)(DNA, DNA[3:]), A(DNA, DNA[3:]) * np.outer(lengths, lengths[3:])
    )


def test_columns_are_found_by_name_in_any_kind_of_table():
    expected = A(DNA) * RBFKernel()(ROWS[:, :1]) + 2 * WeisfeilerLehmanKernel(1)(GRAPHS)
    for table in (TABLE, TABLE.iloc[:, ::-1], TABLE.to_dict("records"), dict(TABLE)):
        np.testing.assert_allclose(MIXED(table), expected)
    with pytest.raises(ValueError, match=r"no column 'dna'.*'graph'"):
        MIXED(TABLE.drop(columns="dna"))
    with pytest.raises(ValueError, match="item 0: in column 'dna'"):
        MIXED(TABLE.assign(dna="MKVL"))


def test_radial_of_the_linear_kernel_is_the_gaussian_at_the_median_distance():
    kernel = Radial(LinearKernel())
    with pytest.raises(NotFittedError):
        (kernel + LinearKernel())(ROWS)
    np.testing.assert_allclose(
        kernel.fit(ROWS)(ROWS, ROWS[5:]), RBFKernel(np.median(pdist(ROWS)))(ROWS, ROWS[5:])
    )


def test_a_frozen_part_is_not_refitted():
    part = Radial(A).fit(DNA)
    np.testing.assert_allclose(clone(part.frozen() + A).fit(DNA[:4])(DNA), part(DNA) + A(DNA))


def test_empirical_map_repairs_an_indefinite_similarity():
    similarity = scikit.ExpSineSquared()
    assert not check_gram(similarity(ROWS)).is_psd
    K = EmpiricalMap(similarity).fit(ROWS[:12])(ROWS)
    np.testing.assert_allclose(K, similarity(ROWS, ROWS[:12]) @ similarity(ROWS[:12], ROWS))


@pytest.mark.parametrize("inner", [Radial(A) + B, Radial(A) * B, 2 * Radial(A)], ids=range(3))
def test_a_frozen_expression_stays_frozen_when_flattened(inner):
    frozen = clone(inner).fit(DNA).frozen()
    for outer in (frozen + A, 2 * frozen, frozen * A, frozen**2):
        np.testing.assert_allclose(clone(outer).fit(DNA[:2])(DNA), outer(DNA))


def test_conformal_reads_the_items_of_a_frame_as_its_kernel_does():
    lengths, first = Conformal(A, len), Conformal(RBFKernel() + LinearKernel(), lambda row: row[0])
    np.testing.assert_allclose(lengths(TABLE[["dna"]]), lengths(DNA))
    np.testing.assert_allclose(first(pd.DataFrame(ROWS).add_prefix("x")), first(ROWS))
    by_name = Conformal(OnColumn(A, "dna"), lambda row: len(row["dna"]))
    np.testing.assert_allclose(by_name(TABLE), lengths(DNA))


def test_a_bad_number_is_reported_with_its_column():
    with pytest.raises(ValueError, match=r"column 'pH'.*NaN"):
        OnColumn(RBFKernel(), "pH")({"pH": [7, np.nan]})


def test_empirical_map_gives_its_own_landmarks_the_values_of_equal_items():
    kernel = EmpiricalMap(RBFKernel() + scikit.WhiteKernel())
    batch = kernel.encode(ROWS)
    np.testing.assert_allclose(kernel.fit(batch)(batch), RBFKernel()(ROWS) @ RBFKernel()(ROWS))


@pytest.mark.parametrize("model_class", [KernelSVC, GPRegressor])
def test_a_fit_computes_the_matrix_inside_radial_once(model_class, monkeypatch):
    shapes, work, y = [], SpectrumKernel.work, np.arange(20) % 2
    monkeypatch.setattr(SpectrumKernel, "work", lambda *call: shapes.append(len(call[1])) or work(*call))
    model = model_class(Radial(A)).fit(DNA, y)
    assert shapes == [20]
    if model_class is KernelSVC:
        given = KernelSVC(Radial(A, model.kernel_.length_scale_)).fit(DNA, y)
        np.testing.assert_allclose(model.dual_coef_, given.dual_coef_)


def test_radial_forgets_its_matrix_when_a_parameter_changes():
    kernel = Radial(clone(A)).fit(batch := A.encode(DNA))
    kernel.kernel.k = 1
    np.testing.assert_allclose(kernel(batch), kernel(DNA))


@pytest.mark.parametrize(("scale", "apart"), [(1e-200, 0), (1e200, 1)])
def test_radial_takes_any_length_scale(scale, apart):
    np.testing.assert_array_equal(Radial(A, scale)(["ACG", "TTT"]), [[1, apart], [apart, 1]])
