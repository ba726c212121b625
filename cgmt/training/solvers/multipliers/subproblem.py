"""One round of the method: a smooth, strongly convex function of the dual u, and Newton's method on it.

The task is to minimise the objective Φ(r, θ) subject to the data, r + Aθ = y. A round adds proximal terms about a
centre (r̄, θ̄, ū), with the steps μ, κ and 1/δ. For any u, the best r and θ are then the proximal map of Φ at r̄ + μu/ω
and θ̄ + κAᵀu. What is left is to find the zero of the gradient

    g(u) = r + Aθ − y + δ(u − ū)/ω.
"""

import math
from typing import NamedTuple

import numpy as np

from cgmt.arrays import ROUNDING, Array, Numbers
from cgmt.training.problem import Problem
from cgmt.training.solvers.proximal.coefficient_side import CoefficientSide, coefficient_side
from cgmt.training.solvers.proximal.joint import Coupling, couple
from cgmt.training.solvers.proximal.row_side import RowSide, row_side

# Long steps magnify an error in the shift, so its relative tolerance falls with δ/μ, down to the last digits.
_SHIFT_TOLERANCE = 0.1
_LEAST_SHIFT_TOLERANCE = 1e-11
# A line search ends where the slope is within this share of that at its start.
_FLAT_ENOUGH = 0.3
_MAX_TRIALS = 12
# Each trial takes at least this share off its bracket.
_LEAST_SHARE = 0.25
# How many roundings of its terms the gradient may be off by.
_ROUNDINGS = 8


class Steps(NamedTuple):
    rows: float  # μ
    coef: Numbers  # κ, for the columns of X
    others: Array  # κ, for the rest
    slack: float  # δ


class Point(NamedTuple):
    dual: Array
    correlation: Array  # Aᵀu
    residual: Array
    coef: Array
    shift: float


class Trial(NamedTuple):
    """A point, with the proximal map that gave it."""

    point: Point
    rows: RowSide
    coefficients: CoefficientSide
    coupling: Coupling


class Linearisation(NamedTuple):
    """The Jacobian of g, as `newton_step.py` names its parts. Every vector of the columns covers them all."""

    compliance: Array
    signs: Array
    stiffness: float
    freedom: Array
    direction: Array
    flatness: float

    def changes(self, eps: float, dual: Array, correlation: Array) -> tuple[Array, Array]:
        """Those of g − Aθ and of θ, for these of u and of Aᵀu."""
        pulled = self.freedom * self.direction
        reach = float(pulled @ self.direction)
        bend = eps * eps * self.stiffness - self.flatness
        pushed = eps * float(self.signs @ dual)
        # The norm is flat along θ, so under long steps the first term is a difference that rounding may wipe out.
        resistance = max(1 - reach * self.flatness, ROUNDING) + reach * eps * eps * self.stiffness
        norm_change = (float(pulled @ correlation) - reach * pushed) / resistance
        of_rows = self.compliance * dual - (eps * norm_change) * self.signs
        return of_rows, self.freedom * correlation - (pushed + bend * norm_change) * pulled


class Direction(NamedTuple):
    dual: Array
    correlation: Array
    shift: float = 0.0  # the change to expect of it


class _End(NamedTuple):
    """Of a line search's bracket."""

    stride: float
    slope: float


class Subproblem:
    def __init__(self, problem: Problem, eps: float, centre: Point, steps: Steps) -> None:
        self.problem = problem
        self.eps = eps
        self.centre = centre
        self.steps = steps
        self._shift_tolerance = max(_SHIFT_TOLERANCE * steps.slack / steps.rows, _LEAST_SHIFT_TOLERANCE)
        self._others_kept = 1 / (1 + steps.others * problem.decays[problem.p :])

    def at(self, dual: Array, correlation: Array, shift_guess: float) -> Trial:
        problem = self.problem
        p = problem.p
        centre = self.centre
        eps = np.array([self.eps])
        rows = row_side(problem, centre.residual + self.steps.rows * problem.design.per_weight(dual), self.steps.rows)
        coefficients = coefficient_side(problem, centre.coef[:p] + self.steps.coef * correlation[:p], self.steps.coef)
        coupling = couple(rows, coefficients, eps, np.array([shift_guess]), self._shift_tolerance)
        others = (centre.coef[p:] + self.steps.others * correlation[p:]) * self._others_kept
        coef = problem.design.padded(coefficients.coef(eps, *coupling), others)
        point = Point(dual, correlation, rows.residual(coupling.shift), coef, coupling.shift.item())
        return Trial(point, rows, coefficients, coupling)

    def gradient_but_scores(self, point: Point) -> Array:
        """g − Aθ."""
        moved = self.problem.design.per_weight(point.dual - self.centre.dual)
        return point.residual - self.problem.origin + self.steps.slack * moved

    def linearise(self, trial: Trial) -> Linearisation:
        design = self.problem.design
        rows = trial.rows.rates(trial.coupling.shift)
        columns = trial.coefficients.rates(trial.point.coef[: design.p], trial.coupling.penalty)
        return Linearisation(
            compliance=design.per_weight(self.steps.rows * rows.kept + self.steps.slack),
            signs=rows.signs,
            stiffness=float(design.weighted(rows.stiffness).sum()),
            freedom=design.padded(columns.freedom, self.steps.others * self._others_kept),
            direction=design.padded(columns.direction),
            flatness=columns.flatness.item(),
        )

    def pulls(self, point: Point) -> Direction:
        """The parts of u and of Aᵀu that the proximal terms take up. The rest is the gradient of Φ."""
        design = self.problem.design
        of_rows = design.weighted(point.residual - self.centre.residual) / self.steps.rows
        return Direction(of_rows, (point.coef - self.centre.coef) / design.padded(self.steps.coef, self.steps.others))

    def as_if_no_sign_changed(self, pulls: Direction) -> tuple[Linearisation, Array]:
        """The system and the gradient at a centre that the last round's `pulls` were holding in place.

        With longer steps those pulls would throw the proximal map far past it, and change signs for no good reason.
        """
        centre = self.centre
        design = self.problem.design
        system = self.linearise(self.at(centre.dual - pulls.dual, centre.correlation - pulls.correlation, centre.shift))
        of_rows, of_coef = system.changes(self.eps, pulls.dual, pulls.correlation)
        of_rows -= self.steps.slack * design.per_weight(pulls.dual)
        return system, self.gradient_but_scores(centre) + of_rows + design.times(centre.coef + of_coef)

    def movement(self, point: Point) -> float:
        """The squared distance from the centre, in the metric of the steps."""
        design = self.problem.design
        coef = point.coef - self.centre.coef
        dual = point.dual - self.centre.dual
        residual = point.residual - self.centre.residual
        of_coef = coef @ (coef / design.padded(self.steps.coef, self.steps.others))
        of_dual = self.steps.slack * (dual @ design.per_weight(dual))
        return float(of_coef + of_dual + residual @ design.weighted(residual) / self.steps.rows)

    def gradient_noise(self, point: Point, system: Linearisation) -> float:
        """The length that rounding alone may give g. The proximal map takes small differences of its long steps."""
        coef = np.abs(point.coef) + system.freedom * np.abs(point.correlation)
        rows = np.abs(point.residual) + system.compliance * np.abs(point.dual) + point.shift
        return _ROUNDINGS * ROUNDING * math.sqrt(self.problem.design.squares * coef @ coef + rows @ rows)

    def search_line(self, start: Point, direction: Direction, slope: float) -> Trial:
        """A full step, or else where the `slope` gᵀd, which is negative at the start and rises, has nearly vanished."""
        low = _End(0.0, slope)
        high = None
        stride = 1.0
        for _ in range(_MAX_TRIALS):
            dual = start.dual + stride * direction.dual
            shift = max(start.shift + stride * direction.shift, 0)
            trial = self.at(dual, start.correlation + stride * direction.correlation, shift)
            of_scores = trial.point.coef @ direction.correlation
            here = float(self.gradient_but_scores(trial.point) @ direction.dual + of_scores)
            if not here > _FLAT_ENOUGH * -slope and (high is None or here >= _FLAT_ENOUGH * slope):
                break
            if high is None or here > 0:
                high = _End(stride, here)
            else:
                low = _End(stride, here)
            # The slope bends sharply upwards, so the secant alone would creep up from below.
            share = min(max(low.slope / (low.slope - high.slope), _LEAST_SHARE), 1 - _LEAST_SHARE)
            stride = low.stride + share * (high.stride - low.stride)
        return trial
