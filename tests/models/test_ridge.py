import numpy as np
import pytest
from sklearn import kernel_ridge
from sklearn.linear_model import RidgeCV

from strucker import KernelRidge, RBFKernel
from strucker.models import penalties

RANDOM = np.random.default_rng(0)
X, QUERIES = RANDOM.normal(size=(30, 2)), RANDOM.normal(size=(7, 2))
Y = np.sin(X) + RANDOM.normal(0, 0.3, X.shape) + 100
WEIGHTS = RANDOM.uniform(0.2, 3, 30)
KERNEL = RBFKernel(1.0)


@pytest.mark.parametrize("weights", [None, WEIGHTS, np.arange(30) % 3])
@pytest.mark.parametrize("y", [Y, Y[:, 0], Y[:, :1]])
def test_values_equal_scikit_learn(y, weights):
    theirs = kernel_ridge.KernelRidge(alpha=0.3, kernel="rbf", gamma=0.5)
    for mean in (0, np.average(y, axis=0, weights=weights)):
        ours = KernelRidge(KERNEL, 0.3, fit_intercept=bool(np.any(mean))).fit(X, y, weights)
        np.testing.assert_allclose(
            ours.predict(QUERIES), theirs.fit(X, y - mean, weights).predict(QUERIES) + mean
        )


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_alpha_minimises_the_error_of_real_refits(fit_intercept, monkeypatch):
    candidates = np.geomspace(3, 0.03, 13)
    monkeypatch.setattr(penalties, "_RELATIVE_ALPHAS", candidates / WEIGHTS[:12].mean())
    K, y, weights = KERNEL(X[:12]), Y[:12] - 99.5, WEIGHTS[:12]

    def fit(alpha, weights):
        return KernelRidge("precomputed", alpha, fit_intercept=fit_intercept).fit(K, y, weights)

    def error(alpha):
        residuals = [
            fit(alpha, weights * others).predict(K)[i] - y[i] for i, others in enumerate(1 - np.eye(12))
        ]
        return weights @ np.square(residuals).sum(axis=1)

    model = fit("loo", weights)
    assert candidates[-1] < model.alpha_ < candidates[0]
    errors = np.array(list(map(error, candidates)))
    assert model.alpha_ == pytest.approx(candidates[errors <= 1.001 * errors.min()].max())
    np.testing.assert_allclose(model.predict(K), fit(model.alpha_, weights).predict(K))


def test_the_linear_layer_equals_scikit_learn():
    features, alphas = KERNEL(X, QUERIES), np.geomspace(10, 1e-4, 11)
    theirs = RidgeCV(alphas).fit(features, Y, WEIGHTS)
    ours = penalties.fit_layer(features, Y, WEIGHTS, WEIGHTS, alphas)
    assert (ours.alpha, ours.error / Y.size) == pytest.approx((theirs.alpha_, -theirs.best_score_))
    np.testing.assert_allclose(ours.coefficients, theirs.coef_)
    np.testing.assert_allclose(ours.intercepts, theirs.intercept_)


def test_a_large_layer_is_fitted_on_all_rows_and_judged_on_some(monkeypatch):
    monkeypatch.setattr(penalties, "_HELD_OUT", 10)
    features, rows = KERNEL(X, QUERIES), np.random.default_rng(0).permutation(30)[:10]
    theirs = RidgeCV([0.1], store_cv_results=True).fit(features, Y)
    ours = penalties.fit_layer(features, Y, np.ones(30), np.ones(30), [0.1])
    assert ours.error == pytest.approx(theirs.cv_results_[rows].sum())
    np.testing.assert_allclose(ours.coefficients, theirs.coef_)


def test_the_scale_of_the_kernel_does_not_matter():
    small, large = (KernelRidge("precomputed").fit(scale * KERNEL(X), Y) for scale in (1, 4e6))
    np.testing.assert_allclose(small.predict(KERNEL(QUERIES, X)), large.predict(4e6 * KERNEL(QUERIES, X)))


def test_equal_items_get_no_coefficients_that_cancel():
    points = np.vstack([X, X[:1]])
    model = KernelRidge(RBFKernel(2.0)).fit(points, np.sin(points[:, 0]) + 1e-3 * (np.arange(31) == 30))
    assert model.dual_coef_[0] == pytest.approx(model.dual_coef_[30], rel=1e-2)


def test_singular_and_indefinite_matrices():
    assert KernelRidge(KERNEL, 0).fit([[0], [0], [9]], [1, 3, 8]).predict([[0]]) == pytest.approx([2])
    K = KERNEL(X) - 0.02 * np.eye(30)
    assert KernelRidge("precomputed").fit(K, Y).alpha_ > 0.02
    expected = np.linalg.solve(K + 0.01 * np.eye(30), Y - Y.mean(axis=0))
    np.testing.assert_allclose(KernelRidge("precomputed", 0.01).fit(K, Y).dual_coef_, expected)


@pytest.mark.parametrize("alpha", [-1, "gcv", None])
def test_bad_penalties_are_refused(alpha):
    with pytest.raises(ValueError, match="alpha must be"):
        KernelRidge(alpha=alpha).fit(X, Y)


@pytest.mark.parametrize("value", [2, "no", None])
def test_fit_intercept_is_true_or_false(value):
    with pytest.raises(ValueError, match="fit_intercept must be"):
        KernelRidge(KERNEL, fit_intercept=value).fit(X, Y)
