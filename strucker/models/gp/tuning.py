"""Maximising a marginal likelihood over a kernel's free parameters and the strength of the signal.

A point of the search is theta followed by that strength.
"""

import warnings
from contextlib import suppress
from operator import itemgetter
from typing import Any

import numpy as np
from scipy.optimize import minimize, nnls
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from strucker.engine.triangles import dot
from strucker.models.gp.evidence import Evidence, Expansion, Prior

_FEW_ITEMS = 300  # up to here, a climb from every start costs little
_NEAR = 0.3  # a climb that comes this close to a higher peak, in every log parameter, will end there
_SHORTENINGS = 1, 4, 16  # too long a length scale takes all detail for noise, and never recovers
_HOPELESS = 20  # after such a fall in log likelihood, a yet stronger signal will not do better
_MAX_STEPS = 500
_TOLERANCE = 1e-5  # of the log likelihood, for each item

Scored = tuple[float, np.ndarray]


def tune(prior: Prior, evidence: Evidence, n_restarts: int = 0, random_state: Any = None) -> float:
    """Move the prior to the best parameters found, and return the best strength."""
    search = _Search(prior, evidence)
    climb = search.quasi_newton if prior.terms is None else search.newton
    starts = search.starts() + search.random_starts(n_restarts, random_state)
    _, best = max(map(climb, starts), key=itemgetter(0))
    prior.move_to(best[:-1])
    return float(best[-1])


class _Arrived(Exception):
    """Ends a climb."""


class _Search:
    def __init__(self, prior: Prior, evidence: Evidence) -> None:
        self.prior, self.evidence = prior, evidence
        space = prior.kernel.search_space(prior.items) if len(prior.theta) else np.empty((0, 3))
        strengths = evidence.bounds[0], evidence.starts[0], evidence.bounds[1]
        self.low, self.typical, self.high = np.vstack([space, strengths]).T
        self.tolerance = _TOLERANCE * len(prior.items)
        self._peaks: list[Scored] = []

    def starts(self) -> list[np.ndarray]:
        """The parameters as given and as the data suggest them: all of these, or the likeliest."""
        if self.prior.terms is not None:  # weights alone have little room for a second peak
            return [self._with_best_strength(self.typical[:-1])[1]]
        free = [parameter for parameter in self.prior.kernel.hyperparameters if not parameter.fixed]
        is_length = np.concatenate([[one.name.endswith("length_scale")] * one.n_elements for one in free])
        thetas = [self.prior.theta, *(self.typical[:-1] - np.log(by) * is_length for by in _SHORTENINGS)]
        distinct = {theta.round(6).tobytes(): theta for theta in thetas}.values()
        ranked = sorted(map(self._with_best_strength, distinct), key=lambda scored: -scored[0])
        return [point for _, point in ranked[: None if len(self.prior.items) <= _FEW_ITEMS else 1]]

    def random_starts(self, count: int, random_state: Any) -> list[np.ndarray]:
        shifts = check_random_state(random_state).uniform(-3, 3, (count, len(self.typical)))
        return list(self._clip(self.typical + shifts))

    def quasi_newton(self, start: np.ndarray) -> Scored:
        """L-BFGS-B, with our own test of when to stop."""
        first = self._value_and_gradient(start)
        trials: list[Scored] = []
        # Its first step is the whole gradient, which unscaled would leap to a flat corner of the bounds.
        scale = max(float(np.linalg.norm(first[1])), 1e-3)

        def loss(point: np.ndarray) -> Scored:
            value, gradient = first if np.array_equal(point, start) else self._value_and_gradient(point)
            trials.append((value, point.copy()))
            if self._has_arrived(trials):
                raise _Arrived
            return -value / scale, -gradient / scale

        options = {"maxiter": _MAX_STEPS, "maxcor": 30, "ftol": 0, "gtol": self.tolerance / 10 / scale}
        bounds = np.column_stack([self.low, self.high])
        with suppress(_Arrived):
            found = minimize(loss, start, jac=True, bounds=bounds, options=options)
            if found.get("nit", 0) >= _MAX_STEPS:  # there is no count if the bounds leave only one point
                _warn_unfinished()
        self._peaks.append(max(trials, key=itemgetter(0)))
        return self._peaks[-1]

    def _has_arrived(self, trials: list[Scored]) -> bool:
        """Trials count rather than steps, since a line search flounders in an approximation's last digits."""
        value, point = trials[-1]
        if any(top > value and np.abs(point - peak).max() < _NEAR for top, peak in self._peaks):
            return True
        return len(trials) > 3 and np.ptp([value for value, _ in trials[-4:]]) < self.tolerance

    def newton(self, point: np.ndarray) -> Scored:
        """For a weighted sum of fixed matrices. Steps in the weights themselves reach zero at once."""
        expansion, boldness = self._expand(point), 1
        for _ in range(_MAX_STEPS):
            value = expansion.value
            step, gain, shares = self._newton_step(expansion, point[-1], boldness)
            while gain > self.tolerance:
                moved = self._moved(point, step, shares)
                del expansion  # so that only one inverse is held
                if (expansion := self._expand(moved)).value > value:
                    break
                step, gain, boldness = step / 3, gain / 3, 1
            if gain <= self.tolerance:
                return value, point
            point = moved
            if expansion.value - value > 1.6 * gain:  # the curvature was overrated, as is usual for classes
                boldness *= 2
            if expansion.value - value < self.tolerance:
                return expansion.value, point
        _warn_unfinished()
        return expansion.value, point

    def _newton_step(
        self, expansion: Expansion, strength: float, boldness: int
    ) -> tuple[np.ndarray, float, np.ndarray]:
        """The relative change of each term and of the noise, its gain, and each term's share of the size."""
        terms = self.prior.terms or []
        H = expansion.information(terms) / boldness
        W = expansion.weights()
        shares = np.array([factor * self.prior.size_of(term) for factor, term in terms]) / self.prior.size
        gradient = np.array([factor * dot(W, term) for factor, term in terms]) + expansion.slope * shares
        floors = np.zeros(len(terms))  # of each multiplier
        if expansion.noise is not None:
            # Scaling all alike changes nothing, so the gradients add up to zero.
            gradient = np.append(gradient, -gradient.sum())
            H[-1, -1] -= expansion.slope
            floors = np.append(floors, max(0.1, np.exp(strength - self.high[-1])))
        step = _bounded_step(H, gradient, floors - 1)
        return step, float(gradient @ step - step @ H @ step / 2), shares

    def _moved(self, point: np.ndarray, step: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The weights keep their total size, and the strength takes up the change in it."""
        multipliers, noise = np.split(np.maximum(1 + step, 1e-100), [len(shares)])
        growth = shares @ multipliers or 1.0
        shift = np.append(multipliers[: len(point) - 1] / growth, max(growth, 0.05) / noise.prod())
        return self._clip(point + np.log(shift))

    def _with_best_strength(self, theta: np.ndarray) -> Scored:
        points = [self._clip(np.append(theta, strength)) for strength in self.evidence.starts]
        self.prior.move_to(points[0][:-1])
        values: list[float] = []
        for point in points:
            values.append(self.evidence.value(self.prior, point[-1]))
            if values[-1] < max(values) - _HOPELESS:
                break
        return max(values), points[np.argmax(values)]

    def _expand(self, point: np.ndarray) -> Expansion:
        self.prior.move_to(point[:-1])
        return self.evidence.expand(self.prior, point[-1])

    def _value_and_gradient(self, point: np.ndarray) -> Scored:
        expansion = self._expand(point)
        value, slope, W = expansion.value, expansion.slope, expansion.weights()
        del expansion  # frees the inverse before the kernel needs room
        gradient = self.prior.gradient(W)
        gradient[-1] += slope
        return value, gradient

    def _clip(self, points: np.ndarray) -> np.ndarray:
        return np.clip(points, self.low, self.high)


def _bounded_step(H: np.ndarray, gradient: np.ndarray, least: np.ndarray) -> np.ndarray:
    """The step of at least `least` that maximises gradient . step - step . H . step / 2."""
    norms = np.sqrt(np.maximum(np.abs(H.diagonal()), 1e-30))
    curvatures, axes = np.linalg.eigh(H / np.outer(norms, norms))
    roots = np.sqrt(np.abs(curvatures) + 1e-5)  # like parts make H singular, and rounding indefinite
    target = (gradient / norms) @ axes / roots - roots * ((least * norms) @ axes)
    return nnls(roots[:, None] * axes.T, target, maxiter=100 * len(H))[0] / norms + least


def _warn_unfinished() -> None:
    message = f"The marginal likelihood was still rising after {_MAX_STEPS} steps. Fix some parameters."
    warnings.warn(message, ConvergenceWarning, stacklevel=8)
