import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.base import clone, is_classifier

import strucker as s
from strucker.models.copies import compact, first_equal, originals
from strucker.models.gp.distinct import distinct_rows

RANDOM = np.random.default_rng(0)
X, QUERIES = RANDOM.uniform(-2, 2, (60, 2)), RANDOM.uniform(-2, 2, (300, 2))
Y = np.sin(2 * X[:, 0]) + RANDOM.normal(0, 0.4, 60)
TWICE = np.tile(np.arange(60), 2)
DNA = ["".join(RANDOM.choice(list("ACGT"), 40)) for _ in range(60)]
CONTENT = np.array([sequence.count("A") for sequence in DNA]) + RANDOM.normal(0, 2, 60)


def test_rows_are_equal_up_to_rounding_and_no_further():
    table = RANDOM.normal(size=(9, 4))[rows := RANDOM.integers(9, size=200)]
    firsts = np.equal.outer(rows, rows).argmax(axis=1)
    np.testing.assert_array_equal(first_equal(table * RANDOM.normal(1, 1e-15, table.shape)), firsts)
    assert first_equal(np.array([[1e15, 1], [1e15, 1 + 1e-9], [0, 0], [0, 0]])).tolist() == [0, 1, 2, 2]


@pytest.mark.parametrize(
    ("items", "targets", "n_counted"),
    [
        (TWICE, Y[TWICE], 60),
        (TWICE, Y[TWICE] > 0, 60),
        (np.tile(TWICE, 5), np.tile(Y > 0, 10), 60),
        (TWICE % 20, Y[TWICE], 20 * 3 * 2),  # six rows for each of 20 items are levels
        (TWICE % 30, Y[TWICE], 60),  # two measurements of each item, and a copy of each measurement
        (np.arange(60) % 30, Y, 60),
        (np.arange(60) % 30, Y > 0, 60),
        (np.arange(60) % 30, Y.round(), 60),
        (TWICE % 4, TWICE % 4 / 7, 120),
    ],
    ids=[
        "twice",
        "classes",
        "tenfold",
        "levels",
        "copied replicates",
        "replicates",
        "votes",
        "rounded",
        "exact",
    ],
)
def test_which_rows_count(items, targets, n_counted):
    sources = originals(items, targets)
    assert len(set(sources)) == n_counted
    np.testing.assert_array_equal([items[sources], targets[sources]], [items, targets])


def test_items_that_are_unlike_every_probe_are_not_taken_for_each_other():
    kernel = s.SpectrumKernel("dna", 14)
    letters = np.random.default_rng(0).choice(list("ACGT"), (64 * 3 - 1, 20))
    items = kernel.encode(["".join(row) for row in letters[[*range(190), 0]]])
    assert distinct_rows(kernel, items, np.arange(191)[:, None] % 2).tolist() == list(range(190))


def test_compacting_in_place_selects():
    matrix, rows, columns = RANDOM.normal(size=(90, 70)), np.r_[1, 3:80], np.r_[0, 2:69]
    np.testing.assert_array_equal(compact(matrix.copy(), rows, columns), matrix[np.ix_(rows, columns)])


@pytest.mark.parametrize(
    "model",
    [
        s.KernelRidge(),
        s.NadarayaWatsonRegressor(),
        s.NadarayaWatsonRegressor(s.LinearKernel()),
        s.NadarayaWatsonClassifier(),
        s.RBFNetworkRegressor(n_centers=60),
        s.RBFNetworkRegressor(s.LinearKernel(), 60),
        s.RBFNetworkClassifier(n_centers=60),
    ],
    ids=repr,
)
def test_doubling_the_rows_leaves_the_leave_one_out_choice(model):
    y = Y > 0 if is_classifier(model) else Y
    once, twice = clone(model).fit(X, y), clone(model).fit(X[TWICE], y[TWICE])
    np.testing.assert_allclose(1.0 * twice.predict(QUERIES), once.predict(QUERIES), atol=1e-3)


@pytest.mark.parametrize("kernel", [None, s.LinearKernel()])
def test_copies_of_held_out_items_are_left_out_too(kernel):
    rows = np.tile(np.arange(60), 4)
    some, every = (s.NadarayaWatsonRegressor(kernel, n_held_out=n).fit(X[rows], Y[rows]) for n in (100, 240))
    assert np.min(some.bandwidth_) == pytest.approx(np.min(every.bandwidth_), rel=0.4)


def test_copies_weigh_in_the_fit_but_their_error_counts_once():
    rows, kernel = np.r_[0:60, [0] * 150, 1:20], s.RBFKernel()
    weights = np.random.default_rng(0).uniform(0.5, 2, len(rows))
    K, totals = kernel(X), np.bincount(rows, weights)

    def error(alpha):
        inverse = np.linalg.inv(K + np.diag(alpha / totals))
        return weights[:60] @ (inverse @ Y / inverse.diagonal()) ** 2

    model = s.KernelRidge(kernel, fit_intercept=False).fit(X[rows], Y[rows], weights)
    assert error(model.alpha_) < 1.005 * min(map(error, np.geomspace(1e-3, 1e2, 40)))
    expected = K @ np.linalg.solve(K + np.diag(model.alpha_ / totals), Y)
    np.testing.assert_allclose(model.predict(X), expected)


def test_a_much_copied_row_does_not_choose_the_bandwidth():
    rows = np.r_[0:60, [0] * 150]
    once, copied = (s.NadarayaWatsonRegressor().fit(X[own], Y[own]) for own in (slice(None), rows))
    np.testing.assert_allclose(copied.bandwidth_, once.bandwidth_, rtol=1e-3)


@pytest.mark.parametrize("rows", [TWICE, np.r_[0:60, 0:3], np.r_[0:60, [0] * 40]], ids=len)
@pytest.mark.parametrize(
    ("kernel", "items", "y"),
    [
        (s.RBFKernel([1.0, 1.0]), X, Y),
        (s.WeightedSum([(f"k{k}", s.SpectrumKernel("dna", k)) for k in (1, 2)]), np.array(DNA), CONTENT),
        (s.Radial(s.SpectrumKernel("dna", 1)), np.array(DNA), CONTENT),
    ],
    ids=["vectors", "sum", "radial"],
)
def test_a_gaussian_process_learns_the_same_noise(kernel, items, y, rows):
    once, copied = s.GPRegressor(kernel).fit(items, y), s.GPRegressor(kernel).fit(items[rows], y[rows])
    assert copied.noise_variance_ == pytest.approx(once.noise_variance_, rel=0.05)
    K = copied.amplitude_ * copied.kernel_(items[rows])
    weights = np.linalg.solve(K + copied.noise_variance_ * np.eye(len(K)), y[rows] - copied.mean_)
    np.testing.assert_allclose(copied.predict(items[rows]), K @ weights + copied.mean_, atol=1e-6)


@pytest.mark.parametrize("n_inducing", [None, 59])
def test_the_likelihood_is_that_of_every_row(n_inducing):
    model = s.GPRegressor(s.RBFKernel(1, "fixed"), n_inducing=n_inducing, calibrate=False)
    model.fit(X[TWICE], Y[TWICE])
    covariance = model.amplitude_ * model.kernel_(X[TWICE]) + model.noise_variance_ * np.eye(120)
    expected = multivariate_normal(cov=covariance).logpdf(Y[TWICE] - model.mean_)
    assert model.log_marginal_likelihood_ == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("items", "y", "kernel"), [(X, Y, None), (np.array(DNA), CONTENT, s.SpectrumKernel("dna", 3))]
)
def test_so_does_one_with_inducing_items(items, y, kernel):
    once, twice = (
        s.GPRegressor(kernel).fit(items, y),
        s.GPRegressor(kernel, n_inducing=80).fit(items[TWICE], y[TWICE]),
    )
    assert twice.noise_variance_ == pytest.approx(once.noise_variance_, rel=0.05)


@pytest.mark.parametrize("n_inducing", [None, 80])
def test_a_classifier_learns_the_same_amplitude(n_inducing):
    once, twice = (
        s.GPClassifier().fit(X, Y > 0),
        s.GPClassifier(n_inducing=n_inducing).fit(X[TWICE], Y[TWICE] > 0),
    )
    assert twice.amplitude_ == pytest.approx(once.amplitude_, rel=0.2)


@pytest.mark.parametrize("model_class", [s.KernelRidge, s.NadarayaWatsonRegressor, s.GPRegressor])
def test_repeated_measurements_of_unrelated_items_still_count(model_class):
    means, rows = RANDOM.normal(size=30), np.tile(np.arange(30), 3)
    model = model_class("precomputed").fit(
        np.eye(30)[rows][:, rows], means[rows] + RANDOM.normal(0, 0.05, 90)
    )
    assert model.score(np.eye(30)[:, rows], means) > 0.98


@pytest.mark.parametrize("flipped", [0, 0.1])
@pytest.mark.parametrize("model_class", [s.NadarayaWatsonClassifier, s.RBFNetworkClassifier])
def test_draws_from_a_small_set_are_not_copies(model_class, flipped):
    """Parity can only be learned by heart."""
    random = np.random.default_rng(0)
    bits = random.integers(2, size=(400, 6))
    parity = bits.sum(axis=1) % 2 == 1
    model = model_class().fit(bits, parity ^ (random.random(400) < flipped))
    assert model.score(bits, parity) > 0.95


def test_copies_share_a_fold_when_an_svm_is_calibrated():
    kernel, y = s.SpectrumKernel("dna", 5), np.arange(60) % 2
    model = s.KernelSVC(kernel, probability=True).fit(DNA * 2, y[TWICE])
    tests = [test for _, test in model._folds(kernel(DNA * 2), y[TWICE])]
    assert sorted(np.concatenate(tests)) == list(range(120))
    assert [len(set(TWICE[test])) for test in tests] == [12] * 5
    model.fit(DNA[:20] + DNA[20:21] * 2, [0] * 20 + [1] * 2)  # a class of nothing but copies
    assert model.predict_proba(DNA[20:21])[0, 1] > model.predict_proba(DNA[:1])[0, 1]
