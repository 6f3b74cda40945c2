import signal
import threading

import numpy as np
import pytest

from strucker._ext import factorizations
from strucker.models import penalties
from strucker.models.products import column_products, matmul


def covariance(n):
    points = np.random.default_rng(n).normal(size=(n, 5))
    return (points @ points.T + 1) ** 2 + np.eye(n)


@pytest.mark.parametrize("n", [1, 2, 33, 256, 530])
def test_blocks_give_the_factor_and_the_inverse(n):
    K = covariance(n)
    A = K.copy()
    assert factorizations.cholesky(A)
    np.testing.assert_allclose(np.tril(A), np.linalg.cholesky(K), atol=1e-10)
    factorizations.invert_factor(A)
    factorizations.square_factor(A)
    np.testing.assert_allclose(A, np.tril(np.linalg.inv(K)) + np.triu(K, 1), atol=1e-10)
    K[-1, -1] = -1
    assert not factorizations.cholesky(K)


@pytest.mark.parametrize("n", [1, 2, 33, 270])
def test_one_tridiagonal_form_gives_every_inverse(n):
    K, vector = covariance(n), np.arange(n) + 1.0
    inverses = penalties._Inverses(K.copy())
    diagonals, solutions = inverses.diagonals(), inverses.times(vector)
    for which in (0, 40, 96):
        inverse = np.linalg.inv(K + inverses.alphas[which] * np.eye(n))
        np.testing.assert_allclose(diagonals[which], inverse.diagonal(), rtol=1e-9)
        np.testing.assert_allclose(solutions[which], inverse @ vector, atol=1e-8)
        np.testing.assert_allclose(inverses.times(vector, [which])[0], inverse @ vector, atol=1e-8)


def test_ctrl_c_stops_a_factorisation_part_way():
    A = np.eye(3000) * 4

    def interrupt():
        while A[0, 0] == 4:
            pass
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        factorizations.cholesky(A)
    assert A[-1, -1] == 4


@pytest.mark.parametrize("order", "CF")
def test_products_equal_numpy(order):
    A, B = (
        np.asarray(np.random.default_rng(0).normal(size=shape), order=order) for shape in [(5, 3), (3, 4)]
    )
    for left, right in [(A, B), (A[::2], B[:, 1:]), (A[0], B), (A, B[:, 0]), (A[0], A[1]), (A[:, :0], B[:0])]:
        np.testing.assert_allclose(matmul(left, right), left @ right)
    np.testing.assert_allclose(column_products(A), A.T @ A)
