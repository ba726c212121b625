"""Targets so far out that a robust loss is linear there.

Such a row adds a huge constant to the objective, and a gap that is a share of that would say nothing of the other rows.
So it is drawn in. While its residual stays on the linear part, the minimiser and the dual are the same.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Indices
from cgmt.training.certificates import Solution
from cgmt.training.problem import Problem
from cgmt.training.solvers.baseline import with_baseline

# A target is drawn in to this multiple of the typical one.
_FARTHEST = 100
# Its residual is surely on the linear part while the fit explains less than this share of it.
_MOST_EXPLAINED = 0.5


class DrawnIn(NamedTuple):
    problem: Problem
    rows: Indices
    lost_objective: float

    def restored(self, solution: Solution) -> Solution | None:
        """The same solution of the original problem, whose gap is less still; or None if it is not one."""
        scores = self.problem.design.times(solution.coef)
        if np.all(scores[self.rows] / self.problem.y[self.rows] < _MOST_EXPLAINED):
            return solution._replace(objective=solution.objective + self.lost_objective)
        return None


def drawn_in(problem: Problem, intercept: bool) -> DrawnIn | None:
    """None if there is no such row. With an intercept, the targets are about their median."""
    loss = problem.loss
    if loss.largest_slope == np.inf or not problem.y.any():
        return None
    sizes = np.abs(problem.y)
    limit = _FARTHEST * max([float(np.quantile(sizes[sizes > 0], 0.5, method="lower")), *loss.kinks])
    rows = np.flatnonzero(sizes > limit)
    if not len(rows) or loss.slope(np.array([(1 - _MOST_EXPLAINED) * limit]))[0] < loss.largest_slope:
        return None
    excess: Array = problem.design.weighted(np.maximum(sizes - limit, 0))
    nearer = with_baseline(replace(problem, y=np.clip(problem.y, -limit, limit)), intercept)
    return DrawnIn(nearer, rows, loss.largest_slope * float(excess.mean()))
