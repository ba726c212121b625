"""The rounds of the method at one radius. Each moves the centre to its solution, and may lengthen the steps.

Short steps make a round easy for Newton's method, and long ones make it gain much. All are a *boldness* σ times the
natural sizes of their variables.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, length
from cgmt.training.problem import Problem
from cgmt.training.solvers.multipliers.newton_step import NewtonSteps, WorkingSet
from cgmt.training.solvers.multipliers.subproblem import Direction, Point, Steps, Subproblem, Trial

_MAX_ROUNDS = 150
# The boldness grows by this factor after a round of at most so many Newton steps, or else after so many rounds. Each
# change costs a factorisation.
_GROWTH = 7
_EASY_STEPS = 2
_ROUNDS_PER_BOLDNESS = 3
# After a round of one step the signs have settled, and it grows by this factor.
_LEAP = 30
_LARGEST_BOLDNESS = 1e11
# A round that takes more Newton steps than these is tried again at this share of its boldness, down to the least.
_MAX_STEPS = 25
_RETREAT = 0.1
_LEAST_BOLDNESS = 1e-3
# A round ends once its squared gradient is within this multiple of its squared movement, or less beyond that boldness.
_INEXACTNESS = 1
_STRICT_FROM = 1e4
# Within this factor of its estimated rounding error, a gradient that a step fails to halve is rounding error too.
_NEAR_NOISE = 1e4
# Rounding error grows with the boldness. Once it is all that is left, the boldness falls by this factor and rises
# again, up to so many times.
_REFINING_FALL = 0.003
_REFINEMENTS = 4
# A classifier's dual must be strictly feasible, as that of a slightly smaller radius is. The difference may cost this
# share of the tolerance, and be this share of the radius.
_INSIDE_COST = 0.1
_MOST_INSIDE = 1e-3
# The dual moves more freely than the residuals, which took fewer steps on all the data that were tried.
_SLACK = 0.05
# Columns whose squared lengths are within this factor share one step under ℓ2, which makes its proximal map quicker.
_ALIKE_COLUMNS = 1e4


class Round(NamedTuple):
    point: Point
    scores: Array
    steps: int  # of Newton's method
    boldness: float
    is_exhausted: bool = False  # whether rounding error is all that is left at this boldness


def rounds(
    problem: Problem, working: WorkingSet, newton: NewtonSteps, eps: float, tol: float, centre: Point, boldness: float
) -> Iterator[Round | None]:
    """For the `problem` on the working set, for as long as they gain anything and the caller wants more.

    None is a round that failed.
    """
    unit = _natural_steps(problem, centre)
    refinements = 0
    stayed = 0
    pulls = None
    for _ in range(_MAX_ROUNDS):
        steps = Steps(boldness * unit.rows, boldness * unit.coef, boldness * unit.others, unit.slack / boldness)
        subproblem = Subproblem(problem, _aim(problem, eps, tol, centre), centre, steps)
        found = _solve(subproblem, working, newton, boldness, pulls)
        pulls = None
        yield found
        if found is None:
            boldness *= _RETREAT
            if boldness < _LEAST_BOLDNESS:
                return
            continue

        centre = found.point
        if found.is_exhausted:
            refinements += 1
            if refinements > _REFINEMENTS:
                return
            boldness = max(boldness * _REFINING_FALL, 1.0)
            # Aᵀu is carried by its changes, which keeps its last digits steady, but lets it drift.
            centre = centre._replace(correlation=problem.design.correlate_all(centre.dual))
            continue
        pulls = subproblem.pulls(centre)
        stayed += 1
        if found.steps <= _EASY_STEPS or stayed == _ROUNDS_PER_BOLDNESS:
            boldness = min(boldness * (_LEAP if found.steps == 1 else _GROWTH), _LARGEST_BOLDNESS)
            unit = _natural_steps(problem, centre)
            stayed = 0


def _solve(
    subproblem: Subproblem, working: WorkingSet, newton: NewtonSteps, boldness: float, pulls: Direction | None
) -> Round | None:
    """None if Newton's method breaks down, or takes too many steps."""
    trial = _first_trial(subproblem, working, newton, pulls)
    last_size = np.inf
    for count in range(pulls is not None, _MAX_STEPS):
        point = trial.point
        scores = working.design.times(point.coef)
        gradient = subproblem.gradient_but_scores(point) + scores
        system = subproblem.linearise(trial)
        error = float(gradient @ (gradient / system.compliance))
        size = float(length(gradient))
        if not np.isfinite(error):
            return None
        if count and error <= _INEXACTNESS * min(1, _STRICT_FROM / boldness) * subproblem.movement(point):
            return Round(point, scores, count, boldness)
        noise = subproblem.gradient_noise(point, system)
        if size <= noise or last_size / 2 < size <= _NEAR_NOISE * noise:
            return Round(point, scores, count, boldness, is_exhausted=count == 0 or size > noise)
        last_size = size

        try:
            direction = newton.direction(working, subproblem.eps, system, gradient)
        except np.linalg.LinAlgError:
            return None
        slope = float(gradient @ direction.dual)
        if not slope < 0:
            return None
        trial = subproblem.search_line(point, direction, slope)
    return None


def _first_trial(subproblem: Subproblem, working: WorkingSet, newton: NewtonSteps, pulls: Direction | None) -> Trial:
    """At the centre, or one step from it on the last round's signs."""
    dual, correlation, _, _, shift = subproblem.centre
    if pulls is not None:
        with suppress(np.linalg.LinAlgError):
            system, gradient = subproblem.as_if_no_sign_changed(pulls)
            step = newton.direction(working, subproblem.eps, system, gradient)
            if (slope := float(gradient @ step.dual)) < 0:
                return subproblem.search_line(subproblem.centre, step, slope)
    return subproblem.at(dual, correlation, shift)


def _aim(problem: Problem, eps: float, tol: float, point: Point) -> float:
    """The radius to solve for."""
    if not problem.may_separate:
        return eps
    objective = problem.mean_loss(point.shift + problem.y * point.residual)
    per_log_radius = point.shift * float(np.abs(point.dual).mean())
    allowed = _INSIDE_COST * tol * objective
    return eps * (1 - (allowed / per_log_radius if allowed < _MOST_INSIDE * per_log_radius else _MOST_INSIDE))


def _natural_steps(problem: Problem, point: Point) -> Steps:
    """Each is the typical size of a variable over that of the gradient in it."""
    design = problem.design
    p = design.p
    of_rows = 1 / problem.natural_stiffness(point.residual, point.dual, point.shift)

    # Coefficients are compared in the units of the scores.
    squares = np.where(design.squares > 0, design.squares, design.squares.max() or 1.0)
    lengths = np.sqrt(squares[:p])
    slope = float(np.abs(point.correlation[:p]) @ ((point.coef[:p] != 0) / lengths))
    of_coef = max(of_rows, float(np.abs(point.coef[:p]) @ lengths) / slope if slope > 0 else 0.0)
    has_one_step = problem.attack.is_euclidean and squares[:p].max() < _ALIKE_COLUMNS * squares[:p].min()
    of_attacked = of_coef / (float(squares[:p].mean()) if has_one_step else squares[:p])
    return Steps(of_rows, of_attacked, of_coef / squares[p:], slack=_SLACK * of_rows)
