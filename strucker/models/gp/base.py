"""What the Gaussian-process estimators share."""

from typing import Any

import numpy as np

from strucker._parameters import check_choice, check_integer
from strucker.engine.memory import INDUCING
from strucker.kernels.base import Kernel
from strucker.models.base import KernelModel
from strucker.models.gp.evidence import count_matrices
from strucker.models.gp.linalg import whiten


class GaussianProcess(KernelModel):
    optimize: bool
    n_restarts: int
    n_inducing: int | None
    random_state: Any
    _remedy = INDUCING

    @property
    def _is_low_rank(self) -> bool:
        return self.n_inducing is not None

    def _count_matrices(self, kernel: Kernel) -> float:
        return count_matrices(kernel, self.optimize)

    def _is_exact_on(self, items: Any) -> bool:
        return self.n_inducing is None or self.n_inducing >= len(items)

    def _check_tuning(self) -> None:
        check_choice(self, "optimize", (True, False))
        check_integer(self, "n_restarts", low=0, high=1000)
        check_integer(self, "n_inducing", optional=True)

    @staticmethod
    def _variances(factor: np.ndarray, K: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The prior variances `own`, less what the training items explain."""
        explained = whiten(factor, K.T)
        return np.maximum(own - np.einsum("ij,ij->j", explained, explained), 0)
