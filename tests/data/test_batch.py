import pickle
import tracemalloc
import weakref

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from sklearn.gaussian_process import GaussianProcessRegressor

from strucker import SpectrumKernel, WeisfeilerLehmanKernel
from strucker.datasets import load_freesolv

DNA = ["ACGT", "", "GGGTA", "TTAC"]


@pytest.mark.parametrize(
    "key", [slice(1, 3), slice(None, None, -1), slice(3, 1), [2, -1, 2], np.arange(4) > 1, []]
)
@pytest.mark.parametrize(
    ("kernel", "X"),
    [(SpectrumKernel("dna", 2), DNA), (WeisfeilerLehmanKernel(), [nx.star_graph(n) for n in range(4)])],
)
def test_selecting_from_a_batch_equals_selecting_items(kernel, X, key):
    batch, expected = kernel.encode(X), kernel(X)[key]
    assert batch[key].is_valid()
    np.testing.assert_array_equal(kernel(batch[key], batch), expected)
    np.testing.assert_array_equal(kernel(np.asarray(batch)[key], X), expected)
    from_several = [kernel.encode([X[i]])[0] for i in np.arange(4)[key]]
    np.testing.assert_array_equal(kernel(from_several, X), expected)


def test_a_batch_of_another_alphabet_is_refused():
    with pytest.raises(ValueError, match="Pass the original items"):
        SpectrumKernel("protein")(SpectrumKernel("dna").encode(DNA))


def test_what_a_batch_remembers_follows_the_parameters():
    kernel = SpectrumKernel("dna", 1)
    batch = kernel.encode(DNA)
    assert kernel.all_features(batch) is kernel.all_features(batch)
    np.testing.assert_array_equal(kernel.set_params(k=2)(batch), SpectrumKernel("dna", 2)(DNA))


@pytest.mark.parametrize("order", "CF")
def test_what_a_batch_remembers_follows_large_arrays_without_copying_them(order):
    owner = SpectrumKernel("dna")
    batch, computed = owner.encode(DNA), []
    for value in range(3):
        owner.axes_ = None  # frees the last one, whose address the next could take
        owner.axes_ = np.full((1000, 500), value, order=order)
        tracemalloc.start()
        for _ in range(2):
            batch.cached(owner, "corner", lambda: computed.append(owner.axes_[0, 0]))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < owner.axes_.nbytes / 10
    assert computed == [0, 1, 2]


def test_what_a_batch_remembers_is_not_pickled_and_goes_with_the_kernel():
    kernel = SpectrumKernel("dna", 1)
    batch = kernel.encode(DNA)
    before = pickle.dumps(batch)
    features = weakref.ref(kernel.all_features(batch))
    assert pickle.dumps(batch) == before
    del kernel
    assert features() is None


@pytest.mark.parametrize(
    ("make", "remedy"),
    [
        (lambda: np.array("ACGT"), "pass a list"),
        (lambda: scipy.sparse.eye(3), "pass a list"),
        (lambda: scipy.sparse.eye(1), "pass a list"),
        (load_freesolv, r"pass its \.X"),
    ],
)
def test_what_is_no_list_gets_a_remedy(make, remedy):
    with pytest.raises(ValueError, match=remedy):
        SpectrumKernel("text")(make())


def test_the_remedy_for_graphs_in_a_scikit_learn_process_works():
    kernel, X = WeisfeilerLehmanKernel(), [nx.path_graph(4), nx.star_graph(3)]
    with pytest.raises(ValueError, match=r"kernel\.encode"):
        GaussianProcessRegressor(kernel).fit(X, [1, 2])
    process = GaussianProcessRegressor(kernel).fit(kernel.encode(X), [1, 2])
    np.testing.assert_allclose(process.predict(kernel.encode(X)), [1, 2])
