"""The two parts that the method joins, and what it asks of each.

The problem is to minimise the rows' loss at the shift t = ε·bound, subject to ‖θ‖* ≤ bound. The multipliers are the
dual u for the scores f, and for the cone the penalty λ and the slope g, with ‖g‖ ≤ λ. At the optimum

    Aᵀu = g + Γθ,    λ = ε·Σw,

where A is the design and w holds the rows' weights. Each part has positive variables in complementary pairs, whose
products the method brings to zero together. It eliminates them from its own linearised equations, and leaves the two
relations in its docstring.
"""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array
from cgmt.training.problem import Problem


class Step(NamedTuple):
    """The changes of a part's own variables."""

    primal: Array
    dual: Array


class Offsets(NamedTuple):
    """The constant terms of a part's two relations."""

    vector: Array
    scalar: float


class Part(ABC):
    primal: Array
    dual: Array
    # The number of complementary pairs that it counts for.
    degree: int

    @abstractmethod
    def aim(self, product: float, trial: Step | None) -> Offsets:
        """Aim each pair at this product, allowing for the second-order term of a trial step."""

    def complementarity(self) -> float:
        return float(np.vdot(self.primal, self.dual))

    def reach(self, step: Step) -> float:
        """The multiple of a step at which a variable would reach zero."""
        fastest_fall = -min(float((step.primal / self.primal).min()), float((step.dual / self.dual).min()))
        return 1 / fastest_fall if fastest_fall > 0 else math.inf

    def advance(self, step: Step, stride: float) -> None:
        self.primal = self.primal + stride * step.primal
        self.dual = self.dual + stride * step.dual

    def _primal_offsets(self, product: float, trial: Step | None) -> Array:
        """For pairs of single numbers: Δprimal = offsets − (primal/dual)·Δdual."""
        second_order = trial.primal * trial.dual if trial else 0
        return (product - second_order) / self.dual - self.primal

    def _survives(self, trial: Step) -> Array:
        """1 for each primal variable of which a trial step, which aims at the optimum, leaves more than half."""
        return (trial.primal > -self.primal / 2).astype(np.float64)


class RowPoint(NamedTuple):
    dual: Array  # u
    total_weight: float  # Σw
    total_loss: float


class Rows(Part):
    """A loss. Its relations are

    compliance·Δu + Δf − signs·Δt = offsets.vector,      ΔΣw = signsᵀΔu + stiffness·Δt + offsets.scalar.
    """

    start_shift: float
    compliance: Array
    signs: Array
    stiffness: float

    def __init__(self, problem: Problem) -> None:
        """Its own variables are for a unit of each row's weight ω."""
        self._design = problem.design
        self._loss = problem.loss

    def complementarity(self) -> float:
        return self._sum(self.primal * self.dual) if self.degree else 0.0

    def _sum(self, values: Array) -> float:
        return float(self._design.weighted(values).sum())

    @abstractmethod
    def linearise(self, scores: Array, shift: float) -> None: ...

    @abstractmethod
    def point(self) -> RowPoint: ...

    @abstractmethod
    def step(self, dual_change: Array, shift_change: float) -> Step:
        """What goes with Δu and Δt, under the last aim."""

    @abstractmethod
    def residual_signs(self, trial: Step) -> Array:
        """Those that the optimum is likely to have."""


class Cone(Part):
    """A norm. With m = directionᵀΔθ, its relations are

    Δg = curvature·Δθ + direction·(Δλ − flatness·m) + offsets.vector,      Δbound = m − softness·Δλ + offsets.scalar.
    """

    penalty: float
    curvature: Array  # a diagonal, or a full matrix
    direction: Array
    flatness: float
    softness: float

    @abstractmethod
    def start(self, bound: float, penalty: float) -> None:
        """At θ = 0 and g = 0."""

    @abstractmethod
    def linearise(self) -> None: ...

    @abstractmethod
    def bound(self) -> float: ...

    @abstractmethod
    def own_slope(self) -> Array:
        """g, in the coordinates that the norm is taken in."""

    def slope(self) -> Array:
        """g, with an entry for each coefficient."""
        return self.own_slope()

    @abstractmethod
    def step(self, coef_change: Array, penalty_change: float) -> Step:
        """What goes with Δθ and Δλ, under the last aim."""

    def snapped(self, coef: Array, trial: Step) -> Array:
        """θ with the exact zeros that the optimum is likely to have."""
        return coef
