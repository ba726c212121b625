"""The duality gap of a regression. docs/training.md derives the bound.

Take any dual u, with Σu = 0 if there is an intercept, and any weights w ≥ |u| with εΣw ≥ ‖Xᵀu‖. Then the objective
is at least uᵀy/n − mean L*(w), with L* the loss's conjugate.
"""

import math
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array
from cgmt.model.attacks import Attack
from cgmt.model.losses import RegressionLoss
from cgmt.training.certificates.base import Candidate, Certificate, Solution, relative_gap
from cgmt.training.problem import Problem
from cgmt.training.rounding import ROUNDINGS, correlation_noise, residual_noise


def lower_bound(loss: RegressionLoss, y: Array, eps: float, dual: Array, correlation_norm: float) -> float:
    """The least that the objective can be, given any dual u and ‖Xᵀu‖."""
    alignment = float(dual @ y)
    if not alignment > 0:
        return 0.0
    return loss.lower_bound(alignment, _least_weights(np.abs(dual), total=correlation_norm / eps))


def _least_weights(sizes: Array, total: float) -> Array:
    """max(sizes, floor), at the least floor that makes them sum to `total` or more."""
    if not sizes.sum() < total:
        return sizes
    # The sum is convex and piecewise linear in the floor, so Newton's steps fall to it and stop.
    floor = total / len(sizes)
    last_raised = len(sizes) + 1
    while 0 < (raised := int(np.count_nonzero(sizes <= floor))) < last_raised:
        floor -= (np.maximum(sizes, floor).sum() - total) / raised
        last_raised = raised
    return np.maximum(sizes, floor)


class _Sizes(NamedTuple):
    residual: Array  # |y − Xθ − b|
    correlation: Array  # |Xᵀu|


class _Noise(NamedTuple):
    """The rounding error to expect in their entries."""

    residual: float
    correlation: Array


class RegressionCertificate(Certificate):
    """For a stored design. It allows for the rounding error of its own products, in both directions."""

    def __init__(self, problem: Problem, loss: RegressionLoss, tol: float) -> None:
        super().__init__(tol)
        self._problem = problem
        self._loss = loss

    def _prove(self, candidate: Candidate) -> Solution:
        problem = self._problem
        coef = candidate.coef
        # The bound needs Σu = 0 if there is an intercept. The columns are then centred, so Xᵀu stays as it is.
        dual = candidate.dual - candidate.dual.sum() / problem.n if problem.design.intercept else candidate.dual
        scores, correlation = candidate.products or (problem.design.times(coef), problem.design.correlate(dual))
        sizes = _Sizes(np.abs(problem.y - scores), np.abs(correlation))
        shift = problem.shift(candidate.eps, coef)
        value, computed = self._value_and_gap(candidate.eps, dual, shift, sizes)
        if not math.isfinite(computed):
            return Solution(coef, dual, value, computed)

        noise = _Noise(residual_noise(problem, coef), correlation_noise(problem, dual))
        growth = self._hidden_growth(candidate.eps, dual, value, sizes, noise)
        proved = float(1 - (1 - computed) / growth / growth)
        if computed <= self.tol:
            return Solution(coef, dual, value, proved, rounding=proved - computed)

        # Rounding may also hide a good fit: at a tiny radius the objective is as small as the error of the residuals.
        least = _Sizes(
            np.maximum(sizes.residual - noise.residual, 0), np.maximum(sizes.correlation - noise.correlation, 0)
        )
        _, least_gap = self._value_and_gap(candidate.eps, dual, shift, least)
        return Solution(coef, dual, value, proved, rounding=proved - min(least_gap, computed))

    def _value_and_gap(self, eps: float, dual: Array, shift: float, sizes: _Sizes) -> tuple[float, float]:
        value = self._loss.mean(sizes.residual + shift)
        correlation_norm = float(self._problem.attack.norm(sizes.correlation))
        return value, relative_gap(value, lower_bound(self._loss, self._problem.y, eps, dual, correlation_norm))

    def _hidden_growth(self, eps: float, dual: Array, value: float, sizes: _Sizes, noise: _Noise) -> float:
        """How much larger the weights and the residuals would be, if one rounding has flattered each product.

        The ratio of the bound to the objective falls with the square of that: exactly so for the squared loss, and
        as an estimate for another.
        """
        attack = self._problem.attack
        covered = max(float(attack.norm(sizes.correlation)), eps * np.abs(dual).sum())  # εΣw
        needed = float(attack.norm(sizes.correlation + noise.correlation / ROUNDINGS))
        of_weights = needed / covered if needed > covered > 0 else 1.0
        of_residuals = 1 + noise.residual / ROUNDINGS / math.sqrt(2 * value) if value > 0 else 1.0
        return float(of_weights * of_residuals)


class ProductCertificate(Certificate):
    """For a design that is not stored, and has no intercept. Each candidate must bring its products."""

    def __init__(self, y: Array, attack: Attack, loss: RegressionLoss, tol: float) -> None:
        super().__init__(tol)
        self._y = y
        self._attack = attack
        self._loss = loss

    def _prove(self, candidate: Candidate) -> Solution:
        assert candidate.products is not None
        scores, correlation = candidate.products
        shift = self._attack.shift(candidate.eps, candidate.coef)
        value = self._loss.mean(self._loss.shortfall(self._y, scores, shift))
        bound = lower_bound(self._loss, self._y, candidate.eps, candidate.dual, float(self._attack.norm(correlation)))
        return Solution(candidate.coef, candidate.dual, value, relative_gap(value, bound))
