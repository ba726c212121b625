"""One step of splitting: a ridge solve, and then the objective's proximal map.

The task is to minimise the objective Φ(r, θ) subject to the data, r = y − Xθ less the free columns' part.

- The ridge step keeps the data exactly, and replaces Φ by a quadratic with its gradient and its average curvatures.
- The proximal step keeps Φ exactly, and replaces the data by a quadratic in the same way.

Each step's average derivatives give the other its curvatures, as in vector approximate message passing (Rangan,
Schniter and Fletcher 2019). While they are held still, this is the Peaceman-Rachford iteration, which can be
accelerated. Every array has a row for each radius, so a number for each radius is a column.
"""

import math
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, clipped, length
from cgmt.training.problem import Problem
from cgmt.training.solvers.anderson import History, accelerated
from cgmt.training.solvers.proximal.coefficient_side import coefficient_side
from cgmt.training.solvers.proximal.joint import couple
from cgmt.training.solvers.proximal.row_side import row_side
from cgmt.training.solvers.ridge_step import Ridge

# The first ridge penalty follows the odds of the radius against the zero threshold. This keeps them finite.
_BEYOND_ONE = 1.01
# Counts of degrees of freedom, and of rows or columns, stay this far from none and from all: steps divide by both.
_FREEDOM_MARGIN = 0.1
_COUNT_MARGIN = 0.5
# Likewise the share of the coefficients that a smooth norm's step keeps: at least this over p, and at most this.
_LEAST_KEPT = 1e-3
_MOST_KEPT = 1 - 1e-12
# Newton's method on the shift stops at this relative step. After it, what is left is far less.
_SHIFT_TOLERANCE = 1e-4


class Tuning(NamedTuple):
    """The average curvatures of Φ, and the steps that follow from them."""

    stiffness: Array  # the curvature in r
    ridge_penalty: Array  # the ridge step's Λ, which is the curvature in θ over that in r
    row_step: Array  # μ and η, the inverse curvatures of the data's quadratic
    coef_step: Array
    coef_curvature: Array


class Iterates(NamedTuple):
    """A point, with the gradient of Φ there."""

    eps: Array
    residual: Array  # r
    coef: Array  # θ
    shift: Array  # t = ε‖θ‖*
    force: Array  # u/ω, the gradient in r
    slope: Array  # the gradient in θ


class RidgeStep(NamedTuple):
    free_coef: Array
    force: Array
    residual_change: Array
    coef_change: Array


class Inputs(NamedTuple):
    """Of the proximal map."""

    rows: Array
    coef: Array


def first_iterates(problem: Problem, ridge: Ridge, radii: Array) -> tuple[Iterates, Tuning]:
    """The constant fit."""
    eps = radii[:, None]
    coef, dual = problem.constant_fit
    residual = problem.residual(coef) if coef.any() else problem.origin
    zeros = np.zeros((len(radii), problem.p))
    shape = len(radii), problem.n
    iterates = Iterates(
        eps=eps,
        residual=np.broadcast_to(residual, shape),
        coef=zeros,
        shift=np.zeros_like(eps),
        force=np.broadcast_to(problem.design.per_weight(dual), shape),
        slope=zeros,
    )

    stiffness = np.full(eps.shape, problem.natural_stiffness(residual, dual, shift=0.0))
    share = eps / problem.zero_threshold
    of_attack = ridge.mean_eigenvalue * share / (_BEYOND_ONE - share)
    of_decay = np.mean(problem.decay / ridge.column_scales) / stiffness
    return iterates, _tuning(problem, ridge, stiffness, of_attack + of_decay)


def ridge_step(problem: Problem, ridge: Ridge, old: Iterates, tuning: Tuning) -> RidgeStep:
    """The quadratic is least at r − force/stiffness and θ − slope/curvature. Ridge gets as near as the data allow."""
    design = problem.dense
    residual_pull = old.force / tuning.stiffness
    target = problem.origin - old.residual
    target += residual_pull
    free_coef = design.free_fit(design.weighted(target))
    if design.free == 1:  # a matrix product is slow at this
        target -= free_coef * design.free_columns.T
    elif design.free:
        target -= free_coef @ design.free_columns.T
    coef, remainder = ridge.solve(target, old.coef - old.slope / tuning.coef_curvature, tuning.ridge_penalty)
    return RidgeStep(free_coef, tuning.stiffness * remainder, remainder - residual_pull, coef - old.coef)


def damped_inputs(old: Iterates, linear: RidgeStep, tuning: Tuning, stride: float) -> Inputs:
    """The proximal map sends r + μ·force to r, and θ + η·slope to θ. The ridge step's changes move those inputs."""
    row_gain, coef_gain = _gains(tuning)
    return Inputs(
        rows=old.residual + tuning.row_step * old.force + stride * row_gain * linear.residual_change,
        coef=old.coef + tuning.coef_step * old.slope + stride * coef_gain * linear.coef_change,
    )


def accelerated_inputs(
    problem: Problem, old: Iterates, linear: RidgeStep, tuning: Tuning, history: History, number: int
) -> Inputs:
    n = problem.n
    slot = number % history.products.shape[1]
    row_gain, coef_gain = _gains(tuning)
    row_metric = np.sqrt(problem.design.weighted(row_gain / tuning.row_step))
    np.multiply(row_metric, linear.residual_change, out=history.changes[:, slot, :n])
    np.multiply(np.sqrt(coef_gain / tuning.coef_step), linear.coef_change, out=history.changes[:, slot, n:])
    np.concatenate(damped_inputs(old, linear, tuning, stride=1.0), axis=1, out=history.results[:, slot])
    combination = accelerated(history, number)
    return Inputs(combination[:, :n], combination[:, n:])


def proximal_step(
    problem: Problem, ridge: Ridge, old: Iterates, inputs: Inputs, tuning: Tuning, retunes: bool
) -> tuple[Iterates, Tuning]:
    mu = tuning.row_step
    eta = tuning.coef_step
    rows = row_side(problem, inputs.rows, mu)
    coefficients = coefficient_side(problem, inputs.coef, eta)
    shift, penalty = couple(rows, coefficients, old.eps, old.shift, _SHIFT_TOLERANCE)
    residual = rows.residual(shift)
    coef = coefficients.coef(old.eps, shift, penalty)
    force = (inputs.rows - residual) / mu
    slope = (inputs.coef - coef) / eta
    new = Iterates(old.eps, residual, coef, shift, force, slope)
    if not retunes:
        return new, tuning
    row_kept = rows.mean_kept(shift, residual)
    coef_kept = coefficients.mean_kept(coef, penalty, eta)
    return new, _retuned(problem, ridge, tuning, row_kept, coef_kept)


def _retuned(problem: Problem, ridge: Ridge, old: Tuning, row_kept: Array, coef_kept: Array) -> Tuning:
    """A proximal map with step μ and average derivative d shows a curvature of (1 − d)/(μd)."""
    of_rows = _COUNT_MARGIN / problem.n
    most_kept = 1.0 if problem.loss.is_quadratic else 1 - of_rows  # the squared loss always has some curvature
    row_kept = clipped(row_kept, of_rows / (1 + old.row_step * old.stiffness), most_kept)
    stiffness = (1 - row_kept) / (old.row_step * row_kept)

    of_columns = _COUNT_MARGIN / problem.p
    limits = (of_columns, 1 - of_columns) if problem.attack.is_sparse else (_LEAST_KEPT / problem.p, _MOST_KEPT)
    coef_kept = clipped(coef_kept, *limits)
    common_step = (old.coef_step * ridge.column_scales)[:, :1]  # the same in every column
    curvature = (1 - coef_kept) / (common_step * coef_kept)
    return _tuning(problem, ridge, stiffness, curvature / stiffness)


def disagreement(linear: RidgeStep, old: Iterates, new: Iterates, tuning: Tuning) -> Array:
    """The ridge step's relative changes to the attacked residuals and to the gradient in θ. Both vanish at the end."""
    n = new.residual.shape[1]
    attacked_size = length(new.residual) + math.sqrt(n) * new.shift[:, 0]
    slope_change = tuning.coef_curvature * linear.coef_change
    of_rows = length(linear.residual_change) / attacked_size
    error: Array = of_rows + length(slope_change) / length(old.slope + slope_change)
    return error


def _tuning(problem: Problem, ridge: Ridge, stiffness: Array, wanted_penalty: Array) -> Tuning:
    n = problem.n
    p = problem.p
    penalty, freedom = ridge.tune(wanted_penalty)
    freedom = clipped(freedom, _FREEDOM_MARGIN, min(n, p) - _FREEDOM_MARGIN)
    curvature = penalty * stiffness * ridge.column_scales
    return Tuning(
        stiffness=stiffness,
        ridge_penalty=penalty,
        row_step=freedom / ((n - freedom) * stiffness),
        coef_step=(p - freedom) / (freedom * curvature),
        coef_curvature=curvature,
    )


def _gains(tuning: Tuning) -> tuple[Array, Array]:
    """How far the two inputs move for a unit change of r, and of θ."""
    return 1 + tuning.row_step * tuning.stiffness, 1 + tuning.coef_step[:, :1] * tuning.coef_curvature[:, :1]
