import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs, make_moons
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_limits

from strucker import RBFNetworkClassifier, RBFNetworkRegressor, SpectrumKernel
from strucker.models.centers import _openmp, kernel_medoids

X, BLOB = make_blobs(90, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
Y = np.sin(X[:, 0] / 2) + X[:, 1]


@pytest.mark.parametrize("precomputed", [False, True])
def test_values_follow_the_definition(precomputed):
    weights, queries = np.arange(90) % 4, X[:9] + 0.3
    model = RBFNetworkRegressor("precomputed" if precomputed else None, 6, width_scale=2, alpha=0.01)
    model.fit(X @ X.T if precomputed else X, Y, weights)
    centers = X[model.center_indices_] if precomputed else model.centers_
    widths = 2 * np.sqrt(np.sort(cdist(centers, centers) ** 2)[:, 1:4].mean(axis=1))

    def hidden(points):
        return np.exp(-0.5 * (cdist(points, centers) / widths) ** 2)

    ours = model.predict(queries @ X.T if precomputed else queries, diag=(queries**2).sum(axis=1))
    np.testing.assert_allclose(ours, Ridge(0.01).fit(hidden(X), Y, weights).predict(hidden(queries)))
    assert len(model.items_) == 6


def test_each_cluster_gives_the_item_nearest_its_mean():
    nearest = [cdist([X[blob == BLOB].mean(axis=0)], X).argmin() for blob in range(3)]
    assert kernel_medoids(X @ X.T, np.ones(90), 3, np.random.RandomState(0)).tolist() == sorted(nearest)


def test_equal_items_share_a_centre():
    model = RBFNetworkRegressor(SpectrumKernel("dna", 1), 5).fit(["AA", "CC"] * 4, [1, 3] * 4)
    assert len(model.items_) == 2
    assert model.predict(["A", "C"]) == pytest.approx([1, 3], abs=1e-3)
    assert RBFNetworkRegressor().fit([[1.0]] * 3, [1, 2, 3]).predict([[1], [5]]) == pytest.approx([2, 2])


def test_only_a_sample_of_many_items_is_clustered():
    random = np.random.default_rng(0)
    sequences = ["".join(letters) for letters in random.choice(list("ACGT"), (2300, 12))]
    y = [sequence.count("A") for sequence in sequences]
    model = RBFNetworkRegressor(SpectrumKernel("dna", 1, normalize=None), 15).fit(sequences, y)
    assert model.score(sequences, y) > 0.99


def test_the_defaults_separate_two_moons():
    points, moon = make_moons(400, noise=0.15, random_state=0)
    assert RBFNetworkClassifier().fit(points[:200], moon[:200]).score(points[200:], moon[200:]) > 0.97


def test_errors_name_the_remedy():
    with pytest.raises(ValueError, match="diag="):
        RBFNetworkRegressor("precomputed", 3).fit(X @ X.T, Y).predict(X @ X.T)
    with pytest.raises(ValueError, match="n_centers must be at most"):
        RBFNetworkRegressor(n_centers=91).fit(X, Y)


def test_k_means_starts_no_openmp_threads(monkeypatch):
    """Their pool hangs a forked process."""
    counts, fit = [], KMeans.fit

    def counted(*arguments):
        counts.extend(pool["num_threads"] for pool in _openmp().info())
        return fit(*arguments)

    monkeypatch.setattr(KMeans, "fit", counted)
    with threadpool_limits(2, "openmp"):
        RBFNetworkRegressor(n_centers=5).fit(X, Y)
    assert set(counts) == {1}
