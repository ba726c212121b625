"""A classifier without attack, by Newton's method.

Only the span of the columns matters, so it runs in an orthonormal basis of that, where units and collinearity cannot
be felt. There the dual meets Xᵀu = 0 to rounding, which makes it feasible at every radius. So this also serves a
radius that is too small to show in floating point.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cgmt.arrays import ROUNDING, Array, length
from cgmt.model.losses import MarginLoss
from cgmt.training.certificates import Candidate
from cgmt.training.certificates.base import relative_gap
from cgmt.training.certificates.margins import separates
from cgmt.training.least_squares import spans
from cgmt.training.linalg import Cholesky, gram
from cgmt.training.problem import Problem
from cgmt.training.solvers.loop import Search
from cgmt.training.solvers.unattacked import unattacked_fit

_MAX_STEPS = 200
_MAX_HALVINGS = 40
# What rounding leaves of a unit dual along a unit vector of the basis, after a solve with the Hessian.
_IMBALANCE = 1000 * ROUNDING
# It aims at this share of the tolerance, since turning the scores into coefficients loses some digits.
_AIMED_SHARE = 0.01


@dataclass(frozen=True)
class MarginNewton:
    name = "newton"

    problem: Problem

    def suits(self, eps: float) -> bool:
        return isinstance(self.problem.loss, MarginLoss)

    def candidates(self, search: Search) -> Iterator[Candidate]:
        yield self.candidate(search.eps, search.certificate.tol)

    def candidate(self, eps: float, tol: float) -> Candidate:
        """Its coefficients have the least dual norm where they are not unique."""
        problem = self.problem
        design = problem.design
        assert isinstance(problem.loss, MarginLoss)
        basis = np.hstack([spans(design).columns, design.ones / np.sqrt(design.n)])
        scores, dual = _best_scores(problem.loss, basis, problem.y, _AIMED_SHARE * tol)
        offset = scores.mean() * design.intercept
        coef = unattacked_fit(Problem(design, scores - offset, problem.attack)).coef
        coef[design.p :] += offset
        return Candidate(eps, coef, dual, is_balanced=True)


def _best_scores(loss: MarginLoss, basis: Array, labels: Array, goal: float) -> tuple[Array, Array]:
    """The best scores in the span of the basis, and a dual that is orthogonal to it; or scores that separate."""
    scores = np.zeros(len(labels))
    balanced_dual = np.zeros(len(labels))
    for _ in range(_MAX_STEPS):
        shortfall = loss.shortfall(labels, scores, 0)
        if separates(shortfall):
            break
        value = loss.mean(shortfall)
        weights = loss.slope(shortfall)
        curvature = loss.curvature(shortfall)
        step = basis @ Cholesky(gram(basis, curvature)).solve((labels * weights) @ basis)

        # The weights that the step predicts balance the basis exactly, unless some have to be clipped.
        predicted = np.clip(weights - curvature * labels * step, 0, loss.largest_slope)
        dual = labels * predicted
        if np.abs(dual @ basis).max() <= _IMBALANCE * length(dual):
            balanced_dual = dual
            if relative_gap(value, loss.lower_bound(predicted)) <= goal:
                break

        for _ in range(_MAX_HALVINGS):
            if loss.mean(loss.shortfall(labels, scores + step, 0)) < value:
                break
            step /= 2
        else:
            break  # no step gains anything that floating point can see
        scores = scores + step
    return scores, balanced_dual
