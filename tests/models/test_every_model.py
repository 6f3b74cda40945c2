"""What every public model must do, on every kind of item."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

import strucker
from strucker import KernelSearchCV, SpectrumKernel, WeisfeilerLehmanKernel
from strucker.models.base import KernelModel

PUBLIC = [getattr(strucker, name) for name in strucker.__all__]
MODELS = [model for model in PUBLIC if isinstance(model, type) and issubclass(model, KernelModel)]
TAKING_MATRICES = [model for model in MODELS if model is not strucker.FeatureMap]
PREDICTORS = [model for model in TAKING_MATRICES if is_classifier(model()) or is_regressor(model())]
N_TRAIN = 24


def strings():
    random = np.random.default_rng(0)
    odds = [[0.4, 0.1, 0.1, 0.4], [0.1, 0.4, 0.4, 0.1]]
    X = ["".join(random.choice(list("ACGT"), 25 + i % 5, p=odds[i % 2])) for i in range(32)]
    return SpectrumKernel("dna", k=2), X, {"kernel__k": [1, 3]}


def graphs():
    X = [nx.gnm_random_graph(9, 8 + 9 * (i % 2) + i % 3, seed=i) for i in range(32)]  # of equal size
    return WeisfeilerLehmanKernel(n_iter=2), X, {"kernel__n_iter": [1, 3]}


@pytest.fixture(params=[strings, graphs], scope="module")
def task(request):
    return request.param()


# For what cannot depend on the kind of item, given the tests that take both.
strings_only = pytest.mark.parametrize("task", [strings], indirect=True)


def targets(model, count=N_TRAIN):
    odd = np.arange(count) % 2
    return np.array(["even", "odd"])[odd] if is_classifier(model) else 5 + 3 * odd + np.sin(range(count)) / 4


def outputs(model, X):
    methods = ("decision_function", "predict_proba", "predict", "transform")
    return next(getattr(model, method) for method in methods if hasattr(model, method))(X)


def assert_same(first, second):
    dense = [side.toarray() if hasattr(side, "toarray") else side for side in (first, second)]
    np.testing.assert_allclose(*dense, rtol=1e-6, atol=1e-7)


def fitted(model_class, kernel, X):
    model = model_class(kernel)
    return model.fit(X, targets(model, len(X)))


@pytest.mark.parametrize("model_class", MODELS)
class TestEveryModel:
    def test_copies_agree(self, model_class, task, tmp_path):
        kernel, X, _ = task
        model = fitted(model_class, kernel, X[:N_TRAIN])
        expected = outputs(model, X[N_TRAIN:])
        assert_same(outputs(pickle.loads(pickle.dumps(model)), X[N_TRAIN:]), expected)
        strucker.save(model, tmp_path / "model")
        assert_same(outputs(strucker.load(tmp_path / "model"), X[N_TRAIN:]), expected)
        twin = clone(model)
        with pytest.raises(NotFittedError):
            outputs(twin, X)
        assert_same(outputs(twin.fit(X[:N_TRAIN], targets(model)), X[N_TRAIN:]), expected)

    def test_a_second_fit_forgets_the_first(self, model_class, task):
        kernel, X, _ = task
        model = fitted(model_class, kernel, X[:N_TRAIN])
        outputs(model, X)
        model.fit(X[12:], targets(model, 20))
        assert_same(outputs(model, X), outputs(fitted(model_class, kernel, X[12:]), X))

    def test_pandas_and_encoded_items(self, model_class, task):
        kernel, X, _ = task
        model = fitted(model_class, kernel, X[:N_TRAIN])
        expected = outputs(model, X)
        column = pd.Series(np.fromiter(X, object), index=range(100, 68, -1))
        y = pd.Series(targets(model), index=column.index[:N_TRAIN])
        for items in (column, column.to_frame(), kernel.encode(X)):
            assert_same(outputs(model.fit(items[:N_TRAIN], y), items), expected)

    def test_each_item_is_predicted_on_its_own(self, model_class, task):
        kernel, X, _ = task
        model = fitted(model_class, kernel, X[:N_TRAIN])
        assert_same(outputs(model, X[-1:]), outputs(model, X)[-1:])
        assert outputs(model, []).shape[0] == 0
        with pytest.raises(TypeError, match="pass a list"):
            outputs(model, X[0])


@pytest.mark.parametrize("model_class", TAKING_MATRICES)
@strings_only
def test_a_precomputed_matrix_agrees(model_class, task):
    kernel, X, _ = task
    train, test = X[:N_TRAIN], X[N_TRAIN:]
    K = kernel(train)
    model = fitted(model_class, "precomputed", K)
    np.testing.assert_array_equal(K, kernel(train))
    expected = outputs(fitted(model_class, kernel, train), test)
    assert_same(outputs(pickle.loads(pickle.dumps(model)), kernel(test, train)), expected)
    assert_same(outputs(clone(model).fit(pd.DataFrame(K), targets(model)), kernel(test, train)), expected)
    with pytest.raises(ValueError, match=r"\(8, 8\).*\(8, 24\)"):
        outputs(model, kernel(test))


@pytest.mark.parametrize("model_class", PREDICTORS)
class TestEveryPredictor:
    def test_it_learns(self, model_class, task):
        kernel, X, _ = task
        model = fitted(model_class, kernel, X[:N_TRAIN])
        assert model.score(X[N_TRAIN:], targets(model, 32)[N_TRAIN:]) > 0.6

    @strings_only
    def test_targets_must_match_the_items(self, model_class, task):
        kernel, X, _ = task
        with pytest.raises(ValueError, match="32 items, but y has 24"):
            model_class(kernel).fit(X, targets(model_class()))


@pytest.mark.parametrize(
    ("model_class", "task"),
    [
        *((model, strings) for model in PREDICTORS),
        (strucker.KernelSVC, graphs),
        (strucker.GPRegressor, graphs),
    ],
    indirect=["task"],
)
def test_searches_agree(model_class, task):
    kernel, X, grid = task
    model = model_class(kernel)
    y = targets(model, 32)
    plain, shared = (search(model, grid, cv=2).fit(X, y) for search in (GridSearchCV, KernelSearchCV))
    assert_same(shared.cv_results_["mean_test_score"], plain.cv_results_["mean_test_score"])
    assert_same(outputs(pickle.loads(pickle.dumps(shared)), X), outputs(plain, X))
    matrix = GridSearchCV(model_class("precomputed"), {}, cv=2).fit(plain.best_estimator_.kernel(X), y)
    assert_same(matrix.best_score_, plain.best_score_)


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
@pytest.mark.parametrize("model", [model for model in PREDICTORS if "class_weight" in model().get_params()])
def test_impossible_class_weights_are_refused(model, weight):
    unfitted = model(SpectrumKernel("dna", 1), class_weight={0: weight, 1: 1, 2: 1})
    with pytest.raises(ValueError, match="class_weight must be"):
        unfitted.fit(list("AACCGG"), [0, 0, 1, 1, 2, 2])
