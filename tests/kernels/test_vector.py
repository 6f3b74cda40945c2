import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import kernels as scikit
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

from strucker import (
    LinearKernel,
    MaternKernel,
    PeriodicKernel,
    PolynomialKernel,
    RationalQuadraticKernel,
    RBFKernel,
    TanimotoKernel,
    check_kernel,
)
from strucker.engine.triangles import pack

X, Y = np.split(np.random.default_rng(0).normal(size=(37, 3)), [26])
X[1] = X[0]
SCALES = [0.5, 1, 3]
TWINS = [
    (RBFKernel(1.3), scikit.RBF(1.3)),
    (RBFKernel(SCALES), scikit.RBF(SCALES)),
    (RBFKernel.from_gamma(0.3), lambda X, Y: rbf_kernel(X, Y, gamma=0.3)),
    *[(MaternKernel(SCALES, nu=nu), scikit.Matern(SCALES, nu=nu)) for nu in (0.5, 0.8, 1.5, 2.5, 4, np.inf)],
    (RationalQuadraticKernel(1.3, 0.7), scikit.RationalQuadratic(1.3, 0.7)),
    (LinearKernel(), lambda X, Y: X @ Y.T),
    (PolynomialKernel(gamma=0.2, coef0_bounds=None), lambda X, Y: polynomial_kernel(X, Y, gamma=0.2)),
    (TanimotoKernel(), lambda X, Y: [[x @ y / (x @ x + y @ y - x @ y) for y in Y] for x in X]),
    (
        PeriodicKernel(0.8, SCALES),
        lambda X, Y: np.prod(
            [scikit.ExpSineSquared(0.8, p)(X[:, [i]], Y[:, [i]]) for i, p in enumerate(SCALES)], axis=0
        ),
    ),
]
KERNELS = [kernel for kernel, _ in TWINS] + [
    PeriodicKernel(SCALES, 2.0),
    RationalQuadraticKernel(SCALES, length_scale_bounds="fixed"),
]


@pytest.mark.parametrize(("kernel", "reference"), TWINS)
def test_values_equal_the_reference(kernel, reference):
    np.testing.assert_allclose(kernel(X, Y), reference(X, Y), rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_contract(kernel):
    check_kernel(kernel, X)


@pytest.mark.parametrize("kernel", [kernel for kernel in KERNELS if kernel.n_dims], ids=str)
def test_contraction_equals_the_stacked_gradient(kernel):
    K, gradient = kernel(X, eval_gradient=True)
    W = np.tril(np.random.default_rng(1).normal(size=K.shape))
    values, contract, _ = kernel.linearize(kernel.encode(X), {})
    np.testing.assert_allclose(values, pack(K))
    np.testing.assert_allclose(contract(pack(W)), np.tensordot(W, gradient), atol=1e-10)


@pytest.mark.parametrize("width", [1, 7, 300])
def test_close_rows_far_from_the_origin_keep_their_distance(width):
    rng = np.random.default_rng(2)
    rows = 1e9 + rng.normal(size=(70, width)) * np.repeat([[1e-4], [1e4]], 35, axis=0)
    expected = np.exp(-cdist(rows, rows[5:]) / 0.003)
    np.testing.assert_allclose(MaternKernel(0.003, nu=0.5)(rows, rows[5:]), expected, atol=1e-10)


@pytest.mark.parametrize("kernel", [RBFKernel(), MaternKernel(nu=2.5), MaternKernel(nu=1.2)], ids=str)
def test_distant_rows_score_zero(kernel):
    np.testing.assert_array_equal(kernel([[0], [1e200], [-1e3]]), np.eye(3))


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (RBFKernel([1, 2]), "each of the 3 features"),
        (RBFKernel(0), "length_scale"),
        (RBFKernel("wide"), "length_scale"),
        (MaternKernel(nu=-1), "nu"),
        (PeriodicKernel(periodicity=np.nan), "periodicity"),
        (PolynomialKernel(1.5), "degree"),
        (PolynomialKernel(coef0=-1), "coef0"),
    ],
)
def test_bad_parameters_are_named(kernel, message):
    with pytest.raises(ValueError, match=message):
        kernel(X)


@pytest.mark.parametrize("kernel", [RBFKernel(), LinearKernel(), PeriodicKernel(), PolynomialKernel()])
def test_unequal_widths_are_refused(kernel):
    with pytest.raises(ValueError, match="3 features, but Y has 1"):
        kernel(X, Y[:, :1])


@pytest.mark.parametrize("kernel", [PolynomialKernel(), LinearKernel() ** 3], ids=range(2))
def test_a_self_value_that_overflows_is_an_error(kernel):
    with pytest.raises(OverflowError, match="item 1"):
        kernel.diag([[1], [1e100]])


def test_gamma_must_be_a_number():
    with pytest.raises(ValueError, match="gamma must be a number"):
        RBFKernel.from_gamma("scale")


@pytest.mark.parametrize("scale", [1e200, 1e-200, 3e307])
def test_tanimoto_is_the_same_on_any_scale(scale):
    kernel = TanimotoKernel()
    np.testing.assert_allclose(kernel(X * scale, Y * scale), kernel(X, Y), atol=1e-12)
    mixed = kernel([[scale, 0], [scale, scale], [1, 0], [0, 0]], [[scale, 0], [1, 1], [0, 0]])
    np.testing.assert_allclose(mixed, [[1, 0, 0], [0.5, 0, 0], [0, 0.5, 0], [0, 0, 1]], atol=1e-12)
    np.testing.assert_allclose(kernel([[1, 0]], [[scale, 0], [1, 1]]), [[0, 0.5]], atol=1e-12)


@pytest.mark.parametrize("degree", [1, 2, 5, 6, 10**9 + 1])
def test_any_degree_is_quick(degree):
    expected = [[(-1) ** degree, 0.5**degree]]
    for kernel in PolynomialKernel(degree, coef0=0), (1 * LinearKernel()) ** degree:
        np.testing.assert_allclose(kernel([[1]], [[-1], [0.5]]), expected)
