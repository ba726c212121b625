"""The constraint ‖θ‖₂ ≤ bound: (bound, θ) and (λ, −g) lie in the second-order cone, under Nesterov-Todd scaling.

A vector of the cone is a number, its *head*, followed by its *tail*. The scaling W is the multiple of a Lorentz boost
with W⁻¹·primal = W·dual.
"""

import math

import numpy as np

from cgmt.arrays import Array, length
from cgmt.training.solvers.interior_point.parts import Cone, Offsets, Step

# The cone would count as one pair among the rows' 2n. Counting it once for so many rows keeps it off its surface.
_ROWS_PER_DEGREE = 4


class L2Cone(Cone):
    def __init__(self, n: int, p: int) -> None:
        self._p = p
        self.degree = max(n // _ROWS_PER_DEGREE, 1)

    def start(self, bound: float, penalty: float) -> None:
        self.penalty = penalty
        self.primal = np.append(bound, np.zeros(self._p))
        self.dual = np.append(penalty, np.zeros(self._p))

    def bound(self) -> float:
        return float(self.primal[0])

    def own_slope(self) -> Array:
        return -self.dual[1:]

    def linearise(self) -> None:
        primal_size = np.sqrt(_determinant(self.primal))
        dual_size = np.sqrt(_determinant(self.dual))
        primal = self.primal / primal_size
        dual = self.dual / dual_size
        self._axis = (primal + _reflected(dual)) / np.sqrt(2 + 2 * primal @ dual)
        self._ratio = dual_size / primal_size

        # W⁻² is ratio·(2·a·aᵀ − J), for the reflected axis a. Eliminating its corner entry gives the relations.
        head = self._axis[0]
        corner = 2 * head**2 - 1
        self.curvature = np.full(self._p, self._ratio)
        self.direction = 2 * head / corner * self._axis[1:]
        self.flatness = float(self._ratio * corner / (2 * head**2))
        self.softness = float(1 / (self._ratio * corner))

    def aim(self, product: float, trial: Step | None) -> Offsets:
        wanted = self.degree * product * _reflected(self.primal) / _determinant(self.primal) - self.dual
        if trial:
            wanted -= self._second_order(trial)
        self._offsets = Offsets(-wanted[1:] - self.direction * wanted[0], float(self.softness * wanted[0]))
        return self._offsets

    def step(self, coef_change: Array, penalty_change: float) -> Step:
        along = self.direction @ coef_change
        slope_change = self._ratio * coef_change + self.direction * (penalty_change - self.flatness * along)
        bound_change = along - self.softness * penalty_change + self._offsets.scalar
        return Step(
            primal=np.append(bound_change, coef_change),
            dual=np.append(penalty_change, -(slope_change + self._offsets.vector)),
        )

    def reach(self, step: Step) -> float:
        return min(_reach(self.primal, step.primal), _reach(self.dual, step.dual))

    def _second_order(self, trial: Step) -> Array:
        """The Jordan product of the scaled steps, divided by the scaled point, and scaled back."""
        first = self._scaled(trial.primal, power=-1)
        second = self._scaled(trial.dual, power=1)
        point = self._scaled(self.dual, power=1)
        product_tail = first[0] * second[1:] + second[0] * first[1:]
        head = (point[0] * (first @ second) - point[1:] @ product_tail) / _determinant(point)
        tail = (product_tail - head * point[1:]) / point[0]
        return self._scaled(np.append(head, tail), power=-1)

    def _scaled(self, vector: Array, power: int) -> Array:
        """W·vector, or W⁻¹·vector."""
        head = self._axis[0]
        tail = power * self._axis[1:]
        inner = tail @ vector[1:]
        boosted = np.append(head * vector[0] + inner, vector[1:] + (vector[0] + inner / (1 + head)) * tail)
        scaled: Array = boosted * self._ratio ** (-power / 2)
        return scaled


def _reflected(vector: Array) -> Array:
    """J·vector."""
    return np.append(vector[0], -vector[1:])


def _determinant(vector: Array) -> np.float64:
    """head² − ‖tail‖², which is positive inside the cone."""
    tail_length = length(vector[1:])
    return np.float64((vector[0] - tail_length) * (vector[0] + tail_length))


def _reach(point: Array, change: Array) -> float:
    """The step to the cone's surface, measured after the Lorentz boost that takes the point to its axis."""
    size = np.sqrt(_determinant(point))
    point = point / size
    change = change / size
    head = point[0] * change[0] - point[1:] @ change[1:]
    tail = change[1:] - (head + change[0]) / (point[0] + 1) * point[1:]
    fastest_fall = float(length(tail) - head)
    return 1 / fastest_fall if fastest_fall > 0 else math.inf
