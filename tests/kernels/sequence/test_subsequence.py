import math
import tracemalloc
from collections import Counter
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strucker import SubsequenceKernel, check_kernel
from strucker.kernels.sequence import subsequence_methods
from strucker.kernels.sequence.subsequence_methods import Expansion


def literal(X, Y, weights, decay, unknown=""):
    def embed(x):
        features = Counter()
        for n in weights:
            for places in combinations([i for i, letter in enumerate(x) if letter not in unknown], n):
                features["".join(x[i] for i in places)] += decay ** (places[-1] - places[0] + 1)
        return features

    rows, columns = [embed(x) for x in X], [embed(y) for y in Y]
    return np.array([[sum(weights[len(u)] * a[u] * b[u] for u in a) for b in columns] for a in rows])


def batches(letters):
    return st.lists(st.text(letters, max_size=11), min_size=1, max_size=10)


def random_dna(lengths):
    rng = np.random.default_rng(0)
    return ["".join(rng.choice(list("ACGTN"), n, p=[0.24] * 4 + [0.04])) for n in lengths]


METHODS = ["cells", "matches", "features"]


def force(method, monkeypatch):
    monkeypatch.setattr(Expansion, "beats", lambda *_: method == "features")
    monkeypatch.setattr(subsequence_methods, "_SKIP_SECONDS", 1e-12 if method == "matches" else 1)
    monkeypatch.setattr(subsequence_methods, "_MATCH_SECONDS", 0)


@pytest.fixture(params=METHODS)
def each_method(request, monkeypatch):
    force(request.param, monkeypatch)


@pytest.mark.usefixtures("each_method")
@given(batches("ACGTN"), batches("ACN"), st.integers(1, 6), st.floats(0.05, 1), st.data())
def test_dna_equals_the_definition(X, Y, n, decay, data):
    weights = {
        order: data.draw(st.sampled_from([0, 0.5, 2])) for order in range(data.draw(st.integers(1, n)), n)
    }
    weights[n] = 1
    kernel = SubsequenceKernel("dna", n, decay, min(weights), list(weights.values()), normalize=None)
    np.testing.assert_allclose(kernel(X, Y), literal(X, Y, weights, decay, "N"), rtol=1e-12)
    np.testing.assert_allclose(kernel.diag(X), literal(X, X, weights, decay, "N").diagonal(), rtol=1e-12)


@pytest.mark.usefixtures("each_method")
@given(batches("aé😀"), batches("béa"), st.integers(1, 4))
def test_text_equals_the_definition(X, Y, n):
    kernel = SubsequenceKernel("text", n, 0.7, normalize=None)
    np.testing.assert_allclose(kernel(X, Y), literal(X, Y, {n: 1}, 0.7), rtol=1e-12)


@pytest.mark.parametrize(("lowest", "n"), [*product([1], range(5, 12)), *((n, n) for n in range(5, 18))])
def test_high_orders(lowest, n, monkeypatch):
    X = [(unit * 9)[: max(n + 1, 11)] for unit in ("ACACCA", "CACAAC", "A")]
    expected = literal(X, X, dict.fromkeys(range(lowest, n + 1), 1), 0.8)
    for method in ("cells", "matches"):
        force(method, monkeypatch)
        K = SubsequenceKernel("dna", n, 0.8, lowest, normalize=None)(X)
        np.testing.assert_allclose(K, expected, rtol=1e-12)


@pytest.mark.parametrize(("n", "decay"), [(5, 0.95), (3, 0.5), (2, 1), (6, 0.001)])
def test_the_methods_agree_on_sequences_that_span_several_strips(n, decay, monkeypatch):
    X, results = random_dna([1501, 700, 3, 0, 260, 900, *[0] * 200, *range(20, 60)]), []
    for method in METHODS:
        force(method, monkeypatch)
        results.append(SubsequenceKernel("dna", n, decay, normalize=None)(X))
    np.testing.assert_allclose(results[1:], [results[0]] * 2, rtol=1e-11)


@pytest.mark.usefixtures("each_method")
def test_an_encoded_text_serves_queries_with_other_letters():
    kernel, Y = SubsequenceKernel("text", 2, normalize=None), ["abcab", "bca"]
    encoded = kernel.encode(Y)
    for X in (["zazb"], ["cab", "q"], [""]):
        np.testing.assert_allclose(kernel(X, encoded), literal(X, Y, {2: 1}, 0.5), rtol=1e-12)
        np.testing.assert_allclose(kernel(encoded, X), literal(Y, X, {2: 1}, 0.5), rtol=1e-12)


def test_a_pair_that_would_take_hours_is_refused():
    with pytest.raises(ValueError, match=r"3,000,000 letters .* limit for one pair"):
        SubsequenceKernel("dna", n=20)(["ACG" * 10**6])


def test_ambiguous_letters_do_not_count_as_matches_towards_the_hour():
    kernel = SubsequenceKernel("protein", n=9, normalize=None)
    X = kernel.encode(["X" * 10**6 + "MKWVTFHCLL"])
    assert kernel.raw_work(X, X).seconds() < 1000


def test_cat_and_car():
    K = SubsequenceKernel("text", 2, 0.5, min_n=1, normalize=None)(["cat", "car"])
    np.testing.assert_allclose(K, [[0.890625, 0.5625], [0.5625, 0.890625]], rtol=1e-14)


def test_20000_bases_need_little_memory():
    X = random_dna([20_000])
    tracemalloc.start()
    value = SubsequenceKernel("dna", normalize=None)(X)[0, 0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert value > 0
    assert peak < 5e6


def test_normalised_values_survive_overflow_and_underflow():
    X = ["A" * 700, "A" * 600 + "C" * 100]
    with pytest.raises(OverflowError, match="does not fit"):
        SubsequenceKernel("dna", 200, 1, normalize=None)(X[:1])
    features = [math.comb(600, 200 - c) * math.comb(100, c) for c in range(101)]
    expected = math.sqrt(features[0] ** 2 / sum(value**2 for value in features))
    assert SubsequenceKernel("dna", 200, 1)(X)[0, 1] == pytest.approx(expected, rel=1e-9)
    tiny = SubsequenceKernel("dna", 60, 1e-4)(["A" * 60 + "C", "A" * 60])
    assert tiny[0, 1] == pytest.approx((1 + (1 + 59e-4) ** 2) ** -0.5, rel=1e-9)


@given(st.text("ACN", max_size=9), st.text("ACN", max_size=9), st.integers(1, 4))
def test_the_logarithm_equals_the_definition(x, y, n):
    kernel = SubsequenceKernel("dna", n, 0.6, 1, normalize=None)
    log_value = kernel._recurrence().log_value(kernel.encode([x]), kernel.encode([y]))
    assert np.exp(log_value) == pytest.approx(
        literal([x], [y], dict.fromkeys(range(1, n + 1), 1), 0.6, "N")[0, 0]
    )


@pytest.mark.usefixtures("each_method")
def test_a_subsequence_across_a_long_gap_is_still_a_feature():
    X = ["A" + "N" * 600 + "CG", "ACG", "", "NNNN", "A" + "N" * 601 + "CG"]
    np.testing.assert_allclose(SubsequenceKernel("dna")(X[:1], X), [[1, 1, 0, 0, 1]], rtol=1e-9)
    tanimoto = SubsequenceKernel("dna", normalize="tanimoto")(X[:1], X)
    np.testing.assert_allclose(tanimoto, [[1, 0, 0, 0, 2 / 3]], atol=1e-9)


def test_self_values_that_overflow_are_rescaled(monkeypatch):
    X, seed = ["A" * 60, "A" * 50 + "C" * 10, "AACCA"], 1e290
    kernel = SubsequenceKernel("text", 17, 1, normalize="tanimoto")
    expected, recurrence = kernel(X), kernel._recurrence()
    monkeypatch.setattr(SubsequenceKernel, "_recurrence", lambda self: replace(recurrence, seed=seed))
    assert kernel.log_scales(kernel.encode(X)) is not None
    np.testing.assert_allclose(kernel(X), expected, rtol=1e-9)
    with pytest.raises(OverflowError, match="gradient in decay"):
        kernel.set_params(decay_bounds=(0.5, 1))(X, eval_gradient=True)


@pytest.mark.usefixtures("each_method", "tiny_pieces")
@pytest.mark.parametrize("normalize", ["cosine", "tanimoto", None])
def test_contract_and_gradient(normalize):
    kernel = SubsequenceKernel("dna", 4, 0.6, 2, [1, 0, 3], decay_bounds=(0.01, 1), normalize=normalize)
    assert kernel.theta.shape == (1,)
    check_kernel(kernel, random_dna([*range(30), 150]))


@pytest.mark.parametrize(
    "parameters",
    [
        {"n": 0},
        {"n": 10**9},
        {"decay": 0},
        {"decay": 1.5},
        {"min_n": 4},
        {"decay_bounds": None},
        {"order_weights": [1, 2]},
        {"order_weights": [-1]},
    ],
)
def test_impossible_parameters(parameters):
    with pytest.raises(ValueError, match=f"{next(iter(parameters))} must be"):
        SubsequenceKernel("dna", **parameters)(["ACGT"])
