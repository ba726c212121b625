"""The hinge loss in the interior-point method, and max-margin.

A row's loss is a variable ξ ≥ 0, and its *surplus* ξ − 1 − s is at least 0 too. The surplus pairs with the force
w/ω, and ξ with what that lacks of 1. Max-margin has no ξ.
"""

import math

import numpy as np

from cgmt.arrays import Array
from cgmt.training.problem import Problem
from cgmt.training.solvers.interior_point.parts import Offsets, RowPoint, Rows, Step


class HingeRows(Rows):
    stiffness = 0.0
    start_shift = 1.0

    def __init__(self, problem: Problem) -> None:
        """At θ = 0, where the shortfall is the shift."""
        super().__init__(problem)
        pairs = 1 if problem.loss.largest_slope == math.inf else 2
        self.signs = problem.y
        self.degree = pairs * problem.n
        self.primal = np.outer([1.0, 2.0 + self.start_shift][:pairs], np.ones(problem.n))
        self.dual = np.outer([0.5, 0.5][:pairs], np.ones(problem.n))
        self._leans = np.array([[1.0], [-1.0]])[:pairs]  # how each dual moves with the force

    def point(self) -> RowPoint:
        dual = self._design.weighted(self.signs * self.dual[0])
        return RowPoint(dual, total_weight=self._sum(self.dual[0]), total_loss=self._sum(self.primal[1:]))

    def linearise(self, scores: Array, shift: float) -> None:
        self._unmet = self.signs * scores - shift - 1 - (self._leans * self.primal).sum(axis=0)
        self._gives = self.primal / self.dual
        self.compliance = self._design.per_weight(self._gives.sum(axis=0))

    def aim(self, product: float, trial: Step | None) -> Offsets:
        self._offsets = self._primal_offsets(product, trial)
        return Offsets(self.signs * ((self._leans * self._offsets).sum(axis=0) - self._unmet), 0.0)

    def step(self, dual_change: Array, shift_change: float) -> Step:
        dual = self._leans * self._design.per_weight(self.signs * dual_change)
        return Step(primal=self._offsets - self._gives * dual, dual=dual)

    def residual_signs(self, trial: Step) -> Array:
        return self.signs
