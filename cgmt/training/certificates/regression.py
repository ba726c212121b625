"""The duality gap of a regression. docs/certificate.md derives the bound.

Take any dual u with no correlation to the free columns, and split its correlation with the others as Aᵀu = g + e,
where g is zero off X. Take any weights w ≥ |u| with εΣw ≥ ‖g‖. Then n times the objective is at least
uᵀy − Σω·L*(w/ω) − Σe²/2Γ, with L* the loss's conjugate. Without decay, e must be zero.
"""

import math
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Flags
from cgmt.model.attacks import Attack
from cgmt.model.losses import RegressionLoss
from cgmt.model.losses.base import weighted_mean
from cgmt.training.certificates.base import Candidate, Certificate, Solution, relative_gap
from cgmt.training.certificates.splits import decay_cost, is_balanced, least_decay_cost
from cgmt.training.problem import Problem
from cgmt.training.rounding import ROUNDINGS, correlation_noise, residual_noise


def lower_bound(loss: RegressionLoss, y: Array, eps: float, dual: Array, correlation_norm: float) -> float:
    """The least that the objective can be without weights or decay, given any dual u and ‖Xᵀu‖."""
    forces = _least_forces(np.abs(dual), correlation_norm / eps, row_weights=None)
    return _at_best_multiple(loss, float(dual @ y), forces, row_weights=None, decay_cost=0.0)


def _least_forces(sizes: Array, total: float, row_weights: Array | None) -> Array:
    """The w/ω: max(sizes, floor), at the least floor that makes Σw the `total` or more."""
    wanted = total / len(sizes)
    if not weighted_mean(sizes, row_weights) < wanted:
        return sizes
    # The mean is convex and piecewise linear in the floor, so Newton's steps fall to it and stop.
    floor = wanted
    last_raised = math.inf
    while 0 < (raised := _share(sizes <= floor, row_weights)) < last_raised:
        floor -= (weighted_mean(np.maximum(sizes, floor), row_weights) - wanted) / raised
        last_raised = raised
    return np.maximum(sizes, floor)


def _share(flags: Flags, row_weights: Array | None) -> float:
    return float(np.count_nonzero(flags) if row_weights is None else row_weights @ flags) / len(flags)


def _at_best_multiple(
    loss: RegressionLoss, alignment: float, forces: Array, row_weights: Array | None, decay_cost: float
) -> float:
    """The bound, given uᵀy, w/ω and Σe²/2Γ. Any positive multiple of u, w and e is feasible too."""
    if not alignment > 0:
        return loss.mean(np.zeros(1))
    n = len(forces)
    if loss.is_quadratic:
        return (alignment / math.sqrt(n * loss.mean(forces, row_weights) + decay_cost)) ** 2 / (4 * n)
    multiple = min(loss.largest_slope / float(forces.max()), 1.0)
    conjugates = loss.conjugate(np.minimum(multiple * forces, loss.largest_slope))
    return (multiple * alignment - multiple**2 * decay_cost) / n - weighted_mean(conjugates, row_weights)


class _Sizes(NamedTuple):
    residual: Array  # |y − Aθ|
    correlation: Array  # |Xᵀu − Γθ|, which is |g| for the split e = Γθ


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
        design = problem.design
        eps = candidate.eps
        coef = candidate.coef
        dual = design.balanced(candidate.dual)
        if candidate.products is None:
            scores = design.times(coef)
            correlation = np.zeros(problem.p) if candidate.is_balanced else design.correlate(dual)
        else:  # balancing changes Xᵀu only if X is not orthogonal to the free columns
            scores = candidate.products.scores
            correlation = candidate.products.correlation if problem.is_dense else design.correlate(dual)
        slope = correlation - problem.decay * coef[: problem.p] if problem.has_decay else correlation
        sizes = _Sizes(np.abs(problem.y - scores), np.abs(slope))
        shift = problem.shift(eps, coef)
        value = self._value(coef, shift, sizes)
        if not is_balanced(problem, dual):
            return Solution(coef, dual, value, gap=1.0)
        computed = relative_gap(value, self._bound(eps, coef, dual, sizes))
        if not math.isfinite(computed):
            return Solution(coef, dual, value, computed)

        noise = _Noise(residual_noise(problem, coef), correlation_noise(problem, dual))
        growth = self._growth_of_weights(eps, dual, sizes, noise) * self._growth_of_residuals(shift, sizes, noise)
        proved = float(1 - (1 - computed) / growth / growth)
        if problem.has_decay and proved > self.tol:
            by_decay = relative_gap(value, self._bound_by_decay(eps, coef, dual, correlation, shift))
            computed = min(computed, by_decay)
            proved = min(proved, 1 - (1 - by_decay) / self._growth_of_residuals(shift, sizes, noise) ** 2)
        if computed <= self.tol:
            return Solution(coef, dual, value, proved, rounding=proved - computed)

        # Rounding may also hide a good fit: at a tiny radius the objective is as small as the error of the residuals.
        least = _Sizes(
            np.maximum(sizes.residual - noise.residual, 0), np.maximum(sizes.correlation - noise.correlation, 0)
        )
        least_gap = relative_gap(self._value(coef, shift, least), self._bound(eps, coef, dual, least))
        return Solution(coef, dual, value, proved, rounding=proved - min(least_gap, computed))

    def _value(self, coef: Array, shift: float, sizes: _Sizes) -> float:
        return self._problem.mean_loss(sizes.residual + shift) + self._problem.decay_term(coef)

    def _bound(self, eps: float, coef: Array, dual: Array, sizes: _Sizes) -> float:
        """With e = Γθ on X, and weights that are just large enough for the rest."""
        problem = self._problem
        design = problem.design
        slope_norm = float(problem.attack.norm(sizes.correlation))
        if slope_norm and not eps:
            return 0.0
        forces = _least_forces(np.abs(design.per_weight(dual)), slope_norm and slope_norm / eps, design.row_weights)
        cost = decay_cost(problem, dual, problem.decay * coef[: problem.p]) if problem.has_decay else 0.0
        return _at_best_multiple(self._loss, float(dual @ problem.y), forces, design.row_weights, cost)

    def _bound_by_decay(self, eps: float, coef: Array, dual: Array, correlation: Array, shift: float) -> float:
        """With the weights that the fit has, and an e that takes up the rest. It serves a tiny radius, or none."""
        problem = self._problem
        design = problem.design
        forces = np.maximum(np.abs(design.per_weight(dual)), self._loss.slope(np.array([shift])))
        cost = least_decay_cost(problem, coef, dual, correlation, room=eps * float(design.weighted(forces).sum()))
        return _at_best_multiple(self._loss, float(dual @ problem.y), forces, design.row_weights, cost)

    # How much larger the weights and the residuals would be, if one rounding has flattered each product. The ratio of
    # the bound to the objective falls with the square of that: exactly so for the squared loss, and as an estimate
    # for another.

    def _growth_of_weights(self, eps: float, dual: Array, sizes: _Sizes, noise: _Noise) -> float:
        attack = self._problem.attack
        covered = max(float(attack.norm(sizes.correlation)), eps * float(np.abs(dual).sum()))  # εΣw
        needed = float(attack.norm(sizes.correlation + noise.correlation / ROUNDINGS))
        return needed / covered if needed > covered > 0 else 1.0

    def _growth_of_residuals(self, shift: float, sizes: _Sizes, noise: _Noise) -> float:
        typical = math.sqrt(sizes.residual @ sizes.residual / len(sizes.residual)) + shift
        return 1 + noise.residual / ROUNDINGS / typical if typical > 0 else 1.0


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
