"""Every model on the arrays, workers and interruptions of real use."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.model_selection import cross_val_score
from threadpoolctl import ThreadpoolController

import strucker as s
from strucker.engine import memory
from strucker.models.base import KernelModel

PUBLIC = [getattr(s, name) for name in s.__all__]
CLASSES = [model for model in PUBLIC if isinstance(model, type) and issubclass(model, KernelModel)]
MODELS = [model() for model in CLASSES if model is not s.FeatureMap]
MODELS += [s.GPRegressor(n_inducing=8), s.GPClassifier(n_inducing=8), s.KernelRidge(alpha=0.1)]
PREDICTORS = [model for model in MODELS if is_classifier(model) or is_regressor(model)]
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(30, 3)).astype(np.float32).astype(float)
Y = 1.0 * (X[:, 0] > 0)
DNA = ["".join(RANDOM.choice(list("ACGT" if y else "ACGTAT"), 30)) for y in Y]


def outputs(model, X):
    methods = ("decision_function", "predict_proba", "predict", "transform")
    return next(getattr(model, method) for method in methods if hasattr(model, method))(X)


def mapped(array, path):
    np.save(path, array)
    return np.load(path, mmap_mode="r")


@pytest.mark.parametrize("kernel", [None, "precomputed"])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_the_form_of_an_array_changes_nothing_and_none_is_written(model, kernel, tmp_path):
    table = s.RBFKernel(2.0)(X).astype(np.float32).astype(float) if kernel else X
    model, given, y = clone(model).set_params(kernel=kernel), table.copy(), Y.copy()
    expected = outputs(model.fit(given, y), given)
    np.testing.assert_array_equal(given, table)
    np.testing.assert_array_equal(y, Y)
    given[:], y[:] = 0, 0
    np.testing.assert_array_equal(outputs(model, table), expected)
    y = mapped(Y, tmp_path / "y.npy")
    forms = mapped(table, tmp_path / "X.npy"), np.asfortranarray(table, np.float32), pd.DataFrame(table)
    for form in forms:
        np.testing.assert_allclose(outputs(model.fit(form, y), form), expected, atol=1e-9)
    with pytest.raises(TypeError, match="toarray"):
        model.fit(scipy.sparse.csr_array(table), y)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_threads_can_share_a_fitted_model(model, tiny_pieces):
    model = clone(model).set_params(kernel=s.SpectrumKernel("dna", 2)).fit(DNA, Y)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda start: outputs(model, DNA[start : start + 5]), range(0, 30, 5)))
    np.testing.assert_allclose(np.concatenate(parts), outputs(model, DNA), atol=1e-9)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_joblib_workers_give_the_same_scores():
    models = [clone(model).set_params(kernel=s.SpectrumKernel("dna", 2)) for model in PREDICTORS]
    jobs = [joblib.delayed(cross_val_score)(model, DNA, Y, cv=2, error_score="raise") for model in models]
    expected = joblib.Parallel(1)(jobs)
    for backend in ("threading", "multiprocessing"):
        np.testing.assert_allclose(joblib.Parallel(2, backend)(jobs), expected, atol=1e-9)


BLAS = ThreadpoolController().select(user_api="blas")


def blas_threads():
    return {library["num_threads"] for library in BLAS.info()}


@pytest.mark.skipif(not BLAS.info(), reason="this BLAS has no setting for its threads")
@pytest.mark.parametrize("model", [*MODELS, s.KernelSVC(probability=True)], ids=repr)
def test_the_thread_setting_also_holds_blas(model, monkeypatch):
    seen, encode = set(), s.RBFKernel.encode
    monkeypatch.setattr(s.RBFKernel, "encode", lambda self, X: seen.update(blas_threads()) or encode(self, X))
    with BLAS.limit(limits=2):
        before = blas_threads()
        with s.config_context(n_threads=1):
            model = clone(model).fit(X, Y)
            outputs(model, X), getattr(model, "predict_proba", len)(X)
            assert (seen, blas_threads()) == ({1}, before)
        outputs(model, X)
        assert seen == {1} | before


@pytest.mark.parametrize("model", [*MODELS, s.KernelSVC(probability=True)], ids=repr)
def test_a_fit_that_is_stopped_leaves_the_earlier_model(model, monkeypatch):
    def stop(self, items):
        self.items_ = items
        raise KeyboardInterrupt

    model = clone(model).fit(X, Y)
    expected = outputs(model, X)
    monkeypatch.setattr(KernelModel, "_keep", stop)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X[:21, :2], np.arange(21) % 3)
    np.testing.assert_array_equal(outputs(model, X), expected)


@pytest.mark.parametrize(
    ("model", "matrices"),
    [
        (s.KernelSVC(), 1),
        (s.KernelSVC(probability=True), 1.8),
        (s.KernelRidge(), 1),
        (s.GPRegressor(), 3),
        (s.GPClassifier(), 3.5),
        (s.GPRegressor(s.WeightedSum([(f"k{k}", s.SpectrumKernel("dna", k)) for k in range(1, 9)])), 7.5),
    ],
)
def test_a_fit_that_memory_cannot_hold_is_refused_before_items_are_read(model, matrices, monkeypatch):
    model = clone(model).set_params(kernel=model.kernel or s.SpectrumKernel("dna"))
    items, y = ["not DNA"] * 4000, np.arange(4000) % 2
    for share, error, message in [
        (0.99, MemoryError, r"n_inducing=|FeatureSVC"),
        (1.01, ValueError, "item 0"),
    ]:
        monkeypatch.setattr(memory, "available_bytes", lambda share=share: share * matrices * 8 * 4000**2)
        with pytest.raises(error, match=message):
            model.fit(items, y)


def test_ctrl_c_does_not_wait_for_libsvm():
    random = np.random.default_rng(0)
    points, y = random.normal(size=(200, 5)), random.integers(2, size=200)

    def solvers():
        return [thread for thread in threading.enumerate() if thread.name == "strucker-solver"]

    def interrupt():
        while not solvers():
            time.sleep(0.001)
        signal.raise_signal(signal.SIGINT)

    while solvers():
        time.sleep(0.001)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.warns(UserWarning, match="terminated early"):  # noqa: PT031
        with pytest.raises(KeyboardInterrupt):
            s.KernelSVC(s.LinearKernel(), C=1e9, max_iter=500_000).fit(points, y)
        [abandoned] = solvers()
        abandoned.join()


@pytest.mark.parametrize(
    ("model", "items", "y", "remedy"),
    [
        (s.KernelSVC(), DNA, Y, "pass a kernel"),
        (s.GPRegressor(), pd.Series(DNA), Y, "pass a kernel"),
        (s.KernelRidge(), [nx.path_graph(3)] * 30, Y, "pass a kernel"),
        (s.KernelRidge(), X, ["a", "b"] * 15, "use a classifier"),
        (s.KernelSVC(s.SpectrumKernel), DNA, Y, "parentheses"),
        (s.KernelSVC(np.dot), X, Y, "PairKernel"),
        (s.GPRegressor(n_restarts=10**9), X, Y, "from 0 to 1000"),
    ],
)
def test_a_first_mistake_names_its_remedy(model, items, y, remedy):
    with pytest.raises(ValueError, match=remedy):
        model.fit(items, y)


@pytest.mark.parametrize("model_class", [s.KernelRidge, s.NadarayaWatsonRegressor, s.RBFNetworkRegressor])
def test_units_do_not_matter_within_float64(model_class):
    expected = model_class().fit(X, X[:, 0]).predict(X)
    moved = X * 1e5 + [1e9, 0, 0]
    found = model_class().fit(moved, X[:, 0] * 1e-50, np.full(30, 1e9)).predict(moved)
    np.testing.assert_allclose(found * 1e50, expected, atol=1e-3)
    for size in (1e-200, 1e200):
        with pytest.raises(ValueError, match="rescale X"):
            model_class().fit(X * size, Y)
        with pytest.raises(ValueError, match="rescale y"):
            model_class().fit(X, Y * size)


def test_absurd_sizes_are_refused_with_a_remedy():
    many, model = np.zeros((10**6, 3)), s.GPRegressor(optimize=False).fit(X, Y)
    for call, remedy in [
        (lambda: model.predict(many, return_cov=True), "return_std"),
        (lambda: s.RBFKernel(np.ones(1000))(np.ones((9000, 1000)), eval_gradient=True), "Fix some"),
        (lambda: model.sample_y(X, 10**12), "Draw fewer"),
        (lambda: s.Nystroem(None, 10**6, landmarks="random").fit(many), "Ask for fewer"),
        (
            lambda: s.NadarayaWatsonRegressor(s.LinearKernel(), n_held_out=10**6).fit(many, many[:, 0]),
            "n_held_out",
        ),
        (lambda: s.RBFNetworkClassifier().fit(many[:400_000], np.arange(400_000) // 3), "use a regressor"),
    ]:
        with pytest.raises(MemoryError, match=remedy):
            call()
