import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import expit
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process import kernels as scikit

from strucker import GPClassifier, LinearKernel, RBFKernel, SpectrumKernel, WeightedSum
from strucker.models.gp.classifier import log_mean_logistic

RNG = np.random.default_rng(0)
X, QUERIES = np.split(RNG.normal(size=(89, 2)), [80])
SCORES = np.sin(2 * X[:, 0]) + 0.4 * RNG.normal(size=80)
TWO, THREE = np.where(SCORES > 0, "yes", "no"), np.digitize(SCORES, [-0.5, 0.5])


def sequential_ep(K, signs):
    """Algorithm 3.5 of Rasmussen and Williams, with the moments by quadrature and no care for speed."""
    tau, nu, covariance, grid = np.zeros(len(K)), np.zeros(len(K)), K, np.linspace(-9, 9, 400)
    for i in np.tile(range(len(K)), 12):
        precision = 1 / covariance[i, i] - tau[i]
        shift = covariance[i] @ nu / covariance[i, i] - nu[i]
        f = shift / precision + grid / np.sqrt(precision)
        mass = np.exp(-(grid**2) / 2) * norm.cdf(signs[i] * f)
        mean = np.average(f, weights=mass)
        variance = np.average((f - mean) ** 2, weights=mass)
        tau[i], nu[i] = 1 / variance - precision, mean / variance - shift
        covariance = np.linalg.solve(np.eye(len(K)) + K * tau, K)
    return covariance @ nu, covariance.diagonal()


@pytest.mark.parametrize("y", [TWO, THREE])
def test_laplace_equals_scikit_learn(y):
    ours = GPClassifier(9 * RBFKernel([1, 2]), optimize=False).fit(X, y)
    theirs = GaussianProcessClassifier(9 * scikit.RBF([1, 2]), optimizer=None).fit(X, y)
    assert ours.log_marginal_likelihood_ == pytest.approx(theirs.log_marginal_likelihood_value_, abs=1e-5)
    # scikit-learn averages the logistic function by an approximation of about this accuracy.
    np.testing.assert_allclose(ours.predict_proba(QUERIES), theirs.predict_proba(QUERIES), atol=5e-4)
    np.testing.assert_array_equal(ours.predict(QUERIES), theirs.predict(QUERIES))
    if y is TWO and hasattr(theirs, "latent_mean_and_variance"):  # since scikit-learn 1.7
        expected = theirs.latent_mean_and_variance(QUERIES)
        np.testing.assert_allclose(ours.latent_mean_and_variance(QUERIES), expected, atol=1e-5)


@pytest.mark.parametrize(("mean", "variance"), [(-8, 0), (-1, 0.1), (0.3, 3), (5, 50)])
def test_the_average_of_the_logistic_function(mean, variance):
    expected, _ = quad(lambda z: norm.pdf(z) * expit(mean + np.sqrt(variance) * z), -9, 9, epsabs=1e-12)
    assert np.exp(log_mean_logistic(np.array(mean), np.array(variance))) == pytest.approx(expected, abs=1e-10)


def test_ep_equals_its_definition():
    kernel = 9 * RBFKernel()
    model = GPClassifier(kernel, "ep", optimize=False).fit(X[:25], TWO[:25])
    expected = sequential_ep(kernel(X[:25]), np.where(TWO == "yes", 1, -1))
    np.testing.assert_allclose(model.latent_mean_and_variance(X[:25]), expected, atol=1e-4)


def test_ep_evidence_is_exact_for_independent_items():
    model = GPClassifier("precomputed", "ep", optimize=False).fit(np.diag([0, 1, 50.0]), [0, 1, 1])
    assert model.log_marginal_likelihood_ == pytest.approx(3 * np.log(0.5))


@pytest.mark.parametrize("inference", ["laplace", "ep"])
@pytest.mark.parametrize("y", [TWO, THREE], ids=["two", "three"])
@pytest.mark.parametrize(
    "kernel",
    [RBFKernel([1, 1]), WeightedSum([("a", RBFKernel(1, "fixed")), ("b", LinearKernel())])],
    ids="ab",
)
def test_tuning_ends_on_a_peak_of_the_likelihood(kernel, y, inference):
    model = GPClassifier(kernel, inference).fit(X, y)

    def likelihood(point):
        K = np.exp(point[0]) * model.kernel_.clone_with_theta(point[1:])(X) + model.bias_variance_
        return GPClassifier("precomputed", inference, optimize=False).fit(K, y).log_marginal_likelihood_

    top = np.append(np.log(model.amplitude_), model.kernel_.theta)
    assert likelihood(top) == pytest.approx(model.log_marginal_likelihood_)
    assert (
        max(likelihood(top + step) for step in 0.2 * np.vstack([np.eye(3), -np.eye(3)]))
        < likelihood(top) + 5e-3
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("inference", ["laplace", "ep"])
def test_large_kernel_values_and_contradicting_duplicates(inference):
    rows, y = np.repeat(X[:20], 2, axis=0), np.append([0, 1], np.repeat(X[1:20, 0] > 0, 2))
    probabilities = (
        GPClassifier(4e6 * RBFKernel(), inference, optimize=False).fit(rows, y).predict_proba(rows)
    )
    assert probabilities[0, 0] == pytest.approx(0.5, abs=0.02)
    np.testing.assert_array_equal(probabilities[2:].argmax(axis=1), y[2:])


def test_a_far_query_leans_to_the_common_class():
    assert GPClassifier().fit(X, SCORES > -0.8).predict_proba([[99, 99]])[0, 1] > 0.7


def test_a_precomputed_matrix_gives_the_same_model():
    dna = ["".join(np.random.default_rng(i).choice(list("ACGT" + "ACG"[i % 3] * 2), 30)) for i in range(40)]
    kernel, train, test, y = SpectrumKernel("dna", k=2), dna[:30], dna[30:], np.arange(30) % 3
    expected = GPClassifier(kernel).fit(train, y).predict_proba(test)
    model = GPClassifier("precomputed").fit(kernel(train), y)
    np.testing.assert_allclose(model.predict_proba(kernel(test, train), diag=kernel.diag(test)), expected)
    np.testing.assert_allclose(model.predict_proba(kernel(test, train)), expected)


def test_unknown_self_values_are_reported():
    model = GPClassifier("precomputed").fit(X @ X.T, TWO)
    with pytest.warns(UserWarning, match="diag="):
        probabilities = model.predict_proba(QUERIES @ X.T)
    means, _ = model.latent_mean_and_variance(QUERIES @ X.T, diag=np.vecdot(QUERIES, QUERIES))
    np.testing.assert_allclose(probabilities[:, 1], expit(means))


def test_an_indefinite_kernel_is_refused():
    with pytest.raises(ValueError, match="EmpiricalMap"):
        GPClassifier(scikit.ExpSineSquared()).fit(X, TWO)
