import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.exceptions import FitFailedWarning
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score

from strucker import KernelRidge, KernelSearchCV, KernelSVC, RBFKernel, SpectrumKernel, config_context
from strucker.models import shared_matrices

RANDOM = np.random.default_rng(0)
X = ["".join(letters) for letters in RANDOM.choice(list("ACGT"), (60, 20))]
Y = np.array([x.count("GC") > 1 for x in X])
GRID = {"C": [0.1, 10], "kernel__k": [1, 2, 3]}
MODEL = KernelSVC(SpectrumKernel("dna"))


class Scaled(SpectrumKernel):
    """Learns a scale from the training items and their targets."""

    learns = True

    def learn(self, X, y):
        self.scale_ = 1 + (X.letters[X.offsets[:-1]] @ y) % 7

    def work(self, X, Y):
        return super().work(X, Y).then(lambda rows, columns, tile: np.multiply(tile, self.scale_, out=tile))


@pytest.fixture
def matrices(monkeypatch):
    """The k of each matrix that is computed."""
    seen, work = [], SpectrumKernel.work
    monkeypatch.setattr(SpectrumKernel, "work", lambda self, X, Y: (seen.append(self.k), work(self, X, Y))[1])
    return seen


def assert_same_results(ours, theirs, items):
    assert ours.cv_results_.keys() == theirs.cv_results_.keys()
    for name, column in theirs.cv_results_.items():
        if name.startswith("param"):
            assert list(ours.cv_results_[name]) == list(column)
        elif not name.endswith("_time"):
            np.testing.assert_allclose(ours.cv_results_[name], column, atol=1e-9)
    assert ours.best_index_ == theirs.best_index_
    np.testing.assert_allclose(ours.predict(items), theirs.predict(items))


def test_one_matrix_for_each_kernel_and_the_same_results(matrices):
    options = {"scoring": ["accuracy", "roc_auc"], "refit": "roc_auc", "return_train_score": True}
    with config_context(n_threads=3):
        ours = KernelSearchCV(MODEL, GRID, cv=GroupKFold(3), **options)
        ours.fit(X, Y, groups=np.arange(60) % 7, sample_weight=1 + np.arange(60) % 2)
    assert sorted(matrices) == [1, 2, 3]
    theirs = GridSearchCV(MODEL, GRID, cv=GroupKFold(3), **options)
    assert_same_results(
        ours, theirs.fit(X, Y, groups=np.arange(60) % 7, sample_weight=1 + np.arange(60) % 2), X
    )
    assert vars(ours.best_estimator_).keys() == vars(theirs.best_estimator_).keys()
    assert b"shared_matrices" not in pickle.dumps(ours)


def test_large_matrices_are_dropped_when_their_turn_is_over(matrices, monkeypatch):
    monkeypatch.setattr(shared_matrices, "_SPARE_BYTES", 0)
    search = KernelSearchCV(MODEL, GRID, cv=3, n_jobs=1).fit(X, Y)
    assert matrices == [1, 2, 3, search.best_params_["kernel__k"]]


def test_a_kernel_that_learns_sees_only_each_training_fold(matrices):
    model, grid = KernelRidge(Scaled("dna", 2)), {"alpha": [0.1, 1, 10]}
    ours = KernelSearchCV(model, grid, cv=KFold(4)).fit(X, Y * 1.0)
    assert len(matrices) == 4 + 1
    assert_same_results(ours, GridSearchCV(model, grid, cv=KFold(4)).fit(X, Y * 1.0), X)


@pytest.mark.parametrize("kernel", [None, RBFKernel(2.0), RBF(2.0) + WhiteKernel(0.1)])
def test_vectors_with_named_columns(kernel):
    frame, y = load_iris(return_X_y=True, as_frame=True)
    arguments = KernelRidge(kernel), {"alpha": [0.1, 1]}
    options = {"cv": KFold(3, shuffle=True, random_state=0), "return_train_score": True}
    ours = KernelSearchCV(*arguments, **options).fit(frame, y)
    assert_same_results(ours, GridSearchCV(*arguments, **options).fit(frame, y), frame)
    assert list(ours.feature_names_in_) == list(frame.columns)


def test_a_failing_candidate_is_reported_and_the_rest_go_on():
    with pytest.warns(FitFailedWarning, match="k must be"), pytest.warns(UserWarning, match="non-finite"):
        assert KernelSearchCV(MODEL, {"kernel__k": [0, 2]}).fit(X, Y).best_params_ == {"kernel__k": 2}


def test_a_bad_item_is_named_at_once():
    with pytest.raises(ValueError, match=r"^Cannot use item 59"):
        KernelSearchCV(MODEL, GRID).fit([*X[1:], "MKVL"], Y)


def test_a_scorer_sees_the_items_and_searches_nest():
    def scorer(model, items, y):
        return np.mean((model.predict(items) == y)[["AA" in item for item in items]])

    column = pd.Series(X, index=range(60, 0, -1))
    ours, theirs = (
        cross_val_score(search(MODEL, {"C": [1, 30]}, scoring=scorer, cv=2), column, Y, cv=2)
        for search in (KernelSearchCV, GridSearchCV)
    )
    np.testing.assert_array_equal(ours, theirs)
