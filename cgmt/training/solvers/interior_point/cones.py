"""The constraint ‖θ‖* ≤ t in the interior-point method, with its multipliers λ and g (‖g‖ ≤ λ).

Each cone reduces its linearised complementarity to the same two relations, with m = νᵀΔθ:

    Δg = C·Δθ + ν(Δλ − κm) + slope_offset,      Δt = m − ωΔλ + bound_offset.
"""

import math

import numpy as np

from cgmt.checks.arguments import Array, Real
from cgmt.model.attacks import length


def longest_step(values: Array, changes: Array) -> float:
    """How far positive values can move before one reaches zero."""
    fastest = float((changes / values).min())
    return -1 / fastest if fastest < 0 else math.inf


class L1Cone:
    """θ = θ⁺ − θ⁻ and t = Σ(θ⁺ + θ⁻), paired with the slacks λ − g and λ + g."""

    kappa = 0.0

    def __init__(self, p: int, bound: float, penalty: float) -> None:
        self.degree, self.penalty = 2 * p, penalty
        self.primal, self.dual = np.full((2, p), bound / self.degree), np.full((2, p), penalty)

    def point(self) -> tuple[float, Array]:
        """t and g."""
        return float(self.primal.sum()), (self.dual[1] - self.dual[0]) / 2

    def linearise(self) -> None:
        plus, minus = self.primal / self.dual
        self.curvature: Real = 1 / (plus + minus)
        self.direction = (plus - minus) * self.curvature
        self._softness = 4 * plus * minus * self.curvature
        self.softness = float(self._softness.sum())

    def hessian(self) -> tuple[Array, Array]:
        """C, as its diagonal or in full, and ν."""
        return self.curvature, self.direction

    def aim(self, level: float, trial: tuple[Array, Array] | None) -> tuple[Array, float]:
        """The offsets that aim each product at `level`, allowing for the trial step's second-order term."""
        plus, minus = (level - (trial[0] * trial[1] if trial else 0)) / self.dual - self.primal
        self._slope_offset = (minus - plus) * self.curvature
        self._bound_offsets = plus + minus - self.direction * (plus - minus)
        return self._slope_offset, float(self._bound_offsets.sum())

    def step(self, coef: Array, penalty: float) -> tuple[Array, Array]:
        """The primal and dual changes that go with Δθ and Δλ."""
        size = self.direction * coef - self._softness * penalty + self._bound_offsets
        slope = self.curvature * coef + self.direction * penalty + self._slope_offset
        return np.stack([size + coef, size - coef]) / 2, np.stack([penalty - slope, penalty + slope])

    def reach(self, change: tuple[Array, Array]) -> float:
        return min(longest_step(self.primal, change[0]), longest_step(self.dual, change[1]))

    def rounded(self, coef: Array, trial: tuple[Array, Array]) -> Array:
        """θ with exact zeros where the trial step, which aims at the optimum, takes most of it away."""
        kept: Array = coef * (trial[0] > -self.primal / 2).any(axis=0)
        return kept


class L2Cone:
    """(t, θ) and (λ, −g) in the second-order cone, under Nesterov-Todd scaling."""

    def __init__(self, p: int, bound: float, penalty: float, degree: int) -> None:
        self.degree, self.penalty = degree, penalty
        self.primal, self.dual = np.append(bound, np.zeros(p)), np.append(penalty, np.zeros(p))

    def point(self) -> tuple[float, Array]:
        return float(self.primal[0]), -self.dual[1:]

    def linearise(self) -> None:
        primal_size, dual_size = np.sqrt(_determinant(self.primal)), np.sqrt(_determinant(self.dual))
        primal, dual = self.primal / primal_size, self.dual / dual_size
        self._axis = (primal + _reflect(dual)) / np.sqrt(2 + 2 * primal @ dual)
        head = self._axis[0]
        corner = 2 * head**2 - 1
        self.curvature: Real = dual_size / primal_size
        self.direction = 2 * head / corner * self._axis[1:]
        self.kappa = float(self.curvature * corner / (2 * head**2))
        self.softness = float(1 / (self.curvature * corner))

    def hessian(self) -> tuple[Array, Array]:
        return np.full(len(self.direction), self.curvature), self.direction

    def _scale(self, vector: Array, sign: int) -> Array:
        """W·vector, or W⁻¹·vector for sign −1."""
        head, tail = self._axis[0], sign * self._axis[1:]
        inner = tail @ vector[1:]
        rotated = np.append(head * vector[0] + inner, vector[1:] + (vector[0] + inner / (1 + head)) * tail)
        scaled: Array = rotated * self.curvature ** (-sign / 2)
        return scaled

    def aim(self, level: float, trial: tuple[Array, Array] | None) -> tuple[Array, float]:
        target = self.degree * level * _reflect(self.primal) / _determinant(self.primal) - self.dual
        if trial:
            first, second, middle = (
                self._scale(trial[0], -1),
                self._scale(trial[1], 1),
                self._scale(self.dual, 1),
            )
            # The Jordan product of the scaled steps, divided by the scaled point.
            tail = first[0] * second[1:] + second[0] * first[1:]
            head = (middle[0] * (first @ second) - middle[1:] @ tail) / _determinant(middle)
            target -= self._scale(np.append(head, (tail - head * middle[1:]) / middle[0]), -1)
        self._slope_offset = -target[1:] - self.direction * target[0]
        self._bound_offset = float(self.softness * target[0])
        return self._slope_offset, self._bound_offset

    def step(self, coef: Array, penalty: float) -> tuple[Array, Array]:
        along = self.direction @ coef
        slope = self.curvature * coef + self.direction * (penalty - self.kappa * along) + self._slope_offset
        return np.append(along - self.softness * penalty + self._bound_offset, coef), np.append(penalty, -slope)

    def reach(self, change: tuple[Array, Array]) -> float:
        return min(_cone_reach(self.primal, change[0]), _cone_reach(self.dual, change[1]))

    def rounded(self, coef: Array, trial: tuple[Array, Array]) -> Array:
        return coef


def _reflect(vector: Array) -> Array:
    return np.append(vector[0], -vector[1:])


def _determinant(vector: Array) -> Real:
    tail = length(vector[1:])
    return (vector[0] - tail) * (vector[0] + tail)


def _cone_reach(point: Array, change: Array) -> float:
    """The step to the cone's surface, measured after the Lorentz boost that takes the point to its axis."""
    size = np.sqrt(_determinant(point))
    point, change = point / size, change / size
    head = point[0] * change[0] - point[1:] @ change[1:]
    fastest = float(length(change[1:] - (head + change[0]) / (point[0] + 1) * point[1:]) - head)
    return 1 / fastest if fastest > 0 else math.inf
