import pickle

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.datasets import make_friedman1
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as scikit

from strucker import (
    GPClassifier,
    GPRegressor,
    LinearKernel,
    MaternKernel,
    Radial,
    RBFKernel,
    SpectrumKernel,
    WeightedSum,
)
from strucker.models.gp import linalg

RNG = np.random.default_rng(0)
X, QUERIES = np.split(RNG.normal(size=(67, 3)), [60])
Y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.1 * RNG.normal(size=60)
DNA = ["".join(RNG.choice(list("ACGT"), 30)) for _ in range(60)]
CONTENT = np.array([sequence.count("G") for sequence in DNA]) + RNG.normal(size=60)


def fixed(noise=0.1):
    return GPRegressor(RBFKernel([1, 2, 3]), noise_variance=noise, optimize=False)


@pytest.mark.parametrize("y", [Y, np.column_stack([Y, Y**2])])
def test_values_equal_scikit_learn(y):
    ours = fixed().fit(X, y)
    theirs = GaussianProcessRegressor(scikit.RBF([1, 2, 3]), alpha=0.1, optimizer=None).fit(X, y)
    assert ours.log_marginal_likelihood_ == pytest.approx(theirs.log_marginal_likelihood_value_)
    for option in ({"return_std": True}, {"return_cov": True}):
        results = ours.predict(QUERIES, **option, include_noise=False), theirs.predict(QUERIES, **option)
        for mine, expected in zip(*results, strict=True):
            np.testing.assert_allclose(mine, expected, atol=1e-10)
    latent = theirs.predict(QUERIES, return_std=True)[1]
    np.testing.assert_allclose(ours.predict(QUERIES, return_std=True)[1] ** 2, latent**2 + 0.1)


@pytest.mark.parametrize("noise", [None, 0.05])
@pytest.mark.parametrize(
    "kernel",
    [
        MaternKernel([1, 1, 1]),
        scikit.RBF(),
        RBFKernel(1, "fixed"),
        WeightedSum([("rbf", RBFKernel(1, "fixed")), ("linear", LinearKernel())]),
        2 * RBFKernel() + LinearKernel(),
    ],
    ids=range(5),
)
def test_tuning_ends_on_a_peak_of_the_likelihood(kernel, noise):
    model = GPRegressor(kernel, noise).fit(X, Y + 5)

    def likelihood(point):
        K = np.exp(point[1]) * model.kernel_.clone_with_theta(point[3:])(X)
        covariance = K + (noise or np.exp(point[2])) * np.eye(len(X))
        return multivariate_normal(np.full(len(X), point[0]), covariance).logpdf(Y + 5)

    top = np.array([model.mean_, *np.log([model.amplitude_, model.noise_variance_]), *model.kernel_.theta])
    assert likelihood(top) == pytest.approx(model.log_marginal_likelihood_)
    steps = 0.1 * np.vstack([np.eye(len(top)), -np.eye(len(top))])
    assert max(likelihood(top + step) for step in steps) < likelihood(top) + 2e-3


def test_newton_steps_reach_the_peak_that_quasi_newton_steps_reach():
    parts = [(f"k{k}", SpectrumKernel("dna", k=k, normalize=None)) for k in (1, 2, 3)]
    newton, quasi = (
        GPRegressor(WeightedSum(parts, weights_bounds=bounds)).fit(DNA, CONTENT)
        for bounds in (None, (1e-8, 1e3))
    )
    assert newton.log_marginal_likelihood_ == pytest.approx(quasi.log_marginal_likelihood_, abs=0.01)
    assert np.argmax(newton.kernel_.weights) == 0


def test_ard_follows_the_scale_of_each_feature_and_switches_off_the_useless_one():
    scales = np.array([0.01, 100, 1e7])
    plain, scaled = (GPRegressor(RBFKernel(np.ones(3))).fit(rows, Y) for rows in (X, X * scales))
    np.testing.assert_allclose(scaled.predict(QUERIES * scales), plain.predict(QUERIES), atol=0.01)
    assert plain.kernel_.length_scale[2] > 20 * plain.kernel_.length_scale[0]


def test_fine_detail_is_not_taken_for_noise():
    x = np.linspace(0, 1000, 400)[:, None]
    model = GPRegressor().fit(x, np.sin(x[:, 0] / 8) + 0.1 * np.random.default_rng(1).normal(size=400))
    assert model.noise_variance_ == pytest.approx(0.01, rel=0.3)


def test_given_bounds_hold_and_restarts_lose_nothing():
    once, often = (GPRegressor(RBFKernel(5, (4, 6)), n_restarts=n).fit(X, Y) for n in (0, 3))
    assert once.kernel_.length_scale == pytest.approx(4)
    assert often.log_marginal_likelihood_ >= once.log_marginal_likelihood_


def test_without_optimize_the_kernel_stays_but_an_unknown_noise_is_learned():
    model = GPRegressor(RBFKernel(1.5), optimize=False).fit(X, Y + 100)
    assert model.kernel_.length_scale == 1.5
    assert model.mean_ == pytest.approx(100, abs=1)


def test_a_fixed_structured_kernel_is_computed_once(monkeypatch):
    sizes, work = [], SpectrumKernel.work
    monkeypatch.setattr(SpectrumKernel, "work", lambda k, X, Y: sizes.append(len(X)) or work(k, X, Y))
    GPRegressor(2 * Radial(SpectrumKernel("dna", k=1), 1.0) + SpectrumKernel("dna")).fit(DNA, CONTENT)
    assert sizes == [60, 60, 32]  # the last is the sample that suggests a length scale


def test_a_radial_length_scale_that_was_given_also_starts_from_the_data():
    expected = GPRegressor().fit(X, Y).log_marginal_likelihood_
    model = GPRegressor(Radial(LinearKernel(), 1.0)).fit(1000 * X, Y)
    assert model.log_marginal_likelihood_ == pytest.approx(expected, abs=0.01)


def test_leave_one_out_equals_refitting():
    refits = [
        fixed().fit(np.delete(X, i, 0), np.delete(Y, i)).predict(X[[i]], return_std=True) for i in range(5)
    ]
    np.testing.assert_allclose(
        np.array(fixed().fit(X, Y).loo_predict(return_std=True))[:, :5], np.hstack(refits)
    )


def test_partial_fit_equals_one_fit():
    model, whole = fixed(), fixed().fit(X, Y)
    for rows in (slice(30), slice(30, 31), slice(31, None)):
        model.partial_fit(X[rows], Y[rows])
    np.testing.assert_allclose(model.predict(QUERIES, True), whole.predict(QUERIES, True))
    assert model.log_marginal_likelihood_ == pytest.approx(whole.log_marginal_likelihood_)


def test_partial_fit_keeps_what_was_tuned_and_survives_bad_input():
    model = GPRegressor(SpectrumKernel("dna", k=2)).fit(DNA[:40], CONTENT[:40])
    with pytest.raises(ValueError, match="item 0"):
        model.partial_fit(["MKVL"], [1])
    noise, scale = model.noise_variance_, model.amplitude_
    model = pickle.loads(pickle.dumps(model)).partial_fit(DNA[40:], CONTENT[40:])
    K = scale * model.kernel_(DNA)
    expected = model.mean_ + K @ np.linalg.solve(K + noise * np.eye(60), CONTENT - model.mean_)
    np.testing.assert_allclose(model.predict(DNA), expected)


def test_samples_have_the_predicted_moments():
    model, queries = GPRegressor().fit(X, np.column_stack([Y, 10 * Y])), QUERIES[[0, 0, 1]]
    samples = model.sample_y(queries, 20000, include_noise=False)
    mean, covariance = model.predict(queries, return_cov=True, include_noise=False)
    np.testing.assert_allclose(samples.mean(axis=2), mean, atol=0.1)
    np.testing.assert_allclose(np.cov(samples[:, 1]), covariance[:, :, 1], atol=0.05 * covariance.max())


def test_each_target_keeps_its_own_units():
    one, both = GPRegressor().fit(X, Y), GPRegressor().fit(X, np.column_stack([Y, 1e6 * Y + 3]))
    mean, std = one.predict(QUERIES, return_std=True)
    expected = np.column_stack([mean, 1e6 * mean + 3]), np.column_stack([std, 1e6 * std])
    np.testing.assert_allclose(both.predict(QUERIES, return_std=True), expected, rtol=0.01)


def test_a_precomputed_matrix_gives_the_same_model():
    kernel, train, test = SpectrumKernel("dna", k=2), DNA[:50], DNA[50:]
    direct = GPRegressor(kernel).fit(train, CONTENT[:50])
    model, K = GPRegressor("precomputed").fit(kernel(train), CONTENT[:50]), kernel(test, train)
    np.testing.assert_allclose(model.predict(K, True, diag=kernel.diag(test)), direct.predict(test, True))
    np.testing.assert_allclose(model.sample_y(K, diag=kernel(test)), direct.sample_y(test), atol=1e-6)
    for option in ("return_std", "return_cov"):
        with pytest.raises(ValueError, match="diag="):
            model.predict(K, **{option: True})


def test_duplicates_with_different_targets_teach_the_noise():
    model = GPRegressor().fit([[0], [0], [5], [5], [9], [9]], [1, 2, 11, 12, 4, 5])
    mean, std = model.predict([[0]], return_std=True)
    assert 1 < mean[0] < 2
    assert std[0] > 0.4


def test_noise_that_cannot_be_told_from_none_is_not_taken_for_none():
    K = 0.5 * np.eye(40) + 0.5 * np.kron(np.eye(20), np.ones((2, 2)))
    y = np.repeat(np.linspace(-2, 2, 20), 2) + np.tile([0.1, -0.1], 20)
    assert GPRegressor("precomputed").fit(K, y).noise_variance_ > 1e-3


def test_calibration_widens_overconfident_intervals_and_keeps_the_means():
    rng = np.random.default_rng(2)
    # The kernel gives all groups one variance, but the items that stand alone vary far more than the pairs.
    groups = np.append(np.repeat(np.arange(100), 2), np.arange(100, 160))
    K = np.equal.outer(groups, groups).astype(float)
    y = rng.normal(size=160)[groups] * np.where(groups < 100, 1, 5) + rng.normal(size=260) / 10
    (means, plain), (same, wide) = (
        GPRegressor("precomputed", calibrate=flag).fit(K, y).loo_predict(True) for flag in (False, True)
    )
    np.testing.assert_array_equal(same, means)
    assert np.mean(((means - y) / plain) ** 2) > 1.2
    assert np.mean(((means - y) / wide) ** 2) == pytest.approx(1)


@pytest.mark.parametrize("noise", [None, 0])
def test_jitter_is_relative(noise):
    rows = 2000 + X[:, :1]
    model = GPRegressor(LinearKernel(), noise).fit(rows, 3 * rows[:, 0])
    np.testing.assert_allclose(model.predict([[2001]]), 6003, atol=0.01)


@pytest.mark.parametrize("value", [0, 7.3])
@pytest.mark.parametrize("kernel", [None, 2 * LinearKernel() + RBFKernel(1, "fixed")], ids=range(2))
@pytest.mark.parametrize("count", [1, 60])
def test_a_constant_target(kernel, value, count):
    mean, std = GPRegressor(kernel).fit(X[:count], [value] * count).predict(QUERIES, return_std=True)
    np.testing.assert_allclose(mean, value)
    assert np.isfinite(std).all()


def test_a_far_query_gets_the_mean_and_a_wide_interval():
    mean, std = GPRegressor().fit(X[:, :1], 100 + np.sin(3 * X[:, 0])).predict([[1e3], [0]], return_std=True)
    assert mean[0] == pytest.approx(100, abs=1)
    assert std[0] > 0.5 > 100 * std[1]


def test_an_indefinite_matrix_is_refused_even_where_noise_would_hide_it():
    for K in ([[1, 2], [2, 1]], [[1, 0.8, 0], [0.8, 1, 0.8], [0, 0.8, 1]]):
        with pytest.raises(ValueError, match="EmpiricalMap"):
            GPRegressor("precomputed", noise_variance=5).fit(K, range(len(K)))
    rounded = GPRegressor("precomputed").fit((X @ X.T).astype(np.float32), X[:, 0])
    np.testing.assert_allclose(rounded.predict(QUERIES @ X.T), QUERIES[:, 0], atol=1e-3)


@pytest.mark.parametrize("count", [1, 5])
def test_partial_fit_does_not_keep_the_zero_variance_of_equal_targets(count):
    y = np.append(np.zeros(count), Y[count:])
    model = GPRegressor().partial_fit(X[:count], y[:count]).partial_fit(X[count:], y[count:])
    expected = GPRegressor().fit(X, y).predict(QUERIES, return_std=True)
    np.testing.assert_allclose(model.predict(QUERIES, return_std=True), expected, atol=0.01)


@pytest.mark.filterwarnings("error")
def test_bounds_may_reach_zero_but_not_go_below():
    assert GPRegressor(RBFKernel(1, (0, 0.5))).fit(X, Y).kernel_.length_scale == pytest.approx(0.5)
    with pytest.raises(ValueError, match="length_scale_bounds"):
        GPRegressor(RBFKernel(1, (-1, 10))).fit(X, Y)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_targets_whose_variance_does_not_fit_are_refused(scale):
    with pytest.raises(ValueError, match="rescale y"):
        GPRegressor().fit(X, scale * Y)


def test_joint_predictions_take_no_items_but_refuse_nan():
    assert GPRegressor(SpectrumKernel("dna")).fit(DNA, CONTENT).sample_y([], 3).shape == (0, 3)
    with pytest.raises(ValueError, match="diag contains NaN"):
        GPRegressor("precomputed").fit(X @ X.T, Y).predict(X[:1] @ X.T, return_cov=True, diag=[[np.nan]])


def test_the_noise_of_a_small_sample_stays_near_the_truth():
    """The plain likelihood of these 50 items peaks at no noise at all. The true variance is 1."""
    model = GPRegressor(RBFKernel(np.ones(10))).fit(*make_friedman1(50, noise=1.0, random_state=0))
    assert 0.5 < model.noise_variance_ < 2


@pytest.mark.parametrize("model", [GPRegressor("precomputed"), GPClassifier("precomputed")], ids=range(2))
def test_a_definite_matrix_may_have_any_type_and_negative_entries(model):
    """What the two excused checks of scikit-learn are after."""
    counts = (3 * X).round()
    K = counts @ counts.T
    assert K.min() < 0
    expected = model.fit(K, Y > 0).predict(K)
    for dtype in (np.float32, np.int64, np.int32):
        np.testing.assert_array_equal(model.fit(K.astype(dtype), Y > 0).predict(K.astype(dtype)), expected)


def test_bounds_that_leave_one_point():
    X = np.arange(6.0)[:, None]
    model = GPRegressor(RBFKernel(1, (2, 2)), noise_variance=0).fit(X, np.sin(X[:, 0]))
    assert model.kernel_.length_scale == pytest.approx(2)


def test_a_triangle_past_32_bits_is_refused(monkeypatch):
    assert linalg._MAX_SIDE * (linalg._MAX_SIDE + 1) < 2**31
    monkeypatch.setattr(linalg, "_MAX_SIDE", 5)
    X, y = np.arange(8.0)[:, None], np.arange(8) % 2
    fitted = GPRegressor().fit(X[:5], y[:5])
    for fit in (GPRegressor().fit, GPClassifier().fit, GPRegressor(n_inducing=6).fit, fitted.partial_fit):
        with pytest.raises(ValueError, match=r"at most 5 items.*n_inducing"):
            fit(X, y)
