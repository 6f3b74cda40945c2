import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

import strucker
from strucker import (
    GPClassifier,
    GPRegressor,
    KernelSearchCV,
    LinearKernel,
    LocalAlignmentKernel,
    RBFKernel,
    SpectrumKernel,
)
from strucker.models import shared_matrices
from strucker.models.gp import inducing, low_rank, variational
from strucker.models.gp.variational import InducingPrior, VariationalBound

either_inference = pytest.mark.parametrize("inference", ["laplace", "ep"])


@pytest.fixture(autouse=True)
def small_strips(monkeypatch):
    monkeypatch.setattr(low_rank, "_ROWS", 37)
    monkeypatch.setattr(inducing, "_EXACT_VALUES", 100)
    monkeypatch.setattr(inducing, "_EXACT_LABELS", 100)


def waves(count, seed=0):
    """Only the first of the two features matters."""
    random = np.random.default_rng(seed)
    X = random.uniform(-3, 3, (count, 2))
    return X, 100 + np.sin(2 * X[:, 0]) + random.normal(0, 0.1, count)


def dna(count):
    random = np.random.default_rng(0)
    X = ["".join(random.choice(list("ACGT"), 20)) for _ in range(count)]
    return X, np.array([x.count("A") - x.count("C") for x in X]) + random.normal(size=count)


def test_the_regression_follows_titsias():
    (X, y), (queries, _), kernel, noise = waves(80), waves(7, 1), RBFKernel(1.5), 0.3
    model = GPRegressor(kernel, noise, optimize=False, n_inducing=12).fit(X, y - 100)
    Z = X[model.support_]
    inner, cross, test = kernel(Z), kernel(X, Z), kernel(queries, Z)
    Q = cross @ np.linalg.solve(inner, cross.T)
    bound = multivariate_normal(cov=Q + noise * np.eye(80)).logpdf(y - 100) - (80 - Q.trace()) / (2 * noise)
    spread = np.linalg.inv(inner + cross.T @ cross / noise)
    covariance = kernel(queries) - test @ (np.linalg.inv(inner) - spread) @ test.T + noise * np.eye(7)
    assert len(model.items_) == 12
    assert model.log_marginal_likelihood_ == pytest.approx(bound)
    np.testing.assert_allclose(model.predict(queries), test @ spread @ cross.T @ (y - 100) / noise)
    np.testing.assert_allclose(model.predict(queries, return_cov=True)[1], covariance, atol=1e-10)
    np.testing.assert_allclose(model.predict(queries, return_std=True)[1] ** 2, covariance.diagonal())


@pytest.mark.parametrize("noise", [None, 0.05])
def test_the_gradient_of_the_bound(noise, monkeypatch):
    monkeypatch.setattr(variational, "_LEAST_ROWS", 1)
    X, y = waves(50)
    kernel = 2 * RBFKernel([1.0, 2.0]) + 0.1 * LinearKernel()
    prior = InducingPrior(kernel, kernel.encode(X), np.arange(0, 50, 6))
    bound, point = VariationalBound(np.column_stack([y, X[:, 1] ** 2]), noise), np.append(kernel.theta, 2)
    slopes = bound.expand(prior, 2)
    gradient = prior.gradient(slopes) + np.append(0 * kernel.theta, slopes.slope)

    def value(point):
        prior.move_to(point[:-1])
        return bound.value(prior, point[-1])

    np.testing.assert_allclose(gradient, approx_fprime(point, value, 1e-6), rtol=1e-3, atol=1e-3)


def test_tuning_finds_the_noise_and_the_feature_that_matters():
    (X, y), (queries, truth) = waves(3000), waves(2000, 1)
    model = GPRegressor(RBFKernel([1.0, 1.0]), n_inducing=25).fit(X, y)
    mean, std = model.predict(queries, return_std=True)
    assert model.noise_variance_ == pytest.approx(0.01, rel=0.1)
    assert model.kernel_.length_scale[1] > 20 * model.kernel_.length_scale[0]
    assert np.sqrt(np.mean((mean - truth) ** 2)) < 0.105
    assert 0.93 < np.mean(np.abs(mean - truth) < 1.96 * std) < 0.97


def test_a_regression_is_exact_once_the_inducing_items_span_the_rest():
    (X, y), kernel = dna(120), SpectrumKernel("dna", k=2)
    Y = np.column_stack([y, 50 - 3 * y])
    exact, sparse = (GPRegressor(kernel, n_inducing=m).fit(X[:100], Y[:100]) for m in (None, 30))
    assert len(sparse.items_) == 16
    assert sparse.log_marginal_likelihood_ == pytest.approx(exact.log_marginal_likelihood_, abs=0.05)
    np.testing.assert_allclose(sparse.predict(X[100:], True), exact.predict(X[100:], True), atol=0.05)


@pytest.mark.parametrize("y", [np.full(60, 7.0), np.sin(np.linspace(0, 5, 60))], ids=["constant", "clean"])
@pytest.mark.parametrize("noise", [None, 0])
def test_targets_without_noise(y, noise):
    X = np.linspace(0, 5, 60)[:, None]
    mean, std = GPRegressor(noise_variance=noise, n_inducing=20).fit(X, y).predict(X, return_std=True)
    np.testing.assert_allclose(mean, y, atol=1e-3)
    assert std.max() < 0.01


@either_inference
def test_a_classifier_is_the_exact_one_on_its_low_rank_covariance(inference):
    (X, y), kernel = waves(90), RBFKernel()
    labels = np.digitize(y, [99.6, 100.4])
    sparse = GPClassifier(kernel, inference, n_inducing=15).fit(X[:70], labels[:70])
    K = sparse.amplitude_ * sparse.kernel_(X) + sparse.bias_variance_
    Z = sparse.support_
    Q = K[:, Z] @ np.linalg.solve(K[np.ix_(Z, Z)], K[Z])
    np.fill_diagonal(Q, K.diagonal())
    exact = GPClassifier("precomputed", inference, optimize=False).fit(Q[:70, :70], labels[:70])
    assert sparse.log_marginal_likelihood_ == pytest.approx(exact.log_marginal_likelihood_, rel=1e-4)
    expected = exact.predict_proba(Q[70:, :70], diag=Q.diagonal()[70:])
    np.testing.assert_allclose(sparse.predict_proba(X[70:]), expected, atol=1e-4)


@either_inference
def test_a_classifier_learns(inference):
    (X, y), (queries, truth) = waves(1500), waves(500, 1)
    model = GPClassifier(RBFKernel([1.0, 1.0]), inference, n_inducing=30).fit(X, y > 100)
    assert model.score(queries, truth > 100) > 0.94


@pytest.mark.parametrize("model_class", [GPRegressor, GPClassifier])
class TestBothModels:
    def test_a_matrix_a_file_and_a_search_agree(self, model_class, tmp_path, monkeypatch):
        (X, y), kernel = dna(60), SpectrumKernel("dna")
        y = (y > 0).astype(int)
        model = model_class(kernel, n_inducing=10).fit(X, y)
        expected = model.predict(X)
        on_matrix = model_class("precomputed", n_inducing=10).fit(kernel(X), y)
        np.testing.assert_allclose(on_matrix.predict(kernel(X)), expected, atol=1e-6)
        strucker.save(model, tmp_path / "model")
        np.testing.assert_array_equal(strucker.load(tmp_path / "model").predict(X), expected)
        monkeypatch.delattr(shared_matrices.MatrixStore, "matrix")  # the whole matrix is never computed
        search = KernelSearchCV(model, {"kernel__k": [3]}, cv=2, error_score="raise").fit(X, y)
        np.testing.assert_allclose(search.predict(X), expected, atol=1e-6)

    def test_explanations_name_training_items(self, model_class):
        X, y = dna(60)
        model = model_class(SpectrumKernel("dna"), n_inducing=5).fit(X, (y > 0).astype(int))
        [record] = strucker.explain(model, X[:1])
        related = {index for index in model.support_ if model.kernel_(X[:1], [X[index]]) > 0}
        assert {index for index, _ in record.neighbors} == related

    def test_a_kernel_that_is_zero_predicts_the_mean(self, model_class):
        X, y = np.zeros((20, 1)), np.arange(20) % 4 // 3
        model = model_class(LinearKernel(), n_inducing=5).fit(X, y)
        assert model.predict([[1.0]]) == pytest.approx([0.25 if model_class is GPRegressor else 0])

    def test_refusals(self, model_class):
        X = np.zeros((10**6, 1))
        y = np.arange(len(X)) % 2
        with pytest.raises(MemoryError, match="n_inducing="):
            model_class().fit(X, y)
        with pytest.raises(MemoryError, match="Lower n_inducing"):
            model_class(n_inducing=10**5).fit(X, y)
        with pytest.raises(ValueError, match="n_inducing must be"):
            model_class(n_inducing=0).fit(X, y)
        short = [x[: 3 + i % 15] for i, x in enumerate(dna(100)[0])]
        with pytest.raises(ValueError, match="EmpiricalMap"):
            model_class(LocalAlignmentKernel("dna", beta=1), n_inducing=80).fit(short, y[:100])
