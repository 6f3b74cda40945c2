import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.svm import SVC

from strucker import (
    FeatureKernel,
    PairKernel,
    SequenceKernel,
    SpectrumKernel,
    SubsequenceKernel,
    check_gram,
    check_kernel,
    gram,
)

X = ["ACGT", "AACCA", "G", "TTGACA", "", "GGGTTAC"]


class Length(SequenceKernel, PairKernel):
    def __init__(self, alphabet="dna", normalize=None):
        self.alphabet = alphabet
        self.normalize = normalize

    def block(self, X, Y):
        return np.minimum.outer(X.lengths, Y.lengths)


class RescaledLength(Length):
    def log_scales(self, X):
        return X.lengths / 2

    def block(self, X, Y):
        return super().block(X, Y) / np.exp(np.add.outer(self.log_scales(X), self.log_scales(Y)))


class CentredLength(SequenceKernel, FeatureKernel):
    alphabet, normalize, learns = "dna", None, True

    def learn(self, X, y):
        self.mean_ = X.lengths.mean()

    def features(self, X):
        return X.lengths[:, None] - self.mean_


class DependsOnTheBatch(Length):
    def block(self, X, Y):
        return super().block(X, Y) / Y.lengths.sum().clip(1)


class Indefinite(Length):
    def block(self, X, Y):
        return np.maximum.outer(X.lengths, Y.lengths)


class WrongGradient(SubsequenceKernel):
    def raw_gradients(self, X):
        return (1.01 * slope for slope in super().raw_gradients(X))


@pytest.mark.parametrize("kernel", [Length(), Length(normalize="tanimoto"), CentredLength()])
def test_a_users_kernel_gets_the_contract(kernel):
    check_kernel(kernel, X)


@pytest.mark.parametrize(
    ("kernel", "rule"),
    [
        (DependsOnTheBatch(), "do not depend on the other items"),
        (Indefinite(), "positive semi-definite"),
        (type("Nameless", (Length,), {})(), "can be pickled"),
        (WrongGradient("dna", decay_bounds=(0.1, 1)), "finite differences"),
    ],
)
def test_check_kernel_names_the_broken_rule(kernel, rule):
    with pytest.raises(AssertionError, match=rule):
        check_kernel(kernel, X)


@pytest.mark.parametrize(
    ("base", "method", "result"),
    [
        (PairKernel, "block", lambda X, Y: np.ones(len(Y))),
        (FeatureKernel, "features", lambda X: X.lengths),
        (FeatureKernel, "features", lambda X: np.ones((1, 2))),
        (FeatureKernel, "features", lambda X: scipy.sparse.eye(len(X))),
    ],
)
def test_a_users_kernel_that_returns_the_wrong_shape_is_told(base, method, result):
    kernel = type("Mine", (SequenceKernel, base), {"alphabet": "dna", method: staticmethod(result)})()
    with pytest.raises(ValueError, match=rf"Mine\.{method} must return"):
        kernel(X)


def test_check_gram():
    assert check_gram(np.ones((3, 3))).is_psd
    assert not check_gram(-1e-20 * np.eye(2)).is_psd
    report = check_gram([[1, 0.5], [0, 1]])
    assert not report.is_symmetric
    assert not report.is_psd
    with pytest.raises(ValueError, match="NaN"):
        check_gram([[np.nan]])


@pytest.mark.parametrize("kind", [Length, RescaledLength])
def test_normalisations(kind):
    items = ["A", "ACGT", "", ""]
    for normalize, value in [("cosine", 0.5), (True, 0.5), ("tanimoto", 0.25)]:
        expected = np.array([[1, value, 0, 0], [value, 1, 0, 0], [0, 0, 1, 1], [0, 0, 1, 1]])
        np.testing.assert_allclose(kind(normalize=normalize)(items), expected)
        np.testing.assert_allclose(kind(normalize=normalize)(items[1:], items), expected[1:])
    assert Length(normalize=False)(items)[1, 1] == 4


def test_learning_and_freezing():
    kernel = CentredLength()
    with pytest.raises(NotFittedError):
        kernel(X)
    frozen = kernel.fit(["AA"]).frozen()
    with pytest.raises(NotFittedError):
        clone(kernel).diag(X)
    assert kernel.fit(["AAAA"])([""]) == 16
    assert clone(frozen).fit(X)([""]) == 4


@pytest.mark.usefixtures("tiny_pieces")
@pytest.mark.parametrize("match", ["product", "min"])
def test_few_items_against_many_give_the_same_bits_before_and_after_those_are_indexed(match):
    random = np.random.default_rng(0)
    many = ["".join(random.choice(list("ACGT"), length)) for length in random.integers(0, 30, 900)]
    kernel = SpectrumKernel("dna", 3, reverse_complement=True, match=match)
    batch, expected = kernel.encode(many), kernel(many, X).T
    for _ in range(2):
        np.testing.assert_array_equal(kernel(X, batch), expected)


def test_no_items():
    kernel = SpectrumKernel("dna")
    assert (kernel([]).shape, kernel(X, []).shape, kernel.diag([]).shape) == ((0, 0), (6, 0), (0,))


def test_an_impossible_matrix_is_refused_before_any_item_is_read():
    with pytest.raises(MemoryError, match=r"2,000,000 x 2,000,000 kernel matrix needs 32,000\.0 GB"):
        SpectrumKernel("dna")(["not DNA"] * 2_000_000)


def test_a_bad_item_is_found_in_its_own_list():
    kernel = SpectrumKernel("dna")
    with pytest.raises(ValueError, match="item 1 of X:"):
        kernel(["A", "L"], X)
    with pytest.raises(ValueError, match="item 1 of Y:"):
        kernel(X, ["A", "L"])
    with pytest.raises(ValueError, match="item 1:"):
        kernel(["A", "L"], kernel.encode(X))


def test_gram_stores_where_it_is_told():
    kernel, out = SpectrumKernel("dna", 2), np.empty((6, 2), np.float32)
    assert gram(kernel, X, X[:2], out=out) is out
    np.testing.assert_array_equal(out, kernel(X, X[:2]).astype(np.float32))
    with pytest.raises(ValueError, match="shape"):
        gram(kernel, X, out=out)
    with pytest.raises(ValueError, match="float32 or float64"):
        gram(kernel, X, dtype=int)
    out.flags.writeable = False
    with pytest.raises(ValueError, match="out is read-only"):
        gram(kernel, X, X[:2], out=out)


def test_scikit_learn_kernels_are_evaluated_whole():
    points, kernel = np.random.default_rng(0).random((700, 2)), RBF() + WhiteKernel()
    np.testing.assert_array_equal(gram(kernel, points), kernel(points))


def test_scikit_learn_models_take_our_kernels():
    kernel, y = SubsequenceKernel("dna", 2, decay_bounds=(0.05, 1)), [0, 0, 1, 0, 1, 1]
    expected = SVC(kernel="precomputed").fit(kernel(X), y).decision_function(kernel(X[:2], X))
    np.testing.assert_allclose(SVC(kernel=kernel).fit(X, y).decision_function(X[:2]), expected)
    gp = GaussianProcessRegressor(kernel, alpha=0.1).fit(X, y)
    assert gp.log_marginal_likelihood_value_ > gp.log_marginal_likelihood(kernel.theta)
    assert "hyperparameters" in dir(kernel)


def test_importing_the_package_loads_nothing_heavy():
    code = "import strucker, sys; print({'numpy', 'scipy', 'sklearn', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(("items", "message"), [("ACGT", "pass a list"), ([], "X is empty")])
def test_check_kernel_does_not_pass_without_a_list_of_items(items, message):
    with pytest.raises(ValueError, match=message):
        check_kernel(Length(), items)


def test_check_kernel_takes_iterators_and_kernels_of_scikit_learn():
    check_kernel(CentredLength(), iter(X))
    check_kernel(RBF(), np.arange(8.0).reshape(4, 2))


@pytest.mark.parametrize("wrap", [SpectrumKernel("dna").encode, lambda items: np.c_[items]])
def test_a_scikit_learn_product_takes_what_its_part_takes(wrap):
    kernel = SpectrumKernel("dna")
    np.testing.assert_allclose(gram(ConstantKernel(2) * kernel, wrap(X)), 2 * kernel(X))
