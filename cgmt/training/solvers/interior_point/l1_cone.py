"""The constraint ‖θ‖₁ ≤ bound, as θ = θ⁺ − θ⁻ and bound = Σ(θ⁺ + θ⁻). Those pair with the slacks λ − g and λ + g."""

import numpy as np

from cgmt.arrays import Array
from cgmt.training.solvers.interior_point.parts import Cone, Offsets, Step


class L1Cone(Cone):
    flatness = 0.0

    def __init__(self, n: int, p: int) -> None:
        self._shape = (2, p)
        self.degree = 2 * p

    def start(self, bound: float, penalty: float) -> None:
        self.penalty = penalty
        self.primal = np.full(self._shape, bound / self.degree)
        self.dual = np.full(self._shape, penalty)

    def bound(self) -> float:
        return float(self.primal.sum())

    def own_slope(self) -> Array:
        slope: Array = (self.dual[1] - self.dual[0]) / 2
        return slope

    def linearise(self) -> None:
        plus, minus = self.primal / self.dual
        self.curvature = self._curvatures = 1 / (plus + minus)
        self.direction = self._directions = (plus - minus) * self._curvatures
        self._softnesses = 4 * plus * minus * self._curvatures
        self.softness = float(self._softnesses.sum())

    def aim(self, product: float, trial: Step | None) -> Offsets:
        plus, minus = self._primal_offsets(product, trial)
        self._slope_offsets = (minus - plus) * self._curvatures
        self._size_offsets = plus + minus - self._directions * (plus - minus)
        return Offsets(self._slope_offsets, float(self._size_offsets.sum()))

    def step(self, coef_change: Array, penalty_change: float) -> Step:
        size_change = self._directions * coef_change - self._softnesses * penalty_change + self._size_offsets
        slope_change = self._curvatures * coef_change + self._directions * penalty_change + self._slope_offsets
        return Step(
            primal=np.array([size_change + coef_change, size_change - coef_change]) / 2,
            dual=np.array([penalty_change - slope_change, penalty_change + slope_change]),
        )

    def snapped(self, coef: Array, trial: Step) -> Array:
        snapped: Array = coef * self._survives(trial).any(axis=0)
        return snapped
