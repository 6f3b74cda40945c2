import tracemalloc

import networkx as nx
import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR, OneClassSVM

from strucker import (
    GramTransformer,
    KernelOneClassSVM,
    KernelSVC,
    KernelSVR,
    SpectrumKernel,
    WeisfeilerLehmanKernel,
)
from strucker.datasets import load_mutag, load_splice

KERNEL = SpectrumKernel("dna", 3)


@pytest.fixture(scope="module")
def splice():
    data = load_splice()
    order = np.random.default_rng(0).permutation(len(data.X))[:300]
    return list(data.X[order[:200]]), data.y[order[:200]], list(data.X[order[200:]]), data.y[order[200:]]


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(
    "options",
    [{}, {"C": 10, "class_weight": "balanced"}, {"decision_function_shape": "ovo"}, {"break_ties": True}],
)
def test_classifier_equals_scikit_learn(splice, binary, options):
    X, y, test, _ = splice
    y = y == y[0] if binary else y
    ours, theirs = (
        KernelSVC(KERNEL, **options).fit(X, y),
        SVC(kernel="precomputed", **options).fit(KERNEL(X), y),
    )
    np.testing.assert_allclose(
        ours.decision_function(test), theirs.decision_function(KERNEL(test, X)), atol=1e-9
    )
    np.testing.assert_array_equal(ours.predict(test), theirs.predict(KERNEL(test, X)))
    np.testing.assert_array_equal(ours.support_, theirs.support_)
    assert len(ours.items_) == len(theirs.support_)


def test_regressor_equals_scikit_learn(splice):
    X, _, test, _ = splice
    y = [x.count("GT") for x in X]
    theirs = SVR(kernel="precomputed", C=3).fit(KERNEL(X), y)
    np.testing.assert_allclose(
        KernelSVR(KERNEL, C=3).fit(X, y).predict(test), theirs.predict(KERNEL(test, X))
    )
    np.testing.assert_allclose(KernelSVR(KERNEL).fit(X, np.full(200, 7)).predict(test), 7)


def test_a_regression_in_small_units_is_solved_too():
    x = np.linspace(0, 6, 40)[:, None]
    model = KernelSVR(C=1e-5, epsilon=1e-8).fit(x, 1e-6 * np.sin(x[:, 0]))
    np.testing.assert_allclose(1e6 * model.predict(x), np.sin(x[:, 0]), atol=0.03)


def test_no_kernel_is_scikit_learns_default():
    X, y = load_iris(return_X_y=True)
    np.testing.assert_allclose(
        KernelSVC().fit(X, y).decision_function(X), SVC().fit(X, y).decision_function(X)
    )


def test_items_without_weight_are_left_out(splice):
    X, y, test, _ = splice
    weighted = KernelSVC(KERNEL).fit(X, y, sample_weight=np.arange(200) >= 50)
    subset = KernelSVC(KERNEL).fit(X[50:], y[50:])
    np.testing.assert_allclose(weighted.decision_function(test), subset.decision_function(test))
    np.testing.assert_array_equal(weighted.support_, subset.support_ + 50)


@pytest.mark.parametrize("C", [1e-3, 1])
def test_probabilities_beat_the_class_frequencies(C):
    data = load_mutag()
    model = KernelSVC(WeisfeilerLehmanKernel(), C=C, probability=True).fit(data.X[::2], data.y[::2])
    guess = np.full(94, np.mean(data.y == model.classes_[1]))
    assert log_loss(data.y[1::2], model.predict_proba(data.X[1::2])) < 0.9 * log_loss(data.y[1::2], guess)


def test_raw_items_pipelines_and_matrices_give_the_same_folds():
    data, kernel = load_mutag(), WeisfeilerLehmanKernel(2)
    expected = cross_val_score(SVC(kernel="precomputed", C=10), kernel(data.X), data.y)
    for model, X in [
        (KernelSVC(kernel, C=10), list(data.X)),
        (KernelSVC(kernel, C=10), kernel.encode(data.X)),
        (KernelSVC("precomputed", C=10), kernel(data.X)),
        (make_pipeline(GramTransformer(kernel), SVC(kernel="precomputed", C=10)), data.X),
    ]:
        np.testing.assert_array_equal(cross_val_score(model, X, data.y), expected)


def test_a_grid_reaches_the_kernel():
    X, y = ["ACAC", "CACA", "AACC", "CCAA"] * 3, [0, 0, 1, 1] * 3
    assert GridSearchCV(KernelSVC(KERNEL), {"kernel__k": [1, 2]}, cv=3).fit(X, y).best_params_ == {
        "kernel__k": 2
    }


def test_graphs_of_equal_size_stay_graphs():
    X = [nx.path_graph(5), nx.star_graph(4)]
    assert KernelSVC(WeisfeilerLehmanKernel()).fit(X, ["path", "star"]).predict(X).tolist() == [
        "path",
        "star",
    ]


def test_a_query_does_not_count_the_training_items_again(splice, monkeypatch):
    X, y, test, _ = splice
    model, counted, counts = KernelSVC(KERNEL).fit(X, y), [], SpectrumKernel.counts
    model.predict(test[:1])
    monkeypatch.setattr(SpectrumKernel, "counts", lambda self, X: counted.append(len(X)) or counts(self, X))
    model.predict(test[1:2])
    assert counted == [1]


def test_clear_errors():
    with pytest.raises(ValueError, match="pass a list"):
        KernelSVC(KERNEL).fit(["ACGT", "TTTT"], [0, 1]).predict("ACGT")
    with pytest.raises(ValueError, match="far from positive semi-definite"):
        KernelSVC("precomputed").fit([[1, 2], [2, 1]], [0, 1])
    with pytest.raises(ValueError, match="not symmetric"):
        KernelSVC("precomputed").fit([[1, 0.5], [0, 1]], [0, 1])
    with pytest.raises(ValueError, match=r"shape \(2, 2\), but test x train is \(2, 3\)"):
        KernelSVC("precomputed").fit(np.eye(3), [0, 1, 1]).predict(np.eye(2))


def test_one_class_machine_equals_scikit_learn(splice):
    X, _, test, _ = splice
    weights = 1 + np.arange(200) % 3
    ours = KernelOneClassSVM(KERNEL, nu=0.2).fit(X, sample_weight=weights)
    theirs = OneClassSVM(kernel="precomputed", nu=0.2).fit(KERNEL(X), sample_weight=weights)
    for method in ("decision_function", "score_samples", "predict"):
        np.testing.assert_allclose(getattr(ours, method)(test), getattr(theirs, method)(KERNEL(test, X)))


@pytest.mark.parametrize("missing", [None, float("nan")])
def test_a_missing_label_is_no_class(missing):
    with pytest.raises(ValueError, match="Item 2 has no class"):
        KernelSVC(KERNEL).fit(["AAA", "CCC", "GGG"], ["a", "c", missing])


@pytest.mark.parametrize(
    ("model", "name"),
    [(KernelSVC, "C"), (KernelSVC, "tol"), (KernelSVR, "epsilon"), (KernelOneClassSVM, "nu")],
)
def test_a_bad_option_is_refused_before_any_item_is_read(model, name):
    with pytest.raises(ValueError, match=f"{model.__name__}: {name} must be"):
        model(KERNEL, **{name: -1}).fit(["AAA", "not DNA"], [0, 1])


def test_a_failed_fit_never_mixes_two_models():
    X = ["AAAA", "CCCC"]
    model = KernelSVC(KERNEL, C=np.inf).fit(X, ["a", "c"])
    with pytest.raises(ValueError, match="item 1"):
        model.fit(["AAAA", "not DNA"], ["x", "y"])
    assert model.predict(X).tolist() == ["a", "c"]
    with pytest.raises(ValueError, match="max_iter"):
        model.set_params(max_iter=-5).fit(X, ["x", "y"])
    assert model.predict(X).tolist() == ["a", "c"]


def test_a_precomputed_matrix_is_neither_copied_nor_changed():
    x = np.linspace(-1, 1, 1500)
    K = np.outer(x, x)
    tracemalloc.start()
    KernelSVC("precomputed").fit(K, x > 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < K.nbytes / 2
    np.testing.assert_array_equal(K, np.outer(x, x))


def test_a_nu_of_one_is_refused_by_name():
    with pytest.raises(ValueError, match="nu must be below 1"):
        KernelOneClassSVM(nu=1).fit([[0], [1], [2]])


@pytest.mark.parametrize("shape", ["ovr", "ovo"])
def test_many_classes_equal_scikit_learn(shape):
    random = np.random.default_rng(0)
    points, y = random.normal(size=(90, 4)), np.arange(60) % 15
    K, queries = points[:60] @ points[:60].T, points[60:] @ points[:60].T
    ours = KernelSVC("precomputed", decision_function_shape=shape).fit(K, y)
    theirs = SVC(kernel="precomputed", decision_function_shape=shape).fit(K, y)
    np.testing.assert_allclose(ours.decision_function(queries), theirs.decision_function(queries), atol=1e-9)
    np.testing.assert_array_equal(ours.predict(queries), theirs.predict(queries))


def test_probabilities_for_too_many_classes_are_refused():
    with pytest.raises(MemoryError, match="each pair of 5,000 classes"):
        KernelSVC(KERNEL, probability=True).fit(["ACGT"] * 15_000, np.arange(15_000) % 5000)


def test_values_beyond_single_precision_are_refused():
    K, y = np.eye(4) + 1, [0, 0, 1, 1]
    for scale in (1e-36, 1e36):
        model = KernelSVC("precomputed", C=10 / scale).fit(scale * K, y)
        assert model.predict(scale * K).tolist() == y
    for scale in (1e-45, 1e45):
        with pytest.raises(ValueError, match="Normalise the kernel"):
            KernelSVC("precomputed", C=10 / scale).fit(scale * K, y)


def test_class_weights_for_labels_that_read_as_numbers():
    K, y = np.eye(5) + 1, ["1", "01", "01", "2", "2"]
    expected = KernelSVC("precomputed", C=0.1).fit(K, y, [3, 1, 1, 1, 1]).dual_coef_
    for weights in ({"1": 3}, {"1": 3, "01": 1, "2": 1, "absent from this fold": 9}):
        model = KernelSVC("precomputed", C=0.1, class_weight=weights).fit(K, y)
        np.testing.assert_array_equal(model.dual_coef_, expected)
    with pytest.raises(ValueError, match="the key 1, but the classes are"):
        KernelSVC("precomputed", class_weight={1: 3}).fit(K, y)
