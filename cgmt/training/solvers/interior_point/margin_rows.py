"""A smooth loss of labels in the interior-point method.

It has no complementary pairs. The weights w = L′(t − y·f) follow from the scores, and the dual is u = y·w. So it has no
variables of its own to move, and its step only records the change that it expects of the weights.
"""

import numpy as np

from cgmt.arrays import Array
from cgmt.training.problem import Problem
from cgmt.training.solvers.interior_point.parts import Offsets, RowPoint, Rows, Step

# Rows far from the boundary have no curvature to speak of. They get this share of the largest weight.
_LEAST_CURVATURE = 1e-14
# The first stride tried is a little over 1, so that a full step is left once the method has backed off from it.
_LONGEST_STRIDE = 1.02
_LEAST_STRIDE = 1e-9
# The quadratic model is trusted while the loss bends by at most this multiple of it, but for this share in rounding.
_TRUSTED_BEND = 1.5
_LOSS_ROUNDING = 1e-13


class MarginRows(Rows):
    degree = 0
    stiffness = 0.0
    start_shift = 1.0

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.signs = problem.y
        self.primal = self.dual = np.zeros(0)
        self.linearise(np.zeros(problem.n), self.start_shift)

    def point(self) -> RowPoint:
        return RowPoint(
            self._design.weighted(self.signs * self._weights), self._sum(self._weights), self._sum(self._losses)
        )

    def linearise(self, scores: Array, shift: float) -> None:
        self._shortfall = self._loss.shortfall(self.signs, scores, shift)
        self._losses = self._loss.value(self._shortfall)
        self._weights = self._loss.slope(self._shortfall)
        curvature = np.maximum(self._loss.curvature(self._shortfall), _LEAST_CURVATURE * self._weights.max())
        self.compliance = 1 / self._design.weighted(curvature)

    def aim(self, product: float, trial: Step | None) -> Offsets:
        return Offsets(np.zeros_like(self.signs), 0.0)

    def step(self, dual_change: Array, shift_change: float) -> Step:
        """The changes of the shortfalls and of the weights."""
        weight_change = self.signs * dual_change
        return Step(primal=self.compliance * weight_change, dual=weight_change)

    def reach(self, step: Step) -> float:
        """How far the quadratic model of the loss can be trusted."""
        shortfall_change, weight_change = step
        stride = _LONGEST_STRIDE
        while stride > _LEAST_STRIDE:
            moved = stride * shortfall_change
            bend = self._loss.value(moved + self._shortfall) - self._losses - moved * self._weights
            modelled_bend = stride**2 * (shortfall_change @ weight_change) / 2
            if self._sum(bend) <= _TRUSTED_BEND * modelled_bend + _LOSS_ROUNDING * self._sum(self._losses):
                break
            stride /= 2
        return stride

    def advance(self, step: Step, stride: float) -> None:
        """There is nothing to move."""

    def residual_signs(self, trial: Step) -> Array:
        return self.signs
