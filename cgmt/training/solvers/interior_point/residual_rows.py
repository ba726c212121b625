"""A regression loss L in the interior-point method.

The residual is r⁺ − r⁻, the shortfall is s = r⁺ + r⁻ + t, and the weight is w = L′(s). The two parts of the residual
pair with the slacks w − u and w + u.
"""

import numpy as np

from cgmt.arrays import Array
from cgmt.training.problem import Problem
from cgmt.training.solvers.interior_point.parts import Offsets, RowPoint, Rows, Step


class ResidualRows(Rows):
    def __init__(self, problem: Problem, cone_degree: int) -> None:
        """At θ = 0 and u = 0, feasible and close to the central path."""
        super().__init__(problem)
        y = self._y = problem.y
        self.degree = 2 * len(y)
        self.primal = np.maximum([y, -y], 0) + np.sqrt(np.mean(y**2))
        self.start_shift = float(self.primal.mean()) * cone_degree / len(y)
        self._shortfall = self.primal.sum(axis=0) + self.start_shift
        self.dual = np.tile(self._loss.slope(self._shortfall), (2, 1))

    def point(self) -> RowPoint:
        return RowPoint(
            dual=self._design.weighted(self.dual[1] - self.dual[0]) / 2,
            total_weight=self._sum(self.dual) / 2,
            total_loss=len(self._y) * self._loss.mean(self._shortfall, self._design.row_weights),
        )

    def linearise(self, scores: Array, shift: float) -> None:
        self._shortfall = self.primal.sum(axis=0) + shift
        self._unfitted = self._y - scores - self.primal[0] + self.primal[1]
        self._missing_weight = self._loss.slope(self._shortfall) - (self.dual[0] + self.dual[1]) / 2

        plus, minus = self.primal / self.dual
        self._give = plus + minus  # how far r⁺ + r⁻ falls as w rises,
        self._lean = plus - minus  # and how far it rises with u
        self._curvature = self._loss.curvature(self._shortfall)
        self._damping = 1 / (1 + self._curvature * plus + self._curvature * minus)
        self._stiffnesses = self._curvature * self._damping
        self._compliances = (self._give + 4 * self._curvature * plus * minus) * self._damping
        self.compliance = self._design.per_weight(self._compliances)
        self.signs = self._lean * self._stiffnesses
        self.stiffness = self._sum(self._stiffnesses)

    def aim(self, product: float, trial: Step | None) -> Offsets:
        plus, minus = self._primal_offsets(product, trial)
        self._size_offsets = plus + minus
        self._weight_offsets = (self._missing_weight + self._curvature * self._size_offsets) * self._damping
        self._residual_offsets = plus - minus - self._lean * self._weight_offsets
        return Offsets(self._unfitted - self._residual_offsets, self._sum(self._weight_offsets))

    def step(self, dual_change: Array, shift_change: float) -> Step:
        dual_change = self._design.per_weight(dual_change)
        weight_change = self._weight_offsets + self._stiffnesses * shift_change + self.signs * dual_change
        residual_change = self._residual_offsets + self._compliances * dual_change - self.signs * shift_change
        # This is offsets + lean·Δu − give·Δw, with Δw written out, since those terms would cancel.
        pushed = self._size_offsets + self._lean * dual_change
        size_change = (pushed - self._give * (self._missing_weight + self._curvature * shift_change)) * self._damping
        return Step(
            primal=np.array([size_change + residual_change, size_change - residual_change]) / 2,
            dual=np.array([weight_change - dual_change, weight_change + dual_change]),
        )

    def residual_signs(self, trial: Step) -> Array:
        signs: Array = np.sign(self.primal[0] - self.primal[1]) * self._survives(trial).any(axis=0)
        return signs
