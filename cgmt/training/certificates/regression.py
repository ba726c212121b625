"""The duality gap of a regression. docs/training.md derives the bound.

Take any dual u, with Σu = 0 if there is an intercept, and any weights w ≥ |u| with εΣw ≥ ‖Xᵀu‖. Then the objective
is at least uᵀy/n − mean L*(w), with L* the loss's conjugate.
"""

import math

import numpy as np

from cgmt.arrays import Array
from cgmt.model.attacks import Attack
from cgmt.model.losses import RegressionLoss
from cgmt.training.certificates.base import Candidate, Certificate, Products, Solution, relative_gap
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


class RegressionCertificate(Certificate):
    """For a stored design. It allows for the rounding error of its own products, in both directions."""

    def __init__(self, problem: Problem, loss: RegressionLoss, tol: float) -> None:
        super().__init__(tol)
        self._problem = problem
        self._loss = loss

    def _prove(self, candidate: Candidate) -> Solution:
        problem = self._problem
        eps = candidate.eps
        coef = candidate.coef
        # The bound needs Σu = 0 if there is an intercept. The columns are then centred, so Xᵀu stays as it is.
        dual = candidate.dual - candidate.dual.sum() / problem.n if problem.design.intercept else candidate.dual
        products = candidate.products or Products(problem.design.times(coef), problem.design.correlate(dual))
        residual = np.abs(problem.y - products.scores)
        correlation = np.abs(products.correlation)
        shift = problem.shift(eps, coef)

        value = self._loss.mean(residual + shift)
        correlation_norm = float(problem.attack.norm(correlation))
        computed = relative_gap(value, lower_bound(self._loss, problem.y, eps, dual, correlation_norm))
        if not math.isfinite(computed):
            return Solution(coef, dual, value, computed)
        residual_error = residual_noise(problem, coef)
        correlation_error = correlation_noise(problem, dual)

        # One rounding may have flattered the gap. If εΣw is `needed` to be larger than what is `covered`, the weights
        # grow in proportion, and so do the residuals by their own error. The ratio of the bound to the objective falls
        # with the square of that growth: exactly so for the squared loss, and as an estimate for another.
        covered = max(correlation_norm, eps * np.abs(dual).sum())
        needed = float(problem.attack.norm(correlation + correlation_error / ROUNDINGS))
        growth = needed / covered if needed > covered > 0 else 1.0
        if value > 0:
            growth *= 1 + residual_error / ROUNDINGS / math.sqrt(2 * value)
        proved = float(1 - (1 - computed) / growth / growth)
        if computed <= self.tol:
            return Solution(coef, dual, value, proved, rounding=proved - computed)

        # Rounding may also hide a good fit: at a tiny radius the objective is as small as the error of the residuals.
        least_value = self._loss.mean(np.maximum(residual - residual_error, 0) + shift)
        least_norm = float(problem.attack.norm(np.maximum(correlation - correlation_error, 0)))
        net = min(relative_gap(least_value, lower_bound(self._loss, problem.y, eps, dual, least_norm)), computed)
        return Solution(coef, dual, value, proved, rounding=proved - net)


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
