"""The duality gap of a classifier. docs/certificate.md derives the bound.

A dual u has the weights w = y·u. They must lie from 0 to ω times the loss's largest slope, and u must have no
correlation with the free columns. Split that with the others as Aᵀu = g + e, where ‖g‖ ≤ εΣw and g is zero off X. Then
n times the objective is at least −Σω·L*(w/ω) − Σe²/2Γ, with L* the loss's conjugate. Without decay, e must be zero.
"""

import math

import numpy as np

from cgmt.arrays import Array
from cgmt.model.losses import MarginLoss, MaxMarginLoss
from cgmt.model.losses.base import weighted_mean
from cgmt.training.certificates.base import Candidate, Certificate, Solution, relative_gap
from cgmt.training.certificates.splits import is_balanced, least_decay_cost
from cgmt.training.normal_equations import NormalEquations
from cgmt.training.problem import Problem
from cgmt.training.rounding import ROUNDINGS, correlation_noise, residual_noise


def separates(shortfall: Array) -> bool:
    """Whether every margin is positive. Longer coefficients then have a smaller loss, or the same loss of zero."""
    return bool(shortfall.max() < 0)


def margin_bound(problem: Problem, dual: Array, decay_cost: float = 0.0) -> float:
    """The least that the objective can be, given a dual that is feasible but for its length."""
    loss = problem.loss
    forces = problem.design.per_weight(problem.y * dual)
    multiple = min(loss.largest_slope / float(forces.max()), 1.0) if forces.any() else 1.0
    conjugates = loss.conjugate(np.minimum(multiple * forces, loss.largest_slope))
    return -weighted_mean(conjugates, problem.design.row_weights) - multiple**2 * decay_cost / problem.n


class MarginCertificate(Certificate):
    """Without decay, a candidate that separates the classes gets a gap of 0, since it ends the search."""

    def __init__(self, problem: Problem, loss: MarginLoss, tol: float) -> None:
        super().__init__(tol)
        self._problem = problem
        self._loss = loss

    def _prove(self, candidate: Candidate) -> Solution:
        problem = self._problem
        coef = candidate.coef
        dual = candidate.dual if candidate.is_balanced else self._balanced(candidate.dual)
        scores = candidate.products.scores if candidate.products else problem.design.times(coef)
        shortfall = self._loss.shortfall(problem.y, scores, problem.shift(candidate.eps, coef))
        if isinstance(self._loss, MaxMarginLoss):
            if not separates(shortfall):
                return Solution(coef, dual, math.inf, gap=1.0)
            coef = coef / -shortfall.max()  # the least margin is then 1
        value = problem.mean_loss(shortfall) + problem.decay_term(coef)
        if separates(shortfall) and not problem.has_decay:
            return Solution(coef, dual, value, gap=0.0)
        if candidate.is_balanced:
            return self._with_bound(coef, dual, value, margin_bound(problem, dual))
        if not is_balanced(problem, dual):
            return Solution(coef, dual, value, gap=1.0)

        correlation = problem.design.correlate(dual)
        room = candidate.eps * float(problem.y @ dual)
        if problem.has_decay:
            cost = least_decay_cost(problem, coef, dual, correlation, room)
            return self._with_bound(coef, dual, value, margin_bound(problem, dual, cost))
        solution = self._with_bound(coef, dual, value, margin_bound(problem, dual))
        return self._as_feasible_as_it_is(solution, np.abs(correlation), room)

    def _balanced(self, dual: Array) -> Array:
        """Each weight changes in proportion to itself, so that it stays positive."""
        labels = self._problem.y
        weights = np.maximum(labels * dual, 0)
        free = self._problem.design.free_columns
        if not free.shape[1] or not 0 < weights.sum() < np.inf:
            return labels * weights
        if free.shape[1] == 1:  # as for an intercept, which is worth the short cut
            coef = (labels * weights) @ free / ((weights @ (free * free)).item() or 1)
        else:
            coef = NormalEquations(free, weights).solve(labels * weights)
        balanced: Array = labels * weights * np.fmax(1 - labels * (free @ coef), 0)
        return balanced

    def _with_bound(self, coef: Array, dual: Array, value: float, bound: float) -> Solution:
        computed = relative_gap(value, bound)
        if not computed < 1:
            return Solution(coef, dual, value, gap=1.0)
        # Nearly collinear columns have huge coefficients, whose scores lose digits. The loss changes by w per margin.
        noise = residual_noise(self._problem, coef) * float(np.abs(dual).mean()) / value / ROUNDINGS if value else 0.0
        proved = min(computed + noise, 1.0)
        return Solution(coef, dual, value, proved, rounding=proved - max(computed - noise, 0.0))

    def _as_feasible_as_it_is(self, solution: Solution, correlation: Array, room: float) -> Solution:
        """A dual that is not surely feasible proves nothing, though rounding may be all that is wrong with it."""
        attack = self._problem.attack
        noise = correlation_noise(self._problem, solution.dual)
        if attack.norm(correlation + noise / ROUNDINGS) <= room:
            return solution
        may_be_feasible = attack.norm(np.maximum(correlation - noise, 0)) <= room
        return solution._replace(gap=1.0, rounding=1 - solution.net_gap if may_be_feasible else 0.0)
