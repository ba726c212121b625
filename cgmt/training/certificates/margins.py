"""The duality gap of a classifier. docs/training.md derives the bound.

A dual u has the weights π = y·u. It is feasible if they lie from 0 to the loss's largest slope, ‖Xᵀu‖ ≤ εΣπ, and
with an intercept Σu = 0. The objective is then at least −mean L*(π), with L* the loss's conjugate.
"""

import numpy as np

from cgmt.arrays import Array
from cgmt.model.losses import MarginLoss
from cgmt.training.certificates.base import Candidate, Certificate, Solution, relative_gap
from cgmt.training.problem import Problem
from cgmt.training.rounding import ROUNDINGS, correlation_noise, residual_noise


def separates(shortfall: Array) -> bool:
    """Whether every margin is positive. Longer coefficients then have a smaller loss, so there is no minimiser."""
    return bool(shortfall.max() < 0)


class MarginCertificate(Certificate):
    """A candidate that separates the classes gets a gap of 0, since it ends the search."""

    def __init__(self, problem: Problem, loss: MarginLoss, tol: float) -> None:
        super().__init__(tol)
        self._problem = problem
        self._loss = loss

    def _prove(self, candidate: Candidate) -> Solution:
        coef = candidate.coef
        dual = candidate.dual if candidate.is_balanced else self._with_even_classes(candidate.dual)
        shortfall = self._problem.shortfall(candidate.eps, coef)
        value = self._loss.mean(shortfall)
        if separates(shortfall):
            return Solution(coef, dual, value, gap=0.0)
        solution = self._if_feasible(coef, dual, value)
        return solution if candidate.is_balanced else self._as_feasible_as_it_is(solution, candidate.eps)

    def _with_even_classes(self, dual: Array) -> Array:
        """Make Σu zero for an intercept, by scaling down the weights of the class that has more."""
        if not self._problem.design.intercept:
            return dual
        labels = self._problem.y
        is_positive = (labels > 0).astype(int)
        totals = np.bincount(is_positive, labels * dual, 2)
        even: Array = dual * (totals.min() / totals)[is_positive]
        return even

    def _if_feasible(self, coef: Array, dual: Array, value: float) -> Solution:
        weights = self._problem.y * dual
        computed = relative_gap(value, self._loss.lower_bound(weights))
        if not computed < 1:
            return Solution(coef, dual, value, gap=1.0)
        # Nearly collinear columns have huge coefficients, whose scores lose digits. The loss changes by π per margin.
        noise = residual_noise(self._problem, coef) * float(weights.mean()) / value / ROUNDINGS
        proved = min(computed + noise, 1.0)
        return Solution(coef, dual, value, proved, rounding=proved - max(computed - noise, 0.0))

    def _as_feasible_as_it_is(self, solution: Solution, eps: float) -> Solution:
        """A dual that is not surely feasible proves nothing, though rounding may be all that is wrong with it."""
        problem = self._problem
        correlation = np.abs(problem.design.correlate(solution.dual))
        noise = correlation_noise(problem, solution.dual)
        room = eps * float(problem.y @ solution.dual)
        if problem.attack.norm(correlation + noise / ROUNDINGS) <= room:
            return solution
        may_be_feasible = problem.attack.norm(np.maximum(correlation - noise, 0)) <= room
        return solution._replace(gap=1.0, rounding=1 - solution.net_gap if may_be_feasible else 0.0)
